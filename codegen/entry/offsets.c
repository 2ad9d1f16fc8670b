/* Places the largest blocks first, each in the lowest gap that is free for its whole lifetime. A block thus
 * takes over the memory that was freed last, which is still in cache, and small blocks crowd at the bottom.
 *
 * While the result is larger than the largest live set, the blocks that stick out are given an earlier turn,
 * and it is tried again. */
#include "codegen/entry/offsets.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Past this many blocks at once, the longest-lived get memory of their own, which keeps time linear. */
    LIVE_LIMIT = 512,
    ROUND_LIMIT = 64,
    VISIT_LIMIT = 1 << 21, /* of a block or a neighbour, over all the rounds but the first */
    CLOSE_ENOUGH = 100     /* within one part in this of the largest live set */
};

typedef struct Keyed {
    double key;
    int position;
} Keyed;

static int compare_keyed(const void *left, const void *right)
{
    const Keyed *a = left;
    const Keyed *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->position - b->position;
}

static void sort_keyed(Keyed *items, int count)
{
    if (count > 1)
        qsort(items, (size_t)count, sizeof *items, compare_keyed);
}

/* A birth is the block's position, and a death its complement. Deaths at a moment follow its births. */
static const Keyed *events_in_order(Context *cx, const Extent *extents, int count)
{
    Keyed *events = NEW_ARRAY(cx, Keyed, 2 * count);
    for (int i = 0; i < count; i++) {
        events[i] = (Keyed){extents[i].first, i};
        events[count + i] = (Keyed){extents[i].last + 0.5, ~i};
    }
    sort_keyed(events, 2 * count);
    return events;
}

int64_t extents_largest_live_set(Context *cx, const Extent *extents, int count)
{
    const Keyed *events = events_in_order(cx, extents, count);
    int64_t live = 0;
    int64_t largest = 0;
    for (int i = 0; i < 2 * count; i++) {
        int event = events[i].position;
        live += event >= 0 ? extents[event].size : -extents[~event].size;
        largest = live > largest ? live : largest;
    }
    return largest;
}

typedef struct Packer {
    Extent *extents;
    int count;
    LIST(int) *neighbours; /* the blocks that are live at the same time */
    bool *stands_alone;
    int64_t visits; /* in one round */
    Keyed *order, *below;
    int64_t *offsets; /* of this round; -1 until placed */
} Packer;

static void find_neighbours(Context *cx, Packer *p)
{
    const Keyed *events = events_in_order(cx, p->extents, p->count);
    int live[LIVE_LIMIT + 1];
    int live_count = 0;
    for (int i = 0; i < 2 * p->count; i++) {
        int born = events[i].position;
        if (born < 0)
            continue;
        int kept = 0;
        for (int k = 0; k < live_count; k++)
            if (p->extents[live[k]].last >= p->extents[born].first) {
                list_push(cx, &p->neighbours[born], live[k]);
                list_push(cx, &p->neighbours[live[k]], born);
                live[kept++] = live[k];
            }
        p->visits += 2 * kept + 1;
        live[kept] = born;
        live_count = kept + 1;
        if (live_count <= LIVE_LIMIT)
            continue;
        int longest = 0;
        for (int k = 0; k < live_count; k++)
            longest = p->extents[live[k]].last >= p->extents[live[longest]].last ? k : longest;
        p->stands_alone[live[longest]] = true;
        live[longest] = live[--live_count];
    }
}

static int64_t lowest_gap(Packer *p, int block)
{
    int placed = 0;
    for (int i = 0; i < p->neighbours[block].count; i++) {
        int other = p->neighbours[block].at[i];
        if (p->offsets[other] >= 0)
            p->below[placed++] = (Keyed){(double)p->offsets[other], other};
    }
    sort_keyed(p->below, placed);
    int64_t offset = 0;
    for (int i = 0; i < placed && p->offsets[p->below[i].position] < offset + p->extents[block].size; i++) {
        int64_t end = p->offsets[p->below[i].position] + p->extents[p->below[i].position].size;
        offset = end > offset ? end : offset;
    }
    return offset;
}

static int64_t pack_in_order(Packer *p)
{
    sort_keyed(p->order, p->count);
    for (int i = 0; i < p->count; i++)
        p->offsets[i] = -1;
    int64_t top = 0;
    for (int i = 0; i < p->count; i++) {
        int block = p->order[i].position;
        if (p->stands_alone[block])
            continue;
        p->offsets[block] = lowest_gap(p, block);
        if (p->offsets[block] + p->extents[block].size > top)
            top = p->offsets[block] + p->extents[block].size;
    }
    for (int block = 0; block < p->count; block++)
        if (p->stands_alone[block]) {
            p->offsets[block] = top;
            top += p->extents[block].size;
        }
    return top;
}

/* A factor from 1.1 to about 3. Were it always the same, blocks that stick out together would never change
 * places, and the rounds would go in circles. */
static double promotion(int round, int turn)
{
    return 1.1 + (round * 7 + turn * 13) % 16 * 0.125;
}

int64_t extents_pack(Context *cx, Extent *extents, int count)
{
    Packer p = {.extents = extents,
                .count = count,
                .stands_alone = NEW_ARRAY(cx, bool, count),
                .order = NEW_ARRAY(cx, Keyed, count),
                .below = NEW_ARRAY(cx, Keyed, count),
                .offsets = NEW_ARRAY(cx, int64_t, count)};
    p.neighbours = arena_allocate(cx, (size_t)count, sizeof *p.neighbours);
    find_neighbours(cx, &p);
    for (int i = 0; i < count; i++)
        p.order[i] = (Keyed){-(double)extents[i].size, i};

    int64_t least = extents_largest_live_set(cx, extents, count);
    int64_t best = INT64_MAX;
    for (int round = 0;
         round < ROUND_LIMIT && round * p.visits <= VISIT_LIMIT && best - least > least / CLOSE_ENOUGH;
         round++) {
        int64_t top = pack_in_order(&p);
        for (int i = 0; top < best && i < count; i++)
            extents[i].offset = p.offsets[i];
        best = top < best ? top : best;
        for (int i = 0; i < count; i++)
            if (p.offsets[p.order[i].position] + extents[p.order[i].position].size > least)
                p.order[i].key *= promotion(round, i);
    }
    return best;
}

/* Where a block is, or would be, among live blocks that are sorted by offset. */
static int rank_by_offset(const Extent *extents, const int *live, int live_count, int block)
{
    int low = 0;
    for (int high = live_count; low < high;) {
        int middle = low + (high - low) / 2;
        if (extents[live[middle]].offset < extents[block].offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A new block is paired with the live ones just under and over it. The rest follows from earlier pairs. */
PairList extents_stacking(Context *cx, const Extent *extents, int count)
{
    const Keyed *events = events_in_order(cx, extents, count);
    int *live = NEW_ARRAY(cx, int, count + 1);
    int live_count = 0;
    PairList found = {0};
    for (int i = 0; i < 2 * count; i++) {
        int event = events[i].position;
        int rank = rank_by_offset(extents, live, live_count, event >= 0 ? event : ~event);
        if (event < 0) {
            memmove(live + rank, live + rank + 1, (size_t)(--live_count - rank) * sizeof *live);
            continue;
        }
        memmove(live + rank + 1, live + rank, (size_t)(live_count++ - rank) * sizeof *live);
        live[rank] = event;
        for (int lower = rank ? rank - 1 : 0; lower <= rank && lower + 1 < live_count; lower++) {
            list_push(cx, &found, live[lower]);
            list_push(cx, &found, live[lower + 1]);
        }
    }

    Keyed *order = NEW_ARRAY(cx, Keyed, found.count / 2);
    for (int i = 0; i < found.count; i += 2)
        order[i / 2] = (Keyed){(double)extents[found.at[i]].offset, i};
    sort_keyed(order, found.count / 2);
    PairList pairs = {0};
    for (int i = 0; i < found.count; i++)
        list_push(cx, &pairs, found.at[order[i / 2].position + i % 2]);
    return pairs;
}
