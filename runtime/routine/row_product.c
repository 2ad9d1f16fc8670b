/* Products of a single row. They stand apart so that a model with a batch of one, which is often small, does
 * not link the many shapes of tile that it would never use. */
#include "runtime/routine/dot.h"
#include "runtime/routine/tile.h"

#define ROW_WIDTHS(X) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8)

#define ROW_FUNCTION(vectors)                                                          \
    static __attribute__((noinline)) void row_tile_##vectors(const MatrixBlock *block) \
    {                                                                                  \
        TileCursor cursor = {0};                                                       \
        tile_repeat(block, &cursor, block->rows, 1, vectors);                          \
    }
ROW_WIDTHS(ROW_FUNCTION)

void block_multiply_rows(const MatrixBlock *block)
{
#define ROW_CASE(vectors)          \
    case vectors:                  \
        row_tile_##vectors(block); \
        break;
    switch (panel_step(block->columns) / VECTOR_LANES) {
        ROW_WIDTHS(ROW_CASE)
    }
}

static void row_multiply_dots(const MatrixBlock *block)
{
    int64_t column = 0;
    for (; column + DOT_WIDTH_LIMIT <= block->columns; column += DOT_WIDTH_LIMIT)
        dot_tile(block, 0, column, 1, DOT_WIDTH_LIMIT);
    for (; column < block->columns; column++)
        dot_tile(block, 0, column, 1, 1);
}

int64_t row_product_tasks(const MatrixProduct *call)
{
    return size_parts(call->columns, call->task_columns);
}

Region row_product_task(const MatrixProduct *call, int64_t number, char *scratch)
{
    (void)scratch;
    const int64_t first = number * call->task_columns;
    const int64_t end = size_min(first + call->task_columns, call->columns);
    const Segment whole = {0, 0};
    MatrixBlock block = {.left = call->left,
                         .rows = 1,
                         .depth = call->depth,
                         .left_depth_step = call->left_depth_step,
                         .segments = &whole,
                         .segment_count = 1};
    for (int64_t column = first; column < end; column += call->panel_columns) {
        block.columns = size_min(call->panel_columns, end - column);
        block.result = call->result + column;
        block.finish = finish_from(&call->finish, column, 0);
        block.right = call->right + column * call->depth;
        block.right_step = call->method == METHOD_DOTS ? call->depth : panel_step(block.columns);
        if (call->method == METHOD_DOTS)
            row_multiply_dots(&block);
        else
            block_multiply_rows(&block);
    }
    return (Region){0, 1, first, end - first};
}
