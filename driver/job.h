/* One trip of a module through the compiler. */
#ifndef DRIVER_JOB_H
#define DRIVER_JOB_H

#include "codegen/build/image.h"
#include "codegen/generate.h"
#include "driver/module.h"
#include "fuse/fuse.h"

typedef struct Job {
    Context *cx;
    const ingot_module *module;
    ingot_options options; /* with the defaults filled in */
    const Target *target;
    GenerateOptions generate;

    Program *program;
    Refusals refusals;
    Generated *generated;
    int passes_done;
    double step_start;
    bool keeps_context; /* the body has handed it to an object that will destroy it */
} Job;

/* Runs body on a job whose program has been read, and ends the job. */
ingot_status job_run(const ingot_module *module, const ingot_options *options,
                     void (*body)(Job *job, void *argument), void *argument, ingot_error *error);
/* The same within another job, with the same options. A failure becomes that job's. */
void job_run_again(const Job *job, void (*body)(Job *job, void *argument), void *argument);

/* NULL means native. */
const Target *target_of_option(Context *cx, const char *name);
void require_runnable(Context *cx, const Target *target);

/* Runs the passes that are still missing for a stage. */
void job_advance(Job *job, ingot_stage stage);
/* Reports the time since the last step ended. */
void job_end_step(Job *job, const char *step);
/* Runs all passes and builds the code in memory. The image is held as by image_create. */
void **job_build_image(Job *job);

#endif
