/* Circular and hyperbolic functions of float32 strips. */
#include "runtime/span/strip/map.h"

STRIP_MAP(sin, 1, 1)
STRIP_MAP(cos, 1, 1)
STRIP_MAP(tan, 1, 1)
STRIP_MAP(asin, 1, 1)
STRIP_MAP(acos, 1, 1)
STRIP_MAP(atan, 1, 1)
STRIP_MAP(sinh, 1, 1)
STRIP_MAP(cosh, 1, 1)
STRIP_MAP(asinh, 1, 1)
STRIP_MAP(acosh, 1, 1)
STRIP_MAP(atanh, 1, 1)
