/* Packing blocks with lifetimes into one stretch of memory. */
#ifndef CODEGEN_ENTRY_OFFSETS_H
#define CODEGEN_ENTRY_OFFSETS_H

#include "ir/support/list.h"

typedef struct Extent {
    int64_t size;    /* positive */
    int first, last; /* both moments count */
    int64_t offset;
} Extent;

typedef LIST(int32_t) PairList;

/* The most bytes that are live at once. No packing needs less. */
int64_t extents_largest_live_set(Context *cx, const Extent *extents, int count);
/* Sets the offsets, each to a sum of sizes, and returns the bytes needed. */
int64_t extents_pack(Context *cx, Extent *extents, int count);
/* The order of packed extents, as the pairs of a ModelStacking (runtime/model.h). */
PairList extents_stacking(Context *cx, const Extent *extents, int count);

#endif
