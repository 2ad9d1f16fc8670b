/* The list of passes, and the options that steer them. */
#include "driver/job.h"

#include "codegen/build/cc.h"
#include "codegen/build/source.h"
#include "codegen/build/tcc.h"
#include "codegen/build/weights.h"
#include "codegen/layout.h"
#include "codegen/vm/lower.h"
#include "driver/guard.h"
#include "driver/name.h"
#include "ir/passes/simplify.h"
#include "runtime/cpu.h"

#include <unistd.h>

enum { DEFAULT_MAX_ARGS = 120, DEFAULT_MAX_DEPTH = 256, THREAD_LIMIT = 1024 };

typedef struct Pass {
    const char *name;
    ingot_stage stage; /* the first that needs it */
    void (*run)(Job *job);
} Pass;

typedef struct Request {
    Job job;
    const Reading *reading;
    void (*body)(Job *job, void *argument);
    void *argument;
} Request;

static void simplify(Job *job)
{
    program_simplify(job->cx, job->program, job->options.fuse == INGOT_FUSE_FULL);
}

static void mark_joins(Job *job)
{
    if (job->options.fuse == INGOT_FUSE_FULL)
        program_mark_joins(job->cx, job->program);
}

static void fuse(Job *job)
{
    static const FuseMode modes[] = {
        [INGOT_FUSE_FULL] = FUSE_FULL, [INGOT_FUSE_RELAY] = FUSE_RELAY, [INGOT_FUSE_NONE] = FUSE_NONE};
    FuseOptions options = {modes[job->options.fuse], job->options.max_args, job->options.max_depth};
    job->refusals = program_fuse(job->cx, job->program, options);
    mark_joins(job);
}

static void lower(Job *job)
{
    program_choose_layouts(job->cx, job->program);
    mark_joins(job);
    program_lower(job->cx, job->program);
}

static void generate(Job *job)
{
    job->generated = program_generate(job->cx, job->program, job->target, job->options.name, job->generate);
    job->generated->model_file = job->module->source;
}

static const Pass passes[] = {
    {"simplify", INGOT_STAGE_SIMPLIFIED, simplify},
    {"fuse", INGOT_STAGE_FUSED, fuse},
    {"lower", INGOT_STAGE_VM, lower},
    {"generate", INGOT_STAGE_PLAN, generate},
};

const Target *target_of_option(Context *cx, const char *name)
{
    const Target *target = target_named(name ? name : "native");
    if (!target)
        fail_usage(cx,
                   "there is no target %s; choose native, x86-64, x86-64-v3[-vnni], x86-64-v4[-vnni], "
                   "aarch64[-dot] or portable",
                   name);
    return target;
}

void require_runnable(Context *cx, const Target *target)
{
    if (!cpu_supports(target->name))
        fail(cx, "this CPU cannot run code for the target %s", target->name);
}

void job_end_step(Job *job, const char *step)
{
    if (job->options.on_step)
        job->options.on_step(job->options.state, step, seconds_now() - job->step_start);
    job->step_start = seconds_now();
}

void job_advance(Job *job, ingot_stage stage)
{
    for (; job->passes_done < COUNT_OF(passes) && passes[job->passes_done].stage <= stage;
         job->passes_done++) {
        passes[job->passes_done].run(job);
        job_end_step(job, passes[job->passes_done].name);
    }
}

/* Profilers read the names of functions from the file that the code was mapped from. The weights' address
 * is part of the code, so the file serves this image alone. */
static void build_kept_code(Job *job, Image *image)
{
    Context *cx = job->cx;
    const char *path = arena_format(cx, "%s/%s-%d-%" PRIxPTR ".so", job->options.keep_code, job->options.name,
                                    getpid(), (uintptr_t)(1e9 * seconds_now()) ^ (uintptr_t)image);
    const char *weights = weights_at_address(cx, image->weights.at);
    Output *output = output_begin(cx, path, true);
    if (job->options.optimize)
        cc_build_code(cx, job->generated, job->options.cc, weights, output);
    else
        tcc_build_code(cx, job->generated, weights, output);
    output_commit(output);
    image_load(cx, image, path, job->options.name);
}

void **job_build_image(Job *job)
{
    Context *cx = job->cx;
    if (job->options.target)
        require_runnable(cx, job->target);
    job_advance(job, INGOT_STAGE_C);

    void **held = image_create(cx);
    Image *image = *held;
    image->weights = pages_map(job->generated->weights_size);
    if (!image->weights.at)
        fail(cx, "out of memory for %zu bytes of weights", job->generated->weights_size);
    if (job->options.keep_code)
        build_kept_code(job, image);
    else if (job->options.optimize)
        cc_build_image(cx, job->generated, job->options.cc, image);
    else
        tcc_build_image(cx, job->generated, image);
    job_end_step(job, "build");
    weights_fill(cx, job->generated, image->weights.at);
    job_end_step(job, "pack weights");
    return held;
}

static void settle_options(Job *job)
{
    Context *cx = job->cx;
    ingot_options *options = &job->options;
    if ((unsigned)options->fuse > INGOT_FUSE_NONE)
        fail_usage(cx, "there is no fusion mode %d", options->fuse);
    if (options->max_args < 0 || options->max_depth < 0)
        fail_usage(cx, "the limits on arguments and depth must be positive");
    if (options->threads < 0 || options->threads > THREAD_LIMIT)
        fail_usage(cx, "the number of threads must be from 1 to %d", THREAD_LIMIT);
    if (options->name && !name_is_identifier(options->name))
        fail_usage(cx, "the name '%s' is not a C identifier", options->name);
    job->target = target_of_option(cx, options->target);
    job->generate.invents_constants = options->invent_constants;

    options->max_args = options->max_args ? options->max_args : DEFAULT_MAX_ARGS;
    options->max_depth = options->max_depth ? options->max_depth : DEFAULT_MAX_DEPTH;
    options->threads = options->threads ? options->threads : 1;
    options->name = options->name ? options->name : "model";
}

static void begin(Context *cx, void *argument)
{
    Request *request = argument;
    Job *job = &request->job;
    job->step_start = seconds_now() - (request->reading ? request->reading->seconds : 0);
    settle_options(job);
    job->program = request->reading ? request->reading->program : module_read(cx, job->module);
    job_end_step(job, "read");
    request->body(job, request->argument);
}

ingot_status job_run(const ingot_module *module, const ingot_options *options,
                     void (*body)(Job *job, void *argument), void *argument, ingot_error *error)
{
    const Reading *reading = module_take_reading(module);
    Job job = {.cx = reading ? reading->cx : context_create(), .module = module};
    if (options)
        job.options = *options;
    Request request = {job, reading, body, argument};
    ingot_status status = guard(job.cx, begin, &request, error);
    if (!request.job.keeps_context)
        context_destroy(job.cx);
    return status;
}

void job_run_again(const Job *job, void (*body)(Job *job, void *argument), void *argument)
{
    if (job_run(job->module, &job->options, body, argument, &job->cx->error))
        fail_again(job->cx);
}
