/* Recurrent layers. A step goes through the units a vector or two at a time, summing all their gates in
 * registers and finishing them at once, so that the long chain of activations of one group overlaps the
 * products of the next. The state is read from the result of the step before. */
#include "runtime/routine/recurrent.h"

#include "runtime/math/exponential.h"
#include "runtime/routine/geometry.h"

/* A GRU that resets first needs two sweeps: the gates, and then the candidate. */
typedef enum Sweep {
    SWEEP_TANH,
    SWEEP_LSTM,
    SWEEP_GRU_RESET_LAST,
    SWEEP_GRU_GATES,
    SWEEP_GRU_CANDIDATE
} Sweep;

enum { RECURRENT_SUM_LIMIT = 12, RECURRENT_SUMS_IN_FLIGHT = 8 };

/* One step of a few sequences. */
typedef struct RecurrentStep {
    const Recurrent *call;
    const float *inputs, *previous;
    float *next;
    float *reset; /* for each sequence, the hidden state times the reset gate */
    int64_t previous_step;
} RecurrentStep;

/* The constants for which a copy of the loops is made. */
typedef struct RecurrentTile {
    Sweep sweep;
    int rows, vectors, packed;
} RecurrentTile;

VECTOR_INLINE int sweep_gates(Sweep sweep)
{
    return sweep == SWEEP_LSTM ? 4 : sweep == SWEEP_GRU_RESET_LAST ? 3 : sweep == SWEEP_GRU_GATES ? 2 : 1;
}

VECTOR_INLINE int sweep_layer_gates(Sweep sweep)
{
    return sweep == SWEEP_TANH || sweep == SWEEP_LSTM ? sweep_gates(sweep) : recurrent_gates(RECURRENT_GRU);
}

VECTOR_INLINE int sweep_first_gate(Sweep sweep)
{
    return sweep == SWEEP_GRU_CANDIDATE ? sweep_gates(SWEEP_GRU_GATES) : 0;
}

/* Adds the products of one hidden unit to sums[row][vector][gate]. */
VECTOR_INLINE void recurrent_multiply(RecurrentTile tile, const float *hidden, int64_t hidden_step,
                                      const float *weights, int64_t units, int64_t count, vector *sums)
{
    const int gates = sweep_gates(tile.sweep);
    const int64_t vector_step = units * sweep_layer_gates(tile.sweep) * VECTOR_LANES;
    VECTOR_UNROLL
    for (int j = 0; j < tile.vectors * gates; j++) {
        const int64_t gate = sweep_first_gate(tile.sweep) + j % gates;
        const vector weight = tile.packed
                                  ? vector_load(weights + j / gates * vector_step + gate * VECTOR_LANES)
                                  : vector_load_up_to(weights + gate * units, count);
        VECTOR_UNROLL
        for (int i = 0; i < tile.rows; i++) {
            vector *sum = &sums[i * tile.vectors * gates + j];
            *sum = vector_fma(vector_broadcast(hidden[i * hidden_step]), weight, *sum);
        }
    }
}

/* A small tile deals the hidden units among several sets of sums, to keep enough additions in flight. */
VECTOR_INLINE void recurrent_feedback(RecurrentTile tile, const RecurrentStep *step, int64_t unit,
                                      int64_t count, vector *sums)
{
    const int size = tile.rows * tile.vectors * sweep_gates(tile.sweep),
              sets = (RECURRENT_SUMS_IN_FLIGHT + size - 1) / size;
    const int64_t units = step->call->units,
                  packed_step = (int64_t)sweep_layer_gates(tile.sweep) * VECTOR_LANES;
    const int64_t weight_step = tile.packed ? packed_step : step->call->weight_step;
    const float *weights =
        step->call->weights + (tile.packed ? unit / VECTOR_LANES * units * packed_step : unit);
    const float *hidden = tile.sweep == SWEEP_GRU_CANDIDATE ? step->reset : step->previous;
    const int64_t hidden_step = tile.sweep == SWEEP_GRU_CANDIDATE ? units : step->previous_step;
    VECTOR_UNROLL
    for (int i = 0; i < sets * size; i++)
        sums[i] = vector_zero();
    int64_t k = 0;
    for (; k + sets <= units; k += sets) {
        VECTOR_UNROLL
        for (int set = 0; set < sets; set++, weights += weight_step)
            recurrent_multiply(tile, hidden + k + set, hidden_step, weights, units, count, sums + set * size);
    }
    for (; sets > 1 && k < units; k++, weights += weight_step)
        recurrent_multiply(tile, hidden + k, hidden_step, weights, units, count, sums);
    VECTOR_UNROLL
    for (int i = sets * size - 1; i >= size; i--)
        sums[(i / size - 1) / 2 * size + i % size] += sums[i];
}

/* Each step waits for the activations of the last, so these trade accuracy for a short chain of operations:
 * they are within 4e-7. The first is a ratio of polynomials. */
VECTOR_INLINE vector gate_tanh(vector x)
{
    static const float above[] = {1, 0x1.12042ep-3f, 0x1.c9f7ccp-9f, 0x1.59543cp-16f, 0x1.c9a09p-27f};
    static const float below[] = {1, 0x1.de576p-2f, 0x1.a7dee2p-6f, 0x1.584124p-12f, 0x1.a0b65p-21f};
    vector square = vector_limit_to(x * x, 81);
    vector ratio = x * VECTOR_POLYNOMIAL(square, above) / VECTOR_POLYNOMIAL(square, below);
    return vector_limit_to(vector_raise_to(ratio, -1), 1);
}

VECTOR_INLINE vector gate_sigmoid(vector x)
{
    const vector half = vector_broadcast(0.5f);
    return vector_fma(gate_tanh(x * half), half, half);
}

VECTOR_INLINE vector gru_blend(vector update, vector previous, vector candidate)
{
    return vector_fma(update, previous - candidate, candidate);
}

/* Finishes count units of one sequence from the feedback of their gates, which are in ONNX's order. */
VECTOR_INLINE void recurrent_finish(Sweep sweep, const RecurrentStep *step, int64_t row, int64_t unit,
                                    int64_t count, const vector *feedback)
{
    const Recurrent *call = step->call;
    const int64_t units = call->units;
    const float *inputs =
        step->inputs + row * call->input_batch_step + sweep_first_gate(sweep) * units + unit;
    const float *previous = step->previous + row * step->previous_step + unit;
    float *next = step->next + row * call->result_batch_step + unit;
    vector gates[4], hidden;
    VECTOR_UNROLL
    for (int gate = 0; gate < sweep_gates(sweep); gate++)
        gates[gate] = vector_load_up_to(inputs + gate * units, count) + feedback[gate];

    if (sweep == SWEEP_TANH) {
        hidden = gate_tanh(gates[0]);
    } else if (sweep == SWEEP_LSTM) {
        vector kept = gate_sigmoid(gates[2]) * vector_load_up_to(previous + units, count);
        vector cell = vector_fma(gate_sigmoid(gates[0]), gate_tanh(gates[3]), kept);
        hidden = gate_sigmoid(gates[1]) * gate_tanh(cell);
        vector_store_up_to(next + units, cell, count);
    } else if (sweep == SWEEP_GRU_RESET_LAST) {
        vector bias = call->reset_bias ? vector_load_up_to(call->reset_bias + unit, count) : vector_zero();
        vector sum = vector_fma(gate_sigmoid(gates[1]), feedback[2] + bias,
                                vector_load_up_to(inputs + 2 * units, count));
        hidden = gru_blend(gate_sigmoid(gates[0]), vector_load_up_to(previous, count), gate_tanh(sum));
    } else if (sweep == SWEEP_GRU_GATES) {
        vector_store_up_to(step->reset + row * units + unit,
                           gate_sigmoid(gates[1]) * vector_load_up_to(previous, count), count);
        hidden = gate_sigmoid(gates[0]); /* the update gate waits in the result for the second sweep */
    } else {
        hidden = gru_blend(vector_load_up_to(next, count), vector_load_up_to(previous, count),
                           gate_tanh(gates[0]));
    }
    vector_store_up_to(next, hidden, count);
}

VECTOR_INLINE void recurrent_tile(RecurrentTile tile, const RecurrentStep *step, int64_t unit, int64_t count)
{
    vector sums[RECURRENT_SUM_LIMIT];
    recurrent_feedback(tile, step, unit, count, sums);
    VECTOR_UNROLL
    for (int i = 0; i < tile.rows * tile.vectors; i++)
        recurrent_finish(tile.sweep, step, i / tile.vectors, unit + i % tile.vectors * VECTOR_LANES, count,
                         sums + i * sweep_gates(tile.sweep));
}

/* Going backwards on every other step reuses the weights that are still in the cache. */
VECTOR_INLINE void recurrent_sweep(Sweep sweep, int rows, int packed, const RecurrentStep *step,
                                   int backwards)
{
    const int64_t units = step->call->units, vectors = (units + VECTOR_LANES - 1) / VECTOR_LANES;
    const int64_t pairs = rows == 1 && packed ? units / (2 * VECTOR_LANES) : 0, tiles = vectors - pairs;
    for (int64_t turn = 0; turn < tiles; turn++) {
        const int64_t tile = backwards ? tiles - 1 - turn : turn,
                      unit = (tile + size_min(tile, pairs)) * VECTOR_LANES;
        if (rows == 1 && packed && tile < pairs)
            recurrent_tile((RecurrentTile){sweep, 1, 2, packed}, step, unit, VECTOR_LANES);
        else
            recurrent_tile((RecurrentTile){sweep, rows, 1, packed}, step, unit, units - unit);
    }
}

typedef void RecurrentSweeper(const RecurrentStep *step, int backwards);

#define RECURRENT_SWEEPS(X) \
    X(SWEEP_TANH) X(SWEEP_LSTM) X(SWEEP_GRU_RESET_LAST) X(SWEEP_GRU_GATES) X(SWEEP_GRU_CANDIDATE)
#define RECURRENT_SWEEPER(name, sweep, rows, packed)           \
    static void name(const RecurrentStep *step, int backwards) \
    {                                                          \
        recurrent_sweep(sweep, rows, packed, step, backwards); \
    }
#define RECURRENT_SWEEPERS(sweep)                                          \
    RECURRENT_SWEEPER(recurrent_one_##sweep, sweep, 1, 1)                  \
    RECURRENT_SWEEPER(recurrent_several_##sweep, sweep, RECURRENT_ROWS, 1) \
    RECURRENT_SWEEPER(recurrent_unpacked_##sweep, sweep, 1, 0)
RECURRENT_SWEEPS(RECURRENT_SWEEPERS)

static RecurrentSweeper *recurrent_sweeper(Sweep sweep, int rows, int packed)
{
#define RECURRENT_CHOICE(name)                         \
    if (sweep == (name))                               \
        return !packed     ? recurrent_unpacked_##name \
               : rows == 1 ? recurrent_one_##name      \
                           : recurrent_several_##name;
    RECURRENT_SWEEPS(RECURRENT_CHOICE)
    __builtin_unreachable();
}

/* Runs one sequence, or RECURRENT_ROWS of them, through all the steps. */
static void recurrent_sequences(const Recurrent *call, int64_t first, int rows, float *reset)
{
    static const Sweep sweeps[] = {[RECURRENT_TANH] = SWEEP_TANH,
                                   [RECURRENT_LSTM] = SWEEP_LSTM,
                                   [RECURRENT_GRU] = SWEEP_GRU_GATES,
                                   [RECURRENT_GRU_RESET_LAST] = SWEEP_GRU_RESET_LAST};
    RecurrentSweeper *sweep = recurrent_sweeper(sweeps[call->cell], rows, call->packed);
    RecurrentSweeper *candidates = recurrent_sweeper(SWEEP_GRU_CANDIDATE, rows, call->packed);
    RecurrentStep step = {call, .previous = call->initial + first * call->initial_step, .reset = reset,
                          .previous_step = call->initial_step};
    for (int64_t turn = 0; turn < call->times; turn++) {
        const int64_t time = call->reversed ? call->times - 1 - turn : turn;
        const int backwards = call->alternates & (int)(turn & 1);
        step.inputs = call->inputs + time * call->input_time_step + first * call->input_batch_step;
        step.next = call->result + time * call->result_time_step + first * call->result_batch_step;
        sweep(&step, backwards);
        if (call->cell == RECURRENT_GRU)
            candidates(&step, backwards);
        step.previous = step.next;
        step.previous_step = call->result_batch_step;
    }
}

static int64_t recurrent_groups(const Recurrent *call)
{
    return call->packed ? call->batch / RECURRENT_ROWS : 0;
}

int64_t recurrent_tasks(const Recurrent *call)
{
    return call->units ? call->batch - recurrent_groups(call) * (RECURRENT_ROWS - 1) : 0;
}

Region recurrent_task(const Recurrent *call, int64_t task, char *scratch)
{
    const int64_t groups = recurrent_groups(call),
                  first = task + size_min(task, groups) * (RECURRENT_ROWS - 1);
    const int rows = task < groups ? RECURRENT_ROWS : 1;
    recurrent_sequences(call, first, rows, (float *)(void *)scratch);
    return (Region){0, call->times, 0, call->units * (call->cell == RECURRENT_LSTM ? 2 : 1)};
}
