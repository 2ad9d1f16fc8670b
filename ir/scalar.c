/* Building scalar expressions: interning, type rules and folding of constants. */
#include "runtime/scalar.h"
#include "ir/arithmetic.h"
#include "ir/interned.h"
#include "ir/stage.h"
#include "ir/substitute.h"

#include <math.h>
#include <string.h>

enum { LINEAR_TABLE_LIMIT = 1 << 16 };

#define OPERATION_ROW(CONSTANT, name, operand_count) [OP_##CONSTANT] = {#name, operand_count},
const OperationInfo operations[OPERATION_COUNT] = {ALL_OPERATIONS(OPERATION_ROW)};

static const Indices *position_intern(Context *cx, const Indices *position)
{
    size_t size = (size_t)position->rank * sizeof(Index *);
    const Indices *found = map_get_bytes(&interned(cx)->positions, position->at, size);
    if (!found) {
        found = arena_copy(cx, position, sizeof *position);
        map_put_bytes(cx, &interned(cx)->positions, found->at, size, found);
    }
    return found;
}

static void add_index(Context *cx, Scalar *scalar, const Index *index)
{
    scalar->variables = variables_union(cx, scalar->variables, index->variables);
    scalar->reads_data |= index->reads_data;
}

static void summarise(Context *cx, Scalar *scalar)
{
    scalar->variables = variables_none(cx);
    scalar->reads_data = scalar->kind == SCALAR_LOAD;
    scalar->reduces = scalar->kind == SCALAR_REDUCE;
    for (int i = 0; i < scalar->operand_count; i++) {
        scalar->variables = variables_union(cx, scalar->variables, scalar->operands[i]->variables);
        scalar->reads_data |= scalar->operands[i]->reads_data;
        scalar->reduces |= scalar->operands[i]->reduces;
    }
    if (scalar->index)
        add_index(cx, scalar, scalar->index);
    for (int i = scalar->position ? scalar->position->rank - 1 : -1; i >= 0; i--) {
        const Index *index = scalar->position->at[i];
        if (scalar->kind == SCALAR_REDUCE) {
            scalar->variables = variables_without(cx, scalar->variables, index_atom(index));
            index = index_extent(index);
        }
        add_index(cx, scalar, index);
    }
}

const Scalar *scalar_intern(Context *cx, Scalar scalar)
{
    if (scalar.position)
        scalar.position = position_intern(cx, scalar.position);
    Scalar *found = map_get_bytes(&interned(cx)->scalars, &scalar, offsetof(Scalar, id));
    if (!found) {
        found = arena_copy(cx, &scalar, sizeof scalar);
        found->id = ++cx->next_id;
        summarise(cx, found);
        map_put_bytes(cx, &interned(cx)->scalars, found, offsetof(Scalar, id), found);
    }
    return found;
}

const Scalar *scalar_constant(Context *cx, DType dtype, Value value)
{
    int64_t element;
    value_store(dtype, &element, 0, value);
    return scalar_intern(cx, (Scalar){SCALAR_CONSTANT, dtype, .constant = value_load(dtype, &element, 0)});
}

const Scalar *scalar_number(Context *cx, DType dtype, double number)
{
    const Scalar *real = scalar_constant(cx, DTYPE_FLOAT64, (Value){.real = number});
    if (dtypes[dtype].is_integer && dtype != DTYPE_UINT64) {
        if (number <= (double)value_lowest(dtype).integer)
            return scalar_constant(cx, dtype, value_lowest(dtype));
        if (number >= (double)value_highest(dtype).integer)
            return scalar_constant(cx, dtype, value_highest(dtype));
    }
    return scalar_cast(cx, dtype, real);
}

const Scalar *scalar_int(Context *cx, DType dtype, int64_t number)
{
    return scalar_constant(cx, dtype,
                           dtypes[dtype].is_float ? (Value){.real = (double)number} : (Value){number});
}

const Scalar *scalar_bool(Context *cx, bool truth)
{
    return scalar_int(cx, DTYPE_BOOL, truth);
}

const Scalar *scalar_index(Context *cx, const Index *index)
{
    if (index_is_constant(index))
        return scalar_int(cx, DTYPE_INT64, index->constant);
    const Atom *atom = index_atom(index);
    if (atom && atom->kind == ATOM_VALUE)
        return atom->value;
    return scalar_intern(cx, (Scalar){SCALAR_INDEX, DTYPE_INT64, .index = index});
}

/* The element at a constant position, if it is known when compiling. */
static const Scalar *known_element(Context *cx, const Stage *stage, Indices position)
{
    if (!stage->known && !(stage->constant && stage->constant->data))
        return NULL;
    if (!shape_is_static(position) || !shape_is_static(stage->shape))
        return NULL;
    /* A guard may shield a position outside the stage. */
    for (int i = 0; i < position.rank; i++)
        if (position.at[i]->constant < 0 || position.at[i]->constant >= stage->shape.at[i]->constant)
            return NULL;
    int64_t offset = shape_flatten(cx, stage->shape, position)->constant;
    if (stage->known)
        return stage->known[offset];
    return scalar_constant(cx, stage->dtype, value_load(stage->dtype, stage->constant->data, offset));
}

/* Exporters spell windows, strides and ranges as gathers through tables of indices. Where such a table is a
 * linear function of its position, reading it is arithmetic, and the gather becomes plain movement. */
static const Scalar *linear_element(Context *cx, const Stage *stage, Indices position)
{
    const Tensor *table = stage->constant;
    if (!table || !table->data || (table->dtype != DTYPE_INT64 && table->dtype != DTYPE_INT32) ||
        tensor_count(table) > LINEAR_TABLE_LIMIT)
        return NULL;
    int64_t first = value_load(table->dtype, table->data, 0).integer;
    const Index *element = index_int(cx, first);
    for (int64_t axis = table->rank - 1, run = 1; axis >= 0; run *= table->shape[axis--]) {
        int64_t step = table->shape[axis] > 1
                           ? subtract_i64(value_load(table->dtype, table->data, run).integer, first)
                           : 0;
        if (first < -INT32_MAX || first > INT32_MAX || step < -LINEAR_TABLE_LIMIT ||
            step > LINEAR_TABLE_LIMIT)
            return NULL;
        for (int64_t i = run; i < run * table->shape[axis]; i++)
            if (value_load(table->dtype, table->data, i).integer !=
                value_load(table->dtype, table->data, i - run).integer + step)
                return NULL;
        element = index_add(cx, element, index_mul_int(cx, position.at[axis], step));
    }
    return element->reads_data ? NULL : scalar_cast(cx, table->dtype, scalar_index(cx, element));
}

const Scalar *scalar_load(Context *cx, const Stage *stage, Indices position)
{
    if (position.rank != stage->shape.rank)
        fail_internal(cx, "a load has %d subscripts for %d axes", position.rank, stage->shape.rank);
    for (int i = 0; i < position.rank; i++) {
        if (index_is(stage->shape.at[i], 0))
            return scalar_int(cx, stage->dtype, 0); /* never evaluated */
        if (index_is(stage->shape.at[i], 1))
            position.at[i] = index_int(cx, 0);
    }
    if (stage->kind == STAGE_MAP && stage->value && stage->value->kind == SCALAR_CONSTANT)
        return stage->value;
    const Scalar *known = known_element(cx, stage, position);
    known = known ? known : linear_element(cx, stage, position);
    return known ? known
                 : scalar_intern(cx,
                                 (Scalar){SCALAR_LOAD, stage->dtype, .stage = stage, .position = &position});
}

static void require_same_type(Context *cx, const char *what, const Scalar *a, const Scalar *b)
{
    if (a->dtype != b->dtype)
        fail(cx, "%s: the operands are %s and %s, but must have one type", what, dtypes[a->dtype].name,
             dtypes[b->dtype].name);
}

const Scalar *scalar_apply(Context *cx, Operation operation, const Scalar *const *operands)
{
    DType dtype = operands[0]->dtype;
    DType working = dtype_is_half(dtype) ? DTYPE_FLOAT32 : dtype;
    if (!operation_accepts(operation, working))
        fail(cx, "%s does not take %s", operations[operation].name, dtypes[dtype].name);

    bool compares = operation_compares(operation);
    Scalar scalar = {SCALAR_OPERATION, compares ? DTYPE_BOOL : working, operation,
                     operations[operation].operand_count};
    const Value *values[3] = {0};
    bool all_constant = true;
    for (int i = 0; i < scalar.operand_count; i++) {
        require_same_type(cx, operations[operation].name, operands[0], operands[i]);
        scalar.operands[i] = scalar_cast(cx, working, operands[i]);
        values[i] = &scalar.operands[i]->constant;
        all_constant &= scalar.operands[i]->kind == SCALAR_CONSTANT;
    }

    const Scalar *result;
    if (all_constant) {
        Value value;
        values_apply(operation, working, values, &value, 1);
        result = scalar_constant(cx, scalar.dtype, value);
    } else {
        result = scalar_simplify(cx, operation, scalar.operands);
    }
    return scalar_cast(cx, compares ? DTYPE_BOOL : dtype, result ? result : scalar_intern(cx, scalar));
}

const Scalar *scalar_unary(Context *cx, Operation operation, const Scalar *a)
{
    return scalar_apply(cx, operation, (const Scalar *[3]){a});
}

const Scalar *scalar_binary(Context *cx, Operation operation, const Scalar *a, const Scalar *b)
{
    return scalar_apply(cx, operation, (const Scalar *[3]){a, b});
}

const Scalar *scalar_with(Context *cx, Operation operation, const Scalar *a, double number)
{
    return scalar_binary(cx, operation, a, scalar_number(cx, a->dtype, number));
}

const Scalar *scalar_add(Context *cx, const Scalar *a, const Scalar *b)
{
    return scalar_binary(cx, OP_ADD, a, b);
}

const Scalar *scalar_sub(Context *cx, const Scalar *a, const Scalar *b)
{
    return scalar_binary(cx, OP_SUBTRACT, a, b);
}

const Scalar *scalar_mul(Context *cx, const Scalar *a, const Scalar *b)
{
    return scalar_binary(cx, OP_MULTIPLY, a, b);
}

const Scalar *scalar_div(Context *cx, const Scalar *a, const Scalar *b)
{
    return scalar_binary(cx, OP_DIVIDE, a, b);
}

const Scalar *scalar_and(Context *cx, const Scalar *a, const Scalar *b)
{
    return scalar_binary(cx, OP_AND, a, b);
}

const Scalar *scalar_or(Context *cx, const Scalar *a, const Scalar *b)
{
    return scalar_binary(cx, OP_OR, a, b);
}

const Scalar *scalar_not(Context *cx, const Scalar *a)
{
    return scalar_unary(cx, OP_NOT, a);
}

/* The next type that a cast goes through, or DTYPE_COUNT if it is made in one step. */
static DType cast_waypoint(DType to, DType from)
{
    if ((dtype_is_half(from) && to != DTYPE_FLOAT32) || (dtype_is_half(to) && from != DTYPE_FLOAT32))
        return DTYPE_FLOAT32;
    if (dtypes[from].is_float && dtypes[to].is_integer && dtypes[to].size < 4)
        return DTYPE_INT32;
    return dtypes[from].is_float && to == DTYPE_UINT32 ? DTYPE_INT64 : DTYPE_COUNT;
}

/* Whether every value of one type is also one of the other. */
static bool widens(DType to, DType from)
{
    if (from == DTYPE_BOOL)
        return true;
    return dtypes[to].size > dtypes[from].size && dtypes[to].is_float == dtypes[from].is_float &&
           dtypes[to].is_signed >= dtypes[from].is_signed;
}

const Scalar *scalar_cast(Context *cx, DType dtype, const Scalar *a)
{
    if (a->dtype == dtype)
        return a;
    if (a->kind == SCALAR_CAST && widens(a->dtype, a->operands[0]->dtype) &&
        !dtype_is_half(a->operands[0]->dtype))
        return scalar_cast(cx, dtype, a->operands[0]);
    if (a->kind == SCALAR_CAST && a->operands[0]->dtype == dtype && widens(a->dtype, dtype))
        return a->operands[0];
    if (dtype == DTYPE_BOOL)
        return scalar_with(cx, OP_NOT_EQUAL, a, 0);
    if (dtype == DTYPE_INT64 && scalar_as_index(cx, a))
        return scalar_index(cx, scalar_as_index(cx, a));

    for (DType waypoint; (waypoint = cast_waypoint(dtype, a->dtype)) != DTYPE_COUNT;)
        a = scalar_cast(cx, waypoint, a);
    if (a->kind != SCALAR_CONSTANT)
        return scalar_intern(cx, (Scalar){SCALAR_CAST, dtype, .operand_count = 1, .operands = {a}});
    Value value;
    values_cast(dtype, a->dtype, &a->constant, &value, 1);
    return scalar_constant(cx, dtype, value);
}

const Scalar *scalar_reinterpret(Context *cx, DType dtype, const Scalar *a)
{
    if (dtypes[dtype].size != dtypes[a->dtype].size)
        fail(cx, "%s cannot be reinterpreted as %s, which has another size", dtypes[a->dtype].name,
             dtypes[dtype].name);
    if (!dtypes[dtype].is_float && !dtypes[a->dtype].is_float)
        return scalar_cast(cx, dtype, a);
    if (a->dtype == dtype)
        return a;
    /* A Value would not keep the payload of a NaN. */
    Value value = value_reinterpret(dtype, a->dtype, a->constant);
    if (a->kind == SCALAR_CONSTANT && !(dtypes[dtype].is_float && isnan(value.real)))
        return scalar_constant(cx, dtype, value);
    return scalar_intern(cx, (Scalar){SCALAR_REINTERPRET, dtype, .operand_count = 1, .operands = {a}});
}

static const Scalar *choose(Context *cx, ScalarKind kind, const Scalar *condition, const Scalar *a,
                            const Scalar *b)
{
    require_same_type(cx, "select", a, b);
    condition = scalar_cast(cx, DTYPE_BOOL, condition);
    if (condition->kind == SCALAR_CONSTANT || a == b)
        return condition->constant.integer ? a : b;
    if (a->dtype == DTYPE_BOOL && scalar_is(a, 1) && scalar_is(b, 0))
        return condition;
    if (!a->reads_data && !b->reads_data && !a->reduces && !b->reduces)
        kind = SCALAR_SELECT;
    return scalar_intern(cx, (Scalar){kind, a->dtype, .operand_count = 3, .operands = {condition, a, b}});
}

const Scalar *scalar_select(Context *cx, const Scalar *condition, const Scalar *a, const Scalar *b)
{
    return choose(cx, SCALAR_SELECT, condition, a, b);
}

const Scalar *scalar_guard(Context *cx, const Scalar *condition, const Scalar *a, const Scalar *b)
{
    return choose(cx, SCALAR_GUARD, condition, a, b);
}

const Scalar *scalar_identity(Context *cx, Operation operation, DType dtype)
{
    if (operation == OP_MINIMUM || operation == OP_MAXIMUM)
        return scalar_constant(cx, dtype,
                               operation == OP_MINIMUM ? value_highest(dtype) : value_lowest(dtype));
    return scalar_int(cx, dtype, operation == OP_AND ? -1 : operation == OP_MULTIPLY);
}

const Scalar *scalar_reduce(Context *cx, Operation operation, Indices axes, const Scalar *body)
{
    if (dtype_is_half(body->dtype))
        return scalar_cast(cx, body->dtype,
                           scalar_reduce(cx, operation, axes, scalar_cast(cx, DTYPE_FLOAT32, body)));
    if (!operation_accepts(operation, body->dtype))
        fail(cx, "%s does not take %s", operations[operation].name, dtypes[body->dtype].name);

    const Scalar *identity = scalar_identity(cx, operation, body->dtype);
    Indices bound = {0};
    Substitution singles = {.cx = cx};
    for (int i = 0; i < axes.rank; i++) {
        if (index_is_constant(axes.at[i]))
            continue;
        if (index_extent(axes.at[i])->high <= 0)
            return identity;
        if (index_is(index_extent(axes.at[i]), 1))
            substitution_bind(&singles, axes.at[i], index_int(cx, 0));
        else
            indices_push(cx, &bound, axes.at[i]);
    }
    if (singles.done.count) {
        bound = substitute_indices(&singles, bound);
        body = substitute_scalar(&singles, body);
    }
    if (bound.rank == 0 || body == identity)
        return body;
    return scalar_intern(cx, (Scalar){SCALAR_REDUCE, body->dtype, operation, 1, {body}, .position = &bound});
}

bool scalar_is(const Scalar *scalar, double number)
{
    if (scalar->kind != SCALAR_CONSTANT)
        return false;
    if (dtypes[scalar->dtype].is_float)
        return scalar->constant.real == number && !signbit(scalar->constant.real) == !signbit(number);
    return (double)scalar->constant.integer == number && (dtypes[scalar->dtype].is_signed || number >= 0);
}

bool scalar_is_operation(const Scalar *scalar, Operation operation)
{
    return scalar->kind == SCALAR_OPERATION && scalar->operation == operation;
}

bool scalar_is_transcendental(const Scalar *scalar)
{
    return scalar->kind == SCALAR_OPERATION &&
           (scalar->operation <= OP_ATANH || scalar->operation == OP_POWER);
}
