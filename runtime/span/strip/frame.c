/* Setting up slots, and dividing rows among strips. */
#include "runtime/span/strip/layout.h"

static void strip_one_row(StripExtent *extent)
{
    extent->rows = extent->most_rows = 1;
    extent->most_lanes = extent->capacity;
}

void strip_open(StripExtent *extent, int64_t capacity, StripSlot *slots, int count, char *storage)
{
    extent->capacity = capacity;
    strip_one_row(extent);
    storage += -(uintptr_t)storage % STRIP_ALIGNMENT;
    for (int i = 0; i < count; i++) {
        slots[i].extent = extent;
        slots[i].storage = storage + i * capacity * STRIP_BYTES_PER_LANE;
        slots[i].destination = NULL;
    }
}

void strip_begin_rows(StripExtent *extent, int64_t lanes)
{
    strip_one_row(extent);
    if (lanes < 1 || lanes > extent->capacity / 2)
        return;
    uint32_t capacity = (uint32_t)extent->capacity, rows = capacity / (uint32_t)lanes;
    extent->most_rows = rows = rows < STRIP_ROW_LIMIT ? rows : STRIP_ROW_LIMIT;
    extent->most_lanes = capacity / rows;
}

int strip_next_rows(StripExtent *extent, int64_t rows_left)
{
    if (rows_left <= 0)
        strip_one_row(extent);
    else
        extent->rows = rows_left < extent->most_rows ? rows_left : extent->most_rows;
    return rows_left > 0;
}

StripSlot *strip_into(StripSlot *slot, void *address, int64_t row_step, int64_t lane_step)
{
    slot->destination = lane_step == 1 ? address : NULL;
    slot->destination_row_step = row_step;
    return slot;
}
