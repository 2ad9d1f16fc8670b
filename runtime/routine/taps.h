/* Cuts an axis of a convolution's result into runs of outputs that meet the input at the same taps. */
#ifndef RUNTIME_ROUTINE_TAPS_H
#define RUNTIME_ROUTINE_TAPS_H

#include "runtime/routine/geometry.h"
#include "runtime/routine/routine.h"

#include <stdbool.h>

typedef struct Interval {
    int64_t begin, end;
} Interval;

typedef struct TapRun {
    int64_t first, count, step;      /* the outputs */
    int64_t tap, taps, tap_step;     /* the taps that they use */
    int64_t input, advance, spacing; /* the first input, and its change with each output and with each tap */
} TapRun;

static inline int64_t common_divisor(int64_t a, int64_t b)
{
    while (b) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* The taps that would meet an input without ends, in the order of their inputs. */
static inline TapRun run_unbounded(const ConvolutionAxis *axis, bool transposed, int64_t output)
{
    if (!transposed)
        return (TapRun){
            output,        0, 1, 0, axis->taps, 1, output * axis->stride - axis->before, axis->stride,
            axis->dilation};
    const int64_t divisor = common_divisor(axis->stride, axis->dilation), period = axis->stride / divisor;
    const int64_t place = output + axis->before;
    int64_t tap = 0;
    while (tap < axis->taps && (place - tap * axis->dilation) % axis->stride)
        tap++;
    const int64_t taps = size_parts(axis->taps - tap, period), last = tap + (taps - 1) * period;
    return (TapRun){output,
                    0,
                    axis->stride,
                    last,
                    taps,
                    -period,
                    (place - last * axis->dilation) / axis->stride,
                    1,
                    axis->dilation / divisor};
}

/* The longest run from an output, short of end. It stops where a tap enters the input or leaves it. */
static inline TapRun run_from(const ConvolutionAxis *axis, bool transposed, int64_t output, int64_t end)
{
    TapRun run = run_unbounded(axis, transposed, output);
    const int64_t low = size_min(run.taps, size_parts(-run.input, run.spacing));
    const int64_t high = size_min(run.taps, size_parts(axis->size - run.input, run.spacing));
    run.count = size_parts(end - output, run.step);
    if (low)
        run.count = size_min(run.count, size_parts(-run.input - (low - 1) * run.spacing, run.advance));
    if (high)
        run.count =
            size_min(run.count, size_parts(axis->size - run.input - (high - 1) * run.spacing, run.advance));
    run.input += low * run.spacing;
    run.tap += low * run.tap_step;
    run.taps = high - low;
    return run;
}

/* Runs that skip outputs come one phase after another. After the last run comes an empty one. */
static inline TapRun run_after(const ConvolutionAxis *axis, bool transposed, const TapRun *run,
                               Interval outputs)
{
    int64_t next = run->first + run->count * run->step;
    if (next >= outputs.end) {
        const int64_t phase = transposed ? (run->first - outputs.begin) % run->step + 1 : 1;
        next = outputs.begin + phase;
        if (phase == run->step || next >= outputs.end)
            return (TapRun){0};
    }
    return run_from(axis, transposed, next, outputs.end);
}

/* Lists the taps that the first outputs of a run on each axis meet, and returns how many there are. With
 * whole_lines, only the first along the innermost axis is listed. The taps' weights are weight_step apart. */
static inline int64_t runs_list_taps(const ConvolutionAxis *axes, const TapRun *runs, int rank,
                                     bool whole_lines, int64_t weight_step, Segment *segments)
{
    int64_t count = 1;
    segments[0] = (Segment){0, 0};
    for (int a = 0; a < rank; weight_step *= axes[a++].taps) {
        const TapRun *run = &runs[a];
        const int64_t taps = whole_lines && a == 0 ? run->taps > 0 : run->taps;
        for (int64_t t = taps - 1; t >= 0; t--) {
            const int64_t left = (run->input + t * run->spacing) * axes[a].input_step;
            const int64_t right = (run->tap + t * run->tap_step) * weight_step;
            for (int64_t s = 0; s < count; s++)
                segments[t * count + s] = (Segment){segments[s].left + left, segments[s].right + right};
        }
        count *= taps;
    }
    return count;
}

#endif
