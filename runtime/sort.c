/* A stable radix sort, with selection where only the first few are wanted. */
#include "runtime/sort.h"

#include <string.h>

enum {
    SORT_BY_INSERTION = 48,
    SORT_DIGIT_BITS = 8,
    SORT_DIGITS = 1 << SORT_DIGIT_BITS,
    SORT_SPARE_CANDIDATES = 16
};

typedef struct SortItem {
    uint64_t key;
    int64_t position;
} SortItem;

static void sort_by_insertion(SortItem *items, int64_t count)
{
    for (int64_t i = 1; i < count; i++) {
        SortItem item = items[i];
        int64_t j = i;
        for (; j > 0 && items[j - 1].key > item.key; j--)
            items[j] = items[j - 1];
        items[j] = item;
    }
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

void sort_row(const uint64_t *keys, int64_t *positions, int64_t length, int64_t wanted, void *scratch)
{
    if (wanted == 0)
        return;
    /* Candidates pile up until it pays to keep only the best, after which few keys get past the worst of
     * those. */
    SortItem *items = scratch;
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
    for (int64_t i = 0; i < wanted; i++)
        positions[i] = items[i].position;
}
