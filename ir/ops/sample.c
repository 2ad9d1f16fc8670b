/* image.grid_sample. The subscripts and weights of each point are stages that all channels share. */
#include "ir/ops/filter.h"
#include "ir/ops/layout.h"
#include "ir/ops/tables.h"
#include "ir/routine.h"
#include "ir/substitute.h"

#define HALF 0.5
#define CUBIC_ALPHA (-0.75)

typedef enum Padding { PADDING_ZEROS, PADDING_BORDER, PADDING_REFLECTION } Padding;

typedef struct Sampler {
    Context *cx;
    const Stage *grid; /* [N, coordinates, points...], the last axis's coordinate first */
    Shape points;      /* [N, points...] */
    Filter filter;
    Padding padding;
    bool aligns_corners;
} Sampler;

typedef struct Tap {
    const Stage *subscripts, *weights;
} Tap;

/* The distance from the centre of an outermost element to the end of the axis. */
static double margin(const Sampler *s)
{
    return s->aligns_corners ? 0 : HALF;
}

static const Scalar *axis_length(const Sampler *s, const Index *size)
{
    return scalar_of_size(s->cx, s->grid->dtype, index_add_int(s->cx, size, -s->aligns_corners));
}

static const Scalar *reflect(const Sampler *s, const Scalar *coordinate, const Index *size)
{
    Context *cx = s->cx;
    const Scalar *period =
        scalar_with(cx, OP_MAXIMUM, scalar_with(cx, OP_MULTIPLY, axis_length(s, size), 2), 1);
    const Scalar *phase =
        scalar_binary(cx, OP_FLOOR_MOD, scalar_with(cx, OP_ADD, coordinate, margin(s)), period);
    return scalar_with(cx, OP_SUBTRACT, scalar_binary(cx, OP_MINIMUM, phase, scalar_sub(cx, period, phase)),
                       margin(s));
}

static const Scalar *bring_inside(const Sampler *s, const Scalar *coordinate, const Index *size)
{
    Context *cx = s->cx;
    if (s->padding == PADDING_ZEROS)
        return coordinate;
    if (s->padding == PADDING_REFLECTION)
        coordinate = reflect(s, coordinate, size);
    return scalar_clamp(cx, coordinate, scalar_int(cx, coordinate->dtype, 0),
                        scalar_of_size(cx, coordinate->dtype, index_add_int(cx, size, -1)));
}

/* One tap along the axis that a row of the grid runs over. A cubic filter pads each tap, and the others pad
 * the coordinate. */
static Tap make_tap(const Sampler *s, int row, const Index *size, int tap)
{
    Context *cx = s->cx;
    Stage *weights = map_begin(cx, s->points);
    const Scalar *x = scalar_load(cx, s->grid, indices_insert(cx, weights->axes, 1, index_int(cx, row)));
    x = scalar_mul(cx, scalar_with(cx, OP_MULTIPLY, scalar_with(cx, OP_ADD, x, 1), HALF),
                   axis_length(s, size));
    x = scalar_with(cx, OP_SUBTRACT, x, margin(s));
    if (s->filter.kind != FILTER_CUBIC)
        x = bring_inside(s, x, size);
    const Scalar *place = s->filter.kind == FILTER_NEAREST
                              ? scalar_unary(cx, OP_ROUND_EVEN, x)
                              : filter_tap(cx, x, index_int(cx, s->filter.kind), index_int(cx, tap));
    const Scalar *weight = filter_weight(cx, s->filter, scalar_sub(cx, place, x));
    if (s->filter.kind == FILTER_CUBIC)
        place = bring_inside(s, place, size);
    weight = scalar_select(cx, coordinate_is_inside(cx, place, size), weight, scalar_int(cx, x->dtype, 0));

    Stage *subscripts = map_begin(cx, s->points);
    Substitution rename = {.cx = cx};
    substitution_bind_axes(&rename, weights->axes, subscripts->axes);
    const Scalar *subscript = substitute_scalar(&rename, coordinate_subscript(cx, place, size));
    return (Tap){map_end(cx, subscripts, subscript), map_end(cx, weights, weight)};
}

typedef struct Neighbourhood {
    const Stage *data; /* [N, C, spatial...] */
    Indices point;
    int tap_count;
    Tap taps[SPATIAL_LIMIT][FILTER_TAP_LIMIT];
} Neighbourhood;

/* Interpolates along the axes that the position does not have yet. What has no weight is left out, even NaN.
 */
static const Scalar *blend(Context *cx, const Neighbourhood *n, Indices position)
{
    if (position.rank == n->data->shape.rank)
        return scalar_load(cx, n->data, position);
    const Scalar *zero = scalar_int(cx, n->data->dtype, 0);
    const Scalar *sum = NULL;
    for (int i = 0; i < n->tap_count; i++) {
        Tap tap = n->taps[position.rank - 2][i];
        const Index *subscript = index_of_scalar(cx, scalar_load(cx, tap.subscripts, n->point));
        const Scalar *weight = scalar_load(cx, tap.weights, n->point);
        const Scalar *value = blend(cx, n, indices_insert(cx, position, position.rank, subscript));
        value = scalar_select(cx, scalar_binary(cx, OP_EQUAL, weight, zero), zero, value);
        sum = sum ? scalar_add(cx, sum, scalar_mul(cx, weight, value)) : scalar_mul(cx, weight, value);
    }
    return sum;
}

static Sampler read_sampler(Context *cx, Call *call, Shape data)
{
    const Stage *grid = call_input(cx, call, 1, data.rank);
    require_float(cx, call, grid);
    call_same_size(cx, call, data.at[0], grid->shape.at[0], "the batch sizes of the data and the grid");
    call_same_size(cx, call, index_int(cx, data.rank - 2), grid->shape.at[1],
                   "the numbers of spatial axes and of coordinates");
    return (Sampler){
        .cx = cx,
        .grid = stage_cast(cx, filter_dtype(call->inputs[0]->dtype), grid),
        .points = indices_remove(grid->shape, 1),
        .filter = {attr_filter_kind(cx, call), CUBIC_ALPHA},
        .padding = (Padding)attr_choice(cx, call, "padding_mode", CHOICES("zeros", "border", "reflection")),
        .aligns_corners = attr_bool(cx, call, "align_corners")};
}

static void define_grid_sample(Context *cx, Call *call)
{
    const Stage *input = call->inputs[0];
    int axis_count = input->shape.rank - 2;
    if (axis_count < 1 || axis_count > SPATIAL_LIMIT)
        call_fail(cx, call, "the data must have from 1 to %d spatial axes", SPATIAL_LIMIT);
    const char *layout = attr_text(cx, call, "layout");
    const char *channels_first = arena_format(cx, "NC%s", layout_spatial_letters(axis_count));
    const Stage *data = stage_change_layout(cx, call, input, layout, channels_first);
    Sampler s = read_sampler(cx, call, data->shape);

    Stage *out = map_begin(cx, indices_insert(cx, s.points, 1, data->shape.at[1]));
    Neighbourhood n = {.data = stage_cast(cx, s.grid->dtype, data), .point = indices_remove(out->axes, 1)};
    n.tap_count = s.filter.kind == FILTER_NEAREST ? 1 : 2 * (int)s.filter.kind;
    for (int axis = 0; axis < axis_count; axis++) {
        const Index *size = data->shape.at[axis + 2];
        require_readable(cx, call, size, out->shape);
        for (int tap = 0; tap < n.tap_count; tap++)
            n.taps[axis][tap] = make_tap(&s, axis_count - 1 - axis, size, tap);
    }
    const Scalar *value = scalar_cast(cx, input->dtype, blend(cx, &n, indices_range(out->axes, 0, 2)));
    call_output(cx, call, stage_change_layout(cx, call, map_end(cx, out, value), channels_first, layout));
}

const OpDef sample_ops[] = {
    ROW("image.grid_sample", INJECTIVE, 2, define_grid_sample, .flags = OP_SEES_HALF,
        .attrs = ATTR_SPECS(DEFAULT_TEXT("method", "bilinear"), DEFAULT_TEXT("layout", "NCHW"),
                            DEFAULT_TEXT("padding_mode", "zeros"), DEFAULT_INT("align_corners", 1))),
    {0},
};
