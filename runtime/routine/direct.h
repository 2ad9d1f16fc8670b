/* Direct convolution of part of a result, for the routines that build on it. */
#ifndef RUNTIME_ROUTINE_DIRECT_H
#define RUNTIME_ROUTINE_DIRECT_H

#include "runtime/routine/block.h"

typedef struct Interval {
    int64_t begin, end;
} Interval;

/* Lines count over all axes but the innermost. Panels count over all groups. */
typedef struct ConvolutionPart {
    Interval lines, pixels, panels;
} ConvolutionPart;

void convolution_compute(const Convolution *call, const ConvolutionPart *part, char *scratch);
/* The part must be whole lines, or lie in one line. */
Region convolution_region(const Convolution *call, const ConvolutionPart *part);

#endif
