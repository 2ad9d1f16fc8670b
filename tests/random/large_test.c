/* A tensor of more than 2^31 elements. It takes 5 GB, so it runs only if INGOT_LARGE_TESTS is set. */
#include "tests/support/trial.h"

#include <stdio.h>
#include <stdlib.h>

#define SIDE ((int64_t)46400)
#define COUNT (SIDE * SIDE)

static void expect_far_elements(const char *rows, const ingot_options *options)
{
    char text[512];
    snprintf(text, sizeof text,
             "def @main(%%x: Tensor[(%s, 46400), int8], %%i: int64) {"
             "  (reverse(%%x, axis=0) + 1i8, take(%%x, %%i), max(%%x, axis=[0]), sum(%%x, axis=[1]),"
             "   strided_slice(transpose(%%x), begin=[-1], end=[46400])) }",
             rows);
    int8_t *x = calloc(COUNT, 1);
    cr_assert_not_null(x);
    x[0] = 3;
    x[COUNT - 1] = 7;
    ingot_tensor inputs[] = {{x, INGOT_CPU, .dtype = {INGOT_INT, 8, 1}, SHAPE(SIDE, SIDE)},
                             I64(SCALAR, COUNT - 1)};
    ingot_tensor outputs[5] = {0};

    ingot_module *module = module_of(text);
    ingot_model *model;
    ingot_context *context;
    ingot_error error;
    cr_assert_eq(ingot_jit(module, options, &model, &error), INGOT_OK, "%s", error.message);
    cr_assert_eq(ingot_context_create(model, 2, &context, &error), INGOT_OK, "%s", error.message);
    cr_assert_eq(ingot_run(context, inputs, outputs, &error), INGOT_OK, "%s", error.message);
    cr_expect_eq(ingot_tensor_element(&outputs[0], SIDE - 1), 8);
    cr_expect_eq(ingot_tensor_element(&outputs[0], COUNT - SIDE), 4);
    cr_expect_eq(ingot_tensor_element(&outputs[0], COUNT - 1), 1);
    cr_expect_eq(ingot_tensor_element(&outputs[1], 0), 7);
    for (int i = 2; i < 5; i++) {
        cr_expect_eq(ingot_tensor_element(&outputs[i], SIDE - 2), 0, "output %d", i);
        cr_expect_eq(ingot_tensor_element(&outputs[i], SIDE - 1), 7, "output %d", i);
    }
    ingot_context_destroy(context);
    ingot_model_destroy(model);
    ingot_module_destroy(module);
    free(x);
}

Test(large, elements_past_two_billion_are_read_and_written)
{
    if (!getenv("INGOT_LARGE_TESTS"))
        cr_skip_test("INGOT_LARGE_TESTS is not set");
    expect_far_elements("46400", NULL);
    expect_far_elements("rows", &(ingot_options){.optimize = true});
}
