/* Element types, and tensors whose shape and data are at hand. */
#ifndef IR_TENSOR_H
#define IR_TENSOR_H

#include "ir/support/list.h"

enum { RANK_LIMIT = 12 };
/* The most elements in a tensor, and so the largest size. */
#define ELEMENT_LIMIT ((int64_t)1 << 48)

typedef enum DType {
    DTYPE_BOOL, /* one byte, 0 or 1 */
    DTYPE_INT8,
    DTYPE_INT16,
    DTYPE_INT32,
    DTYPE_INT64,
    DTYPE_UINT8,
    DTYPE_UINT16,
    DTYPE_UINT32,
    DTYPE_UINT64,
    DTYPE_FLOAT16,
    DTYPE_BFLOAT16,
    DTYPE_FLOAT32,
    DTYPE_FLOAT64,
    DTYPE_COUNT
} DType;

typedef struct DTypeInfo {
    const char *name;   /* as Relay spells it */
    const char *suffix; /* of the runtime's functions: bool, i8, u16, f16, bf16, f32 */
    const char *c_type; /* the half types are held in uint16_t */
    int size;
    bool is_float, is_integer, is_signed;
} DTypeInfo;

extern const DTypeInfo dtypes[DTYPE_COUNT];

/* DTYPE_COUNT for an unknown name. */
DType dtype_named(const char *name);
bool dtype_is_half(DType dtype);
/* int8 or uint8. */
bool dtype_is_byte(DType dtype);

/* One element. Floats of every width use real; the rest use integer, and uint64 wraps into it. */
typedef union Value {
    int64_t integer;
    double real;
} Value;

Value value_load(DType dtype, const void *data, int64_t position);
void value_store(DType dtype, void *data, int64_t position, Value value);
/* The infinities for floats. */
Value value_lowest(DType dtype);
Value value_highest(DType dtype);

/* Row-major. The data may lie unaligned in a mapped file. */
typedef struct Tensor {
    DType dtype;
    int rank;
    int64_t shape[RANK_LIMIT];
    void *data; /* NULL for a constant that the model names but does not hold */
} Tensor;

typedef struct NamedTensor {
    const char *name;
    const Tensor *tensor;
} NamedTensor;

typedef LIST(NamedTensor) NamedTensors;

/* Fails for a rank or size past the limits, or a negative size. */
void tensor_check_shape(Context *cx, int rank, const int64_t *shape);
/* A tensor of a checked shape, with no data yet. */
Tensor *tensor_describe(Context *cx, DType dtype, int rank, const int64_t *shape);
/* The same, filled with zeros. */
Tensor *tensor_create(Context *cx, DType dtype, int rank, const int64_t *shape);
int64_t tensor_count(const Tensor *tensor);
size_t tensor_bytes(const Tensor *tensor);

#endif
