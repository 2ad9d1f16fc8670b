/* Runs examples of operators. */
#include "tests/ops/example.h"

#include "frontend/read.h"
#include "ir/interpret.h"
#include "ir/support/writer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TOLERANCE 1e-5
enum { DECIMAL = 10 };

typedef struct Trial {
    const Example *example;
    bool is_dynamic;
    const char *text;
    TensorList outputs;
} Trial;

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

static void write_parameter(Writer *w, int position, const Tensor *tensor, bool is_dynamic)
{
    writer_add(w, "%%%c: Tensor[(", 'a' + position);
    for (int axis = 0; axis < tensor->rank; axis++)
        writer_add(w, "%s, ", is_dynamic ? "?" : arena_format(w->cx, "%" PRId64, tensor->shape[axis]));
    writer_add(w, "), %s], ", dtypes[tensor->dtype].name);
}

static void run_trial(Context *cx, void *argument)
{
    Trial *trial = argument;
    const Example *example = trial->example;
    Writer w = {.cx = cx};
    TensorList inputs = {0};
    writer_add(&w, "def @main(");
    for (int i = 0; i < EXAMPLE_TENSOR_LIMIT && example->inputs[i]; i++) {
        list_push(cx, &inputs, parse_tensor(cx, example->inputs[i]));
        write_parameter(&w, i, inputs.at[i], trial->is_dynamic && strchr(example->inputs[i], '['));
    }
    writer_add(&w, ") { %s }", example->body);
    trial->text = writer_text(&w);
    Program *program = relay_read(cx, NULL, trial->text, w.length, &(ReadOptions){0});
    trial->outputs = program_interpret(cx, program, inputs, NULL);
}

static bool is_close(double actual, double expected)
{
    if (!isfinite(expected))
        return isnan(expected) ? isnan(actual) : actual == expected;
    return fabs(actual - expected) <= TOLERANCE * fmax(1, fabs(expected));
}

static bool tensors_agree(const Tensor *actual, const Tensor *expected)
{
    DType dtype = expected->dtype;
    bool agree = actual->dtype == dtype && actual->rank == expected->rank &&
                 memcmp(actual->shape, expected->shape, (size_t)actual->rank * sizeof(int64_t)) == 0;
    for (int64_t i = 0; agree && i < tensor_count(expected); i++) {
        Value a = value_load(dtype, actual->data, i);
        Value b = value_load(dtype, expected->data, i);
        agree = dtypes[dtype].is_float ? is_close(a.real, b.real) : a.integer == b.integer;
    }
    return agree;
}

static const char *tensor_text(Context *cx, const Tensor *tensor)
{
    Writer w = {.cx = cx};
    writer_add(&w, "%s[", dtypes[tensor->dtype].name);
    for (int axis = 0; axis < tensor->rank; axis++)
        writer_add(&w, "%s%" PRId64, axis > 0 ? "," : "", tensor->shape[axis]);
    writer_add(&w, "]");
    for (int64_t i = 0; i < tensor_count(tensor); i++) {
        Value value = value_load(tensor->dtype, tensor->data, i);
        writer_add(&w, " %.10g", dtypes[tensor->dtype].is_float ? value.real : (double)value.integer);
    }
    return writer_text(&w);
}

static void check_outputs(Context *cx, const Trial *trial)
{
    const char *const *expected = trial->example->outputs;
    int count = 0;
    while (count < EXAMPLE_TENSOR_LIMIT && expected[count])
        count++;
    cr_expect_eq(trial->outputs.count, count, "%s\ngave %d outputs", trial->text, trial->outputs.count);
    for (int i = 0; i < count && i < trial->outputs.count; i++)
        cr_expect(tensors_agree(trial->outputs.at[i], parse_tensor(cx, expected[i])), "%s\ngave %s\n not %s",
                  trial->text, tensor_text(cx, trial->outputs.at[i]), expected[i]);
}

static void check_trial(Trial trial)
{
    Context *cx = context_create();
    cr_assert_not_null(cx);
    const char *error = trial.example->error;
    if (context_try(cx, run_trial, &trial))
        check_outputs(cx, &trial);
    else
        cr_expect(error && cx->error.status == INGOT_ERROR_MODEL && strstr(cx->error.message, error),
                  "%s\nfailed: %s", trial.text, cx->error.message);
    context_destroy(cx);
}

void check_examples(const Example *examples, int count)
{
    for (int i = 0; i < count; i++) {
        check_trial((Trial){&examples[i], .is_dynamic = false});
        check_trial((Trial){&examples[i], .is_dynamic = true});
    }
}
