/* The tasks of a matrix product, for the routines that build on it. */
#ifndef RUNTIME_ROUTINE_PRODUCT_H
#define RUNTIME_ROUTINE_PRODUCT_H

#include "runtime/routine/block.h"

/* The operands at the first row of a task. */
typedef struct ProductTask {
    Region region;
    const float *left, *right;
    float *result;
    int64_t residual_offset;
} ProductTask;

/* Computes a block whose part of a narrow right operand starts at row k and at a column. */
void product_multiply_narrow(const MatrixProduct *call, int64_t k, int64_t column, float *panel,
                             MatrixBlock *block);

ProductTask product_locate(const MatrixProduct *call, int64_t number);

#endif
