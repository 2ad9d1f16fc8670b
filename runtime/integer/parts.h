/* The parts of the integer routine. Inside it, inputs are unsigned and weights signed, whatever they were
 * given as, and the zero points have moved with them. */
#ifndef RUNTIME_INTEGER_PARTS_H
#define RUNTIME_INTEGER_PARTS_H

#include "runtime/integer/dot.h"
#include "runtime/integer/panels.h"
#include "runtime/routine/taps.h"

typedef struct IntegerTask {
    const IntegerConvolution *call;
    Region region;
    int64_t taps;
    uint8_t input_flip, input_zero;
    Segment *segments;
    uint32_t *sums;
} IntegerTask;

/* Pixels of a task that meet the input at the same taps, which the task's segments list. */
typedef struct IntegerRun {
    int64_t row, row_step, rows; /* among the task's */
    int64_t input_step;
    int64_t segment_count, segment_taps;
} IntegerRun;

/* Visits every run. Taps whose inputs are adjacent share a segment if `joins`. */
void integer_walk(const IntegerTask *task, bool joins, int64_t weight_step,
                  void (*visit)(const IntegerTask *task, const IntegerRun *run, void *state), void *state);

/* Copies the inputs that each pixel of a group meets into a row, as the microkernel wants them. */
void integer_stage(const IntegerTask *task, int64_t group, char *staged, int64_t row_size);
/* The sum of each row's inputs, less their zero point. */
void integer_sum_rows(const IntegerTask *task, const char *staged, int64_t row_size, uint32_t *sums);

/* sums[rows][vectors] = staged rows times the rows of a panel. The next panel is fetched on the way. */
typedef struct IntegerBlock {
    const char *staged, *weights;
    uint32_t *sums;
    int64_t rows, row_size, steps;
    int vectors;
} IntegerBlock;

void integer_multiply(IntegerMethod method, const IntegerBlock *block);

/* Leaves in the task's sums a row of `width` for each pixel. */
void integer_depthwise(const IntegerTask *task, uint32_t *weights, int64_t width, bool weights_are_ready);

/* Stores a region of the result from sums[row][width], less zero * column_sums[column] if there are any. */
void integer_finish(const IntegerConvolution *call, Region region, const uint32_t *sums, int64_t width,
                    const uint32_t *column_sums, int zero);

/* What the staged form takes off each input. */
static inline int integer_staged_shift(IntegerMethod method)
{
    return method == INTEGER_QUADS && DOT_QUADS_ARE_SIGNED ? BYTE_SIGN : 0;
}

static inline uint32_t integer_weight_zero(const IntegerConvolution *call, int64_t column)
{
    const int32_t zero =
        call->weight_zeros ? call->weight_zeros[column * call->weight_zero_step] : call->weight_zero;
    return (uint32_t)zero - (call->weights_are_signed ? 0 : BYTE_SIGN);
}

#endif
