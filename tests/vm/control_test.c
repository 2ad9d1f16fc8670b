/* Memory across branches and loops. */
#include "tests/vm/programs.h"

static void expect_answers_for_turns(const char *text)
{
    float x[6];
    fill_floats(x, 6, 1);
    for (int32_t turns = 0; turns <= 5; turns += 1 + turns / 2)
        expect_interpreted_answers(text, (ingot_tensor[]){FLOATS(x, 6), SCALAR(&turns, INGOT_INT, 32)});
}

static const char rotating_loop[] =
    "def @turn(%i: int32, %a: Tensor[(6), float32], %b: Tensor[(6), float32], %step: Tensor[(6), float32]) "
    "{\n"
    "  %0 = sort(add(%a, %step));\n"
    "  if (greater(%i, 0)) { @turn(subtract(%i, 1), %b, %0, %step) } else { (%a, %0, %b) }\n"
    "}\n"
    "def @main(%x: Tensor[(6), float32], %turns: int32) {\n"
    "  %0 = sort(%x);\n"
    "  %1 = @turn(%turns, %0, %x, negative(%0));\n"
    "  (%1.0, add(%1.1, %0), %1.2)\n"
    "}\n";

Test(loop, rotates_its_values)
{
    expect_answers_for_turns(rotating_loop);
}

Test(loop, with_static_sizes_needs_only_the_workspace)
{
    json_t *plan = stage_json(rotating_loop, INGOT_FUSE_FULL, INGOT_STAGE_PLAN);
    cr_expect_eq(json_field(plan, "side_buffers"), 0);
    json_decref(plan);

    Runner *runner = runner_create(rotating_loop, INGOT_FUSE_FULL);
    float x[6] = {1, 1, 1, 1, 1, 1};
    int32_t turns = 200000;
    ingot_tensor outputs[3] = {0};
    expect_run(runner, (ingot_tensor[]){FLOATS(x, 6), SCALAR(&turns, INGOT_INT, 32)}, outputs);
    cr_expect_eq(ingot_tensor_element(&outputs[0], 0), 1 - turns / 2.0);
    runner_destroy(runner);
}

Test(loop, carries_values_that_grow)
{
    expect_answers_for_turns(
        "def @turn(%i: int32, %all: Tensor[(?), float32], %last: Tensor[(?), float32]) {\n"
        "  if (greater(%i, 0)) {\n"
        "    @turn(subtract(%i, 1), concatenate((%all, negative(%last))), %all)\n"
        "  } else { (%all, %last) }\n"
        "}\n"
        "def @main(%x: Tensor[(6), float32], %turns: int32) { @turn(%turns, %x, %x) }\n");
}

Test(loop, continues_from_several_branches)
{
    expect_answers_for_turns(
        "def @turn(%i: int32, %a: Tensor[(6), float32], %b: Tensor[(6), float32]) {\n"
        "  let %p = sort(add(%a, %b));\n"
        "  let %q = sort(subtract(%a, %b));\n"
        "  if (equal(%i, 0)) { (%p, %q) } else {\n"
        "    if (equal(mod(%i, 2), 0)) { @turn(subtract(%i, 1), %p, %q) } else { @turn(subtract(%i, 1), %q, "
        "%p) }\n"
        "  }\n"
        "}\n"
        "def @main(%x: Tensor[(6), float32], %turns: int32) { @turn(%turns, %x, abs(%x)) }\n");
}

Test(loop, nests)
{
    expect_answers_for_turns(
        "def @inner(%i: int32, %a: Tensor[(6), float32]) {\n"
        "  if (greater(%i, 0)) { @inner(subtract(%i, 1), add(%a, 1f)) } else { sort(%a) }\n"
        "}\n"
        "def @outer(%i: int32, %a: Tensor[(6), float32]) {\n"
        "  if (greater(%i, 0)) { @outer(subtract(%i, 1), @inner(%i, negative(%a))) } else { %a }\n"
        "}\n"
        "def @main(%x: Tensor[(6), float32], %turns: int32) { @outer(%turns, %x) }\n");
}

Test(branch, gives_results_of_different_sizes)
{
    expect_answers_for_turns("def @main(%x: Tensor[(?), float32], %turns: int32) {\n"
                             "  let %sorted = sort(%x);\n"
                             "  %0 = if (greater(%turns, 1)) { (concatenate((%x, %x)), %sorted) }\n"
                             "       else { (%sorted, negative(%sorted)) };\n"
                             "  (abs(%0.0), %0.0, %0.1, %sorted)\n"
                             "}\n");
}

Test(branch, checks_sizes_only_when_it_is_taken)
{
    Runner *runner =
        runner_create("def @main(%x: Tensor[(n), float32], %fold: bool) {\n"
                      "  if (%fold) { sum(sort(reshape(%x, newshape=[-1, 4]))) } else { sum(%x) }\n"
                      "}\n",
                      INGOT_FUSE_FULL);
    float x[] = {1, 2, 3};
    bool fold = false;
    const ingot_tensor inputs[] = {FLOATS(x, 3), SCALAR(&fold, INGOT_BOOL, 8)};
    ingot_tensor output = {0};
    expect_run(runner, inputs, &output);
    cr_expect_eq(ingot_tensor_element(&output, 0), 6);
    fold = true;
    expect_run_to_fail(runner, inputs, &output, "reshape");
    cr_expect_null(output.data);
    runner_destroy(runner);
}

/* Each turn writes one element of %a. %old is what the next turn gets as %b. */
static const char *updating_loop(char *text, size_t size, const char *old)
{
    snprintf(text, size,
             "def @turn(%%i: int32, %%a: Tensor[(6), float32], %%b: Tensor[(6), float32]) {\n"
             "  if (greater(%%i, 0)) {\n"
             "    %%0 = scatter_nd(%%a, reshape(%%i, newshape=[1]), sum(%%b), mode=\"add\");\n"
             "    @turn(subtract(%%i, 1), %%0, %s)\n"
             "  } else { (%%a, %%b) }\n"
             "}\n"
             "def @main(%%x: Tensor[(6), float32], %%turns: int32) { (@turn(%%turns, %%x, %%x), %%x) }\n",
             old);
    return text;
}

Test(loop, updates_a_value_in_place_unless_the_old_one_is_still_needed)
{
    char text[1024];
    const char *olds[] = {"negative(%b)", "%a", "%0", "subtract(%0, %a)"};
    int copies[sizeof olds / sizeof *olds];
    for (size_t i = 0; i < sizeof olds / sizeof *olds; i++) {
        expect_answers_for_turns(updating_loop(text, sizeof text, olds[i]));
        char *c = stage_text(text, INGOT_FUSE_NONE, INGOT_STAGE_C, INGOT_FORMAT_TEXT);
        copies[i] = occurrences(c, "model_copy(");
        free(c);
    }
    cr_expect_eq(copies[0], copies[3] - 1);
}
