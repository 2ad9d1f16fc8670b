/* What the definitions of several operator families share. */
#include "ir/ops/define.h"

#include "ir/text.h"

AxisSet axis_set_of_list(AxisList axes)
{
    AxisSet set = 0;
    for (int i = 0; i < axes.count; i++)
        set |= axis_set_of(axes.at[i]);
    return set;
}

static void require_kind(Context *cx, const Call *call, const Stage *operand, bool holds, const char *kind)
{
    if (!holds)
        call_fail(cx, call, "an operand is %s, but must be %s", dtypes[operand->dtype].name, kind);
}

void require_float(Context *cx, const Call *call, const Stage *operand)
{
    require_kind(cx, call, operand, dtypes[operand->dtype].is_float, "of a floating-point type");
}

void require_integer(Context *cx, const Call *call, const Stage *operand)
{
    require_kind(cx, call, operand, dtypes[operand->dtype].is_integer, "of an integer type");
}

void require_number(Context *cx, const Call *call, const Stage *operand)
{
    require_kind(cx, call, operand, operand->dtype != DTYPE_BOOL, "of a numeric type");
}

void require_dtype(Context *cx, const Call *call, const Stage *operand, DType dtype)
{
    require_kind(cx, call, operand, operand->dtype == dtype, dtypes[dtype].name);
}

void require_least_rank(Context *cx, const Call *call, const Stage *operand, int rank)
{
    if (operand->shape.rank < rank)
        call_fail(cx, call, "an operand has rank %d, but needs at least rank %d", operand->shape.rank, rank);
}

void require_some_inputs(Context *cx, const Call *call)
{
    if (call->input_count == 0)
        call_fail(cx, call, "the tuple of operands is empty");
}

Shape call_same_shape(Context *cx, Call *call, Shape a, Shape b, const char *what)
{
    if (a.rank != b.rank)
        call_fail(cx, call, "%s differ in rank: %s and %s", what, shape_text(cx, a, NULL),
                  shape_text(cx, b, NULL));
    for (int i = 0; i < a.rank; i++)
        a.at[i] = call_same_size(cx, call, a.at[i], b.at[i], what);
    return a;
}

void require_broadcasts_to(Context *cx, Call *call, Shape from, Shape to)
{
    const Scalar *fits = scalar_bool(cx, from.rank <= to.rank);
    for (int i = 1; i <= from.rank && i <= to.rank; i++) {
        const Index *size = from.at[from.rank - i];
        const Scalar *is_equal = index_equal(cx, size, to.at[to.rank - i]);
        fits = scalar_and(cx, fits, scalar_or(cx, is_equal, index_equal(cx, size, index_int(cx, 1))));
    }
    if (!scalar_is(fits, 1))
        call_require(cx, call, fits, "%s does not broadcast to %s", shape_text(cx, from, NULL),
                     shape_text(cx, to, NULL));
}

void require_readable(Context *cx, Call *call, const Index *size, Shape readers)
{
    const Index *zero = index_int(cx, 0);
    const Scalar *is_safe = index_less(cx, zero, size);
    for (int i = 0; i < readers.rank; i++) {
        if (readers.at[i] == size)
            return;
        is_safe = scalar_or(cx, is_safe, index_equal(cx, readers.at[i], zero));
    }
    call_require(cx, call, is_safe, "the result needs an element of an empty axis");
}

const Index *call_divide_size(Context *cx, Call *call, const Index *size, int64_t divisor)
{
    call_require(cx, call, index_equal(cx, index_mod_int(cx, size, divisor), index_int(cx, 0)),
                 "the size %s is not a multiple of %" PRId64, index_text(cx, size, NULL), divisor);
    return index_div_int(cx, size, divisor);
}

const Scalar *call_single(Context *cx, Call *call, const Stage *operand)
{
    call_require(cx, call, index_equal(cx, shape_count(cx, operand->shape), index_int(cx, 1)),
                 "an operand of shape %s must have one element", shape_text(cx, operand->shape, NULL));
    Indices origin = {0};
    while (origin.rank < operand->shape.rank)
        indices_push(cx, &origin, index_int(cx, 0));
    return scalar_load(cx, operand, origin);
}

const Scalar *call_load_along(Context *cx, Call *call, const Stage *vector, const Stage *map, int axis)
{
    if (vector->shape.rank != 1)
        call_fail(cx, call, "an operand of shape %s must be a vector", shape_text(cx, vector->shape, NULL));
    require_dtype(cx, call, vector, call->inputs[0]->dtype);
    call_same_size(cx, call, map->shape.at[axis], vector->shape.at[0],
                   "the sizes of the axis and its vector");
    return scalar_load(cx, vector, INDICES(map->axes.at[axis]));
}

const Stage *call_input_on_axis(Context *cx, const Call *call, int *axis)
{
    const Stage *data = call->inputs[0];
    if (!attr_is_set(cx, call, "axis")) {
        *axis = 0;
        return stage_flatten(cx, data);
    }
    *axis = attr_axis(cx, call, "axis", data->shape.rank);
    return data;
}

void call_output_map(Context *cx, Call *call, Stage *map, const Scalar *value)
{
    call_output(cx, call, map_end(cx, map, value));
}

const Stage *call_delegate(Context *cx, Call *call, const char *op, const Stage *const *inputs, int count)
{
    OpDef renamed = *op_find(cx, op);
    renamed.name = call->op->name;
    Call inner = {.op = &renamed,
                  .attrs = call->attrs,
                  .origin = call->origin,
                  .inputs = inputs,
                  .input_count = count,
                  .checks = call->checks};
    renamed.define(cx, &inner);
    call->checks = inner.checks;
    return inner.outputs.at[0];
}

AxisList attr_axes(Context *cx, const Call *call, const char *name, int rank)
{
    IntList given = attr_ints(cx, call, name);
    AxisList axes = {0};
    for (int i = 0; i < given.count; i++) {
        int axis = call_axis(cx, call, name, given.at[i], rank);
        if (axis_set_has(axis_set_of_list(axes), axis))
            call_fail(cx, call, "%s names axis %d twice", name, axis);
        axes.at[axes.count++] = axis;
    }
    return axes;
}

const Scalar *attr_scalar(Context *cx, const Call *call, const char *name, DType dtype)
{
    ScalarList values = attr_scalars(cx, call, name, dtype);
    if (values.count != 1)
        call_fail(cx, call, "%s must be one number", name);
    return values.at[0];
}

static int64_t within(Context *cx, const Call *call, const char *name, int64_t value, int64_t low,
                      int64_t high)
{
    if (value < low || value > high)
        call_fail(cx, call, "%s is %" PRId64 ", but must be from %" PRId64 " to %" PRId64, name, value, low,
                  high);
    return value;
}

int64_t attr_int_within(Context *cx, const Call *call, const char *name, int64_t low, int64_t high)
{
    return within(cx, call, name, attr_int(cx, call, name), low, high);
}

IntList attr_factors(Context *cx, const Call *call, const char *name, int count)
{
    IntList given = attr_ints(cx, call, name);
    if (given.count != 1 && given.count != count)
        call_fail(cx, call, "%s has %d entries, but needs %d", name, given.count, count);
    IntList factors = {0};
    for (int i = 0; i < count; i++)
        list_push(cx, &factors, within(cx, call, name, given.at[i % given.count], 1, FACTOR_LIMIT));
    return factors;
}

IndexList attr_offsets(Context *cx, Call *call, const char *name)
{
    IndexList offsets = attr_sizes(cx, call, name);
    for (int i = 0; i < offsets.count; i++) {
        const Index *offset = offsets.at[i];
        /* Arithmetic on the sizes of tensors cannot get near an overflow. */
        if (!index_is_constant(offset) && !offset->reads_data)
            continue;
        const Scalar *fits = scalar_and(cx, index_at_most(cx, index_int(cx, -ELEMENT_LIMIT), offset),
                                        index_at_most(cx, offset, index_int(cx, ELEMENT_LIMIT)));
        call_require(cx, call, fits, "an entry of %s is beyond the size of any tensor", name);
    }
    return offsets;
}

DType dtype_widened(DType dtype)
{
    return dtype_is_half(dtype) ? DTYPE_FLOAT32 : dtype;
}

Operation operation_for(DType dtype, Operation operation)
{
    if (dtype == DTYPE_BOOL && (operation == OP_ADD || operation == OP_MAXIMUM))
        return OP_OR;
    if (dtype == DTYPE_BOOL && (operation == OP_MULTIPLY || operation == OP_MINIMUM))
        return OP_AND;
    return operation;
}

const Scalar *scalar_of_size(Context *cx, DType dtype, const Index *size)
{
    return scalar_cast(cx, dtype, scalar_index(cx, size));
}

const Scalar *scalar_clamp(Context *cx, const Scalar *a, const Scalar *low, const Scalar *high)
{
    return scalar_binary(cx, OP_MAXIMUM, scalar_binary(cx, OP_MINIMUM, a, high), low);
}

const Index *index_confine(Context *cx, const Index *subscript, const Index *size)
{
    return index_clamp(cx, subscript, index_int(cx, 0), index_add_int(cx, size, -1));
}

const Index *index_from_end(Context *cx, const Index *subscript, const Index *size)
{
    const Index *zero = index_int(cx, 0);
    return index_add(cx, subscript, index_select(cx, index_less(cx, subscript, zero), size, zero));
}

Indices indices_with(Indices indices, int axis, const Index *index)
{
    indices.at[axis] = index;
    return indices;
}

const Stage *stage_flatten(Context *cx, const Stage *source)
{
    return stage_reshape(cx, source, INDICES(shape_count(cx, source->shape)));
}

const Stage *stage_broadcast(Context *cx, const Stage *source, Shape shape)
{
    if (indices_equal(source->shape, shape))
        return source;
    Stage *out = map_begin(cx, shape);
    return map_end(cx, out, scalar_load_broadcast(cx, source, shape, out->axes));
}

const Stage *stage_swap_last_axes(Context *cx, const Stage *source)
{
    return stage_move_axis(cx, source, source->shape.rank - 1, source->shape.rank - 2);
}

const Stage *stage_combine(Context *cx, Operation operation, const Stage *a, const Stage *b)
{
    Stage *out = map_begin(cx, a->shape);
    const Scalar *second = scalar_load_broadcast(cx, b, out->shape, out->axes);
    return map_end(cx, out, scalar_binary(cx, operation, scalar_load(cx, a, out->axes), second));
}

const Stage *stage_narrow(Context *cx, const Stage *source, int axis, const Index *first, const Index *size)
{
    Stage *out = map_begin(cx, indices_with(source->shape, axis, size));
    Indices position = indices_with(out->axes, axis, index_add(cx, first, out->axes.at[axis]));
    return map_end(cx, out, scalar_load(cx, source, position));
}
