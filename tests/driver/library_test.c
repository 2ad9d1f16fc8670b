/* libingot's interface. */
#include "tests/support/scratch.h"
#include "tests/support/trial.h"

#include <malloc.h>
#include <pthread.h>

static const char doubler[] = "def @main(%x: Tensor[(n), float32]) { %x * 2f }";

static bool doubles(const ingot_model *model)
{
    ingot_context *context;
    ingot_tensor input = F32(SHAPE(2), 1, -3);
    ingot_tensor output = F32(SHAPE(2), 0, 0);
    bool has_run =
        !ingot_context_create(model, 1, &context, NULL) && !ingot_run(context, &input, &output, NULL);
    ingot_context_destroy(context);
    return has_run && ingot_tensor_element(&output, 0) == 2 && ingot_tensor_element(&output, 1) == -6;
}

static bool compiles_and_doubles(const ingot_module *module)
{
    ingot_model *model;
    bool is_right = !ingot_jit(module, NULL, &model, NULL) && doubles(model);
    ingot_model_destroy(model);
    return is_right;
}

Test(library, runs_on_every_engine)
{
    EXPECT_OUTPUTS(doubler, .inputs = {F32(SHAPE(2), 1, -3)}, .outputs = {F32(SHAPE(2), 2, -6)},
                   .also_optimized = true);
    EXPECT_AGREEMENT(doubler, .dims = {{"n", 1000}}, .options = {.threads = 2});
    EXPECT_REFUSAL("def @main(%x: Tensor[(n), float32], %y: Tensor[(n), float32]) { %x + %y }",
                   .inputs = {F32(SHAPE(1), 1), F32(SHAPE(2), 1, 2)}, .message = "y");
}

Test(library, takes_strided_inputs)
{
    ingot_tensor backwards = F32(SHAPE(2), 1, 0, 3);
    backwards.strides = (int64_t[]){-2};
    backwards.byte_offset = 2 * sizeof(float);
    EXPECT_OUTPUTS(doubler, .inputs = {backwards}, .outputs = {F32(SHAPE(2), 6, 2)});
}

Test(library, a_model_outlives_its_module_and_keeps_no_page_writable_and_executable)
{
    ingot_module *module = module_of(doubler);
    int count;
    const ingot_port *input = ingot_module_inputs(module, &count);
    cr_expect(count == 1 && input->shape[0] == -1 && strcmp(input->size_names[0], "n") == 0);
    ingot_model *model;
    cr_assert_eq(ingot_jit(module, NULL, &model, NULL), INGOT_OK);
    ingot_module_destroy(module);
    cr_expect(doubles(model));
    cr_expect_not_null(strstr(ingot_model_signature(model), "\"float32\""));
    EXPECT_SHELL("grep ' rwx' /proc/$PPID/maps", 1, "");
    ingot_model_destroy(model);
}

Test(library, loads_two_builds_of_one_name, .init = scratch_enter, .fini = scratch_leave)
{
    ingot_module *modules[] = {module_of("def @main(%x: Tensor[(n), float32]) { %x * 3f }"),
                               module_of(doubler)};
    const char *paths[] = {"net.so", "second.so"};
    ingot_model *models[2];
    ingot_error error;
    for (int i = 0; i < 2; i++) {
        cr_assert_eq(ingot_write(modules[i], &(ingot_options){.name = "net"}, paths[i], NULL), INGOT_OK);
        cr_assert_eq(ingot_load(paths[i], i ? "net" : NULL, &models[i], &error), INGOT_OK, "%s",
                     error.message);
        ingot_module_destroy(modules[i]);
    }
    cr_expect(!doubles(models[0]) && doubles(models[1]));
    ingot_model_destroy(models[0]);
    ingot_model_destroy(models[1]);
    cr_expect_eq(ingot_load("second.so", NULL, &models[0], &error), INGOT_ERROR_MODEL);
    cr_expect_not_null(strstr(error.message, "no model named second"));
}

Test(library, loads_a_file_that_has_replaced_a_loaded_one, .init = scratch_enter, .fini = scratch_leave)
{
    const char *texts[] = {"def @main(%x: Tensor[(n), float32]) { %x * 3f }", doubler};
    ingot_model *models[4];
    for (int i = 0; i < 4; i++) {
        ingot_module *module = module_of(texts[i % 2]);
        cr_assert_eq(ingot_write(module, &(ingot_options){.separate_weights = true}, "net.so", NULL),
                     INGOT_OK);
        ingot_module_destroy(module);
        cr_assert_eq(ingot_load("net.so", NULL, &models[i], NULL), INGOT_OK);
        cr_expect_eq(doubles(models[i]), i % 2);
    }
    for (int i = 0; i < 4; i++)
        ingot_model_destroy(models[i]);
}

Test(library, gives_the_shapes_of_outputs_before_a_run)
{
    ingot_module *module =
        module_of("def @main(%x: Tensor[(n), float32]) { (concatenate((%x, %x)), argwhere(%x)) }");
    ingot_model *model;
    ingot_context *context;
    cr_assert(!ingot_jit(module, NULL, &model, NULL) && !ingot_context_create(model, 1, &context, NULL));
    ingot_tensor input = F32(SHAPE(3), 0, 0, 0);
    input.data = NULL;
    ingot_tensor outputs[2];
    cr_assert_eq(ingot_output_shapes(context, &input, outputs, NULL), INGOT_OK);
    cr_expect(!outputs[0].data && outputs[0].ndim == 1 && outputs[0].shape[0] == 6);
    cr_expect(!outputs[1].shape && outputs[1].ndim == 2 && outputs[1].dtype.code == INGOT_INT);
    input.ndim = 0;
    cr_expect_eq(ingot_output_shapes(context, &input, outputs, NULL), INGOT_ERROR_MODEL);
    ingot_context_destroy(context);
    ingot_model_destroy(model);
    ingot_module_destroy(module);
}

static void *compile_repeatedly(void *module)
{
    for (int i = 0; i < 20; i++)
        if (!compiles_and_doubles(module))
            return NULL;
    return module;
}

Test(library, threads_share_a_module)
{
    ingot_module *module = module_of(doubler);
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, compile_repeatedly, module), 0);
    for (int i = 0; i < 4; i++) {
        void *result;
        pthread_join(threads[i], &result);
        cr_expect_eq(result, module);
    }
    ingot_module_destroy(module);
}

static long mapped_pages(void)
{
    return strtol(shell("cat /proc/$PPID/statm").text, NULL, 10);
}

/* malloc's own caches fill slowly, but the smallest leak would be 32 bytes or a page in each cycle. */
Test(library, cycles_hold_memory_steady)
{
    size_t settled = 0;
    __attribute__((unused)) long mapped = 0;
    for (int i = 0; i < 10000; i++) {
        ingot_module *module = module_of(doubler);
        cr_assert(compiles_and_doubles(module));
        ingot_module_destroy(module);
        if (i == 1000) {
            settled = mallinfo2().uordblks;
            mapped = mapped_pages();
        }
    }
    cr_expect_lt(mallinfo2().uordblks, settled + (size_t)9000 * 8);
#ifndef __SANITIZE_ADDRESS__ /* which holds freed memory back */
    cr_expect_lt(mapped_pages(), mapped + 1000);
#endif
}

Test(library, calls_one_kernel_by_its_signature)
{
    ingot_module *module =
        module_of("def @main(%x: Tensor[(n, 2), float32]) {\n"
                  "  %0 = reshape(arange(0f, 4f, 1f, dtype=\"float32\"), newshape=[2, 2]);\n"
                  "  nn.relu(nn.dense(%x, %0))\n}");
    ingot_kernels *kernels;
    ingot_error error;
    cr_assert_eq(ingot_kernels_create(module, NULL, &kernels, &error), INGOT_OK, "%s", error.message);
    ingot_module_destroy(module);
    int count;
    const ingot_kernel *kernel = ingot_kernels_list(kernels, &count);
    cr_assert(count == 1 && kernel->input_count == 1 && kernel->output_count == 1 && kernel->size_count == 1);
    cr_expect_str_eq(kernel->operators, "nn.dense, nn.relu");
    cr_expect_str_eq(kernel->sizes[0], "n");

    ingot_tensor input = F32(SHAPE(1, 2), 2, -1);
    ingot_tensor output = F32(SHAPE(1, 2), 9, 9);
    cr_assert_eq(ingot_kernel_call(kernels, 0, &input, &output, (int64_t[]){1}, &error), INGOT_OK, "%s",
                 error.message);
    cr_expect(ingot_tensor_element(&output, 0) == 0 && ingot_tensor_element(&output, 1) == 1);
    cr_expect_eq(ingot_kernel_call(kernels, 0, &input, &output, (int64_t[]){5}, &error), INGOT_ERROR_MODEL);
    cr_expect_str_eq(error.message, "input 0 is float32[1, 2], but must be float32[5, 2]");
    ingot_kernels_destroy(kernels);
}

Test(library, exports_only_its_own_names, .init = scratch_enter, .fini = scratch_leave)
{
    EXPECT_SHELL("nm -D --defined-only \"$BUILD_ROOT\"/libingot.so >names && grep -v ' ingot_' names", 1, "");
    EXPECT_SHELL("cat names", 0, " ingot_jit\n");
    EXPECT_SHELL("readelf -dW \"$BUILD_ROOT\"/libingot.so | grep -e SONAME -e TEXTREL", 0, "[libingot.so.0]");
}
