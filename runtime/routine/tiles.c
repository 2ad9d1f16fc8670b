/* The main microkernel: a tile of sums in registers, to which each step adds an outer product. There is one
 * copy for each shape of tile, so that edges waste nothing. */
#include "runtime/routine/block.h"

enum { TILE_SUM_LIMIT = 32, PREFETCH_LEAST_DEPTH = 64 };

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

/* The rows of a tile are too short and too far apart for the processor to see them coming. */
VECTOR_INLINE void tile_prefetch(const float *at, int64_t step, int rows, int vectors)
{
    VECTOR_UNROLL
    for (int i = 0; i < rows; i++, at += step) {
        VECTOR_UNROLL
        for (int j = 0; j < vectors * (int)sizeof(vector); j += CACHE_LINE_BYTES)
            __builtin_prefetch((const char *)at + j);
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
                          rows, vectors);
        if (block->result_step > vectors * VECTOR_LANES && block->depth >= PREFETCH_LEAST_DEPTH)
            tile_prefetch(block->result + cursor->row * block->result_step, block->result_step, rows,
                          vectors);
        tile_accumulate(block, cursor, sums, rows, vectors);
        block_store(block, sums, rows, vectors, last, cursor->row * block->result_step,
                    cursor->row * block->residual_step);
    }
}

#define TILE_HEIGHTS(X, v) X(1, v) X(2, v) X(3, v) X(4, v) X(5, v) X(6, v) X(7, v) X(8, v)
#define TILE_SHAPES(X) \
    TILE_HEIGHTS(X, 1) \
    TILE_HEIGHTS(X, 2) TILE_HEIGHTS(X, 3) TILE_HEIGHTS(X, 4) X(1, 5) X(1, 6) X(1, 7) X(1, 8)

/* Separate functions, so that each has the registers to itself. */
#define TILE_FUNCTION(rows, vectors)                                                                 \
    static __attribute__((noinline)) void tile_##rows##x##vectors(const MatrixBlock *block,          \
                                                                  TileCursor *cursor, int64_t count) \
    {                                                                                                \
        if (rows <= tile_height(VECTOR_REGISTERS, vectors))                                          \
            tile_repeat(block, cursor, count, rows, vectors);                                        \
    }
TILE_SHAPES(TILE_FUNCTION)

static void tile_dispatch(const MatrixBlock *block, TileCursor *cursor, int64_t count, int rows, int vectors)
{
#define TILE_CASE(rows, vectors)                       \
    case (vectors)*TILE_HEIGHT_LIMIT + (rows):         \
        tile_##rows##x##vectors(block, cursor, count); \
        break;
    switch (vectors * TILE_HEIGHT_LIMIT + rows) {
        TILE_SHAPES(TILE_CASE)
    }
}

/* Each case divides by a constant. */
static int64_t tile_count(int64_t rows, int vectors)
{
    VECTOR_UNROLL
    for (int width = 1; width <= tile_width(VECTOR_REGISTERS); width++)
        if (vectors == width)
            return size_parts(rows, tile_height(VECTOR_REGISTERS, width));
    return rows;
}

/* The rows are shared evenly, since a short tile has too few sums to hide the latency of an addition. */
void block_multiply_tiles(const MatrixBlock *block)
{
    const int vectors = (int)(panel_step(block->columns) / VECTOR_LANES);
    TileCursor cursor = {.ahead = (uintptr_t)block->right};
    if (block->rows <= 1) {
        tile_dispatch(block, &cursor, block->rows, 1, vectors);
        return;
    }
    const int64_t tiles = tile_count(block->rows, vectors);
    const int64_t steps = tiles * block->segment_count * block->depth;
    if (block->ahead_count && steps) {
        cursor.ahead = (uintptr_t)block->ahead;
        cursor.ahead_step = (uintptr_t)size_parts(block->ahead_count * (int64_t)sizeof(float), steps);
    }
    const int rows = (int)(tiles == 1 ? block->rows : block->rows / tiles);
    const int64_t taller = block->rows - rows * tiles;
    if (taller)
        tile_dispatch(block, &cursor, taller, rows + 1, vectors);
    tile_dispatch(block, &cursor, tiles - taller, rows, vectors);
}
