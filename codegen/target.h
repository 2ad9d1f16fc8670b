/* The instruction sets that code is built for. */
#ifndef CODEGEN_TARGET_H
#define CODEGEN_TARGET_H

typedef enum Simd { SIMD_PLAIN, SIMD_AVX2, SIMD_AVX512, SIMD_NEON } Simd;

typedef struct Target {
    const char *name;
    Simd simd;
    int lanes; /* floats in a vector register */
} Target;

#endif
