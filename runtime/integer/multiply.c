/* The integer microkernel: a tile of int32 sums in registers, to which each step adds the dot products of a
 * word from each staged row with a row of the panel. */
#include "runtime/integer/parts.h"

VECTOR_INLINE uvector integer_load_weights(IntegerMethod method, const char *address)
{
    if (method == INTEGER_QUADS)
        return uvector_load(address);
    pair_bytes bytes;
    memcpy(&bytes, address, sizeof bytes);
    return dot_widen(bytes);
}

/* Tiles of one shape, from a row on. Each fetches its share of the next panel. */
VECTOR_INLINE void integer_tiles(const IntegerBlock *block, int64_t row, int64_t count, IntegerMethod method,
                                 int rows, int vectors)
{
    const int64_t row_size = block->row_size, step_size = (int64_t)vectors * VECTOR_LANES * method;
    const uintptr_t ahead_step = (uintptr_t)size_parts(step_size, count);
    uintptr_t ahead = (uintptr_t)(block->weights + block->steps * step_size);
    for (; count > 0; count--, row += rows) {
        uvector sums[INTEGER_TILE_HEIGHT * INTEGER_TILE_WIDTH_LIMIT];
        VECTOR_UNROLL
        for (int i = 0; i < rows * vectors; i++)
            sums[i] = (uvector){0};
        const char *left = block->staged + row * row_size, *right = block->weights;
        for (int64_t k = block->steps; k > 0; k--, left += sizeof(uint32_t), right += step_size) {
            uvector weights[INTEGER_TILE_WIDTH_LIMIT];
            VECTOR_UNROLL
            for (int j = 0; j < vectors; j++)
                weights[j] = integer_load_weights(method, right + j * VECTOR_LANES * method);
            VECTOR_UNROLL
            for (int i = 0; i < rows; i++) {
                uint32_t word;
                memcpy(&word, left + i * row_size, sizeof word);
                const uvector words = (uvector){0} + word;
                VECTOR_UNROLL
                for (int j = 0; j < vectors; j++) {
                    uvector *sum = &sums[i * vectors + j];
                    *sum = method == INTEGER_QUADS ? dot_quads(*sum, words, weights[j])
                                                   : dot_pairs(*sum, words, weights[j]);
                }
            }
            __builtin_prefetch((const void *)ahead, 0, 2);
            ahead += ahead_step;
        }
        uint32_t *stored = block->sums + row * vectors * VECTOR_LANES;
        VECTOR_UNROLL
        for (int i = 0; i < rows * vectors; i++)
            uvector_store(stored + i * VECTOR_LANES, sums[i]);
    }
}

#define INTEGER_HEIGHTS(X, v) X(1, v) X(2, v) X(3, v) X(4, v) X(5, v) X(6, v)
#define INTEGER_SHAPES(X) \
    INTEGER_HEIGHTS(X, 1) INTEGER_HEIGHTS(X, 2) INTEGER_HEIGHTS(X, 3) INTEGER_HEIGHTS(X, 4)

/* Separate functions, so that each has the registers to itself. */
#define INTEGER_FUNCTION(rows, vectors)                                              \
    static __attribute__((noinline)) void integer_##rows##x##vectors(                \
        IntegerMethod method, const IntegerBlock *block, int64_t row, int64_t count) \
    {                                                                                \
        if (vectors > integer_tile_width(VECTOR_REGISTERS))                          \
            return;                                                                  \
        if (method == INTEGER_QUADS)                                                 \
            integer_tiles(block, row, count, INTEGER_QUADS, rows, vectors);          \
        else                                                                         \
            integer_tiles(block, row, count, INTEGER_PAIRS, rows, vectors);          \
    }
INTEGER_SHAPES(INTEGER_FUNCTION)

static void integer_dispatch(IntegerMethod method, const IntegerBlock *block, int64_t row, int64_t count,
                             int64_t height)
{
#define INTEGER_CASE(rows, vectors)                            \
    case (vectors)*INTEGER_TILE_HEIGHT + (rows):               \
        integer_##rows##x##vectors(method, block, row, count); \
        break;
    switch (block->vectors * INTEGER_TILE_HEIGHT + height) {
        INTEGER_SHAPES(INTEGER_CASE)
    }
}

void integer_multiply(IntegerMethod method, const IntegerBlock *block)
{
    const int64_t whole = block->rows / INTEGER_TILE_HEIGHT, rest = block->rows % INTEGER_TILE_HEIGHT;
    if (whole)
        integer_dispatch(method, block, 0, whole, INTEGER_TILE_HEIGHT);
    if (rest)
        integer_dispatch(method, block, block->rows - rest, 1, rest);
}
