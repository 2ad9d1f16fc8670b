/* The integer routine against plain loops, around every edge of its tiles. Results must be equal. */
#include "runtime/cpu.h"
#include "runtime/integer/parts.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>

enum { GUARD = 64, FILLER = 0xa5, BLOCK_LIMIT = 12 };

typedef struct Line {
    int size, taps, stride, dilation, before;
} Line;

typedef struct Layer {
    int groups, inputs, outputs;
    Line lines[2];
    bool transposed;
    bool extreme; /* the inputs and weights whose products are greatest */
} Layer;

typedef struct Bench {
    uint64_t random;
    IntegerConvolution call;
    void *blocks[BLOCK_LIMIT];
    int block_count;
} Bench;

static int draw(Bench *b, int low, int high)
{
    b->random = b->random * 6364136223846793005 + 1442695040888963407;
    return low + (int)(b->random >> 33) % (high - low + 1);
}

/* Of just that size, so that a sanitiser sees any read past the end. */
static void *block(Bench *b, int64_t size, int filler)
{
    void *memory = NULL;
    cr_assert_eq(posix_memalign(&memory, CACHE_LINE_BYTES, (size_t)size), 0);
    for (int64_t i = 0; i < size; i++)
        ((uint8_t *)memory)[i] = (uint8_t)(filler < 0 ? draw(b, 0, UINT8_MAX) : filler);
    return b->blocks[b->block_count++] = memory;
}

static int byte_at(const void *bytes, int64_t i, int is_signed)
{
    return is_signed ? ((const int8_t *)bytes)[i] : ((const uint8_t *)bytes)[i];
}

static void choose_operands(Bench *b, const Layer *layer)
{
    IntegerConvolution *c = &b->call;
    int64_t step = c->groups * c->inputs + draw(b, 0, 1), depth = c->inputs;
    for (int a = 0; a < c->rank; a++) {
        const Line l = layer->lines[a];
        const int reach = (l.taps - 1) * l.dilation + 1;
        const int extent = layer->transposed ? (l.size - 1) * l.stride + reach - 2 * l.before
                                             : (l.size + 2 * l.before - reach) / l.stride + 1;
        c->axes[a] = (ConvolutionAxis){l.size, extent, l.taps, l.stride, l.dilation, l.before, step};
        step *= l.size;
        depth *= l.taps;
    }
    c->input_is_signed = !layer->extreme && draw(b, 0, 1);
    c->weights_are_signed = layer->extreme || draw(b, 0, 1);
    c->input = block(b, step, layer->extreme ? UINT8_MAX : -1);
    c->weight_depth_step = c->groups * c->outputs;
    c->weight_column_step = 1;
    c->weights = block(b, depth * c->weight_depth_step, layer->extreme ? BYTE_SIGN : -1);
    if (draw(b, 0, 1))
        c->input_zero_at = block(b, 1, -1);
    else if (draw(b, 0, 1))
        c->input_zero = draw(b, 0, UINT8_MAX) - (c->input_is_signed ? BYTE_SIGN : 0);
    c->weight_zero = draw(b, 0, 1) * draw(b, -9, 200);
    if (draw(b, 0, 2))
        return;
    int32_t *zeros = block(b, c->weight_depth_step * (int64_t)sizeof *zeros, 0);
    for (int64_t j = 0; j < c->weight_depth_step; j++)
        zeros[j] = draw(b, INT8_MIN, UINT8_MAX);
    c->weight_zeros = zeros;
    c->weight_zero_step = 1;
}

/* Scales that are powers of two give many exact halves. */
static void choose_finish(Bench *b)
{
    const int64_t columns = b->call.groups * b->call.outputs, size = columns * (int64_t)sizeof(float);
    int32_t *bias = block(b, size, 0);
    float *scales = block(b, size, 0), *offsets = block(b, size, 0);
    for (int64_t j = 0; j < columns; j++) {
        bias[j] = draw(b, -5000, 5000);
        scales[j] = ldexpf(1, -draw(b, 1, 12));
        offsets[j] = (float)draw(b, -20, 20) / 2;
    }
    IntegerFinish *f = &b->call.finish;
    *f = (IntegerFinish){(IntegerOutput)draw(b, INTEGER_TO_SUMS, INTEGER_TO_BYTES), .scale = 0x1p-9f};
    f->bias = draw(b, 0, 1) ? bias : NULL;
    f->scales = draw(b, 0, 2) ? scales : NULL;
    f->scale_step = f->scales && draw(b, 0, 1);
    f->offsets = draw(b, 0, 1) ? offsets : NULL;
    const int lowest = draw(b, 0, 1) * INT8_MIN;
    f->zero = lowest + draw(b, 0, UINT8_MAX);
    f->low = lowest + draw(b, 0, 1) * 17;
    f->high = lowest + UINT8_MAX - draw(b, 0, 1) * 17;
}

/* The input that an output and a tap meet along an axis, or -1. */
static int64_t input_of(const IntegerConvolution *c, int a, int64_t output, int64_t tap)
{
    const ConvolutionAxis *axis = &c->axes[a];
    const int64_t reach = tap * axis->dilation - axis->before;
    if (c->transposed && (output - reach) % axis->stride)
        return -1;
    const int64_t input = c->transposed ? (output - reach) / axis->stride : output * axis->stride + reach;
    return input < axis->size ? input : -1;
}

static int32_t plain_sum(const IntegerConvolution *c, int64_t row, int64_t column)
{
    const int input_zero =
        c->input_zero_at ? byte_at(c->input_zero_at, 0, c->input_is_signed) : c->input_zero;
    const int weight_zero = c->weight_zeros ? c->weight_zeros[column] : c->weight_zero;
    int32_t sum = c->finish.bias ? c->finish.bias[column] : 0;
    for (int64_t tap = 0; tap < c->axes[0].taps * c->axes[1].taps; tap++) {
        const int64_t x = input_of(c, 0, row % c->axes[0].extent, tap % c->axes[0].taps);
        const int64_t y = input_of(c, 1, row / c->axes[0].extent, tap / c->axes[0].taps);
        const int64_t first =
            x * c->axes[0].input_step + y * c->axes[1].input_step + column / c->outputs * c->inputs;
        for (int64_t k = 0; x >= 0 && y >= 0 && k < c->inputs; k++)
            sum += (byte_at(c->input, first + k, c->input_is_signed) - input_zero) *
                   (byte_at(c->weights, (tap * c->inputs + k) * c->weight_depth_step + column,
                            c->weights_are_signed) -
                    weight_zero);
    }
    return sum;
}

static void plain_finish(const IntegerFinish *f, int32_t sum, int64_t column, uint8_t *result)
{
    const float real = (float)sum * (f->scales ? f->scales[column * f->scale_step] : f->scale) +
                       (f->offsets ? f->offsets[column] : 0);
    if (f->output == INTEGER_TO_BYTES)
        *result = (uint8_t)(int)fmaxf((float)f->low, fminf((float)f->high, rintf(real) + (float)f->zero));
    else
        memcpy(result, f->output == INTEGER_TO_SUMS ? (const void *)&sum : &real, sizeof sum);
}

/* After each task, the regions so far hold their results and nothing else has changed. */
static void run_and_compare(Bench *b, uint64_t seed)
{
    IntegerConvolution *c = &b->call;
    const int64_t columns = c->groups * c->outputs, rows = c->axes[0].extent * c->axes[1].extent;
    const int64_t size = c->finish.output == INTEGER_TO_BYTES ? 1 : 4,
                  total = (rows * c->result_step + GUARD) * size;
    const int64_t width = c->method == INTEGER_DEPTHWISE
                              ? size_round_up(columns, VECTOR_LANES)
                              : integer_tile_width(VECTOR_REGISTERS) * VECTOR_LANES;
    const int64_t room =
        integer_scratch(c->method, c->axes[0].taps * c->axes[1].taps, c->inputs, c->task_rows, width).size;
    char *scratch = block(b, room + 1, FILLER);
    uint8_t *expected = block(b, total, FILLER);
    c->result = block(b, total, FILLER);
    int64_t covered = 0;
    bool agrees = true;
    for (int64_t task = 0; task < integer_convolution_tasks(c); task++) {
        const Region r = integer_convolution_task(c, task, scratch);
        for (int64_t i = r.row; i < r.row + r.rows; i++)
            for (int64_t j = r.column; j < r.column + r.columns; j++, covered++)
                plain_finish(&c->finish, plain_sum(c, i, j), j, expected + (i * c->result_step + j) * size);
        agrees &= memcmp(c->result, expected, (size_t)total) == 0;
    }
    if (!agrees || covered != rows * columns || (uint8_t)scratch[room] != FILLER)
        cr_assert_fail("case %d by method %d: %d rows, %d groups of %d to %d", (int)seed, c->method,
                       (int)rows, (int)c->groups, (int)c->inputs, (int)c->outputs);
}

static void check_method(const Layer *layer, IntegerMethod method, uint64_t seed)
{
    Bench b = {seed * 0x9e3779b97f4a7c15 + 1,
               {.groups = layer->groups,
                .inputs = layer->inputs,
                .outputs = layer->outputs,
                .method = method,
                .transposed = layer->transposed,
                .rank = 2}};
    b.call.task_rows = INTEGER_TILE_HEIGHT * draw(&b, 1, 4);
    b.call.task_panels = draw(&b, 1, 2);
    b.call.result_step = layer->groups * layer->outputs + draw(&b, 0, 1);
    choose_operands(&b, layer);
    choose_finish(&b);
    run_and_compare(&b, seed);
    while (b.block_count)
        free(b.blocks[--b.block_count]);
}

static bool runs_quads(void)
{
#ifdef DOT_QUADS
    return cpu_supports(VECTOR_LANES == 16  ? "x86-64-v4-vnni"
                        : VECTOR_LANES == 8 ? "x86-64-v3-vnni"
                                            : "aarch64-dot");
#else
    return true;
#endif
}

static void check(Layer layer, uint64_t seed)
{
    check_method(&layer, INTEGER_PAIRS, seed);
    if (runs_quads())
        check_method(&layer, INTEGER_QUADS, seed);
}

static const Line one = {1, 1, 1, 1, 0};
static const Line windows[] = {{7, 3, 1, 1, 1}, {8, 3, 2, 1, 1}, {9, 5, 1, 2, 3}, {5, 1, 2, 1, 0},
                               {2, 3, 1, 1, 1}, {6, 2, 3, 1, 2}, {9, 7, 2, 1, 3}};
enum { WINDOW_COUNT = sizeof windows / sizeof *windows };

Test(integer_routine, multiplies_every_shape_of_tile)
{
    uint64_t seed = 0;
    for (int rows = 1; rows <= 2 * INTEGER_TILE_HEIGHT + 1; rows++)
        for (int vectors = 1; vectors <= 2 * integer_tile_width(VECTOR_REGISTERS) + 1; vectors++)
            for (int edge = -1; edge <= 1; edge++, seed++)
                check(
                    (Layer){
                        1, 1 + (int)(seed % 11), vectors * VECTOR_LANES + edge, {{rows, 1, 1, 1, 0}, one}},
                    seed);
}

Test(integer_routine, stages_every_depth)
{
    for (int depth = 1; depth <= 70; depth++)
        check((Layer){1, depth, 5, {{7, 1, 1, 1, 0}, one}}, (uint64_t)depth);
}

Test(integer_routine, never_saturates)
{
    for (uint64_t seed = 0; seed < 12; seed++)
        check((Layer){1, 3001, 9, {{7, 1, 1, 1, 0}, one}, .extreme = true}, seed);
}

Test(integer_routine, convolves_with_padding_strides_and_groups)
{
    for (int i = 0; i < 4 * WINDOW_COUNT * WINDOW_COUNT; i++)
        check((Layer){1 + i % 5 / 3,
                      1 + i % 6,
                      1 + i % 19,
                      {windows[i % WINDOW_COUNT], windows[i / WINDOW_COUNT % WINDOW_COUNT]},
                      .transposed = i % 4 == 3},
              (uint64_t)i);
}

Test(integer_routine, convolves_depthwise_at_every_width)
{
    for (int channels = 1; channels <= 9 * VECTOR_LANES + 1; channels++) {
        const Layer layer = {channels,
                             1,
                             1,
                             {windows[channels % WINDOW_COUNT], windows[channels / 3 % WINDOW_COUNT]},
                             .transposed = channels % 5 == 0};
        check_method(&layer, INTEGER_DEPTHWISE, (uint64_t)channels);
    }
}
