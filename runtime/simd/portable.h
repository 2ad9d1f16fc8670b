/* The primitives that the compiler's vector operators state well enough, for NEON and plain C. */
#ifndef RUNTIME_SIMD_PORTABLE_H
#define RUNTIME_SIMD_PORTABLE_H

#include "runtime/simd/types.h"

typedef ivector vector_mask;

VECTOR_INLINE vector vector_load_partial(const float *address, int count)
{
    vector a = {0};
    VECTOR_UNROLL
    for (int lane = 0; lane < VECTOR_LANES; lane++)
        if (lane < count)
            a[lane] = address[lane];
    return a;
}

VECTOR_INLINE void vector_store_partial(float *address, vector a, int count)
{
    VECTOR_UNROLL
    for (int lane = 0; lane < VECTOR_LANES; lane++)
        if (lane < count)
            address[lane] = a[lane];
}

VECTOR_INLINE vector vector_load_even(const float *address)
{
    return (vector){address[0], address[2], address[4], address[6]};
}

VECTOR_INLINE void vector_transpose(vector rows[VECTOR_LANES])
{
    const vector a = rows[0], b = rows[1], c = rows[2], d = rows[3];
    const vector ab_low = {a[0], b[0], a[1], b[1]}, ab_high = {a[2], b[2], a[3], b[3]};
    const vector cd_low = {c[0], d[0], c[1], d[1]}, cd_high = {c[2], d[2], c[3], d[3]};
    rows[0] = (vector){ab_low[0], ab_low[1], cd_low[0], cd_low[1]};
    rows[1] = (vector){ab_low[2], ab_low[3], cd_low[2], cd_low[3]};
    rows[2] = (vector){ab_high[0], ab_high[1], cd_high[0], cd_high[1]};
    rows[3] = (vector){ab_high[2], ab_high[3], cd_high[2], cd_high[3]};
}

VECTOR_INLINE vector_mask vector_less(vector a, vector b)
{
    return a < b;
}

VECTOR_INLINE vector_mask vector_less_equal(vector a, vector b)
{
    return a <= b;
}

VECTOR_INLINE vector_mask vector_equal(vector a, vector b)
{
    return a == b;
}

VECTOR_INLINE vector_mask vector_not_equal(vector a, vector b)
{
    return a != b;
}

VECTOR_INLINE vector_mask vector_unordered(vector a, vector b)
{
    return (a != a) | (b != b); /* NOLINT(misc-redundant-expression): the test for NaN */
}

VECTOR_INLINE vector_mask ivector_less(ivector a, ivector b)
{
    return a < b;
}

VECTOR_INLINE vector_mask ivector_equal(ivector a, ivector b)
{
    return a == b;
}

VECTOR_INLINE vector vector_select(vector_mask mask, vector a, vector b)
{
    return (vector)((mask & (ivector)a) | (~mask & (ivector)b));
}

VECTOR_INLINE vector vector_keep(vector_mask mask, vector a)
{
    return (vector)(mask & (ivector)a);
}

VECTOR_INLINE ivector ivector_from_bytes(byte_vector a)
{
    return __builtin_convertvector(a, ivector);
}

VECTOR_INLINE ivector ivector_from_shorts(short_vector a)
{
    return __builtin_convertvector(a, ivector);
}

VECTOR_INLINE byte_vector ivector_to_bytes(ivector a)
{
    return __builtin_convertvector(a, byte_vector);
}

VECTOR_INLINE short_vector ivector_to_shorts(ivector a)
{
    return __builtin_convertvector(a, short_vector);
}

#endif
