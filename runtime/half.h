/* float16 and bfloat16 to and from float32. Narrowing rounds to nearest even, and NaNs stay NaNs. */
#ifndef RUNTIME_HALF_H
#define RUNTIME_HALF_H

#include <stdint.h>

typedef union FloatBits {
    float real;
    uint32_t bits;
} FloatBits;

enum { FLOAT_INFINITY_BITS = 0x7f800000, HALF_REBIAS = (127 - 15) << 23 };

static inline float half_widen(uint16_t half)
{
    uint32_t size = half & 0x7fffu;
    FloatBits wide = {.bits = (size << 13) + HALF_REBIAS};
    if (size >= 0x7c00)
        wide.bits += HALF_REBIAS;
    else if (size < 0x400)
        wide.real = (float)size * 0x1p-24f;
    wide.bits |= (uint32_t)(half & 0x8000) << 16;
    return wide.real;
}

static inline uint16_t half_narrow(float real)
{
    uint32_t bits = (FloatBits){.real = real}.bits, sign = bits >> 16 & 0x8000;
    FloatBits size = {.bits = bits & INT32_MAX};
    if (size.bits > FLOAT_INFINITY_BITS)
        return (uint16_t)(sign | 0x7e00 | (size.bits >> 13 & 0x3ff));
    if (size.real >= 0x1p16f)
        return (uint16_t)(sign | 0x7c00);
    /* Floats just above one half are spaced like the subnormal halves, so the addition rounds. */
    if (size.real < 0x1p-14f)
        return (uint16_t)(sign | ((FloatBits){.real = size.real + 0.5f}.bits & 0x7ff));
    return (uint16_t)(sign | (size.bits - HALF_REBIAS + 0xfff + (size.bits >> 13 & 1)) >> 13);
}

static inline float bfloat_widen(uint16_t half)
{
    return (FloatBits){.bits = (uint32_t)half << 16}.real;
}

static inline uint16_t bfloat_narrow(float real)
{
    uint32_t bits = (FloatBits){.real = real}.bits;
    return (uint16_t)((real != real ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

#endif
