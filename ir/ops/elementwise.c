/* Operators that compute each element from the matching elements of their operands. */
#include "ir/ops/define.h"
#include "ir/ops/tables.h"

#include <math.h>

/* A map over the broadcast shape of all the inputs. Sets their elements at its position. */
static Stage *begin_elements(Context *cx, Call *call, const Scalar **elements)
{
    Shape shape = call->inputs[0]->shape;
    for (int i = 1; i < call->input_count; i++)
        shape = call_broadcast(cx, call, shape, call->inputs[i]->shape);
    Stage *out = map_begin(cx, shape);
    elements[0] = scalar_load_broadcast(cx, call->inputs[0], shape, out->axes);
    for (int i = 1; i < call->input_count; i++)
        elements[i] = scalar_load_broadcast(cx, call->inputs[i], shape, out->axes);
    return out;
}

static Operation operation_of(const Call *call)
{
    return (Operation)call->op->variant;
}

/* A formula gives the value of a unary operator for one element. */
typedef const Scalar *Formula(Context *cx, Call *call, const Scalar *x);

static void output_formula(Context *cx, Call *call, Formula *formula)
{
    Stage *out = map_begin(cx, call->inputs[0]->shape);
    call_output_map(cx, call, out, formula(cx, call, scalar_load(cx, call->inputs[0], out->axes)));
}

/* Opens a formula, and defines the operator function define_NAME from it. */
#define FORMULA(name)                                  \
    static Formula name##_of;                          \
    static void define_##name(Context *cx, Call *call) \
    {                                                  \
        output_formula(cx, call, name##_of);           \
    }                                                  \
    static const Scalar *name##_of(Context *cx, Call *call, const Scalar *x)

FORMULA(function)
{
    require_float(cx, call, call->inputs[0]);
    return scalar_unary(cx, operation_of(call), x);
}

FORMULA(rounding)
{
    return dtypes[x->dtype].is_float ? scalar_unary(cx, operation_of(call), x) : x;
}

FORMULA(signed)
{
    require_number(cx, call, call->inputs[0]);
    return scalar_unary(cx, operation_of(call), x);
}

FORMULA(sign)
{
    require_number(cx, call, call->inputs[0]);
    const Scalar *zero = scalar_int(cx, x->dtype, 0);
    const Scalar *one = scalar_int(cx, x->dtype, 1);
    const Scalar *rest = scalar_select(cx, scalar_binary(cx, OP_LESS, x, zero), scalar_sub(cx, zero, one), x);
    return scalar_select(cx, scalar_binary(cx, OP_LESS, zero, x), one, rest);
}

/* In float64, so that a power of the base gives a whole number. */
FORMULA(logarithm)
{
    require_float(cx, call, call->inputs[0]);
    const Scalar *natural = scalar_unary(cx, OP_LOG, scalar_cast(cx, DTYPE_FLOAT64, x));
    return scalar_cast(cx, x->dtype, scalar_with(cx, OP_DIVIDE, natural, log(call->op->variant)));
}

FORMULA(rsqrt)
{
    require_float(cx, call, call->inputs[0]);
    return scalar_div(cx, scalar_int(cx, x->dtype, 1), scalar_unary(cx, OP_SQRT, x));
}

FORMULA(relu)
{
    require_number(cx, call, call->inputs[0]);
    return scalar_with(cx, OP_MAXIMUM, x, 0);
}

static const Scalar *leak(Context *cx, const Scalar *x, const Scalar *slope)
{
    return scalar_select(cx, scalar_with(cx, OP_LESS, x, 0), scalar_mul(cx, x, slope), x);
}

FORMULA(leaky_relu)
{
    require_number(cx, call, call->inputs[0]);
    return leak(cx, x, attr_scalar(cx, call, "alpha", x->dtype));
}

FORMULA(clip)
{
    require_number(cx, call, call->inputs[0]);
    return scalar_clamp(cx, x, attr_scalar(cx, call, "a_min", x->dtype),
                        attr_scalar(cx, call, "a_max", x->dtype));
}

FORMULA(logical_not)
{
    require_dtype(cx, call, call->inputs[0], DTYPE_BOOL);
    return scalar_not(cx, x);
}

FORMULA(bitwise_not)
{
    if (x->dtype != DTYPE_BOOL)
        require_integer(cx, call, call->inputs[0]);
    return scalar_unary(cx, OP_NOT, x);
}

FORMULA(isnan)
{
    (void)call;
    return scalar_binary(cx, OP_NOT_EQUAL, x, x);
}

/* isinf and isfinite compare the magnitude with infinity. */
FORMULA(infinity_test)
{
    if (!dtypes[x->dtype].is_float)
        return scalar_bool(cx, operation_of(call) == OP_LESS);
    return scalar_with(cx, operation_of(call), scalar_unary(cx, OP_ABS, x), INFINITY);
}

FORMULA(cast)
{
    return scalar_cast(cx, attr_dtype(cx, call, "dtype", DTYPE_COUNT), x);
}

FORMULA(cast_like)
{
    return scalar_cast(cx, call->inputs[1]->dtype, x);
}

FORMULA(reinterpret)
{
    DType dtype = attr_dtype(cx, call, "dtype", DTYPE_COUNT);
    if (dtypes[dtype].size != dtypes[x->dtype].size)
        call_fail(cx, call, "%s and %s differ in size", dtypes[x->dtype].name, dtypes[dtype].name);
    /* Only 0 and 1 are values of bool. */
    bool is_cast = dtype == DTYPE_BOOL || x->dtype == DTYPE_BOOL;
    return is_cast ? scalar_cast(cx, dtype, x) : scalar_reinterpret(cx, dtype, x);
}

static void define_copy(Context *cx, Call *call)
{
    call_output(cx, call, call->inputs[0]);
}

/* Inference keeps every element, so the mask is all ones. */
static void define_dropout(Context *cx, Call *call)
{
    const Stage *data = call->inputs[0];
    call_output(cx, call, data);
    call_output(cx, call, stage_fill(cx, data->shape, scalar_int(cx, data->dtype, 1)));
}

static void output_binary(Context *cx, Call *call, Operation operation, bool swapped)
{
    if (call->inputs[0]->dtype != call->inputs[1]->dtype)
        call_fail(cx, call, "the operands differ in type: %s and %s", dtypes[call->inputs[0]->dtype].name,
                  dtypes[call->inputs[1]->dtype].name);
    const Scalar *x[2] = {0};
    Stage *out = begin_elements(cx, call, x);
    call_output_map(cx, call, out, scalar_binary(cx, operation, x[swapped], x[!swapped]));
}

static void define_arithmetic(Context *cx, Call *call)
{
    Operation operation = operation_for(call->inputs[0]->dtype, operation_of(call));
    if (operation == operation_of(call))
        require_number(cx, call, call->inputs[0]);
    output_binary(cx, call, operation, false);
}

static void define_trunc_divide(Context *cx, Call *call)
{
    define_arithmetic(cx, call);
    const Stage *quotient = call->outputs.at[0];
    if (!dtypes[quotient->dtype].is_float)
        return;
    Stage *out = map_begin(cx, quotient->shape);
    call->outputs.at[0] = map_end(cx, out, scalar_unary(cx, OP_TRUNC, scalar_load(cx, quotient, out->axes)));
}

static void define_comparison(Context *cx, Call *call)
{
    output_binary(cx, call, operation_of(call), false);
}

static void define_swapped_comparison(Context *cx, Call *call)
{
    output_binary(cx, call, operation_of(call), true);
}

static void define_logical(Context *cx, Call *call)
{
    require_dtype(cx, call, call->inputs[0], DTYPE_BOOL);
    output_binary(cx, call, operation_of(call), false);
}

static void define_shift(Context *cx, Call *call)
{
    require_integer(cx, call, call->inputs[0]);
    output_binary(cx, call, operation_of(call), false);
}

static void define_bitwise(Context *cx, Call *call)
{
    (call->inputs[0]->dtype == DTYPE_BOOL ? define_logical : define_shift)(cx, call);
}

static void define_where(Context *cx, Call *call)
{
    require_dtype(cx, call, call->inputs[2], call->inputs[1]->dtype);
    const Scalar *x[3] = {0};
    Stage *out = begin_elements(cx, call, x);
    call_output_map(cx, call, out, scalar_select(cx, scalar_cast(cx, DTYPE_BOOL, x[0]), x[1], x[2]));
}

/* nn.bias_add and nn.prelu, whose second operand lies along an axis of the first. */
static void output_with_vector(Context *cx, Call *call,
                               const Scalar *(*combine)(Context *cx, const Scalar *x, const Scalar *y))
{
    const Stage *data = call->inputs[0];
    require_number(cx, call, data);
    int axis = attr_axis(cx, call, "axis", data->shape.rank);
    Stage *out = map_begin(cx, data->shape);
    const Scalar *along = call_load_along(cx, call, call->inputs[1], out, axis);
    call_output_map(cx, call, out, combine(cx, scalar_load(cx, data, out->axes), along));
}

static void define_bias_add(Context *cx, Call *call)
{
    output_with_vector(cx, call, scalar_add);
}

static void define_prelu(Context *cx, Call *call)
{
    output_with_vector(cx, call, leak);
}

static void define_trilu(Context *cx, Call *call)
{
    const Stage *data = call->inputs[0];
    require_least_rank(cx, call, data, 2);
    require_integer(cx, call, call->inputs[1]);
    const Index *limit = index_int(cx, ELEMENT_LIMIT);
    const Index *k = index_of_scalar(cx, call_single(cx, call, call->inputs[1]));
    k = index_clamp(cx, k, index_mul_int(cx, limit, -1), limit);

    Stage *out = map_begin(cx, data->shape);
    int last = data->shape.rank - 1;
    const Index *diagonal = index_sub(cx, out->axes.at[last], out->axes.at[last - 1]);
    const Scalar *is_kept =
        attr_bool(cx, call, "upper") ? index_at_most(cx, k, diagonal) : index_at_most(cx, diagonal, k);
    const Scalar *zero = scalar_int(cx, data->dtype, 0);
    call_output_map(cx, call, out, scalar_guard(cx, is_kept, scalar_load(cx, data, out->axes), zero));
}

#define UNARY(op, function, ...) ROW(op, ELEMENTWISE, 1, function, __VA_ARGS__)
#define FUNCTION(op, operation) UNARY(op, define_function, .variant = (operation))
#define BINARY(op, function, operation) \
    ROW(op, BROADCAST, 2, function, .flags = OP_SEES_HALF, .variant = (operation))

const OpDef elementwise_ops[] = {
    FUNCTION("exp", OP_EXP),
    FUNCTION("log", OP_LOG),
    FUNCTION("sqrt", OP_SQRT),
    FUNCTION("erf", OP_ERF),
    FUNCTION("sigmoid", OP_SIGMOID),
    FUNCTION("sin", OP_SIN),
    FUNCTION("cos", OP_COS),
    FUNCTION("tan", OP_TAN),
    FUNCTION("asin", OP_ASIN),
    FUNCTION("acos", OP_ACOS),
    FUNCTION("atan", OP_ATAN),
    FUNCTION("sinh", OP_SINH),
    FUNCTION("cosh", OP_COSH),
    FUNCTION("tanh", OP_TANH),
    FUNCTION("asinh", OP_ASINH),
    FUNCTION("acosh", OP_ACOSH),
    FUNCTION("atanh", OP_ATANH),
    FUNCTION("fast_exp", OP_EXP),
    FUNCTION("fast_erf", OP_ERF),
    FUNCTION("fast_tanh", OP_TANH),
    FUNCTION("ingot.gelu", OP_GELU),
    FUNCTION("ingot.log1p", OP_LOG1P),
    FUNCTION("ingot.expm1", OP_EXPM1),
    UNARY("log2", define_logarithm, .variant = 2),
    UNARY("log10", define_logarithm, .variant = 10),
    UNARY("rsqrt", define_rsqrt),
    UNARY("floor", define_rounding, .variant = OP_FLOOR),
    UNARY("ceil", define_rounding, .variant = OP_CEIL),
    UNARY("trunc", define_rounding, .variant = OP_TRUNC),
    UNARY("round", define_rounding, .variant = OP_ROUND),
    UNARY("ingot.round_even", define_rounding, .variant = OP_ROUND_EVEN),
    UNARY("abs", define_signed, .variant = OP_ABS),
    UNARY("negative", define_signed, .variant = OP_NEGATE),
    UNARY("sign", define_sign),
    UNARY("nn.relu", define_relu),
    UNARY("nn.leaky_relu", define_leaky_relu, .attrs = ATTR_SPECS(DEFAULT_FLOAT("alpha", 0.25))),
    UNARY("clip", define_clip, .attrs = ATTR_SPECS(REQUIRED("a_min"), REQUIRED("a_max"))),
    UNARY("logical_not", define_logical_not),
    UNARY("bitwise_not", define_bitwise_not),
    UNARY("isnan", define_isnan),
    UNARY("isinf", define_infinity_test, .variant = OP_EQUAL),
    UNARY("isfinite", define_infinity_test, .variant = OP_LESS),
    UNARY("copy", define_copy, .flags = OP_SEES_HALF),
    UNARY("cast", define_cast, .flags = OP_SEES_HALF, .attrs = ATTR_SPECS(REQUIRED("dtype"))),
    UNARY("reinterpret", define_reinterpret, .flags = OP_SEES_HALF, .attrs = ATTR_SPECS(REQUIRED("dtype"))),
    ROW("cast_like", ELEMENTWISE, 2, define_cast_like, .flags = OP_SEES_HALF),
    ROW("trilu", ELEMENTWISE, 2, define_trilu, .flags = OP_SEES_HALF,
        .attrs = ATTR_SPECS(DEFAULT_INT("upper", 1))),
    ROW("nn.dropout", OPAQUE, 1, define_dropout, .flags = OP_SEES_HALF | OP_GIVES_TUPLE,
        .attrs = ATTR_SPECS(DEFAULT_FLOAT("rate", 0.5))),

    BINARY("add", define_arithmetic, OP_ADD),
    BINARY("subtract", define_arithmetic, OP_SUBTRACT),
    BINARY("multiply", define_arithmetic, OP_MULTIPLY),
    BINARY("divide", define_arithmetic, OP_DIVIDE),
    BINARY("trunc_divide", define_trunc_divide, OP_DIVIDE),
    BINARY("floor_divide", define_arithmetic, OP_FLOOR_DIVIDE),
    BINARY("mod", define_arithmetic, OP_REMAINDER),
    BINARY("trunc_mod", define_arithmetic, OP_REMAINDER),
    BINARY("floor_mod", define_arithmetic, OP_FLOOR_MOD),
    BINARY("power", define_arithmetic, OP_POWER),
    BINARY("maximum", define_arithmetic, OP_MAXIMUM),
    BINARY("minimum", define_arithmetic, OP_MINIMUM),
    BINARY("equal", define_comparison, OP_EQUAL),
    BINARY("not_equal", define_comparison, OP_NOT_EQUAL),
    BINARY("less", define_comparison, OP_LESS),
    BINARY("less_equal", define_comparison, OP_LESS_EQUAL),
    BINARY("greater", define_swapped_comparison, OP_LESS),
    BINARY("greater_equal", define_swapped_comparison, OP_LESS_EQUAL),
    BINARY("logical_and", define_logical, OP_AND),
    BINARY("logical_or", define_logical, OP_OR),
    BINARY("logical_xor", define_logical, OP_XOR),
    BINARY("bitwise_and", define_bitwise, OP_AND),
    BINARY("bitwise_or", define_bitwise, OP_OR),
    BINARY("bitwise_xor", define_bitwise, OP_XOR),
    BINARY("left_shift", define_shift, OP_SHIFT_LEFT),
    BINARY("right_shift", define_shift, OP_SHIFT_RIGHT),
    ROW("where", BROADCAST, 3, define_where, .flags = OP_SEES_HALF),
    ROW("nn.bias_add", BROADCAST, 2, define_bias_add, .flags = OP_SEES_HALF,
        .attrs = ATTR_SPECS(DEFAULT_INT("axis", 1))),
    ROW("nn.prelu", BROADCAST, 2, define_prelu, .flags = OP_SEES_HALF,
        .attrs = ATTR_SPECS(DEFAULT_INT("axis", 1))),
    {0},
};
