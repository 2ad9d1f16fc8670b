/* The operations of runtime/operations.h on single elements: OP_T, FROM_to_TO and FROM_as_TO.
 *
 * Every one is total and free of undefined behaviour; docs/numerics.md states the results. libtcc does not
 * read this file: it calls copies that runtime/span/strip/scalars.c compiles ahead of time. */
#ifndef RUNTIME_SCALAR_H
#define RUNTIME_SCALAR_H

#include "runtime/element.h"
#include "runtime/half.h"

#include <math.h>
#include <string.h>

#ifndef SCALAR_LINKAGE
#define SCALAR_LINKAGE static inline __attribute__((unused))
#endif

#define ELEMENT_UNARY(name, T, value)                    \
    SCALAR_LINKAGE element_##T name##_##T(element_##T a) \
    {                                                    \
        return (element_##T)(value);                     \
    }
#define ELEMENT_BINARY(name, T, value)                                  \
    SCALAR_LINKAGE element_##T name##_##T(element_##T a, element_##T b) \
    {                                                                   \
        return (element_##T)(value);                                    \
    }
#define SCALAR_PREDICATE(name, Type, value)          \
    SCALAR_LINKAGE element_bool name(Type a, Type b) \
    {                                                \
        return value;                                \
    }
#define SCALAR_CONVERSION(name, From, To, value) \
    SCALAR_LINKAGE To name(From a)               \
    {                                            \
        return (To)(value);                      \
    }

#define SCALAR_COMPARISONS(T)                            \
    SCALAR_PREDICATE(equal_##T, element_##T, a == b)     \
    SCALAR_PREDICATE(not_equal_##T, element_##T, a != b) \
    SCALAR_PREDICATE(less_##T, element_##T, a < b)       \
    SCALAR_PREDICATE(less_equal_##T, element_##T, a <= b)

SCALAR_COMPARISONS(bool)
NUMBER_TYPES(SCALAR_COMPARISONS)

ELEMENT_UNARY(bit_not, bool, !a)
ELEMENT_BINARY(bit_and, bool, (a & b))
ELEMENT_BINARY(bit_or, bool, a | b)
ELEMENT_BINARY(bit_xor, bool, a ^ b)

/* Arithmetic that may wrap is done in the unsigned type Wide. A negative shift counts as a huge one. */
#define SCALAR_INTEGER(T, Wide)                      \
    ELEMENT_UNARY(negate, T, 0 - (Wide)a)            \
    ELEMENT_UNARY(bit_not, T, ~a)                    \
    ELEMENT_BINARY(add, T, (Wide)a + (Wide)b)        \
    ELEMENT_BINARY(subtract, T, (Wide)a - (Wide)b)   \
    ELEMENT_BINARY(multiply, T, ((Wide)a * (Wide)b)) \
    ELEMENT_BINARY(minimum, T, a < b ? a : b)        \
    ELEMENT_BINARY(maximum, T, a > b ? a : b)        \
    ELEMENT_BINARY(bit_and, T, (a & b))              \
    ELEMENT_BINARY(bit_or, T, a | b)                 \
    ELEMENT_BINARY(bit_xor, T, a ^ b)                \
    ELEMENT_BINARY(shift_left, T, (Wide)b < 8 * sizeof a ? (Wide)a << b : 0)

#define SCALAR_UNSIGNED(T, Wide)                      \
    SCALAR_INTEGER(T, Wide)                           \
    ELEMENT_UNARY(abs, T, a)                          \
    ELEMENT_BINARY(divide, T, b ? a / b : 0)          \
    ELEMENT_BINARY(remainder, T, b ? a % b : 0)       \
    ELEMENT_BINARY(floor_divide, T, divide_##T(a, b)) \
    ELEMENT_BINARY(floor_mod, T, remainder_##T(a, b)) \
    ELEMENT_BINARY(power, T, wrapping_power(a, b))    \
    ELEMENT_BINARY(shift_right, T, b < 8 * sizeof a ? a >> b : 0)

#define SCALAR_SIGNED(T, Wide)                                                                          \
    SCALAR_INTEGER(T, Wide)                                                                             \
    ELEMENT_UNARY(abs, T, a < 0 ? negate_##T(a) : a)                                                    \
    ELEMENT_BINARY(divide, T, b == 0 ? 0 : b == -1 ? negate_##T(a) : a / b)                             \
    ELEMENT_BINARY(remainder, T, b == 0 || b == -1 ? 0 : a % b)                                         \
    ELEMENT_BINARY(floor_divide, T, divide_##T(a, b) - (remainder_##T(a, b) && (a ^ b) < 0))            \
    ELEMENT_BINARY(floor_mod, T,                                                                        \
                   __builtin_expect(a >= 0 && a < b, 1)                                                 \
                       ? a                                                                              \
                       : remainder_##T(a, b) + (remainder_##T(a, b) && (a ^ b) < 0 ? b : 0))            \
    ELEMENT_BINARY(power, T, b < 0 && a != 1 && a != -1 ? 0 : wrapping_power((uint64_t)a, (uint64_t)b)) \
    ELEMENT_BINARY(shift_right, T, a >> ((Wide)b < 8 * sizeof a ? (int)b : 8 * (int)sizeof a - 1))

static inline uint64_t wrapping_power(uint64_t base, uint64_t exponent)
{
    uint64_t product = 1;
    for (; exponent; exponent >>= 1, base *= base)
        if (exponent & 1)
            product *= base;
    return product;
}

SCALAR_UNSIGNED(u8, uint32_t)
SCALAR_UNSIGNED(u16, uint32_t)
SCALAR_UNSIGNED(u32, uint32_t)
SCALAR_UNSIGNED(u64, uint64_t)
SCALAR_SIGNED(i8, uint32_t)
SCALAR_SIGNED(i16, uint32_t)
SCALAR_SIGNED(i32, uint32_t)
SCALAR_SIGNED(i64, uint64_t)

static inline double logistic_function(double a)
{
    double small = exp(-fabs(a));
    return (a < 0 ? small : 1) / (1 + small);
}

/* erfc keeps the negative tail accurate, where 1 + erf would cancel. */
static inline double gelu_function(double a)
{
    return a == -INFINITY ? -0.0 : 0.5 * a * erfc(a * -0.70710678118654752440);
}

static inline double floored_remainder(double a, double b)
{
    double rest = fmod(a, b);
    if (rest == 0)
        return copysign(0, b);
    return (rest < 0) != (b < 0) ? rest + b : rest;
}

/* f is the suffix of the C library's functions for the type. */
#define SCALAR_FLOAT(T, f)                                                                   \
    ELEMENT_UNARY(exp, T, exp##f(a))                                                         \
    ELEMENT_UNARY(decay, T, exp##f(-fabs##f(a)))                                             \
    ELEMENT_UNARY(expm1, T, expm1##f(a))                                                     \
    ELEMENT_UNARY(log, T, log##f(a))                                                         \
    ELEMENT_UNARY(log1p, T, log1p##f(a))                                                     \
    ELEMENT_UNARY(sqrt, T, sqrt##f(a))                                                       \
    ELEMENT_UNARY(erf, T, erf##f(a))                                                         \
    ELEMENT_UNARY(gelu, T, gelu_function(a))                                                 \
    ELEMENT_UNARY(sigmoid, T, logistic_function(a))                                          \
    ELEMENT_UNARY(silu, T, (a * logistic_function(a)))                                       \
    ELEMENT_UNARY(sin, T, sin##f(a))                                                         \
    ELEMENT_UNARY(cos, T, cos##f(a))                                                         \
    ELEMENT_UNARY(tan, T, tan##f(a))                                                         \
    ELEMENT_UNARY(asin, T, asin##f(a))                                                       \
    ELEMENT_UNARY(acos, T, acos##f(a))                                                       \
    ELEMENT_UNARY(atan, T, atan##f(a))                                                       \
    ELEMENT_UNARY(sinh, T, sinh##f(a))                                                       \
    ELEMENT_UNARY(cosh, T, cosh##f(a))                                                       \
    ELEMENT_UNARY(tanh, T, tanh##f(a))                                                       \
    ELEMENT_UNARY(asinh, T, asinh##f(a))                                                     \
    ELEMENT_UNARY(acosh, T, acosh##f(a))                                                     \
    ELEMENT_UNARY(atanh, T, atanh##f(a))                                                     \
    ELEMENT_UNARY(floor, T, floor##f(a))                                                     \
    ELEMENT_UNARY(ceil, T, ceil##f(a))                                                       \
    ELEMENT_UNARY(trunc, T, trunc##f(a))                                                     \
    ELEMENT_UNARY(round, T, round##f(a))                                                     \
    ELEMENT_UNARY(round_even, T, rint##f(a))                                                 \
    ELEMENT_UNARY(negate, T, -a)                                                             \
    ELEMENT_UNARY(abs, T, fabs##f(a))                                                        \
    ELEMENT_BINARY(at_least, T, b > a ? b : a)                                               \
    ELEMENT_BINARY(at_most, T, b < a ? b : a)                                                \
    ELEMENT_BINARY(add, T, a + b)                                                            \
    ELEMENT_BINARY(subtract, T, a - b)                                                       \
    ELEMENT_BINARY(multiply, T, (a * b))                                                     \
    ELEMENT_BINARY(divide, T, a / b)                                                         \
    ELEMENT_BINARY(remainder, T, fmod##f(a, b))                                              \
    ELEMENT_BINARY(floor_divide, T, floor##f(a / b))                                         \
    ELEMENT_BINARY(floor_mod, T, floored_remainder(a, b))                                    \
    ELEMENT_BINARY(power, T, pow##f(a, b))                                                   \
    ELEMENT_BINARY(minimum, T, a < b || a != a ? a : b)                                      \
    ELEMENT_BINARY(maximum, T, a > b || a != a ? a : b)                                      \
    SCALAR_LINKAGE element_##T multiply_add_##T(element_##T a, element_##T b, element_##T c) \
    {                                                                                        \
        return a * b + c;                                                                    \
    }

SCALAR_FLOAT(f32, f)
SCALAR_FLOAT(f64, )

#define SCALAR_PLAIN_CAST(from, to) SCALAR_CONVERSION(from##_to_##to, element_##from, element_##to, a)
#define SCALAR_PLAIN_CASTS_TO(to) INTEGER_CASTS_TO(SCALAR_PLAIN_CAST, to)
NUMBER_TYPES(SCALAR_PLAIN_CASTS_TO)
SCALAR_PLAIN_CAST(f32, f64)
SCALAR_PLAIN_CAST(f64, f32)

/* end is the power of two just past highest. */
#define SCALAR_SATURATING_CAST(from, to, lowest, highest, end)      \
    SCALAR_CONVERSION(from##_to_##to, element_##from, element_##to, \
                      a != a                          ? 0           \
                      : a <= (element_##from)(lowest) ? (lowest)    \
                      : a >= (end)                    ? (highest)   \
                                                      : (element_##to)a)
#define SCALAR_SATURATING_CASTS(from)                                \
    SCALAR_SATURATING_CAST(from, i32, INT32_MIN, INT32_MAX, 0x1p31f) \
    SCALAR_SATURATING_CAST(from, i64, INT64_MIN, INT64_MAX, 0x1p63f) \
    SCALAR_SATURATING_CAST(from, u64, 0, UINT64_MAX, 0x1p64f)
SCALAR_SATURATING_CASTS(f32)
SCALAR_SATURATING_CASTS(f64)

SCALAR_CONVERSION(f16_to_f32, element_f16, float, half_widen(a))
SCALAR_CONVERSION(bf16_to_f32, element_bf16, float, bfloat_widen(a))
SCALAR_CONVERSION(f32_to_f16, float, element_f16, half_narrow(a))
SCALAR_CONVERSION(f32_to_bf16, float, element_bf16, bfloat_narrow(a))

#define SCALAR_REINTERPRETATION(from, to)                        \
    SCALAR_LINKAGE element_##to from##_as_##to(element_##from a) \
    {                                                            \
        element_##to same;                                       \
        memcpy(&same, &a, sizeof same);                          \
        return same;                                             \
    }
REINTERPRETATIONS(SCALAR_REINTERPRETATION)
SCALAR_CONVERSION(i8_as_bool, int8_t, element_bool, a != 0)
SCALAR_CONVERSION(u8_as_bool, uint8_t, element_bool, a != 0)

#endif
