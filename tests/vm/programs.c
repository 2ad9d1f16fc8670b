/* Helpers over the public interface. */
#include "tests/vm/programs.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

ingot_tensor dense_tensor(void *data, int code, int bits, int rank, int64_t *shape)
{
    return (ingot_tensor){.data = data,
                          .device_type = INGOT_CPU,
                          .ndim = rank,
                          .dtype = {(uint8_t)code, (uint8_t)bits, 1},
                          .shape = shape};
}

void fill_floats(float *data, int count, int seed)
{
    for (int i = 0; i < count; i++)
        data[i] = (float)((i * 7 + seed * 3) % 11 - 5);
}

static ingot_status parse(const char *text, ingot_module **module, ingot_error *error)
{
    char *whole = NULL;
    cr_assert_geq(asprintf(&whole, "%s%s", text[0] == '#' ? "" : "#[version = \"0.0.5\"]\n", text), 0);
    ingot_status status = ingot_parse_relay(whole, NULL, module, error);
    free(whole);
    return status;
}

ingot_module *module_of(const char *text)
{
    ingot_module *module = NULL;
    ingot_error error;
    cr_assert_eq(parse(text, &module, &error), INGOT_OK, "%s\n%s", error.message, text);
    return module;
}

char *stage_text(const char *text, ingot_fuse fuse, ingot_stage stage, ingot_format format)
{
    ingot_module *module = module_of(text);
    ingot_error error;
    char *shown = NULL;
    cr_assert_eq(ingot_show(module, &(ingot_options){.fuse = fuse}, stage, format, &shown, &error), INGOT_OK,
                 "%s", error.message);
    ingot_module_destroy(module);
    return shown;
}

json_t *stage_json(const char *text, ingot_fuse fuse, ingot_stage stage)
{
    char *shown = stage_text(text, fuse, stage, INGOT_FORMAT_JSON);
    json_t *json = json_loads(shown, 0, NULL);
    cr_assert_not_null(json, "%s", shown);
    free(shown);
    return json;
}

int64_t json_field(const json_t *object, const char *key)
{
    cr_assert(json_is_integer(json_object_get(object, key)), "%s is no integer", key);
    return json_integer_value(json_object_get(object, key));
}

int occurrences(const char *text, const char *part)
{
    int count = 0;
    for (text = strstr(text, part); text; text = strstr(text + 1, part))
        count++;
    return count;
}

Runner *runner_create(const char *text, ingot_fuse fuse)
{
    Runner *runner = calloc(1, sizeof *runner);
    cr_assert_not_null(runner);
    ingot_module *module = module_of(text);
    cr_assert_eq(ingot_jit(module, &(ingot_options){.fuse = fuse}, &runner->model, &runner->error), INGOT_OK,
                 "%s\n%s", runner->error.message, text);
    cr_assert_eq(ingot_context_create(runner->model, 1, &runner->context, &runner->error), INGOT_OK);
    ingot_module_destroy(module);
    return runner;
}

void runner_destroy(Runner *runner)
{
    ingot_context_destroy(runner->context);
    ingot_model_destroy(runner->model);
    free(runner);
}

void expect_run(Runner *runner, const ingot_tensor *inputs, ingot_tensor *outputs)
{
    cr_assert_eq(ingot_run(runner->context, inputs, outputs, &runner->error), INGOT_OK, "%s",
                 runner->error.message);
}

void expect_run_to_fail(Runner *runner, const ingot_tensor *inputs, ingot_tensor *outputs, const char *part)
{
    cr_assert_eq(ingot_run(runner->context, inputs, outputs, &runner->error), INGOT_ERROR_MODEL, "no \"%s\"",
                 part);
    cr_expect_not_null(strstr(runner->error.message, part), "\"%s\" lacks \"%s\"", runner->error.message,
                       part);
}

void expect_refused(const char *text, const char *part)
{
    ingot_module *module = NULL;
    ingot_model *model = NULL;
    ingot_error error;
    ingot_status status = parse(text, &module, &error);
    if (status == INGOT_OK)
        status = ingot_jit(module, NULL, &model, &error);
    cr_assert_eq(status, INGOT_ERROR_MODEL, "no \"%s\" for\n%s", part, text);
    cr_expect_not_null(strstr(error.message, part), "\"%s\" lacks \"%s\"", error.message, part);
    ingot_module_destroy(module);
}

static void expect_equal_tensors(const ingot_tensor *got, const ingot_tensor *wanted, const char *text)
{
    cr_assert_eq(got->ndim, wanted->ndim, "%s", text);
    int64_t count = 1;
    for (int axis = 0; axis < got->ndim; axis++) {
        cr_assert_eq(got->shape[axis], wanted->shape[axis], "axis %d in\n%s", axis, text);
        count *= got->shape[axis];
    }
    for (int64_t i = 0; i < count; i++) {
        double a = ingot_tensor_element(got, i);
        double b = ingot_tensor_element(wanted, i);
        if (!(fabs(a - b) <= 1e-5 * (1 + fabs(b))))
            cr_assert_fail("element %d is %g, not %g, in\n%s", (int)i, a, b, text);
    }
}

static void expect_answers(const char *text, ingot_fuse fuse, const ingot_tensor *inputs,
                           const ingot_tensors *wanted)
{
    Runner *runner = runner_create(text, fuse);
    ingot_tensor *outputs = calloc((size_t)ingot_tensors_count(wanted), sizeof *outputs);
    cr_assert_not_null(outputs);
    /* The second run finds the first one's leavings in the context. */
    for (int run = 0; run < 2; run++) {
        expect_run(runner, inputs, outputs);
        for (int i = 0; i < ingot_tensors_count(wanted); i++)
            expect_equal_tensors(&outputs[i], &ingot_tensors_array(wanted)[i], text);
    }
    free(outputs);
    runner_destroy(runner);
}

void expect_interpreted_answers(const char *text, const ingot_tensor *inputs)
{
    ingot_module *module = module_of(text);
    ingot_tensors *named = NULL;
    ingot_tensors *wanted = NULL;
    ingot_error error;
    int count = 0;
    const ingot_port *ports = ingot_module_inputs(module, &count);
    cr_assert_eq(ingot_tensors_create(&named, &error), INGOT_OK);
    for (int i = 0; i < count; i++)
        cr_assert_eq(ingot_tensors_add(named, ports[i].name, &inputs[i], &error), INGOT_OK, "%s",
                     error.message);
    cr_assert_eq(ingot_interpret(module, NULL, INGOT_STAGE_PARSED, named, &wanted, &error), INGOT_OK, "%s",
                 error.message);

    for (ingot_fuse fuse = INGOT_FUSE_FULL; fuse <= INGOT_FUSE_NONE; fuse++) {
        expect_answers(text, fuse, inputs, wanted);
        char *lowered = stage_text(text, fuse, INGOT_STAGE_VM, INGOT_FORMAT_TEXT);
        expect_answers(lowered, fuse, inputs, wanted);
        free(lowered);
    }
    ingot_tensors_destroy(wanted);
    ingot_tensors_destroy(named);
    ingot_module_destroy(module);
}
