/* The routine that generated C calls for products and convolutions of 8-bit operands, in the manner of
 * runtime/routine/routine.h. Steps count elements. All arithmetic on sums is exact, and wraps as int32. */
#ifndef RUNTIME_INTEGER_INTEGER_H
#define RUNTIME_INTEGER_INTEGER_H

#include "runtime/routine/routine.h"

/* How many neighbours along the depth one step of the microkernel takes. */
typedef enum IntegerMethod { INTEGER_DEPTHWISE = 1, INTEGER_PAIRS = 2, INTEGER_QUADS = 4 } IntegerMethod;

/* Each goes on from the one before. */
typedef enum IntegerOutput {
    INTEGER_TO_SUMS,   /* int32: sum + bias[column] */
    INTEGER_TO_FLOATS, /* float32: times the scale, plus offsets[column] */
    INTEGER_TO_BYTES   /* rounded with halves to even, plus zero, and clamped */
} IntegerOutput;

typedef struct IntegerFinish {
    IntegerOutput output;
    const int32_t *bias;
    const float *scales; /* by column, scale_step apart; or else scale */
    int scale_step;
    float scale;
    const float *offsets;
    int zero, low, high;
} IntegerFinish;

/* The sums of (input - its zero point) * (weight - its zero point). A matrix product has one tap. */
typedef struct IntegerConvolution {
    const void *input, *weights; /* the input's channels are adjacent */
    void *result;                /* a matrix, with a row for each pixel */
    int input_is_signed, weights_are_signed;
    const void *input_zero_at;   /* an element of the input's type; or else input_zero */
    const int32_t *weight_zeros; /* by column, weight_zero_step apart; or else weight_zero */
    int input_zero, weight_zero, weight_zero_step;
    IntegerFinish finish;
    int64_t groups, inputs, outputs, result_step;
    /* Weights are a matrix [taps * inputs, groups * outputs], unless they are packed in panels. If they are
     * batched, each position along the second axis has its own. */
    int packed, batched;
    int64_t weight_depth_step, weight_column_step, weight_batch_step;
    IntegerMethod method;
    int task_rows, task_panels;
    int transposed, rank;
    ConvolutionAxis axes[CONVOLUTION_AXIS_LIMIT];
    int64_t prepared;
} IntegerConvolution;

int64_t integer_convolution_tasks(const IntegerConvolution *call);
Region integer_convolution_task(IntegerConvolution *call, int64_t number, char *scratch);

#endif
