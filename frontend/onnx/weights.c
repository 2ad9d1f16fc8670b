/* Tensors in each of the ways that ONNX stores them: raw, as lists of numbers, in another file, or sparse. */
#include "frontend/onnx/weights.h"

#include "frontend/tensors/bytes.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { LOCATION_EXTERNAL = 1, DECIMAL = 10 };

/* In the order of TensorProto.DataType. The types that Ingot has go by its own names for them. */
static const char *const type_names[] = {
    "undefined", "float32",    "uint8",      "int8",         "uint16",         "int16",      "int32",
    "int64",     "string",     "bool",       "float16",      "float64",        "uint32",     "uint64",
    "complex64", "complex128", "bfloat16",   "float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz",
    "uint4",     "int4",       "float4e2m1", "float8e8m0",   "uint2",          "int2"};

DType onnx_dtype_of(int64_t code)
{
    return code >= 0 && code < COUNT_OF(type_names) ? dtype_named(type_names[code]) : DTYPE_COUNT;
}

const char *onnx_dtype_name(Context *cx, int64_t code)
{
    return code >= 0 && code < COUNT_OF(type_names) ? type_names[code]
                                                    : arena_format(cx, "number %" PRId64, code);
}

PackedType weights_packed_type(int64_t code)
{
    static const PackedType types[] = {
        {21, DTYPE_UINT8, 4}, {22, DTYPE_INT8, 4}, {25, DTYPE_UINT8, 2}, {26, DTYPE_INT8, 2}};
    for (int i = 0; i < COUNT_OF(types); i++)
        if (types[i].code == code)
            return types[i];
    return (PackedType){0};
}

PackedType weights_packing(const Weights *weights, const Tensor *tensor)
{
    const PackedType *type = tensor ? map_get(&weights->packings, tensor) : NULL;
    return type ? *type : (PackedType){0};
}

static const char *real_path(Context *cx, const char *path)
{
    char resolved[PATH_MAX];
    if (!realpath(path, resolved))
        fail_on_file(cx, path, "open");
    return arena_format(cx, "%s", resolved);
}

static const char *folder_of(Context *cx, const char *path)
{
    return dirname(arena_format(cx, "%s", path));
}

/* Both paths are resolved. */
static bool lies_inside(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || folder[length - 1] == '/');
}

/* Links are followed before the check. A model that is itself a link has two folders: that is how download
 * caches keep a model and its data. */
static const char *locate(const Weights *weights, const char *location)
{
    Context *cx = weights->cx;
    if (!weights->model_path)
        fail(cx, "the external data \"%s\" cannot be found for a model given in memory", location);
    const char *folder = folder_of(cx, weights->model_path);
    if (*location != '/' && !strstr(arena_format(cx, "/%s/", location), "/../")) {
        const char *path = real_path(cx, arena_format(cx, "%s/%s", folder, location));
        if (lies_inside(path, real_path(cx, folder)) ||
            lies_inside(path, folder_of(cx, real_path(cx, weights->model_path))))
            return path;
    }
    fail(cx, "the external data \"%s\" lies outside the model's folder", location);
}

static WireBytes external_file(Weights *weights, const char *location)
{
    WireBytes *file = map_get_text(&weights->files, location);
    if (!file) {
        file = NEW(weights->cx, WireBytes);
        Bytes mapped = file_read(weights->cx, locate(weights, location));
        *file = (WireBytes){.len = mapped.size, .data = (uint8_t *)mapped.at};
        map_put_text(weights->cx, &weights->files, location, file);
    }
    return *file;
}

static uint64_t entry_number(Context *cx, const Wire__Entry *entry)
{
    char *end;
    errno = 0;
    long long number = strtoll(entry->value, &end, DECIMAL);
    if (errno || *end || end == entry->value || number < 0)
        fail(cx, "external data has the %s \"%s\", which is not a count of bytes", entry->key, entry->value);
    return (uint64_t)number;
}

static WireBytes external_bytes(Weights *weights, const Wire__Tensor *fields, uint64_t length)
{
    Context *cx = weights->cx;
    const char *location = "";
    uint64_t offset = 0;
    for (size_t i = 0; i < fields->n_external_data; i++) {
        const Wire__Entry *entry = fields->external_data[i];
        if (strcmp(entry->key, "location") == 0)
            location = entry->value;
        else if (strcmp(entry->key, "offset") == 0)
            offset = entry_number(cx, entry);
        else if (strcmp(entry->key, "length") == 0)
            length = entry_number(cx, entry);
    }
    if (!*location)
        fail(cx, "tensor \"%s\" has external data with no location", wire_text(cx, fields->name));
    WireBytes file = external_file(weights, location);
    if (offset > file.len || length > file.len - offset)
        fail(cx, "tensor \"%s\" needs %" PRIu64 " bytes at offset %" PRIu64 " of \"%s\", which has %zu",
             wire_text(cx, fields->name), length, offset, location, file.len);
    return (WireBytes){.len = length, .data = file.data + offset};
}

/* The list of numbers that holds elements of this type, and the width of each. */
static WireBytes listed_numbers(const Wire__Tensor *fields, DType dtype, size_t *width)
{
    bool is_wide = dtypes[dtype].size == sizeof(int64_t) || dtype == DTYPE_UINT32;
    *width = is_wide ? sizeof(int64_t) : sizeof(int32_t);
    switch (dtype) {
    case DTYPE_FLOAT32:
        return (WireBytes){fields->n_float_data * *width, (uint8_t *)fields->float_data};
    case DTYPE_FLOAT64:
        return (WireBytes){fields->n_double_data * *width, (uint8_t *)fields->double_data};
    case DTYPE_INT64:
        return (WireBytes){fields->n_int64_data * *width, (uint8_t *)fields->int64_data};
    case DTYPE_UINT32:
    case DTYPE_UINT64:
        return (WireBytes){fields->n_uint64_data * *width, (uint8_t *)fields->uint64_data};
    default:
        return (WireBytes){fields->n_int32_data * *width, (uint8_t *)fields->int32_data};
    }
}

/* A narrow element, the half types included, is the low bytes of its number. */
static WireBytes listed_bytes(Context *cx, const Wire__Tensor *fields, DType dtype)
{
    size_t width;
    size_t size = (size_t)dtypes[dtype].size;
    WireBytes numbers = listed_numbers(fields, dtype, &width);
    if (width == size)
        return numbers;
    size_t count = numbers.len / width;
    WireBytes packed = {.len = count * size, .data = arena_allocate(cx, count, size)};
    for (size_t i = 0; i < count; i++)
        memcpy(packed.data + i * size, numbers.data + i * width, size);
    return packed;
}

static int limited_rank(size_t rank)
{
    return rank < INT_MAX ? (int)rank : INT_MAX;
}

/* The first element is in a byte's lowest bits. */
static const Tensor *unpack(Weights *weights, const Tensor *described, WireBytes bytes, PackedType type)
{
    Tensor *tensor = tensor_create(weights->cx, type.dtype, described->rank, described->shape);
    int sign = dtypes[type.dtype].is_signed << (type.bits - 1);
    int64_t count = tensor_count(tensor);
    for (int64_t i = 0; i < count; i++) {
        int field = bytes.data[i * type.bits / CHAR_BIT] >> i * type.bits % CHAR_BIT & ((1 << type.bits) - 1);
        ((uint8_t *)tensor->data)[i] = (uint8_t)((field ^ sign) - sign);
    }
    map_put(weights->cx, &weights->packings, tensor, arena_copy(weights->cx, &type, sizeof type));
    return tensor;
}

const Tensor *weights_dense(Weights *weights, const Wire__Tensor *fields)
{
    Context *cx = weights->cx;
    PackedType packed = weights_packed_type(fields->data_type);
    DType dtype = packed.bits ? packed.dtype : onnx_dtype_of(fields->data_type);
    if (dtype == DTYPE_COUNT)
        fail(cx, "tensor \"%s\" has the element type %s, which is not supported", wire_text(cx, fields->name),
             onnx_dtype_name(cx, fields->data_type));
    if (fields->has_segment)
        fail(cx, "tensor \"%s\" is stored in segments, which is not supported", wire_text(cx, fields->name));

    Tensor *tensor = tensor_describe(cx, dtype, limited_rank(fields->n_dims), fields->dims);
    size_t size = packed.bits ? (tensor_bytes(tensor) * (size_t)packed.bits + CHAR_BIT - 1) / CHAR_BIT
                              : tensor_bytes(tensor);
    WireBytes bytes = fields->raw_data;
    if (fields->data_location == LOCATION_EXTERNAL && size)
        bytes = external_bytes(weights, fields, size);
    else if (!bytes.len)
        bytes = listed_bytes(cx, fields, dtype);
    if (bytes.len != size)
        fail(cx, "tensor \"%s\" holds %zu bytes, but its shape and type need %zu",
             wire_text(cx, fields->name), bytes.len, size);
    if (packed.bits)
        return unpack(weights, tensor, bytes, packed);
    if (!size)
        return tensor_create(cx, dtype, tensor->rank, tensor->shape);
    take_elements(cx, &(Bytes){(const char *)bytes.data, size}, tensor);
    return tensor;
}

/* The place of value i of a sparse tensor, whose indices are either offsets or rows of coordinates. */
static int64_t sparse_offset(Context *cx, const Tensor *tensor, const Tensor *indices, int64_t i)
{
    int rank = indices->rank == 1 ? 1 : tensor->rank;
    int64_t offset = 0;
    for (int axis = 0; axis < rank; axis++) {
        int64_t size = indices->rank == 1 ? tensor_count(tensor) : tensor->shape[axis];
        int64_t index = value_load(indices->dtype, indices->data, i * rank + axis).integer;
        if (index < 0 || index >= size)
            fail(cx, "a sparse tensor has the index %" PRId64 ", outside a size of %" PRId64, index, size);
        offset = offset * size + index;
    }
    return offset;
}

const Tensor *weights_sparse(Weights *weights, const Wire__SparseTensor *fields)
{
    Context *cx = weights->cx;
    const Tensor *values = weights_dense(weights, wire_unpack(cx, &wire__tensor__descriptor, fields->values));
    Tensor *tensor = tensor_create(cx, values->dtype, limited_rank(fields->n_dims), fields->dims);
    int64_t count = tensor_count(values);
    if (!count)
        return tensor;

    const Tensor *indices =
        weights_dense(weights, wire_unpack(cx, &wire__tensor__descriptor, fields->indices));
    if (!dtypes[indices->dtype].is_integer ||
        tensor_count(indices) != count * (indices->rank == 1 ? 1 : tensor->rank))
        fail(cx, "a sparse tensor's indices do not match its values");
    for (int64_t i = 0; i < count; i++)
        value_store(tensor->dtype, tensor->data, sparse_offset(cx, tensor, indices, i),
                    value_load(values->dtype, values->data, i));
    return tensor;
}
