/* Splits a loop in which one transcendental function waits for another. A CPU overlaps the steps of a short
 * loop, but stalls on a chain of dependent instructions that fills its scheduler. */
#include "codegen/kernel/schedule.h"

enum { LEAST_STEPS = 256, MOST_STEPS = 1 << 15, MOST_SPLITS = 3, MOST_PASSED = 4 };

static bool is_slow(const Nest *nest, const Scalar *scalar)
{
    return scalar_is_transcendental(scalar) && variables_have(scalar->variables, nest->lane);
}

/* The arguments of the second slow operation in each chain. */
static ScalarList awaited_values(Context *cx, const Nest *nest)
{
    ScalarList scalars = nest_scalars(cx, nest), awaited = {0};
    Map after_one = {0}, after_two = {0}, listed = {0};
    for (int i = 0; i < scalars.count; i++) {
        const Scalar *scalar = scalars.at[i];
        for (int k = 0; k < scalar->operand_count; k++) {
            const Scalar *operand = scalar->operands[k];
            if (!map_get(&after_one, operand))
                continue;
            map_put(cx, &after_one, scalar, scalar);
            if (map_get(&after_two, operand) || is_slow(nest, scalar))
                map_put(cx, &after_two, scalar, scalar);
            if (is_slow(nest, scalar) && !map_get(&after_two, operand) && !map_get(&listed, operand)) {
                map_put(cx, &listed, operand, operand);
                list_push(cx, &awaited, operand);
            }
        }
        if (is_slow(nest, scalar))
            map_put(cx, &after_one, scalar, scalar);
    }
    return awaited;
}

/* Adds the slow operations that would otherwise be computed on both sides of the split. */
static void add_shared_values(Context *cx, const Nest *nest, ScalarList *passed)
{
    Map early = {0}, seen = {0};
    ScalarList late = {0};
    for (int i = 0; i < passed->count; i++) {
        scalar_collect(cx, passed->at[i], &early, &(ScalarList){0});
        map_put(cx, &seen, passed->at[i], passed->at[i]);
    }
    for (int i = 0; i < nest->stores.count; i++)
        scalar_collect(cx, nest->stores.at[i].value, &seen, &late);
    for (int i = 0; i < late.count; i++)
        if (is_slow(nest, late.at[i]) && map_get(&early, late.at[i]))
            list_push(cx, passed, late.at[i]);
}

static bool may_split(Context *cx, const Phase *phase, const Nest *nest)
{
    if (!nest->lane || nest->ordered || nest->summed.count ||
        nest->lane != nest->axes.at[nest->axes.count - 1] || !nest_may_compute_ahead(cx, phase, nest) ||
        axes_estimate(nest->axes) < LEAST_STEPS || nest->most_steps->high > MOST_STEPS)
        return false;
    AccessList accesses = nest_accesses(cx, nest);
    for (int i = 0; i < accesses.count; i++)
        if (accesses.at[i].load && nest_stores_to(nest, accesses.at[i].buffer))
            return false;
    return true;
}

/* Gives the first half, or NULL, and leaves the second in the nest. */
static Nest *split(Schedule *s, Nest *nest)
{
    Context *cx = s->cx;
    ScalarList passed = awaited_values(cx, nest);
    add_shared_values(cx, nest, &passed);
    if (passed.count == 0 || passed.count > MOST_PASSED)
        return NULL;
    Nest *first = NEW(cx, Nest);
    *first = (Nest){nest->axes, .lane = nest->lane, .row = nest->row, .most_steps = nest->most_steps};
    const Index *offset = axes_offset(cx, nest->axes);
    Substitution loading = {.cx = cx};
    for (int i = 0; i < passed.count; i++) {
        Buffer *buffer = schedule_add_buffer(s, BUFFER_PRIVATE, passed.at[i]->dtype, nest->most_steps);
        list_push(cx, &first->stores, (Store){buffer, offset, passed.at[i]});
        substitution_replace(&loading, passed.at[i], buffer_load(cx, buffer, offset));
    }
    nest->stores = nest_substitute(&loading, nest)->stores;
    return first;
}

void schedule_shorten_chains(Schedule *s)
{
    Context *cx = s->cx;
    for (int i = 0; i < s->phases.count; i++) {
        Phase *phase = s->phases.at[i];
        NestList nests = {0};
        for (int j = 0; j < phase->nests.count; j++) {
            Nest *nest = phase->nests.at[j], *first;
            int splits = may_split(cx, phase, nest) ? MOST_SPLITS : 0;
            while (splits-- > 0 && (first = split(s, nest)))
                list_push(cx, &nests, first);
            list_push(cx, &nests, nest);
        }
        phase->nests = nests;
    }
}
