/* Running a module once on named inputs, compiled or interpreted. */
#include "driver/guard.h"
#include "driver/inputs.h"
#include "driver/model.h"
#include "driver/tensors.h"

typedef struct Request {
    const ingot_tensors *inputs;
    ingot_tensors **outputs;
    ingot_stage stage;
} Request;

static ingot_tensors *copy_outputs(const Job *job, TensorList outputs)
{
    NamedTensors named = {0};
    for (int i = 0; i < outputs.count; i++)
        list_push(job->cx, &named, (NamedTensor){job->module->outputs.at[i].name, outputs.at[i]});
    return tensors_copy(job->cx, named);
}

static void evaluate(Job *job, void *argument)
{
    const Request *request = argument;
    *request->outputs =
        copy_outputs(job, job_execute(job, inputs_bind(job->cx, job->module, request->inputs)));
}

ingot_status ingot_evaluate(const ingot_module *module, const ingot_options *options,
                            const ingot_tensors *inputs, ingot_tensors **outputs, ingot_error *error)
{
    *outputs = NULL;
    return job_run(module, options, evaluate, &(Request){.inputs = inputs, .outputs = outputs}, error);
}

static void interpret(Job *job, void *argument)
{
    const Request *request = argument;
    if ((unsigned)request->stage > INGOT_STAGE_VM)
        fail_usage(job->cx, "the interpreter runs only the stages parsed, simplified, fused and vm");
    TensorList inputs = inputs_bind(job->cx, job->module, request->inputs);
    job_advance(job, request->stage);
    TensorList outputs = program_interpret(job->cx, job->program, inputs, NULL);
    job_end_step(job, "interpret");
    *request->outputs = copy_outputs(job, outputs);
}

ingot_status ingot_interpret(const ingot_module *module, const ingot_options *options, ingot_stage stage,
                             const ingot_tensors *inputs, ingot_tensors **outputs, ingot_error *error)
{
    *outputs = NULL;
    return job_run(module, options, interpret, &(Request){inputs, outputs, stage}, error);
}
