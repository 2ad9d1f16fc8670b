/* Writing a compiled model and its header. */
#include "codegen/build/cc.h"
#include "codegen/build/source.h"
#include "codegen/build/tcc.h"
#include "codegen/build/weights_file.h"
#include "driver/guard.h"
#include "driver/job.h"
#include "driver/name.h"

#include <string.h>

typedef enum Artefact { ARTEFACT_SHARED_OBJECT, ARTEFACT_ARCHIVE, ARTEFACT_SOURCE, ARTEFACT_COUNT } Artefact;

typedef struct Request {
    const char *path;
    bool has_name;
} Request;

static Artefact artefact_of(Context *cx, const char *path)
{
    static const char *const suffixes[ARTEFACT_COUNT] = {".so", ".a", ".c"};
    const char *suffix = strrchr(path, '.');
    for (Artefact artefact = 0; suffix && artefact < ARTEFACT_COUNT; artefact++)
        if (strcmp(suffix, suffixes[artefact]) == 0)
            return artefact;
    fail_usage(cx, "%s: the output's name must end in .so, .a or .c", path);
}

static const char *with_suffix(Context *cx, const char *path, const char *suffix)
{
    return arena_format(cx, "%.*s%s", (int)(strrchr(path, '.') - path), path, suffix);
}

static void build(const Job *job, Artefact artefact, Output *output)
{
    if (artefact == ARTEFACT_SOURCE)
        source_write_standalone(job->cx, job->generated, output);
    else if (artefact == ARTEFACT_ARCHIVE)
        cc_build_archive(job->cx, job->generated, job->options.cc, output);
    else if (job->options.optimize)
        cc_build_shared_object(job->cx, job->generated, job->options.cc, output);
    else
        tcc_build_shared_object(job->cx, job->generated, output);
}

static void note(const Job *job, const char *text)
{
    if (job->options.on_note)
        job->options.on_note(job->options.state, text);
}

static void write_model(Job *job, void *argument)
{
    Context *cx = job->cx;
    const Request *request = argument;
    const char *path = request->path;
    Artefact artefact = artefact_of(cx, path);
    if (!request->has_name)
        job->options.name = name_of_path(cx, path);
    if (artefact == ARTEFACT_SOURCE && !job->options.target)
        job->target = target_named("portable");

    /* No file appears until all are whole. */
    const char *weights_path = with_suffix(cx, path, ".weights");
    Output *output = output_begin(cx, path, artefact == ARTEFACT_SHARED_OBJECT);
    Output *header = output_begin(cx, with_suffix(cx, path, ".h"), false);
    Output *weights = job->options.separate_weights ? output_begin(cx, weights_path, false) : NULL;
    job_advance(job, INGOT_STAGE_C);
    if (weights)
        job->generated = weights_set_apart(cx, job->generated, basename(weights_path), weights);
    build(job, artefact, output);
    output_write(header, job->generated->header, strlen(job->generated->header));
    if (weights)
        output_commit(weights);
    output_commit(output);
    output_commit(header);
    job_end_step(job, "build");

    note(job, arena_format(cx, "wrote %s and its header for the target %s", path, job->target->name));
    if (job->generated->why_it_allocates)
        note(job, arena_format(cx, "a run may allocate memory: %s", job->generated->why_it_allocates));
}

ingot_status ingot_write(const ingot_module *module, const ingot_options *options, const char *path,
                         ingot_error *error)
{
    return job_run(module, options, write_model, &(Request){path, options && options->name}, error);
}
