/* Sorting, for every operator that orders elements. */
#ifndef RUNTIME_SORT_H
#define RUNTIME_SORT_H

#include <stdint.h>

/* Writes the first `wanted` positions of the keys in rising order, equal keys in order of position. scratch
 * holds 32 bytes for each key. */
void sort_row(const uint64_t *keys, int64_t *positions, int64_t length, int64_t wanted, void *scratch);

#endif
