/* Times a model from C, for interfaces.py: as a shared object, and compiled in memory by libingot.
 *
 *     interfaces MODEL INPUTS.npz model.so
 *
 * For each number of calls on its standard input it prints the seconds of CPU that one took in each way. */
#include <dlfcn.h>
#include <ingot.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef void *Create(int threads);
typedef int Run(void *context, const ingot_tensor *inputs, ingot_tensor *outputs);

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void require(bool condition, const char *message)
{
    if (!condition) {
        fprintf(stderr, "interfaces: %s\n", message);
        exit(1);
    }
}

int main(int count, char **arguments)
{
    require(count == 4, "give a model, its inputs in order, and its shared object");
    ingot_module *module;
    ingot_tensors *given;
    ingot_model *model;
    ingot_context *context;
    ingot_error error;
    require(!ingot_parse_file(arguments[1], NULL, &module, &error) && !ingot_tensors_create(&given, &error) &&
                !ingot_tensors_read(given, NULL, arguments[2], &error) &&
                !ingot_jit(module, NULL, &model, &error) && !ingot_context_create(model, 1, &context, &error),
            error.message);

    void *library = dlopen(arguments[3], RTLD_NOW);
    require(library, "cannot load the shared object");
    Run *run = (Run *)dlsym(library, "model_run");
    void *state = ((Create *)dlsym(library, "model_create"))(1);

    int output_count;
    ingot_module_outputs(module, &output_count);
    const ingot_tensor *inputs = ingot_tensors_array(given);
    ingot_tensor *outputs = calloc(2 * (size_t)output_count, sizeof *outputs);
    require(outputs, "out of memory");
    for (char line[32]; fgets(line, sizeof line, stdin); fflush(stdout)) {
        long calls = strtol(line, NULL, 10);
        double start = cpu_seconds();
        for (long i = 0; i < calls; i++)
            require(!run(state, inputs, outputs), "the shared object fails");
        double middle = cpu_seconds();
        for (long i = 0; i < calls; i++)
            require(!ingot_run(context, inputs, outputs + output_count, &error), error.message);
        printf("%g %g\n", (middle - start) / (double)calls, (cpu_seconds() - middle) / (double)calls);
    }
}
