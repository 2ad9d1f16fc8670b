/* Ties are broken by position, which makes qsort stable. */
#include "ir/sort.h"

#include <math.h>
#include <stdlib.h>

typedef struct SortItem {
    uint64_t key;
    int64_t position;
} SortItem;

/* An unsigned number that orders as the value does, with the zeros equal and NaN greatest. */
static uint64_t sort_key(DType dtype, Value value)
{
    const uint64_t sign = (uint64_t)1 << 63;
    if (!dtypes[dtype].is_float)
        return (uint64_t)value.integer ^ (dtypes[dtype].is_signed ? sign : 0);
    if (isnan(value.real))
        return UINT64_MAX;
    return value.real < 0 ? ~(uint64_t)value.integer : (uint64_t)value.integer | sign;
}

static int compare_items(const void *left, const void *right)
{
    const SortItem *a = left;
    const SortItem *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

void sort_rows(Context *cx, const Tensor *keys, bool descending, Tensor *positions)
{
    int64_t total = tensor_count(keys);
    int64_t length = total ? keys->shape[keys->rank - 1] : 0;
    SortItem *items = NEW_ARRAY(cx, SortItem, length);
    for (int64_t row = 0; row < total; row += length) {
        for (int64_t i = 0; i < length; i++) {
            uint64_t key = sort_key(keys->dtype, value_load(keys->dtype, keys->data, row + i));
            items[i] = (SortItem){descending ? ~key : key, i};
        }
        qsort(items, (size_t)length, sizeof *items, compare_items);
        for (int64_t i = 0; i < length; i++)
            value_store(DTYPE_INT64, positions->data, row + i, (Value){.integer = items[i].position});
    }
}
