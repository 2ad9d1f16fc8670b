/* The tensors that an ONNX model holds, in its own file or beside it. */
#ifndef FRONTEND_ONNX_WEIGHTS_H
#define FRONTEND_ONNX_WEIGHTS_H

#include "frontend/onnx/model.h"
#include "ir/tensor.h"

/* Start one with cx and model_path, which is NULL for a model given in memory. */
typedef struct Weights {
    Context *cx;
    const char *model_path;
    Map files;    /* WireBytes by location */
    Map packings; /* PackedType by tensor, for those that have one */
} Weights;

/* For a number of TensorProto.DataType. DTYPE_COUNT if Ingot has no such type. */
DType onnx_dtype_of(int64_t code);
const char *onnx_dtype_name(Context *cx, int64_t code);

/* Integers of under 8 bits. Each is widened to a byte when it is read. */
typedef struct PackedType {
    int code;
    DType dtype;
    int bits; /* 0 for any other type */
} PackedType;

PackedType weights_packed_type(int64_t code);
/* How a tensor, which may be NULL, was stored. */
PackedType weights_packing(const Weights *weights, const Tensor *tensor);

/* Raw data is not copied. */
const Tensor *weights_dense(Weights *weights, const Wire__Tensor *fields);
const Tensor *weights_sparse(Weights *weights, const Wire__SparseTensor *fields);

#endif
