/* Widens float16, 8-bit and 4-bit weights into a float32 panel, which stays in the first-level cache. */
#include "runtime/integer/dot.h"
#include "runtime/routine/product.h"

#include <stdbool.h>

enum { NIBBLE_BITS = 4, NIBBLE_MASK = 15, WIDEN_AHEAD = 2048 };

/* A vector of columns, of which `count` exist. The functions below read `stored` of them. */
typedef struct Widening {
    const NarrowWeights *weights;
    const uint8_t *from; /* at row 0 */
    float *to;           /* at the first row to fill */
    int64_t from_step, to_step, column, count;
} Widening;

VECTOR_INLINE void widen_halves(const Widening *w, int64_t first, int64_t end, int64_t stored)
{
    float *to = w->to;
    for (const uint8_t *from = w->from + first * w->from_step; first < end;
         first++, from += w->from_step, to += w->to_step) {
        short_vector halves = {0};
        memcpy(&halves, from, (size_t)stored * sizeof(uint16_t));
        __builtin_prefetch(from + WIDEN_AHEAD);
        vector_store(to, vector_from_f16(halves));
    }
}

/* Signed numbers are made unsigned by flipping their top bit, and so are their zero points. */
VECTOR_INLINE void widen_integers(const Widening *w, int64_t first, int64_t end, int64_t stored, bool nibbles)
{
    const NarrowWeights *weights = w->weights;
    const int64_t from_step = w->from_step, to_step = w->to_step;
    const int zero_flip = weights->is_signed ? 0x80 : 0, flip = nibbles ? 0 : zero_flip;
    const int excess = nibbles && weights->is_signed ? 0x80 - 8 : 0;
    float *to = w->to;
    for (int64_t k = first, block = first / weights->block; k < end; block++) {
        const uint8_t *zeros = (const uint8_t *)weights->zeros + block * weights->zero_step + w->column;
        const ivector zero = ((ivector)uvector_load_bytes(zeros, w->count) ^ zero_flip) - excess;
        const vector scale =
            vector_load_up_to(weights->scales + block * weights->scale_step + w->column, w->count);
        for (const int64_t stop = size_min(end, (block + 1) * weights->block); k < stop; k++, to += to_step) {
            const uint8_t *from = w->from + (nibbles ? k >> 1 : k) * from_step;
            const ivector bytes = (ivector)uvector_load_bytes(from, stored);
            __builtin_prefetch(from + WIDEN_AHEAD);
            if (nibbles && k % 2 == 0 && k + 1 < stop) {
                vector_store(to, vector_from_integers((bytes & NIBBLE_MASK) - zero) * scale);
                k++;
                to += to_step;
            }
            const ivector number = !nibbles ? bytes ^ flip
                                   : k % 2  ? bytes >> NIBBLE_BITS
                                            : bytes & NIBBLE_MASK;
            vector_store(to, vector_from_integers(number - zero) * scale);
        }
    }
}

VECTOR_INLINE void widen_columns(const Widening *w, int64_t first, int64_t end, int64_t stored)
{
    if (w->weights->type == NARROW_FLOAT16)
        widen_halves(w, first, end, stored);
    else if (w->weights->type == NARROW_NIBBLES)
        widen_integers(w, first, end, stored, true);
    else
        widen_integers(w, first, end, stored, false);
}

void product_widen(const MatrixProduct *call, int64_t k, int64_t column, float *panel, MatrixBlock *block)
{
    const NarrowWeights *weights = &call->narrow;
    const int64_t size = weights->type == NARROW_FLOAT16 ? sizeof(uint16_t) : 1,
                  width = panel_step(block->columns);
    const int64_t rows = weights->type == NARROW_NIBBLES ? size_parts(call->depth, 2) : call->depth;
    const int64_t start = weights->in_panels ? column * rows : column;
    for (int64_t j = 0; j < block->columns; j += VECTOR_LANES) {
        const Widening w = {weights,
                            (const uint8_t *)weights->at + (start + j) * size,
                            panel + j,
                            (weights->in_panels ? width : call->right_depth_step) * size,
                            width,
                            column + j,
                            block->columns - j};
        if (weights->in_panels || w.count >= VECTOR_LANES)
            widen_columns(&w, k, k + block->depth, VECTOR_LANES);
        else
            widen_columns(&w, k, k + block->depth, w.count);
    }
    block->right = panel;
    block->right_step = width;
}
