/* One vector register, over which the rest of the runtime is written once.
 *
 * The types are the compiler's own vectors, so + - * / & | ^ << >> and [lane] apply to them. The header of
 * the instruction set defines VECTOR_LANES, VECTOR_REGISTERS, VECTOR_TABLE_SIZE, VECTOR_FUSES (whether
 * vector_fma rounds once), vector_mask and the primitives declared below. No address needs any alignment
 * beyond its element's. */
#ifndef RUNTIME_SIMD_SIMD_H
#define RUNTIME_SIMD_SIMD_H

#include <stdint.h>
#include <string.h>

#if defined(SIMD_FORCE_PLAIN)
#include "runtime/simd/plain.h"
#elif defined(SIMD_FORCE_AVX2)
#include "runtime/simd/avx2.h"
#elif defined(__AVX512F__) && defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__)
#include "runtime/simd/avx512.h"
#elif defined(__AVX2__) && defined(__FMA__) && defined(__F16C__)
#include "runtime/simd/avx2.h"
#elif defined(__aarch64__)
#include "runtime/simd/neon.h"
#else
#include "runtime/simd/plain.h"
#endif

/* These touch only the first count elements, for count in 0..VECTOR_LANES. Other lanes load as zero. */
VECTOR_INLINE vector vector_load_partial(const float *address, int count);
VECTOR_INLINE void vector_store_partial(float *address, vector a, int count);
/* address[0], address[2], ..., reading nothing past the last of them. */
VECTOR_INLINE vector vector_load_even(const float *address);
/* table[index % VECTOR_TABLE_SIZE], from registers. */
VECTOR_INLINE vector vector_lookup(const float *table, ivector index);

/* a * b + c, and c - a * b */
VECTOR_INLINE vector vector_fma(vector a, vector b, vector c);
VECTOR_INLINE vector vector_fnma(vector a, vector b, vector c);
/* A NaN in b is kept. A NaN in a alone gives either operand, as do zeros of both signs. */
VECTOR_INLINE vector vector_min(vector a, vector b);
VECTOR_INLINE vector vector_max(vector a, vector b);
VECTOR_INLINE vector vector_sqrt(vector a);
VECTOR_INLINE vector vector_floor(vector a);
VECTOR_INLINE vector vector_trunc(vector a);
VECTOR_INLINE vector vector_round_even(vector a);

/* Of all lanes. A NaN may be lost from the least and the greatest. */
VECTOR_INLINE float vector_reduce_add(vector a);
VECTOR_INLINE float vector_reduce_min(vector a);
VECTOR_INLINE float vector_reduce_max(vector a);
VECTOR_INLINE void vector_transpose(vector rows[VECTOR_LANES]);

/* Masks combine with & | ^ and vector_mask_not. */
VECTOR_INLINE vector_mask vector_less(vector a, vector b);
VECTOR_INLINE vector_mask vector_less_equal(vector a, vector b);
VECTOR_INLINE vector_mask vector_equal(vector a, vector b);
VECTOR_INLINE vector_mask vector_not_equal(vector a, vector b);
/* Where either is NaN. */
VECTOR_INLINE vector_mask vector_unordered(vector a, vector b);
VECTOR_INLINE vector_mask ivector_less(ivector a, ivector b);
VECTOR_INLINE vector_mask ivector_equal(ivector a, ivector b);
VECTOR_INLINE int vector_any(vector_mask mask);
VECTOR_INLINE vector vector_select(vector_mask mask, vector a, vector b);
/* a where the mask is set, and zero elsewhere. */
VECTOR_INLINE vector vector_keep(vector_mask mask, vector a);

/* Widening adds zeros, and narrowing keeps the low bits. */
VECTOR_INLINE ivector ivector_from_bytes(byte_vector a);
VECTOR_INLINE ivector ivector_from_shorts(short_vector a);
VECTOR_INLINE byte_vector ivector_to_bytes(ivector a);
VECTOR_INLINE short_vector ivector_to_shorts(ivector a);
VECTOR_INLINE vector vector_from_f16(short_vector a);
VECTOR_INLINE short_vector vector_to_f16(vector a);

VECTOR_INLINE vector vector_load(const float *address)
{
    return *(const unaligned_vector *)address;
}

VECTOR_INLINE void vector_store(float *address, vector a)
{
    *(unaligned_vector *)address = a;
}

/* A store that bypasses the caches where the instruction set and the address allow. vector_end_streams orders
 * such stores before any that follow. */
VECTOR_INLINE void vector_stream(float *address, vector a)
{
#ifdef VECTOR_STREAM_ALIGNED
    if ((uintptr_t)address % sizeof a == 0) {
        VECTOR_STREAM_ALIGNED(address, a);
        return;
    }
#endif
    vector_store(address, a);
}

VECTOR_INLINE void vector_end_streams(void)
{
#ifdef VECTOR_STREAM_ALIGNED
    _mm_sfence();
#endif
}

/* As the partial forms, for any count that is not negative, and at full speed from VECTOR_LANES up. */
VECTOR_INLINE vector vector_load_up_to(const float *address, int64_t count)
{
    return count >= VECTOR_LANES ? vector_load(address) : vector_load_partial(address, (int)count);
}

VECTOR_INLINE void vector_store_up_to(float *address, vector a, int64_t count)
{
    if (count >= VECTOR_LANES)
        vector_store(address, a);
    else
        vector_store_partial(address, a, (int)count);
}

/* address[0], address[step], ... in the first count lanes, for count in 1..VECTOR_LANES. */
VECTOR_INLINE vector vector_load_strided(const float *address, int64_t step, int count)
{
    if (step == 1)
        return vector_load_up_to(address, count);
    if (step == 0)
        return vector_broadcast(*address);
    if (step == 2 && count == VECTOR_LANES)
        return vector_load_even(address);
    vector a = {0};
    VECTOR_UNROLL
    for (int lane = 0; lane < VECTOR_LANES; lane++)
        if (lane < count)
            a[lane] = address[lane * step];
    return a;
}

VECTOR_INLINE vector vector_zero(void)
{
    return (vector){0};
}

VECTOR_INLINE ivector ivector_broadcast(int32_t a)
{
    return (ivector){0} + a;
}

VECTOR_INLINE vector vector_add(vector a, vector b)
{
    return a + b;
}

VECTOR_INLINE vector vector_sub(vector a, vector b)
{
    return a - b;
}

VECTOR_INLINE vector vector_mul(vector a, vector b)
{
    return a * b;
}

VECTOR_INLINE vector vector_abs(vector a)
{
    return (vector)((ivector)a & INT32_MAX);
}

/* Negates a where the sign bit of b is set. */
VECTOR_INLINE vector vector_flip_sign(vector a, vector b)
{
    return (vector)((ivector)a ^ ((ivector)b & INT32_MIN));
}

VECTOR_INLINE vector vector_from_integers(ivector a)
{
    return __builtin_convertvector(a, vector);
}

/* Truncates. Lanes out of range give any value. */
VECTOR_INLINE ivector vector_to_integers(vector a)
{
    return __builtin_convertvector(a, ivector);
}

VECTOR_INLINE vector_mask vector_mask_not(vector_mask mask)
{
    return (vector_mask)~mask;
}

VECTOR_INLINE vector_mask vector_is_nan(vector a)
{
    return vector_not_equal(a, a);
}

VECTOR_INLINE ivector ivector_select(vector_mask mask, ivector a, ivector b)
{
    return (ivector)vector_select(mask, (vector)a, (vector)b);
}

/* Set in the first count lanes. */
VECTOR_INLINE vector_mask vector_mask_first(int count)
{
    return ivector_less(ivector_lane_numbers(), ivector_broadcast(count));
}

#endif
