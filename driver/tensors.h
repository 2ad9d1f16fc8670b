/* Between the public tensors and the compiler's. */
#ifndef DRIVER_TENSORS_H
#define DRIVER_TENSORS_H

#include "ir/tensor.h"

struct ingot_tensors {
    Context *cx;
    NamedTensors named;
    LIST(ingot_tensor) views; /* of the same tensors */
};

ingot_dtype public_dtype(DType dtype);
/* DTYPE_COUNT for a type that Ingot lacks. */
DType private_dtype(ingot_dtype dtype);

bool tensors_have_one_type(const Tensor *a, const Tensor *b);
/* As in float32[2, 3]. */
const char *tensor_type_text(Context *cx, const Tensor *tensor);

/* It points into the tensor. */
ingot_tensor tensor_view(const Tensor *tensor);
/* It shares the elements if they are row-major. */
const Tensor *tensor_of_view(Context *cx, const ingot_tensor *view);

/* The tensor must live as long as the list, and this must run within a guard on the list's context. */
void tensors_push(ingot_tensors *tensors, const char *name, const Tensor *tensor);
/* A new list with copies of the names and the elements. It is the caller's to destroy. */
ingot_tensors *tensors_copy(Context *cx, NamedTensors named);

#endif
