/* The routines and their harness, built with AVX-512's geometry in plain C. */

#include "tests/routines/wide_simd.h"

#include "runtime/routine/convolution.c"
#include "runtime/routine/dots.c"
#include "runtime/routine/lanes.c"
#include "runtime/routine/panel.c"
#include "runtime/routine/product.c"
#include "runtime/routine/row_product.c"
#include "runtime/routine/sliding.c"
#include "runtime/routine/strassen.c"
#include "runtime/routine/tiles.c"
#include "runtime/routine/transforms.c"
#include "runtime/routine/widen.c"
#include "runtime/routine/winograd.c"
#include "tests/routines/harness.c"
