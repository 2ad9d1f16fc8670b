/* The element operations on Values, by way of runtime/scalar.h, so that folding and generated code agree. */
#ifndef IR_ARITHMETIC_H
#define IR_ARITHMETIC_H

#include "ir/scalar.h"

/* Whether the operation exists for operands of this type, which is not a half type. */
bool operation_accepts(Operation operation, DType dtype);
bool operation_compares(Operation operation);

/* result[i] = operation(operands[0][i], ...) for i < count, where dtype is the operands' type. */
void values_apply(Operation operation, DType dtype, const Value *const *operands, Value *result, int count);
/* Only for the pairs of types that a SCALAR_CAST has. */
void values_cast(DType to, DType from, const Value *operand, Value *result, int count);
Value value_reinterpret(DType to, DType from, Value value);

#endif
