/* The element types by their suffixes, and the conversions that exist between them.
 *
 * bool may be a macro, so a list hands it only to an X that pastes it at once. */
#ifndef RUNTIME_ELEMENT_H
#define RUNTIME_ELEMENT_H

#ifndef __TINYC__
#include <stdint.h>
#endif

typedef uint8_t element_bool, element_u8;
typedef uint16_t element_u16, element_f16, element_bf16;
typedef uint32_t element_u32;
typedef uint64_t element_u64;
typedef int8_t element_i8;
typedef int16_t element_i16;
typedef int32_t element_i32;
typedef int64_t element_i64;
typedef float element_f32;
typedef double element_f64;

#define NARROW_INTEGER_TYPES(X) X(i8) X(i16) X(i32) X(u8) X(u16) X(u32)
#define INTEGER_TYPES(X) NARROW_INTEGER_TYPES(X) X(i64) X(u64)
#define NUMBER_TYPES(X) INTEGER_TYPES(X) X(f32) X(f64)
#define ELEMENT_TYPES(X) X(bool) NUMBER_TYPES(X) X(f16) X(bf16)

/* Rows are X(from, to). */
#define NARROW_CASTS_TO(X, to) X(bool, to) X(i8, to) X(i16, to) X(i32, to) X(u8, to) X(u16, to) X(u32, to)
#define WIDE_CASTS_TO(X, to) X(i64, to) X(u64, to)
#define INTEGER_CASTS_TO(X, to) NARROW_CASTS_TO(X, to) WIDE_CASTS_TO(X, to)
#define WIDE_FLOAT_CASTS(X) \
    X(f32, f64) X(f64, f32) X(f32, i64) X(f32, u64) X(f64, i32) X(f64, i64) X(f64, u64)
#define HALF_CASTS(X) X(f16, f32) X(bf16, f32) X(f32, f16) X(f32, bf16)
#define FLOAT_CASTS(X) X(f32, i32) WIDE_FLOAT_CASTS(X) HALF_CASTS(X)

#define BOTH_WAYS(X, a, b) X(a, b) X(b, a)
/* There are also i8_as_bool and u8_as_bool, which compare with zero so that a bool is always 0 or 1. */
/* clang-format off */
#define REINTERPRETATIONS(X) \
    X(bool, i8) X(bool, u8) BOTH_WAYS(X, i8, u8) \
    BOTH_WAYS(X, i16, u16) BOTH_WAYS(X, i16, f16) BOTH_WAYS(X, i16, bf16) \
    BOTH_WAYS(X, u16, f16) BOTH_WAYS(X, u16, bf16) BOTH_WAYS(X, f16, bf16) \
    BOTH_WAYS(X, i32, u32) BOTH_WAYS(X, i32, f32) BOTH_WAYS(X, u32, f32) \
    BOTH_WAYS(X, i64, u64) BOTH_WAYS(X, i64, f64) BOTH_WAYS(X, u64, f64)
/* clang-format on */

#endif
