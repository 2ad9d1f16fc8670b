/* Strip operations made from runtime/scalar.h. Each is a loop over whole blocks, which the compiler
 * vectorises where it can. One shared function deals with layouts and tails. */
#ifndef RUNTIME_SPAN_STRIP_BLOCKS_H
#define RUNTIME_SPAN_STRIP_BLOCKS_H

#include "runtime/scalar.h"
#include "runtime/span/strip/layout.h"

enum { STRIP_BLOCK = 32 };

typedef struct StripOperands {
    const void *addresses[STRIP_OPERAND_LIMIT];
    int64_t steps[STRIP_OPERAND_LIMIT]; /* from block to block: STRIP_BLOCK or 0 */
} StripOperands;

/* Of elements, in bytes. An absent operand has 0. */
typedef struct StripSizes {
    uint8_t result, operands[STRIP_OPERAND_LIMIT];
} StripSizes;

/* The result is at the address of an operand, or overlaps none. */
typedef void StripKernel(void *result, const StripOperands *operands, int64_t blocks);

const Strip *strip_blocks(StripSlot *slot, STRIP_PARAMETERS_3, StripKernel *kernel, StripSizes sizes);

#if defined(__clang__)
#define STRIP_INDEPENDENT
#else
#define STRIP_INDEPENDENT _Pragma("GCC ivdep")
#endif

/* The value is in terms of a[k], b[k] and c[k]. */
#define STRIP_KERNEL(kernel, Result, First, Others, value)                               \
    static void kernel(void *result, const StripOperands *operands, int64_t blocks)      \
    {                                                                                    \
        const StripOperands in = *operands;                                              \
        const First *a = in.addresses[0];                                                \
        __attribute__((unused)) const Others *b = in.addresses[1], *c = in.addresses[2]; \
        for (Result *out = result; blocks > 0; blocks--, out += STRIP_BLOCK) {           \
            STRIP_INDEPENDENT                                                            \
            for (int k = 0; k < STRIP_BLOCK; k++)                                        \
                out[k] = value;                                                          \
            a += in.steps[0], b += in.steps[1], c += in.steps[2];                        \
        }                                                                                \
    }

#define STRIP_PADDED_1 a, NULL, NULL
#define STRIP_PADDED_2 a, b, NULL
#define STRIP_PADDED_3 a, b, c
#define STRIP_BY_BLOCKS(function, arity, Operand, Result)                             \
    const Strip *span_##function(StripSlot *slot, STRIP_PARAMETERS_##arity)           \
    {                                                                                 \
        const StripSizes sizes = {sizeof(Result), {REPEAT_##arity(sizeof(Operand))}}; \
        return strip_blocks(slot, STRIP_PADDED_##arity, strip_##function, sizes);     \
    }

#define STRIP_ELEMENTS_1 a[k]
#define STRIP_ELEMENTS_2 a[k], b[k]
#define STRIP_ELEMENTS_3 a[k], b[k], c[k]
#define CATALOGUE_ENTRY(function, arity, Operand, Result)                                      \
    STRIP_KERNEL(strip_##function, Result, Operand, Operand, function(STRIP_ELEMENTS_##arity)) \
    STRIP_BY_BLOCKS(function, arity, Operand, Result)

#endif
