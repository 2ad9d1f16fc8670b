/* The activations of float32 strips that are made from the exponential. */
#include "runtime/span/strip/map.h"

STRIP_MAP(sigmoid, 1, 2)
STRIP_MAP(silu, 1, 2)
STRIP_MAP(tanh, 1, 2)
