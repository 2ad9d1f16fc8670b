/* A few inner products at once, in vectors that run along the depth. It inlines with a constant shape. */
#ifndef RUNTIME_ROUTINE_DOT_H
#define RUNTIME_ROUTINE_DOT_H

#include "runtime/routine/block.h"

enum { DOT_SUM_LIMIT = 12 };

VECTOR_INLINE void dot_step(const MatrixBlock *block, const float *left, const float *right, int64_t count,
                            vector *sums, int rows, int columns)
{
    vector weights[DOT_WIDTH_LIMIT];
    VECTOR_UNROLL
    for (int j = 0; j < columns; j++)
        weights[j] = vector_load_up_to(right + j * block->right_step, count);
    VECTOR_UNROLL
    for (int i = 0; i < rows; i++) {
        vector elements = vector_load_up_to(left + i * block->left_row_step, count);
        VECTOR_UNROLL
        for (int j = 0; j < columns; j++)
            sums[i * columns + j] = vector_fma(elements, weights[j], sums[i * columns + j]);
    }
}

static inline void dot_store(const MatrixBlock *block, int64_t row, int64_t column, float sum)
{
    const Finish *finish = &block->finish;
    if (finish->bias)
        sum += finish->bias[column];
    if (finish->residual)
        sum += finish->residual[row * block->residual_step + column];
    if (finish->clamps) {
        sum = finish->low > sum ? finish->low : sum;
        sum = finish->high < sum ? finish->high : sum;
    }
    block->result[row * block->result_step + column] = sum;
}

VECTOR_INLINE void dot_tile(const MatrixBlock *block, int64_t row, int64_t column, int rows, int columns)
{
    vector sums[DOT_SUM_LIMIT];
    VECTOR_UNROLL
    for (int i = 0; i < rows * columns; i++)
        sums[i] = vector_zero();
    const int64_t whole = block->depth & -VECTOR_LANES, rest = block->depth & (VECTOR_LANES - 1);
    for (int64_t s = 0; s < block->segment_count; s++) {
        const float *left = block->left + row * block->left_row_step + block->segments[s].left;
        const float *right = block->right + column * block->right_step + block->segments[s].right;
        for (int64_t k = 0; k < whole; k += VECTOR_LANES)
            dot_step(block, left + k, right + k, VECTOR_LANES, sums, rows, columns);
        if (rest)
            dot_step(block, left + whole, right + whole, rest, sums, rows, columns);
    }
    float totals[DOT_SUM_LIMIT];
    VECTOR_UNROLL
    for (int i = 0; i < rows * columns; i++)
        totals[i] = vector_reduce_add(sums[i]);
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++)
            dot_store(block, row + i, column + j, totals[i * columns + j]);
}

#endif
