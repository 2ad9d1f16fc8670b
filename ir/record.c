/* DLPack's type codes, and writing a tensor record. */
#include "ir/record.h"

#include "ir/support/writer.h"

#include <dlpack/dlpack.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tensor files are read and written in place");

enum { CODE_BOOL = 6 };

static const TypeCode tvm_bool = {kDLUInt, 1, 1};

TypeCode dtype_code(DType dtype)
{
    const DTypeInfo *info = &dtypes[dtype];
    TypeCode type = {.code = CODE_BOOL, .bits = (uint8_t)(8 * info->size), .lanes = 1};
    if (info->is_float)
        type.code = dtype == DTYPE_BFLOAT16 ? kDLBfloat : kDLFloat;
    else if (dtype != DTYPE_BOOL)
        type.code = info->is_signed ? kDLInt : kDLUInt;
    return type;
}

static bool codes_equal(TypeCode a, TypeCode b)
{
    return a.code == b.code && a.bits == b.bits && a.lanes == b.lanes;
}

DType dtype_of_code(TypeCode code)
{
    if (codes_equal(code, tvm_bool))
        return DTYPE_BOOL;
    DType dtype = 0;
    while (dtype < DTYPE_COUNT && !codes_equal(code, dtype_code(dtype)))
        dtype++;
    return dtype;
}

Bytes record_write(Context *cx, const Tensor *tensor)
{
    RecordHeader header = {.magic = RECORD_MAGIC,
                           .device_type = kDLCPU,
                           .rank = tensor->rank,
                           .type = tensor->dtype == DTYPE_BOOL ? tvm_bool : dtype_code(tensor->dtype)};
    uint64_t size = tensor_bytes(tensor);
    Writer record = {.cx = cx};
    writer_bytes(&record, &header, sizeof header);
    writer_bytes(&record, tensor->shape, (size_t)tensor->rank * sizeof tensor->shape[0]);
    writer_bytes(&record, &size, sizeof size);
    writer_bytes(&record, tensor->data, size);
    return (Bytes){record.text, record.length};
}
