/* Sorting a tensor at hand, as STAGE_SORT defines it. */
#ifndef IR_SORT_H
#define IR_SORT_H

#include "ir/tensor.h"

/* positions is an int64 tensor of the keys' shape. */
void sort_rows(Context *cx, const Tensor *keys, bool descending, Tensor *positions);

#endif
