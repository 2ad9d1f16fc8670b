/* The logarithm and the functions made from it. Each writes x = 2^n (1 + f), with 1 + f between the square
 * roots of one half and two. */
#ifndef RUNTIME_MATH_LOGARITHM_H
#define RUNTIME_MATH_LOGARITHM_H

#include "runtime/math/exponential.h"

enum { FLOAT_ROOT_HALF_BITS = 0x3f3504f3, FLOAT_LEAST_NORMAL_BITS = 1 << FLOAT_FRACTION_BITS };

typedef struct ReducedLogarithm {
    vector n, f;
} ReducedLogarithm;

VECTOR_INLINE ReducedLogarithm logarithm_reduce_normal(vector x)
{
    ivector exponent = (ivector)((uvector)x - FLOAT_ROOT_HALF_BITS) & -FLOAT_LEAST_NORMAL_BITS;
    return (ReducedLogarithm){vector_from_integers(exponent >> FLOAT_FRACTION_BITS),
                              (vector)((uvector)x - (uvector)exponent) - 1};
}

/* Where the logarithm is not finite, n is the logarithm. */
VECTOR_INLINE ReducedLogarithm logarithm_reduce(vector x)
{
    /* The addition takes the positive normal numbers, and only those, to twice the least normal and up. */
    ivector shifted = (ivector)((uvector)x + FLOAT_LEAST_NORMAL_BITS);
    vector_mask unusual = ivector_less(shifted, ivector_broadcast(2 * FLOAT_LEAST_NORMAL_BITS));
    if (__builtin_expect(!vector_any(unusual), 1))
        return logarithm_reduce_normal(x);

    ReducedLogarithm l = logarithm_reduce_normal(vector_select(unusual, x * 0x1p23f, x));
    l.n -= vector_keep(unusual, vector_broadcast(23));
    l.n = vector_select(vector_below(x, INFINITY), l.n, x);
    l.n = vector_select(vector_equal(x, vector_zero()), vector_broadcast(-INFINITY), l.n);
    l.n = vector_select(vector_below(x, 0), vector_broadcast(NAN), l.n);
    return l;
}

VECTOR_INLINE vector logarithm_of(ReducedLogarithm l)
{
    static const float even[] = {-0x1.fffffap-2f, -0x1.0004aep-2f, -0x1.535aaep-3f, -0x1.2510ecp-3f};
    static const float odd[] = {0x1.5556f2p-2f, 0x1.98d332p-3f, 0x1.317eccp-3f, 0x1.66032ep-4f};
    vector square = l.f * l.f;
    vector series = vector_fma(l.f, VECTOR_POLYNOMIAL(square, odd), VECTOR_POLYNOMIAL(square, even));
    return vector_fma(l.n, vector_broadcast(MATH_LOG_2), vector_fma(square, series, l.f));
}

VECTOR_INLINE vector vector_log(vector x)
{
    return logarithm_of(logarithm_reduce(x));
}

/* The second term restores what rounding took from 1 + x. */
VECTOR_INLINE vector vector_log1p(vector x)
{
    vector sum = 1 + x, size = vector_abs(x);
    vector lost = vector_keep(vector_above(sum, 0) & vector_below(sum, 0x1p25f), (x - (sum - 1)) / sum);
    return vector_select(vector_below(size, 0x1p-25f), x, vector_log(sum) + lost);
}

/* Past this, the inverse hyperbolic sine and cosine are log 2x. */
#define MATH_HYPERBOLIC_LIMIT 0x1p12f

VECTOR_INLINE vector inverse_hyperbolic(vector x, vector sum_minus_one)
{
    vector_mask huge = vector_above(x, MATH_HYPERBOLIC_LIMIT);
    return vector_log1p(vector_select(huge, x - 1, sum_minus_one)) +
           vector_keep(huge, vector_broadcast(MATH_LOG_2));
}

VECTOR_INLINE vector vector_asinh(vector x)
{
    vector size = vector_abs(x), square = x * x;
    return vector_with_sign(inverse_hyperbolic(size, size + square / (1 + vector_sqrt(1 + square))), x);
}

VECTOR_INLINE vector vector_acosh(vector x)
{
    vector excess = x - 1;
    vector result = inverse_hyperbolic(x, excess + vector_sqrt(vector_fma(excess, excess, excess + excess)));
    return vector_select(vector_below(x, 1), vector_broadcast(NAN), result);
}

VECTOR_INLINE vector vector_atanh(vector x)
{
    vector size = vector_abs(x);
    vector result = 0.5f * vector_log1p((size + size) / (1 - size));
    return vector_with_sign(vector_select(vector_above(size, 1), vector_broadcast(NAN), result), x);
}

/* x^y for x that is not negative. The exponent y log2 x needs more digits than a float has. */
VECTOR_INLINE vector power_of_size(vector x, vector y)
{
    const vector rounder = vector_broadcast(VECTOR_ROUNDER + SCALING_BIAS);
    ReducedLogarithm l = logarithm_reduce(x);
    /* log(1 + f) = 2 (s + s^3 / 3 + s^5 / 5 + ...), where the later terms are small enough for floats. */
    static const float later[] = {1.0f / 5, 1.0f / 7, 1.0f / 9, 1.0f / 11, 1.0f / 13};
    double_vector f = __builtin_convertvector(l.f, double_vector), s = f / (f + 2), square = s * s;
    vector rough = __builtin_convertvector(square, vector);
    double_vector rest =
        1.0 / 3 + __builtin_convertvector(rough * VECTOR_POLYNOMIAL(rough, later), double_vector);
    double_vector logarithm =
        __builtin_convertvector(l.n, double_vector) + s * 0x1.71547652b82fep1 * (1 + square * rest);
    double_vector exponent = __builtin_convertvector(y, double_vector) * logarithm;

    vector near = __builtin_convertvector(exponent, vector);
    vector biased = vector_limit_to(vector_raise_to(near, -253), 254) + rounder, n = biased - rounder;
    vector fraction = __builtin_convertvector(exponent - __builtin_convertvector(n, double_vector), vector);
    return vector_scale(
        binary_exponential_near_zero(vector_limit_to(vector_raise_to(fraction, -0.51f), 0.51f)), n, biased);
}

VECTOR_INLINE vector vector_power(vector x, vector y)
{
    const vector one = vector_broadcast(1);
    vector size = vector_abs(x), half = y * 0.5f;
    vector_mask trivial = vector_equal(y, vector_zero()) | vector_equal(size, one);
    vector result = vector_select(trivial, one, power_of_size(size, y));
    if (!vector_any(ivector_less((ivector)x, ivector_broadcast(0))))
        return result;

    vector_mask whole = vector_equal(y, vector_floor(y));
    vector_mask odd = whole & vector_not_equal(half, vector_floor(half));
    vector_mask undefined = vector_below(x, 0) & vector_above(x, -INFINITY) & vector_mask_not(whole);
    return vector_select(undefined, vector_broadcast(NAN), vector_flip_sign(result, vector_keep(odd, x)));
}

#endif
