/* The dot products from which the integer microkernel is made. Each adds to every int32 lane the products of
 * that lane's two 16-bit or four 8-bit parts. None saturates.
 *
 * dot_quads is assembly, since it is built into a runtime for CPUs that may lack the instruction. Only
 * targets that have it plan calls that reach it. DOT_FORCE_PLAIN puts plain C in the place of every
 * instruction. */
#ifndef RUNTIME_INTEGER_DOT_H
#define RUNTIME_INTEGER_DOT_H

#include "runtime/simd/simd.h"

#if defined(DOT_FORCE_PLAIN)
#elif defined(RUNTIME_SIMD_AVX512_H)
#define DOT_PAIRS(a, b) _mm512_madd_epi16((__m512i)(a), (__m512i)(b))
#define DOT_WIDEN(bytes) _mm512_cvtepi8_epi16((__m256i)(bytes))
#define DOT_WIDEN_SIXTEEN(bytes) _mm256_cvtepu8_epi16((__m128i)(bytes))
#define DOT_QUADS(sums, a, b) __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b))
#elif defined(RUNTIME_SIMD_AVX2_H)
#define DOT_PAIRS(a, b) _mm256_madd_epi16((__m256i)(a), (__m256i)(b))
#define DOT_WIDEN(bytes) _mm256_cvtepi8_epi16((__m128i)(bytes))
#define DOT_WIDEN_SIXTEEN(bytes) _mm256_cvtepu8_epi16((__m128i)(bytes))
#define DOT_QUADS(sums, a, b) __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(a), "x"(b))
#elif defined(RUNTIME_SIMD_NEON_H)
#define DOT_PAIRS(a, b)                                                               \
    vpaddq_s32(vmull_s16(vget_low_s16((int16x8_t)(a)), vget_low_s16((int16x8_t)(b))), \
               vmull_high_s16((int16x8_t)(a), (int16x8_t)(b)))
/* sdot by its encoding, since an assembler for Armv8.0 refuses the name. .LvN is the number of register vN.
 */
__asm__(".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
        ".set .Lv\\n, \\n\n.endr");
#define DOT_QUADS(sums, a, b) \
    __asm__(".inst 0x4e809400 + .L%0 + .L%1 * 0x20 + .L%2 * 0x10000" : "+w"(sums) : "w"(a), "w"(b))
#define DOT_QUADS_ARE_SIGNED 1
#endif

/* Whether dot_quads takes the bytes of its left operand as signed. */
#ifndef DOT_QUADS_ARE_SIGNED
#define DOT_QUADS_ARE_SIGNED 0
#endif

typedef int8_t pair_bytes __attribute__((vector_size(2 * VECTOR_LANES)));
typedef uint8_t narrow_bytes __attribute__((vector_size(2 * VECTOR_LANES)));
typedef int16_t pair_vector __attribute__((vector_size(4 * VECTOR_LANES)));

VECTOR_INLINE uvector uvector_load(const void *address)
{
    uvector a;
    memcpy(&a, address, sizeof a);
    return a;
}

VECTOR_INLINE void uvector_store(void *address, uvector a)
{
    memcpy(address, &a, sizeof a);
}

/* Bytes in the first count lanes, as unsigned numbers. */
VECTOR_INLINE uvector uvector_load_bytes(const uint8_t *address, int64_t count)
{
    byte_vector bytes = {0};
    if (count >= VECTOR_LANES)
        memcpy(&bytes, address, sizeof bytes);
    else
        memcpy(&bytes, address, (size_t)count);
    return (uvector)ivector_from_bytes(bytes);
}

/* Signed bytes, two to a lane. */
VECTOR_INLINE uvector dot_widen(pair_bytes bytes)
{
#ifdef DOT_WIDEN
    return (uvector)DOT_WIDEN(bytes);
#else
    return (uvector) __builtin_convertvector(bytes, pair_vector);
#endif
}

/* The low byte of each lane of a, and then of b. */
VECTOR_INLINE narrow_bytes dot_narrow(uvector a, uvector b)
{
#if defined(RUNTIME_SIMD_AVX2_H)
    const __m256i first = _mm256_shuffle_epi8((__m256i)a, _mm256_set1_epi32(0x0c080400));
    const __m256i second = _mm256_shuffle_epi8((__m256i)b, _mm256_set1_epi32(0x0c080400));
    const __m256i both = _mm256_unpacklo_epi32(first, second);
    return (narrow_bytes)_mm_unpacklo_epi32(_mm256_castsi256_si128(both), _mm256_extracti128_si256(both, 1));
#else
    const byte_vector halves[] = {ivector_to_bytes((ivector)a), ivector_to_bytes((ivector)b)};
    narrow_bytes bytes;
    memcpy(&bytes, halves, sizeof bytes);
    return bytes;
#endif
}

/* The signed number in some bits of each lane. */
VECTOR_INLINE uvector dot_part(uvector a, int first, int bits)
{
    return (uvector)((ivector)(a << (32 - first - bits)) >> (32 - bits));
}

VECTOR_INLINE uvector dot_pairs(uvector sums, uvector left, uvector right)
{
#ifdef DOT_PAIRS
    return sums + (uvector)DOT_PAIRS(left, right);
#else
    return sums + dot_part(left, 0, 16) * dot_part(right, 0, 16) +
           dot_part(left, 16, 16) * dot_part(right, 16, 16);
#endif
}

VECTOR_INLINE uvector dot_quads(uvector sums, uvector left, uvector right)
{
#ifdef DOT_QUADS
    DOT_QUADS(sums, left, right);
#else
    for (int first = 0; first < 32; first += 8)
        sums += (left >> first & 0xff) * dot_part(right, first, 8);
#endif
    return sums;
}

#endif
