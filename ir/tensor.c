/* Element types, and reading and writing one element. */
#include "ir/tensor.h"

#include "runtime/scalar.h"

#include <math.h>
#include <string.h>

const DTypeInfo dtypes[DTYPE_COUNT] = {
    [DTYPE_BOOL] = {"bool", "bool", "uint8_t", 1},
    [DTYPE_INT8] = {"int8", "i8", "int8_t", 1, .is_integer = true, .is_signed = true},
    [DTYPE_INT16] = {"int16", "i16", "int16_t", 2, .is_integer = true, .is_signed = true},
    [DTYPE_INT32] = {"int32", "i32", "int32_t", 4, .is_integer = true, .is_signed = true},
    [DTYPE_INT64] = {"int64", "i64", "int64_t", 8, .is_integer = true, .is_signed = true},
    [DTYPE_UINT8] = {"uint8", "u8", "uint8_t", 1, .is_integer = true},
    [DTYPE_UINT16] = {"uint16", "u16", "uint16_t", 2, .is_integer = true},
    [DTYPE_UINT32] = {"uint32", "u32", "uint32_t", 4, .is_integer = true},
    [DTYPE_UINT64] = {"uint64", "u64", "uint64_t", 8, .is_integer = true},
    [DTYPE_FLOAT16] = {"float16", "f16", "uint16_t", 2, .is_float = true, .is_signed = true},
    [DTYPE_BFLOAT16] = {"bfloat16", "bf16", "uint16_t", 2, .is_float = true, .is_signed = true},
    [DTYPE_FLOAT32] = {"float32", "f32", "float", 4, .is_float = true, .is_signed = true},
    [DTYPE_FLOAT64] = {"float64", "f64", "double", 8, .is_float = true, .is_signed = true},
};

DType dtype_named(const char *name)
{
    DType dtype = 0;
    while (dtype < DTYPE_COUNT && strcmp(dtypes[dtype].name, name) != 0)
        dtype++;
    return dtype;
}

bool dtype_is_byte(DType dtype)
{
    return dtype == DTYPE_INT8 || dtype == DTYPE_UINT8;
}

bool dtype_is_half(DType dtype)
{
    return dtype == DTYPE_FLOAT16 || dtype == DTYPE_BFLOAT16;
}

/* Elements are copied through this, since they may be unaligned. Every target is little-endian. */
typedef union Element {
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    uint16_t half;
    float f32;
    double f64;
} Element;

static void copy_element(void *to, const void *from, int size)
{
    /* Constant sizes make each copy one instruction. */
    if (size == 4)
        memcpy(to, from, 4);
    else if (size == 8)
        memcpy(to, from, 8);
    else if (size == 2)
        memcpy(to, from, 2);
    else
        memcpy(to, from, 1);
}

Value value_load(DType dtype, const void *data, int64_t position)
{
    Element element = {.i64 = 0};
    copy_element(&element, (const char *)data + position * dtypes[dtype].size, dtypes[dtype].size);
    switch (dtype) {
    case DTYPE_BOOL:
        return (Value){.integer = element.i8 != 0};
    case DTYPE_INT8:
        return (Value){.integer = element.i8};
    case DTYPE_INT16:
        return (Value){.integer = element.i16};
    case DTYPE_INT32:
        return (Value){.integer = element.i32};
    case DTYPE_FLOAT16:
        return (Value){.real = f16_to_f32(element.half)};
    case DTYPE_BFLOAT16:
        return (Value){.real = bf16_to_f32(element.half)};
    case DTYPE_FLOAT32:
        return (Value){.real = element.f32};
    case DTYPE_FLOAT64:
        return (Value){.real = element.f64};
    default:
        return (Value){.integer = element.i64};
    }
}

void value_store(DType dtype, void *data, int64_t position, Value value)
{
    Element element = {.i64 = value.integer};
    if (dtype == DTYPE_FLOAT32)
        element.f32 = (float)value.real;
    else if (dtype == DTYPE_FLOAT16)
        element.half = f32_to_f16((float)value.real);
    else if (dtype == DTYPE_BFLOAT16)
        element.half = f32_to_bf16((float)value.real);
    else if (dtype == DTYPE_BOOL)
        element.i64 = value.integer != 0;
    copy_element((char *)data + position * dtypes[dtype].size, &element, dtypes[dtype].size);
}

Value value_highest(DType dtype)
{
    if (dtypes[dtype].is_float)
        return (Value){.real = INFINITY};
    int bits = dtype == DTYPE_BOOL ? 1 : 8 * dtypes[dtype].size - dtypes[dtype].is_signed;
    return (Value){.integer = (int64_t)(UINT64_MAX >> (64 - bits))};
}

Value value_lowest(DType dtype)
{
    if (dtypes[dtype].is_float)
        return (Value){.real = -INFINITY};
    return (Value){.integer = dtypes[dtype].is_signed ? ~value_highest(dtype).integer : 0};
}

/* Sizes of 0 are left out of the count, so that the strides of an empty tensor cannot overflow either. */
void tensor_check_shape(Context *cx, int rank, const int64_t *shape)
{
    if (rank < 0 || rank > RANK_LIMIT)
        fail(cx, "a tensor has rank %d; the limit is %d", rank, RANK_LIMIT);
    int64_t count = 1;
    for (int i = 0; i < rank; i++) {
        if (shape[i] < 0)
            fail(cx, "a tensor has the negative size %" PRId64, shape[i]);
        if (shape[i] > ELEMENT_LIMIT / count)
            fail(cx, "a tensor is too large: the limit is 2^48 elements");
        count *= shape[i] ? shape[i] : 1;
    }
}

Tensor *tensor_describe(Context *cx, DType dtype, int rank, const int64_t *shape)
{
    tensor_check_shape(cx, rank, shape);
    Tensor *tensor = NEW(cx, Tensor);
    *tensor = (Tensor){.dtype = dtype, .rank = rank};
    for (int i = 0; i < rank; i++)
        tensor->shape[i] = shape[i];
    return tensor;
}

Tensor *tensor_create(Context *cx, DType dtype, int rank, const int64_t *shape)
{
    Tensor *tensor = tensor_describe(cx, dtype, rank, shape);
    tensor->data = arena_allocate(cx, 1, tensor_bytes(tensor));
    return tensor;
}

int64_t tensor_count(const Tensor *tensor)
{
    int64_t count = 1;
    for (int i = 0; i < tensor->rank; i++)
        count *= tensor->shape[i];
    return count;
}

size_t tensor_bytes(const Tensor *tensor)
{
    return (size_t)tensor_count(tensor) * (size_t)dtypes[tensor->dtype].size;
}
