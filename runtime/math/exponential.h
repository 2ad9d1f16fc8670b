/* The exponential and the functions made from it. Each writes x = n log 2 + r, with |r| at most log 2 / 2. */
#ifndef RUNTIME_MATH_EXPONENTIAL_H
#define RUNTIME_MATH_EXPONENTIAL_H

#include "runtime/math/basic.h"

#define MATH_LOG2_E 0x1.715476p0f
#define MATH_LOG_2 0x1.62e43p-1f
/* The high part is short, so that its product with n is exact even without a fused multiply-add. */
#define MATH_LOG_2_HIGH 0x1.62e4p-1f
#define MATH_LOG_2_LOW 0x1.7f7d1cp-20f

typedef struct ReducedExponent {
    vector n, r;
    vector biased; /* has n + bias in its low bits */
} ReducedExponent;

VECTOR_INLINE ReducedExponent exponent_reduce(vector x, int bias)
{
    vector rounder = vector_broadcast(VECTOR_ROUNDER + (float)bias);
    vector biased = vector_fma(x, vector_broadcast(MATH_LOG2_E), rounder), n = biased - rounder;
    vector r = vector_fnma(n, vector_broadcast(MATH_LOG_2_HIGH), x);
    return (ReducedExponent){n, vector_fnma(n, vector_broadcast(MATH_LOG_2_LOW), r), biased};
}

VECTOR_INLINE vector exponential_near_zero(vector r)
{
    static const float series[] = {
        1, 0x1.fffff6p-1f, 0x1.fffdc2p-2f, 0x1.555a7ap-3f, 0x1.573b96p-5f, 0x1.0fa432p-7f};
    return VECTOR_POLYNOMIAL(r, series);
}

VECTOR_INLINE vector exponential_minus_one_near_zero(vector r)
{
    static const float series[] = {0x1.fffffep-2f, 0x1.5554b4p-3f, 0x1.5556f2p-5f, 0x1.12256p-7f,
                                   0x1.6b9caap-10f};
    return vector_fma(r * r, VECTOR_POLYNOMIAL(r, series), r);
}

/* 2^f, for |f| up to one half. */
VECTOR_INLINE vector binary_exponential_near_zero(vector f)
{
    static const float series[] = {
        1, 0x1.62e42ap-1f, 0x1.ebf9c2p-3f, 0x1.c6b6dap-5f, 0x1.3ce8b2p-7f, 0x1.5bd97ap-10f};
    return VECTOR_POLYNOMIAL(f, series);
}

enum { SCALING_BIAS = 2 * FLOAT_EXPONENT_BIAS };

/* a 2^n for n in -253..254, with one rounding, where biased holds n + SCALING_BIAS. At -253 one factor is
 * zero, so hugely negative exponents make no subnormal on the way: those are slow on some processors. */
VECTOR_INLINE vector vector_scale(vector a, vector n, vector biased)
{
#ifdef VECTOR_HAS_SCALE
    (void)biased;
    return vector_scale_natively(a, n);
#else
    (void)n;
    uvector whole = (uvector)biased << FLOAT_FRACTION_BITS, half = whole >> 1 & FLOAT_INFINITY_BITS;
    return a * (vector)(whole - half) * (vector)half;
#endif
}

/* e^x 2^shift, for a small shift that is not positive. */
VECTOR_INLINE vector exponential_shifted(vector x, int shift)
{
    x = vector_limit_to(vector_raise_to(x, -175.3f - (float)shift * MATH_LOG_2), 90);
    ReducedExponent e = exponent_reduce(x, SCALING_BIAS + shift);
    return vector_scale(exponential_near_zero(e.r), e.n - (float)-shift, e.biased);
}

VECTOR_INLINE vector vector_exp(vector x)
{
    return exponential_shifted(x, 0);
}

/* e^x 2^shift, for x that is not positive and a shift in 0..127. Results below 2^-126.5 are zero. */
VECTOR_INLINE vector vector_exp_decaying(vector x, int shift)
{
    const int bias = FLOAT_EXPONENT_BIAS + shift;
    ReducedExponent e = exponent_reduce(vector_raise_to(x, (float)-bias * MATH_LOG_2), bias);
    return exponential_near_zero(e.r) * vector_to_exponent(e.biased);
}

VECTOR_INLINE vector vector_decay(vector x)
{
    return vector_exp_decaying((vector)((ivector)x | INT32_MIN), 0);
}

/* Computed at half its size, since 2^n overflows just before the result does. */
VECTOR_INLINE vector vector_expm1(vector x)
{
    ReducedExponent e =
        exponent_reduce(vector_limit_to(vector_raise_to(x, -20), 89), FLOAT_EXPONENT_BIAS - 1);
    vector scale = vector_to_exponent(e.biased);
    vector half = vector_fma(scale, exponential_minus_one_near_zero(e.r), scale - 0.5f);
    return vector_select(vector_below(vector_abs(x), 0x1p-25f), x, half + half);
}

/* Both terms are scaled up, so that only the division can give a subnormal. */
VECTOR_INLINE vector vector_sigmoid(vector x)
{
    const vector one = vector_broadcast(0x1p32f);
    vector small = vector_exp_decaying((vector)((ivector)x | INT32_MIN), 32);
    return vector_select(vector_below(x, 0), small, one) / (one + small);
}

/* x sigmoid(x). Below -88 the divisor is infinite, and the result is zero where it would be under 1e-36. */
VECTOR_INLINE vector vector_silu(vector x)
{
    ReducedExponent e =
        exponent_reduce(vector_limit_to(vector_raise_to(-x, -20), 88.7f), FLOAT_EXPONENT_BIAS);
    return x / vector_fma(exponential_near_zero(e.r), vector_to_exponent(e.biased), vector_broadcast(1));
}

/* m / (m + 1), where m = (e^2|x| - 1) / 2 = 2^n q + (2^n - 1) / 2. n is small, so one step reduces well
 * enough. */
VECTOR_INLINE vector vector_tanh(vector x)
{
    static const float series[] = {0x1.fffffep-1f, 0x1.5554b4p-1f, 0x1.5556f2p-2f, 0x1.12256p-3f,
                                   0x1.6b9caap-5f};
    const vector rounder = vector_broadcast(VECTOR_ROUNDER + FLOAT_EXPONENT_BIAS);
    vector size = vector_limit_to(vector_abs(x), 10);
    vector biased = vector_fma(size, vector_broadcast(2 * MATH_LOG2_E), rounder);
    vector r = vector_fnma(biased - rounder, vector_broadcast(MATH_LOG_2 / 2), size);
    vector q = vector_fma(r * r, VECTOR_POLYNOMIAL(r, series), r), scale = vector_to_exponent(biased);
    vector m = vector_fma(scale, q, (vector)((ivector)scale - (1 << FLOAT_FRACTION_BITS)) - 0.5f);
    return vector_with_sign(m / (m + 1), x);
}

VECTOR_INLINE vector vector_cosh(vector x)
{
    vector half = exponential_shifted(vector_abs(x), -1);
    return half + 0.25f / half;
}

VECTOR_INLINE vector vector_sinh(vector x)
{
    static const float series[] = {0x1.555598p-3f, 0x1.10f768p-7f, 0x1.ab3fdp-13f};
    vector size = vector_abs(x), square = x * x, half = exponential_shifted(size, -1);
    vector small = vector_fma(size * square, VECTOR_POLYNOMIAL(square, series), size);
    return vector_with_sign(vector_select(vector_below(size, 1), small, half - 0.25f / half), x);
}

#endif
