/* TVM's binary form of one tensor, which a .params file and a metadata section both hold. */
#ifndef IR_RECORD_H
#define IR_RECORD_H

#include "ir/support/file.h"
#include "ir/tensor.h"

#define RECORD_MAGIC UINT64_C(0xDD5E40F096B4A13F)

/* DLPack's name for an element type. */
typedef struct TypeCode {
    uint8_t code, bits;
    uint16_t lanes;
} TypeCode;

/* After it come an int64_t for each size, one for the number of bytes, and the elements. */
typedef struct RecordHeader {
    uint64_t magic, reserved;
    int32_t device_type, device_id;
    int32_t rank;
    TypeCode type;
} RecordHeader;

/* bool has the code that DLPack gave it in version 0.8. */
TypeCode dtype_code(DType dtype);
/* DTYPE_COUNT for a type that Ingot lacks. TVM's older spelling of bool is accepted too. */
DType dtype_of_code(TypeCode code);

Bytes record_write(Context *cx, const Tensor *tensor);

#endif
