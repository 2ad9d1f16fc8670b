/* Conversions of strips to integers and float64, and reinterpretations. */
#include "runtime/span/strip/blocks.h"

#define STRIP_REINTERPRETATION(from, to)                                \
    const Strip *span_##from##_as_##to(StripSlot *slot, const Strip *a) \
    {                                                                   \
        return strip_copy(slot, a, sizeof(element_##to));               \
    }

INTEGER_TYPES(CATALOGUE_CASTS_TO)
CATALOGUE_CASTS_TO(f64)
WIDE_FLOAT_CASTS(CATALOGUE_CAST)
REINTERPRETATIONS(STRIP_REINTERPRETATION)
BYTE_TO_BOOL_FUNCTIONS
