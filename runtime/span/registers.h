/* Spans as registers: every operation inlines, and a slot is only the number of lanes in use.
 *
 * Lanes past that number hold any value. They are never stored or added to a total. */
#ifndef RUNTIME_SPAN_REGISTERS_H
#define RUNTIME_SPAN_REGISTERS_H

#include "runtime/span/register_access.h"
#include "runtime/span/register_casts.h"
#include "runtime/span/register_operations.h"
#include "runtime/span/register_ordered.h"
#include "runtime/span/register_totals.h"

#define SPAN_SLOTS(count) ((void)0)
#define SPAN_UNIFORM(T, name, value)            \
    const element_##T name##_element = (value); \
    span_##T name = span_load_##T(VECTOR_LANES, &name##_element, 0, 0)

#define SPAN_LANES (span_tail ? span_tail_lanes : VECTOR_LANES)
#define SPAN_ROWS 1
#define SPAN_PREFETCH(address) __builtin_prefetch(address, 0, 2)
#define SLOT(number) SPAN_LANES
#define INTO(number, address, row_step, lane_step) SPAN_LANES

#define FOR_ROWS(i, count, lanes) for (int64_t i = 0; i < (count); i++)

/* Several registers in each turn let the compiler interleave their chains of dependent operations. */
#define SPAN_INTERLEAVE _Pragma("GCC unroll 4")

/* The outer loop is unrolled, which leaves one copy of the body for whole registers and one for the tail. */
#define FOR_LANES(j, count)                                                                       \
    VECTOR_UNROLL                                                                                 \
    for (int span_tail = 0, span_tail_lanes = (int)((count) & (VECTOR_LANES - 1)); span_tail < 2; \
         span_tail++)                                                                             \
        for (int64_t j##_whole = (count)-span_tail_lanes, j = span_tail ? j##_whole : 0;          \
             span_tail ? j == j##_whole && j >= 0 && span_tail_lanes : j < j##_whole; j += VECTOR_LANES)

#define FOR_WHOLE_LANES(j, count) \
    SPAN_INTERLEAVE               \
    for (int64_t j = 0, span_tail = 0, span_tail_lanes = 0; j < (count); j += VECTOR_LANES)

#endif
