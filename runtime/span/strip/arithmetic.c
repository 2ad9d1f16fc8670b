/* The float32 operations on strips that nearly every model needs. */
#include "runtime/span/strip/map.h"

STRIP_MAP(negate, 1, STRIP_UNROLL)
STRIP_MAP(add, 2, STRIP_UNROLL)
STRIP_MAP(subtract, 2, STRIP_UNROLL)
STRIP_MAP(multiply, 2, STRIP_UNROLL)
STRIP_MAP(at_least, 2, STRIP_UNROLL)
STRIP_MAP(at_most, 2, STRIP_UNROLL)
STRIP_MAP(multiply_add, 3, STRIP_UNROLL)
