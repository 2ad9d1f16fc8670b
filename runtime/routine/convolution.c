/* Direct convolution, ordinary or transposed, read in place.
 *
 * Each axis of the result is cut into runs of outputs that meet the input at the same taps. A box of such
 * runs is a plain matrix product over those taps alone, so neither padding nor the gaps of a transposed
 * convolution are ever multiplied. Scratch holds a Segment for each tap, then any panels that are packed at
 * run time. */
#include "runtime/routine/direct.h"

/* A rectangle of outputs: a run on each axis, of one output on all but the first two. */
typedef struct TapBox {
    const Convolution *call;
    const ConvolutionPart *part;
    const float *weights;
    Segment *segments;
    int64_t depth; /* of the whole filter */
    TapRun runs[CONVOLUTION_AXIS_LIMIT];
} TapBox;

/* The columns of a panel, and where its weights start in a packed filter. */
typedef struct PanelPlace {
    int64_t group, column, columns, offset;
} PanelPlace;

static bool convolution_is_lanewise(const Convolution *call)
{
    return call->method == METHOD_LANES || call->method == METHOD_SLIDING;
}

static int64_t convolution_panels(const Convolution *call)
{
    if (convolution_is_lanewise(call))
        return size_parts(call->groups * call->outputs, call->panel_columns);
    return call->groups * size_parts(call->outputs, call->panel_columns);
}

static PanelPlace convolution_panel(const Convolution *call, int64_t panel, int64_t depth)
{
    int64_t column = panel * call->panel_columns, group = 0;
    if (convolution_is_lanewise(call))
        return (PanelPlace){column / call->outputs, column,
                            size_min(call->panel_columns, call->groups * call->outputs - column), column};
    if (call->groups > 1) {
        const int64_t panels = size_parts(call->outputs, call->panel_columns);
        group = panel / panels;
        column = panel % panels * call->panel_columns;
    }
    const int64_t padded = call->method == METHOD_DOTS ? call->outputs : panel_step(call->outputs);
    return (PanelPlace){group, group * call->outputs + column,
                        size_min(call->panel_columns, call->outputs - column),
                        (group * padded + column) * depth};
}

static int64_t box_list_taps(const TapBox *box, bool whole_lines, int64_t weight_step)
{
    const Convolution *call = box->call;
    return runs_list_taps(call->axes, box->runs, call->rank, whole_lines, weight_step * call->inputs,
                          box->segments);
}

/* Points the block at the box's first output in a panel. Its rows run along the given axis. */
static void box_aim(const TapBox *box, PanelPlace place, int along, MatrixBlock *block)
{
    const Convolution *call = box->call;
    int64_t result = place.column, residual = 0;
    for (int a = 0; a < call->rank; a++) {
        result += box->runs[a].first * call->axes[a].result_step;
        residual += box->runs[a].first * call->axes[a].residual_step;
    }
    const TapRun *run = &box->runs[along];
    block->left = call->input + place.group * call->group_step;
    block->right = box->weights + place.offset;
    block->result = call->result + result;
    block->finish = finish_from(&call->finish, place.column, residual);
    block->rows = run->count;
    block->columns = place.columns;
    block->left_row_step = run->advance * call->axes[along].input_step;
    block->left_depth_step = call->channel_step;
    block->result_step = run->step * call->axes[along].result_step;
    block->residual_step = run->step * call->axes[along].residual_step;
    block->segments = box->segments;
    block->start = block->ahead = NULL;
    block->ahead_count = 0;
}

/* Between the rows of a filter's weights. */
static int64_t convolution_weight_step(const Convolution *call, int64_t columns)
{
    if (convolution_is_lanewise(call))
        return call->groups * call->outputs;
    return call->method == METHOD_DOTS ? 1 : panel_step(columns);
}

/* Each pixel of a task fetches its share of the next task's weights. */
static void box_look_ahead(TapBox *box, PanelPlace place, MatrixBlock *block, int64_t done)
{
    const Convolution *call = box->call;
    const ConvolutionPart *part = box->part;
    const int64_t pixels = (part->lines.end - part->lines.begin) * (part->pixels.end - part->pixels.begin);
    const int64_t panel_size = call->panel_columns * box->depth, share = size_parts(panel_size, pixels);
    const int64_t offset = place.offset + (part->panels.end - part->panels.begin) * panel_size + done * share;
    if (offset < call->groups * panel_step(call->outputs) * box->depth) {
        block->ahead = box->weights + offset;
        block->ahead_count = block->rows * share;
    }
}

static void box_multiply_strips(const TapBox *box, PanelPlace place, int across, MatrixBlock *block)
{
    const Convolution *call = box->call;
    const TapRun *run = &box->runs[across];
    const ConvolutionAxis *axis = &call->axes[across];
    for (int64_t strip = 0; strip < run->count; strip++) {
        if (convolution_is_lanewise(call))
            block_multiply_lanes(block, call->outputs, place.column - place.group * call->outputs);
        else if (call->method == METHOD_DOTS)
            block_multiply_dots(block);
        else
            block_multiply_tiles(block);
        block->left += run->advance * axis->input_step;
        block->result += run->step * axis->result_step;
        if (block->finish.residual)
            block->finish.residual += run->step * axis->residual_step;
        if (block->ahead)
            block->ahead += block->ahead_count;
    }
}

/* done counts the part's pixels in earlier boxes. */
static void box_multiply(TapBox *box, int64_t done)
{
    const Convolution *call = box->call;
    const TapRun *line = &box->runs[0];
    const int along = line->count < size_min(box->runs[1].count, TILE_HEIGHT_LIMIT);
    const bool contiguous = !convolution_is_lanewise(call) && line->tap_step == 1 &&
                            line->spacing * call->axes[0].input_step == call->inputs * call->channel_step;
    MatrixBlock block;
    block.depth = contiguous ? line->taps * call->inputs : call->inputs;
    int64_t listed_step = 0;
    for (int64_t panel = box->part->panels.begin; panel < box->part->panels.end; panel++) {
        const PanelPlace place = convolution_panel(call, panel, box->depth);
        const int64_t step = convolution_weight_step(call, place.columns);
        if (step != listed_step)
            block.segment_count = box_list_taps(box, contiguous, listed_step = step);
        block.right_step = call->method == METHOD_DOTS ? box->depth : step;
        box_aim(box, place, along, &block);
        if (call->method == METHOD_PACKED_TILES)
            box_look_ahead(box, place, &block, done);
        box_multiply_strips(box, place, !along, &block);
    }
}

static bool convolution_slides(const Convolution *call, Interval pixels)
{
    const ConvolutionAxis *axis = &call->axes[0];
    return call->method == METHOD_SLIDING && pixels.end - pixels.begin >= SLIDING_LEAST_PIXELS &&
           axis->before < axis->taps && (axis->extent - 1) * axis->stride - axis->before < axis->size;
}

static void box_slide(TapBox *box)
{
    const Convolution *call = box->call;
    const Interval pixels = box->part->pixels;
    const ConvolutionAxis *height = &call->axes[1];
    const SlidingLines lines = {&call->axes[0],      pixels.begin,
                                box->runs[1].count,  box->runs[1].advance * height->input_step,
                                height->result_step, height->residual_step};
    box->runs[0] = (TapRun){
        .first = pixels.begin, .count = pixels.end - pixels.begin, .step = 1, .taps = 1, .advance = 1};
    MatrixBlock block;
    block.right_step = call->groups;
    block.segment_count = box_list_taps(box, true, call->groups);
    for (int64_t panel = box->part->panels.begin; panel < box->part->panels.end; panel++) {
        box_aim(box, convolution_panel(call, panel, box->depth), 0, &block);
        block_slide(&block, &lines);
    }
}

static void box_cut_lines(TapBox *box, int64_t *done)
{
    const Convolution *call = box->call;
    const Interval pixels = box->part->pixels;
    if (convolution_slides(call, pixels)) {
        box_slide(box);
        return;
    }
    TapRun *run = &box->runs[0];
    for (*run = run_from(call->axes, call->transposed, pixels.begin, pixels.end); run->count;
         *run = run_after(call->axes, call->transposed, run, pixels)) {
        box_multiply(box, *done);
        *done += run->count * box->runs[1].count;
    }
}

/* Weights that are not constants arrive as a dense matrix. */
static const float *convolution_pack(const TapBox *box, float *panels)
{
    const Convolution *call = box->call;
    const int64_t start = convolution_panel(call, box->part->panels.begin, box->depth).offset;
    for (int64_t panel = box->part->panels.begin; panel < box->part->panels.end; panel++) {
        const PanelPlace place = convolution_panel(call, panel, box->depth);
        panel_fill(panels + (place.offset - start), call->weights + place.column, box->depth,
                   call->groups * call->outputs, place.columns, 1);
    }
    return panels - start;
}

void convolution_compute(const Convolution *call, const ConvolutionPart *part, char *scratch)
{
    int64_t taps = 1, done = 0;
    for (int a = 0; a < call->rank; a++)
        taps *= call->axes[a].taps;
    TapBox box;
    box.call = call;
    box.part = part;
    box.segments = (Segment *)(void *)scratch;
    box.depth = taps * call->inputs;
    box.weights = call->weights;
    if (call->method == METHOD_TILES)
        box.weights = convolution_pack(&box, (float *)(void *)(scratch + segments_size(taps)));

    const ConvolutionAxis *height = &call->axes[1];
    for (int64_t line = part->lines.begin; line < part->lines.end;) {
        int64_t plane = line / height->extent;
        const int64_t first = line % height->extent;
        const Interval rows = {first, size_min(height->extent, first + part->lines.end - line)};
        for (int a = 2; a < call->rank; plane /= call->axes[a++].extent) {
            const int64_t output = plane % call->axes[a].extent;
            box.runs[a] = run_from(&call->axes[a], call->transposed, output, output + 1);
        }
        TapRun *run = &box.runs[1];
        for (*run = run_from(height, call->transposed, rows.begin, rows.end); run->count;
             *run = run_after(height, call->transposed, run, rows))
            box_cut_lines(&box, &done);
        line += rows.end - rows.begin;
    }
}

Region convolution_region(const Convolution *call, const ConvolutionPart *part)
{
    const int64_t width = call->axes[0].extent, first = part->lines.begin * width + part->pixels.begin;
    const int64_t column = convolution_panel(call, part->panels.begin, 0).column;
    const PanelPlace last = convolution_panel(call, part->panels.end - 1, 0);
    return (Region){first, (part->lines.end - 1) * width + part->pixels.end - first, column,
                    last.column + last.columns - column};
}

/* A task has several whole lines or a piece of one, and some of the panels. */
typedef struct ConvolutionSplit {
    int64_t lines, task_lines, pieces, panels, panel_sets;
} ConvolutionSplit;

static ConvolutionSplit convolution_split(const Convolution *call)
{
    const int64_t width = call->axes[0].extent;
    ConvolutionSplit split = {.lines = 1, .pieces = size_parts(width, call->task_pixels)};
    for (int a = 1; a < call->rank; a++)
        split.lines *= call->axes[a].extent;
    split.task_lines = split.pieces == 1 ? size_share(split.lines, call->task_pixels / width, 1) : 1;
    split.panels = convolution_panels(call);
    split.panel_sets = size_parts(split.panels, call->task_panels);
    return split;
}

int64_t convolution_tasks(const Convolution *call)
{
    const ConvolutionSplit split = convolution_split(call);
    return size_parts(split.lines, split.task_lines) * split.pieces * split.panel_sets;
}

Region convolution_task(const Convolution *call, int64_t task, char *scratch)
{
    const ConvolutionSplit split = convolution_split(call);
    const int64_t width = call->axes[0].extent, pixels = size_share(width, call->task_pixels, 1);
    const int64_t panel = task % split.panel_sets * call->task_panels;
    const int64_t pixel = task / split.panel_sets % split.pieces * pixels;
    const int64_t line = task / split.panel_sets / split.pieces * split.task_lines;
    const ConvolutionPart part = {{line, size_min(split.lines, line + split.task_lines)},
                                  {pixel, size_min(width, pixel + pixels)},
                                  {panel, size_min(split.panels, panel + call->task_panels)}};
    convolution_compute(call, &part, scratch);
    return convolution_region(call, &part);
}
