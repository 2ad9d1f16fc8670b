/* The exponentials of float32 strips. */
#include "runtime/span/strip/map.h"

STRIP_MAP(exp, 1, 2)
STRIP_MAP(decay, 1, 2)
STRIP_MAP(expm1, 1, 2)
