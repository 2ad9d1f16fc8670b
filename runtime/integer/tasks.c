/* Integer products and convolutions. A task stages the inputs of some pixels as the rows of a matrix, which
 * the next task keeps if it can, and multiplies them by some panels. With a and w for inputs and weights,
 *
 *     sum (a - a0) (w - w0) = sum a w - a0 sum w - w0 sum (a - a0)
 *
 * so the microkernel never sees a zero point. */
#include "runtime/integer/parts.h"

/* A sheet is the pixels that share their weights. */
typedef struct IntegerSplit {
    int64_t sheets, sheet_rows, rows, row_blocks, groups, columns, column_blocks;
} IntegerSplit;

static int64_t integer_panel_columns(void)
{
    return (int64_t)integer_tile_width(VECTOR_REGISTERS) * VECTOR_LANES;
}

static IntegerSplit integer_split(const IntegerConvolution *call)
{
    IntegerSplit split = {.sheets = 1, .sheet_rows = call->axes[0].extent, .groups = 1, .column_blocks = 1};
    for (int a = 1; a < call->rank; a++)
        *(call->batched ? &split.sheets : &split.sheet_rows) *= call->axes[a].extent;
    split.rows = size_share(split.sheet_rows, call->task_rows, INTEGER_TILE_HEIGHT);
    split.row_blocks = size_parts(split.sheet_rows, split.rows);
    if (call->method != INTEGER_DEPTHWISE) {
        split.groups = call->groups;
        split.columns = call->task_panels * integer_panel_columns();
        split.column_blocks = size_parts(call->outputs, split.columns);
    }
    return split;
}

int64_t integer_convolution_tasks(const IntegerConvolution *call)
{
    const IntegerSplit split = integer_split(call);
    return split.sheets * split.row_blocks * split.groups * split.column_blocks;
}

void integer_walk(const IntegerTask *task, bool joins, int64_t weight_step,
                  void (*visit)(const IntegerTask *task, const IntegerRun *run, void *state), void *state)
{
    const IntegerConvolution *call = task->call;
    const ConvolutionAxis *axis = call->axes;
    TapRun runs[CONVOLUTION_AXIS_LIMIT];
    for (int64_t done = 0; done < task->region.rows;) {
        const int64_t first = (task->region.row + done) % axis->extent;
        const Interval pixels = {first, size_min(axis->extent, first + task->region.rows - done)};
        int64_t line = (task->region.row + done) / axis->extent;
        for (int a = 1; a < call->rank; line /= call->axes[a++].extent) {
            const int64_t output = line % call->axes[a].extent;
            runs[a] = run_from(&call->axes[a], call->transposed, output, output + 1);
        }
        for (*runs = run_from(axis, call->transposed, pixels.begin, pixels.end); runs->count;
             *runs = run_after(axis, call->transposed, runs, pixels)) {
            const bool joined =
                joins && runs->tap_step == 1 && runs->spacing * axis->input_step == call->inputs;
            const IntegerRun run = {
                done + runs->first - first,
                runs->step,
                runs->count,
                runs->advance * axis->input_step,
                runs_list_taps(call->axes, runs, call->rank, joined, weight_step, task->segments),
                joined ? runs->taps : 1};
            visit(task, &run, state);
        }
        done += pixels.end - pixels.begin;
    }
}

static const char *integer_panel(const IntegerTask *task, int64_t sheet, int64_t group, Region part,
                                 char *room)
{
    const IntegerConvolution *call = task->call;
    const int64_t depth = task->taps * call->inputs, column_size = integer_column_size(call->method, depth);
    const int64_t padding = size_round_up(call->outputs, VECTOR_LANES) - call->outputs;
    if (call->packed)
        return (const char *)call->weights + (part.column + group * padding) * column_size;
    const int64_t width = size_round_up(part.columns, VECTOR_LANES);
    const uint8_t *source = (const uint8_t *)call->weights + sheet * call->weight_batch_step;
    memset(room, 0, (size_t)(width * column_size));
    integer_panel_add(room, call->method, width, 0,
                      (ByteMatrix){source + part.column * call->weight_column_step, depth, part.columns,
                                   call->weight_depth_step, call->weight_column_step,
                                   call->weights_are_signed});
    return room;
}

static void integer_take_weight_zeros(const IntegerTask *task, Region part, int64_t width,
                                      const uint32_t *row_sums)
{
    for (int64_t j = 0; j < width; j += VECTOR_LANES) {
        uvector zeros = {0};
        for (int lane = 0; lane < VECTOR_LANES && j + lane < part.columns; lane++)
            zeros[lane] = integer_weight_zero(task->call, part.column + j + lane);
        for (int64_t i = 0; i < part.rows; i++) {
            uint32_t *sums = task->sums + i * width + j;
            uvector_store(sums, uvector_load(sums) - zeros * row_sums[i]);
        }
    }
}

static void integer_run_panels(const IntegerTask *task, int64_t sheet, bool is_staged, char *scratch)
{
    const IntegerConvolution *call = task->call;
    const IntegerScratch places =
        integer_scratch(call->method, task->taps, call->inputs, call->task_rows, integer_panel_columns());
    const int64_t group = task->region.column / call->outputs,
                  end = task->region.column + task->region.columns;
    const bool has_weight_zeros = call->weight_zeros || integer_weight_zero(call, 0);
    uint32_t *row_sums = (uint32_t *)(void *)(scratch + places.row_sums);
    if (!is_staged) {
        integer_stage(task, group, scratch + places.staged, places.row_size);
        if (has_weight_zeros)
            integer_sum_rows(task, scratch + places.staged, places.row_size, row_sums);
    }
    IntegerBlock block = {.staged = scratch + places.staged,
                          .sums = task->sums,
                          .rows = task->region.rows,
                          .row_size = places.row_size,
                          .steps = size_parts(task->taps * call->inputs, call->method)};
    for (Region part = task->region; part.column < end; part.column += part.columns) {
        part.columns = size_min(integer_panel_columns(), end - part.column);
        const int64_t width = size_round_up(part.columns, VECTOR_LANES);
        const char *panel = integer_panel(task, sheet, group, part, scratch + places.weights);
        block.weights = panel + width * (int64_t)sizeof(int32_t);
        block.vectors = (int)(width / VECTOR_LANES);
        integer_multiply(call->method, &block);
        if (has_weight_zeros)
            integer_take_weight_zeros(task, part, width, row_sums);
        integer_finish(call, part, task->sums, width, (const uint32_t *)(const void *)panel,
                       task->input_zero - integer_staged_shift(call->method));
    }
}

Region integer_convolution_task(IntegerConvolution *call, int64_t number, char *scratch)
{
    const IntegerSplit split = integer_split(call);
    const int64_t staging = number / split.column_blocks, row_block = staging / split.groups;
    const int64_t sheet = row_block / split.row_blocks, row = row_block % split.row_blocks * split.rows;
    IntegerTask task = {call,
                        {sheet * split.sheet_rows + row, size_min(split.rows, split.sheet_rows - row)},
                        .taps = 1,
                        .input_flip = call->input_is_signed ? BYTE_SIGN : 0,
                        .segments = (Segment *)(void *)scratch};
    for (int a = 0; a < call->rank; a++)
        task.taps *= call->axes[a].taps;
    const int zero = call->input_zero_at ? *(const uint8_t *)call->input_zero_at : call->input_zero;
    task.input_zero = (uint8_t)(zero ^ task.input_flip);

    const int64_t channels = size_round_up(call->groups, VECTOR_LANES);
    const IntegerScratch places = integer_scratch(call->method, task.taps, 1, call->task_rows, channels);
    task.sums = (uint32_t *)(void *)(scratch + places.sums);
    if (call->method == INTEGER_DEPTHWISE) {
        task.region.columns = call->groups;
        integer_depthwise(&task, (uint32_t *)(void *)(scratch + places.weights), channels, call->prepared);
        integer_finish(call, task.region, task.sums, channels, NULL, 0);
    } else {
        const int64_t column = number % split.column_blocks * split.columns;
        task.region.column = staging % split.groups * call->outputs + column;
        task.region.columns = size_min(split.columns, call->outputs - column);
        integer_run_panels(&task, sheet, call->prepared == staging + 1, scratch);
    }
    call->prepared = staging + 1;
    return task.region;
}
