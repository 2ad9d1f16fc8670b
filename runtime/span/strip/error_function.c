/* The error function and GELU of float32 strips. */
#include "runtime/span/strip/map.h"

STRIP_MAP(erf, 1, 2)
STRIP_MAP(gelu, 1, 2)
