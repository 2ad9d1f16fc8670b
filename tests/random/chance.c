/* Random choices of numbers, shapes and types. */
#include "tests/random/author.h"

int64_t between(Author *a, int64_t low, int64_t high)
{
    return high <= low ? low : low + random_below(&a->state, high - low + 1);
}

bool percent(Author *a, int chance)
{
    return between(a, 0, 99) < chance;
}

const char *any_truth(Author *a)
{
    return ONE_OF(a, "False", "True");
}

int any_axis(Author *a, const Item *item)
{
    return (int)between(a, 0, item->tensor->rank - 1);
}

int64_t any_size(Author *a, int64_t most)
{
    static const int edges[] = {4,  6,   8,   12,  16,   24,   32,   48,    64,
                                96, 128, 256, 512, 1024, 4096, 8192, 16384, 65536};
    int64_t favoured = a->favoured_sizes[between(a, 0, 1)];
    if (favoured && favoured <= most && percent(a, 75))
        return favoured;
    int reachable = 0;
    while (reachable < COUNT_OF(edges) && edges[reachable] < most)
        reachable++;
    if (!reachable || percent(a, 30))
        return between(a, 1, most < 6 ? most : 6);
    if (percent(a, 25))
        return between(a, 1, most);
    return edges[between(a, 0, reachable - 1)] + (percent(a, 50) ? 0 : between(a, -1, 1));
}

Sizes any_order(Author *a, int rank)
{
    Sizes order = {rank};
    for (int i = 0; i < rank; i++) {
        int64_t other = between(a, 0, i);
        order.at[i] = order.at[other];
        order.at[other] = i;
    }
    return order;
}

Sizes any_sizes(Author *a, int rank)
{
    Sizes sizes = {rank}, order = any_order(a, rank);
    int64_t room = a->budget;
    for (int i = 0; i < rank; i++) {
        int64_t most = room >> (rank - 1 - i);
        bool fills = i == rank - 1 && percent(a, a->favoured_sizes[0] ? 10 : 40);
        sizes.at[order.at[i]] = fills ? between(a, (most + 1) / 2, most) : any_size(a, most);
        room /= sizes.at[order.at[i]];
    }
    if (rank && percent(a, 3))
        sizes.at[order.at[0]] = 0;
    return sizes;
}

DType any_dtype(Author *a, Types types)
{
    DType dtype = percent(a, 70) ? a->usual_dtype : DTYPE_COUNT;
    while (!(types >> dtype & 1))
        dtype = (DType)between(a, 0, DTYPE_COUNT - 1);
    return dtype;
}
