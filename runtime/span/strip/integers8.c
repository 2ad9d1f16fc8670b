/* Operations on strips of 8-bit integers. */
#include "runtime/span/strip/blocks.h"

INTEGER_FUNCTIONS(8)
