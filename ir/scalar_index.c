/* The border between scalars and indices: conditions on indices, and scalars as subscripts. */
#include "ir/interned.h"
#include "ir/range.h"
#include "ir/stage.h"

enum { RANGE_DEPTH = 8, PLAIN_TERMS = 16, PLAIN_DEGREE = 8, PLAIN_FACTOR = 1 << 16 };
#define DATA_LIMIT ((int64_t)1 << 53)

/* Arithmetic on shapes has small factors. Anything else may be meant to wrap, as a hash is. */
static bool is_plain(const Index *index, int64_t factor_limit)
{
    for (int i = 0; i < index->term_count; i++) {
        Term term = index->terms[i];
        if (term.factor < -factor_limit || term.factor > factor_limit || term.product->count > PLAIN_DEGREE)
            return false;
    }
    return index->term_count <= PLAIN_TERMS && index->constant >= -INT32_MAX / 2 &&
           index->constant <= INT32_MAX / 2;
}

const Index *scalar_as_index(Context *cx, const Scalar *scalar)
{
    if (scalar->dtype != DTYPE_INT64 && scalar->dtype != DTYPE_INT32)
        return NULL;
    if (scalar->kind == SCALAR_CONSTANT)
        return index_int(cx, scalar->constant.integer);
    bool narrowed = scalar->kind == SCALAR_CAST && scalar->dtype == DTYPE_INT32;
    const Scalar *wide = narrowed ? scalar->operands[0] : scalar;
    if (wide->kind != SCALAR_INDEX)
        return NULL;
    const Index *index = wide->index;
    if (!narrowed || (index->low >= INT32_MIN && index->high <= INT32_MAX))
        return index;
    bool is_size = !index->reads_data && !index->variables->has_axes;
    return is_size && is_plain(index, PLAIN_FACTOR) ? index : NULL;
}

bool index_is_plain(const Index *index)
{
    return !index->reads_data && is_plain(index, (int64_t)PLAIN_FACTOR * 1024);
}

static Range scalar_range(const Scalar *scalar, int depth)
{
    if (dtypes[scalar->dtype].is_float || scalar->dtype == DTYPE_UINT64)
        return WHOLE_RANGE;
    if (scalar->kind == SCALAR_CONSTANT)
        return (Range){scalar->constant.integer, scalar->constant.integer};
    if (scalar->kind == SCALAR_INDEX)
        return RANGE_OF(scalar->index);
    if (scalar->kind == SCALAR_LOAD && scalar->stage->holds_subscripts)
        return (Range){-DATA_LIMIT, DATA_LIMIT};
    Range whole = {value_lowest(scalar->dtype).integer, value_highest(scalar->dtype).integer};
    if (depth == 0 || scalar->operand_count == 0 || scalar->kind == SCALAR_REDUCE)
        return whole;

    Range a = scalar_range(scalar->operands[scalar->operand_count == 3], depth - 1);
    Range b =
        scalar_range(scalar->operands[scalar->operand_count - 1], scalar->operand_count > 1 ? depth - 1 : 0);
    if (scalar->kind == SCALAR_CAST)
        return a.low >= whole.low && a.high <= whole.high ? a : whole;
    if (scalar->kind == SCALAR_SELECT || scalar->kind == SCALAR_GUARD)
        return range_join(a, b);
    if (scalar_is_operation(scalar, OP_MINIMUM))
        return (Range){lesser(a.low, b.low), lesser(a.high, b.high)};
    if (scalar_is_operation(scalar, OP_MAXIMUM))
        return (Range){greater(a.low, b.low), greater(a.high, b.high)};
    if (scalar_is_operation(scalar, OP_FLOOR_MOD) && b.low >= 0)
        return (Range){0, b.high};
    return whole;
}

bool scalar_is_subscript(const Scalar *scalar)
{
    Range range = scalar->dtype == DTYPE_INT64 ? scalar_range(scalar, RANGE_DEPTH) : WHOLE_RANGE;
    return range.low >= -DATA_LIMIT && range.high <= DATA_LIMIT;
}

const Index *index_of_scalar(Context *cx, const Scalar *value)
{
    if (dtypes[value->dtype].is_float)
        fail(cx, "an index or size is %s, but must be an integer", dtypes[value->dtype].name);
    if (value->dtype == DTYPE_UINT64)
        value = scalar_binary(cx, OP_MINIMUM, value, scalar_int(cx, DTYPE_UINT64, INT64_MAX));
    value = scalar_cast(cx, DTYPE_INT64, value);
    const Index *index = scalar_as_index(cx, value);
    if (index)
        return index;

    Range range = scalar_range(value, RANGE_DEPTH);
    if (value->reads_data && range.low < -DATA_LIMIT)
        value = scalar_binary(cx, OP_MAXIMUM, value, scalar_int(cx, DTYPE_INT64, -DATA_LIMIT));
    if (value->reads_data && range.high > DATA_LIMIT)
        value = scalar_binary(cx, OP_MINIMUM, value, scalar_int(cx, DTYPE_INT64, DATA_LIMIT));
    range = scalar_range(value, RANGE_DEPTH + 2);
    return index_intern_atom(cx, (Atom){ATOM_VALUE, .value = value, .low = range.low, .high = range.high});
}

/* Against a size, data compares the same whether or not it was saturated. */
static const Scalar *compared_value(Context *cx, const Index *index, const Index *other)
{
    const Scalar *value = scalar_index(cx, index);
    if (other->low <= -DATA_LIMIT || other->high >= DATA_LIMIT)
        return value;
    if (scalar_is_operation(value, OP_MINIMUM) && scalar_is(value->operands[1], DATA_LIMIT))
        value = value->operands[0];
    return scalar_is_operation(value, OP_MAXIMUM) && scalar_is(value->operands[1], -DATA_LIMIT)
               ? value->operands[0]
               : value;
}

static const Scalar *comparison(Context *cx, Operation operation, const Index *a, const Index *b)
{
    return scalar_intern(cx, (Scalar){SCALAR_OPERATION,
                                      DTYPE_BOOL,
                                      operation,
                                      2,
                                      {compared_value(cx, a, b), compared_value(cx, b, a)}});
}

static bool proves_less(Context *cx, const Index *a, const Index *b)
{
    return a->high < b->low ||
           (a->constant < INT64_MAX && index_proves_at_most(cx, index_add_int(cx, a, 1), b));
}

const Scalar *index_less(Context *cx, const Index *a, const Index *b)
{
    if (index_proves_at_most(cx, b, a))
        return scalar_bool(cx, false);
    return proves_less(cx, a, b) ? scalar_bool(cx, true) : comparison(cx, OP_LESS, a, b);
}

const Scalar *index_at_most(Context *cx, const Index *a, const Index *b)
{
    if (index_proves_at_most(cx, a, b))
        return scalar_bool(cx, true);
    return proves_less(cx, b, a) ? scalar_bool(cx, false) : comparison(cx, OP_LESS_EQUAL, a, b);
}

const Scalar *index_equal(Context *cx, const Index *a, const Index *b)
{
    if (a == b || proves_less(cx, a, b) || proves_less(cx, b, a))
        return scalar_bool(cx, a == b);
    return comparison(cx, OP_EQUAL, a, b);
}

const Scalar *index_within(Context *cx, const Index *a, const Index *extent)
{
    return scalar_and(cx, index_at_most(cx, index_int(cx, 0), a), index_less(cx, a, extent));
}

const Index *index_select(Context *cx, const Scalar *condition, const Index *a, const Index *b)
{
    if (condition->kind == SCALAR_CONSTANT || a == b)
        return condition->constant.integer ? a : b;
    return index_of_scalar(cx, scalar_select(cx, condition, scalar_index(cx, a), scalar_index(cx, b)));
}
