/* Brings each nest into the form that phases are joined in: a reduction has a nest to itself, axes are
 * simplified, and it is settled whether a reduction runs along the lanes or across them. */
#include "codegen/kernel/lanes.h"
#include "codegen/kernel/loops.h"
#include "codegen/kernel/schedule.h"

enum { INTERLEAVED_LIMIT = 16, SHORTEST_TABLE = 8, TABLE_REUSE = 2 };

static void prepare(Schedule *s, Nest *nest, PhaseList *phases);

/* An axis must not be a loop of one nest and bound by a reduction in another, since the two may be merged. */
static Nest *with_new_axes(Context *cx, const Nest *nest)
{
    Substitution renaming = {.cx = cx};
    IndexList axes = {0};
    for (int i = 0; i < nest->axes.count; i++) {
        list_push(cx, &axes, index_axis(cx, substitute_index(&renaming, index_extent(nest->axes.at[i]))));
        substitution_bind(&renaming, nest->axes.at[i], axes.at[i]);
    }
    Nest *copy = nest_substitute(&renaming, nest);
    copy->axes = axes;
    return copy;
}

/* Stores a part of the nest's value ahead of it, over those of the axes that it depends on. Returns the load
 * that replaces it. */
static const Scalar *store_ahead(Schedule *s, const Scalar *part, IndexList axes, Substitution *replacing,
                                 PhaseList *phases)
{
    Context *cx = s->cx;
    IndexList own = {0};
    for (int i = 0; i < axes.count; i++)
        if (variables_have(part->variables, axes.at[i]))
            list_push(cx, &own, axes.at[i]);
    Store store = {schedule_add_buffer(s, BUFFER_SHARED, part->dtype, axes_count(cx, own)),
                   axes_offset(cx, own), part};
    prepare(s, with_new_axes(cx, nest_create(cx, own, store)), phases);
    const Scalar *stored = buffer_load(cx, store.buffer, store.offset);
    substitution_replace(replacing, part, stored);
    return stored;
}

static void lift_reductions(Schedule *s, const Nest *nest, const Scalar *scalar, Substitution *replacing,
                            Map *seen, PhaseList *phases)
{
    if (!scalar->reduces || scalar->kind == SCALAR_GUARD || map_get(seen, scalar))
        return;
    map_put(s->cx, seen, scalar, scalar);
    if (scalar->kind == SCALAR_REDUCE)
        store_ahead(s, scalar, nest->axes, replacing, phases);
    for (int i = 0; scalar->kind != SCALAR_REDUCE && i < scalar->operand_count; i++)
        lift_reductions(s, nest, scalar->operands[i], replacing, seen, phases);
}

static Nest *stage_scattered_loads(Schedule *s, Nest *nest, const Index *lane, PhaseList *phases)
{
    Context *cx = s->cx;
    IndexList axes = axes_replace(cx, nest_all_axes(cx, nest), lane, (Indices){0});
    list_push(cx, &axes, lane);
    Substitution replacing = {.cx = cx};
    AccessList accesses = nest_accesses(cx, nest);
    for (int i = 0; i < accesses.count; i++)
        if (accesses.at[i].load && nest_should_stage(cx, nest, accesses.at[i].load, lane))
            store_ahead(s, accesses.at[i].load, axes, &replacing, phases);
    return replacing.done.count ? nest_substitute(&replacing, nest) : nest;
}

/* The parts of a nest's offsets that come from data, as they are moved into tables. */
typedef struct Tabulation {
    Schedule *s;
    const Nest *nest;
    IndexList axes;
    PhaseList *phases;
    Substitution tables; /* from a part to its entry */
    Map taken;           /* the scalars in those parts */
} Tabulation;

static bool is_worth_a_table(Context *cx, const Tabulation *t, const Index *part)
{
    double entries = 1;
    for (int i = 0; i < t->axes.count; i++)
        if (variables_have(part->variables, t->axes.at[i]))
            entries *= index_estimate(index_extent(t->axes.at[i]));
    return !index_is_lookup(part) && entries >= SHORTEST_TABLE &&
           TABLE_REUSE * entries <= axes_estimate(t->axes) &&
           !scalar_reads(cx, scalar_index(cx, part), t->nest->stores.at[0].buffer, NULL);
}

static bool have_same_axes(IndexList axes, const Index *a, const Index *b)
{
    for (int i = 0; i < axes.count; i++)
        if (variables_have(a->variables, axes.at[i]) != variables_have(b->variables, axes.at[i]))
            return false;
    return true;
}

/* The terms that read data get one table for each set of axes among them. */
static const Index *tabulate_offset(Tabulation *t, const Index *offset)
{
    Context *cx = t->s->cx;
    IndexList parts = {0};
    for (int i = 0; i < offset->term_count; i++) {
        const Index *term = index_of_term(cx, offset->terms[i]);
        int j = 0;
        while (j < parts.count && !have_same_axes(t->axes, parts.at[j], term))
            j++;
        if (term->reads_data && j < parts.count)
            parts.at[j] = index_add(cx, parts.at[j], term);
        else if (term->reads_data)
            list_push(cx, &parts, term);
    }
    for (int i = 0; i < parts.count; i++) {
        if (!is_worth_a_table(cx, t, parts.at[i]))
            continue;
        const Scalar *part = scalar_index(cx, parts.at[i]);
        const Scalar *entry = map_get(&t->tables.done, part);
        entry = entry ? entry : store_ahead(t->s, part, t->axes, &t->tables, t->phases);
        load_buffer(entry)->stage.holds_subscripts = true;
        index_collect(cx, parts.at[i], &t->taken, &(ScalarList){0});
        offset = index_add(cx, index_sub(cx, offset, parts.at[i]), index_of_scalar(cx, entry));
    }
    return offset;
}

/* Offsets that serve several elements each are computed ahead, so that a gather or scatter only looks them
 * up. */
static Nest *tabulate_offsets(Schedule *s, Nest *nest, PhaseList *phases)
{
    Context *cx = s->cx;
    if (nest->when || nest_has_guards(cx, nest) || !nest_is_rectangular(cx, nest))
        return nest;
    Tabulation t = {s, nest, nest_all_axes(cx, nest), phases, {.cx = cx}};
    Substitution replacing = {.cx = cx};
    const Index *stored = tabulate_offset(&t, nest->stores.at[0].offset);
    AccessList accesses = nest_accesses(cx, nest);
    for (int i = accesses.count - 1; i >= 0; i--) {
        const Access *access = &accesses.at[i];
        if (access->load && access->offset->reads_data && !map_get(&t.taken, access->load))
            substitution_replace(&replacing, access->load,
                                 buffer_load(cx, access->buffer, tabulate_offset(&t, access->offset)));
    }
    if (t.tables.done.count == 0)
        return nest;
    nest = nest_substitute(&replacing, nest);
    nest->stores.at[0].offset = stored;
    return nest_simplify_axes(cx, nest);
}

/* Where a few planes are taken from interleaved elements, as with the channels of an image, tasks should cut
 * the long axis and take all the planes, so that the source is read once. */
static void put_short_axis_inside(Context *cx, Nest *nest)
{
    int last = nest->axes.count - 1;
    if (nest->ordered || last < 1 || nest->lane != nest->axes.at[last] || !nest_is_rectangular(cx, nest))
        return;
    const Index *planes = nest->axes.at[last - 1];
    AccessList accesses = nest_accesses(cx, nest);
    for (int i = 0; i < accesses.count && index_extent(planes)->high <= INTERLEAVED_LIMIT; i++)
        if (index_step(cx, accesses.at[i].offset, nest->lane) == index_extent(planes)) {
            nest->axes = axes_replace(cx, nest->axes, planes, (Indices){0});
            list_push(cx, &nest->axes, planes);
            return;
        }
}

static void prepare(Schedule *s, Nest *nest, PhaseList *phases)
{
    Context *cx = s->cx;
    const Scalar *value = nest->stores.at[0].value;
    if (!nest->ordered && value->reduces && value->kind != SCALAR_REDUCE) {
        Substitution replacing = {.cx = cx};
        lift_reductions(s, nest, value, &replacing, &(Map){0}, phases);
        nest = nest_substitute(&replacing, nest);
    }
    nest = tabulate_offsets(s, nest_simplify_axes(cx, nest_open_reduction(cx, nest)), phases);
    const Index *lane = nest_best_lane(cx, s->target, nest, LANE_ANYWHERE);
    if (lane)
        nest = stage_scattered_loads(s, nest, lane, phases);
    if (!lane || !axes_have(nest->summed, lane)) {
        nest = nest_close_reduction(cx, nest);
    } else if (nest_branches_on(cx, nest, lane) && !nest->stores.at[0].value->reduces &&
               nest_is_rectangular(cx, nest)) {
        /* Only a nest's own axes can be cut at conditions. */
        Substitution replacing = {.cx = cx};
        store_ahead(s, nest->stores.at[0].value, nest_all_axes(cx, nest), &replacing, phases);
        nest = nest_substitute(&replacing, nest);
    }
    nest->lane = lane;
    put_short_axis_inside(cx, nest);
    list_push(cx, phases, phase_of_nest(cx, nest));
}

void schedule_prepare_nests(Schedule *s)
{
    Context *cx = s->cx;
    Map touches = {0};
    Map touched_again = {0};
    for (int i = 0; i < s->phases.count; i++) {
        BufferList buffers = phase_buffers(cx, s->phases.at[i]);
        for (int j = 0; j < buffers.count; j++)
            map_put(cx, map_get(&touches, buffers.at[j]) ? &touched_again : &touches, buffers.at[j], s);
    }

    PhaseList phases = {0};
    for (int i = 0; i < s->phases.count; i++) {
        Phase *phase = s->phases.at[i];
        if (phase->kind != PHASE_NESTS) {
            list_push(cx, &phases, phase);
            continue;
        }
        /* The parts of a result that is joined along its outermost axis have nothing to share. */
        NestList pieces = {0};
        if (map_get(&touched_again, phase->nests.at[0]->stores.at[0].buffer))
            pieces = phase->nests;
        else
            nest_cut_at_conditions(cx, phase->nests.at[0], true, &pieces);
        for (int j = 0; j < pieces.count; j++)
            prepare(s, pieces.at[j], &phases);
    }
    s->phases = phases;
}
