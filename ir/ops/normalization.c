/* Softmax and the normalisations. Whatever is the same along a row has a stage of its own. */
#include "ir/ops/reduction.h"
#include "ir/ops/tables.h"

static const Stage *apply(Context *cx, Operation operation, const Stage *source)
{
    Stage *out = map_begin(cx, source->shape);
    return map_end(cx, out, scalar_unary(cx, operation, scalar_load(cx, source, out->axes)));
}

static const Scalar *reciprocal(Context *cx, const Scalar *x)
{
    return scalar_div(cx, scalar_int(cx, x->dtype, 1), x);
}

/* 1 / sqrt(source (operation) attribute) */
static const Stage *inverse_root(Context *cx, const Call *call, const Stage *source, Operation operation,
                                 const char *name)
{
    Stage *out = map_begin(cx, source->shape);
    const Scalar *x = scalar_load(cx, source, out->axes);
    const Scalar *safe = scalar_binary(cx, operation, x, attr_scalar(cx, call, name, x->dtype));
    return map_end(cx, out, reciprocal(cx, scalar_unary(cx, OP_SQRT, safe)));
}

/* Checks that the first input is of floats, and returns the axis that the attribute names. */
static int float_input_axis(Context *cx, const Call *call)
{
    require_float(cx, call, call->inputs[0]);
    return attr_axis(cx, call, "axis", call->inputs[0]->shape.rank);
}

static const Stage *less_maximum(Context *cx, const Stage *data, AxisSet row)
{
    return stage_combine(cx, OP_SUBTRACT, data, stage_reduce(cx, OP_MAXIMUM, data, row, true));
}

static void define_softmax(Context *cx, Call *call)
{
    AxisSet row = axis_set_of(float_input_axis(cx, call));
    const Stage *weights = apply(cx, OP_DECAY, less_maximum(cx, call->inputs[0], row));
    const Stage *total = stage_reduce(cx, OP_ADD, weights, row, true);
    Stage *scale = map_begin(cx, total->shape);
    const Scalar *inverse = reciprocal(cx, scalar_load(cx, total, scale->axes));
    call_output(cx, call, stage_combine(cx, OP_MULTIPLY, weights, map_end(cx, scale, inverse)));
}

static void define_log_softmax(Context *cx, Call *call)
{
    AxisSet row = axis_set_of(float_input_axis(cx, call));
    const Stage *shifted = less_maximum(cx, call->inputs[0], row);
    const Stage *total = stage_reduce(cx, OP_ADD, apply(cx, OP_DECAY, shifted), row, true);
    call_output(cx, call, stage_combine(cx, OP_SUBTRACT, shifted, apply(cx, OP_LOG, total)));
}

/* The variance is that of the centred values, which stays accurate for data far from zero. */
static const Stage *standardize(Context *cx, const Call *call, const Stage *data, AxisSet reduced)
{
    const Stage *mean = stage_mean(cx, data, reduced, true);
    const Stage *variance = stage_variance(cx, data, mean, reduced, true, 0);
    const Stage *scale = inverse_root(cx, call, variance, OP_ADD, "epsilon");
    return stage_combine(cx, OP_MULTIPLY, stage_combine(cx, OP_SUBTRACT, data, mean), scale);
}

enum { GAMMA = 1, BETA, MOVING_MEAN, MOVING_VARIANCE };
/* In place of an axis: gamma and beta broadcast, aligned on the right. */
enum { BROADCAST = -1 };

static const Scalar *load_parameter(Context *cx, Call *call, int input, const Stage *map, int axis)
{
    const Stage *parameter = call->inputs[input];
    if (axis != BROADCAST)
        return call_load_along(cx, call, parameter, map, axis);
    require_dtype(cx, call, parameter, call->inputs[0]->dtype);
    require_broadcasts_to(cx, call, parameter->shape, map->shape);
    return scalar_load_broadcast(cx, parameter, map->shape, map->axes);
}

static void output_rescaled(Context *cx, Call *call, const Stage *standard, int axis)
{
    Stage *out = map_begin(cx, standard->shape);
    const Scalar *value = scalar_load(cx, standard, out->axes);
    if (attr_bool(cx, call, "scale"))
        value = scalar_mul(cx, value, load_parameter(cx, call, GAMMA, out, axis));
    if (attr_bool(cx, call, "center"))
        value = scalar_add(cx, value, load_parameter(cx, call, BETA, out, axis));
    call_output_map(cx, call, out, value);
}

static void define_layer_norm(Context *cx, Call *call)
{
    const Stage *data = call->inputs[0];
    int axis = float_input_axis(cx, call);
    bool is_trailing = attr_bool(cx, call, "trailing");
    AxisSet reduced = axis_set_range(axis, is_trailing ? data->shape.rank : axis + 1);
    output_rescaled(cx, call, standardize(cx, call, data, reduced), is_trailing ? BROADCAST : axis);
}

static void define_instance_norm(Context *cx, Call *call)
{
    const Stage *data = call->inputs[0];
    int axis = float_input_axis(cx, call);
    AxisSet reduced = axis_set_range(1, data->shape.rank) & ~axis_set_of(axis);
    output_rescaled(cx, call, standardize(cx, call, data, reduced), axis);
}

static void define_group_norm(Context *cx, Call *call)
{
    const Stage *data = call->inputs[0];
    int axis = float_input_axis(cx, call);
    int64_t groups = attr_int_within(cx, call, "num_groups", 1, FACTOR_LIMIT);
    Shape grouped = indices_with(data->shape, axis, call_divide_size(cx, call, data->shape.at[axis], groups));
    grouped = indices_insert(cx, grouped, axis, index_int(cx, groups));
    const Stage *standard =
        standardize(cx, call, stage_reshape(cx, data, grouped), axis_set_range(axis + 1, grouped.rank));
    output_rescaled(cx, call, stage_reshape(cx, standard, data->shape), axis);
}

/* x * factor + offset, with a factor and an offset for each channel. */
static void define_batch_norm(Context *cx, Call *call)
{
    const Stage *data = call->inputs[0];
    int axis = float_input_axis(cx, call);
    Stage *out = map_begin(cx, data->shape);
    for (int input = GAMMA; input <= MOVING_VARIANCE; input++)
        call_load_along(cx, call, call->inputs[input], out, axis);

    const Stage *factor = inverse_root(cx, call, call->inputs[MOVING_VARIANCE], OP_ADD, "epsilon");
    Stage *scaled = map_begin(cx, factor->shape);
    const Scalar *value = scalar_load(cx, factor, scaled->axes);
    if (attr_bool(cx, call, "scale"))
        value = scalar_mul(cx, value, scalar_load(cx, call->inputs[GAMMA], scaled->axes));
    factor = map_end(cx, scaled, value);

    Stage *offset = map_begin(cx, factor->shape);
    const Scalar *mean = scalar_load(cx, call->inputs[MOVING_MEAN], offset->axes);
    value = scalar_unary(cx, OP_NEGATE, scalar_mul(cx, mean, scalar_load(cx, factor, offset->axes)));
    if (attr_bool(cx, call, "center"))
        value = scalar_add(cx, value, scalar_load(cx, call->inputs[BETA], offset->axes));

    Indices channel = INDICES(out->axes.at[axis]);
    const Scalar *product =
        scalar_mul(cx, scalar_load(cx, data, out->axes), scalar_load(cx, factor, channel));
    call_output_map(cx, call, out,
                    scalar_add(cx, product, scalar_load(cx, map_end(cx, offset, value), channel)));
    call_output(cx, call, call->inputs[MOVING_MEAN]);
    call_output(cx, call, call->inputs[MOVING_VARIANCE]);
}

static void define_l2_normalize(Context *cx, Call *call)
{
    const Stage *data = call->inputs[0];
    require_float(cx, call, data);
    AxisSet reduced = axis_set_of_list(attr_axes(cx, call, "axis", data->shape.rank));
    if (reduced == 0)
        reduced = axis_set_range(0, data->shape.rank);
    const Stage *total = stage_reduce(cx, OP_ADD, stage_combine(cx, OP_MULTIPLY, data, data), reduced, true);
    call_output(cx, call,
                stage_combine(cx, OP_MULTIPLY, data, inverse_root(cx, call, total, OP_MAXIMUM, "eps")));
}

/* A window of even size reaches further back than forward, unless `before` says how far. */
static void define_lrn(Context *cx, Call *call)
{
    const Stage *data = call->inputs[0];
    int axis = float_input_axis(cx, call);
    int64_t size = attr_int_within(cx, call, "size", 1, FACTOR_LIMIT);
    int64_t before =
        attr_is_set(cx, call, "before") ? attr_int_within(cx, call, "before", 0, size - 1) : size / 2;

    Stage *sums = map_begin(cx, data->shape);
    Indices window = shape_axes(cx, INDICES(index_int(cx, size)));
    const Index *neighbour = index_add(cx, sums->axes.at[axis], index_add_int(cx, window.at[0], -before));
    const Scalar *x = scalar_load(cx, data, indices_with(sums->axes, axis, neighbour));
    const Scalar *square = scalar_guard(cx, index_within(cx, neighbour, data->shape.at[axis]),
                                        scalar_mul(cx, x, x), scalar_int(cx, data->dtype, 0));
    const Stage *total = map_end(cx, sums, scalar_reduce(cx, OP_ADD, window, square));

    Stage *out = map_begin(cx, data->shape);
    double weight = attr_float(cx, call, "alpha") / (double)size;
    const Scalar *base = scalar_with(cx, OP_MULTIPLY, scalar_load(cx, total, out->axes), weight);
    base = scalar_with(cx, OP_ADD, base, attr_float(cx, call, "bias"));
    const Scalar *divisor = scalar_with(cx, OP_POWER, base, attr_float(cx, call, "beta"));
    call_output_map(cx, call, out, scalar_div(cx, scalar_load(cx, data, out->axes), divisor));
}

#define SOFTMAX(op, function) ROW(op, ANCHOR, 1, function, .attrs = ATTR_SPECS(DEFAULT_INT("axis", -1)))
#define NORM_ATTRS(axis)                                                                 \
    DEFAULT_INT("axis", axis), DEFAULT_FLOAT("epsilon", 1e-5), DEFAULT_INT("center", 1), \
        DEFAULT_INT("scale", 1)

const OpDef normalization_ops[] = {
    SOFTMAX("nn.softmax", define_softmax),
    SOFTMAX("nn.fast_softmax", define_softmax),
    SOFTMAX("nn.log_softmax", define_log_softmax),
    ROW("nn.batch_norm", ANCHOR, 5, define_batch_norm, .flags = OP_GIVES_TUPLE,
        .attrs = ATTR_SPECS(NORM_ATTRS(1))),
    ROW("nn.layer_norm", ANCHOR, 3, define_layer_norm,
        .attrs = ATTR_SPECS(NORM_ATTRS(-1), DEFAULT_INT("trailing", 0))),
    ROW("nn.instance_norm", ANCHOR, 3, define_instance_norm, .attrs = ATTR_SPECS(NORM_ATTRS(1))),
    ROW("nn.group_norm", ANCHOR, 3, define_group_norm,
        .attrs = ATTR_SPECS(REQUIRED("num_groups"), NORM_ATTRS(1))),
    ROW("nn.l2_normalize", ANCHOR, 1, define_l2_normalize,
        .attrs = ATTR_SPECS(REQUIRED("eps"), OPTIONAL("axis"))),
    ROW("nn.lrn", OPAQUE, 1, define_lrn,
        .attrs = ATTR_SPECS(DEFAULT_INT("size", 5), DEFAULT_INT("axis", 1), DEFAULT_FLOAT("bias", 2),
                            DEFAULT_FLOAT("alpha", 0.0001), DEFAULT_FLOAT("beta", 0.75), OPTIONAL("before"))),
    {0},
};
