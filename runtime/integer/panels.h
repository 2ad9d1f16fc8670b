/* The forms of packed 8-bit weights and of the integer routine's scratch, shared with the compiler.
 *
 * A panel has a few adjacent columns, padded by zeros to whole vectors. It starts with the int32 sum of each
 * column. Then comes a row for each two or four steps along the depth, in which a column's weights for those
 * steps are adjacent. Weights are always signed: unsigned ones are stored less 128. */
#ifndef RUNTIME_INTEGER_PANELS_H
#define RUNTIME_INTEGER_PANELS_H

#include "runtime/integer/integer.h"
#include "runtime/routine/geometry.h"

#include <string.h>

enum { INTEGER_TILE_HEIGHT = 6, INTEGER_TILE_WIDTH_LIMIT = 4, BYTE_SIGN = 0x80 };

/* In vectors. Besides the sums, the registers hold a row of the panel, a left element and a product. */
static inline int integer_tile_width(int registers)
{
    return registers >= 32 ? INTEGER_TILE_WIDTH_LIMIT : 2;
}

/* The bytes that each column of a panel takes. */
static inline int64_t integer_column_size(IntegerMethod method, int64_t depth)
{
    return (int64_t)sizeof(int32_t) + size_round_up(depth, method);
}

/* Some rows of a matrix of 8-bit weights. */
typedef struct ByteMatrix {
    const uint8_t *at;
    int64_t depth, columns, depth_step, column_step;
    int is_signed;
} ByteMatrix;

/* Puts them into a panel of `width` columns that started as zeros, from a given depth on. */
static inline void integer_panel_add(void *panel, IntegerMethod method, int64_t width, int64_t first,
                                     ByteMatrix source)
{
    int8_t *rows = (int8_t *)panel + width * (int64_t)sizeof(int32_t);
    const int flip = source.is_signed ? 0 : BYTE_SIGN;
    const int64_t within = (int64_t)method - 1;
    for (int64_t j = 0; j < source.columns; j++) {
        const uint8_t *from = source.at + j * source.column_step;
        int8_t *to = rows + j * method;
        uint32_t sum = ((uint32_t *)panel)[j];
        for (int64_t k = first; k < first + source.depth; k++, from += source.depth_step) {
            const int8_t weight = (int8_t)(*from ^ flip);
            to[(k & ~within) * width + (k & within)] = weight;
            sum += (uint32_t)weight;
        }
        ((uint32_t *)panel)[j] = sum;
    }
}

/* Where the parts of scratch start, in bytes. It opens with a Segment for each tap. */
typedef struct IntegerScratch {
    int64_t row_size; /* of the staged input */
    int64_t row_sums, sums, staged, weights, size;
} IntegerScratch;

/* width is that of a panel, or all the channels of a depthwise convolution in whole vectors. */
static inline IntegerScratch integer_scratch(IntegerMethod method, int64_t taps, int64_t inputs, int64_t rows,
                                             int64_t width)
{
    const int64_t word = sizeof(int32_t), depth = taps * inputs;
    const int is_depthwise = method == INTEGER_DEPTHWISE;
    IntegerScratch s = {is_depthwise ? 0 : word * scratch_plane(size_parts(depth, method)),
                        segments_size(taps)};
    s.sums = s.row_sums + word * scratch_plane(rows);
    s.staged = s.sums + word * scratch_plane(rows * width);
    s.weights = s.staged + rows * s.row_size;
    s.size =
        s.weights +
        word * scratch_plane(width * (is_depthwise ? taps : integer_column_size(method, depth) / word + 1));
    return s;
}

#endif
