/* Reshapes, views and concatenations that run no code. */
#include "tests/vm/programs.h"

/* The result of a kernel of its own. */
#define SORTED(operands) "annotation.stop_fusion(sort(" operands "))"

static void expect_kernels_and_copies(const char *text, int kernels, int copies)
{
    char *vm = stage_text(text, INGOT_FUSE_FULL, INGOT_STAGE_VM, INGOT_FORMAT_TEXT);
    char *c = stage_text(text, INGOT_FUSE_FULL, INGOT_STAGE_C, INGOT_FORMAT_TEXT);
    json_t *fused = stage_json(text, INGOT_FUSE_FULL, INGOT_STAGE_FUSED);
    cr_expect_eq(occurrences(vm, "vm.invoke_tvm_op("), kernels, "%s", vm);
    cr_expect_eq(json_field(fused, "kernels"), kernels);
    cr_expect_eq(occurrences(c, "model_copy(AT_"), copies, "%s", c);
    json_decref(fused);
    free(c);
    free(vm);
}

Test(alias, writes_through_a_reshape_into_the_output)
{
    const char *text = "def @main(%x: Tensor[(n, 6), float32]) {\n"
                       "  reshape(" SORTED("%x") ", newshape=[-1, 3])\n"
                                                 "}\n";
    float x[24];
    fill_floats(x, 24, 1);
    expect_kernels_and_copies(text, 1, 0);
    expect_interpreted_answers(text, (ingot_tensor[]){FLOATS(x, 4, 6)});
}

Test(alias, views_contiguous_slices_at_an_offset)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32]) {\n"
                       "  %0 = split(" SORTED("%x") ", indices_or_sections=[1, 4], axis=0);\n"
                                                    "  (%0.0, %0.1, %0.2)\n"
                                                    "}\n";
    float x[24];
    fill_floats(x, 24, 1);
    char *vm = stage_text(text, INGOT_FUSE_FULL, INGOT_STAGE_VM, INGOT_FORMAT_TEXT);
    cr_expect_gt(occurrences(vm, "ingot.view("), 0, "%s", vm);
    free(vm);
    expect_interpreted_answers(text, (ingot_tensor[]){FLOATS(x, 4, 6)});
}

Test(alias, keeps_its_buffer_alive)
{
    const char *text =
        "def @main(%x: Tensor[(4, 6), float32]) {\n"
        "  %0 = strided_slice(" SORTED("%x") ", begin=[2], end=[4], strides=[1]);\n"
                                             "  %1 = sort(negative(" SORTED(
                                                 "%x, axis=0") "));\n"
                                                               "  %2 = sort(negative(%1), axis=0);\n"
                                                               "  nn.dense(%2, %0)\n"
                                                               "}\n";
    float x[24];
    fill_floats(x, 24, 3);
    expect_interpreted_answers(text, (ingot_tensor[]){FLOATS(x, 4, 6)});
}

Test(alias, keeps_the_checks_of_a_reshape)
{
    Runner *runner = runner_create("def @main(%x: Tensor[(n), float32]) { reshape(%x, newshape=[-1, 3]) }",
                                   INGOT_FUSE_FULL);
    float x[7] = {0};
    ingot_tensor output = {0};
    expect_run_to_fail(runner, (ingot_tensor[]){FLOATS(x, 7)}, &output, "line 2: reshape: ");
    expect_run_to_fail(runner, (ingot_tensor[]){FLOATS(x, 7)}, &output, "where n is 7");
    expect_run(runner, (ingot_tensor[]){FLOATS(x, 6)}, &output);
    cr_expect_eq(output.shape[0], 2);
    runner_destroy(runner);
}

Test(alias, checks_a_shape_that_is_data)
{
    Runner *runner = runner_create(
        "def @main(%x: Tensor[(6), float32], %shape: Tensor[(2), int64]) { dyn.reshape(%x, %shape) }",
        INGOT_FUSE_FULL);
    float x[6] = {0};
    int64_t bad[][2] = {{4, 2}, {-7, 3}, {(int64_t)1 << 62, 4}, {((int64_t)1 << 62) + 3, 2}};
    ingot_tensor output = {0};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        expect_run_to_fail(runner, (ingot_tensor[]){FLOATS(x, 6), LONGS(bad[i], 2)}, &output, "line 2: ");
    runner_destroy(runner);
}

Test(alias, writes_pieces_into_their_concatenation)
{
    const char *text =
        "def @main(%x: Tensor[(n, 6), float32], %y: Tensor[(m, 6), float32]) {\n"
        "  %0 = " SORTED("%x") ";\n"
                               "  %1 = concatenate((%0, " SORTED(
                                   "%y") "));\n"
                                         "  %2 = " SORTED("%1, axis=0") ";\n"
                                                                        "  concatenate((%1, %2))\n"
                                                                        "}\n";
    float x[24];
    fill_floats(x, 24, 5);
    expect_kernels_and_copies(text, 3, 0);
    expect_interpreted_answers(text, (ingot_tensor[]){FLOATS(x, 3, 6), FLOATS(x + 12, 2, 6)});
    expect_interpreted_answers(text, (ingot_tensor[]){FLOATS(x, 3, 6), FLOATS(NULL, 0, 6)});
}

Test(alias, leaves_other_concatenations_to_a_kernel)
{
    const char *across = "def @main(%x: Tensor[(4, 6), float32]) {\n"
                         "  concatenate((" SORTED("%x") ", " SORTED("%x, axis=0") "), axis=1)\n"
                                                                                  "}\n";
    const char *twice = "def @main(%x: Tensor[(4, 6), float32]) {\n"
                        "  %0 = " SORTED("%x") ";\n"
                                               "  concatenate((%0, %0))\n"
                                               "}\n";
    float x[24];
    fill_floats(x, 24, 7);
    expect_kernels_and_copies(across, 3, 0);
    expect_kernels_and_copies(twice, 2, 0);
    expect_interpreted_answers(across, (ingot_tensor[]){FLOATS(x, 4, 6)});
    expect_interpreted_answers(twice, (ingot_tensor[]){FLOATS(x, 4, 6)});
}

Test(alias, gives_inputs_constants_and_repeats_as_outputs)
{
    const char *text = "def @main(%x: Tensor[(n, 6), float32]) {\n"
                       "  %0 = " SORTED("%x") ";\n"
                                              "  (%x, 3f, %0, %0, reshape(%0, newshape=[-1]), %x)\n"
                                              "}\n";
    float x[12];
    fill_floats(x, 12, 7);
    expect_interpreted_answers(text, (ingot_tensor[]){FLOATS(x, 2, 6)});
}
