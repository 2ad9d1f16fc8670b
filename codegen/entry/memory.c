/* Gives every storage its place: inside the storage that it would be copied to, in the workspace, or, if its
 * size is late, in a side buffer. */
#include "codegen/entry/plan.h"
#include "ir/evaluate.h"
#include "runtime/model.h"

#define WORKSPACE_LIMIT ((int64_t)1 << 52)
/* Samples only order the blocks, so they may be cut off to keep their sum in range. */
#define SAMPLE_LIMIT ((int64_t)1 << 30)

Storage *storage_root(Storage *storage)
{
    Storage *root = storage;
    while (root->host)
        root = root->host;
    if (storage->host)
        storage->host = root;
    return root;
}

/* The source must be a whole storage that was made while the destination stood ready. If other steps copy to
 * the destination too, it must have been made in this step's own branch, or it could meet their values there.
 */
static bool can_be_made_in_place(const Step *copy, const StepList *scope)
{
    Place from = copy->places.at[0];
    const Storage *to = copy->places.at[1].storage;
    const Storage *source = from.storage;
    return (source->kind == STORAGE_ALLOCATED || source->kind == STORAGE_RESULT) && !source->host &&
           index_is(from.offset, 0) && from.size == source->size && source->id > to->id &&
           (source->scope == scope || to->copies_in == 1) && (to->is_late || to->size == source->size);
}

static void remove_copies(const StepList *steps, bool only_between_turns)
{
    for (int i = 0; i < steps->count; i++) {
        Step *step = steps->at[i];
        remove_copies(&step->bodies[0], only_between_turns);
        remove_copies(&step->bodies[1], only_between_turns);
        if (step->kind == STEP_COPY && (!only_between_turns || step->places.at[1].storage->partner) &&
            can_be_made_in_place(step, steps)) {
            step->places.at[0].storage->host = step->places.at[1].storage;
            step->kind = STEP_NOTHING;
        }
    }
}

/* Whether a step from the first on uses the storage. */
static bool is_used_from(const StepList *steps, int first, const Storage *storage)
{
    for (int i = first; i < steps->count; i++) {
        const Step *step = steps->at[i];
        for (int k = 0; k < step->places.count; k++)
            if (step->places.at[k].storage && storage_root(step->places.at[k].storage) == storage)
                return true;
        if (is_used_from(&step->bodies[0], 0, storage) || is_used_from(&step->bodies[1], 0, storage))
            return true;
    }
    return false;
}

/* Whether the step copies a carried value whole to its successor, and is the last of its turn to use it.
 */
static bool hands_on_value(const StepList *steps, int position)
{
    const Step *copy = steps->at[position];
    const Step *last = steps->at[steps->count - 1];
    if (!copy->is_origin || last->kind != STEP_AGAIN)
        return false;
    Place from = copy->places.at[0];
    Place to = copy->places.at[1];
    const Storage *carried = from.storage;
    return carried->loop == last->loop && storage_root(to.storage) == carried->partner &&
           from.size == carried->size && to.size == carried->size && to.storage->size == carried->size &&
           !is_used_from(steps, position + 1, carried);
}

/* A carried value that each turn only updates stays in one storage. Otherwise collecting n items in a loop
 * would copy n * n. If another branch of the loop makes it anew, its two buffers change places instead. */
static void update_in_place(const StepList *steps)
{
    for (int i = 0; i < steps->count; i++) {
        Step *step = steps->at[i];
        update_in_place(&step->bodies[0]);
        update_in_place(&step->bodies[1]);
        if (!hands_on_value(steps, i))
            continue;
        Storage *carried = step->places.at[0].storage;
        if (carried->partner->copies_in != 1) {
            step->swaps = carried->is_late;
            continue;
        }
        carried->partner->host = carried;
        carried->partner = NULL;
        step->kind = STEP_NOTHING;
    }
}

static void keep_live(Storage *storage, int first, int last)
{
    storage->first = storage->first && storage->first < first ? storage->first : first;
    storage->last = storage->last > last ? storage->last : last;
}

/* A storage from outside a loop is live through all of it, since a later turn may need it. */
static void note_use(Storage *storage, int moment, StepList loops)
{
    int first = moment;
    int last = moment;
    for (int i = loops.count - 1; i >= 0 && loops.at[i]->moment > storage->born; i--) {
        first = loops.at[i]->moment;
        last = loops.at[i]->end;
    }
    keep_live(storage, first, last);
    if (storage->partner)
        keep_live(storage->partner, first, last);
}

static void find_lifetimes(Context *cx, const StepList *steps, StepList *loops)
{
    for (int i = 0; i < steps->count; i++) {
        Step *step = steps->at[i];
        if (step->kind == STEP_LOOP)
            list_push(cx, loops, step);
        for (int k = 0; k < step->places.count; k++) {
            Storage *storage = step->places.at[k].storage ? storage_root(step->places.at[k].storage) : NULL;
            if (storage && (step->kind >= STEP_READ || (step->kind == STEP_RESERVE && storage->is_late)))
                note_use(storage, step->moment, *loops);
        }
        find_lifetimes(cx, &step->bodies[0], loops);
        find_lifetimes(cx, &step->bodies[1], loops);
        loops->count -= step->kind == STEP_LOOP;
    }
}

/* Sizes are those at which every size of the inputs is the sample. */
static Extent *sample_extents(Plan *plan, StorageList storages, int64_t sample)
{
    Evaluator e = {.cx = plan->cx};
    for (int i = 0; i < plan->input_sizes.count; i++)
        evaluator_set_size(&e, plan->input_sizes.at[i], sample);
    for (int i = 0; i < plan->on_resize.count; i++) {
        const Step *step = plan->on_resize.at[i];
        if (step->kind == STEP_DEFINE)
            evaluator_set_size(&e, step->variables.at[0], evaluate_index(&e, step->values.at[0]));
    }
    Extent *extents = NEW_ARRAY(plan->cx, Extent, storages.count);
    int64_t total = 0;
    for (int i = 0; i < storages.count; i++) {
        const Storage *storage = storages.at[i];
        int64_t size = storage->size->constant;
        if (!index_is_constant(storage->size)) {
            size = evaluate_index(&e, storage->size);
            size = size < SAMPLE_LIMIT ? size : SAMPLE_LIMIT;
        }
        if (size > WORKSPACE_LIMIT - total)
            fail(plan->cx, "the model's tensors are too large: together they take over 2^52 bytes");
        extents[i] = (Extent){MODEL_ROOM(size > 0 ? size - 1 : 0), storage->first, storage->last};
        total += extents[i].size;
    }
    return extents;
}

/* Which blocks are large may change with the sizes, so a dynamic workspace is packed at several, and the
 * model takes the order that is best for the sizes that it is given. */
static void lay_out_workspace(Plan *plan)
{
    static const int64_t samples[] = {1, 8 * SAMPLE_SIZE, SAMPLE_SIZE};
    Context *cx = plan->cx;
    int count = plan->workspace.count;
    Extent *extents = NULL;
    for (int i = plan->is_static ? COUNT_OF(samples) - 1 : 0; i < COUNT_OF(samples); i++) {
        extents = sample_extents(plan, plan->workspace, samples[i]);
        plan->workspace_size = extents_pack(cx, extents, count);
        if (!plan->is_static)
            list_push(cx, &plan->stackings, extents_stacking(cx, extents, count));
    }
    plan->largest_live_set = extents_largest_live_set(cx, extents, count);
    for (int i = 0; i < count; i++) {
        plan->workspace.at[i]->offset = extents[i].offset;
        plan->workspace.at[i]->sample_size = extents[i].size;
    }
}

/* Storages whose lifetimes do not meet share a side buffer. That is a packing of blocks of size 1. */
static void number_side_buffers(Plan *plan, StorageList late)
{
    Extent *extents = NEW_ARRAY(plan->cx, Extent, late.count);
    for (int i = 0; i < late.count; i++)
        extents[i] = (Extent){1, late.at[i]->first, late.at[i]->last};
    plan->side_count = (int)extents_pack(plan->cx, extents, late.count);
    for (int i = 0; i < late.count; i++)
        late.at[i]->number = plan->inputs.count + plan->outputs.count + (int)extents[i].offset;
}

void plan_memory(Plan *plan)
{
    Context *cx = plan->cx;
    /* A storage has one host at most, and a copy that every turn of a loop makes costs most. */
    remove_copies(&plan->steps, true);
    remove_copies(&plan->steps, false);
    update_in_place(&plan->steps);
    find_lifetimes(cx, &plan->steps, &(StepList){0});

    StorageList late = {0};
    plan->is_static = true;
    for (int i = 0; i < plan->storages.count; i++) {
        Storage *storage = plan->storages.at[i];
        if (storage->kind < STORAGE_ALLOCATED || !storage->first)
            continue;
        storage->number = plan->workspace.count;
        list_push(cx, storage->is_late ? &late : &plan->workspace, storage);
        plan->is_static &= storage->is_late || index_is_constant(storage->size);
    }
    lay_out_workspace(plan);
    number_side_buffers(plan, late);
}
