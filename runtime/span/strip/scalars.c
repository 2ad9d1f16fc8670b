/* The functions of runtime/scalar.h, for code that libtcc compiles. */
#define SCALAR_LINKAGE
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#include "runtime/scalar.h"
