/* Operations on float64 strips. */
#include "runtime/span/strip/blocks.h"

FLOAT_FUNCTIONS(OF_F64)
COMPARISONS_OF(f64)
