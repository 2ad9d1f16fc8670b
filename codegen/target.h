/* The instruction sets that code is built for. */
#ifndef CODEGEN_TARGET_H
#define CODEGEN_TARGET_H

#include <stdbool.h>

typedef enum Simd { SIMD_PLAIN, SIMD_AVX2, SIMD_AVX512, SIMD_NEON } Simd;

typedef struct Target {
    const char *name;
    Simd simd;
    int lanes;             /* floats in a vector register */
    const char *flags;     /* for the C compiler, between spaces */
    const char *condition; /* for the preprocessor: whether the compiler builds for this target */
    const char *runtime;   /* the target whose runtime it shares, or NULL for its own */
    bool has_byte_dots;    /* VNNI, or Arm's dot product */
} Target;

/* NULL for an unknown name. native is the best that this CPU runs. */
const Target *target_named(const char *name);

#endif
