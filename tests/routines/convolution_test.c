/* Convolutions against plain loops. */
#include "tests/routines/harness.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

typedef struct AxisCase {
    int64_t size, taps, stride, dilation, before, after;
} AxisCase;

typedef struct ConvolutionCase {
    int64_t batch, groups, inputs, outputs; /* channels of one group */
    int rank;
    AxisCase axes[SPATIAL_LIMIT];
    bool transposed, dynamic, planar, variable_weights;
} ConvolutionCase;

/* Whether an output meets the input at a tap, and where. */
static bool meets(const Trial *trial, int axis, int64_t output, int64_t tap, int64_t *input)
{
    const ConvolutionForm *form = &trial->routine.convolution;
    const Window *window = &form->windows[axis];
    const int64_t shift = tap * window->dilation - trial_value(trial, window->before);
    *input = form->transposed ? (output - shift) / window->stride : output * window->stride + shift;
    return (!form->transposed || (output - shift) % window->stride == 0) && *input >= 0 &&
           *input < trial_value(trial, trial->request.operands[0].shape.at[axis + 1]);
}

static double convolution_sum(const Trial *trial, const int64_t *position)
{
    const View *input = &trial->request.operands[0], *weights = &trial->request.operands[1];
    const int rank = input->shape.rank - 2;
    const int64_t inputs = weights->shape.at[rank]->constant, output = position[rank + 1];
    const int64_t group =
        output / (weights->shape.at[rank + 1]->constant / trial->routine.convolution.groups);
    const int64_t a_step = trial_value(trial, input->steps.at[rank + 1]),
                  b_step = weights->steps.at[rank]->constant;
    int64_t in_input[RANK_LIMIT] = {position[0]}, tap[RANK_LIMIT] = {0};
    in_input[rank + 1] = group * inputs;
    tap[rank + 1] = output;
    double sum = 0;
    while (tap[0] < weights->shape.at[0]->constant) {
        bool inside = true;
        for (int axis = 0; axis < rank; axis++)
            inside &= meets(trial, axis, position[axis + 1], tap[axis], &in_input[axis + 1]);
        if (inside) {
            const float *a = trial_element(trial, input, in_input), *b = trial_element(trial, weights, tap);
            for (int64_t c = 0; c < inputs; c++)
                sum += (double)a[c * a_step] * b[c * b_step];
        }
        for (int axis = rank - 1; ++tap[axis] == weights->shape.at[axis]->constant && axis > 0; axis--)
            tap[axis] = 0;
    }
    return sum;
}

static int64_t extent_of(AxisCase axis, bool transposed)
{
    const int64_t reach = (axis.taps - 1) * axis.dilation + 1, padding = axis.before + axis.after;
    const int64_t extent = transposed ? (axis.size - 1) * axis.stride + reach - padding
                                      : (axis.size + padding - reach + axis.stride) / axis.stride;
    return extent > 0 ? extent : 0;
}

static Trial *make_convolution(ConvolutionCase c, uint64_t seed)
{
    Trial *trial = trial_begin(ROUTINE_CONVOLUTION, seed);
    Context *cx = trial->cx;
    trial->routine.convolution = (ConvolutionForm){.groups = c.groups, .transposed = c.transposed};
    Shape input = INDICES(trial_size(trial, c.batch, c.dynamic)), result = input, filter = {0};
    int planar[RANK_LIMIT] = {0, c.rank + 1}, outputs_first[RANK_LIMIT] = {c.rank + 1, c.rank};
    for (int a = 0; a < c.rank; a++) {
        const AxisCase axis = c.axes[a];
        indices_push(cx, &input, trial_size(trial, axis.size, c.dynamic));
        indices_push(cx, &result, trial_size(trial, extent_of(axis, c.transposed), c.dynamic));
        indices_push(cx, &filter, index_int(cx, axis.taps));
        trial->routine.convolution.windows[a] = (Window){
            axis.stride, axis.dilation, trial_size(trial, axis.before, c.dynamic && axis.before > 0)};
        planar[a + 2] = a + 1;
        outputs_first[a + 2] = a;
    }
    indices_push(cx, &input, index_int(cx, c.groups * c.inputs));
    indices_push(cx, &result, index_int(cx, c.groups * c.outputs));
    filter = indices_join(cx, filter, INDICES(index_int(cx, c.inputs), result.at[c.rank + 1]));

    View *operands = trial->request.operands;
    operands[0] = trial_tensor(trial, input, c.planar ? planar : NULL, seed % 3 == 0);
    if (!routine_reads(cx, &trial->routine, 0, &operands[0]))
        operands[0] = trial_tensor(trial, input, NULL, 0);
    operands[1] = trial_tensor(trial, filter, seed % 2 ? outputs_first : NULL, 0);
    operands[1].packable = !c.variable_weights;
    if (!routine_reads(cx, &trial->routine, 1, &operands[1]))
        operands[1] = trial_tensor(trial, filter, NULL, 0);
    trial_result(trial, result);
    return trial;
}

static void check_and_end(Trial *trial, uint64_t seed)
{
    trial_check(trial, convolution_sum, arena_format(trial->cx, "seed %" PRIu64, seed));
    trial_end(trial);
}

static void check(ConvolutionCase c, uint64_t seed)
{
    check_and_end(make_convolution(c, seed), seed);
}

static ConvolutionCase square(int64_t inputs, int64_t outputs, int64_t size, int64_t taps, int64_t stride)
{
    const AxisCase axis = {size, taps, stride, 1, taps / 2, taps / 2};
    return (ConvolutionCase){1, 1, inputs, outputs, 2, {axis, axis}};
}

static void check_random_forms(int64_t most_groups, int64_t most_inputs, int64_t most_outputs)
{
    static const int64_t longest[] = {0, 40, 11, 4};
    Trial *dice = trial_begin(ROUTINE_CONVOLUTION, (uint64_t)most_outputs);
    for (uint64_t seed = 0; seed < 250; seed++) {
        ConvolutionCase c = {.rank = (int)trial_random(dice, 1, SPATIAL_LIMIT)};
        c.batch = trial_random(dice, 1, 2);
        c.groups = trial_random(dice, 1, most_groups);
        c.inputs = trial_random(dice, 1, most_inputs);
        c.outputs = trial_random(dice, 1, most_outputs);
        for (AxisCase *axis = c.axes; axis < c.axes + c.rank; axis++) {
            axis->size = trial_random(dice, 1, longest[c.rank]);
            axis->taps = trial_random(dice, 1, 6 - c.rank);
            axis->stride = trial_random(dice, 1, 5 - c.rank);
            axis->dilation = trial_random(dice, 1, 5 - c.rank);
            axis->before = trial_random(dice, -1, 3);
            axis->after = trial_random(dice, 0, 3);
        }
        c.transposed = trial_random(dice, 0, 2) == 0;
        c.dynamic = trial_random(dice, 0, 2) == 0;
        c.planar = trial_random(dice, 0, 2) == 0;
        c.variable_weights = trial_random(dice, 0, 3) == 0;
        check(c, seed);
    }
    trial_end(dice);
}

Test(convolution, is_right_for_random_dense_forms)
{
    check_random_forms(1, 9, 70);
}

Test(convolution, is_right_for_random_forms_with_few_outputs)
{
    check_random_forms(2, 40, 3);
}

Test(convolution, is_right_for_random_small_groups)
{
    check_random_forms(7, 4, 9);
}

Test(convolution, is_right_for_random_depthwise_forms)
{
    check_random_forms(37, 1, 1);
}

Test(convolution, slides_depthwise_filters_along_lines_of_every_length)
{
    uint64_t seed = 0;
    for (int taps = 3; taps <= 7; taps += 2)
        for (int stride = 1; stride <= 2; stride++)
            for (int width = 1; width <= 35; width++, seed++) {
                ConvolutionCase c = square(1, 1, 4, taps, stride);
                c.groups = 16 + width % 19;
                c.axes[1] = (AxisCase){width, taps, stride, 1, width % (taps + 1), width / 2 % (taps + 1)};
                c.dynamic = seed % 4 == 0;
                c.variable_weights = seed % 5 == 0;
                check(c, seed);
            }
}

Test(convolution, is_right_across_tasks)
{
    for (uint64_t seed = 0; seed < 4; seed++) {
        ConvolutionCase cases[] = {square(70, 75, 9, 3, 2),
                                   square(3, 33, 47, 3, 2),
                                   square(20, 40, 19, 1, 1),
                                   {2, 2, 3, 20, 1, {{1100, 3, 1, 2, 4, 0}}},
                                   {1, 40, 1, 1, 1, {{2500, 3, 1, 1, 1, 1}}}};
        for (int i = 0; i < COUNT_OF(cases); i++) {
            cases[i].planar = cases[i].variable_weights = seed & 1;
            cases[i].transposed = i != 1 && seed & 2;
            check(cases[i], seed);
        }
    }
}

Test(convolution, accepts_sizes_of_zero)
{
    for (uint64_t seed = 0; seed < 16; seed++) {
        ConvolutionCase c = square(seed % 4 == 0 ? 0 : 3, seed % 4 == 1 ? 0 : 5, 6, 3, 1);
        c.batch = seed % 4 != 2;
        c.axes[0] = (AxisCase){seed % 4 == 3 ? 0 : 6, 3, 1, 1, 2, 2};
        c.dynamic = seed & 4;
        c.variable_weights = seed & 8;
        check(c, seed);
    }
}

static bool check_and_tell_if_winograd(Trial *trial, uint64_t seed)
{
    trial_check(trial, convolution_sum, arena_format(trial->cx, "seed %" PRIu64, seed));
    const bool chosen = strcmp(trial->call.function, "winograd") == 0;
    trial_end(trial);
    return chosen;
}

Test(winograd, is_right_for_random_forms)
{
    enum { TRIALS = 60 };
    Trial *dice = trial_begin(ROUTINE_CONVOLUTION, 0);
    int chosen = 0;
    for (uint64_t seed = 0; seed < TRIALS; seed++) {
        ConvolutionCase c = {.groups = 1, .rank = seed % 4 ? 2 : 1, .dynamic = seed % 5 == 0};
        c.batch = trial_random(dice, 1, 2);
        c.inputs = trial_random(dice, 30, 70);
        c.outputs = trial_random(dice, 30, 70);
        for (AxisCase *axis = c.axes; axis < c.axes + c.rank; axis++) {
            *axis = (AxisCase){.stride = 1, .dilation = seed % 7 ? 1 : 2};
            axis->size = trial_random(dice, 7, c.rank == 1 ? 300 : 16);
            axis->taps = trial_random(dice, 2, 5);
            axis->before = trial_random(dice, -1, 4);
            axis->after = trial_random(dice, 0, 9);
        }
        chosen += check_and_tell_if_winograd(make_convolution(c, seed), seed);
    }
    cr_expect_gt(chosen, TRIALS / 2);
    trial_end(dice);
}

Test(winograd, is_right_across_chunks_groups_and_tasks)
{
    ConvolutionCase wide = square(32, 48, 5, 3, 1), empty = square(48, 48, 0, 3, 1);
    wide.axes[1].size = 333;
    empty.dynamic = true;
    const ConvolutionCase cases[] = {square(141, 150, 7, 3, 1), square(40, 64, 37, 3, 1), wide, empty};
    for (int i = 0; i < COUNT_OF(cases); i++)
        cr_expect(check_and_tell_if_winograd(make_convolution(cases[i], i), i), "case %d", i);
}

Test(winograd, takes_strides_and_planar_inputs_as_more_channels)
{
    int chosen = 0;
    for (uint64_t seed = 0; seed < 6; seed++) {
        ConvolutionCase c = square(seed % 2 ? 3 : 8, 128, 29, 7 + (int64_t)seed / 2, 2);
        c.planar = seed % 3;
        chosen += check_and_tell_if_winograd(make_convolution(c, seed), seed);
    }
    cr_expect_geq(chosen, 3);
}

Test(winograd, does_not_spread_nan_or_infinity)
{
    for (uint64_t seed = 0; seed < 12; seed++) {
        Trial *trial = make_convolution(square(48, 48, 16, 3, 1), seed);
        const View *operand = &trial->request.operands[seed % 3 == 0];
        int64_t position[4];
        for (int axis = 0; axis < 4; axis++)
            position[axis] = trial_random(trial, 0, operand->shape.at[axis]->constant - 1);
        *trial_element(trial, operand, position) = seed % 2 ? NAN : -INFINITY;
        cr_expect(check_and_tell_if_winograd(trial, seed));
    }
}
