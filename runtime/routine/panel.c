/* Packs a right operand that is known only at run time. */
#include "runtime/routine/block.h"

/* Up to a vector of columns, each of which is contiguous. */
static void panel_transpose(float *panel, int64_t step, const float *source, int64_t depth, int64_t columns,
                            int64_t column_step)
{
    for (int64_t k = 0; k < depth; k += VECTOR_LANES) {
        vector square[VECTOR_LANES];
        VECTOR_UNROLL
        for (int j = 0; j < VECTOR_LANES; j++)
            square[j] =
                j < columns ? vector_load_up_to(source + j * column_step + k, depth - k) : vector_zero();
        vector_transpose(square);
        VECTOR_UNROLL
        for (int i = 0; i < VECTOR_LANES; i++)
            if (k + i < depth)
                vector_store(panel + (k + i) * step, square[i]);
    }
}

void panel_fill(float *panel, const float *source, int64_t depth, int64_t depth_step, int64_t columns,
                int64_t column_step)
{
    const int64_t step = panel_step(columns);
    if (column_step == 1) {
        for (int64_t k = 0; k < depth; k++)
            for (int64_t j = 0; j < columns; j += VECTOR_LANES)
                vector_store(panel + k * step + j,
                             vector_load_up_to(source + k * depth_step + j, columns - j));
    } else if (depth_step == 1) {
        for (int64_t j = 0; j < columns; j += VECTOR_LANES)
            panel_transpose(panel + j, step, source + j * column_step, depth, columns - j, column_step);
    } else {
        for (int64_t k = 0; k < depth; k++)
            for (int64_t j = 0; j < step; j++)
                panel[k * step + j] = j < columns ? source[k * depth_step + j * column_step] : 0;
    }
}
