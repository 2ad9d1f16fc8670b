/* What matrix products and convolutions share. */
#ifndef IR_OPS_PRODUCT_H
#define IR_OPS_PRODUCT_H

#include "ir/ops/define.h"

/* The type of the result of a contraction of the first two inputs: out_dtype, or else theirs. */
DType call_contraction_dtype(Context *cx, const Call *call);

#endif
