/* Recurrent layers against plain loops. */
#include "runtime/routine/routine.h"
#include "tests/routines/harness.h"

#include <criterion/criterion.h>
#include <math.h>

enum { INPUTS, WEIGHTS, INITIAL, RESET_BIAS };
enum { TIMES = 3, BATCH_LIMIT = 7, UNIT_LIMIT = 100 };

#define FIELD(name) MEMBER(Recurrent, name)
static const Member members[] = {FIELD(inputs),
                                 FIELD(weights),
                                 FIELD(initial),
                                 FIELD(reset_bias),
                                 FIELD(result),
                                 FIELD(times),
                                 FIELD(batch),
                                 FIELD(units),
                                 FIELD(input_time_step),
                                 FIELD(input_batch_step),
                                 FIELD(weight_step),
                                 FIELD(initial_step),
                                 FIELD(result_time_step),
                                 FIELD(result_batch_step),
                                 FIELD(cell),
                                 FIELD(reversed),
                                 FIELD(packed),
                                 FIELD(alternates),
                                 {0}};

static int64_t count_tasks(const void *call)
{
    return recurrent_tasks(call);
}

static Region run_task(const void *call, int64_t task, char *scratch)
{
    return recurrent_task(call, task, scratch);
}

static const Callee callee = {members, count_tasks, run_task};
static double states[TIMES][BATCH_LIMIT][2 * UNIT_LIMIT];

static double state_at(const Trial *trial, const int64_t *position)
{
    (void)trial;
    return states[position[0]][position[1]][position[2]];
}

#define AT(operand, ...) (*trial_element(trial, &trial->request.operands[operand], (int64_t[]){__VA_ARGS__}))

static double feedback(const Trial *trial, const double *hidden, int64_t units, int64_t column)
{
    double sum = 0;
    for (int64_t k = 0; k < units; k++)
        sum += hidden[k] * AT(WEIGHTS, k, column);
    return sum;
}

static void step(const Trial *trial, int64_t time, int64_t row, int64_t units, const double *old)
{
#define SUM(gate) (AT(INPUTS, time, row, (gate)*units + u) + feedback(trial, old, units, (gate)*units + u))
#define GATE(gate) (1 / (1 + exp(-SUM(gate))))
    const Cell cell = trial->routine.cell;
    double *next = states[time][row], reset[UNIT_LIMIT];
    for (int64_t u = 0; cell == CELL_GRU && u < units; u++)
        reset[u] = GATE(1) * old[u];
    for (int64_t u = 0; u < units; u++) {
        if (cell == CELL_TANH) {
            next[u] = tanh(SUM(0));
        } else if (cell == CELL_LSTM) {
            next[units + u] = GATE(2) * old[units + u] + GATE(0) * tanh(SUM(3));
            next[u] = GATE(1) * tanh(next[units + u]);
        } else {
            double bias = trial->request.operands[RESET_BIAS].buffer ? AT(RESET_BIAS, u) : 0;
            double fed = cell == CELL_GRU ? feedback(trial, reset, units, 2 * units + u)
                                          : GATE(1) * (feedback(trial, old, units, 2 * units + u) + bias);
            next[u] = (1 - GATE(0)) * tanh(AT(INPUTS, time, row, 2 * units + u) + fed) + GATE(0) * old[u];
        }
    }
}

static void compute_states(const Trial *trial, int64_t batch, int64_t units, int64_t width)
{
    for (int64_t row = 0; row < batch; row++) {
        double initial[2 * UNIT_LIMIT], *old = initial;
        for (int64_t k = 0; k < width; k++)
            initial[k] = AT(INITIAL, row, k);
        for (int64_t turn = 0; turn < TIMES; turn++) {
            const int64_t time = trial->routine.reversed ? TIMES - 1 - turn : turn;
            step(trial, time, row, units, old);
            old = states[time][row];
        }
    }
}

static void check(Cell cell, int64_t batch, int64_t units, bool constant)
{
    static const int swapped[] = {1, 0}, batch_first[] = {1, 0, 2};
    Trial *trial = trial_begin(ROUTINE_RECURRENT, (uint64_t)(units * 100 + batch * 10 + cell));
    Context *cx = trial->cx;
    const bool dynamic = trial_random(trial, 0, 1);
    const int64_t width = cell == CELL_LSTM ? 2 * units : units, gates = cell == CELL_TANH   ? 1
                                                                         : cell == CELL_LSTM ? 4
                                                                                             : 3;
    const Index *t = trial_size(trial, TIMES, dynamic), *b = trial_size(trial, batch, dynamic);
    const Index *h = index_int(cx, units), *columns = index_int(cx, gates * units),
                *state = index_int(cx, width);
    View *operands = trial->request.operands;
    operands[INPUTS] = trial_tensor(trial, INDICES(t, b, columns), dynamic ? batch_first : NULL, 1);
    operands[WEIGHTS] = trial_tensor(trial, INDICES(h, columns), constant ? swapped : NULL, 1);
    operands[WEIGHTS].packable = constant;
    operands[INITIAL] = trial_tensor(trial, INDICES(b, state), NULL, 1);
    if (cell == CELL_GRU_LINEAR_BEFORE_RESET && trial_random(trial, 0, 2))
        operands[RESET_BIAS] = trial_tensor(trial, INDICES(h), NULL, 0);
    trial->request.result = trial_tensor(trial, INDICES(t, b, state), NULL, 1);
    const Stage initial = {.shape = operands[INITIAL].shape};
    trial->routine = (Routine){ROUTINE_RECURRENT, .operands[INITIAL] = &initial, .cell = cell,
                               .reversed = trial_random(trial, 0, 1)};
    trial->callee = &callee;
    compute_states(trial, batch, units, width);
    trial_check(trial, state_at, arena_format(cx, "cell %d, batch %ld, %ld units", cell, batch, units));
    trial_end(trial);
}

Test(recurrent, is_right_for_every_cell_around_every_tile_edge)
{
    for (Cell cell = CELL_TANH; cell <= CELL_GRU_LINEAR_BEFORE_RESET; cell++)
        for (int64_t units = 0; units <= UNIT_LIMIT; units += units < 36 ? 1 : 29) {
            check(cell, 1, units, true);
            check(cell, units % (BATCH_LIMIT + 1), units, true);
            check(cell, 2, units, false);
        }
}
