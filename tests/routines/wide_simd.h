/* Stands in for runtime/simd/simd.h with AVX-512's geometry, so that any processor can test the tile shapes
 * and packings made for it. It has only the primitives that the routines under test use. */
#ifndef RUNTIME_SIMD_SIMD_H
#define RUNTIME_SIMD_SIMD_H

#define VECTOR_LANES 16
#define VECTOR_REGISTERS 32
#define VECTOR_TABLE_SIZE 32

#include "runtime/half.h"
#include "runtime/simd/types.h"

#include <string.h>

/* Inlining such wide vectors everywhere would take minutes to compile. */
#undef VECTOR_INLINE
#undef VECTOR_UNROLL
#define VECTOR_INLINE static inline __attribute__((unused))
#define VECTOR_UNROLL

typedef ivector vector_mask;

VECTOR_INLINE vector vector_zero(void)
{
    return (vector){0};
}

VECTOR_INLINE vector vector_load_up_to(const float *address, int64_t count)
{
    vector a = {0};
    memcpy(&a, address, count < VECTOR_LANES ? (size_t)count * sizeof(float) : sizeof a);
    return a;
}

VECTOR_INLINE void vector_store_up_to(float *address, vector a, int64_t count)
{
    memcpy(address, &a, count < VECTOR_LANES ? (size_t)count * sizeof(float) : sizeof a);
}

#define vector_load(address) vector_load_up_to(address, VECTOR_LANES)
#define vector_store(address, a) vector_store_up_to(address, a, VECTOR_LANES)

VECTOR_INLINE vector vector_lookup(const float *table, ivector index)
{
    vector a;
    for (int lane = 0; lane < VECTOR_LANES; lane++)
        a[lane] = table[index[lane] & (VECTOR_TABLE_SIZE - 1)];
    return a;
}

#define ivector_from_bytes(a) __builtin_convertvector(a, ivector)
#define ivector_to_bytes(a) __builtin_convertvector(a, byte_vector)
#define vector_from_integers(a) __builtin_convertvector(a, vector)

VECTOR_INLINE vector vector_from_f16(short_vector halves)
{
    vector a;
    for (int lane = 0; lane < VECTOR_LANES; lane++)
        a[lane] = half_widen(halves[lane]);
    return a;
}

VECTOR_INLINE vector vector_fma(vector a, vector b, vector c)
{
    return a * b + c;
}

VECTOR_INLINE vector vector_select(vector_mask mask, vector a, vector b)
{
    return (vector)((mask & (ivector)a) | (~mask & (ivector)b));
}

VECTOR_INLINE vector vector_min(vector a, vector b)
{
    return vector_select(a < b, a, b);
}

VECTOR_INLINE vector vector_max(vector a, vector b)
{
    return vector_select(a > b, a, b);
}

VECTOR_INLINE float vector_reduce_add(vector a)
{
    float sum = 0;
    for (int lane = 0; lane < VECTOR_LANES; lane++)
        sum += a[lane];
    return sum;
}

VECTOR_INLINE void vector_transpose(vector rows[VECTOR_LANES])
{
    for (int i = 0; i < VECTOR_LANES; i++) {
        for (int j = 0; j < i; j++) {
            const float element = rows[i][j];
            rows[i][j] = rows[j][i];
            rows[j][i] = element;
        }
    }
}

#endif
