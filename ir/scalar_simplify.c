/* Rules for operations on scalars. None changes a result for NaN, an infinity or a signed zero. */
#include "ir/interned.h"

#include <math.h>

enum { LARGEST_UNROLLED_POWER = 4 };

static const Scalar *compare_indices(Context *cx, Operation operation, const Index *a, const Index *b)
{
    const Scalar *result = operation == OP_LESS         ? index_less(cx, a, b)
                           : operation == OP_LESS_EQUAL ? index_at_most(cx, a, b)
                                                        : index_equal(cx, a, b);
    return operation == OP_NOT_EQUAL ? scalar_not(cx, result) : result;
}

static const Index *compute_with_indices(Context *cx, Operation operation, const Index *a, const Index *b)
{
    if (operation == OP_MINIMUM || operation == OP_MAXIMUM)
        return index_combine(cx, operation == OP_MINIMUM ? ATOM_MIN : ATOM_MAX, a, b);
    if (!index_is_plain(a) || !index_is_plain(b))
        return NULL;
    const Index *zero = index_int(cx, 0);
    bool natural = b->low >= 0 && index_proves_at_most(cx, zero, a);
    switch (operation) {
    case OP_NEGATE:
        return index_sub(cx, zero, a);
    case OP_ABS:
        return index_max(cx, a, index_sub(cx, zero, a));
    case OP_ADD:
        return index_add(cx, a, b);
    case OP_SUBTRACT:
        return index_sub(cx, a, b);
    case OP_MULTIPLY:
        return index_mul(cx, a, b);
    case OP_DIVIDE:
        return natural ? index_div(cx, a, b) : NULL;
    case OP_REMAINDER:
        return natural ? index_mod(cx, a, b) : NULL;
    case OP_FLOOR_DIVIDE:
        return index_div(cx, a, b);
    case OP_FLOOR_MOD:
        return index_mod(cx, a, b);
    default:
        return NULL;
    }
}

/* Integer arithmetic on sizes and axes stays in canonical form. */
static const Scalar *simplify_as_index(Context *cx, Operation operation, const Scalar *a, const Scalar *b)
{
    const Index *left = scalar_as_index(cx, a);
    const Index *right = left ? scalar_as_index(cx, b) : NULL;
    if (!right)
        return NULL;
    if (operation == OP_LESS || operation == OP_LESS_EQUAL || operation == OP_EQUAL ||
        operation == OP_NOT_EQUAL)
        return compare_indices(cx, operation, left, right);
    const Index *result = compute_with_indices(cx, operation, left, right);
    return result ? scalar_cast(cx, a->dtype, scalar_index(cx, result)) : NULL;
}

static const Scalar *simplify_power(Context *cx, const Scalar *base, const Scalar *exponent)
{
    const Scalar *power = base;
    for (int times = 1; times <= LARGEST_UNROLLED_POWER; times++) {
        if (scalar_is(exponent, times))
            return power;
        power = scalar_mul(cx, power, base);
    }
    if (!dtypes[base->dtype].is_float)
        return NULL;
    if (scalar_is(exponent, -1))
        return scalar_div(cx, scalar_int(cx, base->dtype, 1), base);
    if (!scalar_is(exponent, 0.5))
        return NULL;
    /* Unlike the root, the power is +0 for -0, and +inf for -inf. */
    const Scalar *root = scalar_with(cx, OP_ADD, scalar_unary(cx, OP_SQRT, base), 0);
    return scalar_select(cx, scalar_with(cx, OP_EQUAL, base, -INFINITY),
                         scalar_number(cx, base->dtype, INFINITY), root);
}

static bool has_exact_reciprocal(double number)
{
    int exponent;
    return fabs(frexp(number, &exponent)) == 0.5 && exponent > -100 && exponent < 100;
}

static const Scalar *simplify_with_constant(Context *cx, Operation operation, const Scalar *a,
                                            const Scalar *b)
{
    bool is_float = dtypes[a->dtype].is_float;
    switch (operation) {
    case OP_ADD:
        return scalar_is(b, -0.0) ? a : NULL;
    case OP_SUBTRACT:
    case OP_XOR:
        return scalar_is(b, 0) ? a : NULL;
    case OP_MULTIPLY:
        return scalar_is(b, 1) ? a : !is_float && scalar_is(b, 0) ? b : NULL;
    case OP_DIVIDE:
        if (is_float && has_exact_reciprocal(b->constant.real))
            return scalar_with(cx, OP_MULTIPLY, a, 1 / b->constant.real);
        return scalar_is(b, 1) ? a : NULL;
    case OP_POWER:
        return simplify_power(cx, a, b);
    case OP_MINIMUM:
    case OP_MAXIMUM:
        if (b == scalar_identity(cx, operation, a->dtype))
            return a;
        if (!is_float || isnan(b->constant.real))
            return NULL;
        return scalar_binary(cx, operation == OP_MINIMUM ? OP_AT_MOST : OP_AT_LEAST, a, b);
    case OP_AND:
    case OP_OR:
        if (b == scalar_identity(cx, operation, a->dtype))
            return a;
        return b == scalar_identity(cx, operation == OP_AND ? OP_OR : OP_AND, a->dtype) ? b : NULL;
    default:
        return NULL;
    }
}

static const Scalar *simplify_not(Context *cx, const Scalar *a)
{
    if (scalar_is_operation(a, OP_NOT))
        return a->operands[0];
    if (a->kind != SCALAR_OPERATION || dtypes[a->operands[0]->dtype].is_float)
        return NULL;
    if (a->operation == OP_LESS || a->operation == OP_LESS_EQUAL)
        return scalar_binary(cx, a->operation == OP_LESS ? OP_LESS_EQUAL : OP_LESS, a->operands[1],
                             a->operands[0]);
    return NULL;
}

static bool commutes(Operation operation)
{
    return operation == OP_ADD || operation == OP_MULTIPLY || operation == OP_MINIMUM ||
           operation == OP_MAXIMUM || operation == OP_AND || operation == OP_OR || operation == OP_XOR;
}

const Scalar *scalar_simplify(Context *cx, Operation operation, const Scalar *const *operands)
{
    const Scalar *a = operands[0];
    const Scalar *b = operands[operations[operation].operand_count - 1];
    const Scalar *lifted = simplify_as_index(cx, operation, a, b);
    if (lifted)
        return lifted;
    if (operation == OP_NOT)
        return simplify_not(cx, a);
    for (int i = 0; i < 2 && operation == OP_MULTIPLY; i++)
        if (scalar_is_operation(operands[i], OP_SIGMOID) && operands[i]->operands[0] == operands[!i])
            return scalar_unary(cx, OP_SILU, operands[!i]);
    if (a->kind == SCALAR_CONSTANT && commutes(operation))
        return scalar_binary(cx, operation, b, a);
    if (a == b &&
        (operation == OP_AND || operation == OP_OR || operation == OP_MINIMUM || operation == OP_MAXIMUM))
        return a;
    return b->kind == SCALAR_CONSTANT ? simplify_with_constant(cx, operation, a, b) : NULL;
}
