/* The reference interpreter, against answers worked out by other means. */
#include "tests/fuse/trial.h"

#include <math.h>

TRIAL_SUITE(interpreter);

static double real_at(const Tensor *tensor, int64_t i)
{
    return value_load(tensor->dtype, tensor->data, i).real;
}

static Trial interpret(const char *text)
{
    return trial_run((Trial){text, FUSE_NONE});
}

/* Few results and many take different routes through the evaluator. */
Test(interpreter, sums_along_either_axis_past_the_end_of_a_strip)
{
    enum { ROWS = 3, COLUMNS = 601 };
    Trial trial =
        interpret("def @main(%x: Tensor[(3, 601), float32]) { (sum(%x, axis=[0]), sum(%x, axis=[1])) }");
    double columns[COLUMNS] = {0};
    for (int row = 0; row < ROWS; row++) {
        double total = 0;
        for (int column = 0; column < COLUMNS; column++) {
            total += real_at(trial.inputs.at[0], row * COLUMNS + column);
            columns[column] += real_at(trial.inputs.at[0], row * COLUMNS + column);
        }
        cr_expect_eq(real_at(trial.expected.at[1], row), total);
    }
    for (int column = 0; column < COLUMNS; column++)
        cr_assert_eq(real_at(trial.expected.at[0], column), columns[column]);
}

Test(interpreter, pools_over_windows_of_unequal_length)
{
    enum { INPUTS = 50, OUTPUTS = 21 };
    Trial trial = interpret("def @main(%x: Tensor[(1, 1, 50), float32]) {"
                            "  nn.adaptive_max_pool1d(%x, output_size=[21]) }");
    for (int i = 0; i < OUTPUTS; i++) {
        double most = -INFINITY;
        for (int k = i * INPUTS / OUTPUTS; k * OUTPUTS < (i + 1) * INPUTS; k++)
            most = fmax(most, real_at(trial.inputs.at[0], k));
        cr_expect_eq(real_at(trial.expected.at[0], i), most);
    }
}

Test(interpreter, sorts_with_nan_greatest)
{
    const char *text = "def @main(%x: Tensor[(40), float32]) { sort(%x) }";
    const Tensor *sorted = trial_run((Trial){text, .special_values = true}).expected.at[0];
    cr_expect(isnan(real_at(sorted, 39)));
    for (int i = 1; i < 39; i++)
        cr_expect_leq(real_at(sorted, i - 1), real_at(sorted, i));
}

Test(interpreter, runs_a_long_loop_whose_tensor_grows)
{
    Trial trial =
        interpret("def @main(%x: Tensor[(1), float32]) {"
                  "  let %f = fn (%i: int32, %all: Tensor[(?), float32]) -> Tensor[(?), float32] {"
                  "    if (less(%i, 700)) { %f(add(%i, 1), concatenate((%all, %x))) } else { %all } };"
                  "  %f(0, %x) }");
    cr_assert_eq(trial.expected.at[0]->shape[0], 701);
    cr_expect_eq(real_at(trial.expected.at[0], 700), real_at(trial.inputs.at[0], 0));
}

Test(interpreter, names_an_input_that_does_not_fit)
{
    Trial trial = interpret("def @main(%a: Tensor[(n), float32], %b: Tensor[(n), float32]) { add(%a, %b) }");
    trial.inputs.at[1] = tensor_create(trial.cx, DTYPE_FLOAT32, 1, (int64_t[]){7});
    EXPECT_CONTAINS(trial_failure(&trial), "input b has size 7 on axis 0, but n is already 5");
    trial.inputs.at[1] = tensor_create(trial.cx, DTYPE_INT32, 1, (int64_t[]){5});
    EXPECT_CONTAINS(trial_failure(&trial), "input b must be Tensor[(n), float32]");
}

Test(interpreter, names_a_missing_constant_also_after_folding)
{
    const char *text = "def @main(%x: Tensor[(6), float32]) {"
                       "  add(%x, exp(meta[relay.Constant][3] /* ty=Tensor[(6), float32] */)) }";
    Trial trial = trial_run((Trial){text, .skip_running = true});
    cr_expect_str_eq(trial.operators, "add");
    EXPECT_CONTAINS(trial_failure(&trial), "meta[relay.Constant][3]");
}

Test(interpreter, refuses_a_tensor_that_overruns_its_storage)
{
    const char *text =
        "def @main(%x: Tensor[(?), float32]) {"
        "  let %s = memory.alloc_storage(16i64, 64i64);"
        "  memory.alloc_tensor(%s, 0i64, vm.shape_of(%x, dtype=\"int64\"), assert_shape=[?]) }";
    cr_expect_null(trial_attempt((Trial){text, .dynamic_size = 4}).error);
    EXPECT_CONTAINS(trial_attempt((Trial){text, .dynamic_size = 5}).error,
                    "20 bytes at offset 0 do not fit in 16");
}

static void count_calls(void *state, const Node *node, TensorList tensors)
{
    *(int *)state += node->kind == NODE_CALL && tensors.count == 1;
}

Test(interpreter, shows_an_observer_the_nodes_inside_fused_functions)
{
    Trial trial = trial_run((Trial){"def @main(%x: Tensor[(3), float32]) { exp(sin(cos(%x))) }"});
    int calls = 0;
    program_interpret(trial.cx, trial.program, trial.inputs, &(Observer){count_calls, &calls});
    cr_expect_eq(calls, 3);
}
