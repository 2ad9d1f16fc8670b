/* Recipes for elementwise operators, quantisation and control flow. Templates keep each function away from
 * its poles. */
#include "tests/random/author.h"

static void smooth_function(Author *a)
{
    const char *template = ONE_OF(
        a, "tanh(X)", "sigmoid(X)", "erf(X)", "sin(X)", "cos(X)", "atan(X)", "asinh(X)", "ingot.gelu(X)",
        "exp(negative(abs(X)))", "ingot.expm1(X * <0.25>)", "log(abs(X) + <1>)", "log2(X * X + <1>)",
        "log10(abs(X) + <2>)", "ingot.log1p(abs(X))", "sqrt(abs(X) + <0.5>)", "rsqrt(X * X + <0.5>)",
        "tan(X * <0.125>)", "asin(X * <0.0625>)", "acos(X * <0.0625>)", "atanh(X * <0.0625>)",
        "acosh(abs(X) + <2>)", "sinh(X * <0.25>)", "cosh(X * <0.25>)", "X * sigmoid(X)", "X / <3>",
        "power(X * <0.5>, <2>)", "power(abs(X) + <1>, <0.5>)", "nn.leaky_relu(X, alpha=0.1f)",
        "X * (erf(X / <1.41421356237>) + <1>) * <0.5>", "X * clip(X + <3>, a_min=0f, a_max=6f) / <6>");
    apply(a, ROUNDS, template, PICK(a, ROUNDS, FLOATS), NULL, NULL);
}

static void simple_function(Author *a)
{
    const char *template =
        ONE_OF(a, "nn.relu(X)", "nn.relu(X)", "negative(X)", "abs(X)", "clip(X, a_min=0f, a_max=1f)",
               "X + <1>", "X * <2>", "X * <1>", "X - <0>", "<1> - X", "X * <0>", "maximum(X, <1>)",
               "X * <-1> + <2>", "copy(X)", "zeros_like(X)", "ones_like(X)", "full_like(X, <3>)",
               "annotation.stop_fusion(X)", "nn.dropout(X).0", "(let %v = X; %v + %v)");
    apply(a, COMBINES, template, PICK(a, COMBINES, NUMBERS), NULL, NULL);
}

static void binary(Author *a, Effect effect, Types types, const char *template)
{
    Item *x = PICK(a, effect, types), *y = broadcast_partner(a, effect, x);
    bool swaps = percent(a, 30);
    apply(a, effect, template, swaps ? y : x, swaps ? x : y, NULL);
}

static void arithmetic(Author *a)
{
    binary(a, COMBINES, NUMBERS,
           ONE_OF(a, "X + Y", "X + Y", "X - Y", "X * Y", "X * Y", "maximum(X, Y)", "minimum(X, Y)"));
}

static void quotient(Author *a)
{
    binary(a, ROUNDS, FLOATS, ONE_OF(a, "X / (abs(Y) + <1>)", "power(abs(X) + <1>, Y * <0.125>)"));
}

static void integer_arithmetic(Author *a)
{
    binary(a, DECIDES, INTEGERS,
           ONE_OF(a, "X / Y", "floor_divide(X, Y)", "mod(X, Y)", "floor_mod(X, Y)", "power(X, Y)",
                  "left_shift(X, Y)", "right_shift(X, Y)", "bitwise_and(X, Y)", "bitwise_or(X, Y)",
                  "bitwise_xor(X, bitwise_not(Y))", "X / <4>", "floor_mod(X, <-3>)", "right_shift(X, <3>)"));
}

static void rounding(Author *a)
{
    binary(a, DECIDES, FLOATS,
           ONE_OF(a, "floor(X)", "ceil(X)", "round(X)", "trunc(X)", "ingot.round_even(X)", "sign(X)",
                  "floor_mod(X, abs(Y) + <1>)", "mod(X, <0.75>)", "isnan(X / Y)", "isinf(X / Y)"));
}

static void comparison(Author *a)
{
    binary(a, DECIDES, NUMBERS,
           ONE_OF(a, "less(X, Y)", "less_equal(X, Y)", "greater(X, Y)", "greater_equal(X, Y)", "equal(X, Y)",
                  "not_equal(X, Y)", "where(less(X, Y), X, Y * <2>)"));
}

static void logic(Author *a)
{
    binary(a, DECIDES, BOOLS,
           ONE_OF(a, "logical_and(X, Y)", "logical_or(X, logical_not(Y))", "logical_xor(X, Y)"));
}

static void selection(Author *a)
{
    Item *x = PICK(a, MOVES), *y = broadcast_partner(a, MOVES, x);
    Sizes sizes = sizes_of(x);
    for (int axis = 0; axis < sizes.rank; axis++)
        sizes.at[axis] = percent(a, 30) ? 1 : sizes.at[axis];
    apply(a, MOVES, "where(Z, X, Y)", x, y, partner(a, DECIDES, DTYPE_BOOL, sizes));
}

static void conversion(Author *a)
{
    DType dtype = (DType)between(a, 0, DTYPE_COUNT - 1);
    Effect effect = dtypes[dtype].is_float ? COMBINES : DECIDES;
    Item *x = PICK(a, effect);
    bool keeps_bits = dtypes[dtype].is_integer && dtypes[x->tensor->dtype].is_integer &&
                      dtypes[dtype].size == dtypes[x->tensor->dtype].size;
    step(a, effect, "%s(%s, dtype=\"%s\")", keeps_bits ? "reinterpret" : "cast", x->name, dtypes[dtype].name);
}

static void along_channels(Author *a)
{
    Item *x = PICK(a, COMBINES, FLOATS, .least_rank = 1);
    int axis = any_axis(a, x);
    step(a, COMBINES, "%s(%s, %s, axis=%d)", ONE_OF(a, "nn.bias_add", "nn.prelu"), x->name,
         partner(a, COMBINES, x->tensor->dtype, SIZES(x->tensor->shape[axis]))->name, axis);
}

/* Scales are powers of two, so that nothing hangs on how a product rounds. */
static void quantisation(Author *a)
{
    Item *x = PICK(a, DECIDES, SINGLES, .least_rank = 1);
    x = step(a, DECIDES, "qnn.quantize(%s, 0.0625f, 3, out_dtype=\"%s\")", x->name,
             ONE_OF(a, "int8", "uint8"));
    const char *template =
        ONE_OF(a, "qnn.add(X, Y, 0.5f, 1, 0.25f, 2, 1f, 3)", "qnn.dequantize(X, 0.03125f, 5)",
               "qnn.mul(X, Y, 0.25f, 1, 0.125f, 2, 4f, 3)",
               "qnn.requantize(X, 0.375f, 1, 0.5f, -2, out_dtype=\"int8\")");
    apply(a, DECIDES, template, x, partner(a, DECIDES, x->tensor->dtype, sizes_of(x)), NULL);
}

/* Values that depend on sizes alone. */
static void size_arithmetic(Author *a)
{
    Item *x = PICK(a, MOVES, .least_rank = 1);
    const char *size = TEXT(a, "take(shape_of(%s, dtype=\"int64\"), %d)", x->name, any_axis(a, x));
    const char *template = ONE_OF(
        a, "arange(0i64, X, 1i64, dtype=\"int64\")", "floor_mod(X * X - 7i64, 5i64)",
        "arange(X, -2i64, -3i64, dtype=\"int64\")", "(3i64 - X) / 2i64", "dyn.reshape(Y, stack((-1i64, X)))",
        "cast(X, dtype=\"int8\") * 50i8", "dyn.zeros(stack((2i64, X)), dtype=\"int32\")", "ndarray_size(Y)");
    step(a, MOVES, "%s", expand(a, template, DTYPE_INT64, size, x->name, NULL));
}

/* An expression of the type that x and y share. */
static const char *same_shape(Author *a, DType dtype, const char *x, const char *y)
{
    const char *template = ONE_OF(a, "X", "Y", "(X + Y)", "maximum(X, Y)", "(Y - X)", "reverse(X, axis=0)",
                                  "minimum(X * Y, <2>)", "(X - max(Y, axis=[-1], keepdims=True))",
                                  "zeros_like(X)", "annotation.stop_fusion(negative(X))",
                                  "reshape_like(transpose(X), X)", "slice_like(concatenate((Y, X)), X)");
    return expand(a, template, dtype, x, y, NULL);
}

static void branch(Author *a)
{
    Item *x = PICK(a, COMBINES, WIDE_FLOATS | INTEGERS, .least_rank = 1, .needs_elements = true);
    DType dtype = x->tensor->dtype;
    const char *y = partner(a, COMBINES, dtype, sizes_of(x))->name;
    const char *arms[2];
    bool gives_pair = percent(a, 30);
    for (int i = 0; i < 2; i++) {
        const char *arm = same_shape(a, dtype, same_shape(a, dtype, x->name, y), y);
        if (percent(a, 15))
            arm = TEXT(a, "concatenate((%s, %s))", arm, y);
        if (percent(a, 15))
            arm = TEXT(a, "if (%s) { %s } else { %s }", fresh(a, DTYPE_BOOL, (Sizes){0})->name, arm, x->name);
        arms[i] = gives_pair ? TEXT(a, "(%s, %s)", arm, same_shape(a, dtype, y, x->name)) : arm;
    }
    step(a, COMBINES, "if (%s) { %s } else { %s }", partner(a, DECIDES, DTYPE_BOOL, (Sizes){0})->name,
         arms[0], arms[1]);
}

/* The two carried values may swap places, stay as they are, or be the same. A third may grow. */
static void loop(Author *a)
{
    Item *x = PICK(a, DECIDES, WIDE_FLOATS | INTEGERS, .least_rank = 1, .needs_elements = true);
    DType dtype = x->tensor->dtype;
    const char *y = partner(a, DECIDES, dtype, sizes_of(x))->name;
    const char *turns = fresh_integers(a, DTYPE_INT32, (Sizes){0}, 0, 3)->name;
    const char *first = same_shape(a, dtype, "%p", percent(a, 70) ? "%q" : y);
    const char *second = same_shape(a, dtype, "%q", percent(a, 70) ? "%p" : x->name);
    const char *third = ONE_OF(a, "%r", "concatenate((%r, %p))", "%q");
    step(a, COMBINES,
         "(let %%loop = fn (%%i: int32, %%p, %%q, %%r) { if (less(%%i, %s)) { %%loop(%%i + 1, %s, %s, %s) } "
         "else "
         "{ %s } }; %%loop(0, %s, %s, %s))",
         turns, first, second, third, ONE_OF(a, "%p", "(%q, %p)", "(%p - %q, %r, %i)"), x->name, y, x->name);
}

Recipe *const map_recipes[] = {
    smooth_function, smooth_function, simple_function,    simple_function, arithmetic, arithmetic, arithmetic,
    arithmetic,      quotient,        integer_arithmetic, rounding,        comparison, logic,      selection,
    conversion,      along_channels,  quantisation,       size_arithmetic, branch,     loop,       NULL};
