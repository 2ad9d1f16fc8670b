/* Rows for arithmetic, comparisons, logic and casts, element by element. */
#include "frontend/onnx/emit.h"

#include <math.h>

enum { FIRST_WITH_NUMPY_BROADCASTING = 7 };

static Node *translate_unary(Translation *t)
{
    return APPLY(t, t->row->op, onnx_input(t, 0));
}

/* At first the right operand could be aligned with any axis of the left one. */
static Node *right_operand(Translation *t)
{
    Node *right = onnx_input(t, 1);
    if (t->opset >= FIRST_WITH_NUMPY_BROADCASTING)
        return right;
    int rank = rank_of(onnx_input(t, 0));
    bool broadcasts = onnx_flag(t, "broadcast", false);
    return broadcasts && onnx_has(t, "axis") ? onnx_align(t, right, onnx_axis(t, "axis", 0, rank), rank)
                                             : right;
}

static Node *translate_binary(Translation *t)
{
    return APPLY(t, t->row->op, onnx_input(t, 0), right_operand(t));
}

static Node *translate_variadic(Translation *t)
{
    Node *result = onnx_input(t, 0);
    for (int i = 1; i < t->inputs.count; i++)
        result = APPLY(t, t->row->op, result, onnx_input(t, i));
    return result;
}

static Node *translate_mean(Translation *t)
{
    return onnx_with(t, "divide", translate_variadic(t), t->inputs.count);
}

static Node *translate_reciprocal(Translation *t)
{
    Node *x = onnx_input(t, 0);
    return APPLY(t, "divide", onnx_number(t, x, 1), x);
}

/* The exponent may be of another type. An integer to an integer power stays exact. */
static Node *translate_pow(Translation *t)
{
    Node *base = onnx_input(t, 0);
    Node *exponent = right_operand(t);
    DType dtype = dtype_of(base);
    DType common = dtype;
    if (!dtypes[dtype].is_float && dtype != dtype_of(exponent))
        common = dtypes[dtype_of(exponent)].is_float ? DTYPE_FLOAT64 : DTYPE_INT64;
    return onnx_cast(t, APPLY(t, "power", onnx_cast(t, base, common), onnx_cast(t, exponent, common)), dtype);
}

static Node *translate_mod(Translation *t)
{
    return APPLY(t, onnx_flag(t, "fmod", false) ? "mod" : "floor_mod", onnx_input(t, 0), onnx_input(t, 1));
}

static Node *translate_bit_shift(Translation *t)
{
    onnx_text(t, "direction", NULL);
    bool is_right = onnx_choice(t, "direction", CHOICES("LEFT", "RIGHT"));
    return APPLY(t, is_right ? "right_shift" : "left_shift", onnx_input(t, 0), onnx_input(t, 1));
}

static Node *translate_is_inf(Translation *t)
{
    Node *x = onnx_input(t, 0);
    bool negative = onnx_flag(t, "detect_negative", true);
    bool positive = onnx_flag(t, "detect_positive", true);
    if (negative != positive)
        return onnx_with(t, "equal", x, positive ? INFINITY : -INFINITY);
    return positive ? APPLY(t, "isinf", x) : onnx_full(t, x->type->shape, node_number(t->b, DTYPE_BOOL, 0));
}

static Node *translate_where(Translation *t)
{
    return APPLY(t, "where", onnx_input(t, 0), onnx_input(t, 1), onnx_input(t, 2));
}

/* A bound that is absent or a constant float, as a number. */
static bool constant_bound(Translation *t, Node *bound, double *number)
{
    const Tensor *tensor = bound && dtypes[dtype_of(bound)].is_float ? onnx_fold(t, bound) : NULL;
    if (tensor)
        *number = value_load(tensor->dtype, tensor->data, 0).real;
    return !bound || (tensor && !isnan(*number));
}

static Node *clip_bound(Translation *t, const char *name, int i)
{
    enum { FIRST_WITH_INPUTS = 11 };
    Node *bound = onnx_moved(t, name, i, FIRST_WITH_INPUTS);
    return bound ? onnx_cast(t, onnx_only_element(t, bound), dtype_of(onnx_input(t, 0))) : NULL;
}

/* Where the bounds cross, the upper one wins, and in Relay's clip the lower one. */
static Node *translate_clip(Translation *t)
{
    Node *x = onnx_input(t, 0);
    Node *low = clip_bound(t, "min", 1);
    Node *high = clip_bound(t, "max", 2);
    double least = -INFINITY;
    double most = INFINITY;
    if ((low || high) && constant_bound(t, low, &least) && constant_bound(t, high, &most))
        return onnx_clip(t, x, fmin(least, most), most);
    x = low ? APPLY(t, "maximum", x, low) : x;
    return high ? APPLY(t, "minimum", x, high) : x;
}

static Node *translate_cast(Translation *t)
{
    return onnx_cast(t, onnx_input(t, 0), onnx_dtype(t, "to", DTYPE_COUNT));
}

static Node *translate_cast_like(Translation *t)
{
    return onnx_cast(t, onnx_input(t, 0), dtype_of(onnx_input(t, 1)));
}

static Node *translate_bit_cast(Translation *t)
{
    return node_call(t->b, "reinterpret", NODES(onnx_input(t, 0)),
                     ATTRS(attr_of_dtype("dtype", onnx_dtype(t, "to", DTYPE_COUNT))));
}

/* clang-format off */
#define UNARY(name, since, graph_op) {name, since, {1, 1}, translate_unary, .op = (graph_op)}
#define BINARY(name, since, graph_op) {name, since, {2, 2}, translate_binary, "axis broadcast", .op = (graph_op)}
/* clang-format on */

/* These only concern casts to the 8-bit floats. */
#define FLOAT8_ATTRIBUTES "saturate round_mode"

const OnnxRow onnx_arithmetic_rows[] = {
    UNARY("Abs", 1, "abs"),
    UNARY("Acos", 7, "acos"),
    UNARY("Acosh", 9, "acosh"),
    UNARY("Asin", 7, "asin"),
    UNARY("Asinh", 9, "asinh"),
    UNARY("Atan", 7, "atan"),
    UNARY("Atanh", 9, "atanh"),
    UNARY("BitwiseNot", 18, "bitwise_not"),
    UNARY("Ceil", 1, "ceil"),
    UNARY("Cos", 7, "cos"),
    UNARY("Cosh", 9, "cosh"),
    UNARY("Erf", 9, "erf"),
    UNARY("Exp", 1, "exp"),
    UNARY("Floor", 1, "floor"),
    UNARY("IsNaN", 9, "isnan"),
    UNARY("Log", 1, "log"),
    UNARY("Neg", 1, "negative"),
    UNARY("Not", 1, "logical_not"),
    UNARY("Relu", 1, "nn.relu"),
    UNARY("Round", 11, "ingot.round_even"),
    UNARY("Sigmoid", 1, "sigmoid"),
    UNARY("Sign", 9, "sign"),
    UNARY("Sin", 7, "sin"),
    UNARY("Sinh", 9, "sinh"),
    UNARY("Sqrt", 1, "sqrt"),
    UNARY("Tan", 7, "tan"),
    UNARY("Tanh", 1, "tanh"),
    BINARY("Add", 1, "add"),
    BINARY("And", 1, "logical_and"),
    BINARY("BitwiseAnd", 18, "bitwise_and"),
    BINARY("BitwiseOr", 18, "bitwise_or"),
    BINARY("BitwiseXor", 18, "bitwise_xor"),
    BINARY("Div", 1, "divide"),
    BINARY("Equal", 1, "equal"),
    BINARY("Greater", 1, "greater"),
    BINARY("GreaterOrEqual", 12, "greater_equal"),
    BINARY("Less", 1, "less"),
    BINARY("LessOrEqual", 12, "less_equal"),
    BINARY("Mul", 1, "multiply"),
    BINARY("Or", 1, "logical_or"),
    BINARY("Sub", 1, "subtract"),
    BINARY("Xor", 1, "logical_xor"),
    {"BitCast", 26, {1, 1}, translate_bit_cast, "to"},
    {"BitShift", 11, {2, 2}, translate_bit_shift, "direction"},
    {"Cast", 6, {1, 1}, translate_cast, "to", .inert = FLOAT8_ATTRIBUTES},
    {"CastLike", 15, {2, 2}, translate_cast_like, .inert = FLOAT8_ATTRIBUTES},
    {"Clip", 1, {1, 3}, translate_clip, "min max"},
    {"IsInf", 10, {1, 1}, translate_is_inf, "detect_negative detect_positive", .flags = ROW_NEEDS_FLOATS},
    {"Max", 1, {1, MANY}, translate_variadic, .op = "maximum"},
    {"Mean", 1, {1, MANY}, translate_mean, .op = "add", .flags = ROW_ON_FLOATS},
    {"Min", 1, {1, MANY}, translate_variadic, .op = "minimum"},
    {"Mod", 10, {2, 2}, translate_mod, "fmod"},
    {"Pow", 1, {2, 2}, translate_pow, "axis broadcast", .flags = ROW_WIDENS},
    {"Reciprocal", 1, {1, 1}, translate_reciprocal, .flags = ROW_NEEDS_FLOATS},
    {"Sum", 1, {1, MANY}, translate_variadic, .op = "add", .flags = ROW_WIDENS},
    {"Where", 9, {3, 3}, translate_where},
    {0},
};
