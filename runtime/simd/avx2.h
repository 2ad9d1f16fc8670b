/* The primitives of runtime/simd/simd.h for AVX2 with FMA and F16C. */
#ifndef RUNTIME_SIMD_AVX2_H
#define RUNTIME_SIMD_AVX2_H

#define VECTOR_LANES 8
#define VECTOR_REGISTERS 16
#define VECTOR_TABLE_SIZE 8
#define VECTOR_FUSES 1
#define VECTOR_STREAM_ALIGNED _mm256_stream_ps

#include "runtime/simd/types.h"

#include <immintrin.h>

typedef ivector vector_mask;

VECTOR_INLINE vector vector_load_partial(const float *address, int count)
{
    return _mm256_maskload_ps(address, (__m256i)(ivector_lane_numbers() < count));
}

/* In pieces, because a masked store takes over ten cycles on AMD processors. */
VECTOR_INLINE void vector_store_partial(float *address, vector a, int count)
{
    __m128 rest = _mm256_castps256_ps128(a);
    if (count == VECTOR_LANES) {
        _mm256_storeu_ps(address, a);
        return;
    }
    if (count & 4) {
        _mm_storeu_ps(address, rest);
        rest = _mm256_extractf128_ps(a, 1);
        address += 4;
    }
    if (count & 2) {
        _mm_storel_epi64((__m128i *)(void *)address, (__m128i)rest);
        rest = _mm_movehl_ps(rest, rest);
        address += 2;
    }
    if (count & 1)
        _mm_store_ss(address, rest);
}

VECTOR_INLINE vector vector_load_even(const float *address)
{
    __m256 mixed = _mm256_shuffle_ps(_mm256_loadu_ps(address), _mm256_loadu_ps(address + 7), 0xd8);
    return (vector)_mm256_permute4x64_pd((__m256d)mixed, 0xd8);
}

VECTOR_INLINE vector vector_lookup(const float *table, ivector index)
{
    return _mm256_permutevar8x32_ps(_mm256_loadu_ps(table), (__m256i)index);
}

VECTOR_INLINE vector vector_fma(vector a, vector b, vector c)
{
    return _mm256_fmadd_ps(a, b, c);
}

VECTOR_INLINE vector vector_fnma(vector a, vector b, vector c)
{
    return _mm256_fnmadd_ps(a, b, c);
}

VECTOR_INLINE vector vector_min(vector a, vector b)
{
    return _mm256_min_ps(a, b);
}

VECTOR_INLINE vector vector_max(vector a, vector b)
{
    return _mm256_max_ps(a, b);
}

VECTOR_INLINE vector vector_sqrt(vector a)
{
    return _mm256_sqrt_ps(a);
}

VECTOR_INLINE vector vector_floor(vector a)
{
    return _mm256_round_ps(a, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}

VECTOR_INLINE vector vector_trunc(vector a)
{
    return _mm256_round_ps(a, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
}

VECTOR_INLINE vector vector_round_even(vector a)
{
    return _mm256_round_ps(a, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

VECTOR_INLINE float vector_reduce_add(vector a)
{
    __m128 four = _mm_add_ps(_mm256_castps256_ps128(a), _mm256_extractf128_ps(a, 1));
    __m128 two = _mm_add_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)));
}

VECTOR_INLINE float vector_reduce_min(vector a)
{
    __m128 four = _mm_min_ps(_mm256_castps256_ps128(a), _mm256_extractf128_ps(a, 1));
    __m128 two = _mm_min_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_min_ss(two, _mm_movehdup_ps(two)));
}

VECTOR_INLINE float vector_reduce_max(vector a)
{
    __m128 four = _mm_max_ps(_mm256_castps256_ps128(a), _mm256_extractf128_ps(a, 1));
    __m128 two = _mm_max_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_max_ss(two, _mm_movehdup_ps(two)));
}

VECTOR_INLINE void vector_transpose(vector rows[VECTOR_LANES])
{
    vector pairs[8], fours[8];
    VECTOR_UNROLL
    for (int i = 0; i < 8; i += 2) {
        pairs[i] = _mm256_unpacklo_ps(rows[i], rows[i + 1]);
        pairs[i + 1] = _mm256_unpackhi_ps(rows[i], rows[i + 1]);
    }
    VECTOR_UNROLL
    for (int i = 0; i < 4; i++) {
        int first = i / 2 * 4 + i % 2;
        fours[2 * i] = _mm256_shuffle_ps(pairs[first], pairs[first + 2], 0x44);
        fours[2 * i + 1] = _mm256_shuffle_ps(pairs[first], pairs[first + 2], 0xee);
    }
    VECTOR_UNROLL
    for (int i = 0; i < 4; i++) {
        rows[i] = _mm256_permute2f128_ps(fours[i], fours[i + 4], 0x20);
        rows[i + 4] = _mm256_permute2f128_ps(fours[i], fours[i + 4], 0x31);
    }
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
    return (vector_mask)_mm256_cmp_ps(a, b, _CMP_UNORD_Q);
}

VECTOR_INLINE vector_mask ivector_less(ivector a, ivector b)
{
    return a < b;
}

VECTOR_INLINE vector_mask ivector_equal(ivector a, ivector b)
{
    return a == b;
}

VECTOR_INLINE int vector_any(vector_mask mask)
{
    return _mm256_movemask_ps((vector)mask) != 0;
}

VECTOR_INLINE vector vector_select(vector_mask mask, vector a, vector b)
{
    return _mm256_blendv_ps(b, a, (vector)mask);
}

VECTOR_INLINE vector vector_keep(vector_mask mask, vector a)
{
    return (vector)(mask & (ivector)a);
}

VECTOR_INLINE ivector ivector_from_bytes(byte_vector a)
{
    return (ivector)_mm256_cvtepu8_epi32(_mm_cvtsi64_si128((long long)a));
}

VECTOR_INLINE ivector ivector_from_shorts(short_vector a)
{
    return (ivector)_mm256_cvtepu16_epi32((__m128i)a);
}

VECTOR_INLINE short_vector ivector_to_shorts(ivector a)
{
    __m256i low = (__m256i)(a & 0xffff);
    return (short_vector)_mm_packus_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1));
}

VECTOR_INLINE byte_vector ivector_to_bytes(ivector a)
{
    __m256i low = (__m256i)(a & 0xff);
    __m128i shorts = _mm_packus_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1));
    return (byte_vector)_mm_cvtsi128_si64(_mm_packus_epi16(shorts, shorts));
}

VECTOR_INLINE vector vector_from_f16(short_vector a)
{
    return _mm256_cvtph_ps((__m128i)a);
}

VECTOR_INLINE short_vector vector_to_f16(vector a)
{
    return (short_vector)_mm256_cvtps_ph(a, _MM_FROUND_TO_NEAREST_INT);
}

#endif
