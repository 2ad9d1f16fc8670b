/* Stages the left operand of the integer microkernel: a row for each pixel, with the inputs of every tap, and
 * the zero point where a tap meets padding. An input takes 16 bits for pairs and 8 for quads. */
#include "runtime/integer/parts.h"

/* Short stretches, such as a line of three taps on three channels, go by half this many. */
enum { STAGE_CHUNK = 16 };

typedef uint8_t StageBytes __attribute__((vector_size(STAGE_CHUNK)));
typedef uint64_t StageWords __attribute__((vector_size(STAGE_CHUNK)));
typedef uint16_t StageShorts __attribute__((vector_size(2 * STAGE_CHUNK)));

typedef struct Staging {
    const uint8_t *input;
    char *rows;
    int64_t row_size;
} Staging;

VECTOR_INLINE void stage_chunk(char *to, const uint8_t *from, int64_t k, int count, uint8_t flip, bool widens)
{
    /* Filling part of a vector through memory would stall the load of the whole. */
    uint64_t word = 0;
    memcpy(&word, from + k, count < STAGE_CHUNK ? (size_t)count : 0);
    StageBytes bytes = (StageBytes)(StageWords){word};
    if (count == STAGE_CHUNK)
        memcpy(&bytes, from + k, sizeof bytes);
    bytes ^= flip;
#ifdef DOT_WIDEN_SIXTEEN
    const StageShorts shorts = (StageShorts)DOT_WIDEN_SIXTEEN(bytes);
#else
    const StageShorts shorts = __builtin_convertvector(bytes, StageShorts);
#endif
    if (widens)
        memcpy(to + 2 * k, &shorts, 2 * (size_t)count);
    else
        memcpy(to + k, &bytes, (size_t)count);
}

/* The last chunk overlaps the one before it. */
VECTOR_INLINE void stage_chunks(char *to, const uint8_t *from, int64_t length, int chunk, uint8_t flip,
                                bool widens)
{
    for (int64_t k = 0; k < length - chunk; k += chunk)
        stage_chunk(to, from, k, chunk, flip, widens);
    stage_chunk(to, from, length - chunk, chunk, flip, widens);
}

VECTOR_INLINE void stage_stretch(char *to, const uint8_t *from, int64_t length, uint8_t flip, bool widens)
{
    if (length >= STAGE_CHUNK)
        stage_chunks(to, from, length, STAGE_CHUNK, flip, widens);
    else if (length >= STAGE_CHUNK / 2)
        stage_chunks(to, from, length, STAGE_CHUNK / 2, flip, widens);
    else
        stage_chunks(to, from, length, 1, flip, widens);
}

VECTOR_INLINE void stage_run(const IntegerTask *task, const IntegerRun *run, const Staging *staging,
                             bool widens)
{
    const int shift = widens ? 0 : integer_staged_shift(INTEGER_QUADS);
    const uint8_t flip = (uint8_t)(task->input_flip ^ shift);
    const uvector zeros =
        (uvector){0} + (uint32_t)(task->input_zero ^ shift) * (widens ? 0x10001 : 0x1010101);
    const int64_t length = run->segment_taps * task->call->inputs,
                  row_step = run->row_step * staging->row_size;
    const int64_t rows = run->rows, input_step = run->input_step;
    char *first = staging->rows + run->row * staging->row_size;
    if (run->segment_count * run->segment_taps < task->taps)
        for (int64_t i = 0; i < rows; i++)
            for (int64_t k = 0; k < staging->row_size; k += sizeof zeros)
                uvector_store(first + i * row_step + k, zeros);
    for (int64_t s = 0; s < run->segment_count; s++) {
        const uint8_t *from = staging->input + task->segments[s].left;
        char *to = first + task->segments[s].right * (widens ? 2 : 1);
        for (int64_t i = 0; i < rows; i++)
            stage_stretch(to + i * row_step, from + i * input_step, length, flip, widens);
    }
}

static void stage_pairs(const IntegerTask *task, const IntegerRun *run, void *staging)
{
    stage_run(task, run, staging, true);
}

static void stage_quads(const IntegerTask *task, const IntegerRun *run, void *staging)
{
    stage_run(task, run, staging, false);
}

/* The end of a row's last word is left as it was, and meets weights of zero. */
void integer_stage(const IntegerTask *task, int64_t group, char *staged, int64_t row_size)
{
    const IntegerConvolution *call = task->call;
    Staging staging = {(const uint8_t *)call->input + group * call->inputs, staged, row_size};
    integer_walk(task, true, call->inputs, call->method == INTEGER_PAIRS ? stage_pairs : stage_quads,
                 &staging);
}

void integer_sum_rows(const IntegerTask *task, const char *staged, int64_t row_size, uint32_t *sums)
{
    const IntegerMethod method = task->call->method;
    const int64_t depth = task->taps * task->call->inputs, size = sizeof(int32_t) / method;
    const uint32_t shift = (uint32_t)integer_staged_shift(method);
    for (int64_t i = 0; i < task->region.rows; i++, staged += row_size) {
        /* The high byte of a widened input is zero. */
        uvector lanes = {0};
        for (int64_t k = 0; k < depth * size; k += VECTOR_LANES)
            lanes += uvector_load_bytes((const uint8_t *)staged + k, depth * size - k) ^ shift;
        const uint32_t spare = (uint32_t)(size_round_up(depth, VECTOR_LANES) - depth);
        sums[i] = 0 - (uint32_t)depth * task->input_zero - spare * shift;
        for (int lane = 0; lane < VECTOR_LANES; lane++)
            sums[i] += lanes[lane];
    }
}
