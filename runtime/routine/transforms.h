/* The three transforms of Winograd's method, along one axis at a time.
 *
 * A filter of r taps and n inputs give n - r + 1 outputs with n multiplications: both are evaluated as
 * polynomials at n points, which are 0, then pairs +x and -x, then infinity if n is even. The divisions of
 * the interpolation are all in the transform of the inputs, which leaves that of the weights cheap. */
#ifndef RUNTIME_ROUTINE_TRANSFORMS_H
#define RUNTIME_ROUTINE_TRANSFORMS_H

#include "runtime/routine/direct.h"

#include <stdbool.h>

enum { WINOGRAD_POINT_LIMIT = 8 };

/* One side of a transform: element [line][point][channel] is at line * line_step + point * point_step +
 * channel. */
typedef struct Lattice {
    float *at;
    int64_t line_step, point_step;
} Lattice;

/* Points outside `present` are zero and are not read. Whole vectors of channels are written. */
void transform_inputs(int points, const float *from, int64_t line_step, int64_t point_step, Interval present,
                      Lattice to, int64_t lines, int64_t channels);

/* Taps [row][column] of a filter, each a run of `count` floats in whole vectors. A filter for one phase of a
 * stride may lack the last row or column of its nominal size. */
typedef struct FilterTaps {
    const float *at;
    int64_t count;
    int64_t steps[2];
    int taps[2], present[2]; /* along a row, then along a column */
} FilterTaps;

/* Writes one row of the transformed filter, as a run for each point. */
void transform_weights(const int points[2], int row, const FilterTaps *filter, float *to, int64_t point_step);

/* Turns sums at the points into the first `wanted` of a tile's outputs, in place. */
void transform_sums(int points, int outputs, int wanted, Lattice sums, int64_t lines, int64_t channels);

/* The same, but finishes the outputs into a result. Returns whether all were finite before that. */
typedef struct TileResult {
    Finish finish;
    Lattice result;
    int64_t residual_line_step, residual_point_step;
} TileResult;

bool transform_results(int points, int outputs, int wanted, Lattice sums, int64_t lines, int64_t channels,
                       const TileResult *to);

#endif
