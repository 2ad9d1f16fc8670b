/* What the strip loops share: where a result goes, and when rows run together. */
#ifndef RUNTIME_SPAN_STRIP_LAYOUT_H
#define RUNTIME_SPAN_STRIP_LAYOUT_H

#include "runtime/span/strips.h"

#include <stddef.h>

enum { STRIP_OPERAND_LIMIT = 3 };

#define STRIP_PARAMETERS_1 const Strip *a
#define STRIP_PARAMETERS_2 const Strip *a, const Strip *b
#define STRIP_PARAMETERS_3 const Strip *a, const Strip *b, const Strip *c
#define STRIP_ARGUMENTS_1 a
#define STRIP_ARGUMENTS_2 a, b
#define STRIP_ARGUMENTS_3 a, b, c

/* Elements in memory, with any steps. */
typedef struct StripPlace {
    void *address;
    int64_t row_step, lane_step;
} StripPlace;

static inline StripPlace strip_place(const Strip *strip)
{
    return (StripPlace){(void *)strip->address, strip->row_step, strip->lane_step};
}

/* Whether all its rows may be walked as one. */
static inline int strip_is_flat(StripPlace place, const StripExtent *extent)
{
    return place.row_step == place.lane_step * extent->lanes || extent->rows == 1;
}

static inline StripPlace strip_storage(const StripSlot *slot, int size)
{
    return (StripPlace){slot->storage + (size - 1) * slot->extent->capacity, slot->extent->lanes, 1};
}

/* Makes the slot describe a place. An operand may be the slot's own strip, so read operands first. */
static inline const Strip *strip_settle(StripSlot *slot, StripPlace place)
{
    slot->strip = (Strip){place.address, place.row_step, place.lane_step};
    slot->destination = NULL;
    return &slot->strip;
}

/* Where the next result in this slot should be written. */
static inline StripPlace strip_destination(const StripSlot *slot, int size)
{
    if (slot->destination)
        return (StripPlace){slot->destination, slot->destination_row_step, 1};
    return strip_storage(slot, size);
}

/* Copies elements of 1, 2, 4 or 8 bytes. The places may overlap only if `to` starts no later, with the same
 * steps. */
void strip_move(const StripExtent *extent, const StripPlace *to, const StripPlace *from, int size);
const Strip *strip_copy(StripSlot *slot, const Strip *a, int size);

#endif
