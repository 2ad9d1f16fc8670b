/* Operations on strips of 32-bit integers. */
#include "runtime/span/strip/blocks.h"

INTEGER_FUNCTIONS(32)
