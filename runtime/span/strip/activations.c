/* The exponential of float32 strips, and the activations. */
#include "runtime/span/strip/map.h"

STRIP_MAP(exp, 1, 2)
STRIP_MAP(expm1, 1, 2)
STRIP_MAP(sigmoid, 1, 2)
STRIP_MAP(tanh, 1, 2)
STRIP_MAP(erf, 1, 2)
STRIP_MAP(gelu, 1, 2)
