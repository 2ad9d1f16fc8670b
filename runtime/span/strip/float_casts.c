/* Conversions of strips to float32, and from it to the half types and int32. */
#include "runtime/span/strip/blocks.h"

#include "runtime/math/basic.h"

/* The compiler does not vectorise these by itself. */
#define STRIP_VECTOR_CAST(from, to, From, To, convert)                                              \
    static void strip_##from##_to_##to(void *result, const StripOperands *operands, int64_t blocks) \
    {                                                                                               \
        const element_##from *a = operands->addresses[0];                                           \
        element_##to *out = result;                                                                 \
        for (; blocks > 0; blocks--, a += operands->steps[0], out += STRIP_BLOCK)                   \
            for (int k = 0; k < STRIP_BLOCK; k += VECTOR_LANES) {                                   \
                From operand;                                                                       \
                memcpy(&operand, a + k, sizeof operand);                                            \
                To converted = convert(operand);                                                    \
                memcpy(out + k, &converted, sizeof converted);                                      \
            }                                                                                       \
    }                                                                                               \
    STRIP_BY_BLOCKS(from##_to_##to, 1, element_##from, element_##to)

STRIP_VECTOR_CAST(f16, f32, short_vector, vector, vector_from_f16)
STRIP_VECTOR_CAST(bf16, f32, short_vector, vector, vector_from_bf16)
STRIP_VECTOR_CAST(f32, f16, vector, short_vector, vector_to_f16)
STRIP_VECTOR_CAST(f32, bf16, vector, short_vector, vector_to_bf16)
STRIP_VECTOR_CAST(f32, i32, vector, ivector, vector_saturate_to_integers)
CATALOGUE_CASTS_TO(f32)
