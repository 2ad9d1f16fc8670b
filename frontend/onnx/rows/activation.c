/* Rows for activation functions, most of which are short formulas that fusion makes one kernel of. */
#include "frontend/onnx/emit.h"

#include <math.h>

/* x where it is positive, and otherwise the other value. NaN takes the other, which is NaN too. */
static Node *if_positive(Translation *t, Node *x, Node *otherwise)
{
    return APPLY(t, "where", onnx_with(t, "greater", x, 0), x, otherwise);
}

static Node *elu(Translation *t, Node *x, Node *exponent, double alpha)
{
    return if_positive(t, x, onnx_scale(t, APPLY(t, "ingot.expm1", exponent), alpha));
}

static Node *translate_elu(Translation *t)
{
    Node *x = onnx_input(t, 0);
    return elu(t, x, x, onnx_float(t, "alpha", 1));
}

static Node *translate_celu(Translation *t)
{
    Node *x = onnx_input(t, 0);
    double alpha = onnx_float(t, "alpha", 1);
    return elu(t, x, onnx_with(t, "divide", x, alpha), alpha);
}

static Node *translate_selu(Translation *t)
{
    enum { FIRST_WITH_EXACT_DEFAULTS = 6 };
    bool exact = t->opset >= FIRST_WITH_EXACT_DEFAULTS;
    Node *x = onnx_input(t, 0);
    return onnx_scale(t, elu(t, x, x, onnx_float(t, "alpha", exact ? 1.67326319217681884765625 : 1.6732)),
                      onnx_float(t, "gamma", exact ? 1.05070102214813232421875 : 1.0507));
}

static Node *translate_leaky_relu(Translation *t)
{
    return node_call(t->b, "nn.leaky_relu", NODES(onnx_input(t, 0)),
                     ATTRS(attr_of_float("alpha", onnx_float(t, "alpha", 0.01))));
}

/* At first the slopes were one for each channel. */
static Node *translate_prelu(Translation *t)
{
    enum { FIRST_WITH_BROADCASTING = 7 };
    Node *x = onnx_input(t, 0);
    Node *slope = onnx_input(t, 1);
    if (t->opset < FIRST_WITH_BROADCASTING && rank_of(slope) == 1)
        slope = onnx_align(t, slope, 1, rank_of(x));
    return APPLY(t, "where", onnx_with(t, "less", x, 0), APPLY(t, "multiply", x, slope), x);
}

static Node *translate_thresholded_relu(Translation *t)
{
    Node *x = onnx_input(t, 0);
    return APPLY(t, "where", onnx_with(t, "greater", x, onnx_float(t, "alpha", 1)), x, onnx_number(t, x, 0));
}

static Node *translate_shrink(Translation *t)
{
    Node *input = onnx_input(t, 0);
    Node *x = dtypes[dtype_of(input)].is_float ? input : onnx_cast(t, input, DTYPE_FLOAT64);
    double bias = onnx_float(t, "bias", 0);
    double limit = onnx_float(t, "lambd", 0.5);
    Node *above = APPLY(t, "where", onnx_with(t, "greater", x, limit), onnx_with(t, "subtract", x, bias),
                        onnx_number(t, x, 0));
    Node *result = APPLY(t, "where", onnx_with(t, "less", x, -limit), onnx_with(t, "add", x, bias), above);
    return onnx_cast(t, result, dtype_of(input));
}

static Node *hard_sigmoid(Translation *t, Node *x, double alpha, double beta)
{
    return onnx_clip(t, onnx_with(t, "add", onnx_scale(t, x, alpha), beta), 0, 1);
}

static Node *translate_hard_sigmoid(Translation *t)
{
    return hard_sigmoid(t, onnx_input(t, 0), onnx_float(t, "alpha", 0.2), onnx_float(t, "beta", 0.5));
}

static Node *translate_hard_swish(Translation *t)
{
    Node *x = onnx_input(t, 0);
    return APPLY(t, "multiply", x, hard_sigmoid(t, x, 1.0 / 6, 0.5));
}

static Node *translate_swish(Translation *t)
{
    Node *x = onnx_input(t, 0);
    return APPLY(t, "multiply", x, APPLY(t, "sigmoid", onnx_scale(t, x, onnx_float(t, "alpha", 1))));
}

/* log(1 + exp(x)), in a form that cannot overflow. */
static Node *translate_softplus(Translation *t)
{
    Node *x = onnx_input(t, 0);
    Node *tail = APPLY(t, "ingot.log1p", APPLY(t, "exp", APPLY(t, "negative", APPLY(t, "abs", x))));
    return APPLY(t, "add", APPLY(t, "nn.relu", x), tail);
}

static Node *translate_mish(Translation *t)
{
    return APPLY(t, "multiply", onnx_input(t, 0), APPLY(t, "tanh", translate_softplus(t)));
}

static Node *translate_softsign(Translation *t)
{
    Node *x = onnx_input(t, 0);
    return APPLY(t, "divide", x, onnx_with(t, "add", APPLY(t, "abs", x), 1));
}

/* x * (1 + tanh(u)) / 2 is x * sigmoid(2 * u), which does not cancel for negative x. */
Node *onnx_gelu_by_tanh(Translation *t, Node *x)
{
    const double linear = 2 * sqrt(M_2_PI);
    const double cubic = linear * 0.044715;
    Node *factor = onnx_with(t, "add", onnx_scale(t, APPLY(t, "multiply", x, x), cubic), linear);
    return APPLY(t, "multiply", x, APPLY(t, "sigmoid", APPLY(t, "multiply", x, factor)));
}

static Node *translate_gelu(Translation *t)
{
    Node *x = onnx_input(t, 0);
    bool by_tanh = onnx_choice(t, "approximate", CHOICES("none", "tanh"));
    return by_tanh ? onnx_gelu_by_tanh(t, x) : APPLY(t, "ingot.gelu", x);
}

static Node *hardmax(Translation *t, Node *x, int axis)
{
    Node *best = node_call(t->b, "argmax", NODES(x),
                           ATTRS(onnx_list(t, "axis", INTS(axis)), attr_of_int("keepdims", true)));
    Node *positions = onnx_align(t, onnx_count(t, size_of(x, axis)), axis, rank_of(x));
    return onnx_cast(t, APPLY(t, "equal", onnx_cast(t, best, DTYPE_INT64), positions), dtype_of(x));
}

/* At first these took all the axes from the given one on as a single axis. */
static Node *translate_softmax(Translation *t)
{
    enum { FIRST_WITH_ONE_AXIS = 13 };
    bool has_one_axis = t->opset >= FIRST_WITH_ONE_AXIS;
    Node *input = onnx_input(t, 0);
    int axis = onnx_axis(t, "axis", has_one_axis ? -1 : 1, rank_of(input));
    Node *x = has_one_axis ? input : onnx_merge_axes(t, input, axis, rank_of(input));
    Node *result = t->row->op ? node_call(t->b, t->row->op, NODES(x), ATTRS(attr_of_int("axis", axis)))
                              : hardmax(t, x, axis);
    return onnx_reshape(t, result, input->type->shape);
}

const OnnxRow onnx_activation_rows[] = {
    {"Celu", 12, {1, 1}, translate_celu, "alpha", .flags = ROW_ON_FLOATS},
    {"Elu", 1, {1, 1}, translate_elu, "alpha", .flags = ROW_ON_FLOATS},
    {"Gelu", 20, {1, 1}, translate_gelu, "approximate", .flags = ROW_ON_FLOATS},
    {"HardSigmoid", 1, {1, 1}, translate_hard_sigmoid, "alpha beta", .flags = ROW_ON_FLOATS},
    {"HardSwish", 14, {1, 1}, translate_hard_swish, .flags = ROW_ON_FLOATS},
    {"Hardmax", 1, {1, 1}, translate_softmax, "axis"},
    {"LeakyRelu", 1, {1, 1}, translate_leaky_relu, "alpha", .flags = ROW_NEEDS_FLOATS},
    {"LogSoftmax", 1, {1, 1}, translate_softmax, "axis", .op = "nn.log_softmax", .flags = ROW_NEEDS_FLOATS},
    {"Mish", 18, {1, 1}, translate_mish, .flags = ROW_ON_FLOATS},
    {"PRelu", 1, {2, 2}, translate_prelu},
    {"Selu", 1, {1, 1}, translate_selu, "alpha gamma", .flags = ROW_ON_FLOATS},
    {"Shrink", 9, {1, 1}, translate_shrink, "bias lambd", .flags = ROW_WIDENS},
    {"Softmax", 1, {1, 1}, translate_softmax, "axis", .op = "nn.softmax", .flags = ROW_NEEDS_FLOATS},
    {"Softplus", 1, {1, 1}, translate_softplus, .flags = ROW_ON_FLOATS},
    {"Softsign", 1, {1, 1}, translate_softsign, .flags = ROW_ON_FLOATS},
    {"Swish", 24, {1, 1}, translate_swish, "alpha", .flags = ROW_ON_FLOATS},
    {"ThresholdedRelu", 10, {1, 1}, translate_thresholded_relu, "alpha", .flags = ROW_ON_FLOATS},
    {0},
};
