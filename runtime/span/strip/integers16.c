/* Operations on strips of 16-bit integers. */
#include "runtime/span/strip/blocks.h"

INTEGER_FUNCTIONS(16)
