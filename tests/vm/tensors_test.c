/* What a compiled model accepts from its caller. */
#include "tests/vm/programs.h"

#include <string.h>

/* The first output is written before the last read of either input. */
static const char streaming[] = "def @main(%x: Tensor[(n, 2), float32], %state: Tensor[(n, 2), float32]) {\n"
                                "  %0 = reverse(add(%x, %state), axis=0);\n"
                                "  (%0, sort(subtract(%0, %state), axis=0))\n"
                                "}\n";

static Runner *runner;

static void set_up(void)
{
    runner = runner_create(streaming, INGOT_FUSE_NONE);
}

static void tear_down(void)
{
    runner_destroy(runner);
}

TestSuite(tensors, .init = set_up, .fini = tear_down);

static float x[] = {1, 2, 3, 4};
static const float first_state[] = {10, 20, 30, 40};
static const float next_state[] = {33, 44, 11, 22};
static const float change[] = {-19, -18, 23, 24};

Test(tensors, that_do_not_fit_are_named_with_both_types)
{
    ingot_tensor outputs[2] = {0};
    expect_run_to_fail(runner, (ingot_tensor[]){INTS(x, 2, 2), FLOATS(x, 2, 2)}, outputs,
                       "input \"x\" is int32[2, 2], but must be float32[n, 2]");
    expect_run_to_fail(runner, (ingot_tensor[]){FLOATS(x, 4), FLOATS(x, 2, 2)}, outputs,
                       "is float32[4], but");
    expect_run_to_fail(runner, (ingot_tensor[]){FLOATS(x, 2, 2), FLOATS(x, 1, 2)}, outputs,
                       "input \"state\" is float32[1, 2], but must be float32[n, 2], which here is [2, 2]");
    expect_run_to_fail(runner, (ingot_tensor[]){FLOATS(x, 2, 2), FLOATS(NULL, 2, 2)}, outputs, "has no data");
    ingot_tensor inputs[] = {FLOATS(x, 2, 2), FLOATS(x, 2, 2)};
    float small[2];
    outputs[1] = FLOATS(small, 1, 2);
    expect_run_to_fail(runner, inputs, outputs,
                       "is float32[1, 2], but must be float32[n, 2], which here is [2, 2]");
    inputs[0].device_type = 2;
    expect_run_to_fail(runner, inputs, outputs, "not in CPU memory");
}

Test(tensors, may_be_both_input_and_output)
{
    float state[4];
    float result[4];
    memcpy(state, first_state, sizeof state);
    expect_run(runner, (ingot_tensor[]){FLOATS(x, 2, 2), FLOATS(state, 2, 2)},
               (ingot_tensor[]){FLOATS(state, 2, 2), FLOATS(result, 2, 2)});
    cr_expect_arr_eq(state, next_state, sizeof state);
    cr_expect_arr_eq(result, change, sizeof result);
}

Test(tensors, that_the_context_owns_may_be_fed_back)
{
    float start[] = {21, 18, 19, 16};
    float zeros[4] = {0};
    ingot_tensor outputs[2] = {0};
    expect_run(runner, (ingot_tensor[]){FLOATS(((float[]){9, 22, -9, 4}), 2, 2), FLOATS(start, 2, 2)},
               outputs);
    cr_assert_arr_eq(outputs[0].data, first_state, sizeof first_state);
    expect_run(runner, (ingot_tensor[]){FLOATS(x, 2, 2), outputs[0]}, outputs);
    cr_expect_arr_eq(outputs[0].data, next_state, sizeof next_state);
    cr_expect_arr_eq(outputs[1].data, change, sizeof change);
    expect_run(runner, (ingot_tensor[]){FLOATS(zeros, 1, 2), FLOATS(x, 1, 2)}, outputs);
    cr_expect_eq(outputs[0].shape[0], 1);
}

Test(tensors, may_have_strides_and_a_byte_offset)
{
    float transposed[] = {0, 1, 3, 2, 4};
    float backwards[] = {30, 40, 10, 20};
    float spread[8] = {0};
    ingot_tensor inputs[] = {FLOATS(transposed, 2, 2), FLOATS(backwards + 2, 2, 2)};
    ingot_tensor outputs[] = {FLOATS(spread, 2, 2), {0}};
    inputs[0].strides = (int64_t[]){1, 2};
    inputs[0].byte_offset = sizeof(float);
    inputs[1].strides = (int64_t[]){-2, 1};
    outputs[0].strides = (int64_t[]){4, 2};
    expect_run(runner, inputs, outputs);
    cr_expect_arr_eq(spread, ((float[]){33, 0, 44, 0, 11, 0, 22, 0}), sizeof spread);
}

Test(tensors, may_be_unaligned)
{
    _Alignas(float) char bytes[2 * sizeof x + 3] = {0};
    memcpy(bytes + 1, first_state, sizeof first_state);
    char *result = bytes + 2 + sizeof x;
    expect_run(runner, (ingot_tensor[]){FLOATS(x, 2, 2), FLOATS(bytes + 1, 2, 2)},
               (ingot_tensor[]){FLOATS(result, 2, 2), {0}});
    cr_expect_arr_eq(result, next_state, sizeof next_state);
    cr_expect_eq(bytes[sizeof bytes - 1], 0);
}

Test(tensors, may_be_empty_with_no_data)
{
    ingot_tensor outputs[2] = {0};
    expect_run(runner, (ingot_tensor[]){FLOATS(NULL, 0, 2), FLOATS(NULL, 0, 2)}, outputs);
    cr_expect(outputs[1].ndim == 2 && outputs[1].shape[0] == 0 && outputs[1].shape[1] == 2);
}

Test(late_output, is_checked_against_the_callers_tensor)
{
    Runner *search =
        runner_create("def @main(%x: Tensor[(4), float32]) { argwhere(greater(%x, 2f)) }", INGOT_FUSE_FULL);
    int32_t found[] = {-1, -1, -1};
    expect_run_to_fail(search, (ingot_tensor[]){FLOATS(x, 4)}, (ingot_tensor[]){INTS(found, 1, 1)},
                       "is int32[1, 1], but must be int32[?, 1], which here is [2, 1]");
    cr_expect_eq(found[0], -1);
    expect_run(search, (ingot_tensor[]){FLOATS(x, 4)}, (ingot_tensor[]){INTS(found, 2, 1)});
    cr_expect_arr_eq(found, ((int32_t[]){2, 3, -1}), sizeof found);
    runner_destroy(search);
}
