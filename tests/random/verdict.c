/* Runs compiled samples between guard pages, and judges their results. */
#include "tests/random/verdict.h"

#include "driver/tensors.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { GUARD_BYTES = 1 << 20, JUNK = 0x7b };

typedef struct Mapping {
    char *start;
    size_t size;
} Mapping;

/* Inputs, and what should come of them. */
typedef struct Round {
    NamedTensors inputs;
    TensorList expected; /* none if the interpreter refuses the inputs */
    bool only_types;
} Round;

#define MUST(cx, call)      \
    do {                    \
        if (call)           \
            fail_again(cx); \
    } while (0)

static void release_tensors(void *tensors)
{
    ingot_tensors_destroy(tensors);
}

static void release_module(void *module)
{
    ingot_module_destroy(module);
}

static void release_model(void *model)
{
    ingot_model_destroy(model);
}

static void release_context(void *context)
{
    ingot_context_destroy(context);
}

static void release_mapping(void *mapping)
{
    munmap(((Mapping *)mapping)->start, ((Mapping *)mapping)->size);
}

const ingot_tensors *tensors_publish(Context *cx, NamedTensors named)
{
    ingot_tensors **tensors = (ingot_tensors **)context_defer(cx, release_tensors);
    MUST(cx, ingot_tensors_create(tensors, &cx->error));
    for (int i = 0; i < named.count; i++) {
        ingot_tensor view = tensor_view(named.at[i].tensor);
        MUST(cx, ingot_tensors_add(*tensors, named.at[i].name, &view, &cx->error));
    }
    return *tensors;
}

/* An input is a read-only copy. An output is full of junk. */
static ingot_tensor guarded(Context *cx, const Tensor *tensor, Placement placement, bool is_input)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), bytes = tensor_bytes(tensor),
           room = (bytes / page + 1) * page;
    Mapping *mapping = NEW(cx, Mapping);
    mapping->size = room + 2 * GUARD_BYTES;
    mapping->start = mmap(NULL, mapping->size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping->start == MAP_FAILED)
        fail(cx, "there is no memory for a guarded tensor");
    *context_defer(cx, release_mapping) = mapping;

    char *first = mapping->start + GUARD_BYTES;
    mprotect(first, room, PROT_READ | PROT_WRITE);
    memset(first, JUNK, room);
    ingot_tensor view = tensor_view(tensor);
    view.data = placement == AT_PAGE_START ? first : first + room - bytes - (placement == AT_ODD_ADDRESS);
    if (is_input) {
        memcpy(view.data, tensor->data, bytes);
        mprotect(first, room, PROT_READ);
    }
    return view;
}

/* The largest finite element, or 1 if that is more. */
static double scale_of(const Tensor *tensor)
{
    double scale = 1;
    for (int64_t i = 0, count = tensor_count(tensor); i < count; i++) {
        double size = fabs(value_load(tensor->dtype, tensor->data, i).real);
        scale = isfinite(size) && size > scale ? size : scale;
    }
    return scale;
}

static bool are_close(double a, double b, double slack)
{
    return a == b || fabs(a - b) <= slack || (isnan(a) && isnan(b));
}

static void compare(Context *cx, const Item *item, const Tensor *got, const Tensor *expected, bool only_types)
{
    DType dtype = expected->dtype;
    if (!tensors_have_one_type(got, expected))
        fail(cx, "%%%d is %s, but should be %s", item->number, tensor_type_text(cx, got),
             tensor_type_text(cx, expected));
    int64_t count = tensor_count(expected);
    if (only_types || !count || !memcmp(got->data, expected->data, tensor_bytes(got)))
        return;
    double slack = dtypes[dtype].is_float ? item->tolerance * scale_of(expected) : 0;
    for (int64_t i = 0; i < count; i++) {
        Value a = value_load(dtype, got->data, i), b = value_load(dtype, expected->data, i);
        if (dtypes[dtype].is_float && !are_close(a.real, b.real, slack))
            fail(cx, "element %" PRId64 " of %%%d is %.9g, but should be %.9g", i, item->number, a.real,
                 b.real);
        if (!dtypes[dtype].is_float && a.integer != b.integer)
            fail(cx, "element %" PRId64 " of %%%d is %" PRId64 ", but should be %" PRId64, i, item->number,
                 a.integer, b.integer);
    }
}

/* The most parameters of any kernel in the C text, without the fixed last one. */
static int most_parameters(Context *cx, const ingot_module *module, const ingot_options *options)
{
    static const char opening[] = " int fused_";
    char **source = (char **)context_defer(cx, free);
    MUST(cx, ingot_show(module, options, INGOT_STAGE_C, INGOT_FORMAT_TEXT, source, &cx->error));
    int most = 0;
    for (const char *at = strstr(*source, opening); at; at = strstr(at + 1, opening)) {
        int commas = 0;
        for (const char *letter = at; *letter != ')'; letter++)
            commas += *letter == ',';
        most = commas > most ? commas : most;
    }
    return most;
}

/* A limit that no grouping can meet is raised to the least that the compiler asks for. */
static void compile(Context *cx, const ingot_module *module, ingot_options options, ingot_model **model)
{
    static const char advice[] = "the least that would do is ";
    if (ingot_jit(module, &options, model, &cx->error)) {
        const char *least = strstr(cx->error.message, advice);
        if (!least)
            fail_again(cx);
        options.max_args = (int)strtol(least + strlen(advice), NULL, 10) - 1;
        if (ingot_jit(module, &options, model, &cx->error) == INGOT_OK)
            fail(cx, "%d arguments do, though more were asked for", options.max_args);
        options.max_args++;
        MUST(cx, ingot_jit(module, &options, model, &cx->error));
    }
    if (options.max_args && most_parameters(cx, module, &options) > options.max_args)
        fail(cx, "a kernel has more than %d arguments", options.max_args);
}

static void run(Context *cx, ingot_context *context, const Script *script, const Round *round,
                Placement placement, bool borrows_outputs)
{
    ingot_tensor *inputs = NEW_ARRAY(cx, ingot_tensor, script->inputs.count);
    ingot_tensor *outputs = NEW_ARRAY(cx, ingot_tensor, script->outputs.count);
    for (int i = 0; i < script->inputs.count; i++)
        inputs[i] = guarded(cx, round->inputs.at[i].tensor, placement, true);
    for (int i = 0; i < round->expected.count && !borrows_outputs; i++)
        outputs[i] = guarded(cx, round->expected.at[i], placement, false);
    /* Sizes that the interpreter refuses may pass where a rewrite has removed the operator that minds. */
    if (ingot_run(context, inputs, outputs, &cx->error) && round->expected.count)
        fail_again(cx);
    for (int i = 0; i < round->expected.count; i++)
        compare(cx, script->outputs.at[i], tensor_of_view(cx, &outputs[i]), round->expected.at[i],
                round->only_types);
}

/* Later runs meet what earlier ones left behind. */
static void try_setting(Context *cx, const Script *script, const ingot_module *module, const Round *written,
                        const Round *resized, const Setting *setting)
{
    void **model = context_defer(cx, release_model), **context = context_defer(cx, release_context);
    compile(cx, module, setting->options, (ingot_model **)model);
    MUST(cx, ingot_context_create(*model, setting->options.threads, (ingot_context **)context, &cx->error));
    run(cx, *context, script, written, setting->placement, false);
    cx->origin.node = "at the other sizes";
    if (resized->inputs.count)
        run(cx, *context, script, resized, setting->placement, false);
    cx->origin.node = NULL;
    run(cx, *context, script, written, setting->placement, true);
    context_release(context);
    context_release(model);
}

/* Each item was interpreted as it was written, one operator at a time and at fixed sizes. */
static Round round_as_written(Context *cx, const Script *script)
{
    Round round = {script->inputs};
    for (int i = 0; i < script->outputs.count; i++)
        list_push(cx, &round.expected, script->outputs.at[i]->tensor);
    return round;
}

/* Rounding was vetted only at the sizes as written, so elements count only if the whole program is exact. */
static Round round_resized(Context *cx, const Script *script, const ingot_module *module)
{
    Round round = {script->resized_inputs, .only_types = !script->is_exact};
    if (!round.inputs.count)
        return round;
    ingot_tensors **outputs = (ingot_tensors **)context_defer(cx, release_tensors);
    ingot_status status = ingot_interpret(module, NULL, INGOT_STAGE_PARSED, tensors_publish(cx, round.inputs),
                                          outputs, &cx->error);
    if (status == INGOT_ERROR_MODEL)
        return round;
    MUST(cx, status);
    for (int i = 0; i < script->outputs.count; i++)
        list_push(cx, &round.expected, (*outputs)->named.at[i].tensor);
    return round;
}

void sample_try(Context *cx, const Sample *sample, const Setting *settings, int setting_count)
{
    Script script = sample_script(cx, sample);
    ingot_parse_options options = {.params = tensors_publish(cx, script.weights)};
    ingot_module **module = (ingot_module **)context_defer(cx, release_module);
    MUST(cx, ingot_parse_relay(script.text, &options, module, &cx->error));
    Round written = round_as_written(cx, &script), resized = round_resized(cx, &script, *module);
    for (int i = 0; i < setting_count; i++)
        try_setting(cx, &script, *module, &written, &resized, &settings[i]);
}
