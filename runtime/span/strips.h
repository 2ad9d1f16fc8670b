/* Spans as strips: rows of lanes in memory, on which precompiled loops work.
 *
 * A span is a description of where its elements lie, so a contiguous load, a broadcast along rows or lanes,
 * and a store that INTO foresaw move no data. */
#ifndef RUNTIME_SPAN_STRIPS_H
#define RUNTIME_SPAN_STRIPS_H

#include "runtime/element.h"

enum {
    STRIP_CAPACITY = 1024,
    STRIP_ROW_LIMIT = 256,
    /* A slot has separate room for elements of 1, 2, 4 and 8 bytes, so a cast never overwrites its operand.
     */
    STRIP_BYTES_PER_LANE = 15,
    STRIP_ALIGNMENT = 64
};

/* Element [row, lane] is at row * row_step + lane * lane_step, where lane_step is 0 or 1. */
typedef struct Strip {
    const void *address;
    int64_t row_step, lane_step;
} Strip;

typedef struct StripExtent {
    int64_t rows, lanes;
    int64_t most_rows, most_lanes; /* in the current FOR_ROWS; their product is at most the capacity */
    int64_t capacity;
} StripExtent;

typedef struct StripSlot {
    Strip strip;
    const StripExtent *extent;
    char *storage;
    void *destination; /* left by INTO for the next operation, or NULL */
    int64_t destination_row_step;
} StripSlot;

typedef struct StripTotal {
    int64_t started;
    union {
        element_i64 integer;
        element_f64 real;
    } rows[STRIP_ROW_LIMIT];
} StripTotal;

void strip_open(StripExtent *extent, int64_t capacity, StripSlot *slots, int count, char *storage);
void strip_begin_rows(StripExtent *extent, int64_t lanes);
/* Whether any rows are left. */
int strip_next_rows(StripExtent *extent, int64_t rows_left);
StripSlot *strip_into(StripSlot *slot, void *address, int64_t row_step, int64_t lane_step);

/* Many slots get shorter strips, to stay in the first-level cache. */
#define STRIP_CAPACITY_FOR(count) (STRIP_CAPACITY >> (((count) > 8) + ((count) > 24)))

#define SPAN_SLOTS(count)                                                                            \
    StripExtent span_extent;                                                                         \
    StripSlot span_slots[(count) + 1];                                                               \
    char span_storage[STRIP_CAPACITY_FOR(count) * STRIP_BYTES_PER_LANE * (count) + STRIP_ALIGNMENT]; \
    strip_open(&span_extent, STRIP_CAPACITY_FOR(count), span_slots, count, span_storage)

/* Members are assigned one by one because libtcc calls memset for every initialiser. */
#define SPAN_UNIFORM(T, name, value)                    \
    const element_##T name##_element = (value);         \
    Strip name##_strip;                                 \
    name##_strip.address = &name##_element;             \
    name##_strip.row_step = name##_strip.lane_step = 0; \
    span_##T name = &name##_strip

#define SLOT(number) (&span_slots[number])
#define INTO(number, address, row_step, lane_step) strip_into(SLOT(number), address, row_step, lane_step)
#define SPAN_LANES (&span_extent)
#define SPAN_ROWS (&span_extent)
#define SPAN_PREFETCH(address) ((void)0)

#define FOR_ROWS(i, count, lanes)                                                                          \
    for (int64_t i = (strip_begin_rows(&span_extent, lanes), 0); strip_next_rows(&span_extent, (count)-i); \
         i += span_extent.rows)

#define FOR_LANES(j, count)                                                                               \
    for (int64_t j = 0, j##_left = (count);                                                               \
         (span_extent.lanes = j##_left < span_extent.most_lanes ? j##_left : span_extent.most_lanes) > 0; \
         j += span_extent.lanes, j##_left -= span_extent.lanes)
#define FOR_WHOLE_LANES FOR_LANES

/* For libtcc the build expands these declarations ahead of time, which makes them far quicker to parse. */
#ifdef __TINYC__
#include <precompiled.i>
#else
#include "runtime/span/precompiled.h"
#endif

#endif
