/* Compiled models in this process, and their contexts. A model is an Image under a public name. */
#include "driver/model.h"

#include "driver/guard.h"
#include "driver/name.h"
#include "driver/tensors.h"

#include <stdlib.h>

typedef void *CreateEntry(int threads);
typedef int RunEntry(void *state, const ingot_tensor *inputs, ingot_tensor *outputs);
typedef const char *ErrorEntry(const void *state);
typedef const char *SignatureEntry(void);
typedef void DestroyEntry(void *state);

typedef struct Request {
    const char *path, *name;
    ingot_model **model;
} Request;

static ingot_model *take(void **image)
{
    ingot_model *model = *image;
    *image = NULL;
    return model;
}

static void jit(Job *job, void *model)
{
    *(ingot_model **)model = take(job_build_image(job));
}

ingot_status ingot_jit(const ingot_module *module, const ingot_options *options, ingot_model **model,
                       ingot_error *error)
{
    *model = NULL;
    return job_run(module, options, jit, model, error);
}

static void load(Context *cx, void *argument)
{
    const Request *request = argument;
    void **image = image_create(cx);
    image_load(cx, *image, request->path, request->name ? request->name : name_of_path(cx, request->path));
    *request->model = take(image);
}

ingot_status ingot_load(const char *path, const char *name, ingot_model **model, ingot_error *error)
{
    *model = NULL;
    return guard_briefly(load, &(Request){path, name, model}, error);
}

void ingot_model_destroy(ingot_model *model)
{
    image_destroy((Image *)model);
}

const char *ingot_model_signature(const ingot_model *model)
{
    return ((SignatureEntry *)((const Image *)model)->entries[ENTRY_SIGNATURE])();
}

static ingot_status report_from(const Image *image, const void *state, ingot_error *error)
{
    return report(error, INGOT_ERROR_MODEL, ((ErrorEntry *)image->entries[ENTRY_ERROR])(state));
}

ingot_status ingot_context_create(const ingot_model *model, int threads, ingot_context **context,
                                  ingot_error *error)
{
    const Image *image = (const Image *)model;
    *context = malloc(sizeof **context);
    if (!*context)
        return report(error, INGOT_ERROR_MODEL, "out of memory");
    **context = (ingot_context){image, ((CreateEntry *)image->entries[ENTRY_CREATE])(threads)};
    if ((*context)->state)
        return INGOT_OK;
    free(*context);
    *context = NULL;
    return report_from(image, NULL, error);
}

void ingot_context_destroy(ingot_context *context)
{
    if (context)
        ((DestroyEntry *)context->image->entries[ENTRY_DESTROY])(context->state);
    free(context);
}

static ingot_status enter(ingot_context *context, Entry entry, const ingot_tensor *inputs,
                          ingot_tensor *outputs, ingot_error *error)
{
    if (((RunEntry *)context->image->entries[entry])(context->state, inputs, outputs) == 0)
        return INGOT_OK;
    return report_from(context->image, context->state, error);
}

ingot_status ingot_run(ingot_context *context, const ingot_tensor *inputs, ingot_tensor *outputs,
                       ingot_error *error)
{
    return enter(context, ENTRY_RUN, inputs, outputs, error);
}

ingot_status ingot_output_shapes(ingot_context *context, const ingot_tensor *inputs, ingot_tensor *outputs,
                                 ingot_error *error)
{
    return enter(context, ENTRY_SHAPES, inputs, outputs, error);
}

static void release_context(void *context)
{
    ingot_context_destroy(context);
}

ingot_context *job_open_context(const Job *job, const Image *image)
{
    Context *cx = job->cx;
    void **held = context_defer(cx, release_context);
    ingot_context *context;
    if (ingot_context_create((const ingot_model *)image, job->options.threads, &context, &cx->error))
        fail_again(cx);
    return *held = context;
}

TensorList job_execute(Job *job, TensorList inputs)
{
    Context *cx = job->cx;
    int output_count = type_tensors(cx, job->program->main->result->type).count;
    ingot_tensor *given = NEW_ARRAY(cx, ingot_tensor, inputs.count);
    ingot_tensor *taken = NEW_ARRAY(cx, ingot_tensor, output_count);
    for (int i = 0; i < inputs.count; i++)
        given[i] = tensor_view(inputs.at[i]);

    ingot_context *context = job_open_context(job, *job_build_image(job));
    if (ingot_run(context, given, taken, &cx->error))
        fail_again(cx);
    job_end_step(job, "run");

    TensorList outputs = {0};
    for (int i = 0; i < output_count; i++)
        list_push(cx, &outputs, tensor_of_view(cx, &taken[i]));
    return outputs;
}
