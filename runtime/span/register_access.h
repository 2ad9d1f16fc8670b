/* How each type lies in registers, and its loads, stores, gathers and selections. */
#ifndef RUNTIME_SPAN_REGISTER_ACCESS_H
#define RUNTIME_SPAN_REGISTER_ACCESS_H

#include "runtime/element.h"
#include "runtime/simd/simd.h"

/* All that have a row step ignore it, and most ignore the number of lanes. */
#define SPAN_UNUSED __attribute__((unused))
#define SPAN_SLOT int lanes SPAN_UNUSED
#define EACH_LANE for (int k = 0; k < VECTOR_LANES; k++)
#define EACH_USED_LANE \
    VECTOR_UNROLL      \
    EACH_LANE if (k < lanes)

typedef struct {
    vector lane;
} span_f32;
typedef struct {
    vector_mask mask;
} span_bool;
/* Narrow integers are extended to 32 bits. */
typedef struct {
    ivector lane;
} span_i8, span_i16, span_i32, span_u8, span_u16, span_u32;
typedef struct {
    short_vector lane;
} span_f16, span_bf16;
typedef struct {
    int64_t lane[VECTOR_LANES];
} span_i64;
typedef struct {
    uint64_t lane[VECTOR_LANES];
} span_u64;
typedef struct {
    double lane[VECTOR_LANES];
} span_f64;

/* span_wrap_T takes the low bits of 32-bit words, and span_words_T gives words. */
#define SPAN_WORDS(T, wrapped)                       \
    VECTOR_INLINE span_##T span_wrap_##T(ivector a)  \
    {                                                \
        return (span_##T){wrapped};                  \
    }                                                \
    VECTOR_INLINE ivector span_words_##T(span_##T a) \
    {                                                \
        return a.lane;                               \
    }

SPAN_WORDS(i8, (ivector)((uvector)a << 24) >> 24)
SPAN_WORDS(i16, (ivector)((uvector)a << 16) >> 16)
SPAN_WORDS(i32, a)
SPAN_WORDS(u8, (a & 0xff))
SPAN_WORDS(u16, (a & 0xffff))
SPAN_WORDS(u32, a)

VECTOR_INLINE span_bool span_wrap_bool(ivector a)
{
    return (span_bool){ivector_less(ivector_broadcast(0), a)};
}

VECTOR_INLINE ivector span_words_bool(span_bool a)
{
    return (ivector)vector_keep(a.mask, (vector)ivector_broadcast(1));
}

#define SPAN_COPY(T)                                            \
    VECTOR_INLINE span_##T span_copy_##T(SPAN_SLOT, span_##T a) \
    {                                                           \
        return a;                                               \
    }
ELEMENT_TYPES(SPAN_COPY)

/* Integers up to 32 bits and bool. In memory a register's worth is a Packed, which widen and narrow convert.
 */
#define SPAN_WORD_ACCESS(T, Packed, widen, narrow)                                                   \
    VECTOR_INLINE span_##T span_load_##T(int lanes, const element_##T *address,                      \
                                         int64_t row_step SPAN_UNUSED, int64_t step)                 \
    {                                                                                                \
        if (step == 0)                                                                               \
            return span_wrap_##T(ivector_broadcast((int32_t)*address));                              \
        if (step == 1 && lanes == VECTOR_LANES) {                                                    \
            Packed packed;                                                                           \
            memcpy(&packed, address, sizeof packed);                                                 \
            return span_wrap_##T(widen(packed));                                                     \
        }                                                                                            \
        ivector words = {0};                                                                         \
        EACH_USED_LANE words[k] = (int32_t)address[k * step];                                        \
        return span_wrap_##T(words);                                                                 \
    }                                                                                                \
    VECTOR_INLINE void span_store_##T(int lanes, element_##T *address, int64_t row_step SPAN_UNUSED, \
                                      int64_t step, span_##T a)                                      \
    {                                                                                                \
        ivector words = span_words_##T(a);                                                           \
        Packed packed = narrow(words);                                                               \
        if (step == 1 && lanes == VECTOR_LANES)                                                      \
            memcpy(address, &packed, sizeof packed);                                                 \
        else                                                                                         \
            EACH_USED_LANE address[k * step] = (element_##T)words[k];                                \
    }                                                                                                \
    VECTOR_INLINE span_##T span_gather_##T(int lanes, const element_##T *address, int64_t row_step,  \
                                           int64_t step, span_i64 offsets, int by_rows)              \
    {                                                                                                \
        if (by_rows)                                                                                 \
            return span_load_##T(lanes, address + offsets.lane[0], row_step, step);                  \
        ivector words = {0};                                                                         \
        EACH_USED_LANE words[k] = (int32_t)address[k * step + offsets.lane[k]];                      \
        return span_wrap_##T(words);                                                                 \
    }

SPAN_WORD_ACCESS(bool, byte_vector, ivector_from_bytes, ivector_to_bytes)
SPAN_WORD_ACCESS(i8, byte_vector, ivector_from_bytes, ivector_to_bytes)
SPAN_WORD_ACCESS(u8, byte_vector, ivector_from_bytes, ivector_to_bytes)
SPAN_WORD_ACCESS(i16, short_vector, ivector_from_shorts, ivector_to_shorts)
SPAN_WORD_ACCESS(u16, short_vector, ivector_from_shorts, ivector_to_shorts)
SPAN_WORD_ACCESS(i32, ivector, (ivector), (ivector))
SPAN_WORD_ACCESS(u32, ivector, (ivector), (ivector))

#define SPAN_GATHER(T)                                                                              \
    VECTOR_INLINE span_##T span_gather_##T(int lanes, const element_##T *address, int64_t row_step, \
                                           int64_t step, span_i64 offsets, int by_rows)             \
    {                                                                                               \
        if (by_rows)                                                                                \
            return span_load_##T(lanes, address + offsets.lane[0], row_step, step);                 \
        span_##T a = {{0}};                                                                         \
        EACH_USED_LANE a.lane[k] = address[k * step + offsets.lane[k]];                             \
        return a;                                                                                   \
    }

/* The types that lie in a span as they do in memory. Arrays vectorise better without memcpy. */
#define SPAN_PLAIN_ACCESS(T)                                                                         \
    VECTOR_INLINE span_##T span_load_##T(int lanes, const element_##T *address,                      \
                                         int64_t row_step SPAN_UNUSED, int64_t step)                 \
    {                                                                                                \
        span_##T a = {{0}};                                                                          \
        if (step == 1 && lanes == VECTOR_LANES && sizeof *address < sizeof(float))                   \
            memcpy(&a, address, sizeof a);                                                           \
        else                                                                                         \
            EACH_USED_LANE a.lane[k] = address[k * step];                                            \
        return a;                                                                                    \
    }                                                                                                \
    VECTOR_INLINE void span_store_##T(int lanes, element_##T *address, int64_t row_step SPAN_UNUSED, \
                                      int64_t step, span_##T a)                                      \
    {                                                                                                \
        if (step == 1 && lanes == VECTOR_LANES && sizeof *address < sizeof(float))                   \
            memcpy(address, &a, sizeof a);                                                           \
        else                                                                                         \
            EACH_USED_LANE address[k * step] = a.lane[k];                                            \
    }                                                                                                \
    VECTOR_INLINE span_##T span_select_##T(SPAN_SLOT, span_bool condition, span_##T a, span_##T b)   \
    {                                                                                                \
        ivector chosen = span_words_bool(condition);                                                 \
        EACH_LANE a.lane[k] = chosen[k] ? a.lane[k] : b.lane[k];                                     \
        return a;                                                                                    \
    }                                                                                                \
    SPAN_GATHER(T)

SPAN_PLAIN_ACCESS(f16)
SPAN_PLAIN_ACCESS(bf16)
SPAN_PLAIN_ACCESS(i64)
SPAN_PLAIN_ACCESS(u64)
SPAN_PLAIN_ACCESS(f64)

VECTOR_INLINE span_f32 span_load_f32(int lanes, const float *address, int64_t row_step SPAN_UNUSED,
                                     int64_t step)
{
    return (span_f32){vector_load_strided(address, step, lanes)};
}

SPAN_GATHER(f32)

VECTOR_INLINE void span_store_f32(int lanes, float *address, int64_t row_step SPAN_UNUSED, int64_t step,
                                  span_f32 a)
{
    if (step == 1)
        vector_store_up_to(address, a.lane, lanes);
    else
        EACH_USED_LANE address[k * step] = a.lane[k];
}

VECTOR_INLINE void span_stream_f32(int lanes, float *address, int64_t row_step, int64_t step, span_f32 a)
{
    if (step == 1 && lanes == VECTOR_LANES)
        vector_stream(address, a.lane);
    else
        span_store_f32(lanes, address, row_step, step, a);
}

VECTOR_INLINE void span_end_streams(void)
{
    vector_end_streams();
}

VECTOR_INLINE span_f32 span_select_f32(SPAN_SLOT, span_bool condition, span_f32 a, span_f32 b)
{
    return (span_f32){vector_select(condition.mask, a.lane, b.lane)};
}

VECTOR_INLINE span_bool span_select_bool(SPAN_SLOT, span_bool condition, span_bool a, span_bool b)
{
    return (span_bool){(condition.mask & a.mask) | (vector_mask_not(condition.mask) & b.mask)};
}

#define SPAN_WORD_SELECT(T)                                                                        \
    VECTOR_INLINE span_##T span_select_##T(SPAN_SLOT, span_bool condition, span_##T a, span_##T b) \
    {                                                                                              \
        return (span_##T){ivector_select(condition.mask, a.lane, b.lane)};                         \
    }
NARROW_INTEGER_TYPES(SPAN_WORD_SELECT)

VECTOR_INLINE span_i64 span_count_i64(SPAN_SLOT, int64_t first, int64_t row_step SPAN_UNUSED, int64_t step)
{
    span_i64 a;
    EACH_LANE a.lane[k] = (int64_t)((uint64_t)first + (uint64_t)k * (uint64_t)step);
    return a;
}

#endif
