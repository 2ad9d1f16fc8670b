/* Evaluating stages on tensors at hand: the core of the reference interpreter and of constant folding. */
#ifndef IR_EVALUATE_H
#define IR_EVALUATE_H

#include "ir/stage.h"

/* Start one as (Evaluator){.cx = cx}. It ignores routines, and sums floats in double precision. */
typedef struct Evaluator {
    Context *cx;
    Map sizes;   /* by variable */
    Map tensors; /* by stage */
} Evaluator;

void evaluator_set_size(Evaluator *e, const Index *variable, int64_t value);
/* An input with constant data needs no binding. */
void evaluator_set_input(Evaluator *e, const Stage *input, const Tensor *tensor);

/* These take expressions with no free axis. */
int64_t evaluate_index(Evaluator *e, const Index *index);
Value evaluate_scalar(Evaluator *e, const Scalar *scalar);
const Tensor *evaluate_stage(Evaluator *e, const Stage *stage);
/* A tensor with no data yet. */
Tensor *evaluate_shape(Evaluator *e, DType dtype, Shape shape);

#endif
