/* Matrix products. A task is a rectangle of one result matrix. It takes the depth a chunk at a time, so that
 * the left operand stays in the second-level cache while panels of the right one pass through the first. */
#include "runtime/routine/product.h"

/* Up to this many rows, copying a strided panel costs more than reading it where it lies. */
enum { PRODUCT_IN_PLACE_ROWS = 12 };

int64_t product_tasks(const MatrixProduct *call)
{
    int64_t tasks = size_parts(call->rows, call->task_rows) * size_parts(call->columns, call->task_columns);
    for (int axis = 0; axis < call->batch_rank; axis++)
        tasks *= call->batches[axis].count;
    return tasks;
}

ProductTask product_locate(const MatrixProduct *call, int64_t number)
{
    const int64_t rows = size_share(call->rows, call->task_rows, TASK_ROW_GRAIN);
    int64_t batch = 0, row = 0, column = 0;
    if (number) {
        const int64_t across = size_parts(call->columns, call->task_columns);
        const int64_t down = size_parts(call->rows, call->task_rows);
        column = number % across * call->task_columns;
        row = number / across % down * rows;
        batch = number / across / down;
    }
    ProductTask task = {
        .region = {batch * call->rows + row, size_min(rows, call->rows - row), column,
                   size_min(call->task_columns, call->columns - column)},
        .left = call->left + row * call->left_row_step,
        .right = call->right,
        .result = call->result + row * call->result_step,
        .residual_offset = row * call->residual_step,
    };
    for (const ProductBatch *axis = call->batches; batch; batch /= axis->count, axis++) {
        const int64_t position = batch % axis->count;
        task.left += position * axis->left_step;
        task.right += position * axis->right_step;
        task.result += position * axis->result_step;
        task.residual_offset += position * axis->residual_step;
    }
    return task;
}

static const float *product_panel(const MatrixProduct *call, int64_t k, int64_t column, int64_t *step)
{
    *step = panel_step(size_min(call->panel_columns, call->columns - column));
    return call->right + column * call->depth + k * *step;
}

/* After a panel's chunk comes the next panel's, then the next chunk of the first panel, then the next task.
 */
static void product_look_ahead(const MatrixProduct *call, Region region, int64_t k, int64_t column,
                               MatrixBlock *block)
{
    column += block->columns;
    if (column == region.column + region.columns) {
        k += block->depth;
        if (k < call->depth)
            column = region.column;
        else
            k = 0;
    }
    block->ahead_count = 0;
    if (column < call->columns) {
        int64_t step;
        block->ahead = product_panel(call, k, column, &step);
        block->ahead_count = step * size_min(call->depth_chunk, call->depth - k);
    }
}

/* Each panel fetches its share of the next task's rows. */
static void product_look_below(const MatrixProduct *call, const ProductTask *task, int64_t column,
                               MatrixBlock *block)
{
    const int64_t size = block->rows * call->left_row_step, share = size_parts(size, call->columns);
    block->ahead = task->left + size + column * share;
    block->ahead_count = block->columns * share;
}

static void product_strided_panel(const MatrixProduct *call, const float *source, float *panel,
                                  MatrixBlock *block)
{
    if (call->right_column_step == 1 && block->rows <= PRODUCT_IN_PLACE_ROWS &&
        block->columns % VECTOR_LANES == 0) {
        block->right = source;
        block->right_step = call->right_depth_step;
        return;
    }
    panel_fill(panel, source, block->depth, call->right_depth_step, block->columns, call->right_column_step);
    block->right = panel;
    block->right_step = panel_step(block->columns);
}

/* The first chunk brings in the bias and the residual, later ones add to the result, and the last clamps. */
static void product_chunk(const MatrixProduct *call, const ProductTask *task, int64_t k, MatrixBlock *block,
                          float *panel)
{
    const int64_t end = task->region.column + task->region.columns;
    block->left = task->left + k * call->left_depth_step;
    block->depth = size_min(call->depth_chunk, call->depth - k);
    block->residual_step = k ? call->result_step : call->residual_step;
    for (int64_t column = task->region.column; column < end; column += call->panel_columns) {
        block->columns = size_min(call->panel_columns, end - column);
        block->result = task->result + column;
        block->finish = finish_from(&call->finish, column, task->residual_offset);
        if (k + block->depth < call->depth)
            block->finish.clamps = 0;
        if (k) {
            block->finish.bias = NULL;
            block->finish.residual = block->result;
        }
        if (call->method == METHOD_PACKED_TILES) {
            block->right = product_panel(call, k, column, &block->right_step);
            if (call->streams_left)
                product_look_below(call, task, column, block);
            else
                product_look_ahead(call, task->region, k, column, block);
            block_multiply_tiles(block);
            continue;
        }
        if (call->method == METHOD_WIDENED_TILES) {
            product_multiply_narrow(call, k, column, panel, block);
            continue;
        }
        const float *source = task->right + k * call->right_depth_step + column * call->right_column_step;
        if (call->method == METHOD_DOTS) {
            block->right = source;
            block->right_step = call->right_column_step;
            block_multiply_dots(block);
        } else {
            product_strided_panel(call, source, panel, block);
            block_multiply_tiles(block);
        }
    }
}

Region product_task(const MatrixProduct *call, int64_t number, char *scratch)
{
    const ProductTask task = product_locate(call, number);
    const Segment whole = {0, 0};
    MatrixBlock block;
    block.rows = task.region.rows;
    block.left_row_step = call->left_row_step;
    block.left_depth_step = call->left_depth_step;
    block.result_step = call->result_step;
    block.segments = &whole;
    block.segment_count = 1;
    block.start = NULL;
    block.ahead_count = 0;
    int64_t k = 0;
    do {
        product_chunk(call, &task, k, &block, (float *)(void *)scratch);
        k += call->depth_chunk;
    } while (k < call->depth);
    return task.region;
}
