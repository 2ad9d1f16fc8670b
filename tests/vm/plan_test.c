/* The plan of the workspace, and the shape of the generated C. */
#include "tests/vm/programs.h"

#include <stdio.h>
#include <string.h>

/* Each step is a kernel of its own without fusion, and every eighth value is read again eight steps on. */
static char *chain(const char *shape, int length)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    (void)fprintf(stream, "def @main(%%x: Tensor[(%s), float32]) {\n  %%0 = abs(%%x);\n", shape);
    for (int i = 1; i < length; i++)
        if (i % 8)
            (void)fprintf(stream, "  %%%d = subtract(%%x, %%%d);\n", i, i - 1);
        else
            (void)fprintf(stream, "  %%%d = maximum(%%%d, %%%d);\n", i, i - 1, i - 8);
    (void)fprintf(stream, "  %%%d\n}\n", length - 1);
    cr_assert_eq(fclose(stream), 0);
    return text;
}

Test(plan, reuses_memory_and_lists_each_buffer)
{
    char *text = chain("16, 16", 30);
    json_t *plan = stage_json(text, INGOT_FUSE_NONE, INGOT_STAGE_PLAN);
    cr_expect_eq(json_field(plan, "peak"), 3 * 1024);
    cr_expect_eq(json_field(plan, "largest_live_set"), 3 * 1024);
    const json_t *buffers = json_object_get(plan, "buffers");
    cr_assert_eq(json_array_size(buffers), 1 + 30);
    const json_t *first = json_array_get(buffers, 2);
    cr_expect_eq(json_field(first, "size"), 1024);
    cr_expect_eq(json_field(first, "offset") % 1024, 0);
    cr_expect_eq(json_integer_value(json_array_get(json_object_get(first, "lifetime"), 1)), 9);
    cr_expect_eq(json_array_size(json_object_get(first, "aliases")), 1);
    json_decref(plan);

    char *listing = stage_text(text, INGOT_FUSE_NONE, INGOT_STAGE_PLAN, INGOT_FORMAT_TEXT);
    cr_expect_not_null(strstr(listing, "peak: 3072 bytes"), "%s", listing);
    free(listing);
    free(text);
}

Test(plan, runs_long_programs_with_shared_kernels)
{
    char *text = chain("n, 3", 300);
    char *c = stage_text(text, INGOT_FUSE_NONE, INGOT_STAGE_C, INGOT_FORMAT_TEXT);
    cr_expect_eq(occurrences(c, "int fused_"), 3);
    cr_expect_eq(occurrences(c, "/* maximum */\nMODEL_APART int fused_maximum_"), 1);
    free(c);
    float x[15];
    fill_floats(x, 15, 1);
    expect_interpreted_answers(text, (ingot_tensor[]){FLOATS(x, 5, 3)});
    free(text);
}

static const char outer_product[] = "def @main(%x: Tensor[(n, k), float32]) {\n"
                                    "  %0 = sort(nn.dense(%x, %x));\n"
                                    "  sum(sort(%0, axis=0))\n"
                                    "}\n";

Test(plan, follows_sizes_from_call_to_call)
{
    Runner *runner = runner_create(outer_product, INGOT_FUSE_NONE);
    float ones[200];
    for (int i = 0; i < 200; i++)
        ones[i] = 1;
    const int64_t sizes[][2] = {{3, 2}, {3, 2}, {100, 2}, {1, 200}, {0, 5}, {5, 0}, {40, 5}};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        ingot_tensor output = {0};
        expect_run(runner, (ingot_tensor[]){FLOATS(ones, sizes[i][0], sizes[i][1])}, &output);
        cr_expect_eq(ingot_tensor_element(&output, 0), (double)(sizes[i][0] * sizes[i][0] * sizes[i][1]));
    }
    runner_destroy(runner);
}

Test(plan, catches_sizes_that_overflow)
{
    Runner *runner = runner_create(outer_product, INGOT_FUSE_NONE);
    ingot_tensor output = {0};
    for (int power = 26; power <= 48; power++)
        expect_run_to_fail(runner, (ingot_tensor[]){FLOATS(NULL, (int64_t)1 << power, 0)}, &output,
                           "too large");
    expect_run_to_fail(runner, (ingot_tensor[]){FLOATS(NULL, INT64_MAX, 0)}, &output, "too many elements");
    expect_run_to_fail(runner, (ingot_tensor[]){FLOATS(NULL, -1, 0)}, &output, "negative");
    expect_run(runner, (ingot_tensor[]){FLOATS(NULL, 2, 0)}, &output);
    runner_destroy(runner);
}

Test(plan, names_a_missing_constant_unless_it_is_only_shown)
{
    const char *text = "def @main(%x: Tensor[(2, 100), float32]) {\n"
                       "  nn.dense(%x, meta[relay.Constant][0] /* ty=Tensor[(7, 100), float32] */)\n"
                       "}\n";
    expect_refused(text, "meta[relay.Constant][0]");
    free(stage_text(text, INGOT_FUSE_FULL, INGOT_STAGE_C, INGOT_FORMAT_TEXT));
}

Test(plan, reports_a_failed_check_on_data_with_its_line)
{
    Runner *runner =
        runner_create("def @main(%x: Tensor[(n), float32]) {\n"
                      "  %0 = all(less(%x, 0f));\n"
                      "  let %ok = ingot.require(%0, message=\"100% must be \\\"negative\\\" */\");\n"
                      "  abs(%x)\n"
                      "}\n",
                      INGOT_FUSE_FULL);
    float x[] = {-1, 2};
    ingot_tensor output = {0};
    expect_run(runner, (ingot_tensor[]){FLOATS(x, 1)}, &output);
    expect_run_to_fail(runner, (ingot_tensor[]){FLOATS(x, 2)}, &output,
                       "line 4: 100% must be \"negative\" */");
    runner_destroy(runner);
}
