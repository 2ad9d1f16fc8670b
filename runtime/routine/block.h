/* The microkernels. Each computes a block of a result: any number of rows by a few columns,
 *
 *     result[i][j] = clamp(finish.bias[j] + sum + finish.residual[i][j])
 *
 * where the sum runs over the segments, and over `depth` products in each. A matrix product has one segment
 * and a convolution one for each tap, or line of taps. The residual may be the result itself. Nothing outside
 * the block's own elements is touched, except that tiles read a panel's padding. */
#ifndef RUNTIME_ROUTINE_BLOCK_H
#define RUNTIME_ROUTINE_BLOCK_H

#include "runtime/routine/geometry.h"
#include "runtime/routine/routine.h"
#include "runtime/simd/simd.h"

#include <stddef.h>

typedef struct MatrixBlock {
    const float *left, *right;
    float *result;
    Finish finish;
    int64_t rows, columns, depth;
    int64_t left_row_step, left_depth_step, right_step, result_step, residual_step;
    const Segment *segments;
    int64_t segment_count;
    /* For tiles: NULL, or sums to start from, with rows as long as a panel's. */
    const float *start;
    /* Floats that will be wanted next. Tiles fetch them into the cache, a little at each step. */
    const float *ahead;
    int64_t ahead_count;
} MatrixBlock;

/* Outer products in a tile of registers. right is a panel whose rows are right_step apart, and has at most
 * TILE_WIDTH_LIMIT vectors of columns. */
void block_multiply_tiles(const MatrixBlock *block);
/* The same, one row at a time. */
void block_multiply_rows(const MatrixBlock *block);

/* Inner products, for few columns or few rows. Both operands are contiguous along the depth, and the columns
 * of right are right_step apart. */
void block_multiply_dots(const MatrixBlock *block);

/* Groups of channels side by side in the lanes: each `fan` adjacent columns read their own `depth` adjacent
 * elements of left. first_column is the position of the block in its first group. The rows of right are
 * right_step apart, and the inputs of one vector of columns must fit in one vector. */
void block_multiply_lanes(const MatrixBlock *block, int64_t fan, int64_t first_column);

/* Lines of a depthwise convolution, with each input loaded once for all the taps along the line. */
typedef struct SlidingLines {
    const ConvolutionAxis *axis;
    int64_t first; /* the output at which the block's rows start; left is at input 0 */
    int64_t count, left_step, result_step, residual_step;
} SlidingLines;

/* Needs a filter in SLIDING_FILTERS, less padding than taps at each end, at least SLIDING_LEAST_PIXELS rows
 * and at least a vector of columns. A segment is a line of taps, which are right_step apart. */
void block_slide(const MatrixBlock *block, const SlidingLines *lines);

/* Copies source[depth][columns] into a panel. */
void panel_fill(float *panel, const float *source, int64_t depth, int64_t depth_step, int64_t columns,
                int64_t column_step);

/* The floats in one row of a panel. */
static inline int64_t panel_step(int64_t columns)
{
    return (columns + VECTOR_LANES - 1) & -VECTOR_LANES;
}

/* The same, for the part of the result that starts at a column and at an offset in the residual. */
static inline Finish finish_from(const Finish *finish, int64_t column, int64_t residual_offset)
{
    Finish part = *finish;
    part.bias = finish->bias ? finish->bias + column : NULL;
    part.residual = finish->residual ? finish->residual + residual_offset + column : NULL;
    return part;
}

VECTOR_INLINE vector finish_bias(const Finish *finish, int64_t column, int64_t count)
{
    return finish->bias ? vector_load_up_to(finish->bias + column, count) : vector_zero();
}

VECTOR_INLINE vector finish_clamp(const Finish *finish, vector sum)
{
    if (finish->clamps & CLAMP_LOW)
        sum = vector_max(vector_broadcast(finish->low), sum);
    return finish->clamps & CLAMP_HIGH ? vector_min(vector_broadcast(finish->high), sum) : sum;
}

/* Finishes and stores a tile of sums[rows][vectors] that already hold the bias. Its last vector has `last`
 * lanes. The offsets are those of its first element. */
VECTOR_INLINE void block_store(const MatrixBlock *block, vector *sums, int rows, int vectors, int64_t last,
                               int64_t result_offset, int64_t residual_offset)
{
    if (block->finish.residual) {
        const float *residual = block->finish.residual + residual_offset;
        VECTOR_UNROLL
        for (int i = 0; i < rows; i++, residual += block->residual_step) {
            VECTOR_UNROLL
            for (int j = 0; j < vectors; j++)
                sums[i * vectors + j] +=
                    vector_load_up_to(residual + j * VECTOR_LANES, j == vectors - 1 ? last : VECTOR_LANES);
        }
    }
    if (block->finish.clamps & CLAMP_LOW) {
        VECTOR_UNROLL
        for (int i = 0; i < rows * vectors; i++)
            sums[i] = vector_max(vector_broadcast(block->finish.low), sums[i]);
    }
    if (block->finish.clamps & CLAMP_HIGH) {
        VECTOR_UNROLL
        for (int i = 0; i < rows * vectors; i++)
            sums[i] = vector_min(vector_broadcast(block->finish.high), sums[i]);
    }
    float *result = block->result + result_offset;
    const int64_t step = block->result_step;
    VECTOR_UNROLL
    for (int i = 0; i < rows; i++, result += step) {
        VECTOR_UNROLL
        for (int j = 0; j < vectors; j++)
            vector_store_up_to(result + j * VECTOR_LANES, sums[i * vectors + j],
                               j == vectors - 1 ? last : VECTOR_LANES);
    }
}

#endif
