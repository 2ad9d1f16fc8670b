/* Joins nests that work row by row into one phase, and cuts each phase into tasks of a few rows. What passes
 * between the nests of a task then stays in cache: this is what makes a softmax or a norm a single pass.
 *
 * The rows are found level by level from the outermost axis. A level is a loop that all the nests can share,
 * since in each step every nest reads from the others only what they wrote in the same step. */
#include "codegen/kernel/schedule.h"

#include <math.h>

enum {
    TASK_ELEMENTS = 16384, /* enough work to hide the cost of starting a task */
    CARRIED_BYTES = 12288, /* what a task's nests pass to each other should fit in a third of L1 */
    LARGE_ROW = 1 << 16,   /* elements past which a row is in no cache worth sharing */
    SPAN_BLOCK = 1024,     /* rows of a task, at least, where spans run along them */
    LINE_BLOCK = 16,       /* the same, where some tensor is contiguous along them */
    GROUP_LIMIT = 48,
    LEVEL_LIMIT = RANK_LIMIT
};

/* How far the levels have come through one nest's axes. */
typedef struct Cursor {
    Nest *nest;
    AccessList accesses;
    int axis;
    const Index *left; /* the part of that axis's extent that no level has taken */
    double weight;     /* the steps in one row */
} Cursor;

typedef struct Rows {
    Context *cx;
    LIST(Cursor) cursors;
    Shape levels;
    int64_t least_block;
} Rows;

static const Index *current_axis(const Cursor *cursor)
{
    return cursor->axis < cursor->nest->axes.count ? cursor->nest->axes.at[cursor->axis] : NULL;
}

static void enter_axis(Cursor *cursor, int axis)
{
    cursor->axis = axis;
    cursor->left = current_axis(cursor) ? index_extent(current_axis(cursor)) : NULL;
}

static double heaviest(const Rows *rows)
{
    double weight = 1;
    for (int i = 0; i < rows->cursors.count; i++)
        weight = fmax(weight, rows->cursors.at[i].weight);
    return weight;
}

/* The extent that is left in one nest and divides what is left in all. */
static const Index *common_extent(const Rows *rows)
{
    const Index *extent = NULL;
    for (int i = 0; i < rows->cursors.count; i++) {
        const Cursor *cursor = &rows->cursors.at[i];
        if (!cursor->left || cursor->nest->ordered || cursor->left->reads_data)
            return NULL;
        if (!extent || index_exact_quotient(rows->cx, extent, cursor->left))
            extent = cursor->left;
    }
    for (int i = 0; i < rows->cursors.count; i++) {
        const Index *times = index_exact_quotient(rows->cx, rows->cursors.at[i].left, extent);
        if (!times || times->high < 0)
            return NULL;
    }
    return extent;
}

static const Index *level_step(Context *cx, const Cursor *cursor, const Index *offset, const Index *extent)
{
    const Index *step = index_step(cx, offset, current_axis(cursor));
    return step ? index_mul(cx, step, index_exact_quotient(cx, cursor->left, extent)) : NULL;
}

/* A load is in bounds in the first and in the last step. So if it moves as far in each step as the dense
 * store does, it stays inside what that step wrote, unless a guard skips it in some. */
static bool reads_own_row(Context *cx, const Cursor *writer, const Cursor *reader, const Index *extent)
{
    const Store *store = &writer->nest->stores.at[0];
    const Index *row_size = level_step(cx, writer, store->offset, extent);
    for (int i = 0; i < reader->accesses.count; i++) {
        const Access *access = &reader->accesses.at[i];
        if (access->buffer != store->buffer)
            continue;
        if (!access->load || store->offset != axes_offset(cx, writer->nest->axes) ||
            axes_count(cx, writer->nest->axes) != store->buffer->count ||
            level_step(cx, reader, access->offset, extent) != row_size ||
            nest_branches_on(cx, reader->nest, current_axis(reader)))
            return false;
    }
    return true;
}

/* Takes a level from the nest. Returns how many of its steps a task needs for the nest to run well. */
static int64_t take_level(Context *cx, Cursor *cursor, const Index *extent)
{
    const Index *axis = current_axis(cursor);
    cursor->weight /= index_estimate(extent);
    cursor->left = index_exact_quotient(cx, cursor->left, extent);
    int64_t needed = axis == cursor->nest->lane ? SPAN_BLOCK : 1;
    for (int i = 0; i < cursor->accesses.count && needed == 1; i++) {
        const Index *step = index_step(cx, cursor->accesses.at[i].offset, axis);
        if (step && index_is(step, 1) &&
            index_estimate(cursor->accesses.at[i].buffer->count) > cursor->weight)
            needed = cursor->weight > SPAN_BLOCK || cursor->nest->summed.count ? 1 : LINE_BLOCK;
        if (step && index_is(step, 1) && cursor->accesses.at[i].load && cursor->nest->lane &&
            variables_have(cursor->accesses.at[i].offset->variables, cursor->nest->lane))
            needed = LINE_BLOCK;
    }
    needed = (int64_t)ceil((double)needed / index_estimate(cursor->left));
    if (index_is(cursor->left, 1))
        enter_axis(cursor, cursor->axis + 1);
    return needed;
}

static bool add_level(Rows *rows)
{
    const Index *extent = common_extent(rows);
    for (int i = 0; extent && i < rows->cursors.count; i++)
        for (int j = i + 1; j < rows->cursors.count; j++)
            if (!reads_own_row(rows->cx, &rows->cursors.at[i], &rows->cursors.at[j], extent))
                return false;
    if (!extent)
        return false;
    double most = heaviest(rows);
    for (int i = 0; i < rows->cursors.count; i++) {
        bool matters = rows->cursors.at[i].weight * 4 > most;
        int64_t needed = take_level(rows->cx, &rows->cursors.at[i], extent);
        if (matters && needed > rows->least_block)
            rows->least_block = needed;
    }
    indices_push(rows->cx, &rows->levels, extent);
    return true;
}

static Rows find_rows(Context *cx, NestList nests)
{
    Rows rows = {cx, .least_block = 1};
    for (int i = 0; i < nests.count; i++) {
        Cursor cursor = {nests.at[i], nest_accesses(cx, nests.at[i]),
                         .weight = axes_estimate(nest_all_axes(cx, nests.at[i]))};
        enter_axis(&cursor, 0);
        list_push(cx, &rows.cursors, cursor);
    }
    double small_enough = nests.count > 1 ? CARRIED_BYTES / sizeof(float) / 2 : TASK_ELEMENTS;
    while (add_level(&rows) && rows.least_block == 1 && heaviest(&rows) > small_enough &&
           rows.levels.rank < LEVEL_LIMIT)
        continue;
    return rows;
}

static bool try_join(Context *cx, Phase *phase, Nest *nest)
{
    if (phase->kind != PHASE_NESTS || phase->nests.count == GROUP_LIMIT)
        return false;
    NestList nests = {0};
    list_push(cx, &nests, nest);
    for (int i = 0; i < phase->nests.count; i++)
        list_push(cx, &nests, phase->nests.at[i]);
    Rows rows = find_rows(cx, nests);
    bool has_many_tasks =
        index_estimate(shape_count(cx, rows.levels)) >= LINE_BLOCK * (double)rows.least_block;
    if (rows.levels.rank == 0 || (heaviest(&rows) * (double)rows.least_block > LARGE_ROW && !has_many_tasks))
        return false;
    phase->nests = nests;
    return true;
}

static bool must_follow(Context *cx, const Phase *phase, const Buffer *written)
{
    BufferList buffers = phase_buffers(cx, phase);
    for (int i = 0; i < buffers.count; i++)
        if (buffers.at[i] == written)
            return true;
    return false;
}

/* Readers come first: a nest joins the first phase that needs it, or the one before, or else goes just ahead.
 * The list is built last phase first. Nothing moves across a phase that is not made of nests. */
static void place_nest(Context *cx, PhaseList *reversed, Phase *phase)
{
    Nest *nest = phase->nests.at[0];
    int ahead = reversed->count;
    while (ahead > 0 && reversed->count - ahead < GROUP_LIMIT &&
           reversed->at[ahead - 1]->kind == PHASE_NESTS &&
           !must_follow(cx, reversed->at[ahead - 1], nest->stores.at[0].buffer))
        ahead--;
    bool is_needed = ahead > 0 && must_follow(cx, reversed->at[ahead - 1], nest->stores.at[0].buffer);
    if ((is_needed && try_join(cx, reversed->at[ahead - 1], nest)) ||
        (ahead < reversed->count && try_join(cx, reversed->at[ahead], nest)))
        return;
    list_push(cx, reversed, phase);
    for (int i = reversed->count - 1; i > ahead; i--)
        reversed->at[i] = reversed->at[i - 1];
    reversed->at[ahead] = phase;
}

/* The rows of one task, preferring a number that divides them all. */
static const Index *block_size(const Rows *rows, const Index *carried_bytes)
{
    Context *cx = rows->cx;
    const Index *extent = rows->levels.at[rows->levels.rank - 1];
    const Index *least = index_int(cx, rows->least_block);
    if (!index_is_constant(carried_bytes))
        return index_max(cx, index_div(cx, index_int(cx, CARRIED_BYTES), carried_bytes), least);
    double wanted =
        fmin(TASK_ELEMENTS / heaviest(rows), CARRIED_BYTES / fmax((double)carried_bytes->constant, 0.5));
    int64_t block = (int64_t)fmax(wanted, (double)rows->least_block);
    block -= block > LINE_BLOCK ? block % LINE_BLOCK : 0;
    if (index_is_constant(extent) && extent->constant <= block + block / 4)
        return extent;
    int64_t unit = block > LINE_BLOCK ? LINE_BLOCK : 1;
    for (int64_t even = block; index_is_constant(extent) && 2 * even > block; even -= unit)
        if (extent->constant % even == 0)
            return index_int(cx, even);
    return index_int(cx, block);
}

/* Expresses a nest's axes by the position in the levels, of which the last runs over the axis `block`. */
static Nest *nest_in_task(const Rows *rows, const Cursor *cursor, Indices position, const Index *block)
{
    Context *cx = rows->cx;
    const Nest *nest = cursor->nest;
    Substitution s = {.cx = cx};
    IndexList axes = axes_of(cx, INDICES(block));
    for (int i = 0, level = 0; i < nest->axes.count; i++) {
        if (level == rows->levels.rank) {
            list_push(cx, &axes, nest->axes.at[i]);
            continue;
        }
        const Index *left = index_extent(nest->axes.at[i]);
        const Index *value = index_int(cx, 0);
        for (; level < rows->levels.rank && !index_is(left, 1); level++) {
            left = index_exact_quotient(cx, left, rows->levels.at[level]);
            value = index_add(cx, value, index_mul(cx, position.at[level], left));
        }
        if (!index_is(left, 1)) {
            list_push(cx, &axes, index_axis(cx, left));
            value = index_add(cx, value, axes.at[axes.count - 1]);
        }
        substitution_bind(&s, nest->axes.at[i], value);
    }
    IndexList summed = {0};
    for (int i = 0; i < nest->summed.count; i++)
        list_push(cx, &summed, substitute_index(&s, nest->summed.at[i]));
    Nest *copy = nest_substitute(&s, nest);
    copy->axes = axes;
    copy->summed = summed;
    return copy;
}

/* sole_phase tells for each buffer the only phase that touches it, if there is such. */
static void cut_into_tasks(Context *cx, Phase *phase, const Map *sole_phase)
{
    Rows rows = find_rows(cx, phase->nests);
    if (rows.levels.rank == 0)
        return;
    int last = rows.levels.rank - 1;
    BufferList carried = {0};
    IndexList row_sizes = {0};
    const Index *carried_bytes = index_int(cx, 0);
    for (int i = 0; i < phase->nests.count; i++) {
        Buffer *buffer = phase->nests.at[i]->stores.at[0].buffer;
        const Index *row_size = index_exact_quotient(cx, buffer->count, shape_count(cx, rows.levels));
        if (buffer->kind != BUFFER_SHARED || map_get(sole_phase, buffer) != phase || !row_size)
            continue;
        list_push(cx, &carried, buffer);
        list_push(cx, &row_sizes, row_size);
        carried_bytes =
            index_add(cx, carried_bytes, index_mul_int(cx, row_size, dtypes[buffer->stage.dtype].size));
    }

    const Index *block = block_size(&rows, carried_bytes);
    Shape tasks = rows.levels;
    tasks.at[last] = index_ceil_div(cx, tasks.at[last], block);
    Indices task = shape_axes(cx, INDICES(shape_count(cx, tasks)));
    phase->task = index_is_constant(task.at[0]) ? NULL : task.at[0];
    Indices start = shape_unflatten(cx, tasks, task.at[0]);
    for (int i = 0; i < last; i++)
        start.at[i] = locals_add(cx, &phase->locals, arena_format(cx, "outer%d", i), start.at[i]);
    start.at[last] = locals_add(cx, &phase->locals, "first", index_mul(cx, start.at[last], block));
    bool is_even = index_is_constant(block) && index_exact_quotient(cx, rows.levels.at[last], block);
    const Index *length =
        is_even ? block : index_min(cx, index_sub(cx, rows.levels.at[last], start.at[last]), block);

    Map starts = {0};
    for (int i = 0; i < carried.count; i++) {
        carried.at[i]->kind = BUFFER_PRIVATE;
        carried.at[i]->count = index_mul(cx, block, row_sizes.at[i]);
        map_put(cx, &starts, carried.at[i],
                index_mul(cx, shape_flatten(cx, rows.levels, start), row_sizes.at[i]));
    }
    for (int i = 0; i < phase->nests.count; i++) {
        const Index *axis = shape_axes(cx, INDICES(length)).at[0];
        Indices position = start;
        position.at[last] = index_add(cx, start.at[last], axis);
        phase->nests.at[i] =
            nest_rebase(cx, nest_in_task(&rows, &rows.cursors.at[i], position, axis), &starts);
    }
}

void schedule_share_rows(Schedule *s)
{
    Context *cx = s->cx;
    PhaseList reversed = {0};
    for (int i = s->phases.count - 1; i >= 0; i--)
        if (s->phases.at[i]->kind == PHASE_NESTS)
            place_nest(cx, &reversed, s->phases.at[i]);
        else
            list_push(cx, &reversed, s->phases.at[i]);

    Map sole_phase = {0};
    s->phases.count = reversed.count;
    for (int i = 0; i < reversed.count; i++) {
        Phase *phase = s->phases.at[i] = reversed.at[reversed.count - 1 - i];
        BufferList buffers = phase_buffers(cx, phase);
        for (int j = 0; j < buffers.count; j++) {
            const void *earlier = map_get(&sole_phase, buffers.at[j]);
            map_put(cx, &sole_phase, buffers.at[j], !earlier || earlier == phase ? (void *)phase : s);
        }
    }
    for (int i = 0; i < s->phases.count; i++)
        if (s->phases.at[i]->kind == PHASE_NESTS)
            cut_into_tasks(cx, s->phases.at[i], &sole_phase);
}
