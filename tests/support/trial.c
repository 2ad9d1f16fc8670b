/* Runs a trial on each engine in turn. */
#include "tests/support/trial.h"

#include "tests/support/scratch.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef enum Engine { ENGINE_INTERPRETER, ENGINE_LIBTCC, ENGINE_CC, ENGINE_COUNT } Engine;

static const char *const engine_names[ENGINE_COUNT] = {"the interpreter", "libtcc", "-O"};
static const double tolerance = 1e-5;

#define ASSERT_OK(call, text) cr_assert_eq(call, INGOT_OK, "%s\nin:\n%s", error.message, text)

ingot_module *module_of(const char *text)
{
    ingot_module *module;
    ingot_error error;
    ASSERT_OK(ingot_parse_relay(text, NULL, &module, &error), text);
    return module;
}

char *stage_of(const char *text, const ingot_options *options, ingot_stage stage, ingot_format format)
{
    ingot_module *module = module_of(text);
    char *shown;
    ingot_error error;
    ASSERT_OK(ingot_show(module, options, stage, format, &shown, &error), text);
    ingot_module_destroy(module);
    return shown;
}

static int count_tensors(const ingot_tensor *tensors)
{
    int count = 0;
    while (count < TRIAL_LIMIT && tensors[count].data)
        count++;
    return count;
}

/* INGOT_SEEDS names a folder in which the programs are kept for the fuzzer. */
static void keep_as_seed(const char *text)
{
    static int count;
    const char *folder = getenv("INGOT_SEEDS");
    if (!folder)
        return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/relay/%d-%d", folder, getpid(), count++);
    scratch_write(path, text);
}

/* Random inputs take their sizes from a second module, in which those are pinned. */
static ingot_tensors *make_inputs(const Trial *trial)
{
    ingot_parse_options options = {.dims = trial->dims};
    while (options.dim_count < TRIAL_LIMIT && trial->dims[options.dim_count].name)
        options.dim_count++;
    keep_as_seed(trial->text);
    ingot_module *pinned;
    ingot_tensors *inputs;
    ingot_error error;
    ASSERT_OK(ingot_parse_relay(trial->text, &options, &pinned, &error), trial->text);
    ASSERT_OK(ingot_tensors_create(&inputs, &error), trial->text);
    int count;
    const ingot_port *ports = ingot_module_inputs(pinned, &count);
    cr_assert_leq(count_tensors(trial->inputs), count, "too many inputs for:\n%s", trial->text);
    for (int i = 0; i < count_tensors(trial->inputs); i++)
        ASSERT_OK(ingot_tensors_add(inputs, ports[i].name, &trial->inputs[i], &error), trial->text);
    ASSERT_OK(ingot_random_inputs(pinned, 0, inputs, &error), trial->text);
    ingot_module_destroy(pinned);
    return inputs;
}

static Engine last_engine(const Trial *trial)
{
    return trial->only_interpreted ? ENGINE_INTERPRETER : trial->also_optimized ? ENGINE_CC : ENGINE_LIBTCC;
}

static ingot_options options_for(const Trial *trial, Engine engine)
{
    ingot_options options = trial->options;
    options.optimize |= engine == ENGINE_CC;
    return options;
}

static ingot_status run_on(const Trial *trial, Engine engine, ingot_tensors **outputs, ingot_error *error)
{
    ingot_module *module;
    *outputs = NULL;
    if (ingot_parse_relay(trial->text, NULL, &module, error))
        return error->status;
    ingot_tensors *inputs = make_inputs(trial);
    ingot_options options = options_for(trial, engine);
    ingot_status status = engine == ENGINE_INTERPRETER
                              ? ingot_interpret(module, &options, INGOT_STAGE_PARSED, inputs, outputs, error)
                              : ingot_evaluate(module, &options, inputs, outputs, error);
    ingot_tensors_destroy(inputs);
    ingot_module_destroy(module);
    return status;
}

static int64_t count_elements(const ingot_tensor *tensor)
{
    int64_t count = 1;
    for (int axis = 0; axis < tensor->ndim; axis++)
        count *= tensor->shape[axis];
    return count;
}

static bool have_one_type(const ingot_tensor *a, const ingot_tensor *b)
{
    return a->dtype.code == b->dtype.code && a->dtype.bits == b->dtype.bits && a->ndim == b->ndim &&
           (a->ndim == 0 || memcmp(a->shape, b->shape, (size_t)a->ndim * sizeof *a->shape) == 0);
}

/* The position of the first element that is wrong, or -1. */
static int64_t first_difference(const ingot_tensor *got, const ingot_tensor *expected)
{
    int64_t count = count_elements(expected);
    int64_t size = expected->dtype.bits / 8;
    double largest = 0;
    for (int64_t i = 0; i < count; i++)
        if (isfinite(ingot_tensor_element(expected, i)))
            largest = fmax(largest, fabs(ingot_tensor_element(expected, i)));
    for (int64_t i = 0; i < count; i++) {
        double a = ingot_tensor_element(got, i);
        double b = ingot_tensor_element(expected, i);
        bool is_close = fabs(a - b) <= tolerance * largest || (isnan(a) && isnan(b));
        bool is_same =
            memcmp((char *)got->data + i * size, (char *)expected->data + i * size, (size_t)size) == 0;
        if (!is_same && !(expected->dtype.code == INGOT_FLOAT && is_close))
            return i;
    }
    return -1;
}

void trial_expect_outputs(const Trial *trial)
{
    for (Engine engine = 0; engine <= last_engine(trial); engine++) {
        ingot_tensors *outputs;
        ingot_error error;
        ASSERT_OK(run_on(trial, engine, &outputs, &error), trial->text);
        cr_assert_eq(ingot_tensors_count(outputs), count_tensors(trial->outputs), "%d outputs from:\n%s",
                     ingot_tensors_count(outputs), trial->text);
        for (int i = 0; i < ingot_tensors_count(outputs); i++) {
            const ingot_tensor *got = &ingot_tensors_array(outputs)[i];
            cr_assert(have_one_type(got, &trial->outputs[i]),
                      "%s gives output %d another type or shape in:\n%s", engine_names[engine], i,
                      trial->text);
            int64_t wrong = first_difference(got, &trial->outputs[i]);
            if (wrong >= 0)
                cr_expect_fail("%s gives %.9g for element %ld of output %d, not %.9g, in:\n%s",
                               engine_names[engine], ingot_tensor_element(got, wrong), (long)wrong, i,
                               ingot_tensor_element(&trial->outputs[i], wrong), trial->text);
        }
        ingot_tensors_destroy(outputs);
    }
}

void trial_expect_agreement(const Trial *trial)
{
    cr_assert_not(trial->only_interpreted, "the interpreter has nothing to agree with");
    ingot_module *module = module_of(trial->text);
    ingot_tensors *inputs = make_inputs(trial);
    for (Engine engine = ENGINE_LIBTCC; engine <= last_engine(trial); engine++) {
        ingot_options options = options_for(trial, engine);
        ingot_error error;
        cr_expect_eq(ingot_check(module, &options, inputs, &error), INGOT_OK, "with %s: %s\nin:\n%s",
                     engine_names[engine], error.message, trial->text);
    }
    ingot_tensors_destroy(inputs);
    ingot_module_destroy(module);
}

void trial_expect_thread_independence(const Trial *trial)
{
    Trial alone = *trial;
    alone.options.threads = 1;
    ingot_tensors *expected, *outputs;
    ingot_error error;
    ASSERT_OK(run_on(&alone, ENGINE_LIBTCC, &expected, &error), trial->text);
    ASSERT_OK(run_on(trial, ENGINE_LIBTCC, &outputs, &error), trial->text);
    for (int i = 0; i < ingot_tensors_count(outputs); i++) {
        const ingot_tensor *got = &ingot_tensors_array(outputs)[i];
        cr_expect_arr_eq(got->data, ingot_tensors_array(expected)[i].data,
                         (size_t)(count_elements(got) * got->dtype.bits / 8), "output %d of:\n%s", i,
                         trial->text);
    }
    ingot_tensors_destroy(expected);
    ingot_tensors_destroy(outputs);
}

void trial_expect_refusal(const Trial *trial)
{
    for (Engine engine = 0; engine <= last_engine(trial); engine++) {
        ingot_tensors *outputs;
        ingot_error error;
        ingot_status status = run_on(trial, engine, &outputs, &error);
        cr_expect(status == INGOT_ERROR_MODEL && strstr(error.message, trial->message),
                  "%s should say \"%s\", but gives status %d and \"%s\" for:\n%s", engine_names[engine],
                  trial->message, status, error.message, trial->text);
        ingot_tensors_destroy(outputs);
    }
}
