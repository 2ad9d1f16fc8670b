/* Selection between strips, logic, and comparisons of float32. */
#include "runtime/span/strip/blocks.h"

#define STRIP_SELECT(bits)                                                     \
    STRIP_KERNEL(strip_select_##bits, uint##bits##_t, uint8_t, uint##bits##_t, \
                 (uint##bits##_t)((b[k] & -(uint##bits##_t)a[k]) | (c[k] & ((uint##bits##_t)a[k] - 1))))
STRIP_SELECT(8)
STRIP_SELECT(16)
STRIP_SELECT(32)
STRIP_SELECT(64)

static const Strip *strip_select(StripSlot *slot, STRIP_PARAMETERS_3, int size)
{
    StripKernel *kernel = size == 1   ? strip_select_8
                          : size == 2 ? strip_select_16
                          : size == 4 ? strip_select_32
                                      : strip_select_64;
    return strip_blocks(slot, a, b, c, kernel,
                        (StripSizes){(uint8_t)size, {1, (uint8_t)size, (uint8_t)size}});
}

#define STRIP_TYPED_SELECT(T)                                         \
    const Strip *span_select_##T(StripSlot *slot, STRIP_PARAMETERS_3) \
    {                                                                 \
        return strip_select(slot, a, b, c, sizeof(element_##T));      \
    }
ELEMENT_TYPES(STRIP_TYPED_SELECT)

BOOL_FUNCTIONS
COMPARISONS_OF(f32)
