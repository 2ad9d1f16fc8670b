/* Scatters and scans of registers: stores that take effect one lane after another. */
#ifndef RUNTIME_SPAN_REGISTER_ORDERED_H
#define RUNTIME_SPAN_REGISTER_ORDERED_H

#include "runtime/span/register_operations.h"

/* The suffix comes with its underscore, because bool alone would be expanded as a macro. */
#define SPAN_SCATTER(function, suffix, join, join_spans)                                           \
    VECTOR_INLINE void function(int lanes, element##suffix *address, int64_t row_step SPAN_UNUSED, \
                                int64_t step, span_i64 offsets, int by_rows, span##suffix a)       \
    {                                                                                              \
        if (by_rows && step == 1) {                                                                \
            address += offsets.lane[0];                                                            \
            span_store##suffix(lanes, address, 0, 1,                                               \
                               join_spans(lanes, span_load##suffix(lanes, address, 0, 1), a));     \
            return;                                                                                \
        }                                                                                          \
        element##suffix values[VECTOR_LANES];                                                      \
        span_store##suffix(VECTOR_LANES, values, 0, 1, a);                                         \
        EACH_USED_LANE                                                                             \
        {                                                                                          \
            element##suffix *to = address + (k * step + offsets.lane[k]);                          \
            *to = join(*to, values[k]);                                                            \
        }                                                                                          \
    }

#define SPAN_SCAN(function, suffix, join, join_spans)                                                \
    VECTOR_INLINE void function(int lanes, element##suffix *address, int64_t row_step SPAN_UNUSED,   \
                                int64_t gap, span##suffix a)                                         \
    {                                                                                                \
        if (gap >= VECTOR_LANES) {                                                                   \
            span_store##suffix(lanes, address, 0, 1,                                                 \
                               join_spans(lanes, span_load##suffix(lanes, address - gap, 0, 1), a)); \
            return;                                                                                  \
        }                                                                                            \
        element##suffix values[VECTOR_LANES];                                                        \
        span_store##suffix(VECTOR_LANES, values, 0, 1, a);                                           \
        EACH_USED_LANE address[k] = join(address[k - gap], values[k]);                               \
    }

#define SPAN_LATER_ELEMENT(earlier, later) (later)
#define SPAN_LATER_SPAN(lanes, earlier, later) (later)
#define SPAN_OVERWRITE(T) SPAN_SCATTER(span_scatter_##T, _##T, SPAN_LATER_ELEMENT, SPAN_LATER_SPAN)
#define SPAN_ORDERED(name, T, identity)                                          \
    SPAN_SCATTER(span_scatter_##name##_##T, _##T, name##_##T, span_##name##_##T) \
    SPAN_SCAN(span_scan_##name##_##T, _##T, name##_##T, span_##name##_##T)

ELEMENT_TYPES(SPAN_OVERWRITE)
EVERY_TOTAL(SPAN_ORDERED)

#endif
