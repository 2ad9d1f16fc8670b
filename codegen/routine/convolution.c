/* Plans a convolution: as a matrix product if it is pointwise, else with the cheapest microkernel. */
#include "codegen/routine/convolution.h"

#include "codegen/routine/weights.h"
#include "runtime/routine/geometry.h"

#include <math.h>

enum { INPUT, WEIGHTS };

enum {
    /* More channels than this are read in place only if they are adjacent. */
    STRIDED_CHANNEL_LIMIT = 16,
    TASK_LEAST_LINES = 8,
    TASK_PIXELS_FOR_LARGE_WEIGHTS = 256,
    TASK_LEAST_CYCLES = 1 << 14,
    TASK_PIXEL_LIMIT = 1 << 16
};

static bool convolution_is_tuned(const Stage *stage)
{
    return shape_is_static(stage->routine->operands[WEIGHTS]->shape);
}

static bool is_dense(Context *cx, const View *view)
{
    int inner = view->shape.rank - 1;
    while (inner > 0 && index_is(view->shape.at[inner], 1))
        inner--;
    return view_is_contiguous(view, inner) && view_merges(cx, view, 0, view->shape.rank);
}

static bool convolution_reads(Context *cx, const Routine *routine, int operand, const View *view)
{
    if (index_is(shape_count(cx, view->shape), 0))
        return true;
    if (operand == WEIGHTS)
        return view->packable || is_dense(cx, view);
    return view_is_contiguous(view, -1) ||
           (routine->convolution.groups == 1 &&
            view->shape.at[view->shape.rank - 1]->high <= STRIDED_CHANNEL_LIMIT);
}

static bool convolution_writes(Context *cx, const Routine *routine, const View *view)
{
    (void)cx;
    (void)routine;
    return view_is_contiguous(view, -1);
}

PlannedAxis planned_axis_unit(Context *cx)
{
    const Index *zero = index_int(cx, 0), *one = index_int(cx, 1);
    return (PlannedAxis){one, one, zero, zero, zero, zero, 1, 1, 1};
}

bool planned_axis_is_pointwise(const PlannedAxis *axis)
{
    return axis->taps == 1 && axis->stride == 1 && index_is(axis->before, 0) && axis->size == axis->extent;
}

static void describe_axes(Context *cx, ConvolutionPlan *plan)
{
    const RoutineRequest *request = plan->request;
    const View *input = &request->operands[INPUT];
    for (int a = input->shape.rank - 2; a >= 0; a--) {
        PlannedAxis axis = planned_axis_unit(cx);
        axis.size = input->shape.at[a];
        axis.extent = request->result.shape.at[a];
        axis.input_step = input->steps.at[a];
        axis.result_step = request->result.steps.at[a];
        axis.residual_step = view_step(cx, &request->residual, a);
        if (a > 0) {
            const Window *window = &request->routine->convolution.windows[a - 1];
            axis.taps = request->operands[WEIGHTS].shape.at[a - 1]->constant;
            axis.stride = window->stride;
            axis.dilation = window->dilation;
            axis.before = window->before;
        }
        plan->taps *= axis.taps;
        if (!planned_axis_is_pointwise(&axis) || !index_is(axis.size, 1))
            plan->axes[plan->rank++] = axis;
    }
    while (plan->rank < 2)
        plan->axes[plan->rank++] = planned_axis_unit(cx);
}

ConvolutionPlan convolution_describe(Context *cx, const RoutineRequest *request)
{
    const ConvolutionForm *form = &request->routine->convolution;
    const Shape weights = request->operands[WEIGHTS].shape;
    ConvolutionPlan plan = {.request = request,
                            .target = request->target,
                            .groups = form->groups,
                            .inputs = weights.at[weights.rank - 2]->constant,
                            .outputs = weights.at[weights.rank - 1]->constant / form->groups,
                            .taps = 1,
                            .channel_step = view_step(cx, &request->operands[INPUT], -1),
                            .transposed = form->transposed};
    describe_axes(cx, &plan);
    plan.group_step = index_mul_int(cx, plan.channel_step, plan.groups > 1 ? plan.inputs : 0);
    /* A lone channel may have any step, and this one makes a whole line of taps a single segment. */
    if (plan.inputs == 1)
        plan.channel_step = index_mul_int(cx, plan.axes[0].input_step, plan.axes[0].dilation);
    return plan;
}

static bool is_pointwise(const ConvolutionPlan *plan)
{
    for (int a = 0; a < plan->rank; a++)
        if (!planned_axis_is_pointwise(&plan->axes[a]))
            return false;
    return plan->groups == 1;
}

static RoutineCall choose_product(Context *cx, const RoutineRequest *request)
{
    RoutineRequest *product = arena_copy(cx, request, sizeof *request);
    product->operands[WEIGHTS] = view_last_matrix(&request->operands[WEIGHTS]);
    return product_planner.choose(cx, product);
}

static bool has_sliding_kernel(const ConvolutionPlan *plan)
{
    const PlannedAxis *axis = &plan->axes[0];
    bool listed = false;
#define MATCH_FILTER(t, s) listed |= axis->taps == t && axis->stride == s;
    SLIDING_FILTERS(MATCH_FILTER)
    /* Its order of additions depends on where a line starts. */
    if (plan->request->sums_directly && !index_is_constant(axis->extent))
        return false;
    return listed && axis->dilation == 1 && !plan->transposed && plan->inputs == 1 && plan->outputs == 1 &&
           plan->groups >= plan->target->lanes;
}

/* Whether the inputs of any vector of output channels lie within a vector. */
static bool groups_fit_lanes(const ConvolutionPlan *plan)
{
    const int lanes = plan->target->lanes;
    if (plan->groups == 1 || !plan->inputs || !plan->outputs)
        return false;
    const int64_t more_groups =
        lanes % plan->outputs ? size_parts(lanes - 1, plan->outputs) : lanes / plan->outputs - 1;
    return more_groups * plan->inputs < lanes;
}

/* The outputs in a line that share all their taps. */
static int64_t strip_length(const ConvolutionPlan *plan)
{
    const PlannedAxis *axis = &plan->axes[0];
    const int64_t extent = size_guess(axis->extent);
    if (plan->transposed)
        return size_max(1, extent / axis->stride);
    const int64_t inside =
        size_parts(size_guess(axis->size) - (axis->taps - 1) * axis->dilation, axis->stride);
    return size_max(1, index_is_constant(axis->extent) ? size_min(extent, inside) : extent);
}

static void consider(ConvolutionPlan *plan, Method method, int64_t panel_columns, double pixel_cost)
{
    if (pixel_cost < plan->pixel_cost) {
        plan->method = method;
        plan->panel_columns = panel_columns;
        plan->pixel_cost = pixel_cost;
    }
}

static void choose_method(Context *cx, ConvolutionPlan *plan)
{
    const Target *target = plan->target;
    const bool packable = plan->request->operands[WEIGHTS].packable;
    const int64_t rows = strip_length(plan), outputs = size_max(1, plan->outputs);
    const double depth = (double)(plan->taps * plan->inputs), share = (double)plan->groups / (double)rows;
    const bool one_pixel = rows == 1 && size_guess(plan->axes[1].extent) == 1;
    const int panel = tiles_choose_panel(target, one_pixel ? 1 : size_max(2, rows), outputs);
    plan->pixel_cost = INFINITY;
    consider(plan, packable ? METHOD_PACKED_TILES : METHOD_TILES, panel,
             share * (depth + 2) * tiles_cost(target, rows, outputs, panel));

    if (packable && index_is(plan->channel_step, 1) && outputs < 2 * target->lanes) {
        const PlannedAxis *line = &plan->axes[0];
        const bool joined =
            !plan->transposed && index_is(index_mul_int(cx, line->input_step, line->dilation), plan->inputs);
        const int64_t run = joined ? size_max(1, line->taps) : 1;
        consider(plan, METHOD_DOTS, outputs,
                 share * dots_cost(target, rows, outputs, plan->taps / run, run * plan->inputs));
    }
    if (groups_fit_lanes(plan)) {
        const int64_t vectors = size_parts(plan->groups * plan->outputs, target->lanes);
        const double step = plan->inputs == 1 && plan->outputs == 1 ? 0.6 : 1.8;
        consider(plan, has_sliding_kernel(plan) ? METHOD_SLIDING : METHOD_LANES, vectors * target->lanes,
                 (double)vectors * (depth + 2) * step);
    }
}

/* As for a product, small weights stay in the cache, and large ones are read once for many pixels. */
static void size_tasks(ConvolutionPlan *plan)
{
    const int64_t columns = size_max(1, plan->groups * plan->outputs),
                  depth = size_max(1, plan->taps * plan->inputs);
    const bool lanewise = plan->method == METHOD_LANES || plan->method == METHOD_SLIDING;
    const int64_t width = size_guess(plan->axes[0].extent);
    const bool one_line = index_is(plan->axes[1].extent, 1) || plan->axes[1].taps == 1;
    int64_t pixels =
        size_max(FIRST_CACHE_FLOATS / 2 / columns, (int64_t)(TASK_LEAST_CYCLES / plan->pixel_cost));
    if (!one_line) {
        const int64_t phases = plan->transposed ? plan->axes[1].stride : 1;
        const int64_t lines =
            size_min(TASK_LEAST_LINES * phases, SECOND_CACHE_FLOATS / 4 / (width * columns));
        pixels = size_max(pixels, width * size_max(1, lines));
    }
    plan->task_panels = lanewise ? 1 : plan->groups * size_parts(plan->outputs, plan->panel_columns);
    if (!lanewise && depth * columns > SECOND_CACHE_FLOATS / 3) {
        plan->task_panels = SECOND_CACHE_FLOATS / 8 / (depth * plan->panel_columns);
        pixels = size_max(pixels, TASK_PIXELS_FOR_LARGE_WEIGHTS);
    }
    plan->task_panels = size_max(1, plan->task_panels);
    plan->task_pixels = size_min(TASK_PIXEL_LIMIT, size_max(pixels, 2 * TASK_ROW_GRAIN));
}

static void add_weights(CallBuilder b, const ConvolutionPlan *plan)
{
    const View *weights = &plan->request->operands[WEIGHTS];
    PanelForm form = {1, size_max(1, plan->groups * plan->outputs), 1};
    if (plan->method == METHOD_PACKED_TILES)
        form = (PanelForm){plan->groups, plan->panel_columns, plan->target->lanes};
    else if (plan->method == METHOD_DOTS)
        form = (PanelForm){1, 1, 1};
    if (weights->packable)
        call_packed(b, "weights", weights, weights_pack(b.cx, weights, form));
    else
        call_view(b, "weights", weights);

    b.call->scratch_size = segments_size(plan->taps);
    if (plan->method == METHOD_TILES)
        b.call->scratch_size +=
            plan->task_panels * plan->panel_columns * plan->taps * plan->inputs * (int64_t)sizeof(float);
}

static void add_axis(CallBuilder b, const PlannedAxis *axis)
{
    call_index(b, "size", axis->size);
    call_index(b, "extent", axis->extent);
    call_int(b, "taps", axis->taps);
    call_int(b, "stride", axis->stride);
    call_int(b, "dilation", axis->dilation);
    call_index(b, "before", axis->before);
    call_index(b, "input_step", axis->input_step);
    call_index(b, "result_step", axis->result_step);
    call_index(b, "residual_step", axis->residual_step);
}

void convolution_add_axes(CallBuilder b, const ConvolutionPlan *plan)
{
    call_int(b, "rank", plan->rank);
    for (int a = 0; a < plan->rank; a++)
        add_axis(call_member(b, "axes[%d].", a), &plan->axes[a]);
}

void convolution_add_fields(CallBuilder b, const ConvolutionPlan *plan)
{
    call_view(b, "input", &plan->request->operands[INPUT]);
    add_weights(b, plan);
    call_result(b, plan->request);
    call_int(b, "groups", plan->groups);
    call_int(b, "inputs", plan->inputs);
    call_int(b, "outputs", plan->outputs);
    call_index(b, "group_step", plan->group_step);
    call_index(b, "channel_step", plan->channel_step);
    call_int(b, "method", plan->method);
    call_int(b, "transposed", plan->transposed);
    call_int(b, "panel_columns", plan->panel_columns);
    call_int(b, "task_panels", plan->task_panels);
    call_int(b, "task_pixels", plan->task_pixels);
    convolution_add_axes(b, plan);
}

static RoutineCall convolution_choose(Context *cx, const RoutineRequest *request)
{
    ConvolutionPlan plan = convolution_describe(cx, request);
    if (is_pointwise(&plan))
        return choose_product(cx, request);
    choose_method(cx, &plan);
    size_tasks(&plan);

    RoutineCall call = {.structure = "Convolution", .function = "convolution"};
    if (!winograd_choose(cx, &plan, &call))
        convolution_add_fields((CallBuilder){cx, &call}, &plan);
    return call;
}

const Planner convolution_planner = {.is_tuned = convolution_is_tuned,
                                     .finishes = true,
                                     .reads = convolution_reads,
                                     .writes = convolution_writes,
                                     .choose = convolution_choose};
