/* The operations on single elements: the one list from which the IR's names, the interpreter and the span
 * operations are made. runtime/scalar.h defines each as NAME_TYPE, as in floor_divide_i32.
 *
 * A row is X(CONSTANT, name, operand count). */
#ifndef RUNTIME_OPERATIONS_H
#define RUNTIME_OPERATIONS_H

/* at_least and at_most are maximum and minimum for a second operand that is not NaN. multiply_add may round
 * once or twice. round sends halves away from zero. decay is exp(-|x|) for the weights of a softmax: it is
 * quicker than exp, and may give 0 in place of a subnormal. */
#define FLOAT_OPERATIONS(X)      \
    X(EXP, exp, 1)               \
    X(DECAY, decay, 1)           \
    X(EXPM1, expm1, 1)           \
    X(LOG, log, 1)               \
    X(LOG1P, log1p, 1)           \
    X(SQRT, sqrt, 1)             \
    X(ERF, erf, 1)               \
    X(GELU, gelu, 1)             \
    X(SIGMOID, sigmoid, 1)       \
    X(SILU, silu, 1)             \
    X(SIN, sin, 1)               \
    X(COS, cos, 1)               \
    X(TAN, tan, 1)               \
    X(ASIN, asin, 1)             \
    X(ACOS, acos, 1)             \
    X(ATAN, atan, 1)             \
    X(SINH, sinh, 1)             \
    X(COSH, cosh, 1)             \
    X(TANH, tanh, 1)             \
    X(ASINH, asinh, 1)           \
    X(ACOSH, acosh, 1)           \
    X(ATANH, atanh, 1)           \
    X(FLOOR, floor, 1)           \
    X(CEIL, ceil, 1)             \
    X(TRUNC, trunc, 1)           \
    X(ROUND, round, 1)           \
    X(ROUND_EVEN, round_even, 1) \
    X(AT_LEAST, at_least, 2)     \
    X(AT_MOST, at_most, 2)       \
    X(MULTIPLY_ADD, multiply_add, 3)

/* On floats and integers. Integers wrap, and divide and remainder truncate. minimum and maximum keep NaN. */
#define NUMBER_OPERATIONS(X)         \
    X(NEGATE, negate, 1)             \
    X(ABS, abs, 1)                   \
    X(ADD, add, 2)                   \
    X(SUBTRACT, subtract, 2)         \
    X(MULTIPLY, multiply, 2)         \
    X(DIVIDE, divide, 2)             \
    X(REMAINDER, remainder, 2)       \
    X(FLOOR_DIVIDE, floor_divide, 2) \
    X(FLOOR_MOD, floor_mod, 2)       \
    X(POWER, power, 2)               \
    X(MINIMUM, minimum, 2)           \
    X(MAXIMUM, maximum, 2)

/* On integers and bool. */
#define BIT_OPERATIONS(X) \
    X(NOT, bit_not, 1)    \
    X(AND, bit_and, 2)    \
    X(OR, bit_or, 2)      \
    X(XOR, bit_xor, 2)

/* On integers. */
#define SHIFT_OPERATIONS(X)      \
    X(SHIFT_LEFT, shift_left, 2) \
    X(SHIFT_RIGHT, shift_right, 2)

/* On every type. They give bool. */
#define COMPARISONS(X)         \
    X(EQUAL, equal, 2)         \
    X(NOT_EQUAL, not_equal, 2) \
    X(LESS, less, 2)           \
    X(LESS_EQUAL, less_equal, 2)

#define ALL_OPERATIONS(X)                    \
    FLOAT_OPERATIONS(X) NUMBER_OPERATIONS(X) \
    BIT_OPERATIONS(X)                        \
    SHIFT_OPERATIONS(X)                      \
    COMPARISONS(X)

#endif
