/* Arithmetic, rounding and conversions on vectors, and the tools of the other approximations. */
#ifndef RUNTIME_MATH_BASIC_H
#define RUNTIME_MATH_BASIC_H

#include "runtime/scalar.h"
#include "runtime/simd/simd.h"

/* Adding this rounds a float below 2^22 to a whole number, which then lies in the low bits of the sum. */
#define VECTOR_ROUNDER 0x1.8p23f

enum { FLOAT_FRACTION_BITS = 23, FLOAT_EXPONENT_BIAS = 127 };

typedef double double_vector __attribute__((vector_size(8 * VECTOR_LANES)));

VECTOR_INLINE vector vector_polynomial(vector x, const float *coefficients, int count)
{
    vector sum = vector_broadcast(coefficients[count - 1]);
    VECTOR_UNROLL
    for (int i = count - 2; i >= 0; i--)
        sum = vector_fma(sum, x, vector_broadcast(coefficients[i]));
    return sum;
}
#define VECTOR_POLYNOMIAL(x, coefficients) \
    vector_polynomial(x, coefficients, sizeof(coefficients) / sizeof(float))

/* The same in pairs of terms, for one more multiplication and about half the latency. */
VECTOR_INLINE vector vector_paired_polynomial(vector x, const float *coefficients, int count)
{
    const int last = (count - 1) & ~1;
    vector square = x * x, sum = vector_polynomial(x, coefficients + last, count - last);
    VECTOR_UNROLL
    for (int i = last - 2; i >= 0; i -= 2)
        sum = vector_fma(sum, square, vector_polynomial(x, coefficients + i, 2));
    return sum;
}
#define VECTOR_PAIRED_POLYNOMIAL(x, coefficients) \
    vector_paired_polynomial(x, coefficients, sizeof(coefficients) / sizeof(float))

/* The low nine bits of a, moved up to a float's sign and exponent. */
VECTOR_INLINE vector vector_to_exponent(vector a)
{
    return (vector)((uvector)a << FLOAT_FRACTION_BITS);
}

/* For a value that is not negative. */
VECTOR_INLINE vector vector_with_sign(vector size, vector sign)
{
    return (vector)((ivector)size | ((ivector)sign & INT32_MIN));
}

VECTOR_INLINE vector_mask vector_below(vector a, float limit)
{
    return vector_less(a, vector_broadcast(limit));
}

VECTOR_INLINE vector_mask vector_above(vector a, float limit)
{
    return vector_less(vector_broadcast(limit), a);
}

/* These two keep a NaN. */
VECTOR_INLINE vector vector_raise_to(vector a, float lowest)
{
    return vector_max(vector_broadcast(lowest), a);
}

VECTOR_INLINE vector vector_limit_to(vector a, float highest)
{
    return vector_min(vector_broadcast(highest), a);
}

VECTOR_INLINE float vector_reduce_multiply(vector a)
{
    float product = a[0];
    for (int lane = 1; lane < VECTOR_LANES; lane++)
        product *= a[lane];
    return product;
}

VECTOR_INLINE vector vector_negate(vector a)
{
    return -a;
}

VECTOR_INLINE vector vector_subtract(vector a, vector b)
{
    return a - b;
}

VECTOR_INLINE vector vector_multiply(vector a, vector b)
{
    return a * b;
}

VECTOR_INLINE vector vector_divide(vector a, vector b)
{
    return a / b;
}

VECTOR_INLINE vector vector_multiply_add(vector a, vector b, vector c)
{
    return vector_fma(a, b, c);
}

VECTOR_INLINE vector vector_at_least(vector a, vector b)
{
    return vector_max(b, a);
}

VECTOR_INLINE vector vector_at_most(vector a, vector b)
{
    return vector_min(b, a);
}

VECTOR_INLINE vector vector_minimum(vector a, vector b)
{
    return vector_select(vector_is_nan(a), a, vector_min(a, b));
}

VECTOR_INLINE vector vector_maximum(vector a, vector b)
{
    return vector_select(vector_is_nan(a), a, vector_max(a, b));
}

VECTOR_INLINE vector vector_ceil(vector a)
{
    return -vector_floor(-a);
}

/* With exactly one half, the float just below one half would be carried up to one. */
VECTOR_INLINE vector vector_round(vector a)
{
    return vector_trunc(a + vector_with_sign(vector_broadcast(0x1.fffffep-2f), a));
}

VECTOR_INLINE vector vector_floor_divide(vector a, vector b)
{
    return vector_floor(a / b);
}

static __attribute__((noinline, unused)) vector vector_remainder_by_lanes(vector a, vector b)
{
    for (int lane = 0; lane < VECTOR_LANES; lane++)
        a[lane] = remainder_f32(a[lane], b[lane]);
    return a;
}

/* Exact. A small quotient is right or one too high, and either way a fused step leaves no rounding error. */
VECTOR_INLINE vector vector_remainder(vector a, vector b)
{
    vector size = vector_abs(a), divisor = vector_abs(b), quotient = vector_trunc(size / divisor);
    if (!VECTOR_FUSES || vector_any(vector_above(quotient, 0x1p22f) | vector_above(divisor, 0x1p127f)))
        return vector_remainder_by_lanes(a, b);
    vector rest = vector_fnma(quotient, divisor, size);
    return vector_with_sign(rest + vector_keep(vector_below(rest, 0), divisor), a);
}

VECTOR_INLINE vector vector_floor_mod(vector a, vector b)
{
    vector rest = vector_remainder(a, b);
    return vector_with_sign(vector_abs(rest + vector_keep(vector_below(vector_flip_sign(rest, b), 0), b)), b);
}

/* Truncates and saturates, with 0 for NaN. */
VECTOR_INLINE ivector vector_saturate_to_integers(vector a)
{
    vector_mask fits = vector_below(a, 0x1p31f);
    ivector highest = (ivector)vector_keep(vector_above(a, 0), (vector)ivector_broadcast(INT32_MAX));
    return ivector_select(fits, vector_to_integers(vector_raise_to(vector_keep(fits, a), -0x1p31f)), highest);
}

VECTOR_INLINE vector vector_from_bf16(short_vector a)
{
    return (vector)((uvector)ivector_from_shorts(a) << 16);
}

VECTOR_INLINE short_vector vector_to_bf16(vector a)
{
    uvector bits = (uvector)a, rounded = bits + 0x7fff + (bits >> 16 & 1);
    return ivector_to_shorts(ivector_select(vector_is_nan(a), (ivector)(bits | 0x400000), (ivector)rounded) >>
                             16);
}

#endif
