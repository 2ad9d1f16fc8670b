/* The primitives of runtime/simd/simd.h for any processor. */
#ifndef RUNTIME_SIMD_PLAIN_H
#define RUNTIME_SIMD_PLAIN_H

#define VECTOR_LANES 4
#define VECTOR_REGISTERS 16
#define VECTOR_TABLE_SIZE 8
#define VECTOR_FUSES 0

#include "runtime/half.h"
#include "runtime/simd/portable.h"

VECTOR_INLINE vector vector_lookup(const float *table, ivector index)
{
    index &= VECTOR_TABLE_SIZE - 1;
    return (vector){table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
}

VECTOR_INLINE vector vector_fma(vector a, vector b, vector c)
{
    return a * b + c;
}

VECTOR_INLINE vector vector_fnma(vector a, vector b, vector c)
{
    return c - a * b;
}

VECTOR_INLINE vector vector_min(vector a, vector b)
{
    return vector_select(a < b, a, b);
}

VECTOR_INLINE vector vector_max(vector a, vector b)
{
    return vector_select(a > b, a, b);
}

VECTOR_INLINE vector vector_sqrt(vector a)
{
    return (vector){__builtin_sqrtf(a[0]), __builtin_sqrtf(a[1]), __builtin_sqrtf(a[2]),
                    __builtin_sqrtf(a[3])};
}

/* From 2^23 up, floats are whole numbers. */
VECTOR_INLINE vector vector_round_even(vector a)
{
    vector size = (vector)((ivector)a & INT32_MAX);
    vector rounded = vector_select(size < 0x1p23f, size + 0x1p23f - 0x1p23f, size);
    return (vector)((ivector)rounded | ((ivector)a & INT32_MIN));
}

VECTOR_INLINE vector vector_floor(vector a)
{
    vector nearest = vector_round_even(a);
    return nearest - vector_keep(nearest > a, vector_broadcast(1));
}

VECTOR_INLINE vector vector_trunc(vector a)
{
    return (vector)((ivector)vector_floor((vector)((ivector)a & INT32_MAX)) | ((ivector)a & INT32_MIN));
}

VECTOR_INLINE float vector_reduce_add(vector a)
{
    return (a[0] + a[2]) + (a[1] + a[3]);
}

VECTOR_INLINE float vector_reduce_min(vector a)
{
    a = vector_min(a, (vector){a[2], a[3], a[0], a[1]});
    return vector_min(a, vector_broadcast(a[1]))[0];
}

VECTOR_INLINE float vector_reduce_max(vector a)
{
    a = vector_max(a, (vector){a[2], a[3], a[0], a[1]});
    return vector_max(a, vector_broadcast(a[1]))[0];
}

VECTOR_INLINE int vector_any(vector_mask mask)
{
    return (mask[0] | mask[1] | mask[2] | mask[3]) != 0;
}

VECTOR_INLINE vector vector_from_f16(short_vector a)
{
    return (vector){half_widen(a[0]), half_widen(a[1]), half_widen(a[2]), half_widen(a[3])};
}

VECTOR_INLINE short_vector vector_to_f16(vector a)
{
    return (short_vector){half_narrow(a[0]), half_narrow(a[1]), half_narrow(a[2]), half_narrow(a[3])};
}

#endif
