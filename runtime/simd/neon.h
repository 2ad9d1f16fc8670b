/* The primitives of runtime/simd/simd.h for 64-bit Arm. */
#ifndef RUNTIME_SIMD_NEON_H
#define RUNTIME_SIMD_NEON_H

#define VECTOR_LANES 4
#define VECTOR_REGISTERS 32
#define VECTOR_TABLE_SIZE 8
#define VECTOR_FUSES 1

#include "runtime/simd/portable.h"

#include <arm_neon.h>

VECTOR_INLINE vector vector_lookup(const float *table, ivector index)
{
    uint8x16x2_t bytes = {{(uint8x16_t)vld1q_f32(table), (uint8x16_t)vld1q_f32(table + 4)}};
    return (vector)vqtbl2q_u8(bytes, (uint8x16_t)((index & 7) * 0x04040404 + 0x03020100));
}

VECTOR_INLINE vector vector_fma(vector a, vector b, vector c)
{
    return vfmaq_f32(c, a, b);
}

VECTOR_INLINE vector vector_fnma(vector a, vector b, vector c)
{
    return vfmsq_f32(c, a, b);
}

VECTOR_INLINE vector vector_min(vector a, vector b)
{
    return vminq_f32(a, b);
}

VECTOR_INLINE vector vector_max(vector a, vector b)
{
    return vmaxq_f32(a, b);
}

VECTOR_INLINE vector vector_sqrt(vector a)
{
    return vsqrtq_f32(a);
}

VECTOR_INLINE vector vector_floor(vector a)
{
    return vrndmq_f32(a);
}

VECTOR_INLINE vector vector_trunc(vector a)
{
    return vrndq_f32(a);
}

VECTOR_INLINE vector vector_round_even(vector a)
{
    return vrndnq_f32(a);
}

VECTOR_INLINE float vector_reduce_add(vector a)
{
    return vaddvq_f32(a);
}

VECTOR_INLINE float vector_reduce_min(vector a)
{
    return vminvq_f32(a);
}

VECTOR_INLINE float vector_reduce_max(vector a)
{
    return vmaxvq_f32(a);
}

VECTOR_INLINE int vector_any(vector_mask mask)
{
    return vmaxvq_u32((uint32x4_t)mask) != 0;
}

VECTOR_INLINE vector vector_from_f16(short_vector a)
{
    return vcvt_f32_f16((float16x4_t)a);
}

VECTOR_INLINE short_vector vector_to_f16(vector a)
{
    return (short_vector)vcvt_f16_f32(a);
}

#endif
