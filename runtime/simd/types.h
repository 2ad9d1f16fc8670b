/* The vector types, once an instruction set's header has defined VECTOR_LANES. */
#ifndef RUNTIME_SIMD_TYPES_H
#define RUNTIME_SIMD_TYPES_H

#include <stdint.h>

#define VECTOR_INLINE static inline __attribute__((always_inline, unused))
/* Goes before a loop of a small constant count, so that the arrays it indexes stay in registers. */
#if defined(__clang__)
#define VECTOR_UNROLL _Pragma("clang loop unroll(full)")
#else
#define VECTOR_UNROLL _Pragma("GCC unroll 32")
#endif

typedef float vector __attribute__((vector_size(4 * VECTOR_LANES)));
typedef int32_t ivector __attribute__((vector_size(4 * VECTOR_LANES)));
typedef uint32_t uvector __attribute__((vector_size(4 * VECTOR_LANES)));
typedef uint16_t short_vector __attribute__((vector_size(2 * VECTOR_LANES)));
typedef uint8_t byte_vector __attribute__((vector_size(VECTOR_LANES)));
typedef float unaligned_vector __attribute__((vector_size(4 * VECTOR_LANES), aligned(1), may_alias));

/* Subtracting zero changes no value, not even a zero's sign, so compilers drop it. */
VECTOR_INLINE vector vector_broadcast(float a)
{
    return a - (vector){0};
}

VECTOR_INLINE ivector ivector_lane_numbers(void)
{
    static const union {
        int32_t numbers[16];
        ivector first;
    } lanes = {{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}};
    return lanes.first;
}

#endif
