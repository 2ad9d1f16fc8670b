/* Shapes the nests of each task for printing: nests over the same loops become one, long reductions across
 * the lanes are made to stream, loops are cut at conditions, and spans are assigned. */
#include "codegen/kernel/lanes.h"
#include "codegen/kernel/loops.h"
#include "codegen/kernel/schedule.h"

enum {
    STREAMED_LENGTH = 32, /* from which a reduction across the lanes streams */
    STREAMED_ROWS = 8,    /* rows summed in registers between visits to the partial sums */
    STREAMED_WIDTH = 512, /* partial sums kept side by side */
    EXACT_ENOUGH = 512,   /* visits that a float32 partial sum takes without losing accuracy */
    STORE_LIMIT = 8,
    UNROLLED_SIZE = 100 /* operations that a short reduction may be written out into */
};

static bool should_stream(Context *cx, const Nest *nest)
{
    const Scalar *value = nest->stores.at[0].value;
    return !nest->ordered && nest->stores.count == 1 && nest->summed.count == 0 &&
           value->kind == SCALAR_REDUCE &&
           index_estimate(index_extent(value->position->at[0])) >= STREAMED_LENGTH &&
           nest_is_rectangular(cx, nest);
}

static bool may_merge(Context *cx, const Nest *nest, const Nest *other)
{
    if (nest->ordered || should_stream(cx, nest) || !nest_is_rectangular(cx, nest))
        return false;
    if (nest->summed.count || !other->summed.count)
        return !other->summed.count || nest->summed.count == other->summed.count;
    for (int i = other->axes.count; i < nest->axes.count; i++)
        if (nest_branches_on(cx, nest, nest->axes.at[i]))
            return false;
    for (int i = 0; i < nest->stores.count; i++)
        if (nest->stores.at[i].value->reduces)
            return false;
    return true;
}

/* One nest that does the work of both, with the later one taking the earlier one's values from registers. */
static Nest *merge(Context *cx, const Nest *earlier, const Nest *later)
{
    IndexList loops = nest_loops(cx, earlier);
    IndexList others = nest_loops(cx, later);
    if (loops.count != others.count || earlier->stores.count == STORE_LIMIT ||
        !may_merge(cx, earlier, later) || !may_merge(cx, later, earlier))
        return NULL;
    Substitution renaming = {.cx = cx};
    for (int i = 0; i < loops.count; i++) {
        if (index_extent(loops.at[i]) != index_extent(others.at[i]))
            return NULL;
        substitution_bind(&renaming, others.at[i], loops.at[i]);
    }
    Nest *renamed = nest_substitute(&renaming, later);
    Substitution forwarding = {.cx = cx};
    AccessList accesses = nest_accesses(cx, renamed);
    for (int i = 0; i < accesses.count; i++)
        for (int j = 0; j < earlier->stores.count; j++) {
            const Store *store = &earlier->stores.at[j];
            if (accesses.at[i].buffer != store->buffer)
                continue;
            if (!accesses.at[i].load || store->totals || accesses.at[i].offset != store->offset)
                return NULL;
            substitution_replace(&forwarding, accesses.at[i].load, store->value);
        }

    int outer = earlier->axes.count < later->axes.count ? earlier->axes.count : later->axes.count;
    Nest *merged = NEW(cx, Nest);
    *merged = (Nest){{loops.at, outer}, {loops.at + outer, loops.count - outer}};
    for (int i = 0; i < earlier->stores.count; i++)
        list_push(cx, &merged->stores, earlier->stores.at[i]);
    list_push(cx, &merged->stores, nest_substitute(&forwarding, renamed)->stores.at[0]);
    return merged;
}

static bool depends_on(Context *cx, const Nest *nest, const Nest *earlier)
{
    for (int i = 0; i < earlier->stores.count; i++)
        if (nest_reads(cx, nest, earlier->stores.at[i].buffer))
            return true;
    return false;
}

static void drop_unread_stores(Context *cx, NestList nests, int position)
{
    Nest *nest = nests.at[position];
    int kept = 0;
    for (int i = 0; i < nest->stores.count; i++) {
        bool is_read = nest->stores.at[i].buffer->kind != BUFFER_PRIVATE;
        for (int j = position + 1; j < nests.count && !is_read; j++)
            is_read = nest_reads(cx, nests.at[j], nest->stores.at[i].buffer);
        if (is_read || (kept == 0 && i == nest->stores.count - 1))
            nest->stores.at[kept++] = nest->stores.at[i];
    }
    nest->stores.count = kept;
}

static NestList merge_nests(Context *cx, NestList nests)
{
    NestList merged = {0};
    for (int i = 0; i < nests.count; i++) {
        Nest *both = NULL;
        int j = merged.count - 1;
        while (j >= 0 && !(both = merge(cx, merged.at[j], nests.at[i])) &&
               !depends_on(cx, nests.at[i], merged.at[j]))
            j--;
        if (both)
            merged.at[j] = both;
        else
            list_push(cx, &merged, nests.at[i]);
    }
    for (int i = 0; i < merged.count; i++)
        drop_unread_stores(cx, merged, i);
    return merged;
}

/* The reduction with its outermost axis running over `count` steps of `step`, from `first`. */
static const Scalar *reduce_part(Context *cx, const Scalar *reduction, const Index *first, int64_t step,
                                 const Index *count)
{
    Indices axes = *reduction->position;
    Substitution s = {.cx = cx};
    const Index *axis = index_axis(cx, count);
    substitution_bind(&s, axes.at[0], index_add(cx, first, index_mul_int(cx, axis, step)));
    axes.at[0] = axis;
    return scalar_reduce(cx, reduction->operation, axes, substitute_scalar(&s, reduction->operands[0]));
}

/* Walking down each column would use a sliver of every cache line and add in one long chain. Instead, whole
 * rows are added into partial sums, with several rows side by side where they are narrow. */
static void stream_reduction(Schedule *s, const Phase *phase, const Nest *nest, NestList *nests)
{
    Context *cx = s->cx;
    Store store = nest->stores.at[0];
    const Scalar *reduction = store.value;
    const Index *length = index_extent(reduction->position->at[0]);
    int64_t abreast = 1;
    while ((double)(2 * abreast) * axes_estimate(nest->axes) <= STREAMED_WIDTH &&
           4 * abreast * STREAMED_ROWS <= index_estimate(length))
        abreast *= 2;
    const Index *visits = index_div_int(cx, length, abreast * STREAMED_ROWS);
    bool widens =
        reduction->dtype == DTYPE_FLOAT32 && reduction->operation == OP_ADD && visits->high > EXACT_ENOUGH;
    DType dtype = widens ? DTYPE_FLOAT64 : reduction->dtype;

    const Index *visit = shape_axes(cx, INDICES(visits)).at[0];
    const Index *side = shape_axes(cx, INDICES(index_int(cx, abreast))).at[0];
    IndexList axes = axes_of(cx, INDICES(side));
    for (int i = 0; i < nest->axes.count; i++)
        list_push(cx, &axes, nest->axes.at[i]);
    Store partial = {schedule_add_buffer(s, BUFFER_PRIVATE, dtype, phase_most_steps(cx, phase, axes)),
                     axes_offset(cx, axes), scalar_identity(cx, reduction->operation, dtype)};
    const Scalar *so_far = buffer_load(cx, partial.buffer, partial.offset);
    list_push(cx, nests, nest_create(cx, axes, partial));

    const Index *first = index_add(cx, index_mul_int(cx, visit, abreast * STREAMED_ROWS), side);
    const Scalar *rows = reduce_part(cx, reduction, first, abreast, index_int(cx, STREAMED_ROWS));
    partial.value = scalar_binary(cx, reduction->operation, so_far, scalar_cast(cx, dtype, rows));
    IndexList visiting = axes_of(cx, INDICES(visit));
    for (int i = 0; i < axes.count; i++)
        list_push(cx, &visiting, axes.at[i]);
    list_push(cx, nests, nest_create(cx, visiting, partial));

    const Index *done = index_mul_int(cx, visits, abreast * STREAMED_ROWS);
    const Index *left = index_mod_int(cx, length, abreast * STREAMED_ROWS);
    if (abreast > 1 && left->high >= abreast) {
        const Index *last_rows = index_div_int(cx, left, abreast);
        rows = reduce_part(cx, reduction, index_add(cx, done, side), abreast, last_rows);
        partial.value = scalar_binary(cx, reduction->operation, so_far, scalar_cast(cx, dtype, rows));
        list_push(cx, nests, nest_create(cx, axes, partial));
        done = index_add(cx, done, index_mul_int(cx, last_rows, abreast));
        left = index_mod_int(cx, length, abreast);
    }
    const Scalar *rest = reduce_part(cx, reduction, done, 1, left);
    const Scalar *total =
        scalar_cast(cx, reduction->dtype, scalar_reduce(cx, reduction->operation, INDICES(side), so_far));
    store.value = done == length ? total : scalar_binary(cx, reduction->operation, total, rest);
    list_push(cx, nests, nest_create(cx, nest->axes, store));
}

/* What a written-out reduction would cost in code: too much if it branches or calls for long functions. */
static int64_t code_size(Context *cx, const Scalar *scalar)
{
    ScalarList parts = {0};
    scalar_collect(cx, scalar, &(Map){0}, &parts);
    int64_t size = 0;
    for (int i = 0; i < parts.count; i++) {
        bool is_long = parts.at[i]->kind == SCALAR_GUARD || parts.at[i]->kind == SCALAR_REDUCE ||
                       scalar_is_transcendental(parts.at[i]);
        size += is_long ? UNROLLED_SIZE / 4 : 1;
    }
    return size;
}

static Nest *unroll_short_reductions(Context *cx, Nest *nest)
{
    Substitution unrolling = {.cx = cx};
    ScalarList scalars = nest_scalars(cx, nest);
    for (int i = 0; i < scalars.count; i++) {
        const Scalar *terms = scalars.at[i]->kind == SCALAR_REDUCE && !scalars.at[i]->operands[0]->reduces
                                  ? scalar_unrolled(cx, scalars.at[i], UNROLLED_SIZE / 4)
                                  : NULL;
        if (terms && code_size(cx, terms) <= UNROLLED_SIZE)
            substitution_replace(&unrolling, scalars.at[i], terms);
    }
    return unrolling.done.count ? nest_substitute(&unrolling, nest) : nest;
}

static void add_pieces(Schedule *s, Phase *phase, Nest *whole)
{
    Context *cx = s->cx;
    NestList pieces = {0};
    nest_cut_at_conditions(cx, whole, false, &pieces);
    for (int i = 0; i < pieces.count; i++) {
        Nest *piece = nest_simplify_axes(cx, unroll_short_reductions(cx, pieces.at[i]));
        nest_assign_spans(cx, s->target, piece);
        /* Where the cuts move from task to task, any task may have the largest piece. */
        IndexList loops = nest_loops(cx, piece);
        bool is_fixed = phase_most_steps(cx, phase, loops) == axes_count(cx, loops);
        piece->most_steps = phase_most_steps(cx, phase, is_fixed ? loops : nest_loops(cx, whole));
        list_push(cx, &phase->nests, piece);
    }
}

static void refine(Schedule *s, Phase *phase)
{
    Context *cx = s->cx;
    NestList merged = merge_nests(cx, phase->nests);
    NestList streamed = {0};
    for (int i = 0; i < merged.count; i++)
        if (should_stream(cx, merged.at[i]))
            stream_reduction(s, phase, merged.at[i], &streamed);
        else
            list_push(cx, &streamed, merged.at[i]);

    phase->nests = (NestList){0};
    for (int i = 0; i < streamed.count; i++)
        add_pieces(s, phase, streamed.at[i]);
}

void schedule_refine_nests(Schedule *s)
{
    for (int i = 0; i < s->phases.count; i++)
        refine(s, s->phases.at[i]);
}
