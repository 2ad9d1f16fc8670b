/* Attention against plain loops. */
#include "runtime/routine/routine.h"
#include "tests/routines/harness.h"

#include <criterion/criterion.h>
#include <math.h>

enum { QUERY, KEY, VALUE, MASK };
enum { BATCH = 2, HEADS = 2, KEY_LIMIT = 1024 };
typedef enum MaskKind { MASK_NONE, MASK_KEYS, MASK_QUERIES, MASK_FULL, MASK_KINDS } MaskKind;

#define TENSOR(name)                                                                                      \
    MEMBER(Attention, name), MEMBER(Attention, name##_steps.batch), MEMBER(Attention, name##_steps.head), \
        MEMBER(Attention, name##_steps.row), MEMBER(Attention, name##_steps.column)
static const Member members[] = {TENSOR(query),
                                 TENSOR(key),
                                 TENSOR(value),
                                 TENSOR(mask),
                                 TENSOR(result),
                                 MEMBER(Attention, batch),
                                 MEMBER(Attention, heads),
                                 MEMBER(Attention, queries),
                                 MEMBER(Attention, keys),
                                 MEMBER(Attention, depth),
                                 MEMBER(Attention, columns),
                                 MEMBER(Attention, scale),
                                 MEMBER(Attention, cutoff),
                                 MEMBER(Attention, task_queries),
                                 MEMBER(Attention, key_chunk),
                                 MEMBER(Attention, value_columns),
                                 {0}};

static int64_t count_tasks(const void *call)
{
    return attention_tasks(call);
}

static Region run_task(const void *call, int64_t task, char *scratch)
{
    return attention_task(call, task, scratch);
}

static const Callee callee = {members, count_tasks, run_task};

static float *element(const Trial *trial, int operand, const int64_t *position, int64_t row, int64_t column)
{
    return trial_element(trial, &trial->request.operands[operand],
                         (int64_t[]){position[0], position[1], row, column});
}

/* The harness asks for the last column of a row first, so the weights are computed then. */
static double attend(const Trial *trial, const int64_t *position)
{
    static double weights[KEY_LIMIT], total;
    const View *operands = trial->request.operands;
    const int64_t keys = trial_value(trial, operands[KEY].shape.at[2]),
                  depth = trial_value(trial, operands[KEY].shape.at[3]);
    if (position[3] == trial_value(trial, operands[VALUE].shape.at[3]) - 1) {
        double peak = -INFINITY;
        for (int64_t j = 0; j < keys; j++) {
            weights[j] = operands[MASK].buffer ? *element(trial, MASK, position, position[2], j) : 0;
            for (int64_t k = 0; k < depth; k++)
                weights[j] += trial->routine.scale * *element(trial, QUERY, position, position[2], k) *
                              *element(trial, KEY, position, j, k);
            peak = fmax(peak, weights[j]);
        }
        total = 0;
        for (int64_t j = 0; j < keys; j++)
            total += weights[j] = exp(weights[j] - peak);
    }
    double sum = 0;
    for (int64_t j = 0; j < keys; j++)
        sum += weights[j] / total * *element(trial, VALUE, position, j, position[3]);
    return sum;
}

/* Hides a random stretch at the start of each row, which may be all of it. */
static View make_mask(Trial *trial, MaskKind kind, const Index *queries, const Index *keys)
{
    const Index *one = index_int(trial->cx, 1);
    Shape shape = INDICES(index_int(trial->cx, BATCH), one, kind == MASK_KEYS ? one : queries,
                          kind == MASK_QUERIES ? one : keys);
    View mask = trial_tensor(trial, shape, NULL, 1);
    for (int64_t i = 0; i < trial_value(trial, shape.at[2]); i++)
        for (int64_t j = trial_random(trial, 0, trial_value(trial, shape.at[3])) - 1; j >= 0; j--)
            *trial_element(trial, &mask, (int64_t[]){1, 0, i, j}) = -INFINITY;
    return mask;
}

static void check(int64_t queries, int64_t keys, int64_t depth, int64_t columns, unsigned form)
{
    static const int interleaved[] = {0, 2, 1, 3}, transposed[] = {0, 1, 3, 2};
    const int *const orders[] = {NULL, interleaved, transposed};
    Trial *trial = trial_begin(ROUTINE_ATTENTION, form);
    const bool dynamic = trial_random(trial, 0, 1);
    const Index *b = index_int(trial->cx, BATCH), *h = index_int(trial->cx, HEADS);
    const Index *l = trial_size(trial, queries, dynamic), *s = trial_size(trial, keys, dynamic);
    const Index *d = trial_size(trial, depth, dynamic), *e = trial_size(trial, columns, dynamic);
    View *operands = trial->request.operands;
    operands[QUERY] = trial_tensor(trial, INDICES(b, h, l, d), orders[form % 7 % 3], 1);
    operands[KEY] = trial_tensor(trial, INDICES(b, h, s, d), orders[form % 5 % 3], 1);
    operands[VALUE] = trial_tensor(trial, INDICES(b, h, s, e), orders[form % 3], 1);
    if (form % MASK_KINDS != MASK_NONE)
        operands[MASK] = make_mask(trial, form % MASK_KINDS, l, s);
    trial->request.result = trial_tensor(trial, INDICES(b, h, l, e), orders[trial_random(trial, 0, 1)], 1);
    trial->routine.scale = form % 11 ? 0.5 : -2;
    trial->callee = &callee;
    trial_check(
        trial, attend,
        arena_format(trial->cx, "%ld x %ld x %ld x %ld in form %u", queries, keys, depth, columns, form));
    trial_end(trial);
}

Test(attention, is_right_around_every_tile_edge)
{
    for (unsigned size = 0; size <= 70; size++) {
        check(size, 9, 5, 3, size);
        check(1 + size % 4, size, 17, 8, size + size / 4);
        check(1 + size % 5, 7, size, 70 - size, size);
    }
}

Test(attention, is_right_over_several_chunks)
{
    for (unsigned form = 0; form < 2 * MASK_KINDS; form++) {
        check(1, KEY_LIMIT - form, 8, 9, form);
        check(26, 700 + form, 3, 4, form);
    }
    check(5, 450, 260, 2, 1);
}
