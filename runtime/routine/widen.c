/* Products with float16, 8-bit and 4-bit weights. They are widened into a float32 panel, which stays in the
 * first-level cache, or straight into the sums if there is one row. */
#include "runtime/routine/product.h"

#include "runtime/integer/dot.h"

enum { NIBBLE_BITS = 4, NIBBLE_MASK = 15, WIDEN_SIGN = 0x80, WIDEN_AHEAD = 2048 };

/* Rows [first, end) of some adjacent columns. */
typedef struct Widening {
    const NarrowWeights *weights;
    const MatrixBlock *block;
    const uint8_t *from; /* at row 0 */
    float *to;           /* at row first; NULL if the block's one row is multiplied instead */
    int64_t first, end, from_step, column, columns;
} Widening;

/* Row k, of which `stored` columns can be read. Signed bytes become unsigned by flipping their top bit. */
VECTOR_INLINE vector widen_row(const uint8_t *row, NarrowType type, int64_t k, int64_t stored, uint32_t flip,
                               uvector zero)
{
    if (type == NARROW_FLOAT16) {
        short_vector halves = {0};
        memcpy(&halves, row, (size_t)stored * sizeof(uint16_t));
        return vector_from_f16(halves);
    }
    const uvector bytes = uvector_load_bytes(row, stored);
    const uvector number = type == NARROW_BYTES ? bytes ^ flip
                           : k & 1              ? bytes >> NIBBLE_BITS
                                                : bytes & NIBBLE_MASK;
    return vector_from_integers((ivector)(number - zero));
}

/* The rows from k to stop, which share their scales. Leaves their products with the left row in sums. */
VECTOR_INLINE void widen_block(const Widening *w, NarrowType type, int vectors, int64_t stored, int64_t k,
                               int64_t stop, vector *sums)
{
    const NarrowWeights *weights = w->weights;
    const int64_t block = type == NARROW_FLOAT16 ? 0 : k / weights->block, from_step = w->from_step;
    const int64_t size = type == NARROW_FLOAT16 ? sizeof(uint16_t) : 1, to_step = w->block->right_step;
    const uint32_t flip = weights->is_signed ? WIDEN_SIGN : 0;
    const uint32_t excess = type == NARROW_NIBBLES && flip ? WIDEN_SIGN - (NIBBLE_MASK + 1) / 2 : 0;
    const uint8_t *from = w->from;
    uvector zeros[WIDEN_VECTORS];
    vector scales[WIDEN_VECTORS], parts[WIDEN_VECTORS];
    VECTOR_UNROLL
    for (int j = 0; j < vectors; j++) {
        const int64_t column = w->column + j * VECTOR_LANES, count = w->columns - j * VECTOR_LANES;
        zeros[j] = (uvector){0};
        parts[j] = vector_zero();
        scales[j] = vector_broadcast(1);
        if (type == NARROW_FLOAT16)
            continue;
        const uint8_t *zero = (const uint8_t *)weights->zeros + block * weights->zero_step + column;
        zeros[j] = (uvector_load_bytes(zero, count) ^ flip) - excess;
        scales[j] = vector_load_up_to(weights->scales + block * weights->scale_step + column, count);
    }
    for (float *to = sums ? NULL : w->to + (k - w->first) * to_step; k < stop; k++) {
        const uint8_t *row = from + (type == NARROW_NIBBLES ? k >> 1 : k) * from_step;
        const vector left =
            vector_broadcast(sums ? w->block->left[(k - w->first) * w->block->left_depth_step] : 0);
        __builtin_prefetch(row + WIDEN_AHEAD);
        VECTOR_UNROLL
        for (int j = 0; j < vectors; j++) {
            const vector number = widen_row(row + j * VECTOR_LANES * size, type, k, stored, flip, zeros[j]);
            if (sums)
                parts[j] = vector_fma(left, number, parts[j]);
            else
                vector_store(to + j * VECTOR_LANES, number * scales[j]);
        }
        to = sums ? NULL : to + to_step;
    }
    VECTOR_UNROLL
    for (int j = 0; j < vectors; j++)
        if (sums)
            sums[j] = vector_fma(parts[j], scales[j], sums[j]);
}

VECTOR_INLINE void widen_blocks(const Widening *w, NarrowType type, int vectors, int64_t stored, vector *sums)
{
    const int64_t size = type == NARROW_FLOAT16 ? w->end : w->weights->block;
    for (int64_t k = w->first, stop; k < w->end; k = stop) {
        stop = size_min(w->end, (k / size + 1) * size);
        widen_block(w, type, vectors, stored, k, stop, sums);
    }
}

VECTOR_INLINE void widen_by_type(const Widening *w, int vectors, int64_t stored, vector *sums)
{
    if (w->weights->type == NARROW_FLOAT16)
        widen_blocks(w, NARROW_FLOAT16, vectors, stored, sums);
    else if (w->weights->type == NARROW_NIBBLES)
        widen_blocks(w, NARROW_NIBBLES, vectors, stored, sums);
    else
        widen_blocks(w, NARROW_BYTES, vectors, stored, sums);
}

/* The columns start at j in the block. */
VECTOR_INLINE void widen_columns(const Widening *w, int64_t j, int vectors, int64_t stored)
{
    if (w->to) {
        widen_by_type(w, vectors, stored, NULL);
        return;
    }
    vector sums[WIDEN_VECTORS];
    MatrixBlock part = *w->block;
    part.finish = finish_from(&part.finish, j, 0);
    VECTOR_UNROLL
    for (int i = 0; i < vectors; i++)
        sums[i] = finish_bias(&part.finish, i * VECTOR_LANES, w->columns - i * VECTOR_LANES);
    widen_by_type(w, vectors, stored, sums);
    block_store(&part, sums, 1, vectors, w->columns - (vectors - 1) * VECTOR_LANES, j, 0);
}

void product_multiply_narrow(const MatrixProduct *call, int64_t k, int64_t column, float *panel,
                             MatrixBlock *block)
{
    const NarrowWeights *weights = &call->narrow;
    const int64_t size = weights->type == NARROW_FLOAT16 ? sizeof(uint16_t) : 1;
    const int64_t rows = weights->type == NARROW_NIBBLES ? size_parts(call->depth, 2) : call->depth;
    const int64_t start = weights->in_panels ? column * rows : column, strip = WIDEN_VECTORS * VECTOR_LANES;
    block->right = panel;
    block->right_step = panel_step(block->columns);
    const int64_t from_step = (weights->in_panels ? block->right_step : call->right_depth_step) * size;
    for (int64_t j = 0; j < block->columns; j += block->columns - j >= strip ? strip : VECTOR_LANES) {
        const Widening w = {weights,
                            block,
                            (const uint8_t *)weights->at + (start + j) * size,
                            block->rows == 1 ? NULL : panel + j,
                            k,
                            k + block->depth,
                            from_step,
                            column + j,
                            block->columns - j};
        if (w.columns >= strip)
            widen_columns(&w, j, WIDEN_VECTORS, VECTOR_LANES);
        else if (weights->in_panels || w.columns >= VECTOR_LANES)
            widen_columns(&w, j, 1, VECTOR_LANES);
        else
            widen_columns(&w, j, 1, w.columns);
    }
    if (block->rows > 1)
        block_multiply_tiles(block);
}
