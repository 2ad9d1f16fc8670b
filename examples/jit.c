/* Compiles a small graph in memory with libingot, and runs it.
 *
 *     cc jit.c $(pkg-config --cflags --libs ingot) -o jit
 */
#include <ingot.h>
#include <stdio.h>

static const char text[] = "def @main(%x: Tensor[(n), float32]) { nn.softmax(%x * 2f) }";

int main(void)
{
    float x[] = {0, 1, 2};
    ingot_tensor input = {.data = x,
                          .device_type = INGOT_CPU,
                          .ndim = 1,
                          .dtype = {INGOT_FLOAT, 32, 1},
                          .shape = (int64_t[]){3}};
    ingot_tensor output = {0}; /* the context fills it in */

    ingot_module *module = NULL;
    ingot_model *model = NULL;
    ingot_context *context = NULL;
    ingot_error error;
    bool failed = ingot_parse_relay(text, NULL, &module, &error) || ingot_jit(module, NULL, &model, &error) ||
                  ingot_context_create(model, 1, &context, &error) ||
                  ingot_run(context, &input, &output, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    for (int i = 0; !failed && i < output.shape[0]; i++)
        printf("%.4f\n", ((const float *)output.data)[i]);

    ingot_context_destroy(context);
    ingot_model_destroy(model);
    ingot_module_destroy(module);
    return failed;
}
