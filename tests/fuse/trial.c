/* Reads, transforms and interprets the programs of the tests. */
#include "tests/fuse/trial.h"

#include "frontend/read.h"
#include "fuse/report.h"
#include "ir/passes/build.h"
#include "ir/passes/simplify.h"
#include "ir/support/writer.h"

#include <math.h>
#include <stdlib.h>

enum { TRIAL_LIMIT = 64 };

static Context *contexts[TRIAL_LIMIT];
static int context_count;

void trials_end(void)
{
    while (context_count)
        context_destroy(contexts[--context_count]);
}

static int random_below(uint64_t *state, int bound)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (int)((*state >> 33) % (uint64_t)bound);
}

static const Tensor *random_tensor(const Trial *trial, const Type *type, bool is_weight, uint64_t *state)
{
    int64_t shape[RANK_LIMIT];
    for (int i = 0; i < type->shape.rank; i++)
        shape[i] = index_is_constant(type->shape.at[i]) ? type->shape.at[i]->constant : trial->dynamic_size;
    Tensor *tensor = tensor_create(trial->cx, type->dtype, type->shape.rank, shape);
    int count = (int)tensor_count(tensor);
    bool is_float = dtypes[type->dtype].is_float;
    for (int i = 0; i < count; i++) {
        double real = random_below(state, 1024) / 1024.0 + (is_weight ? 0.5 : -0.5);
        value_store(type->dtype, tensor->data, i,
                    is_float ? (Value){.real = real} : (Value){.integer = real > 0});
    }
    static const double specials[] = {NAN, INFINITY, -INFINITY};
    for (int i = 0; trial->special_values && is_float && !is_weight && i < COUNT_OF(specials); i++)
        value_store(type->dtype, tensor->data, random_below(state, count), (Value){.real = specials[i]});
    return tensor;
}

static Program *read_with_weights(Trial *trial)
{
    Context *cx = trial->cx;
    ReadOptions options = {0};
    uint64_t state = 1;
    NodeList parameters = relay_read(cx, NULL, trial->text, strlen(trial->text), &options)->main->parameters;
    for (int i = 0; i < parameters.count; i++) {
        const Node *parameter = parameters.at[i];
        bool is_weight = parameter->name[0] == 'w';
        const Tensor *tensor = random_tensor(trial, parameter->type, is_weight, &state);
        if (is_weight)
            list_push(cx, &trial->weights, (NamedTensor){parameter->name, tensor});
        else
            list_push(cx, &trial->inputs, tensor);
    }
    options.params = trial->weights;
    return relay_read(cx, NULL, trial->text, strlen(trial->text), &options);
}

static void list_operators(Writer *w, const Block *block, const char **gap)
{
    for (int i = 0; i < block->nodes.count; i++) {
        const Node *node = block->nodes.at[i];
        if (node->kind == NODE_CALL) {
            writer_add(w, "%s%s", *gap, node->op->name);
            *gap = " ";
        } else if (node->kind == NODE_PRIMITIVE) {
            writer_add(w, "%s%s", w->length ? " | " : "", node->blocks[0]->reshape_only ? "[" : "");
            *gap = "";
            list_operators(w, node->blocks[0], gap);
            writer_add(w, "%s", node->blocks[0]->reshape_only ? "]" : "");
            *gap = " | ";
        }
        for (int k = 0; k < node_count_branches(node); k++)
            list_operators(w, node->blocks[k], gap);
    }
}

static bool values_agree(DType dtype, Value actual, Value expected)
{
    if (!dtypes[dtype].is_float)
        return actual.integer == expected.integer;
    if (!isfinite(expected.real))
        return isnan(expected.real) ? isnan(actual.real) : actual.real == expected.real;
    return fabs(actual.real - expected.real) <= 2e-5 * (1 + fabs(expected.real));
}

void expect_same_tensors(TensorList actual, TensorList expected, const char *label)
{
    cr_assert_eq(actual.count, expected.count, "%s", label);
    for (int i = 0; i < actual.count; i++) {
        const Tensor *a = actual.at[i];
        const Tensor *e = expected.at[i];
        cr_assert(a->dtype == e->dtype && a->rank == e->rank &&
                      memcmp(a->shape, e->shape, (size_t)a->rank * sizeof a->shape[0]) == 0,
                  "output %d has another type in %s", i, label);
        for (int64_t k = 0; k < tensor_count(a); k++)
            if (!values_agree(a->dtype, value_load(a->dtype, a->data, k), value_load(e->dtype, e->data, k)))
                cr_assert_fail("output %d differs at %" PRId64 " in %s", i, k, label);
    }
}

static void run_steps(Context *cx, void *argument)
{
    Trial *trial = argument;
    trial->program = read_with_weights(trial);
    if (!trial->skip_running)
        trial->expected = program_interpret(cx, trial->program, trial->inputs, NULL);
    program_simplify(cx, trial->program, trial->mode == FUSE_FULL);
    if (!trial->stop_before_fusion)
        trial->refusals =
            program_fuse(cx, trial->program, (FuseOptions){trial->mode, trial->max_args, trial->max_depth});
    Writer w = {.cx = cx};
    list_operators(&w, trial->program->main, &(const char *){""});
    trial->operators = writer_text(&w);
    if (!trial->skip_running)
        expect_same_tensors(program_interpret(cx, trial->program, trial->inputs, NULL), trial->expected,
                            trial->text);
}

Trial trial_attempt(Trial trial)
{
    cr_assert_lt(context_count, TRIAL_LIMIT);
    trial.cx = contexts[context_count++] = context_create();
    trial.max_args = trial.max_args ? trial.max_args : 120;
    trial.max_depth = trial.max_depth ? trial.max_depth : 256;
    trial.dynamic_size = trial.dynamic_size ? trial.dynamic_size : 5;
    if (!context_try(trial.cx, run_steps, &trial))
        trial.error = trial.cx->error.message;
    return trial;
}

Trial trial_run(Trial trial)
{
    trial = trial_attempt(trial);
    cr_assert_null(trial.error, "%s\nin %.2000s", trial.error, trial.text);
    return trial;
}

static void interpret_only(Context *cx, void *argument)
{
    const Trial *trial = argument;
    program_interpret(cx, trial->program, trial->inputs, NULL);
}

const char *trial_failure(Trial *trial)
{
    return context_try(trial->cx, interpret_only, trial) ? NULL : trial->cx->error.message;
}

void expect_contains(const char *text, const char *part, int line)
{
    cr_expect(text && strstr(text, part), "line %d: no \"%s\" in: %s", line, part, text ? text : "(nothing)");
}

static int number_after(const char *text, const char *words)
{
    cr_assert_not_null(strstr(text, words), "no \"%s\" in: %s", words, text);
    return (int)strtol(strstr(text, words) + strlen(words), NULL, 10);
}

int trial_most_args(const Trial *trial)
{
    return number_after(fusion_reasons(trial->cx, trial->program, (Refusals){0}), "most arguments: ");
}

#define ASSERT_OK(call) cr_assert_eq(call, INGOT_OK, "%s\nin %s", error.message, label)

static ingot_tensors *public_tensors(NamedTensors named, const char *label)
{
    ingot_error error;
    ingot_tensors *tensors = NULL;
    ASSERT_OK(ingot_tensors_create(&tensors, &error));
    for (int i = 0; i < named.count; i++) {
        Tensor own = *named.at[i].tensor;
        const ingot_tensor tensor = {own.data, INGOT_CPU, .ndim = own.rank, .dtype = {INGOT_FLOAT, 32, 1},
                                     .shape = own.shape};
        ASSERT_OK(ingot_tensors_add(tensors, named.at[i].name, &tensor, &error));
    }
    return tensors;
}

void trial_check_compiled(const Trial *trial)
{
    static const ingot_fuse modes[] = {
        [FUSE_FULL] = INGOT_FUSE_FULL, [FUSE_RELAY] = INGOT_FUSE_RELAY, [FUSE_NONE] = INGOT_FUSE_NONE};
    const ingot_options options = {modes[trial->mode], trial->max_args};
    const char *label =
        arena_format(trial->cx, "mode %d, limit %d:\n%s", trial->mode, trial->max_args, trial->text);
    NamedTensors named = {0};
    for (int i = 0; i < trial->inputs.count; i++)
        list_push(trial->cx, &named,
                  (NamedTensor){trial->program->main->parameters.at[i]->name, trial->inputs.at[i]});
    ingot_tensors *inputs = public_tensors(named, label);
    ingot_tensors *weights = public_tensors(trial->weights, label);

    ingot_error error;
    ingot_module *module = NULL;
    ASSERT_OK(ingot_parse_relay(trial->text, &(ingot_parse_options){.params = weights}, &module, &error));
    ASSERT_OK(ingot_check(module, &options, inputs, &error));

    ingot_module_destroy(module);
    ingot_tensors_destroy(weights);
    ingot_tensors_destroy(inputs);
}
