/* The integer routine and its tests, with AVX-512's geometry, and plain C in the place of VNNI. */
#define DOT_FORCE_PLAIN

#include "tests/routines/wide_simd.h"

#include "runtime/integer/depthwise.c"
#include "runtime/integer/finish.c"
#include "runtime/integer/multiply.c"
#include "runtime/integer/stage.c"
#include "runtime/integer/tasks.c"
#include "tests/integer/routine_test.c"
