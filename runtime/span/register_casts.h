/* Conversions and reinterpretations on registers. */
#ifndef RUNTIME_SPAN_REGISTER_CASTS_H
#define RUNTIME_SPAN_REGISTER_CASTS_H

#include "runtime/span/register_operations.h"

#define SPAN_CONVERSION(function, From, To, value) SPAN_FUNCTION(function, 1, From, To, value)

/* Through arrays, which the compiler keeps in registers where it can. */
#define SPAN_CONVERSION_BY_LANES(function, From, To, Operand, Result, write, load) \
    VECTOR_INLINE To span_##function(SPAN_SLOT, From a)                            \
    {                                                                              \
        Operand operands[VECTOR_LANES];                                            \
        Result results[VECTOR_LANES];                                              \
        write(VECTOR_LANES, operands, 0, 1, a);                                    \
        EACH_LANE results[k] = function(operands[k]);                              \
        return load(VECTOR_LANES, results, 0, 1);                                  \
    }
#define SPAN_CAST_BY_LANES(from, to)                                                               \
    SPAN_CONVERSION_BY_LANES(from##_to_##to, span_##from, span_##to, element_##from, element_##to, \
                             span_store_##from, span_load_##to)
#define SPAN_REINTERPRETATION(from, to)                                                            \
    SPAN_CONVERSION_BY_LANES(from##_as_##to, span_##from, span_##to, element_##from, element_##to, \
                             span_store_##from, span_load_##to)

#define SPAN_WORD_CAST(from, to) \
    SPAN_CONVERSION(span_##from##_to_##to, span_##from, span_##to, span_wrap_##to(span_words_##from(a)))
#define SPAN_CASTS_TO_WORDS(to) NARROW_CASTS_TO(SPAN_WORD_CAST, to) WIDE_CASTS_TO(SPAN_CAST_BY_LANES, to)
#define SPAN_CAST_TO_F32(from)                                   \
    SPAN_CONVERSION(span_##from##_to_f32, span_##from, span_f32, \
                    (span_f32){vector_from_integers(span_words_##from(a))})

NARROW_INTEGER_TYPES(SPAN_CASTS_TO_WORDS)
INTEGER_CASTS_TO(SPAN_CAST_BY_LANES, i64)
INTEGER_CASTS_TO(SPAN_CAST_BY_LANES, u64)
INTEGER_CASTS_TO(SPAN_CAST_BY_LANES, f64)
WIDE_CASTS_TO(SPAN_CAST_BY_LANES, f32)
WIDE_FLOAT_CASTS(SPAN_CAST_BY_LANES)
REINTERPRETATIONS(SPAN_REINTERPRETATION)
SPAN_REINTERPRETATION(i8, bool)
SPAN_REINTERPRETATION(u8, bool)

SPAN_CAST_TO_F32(bool)
SPAN_CAST_TO_F32(i8)
SPAN_CAST_TO_F32(i16)
SPAN_CAST_TO_F32(i32)
SPAN_CAST_TO_F32(u8)
SPAN_CAST_TO_F32(u16)
SPAN_CONVERSION(span_u32_to_f32, span_u32, span_f32,
                (span_f32){__builtin_convertvector((uvector)a.lane, vector)})
SPAN_CONVERSION(span_f32_to_i32, span_f32, span_i32, (span_i32){vector_saturate_to_integers(a.lane)})
SPAN_CONVERSION(span_f16_to_f32, span_f16, span_f32, (span_f32){vector_from_f16(a.lane)})
SPAN_CONVERSION(span_f32_to_f16, span_f32, span_f16, (span_f16){vector_to_f16(a.lane)})
SPAN_CONVERSION(span_bf16_to_f32, span_bf16, span_f32, (span_f32){vector_from_bf16(a.lane)})
SPAN_CONVERSION(span_f32_to_bf16, span_f32, span_bf16, (span_bf16){vector_to_bf16(a.lane)})

#endif
