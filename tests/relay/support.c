/* Every program that a test runs also goes through the printer and back, at each stage. */
#include "tests/relay/support.h"

#include "codegen/vm/lower.h"
#include "fuse/fuse.h"
#include "ir/interpret.h"
#include "ir/passes/simplify.h"
#include "ir/print/print.h"
#include "ir/support/writer.h"

#include <string.h>

enum { DYNAMIC_SIZE = 3 };

typedef enum PrintedStage { PARSED, FUSED, LOWERED } PrintedStage;

typedef struct Job {
    const char *text;
    PrintedStage stage;
    Program *program;
    const char *result;
} Job;

Context *context;
ReadOptions options;

void begin_test(void)
{
    context = context_create();
}

void end_test(void)
{
    context_destroy(context);
}

Tensor *counting(int rank, const int64_t *shape)
{
    Tensor *tensor = tensor_create(context, DTYPE_FLOAT32, rank, shape);
    for (int64_t i = 0; i < tensor_count(tensor); i++)
        ((float *)tensor->data)[i] = (float)(i + 1);
    return tensor;
}

static void read_job(Context *cx, void *argument)
{
    Job *job = argument;
    job->program = relay_read(cx, "model.relay", job->text, strlen(job->text), &options);
}

static void print_job(Context *cx, void *argument)
{
    Job *job = argument;
    read_job(cx, job);
    if (job->stage >= FUSED) {
        program_simplify(cx, job->program, true);
        program_fuse(cx, job->program, (FuseOptions){.mode = FUSE_FULL, .max_args = 120, .max_depth = 256});
    }
    if (job->stage >= LOWERED)
        program_lower(cx, job->program);
    job->result = program_print(cx, job->program);
}

static const Tensor *input_for(Context *cx, const Type *type)
{
    int64_t shape[RANK_LIMIT];
    for (int axis = 0; axis < type->shape.rank; axis++)
        shape[axis] = index_is_constant(type->shape.at[axis]) ? type->shape.at[axis]->constant : DYNAMIC_SIZE;
    Tensor *tensor = tensor_create(cx, type->dtype, type->shape.rank, shape);
    for (int64_t i = 0; i < tensor_count(tensor); i++)
        value_store(type->dtype, tensor->data, i, scalar_int(cx, type->dtype, i + 1)->constant);
    return tensor;
}

static void run_job(Context *cx, void *argument)
{
    Job *job = argument;
    read_job(cx, job);
    TensorList inputs = {0};
    for (int i = 0; i < job->program->main->parameters.count; i++)
        list_push(cx, &inputs, input_for(cx, job->program->main->parameters.at[i]->type));
    TensorList results = program_interpret(cx, job->program, inputs, NULL);

    Writer w = {.cx = cx};
    for (int i = 0; i < results.count; i++) {
        const Tensor *tensor = results.at[i];
        writer_add(&w, "%s", i ? "; " : "");
        for (int64_t k = 0; k < tensor_count(tensor); k++) {
            Value value = value_load(tensor->dtype, tensor->data, k);
            if (dtypes[tensor->dtype].is_float)
                writer_add(&w, "%s%g", k ? " " : "", value.real);
            else
                writer_add(&w, "%s%" PRId64, k ? " " : "", value.integer);
        }
    }
    job->result = writer_text(&w);
}

static Job finish(void (*work)(Context *cx, void *job), const char *text, PrintedStage stage)
{
    Job job = {.text = text, .stage = stage};
    cr_assert(context_try(context, work, &job), "%s\nin:\n%.4000s", context->error.message, text);
    return job;
}

Program *read_text(const char *text)
{
    return finish(read_job, text, PARSED).program;
}

static const char *printed_at(const char *text, PrintedStage stage)
{
    const char *first = finish(print_job, text, stage).result;
    ReadOptions applied = options;
    options = (ReadOptions){0};
    cr_expect_str_eq(finish(print_job, first, PARSED).result, first);
    options = applied;
    return first;
}

const char *printed(const char *text)
{
    return printed_at(text, PARSED);
}

const char *refusal(const char *text)
{
    Job job = {.text = text};
    cr_assert(!context_try(context, read_job, &job), "this was accepted:\n%.4000s", text);
    cr_expect_eq(context->error.status, INGOT_ERROR_MODEL, "%s", context->error.message);
    return arena_format(context, "%s", context->error.message);
}

const char *outputs(const char *text)
{
    const char *result = finish(run_job, text, PARSED).result;
    for (PrintedStage stage = PARSED; stage <= LOWERED; stage++) {
        const char *again = printed_at(text, stage);
        ReadOptions applied = options;
        options = (ReadOptions){0};
        cr_expect_str_eq(finish(run_job, again, PARSED).result, result, "other results from:\n%s", again);
        options = applied;
    }
    return result;
}

const char *repeated(const char *before, const char *middle, int count, const char *after)
{
    Writer w = {.cx = context};
    writer_add(&w, "%s", before);
    for (int turn = 0; turn < count; turn++)
        for (const char *at = middle; *at; at++)
            if (*at == '#' || *at == '$')
                writer_add(&w, "%d", turn + (*at == '$'));
            else
                writer_bytes(&w, at, 1);
    writer_add(&w, "%s", after);
    return writer_text(&w);
}
