/* Logarithms, powers and rounding of float32 strips. */
#include "runtime/span/strip/map.h"

STRIP_MAP(log, 1, 2)
STRIP_MAP(log1p, 1, 1)
STRIP_MAP(floor, 1, 1)
STRIP_MAP(ceil, 1, 1)
STRIP_MAP(trunc, 1, 1)
STRIP_MAP(round, 1, 1)
STRIP_MAP(round_even, 1, 1)
STRIP_MAP(power, 2, 1)
STRIP_MAP(floor_divide, 2, 1)
STRIP_MAP(remainder, 2, 1)
STRIP_MAP(floor_mod, 2, 1)
