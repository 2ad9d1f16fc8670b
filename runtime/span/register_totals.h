/* Totals in registers: a partial result in each lane, combined when it is stored. */
#ifndef RUNTIME_SPAN_REGISTER_TOTALS_H
#define RUNTIME_SPAN_REGISTER_TOTALS_H

#include "runtime/span/register_operations.h"

#define SPAN_TOTAL_TYPE(T) typedef span_##T total_##T;
SPAN_TOTAL_TYPE(bool)
SPAN_TOTAL_TYPE(f64)
INTEGER_TYPES(SPAN_TOTAL_TYPE)

#define SPAN_TOTAL(name, T, identity)                                                               \
    VECTOR_INLINE void total_##name##_begin_##T(total_##T *total)                                   \
    {                                                                                               \
        const element_##T start = identity;                                                         \
        *total = span_load_##T(VECTOR_LANES, &start, 0, 0);                                         \
    }                                                                                               \
    VECTOR_INLINE void total_##name##_##T(int lanes, total_##T *total, span_##T a)                  \
    {                                                                                               \
        a = span_##name##_##T(lanes, *total, a);                                                    \
        *total = lanes == VECTOR_LANES                                                              \
                     ? a                                                                            \
                     : span_select_##T(lanes, (span_bool){vector_mask_first(lanes)}, a, *total);    \
    }                                                                                               \
    VECTOR_INLINE void total_##name##_store_##T(int rows SPAN_UNUSED, const total_##T *total,       \
                                                element_##T *address, int64_t row_step SPAN_UNUSED) \
    {                                                                                               \
        element_##T parts[VECTOR_LANES], result = identity;                                         \
        span_store_##T(VECTOR_LANES, parts, 0, 1, *total);                                          \
        EACH_LANE result = name##_##T(result, parts[k]);                                            \
        *address = result;                                                                          \
    }

INTEGER_TOTALS(SPAN_TOTAL)
FLOAT_TOTALS(SPAN_TOTAL, f64)

/* A long sum moves to double precision after this many registers. */
enum { TOTAL_RUN_LENGTH = 128 };

/* Successive registers go to different parts, so that none waits for the one before. The compiler drops the
 * members that a total does not use. */
typedef struct {
    vector parts[4];
    vector_mask unordered;
    int run;
    double carried;
} total_f32;

VECTOR_INLINE void total_start(total_f32 *total, float identity)
{
    vector start = vector_broadcast(identity);
    *total = (total_f32){.parts = {start, start, start, start}, .carried = -0.0};
}

VECTOR_INLINE void total_rotate(total_f32 *total, vector newest)
{
    total->parts[0] = total->parts[1];
    total->parts[1] = total->parts[2];
    total->parts[2] = total->parts[3];
    total->parts[3] = newest;
}

VECTOR_INLINE vector total_pad(int lanes, span_f32 a, float identity)
{
    return lanes == VECTOR_LANES
               ? a.lane
               : vector_select(vector_mask_first(lanes), a.lane, vector_broadcast(identity));
}

VECTOR_INLINE float total_sum(const total_f32 *total)
{
    return vector_reduce_add((total->parts[0] + total->parts[1]) + (total->parts[2] + total->parts[3]));
}

/* Adding a negative zero changes nothing, so the compiler drops the parts that a short sum never reaches. */
VECTOR_INLINE void total_add_begin_f32(total_f32 *total)
{
    total_start(total, -0.0f);
}

VECTOR_INLINE void total_add_f32(int lanes, total_f32 *total, span_f32 a)
{
    total_rotate(total, total->parts[0] + total_pad(lanes, a, 0));
}

VECTOR_INLINE void total_add_long_f32(int lanes, total_f32 *total, span_f32 a)
{
    total_add_f32(lanes, total, a);
    if (__builtin_expect(++total->run == TOTAL_RUN_LENGTH, 0)) {
        double carried = total->carried + total_sum(total);
        total_add_begin_f32(total);
        total->carried = carried;
    }
}

VECTOR_INLINE void total_add_store_f32(int rows SPAN_UNUSED, const total_f32 *total, float *address,
                                       int64_t row_step SPAN_UNUSED)
{
    *address = (float)(total->carried + total_sum(total)) + 0.0f;
}

VECTOR_INLINE void total_multiply_begin_f32(total_f32 *total)
{
    total_start(total, 1);
}

VECTOR_INLINE void total_multiply_f32(int lanes, total_f32 *total, span_f32 a)
{
    total_rotate(total, total->parts[0] * total_pad(lanes, a, 1));
}

VECTOR_INLINE void total_multiply_store_f32(int rows SPAN_UNUSED, const total_f32 *total, float *address,
                                            int64_t row_step SPAN_UNUSED)
{
    *address =
        vector_reduce_multiply((total->parts[0] * total->parts[1]) * (total->parts[2] * total->parts[3]));
}

/* These are quick enough with two parts. NaNs are noted on the side, off the chain of dependent operations.
 */
#define SPAN_EXTREME_TOTAL(name, short_name, identity)                                                     \
    VECTOR_INLINE void total_##name##_begin_f32(total_f32 *total)                                          \
    {                                                                                                      \
        total_start(total, identity);                                                                      \
    }                                                                                                      \
    VECTOR_INLINE void total_##name##_f32(int lanes, total_f32 *total, span_f32 a)                         \
    {                                                                                                      \
        vector padded = total_pad(lanes, a, identity),                                                     \
               newest = vector_##short_name(total->parts[0], padded);                                      \
        total->unordered |= vector_is_nan(padded);                                                         \
        total->parts[0] = total->parts[1];                                                                 \
        total->parts[1] = newest;                                                                          \
    }                                                                                                      \
    VECTOR_INLINE void total_##name##_store_f32(int rows SPAN_UNUSED, const total_f32 *total,              \
                                                float *address, int64_t row_step SPAN_UNUSED)              \
    {                                                                                                      \
        float extreme = vector_reduce_##short_name(vector_##short_name(total->parts[0], total->parts[1])); \
        *address = vector_any(total->unordered) ? NAN : extreme;                                           \
    }

SPAN_EXTREME_TOTAL(minimum, min, INFINITY)
SPAN_EXTREME_TOTAL(maximum, max, -INFINITY)

#endif
