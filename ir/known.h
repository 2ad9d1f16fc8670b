/* Working out small tensors when compiling: from constants by evaluation, and from sizes symbolically. */
#ifndef IR_KNOWN_H
#define IR_KNOWN_H

#include "ir/stage.h"

/* The stage's elements as Type.known has them, or NULL. */
const Scalar *const *known_elements(Context *cx, const Stage *stage);
/* The constant that a scalar is if it reads only constants, and otherwise the scalar. */
const Scalar *known_scalar(Context *cx, const Scalar *scalar);
/* A tensor of those elements, or NULL unless all are constants. */
const Tensor *known_tensor(Context *cx, DType dtype, Shape shape, const Scalar *const *elements);

#endif
