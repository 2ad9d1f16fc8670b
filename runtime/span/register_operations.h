/* The operations of runtime/operations.h on registers. The 64-bit types, and integer division, are loops over
 * runtime/scalar.h that the compiler vectorises where it can. */
#ifndef RUNTIME_SPAN_REGISTER_OPERATIONS_H
#define RUNTIME_SPAN_REGISTER_OPERATIONS_H

#include "runtime/math/math.h"
#include "runtime/scalar.h"
#include "runtime/span/catalogue.h"
#include "runtime/span/register_access.h"

#define SPAN_PARAMETERS_1(Span) Span a
#define SPAN_PARAMETERS_2(Span) Span a, Span b
#define SPAN_PARAMETERS_3(Span) Span a, Span b, Span c
#define SPAN_OPERANDS_1(part) a.part
#define SPAN_OPERANDS_2(part) a.part, b.part
#define SPAN_OPERANDS_3(part) a.part, b.part, c.part

#define SPAN_FUNCTION(function, arity, Operand, Result, value)                 \
    VECTOR_INLINE Result function(SPAN_SLOT, SPAN_PARAMETERS_##arity(Operand)) \
    {                                                                          \
        return value;                                                          \
    }
#define SPAN_PREDICATE(function, Operand, mask) \
    SPAN_FUNCTION(function, 2, Operand, span_bool, (span_bool){mask})
#define SPAN_BY_LANES(name, arity, T)                                                      \
    VECTOR_INLINE span_##T span_##name##_##T(SPAN_SLOT, SPAN_PARAMETERS_##arity(span_##T)) \
    {                                                                                      \
        span_##T result = a;                                                               \
        EACH_LANE result.lane[k] = name##_##T(SPAN_OPERANDS_##arity(lane[k]));             \
        return result;                                                                     \
    }

#define SPAN_OF_F32(CONSTANT, name, arity)                      \
    SPAN_FUNCTION(span_##name##_f32, arity, span_f32, span_f32, \
                  (span_f32){vector_##name(SPAN_OPERANDS_##arity(lane))})
#define SPAN_COMPARISON_OF_F32(CONSTANT, name, arity) \
    SPAN_PREDICATE(span_##name##_f32, span_f32, vector_##name(a.lane, b.lane))
FLOAT_FUNCTIONS(SPAN_OF_F32)
COMPARISONS(SPAN_COMPARISON_OF_F32)

SPAN_FUNCTION(span_bit_not_bool, 1, span_bool, span_bool, (span_bool){vector_mask_not(a.mask)})
SPAN_PREDICATE(span_bit_and_bool, span_bool, (a.mask & b.mask))
SPAN_PREDICATE(span_bit_or_bool, span_bool, a.mask | b.mask)
SPAN_PREDICATE(span_bit_xor_bool, span_bool, a.mask ^ b.mask)
SPAN_PREDICATE(span_equal_bool, span_bool, vector_mask_not(a.mask ^ b.mask))
SPAN_PREDICATE(span_not_equal_bool, span_bool, a.mask ^ b.mask)
SPAN_PREDICATE(span_less_bool, span_bool, vector_mask_not(a.mask) & b.mask)
SPAN_PREDICATE(span_less_equal_bool, span_bool, vector_mask_not(a.mask) | b.mask)

VECTOR_INLINE vector_mask uvector_less(ivector a, ivector b)
{
    return ivector_less(a ^ INT32_MIN, b ^ INT32_MIN);
}

/* A shift by 32 or more, or by a negative amount, leaves zero or the sign. */
VECTOR_INLINE vector_mask ivector_can_shift(ivector amount)
{
    return ivector_equal(amount & ~31, ivector_broadcast(0));
}

VECTOR_INLINE ivector ivector_shift_left(ivector a, ivector amount)
{
    return (ivector)vector_keep(ivector_can_shift(amount), (vector)((uvector)a << (uvector)(amount & 31)));
}

VECTOR_INLINE ivector ivector_shift_right(ivector a, ivector amount)
{
    return a >> ivector_select(ivector_can_shift(amount), amount, ivector_broadcast(31));
}

VECTOR_INLINE ivector uvector_shift_right(ivector a, ivector amount)
{
    return (ivector)vector_keep(ivector_can_shift(amount), (vector)((uvector)a >> (uvector)(amount & 31)));
}

#define SPAN_OF_WORDS(name, arity, T, words) \
    SPAN_FUNCTION(span_##name##_##T, arity, span_##T, span_##T, span_wrap_##T((ivector)(words)))

/* kind is ivector, or uvector for the one type whose values do not fit signed words. */
#define SPAN_WORD_OPERATIONS(T, kind)                                                                   \
    SPAN_PREDICATE(span_equal_##T, span_##T, ivector_equal(a.lane, b.lane))                             \
    SPAN_PREDICATE(span_not_equal_##T, span_##T, vector_mask_not(ivector_equal(a.lane, b.lane)))        \
    SPAN_PREDICATE(span_less_##T, span_##T, kind##_less(a.lane, b.lane))                                \
    SPAN_PREDICATE(span_less_equal_##T, span_##T, vector_mask_not(kind##_less(b.lane, a.lane)))         \
    SPAN_OF_WORDS(negate, 1, T, -(uvector)a.lane)                                                       \
    SPAN_OF_WORDS(                                                                                      \
        abs, 1, T,                                                                                      \
        ivector_select(kind##_less(a.lane, ivector_broadcast(0)), (ivector)(-(uvector)a.lane), a.lane)) \
    SPAN_OF_WORDS(add, 2, T, (uvector)a.lane + (uvector)b.lane)                                         \
    SPAN_OF_WORDS(subtract, 2, T, (uvector)a.lane - (uvector)b.lane)                                    \
    SPAN_OF_WORDS(multiply, 2, T, ((uvector)a.lane * (uvector)b.lane))                                  \
    SPAN_OF_WORDS(minimum, 2, T, ivector_select(kind##_less(a.lane, b.lane), a.lane, b.lane))           \
    SPAN_OF_WORDS(maximum, 2, T, ivector_select(kind##_less(a.lane, b.lane), b.lane, a.lane))           \
    SPAN_OF_WORDS(bit_not, 1, T, ~a.lane)                                                               \
    SPAN_OF_WORDS(bit_and, 2, T, (a.lane & b.lane))                                                     \
    SPAN_OF_WORDS(bit_or, 2, T, a.lane | b.lane)                                                        \
    SPAN_OF_WORDS(bit_xor, 2, T, a.lane ^ b.lane)                                                       \
    SPAN_OF_WORDS(shift_left, 2, T, ivector_shift_left(a.lane, b.lane))                                 \
    SPAN_OF_WORDS(shift_right, 2, T, kind##_shift_right(a.lane, b.lane))                                \
    SPAN_BY_LANES(divide, 2, T)                                                                         \
    SPAN_BY_LANES(remainder, 2, T)                                                                      \
    SPAN_BY_LANES(floor_divide, 2, T)                                                                   \
    SPAN_BY_LANES(floor_mod, 2, T)                                                                      \
    SPAN_BY_LANES(power, 2, T)

SPAN_WORD_OPERATIONS(i8, ivector)
SPAN_WORD_OPERATIONS(i16, ivector)
SPAN_WORD_OPERATIONS(i32, ivector)
SPAN_WORD_OPERATIONS(u8, ivector)
SPAN_WORD_OPERATIONS(u16, ivector)
SPAN_WORD_OPERATIONS(u32, uvector)

#define SPAN_COMPARISON_BY_LANES(name, T)                                        \
    VECTOR_INLINE span_bool span_##name##_##T(SPAN_SLOT, span_##T a, span_##T b) \
    {                                                                            \
        int32_t truths[VECTOR_LANES];                                            \
        EACH_LANE truths[k] = name##_##T(a.lane[k], b.lane[k]);                  \
        return span_load_truths(truths);                                         \
    }

VECTOR_INLINE span_bool span_load_truths(const int32_t *truths)
{
    return span_wrap_bool(span_load_i32(VECTOR_LANES, truths, 0, 1).lane);
}

#define SPAN_OF_F64(CONSTANT, name, arity) SPAN_BY_LANES(name, arity, f64)
#define SPAN_OF_64(CONSTANT, name, arity) \
    SPAN_BY_LANES(name, arity, i64)       \
    SPAN_BY_LANES(name, arity, u64)
#define SPAN_WIDE_COMPARISON(CONSTANT, name, arity) \
    SPAN_COMPARISON_BY_LANES(name, i64)             \
    SPAN_COMPARISON_BY_LANES(name, u64)             \
    SPAN_COMPARISON_BY_LANES(name, f64)
FLOAT_FUNCTIONS(SPAN_OF_F64)
NUMBER_OPERATIONS(SPAN_OF_64)
BIT_OPERATIONS(SPAN_OF_64)
SHIFT_OPERATIONS(SPAN_OF_64)
COMPARISONS(SPAN_WIDE_COMPARISON)

#endif
