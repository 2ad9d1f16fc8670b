/* Stages that reduce over some axes of a shape. */
#ifndef IR_OPS_REDUCTION_H
#define IR_OPS_REDUCTION_H

#include "ir/ops/define.h"

typedef struct Reduction {
    Stage *result;
    Indices axes;     /* those that are reduced */
    Indices position; /* in the shape that is reduced */
} Reduction;

/* Between these two calls, build the body from reduction.position. With keeps_axes, the reduced axes stay in
 * the result with size 1, so that it broadcasts against the shape. */
Reduction reduction_begin(Context *cx, Shape shape, AxisSet reduced, bool keeps_axes);
const Stage *reduction_end(Context *cx, const Reduction *reduction, Operation operation, const Scalar *body);

const Stage *stage_reduce(Context *cx, Operation operation, const Stage *source, AxisSet reduced,
                          bool keeps_axes);
/* The mean of integers is truncated. */
const Stage *stage_mean(Context *cx, const Stage *source, AxisSet reduced, bool keeps_axes);
/* The sum of (source - mean)^2, divided by the number of terms less the correction. */
const Stage *stage_variance(Context *cx, const Stage *source, const Stage *mean, AxisSet reduced,
                            bool keeps_axes, int correction);

/* The type in which the terms of a mean are summed, so that narrow integers do not overflow. */
DType dtype_of_total(DType dtype);

#endif
