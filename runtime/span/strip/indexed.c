/* Strips of counts, and gathers. */
#include "runtime/span/strip/layout.h"

#include <string.h>

const Strip *span_count_i64(StripSlot *slot, int64_t first, int64_t row_step, int64_t lane_step)
{
    const int64_t rows = slot->extent->rows, lanes = slot->extent->lanes;
    StripPlace result = strip_destination(slot, sizeof(int64_t));
    for (int64_t i = 0; i < rows; i++) {
        uint64_t *row = (uint64_t *)result.address + i * result.row_step;
        uint64_t count = (uint64_t)first + (uint64_t)i * (uint64_t)row_step;
#pragma GCC unroll 4
        for (int64_t j = 0; j < lanes; j++, count += (uint64_t)lane_step)
            row[j] = count;
    }
    return strip_settle(slot, result);
}

static inline __attribute__((always_inline)) const Strip *strip_gather(StripSlot *slot, const char *base,
                                                                       Strip offsets, int size)
{
    const int64_t rows = slot->extent->rows, lanes = slot->extent->lanes;
    StripPlace result = strip_destination(slot, size);
    for (int64_t i = 0; i < rows; i++) {
        char *row = (char *)result.address + i * result.row_step * size;
        const int64_t *offset = (const int64_t *)offsets.address + i * offsets.row_step;
        for (int64_t j = 0; j < lanes; j++)
            memmove(row + j * size, base + offset[j * offsets.lane_step] * size, (size_t)size);
    }
    return strip_settle(slot, result);
}

#define STRIP_GATHER(T)                                                                   \
    const Strip *span_gather_##T(StripSlot *slot, const void *base, const Strip *offsets) \
    {                                                                                     \
        return strip_gather(slot, base, *offsets, sizeof(element_##T));                   \
    }
ELEMENT_TYPES(STRIP_GATHER)
