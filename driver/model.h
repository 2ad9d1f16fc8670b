/* Running a job's program once. The results last as long as the job. */
#ifndef DRIVER_MODEL_H
#define DRIVER_MODEL_H

#include "driver/job.h"
#include "ir/interpret.h"

struct ingot_context {
    const Image *image;
    void *state;
};

ingot_context *job_open_context(const Job *job, const Image *image);
/* Compiles it, and runs the code. */
TensorList job_execute(Job *job, TensorList inputs);

#endif
