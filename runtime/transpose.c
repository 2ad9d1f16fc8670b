/* Transposes square tiles in registers, in bands that use whole cache lines on both sides. */
#include "runtime/transpose.h"

#include "runtime/simd/simd.h"

enum { TRANSPOSE_BAND = 16 };

VECTOR_INLINE void transpose_tile(float *to, int64_t to_step, const float *from, int64_t from_step,
                                  int64_t rows, int64_t columns)
{
    vector tile[VECTOR_LANES];
    VECTOR_UNROLL
    for (int k = 0; k < VECTOR_LANES; k++)
        tile[k] = k < columns ? vector_load_up_to(from + k * from_step, rows) : vector_zero();
    vector_transpose(tile);
    VECTOR_UNROLL
    for (int k = 0; k < VECTOR_LANES; k++)
        if (k < rows)
            vector_store_up_to(to + k * to_step, tile[k], columns);
}

void transpose_words(void *to, int64_t to_step, const void *from, int64_t from_step, int64_t rows,
                     int64_t columns)
{
    for (int64_t band = 0; band < rows; band += TRANSPOSE_BAND)
        for (int64_t j = 0; j < columns; j += VECTOR_LANES)
            for (int64_t i = band; i < rows && i < band + TRANSPOSE_BAND; i += VECTOR_LANES) {
                float *target = (float *)to + i * to_step + j;
                const float *source = (const float *)from + j * from_step + i;
                if (rows - i >= VECTOR_LANES && columns - j >= VECTOR_LANES)
                    transpose_tile(target, to_step, source, from_step, VECTOR_LANES, VECTOR_LANES);
                else
                    transpose_tile(target, to_step, source, from_step, rows - i, columns - j);
            }
}
