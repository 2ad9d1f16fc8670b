/* Plans a matrix product: folds its batch axes, picks the microkernel, and sizes its tasks for the caches. */
#include "codegen/routine/narrow.h"
#include "codegen/routine/planner.h"
#include "codegen/routine/weights.h"
#include "runtime/routine/geometry.h"
#include "runtime/routine/routine.h"

enum {
    TASK_MOST_ROWS = 20 * TASK_ROW_GRAIN,
    TASK_LEAST_ROWS = 2 * TASK_ROW_GRAIN,
    TASK_LEAST_COLUMNS = 64,
    TASK_LEAST_PRODUCTS = 1 << 17,
    CHUNK_DEPTH = 384,
    ENOUGH_TASKS = 8,
    PAIRING_LEAST_ROWS = 8 * TASK_ROW_GRAIN,
    HALVING_MOST_ROWS = 12 * TASK_ROW_GRAIN,
    HALVING_LEAST_SIDE = 128,
    HALVING_LEAST_WEIGHTS = 1 << 16,
    /* From this many columns, it pays to copy a left operand that is strided along the depth. */
    COPY_LEFT_COLUMNS = 256
};

enum { LEFT, RIGHT, RESULT, RESIDUAL, TENSOR_COUNT };

/* A batch axis or the rows, with the step of each tensor along it. */
typedef struct OuterAxis {
    const Index *count;
    const Index *steps[TENSOR_COUNT];
} OuterAxis;

typedef struct ProductPlan {
    const Target *target;
    OuterAxis axes[RANK_LIMIT]; /* the rows, then the batch from the inside out */
    int axis_count;
    int64_t rows, columns, depth; /* guesses */
    Method method;
    int panel_columns;
    int64_t task_rows, task_columns, depth_chunk;
    bool halves; /* by Strassen's method */
} ProductPlan;

/* The runtime has a step for each of the two innermost batch axes, and one for all the others. */
static bool batch_fits(Context *cx, const View *view)
{
    return view_merges(cx, view, 0, view->shape.rank - 2 - (PRODUCT_BATCH_LIMIT - 1));
}

static bool product_reads(Context *cx, const Routine *routine, int operand, const View *view)
{
    if (routine->form == OPERANDS_NARROW && operand != LEFT)
        return index_is(shape_count(cx, view->shape), 0) || narrow_reads(operand, view);
    const Shape right = routine->operands[RIGHT]->shape;
    const bool wide = size_guess(right.at[right.rank - 1]) >= COPY_LEFT_COLUMNS;
    if (operand == LEFT && wide && !view_is_contiguous(view, -1) &&
        !index_is(shape_count(cx, view->shape), 0))
        return false;
    /* Rows that a copy would join into one matrix may otherwise come one at a time. */
    const int last = view->shape.rank - 1;
    const bool is_scattered = right.rank == 2 && last > 1 &&
                              view->shape.at[last - 1]->low < TASK_LEAST_ROWS &&
                              !view_merges(cx, view, 0, last);
    return batch_fits(cx, view) &&
           !(operand == LEFT && is_scattered && size_guess(right.at[1]) >= TASK_LEAST_COLUMNS);
}

static bool product_writes(Context *cx, const Routine *routine, const View *view)
{
    (void)routine;
    return view_is_contiguous(view, -1) && batch_fits(cx, view);
}

static bool axis_absorbs(Context *cx, OuterAxis *inner, const OuterAxis *outer)
{
    if (index_is(inner->count, 1)) {
        for (int i = 0; i < TENSOR_COUNT; i++)
            inner->steps[i] = outer->steps[i];
    } else if (!index_is(outer->count, 1)) {
        for (int i = 0; i < TENSOR_COUNT; i++)
            if (outer->steps[i] != index_mul(cx, inner->steps[i], inner->count))
                return false;
    }
    inner->count = index_mul(cx, inner->count, outer->count);
    return true;
}

/* Batch axes join the rows where they share the right operand. */
static void fold_axes(Context *cx, const RoutineRequest *request, ProductPlan *plan)
{
    const View *views[TENSOR_COUNT] = {&request->operands[LEFT], &request->operands[RIGHT], &request->result,
                                       &request->residual};
    const Shape shape = request->result.shape;
    for (int axis = shape.rank - 2; axis >= 0; axis--) {
        OuterAxis outer = {shape.at[axis]};
        for (int i = 0; i < TENSOR_COUNT; i++) {
            const bool moves = i != RIGHT || (axis < shape.rank - 2 && views[i]->shape.rank > 2);
            outer.steps[i] = moves ? view_step(cx, views[i], axis) : index_int(cx, 0);
        }
        const bool may_join = plan->axis_count > 1 || (plan->axis_count && index_is(outer.steps[RIGHT], 0));
        if (may_join && axis_absorbs(cx, &plan->axes[plan->axis_count - 1], &outer))
            continue;
        if (plan->axis_count <= PRODUCT_BATCH_LIMIT) {
            plan->axes[plan->axis_count++] = outer;
            continue;
        }
        /* By batch_fits, only an empty tensor gets here, and its steps are never taken. */
        OuterAxis *last = &plan->axes[PRODUCT_BATCH_LIMIT];
        last->count = index_mul(cx, last->count, outer.count);
    }
}

static void choose_method(const RoutineRequest *request, bool packs, ProductPlan *plan)
{
    const View *left = &request->operands[LEFT], *right = &request->operands[RIGHT];
    plan->method = packs ? METHOD_PACKED_TILES : METHOD_TILES;
    plan->panel_columns = tiles_choose_panel(plan->target, plan->rows, plan->columns);
    if (request->routine->form == OPERANDS_NARROW) {
        plan->method = METHOD_WIDENED_TILES;
        if (plan->rows == 1)
            plan->panel_columns = WIDEN_VECTORS * plan->target->lanes;
        return;
    }
    if (!view_is_contiguous(left, -1) || !(packs || view_is_contiguous(right, -2)))
        return;
    const double transposing = packs ? 0 : 4.0 * (double)size_parts(plan->columns, plan->target->lanes);
    const double step =
        tiles_cost(plan->target, plan->rows, plan->columns, plan->panel_columns) + transposing;
    const bool narrow = !packs || plan->columns < 2 * plan->target->lanes;
    if (narrow &&
        dots_cost(plan->target, plan->rows, plan->columns, 1, plan->depth) < step * (double)plan->depth)
        plan->method = METHOD_DOTS;
}

static bool fills_panels(const ProductPlan *plan)
{
    return plan->method == METHOD_TILES || plan->method == METHOD_WIDENED_TILES;
}

/* Small weights stay in the cache while a few rows at a time go past. Large ones are read once for many rows.
 */
static void size_tasks(ProductPlan *plan)
{
    const bool packed = plan->method == METHOD_PACKED_TILES;
    const bool whole_depth = plan->method == METHOD_DOTS || (packed && plan->rows == 1);
    plan->depth_chunk = whole_depth ? INT32_MAX : size_share(plan->depth, CHUNK_DEPTH, plan->target->lanes);
    if (plan->method == METHOD_WIDENED_TILES)
        plan->depth_chunk =
            size_min(plan->depth_chunk, FIRST_CACHE_FLOATS * 3 / 4 / plan->panel_columns / 2 * 2);

    int64_t rows = TASK_MOST_ROWS, columns = plan->columns;
    if (!fills_panels(plan) && plan->depth * plan->columns <= SECOND_CACHE_FLOATS / 4) {
        rows = size_min(FIRST_CACHE_FLOATS / 2 / plan->columns,
                        4 * TASK_LEAST_PRODUCTS / (plan->depth * columns));
        rows = size_max(TASK_LEAST_ROWS, rows);
    } else {
        const int64_t column_products = size_min(rows, plan->rows) * plan->depth;
        columns = size_max(TASK_LEAST_COLUMNS, TASK_LEAST_PRODUCTS / column_products);
    }
    plan->task_rows = size_round_up(rows, TASK_ROW_GRAIN);
    plan->task_columns = size_round_up(columns, plan->panel_columns);
}

static int64_t task_count(const ProductPlan *plan)
{
    int64_t count = size_parts(plan->rows, plan->task_rows) * size_parts(plan->columns, plan->task_columns);
    for (int axis = 1; axis < plan->axis_count && count < ENOUGH_TASKS; axis++)
        count *= size_guess(plan->axes[axis].count);
    return count;
}

/* A thread that takes whole rows finds them in its own cache, where the layer before left them. */
static void pair_rows(ProductPlan *plan)
{
    const int64_t down = size_parts(plan->rows, plan->task_rows);
    if (plan->method == METHOD_PACKED_TILES && down % 2 && down < ENOUGH_TASKS &&
        plan->rows >= PAIRING_LEAST_ROWS * down)
        plan->task_rows = size_round_up(size_parts(plan->rows, down + 1), TASK_ROW_GRAIN);
}

/* Narrower tasks read the left operand more often, which is a small price for keeping threads busy. */
static void spread_tasks(ProductPlan *plan)
{
    while (task_count(plan) < ENOUGH_TASKS && plan->task_columns > plan->panel_columns &&
           size_min(plan->rows, plan->task_rows) * plan->depth * plan->task_columns >
               16 * TASK_LEAST_PRODUCTS)
        plan->task_columns = size_round_up(plan->task_columns / 2, plan->panel_columns);
}

/* Columns beyond the last whole task save nothing, narrow tasks have more overhead, and a few tasks that
 * cannot be paired leave a thread idle. */
static double halving_cost(const ProductPlan *plan)
{
    const int64_t rows = size_min(plan->rows, plan->task_rows) / 2, rest = plan->columns % plan->task_columns;
    const double halved = 7.0 / 8 + 1.5 / (double)plan->task_columns;
    const int64_t tasks = task_count(plan);
    return (halved * tiles_cost(plan->target, rows, plan->columns - rest, plan->panel_columns) +
            tiles_cost(plan->target, rows, rest, plan->panel_columns)) *
           (tasks < ENOUGH_TASKS && tasks % 2 ? 1.03 : 1);
}

static void consider_halving(const View *left, ProductPlan *plan)
{
    const int lanes = plan->target->lanes;
    if (plan->method != METHOD_PACKED_TILES || !view_is_contiguous(left, -1) || plan->depth % 2 ||
        plan->rows < strassen_least_rows(lanes) ||
        size_min(plan->depth, plan->columns) < HALVING_LEAST_SIDE ||
        plan->depth * plan->columns < HALVING_LEAST_WEIGHTS)
        return;
    ProductPlan other = *plan;
    other.halves = true;
    other.task_rows = size_max(HALVING_MOST_ROWS, 2 * strassen_least_rows(lanes) + TASK_ROW_GRAIN);
    other.depth_chunk = size_share(plan->depth / 2, CHUNK_DEPTH, lanes);
    for (int vectors = 2; vectors <= tile_width(target_registers(plan->target)); vectors++) {
        other.panel_columns = vectors * lanes;
        for (other.task_columns = 2 * other.panel_columns; other.task_columns <= HALVING_LEAST_SIDE;
             other.task_columns += 2 * other.panel_columns)
            if (!plan->halves || halving_cost(&other) < halving_cost(plan))
                *plan = other;
    }
}

static bool streams_left(const ProductPlan *plan, const Index *depth)
{
    return plan->method == METHOD_PACKED_TILES && !plan->halves && plan->task_columns >= plan->columns &&
           plan->depth <= plan->depth_chunk && plan->axes[0].steps[LEFT] == depth &&
           plan->rows * plan->depth > SECOND_CACHE_FLOATS / 2;
}

static int64_t scratch_floats(const ProductPlan *plan)
{
    if (plan->halves)
        return plan->task_rows / 2 *
               (STRASSEN_PARTS * plan->task_columns / 2 + 4 * scratch_plane(plan->depth / 2));
    return fills_panels(plan) ? plan->depth_chunk * plan->panel_columns : 0;
}

static void add_right(CallBuilder b, const View *right, bool packs, const ProductPlan *plan)
{
    if (!packs) {
        call_view(b, "right", right);
        call_index(b, "right_depth_step", view_step(b.cx, right, -2));
        call_index(b, "right_column_step", view_step(b.cx, right, -1));
        return;
    }
    const View matrix = view_last_matrix(right);
    PanelForm form = {1, plan->panel_columns, plan->target->lanes};
    if (plan->method == METHOD_DOTS) {
        form = (PanelForm){1, 1, 1};
        call_int(b, "right_depth_step", 1);
        call_index(b, "right_column_step", matrix.shape.at[0]);
    }
    call_packed(b, "right", right,
                plan->halves ? weights_pack_with_sums(b.cx, &matrix, form, plan->task_columns)
                             : weights_pack(b.cx, &matrix, form));
}

static void add_axes(CallBuilder b, const ProductPlan *plan)
{
    call_index(b, "rows", plan->axes[0].count);
    call_index(b, "left_row_step", plan->axes[0].steps[LEFT]);
    call_index(b, "result_step", plan->axes[0].steps[RESULT]);
    call_index(b, "residual_step", plan->axes[0].steps[RESIDUAL]);
    call_int(b, "batch_rank", plan->axis_count - 1);
    for (int axis = 1; axis < plan->axis_count; axis++) {
        static const char *const names[] = {"left_step", "right_step", "result_step", "residual_step"};
        const CallBuilder batch = call_member(b, "batches[%d].", axis - 1);
        call_index(batch, "count", plan->axes[axis].count);
        for (int i = 0; i < TENSOR_COUNT; i++)
            call_index(batch, names[i], plan->axes[axis].steps[i]);
    }
}

static RoutineCall product_choose(Context *cx, const RoutineRequest *request)
{
    const View *left = &request->operands[LEFT], *right = &request->operands[RIGHT];
    const Index *depth = right->shape.at[right->shape.rank - 2],
                *columns = right->shape.at[right->shape.rank - 1];
    ProductPlan plan = {
        .target = request->target, .columns = size_guess(columns), .depth = size_guess(depth)};
    fold_axes(cx, request, &plan);
    plan.rows = size_guess(plan.axes[0].count);
    bool packs = right->packable && !index_is(shape_count(cx, right->shape), 0);
    for (int axis = 1; axis < plan.axis_count; axis++)
        packs &= index_is(plan.axes[axis].steps[RIGHT], 0);
    choose_method(request, packs, &plan);
    size_tasks(&plan);
    pair_rows(&plan);
    spread_tasks(&plan);
    if (!request->sums_directly)
        consider_halving(left, &plan);

    const bool is_row =
        packs && !fills_panels(&plan) && plan.axis_count == 1 && index_is(plan.axes[0].count, 1);
    RoutineCall call = {.structure = "MatrixProduct", .function = is_row ? "row_product" : "product"};
    CallBuilder b = {cx, &call};
    if (plan.halves) {
        call = (RoutineCall){.structure = "Strassen", .function = "strassen"};
        b = call_member(b, "plain.");
    }
    call_view(b, "left", left);
    if (plan.method == METHOD_WIDENED_TILES)
        narrow_add_weights(b, request, plan.panel_columns);
    else
        add_right(b, right, packs, &plan);
    call_result(b, request);
    add_axes(b, &plan);
    call_index(b, "columns", columns);
    call_index(b, "depth", depth);
    call_index(b, "left_depth_step", view_step(cx, left, -1));
    call_int(b, "method", plan.method);
    call_int(b, "panel_columns", plan.panel_columns);
    call_int(b, "task_rows", plan.task_rows);
    call_int(b, "task_columns", plan.task_columns);
    call_int(b, "depth_chunk", plan.depth_chunk);
    call_int(b, "streams_left", streams_left(&plan, depth));
    call.scratch_size = scratch_floats(&plan) * (int64_t)sizeof(float);
    return call;
}

const Planner product_planner = {
    .finishes = true, .reads = product_reads, .writes = product_writes, .choose = product_choose};
