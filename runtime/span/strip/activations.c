/* The exponential of float32 strips, and the activations made from it. */
#include "runtime/span/strip/map.h"

STRIP_MAP(exp, 1, 2)
STRIP_MAP(decay, 1, 2)
STRIP_MAP(expm1, 1, 2)
STRIP_MAP(sigmoid, 1, 2)
STRIP_MAP(silu, 1, 2)
STRIP_MAP(tanh, 1, 2)
