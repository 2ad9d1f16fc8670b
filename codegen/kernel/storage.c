/* A map is inlined unless that would compute its elements more than once. Stages are taken readers first, so
 * that by its turn each knows every position at which it is read, and how often. */
#include "codegen/kernel/storage.h"

#include "codegen/kernel/schedule.h"

#include <math.h>

/* Inlining stops at a depth that keeps recursion shallow, and where a view is read at so many positions that
 * the code would grow out of hand. */
enum { DEPTH_LIMIT = 1200, POSITION_LIMIT = 64 };
#define TOLERATED_REPEATS 1.25

typedef struct Use {
    const Scalar *load;
    double evaluations;
    int loops;
    bool guarded;
    int depth;
} Use;

typedef struct Note {
    LIST(Use) uses;
    int readers;
    bool stored, feeds_routine;
    Operand operands[ROUTINE_OPERAND_LIMIT];
} Note;

typedef struct Chooser {
    Storage *storage;
    Context *cx;
    const Map *constants;
    Map seen;
} Chooser;

static Note *note_of(const Storage *storage, const Stage *stage)
{
    return map_get(&storage->notes, stage);
}

bool stage_calls_routine(const Stage *stage)
{
    return stage->routine && routine_is_tuned(stage);
}

static StageList scheduled_reads(Context *cx, const Stage *stage)
{
    if (!stage_calls_routine(stage))
        return stage_reads(cx, stage);
    StageList reads = {0};
    for (int i = 0; i < stage->routine->operand_count; i++)
        if (stage->routine->operands[i])
            list_push(cx, &reads, stage->routine->operands[i]);
    return reads;
}

static void note_uses(Chooser *c, const Scalar *scalar, Use context);

static void note_uses_in_index(Chooser *c, const Index *index, Use context)
{
    if (!index->reads_data)
        return;
    Map seen = {0};
    ScalarList scalars = {0};
    index_collect(c->cx, index, &seen, &scalars);
    for (int i = scalars.count - 1; i >= 0; i--)
        note_uses(c, scalars.at[i], context);
}

static void note_uses(Chooser *c, const Scalar *scalar, Use context)
{
    if (!scalar->reads_data || map_get(&c->seen, scalar))
        return;
    map_put(c->cx, &c->seen, scalar, scalar);
    context.depth++;
    if (scalar->kind == SCALAR_LOAD) {
        context.load = scalar;
        list_push(c->cx, &note_of(c->storage, scalar->stage)->uses, context);
    }
    if (scalar->index)
        note_uses_in_index(c, scalar->index, context);
    for (int i = 0; scalar->position && i < scalar->position->rank; i++) {
        const Index *index = scalar->position->at[i];
        if (scalar->kind == SCALAR_REDUCE) {
            index = index_extent(index);
            context.evaluations *= index_estimate(index);
            context.loops++;
        }
        note_uses_in_index(c, index, context);
    }
    context.guarded |= scalar->kind == SCALAR_GUARD;
    for (int i = 0; i < scalar->operand_count; i++)
        note_uses(c, scalar->operands[i], context);
}

static void note_uses_of_stored(Chooser *c, const Stage *stage)
{
    IndexList axes = axes_of(c->cx, stage->axes);
    Use context = {.evaluations = axes_estimate(axes), .loops = axes.count};
    ScalarList scalars = stage_scalars(c->cx, stage);
    for (int i = scalars.count - 1; i >= 0; i--)
        note_uses(c, scalars.at[i], context);
    if (stage->source) {
        axes = axes_of(c->cx, shape_axes(c->cx, stage->shape));
        Indices position = shape_unflatten(c->cx, stage->shape, axes_offset(c->cx, axes));
        note_uses(c, scalar_load(c->cx, stage->source, position),
                  (Use){.evaluations = axes_estimate(axes), .loops = axes.count});
    }
}

/* Whether computing it costs no more than loading it would. */
static bool is_movement(const Scalar *value)
{
    if (value->kind == SCALAR_GUARD)
        return !value->operands[0]->reads_data && is_movement(value->operands[1]) &&
               is_movement(value->operands[2]);
    if (value->kind == SCALAR_CAST && dtype_is_half(value->operands[0]->dtype))
        return is_movement(value->operands[0]);
    return value->kind == SCALAR_LOAD || value->kind == SCALAR_CONSTANT || value->kind == SCALAR_INDEX;
}

/* Whether each loop around the load moves a subscript of its own, so that no element is read twice. */
static bool reads_once(Context *cx, const Use *use)
{
    int moved = 0;
    for (int i = 0; i < use->load->position->rank; i++) {
        const Index *subscript = use->load->position->at[i];
        int axes = 0;
        for (int j = 0; j < subscript->variables->count; j++) {
            const Atom *variable = subscript->variables->at[j];
            if (variable->kind == ATOM_AXIS && (++axes > 1 || !index_step(cx, subscript, variable->alone)))
                return false;
        }
        moved += axes;
    }
    return moved == use->loops;
}

static bool is_worth_storing(Context *cx, const Stage *stage, const Note *note)
{
    if (stage->kind != STAGE_MAP || stage->value->reduces || note->uses.count > POSITION_LIMIT)
        return true;
    double count = axes_estimate(axes_of(cx, stage->axes));
    double evaluations = 0;
    for (int i = 0; i < note->uses.count; i++) {
        const Use *use = &note->uses.at[i];
        if (use->depth > DEPTH_LIMIT)
            return true;
        evaluations += use->guarded && reads_once(cx, use) ? fmin(use->evaluations, count) : use->evaluations;
    }
    return evaluations > TOLERATED_REPEATS * count && !is_movement(stage->value);
}

/* The constant input from which alone the stage is made, with nothing else reading any step on the way. */
static const Stage *exclusive_constant(const Chooser *c, const Stage *stage)
{
    StageList stages = stages_in_order(c->cx, STAGES(stage));
    const Stage *largest = NULL;
    for (int i = 0; i < stages.count; i++) {
        const Stage *part = stages.at[i];
        const Note *note = note_of(c->storage, part);
        if (!note || !shape_is_static(part->shape) || (part->kind == STAGE_INPUT && !part->constant))
            return NULL;
        ScalarList scalars = stage_scalars(c->cx, part);
        for (int j = 0; j < scalars.count; j++)
            for (int k = 0; k < scalars.at[j]->variables->count; k++)
                if (scalars.at[j]->variables->at[k]->kind != ATOM_AXIS)
                    return NULL;
        if (part->kind != STAGE_INPUT && (note->readers > 1 || note->stored))
            return NULL;
        if (map_get(c->constants, part) && note->readers == 1 && !note->stored &&
            (!largest || tensor_count(part->constant) > tensor_count(largest->constant)))
            largest = part;
    }
    return largest;
}

static Operand locate_operand(Chooser *c, const Routine *routine, int number)
{
    Context *cx = c->cx;
    const Stage *stage = routine->operands[number];
    Operand operand = {.source = stage, .axes = shape_axes(cx, stage->shape)};
    Indices position = operand.axes;
    while (operand.source->kind == STAGE_MAP && !operand.source->routine) {
        const Scalar *value = stage_value_at(cx, operand.source, position);
        if (value->kind != SCALAR_LOAD)
            break;
        operand.source = value->stage;
        position = *value->position;
    }
    operand.offset = shape_flatten(cx, operand.source->shape, position);

    const Stage *constant = exclusive_constant(c, stage);
    Buffer stand_in = {.stage.dtype = stage->dtype};
    View view = view_of(cx, &stand_in, operand.offset, stage->shape, operand.axes);
    view.packable = constant != NULL;
    bool in_place = view.buffer && routine_reads(cx, routine, number, &view);
    /* What is computed for the routine alone is computed in the routine's order. */
    const Note *source = note_of(c->storage, operand.source);
    if (operand.source->kind == STAGE_MAP && !operand.source->routine && !source->stored &&
        source->readers == 1 && shape_count(cx, stage->shape) == shape_count(cx, operand.source->shape) &&
        !constant)
        in_place = false;
    operand.exclusive = constant != NULL;
    operand.computed = constant && (!in_place || operand.source != constant);
    if (operand.computed || !in_place) {
        operand.source = constant ? constant : stage;
        operand.offset = shape_flatten(cx, stage->shape, operand.axes);
    }
    return operand;
}

static void visit(Chooser *c, const Stage *stage)
{
    Note *note = note_of(c->storage, stage);
    if (stage->kind == STAGE_INPUT || (!note->stored && note->uses.count == 0))
        return;
    note->stored = note->stored || stage_calls_routine(stage) || is_worth_storing(c->cx, stage, note);
    if (stage_calls_routine(stage)) {
        for (int i = 0; i < stage->routine->operand_count; i++)
            if (stage->routine->operands[i]) {
                note->operands[i] = locate_operand(c, stage->routine, i);
                Note *source = note_of(c->storage, note->operands[i].source);
                source->stored = source->feeds_routine = true;
            }
    } else if (note->stored) {
        note_uses_of_stored(c, stage);
    } else {
        for (int i = 0; i < note->uses.count; i++)
            note_uses(c, stage_value_at(c->cx, stage, *note->uses.at[i].load->position), note->uses.at[i]);
    }
}

Storage storage_choose(Context *cx, StageList roots, const Map *constants)
{
    Storage storage = {cx, stages_ordered_by(cx, roots, scheduled_reads)};
    for (int i = 0; i < storage.order.count; i++) {
        map_put(cx, &storage.notes, storage.order.at[i], NEW(cx, Note));
        StageList reads = scheduled_reads(cx, storage.order.at[i]);
        for (int j = 0; j < reads.count; j++)
            note_of(&storage, reads.at[j])->readers++;
    }
    for (int i = 0; i < roots.count; i++) {
        note_of(&storage, roots.at[i])->stored = true;
        note_of(&storage, roots.at[i])->readers++;
    }
    Chooser chooser = {&storage, cx, constants};
    for (int i = storage.order.count - 1; i >= 0; i--)
        visit(&chooser, storage.order.at[i]);
    return storage;
}

bool storage_holds(const Storage *storage, const Stage *stage)
{
    return stage->kind == STAGE_INPUT || note_of(storage, stage)->stored;
}

bool storage_feeds_routine(const Storage *storage, const Stage *stage)
{
    return note_of(storage, stage)->feeds_routine;
}

Operand storage_operand(const Storage *storage, const Stage *routine, int operand)
{
    return note_of(storage, routine)->operands[operand];
}

int64_t storage_reach(const Storage *storage, const Stage *stage)
{
    const Note *note = note_of(storage, stage);
    int64_t reach = 0;
    for (int i = 0; i < note->uses.count; i++) {
        int64_t high = note->uses.at[i].load->position->at[stage->shape.rank - 1]->high;
        reach = high < reach ? reach : high < ELEMENT_LIMIT ? high + 1 : ELEMENT_LIMIT;
    }
    return reach;
}
