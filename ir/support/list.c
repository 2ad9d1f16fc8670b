/* Growth of a list. */
#include "ir/support/list.h"

#include <limits.h>
#include <string.h>

void *list_grow(Context *cx, const void *items, int count, int *capacity, size_t item_size)
{
    if (count > INT_MAX / 2)
        fail(cx, "a list has more than %d items", INT_MAX / 2);
    *capacity = count < 2 ? 4 : 2 * count;
    void *grown = arena_allocate(cx, (size_t)*capacity, item_size);
    return count ? memcpy(grown, items, (size_t)count * item_size) : grown;
}
