/* Convolution by Winograd's method: a matrix product for each point of a transformed tile.
 *
 * Weights are transformed as they are needed, a little at a time in the first-level cache. They would be four
 * times as large otherwise, and small maps would wait for memory. It also leaves them at hand for direct
 * convolution, which redoes any task that meets a NaN or an infinity, since the transforms spread those.
 *
 * A stride makes each of its phases a further set of input channels, under a shorter filter. A dilation
 * interleaves tiles. A band is as few whole lines as hold whole tiles, and a task is some bands and panels.
 */
#include "runtime/routine/transforms.h"

enum { UNCACHED_RESULT_FLOATS = 1 << 17 };

typedef struct TileAxis {
    const ConvolutionAxis *axis;
    int points, phases, taps, outputs;
    int64_t tiles;
} TileAxis;

typedef struct WinogradTask {
    const Winograd *call;
    TileAxis axes[2];
    int64_t depth; /* input channels, over all phases */
    int64_t taps;
    WinogradScratch layout;
    float *scratch;
} WinogradTask;

/* A tile's first output on each axis, how many of its outputs exist, and the offsets of its image in the
 * input and of its first output in the result. */
typedef struct TilePlace {
    int64_t origin[2];
    int wanted[2];
    int64_t input, result, residual;
} TilePlace;

static TileAxis tile_axis(const Winograd *call, int a)
{
    const ConvolutionAxis *axis = &call->direct.axes[a];
    TileAxis tiled = {axis, call->points[a], (int)size_min(axis->stride, axis->taps),
                      (int)size_parts(axis->taps, axis->stride)};
    tiled.outputs = tiled.points - tiled.taps + 1;
    tiled.tiles = winograd_tiles(axis->extent, tiled.outputs, axis->dilation);
    return tiled;
}

static TilePlace tile_place(const WinogradTask *task, int64_t tile)
{
    const Convolution *direct = &task->call->direct;
    TilePlace place = {0};
    for (int a = 0; a < 2; tile /= task->axes[a++].tiles) {
        const int64_t position = tile % task->axes[a].tiles, dilation = direct->axes[a].dilation;
        const int64_t phase = dilation > 1 ? position % dilation : 0;
        place.origin[a] = (position - phase) * task->axes[a].outputs + phase;
        const int64_t left = direct->axes[a].extent - place.origin[a];
        place.wanted[a] =
            (int)size_min(task->axes[a].outputs, dilation > 1 ? size_parts(left, dilation) : left);
        place.result += place.origin[a] * direct->axes[a].result_step;
        place.residual += place.origin[a] * direct->axes[a].residual_step;
    }
    for (const ConvolutionAxis *axis = &direct->axes[2]; tile; tile /= axis->extent, axis++) {
        place.input += tile % axis->extent * axis->input_step;
        place.result += tile % axis->extent * axis->result_step;
        place.residual += tile % axis->extent * axis->residual_step;
    }
    return place;
}

/* The points of a tile that lie inside the input, when the first is at `first` and they are `spacing` apart.
 */
static Interval tile_present(const TileAxis *tiled, int64_t first, int64_t spacing)
{
    const int64_t end = first + (tiled->points - 1) * spacing < tiled->axis->size
                            ? tiled->points
                            : size_parts(tiled->axis->size - first, spacing);
    return (Interval){size_min(end, size_parts(-first, spacing)), end};
}

/* A tile's inputs: [y][x][channel] is at x * steps[0] + y * steps[1] + channel. */
typedef struct TilePatch {
    const float *at;
    int64_t steps[2];
    Interval present[2];
} TilePatch;

static TilePatch tile_patch(const WinogradTask *task, const TilePlace *place, const int phase[2])
{
    TilePatch patch = {task->call->direct.input + place->input};
    for (int a = 0; a < 2; a++) {
        const ConvolutionAxis *axis = task->axes[a].axis;
        const int64_t first = place->origin[a] * axis->stride + phase[a] - axis->before;
        patch.at += first * axis->input_step;
        patch.steps[a] = axis->stride * axis->dilation * axis->input_step;
        patch.present[a] = tile_present(&task->axes[a], first, axis->stride * axis->dilation);
    }
    return patch;
}

static void patch_copy_line(const float *from, int64_t from_step, float *to, int64_t to_step,
                            Interval present)
{
    if (present.end - present.begin == WINOGRAD_POINT_LIMIT) {
        VECTOR_UNROLL
        for (int x = 0; x < WINOGRAD_POINT_LIMIT; x++)
            to[x * to_step] = from[x * from_step];
        return;
    }
    for (int64_t x = present.begin; x < present.end; x++)
        to[x * to_step] = from[x * from_step];
}

/* Brings the phases and channels of each point together. The depth is then a single chunk. */
static TilePatch tile_gather(const WinogradTask *task, const TilePlace *place)
{
    const Convolution *direct = &task->call->direct;
    const int across = task->axes[0].points, down = task->axes[1].points;
    const int64_t step = task->call->depth_chunk;
    float *gathered = task->scratch + task->layout.patch, *to = gathered;
    for (int64_t i = 0; i < across * down * step; i += VECTOR_LANES)
        vector_store(gathered + i, vector_zero());
    for (int phase = 0; phase < task->axes[0].phases * task->axes[1].phases; phase++) {
        const TilePatch patch =
            tile_patch(task, place, (int[]){phase % task->axes[0].phases, phase / task->axes[0].phases});
        for (int64_t c = 0; c < direct->inputs; c++, to++)
            for (int64_t y = patch.present[1].begin; y < patch.present[1].end; y++)
                patch_copy_line(patch.at + y * patch.steps[1] + c * direct->channel_step, patch.steps[0],
                                to + y * across * step, step, patch.present[0]);
    }
    return (TilePatch){gathered, {step, across * step}, {{0, across}, {0, down}}};
}

/* Transformed inputs are [chunk][point][tile][channel], in the order in which the products read them. */
static void winograd_prepare_tile(const WinogradTask *task, const TilePlace *place, int64_t slot)
{
    const Convolution *direct = &task->call->direct;

    const bool gathers = task->depth != direct->inputs || direct->channel_step != 1;
    const TilePatch patch = gathers ? tile_gather(task, place) : tile_patch(task, place, (int[]){0, 0});
    const int across = task->axes[0].points, down = task->axes[1].points;
    const int64_t chunk = task->call->depth_chunk, plane = task->layout.input_plane;
    const Interval columns = patch.present[0];
    float *halfway = task->scratch + task->layout.halfway;
    float *to = task->scratch + task->layout.inputs + slot * chunk;
    for (int64_t k = 0; k < task->depth; k += chunk, to += across * down * plane) {
        const int64_t channels = size_min(chunk, task->depth - k), padded = panel_step(channels);
        transform_inputs(down, patch.at + columns.begin * patch.steps[0] + k, patch.steps[0], patch.steps[1],
                         patch.present[1], (Lattice){halfway + columns.begin * chunk, chunk, across * chunk},
                         columns.end - columns.begin, gathers ? padded : channels);
        transform_inputs(across, halfway, across * chunk, chunk, columns,
                         (Lattice){to, across * plane, plane}, down, padded);
    }
}

/* One row of points, for a chunk of the depth. */
static void winograd_prepare_weights(const WinogradTask *task, const float *panel, int64_t step, int64_t k,
                                     int64_t depth, int row)
{
    const int64_t inputs = task->call->direct.inputs;
    const int64_t tap_steps[2] = {inputs * step, inputs * step * task->axes[0].axis->taps};
    float *to = task->scratch + task->layout.weights;
    for (int y = 0; y < task->axes[1].phases; y++) {
        for (int x = 0; x < task->axes[0].phases; x++, to += inputs * step) {
            FilterTaps filter = {panel + k * step, size_min(depth, inputs) * step};
            for (int a = 0; a < 2; a++) {
                const ConvolutionAxis *axis = task->axes[a].axis;
                const int phase = a ? y : x, taps = task->axes[a].taps;
                filter.at += phase * tap_steps[a];
                filter.steps[a] = axis->stride * tap_steps[a];
                filter.taps[a] = taps;
                filter.present[a] = taps - (phase + (taps - 1) * axis->stride >= axis->taps);
            }
            transform_weights(task->call->points, row, &filter, to, task->layout.weight_plane);
        }
    }
}

/* The next chunk of weights is a run for each tap. Each product fetches a slice of one. */
typedef struct WeightsAhead {
    const float *at;
    int64_t tap_step, slice, slices;
} WeightsAhead;

static WeightsAhead winograd_look_ahead(const WinogradTask *task, int64_t column, int64_t k)
{
    const Convolution *direct = &task->call->direct;
    k += task->call->depth_chunk;
    if (k >= task->depth) {
        column += direct->panel_columns;
        k = 0;
    }
    const int64_t slices = task->axes[0].points * task->axes[1].points / task->taps;
    if (column >= direct->outputs || !slices)
        return (WeightsAhead){0};
    const int64_t step = panel_step(size_min(direct->panel_columns, direct->outputs - column));
    return (WeightsAhead){direct->weights + column * task->taps * direct->inputs + k * step,
                          direct->inputs * step,
                          size_min(task->call->depth_chunk, direct->inputs - k) * step / slices, slices};
}

static void winograd_multiply(const WinogradTask *task, int64_t tiles, int64_t column)
{
    const Convolution *direct = &task->call->direct;
    const WinogradScratch *layout = &task->layout;
    const int64_t step = panel_step(size_min(direct->panel_columns, direct->outputs - column));
    const int64_t chunk = task->call->depth_chunk;
    const Segment whole = {0, 0};
    MatrixBlock block = {.left = task->scratch + layout->inputs,
                         .rows = tiles,
                         .columns = step,
                         .left_row_step = chunk,
                         .left_depth_step = 1,
                         .right_step = step,
                         .result_step = step,
                         .segments = &whole,
                         .segment_count = 1};
    for (int64_t k = 0; k < task->depth; k += chunk) {
        const WeightsAhead ahead = winograd_look_ahead(task, column, k);
        int64_t tap = 0, slice = 0;
        block.depth = size_min(chunk, task->depth - k);
        block.result = task->scratch + layout->sums;
        for (int y = 0; y < task->axes[1].points; y++) {
            winograd_prepare_weights(task, direct->weights + column * task->taps * direct->inputs, step, k,
                                     block.depth, y);
            for (int x = 0; x < task->axes[0].points; x++) {
                block.right = task->scratch + layout->weights + x * layout->weight_plane;
                block.start = k ? block.result : NULL;
                block.ahead_count = tap < task->taps ? ahead.slice : 0;
                block.ahead =
                    block.ahead_count ? ahead.at + tap * ahead.tap_step + slice * ahead.slice : NULL;
                block_multiply_tiles(&block);
                block.left += layout->input_plane;
                block.result += layout->sum_plane;
                if (++slice == ahead.slices) {
                    slice = 0;
                    tap++;
                }
            }
        }
    }
}

static void tile_prefetch_outputs(const Convolution *direct, const TilePlace *place, int64_t column)
{
    const ConvolutionAxis *across = &direct->axes[0], *down = &direct->axes[1];
    const int64_t end = size_min(column + direct->panel_columns, direct->outputs);
    for (int64_t y = 0; y < place->wanted[1] * down->dilation; y += down->dilation) {
        for (int64_t x = 0; x < place->wanted[0] * across->dilation; x += across->dilation) {
            const int64_t result = place->result + y * down->result_step + x * across->result_step;
            const int64_t residual = place->residual + y * down->residual_step + x * across->residual_step;
            for (int64_t c = column; c < end; c += CACHE_LINE_BYTES / sizeof(float)) {
                __builtin_prefetch(direct->result + result + c);
                if (direct->finish.residual)
                    __builtin_prefetch(direct->finish.residual + residual + c);
            }
        }
    }
}

/* Returns whether the tile was finite. */
static bool winograd_finish_tile(const WinogradTask *task, const TilePlace *place, int64_t slot,
                                 int64_t column)
{
    const Convolution *direct = &task->call->direct;
    const ConvolutionAxis *x = &direct->axes[0], *y = &direct->axes[1];

    const TileResult to = {
        finish_from(&direct->finish, column, place->residual),
        {direct->result + place->result + column, y->dilation * y->result_step, x->dilation * x->result_step},
        y->dilation * y->residual_step,
        x->dilation * x->residual_step};

    const int64_t columns = size_min(direct->panel_columns, direct->outputs - column);
    const int64_t plane = task->layout.sum_plane, row = task->axes[0].points * plane;
    float *sums = task->scratch + task->layout.sums + slot * panel_step(columns);
    transform_sums(task->axes[1].points, task->axes[1].outputs, place->wanted[1], (Lattice){sums, plane, row},
                   task->axes[0].points, columns);
    return transform_results(task->axes[0].points, task->axes[0].outputs, place->wanted[0],
                             (Lattice){sums, row, plane}, place->wanted[1], columns, &to);
}

/* Tiles go through in groups of a size that scratch can hold. Returns whether all were finite. */
static bool winograd_compute(const WinogradTask *task, Interval tiles, Interval panels, int64_t *prepared)
{
    const Convolution *direct = &task->call->direct;
    const bool large =
        direct->axes[0].extent * direct->axes[1].extent * direct->outputs >= UNCACHED_RESULT_FLOATS;
    const int64_t group = size_share(tiles.end - tiles.begin, task->call->group_tiles, 1);
    for (int64_t first = tiles.begin; first < tiles.end; first += group) {
        const int64_t count = size_min(group, tiles.end - first);
        TilePlace places[WINOGRAD_GROUP_LIMIT];
        for (int64_t slot = 0; slot < count; slot++)
            places[slot] = tile_place(task, first + slot);
        for (int64_t slot = 0; *prepared != first + 1 && slot < count; slot++)
            winograd_prepare_tile(task, &places[slot], slot);
        *prepared = first + 1;
        for (int64_t panel = panels.begin; panel < panels.end; panel++) {
            const int64_t column = panel * direct->panel_columns;
            winograd_multiply(task, count, column);
            for (int64_t slot = 0; slot < count; slot++) {
                if (large)
                    tile_prefetch_outputs(direct, &places[slot], column);
                if (!winograd_finish_tile(task, &places[slot], slot, column))
                    return false;
            }
        }
    }
    return true;
}

typedef struct WinogradSplit {
    int64_t image_bands, bands, panels, panel_sets;
} WinogradSplit;

static WinogradSplit winograd_split(const Winograd *call)
{
    const Convolution *direct = &call->direct;
    const TileAxis height = tile_axis(call, 1);
    WinogradSplit split = {.image_bands = size_parts(height.tiles, height.axis->dilation),
                           .panels = size_parts(direct->outputs, direct->panel_columns)};
    split.bands = direct->axes[0].extent ? split.image_bands : 0;
    for (int a = 2; a < direct->rank; a++)
        split.bands *= direct->axes[a].extent;
    split.panel_sets = size_parts(split.panels, call->task_panels);
    return split;
}

int64_t winograd_tasks(const Winograd *call)
{
    const WinogradSplit split = winograd_split(call);
    return size_parts(split.bands, call->task_bands) * split.panel_sets;
}

Region winograd_task(Winograd *call, int64_t number, char *scratch)
{
    const Convolution *direct = &call->direct;
    WinogradTask task = {call, {tile_axis(call, 0), tile_axis(call, 1)}};
    task.depth = direct->inputs * task.axes[0].phases * task.axes[1].phases;
    task.taps = direct->axes[0].taps * direct->axes[1].taps;
    task.layout = winograd_scratch(task.taps, call->points, call->group_tiles, task.depth, call->depth_chunk,
                                   direct->panel_columns);
    task.scratch = (float *)(void *)scratch;

    const WinogradSplit split = winograd_split(call);
    const TileAxis *height = &task.axes[1];
    const int64_t share = size_share(split.bands, call->task_bands, 1);
    int64_t lines[2], tiles[2];
    for (int end = 0; end < 2; end++) {
        const int64_t band = size_min(split.bands, (number / split.panel_sets + end) * share);
        const int64_t image = band / split.image_bands,
                      row = band % split.image_bands * height->axis->dilation;
        lines[end] = image * height->axis->extent + row * height->outputs;
        tiles[end] = (image * height->tiles + row) * task.axes[0].tiles;
    }
    const int64_t panel = number % split.panel_sets * call->task_panels;
    const ConvolutionPart part = {{lines[0], lines[1]},
                                  {0, direct->axes[0].extent},
                                  {panel, size_min(split.panels, panel + call->task_panels)}};
    if (tiles[1] - tiles[0] < call->least_tiles ||
        !winograd_compute(&task, (Interval){tiles[0], tiles[1]}, part.panels, &call->prepared))
        convolution_compute(direct, &part, scratch);
    return convolution_region(direct, &part);
}
