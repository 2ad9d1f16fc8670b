/* Pools: reductions over a window, in the input's own layout. A row's variant is its number of spatial axes.
 */
#include "ir/ops/layout.h"
#include "ir/ops/reduction.h"
#include "ir/ops/tables.h"
#include "ir/ops/window.h"

#include <float.h>

#define FLOAT16_MAX 0x1.ffcp15
#define BFLOAT16_MAX 0x1.fep127

typedef struct Pool {
    AxisList axes;
    Slide slides[SPATIAL_LIMIT];
    Shape taps;
    Shape shape; /* of the result */
    bool rounds_up;
} Pool;

static void output_pooled(Context *cx, Call *call, const Stage *pooled)
{
    pooled = stage_cast(cx, call->inputs[0]->dtype, pooled);
    if (attr_is_set(cx, call, "out_layout"))
        pooled = stage_change_layout(cx, call, pooled, attr_text(cx, call, "layout"),
                                     attr_text(cx, call, "out_layout"));
    call_output(cx, call, pooled);
}

/* The input in the type that its maximum or its sum is taken in. */
static const Stage *pool_input(Context *cx, const Call *call, Operation operation)
{
    const Stage *data = call->inputs[0];
    require_number(cx, call, data);
    return stage_cast(cx, (operation == OP_ADD ? dtype_of_total : dtype_widened)(data->dtype), data);
}

static Pool read_pool(Context *cx, Call *call)
{
    Pool pool = {.axes = call_spatial_axes(cx, call), .shape = call->inputs[0]->shape};
    pool.rounds_up = attr_bool(cx, call, "ceil_mode");
    IntList sizes = attr_factors(cx, call, "pool_size", pool.axes.count);
    for (int i = 0; i < sizes.count; i++)
        indices_push(cx, &pool.taps, index_int(cx, sizes.at[i]));
    attr_slides(cx, call, pool.taps, pool.slides);
    for (int i = 0; i < pool.axes.count; i++) {
        const Slide *slide = &pool.slides[i];
        const Index *size = pool.shape.at[pool.axes.at[i]];
        const Index *count = slide_count(cx, call, slide, size, pool.rounds_up);
        if (pool.rounds_up && attr_bool(cx, call, "start_inside")) {
            const Index *end = index_max(cx, index_add(cx, size, slide->window.before), index_int(cx, 0));
            count = index_min(cx, count, index_ceil_div(cx, end, index_int(cx, slide->window.stride)));
        }
        pool.shape.at[pool.axes.at[i]] = count;
    }
    return pool;
}

static const Index *window_start(Context *cx, const Slide *slide, const Index *output)
{
    return index_sub(cx, index_mul_int(cx, output, slide->window.stride), slide->window.before);
}

static bool is_padded(const Slide *slide)
{
    return !index_is(slide->window.before, 0) || !index_is(slide->after, 0);
}

/* The position of a tap of a window, and whether it lies in the data rather than in the padding. */
static const Scalar *locate_tap(Context *cx, const Pool *pool, Shape data, Indices taps, Indices *position)
{
    const Scalar *is_inside = scalar_bool(cx, true);
    for (int i = 0; i < taps.rank; i++) {
        const Slide *slide = &pool->slides[i];
        int axis = pool->axes.at[i];
        const Index *offset = index_mul_int(cx, taps.at[i], slide->window.dilation);
        position->at[axis] = index_add(cx, window_start(cx, slide, position->at[axis]), offset);
        if (pool->rounds_up || is_padded(slide))
            is_inside = scalar_and(cx, is_inside, index_within(cx, position->at[axis], data.at[axis]));
    }
    return is_inside;
}

static const Stage *reduce_windows(Context *cx, const Pool *pool, const Stage *data, Operation operation,
                                   const Scalar *padding)
{
    Stage *out = map_begin(cx, pool->shape);
    Indices taps = shape_axes(cx, pool->taps);
    Indices position = out->axes;
    const Scalar *is_inside = locate_tap(cx, pool, data->shape, taps, &position);
    const Scalar *cell = scalar_guard(cx, is_inside, scalar_load(cx, data, position), padding);
    return map_end(cx, out, scalar_reduce(cx, operation, taps, cell));
}

static double lowest_finite(DType dtype)
{
    switch (dtype) {
    case DTYPE_FLOAT16:
        return -FLOAT16_MAX;
    case DTYPE_BFLOAT16:
        return -BFLOAT16_MAX;
    case DTYPE_FLOAT32:
        return -FLT_MAX;
    default:
        return -DBL_MAX; /* which saturates in the integer types */
    }
}

static void define_max_pool(Context *cx, Call *call)
{
    Pool pool = read_pool(cx, call);
    const Stage *data = pool_input(cx, call, OP_MAXIMUM);
    const Scalar *lowest = scalar_number(cx, data->dtype, lowest_finite(call->inputs[0]->dtype));
    output_pooled(cx, call, reduce_windows(cx, &pool, data, OP_MAXIMUM, lowest));
}

/* An offset in the data as it would be if the spatial axes were in the opposite order. */
static const Index *column_major_offset(Context *cx, AxisList spatial, Shape shape, const Index *offset)
{
    Indices position = shape_unflatten(cx, shape, offset);
    Shape mirrored_shape = shape;
    Indices mirrored = position;
    for (int i = 0; i < spatial.count; i++) {
        int opposite = spatial.at[spatial.count - 1 - i];
        mirrored_shape.at[spatial.at[i]] = shape.at[opposite];
        mirrored.at[spatial.at[i]] = position.at[opposite];
    }
    return shape_flatten(cx, mirrored_shape, mirrored);
}

/* The offset in the whole input of each window's first greatest element. */
static void define_argmax_pool(Context *cx, Call *call)
{
    Pool pool = read_pool(cx, call);
    const Stage *data = pool_input(cx, call, OP_MAXIMUM);
    const Stage *greatest =
        reduce_windows(cx, &pool, data, OP_MAXIMUM, scalar_identity(cx, OP_MAXIMUM, data->dtype));

    Stage *out = map_begin(cx, pool.shape);
    Indices taps = shape_axes(cx, pool.taps);
    Indices position = out->axes;
    const Scalar *is_inside = locate_tap(cx, &pool, data->shape, taps, &position);
    const Scalar *cell = scalar_load(cx, data, position);
    const Scalar *wins =
        scalar_or(cx, scalar_binary(cx, OP_EQUAL, cell, scalar_load(cx, greatest, out->axes)),
                  scalar_binary(cx, OP_NOT_EQUAL, cell, cell));
    const Scalar *none = scalar_index(cx, shape_count(cx, data->shape));
    const Scalar *offset =
        scalar_select(cx, wins, scalar_index(cx, shape_flatten(cx, data->shape, position)), none);
    const Stage *offsets =
        map_end(cx, out, scalar_reduce(cx, OP_MINIMUM, taps, scalar_guard(cx, is_inside, offset, none)));
    if (!attr_bool(cx, call, "column_major")) {
        call_output(cx, call, offsets);
        return;
    }
    Stage *turned = map_begin(cx, pool.shape);
    const Index *found = index_of_scalar(cx, scalar_load(cx, offsets, turned->axes));
    call_output_map(cx, call, turned,
                    scalar_index(cx, column_major_offset(cx, pool.axes, data->shape, found)));
}

/* How many taps of a window lie before the subscript `end`. */
static const Index *taps_before(Context *cx, const Slide *slide, const Index *output, const Index *end)
{
    const Index *distance = index_sub(cx, end, window_start(cx, slide, output));
    const Index *taps = index_ceil_div(cx, distance, index_int(cx, slide->window.dilation));
    return index_clamp(cx, taps, index_int(cx, 0), slide->taps);
}

/* The number of cells that each window is averaged over. It broadcasts against the result. */
static const Stage *count_cells(Context *cx, const Pool *pool, const Stage *data, bool counts_padding)
{
    Shape shape = pool->shape;
    for (int axis = 0; axis < shape.rank; axis++)
        if (!axis_set_has(axis_set_of_list(pool->axes), axis))
            shape.at[axis] = index_int(cx, 1);
    Stage *out = map_begin(cx, shape);
    const Scalar *cells = scalar_int(cx, data->dtype, 1);
    for (int i = 0; i < pool->axes.count; i++) {
        const Slide *slide = &pool->slides[i];
        const Index *output = out->axes.at[pool->axes.at[i]];
        const Index *size = data->shape.at[pool->axes.at[i]];
        const Index *count = slide->taps;
        if (counts_padding && pool->rounds_up)
            count = taps_before(cx, slide, output, index_add(cx, size, slide->after));
        else if (!counts_padding && (pool->rounds_up || is_padded(slide)))
            count = index_sub(cx, taps_before(cx, slide, output, size),
                              taps_before(cx, slide, output, index_int(cx, 0)));
        cells = scalar_mul(cx, cells, scalar_of_size(cx, data->dtype, count));
    }
    return map_end(cx, out, scalar_with(cx, OP_MAXIMUM, cells, 1));
}

static void define_average_pool(Context *cx, Call *call)
{
    Pool pool = read_pool(cx, call);
    const Stage *data = pool_input(cx, call, OP_ADD);
    const Stage *sums = reduce_windows(cx, &pool, data, OP_ADD, scalar_int(cx, data->dtype, 0));
    const Stage *cells = count_cells(cx, &pool, data, attr_bool(cx, call, "count_include_pad"));
    output_pooled(cx, call, stage_combine(cx, OP_DIVIDE, sums, cells));
}

static void define_global_max_pool(Context *cx, Call *call)
{
    AxisSet spatial = axis_set_of_list(call_spatial_axes(cx, call));
    output_pooled(cx, call, stage_reduce(cx, OP_MAXIMUM, pool_input(cx, call, OP_MAXIMUM), spatial, true));
}

static void define_global_average_pool(Context *cx, Call *call)
{
    AxisSet spatial = axis_set_of_list(call_spatial_axes(cx, call));
    output_pooled(cx, call, stage_mean(cx, pool_input(cx, call, OP_ADD), spatial, true));
}

/* The sizes of the cell that an adaptive pool reduces for the position of a map. Sets its first element. */
static Shape adaptive_cell(Context *cx, const Stage *map, Shape input, AxisList axes, Indices *corner)
{
    Shape cell = {.rank = axes.count};
    *corner = map->axes;
    for (int i = 0; i < axes.count; i++) {
        int axis = axes.at[i];
        const Index *start = index_mul(cx, map->axes.at[axis], input.at[axis]);
        const Index *end = index_ceil_div(cx, index_add(cx, start, input.at[axis]), map->shape.at[axis]);
        corner->at[axis] = index_div(cx, start, map->shape.at[axis]);
        cell.at[i] = index_sub(cx, end, corner->at[axis]);
    }
    return cell;
}

static const Stage *reduce_cells(Context *cx, Call *call, AxisList axes, Operation operation)
{
    const Stage *data = pool_input(cx, call, operation);
    Shape sizes = attr_shape(cx, call, "output_size");
    if (sizes.rank > 1 && sizes.rank != axes.count)
        call_fail(cx, call, "output_size has %d entries, but needs %d", sizes.rank, axes.count);
    Shape shape = data->shape;
    for (int i = 0; i < axes.count && sizes.rank > 0; i++)
        shape.at[axes.at[i]] = sizes.at[i % sizes.rank];

    Stage *out = map_begin(cx, shape);
    Indices position;
    Indices inner = shape_axes(cx, adaptive_cell(cx, out, data->shape, axes, &position));
    for (int i = 0; i < axes.count; i++)
        position.at[axes.at[i]] = index_add(cx, position.at[axes.at[i]], inner.at[i]);
    return map_end(cx, out, scalar_reduce(cx, operation, inner, scalar_load(cx, data, position)));
}

static void define_adaptive_max_pool(Context *cx, Call *call)
{
    output_pooled(cx, call, reduce_cells(cx, call, call_spatial_axes(cx, call), OP_MAXIMUM));
}

static void define_adaptive_average_pool(Context *cx, Call *call)
{
    AxisList axes = call_spatial_axes(cx, call);
    const Stage *sums = reduce_cells(cx, call, axes, OP_ADD);
    Stage *out = map_begin(cx, sums->shape);
    Indices corner;
    const Index *cells = shape_count(cx, adaptive_cell(cx, out, call->inputs[0]->shape, axes, &corner));
    const Scalar *mean =
        scalar_div(cx, scalar_load(cx, sums, out->axes), scalar_of_size(cx, sums->dtype, cells));
    output_pooled(cx, call, map_end(cx, out, mean));
}

#define POOL(op, axes, function, ...) \
    ROW(op, ANCHOR, 1, function, .flags = OP_SEES_HALF, .variant = (axes), .attrs = ATTR_SPECS(__VA_ARGS__))
#define ADAPTIVE(op, axes, function, data) \
    POOL(op, axes, function, OPTIONAL("output_size"), POOL_LAYOUT_ATTRS(data))

const OpDef pool_ops[] = {
    POOL("nn.max_pool1d", 1, define_max_pool, POOL_ATTRS("NCW")),
    POOL("nn.max_pool2d", 2, define_max_pool, POOL_ATTRS("NCHW")),
    POOL("nn.max_pool3d", 3, define_max_pool, POOL_ATTRS("NCDHW")),
    POOL("ingot.argmax_pool1d", 1, define_argmax_pool, POOL_ATTRS("NCW"), DEFAULT_INT("column_major", 0)),
    POOL("ingot.argmax_pool2d", 2, define_argmax_pool, POOL_ATTRS("NCHW"), DEFAULT_INT("column_major", 0)),
    POOL("ingot.argmax_pool3d", 3, define_argmax_pool, POOL_ATTRS("NCDHW"), DEFAULT_INT("column_major", 0)),
    POOL("nn.avg_pool1d", 1, define_average_pool, AVERAGE_POOL_ATTRS("NCW")),
    POOL("nn.avg_pool2d", 2, define_average_pool, AVERAGE_POOL_ATTRS("NCHW")),
    POOL("nn.avg_pool3d", 3, define_average_pool, AVERAGE_POOL_ATTRS("NCDHW")),
    POOL("nn.global_max_pool2d", 2, define_global_max_pool, POOL_LAYOUT_ATTRS("NCHW")),
    POOL("nn.global_avg_pool2d", 2, define_global_average_pool, POOL_LAYOUT_ATTRS("NCHW")),
    ADAPTIVE("nn.adaptive_max_pool1d", 1, define_adaptive_max_pool, "NCW"),
    ADAPTIVE("nn.adaptive_max_pool2d", 2, define_adaptive_max_pool, "NCHW"),
    ADAPTIVE("nn.adaptive_max_pool3d", 3, define_adaptive_max_pool, "NCDHW"),
    ADAPTIVE("nn.adaptive_avg_pool1d", 1, define_adaptive_average_pool, "NCW"),
    ADAPTIVE("nn.adaptive_avg_pool2d", 2, define_adaptive_average_pool, "NCHW"),
    ADAPTIVE("nn.adaptive_avg_pool3d", 3, define_adaptive_average_pool, "NCDHW"),
    {0},
};
