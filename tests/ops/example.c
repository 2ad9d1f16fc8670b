/* Turns examples of operators into trials. */
#include "tests/ops/example.h"

#include "driver/tensors.h"
#include "ir/support/writer.h"
#include "tests/support/trial.h"

#include <stdlib.h>
#include <string.h>

enum { DECIMAL = 10 };

static const Tensor *parse_tensor(Context *cx, const char *text)
{
    size_t length = strcspn(text, "[(");
    DType dtype = dtype_named(arena_text(cx, text, length));
    cr_assert_neq(dtype, DTYPE_COUNT, "%s", text);
    int64_t shape[RANK_LIMIT];
    int rank = 0;
    char *at = (char *)text + length;
    while (!strchr("])", at[0]) && !strchr("])", at[1]))
        shape[rank++] = strtoll(at + 1, &at, DECIMAL);
    at = strpbrk(at, "])") + 1;

    Tensor *tensor = tensor_create(cx, dtype, rank, shape);
    bool counts = *at == '\0';
    for (int64_t i = 0; i < tensor_count(tensor); i++) {
        cr_assert(counts || *at != '\0', "too few elements: %s", text);
        Value value = dtypes[dtype].is_float ? (Value){.real = counts ? (double)i : strtod(at, &at)}
                                             : (Value){.integer = counts ? i : strtoll(at, &at, DECIMAL)};
        value_store(dtype, tensor->data, i, value);
    }
    return tensor;
}

static const char *parameter_name(Context *cx, int position)
{
    return arena_format(cx, "%c", 'a' + position);
}

static void write_parameter(Writer *w, int position, const Tensor *tensor, bool is_dynamic)
{
    writer_add(w, "%%%s: Tensor[(", parameter_name(w->cx, position));
    for (int axis = 0; axis < tensor->rank; axis++)
        writer_add(w, "%s, ", is_dynamic ? "?" : arena_format(w->cx, "%" PRId64, tensor->shape[axis]));
    writer_add(w, "), %s], ", dtypes[tensor->dtype].name);
}

static Trial trial_of(Context *cx, const Example *example, bool is_dynamic)
{
    Trial trial = {.message = example->error};
    Writer w = {.cx = cx};
    writer_add(&w, "def @main(");
    for (int i = 0; i < EXAMPLE_TENSOR_LIMIT && example->inputs[i]; i++) {
        const Tensor *input = parse_tensor(cx, example->inputs[i]);
        write_parameter(&w, i, input, is_dynamic && strchr(example->inputs[i], '['));
        trial.inputs[i] = tensor_view(input);
    }
    writer_add(&w, ") { %s }", example->body);
    trial.text = writer_text(&w);
    for (int i = 0; i < EXAMPLE_TENSOR_LIMIT && example->outputs[i]; i++)
        trial.outputs[i] = tensor_view(parse_tensor(cx, example->outputs[i]));
    return trial;
}

/* The outcome must be a result or a complaint about the model. The interpreter reports a load outside a
 * tensor as an internal error. */
static void expect_no_fault(Context *cx, const Trial *trial)
{
    ingot_tensors *inputs = NULL;
    cr_assert_eq(ingot_tensors_create(&inputs, NULL), INGOT_OK);
    for (int i = 0; trial->inputs[i].data; i++)
        cr_assert_eq(ingot_tensors_add(inputs, parameter_name(cx, i), &trial->inputs[i], NULL), INGOT_OK);
    ingot_module *module = NULL;
    ingot_tensors *outputs = NULL;
    ingot_error error;
    ingot_status status = ingot_parse_relay(trial->text, NULL, &module, &error);
    if (status == INGOT_OK)
        status = ingot_interpret(module, NULL, INGOT_STAGE_PARSED, inputs, &outputs, &error);
    cr_expect(status == INGOT_OK || status == INGOT_ERROR_MODEL, "%s\nin:\n%s", error.message, trial->text);
    ingot_tensors_destroy(outputs);
    ingot_tensors_destroy(inputs);
    ingot_module_destroy(module);
}

/* Puts awkward values in place of each number after the first attribute's name. */
static void try_awkward_attributes(Context *cx, Example example, bool is_dynamic)
{
    static const char *const values[] = {"0", "-1", "-5", "9", "9223372036854775807", "-9223372036854775808"};
    const char *body = example.body;
    for (const char *at = strchr(body, '='); at && *at; at++) {
        size_t length = strchr("=[ ", *at) ? strspn(at + 1, "-0123456789") : 0;
        for (int i = 0; length > 0 && i < COUNT_OF(values); i++) {
            example.body =
                arena_format(cx, "%.*s%s%s", (int)(at + 1 - body), body, values[i], at + 1 + length);
            Trial trial = trial_of(cx, &example, is_dynamic);
            expect_no_fault(cx, &trial);
        }
    }
}

static void check_example(Context *cx, void *argument)
{
    const Example *example = argument;
    for (int is_dynamic = 0; is_dynamic <= 1; is_dynamic++) {
        Trial trial = trial_of(cx, example, is_dynamic);
        (example->error ? trial_expect_refusal : trial_expect_outputs)(&trial);
        try_awkward_attributes(cx, *example, is_dynamic);
    }
}

void check_in_context(void (*body)(Context *cx, void *argument), const void *argument)
{
    Context *cx = context_create();
    cr_assert_not_null(cx);
    cr_expect(context_try(cx, body, (void *)argument), "%s", cx->error.message);
    context_destroy(cx);
}

void check_examples(const Example *examples, int count)
{
    for (int i = 0; i < count; i++)
        check_in_context(check_example, &examples[i]);
}
