/* The table of targets. */
#include "codegen/target.h"

#include "runtime/cpu.h"

#include <string.h>

/* runtime/meson.build builds the runtime with the same flags. */
#define X86_64_V4                                                  \
    SIMD_AVX512, 16, "-march=x86-64-v4 -mprefer-vector-width=512", \
        "__AVX512F__ && __AVX512BW__ && __AVX512DQ__ && __AVX512VL__"
#define X86_64_V3 SIMD_AVX2, 8, "-march=x86-64-v3 -mtune=znver2", "__AVX2__ && __FMA__ && __F16C__"
#define AARCH64 SIMD_NEON, 4, "", "__aarch64__"

/* Best first. */
static const Target targets[] = {
    {"x86-64-v4-vnni", X86_64_V4, "x86-64-v4", .has_byte_dots = true},
    {"x86-64-v4", X86_64_V4},
    {"x86-64-v3-vnni", X86_64_V3, "x86-64-v3", .has_byte_dots = true},
    {"x86-64-v3", X86_64_V3},
    {"x86-64", SIMD_PLAIN, 4, "-march=x86-64", "__x86_64__"},
    {"aarch64-dot", AARCH64, "aarch64", .has_byte_dots = true},
    {"aarch64", AARCH64},
    {"portable", SIMD_PLAIN, 4, "", "1"},
    {0},
};

const Target *target_named(const char *name)
{
    bool is_native = strcmp(name, "native") == 0;
    for (const Target *target = targets; target->name; target++)
        if (is_native ? cpu_supports(target->name) : strcmp(name, target->name) == 0)
            return target;
    return NULL;
}
