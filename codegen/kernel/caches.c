/* What the caches need once the loops are settled. None of it changes a result. */
#include "codegen/kernel/lanes.h"
#include "codegen/kernel/schedule.h"

enum {
    LEAST_TILE = 6,             /* rows and lanes from which a transposition pays to be done in tiles */
    STAGED_ELEMENTS = 1 << 20,  /* the most that one task transposes ahead of using it */
    PREFETCHED_BYTES = 1 << 18, /* a tensor this large is not in the second-level cache */
    STREAMED_BYTES = 48 << 20   /* a kernel that touches this much leaves none of it in the last */
};

static double buffer_bytes(const Buffer *buffer)
{
    return index_estimate(buffer->count) * dtypes[buffer->stage.dtype].size;
}

static bool has_step(Context *cx, const Index *offset, const Index *axis, int64_t step)
{
    return index_step(cx, offset, axis) == index_int(cx, step);
}

static bool is_transposed(Context *cx, const Nest *nest, const Scalar *load)
{
    if (!nest->row || nest->ordered || load->kind != SCALAR_LOAD || dtypes[load->dtype].size != sizeof(float))
        return false;
    const Index *step = index_step(cx, load_offset(load), nest->lane);
    return step && !step->variables->has_axes && step->high >= LEAST_TILE &&
           has_step(cx, load_offset(load), nest->row, 1) && index_extent(nest->row)->high >= LEAST_TILE &&
           index_extent(nest->lane)->high >= LEAST_TILE;
}

/* A nest that computes with a transposed load gets a plain transposition ahead of it. */
static void add_with_tiles(Schedule *s, const Phase *phase, Nest *nest, NestList *nests)
{
    Context *cx = s->cx;
    const Store *store = &nest->stores.at[0];
    nest->transposes = nest->stores.count == 1 && !store->totals && is_transposed(cx, nest, store->value) &&
                       has_step(cx, store->offset, nest->lane, 1);
    Substitution staged = {.cx = cx};
    AccessList accesses = nest->transposes ? (AccessList){0} : nest_accesses(cx, nest);
    for (int i = 0; i < accesses.count; i++) {
        const Scalar *load = accesses.at[i].load;
        if (!load || load_offset(load)->reads_data || !is_transposed(cx, nest, load) || nest->summed.count ||
            nest_stores_to(nest, accesses.at[i].buffer) || !nest_may_compute_ahead(cx, phase, nest) ||
            index_estimate(nest->most_steps) > STAGED_ELEMENTS)
            continue;
        Buffer *tile = schedule_add_buffer(s, BUFFER_PRIVATE, load->dtype, nest->most_steps);
        Nest *ahead = nest_create(cx, nest->axes, (Store){tile, axes_offset(cx, nest->axes), load});
        ahead->row = nest->row;
        ahead->lane = nest->lane;
        ahead->transposes = true;
        list_push(cx, nests, ahead);
        substitution_replace(&staged, load, buffer_load(cx, tile, axes_offset(cx, nest->axes)));
    }
    if (staged.done.count)
        nest->stores = nest_substitute(&staged, nest)->stores;
    list_push(cx, nests, nest);
}

static int count_transcendentals(Context *cx, const Nest *nest)
{
    int count = 0;
    ScalarList scalars = nest_scalars(cx, nest);
    for (int i = 0; i < scalars.count; i++)
        count += scalar_is_transcendental(scalars.at[i]);
    return count;
}

/* While one nest of a task computes, memory is idle, and then the others wait for it. So the busy nest
 * fetches what those after it will touch, and what those before it will touch in the next task. */
static void add_prefetches(Context *cx, const Phase *phase, int busy)
{
    Nest *nest = phase->nests.at[busy];
    const Index *count = axes_count(cx, nest_loops(cx, nest));
    for (int i = 0; i < phase->nests.count; i++) {
        IndexList loops = nest_loops(cx, phase->nests.at[i]);
        AccessList accesses = nest_accesses(cx, phase->nests.at[i]);
        for (int j = 0; j < accesses.count && i != busy && axes_count(cx, loops) == count; j++) {
            const Index *start = index_sub(cx, accesses.at[j].offset, axes_offset(cx, loops));
            if (start->variables->has_axes || start->reads_data ||
                buffer_bytes(accesses.at[j].buffer) < PREFETCHED_BYTES)
                continue;
            start = i < busy ? index_add(cx, start, count) : start;
            list_push(
                cx, &nest->prefetches,
                (Access){accesses.at[j].buffer, index_add(cx, start, axes_offset(cx, nest_loops(cx, nest)))});
        }
    }
}

static void stream_results(Context *cx, const Phase *phase)
{
    double touched = 0;
    BufferList buffers = phase_buffers(cx, phase);
    for (int i = 0; i < buffers.count; i++)
        touched += index_is_constant(buffers.at[i]->count) ? buffer_bytes(buffers.at[i]) : 0;
    /* Only whole lines gain, so the nest must fill its part of the result in order. */
    Nest *nest = phase->nests.at[phase->nests.count - 1];
    for (int i = 0; touched >= STREAMED_BYTES && i < nest->stores.count; i++) {
        Store *store = &nest->stores.at[i];
        store->streams = nest->lane && !nest->ordered && !nest->transposes && !store->totals &&
                         store->buffer->kind == BUFFER_OUTPUT && store->value->dtype == DTYPE_FLOAT32 &&
                         nest->axes.count == 1 && has_step(cx, store->offset, nest->lane, 1);
    }
}

void schedule_steer_caches(Schedule *s)
{
    Context *cx = s->cx;
    for (int i = 0; i < s->phases.count; i++) {
        Phase *phase = s->phases.at[i];
        NestList nests = {0};
        for (int j = 0; j < phase->nests.count; j++)
            add_with_tiles(s, phase, phase->nests.at[j], &nests);
        phase->nests = nests;
        if (!phase->task || nests.count == 0)
            continue;
        stream_results(cx, phase);
        for (int j = 0; j < nests.count; j++)
            if (nests.at[j]->lane && index_estimate(index_extent(nests.at[j]->lane)) > 16 &&
                count_transcendentals(cx, nests.at[j])) {
                add_prefetches(cx, phase, j);
                break;
            }
    }
}
