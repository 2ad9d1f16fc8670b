/* A tile of sums in registers, to which each step adds an outer product. It inlines with a constant shape. */
#ifndef RUNTIME_ROUTINE_TILE_H
#define RUNTIME_ROUTINE_TILE_H

#include "runtime/routine/block.h"

enum { TILE_SUM_LIMIT = 32 };

/* Where a block has got to. */
typedef struct TileCursor {
    int64_t row;
    uintptr_t ahead, ahead_step;
} TileCursor;

VECTOR_INLINE void tile_accumulate(const MatrixBlock *block, TileCursor *cursor, vector *sums, int rows,
                                   int vectors)
{
    const int64_t row_step = block->left_row_step, depth_step = block->left_depth_step;
    const int64_t right_step = block->right_step;
    const uintptr_t ahead_step = cursor->ahead_step;
    uintptr_t ahead = cursor->ahead;
    for (int64_t s = 0; s < block->segment_count; s++) {
        const float *left = block->left + cursor->row * row_step + block->segments[s].left;
        const float *right = block->right + block->segments[s].right;
        for (int64_t k = block->depth; k > 0; k--, left += depth_step, right += right_step) {
            vector weights[TILE_WIDTH_LIMIT];
            VECTOR_UNROLL
            for (int j = 0; j < vectors; j++)
                weights[j] = vector_load(right + j * VECTOR_LANES);
            VECTOR_UNROLL
            for (int i = 0; i < rows; i++) {
                vector element = vector_broadcast(left[i * row_step]);
                VECTOR_UNROLL
                for (int j = 0; j < vectors; j++)
                    sums[i * vectors + j] = vector_fma(element, weights[j], sums[i * vectors + j]);
            }
            /* These tiles have no load to spare. */
            if (rows == 1 || vectors == 1)
                continue;
            __builtin_prefetch((const void *)ahead, 0, 2);
            if (vectors * sizeof(vector) > 2 * CACHE_LINE_BYTES)
                __builtin_prefetch((const void *)(ahead + ahead_step / 2), 0, 2);
            ahead += ahead_step;
        }
    }
    cursor->ahead = ahead;
}

/* A line that another core has read must be taken from it, and stores would wait for that one at a time.
 * Every CPU with AVX2 accepts prefetchw, but compilers do not assume so. */
VECTOR_INLINE void tile_claim_line(const char *line)
{
#ifdef __AVX2__
    __asm__("prefetchw %a0" : : "p"(line));
#else
    __builtin_prefetch(line, 1);
#endif
}

/* The rows of a tile are too short and too far apart for the processor to see them coming. */
VECTOR_INLINE void tile_prefetch(const float *at, int64_t step, int rows, int vectors, int is_written)
{
    VECTOR_UNROLL
    for (int i = 0; i < rows; i++, at += step) {
        VECTOR_UNROLL
        for (int j = 0; j < vectors * (int)sizeof(vector); j += CACHE_LINE_BYTES) {
            if (is_written)
                tile_claim_line((const char *)at + j);
            else
                __builtin_prefetch((const char *)at + j);
        }
    }
}

VECTOR_INLINE void tile_repeat(const MatrixBlock *block, TileCursor *cursor, int64_t count, int rows,
                               int vectors)
{
    const int64_t last = block->columns - (vectors - 1) * VECTOR_LANES;
    for (; count > 0; count--, cursor->row += rows) {
        vector sums[TILE_SUM_LIMIT];
        VECTOR_UNROLL
        for (int j = 0; j < vectors; j++) {
            vector bias =
                finish_bias(&block->finish, j * VECTOR_LANES, j == vectors - 1 ? last : VECTOR_LANES);
            VECTOR_UNROLL
            for (int i = 0; i < rows; i++)
                sums[i * vectors + j] = bias;
        }
        if (block->start) {
            const float *start = block->start + cursor->row * vectors * VECTOR_LANES;
            VECTOR_UNROLL
            for (int i = 0; i < rows * vectors; i++)
                sums[i] += vector_load(start + i * VECTOR_LANES);
        }
        if (block->finish.residual)
            tile_prefetch(block->finish.residual + cursor->row * block->residual_step, block->residual_step,
                          rows, vectors, 0);
        if (block->result_step > vectors * VECTOR_LANES)
            tile_prefetch(block->result + cursor->row * block->result_step, block->result_step, rows, vectors,
                          1);
        tile_accumulate(block, cursor, sums, rows, vectors);
        block_store(block, sums, rows, vectors, last, cursor->row * block->result_step,
                    cursor->row * block->residual_step);
    }
}

#endif
