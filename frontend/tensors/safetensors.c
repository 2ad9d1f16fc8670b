/* The .safetensors format: the length of a JSON header, the header, and the bytes that it points into. */
#include "frontend/tensors/bytes.h"
#include "frontend/tensors/formats.h"
#include "ir/support/json.h"

#include <string.h>

static const char *const type_names[DTYPE_COUNT] = {
    [DTYPE_BOOL] = "BOOL",   [DTYPE_INT8] = "I8",     [DTYPE_INT16] = "I16",     [DTYPE_INT32] = "I32",
    [DTYPE_INT64] = "I64",   [DTYPE_UINT8] = "U8",    [DTYPE_UINT16] = "U16",    [DTYPE_UINT32] = "U32",
    [DTYPE_UINT64] = "U64",  [DTYPE_FLOAT16] = "F16", [DTYPE_BFLOAT16] = "BF16", [DTYPE_FLOAT32] = "F32",
    [DTYPE_FLOAT64] = "F64",
};

static Tensor *describe(Context *cx, const char *type_name, const json_t *sizes)
{
    DType dtype = 0;
    while (dtype < DTYPE_COUNT && strcmp(type_names[dtype], type_name) != 0)
        dtype++;
    if (dtype == DTYPE_COUNT)
        fail(cx, "unsupported element type %s", type_name);
    if (!json_is_array(sizes) || json_array_size(sizes) > RANK_LIMIT)
        fail(cx, "the shape is not a list of at most %d sizes", RANK_LIMIT);

    int rank = (int)json_array_size(sizes);
    int64_t shape[RANK_LIMIT];
    for (int axis = 0; axis < rank; axis++) {
        const json_t *size = json_array_get(sizes, (size_t)axis);
        if (!json_is_integer(size))
            fail(cx, "a size is not an integer");
        shape[axis] = json_integer_value(size);
    }
    return tensor_describe(cx, dtype, rank, shape);
}

static const Tensor *read_entry(Context *cx, json_t *entry, Bytes data)
{
    const char *type_name;
    json_t *sizes;
    json_int_t begin;
    json_int_t end;
    json_error_t error;
    if (json_unpack_ex(entry, &error, 0, "{s:s, s:o, s:[II!]}", "dtype", &type_name, "shape", &sizes,
                       "data_offsets", &begin, &end) != 0)
        fail(cx, "malformed .safetensors header: %s", error.text);
    Tensor *tensor = describe(cx, type_name, sizes);
    if (begin < 0 || end < begin || (size_t)(end - begin) != tensor_bytes(tensor))
        fail(cx, "the offsets %lld and %lld do not span the %zu bytes that the shape needs", begin, end,
             tensor_bytes(tensor));
    take_bytes(cx, &data, (uint64_t)begin, "the data before this tensor");
    take_elements(cx, &data, tensor);
    return tensor;
}

bool is_safetensors(Bytes bytes)
{
    return bytes.size > sizeof(uint64_t) && bytes.at[sizeof(uint64_t)] == '{';
}

NamedTensors safetensors_read(Context *cx, Bytes bytes)
{
    Bytes text =
        take_bytes(cx, &bytes, take_number(cx, &bytes, sizeof(uint64_t), "the header"), "the header");
    json_error_t error;
    void **header = json_read(cx, text.at, text.size, JSON_REJECT_DUPLICATES, &error);
    if (!*header)
        fail(cx, "malformed .safetensors header: %s", error.text);

    Origin origin = cx->origin;
    NamedTensors tensors = {0};
    for (void *at = json_object_iter(*header); at; at = json_object_iter_next(*header, at)) {
        const char *name = cx->origin.node = arena_format(cx, "%s", json_object_iter_key(at));
        if (strcmp(name, "__metadata__") != 0)
            list_push(cx, &tensors, (NamedTensor){name, read_entry(cx, json_object_iter_value(at), bytes)});
    }
    cx->origin = origin;
    context_release(header);
    return tensors;
}
