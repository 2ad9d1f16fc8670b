/* Printing a stage of the compiler. */
#include "codegen/entry/plan_report.h"
#include "driver/guard.h"
#include "driver/job.h"
#include "fuse/report.h"
#include "ir/print/print.h"

#include <string.h>

typedef struct Request {
    ingot_stage stage;
    ingot_format format;
    char **text;
} Request;

static const char *fused_text(const Job *job, ingot_format format)
{
    Context *cx = job->cx;
    if (format == INGOT_FORMAT_JSON)
        return fusion_json(cx, job->program, job->refusals);
    if (format == INGOT_FORMAT_DOT)
        return fusion_dot(cx, job->program);
    /* The reasons go first, because a metadata section runs to the end of the text. */
    return arena_format(cx, "%s%s", fusion_reasons(cx, job->program, job->refusals),
                        program_print(cx, job->program));
}

static const char *stage_text(const Job *job, ingot_stage stage, ingot_format format)
{
    switch (stage) {
    case INGOT_STAGE_FUSED:
        return fused_text(job, format);
    case INGOT_STAGE_PLAN:
        return (format == INGOT_FORMAT_JSON ? plan_json : plan_text)(job->cx, job->generated->plan);
    case INGOT_STAGE_C:
        return job->generated->source;
    default:
        return program_print(job->cx, job->program);
    }
}

static void show(Job *job, void *argument)
{
    const Request *request = argument;
    ingot_stage stage = request->stage;
    if ((unsigned)stage > INGOT_STAGE_C || (unsigned)request->format > INGOT_FORMAT_DOT)
        fail_usage(job->cx, "there is no such stage or format");
    if (request->format == INGOT_FORMAT_JSON && stage != INGOT_STAGE_FUSED && stage != INGOT_STAGE_PLAN)
        fail_usage(job->cx, "only the stages fused and plan have a JSON form");
    if (request->format == INGOT_FORMAT_DOT && stage != INGOT_STAGE_FUSED)
        fail_usage(job->cx, "only the stage fused has a DOT form");

    job->generate.invents_constants = true;
    job_advance(job, stage);
    *request->text = strdup(stage_text(job, stage, request->format));
    if (!*request->text)
        fail(job->cx, "out of memory");
}

ingot_status ingot_show(const ingot_module *module, const ingot_options *options, ingot_stage stage,
                        ingot_format format, char **text, ingot_error *error)
{
    *text = NULL;
    return job_run(module, options, show, &(Request){stage, format, text}, error);
}
