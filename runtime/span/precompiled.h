/* Declares every strip operation and, for libtcc, the precompiled copies of runtime/scalar.h.
 * Only runtime/span/strips.h includes it. */
#ifndef RUNTIME_SPAN_PRECOMPILED_H
#define RUNTIME_SPAN_PRECOMPILED_H

#include "runtime/span/catalogue.h"

typedef const Strip *StripOperation1(StripSlot *, const Strip *);
typedef const Strip *StripOperation2(StripSlot *, const Strip *, const Strip *);
typedef const Strip *StripOperation3(StripSlot *, const Strip *, const Strip *, const Strip *);
typedef const Strip *StripLoad(StripSlot *, const void *, int64_t, int64_t);
typedef const Strip *StripGather(StripSlot *, const void *, int64_t, int64_t, const Strip *, int);
typedef void StripScatter(const StripExtent *, void *, int64_t, int64_t, const Strip *, int, const Strip *);
typedef void StripStore(const StripExtent *, void *, int64_t, int64_t, const Strip *);
typedef void StripTotalBegin(StripTotal *);
typedef void StripTotalTake(const StripExtent *, StripTotal *, const Strip *);
typedef void StripTotalStore(const StripExtent *, const StripTotal *, void *, int64_t);

#define DECLARE_STRIP_TYPE(T)      \
    typedef const Strip *span_##T; \
    typedef StripTotal total_##T;  \
    StripLoad span_load_##T;       \
    StripGather span_gather_##T;   \
    StripScatter span_scatter_##T; \
    StripStore span_store_##T;     \
    StripOperation1 span_copy_##T; \
    StripOperation3 span_select_##T;
#define DECLARE_STRIP_TOTAL(name, T, identity) \
    StripScatter span_scatter_##name##_##T;    \
    StripStore span_scan_##name##_##T;         \
    StripTotalBegin total_##name##_begin_##T;  \
    StripTotalTake total_##name##_##T;         \
    StripTotalStore total_##name##_store_##T;

ELEMENT_TYPES(DECLARE_STRIP_TYPE)
EVERY_TOTAL(DECLARE_STRIP_TOTAL)
StripTotalTake total_add_long_f32;
StripStore span_stream_f32;
void span_end_streams(void);
const Strip *span_count_i64(StripSlot *, int64_t, int64_t, int64_t);

#define CATALOGUE_ENTRY(function, arity, Operand, Result) StripOperation##arity span_##function;
EVERY_FUNCTION
#undef CATALOGUE_ENTRY

#ifdef __TINYC__
#define CATALOGUE_ENTRY(function, arity, Operand, Result) Result function(REPEAT_##arity(Operand));
EVERY_FUNCTION
#undef CATALOGUE_ENTRY
#endif

#endif
