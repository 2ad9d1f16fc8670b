/* The main microkernel. There is one copy for each shape of tile, so that edges waste nothing. */
#include "runtime/routine/tile.h"

#define TILE_HEIGHTS(X, v) X(1, v) X(2, v) X(3, v) X(4, v) X(5, v) X(6, v) X(7, v) X(8, v)
#define TILE_SHAPES(X) \
    TILE_HEIGHTS(X, 1) \
    TILE_HEIGHTS(X, 2) TILE_HEIGHTS(X, 3) TILE_HEIGHTS(X, 4)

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
    if (block->rows <= 1 || vectors > tile_width(VECTOR_REGISTERS)) {
        block_multiply_rows(block);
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
