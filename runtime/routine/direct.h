/* Direct convolution of part of a result, for the routines that build on it. */
#ifndef RUNTIME_ROUTINE_DIRECT_H
#define RUNTIME_ROUTINE_DIRECT_H

#include "runtime/routine/block.h"
#include "runtime/routine/taps.h"

/* Lines count over all axes but the innermost. Panels count over all groups. */
typedef struct ConvolutionPart {
    Interval lines, pixels, panels;
} ConvolutionPart;

void convolution_compute(const Convolution *call, const ConvolutionPart *part, char *scratch);
/* The part must be whole lines, or lie in one line. */
Region convolution_region(const Convolution *call, const ConvolutionPart *part);

#endif
