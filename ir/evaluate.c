/* Evaluates an expression for a strip of positions at a time, so that the cost of walking it is shared.
 *
 * Each loop, that is the stage's own and one for every axis of a reduction, has a Scope. An expression is
 * computed in the outermost scope that binds all its axes, and is kept until that scope moves on. */
#include "ir/evaluate.h"

#include "ir/arithmetic.h"
#include "ir/sort.h"

#include <string.h>

enum {
    STRIP = 256,
    /* With fewer results than this, the lanes of a strip run along the reductions instead. */
    FEW_RESULTS = 16,
    DEPTH_LIMIT = 5000
};

/* A value for each position of the strip. A count of 1 stands for the same value at all of them. */
typedef struct Lanes {
    const Value *at;
    int count;
} Lanes;

typedef struct Scope Scope;

/* What a scope remembers of one expression. */
typedef struct Slot {
    Lanes lanes;
    int64_t turn; /* of the scope when the lanes were computed */
    Value *room;
    int capacity;
    Scope *inner; /* of a reduction: one for each axis */
} Slot;

struct Scope {
    Scope *outer;
    Map slots;
    int64_t turn;
    int axis_count;
    const Index *const *axes;
    Slot *positions; /* for each axis */
};

/* The conditions under which the current expression is wanted. Other lanes may load from anywhere, and get 0.
 */
typedef struct Guard {
    const struct Guard *outer;
    Lanes condition;
    bool holds;
} Guard;

typedef struct Walk {
    Evaluator *e;
    const Guard *guard;
    int depth;
    Value spread[3][STRIP];
} Walk;

static Lanes index_lanes(Walk *w, Scope *scope, const Index *index);
static Lanes scalar_lanes(Walk *w, Scope *scope, const Scalar *scalar);

static Value lane(Lanes lanes, int i)
{
    return lanes.at[lanes.count == 1 ? 0 : i];
}

static int larger(int a, int b)
{
    return a > b ? a : b;
}

static int strip_length(int64_t remaining, int limit)
{
    return remaining < limit ? (int)remaining : limit;
}

/* The lanes as an array of count values, which may be built in room. */
static const Value *spread(Lanes lanes, int count, Value *room)
{
    if (lanes.count == count)
        return lanes.at;
    for (int i = 0; i < count; i++)
        room[i] = lanes.at[0];
    return room;
}

/* Makes the slot hold count lanes, for the caller to fill. */
static Value *slot_fill(Walk *w, Slot *slot, int count)
{
    if (slot->capacity < count) {
        slot->capacity = slot->capacity ? STRIP : count;
        slot->room = NEW_ARRAY(w->e->cx, Value, slot->capacity);
    }
    slot->lanes = (Lanes){slot->room, count};
    return slot->room;
}

static void scope_begin(Walk *w, Scope *scope, Scope *outer, const Index *const *axes, int axis_count)
{
    *scope = (Scope){.outer = outer, .turn = 1, .axes = axes, .axis_count = axis_count};
    scope->positions = NEW_ARRAY(w->e->cx, Slot, axis_count);
}

/* Moves the scope to count consecutive positions in a row-major walk over the extents. */
static void scope_move(Walk *w, Scope *scope, const int64_t *extents, int64_t first, int count)
{
    scope->turn++;
    int64_t period = 1;
    for (int axis = scope->axis_count - 1; axis >= 0; period *= extents[axis--]) {
        int64_t position = first / period % extents[axis];
        int64_t left = period - first % period;
        int lanes = left >= count || extents[axis] == 1 ? 1 : count;
        Value *out = slot_fill(w, &scope->positions[axis], lanes);
        for (int i = 0; i < lanes; i++) {
            out[i].integer = position;
            if (--left == 0) {
                left = period;
                position = position + 1 == extents[axis] ? 0 : position + 1;
            }
        }
    }
}

static const Lanes *axis_lanes(const Scope *scope, const Index *axis)
{
    for (; scope; scope = scope->outer)
        for (int i = 0; i < scope->axis_count; i++)
            if (scope->axes[i] == axis)
                return &scope->positions[i].lanes;
    return NULL;
}

/* Finds the scope that owns an expression, and its slot there. */
static Slot *slot_of(Walk *w, Scope **scope, const void *expression, const Variables *variables)
{
    while ((*scope)->outer && !variables_have(variables, (*scope)->axes[0]))
        *scope = (*scope)->outer;
    Slot *slot = map_get(&(*scope)->slots, expression);
    if (!slot) {
        slot = NEW(w->e->cx, Slot);
        map_put(w->e->cx, &(*scope)->slots, expression, slot);
    }
    return slot;
}

static bool lane_is_wanted(const Guard *guard, int i)
{
    for (; guard; guard = guard->outer)
        if ((lane(guard->condition, i).integer != 0) != guard->holds)
            return false;
    return true;
}

static bool any_lane_is_wanted(const Guard *guard)
{
    int count = 1;
    for (const Guard *each = guard; each; each = each->outer)
        count = larger(count, each->condition.count);
    for (int i = 0; i < count; i++)
        if (lane_is_wanted(guard, i))
            return true;
    return false;
}

static int64_t floor_quotient(int64_t a, int64_t b)
{
    if (b == 0 || b == -1)
        return (int64_t)((uint64_t)a * (uint64_t)b);
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

static int64_t combine_integers(AtomKind kind, int64_t a, int64_t b)
{
    switch (kind) {
    case ATOM_FLOORDIV:
        return floor_quotient(a, b);
    case ATOM_FLOORMOD:
        return b == 0 ? 0 : (int64_t)((uint64_t)a - (uint64_t)floor_quotient(a, b) * (uint64_t)b);
    case ATOM_MIN:
        return a < b ? a : b;
    case ATOM_MAX:
        return a > b ? a : b;
    default:
        return a == 1 ? b : a;
    }
}

static void compute_atom(Walk *w, Scope *scope, const Atom *atom, Slot *slot)
{
    if (atom->kind == ATOM_VALUE) {
        slot->lanes = scalar_lanes(w, scope, atom->value);
        return;
    }
    Lanes left = index_lanes(w, scope, atom->left);
    Lanes right = index_lanes(w, scope, atom->right);
    Value *out = slot_fill(w, slot, larger(left.count, right.count));
    for (int i = 0; i < slot->lanes.count; i++)
        out[i].integer = combine_integers(atom->kind, lane(left, i).integer, lane(right, i).integer);
}

/* Unsigned arithmetic, since a lane that is not wanted may overflow. */
static void compute_sum(Walk *w, Scope *scope, const Index *index, Slot *slot)
{
    int count = 1;
    for (int t = 0; t < index->term_count; t++)
        for (int f = 0; f < index->terms[t].product->count; f++)
            count = larger(count, index_lanes(w, scope, index->terms[t].product->at[f]->alone).count);

    Value *out = slot_fill(w, slot, count);
    for (int i = 0; i < count; i++)
        out[i].integer = index->constant;
    Value *term = w->spread[0];
    for (int t = 0; t < index->term_count; t++) {
        for (int i = 0; i < count; i++)
            term[i].integer = index->terms[t].factor;
        for (int f = 0; f < index->terms[t].product->count; f++) {
            Lanes factor = index_lanes(w, scope, index->terms[t].product->at[f]->alone);
            for (int i = 0; i < count; i++)
                term[i].integer = (int64_t)((uint64_t)term[i].integer * (uint64_t)lane(factor, i).integer);
        }
        for (int i = 0; i < count; i++)
            out[i].integer = (int64_t)((uint64_t)out[i].integer + (uint64_t)term[i].integer);
    }
}

static Lanes variable_lanes(Walk *w, const Scope *scope, const Atom *atom)
{
    if (atom->kind == ATOM_AXIS) {
        const Lanes *lanes = axis_lanes(scope, atom->alone);
        if (!lanes)
            fail_internal(w->e->cx, "an expression has a free axis");
        return *lanes;
    }
    const Value *size = map_get(&w->e->sizes, atom->alone);
    if (!size)
        fail_internal(w->e->cx, "the size %s has no value", atom->name ? atom->name : "?");
    return (Lanes){size, 1};
}

static Lanes index_lanes(Walk *w, Scope *scope, const Index *index)
{
    if (index->term_count == 0)
        return (Lanes){(const Value *)&index->constant, 1};
    const Atom *atom = index_atom(index);
    if (atom && (atom->kind == ATOM_AXIS || atom->kind == ATOM_SIZE))
        return variable_lanes(w, scope, atom);

    Slot *slot = slot_of(w, &scope, index, index->variables);
    if (slot->turn != scope->turn) {
        if (atom)
            compute_atom(w, scope, atom, slot);
        else
            compute_sum(w, scope, index, slot);
        slot->turn = scope->turn;
    }
    return slot->lanes;
}

/* The row-major offset of a position in each lane, or -1 where it lies outside the tensor. */
static Lanes offset_lanes(Walk *w, Scope *scope, const Tensor *tensor, const Indices *position)
{
    Lanes subscripts[RANK_LIMIT];
    int count = 1;
    for (int axis = 0; axis < tensor->rank; axis++) {
        subscripts[axis] = index_lanes(w, scope, position->at[axis]);
        count = larger(count, subscripts[axis].count);
    }

    int64_t strides[RANK_LIMIT];
    int64_t base = 0;
    int64_t stride = 1;
    for (int axis = tensor->rank - 1; axis >= 0; stride *= tensor->shape[axis--]) {
        strides[axis] = stride;
        int64_t at = subscripts[axis].at[0].integer;
        if (subscripts[axis].count == 1)
            base = base < 0 || at < 0 || at >= tensor->shape[axis] ? -1 : base + at * stride;
    }

    Value *offsets = w->spread[0];
    for (int i = 0; i < count; i++)
        offsets[i].integer = base;
    for (int axis = 0; axis < tensor->rank; axis++)
        for (int i = 0; subscripts[axis].count > 1 && i < count; i++) {
            int64_t at = subscripts[axis].at[i].integer;
            bool outside = offsets[i].integer < 0 || (uint64_t)at >= (uint64_t)tensor->shape[axis];
            offsets[i].integer = outside ? -1 : offsets[i].integer + at * strides[axis];
        }
    return (Lanes){offsets, count};
}

static void compute_load(Walk *w, Scope *scope, const Scalar *load, Slot *slot)
{
    const Tensor *tensor = evaluate_stage(w->e, load->stage);
    Lanes offsets = offset_lanes(w, scope, tensor, load->position);
    Value *out = slot_fill(w, slot, offsets.count);
    for (int i = 0; i < offsets.count; i++) {
        int64_t offset = offsets.at[i].integer;
        if (offset < 0) {
            if (offsets.count == 1 ? any_lane_is_wanted(w->guard) : lane_is_wanted(w->guard, i))
                fail_internal(w->e->cx, "a load lies outside its tensor");
            out[i].integer = 0;
        } else if (!tensor->data) {
            fail_internal(w->e->cx, "a load reads a tensor that has no data");
        } else if (tensor->dtype == DTYPE_FLOAT32) {
            float element;
            memcpy(&element, (const char *)tensor->data + offset * (int64_t)sizeof element, sizeof element);
            out[i].real = element;
        } else {
            out[i] = value_load(tensor->dtype, tensor->data, offset);
        }
    }
}

static void compute_elementwise(Walk *w, Scope *scope, const Scalar *scalar, Slot *slot)
{
    Lanes operands[3];
    int count = 1;
    for (int k = 0; k < scalar->operand_count; k++) {
        operands[k] = scalar_lanes(w, scope, scalar->operands[k]);
        count = larger(count, operands[k].count);
    }
    const Value *arrays[3] = {w->spread[0], w->spread[1], w->spread[2]};
    for (int k = 0; k < scalar->operand_count; k++)
        arrays[k] = spread(operands[k], count, w->spread[k]);

    DType from = scalar->operands[0]->dtype;
    Value *out = slot_fill(w, slot, count);
    if (scalar->kind == SCALAR_OPERATION)
        values_apply(scalar->operation, from, arrays, out, count);
    else if (scalar->kind == SCALAR_CAST)
        values_cast(scalar->dtype, from, arrays[0], out, count);
    else
        for (int i = 0; i < count; i++)
            out[i] = value_reinterpret(scalar->dtype, from, arrays[0][i]);
}

static Lanes guarded_lanes(Walk *w, Scope *scope, const Scalar *scalar, Lanes condition, bool holds)
{
    const Guard guard = {w->guard, condition, holds};
    w->guard = &guard;
    Lanes lanes = scalar_lanes(w, scope, scalar);
    w->guard = guard.outer;
    return lanes;
}

static void compute_choice(Walk *w, Scope *scope, const Scalar *choice, Slot *slot)
{
    Lanes condition = scalar_lanes(w, scope, choice->operands[0]);
    int chosen = 0;
    for (int i = 0; i < condition.count; i++)
        chosen += condition.at[i].integer != 0;
    if (chosen == 0 || chosen == condition.count) {
        slot->lanes = scalar_lanes(w, scope, choice->operands[chosen ? 1 : 2]);
        return;
    }
    Lanes then = guarded_lanes(w, scope, choice->operands[1], condition, true);
    Lanes otherwise = guarded_lanes(w, scope, choice->operands[2], condition, false);
    Value *out = slot_fill(w, slot, condition.count);
    for (int i = 0; i < condition.count; i++)
        out[i] = condition.at[i].integer ? lane(then, i) : lane(otherwise, i);
}

/* A reduction under way. Either each lane is a result of its own, or there is one result, and the lanes hold
 * partial totals along the last axis. */
typedef struct Total {
    const Scalar *reduction;
    Scope *scopes;
    int lanes;
    bool has_one_result;
    int filled; /* how many of the values hold something yet */
    Value *values;
} Total;

static void combine(const Scalar *reduction, Value *totals, const Value *more, int count)
{
    if (reduction->operation == OP_ADD && dtypes[reduction->dtype].is_float)
        for (int i = 0; i < count; i++)
            totals[i].real += more[i].real;
    else
        values_apply(reduction->operation, reduction->dtype, (const Value *[]){totals, more}, totals, count);
}

static Value identity_of(const Scalar *reduction)
{
    if (reduction->operation == OP_MINIMUM)
        return value_highest(reduction->dtype);
    if (reduction->operation == OP_MAXIMUM)
        return value_lowest(reduction->dtype);
    if (reduction->operation == OP_AND)
        return (Value){.integer = 1};
    int number = reduction->operation == OP_MULTIPLY;
    return dtypes[reduction->dtype].is_float ? (Value){.real = number} : (Value){.integer = number};
}

static void total_add(Walk *w, Total *total, Scope *scope, int count, const Lanes *included)
{
    const Value *more = spread(scalar_lanes(w, scope, total->reduction->operands[0]), count, w->spread[0]);
    for (; total->filled < count; total->filled++)
        total->values[total->filled] = identity_of(total->reduction);
    if (!included)
        combine(total->reduction, total->values, more, count);
    for (int i = 0; included && i < count; i++)
        if (included->at[i].integer)
            combine(total->reduction, &total->values[i], &more[i], 1);
}

static void total_over(Walk *w, Total *total, Scope *outer, int axis, const Lanes *included);

/* An axis whose extent differs between lanes, as in adaptive pooling. */
static void total_over_ragged(Walk *w, Total *total, int axis, Lanes extents, const Lanes *included)
{
    Value flags[STRIP];
    const Guard guard = {w->guard, {flags, extents.count}, true};
    w->guard = &guard;
    for (int64_t at = 0;; at++) {
        for (int i = 0; i < extents.count; i++)
            flags[i].integer = at < extents.at[i].integer && (!included || included->at[i].integer);
        if (!any_lane_is_wanted(&(Guard){NULL, guard.condition, true}))
            break;
        scope_move(w, &total->scopes[axis], (int64_t[]){INT64_MAX}, at, 1);
        total_over(w, total, &total->scopes[axis], axis + 1, &guard.condition);
    }
    w->guard = guard.outer;
}

static void total_over(Walk *w, Total *total, Scope *outer, int axis, const Lanes *included)
{
    const Indices *axes = total->reduction->position;
    while (axis < axes->rank && index_is_constant(axes->at[axis]))
        axis++;
    if (axis == axes->rank) {
        total_add(w, total, outer, total->lanes, included);
        return;
    }
    Scope *scope = &total->scopes[axis];
    if (!scope->outer)
        scope_begin(w, scope, outer, &axes->at[axis], 1);
    Lanes extents = index_lanes(w, outer, index_extent(axes->at[axis]));
    if (extents.count > 1) {
        total_over_ragged(w, total, axis, extents, included);
        return;
    }
    int64_t extent = extents.at[0].integer;
    bool along_lanes = total->has_one_result && axis == axes->rank - 1;
    for (int64_t at = 0; at < extent; at += along_lanes ? STRIP : 1) {
        int count = strip_length(extent - at, along_lanes ? STRIP : 1);
        scope_move(w, scope, &extent, at, count);
        if (along_lanes)
            total_add(w, total, scope, count, NULL);
        else
            total_over(w, total, scope, axis + 1, included);
    }
}

static void compute_reduction(Walk *w, Scope *scope, const Scalar *reduction, Slot *slot)
{
    if (!slot->inner)
        slot->inner = NEW_ARRAY(w->e->cx, Scope, reduction->position->rank);
    Total total = {.reduction = reduction, .scopes = slot->inner, .lanes = 1};
    for (int i = 0; i < reduction->variables->count; i++) {
        const Lanes *lanes = axis_lanes(scope, reduction->variables->at[i]->alone);
        total.lanes = larger(total.lanes, lanes ? lanes->count : 1);
    }
    total.has_one_result = total.lanes == 1;
    total.values = slot_fill(w, slot, STRIP);

    /* With one result the lanes take on another meaning, to which the guards so far do not apply. */
    const Guard *guard = w->guard;
    const Value wanted = {.integer = any_lane_is_wanted(guard)};
    const Guard summary = {NULL, {&wanted, 1}, true};
    w->guard = total.has_one_result ? &summary : guard;
    total_over(w, &total, scope, 0, NULL);
    w->guard = guard;

    for (; total.filled < total.lanes; total.filled++)
        total.values[total.filled] = identity_of(reduction);
    for (; total.filled > total.lanes; total.filled -= total.filled / 2)
        combine(reduction, total.values, &total.values[total.filled - total.filled / 2], total.filled / 2);
    for (int i = 0; reduction->dtype == DTYPE_FLOAT32 && i < total.lanes; i++)
        total.values[i].real = (float)total.values[i].real;
    slot->lanes.count = total.lanes;
}

static Lanes scalar_lanes(Walk *w, Scope *scope, const Scalar *scalar)
{
    if (scalar->kind == SCALAR_CONSTANT)
        return (Lanes){&scalar->constant, 1};
    if (scalar->kind == SCALAR_INDEX)
        return index_lanes(w, scope, scalar->index);
    Slot *slot = slot_of(w, &scope, scalar, scalar->variables);
    if (slot->turn == scope->turn)
        return slot->lanes;

    if (++w->depth > DEPTH_LIMIT)
        fail(w->e->cx, "an expression is nested more than %d deep", DEPTH_LIMIT);
    if (scalar->kind == SCALAR_LOAD)
        compute_load(w, scope, scalar, slot);
    else if (scalar->kind == SCALAR_SELECT || scalar->kind == SCALAR_GUARD)
        compute_choice(w, scope, scalar, slot);
    else if (scalar->kind == SCALAR_REDUCE)
        compute_reduction(w, scope, scalar, slot);
    else
        compute_elementwise(w, scope, scalar, slot);
    w->depth--;
    slot->turn = scope->turn;
    return slot->lanes;
}

/* An initialiser would clear the strips too, which costs more than a small expression does. */
static void walk_begin(Walk *w, Evaluator *e, Scope *scope, const Index *const *axes, int axis_count)
{
    w->e = e;
    w->guard = NULL;
    w->depth = 0;
    scope_begin(w, scope, NULL, axes, axis_count);
}

Tensor *evaluate_shape(Evaluator *e, DType dtype, Shape shape)
{
    int64_t sizes[RANK_LIMIT];
    for (int axis = 0; axis < shape.rank; axis++)
        sizes[axis] = evaluate_index(e, shape.at[axis]);
    return tensor_describe(e->cx, dtype, shape.rank, sizes);
}

static Tensor *create_result(Evaluator *e, const Stage *stage)
{
    Tensor *tensor = evaluate_shape(e, stage->dtype, stage->shape);
    tensor->data = arena_allocate(e->cx, 1, tensor_bytes(tensor));
    map_put(e->cx, &e->tensors, stage, tensor);
    return tensor;
}

static void run_map(Evaluator *e, const Stage *stage)
{
    Tensor *result = create_result(e, stage);
    int64_t total = tensor_count(result);
    int step = stage->value->reduces && total < FEW_RESULTS ? 1 : STRIP;
    Walk w;
    Scope scope;
    walk_begin(&w, e, &scope, stage->axes.at, stage->axes.rank);
    for (int64_t first = 0; first < total; first += step) {
        int count = strip_length(total - first, step);
        scope_move(&w, &scope, result->shape, first, count);
        Lanes values = scalar_lanes(&w, &scope, stage->value);
        for (int i = 0; i < count; i++)
            value_store(result->dtype, result->data, first + i, lane(values, i));
    }
}

static void run_update(Evaluator *e, const Stage *stage)
{
    const Tensor *source = evaluate_stage(e, stage->source);
    Tensor *result = create_result(e, stage);
    if (tensor_bytes(result))
        memcpy(result->data, source->data, tensor_bytes(result));

    int64_t extents[RANK_LIMIT];
    for (int axis = 0; axis < stage->axes.rank; axis++) {
        const Index *variable = stage->axes.at[axis];
        extents[axis] = index_is_constant(variable) ? 1 : evaluate_index(e, index_extent(variable));
    }
    int64_t total = tensor_count(tensor_describe(e->cx, DTYPE_BOOL, stage->axes.rank, extents));
    Walk w;
    Scope scope;
    walk_begin(&w, e, &scope, stage->axes.at, stage->axes.rank);
    for (int64_t step = 0; step < total; step++) {
        scope_move(&w, &scope, extents, step, 1);
        if (stage->when && !scalar_lanes(&w, &scope, stage->when).at[0].integer)
            continue;
        int64_t offset = offset_lanes(&w, &scope, result, &stage->target).at[0].integer;
        if (offset < 0)
            fail_internal(e->cx, "an update lies outside its tensor");
        value_store(result->dtype, result->data, offset, scalar_lanes(&w, &scope, stage->value).at[0]);
    }
}

static void run_sort(Evaluator *e, const Stage *stage)
{
    sort_rows(e->cx, evaluate_stage(e, stage->source), stage->descending, create_result(e, stage));
}

static void run_input(Evaluator *e, const Stage *input)
{
    if (input->constant) {
        evaluator_set_input(e, input, input->constant);
        return;
    }
    if (!input->known)
        fail_internal(e->cx, "an input has no value");
    Tensor *result = create_result(e, input);
    for (int64_t i = 0; i < tensor_count(result); i++)
        value_store(result->dtype, result->data, i, evaluate_scalar(e, input->known[i]));
}

void evaluator_set_size(Evaluator *e, const Index *variable, int64_t value)
{
    Value *size = map_get(&e->sizes, variable);
    if (!size) {
        size = NEW(e->cx, Value);
        map_put(e->cx, &e->sizes, variable, size);
    }
    size->integer = value;
}

void evaluator_set_input(Evaluator *e, const Stage *input, const Tensor *tensor)
{
    map_put(e->cx, &e->tensors, input, tensor);
}

int64_t evaluate_index(Evaluator *e, const Index *index)
{
    Walk w;
    Scope scope;
    walk_begin(&w, e, &scope, NULL, 0);
    return index_lanes(&w, &scope, index).at[0].integer;
}

Value evaluate_scalar(Evaluator *e, const Scalar *scalar)
{
    Walk w;
    Scope scope;
    walk_begin(&w, e, &scope, NULL, 0);
    return scalar_lanes(&w, &scope, scalar).at[0];
}

const Tensor *evaluate_stage(Evaluator *e, const Stage *stage)
{
    static void (*const runners[])(Evaluator *, const Stage *) = {[STAGE_INPUT] = run_input,
                                                                  [STAGE_MAP] = run_map,
                                                                  [STAGE_UPDATE] = run_update,
                                                                  [STAGE_SORT] = run_sort};

    const Tensor *tensor = map_get(&e->tensors, stage);
    if (tensor)
        return tensor;
    StageList needed = stages_in_order(e->cx, (StageList){.at = &stage, .count = 1});
    for (int i = 0; i < needed.count; i++)
        if (!map_get(&e->tensors, needed.at[i]))
            runners[needed.at[i]->kind](e, needed.at[i]);
    return map_get(&e->tensors, stage);
}
