/* Lists of the functions of runtime/scalar.h, and of the totals.
 *
 * A list of functions expands to CATALOGUE_ENTRY(function, arity, operand type, result type) for each, as its
 * user has defined that. */
#ifndef RUNTIME_SPAN_CATALOGUE_H
#define RUNTIME_SPAN_CATALOGUE_H

#include "runtime/element.h"
#include "runtime/operations.h"

#define REPEAT_1(item) item
#define REPEAT_2(item) item, item
#define REPEAT_3(item) item, item, item

#define CATALOGUE_OPERATION(name, arity, T) CATALOGUE_ENTRY(name##_##T, arity, element_##T, element_##T)
#define CATALOGUE_CAST(from, to) CATALOGUE_ENTRY(from##_to_##to, 1, element_##from, element_##to)
#define CATALOGUE_CASTS_TO(to) INTEGER_CASTS_TO(CATALOGUE_CAST, to)
#define CATALOGUE_REINTERPRETATION(from, to) CATALOGUE_ENTRY(from##_as_##to, 1, element_##from, element_##to)

/* Rows of runtime/operations.h, applied to types. */
#define OF_BOOL(CONSTANT, name, arity) CATALOGUE_OPERATION(name, arity, bool)
#define OF_F32(CONSTANT, name, arity) CATALOGUE_OPERATION(name, arity, f32)
#define OF_F64(CONSTANT, name, arity) CATALOGUE_OPERATION(name, arity, f64)
#define OF_WIDTH(name, arity, bits) \
    CATALOGUE_OPERATION(name, arity, i##bits) CATALOGUE_OPERATION(name, arity, u##bits)
#define OF_8(CONSTANT, name, arity) OF_WIDTH(name, arity, 8)
#define OF_16(CONSTANT, name, arity) OF_WIDTH(name, arity, 16)
#define OF_32(CONSTANT, name, arity) OF_WIDTH(name, arity, 32)
#define OF_64(CONSTANT, name, arity) OF_WIDTH(name, arity, 64)

#define COMPARISONS_OF(T)                                        \
    CATALOGUE_ENTRY(equal_##T, 2, element_##T, element_bool)     \
    CATALOGUE_ENTRY(not_equal_##T, 2, element_##T, element_bool) \
    CATALOGUE_ENTRY(less_##T, 2, element_##T, element_bool)      \
    CATALOGUE_ENTRY(less_equal_##T, 2, element_##T, element_bool)

#define FLOAT_FUNCTIONS(OF) FLOAT_OPERATIONS(OF) NUMBER_OPERATIONS(OF)
#define BOOL_FUNCTIONS      \
    BIT_OPERATIONS(OF_BOOL) \
    COMPARISONS_OF(bool)
#define INTEGER_FUNCTIONS(bits)  \
    NUMBER_OPERATIONS(OF_##bits) \
    BIT_OPERATIONS(OF_##bits)    \
    SHIFT_OPERATIONS(OF_##bits)  \
    COMPARISONS_OF(i##bits)      \
    COMPARISONS_OF(u##bits)
#define BYTE_TO_BOOL_FUNCTIONS CATALOGUE_REINTERPRETATION(i8, bool) CATALOGUE_REINTERPRETATION(u8, bool)

/* clang-format off */
#define EVERY_FUNCTION \
    BOOL_FUNCTIONS INTEGER_FUNCTIONS(8) INTEGER_FUNCTIONS(16) INTEGER_FUNCTIONS(32) INTEGER_FUNCTIONS(64) \
    FLOAT_FUNCTIONS(OF_F32) COMPARISONS_OF(f32) FLOAT_FUNCTIONS(OF_F64) COMPARISONS_OF(f64) \
    NUMBER_TYPES(CATALOGUE_CASTS_TO) FLOAT_CASTS(CATALOGUE_CAST) \
    REINTERPRETATIONS(CATALOGUE_REINTERPRETATION) BYTE_TO_BOOL_FUNCTIONS

/* Rows are X(operation, type, identity). */
#define TOTALS_OF(X, T, lowest, highest) X(add, T, 0) X(multiply, T, 1) X(minimum, T, highest) X(maximum, T, lowest)
#define INTEGER_TOTALS(X) \
    X(bit_and, bool, 1) X(bit_or, bool, 0) \
    TOTALS_OF(X, i8, INT8_MIN, INT8_MAX) TOTALS_OF(X, u8, 0, UINT8_MAX) \
    TOTALS_OF(X, i16, INT16_MIN, INT16_MAX) TOTALS_OF(X, u16, 0, UINT16_MAX) \
    TOTALS_OF(X, i32, INT32_MIN, INT32_MAX) TOTALS_OF(X, u32, 0, UINT32_MAX) \
    TOTALS_OF(X, i64, INT64_MIN, INT64_MAX) TOTALS_OF(X, u64, 0, UINT64_MAX)
#define FLOAT_TOTALS(X, T) TOTALS_OF(X, T, -INFINITY, INFINITY)
#define EVERY_TOTAL(X) INTEGER_TOTALS(X) FLOAT_TOTALS(X, f32) FLOAT_TOTALS(X, f64)
/* clang-format on */

#endif
