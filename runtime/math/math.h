/* vector_NAME for each float32 operation of runtime/operations.h.
 *
 * They assume only the default rounding mode, and never change it. docs/numerics.md gives their errors.
 * Polynomials are minimax fits on the stated ranges, with the constant term first. */
#ifndef RUNTIME_MATH_MATH_H
#define RUNTIME_MATH_MATH_H

#include "runtime/math/basic.h"
#include "runtime/math/circular.h"
#include "runtime/math/erf.h"
#include "runtime/math/exponential.h"
#include "runtime/math/logarithm.h"

#endif
