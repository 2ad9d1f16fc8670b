/* Rows for the normalisations. */
#include "frontend/onnx/emit.h"

static const double DEFAULT_EPSILON = 1e-5;

/* The statistics of a tensor over some axes, which they keep, and the tensor standardised by them. */
typedef struct Moments {
    Node *mean, *variance, *inverse_deviation, *standardized;
} Moments;

static Moments moments(Translation *t, Node *x, IntList axes, double epsilon)
{
    Moments m = {.mean = onnx_reduce(t, "mean", x, axes, true)};
    Node *centered = APPLY(t, "subtract", x, m.mean);
    m.variance = onnx_reduce(t, "mean", APPLY(t, "multiply", centered, centered), axes, true);
    m.inverse_deviation = APPLY(t, "rsqrt", onnx_with(t, "add", m.variance, epsilon));
    m.standardized = APPLY(t, "multiply", centered, m.inverse_deviation);
    return m;
}

static Node *scale_and_shift(Translation *t, Node *x, Node *scale, Node *bias)
{
    Node *scaled = APPLY(t, "multiply", x, onnx_cast(t, scale, dtype_of(x)));
    return bias ? APPLY(t, "add", scaled, onnx_cast(t, bias, dtype_of(x))) : scaled;
}

static Node *scale_channels(Translation *t, Node *x, Node *scale, Node *bias)
{
    return scale_and_shift(t, x, onnx_align(t, scale, 1, rank_of(x)), onnx_align(t, bias, 1, rank_of(x)));
}

static Node *channels_input(Translation *t)
{
    Node *x = onnx_input(t, 0);
    if (rank_of(x) < 2)
        fail(t->cx, "its input needs a batch axis and a channel axis");
    return x;
}

/* Statistics are taken in stash_type, or in the input's type if that is wider. */
static Node *stashed(Translation *t, Node *x)
{
    return onnx_dtype(t, "stash_type", DTYPE_FLOAT32) == DTYPE_FLOAT64 ? onnx_cast(t, x, DTYPE_FLOAT64)
                                                                       : onnx_widen(t, x);
}

static Node *running_average(Translation *t, Node *old, Node *current, double momentum)
{
    current = onnx_cast(t, onnx_flatten(t, current), dtype_of(old));
    return APPLY(t, "add", onnx_scale(t, old, momentum), onnx_scale(t, current, 1 - momentum));
}

static Node *train_batch_norm(Translation *t, Node *x, double epsilon, double momentum)
{
    IntList axes = onnx_range(t, 1, rank_of(x));
    axes.at[0] = 0;
    Moments m = moments(t, onnx_widen(t, x), axes, epsilon);
    onnx_output(t, 1, running_average(t, onnx_input(t, 3), m.mean, momentum));
    onnx_output(t, 2, running_average(t, onnx_input(t, 4), m.variance, momentum));
    return onnx_cast(t, scale_channels(t, m.standardized, onnx_input(t, 1), onnx_input(t, 2)), dtype_of(x));
}

static Node *translate_batch_norm(Translation *t)
{
    Node *x = onnx_input(t, 0);
    double epsilon = onnx_float(t, "epsilon", DEFAULT_EPSILON);
    double momentum = onnx_float(t, "momentum", 0.9);
    bool is_spatial = onnx_flag(t, "spatial", true) && rank_of(x) > 1;
    if (onnx_flag(t, "training_mode", false))
        return train_batch_norm(t, channels_input(t), epsilon, momentum);
    if (onnx_wants(t, 1))
        onnx_refuse(t, "the running statistics are only given with training_mode");

    /* Otherwise each element of a sample is a channel of its own. */
    NodeList operands = {0};
    Node *wide = onnx_widen(t, x);
    list_push(t->cx, &operands, is_spatial || !rank_of(x) ? wide : onnx_merge_axes(t, wide, 1, rank_of(x)));
    for (int i = 1; i < t->inputs.count; i++)
        list_push(t->cx, &operands, onnx_cast(t, onnx_flatten(t, onnx_input(t, i)), dtype_of(wide)));
    Node *results = node_call(t->b, "nn.batch_norm", operands, ATTRS(attr_of_float("epsilon", epsilon)));
    return onnx_cast(t, onnx_reshape(t, node_field(t->b, results, 0), x->type->shape), dtype_of(x));
}

static Node *translate_instance_norm(Translation *t)
{
    return node_call(t->b, "nn.instance_norm", NODES(channels_input(t), onnx_input(t, 1), onnx_input(t, 2)),
                     ATTRS(attr_of_float("epsilon", onnx_float(t, "epsilon", DEFAULT_EPSILON))));
}

/* At first there was one scale and one bias for each group, and later for each channel. */
static Node *translate_group_norm(Translation *t)
{
    enum { FIRST_BY_CHANNEL = 21 };
    Context *cx = t->cx;
    Node *input = channels_input(t);
    Node *x = stashed(t, input);
    int64_t groups = onnx_required_int(t, "num_groups");
    if (groups < 1)
        fail(cx, "num_groups must be positive");
    const Index *per_group = index_div_int(cx, size_of(x, 1), groups);
    Shape grouped = INDICES(size_of(x, 0), index_int(cx, groups), per_group,
                            shape_count(cx, indices_range(x->type->shape, 2, rank_of(x))));
    Shape factors = INDICES(grouped.at[1], t->opset >= FIRST_BY_CHANNEL ? per_group : index_int(cx, 1));

    Moments m =
        moments(t, onnx_reshape(t, x, grouped), INTS(2, 3), onnx_float(t, "epsilon", DEFAULT_EPSILON));
    Node *result = scale_channels(t, m.standardized, onnx_reshape(t, onnx_input(t, 1), factors),
                                  onnx_reshape(t, onnx_input(t, 2), factors));
    return onnx_cast(t, onnx_reshape(t, result, x->type->shape), dtype_of(input));
}

static bool spans_last_axis(const Node *vector, const Node *x)
{
    return rank_of(vector) == 1 && size_of(vector, 0) == size_of(x, rank_of(x) - 1);
}

Node *onnx_layer_norm(Translation *t, Node *x, Node *scale, Node *bias, int axis, double epsilon)
{
    Node *wide = onnx_widen(t, x);
    Node *result;
    if (axis == rank_of(x) - 1 && spans_last_axis(scale, x) && (!bias || spans_last_axis(bias, x))) {
        scale = onnx_cast(t, scale, dtype_of(wide));
        result = node_call(t->b, "nn.layer_norm",
                           NODES(wide, scale, bias ? onnx_cast(t, bias, dtype_of(wide)) : scale),
                           ATTRS(attr_of_float("epsilon", epsilon), attr_of_int("center", bias != NULL)));
    } else {
        Moments m = moments(t, wide, onnx_range(t, axis, rank_of(x)), epsilon);
        result = scale_and_shift(t, m.standardized, scale, bias);
    }
    return onnx_cast(t, result, dtype_of(x));
}

static Node *translate_layer_norm(Translation *t)
{
    Node *input = onnx_input(t, 0);
    Node *x = stashed(t, input);
    int axis = onnx_axis(t, "axis", -1, rank_of(x));
    double epsilon = onnx_float(t, "epsilon", DEFAULT_EPSILON);
    if (onnx_wants(t, 1) || onnx_wants(t, 2)) {
        DType stash = onnx_dtype(t, "stash_type", DTYPE_FLOAT32);
        Moments m = moments(t, x, onnx_range(t, axis, rank_of(x)), epsilon);
        onnx_output(t, 1, onnx_cast(t, m.mean, stash));
        onnx_output(t, 2, onnx_cast(t, m.inverse_deviation, stash));
    }
    Node *result = onnx_layer_norm(t, x, onnx_input(t, 1), onnx_optional(t, 2), axis, epsilon);
    return onnx_cast(t, result, dtype_of(input));
}

Node *onnx_rms_norm(Translation *t, Node *x, Node *scale, int axis, double epsilon)
{
    x = onnx_widen(t, x);
    Node *power = onnx_reduce(t, "mean", APPLY(t, "multiply", x, x), onnx_range(t, axis, rank_of(x)), true);
    Node *unit = APPLY(t, "multiply", x, APPLY(t, "rsqrt", onnx_with(t, "add", power, epsilon)));
    return onnx_cast(t, scale_and_shift(t, unit, scale, NULL), dtype_of(scale));
}

static Node *translate_rms_norm(Translation *t)
{
    Node *x = stashed(t, onnx_input(t, 0));
    return onnx_rms_norm(t, x, onnx_input(t, 1), onnx_axis(t, "axis", -1, rank_of(x)),
                         onnx_float(t, "epsilon", DEFAULT_EPSILON));
}

static Node *translate_mean_variance_norm(Translation *t)
{
    const double guard = 1e-9;
    Node *x = onnx_input(t, 0);
    IntList axes = onnx_wrap_axes(t, onnx_has(t, "axes") ? onnx_ints(t, "axes") : INTS(0, 2, 3), rank_of(x));
    Moments m = moments(t, x, axes, 0);
    return APPLY(t, "divide", APPLY(t, "subtract", x, m.mean),
                 onnx_with(t, "add", APPLY(t, "sqrt", m.variance), guard));
}

static Node *translate_lp_norm(Translation *t)
{
    Node *x = onnx_input(t, 0);
    int64_t p = onnx_int(t, "p", 2);
    if (p != 1 && p != 2)
        fail(t->cx, "p must be 1 or 2");
    Node *norm = onnx_reduce(t, "sum", p == 1 ? APPLY(t, "abs", x) : APPLY(t, "multiply", x, x),
                             INTS(onnx_axis(t, "axis", -1, rank_of(x))), true);
    norm = p == 1 ? norm : APPLY(t, "sqrt", norm);
    return APPLY(t, "where", onnx_with(t, "equal", norm, 0), onnx_number(t, x, 0),
                 APPLY(t, "divide", x, norm));
}

/* An even window reaches further up here, and further down in Relay. */
static Node *translate_lrn(Translation *t)
{
    Node *x = channels_input(t);
    int64_t size = onnx_required_int(t, "size");
    bool is_even = size % 2 == 0;
    Node *result = node_call(t->b, "nn.lrn", NODES(is_even ? onnx_reverse(t, x, 1) : x),
                             ATTRS(attr_of_int("size", size), attr_of_float("bias", onnx_float(t, "bias", 1)),
                                   attr_of_float("alpha", onnx_float(t, "alpha", 1e-4)),
                                   attr_of_float("beta", onnx_float(t, "beta", 0.75))));
    return is_even ? onnx_reverse(t, result, 1) : result;
}

/* clang-format off */
const OnnxRow onnx_normalization_rows[] = {
    {"BatchNormalization", 1, {5, 5}, translate_batch_norm, "epsilon momentum spatial training_mode",
     .inert = "is_test", .optional_outputs = 4, .flags = ROW_NEEDS_FLOATS},
    {"GroupNormalization", 18, {3, 3}, translate_group_norm, "epsilon num_groups stash_type",
     .flags = ROW_NEEDS_FLOATS},
    {"InstanceNormalization", 1, {3, 3}, translate_instance_norm, "epsilon", .flags = ROW_ON_FLOATS},
    /* ONNX Runtime's optimiser writes this operator into models of opsets from before it was standard. */
    {"LayerNormalization", 1, {2, 3}, translate_layer_norm, "axis epsilon stash_type", .optional_outputs = 2,
     .flags = ROW_NEEDS_FLOATS},
    {"LpNormalization", 1, {1, 1}, translate_lp_norm, "axis p", .flags = ROW_ON_FLOATS},
    {"LRN", 1, {1, 1}, translate_lrn, "alpha beta bias size", .flags = ROW_NEEDS_FLOATS},
    {"MeanVarianceNormalization", 9, {1, 1}, translate_mean_variance_norm, "axes", .flags = ROW_ON_FLOATS},
    {"RMSNormalization", 23, {2, 2}, translate_rms_norm, "axis epsilon stash_type",
     .flags = ROW_NEEDS_FLOATS},
    {0},
};
/* clang-format on */
