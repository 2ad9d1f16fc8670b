/* The primitives of runtime/simd/simd.h for AVX-512 (F, BW, DQ and VL). */
#ifndef RUNTIME_SIMD_AVX512_H
#define RUNTIME_SIMD_AVX512_H

#define VECTOR_LANES 16
#define VECTOR_REGISTERS 32
#define VECTOR_TABLE_SIZE 32
#define VECTOR_FUSES 1
#define VECTOR_STREAM_ALIGNED _mm512_stream_ps

#include "runtime/simd/types.h"

#include <immintrin.h>

typedef __mmask16 vector_mask;

VECTOR_INLINE vector vector_load_partial(const float *address, int count)
{
    return _mm512_maskz_loadu_ps((__mmask16)((1u << count) - 1), address);
}

VECTOR_INLINE void vector_store_partial(float *address, vector a, int count)
{
    _mm512_mask_storeu_ps(address, (__mmask16)((1u << count) - 1), a);
}

VECTOR_INLINE vector vector_load_even(const float *address)
{
    const ivector picks = {0, 2, 4, 6, 8, 10, 12, 14, 17, 19, 21, 23, 25, 27, 29, 31};
    return _mm512_permutex2var_ps(_mm512_loadu_ps(address), (__m512i)picks, _mm512_loadu_ps(address + 15));
}

VECTOR_INLINE vector vector_lookup(const float *table, ivector index)
{
    return _mm512_permutex2var_ps(_mm512_loadu_ps(table), (__m512i)index, _mm512_loadu_ps(table + 16));
}

VECTOR_INLINE vector vector_fma(vector a, vector b, vector c)
{
    return _mm512_fmadd_ps(a, b, c);
}

VECTOR_INLINE vector vector_fnma(vector a, vector b, vector c)
{
    return _mm512_fnmadd_ps(a, b, c);
}

VECTOR_INLINE vector vector_min(vector a, vector b)
{
    return _mm512_min_ps(a, b);
}

VECTOR_INLINE vector vector_max(vector a, vector b)
{
    return _mm512_max_ps(a, b);
}

#define VECTOR_HAS_SCALE
/* a 2^n, for whole n. */
VECTOR_INLINE vector vector_scale_natively(vector a, vector n)
{
    return _mm512_scalef_ps(a, n);
}

VECTOR_INLINE vector vector_sqrt(vector a)
{
    return _mm512_sqrt_ps(a);
}

VECTOR_INLINE vector vector_floor(vector a)
{
    return _mm512_roundscale_ps(a, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}

VECTOR_INLINE vector vector_trunc(vector a)
{
    return _mm512_roundscale_ps(a, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
}

VECTOR_INLINE vector vector_round_even(vector a)
{
    return _mm512_roundscale_ps(a, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

VECTOR_INLINE float vector_reduce_add(vector a)
{
    return _mm512_reduce_add_ps(a);
}

VECTOR_INLINE float vector_reduce_min(vector a)
{
    return _mm512_reduce_min_ps(a);
}

VECTOR_INLINE float vector_reduce_max(vector a)
{
    return _mm512_reduce_max_ps(a);
}

/* Each round interleaves the upper half of the rows with the lower, which rotates the eight bits of an
 * element's row and lane by one. */
VECTOR_INLINE void vector_transpose(vector rows[VECTOR_LANES])
{
    const ivector low = {0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23};
    VECTOR_UNROLL
    for (int round = 0; round < 4; round++) {
        vector mixed[16];
        VECTOR_UNROLL
        for (int i = 0; i < 16; i++)
            mixed[i] = _mm512_permutex2var_ps(rows[i / 2], (__m512i)(low + i % 2 * 8), rows[i / 2 + 8]);
        VECTOR_UNROLL
        for (int i = 0; i < 16; i++)
            rows[i] = mixed[i];
    }
}

VECTOR_INLINE vector_mask vector_less(vector a, vector b)
{
    return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
}

VECTOR_INLINE vector_mask vector_less_equal(vector a, vector b)
{
    return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ);
}

VECTOR_INLINE vector_mask vector_equal(vector a, vector b)
{
    return _mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ);
}

VECTOR_INLINE vector_mask vector_not_equal(vector a, vector b)
{
    return _mm512_cmp_ps_mask(a, b, _CMP_NEQ_UQ);
}

VECTOR_INLINE vector_mask vector_unordered(vector a, vector b)
{
    return _mm512_cmp_ps_mask(a, b, _CMP_UNORD_Q);
}

VECTOR_INLINE vector_mask ivector_less(ivector a, ivector b)
{
    return _mm512_cmplt_epi32_mask((__m512i)a, (__m512i)b);
}

VECTOR_INLINE vector_mask ivector_equal(ivector a, ivector b)
{
    return _mm512_cmpeq_epi32_mask((__m512i)a, (__m512i)b);
}

VECTOR_INLINE int vector_any(vector_mask mask)
{
    return mask != 0;
}

VECTOR_INLINE vector vector_select(vector_mask mask, vector a, vector b)
{
    return _mm512_mask_blend_ps(mask, b, a);
}

VECTOR_INLINE vector vector_keep(vector_mask mask, vector a)
{
    return _mm512_maskz_mov_ps(mask, a);
}

VECTOR_INLINE ivector ivector_from_bytes(byte_vector a)
{
    return (ivector)_mm512_cvtepu8_epi32((__m128i)a);
}

VECTOR_INLINE ivector ivector_from_shorts(short_vector a)
{
    return (ivector)_mm512_cvtepu16_epi32((__m256i)a);
}

VECTOR_INLINE byte_vector ivector_to_bytes(ivector a)
{
    return (byte_vector)_mm512_cvtepi32_epi8((__m512i)a);
}

VECTOR_INLINE short_vector ivector_to_shorts(ivector a)
{
    return (short_vector)_mm512_cvtepi32_epi16((__m512i)a);
}

VECTOR_INLINE vector vector_from_f16(short_vector a)
{
    return _mm512_cvtph_ps((__m256i)a);
}

VECTOR_INLINE short_vector vector_to_f16(vector a)
{
    return (short_vector)_mm512_cvtps_ph(a, _MM_FROUND_TO_NEAREST_INT);
}

#endif
