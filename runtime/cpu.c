/* Asks the CPU for its features. libgcc's detection is not used, since libtcc does not link libgcc. */
#include "runtime/cpu.h"

#include <string.h>

#if defined(__x86_64__)
#include <cpuid.h>

enum { CPU_SAVES_YMM = 0x06, CPU_SAVES_ZMM = 0xE6, CPU_HAS_AVX_VNNI = 1 << 4 };

typedef struct CpuLeaf {
    unsigned eax, ebx, ecx, edx;
} CpuLeaf;

static CpuLeaf cpu_subleaf(unsigned number, unsigned part)
{
    CpuLeaf leaf;
    __cpuid_count(number, part, leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
    return leaf;
}

static CpuLeaf cpu_leaf(unsigned number)
{
    return cpu_subleaf(number, 0);
}

static bool cpu_has_all(unsigned bits, unsigned wanted)
{
    return (bits & wanted) == wanted;
}

static unsigned cpu_saved_registers(void)
{
    unsigned low;
    unsigned high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}

/* Every CPU with XSAVE has leaf 7, so the highest leaf need not be asked for. */
static bool cpu_has_level(unsigned saved_registers, unsigned leaf_7_bits)
{
    const unsigned leaf_1_bits = bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT | bit_MOVBE |
                                 bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C;
    return cpu_has_all(cpu_leaf(1).ecx, leaf_1_bits) && cpu_has_all(cpu_saved_registers(), saved_registers) &&
           cpu_has_all(cpu_leaf(7).ebx, leaf_7_bits) && cpu_has_all(cpu_leaf(0x80000001).ecx, bit_LZCNT);
}

static bool cpu_supports_vectors(const char *target)
{
    const unsigned v3 = bit_AVX2 | bit_BMI | bit_BMI2;
    const unsigned v4 = v3 | bit_AVX512F | bit_AVX512DQ | bit_AVX512CD | bit_AVX512BW | bit_AVX512VL;
    if (strcmp(target, "x86-64-v4-vnni") == 0)
        return cpu_has_all(cpu_leaf(7).ecx, bit_AVX512VNNI) && cpu_has_level(CPU_SAVES_ZMM, v4);
    if (strcmp(target, "x86-64-v3-vnni") == 0)
        return cpu_has_all(cpu_subleaf(7, 1).eax, CPU_HAS_AVX_VNNI) && cpu_has_level(CPU_SAVES_YMM, v3);
    if (strcmp(target, "x86-64-v4") == 0)
        return cpu_has_level(CPU_SAVES_ZMM, v4);
    if (strcmp(target, "x86-64-v3") == 0)
        return cpu_has_level(CPU_SAVES_YMM, v3);
    return strcmp(target, "x86-64") == 0;
}

#elif defined(__aarch64__)
#ifdef __linux__
#include <sys/auxv.h>
#endif

/* The procedure call standard itself uses NEON's registers, so whatever got this far has them. */
static bool cpu_supports_vectors(const char *target)
{
#ifdef HWCAP_ASIMDDP
    if (strcmp(target, "aarch64-dot") == 0)
        return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#endif
    return strcmp(target, "aarch64") == 0;
}

#else

static bool cpu_supports_vectors(const char *target)
{
    (void)target;
    return false;
}

#endif

bool cpu_supports(const char *target)
{
    return strcmp(target, "portable") == 0 || cpu_supports_vectors(target);
}
