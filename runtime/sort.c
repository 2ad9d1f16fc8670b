/* A stable radix sort, with selection where only the first few are wanted. */
#include "runtime/sort.h"

#include <string.h>

enum {
    SORT_BY_INSERTION = 48,
    SORT_DIGIT_BITS = 8,
    SORT_DIGITS = 1 << SORT_DIGIT_BITS,
    SORT_SPARE_CANDIDATES = 16,
    SORT_FEW_WANTED = 32
};

typedef struct SortItem {
    uint64_t key;
    int64_t position;
} SortItem;

static inline void sort_insert(SortItem *items, int64_t count, SortItem item)
{
    for (; count > 0 && items[count - 1].key > item.key; count--)
        items[count] = items[count - 1];
    items[count] = item;
}

static void sort_by_insertion(SortItem *items, int64_t count)
{
    for (int64_t i = 1; i < count; i++)
        sort_insert(items, i, items[i]);
}

static void sort_by_digit(const SortItem *from, SortItem *to, int64_t count, int shift)
{
    int64_t starts[SORT_DIGITS + 1] = {0};
    for (int64_t i = 0; i < count; i++)
        starts[(from[i].key >> shift) % SORT_DIGITS + 1]++;
    for (int digit = 0; digit < SORT_DIGITS; digit++)
        starts[digit + 1] += starts[digit];
    for (int64_t i = 0; i < count; i++)
        to[starts[(from[i].key >> shift) % SORT_DIGITS]++] = from[i];
}

static void sort_items(SortItem *items, SortItem *spare, int64_t count)
{
    if (count <= SORT_BY_INSERTION) {
        sort_by_insertion(items, count);
        return;
    }
    uint64_t differing = 0;
    for (int64_t i = 1; i < count; i++)
        differing |= items[i].key ^ items[0].key;
    SortItem *from = items;
    for (int shift = 0; shift < 64; shift += SORT_DIGIT_BITS) {
        if ((differing >> shift) % SORT_DIGITS == 0)
            continue;
        SortItem *to = from == items ? spare : items;
        sort_by_digit(from, to, count, shift);
        from = to;
    }
    if (from != items)
        memcpy(items, from, (size_t)count * sizeof *items);
}

/* Keeps the best so far in order. Most keys cost one comparison with the worst of them. */
static void sort_select_few(const uint64_t *keys, SortItem *items, int64_t length, int64_t wanted)
{
    for (int64_t i = 0; i < wanted; i++)
        items[i] = (SortItem){keys[i], i};
    sort_by_insertion(items, wanted);
    uint64_t worst = items[wanted - 1].key;
#pragma GCC unroll 4
    for (int64_t i = wanted; i < length; i++) {
        if (__builtin_expect(keys[i] >= worst, 1))
            continue;
        sort_insert(items, wanted - 1, (SortItem){keys[i], i});
        worst = items[wanted - 1].key;
    }
}

/* Candidates pile up until it pays to keep only the best, after which few keys get past the worst of those.
 */
static void sort_select_many(const uint64_t *keys, SortItem *items, int64_t length, int64_t wanted)
{
    int64_t room = 2 * wanted + SORT_SPARE_CANDIDATES;
    int64_t count = 0;
    uint64_t worst = UINT64_MAX;
    for (int64_t i = 0; i < length; i++) {
        if (keys[i] > worst)
            continue;
        items[count++] = (SortItem){keys[i], i};
        if (count == room) {
            sort_items(items, items + length, count);
            count = wanted;
            worst = items[wanted - 1].key;
        }
    }
    sort_items(items, items + length, count);
}

void sort_row(const uint64_t *keys, int64_t *positions, int64_t length, int64_t wanted, void *scratch)
{
    if (wanted == 0)
        return;
    SortItem *items = scratch;
    (wanted <= SORT_FEW_WANTED ? sort_select_few : sort_select_many)(keys, items, length, wanted);
    for (int64_t i = 0; i < wanted; i++)
        positions[i] = items[i].position;
}
