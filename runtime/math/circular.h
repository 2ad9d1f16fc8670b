/* The circular functions and their inverses. */
#ifndef RUNTIME_MATH_CIRCULAR_H
#define RUNTIME_MATH_CIRCULAR_H

#include "runtime/math/basic.h"

#define MATH_HALF_PI 0x1.921fb6p0f
#define MATH_INVERSE_PI 0x1.45f306p-2f
/* Past this, the count of quarter turns is too rough, and the C library takes over. */
#define MATH_ANGLE_LIMIT 0x1p16f

/* x - n pi / 2, for a whole n. */
VECTOR_INLINE vector angle_reduce(vector x, vector n)
{
#if VECTOR_FUSES
    x = vector_fnma(n, vector_broadcast(MATH_HALF_PI), x);
    x = vector_fnma(n, vector_broadcast(-0x1.777a5cp-25f), x);
    return vector_fnma(n, vector_broadcast(-0x1.ee59dap-50f), x);
#else
    double_vector turns = __builtin_convertvector(n, double_vector);
    double_vector rest = __builtin_convertvector(x, double_vector) - turns * 0x1.921fb544p0;
    return __builtin_convertvector(rest - turns * 0x1.0b4611a626331p-34, vector);
#endif
}

static __attribute__((noinline, cold, unused)) vector angle_recompute(vector result, vector x,
                                                                      float (*function)(float))
{
    for (int lane = 0; lane < VECTOR_LANES; lane++)
        if (fabsf(x[lane]) > MATH_ANGLE_LIMIT)
            result[lane] = function(x[lane]);
    return result;
}

VECTOR_INLINE vector angle_mend_huge(vector result, vector x, float (*function)(float))
{
    return vector_any(vector_above(vector_abs(x), MATH_ANGLE_LIMIT)) ? angle_recompute(result, x, function)
                                                                     : result;
}

/* x + x^3 series(x^2) */
#define ODD_POLYNOMIAL(x, square, series) vector_fma((x) * (square), VECTOR_POLYNOMIAL(square, series), x)

/* For |r| up to a little over pi / 2. The sign flips where the count in the low bits of rounded is odd. */
VECTOR_INLINE vector sine_near_zero(vector r, vector rounded)
{
    static const float series[] = {-0x1.55554ap-3f, 0x1.110e86p-7f, -0x1.9f612cp-13f, 0x1.5ce4fap-19f};
    /* Rounding could take it just past 1, where its inverse is NaN. */
    vector sine = vector_limit_to(vector_raise_to(ODD_POLYNOMIAL(r, r * r, series), -1), 1);
    return (vector)((uvector)sine ^ (uvector)rounded << 31);
}

VECTOR_INLINE vector vector_sin(vector x)
{
    vector size = vector_abs(x);
    vector rounded = vector_fma(size, vector_broadcast(MATH_INVERSE_PI), vector_broadcast(VECTOR_ROUNDER));
    vector n = rounded - VECTOR_ROUNDER;
    return angle_mend_huge(vector_flip_sign(sine_near_zero(angle_reduce(size, n + n), rounded), x), x,
                           sin_f32);
}

/* cos x = sin(x + pi / 2) */
VECTOR_INLINE vector vector_cos(vector x)
{
    vector size = vector_abs(x);
    vector rounded =
        vector_fma(size, vector_broadcast(MATH_INVERSE_PI), vector_broadcast(0.5f)) + VECTOR_ROUNDER;
    vector n = rounded - VECTOR_ROUNDER;
    return angle_mend_huge(sine_near_zero(angle_reduce(size, n + n - 1), rounded), x, cos_f32);
}

VECTOR_INLINE vector vector_tan(vector x)
{
    static const float series[] = {0x1.5554ccp-2f, 0x1.11318ep-3f, 0x1.b50c2cp-5f,
                                   0x1.93d596p-6f, 0x1.6adc8ap-9f, 0x1.3a64f6p-7f};
    vector size = vector_abs(x);
    vector rounded =
        vector_fma(size, vector_broadcast(2 * MATH_INVERSE_PI), vector_broadcast(VECTOR_ROUNDER));
    vector r = angle_reduce(size, rounded - VECTOR_ROUNDER), tangent = ODD_POLYNOMIAL(r, r * r, series);
    vector_mask even = ivector_equal((ivector)rounded & 1, ivector_broadcast(0));
    return angle_mend_huge(vector_flip_sign(vector_select(even, tangent, -1 / tangent), x), x, tan_f32);
}

/* asin size where it is small, and elsewhere half of acos size. */
VECTOR_INLINE vector arcsine_core(vector size, vector_mask small)
{
    static const float series[] = {0x1.5555c8p-3f, 0x1.330206p-4f, 0x1.747b72p-5f, 0x1.8c415ap-6f,
                                   0x1.5959aap-5f};
    vector square = vector_select(small, size * size, 0.5f - 0.5f * size);
    vector root = vector_select(small, size, vector_sqrt(square));
    return ODD_POLYNOMIAL(root, square, series);
}

VECTOR_INLINE vector vector_asin(vector x)
{
    vector size = vector_abs(x);
    vector_mask small = vector_below(size, 0.5f);
    vector core = arcsine_core(size, small);
    return vector_with_sign(vector_select(small, core, MATH_HALF_PI - (core + core)), x);
}

VECTOR_INLINE vector vector_acos(vector x)
{
    vector size = vector_abs(x);
    vector_mask small = vector_below(size, 0.5f);
    vector core = vector_with_sign(arcsine_core(size, small), x);
    vector far = core + core + vector_keep(vector_below(x, 0), vector_broadcast(2 * MATH_HALF_PI));
    return vector_select(small, MATH_HALF_PI - core, far);
}

VECTOR_INLINE vector vector_atan(vector x)
{
    static const float series[] = {-0x1.5554dcp-2f, 0x1.9978eep-3f, -0x1.230ab2p-3f, 0x1.b4dffep-4f,
                                   -0x1.355464p-4f, 0x1.61f8bcp-5f, -0x1.0c262ap-6f, 0x1.7ec704p-9f};
    vector size = vector_abs(x);
    vector_mask large = vector_above(size, 1);
    vector r = vector_select(large, 1 / size, size), angle = ODD_POLYNOMIAL(r, r * r, series);
    return vector_with_sign(vector_select(large, MATH_HALF_PI - angle, angle), x);
}

#endif
