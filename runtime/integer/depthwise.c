/* Depthwise convolution of 8-bit operands, with the channels in the lanes and the input read in place. */
#include "runtime/integer/parts.h"

enum { DEPTHWISE_PIXELS = 2, DEPTHWISE_VECTORS = 4 };

typedef struct Depthwise {
    const uint32_t *weights; /* [taps][width], less their zero points */
    int64_t width;
} Depthwise;

/* The pixels of a run from `pixel` on, in whole tiles, for some vectors of channels. Returns where it
 * stopped. Unsigned inputs whose zero point is 0, as they are after a ReLU, need no shift. */
VECTOR_INLINE int64_t depthwise_tiles(const IntegerTask *task, const IntegerRun *run, const Depthwise *d,
                                      int64_t pixel, int64_t channel, int64_t lanes, int pixels, int vectors,
                                      bool shifts)
{
    const int64_t input_step = run->input_step, sum_step = run->row_step * d->width, rows = run->rows;
    const Segment *segments = task->segments, *end = segments + run->segment_count;
    const uint32_t flip = task->input_flip, zero = task->input_zero, *filter = d->weights + channel;
    const uint8_t *input = (const uint8_t *)task->call->input + channel;
    uint32_t *stored = task->sums + run->row * d->width + channel;
    for (; pixel + pixels <= rows; pixel += pixels) {
        uvector sums[DEPTHWISE_PIXELS * DEPTHWISE_VECTORS];
        VECTOR_UNROLL
        for (int i = 0; i < pixels * vectors; i++)
            sums[i] = (uvector){0};
        for (const Segment *tap = segments; tap < end; tap++) {
            const uint8_t *first = input + pixel * input_step + tap->left;
            VECTOR_UNROLL
            for (int j = 0; j < vectors; j++) {
                const uvector weight = uvector_load(filter + tap->right + j * VECTOR_LANES);
                VECTOR_UNROLL
                for (int i = 0; i < pixels; i++) {
                    const uvector x = uvector_load_bytes(first + i * input_step + j * VECTOR_LANES, lanes);
                    sums[i * vectors + j] += (shifts ? (x ^ flip) - zero : x) * weight;
                }
            }
        }
        VECTOR_UNROLL
        for (int i = 0; i < pixels * vectors; i++)
            uvector_store(stored + (pixel + i / vectors) * sum_step + i % vectors * VECTOR_LANES, sums[i]);
    }
    return pixel;
}

VECTOR_INLINE void depthwise_strip(const IntegerTask *task, const IntegerRun *run, const Depthwise *d,
                                   int64_t channel, int vectors, bool shifts)
{
    const int64_t done =
        depthwise_tiles(task, run, d, 0, channel, VECTOR_LANES, DEPTHWISE_PIXELS, vectors, shifts);
    depthwise_tiles(task, run, d, done, channel, VECTOR_LANES, 1, vectors, shifts);
}

VECTOR_INLINE void depthwise_channels(const IntegerTask *task, const IntegerRun *run, const Depthwise *d,
                                      bool shifts)
{
    const int64_t channels = task->call->groups, strip = (int64_t)DEPTHWISE_VECTORS * VECTOR_LANES;
    int64_t channel = 0;
    for (; channel + strip <= channels; channel += strip)
        depthwise_strip(task, run, d, channel, DEPTHWISE_VECTORS, shifts);
    for (; channel + VECTOR_LANES <= channels; channel += VECTOR_LANES)
        depthwise_strip(task, run, d, channel, 1, shifts);
    if (channel < channels)
        depthwise_tiles(task, run, d, 0, channel, channels - channel, 1, 1, shifts);
}

static void depthwise_run(const IntegerTask *task, const IntegerRun *run, void *depthwise)
{
    if (task->input_flip || task->input_zero)
        depthwise_channels(task, run, depthwise, true);
    else
        depthwise_channels(task, run, depthwise, false);
}

static void depthwise_widen_weights(const IntegerTask *task, uint32_t *weights, int64_t width)
{
    const IntegerConvolution *call = task->call;
    const uint32_t flip = call->weights_are_signed ? BYTE_SIGN : 0;
    for (int64_t channel = 0; channel < call->groups; channel += VECTOR_LANES) {
        const int64_t count = size_min(VECTOR_LANES, call->groups - channel);
        uvector zeros = (uvector){0} + integer_weight_zero(call, 0);
        for (int lane = 0; call->weight_zeros && lane < count; lane++)
            zeros[lane] = integer_weight_zero(call, channel + lane);
        for (int64_t tap = 0; tap < task->taps; tap++) {
            const uint8_t *bytes = (const uint8_t *)call->weights + tap * call->weight_depth_step + channel;
            uvector_store(weights + tap * width + channel,
                          (uvector_load_bytes(bytes, count) ^ flip) - BYTE_SIGN - zeros);
        }
    }
}

void integer_depthwise(const IntegerTask *task, uint32_t *weights, int64_t width, bool weights_are_ready)
{
    if (!weights_are_ready)
        depthwise_widen_weights(task, weights, width);
    integer_walk(task, false, width, depthwise_run, &(Depthwise){weights, width});
}
