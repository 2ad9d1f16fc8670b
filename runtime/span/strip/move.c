/* Loads, stores and copies of strips. Only the size of an element matters here. */
#include "runtime/simd/simd.h"
#include "runtime/span/strip/layout.h"
#include "runtime/transpose.h"

/* Any four bytes are moved as floats. */
typedef float __attribute__((may_alias)) strip_word;

#define STRIP_MOVE_ROW(function, Element)                                                                  \
    static void function(Element *to, int64_t to_step, const Element *from, int64_t from_step,             \
                         int64_t count)                                                                    \
    {                                                                                                      \
        _Pragma("GCC unroll 4") for (int64_t j = 0; j < count; j++) to[j * to_step] = from[j * from_step]; \
    }
STRIP_MOVE_ROW(strip_move_bytes, uint8_t)
STRIP_MOVE_ROW(strip_move_shorts, uint16_t)
STRIP_MOVE_ROW(strip_move_words, strip_word)
STRIP_MOVE_ROW(strip_move_longs, uint64_t)

VECTOR_INLINE void strip_pack_rows(const StripExtent *extent, StripPlace to, StripPlace from, int64_t step)
{
    const int64_t rows = extent->rows, lanes = extent->lanes;
    for (int64_t i = 0; i < rows; i++) {
        float *target = (float *)to.address + i * to.row_step;
        const float *source = (const float *)from.address + i * from.row_step;
        int64_t j = 0;
        for (; j + VECTOR_LANES <= lanes; j += VECTOR_LANES)
            vector_store(target + j, vector_load_strided(source + j * step, step, VECTOR_LANES));
        if (j < lanes && (step == 0 || step == 1))
            vector_store_partial(target + j, vector_load_strided(source + j * step, step, (int)(lanes - j)),
                                 (int)(lanes - j));
        else if (j < lanes)
            strip_move_words(target + j, 1, source + j * step, step, lanes - j);
    }
}

/* Whether one of the vector loops applied. */
static int strip_move_floats(const StripExtent *extent, StripPlace to, StripPlace from)
{
    int tiles = extent->rows >= VECTOR_LANES && extent->lanes >= VECTOR_LANES;
    if (to.lane_step != 1) {
        if (!tiles || to.row_step != 1 || from.lane_step != 1)
            return 0;
        transpose_words(to.address, to.lane_step, from.address, from.row_step, extent->lanes, extent->rows);
    } else if (from.lane_step == 0) {
        strip_pack_rows(extent, to, from, 0);
    } else if (from.lane_step == 1) {
        strip_pack_rows(extent, to, from, 1);
    } else if (from.lane_step == 2) {
        strip_pack_rows(extent, to, from, 2);
    } else if (tiles && from.row_step == 1) {
        transpose_words(to.address, to.row_step, from.address, from.lane_step, extent->rows, extent->lanes);
    } else {
        strip_pack_rows(extent, to, from, from.lane_step);
    }
    return 1;
}

static void strip_move_row(void *to, int64_t to_step, const void *from, int64_t from_step, int64_t count,
                           int size)
{
    if (to_step == 1 && from_step == 1)
        memmove(to, from, (size_t)(count * size));
    else if (size == 1)
        strip_move_bytes(to, to_step, from, from_step, count);
    else if (size == 2)
        strip_move_shorts(to, to_step, from, from_step, count);
    else if (size == 4)
        strip_move_words(to, to_step, from, from_step, count);
    else
        strip_move_longs(to, to_step, from, from_step, count);
}

void strip_move(const StripExtent *extent, const StripPlace *to, const StripPlace *from, int size)
{
    StripExtent walk = *extent;
    if (strip_is_flat(*to, extent) && strip_is_flat(*from, extent))
        walk = (StripExtent){.rows = 1, .lanes = extent->rows * extent->lanes};
    if (size == sizeof(float) && strip_move_floats(&walk, *to, *from))
        return;
    for (int64_t i = 0; i < walk.rows; i++)
        strip_move_row((char *)to->address + i * to->row_step * size, to->lane_step,
                       (const char *)from->address + i * from->row_step * size, from->lane_step, walk.lanes,
                       size);
}

static __attribute__((noinline)) const Strip *strip_fetch(StripSlot *slot, const void *address,
                                                          int64_t row_step, int64_t lane_step, int size)
{
    StripPlace from = {(void *)address, row_step, lane_step}, to = strip_destination(slot, size);
    strip_move(slot->extent, &to, &from, size);
    return strip_settle(slot, to);
}

const Strip *strip_copy(StripSlot *slot, const Strip *a, int size)
{
    return strip_fetch(slot, a->address, a->row_step, a->lane_step, size);
}

static inline const Strip *strip_load(StripSlot *slot, const void *address, int64_t row_step,
                                      int64_t lane_step, int size)
{
    if (lane_step == 0 || lane_step == 1)
        return strip_settle(slot, (StripPlace){(void *)address, row_step, lane_step});
    return strip_fetch(slot, address, row_step, lane_step, size);
}

static __attribute__((noinline)) void strip_write(const StripExtent *extent, void *address, int64_t row_step,
                                                  int64_t lane_step, const Strip *a, int size)
{
    if (a->address == address && a->row_step == row_step && a->lane_step == lane_step)
        return;
    StripPlace to = {address, row_step, lane_step}, from = strip_place(a);
    strip_move(extent, &to, &from, size);
}

#define STRIP_ACCESS(T)                                                                                   \
    const Strip *span_load_##T(StripSlot *slot, const void *address, int64_t row_step, int64_t lane_step) \
    {                                                                                                     \
        return strip_load(slot, address, row_step, lane_step, sizeof(element_##T));                       \
    }                                                                                                     \
    void span_store_##T(const StripExtent *extent, void *address, int64_t row_step, int64_t lane_step,    \
                        const Strip *a)                                                                   \
    {                                                                                                     \
        strip_write(extent, address, row_step, lane_step, a, sizeof(element_##T));                        \
    }                                                                                                     \
    const Strip *span_copy_##T(StripSlot *slot, const Strip *a)                                           \
    {                                                                                                     \
        return strip_copy(slot, a, sizeof(element_##T));                                                  \
    }
ELEMENT_TYPES(STRIP_ACCESS)
