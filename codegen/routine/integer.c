/* Plans a product or convolution of 8-bit operands, and packs its constant weights. */
#include "codegen/routine/convolution.h"
#include "codegen/routine/weights.h"
#include "runtime/integer/panels.h"

enum { INPUT, WEIGHTS, INPUT_ZERO, WEIGHT_ZEROS };

enum {
    STAGED_BYTES = SECOND_CACHE_FLOATS * sizeof(float) / 2,
    /* Weights up to this size stay in the cache from task to task. */
    RESIDENT_BYTES = STAGED_BYTES / 2,
    TASK_LEAST_ROWS = 4 * INTEGER_TILE_HEIGHT,
    TASK_MOST_ROWS = 22 * INTEGER_TILE_HEIGHT,
    TASK_LEAST_COLUMNS = CACHE_LINE_BYTES,
    TASK_LEAST_PRODUCTS = 1 << 19,
    DEPTHWISE_TASK_SUMS = FIRST_CACHE_FLOATS / 2
};

typedef struct IntegerPlan {
    ConvolutionPlan shape;
    IntegerMethod method;
    bool batched, packed;
    int64_t depth, task_rows;
} IntegerPlan;

typedef struct IntegerRecipe {
    WeightMatrix weights;
    IntegerMethod method;
    PanelForm form;
    bool is_signed;
} IntegerRecipe;

static bool is_product(const Routine *routine)
{
    return routine->kind == ROUTINE_PRODUCT;
}

static bool is_depthwise(const Routine *routine)
{
    const Shape weights = routine->operands[WEIGHTS]->shape;
    return !is_product(routine) && routine->convolution.groups > 1 &&
           index_is(weights.at[weights.rank - 2], 1) &&
           index_is(weights.at[weights.rank - 1], routine->convolution.groups);
}

/* Scratch grows with the depth, so that must be known. */
static bool integer_is_tuned(const Stage *stage)
{
    const Shape weights = stage->routine->operands[WEIGHTS]->shape;
    const int first = is_product(stage->routine) ? weights.rank - 2 : 0;
    const Shape known = indices_range(weights, first, weights.rank - is_product(stage->routine));
    for (int axis = 0; axis < known.rank; axis++)
        if (!index_is_constant(known.at[axis]) || index_is(known.at[axis], 0))
            return false;
    return true;
}

static bool integer_reads(Context *cx, const Routine *routine, int operand, const View *view)
{
    const int rank = view->shape.rank;
    if (operand >= INPUT_ZERO || index_is(shape_count(cx, view->shape), 0))
        return true;
    if (is_product(routine))
        return view_merges(cx, view, 0, rank - 2) && (operand == WEIGHTS || view_is_contiguous(view, -1));
    if (operand == INPUT)
        return view_is_contiguous(view, -1);
    if (is_depthwise(routine))
        return view_is_contiguous(view, -1) && view_merges(cx, view, 0, rank - 1);
    return view->packable || view_merges(cx, view, 0, rank - 1);
}

static bool integer_writes(Context *cx, const Routine *routine, const View *view)
{
    (void)routine;
    return view_is_contiguous(view, -1) && view_merges(cx, view, 0, view->shape.rank - 1);
}

/* The one step along the axes before `end`, which merge. */
static const Index *merged_step(Context *cx, const View *view, int end)
{
    while (end > 0 && index_is(view->shape.at[end - 1], 1))
        end--;
    return end ? view->steps.at[end - 1] : index_int(cx, 0);
}

static PlannedAxis plain_axis(Context *cx, const Index *size, const Index *step)
{
    PlannedAxis axis = planned_axis_unit(cx);
    axis.size = axis.extent = size;
    axis.input_step = step;
    return axis;
}

static IntegerPlan describe_product(Context *cx, const RoutineRequest *request)
{
    const View *left = &request->operands[INPUT], *right = &request->operands[WEIGHTS];
    const int rows = left->shape.rank - 2, depth = right->shape.rank - 2;
    const ConvolutionPlan shape = {
        request,
        request->target,
        {plain_axis(cx, left->shape.at[rows], left->steps.at[rows]),
         plain_axis(cx, shape_count(cx, indices_range(left->shape, 0, rows)), merged_step(cx, left, rows))},
        .rank = 2,
        .groups = 1,
        .inputs = right->shape.at[depth]->constant,
        .outputs = size_guess(right->shape.at[depth + 1]),
        .taps = 1};
    return (IntegerPlan){shape, .batched = !index_is(merged_step(cx, right, depth), 0)};
}

/* Small weights stay in the cache while a few rows at a time go past. Large ones are read once for as many
 * rows as the cache holds. */
static void size_tasks(IntegerPlan *plan)
{
    ConvolutionPlan *shape = &plan->shape;
    if (plan->method == INTEGER_DEPTHWISE) {
        shape->panel_columns = size_round_up(shape->groups, shape->target->lanes);
        plan->task_rows = size_round_up(size_parts(DEPTHWISE_TASK_SUMS, shape->groups), INTEGER_TILE_HEIGHT);
        return;
    }
    shape->panel_columns =
        (int64_t)integer_tile_width(target_registers(shape->target)) * shape->target->lanes;
    const int64_t row_size = integer_scratch(plan->method, shape->taps, shape->inputs, 1, 1).row_size;
    const bool resident = plan->packed && plan->depth * shape->outputs <= RESIDENT_BYTES;
    const int64_t room = resident ? FIRST_CACHE_FLOATS * (int64_t)sizeof(float) / 2 : STAGED_BYTES;
    const int64_t least = row_size * TASK_LEAST_ROWS > STAGED_BYTES ? INTEGER_TILE_HEIGHT : TASK_LEAST_ROWS;
    plan->task_rows =
        size_round_up(size_max(least, size_min(TASK_MOST_ROWS, room / row_size)), INTEGER_TILE_HEIGHT);

    int64_t rows = 1;
    for (int a = 0; a < (plan->batched ? 1 : shape->rank); a++)
        rows = size_min(plan->task_rows, rows * size_guess(shape->axes[a].extent));
    const int64_t columns = size_max(TASK_LEAST_COLUMNS, TASK_LEAST_PRODUCTS / (rows * plan->depth));
    shape->task_panels = size_parts(columns, shape->panel_columns);
}

static void fill_panels(const void *argument, void *destination)
{
    const IntegerRecipe *recipe = argument;
    const WeightMatrix *weights = &recipe->weights;
    const int inner = weights->rank - 2;
    const int64_t inputs = weights->shape[inner], outputs = weights->shape[inner + 1] / recipe->form.groups;
    char *panel = destination;
    for (int64_t column = 0; weights->source && column < weights->shape[inner + 1];) {
        const int64_t columns = size_min(recipe->form.columns, outputs - column % outputs);
        const int64_t width = size_round_up(columns, recipe->form.lanes);
        for (int64_t tap = 0; tap * inputs < weights->depth; tap++)
            integer_panel_add(
                panel, recipe->method, width, tap * inputs,
                (ByteMatrix){(const uint8_t *)weights->source + weights_offset(weights, tap, column), inputs,
                             columns, weights->steps[inner], weights->steps[inner + 1], recipe->is_signed});
        panel += width * integer_column_size(recipe->method, weights->depth);
        column += columns;
    }
}

static const Packing *pack(Context *cx, const IntegerPlan *plan)
{
    const ConvolutionPlan *shape = &plan->shape;
    View view = shape->request->operands[WEIGHTS];
    if (is_product(shape->request->routine))
        view = view_last_matrix(&view);
    IntegerRecipe *recipe = NEW(cx, IntegerRecipe);
    *recipe = (IntegerRecipe){weights_matrix(cx, &view), plan->method,
                              (PanelForm){shape->groups, shape->panel_columns, shape->target->lanes},
                              dtypes[view.dtype].is_signed};
    const int64_t columns =
        shape->groups *
        size_round_up(view.shape.at[view.shape.rank - 1]->constant / shape->groups, shape->target->lanes);
    Packing *packing = NEW(cx, Packing);
    *packing =
        (Packing){(size_t)(columns * integer_column_size(plan->method, plan->depth)), fill_panels, recipe,
                  arena_format(cx, "bytes by %d in %" PRId64 " groups %s", plan->method, shape->groups,
                               recipe->weights.name)};
    return packing;
}

static void add_weights(CallBuilder b, const IntegerPlan *plan)
{
    const View *weights = &plan->shape.request->operands[WEIGHTS];
    const int rank = weights->shape.rank;
    call_int(b, "weights_are_signed", dtypes[weights->dtype].is_signed);
    call_int(b, "packed", plan->packed);
    call_int(b, "batched", plan->batched);
    if (plan->packed) {
        call_packed(b, "weights", weights, pack(b.cx, plan));
        return;
    }
    call_view(b, "weights", weights);
    call_index(b, "weight_depth_step", merged_step(b.cx, weights, rank - 1));
    call_index(b, "weight_column_step", weights->steps.at[rank - 1]);
    if (plan->batched)
        call_index(b, "weight_batch_step", merged_step(b.cx, weights, rank - 2));
}

/* Whether the model holds the vector, and its elements are all the same. */
static bool is_uniform(const View *vector, int64_t *value)
{
    for (int64_t i = 0; vector->data && i < vector->shape.at[0]->constant; i++) {
        const int64_t offset = vector->offset->constant + i * vector->steps.at[0]->constant;
        const int64_t element = value_load(vector->dtype, vector->data, offset).integer;
        if (i && element != *value)
            return false;
        *value = element;
    }
    return vector->data != NULL;
}

static void add_zero_points(CallBuilder b, const RoutineRequest *request)
{
    const View *zeros = &request->operands[WEIGHT_ZEROS];
    int64_t zero = request->routine->zero_points[WEIGHTS];
    call_view(b, "input_zero_at", &request->operands[INPUT_ZERO]);
    call_int(b, "input_zero", request->routine->zero_points[INPUT]);
    if (!zeros->buffer || is_uniform(zeros, &zero)) {
        call_int(b, "weight_zero", zero);
        return;
    }
    call_view(b, "weight_zeros", zeros);
    call_index(b, "weight_zero_step", zeros->steps.at[0]);
}

static void add_result(CallBuilder b, const RoutineRequest *request)
{
    const View *result = &request->result;
    const Requantization *r = &request->requantization;
    call_view(b, "result", result);
    call_index(b, "result_step", merged_step(b.cx, result, result->shape.rank - 1));
    b = call_member(b, "finish.");
    call_view(b, "bias", &request->bias);
    if (result->dtype == DTYPE_INT32)
        return;
    call_int(b, "output", result->dtype == DTYPE_FLOAT32 ? INTEGER_TO_FLOATS : INTEGER_TO_BYTES);
    call_view(b, "scales", &r->scales);
    call_index(b, "scale_step", view_step(b.cx, &r->scales, -1));
    if (!r->scales.buffer)
        call_float(b, "scale", r->scale);
    call_view(b, "offsets", &r->offsets);
    call_int(b, "zero", r->zero);
    call_int(b, "low", r->low);
    call_int(b, "high", r->high);
}

static RoutineCall integer_choose(Context *cx, const RoutineRequest *request)
{
    const View *input = &request->operands[INPUT], *weights = &request->operands[WEIGHTS];
    IntegerPlan plan = is_product(request->routine) ? describe_product(cx, request)
                                                    : (IntegerPlan){convolution_describe(cx, request)};
    const ConvolutionPlan *shape = &plan.shape;
    plan.method = is_depthwise(request->routine)   ? INTEGER_DEPTHWISE
                  : request->target->has_byte_dots ? INTEGER_QUADS
                                                   : INTEGER_PAIRS;
    plan.packed = weights->packable && !plan.batched && plan.method != INTEGER_DEPTHWISE;
    plan.depth = shape->taps * shape->inputs;
    size_tasks(&plan);

    RoutineCall call = {.structure = "IntegerConvolution", .function = "integer_convolution"};
    const CallBuilder b = {cx, &call};
    call_view(b, "input", input);
    call_int(b, "input_is_signed", dtypes[input->dtype].is_signed);
    add_weights(b, &plan);
    add_zero_points(b, request);
    add_result(b, request);
    call_int(b, "groups", shape->groups);
    call_int(b, "inputs", shape->inputs);
    call_index(b, "outputs", index_div_int(cx, weights->shape.at[weights->shape.rank - 1], shape->groups));
    call_int(b, "method", plan.method);
    call_int(b, "task_rows", plan.task_rows);
    call_int(b, "task_panels", shape->task_panels);
    call_int(b, "transposed", shape->transposed);
    convolution_add_axes(b, shape);
    call.scratch_size =
        integer_scratch(plan.method, shape->taps, shape->inputs, plan.task_rows, shape->panel_columns).size;
    return call;
}

const Planner integer_planner = {.is_tuned = integer_is_tuned,
                                 .finishes = true,
                                 .reads = integer_reads,
                                 .writes = integer_writes,
                                 .choose = integer_choose};
