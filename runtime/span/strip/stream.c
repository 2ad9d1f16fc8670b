/* Stores of strips that bypass the caches. */
#include "runtime/simd/simd.h"
#include "runtime/span/strip/layout.h"

void span_stream_f32(const StripExtent *extent, void *address, int64_t row_step, int64_t lane_step,
                     const Strip *a)
{
    if (lane_step != 1 || a->lane_step != 1) {
        span_store_f32(extent, address, row_step, lane_step, a);
        return;
    }
    for (int64_t i = 0; i < extent->rows; i++) {
        float *to = (float *)address + i * row_step;
        const float *from = (const float *)a->address + i * a->row_step;
        int64_t j = 0;
        for (const int64_t whole = extent->lanes - VECTOR_LANES; j <= whole; j += VECTOR_LANES)
            vector_stream(to + j, vector_load(from + j));
        vector_store_partial(to + j, vector_load_partial(from + j, (int)(extent->lanes - j)),
                             (int)(extent->lanes - j));
    }
}

void span_end_streams(void)
{
    vector_end_streams();
}
