/* The packing of blocks with lifetimes, on seeded random programs. */
#include "codegen/entry/offsets.h"

#include <criterion/criterion.h>

static int random_below(uint64_t *state, int limit)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (int)((*state >> 33) % (uint64_t)limit);
}

/* Like a network: most tensors die at once, and some skip ahead. */
static Extent *random_extents(Context *cx, uint64_t seed, int count, int longest)
{
    Extent *extents = NEW_ARRAY(cx, Extent, count);
    for (int i = 0; i < count; i++) {
        int length = random_below(&seed, 4) ? 1 : 1 + random_below(&seed, longest);
        extents[i] = (Extent){64 * (1 + (int64_t)random_below(&seed, 500)), i + 1, i + 1 + length};
    }
    return extents;
}

static void expect_no_overlap(const Extent *extents, int count, int64_t top)
{
    for (int i = 0; i < count; i++) {
        const Extent *a = &extents[i];
        if (a->offset < 0 || a->offset + a->size > top)
            cr_assert_fail("block %d is outside", i);
        for (const Extent *b = extents; b < a; b++)
            if (a->first <= b->last && b->first <= a->last && a->offset < b->offset + b->size &&
                b->offset < a->offset + a->size)
                cr_assert_fail("block %d overlaps another", i);
    }
}

static void pack_random_networks(Context *cx, void *unused)
{
    (void)unused;
    for (int seed = 0; seed < 300; seed++) {
        int count = 1 + seed;
        Extent *extents = random_extents(cx, (uint64_t)seed, count, 12);
        int64_t top = extents_pack(cx, extents, count);
        expect_no_overlap(extents, count, top);
        int64_t least = extents_largest_live_set(cx, extents, count);
        cr_expect(least <= top && top <= least + least / 10, "seed %d: %g", seed,
                  (double)top / (double)least);
    }
}

static void pack_a_wide_network(Context *cx, void *unused)
{
    (void)unused;
    enum { COUNT = 6000 };
    Extent *extents = random_extents(cx, 1, COUNT, 2 * COUNT);
    int64_t top = extents_pack(cx, extents, COUNT);
    expect_no_overlap(extents, COUNT, top);
}

static void restack_at_other_sizes(Context *cx, void *unused)
{
    (void)unused;
    enum { COUNT = 80 };
    for (uint64_t seed = 0; seed < 100; seed++) {
        Extent *extents = random_extents(cx, seed, COUNT, 20);
        extents_pack(cx, extents, COUNT);
        PairList pairs = extents_stacking(cx, extents, COUNT);
        cr_assert_leq(pairs.count, 4 * COUNT);
        uint64_t state = ~seed;
        for (int i = 0; i < COUNT; i++)
            extents[i] = (Extent){1 + random_below(&state, 1000), extents[i].first, extents[i].last};
        for (int i = 0; i < pairs.count; i += 2) {
            const Extent *lower = &extents[pairs.at[i]];
            Extent *upper = &extents[pairs.at[i + 1]];
            if (upper->offset < lower->offset + lower->size)
                upper->offset = lower->offset + lower->size;
        }
        expect_no_overlap(extents, COUNT, INT64_MAX);
    }
}

static void in_context(void (*body)(Context *cx, void *argument))
{
    Context *cx = context_create();
    cr_assert(context_try(cx, body, NULL), "%s", cx->error.message);
    context_destroy(cx);
}

Test(offsets, come_within_a_tenth_of_the_largest_live_set)
{
    in_context(pack_random_networks);
}

Test(offsets, stay_apart_when_very_many_blocks_are_live)
{
    in_context(pack_a_wide_network);
}

Test(offsets, keep_an_order_that_is_safe_at_any_sizes)
{
    in_context(restack_at_other_sizes);
}
