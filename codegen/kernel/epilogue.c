/* Fuses the nest that alone reads a routine's result with the routine. The routine writes where that nest
 * would, and applies a bias, a residual and a clamp in registers. What is left runs on each region while it
 * is in cache. */
#include "codegen/kernel/loops.h"
#include "codegen/kernel/schedule.h"

#include <math.h>

typedef struct Epilogue {
    Schedule *s;
    Context *cx;
    RoutineRequest *request;
    Nest *nest;
    const Scalar *sum; /* what the routine computes, as a part of the nest's value */
    IndexList digits;  /* the nest's axes by their steps through the result, least first */
    Indices axes;      /* of the result */
} Epilogue;

static const Scalar *only_load(Context *cx, const Nest *nest, const Buffer *buffer)
{
    const Scalar *found = NULL;
    AccessList accesses = nest_accesses(cx, nest);
    for (int i = 0; i < accesses.count; i++) {
        if (accesses.at[i].buffer != buffer)
            continue;
        if (found || !accesses.at[i].load)
            return NULL;
        found = accesses.at[i].load;
    }
    return found;
}

/* Whether the nest reads every element of the result once. */
static bool find_digits(Epilogue *e)
{
    Context *cx = e->cx;
    const Index *offset = load_offset(e->sum);
    const Index *step = index_int(cx, 1);
    const Index *covered = index_int(cx, 0);
    for (int found = 0; found == e->digits.count && found < e->nest->axes.count; found++)
        for (int i = 0; i < e->nest->axes.count && found == e->digits.count; i++) {
            const Index *axis = e->nest->axes.at[i];
            if (axes_have(e->digits, axis) || index_step(cx, offset, axis) != step)
                continue;
            list_push(cx, &e->digits, axis);
            covered = index_add(cx, covered, index_mul(cx, step, axis));
            step = index_mul(cx, step, index_extent(axis));
        }
    return e->digits.count == e->nest->axes.count && covered == offset && step == load_buffer(e->sum)->count;
}

/* Expresses the nest's axes by an offset into the result. */
static Substitution at_offset(const Epilogue *e, const Index *offset)
{
    Substitution s = {.cx = e->cx};
    for (int i = 0; i < e->digits.count; i++) {
        const Index *extent = index_extent(e->digits.at[i]);
        substitution_bind(&s, e->digits.at[i],
                          i + 1 < e->digits.count ? index_mod(e->cx, offset, extent) : offset);
        offset = index_div(e->cx, offset, extent);
    }
    return s;
}

static View view_over_result(const Epilogue *e, const Buffer *buffer, const Index *offset)
{
    Shape shape = e->request->result.shape;
    Substitution s = at_offset(e, shape_flatten(e->cx, shape, e->axes));
    return view_of(e->cx, buffer, substitute_index(&s, offset), shape, e->axes);
}

/* The operation or cast that alone uses the sum, or NULL. */
static const Scalar *sole_user(const Epilogue *e)
{
    const Scalar *user = NULL;
    ScalarList scalars = nest_scalars(e->cx, e->nest);
    for (int i = 0; i < scalars.count; i++) {
        const Scalar *scalar = scalars.at[i];
        if (scalar->kind == SCALAR_GUARD || (scalar->kind == SCALAR_LOAD && load_offset(scalar)->reads_data))
            return NULL;
        for (int j = 0; j < scalar->operand_count; j++) {
            if (scalar->operands[j] == e->sum && user)
                return NULL;
            user = scalar->operands[j] == e->sum ? scalar : user;
        }
    }
    return user && (user->kind == SCALAR_OPERATION || user->kind == SCALAR_CAST) ? user : NULL;
}

static bool is_bias(const View *view)
{
    int last = view->shape.rank - 1;
    for (int i = 0; i < last; i++)
        if (!index_is(view->steps.at[i], 0))
            return false;
    return index_is(view->steps.at[last], 1) || index_is(view->shape.at[last], 1);
}

static bool absorb_addend(Epilogue *e, const Scalar *addend)
{
    RoutineRequest *request = e->request;
    if (addend->kind != SCALAR_LOAD || request->low != -INFINITY || request->high != INFINITY)
        return false;
    View view = view_over_result(e, load_buffer(addend), load_offset(addend));
    if (view.buffer && !request->bias.buffer && is_bias(&view))
        request->bias = view;
    else if (view.buffer && !request->residual.buffer && routine_writes(e->cx, request->routine, &view))
        request->residual = view;
    else
        return false;
    return true;
}

static bool absorb(Epilogue *e, const Scalar *user)
{
    RoutineRequest *request = e->request;
    if (user->kind != SCALAR_OPERATION)
        return false;
    const Scalar *other = user->operands[user->operands[0] == e->sum];
    if (user->operation == OP_ADD)
        return absorb_addend(e, other);
    bool clamps = user->operation == OP_AT_LEAST || user->operation == OP_AT_MOST;
    if (!clamps || other->kind != SCALAR_CONSTANT)
        return false;
    float bound = (float)other->constant.real;
    if (bound < request->low || bound > request->high)
        return false;
    *(user->operation == OP_AT_LEAST ? &request->low : &request->high) = bound;
    return true;
}

/* These two go on to the sum's only user if it is as they say. The first returns its last other operand. */
static const Scalar *follow(Epilogue *e, Operation operation)
{
    const Scalar *user = sole_user(e), *sum = e->sum;
    if (!user || !scalar_is_operation(user, operation))
        return NULL;
    e->sum = user;
    return user->operands[user->operand_count > 1 && user->operands[0] == sum];
}

static bool follow_cast(Epilogue *e, DType dtype)
{
    const Scalar *user = sole_user(e);
    if (!user || user->kind != SCALAR_CAST || user->dtype != dtype)
        return false;
    e->sum = user;
    return true;
}

/* The same for an operation with a whole number that a byte could hold, which then replaces *number. */
static bool follow_with_byte(Epilogue *e, Operation operation, int *number)
{
    Epilogue next = *e;
    const Scalar *other = follow(&next, operation);
    if (!other || other->kind != SCALAR_CONSTANT)
        return false;
    double value = dtypes[other->dtype].is_float ? other->constant.real : (double)other->constant.integer;
    if (value < INT8_MIN || value > UINT8_MAX || value != floor(value))
        return false;
    *number = (int)value;
    *e = next;
    return true;
}

static View view_of_load(const Epilogue *e, const Scalar *load)
{
    return load && load->kind == SCALAR_LOAD ? view_over_result(e, load_buffer(load), load_offset(load))
                                             : (View){0};
}

static void absorb_bias(Epilogue *e, View *place)
{
    Epilogue next = *e;
    View bias = view_of_load(e, follow(&next, OP_ADD));
    if (bias.buffer && is_bias(&bias)) {
        *place = bias;
        *e = next;
    }
}

static bool absorb_scale(Epilogue *e)
{
    Epilogue next = *e;
    if (!follow_cast(&next, DTYPE_FLOAT32))
        return false;
    Requantization *r = &e->request->requantization;
    r->scale = 1;
    *e = next;
    const Scalar *factor = follow(&next, OP_MULTIPLY);
    View scales = view_of_load(e, factor);
    if (factor && factor->kind == SCALAR_CONSTANT)
        r->scale = (float)factor->constant.real;
    else if (scales.buffer && (is_bias(&scales) || !load_offset(factor)->variables->has_axes))
        r->scales = scales;
    else
        return true;
    *e = next;
    return true;
}

/* A quantiser's rounding, zero point and saturation, and any narrower clamp on its bytes. */
static void absorb_rounding(Epilogue *e)
{
    Epilogue next = *e;
    Requantization r = e->request->requantization;
    if (!follow(&next, OP_ROUND_EVEN) || !follow_with_byte(&next, OP_ADD, &r.zero) ||
        !follow_with_byte(&next, OP_AT_MOST, &r.high) || !follow_with_byte(&next, OP_AT_LEAST, &r.low) ||
        !follow_cast(&next, DTYPE_INT32))
        return;
    const DType dtype = r.low < 0 ? DTYPE_INT8 : DTYPE_UINT8;
    if (r.low > r.high || r.high > value_highest(dtype).integer || !follow_cast(&next, dtype))
        return;
    for (bool narrows = true; narrows;) {
        *e = next;
        e->request->requantization = r;
        const Requantization wide = r;
        narrows =
            (follow_with_byte(&next, OP_MAXIMUM, &r.low) || follow_with_byte(&next, OP_MINIMUM, &r.high)) &&
            wide.low <= r.low && r.low <= r.high && r.high <= wide.high;
    }
}

/* Returns the load of what the routine then writes, which may have another type. */
static const Scalar *absorb_requantization(Epilogue *e)
{
    const Scalar *sums = e->sum;
    absorb_bias(e, &e->request->bias);
    if (!absorb_scale(e))
        return sums;
    absorb_bias(e, &e->request->requantization.offsets);
    absorb_rounding(e);
    View *result = &e->request->result;
    result->dtype = e->sum->dtype;
    result->buffer = schedule_add_buffer(e->s, BUFFER_SHARED, result->dtype, result->buffer->count);
    return buffer_load(e->cx, result->buffer, load_offset(sums));
}

/* The nest over one region, or NULL if it would not run well along the region's columns. */
static Nest *nest_over_region(const Epilogue *e, Phase *phase)
{
    Context *cx = e->cx;
    Shape shape = e->request->result.shape;
    const Index *width = shape.at[shape.rank - 1];
    const Index *row = index_axis(cx, shape_count(cx, indices_range(shape, 0, shape.rank - 1)));
    const Index *column = index_axis(cx, width);
    Substitution whole = at_offset(e, index_add(cx, index_mul(cx, row, width), column));
    Nest *nest = nest_substitute(&whole, e->nest);

    AccessList accesses = nest_accesses(cx, nest);
    for (int i = 0; i < accesses.count; i++) {
        const Index *step = index_step(cx, accesses.at[i].offset, column);
        if (!step || step->low < 0 || step->high > 1)
            return NULL;
    }
    if (width->high < e->s->target->lanes || nest_branches_on(cx, nest, column))
        return NULL;

    static const char *const members[] = {"region.row", "region.rows", "region.column", "region.columns"};
    for (int i = 0; i < COUNT_OF(members); i++)
        list_push(cx, &phase->locals, (Local){index_size(cx, NULL), .name = members[i]});
    const Local *region = phase->locals.at;
    Indices axes = INDICES(index_axis(cx, region[1].variable), index_axis(cx, region[3].variable));
    Substitution part = {.cx = cx};
    substitution_bind(&part, row, index_add(cx, region[0].variable, axes.at[0]));
    substitution_bind(&part, column, index_add(cx, region[2].variable, axes.at[1]));
    nest = nest_substitute(&part, nest);
    nest->axes = axes_of(cx, axes);
    return nest;
}

/* Returns whether the nest is gone. If not, it may still have lost work to the routine. */
static bool fuse(Epilogue *e, Phase *phase, Phase *reader)
{
    Context *cx = e->cx;
    RoutineRequest *request = e->request;
    const Scalar *written = e->sum;
    if (request->routine->form == OPERANDS_BYTES)
        written = absorb_requantization(e);
    else if (routine_finishes(request->routine))
        for (const Scalar *user; (user = sole_user(e)) && absorb(e, user);)
            e->sum = user;

    Store store = e->nest->stores.at[0];
    View destination = view_over_result(e, store.buffer, store.offset);
    if (destination.buffer && destination.dtype == request->result.dtype &&
        routine_writes(cx, request->routine, &destination)) {
        request->result = destination;
        written = buffer_load(cx, store.buffer, store.offset);
        if (store.value == e->sum)
            return true;
    }
    Substitution s = {.cx = cx};
    substitution_replace(&s, e->sum, written);
    e->nest = reader->nests.at[0] = nest_substitute(&s, e->nest);

    Nest *regional = routine_gives_regions(request->routine) ? nest_over_region(e, phase) : NULL;
    if (regional)
        list_push(cx, &phase->nests, regional);
    return regional != NULL;
}

static bool find_epilogue(Epilogue *e, const Phase *reader)
{
    const Buffer *result = e->request->result.buffer;
    if (reader->kind != PHASE_NESTS || reader->nests.at[0]->ordered ||
        reader->nests.at[0]->stores.at[0].value->reduces)
        return false;
    e->nest = nest_split_digits(e->cx, reader->nests.at[0]);
    const Store *store = &e->nest->stores.at[0];
    e->sum = only_load(e->cx, e->nest, result);
    e->axes = shape_axes(e->cx, e->request->result.shape);
    return e->sum && !nest_reads(e->cx, e->nest, store->buffer) && find_digits(e);
}

void schedule_fuse_epilogues(Schedule *s)
{
    for (int i = s->phases.count - 1; i >= 0; i--) {
        Phase *phase = s->phases.at[i];
        if (phase->kind != PHASE_ROUTINE || phase->request->result.buffer->kind != BUFFER_SHARED)
            continue;
        int reader = schedule_sole_reader(s, i, phase->request->result.buffer);
        Epilogue e = {s, s->cx, phase->request};
        if (reader < 0 || !find_epilogue(&e, s->phases.at[reader]))
            continue;
        /* The routine waits for whatever else its epilogue reads. */
        for (int j = i; j < reader - 1; j++)
            s->phases.at[j] = s->phases.at[j + 1];
        s->phases.at[reader - 1] = phase;
        if (!fuse(&e, phase, s->phases.at[reader]))
            continue;
        s->phases.count--;
        for (int j = reader; j < s->phases.count; j++)
            s->phases.at[j] = s->phases.at[j + 1];
    }
}
