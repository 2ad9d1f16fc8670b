/* Bounds-checked reading of binary fields. */
#include "frontend/tensors/bytes.h"

#include <string.h>

bool bytes_start_with(Bytes bytes, const void *prefix, size_t size)
{
    return bytes.size >= size && memcmp(bytes.at, prefix, size) == 0;
}

Bytes take_bytes(Context *cx, Bytes *bytes, uint64_t size, const char *what)
{
    if (size > bytes->size)
        fail(cx, "truncated: %s needs %" PRIu64 " bytes, but %zu are left", what, size, bytes->size);
    Bytes taken = {bytes->at, size};
    *bytes = (Bytes){bytes->at + size, bytes->size - size};
    return taken;
}

uint64_t take_number(Context *cx, Bytes *bytes, size_t size, const char *what)
{
    uint64_t number = 0;
    memcpy(&number, take_bytes(cx, bytes, size, what).at, size);
    return number;
}

void take_elements(Context *cx, Bytes *bytes, Tensor *tensor)
{
    Bytes elements = take_bytes(cx, bytes, tensor_bytes(tensor), "a tensor's data");
    tensor->data = (void *)elements.at;
    if (tensor->dtype != DTYPE_BOOL)
        return;
    /* A file may hold any byte, and all but zero mean true. */
    char *truths = tensor->data = arena_allocate(cx, elements.size, 1);
    for (size_t i = 0; i < elements.size; i++)
        truths[i] = elements.at[i] != 0;
}

void *elements_gather(Context *cx, const Tensor *tensor, const int64_t *strides)
{
    int64_t count = tensor_count(tensor);
    int size = dtypes[tensor->dtype].size;
    char *gathered = arena_allocate(cx, (size_t)count, (size_t)size);
    int64_t at[RANK_LIMIT] = {0};
    int64_t offset = 0;
    for (int64_t i = 0; i < count; i++) {
        memcpy(gathered + i * size, (const char *)tensor->data + offset * size, (size_t)size);
        for (int axis = tensor->rank - 1; axis >= 0; axis--) {
            offset += strides[axis];
            if (++at[axis] < tensor->shape[axis])
                break;
            offset -= at[axis] * strides[axis];
            at[axis] = 0;
        }
    }
    return gathered;
}
