/* Spans: the terms in which kernels are printed, so that one text is fast under both compilers.
 *
 *     SPAN_SLOTS(2);                       once in a block, before the rest: temporaries 0 and 1
 *     SPAN_UNIFORM(f32, half, 0.5f);       a span that is equal in all lanes, valid in every loop
 *     FOR_ROWS(i, rows, n) {               optional; i is the first of one or more rows
 *         total_f32 sum;                   one reduction for each row, along the lanes
 *         total_add_begin_f32(&sum);
 *         FOR_LANES(j, n) {                FOR_WHOLE_LANES promises that n is a multiple of 16
 *             span_f32 a = span_load_f32(SLOT(0), x + i * n + j, n, 1);    address, row step, lane step
 *             span_f32 b = span_multiply_f32(INTO(1, y + i * n + j, n, 1), a, half);
 *             span_store_f32(SPAN_LANES, y + i * n + j, n, 1, b);
 *             total_add_f32(SPAN_LANES, &sum, b);
 *         }
 *         total_add_store_f32(SPAN_ROWS, &sum, out + i, 1);
 *     }
 *
 * For the system compiler a span is one register (registers.h). For libtcc it is a strip of up to 1,024
 * elements, and each operation calls a loop that was compiled ahead of time (strips.h).
 *
 * Every type T has span_load_T, span_store_T, span_copy_T and span_select_T(slot, condition, a, b). Each
 * function of runtime/scalar.h has a counterpart span_NAME(slot, ...), and span_count_i64(slot, first, row
 * step, lane step) counts. Totals exist for add, multiply, minimum and maximum on numbers, and for bit_and
 * and bit_or on bool. total_add_long_f32 stands in for total_add_f32 where there are many thousands of
 * addends.
 *
 * span_gather_T(slot, address, row step, lane step, offsets, by rows) is a load in which each element is
 * moved by its offset. By rows, if it is 1, promises that the offsets are equal along each row. These store
 * in order, lane by lane and row by row, where OP is the operation of a total:
 *
 *     span_scatter_T(SPAN_LANES, address, row step, lane step, offsets, by rows, a)
 *     span_scatter_OP_T(the same)                             x = OP(x, a) at each of those places
 *     span_scan_OP_T(SPAN_LANES, address, row step, gap, a)   x[j] = OP(x[j - gap], a[j]) along each row
 *
 * Two things only steer the caches. span_stream_f32 is a store that bypasses them, for results too large to
 * stay there, and span_end_streams must follow it. SPAN_PREFETCH(address) asks for a line that a later loop
 * will need.
 *
 * The rules:
 * - A span lasts until its slot is used again. A result may take the slot of one of its operands.
 * - INTO names a slot and promises that the result is stored at that place next. It may be written there at
 * once.
 * - A span may refer to the memory it was loaded from or stored INTO, so it also ends when that is
 * overwritten. The operation that overwrites it, element for element, may still read it.
 * - Loops and conditions may nest inside these loops, but nothing jumps out of them.
 * - Spans touch only their own elements of memory. Steps count elements and may have any value. */
#ifndef RUNTIME_SPAN_SPAN_H
#define RUNTIME_SPAN_SPAN_H

#if defined(__TINYC__) || defined(SPAN_FORCE_STRIPS)
#include "runtime/span/strips.h"
#else
#include "runtime/span/registers.h"
#endif

#endif
