/* Each way of scheduling a kernel, against the interpreter, at sizes around the edges of vectors and tasks.
 */
#include "tests/support/trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Sizes {
    int rows, columns;
} Sizes;

static const Sizes awkward[] = {{1, 1}, {3, 37}, {70, 3}, {33, 64}, {5, 1100}, {1300, 17}};

/* The body may use %x and %y, both rows by columns, and %v, one row. It is tried with fixed and dynamic
 * sizes. */
static void agrees_at_awkward_sizes(const char *body)
{
    const char *form = "def @main(%%x: Tensor[(%1$s, %2$s), float32], %%y: Tensor[(%1$s, %2$s), float32], "
                       "%%v: Tensor[(%2$s), float32]) { %3$s }";
    for (size_t i = 0; i < sizeof awkward / sizeof *awkward; i++) {
        char rows[16], columns[16], text[2048];
        snprintf(rows, sizeof rows, "%d", awkward[i].rows);
        snprintf(columns, sizeof columns, "%d", awkward[i].columns);
        snprintf(text, sizeof text, form, rows, columns, body);
        EXPECT_AGREEMENT(text, .also_optimized = i == 1);
        snprintf(text, sizeof text, form, "r", "c", body);
        EXPECT_AGREEMENT(text, .dims = {{"r", awkward[i].rows}, {"c", awkward[i].columns}},
                         .options.threads = 2);
    }
}

static int occurrences(const char *text, const char *part)
{
    char *code = stage_of(text, NULL, INGOT_STAGE_C, INGOT_FORMAT_TEXT);
    int count = 0;
    for (const char *at = code; (at = strstr(at, part)); at++)
        count++;
    free(code);
    return count;
}

Test(schedule, shares_rows_between_reductions_and_their_neighbours)
{
    agrees_at_awkward_sizes("nn.softmax(%x * 0.5f + %v) * %y");
    agrees_at_awkward_sizes("%0 = %x + %y; (nn.layer_norm(%0, %v, %v), %0)");
    agrees_at_awkward_sizes("%x * rsqrt(mean(%x * %x, axis=[1], keepdims=True) + 0.1f)");
}

Test(schedule, streams_reductions_over_an_outer_axis)
{
    agrees_at_awkward_sizes("(sum(abs(%x), axis=[0]), max(%x * %y, axis=[0]))");
    agrees_at_awkward_sizes("nn.softmax(%x, axis=0)");
    agrees_at_awkward_sizes("(argmax(%x, axis=[0]), argmin(%y, axis=[1]), sum(exp(%x)))");
}

Test(schedule, streams_narrow_rows_side_by_side_to_the_last)
{
    EXPECT_AGREEMENT("def @main(%x: Tensor[(2, 499, 23), float32]) { sum(%x, axis=[1]) }");
    for (int64_t rows = 1; rows < 300; rows += 37)
        EXPECT_AGREEMENT("def @main(%x: Tensor[(n, 23), float32]) { sum(%x, axis=[0]) }",
                         .dims = {{"n", rows}});
}

Test(schedule, cuts_loops_at_pads_and_concatenations)
{
    agrees_at_awkward_sizes("tanh(nn.pad(%x, 1.5f, pad_width=[[2, 1], [3, 9]]))");
    agrees_at_awkward_sizes("nn.pad(%x, 0f, pad_width=[[1, 1], [2, 2]], pad_mode=\"edge\")");
    agrees_at_awkward_sizes("concatenate((%x, -1f * %y, %x), axis=1) + 1f");
    agrees_at_awkward_sizes("nn.softmax(concatenate((%x, %y), axis=1))");
    agrees_at_awkward_sizes("sum(concatenate((exp(%x), %y), axis=0), axis=[0])");
    agrees_at_awkward_sizes("%0 = expand_dims(%x, axis=0, num_newaxis=2);"
                            "nn.avg_pool2d(%0, pool_size=[3, 3], strides=[1, 2], padding=[1, 1, 1, 1])");
}

Test(schedule, moves_elements_by_index_arithmetic)
{
    agrees_at_awkward_sizes("transpose(%x + %v)");
    agrees_at_awkward_sizes("reshape(transpose(%x), newshape=[-1]) + reshape(%y, newshape=[-1])");
    agrees_at_awkward_sizes("repeat(reverse(%x, axis=1), repeats=3, axis=1) * 2f");
    agrees_at_awkward_sizes("tile(sigmoid(%x), reps=[2, 3])");
    agrees_at_awkward_sizes("%0 = cast(%y * 40f, dtype=\"int32\"); take(%v, %0, mode=\"wrap\") + %x");
}

Test(schedule, keeps_the_order_of_scans_and_sorts)
{
    agrees_at_awkward_sizes("(cumsum(abs(%x), axis=0), cumsum(abs(%y), axis=1))");
    agrees_at_awkward_sizes("(sort(%x, axis=0), argsort(%y, is_ascend=False, dtype=\"int32\"), topk(%x, k=1, "
                            "ret_type=\"values\"))");
}

Test(schedule, runs_epilogues_after_products)
{
    agrees_at_awkward_sizes("nn.relu(nn.matmul(%x, nn.matmul(%y, %x, transpose_a=True)) + %v + %y)");
    agrees_at_awkward_sizes(
        "%0 = nn.matmul(%y, %x, transpose_a=True); transpose(%0 * sigmoid(%0 * 0.01f)) + %v");
    agrees_at_awkward_sizes("%0 = expand_dims(%x, axis=1) - %y; min(sum(%0 * %0, axis=[2]), axis=[1])");
}

Test(schedule, makes_a_softmax_one_pass_with_one_exponential)
{
    const char *text = "def @main(%x: Tensor[(512, 200), float32]) { nn.softmax(%x * 0.5f) }";
    cr_expect_eq(occurrences(text, "FOR_TASKS"), 1);
    cr_expect_eq(occurrences(text, "span_decay_f32"), 1);
    cr_expect_eq(occurrences(text, "work->shared"), 0);
}

Test(schedule, splits_a_chain_of_slow_functions_without_repeating_any)
{
    agrees_at_awkward_sizes("%0 = exp(%x); (%0 * tanh(log(%0 + 1f)), erf(sin(%y) * %v))");
    const char *text = "def @main(%x: Tensor[(9000), float32]) { %0 = exp(%x); %0 * log(%0 + 1f) }";
    cr_expect_eq(occurrences(text, "FOR_LANES"), 2);
    cr_expect_eq(occurrences(text, "span_exp_f32"), 1);
}

Test(schedule, leaves_no_gather_or_selection_in_a_rotation)
{
    const char *text = "def @main(%x: Tensor[(12, 50, 64), float32]) {"
                       "  %0 = split(%x, indices_or_sections=2, axis=2);"
                       "  %x + concatenate((negative(%0.1), %0.0), axis=2) }";
    cr_expect_eq(occurrences(text, "span_gather"), 0);
    cr_expect_eq(occurrences(text, "span_select"), 0);
    EXPECT_AGREEMENT(text);
}

Test(schedule, applies_bias_residual_and_clamp_in_the_routine)
{
    const char *text =
        "def @main(%x: Tensor[(9, 20), float32], %w: Tensor[(20, 20), float32], %b: Tensor[(20), float32]) {"
        "  clip(nn.dense(%x, %w) + %b + %x, a_min=0f, a_max=6f) }";
    cr_expect_eq(occurrences(text, "span_"), 0);
    EXPECT_AGREEMENT(text);
}

Test(schedule, gathers_through_tables_of_offsets)
{
    const char *subscripts =
        "%0 = cast(%y * 90f, dtype=\"int64\"); %1 = max(%0, axis=[1]); %2 = min(%0, axis=[0]);";
    const char *uses[] = {
        "take(%x, %1, axis=0, mode=\"wrap\")",
        "take(%x, %2, axis=1, mode=\"wrap\") * %v",
        "take(take(%x, %1, axis=0, mode=\"wrap\"), %2, axis=1, mode=\"wrap\")",
        "take(cast(%x * 99f, dtype=\"int8\"), take(%1, %1, mode=\"wrap\"), axis=0)",
        ("sum(take(cast(%x, dtype=\"float64\"), strided_slice(%0, begin=[0], end=[3], axes=[1]), axis=0), "
         "axis=[1])"),
        "gather(%x, %0, axis=1)",
    };
    for (size_t i = 0; i < sizeof uses / sizeof *uses; i++) {
        char body[1024];
        snprintf(body, sizeof body, "%s %s", subscripts, uses[i]);
        agrees_at_awkward_sizes(body);
    }
}

Test(schedule, scatters_in_order_where_places_repeat)
{
    agrees_at_awkward_sizes("%0 = cast(%y < 0f, dtype=\"int32\") * -1;"
                            "(scatter(%x, %0, %y, axis=0), scatter_add(%x, %0, %y, axis=1),"
                            " scatter_elements(%0, %0, cast(%x * 99f, dtype=\"int32\"), reduction=\"max\"))");
    agrees_at_awkward_sizes("%0 = expand_dims(cast(sum(%y, axis=[1]) < 0f, dtype=\"int64\") * -1i64, axis=0);"
                            "(scatter_nd(%x, %0, %y), scatter_nd(%x, %0, abs(%y), mode=\"add\"))");
    agrees_at_awkward_sizes("argwhere(%x < %y)");
}

Test(schedule, scans_along_any_axis_of_any_type)
{
    agrees_at_awkward_sizes("%0 = cast(%x * 99f, dtype=\"int64\");"
                            "(cumsum(%0, axis=0), cumprod(%0, axis=1), cumsum(%0, exclusive=1))");
    agrees_at_awkward_sizes("cumsum(stack((abs(%x), abs(%y)), axis=2), axis=1)");
}
