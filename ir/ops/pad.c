/* Operators that put borders or gaps around elements. A negative width crops. */
#include "ir/ops/define.h"
#include "ir/ops/tables.h"

typedef enum Border { BORDER_CONSTANT, BORDER_EDGE, BORDER_REFLECT, BORDER_WRAP, BORDER_SYMMETRIC } Border;

typedef struct Widths {
    Indices before, after;
} Widths;

/* A pair of widths for each of the axes [first, first + count), and none on the other axes. */
static Widths attr_widths(Context *cx, Call *call, const char *name, int first, int count)
{
    IndexList given = attr_offsets(cx, call, name);
    if (given.count != 2 * count)
        call_fail(cx, call, "%s has %d numbers, but needs a pair for each of %d axes", name, given.count,
                  count);
    Widths widths = {0};
    for (int axis = 0; axis < call->inputs[0]->shape.rank; axis++) {
        int pair = 2 * (axis - first);
        bool is_given = pair >= 0 && pair < given.count;
        indices_push(cx, &widths.before, is_given ? given.at[pair] : index_int(cx, 0));
        indices_push(cx, &widths.after, is_given ? given.at[pair + 1] : index_int(cx, 0));
    }
    return widths;
}

static Shape padded_shape(Context *cx, Call *call, Shape shape, const Widths *widths)
{
    for (int i = 0; i < shape.rank; i++) {
        shape.at[i] = index_add(cx, shape.at[i], index_add(cx, widths->before.at[i], widths->after.at[i]));
        call_require(cx, call, index_at_most(cx, index_int(cx, 0), shape.at[i]),
                     "more is cropped from axis %d than it has", i);
    }
    return shape;
}

static bool is_padded(const Widths *widths, int axis)
{
    return !index_is(widths->before.at[axis], 0) || !index_is(widths->after.at[axis], 0);
}

static const Stage *pad_with_value(Context *cx, Call *call, const Stage *data, const Widths *widths,
                                   const Scalar *value)
{
    Stage *out = map_begin(cx, padded_shape(cx, call, data->shape, widths));
    Indices position = out->axes;
    const Scalar *is_inside = scalar_bool(cx, true);
    for (int i = 0; i < position.rank; i++) {
        position.at[i] = index_sub(cx, position.at[i], widths->before.at[i]);
        if (is_padded(widths, i))
            is_inside = scalar_and(cx, is_inside, index_within(cx, position.at[i], data->shape.at[i]));
    }
    return map_end(cx, out, scalar_guard(cx, is_inside, scalar_load(cx, data, position), value));
}

/* The element that a subscript at any distance outside [0, size) stands for. */
static const Index *fold_far(Context *cx, Border border, const Index *subscript, const Index *size)
{
    if (border == BORDER_WRAP)
        return index_mod(cx, subscript, size);
    int repeated = border == BORDER_SYMMETRIC;
    const Index *period = index_mul_int(cx, index_add_int(cx, size, repeated - 1), 2);
    const Index *phase = index_mod(cx, subscript, index_max(cx, period, index_int(cx, 1)));
    return index_min(cx, phase, index_sub(cx, index_add_int(cx, period, -repeated), phase));
}

/* The element at a position in a border of that width, before or after the axis. Its subscript is affine as
 * far as the axis reaches, which is all of a usual border. */
static const Scalar *load_border(Context *cx, const Stage *data, Indices position, int axis, Border border,
                                 const Index *width, bool is_before)
{
    const Index *size = data->shape.at[axis], *subscript = position.at[axis];
    const Index *end = is_before ? index_int(cx, 0) : index_add_int(cx, size, -1);
    if (border == BORDER_EDGE)
        return scalar_load(cx, data, indices_with(position, axis, end));
    int outward = is_before ? -1 : 1;
    const Index *reflected = index_sub(cx, index_mul_int(cx, end, 2), subscript);
    const Index *source = border == BORDER_WRAP
                              ? index_sub(cx, subscript, index_mul_int(cx, size, outward))
                              : index_add_int(cx, reflected, border == BORDER_SYMMETRIC ? outward : 0);
    const Scalar *near = scalar_load(cx, data, indices_with(position, axis, source));
    if (index_proves_at_most(cx, index_add_int(cx, width, border == BORDER_REFLECT), size))
        return near;
    const Scalar *is_near = is_before == (border == BORDER_WRAP) ? index_at_most(cx, index_int(cx, 0), source)
                                                                 : index_less(cx, source, size);
    position.at[axis] = fold_far(cx, border, subscript, size);
    return scalar_guard(cx, is_near, near, scalar_load(cx, data, position));
}

static const Stage *pad_axis(Context *cx, const Stage *data, int axis, const Index *padded,
                             const Widths *widths, Border border)
{
    Stage *out = map_begin(cx, indices_with(data->shape, axis, padded));
    const Index *subscript = index_sub(cx, out->axes.at[axis], widths->before.at[axis]);
    Indices position = indices_with(out->axes, axis, subscript);
    const Scalar *before = load_border(cx, data, position, axis, border, widths->before.at[axis], true);
    const Scalar *after = load_border(cx, data, position, axis, border, widths->after.at[axis], false);
    const Scalar *rest = scalar_guard(cx, index_less(cx, subscript, data->shape.at[axis]),
                                      scalar_load(cx, data, position), after);
    return map_end(cx, out, scalar_guard(cx, index_less(cx, subscript, index_int(cx, 0)), before, rest));
}

static void output_padded(Context *cx, Call *call, Border border)
{
    const Stage *data = call->inputs[0];
    Widths widths = attr_widths(cx, call, "pad_width", 0, data->shape.rank);
    if (border == BORDER_CONSTANT) {
        const Scalar *value = scalar_cast(cx, data->dtype, call_single(cx, call, call->inputs[1]));
        call_output(cx, call, pad_with_value(cx, call, data, &widths, value));
        return;
    }
    Shape shape = padded_shape(cx, call, data->shape, &widths);
    for (int axis = 0; axis < shape.rank; axis++) {
        if (!is_padded(&widths, axis))
            continue;
        require_readable(cx, call, data->shape.at[axis], indices_with(data->shape, axis, shape.at[axis]));
        data = pad_axis(cx, data, axis, shape.at[axis], &widths, border);
    }
    call_output(cx, call, data);
}

static void define_pad(Context *cx, Call *call)
{
    output_padded(cx, call,
                  (Border)attr_choice(cx, call, "pad_mode", CHOICES("constant", "edge", "reflect", "wrap")));
}

static void define_mirror_pad(Context *cx, Call *call)
{
    bool reflects = attr_choice(cx, call, "mode", CHOICES("SYMMETRIC", "REFLECT")) == 1;
    output_padded(cx, call, reflects ? BORDER_REFLECT : BORDER_SYMMETRIC);
}

static void define_dilate(Context *cx, Call *call)
{
    const Stage *data = call->inputs[0];
    IntList strides = attr_factors(cx, call, "strides", data->shape.rank);
    Shape shape = data->shape;
    for (int i = 0; i < shape.rank; i++) {
        const Index *size =
            index_add_int(cx, index_mul_int(cx, shape.at[i], strides.at[i]), 1 - strides.at[i]);
        shape.at[i] = index_max(cx, size, index_int(cx, 0));
    }
    Stage *out = map_begin(cx, shape);
    Indices position = out->axes;
    const Scalar *is_kept = scalar_bool(cx, true);
    for (int i = 0; i < shape.rank; i++) {
        const Index *phase = index_mod_int(cx, position.at[i], strides.at[i]);
        is_kept = scalar_and(cx, is_kept, index_equal(cx, phase, index_int(cx, 0)));
        position.at[i] = index_div_int(cx, position.at[i], strides.at[i]);
    }
    const Scalar *gap = attr_scalar(cx, call, "dilation_value", data->dtype);
    call_output_map(cx, call, out, scalar_select(cx, is_kept, scalar_load(cx, data, position), gap));
}

/* The sides of a block, for the axes after the batch. */
static Shape attr_block(Context *cx, const Call *call)
{
    const Attr *given = attr_get(cx, call, "block_shape");
    int count = given->kind == ATTR_LIST ? given->count : 2;
    IntList sides = attr_factors(cx, call, "block_shape", count);
    require_least_rank(cx, call, call->inputs[0], count + 1);
    Shape block = {0};
    for (int i = 0; i < count; i++)
        indices_push(cx, &block, index_int(cx, sides.at[i]));
    return block;
}

static void define_space_to_batch(Context *cx, Call *call)
{
    Shape block = attr_block(cx, call);
    Widths widths = attr_widths(cx, call, "paddings", 1, block.rank);
    const Scalar *value = attr_scalar(cx, call, "pad_value", call->inputs[0]->dtype);
    const Stage *data = pad_with_value(cx, call, call->inputs[0], &widths, value);
    Shape batches = indices_insert(cx, block, block.rank, data->shape.at[0]);
    Shape shape = indices_with(data->shape, 0, shape_count(cx, batches));
    for (int i = 0; i < block.rank; i++)
        shape.at[i + 1] = call_divide_size(cx, call, shape.at[i + 1], block.at[i]->constant);

    Stage *out = map_begin(cx, shape);
    Indices parts = shape_unflatten(cx, batches, out->axes.at[0]);
    Indices position = indices_with(out->axes, 0, parts.at[block.rank]);
    for (int i = 0; i < block.rank; i++)
        position.at[i + 1] = index_add(cx, index_mul(cx, position.at[i + 1], block.at[i]), parts.at[i]);
    call_output_map(cx, call, out, scalar_load(cx, data, position));
}

static void define_batch_to_space(Context *cx, Call *call)
{
    const Stage *data = call->inputs[0];
    Shape block = attr_block(cx, call);
    Widths crops = attr_widths(cx, call, "crops", 1, block.rank);
    const Index *batch = call_divide_size(cx, call, data->shape.at[0], shape_count(cx, block)->constant);
    Shape shape = indices_with(data->shape, 0, batch);
    for (int i = 1; i <= block.rank; i++) {
        shape.at[i] = index_mul(cx, shape.at[i], block.at[i - 1]);
        crops.before.at[i] = index_mul_int(cx, crops.before.at[i], -1);
        crops.after.at[i] = index_mul_int(cx, crops.after.at[i], -1);
    }
    Stage *whole = map_begin(cx, shape);
    Indices position = whole->axes;
    Indices parts = indices_insert(cx, block, block.rank, position.at[0]);
    for (int i = 0; i < block.rank; i++) {
        parts.at[i] = index_mod(cx, position.at[i + 1], block.at[i]);
        position.at[i + 1] = index_div(cx, position.at[i + 1], block.at[i]);
    }
    position.at[0] = shape_flatten(cx, indices_insert(cx, block, block.rank, batch), parts);
    const Stage *uncropped = map_end(cx, whole, scalar_load(cx, data, position));
    call_output(cx, call, pad_with_value(cx, call, uncropped, &crops, scalar_int(cx, data->dtype, 0)));
}

const OpDef pad_ops[] = {
    ROW("nn.pad", INJECTIVE, 2, define_pad, .flags = OP_SEES_HALF,
        .attrs = ATTR_SPECS(REQUIRED("pad_width"), DEFAULT_TEXT("pad_mode", "constant"))),
    DYNAMIC_ROW("nn.pad", INJECTIVE, 3, .flags = OP_SEES_HALF, .operand_attrs = {NULL, "pad_width"}),
    ROW("nn.mirror_pad", INJECTIVE, 1, define_mirror_pad, .flags = OP_SEES_HALF,
        .attrs = ATTR_SPECS(REQUIRED("pad_width"), DEFAULT_TEXT("mode", "SYMMETRIC"))),
    ROW("nn.dilate", INJECTIVE, 1, define_dilate, .flags = OP_SEES_HALF,
        .attrs = ATTR_SPECS(DEFAULT_INT("strides", 1), DEFAULT_FLOAT("dilation_value", 0))),
    ROW("nn.space_to_batch_nd", INJECTIVE, 1, define_space_to_batch, .flags = OP_SEES_HALF,
        .attrs =
            ATTR_SPECS(DEFAULT_INT("block_shape", 1), REQUIRED("paddings"), DEFAULT_FLOAT("pad_value", 0))),
    ROW("nn.batch_to_space_nd", INJECTIVE, 1, define_batch_to_space, .flags = OP_SEES_HALF,
        .attrs = ATTR_SPECS(DEFAULT_INT("block_shape", 1), REQUIRED("crops"))),
    {0},
};
