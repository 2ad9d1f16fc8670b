/* Strips of counts, and gathers. */
#include "runtime/span/strip/layout.h"

#include <string.h>

enum { STRIP_COUNT_RUN = 4, STRIP_PIECE = 32, STRIP_LONG_ROW = 512 };

const Strip *span_count_i64(StripSlot *slot, int64_t first, int64_t row_step, int64_t lane_step)
{
    typedef uint64_t Counts __attribute__((vector_size(STRIP_COUNT_RUN * sizeof(uint64_t))));
    const int64_t rows = slot->extent->rows, lanes = slot->extent->lanes;
    const uint64_t step = (uint64_t)lane_step;
    StripPlace result = strip_destination(slot, sizeof(int64_t));
    for (int64_t i = 0; i < rows; i++) {
        uint64_t *row = (uint64_t *)result.address + i * result.row_step;
        const uint64_t start = (uint64_t)first + (uint64_t)i * (uint64_t)row_step;
        Counts counts = (Counts){0, step, 2 * step, 3 * step} + start;
        int64_t j = 0;
#pragma GCC unroll 4
        for (; j + STRIP_COUNT_RUN <= lanes; j += STRIP_COUNT_RUN, counts += STRIP_COUNT_RUN * step)
            memcpy(row + j, &counts, sizeof counts);
        for (; j < lanes; j++)
            row[j] = start + (uint64_t)j * step;
    }
    return strip_settle(slot, result);
}

/* Rows of at least one piece. The last piece overlaps the one before, which is quicker than a masked move. */
static inline __attribute__((always_inline)) void strip_gather_pieces(const StripExtent *extent,
                                                                      StripPlace to, StripPlace from,
                                                                      Strip offsets, int size, int piece)
{
    const int64_t rows = extent->rows, last = extent->lanes * size - piece;
    for (int64_t i = 0; i < rows; i++) {
        const int64_t offset = ((const int64_t *)offsets.address)[i * offsets.row_step];
        const char *source = (const char *)from.address + (i * from.row_step + offset) * size;
        char *target = (char *)to.address + i * to.row_step * size;
        if (piece == STRIP_PIECE && last >= STRIP_LONG_ROW) {
            memcpy(target, source, (size_t)(last + piece));
            continue;
        }
        for (int64_t j = 0; piece == STRIP_PIECE && j < last; j += piece)
            memcpy(target + j, source + j, (size_t)piece);
        if (piece < STRIP_PIECE)
            memcpy(target, source, (size_t)piece);
        memcpy(target + last, source + last, (size_t)piece);
    }
}

/* Whether the rows were long enough. */
static int strip_gather_rows(const StripExtent *extent, StripPlace to, StripPlace from, Strip offsets,
                             int size)
{
    const int64_t bytes = extent->lanes * size;
    if (bytes >= STRIP_PIECE)
        strip_gather_pieces(extent, to, from, offsets, size, STRIP_PIECE);
    else if (bytes >= STRIP_PIECE / 2)
        strip_gather_pieces(extent, to, from, offsets, size, STRIP_PIECE / 2);
    else if (bytes >= STRIP_PIECE / 4)
        strip_gather_pieces(extent, to, from, offsets, size, STRIP_PIECE / 4);
    return bytes >= STRIP_PIECE / 4;
}

static inline __attribute__((always_inline)) void
strip_gather_elements(const StripExtent *extent, StripPlace to, StripPlace from, Strip offsets, int size)
{
    const int64_t rows = extent->rows, lanes = extent->lanes;
    for (int64_t i = 0; i < rows; i++) {
        char *target = (char *)to.address + i * to.row_step * size;
        const char *source = (const char *)from.address + i * from.row_step * size;
        const int64_t *offset = (const int64_t *)offsets.address + i * offsets.row_step;
        if (from.lane_step == 0 && offsets.lane_step == 1) {
#pragma GCC unroll 4
            for (int64_t j = 0; j < lanes; j++)
                memmove(target + j * size, source + offset[j] * size, (size_t)size);
            continue;
        }
        for (int64_t j = 0; j < lanes; j++)
            memmove(target + j * size, source + (j * from.lane_step + offset[j * offsets.lane_step]) * size,
                    (size_t)size);
    }
}

static __attribute__((noinline)) const Strip *strip_gather(StripSlot *slot, StripPlace from, Strip offsets,
                                                           int by_rows, int size)
{
    StripPlace to = strip_destination(slot, size);
    if (by_rows && from.lane_step == 1 && strip_gather_rows(slot->extent, to, from, offsets, size))
        return strip_settle(slot, to);
    if (size == sizeof(uint8_t))
        strip_gather_elements(slot->extent, to, from, offsets, sizeof(uint8_t));
    else if (size == sizeof(uint16_t))
        strip_gather_elements(slot->extent, to, from, offsets, sizeof(uint16_t));
    else if (size == sizeof(uint32_t))
        strip_gather_elements(slot->extent, to, from, offsets, sizeof(uint32_t));
    else
        strip_gather_elements(slot->extent, to, from, offsets, sizeof(uint64_t));
    return strip_settle(slot, to);
}

#define STRIP_GATHER(T)                                                                                     \
    const Strip *span_gather_##T(StripSlot *slot, const void *address, int64_t row_step, int64_t lane_step, \
                                 const Strip *offsets, int by_rows)                                         \
    {                                                                                                       \
        const StripPlace from = {(void *)address, row_step, lane_step};                                     \
        return strip_gather(slot, from, *offsets, by_rows, sizeof(element_##T));                            \
    }
ELEMENT_TYPES(STRIP_GATHER)
