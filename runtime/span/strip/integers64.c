/* Operations on strips of 64-bit integers. */
#include "runtime/span/strip/blocks.h"

INTEGER_FUNCTIONS(64)
