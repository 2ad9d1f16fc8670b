/* Division, roots and extremes of float32 strips. */
#include "runtime/span/strip/map.h"

STRIP_MAP(abs, 1, STRIP_UNROLL)
STRIP_MAP(sqrt, 1, 1)
STRIP_MAP(divide, 2, 1)
STRIP_MAP(minimum, 2, 2)
STRIP_MAP(maximum, 2, 2)
