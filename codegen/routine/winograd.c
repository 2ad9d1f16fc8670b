/* Plans a convolution by Winograd's method, with the tile that a model of its cost favours. */
#include "codegen/routine/convolution.h"

#include "runtime/routine/geometry.h"

#include <math.h>

enum {

    GROUP_LEAST_TILES = 16,
    CHUNK_LIMIT = 128,
    SHORT_CHUNK = 64,
    DILATION_LIMIT = 1 << 10,
    TASK_LEAST_CYCLES = 1 << 16
};

/* The model is rough, and direct convolution is the more accurate. */
static const double required_gain = 1.15;
/* Keeps a layer's error near 3e-6 of its largest output. */
static const double error_growth_limit = 2.6;

typedef struct WinogradPlan {
    int points[2];
    int64_t depth, depth_chunk, panel_columns;
    int64_t tiles, group_tiles, task_bands, task_panels;
    bool gathers, one_group;
    double cost; /* in cycles, for the whole result */
} WinogradPlan;

static int64_t phase_count(const PlannedAxis *axis)
{
    return size_min(axis->stride, axis->taps);
}

static int64_t phase_taps(const PlannedAxis *axis)
{
    return size_parts(axis->taps, axis->stride);
}

static bool is_eligible(const ConvolutionPlan *direct)
{
    if (direct->request->sums_directly || !direct->request->operands[1].packable || direct->groups > 1 ||
        direct->transposed || direct->inputs < 2 || !direct->outputs || direct->taps < 2)
        return false;
    for (int a = 0; a < direct->rank; a++) {
        const PlannedAxis *axis = &direct->axes[a];
        if (a < 2 ? axis->dilation > (axis->stride > 1 ? 1 : DILATION_LIMIT)
                  : !planned_axis_is_pointwise(axis))
            return false;
    }
    return true;
}

static bool size_suits(const PlannedAxis *axis, int points)
{
    const int64_t taps = phase_taps(axis);
    return taps == 1 ? points == 1 : points > taps;
}

/* Rounding error along one axis, as measured against that of six points. */
static double error_growth(const PlannedAxis *axis, int points)
{
    if (points <= 6)
        return points / 6.0;
    return phase_taps(axis) > 3 ? 1.6 : points == 7 ? 2.2 : 2.8;
}

/* The first two axes are tiled, and the rest count images. */
static int64_t image_count(const ConvolutionPlan *direct)
{
    int64_t images = 1;
    for (int a = 2; a < direct->rank; a++)
        images *= index_is_constant(direct->axes[a].extent) ? size_guess(direct->axes[a].extent) : 1;
    return images;
}

/* Weights are transformed again for each group of tiles, so groups are as large as the cache allows. */
static void size_groups(const ConvolutionPlan *direct, WinogradPlan *plan)
{
    int64_t tiles[2];
    for (int a = 0; a < 2; a++) {
        const PlannedAxis *axis = &direct->axes[a];
        tiles[a] =
            winograd_tiles(size_guess(axis->extent), plan->points[a] - phase_taps(axis) + 1, axis->dilation);
    }
    const int64_t tile_floats = plan->points[0] * plan->points[1] * (plan->depth + 3 * direct->target->lanes);
    const int64_t limit =
        size_max(GROUP_LEAST_TILES, size_min(WINOGRAD_GROUP_LIMIT, 3 * SECOND_CACHE_FLOATS / tile_floats));
    const int64_t band_tiles = tiles[0] * direct->axes[1].dilation;
    const int64_t bands = size_parts(tiles[1], direct->axes[1].dilation) * image_count(direct);
    plan->tiles = tiles[0] * tiles[1] * image_count(direct);
    plan->task_bands = size_share(bands, size_max(1, limit / band_tiles), 1);
    const int64_t task_tiles = size_min(plan->tiles, plan->task_bands * band_tiles);
    plan->one_group = task_tiles <= limit;
    plan->group_tiles = size_min(task_tiles, size_share(task_tiles, limit, 1));
}

static double winograd_cost(const ConvolutionPlan *direct, const WinogradPlan *plan)
{
    const int lanes = direct->target->lanes;
    const double points = plan->points[0] * plan->points[1], depth = (double)plan->depth;
    const double chunks = (double)size_parts(plan->depth, plan->depth_chunk);
    const double panels = (double)size_parts(direct->outputs, plan->panel_columns);
    const double input_vectors = (double)size_parts(plan->depth, lanes);
    const double output_vectors = (double)size_parts(direct->outputs, lanes);
    const double step =
        tiles_cost(direct->target, plan->group_tiles, direct->outputs, (int)plan->panel_columns);

    const double products = points * ((depth + 4 * chunks) * step + 30 * chunks * panels);
    const double taps = (double)(phase_taps(&direct->axes[0]) * phase_taps(&direct->axes[1]));
    const double weights = depth * output_vectors * (1.2 * points + 0.9 * taps * plan->points[1]);
    const double inputs =
        3 * points * input_vectors + 100 * chunks + (plan->gathers ? 1.5 * points * depth : 0);
    const double outputs = 3 * points * output_vectors + 100 * panels;
    return (double)plan->tiles * ((products + weights) / (double)plan->group_tiles + inputs + outputs);
}

static WinogradPlan plan_tile(const ConvolutionPlan *direct, int across, int down)
{
    WinogradPlan plan = {.points = {across, down}, .cost = INFINITY};
    if (!size_suits(&direct->axes[0], across) || !size_suits(&direct->axes[1], down) ||
        error_growth(&direct->axes[0], across) * error_growth(&direct->axes[1], down) > error_growth_limit)
        return plan;
    plan.depth = direct->inputs * phase_count(&direct->axes[0]) * phase_count(&direct->axes[1]);
    plan.gathers = plan.depth != direct->inputs || !index_is(direct->channel_step, 1);
    if (plan.gathers && plan.depth > CHUNK_LIMIT)
        return plan;
    size_groups(direct, &plan);
    const int lanes = direct->target->lanes;
    const int64_t chunk = plan.gathers || plan.group_tiles >= GROUP_LEAST_TILES ? CHUNK_LIMIT : SHORT_CHUNK;
    plan.depth_chunk = size_min(size_round_up(plan.depth, lanes), size_share(plan.depth, chunk, lanes));
    plan.panel_columns = tiles_choose_panel(direct->target, size_max(2, plan.group_tiles), direct->outputs);
    plan.cost = winograd_cost(direct, &plan);
    return plan;
}

static WinogradPlan choose_tile(const ConvolutionPlan *direct)
{
#define LIST_SIZE(n) n,
    static const int sizes[] = {WINOGRAD_SIZES(LIST_SIZE)};
    WinogradPlan best = {.cost = INFINITY};
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        for (int j = 0; j < COUNT_OF(sizes); j++) {
            const WinogradPlan plan = plan_tile(direct, sizes[i], sizes[j]);
            best = plan.cost < best.cost ? plan : best;
        }
    }
    return best;
}

/* Splitting the panels gives more tasks. It is free while a task's tiles are one group, which the next task
 * on the thread finds ready. */
static int64_t choose_task_panels(const ConvolutionPlan *direct, const WinogradPlan *plan)
{
    const int64_t panels = size_parts(direct->outputs, plan->panel_columns);
    const int64_t few_tasks = 4;
    if (!index_is_constant(direct->axes[0].extent) || plan->tiles > few_tasks * plan->group_tiles ||
        !plan->one_group)
        return panels;
    const double panel_cycles = plan->cost * (double)plan->group_tiles / (double)(plan->tiles * panels);
    return size_min(panels, (int64_t)ceil(TASK_LEAST_CYCLES / panel_cycles));
}

/* Dynamic sizes may leave too few tiles to pay for transforming the weights. */
static int64_t least_tiles(const ConvolutionPlan *direct, WinogradPlan plan)
{
    const int64_t planned = plan.group_tiles;
    double tile_cost = direct->pixel_cost;
    for (int a = 0; a < 2; a++)
        tile_cost *= (double)(plan.points[a] - phase_taps(&direct->axes[a]) + 1);
    plan.tiles = plan.group_tiles = 1;
    while (plan.group_tiles < planned && winograd_cost(direct, &plan) > tile_cost)
        plan.group_tiles++;
    return plan.group_tiles;
}

/* Tasks are cut along the second axis, so that is where a lone filtered axis goes. */
static void prefer_second_axis(Context *cx, ConvolutionPlan *direct)
{
    if (!planned_axis_is_pointwise(&direct->axes[1]) || direct->rank == CONVOLUTION_AXIS_LIMIT)
        return;
    for (int a = direct->rank++; a > 0; a--)
        direct->axes[a] = direct->axes[a - 1];
    direct->axes[0] = planned_axis_unit(cx);
}

bool winograd_choose(Context *cx, const ConvolutionPlan *original, RoutineCall *call)
{
    if (!is_eligible(original))
        return false;
    ConvolutionPlan direct = *original;
    prefer_second_axis(cx, &direct);
    const WinogradPlan plan = choose_tile(&direct);
    const double pixels =
        (double)size_guess(direct.axes[0].extent) * (double)size_guess(direct.axes[1].extent);
    if (plan.cost * required_gain >= direct.pixel_cost * pixels * (double)image_count(&direct))
        return false;

    *call = (RoutineCall){.structure = "Winograd", .function = "winograd"};
    const CallBuilder b = {cx, call};
    direct.method = METHOD_PACKED_TILES;
    direct.panel_columns = plan.panel_columns;
    convolution_add_fields(call_member(b, "direct."), &direct);
    call_int(b, "points[0]", plan.points[0]);
    call_int(b, "points[1]", plan.points[1]);
    call_int(b, "least_tiles", least_tiles(&direct, plan));
    call_int(b, "group_tiles", plan.group_tiles);
    call_int(b, "depth_chunk", plan.depth_chunk);
    call_int(b, "task_bands", plan.task_bands);
    call_int(b, "task_panels", choose_task_panels(&direct, &plan));
    const WinogradScratch scratch = winograd_scratch(direct.taps, plan.points, plan.group_tiles, plan.depth,
                                                     plan.depth_chunk, plan.panel_columns);
    call->scratch_size = scratch.size * (int64_t)sizeof(float);
    return true;
}
