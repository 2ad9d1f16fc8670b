/* Times each kernel while the whole model runs, so that it meets its real buffers in the caches' real state.
 *
 * A kernel is called through libffi. The same call of an empty function measures what that and the clock
 * cost, which is taken off. */
#include "driver/guard.h"
#include "driver/inputs.h"
#include "driver/kernels.h"
#include "driver/model.h"
#include "driver/tensors.h"
#include "ir/evaluate.h"
#include "runtime/model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_RUNS = 3, RUN_LIMIT = 501 };

struct ingot_profile {
    int count;
    ingot_kernel_cost kernels[]; /* their texts follow them */
};

typedef struct Watched {
    const KernelCall *call;
    Function function;
    ffi_cif signature;
    ModelArgument *arguments; /* those of the latest call */
    int64_t repetitions;      /* in the latest run */
    double *seconds;          /* for each run */
} Watched;

typedef struct Watch {
    Watched *kernels;
    int count, run;
} Watch;

typedef struct Request {
    const ingot_tensors *inputs;
    double seconds;
    ingot_profile **profile;
} Request;

static void do_nothing(void)
{
}

/* Threads call it at once, each with its own work. */
static int call_by_signature(const ModelArgument *target, const Work *work)
{
    Watched *watched = target->pointer;
    unsigned last = watched->signature.nargs - 1;
    void *addresses[last + 1];
    for (unsigned i = 0; i < last; i++)
        addresses[i] = &watched->arguments[i];
    addresses[last] = &work;
    ffi_sarg failed_check;
    ffi_call(&watched->signature, watched->function, &failed_check, addresses);
    return (int)failed_check;
}

static double time_of_empty_call(const Watched *watched)
{
    Watched empty = *watched;
    empty.function = do_nothing;
    double least = INFINITY;
    for (int i = 0; i < 2; i++) {
        double start = seconds_now();
        call_by_signature(&(ModelArgument){&empty}, NULL);
        least = fmin(least, seconds_now() - start);
    }
    return least;
}

static int observe(void *user, int number, Model *model, const ModelCall *call,
                   int (*launch)(Model *model, const ModelCall *call))
{
    const Watch *watch = user;
    Watched *watched = &watch->kernels[number];
    memcpy(watched->arguments, call->arguments, (watched->signature.nargs - 1) * sizeof(ModelArgument));
    ModelCall by_signature = {call_by_signature, call->phase_count, call->effort, &(ModelArgument){watched}};

    double overhead = time_of_empty_call(watched);
    double start = seconds_now();
    int status = launch(model, &by_signature);
    watched->seconds[watch->run] += fmax(seconds_now() - start - overhead, 0);
    watched->repetitions++;
    return status;
}

static Watch *begin_watch(Context *cx, const Generated *generated, const Function *functions)
{
    Watch *watch = NEW(cx, Watch);
    *watch = (Watch){NEW_ARRAY(cx, Watched, generated->calls.count), generated->calls.count};
    for (int i = 0; i < watch->count; i++) {
        const KernelCall *call = &generated->calls.at[i];
        ffi_cif signature = kernel_signature(cx, call->kernel);
        watch->kernels[i] =
            (Watched){call, functions[i], signature, NEW_ARRAY(cx, ModelArgument, signature.nargs),
                      .seconds = NEW_ARRAY(cx, double, RUN_LIMIT)};
    }
    return watch;
}

static void run_for(const Job *job, ingot_context *context, Watch *watch, const Request *request)
{
    Context *cx = job->cx;
    TensorList bound = inputs_bind(cx, job->module, request->inputs);
    ingot_tensor *inputs = NEW_ARRAY(cx, ingot_tensor, bound.count);
    ingot_tensor *outputs = NEW_ARRAY(cx, ingot_tensor, job->module->outputs.count);
    for (int i = 0; i < bound.count; i++)
        inputs[i] = tensor_view(bound.at[i]);

    double end = seconds_now() + request->seconds;
    for (; watch->run < LEAST_RUNS || (watch->run < RUN_LIMIT && seconds_now() < end); watch->run++) {
        for (int i = 0; i < watch->count; i++)
            watch->kernels[i].repetitions = 0;
        for (int i = 0; i < job->module->outputs.count; i++)
            outputs[i].data = NULL;
        if (ingot_run(context, inputs, outputs, &cx->error))
            fail_again(cx);
    }
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double bytes_of(Evaluator *e, const Type *type, double most_elements)
{
    double count = (double)tensor_count(evaluate_shape(e, type->dtype, type->shape));
    return fmin(count, most_elements) * dtypes[type->dtype].size;
}

/* A gather reads little of its table, so an input counts for no more elements than there are operations. */
static double bytes_moved(Evaluator *e, const Kernel *kernel, double flops)
{
    double bytes = 0;
    for (int i = 0; i < kernel->inputs.count; i++)
        if (kernel->packings[i])
            bytes += (double)kernel->packings[i]->size;
        else if (kernel->reads[i])
            bytes += bytes_of(e, kernel->inputs.at[i], flops);
    for (int i = 0; i < kernel->outputs.count; i++)
        bytes += bytes_of(e, kernel->outputs.at[i], INFINITY);
    return bytes;
}

/* Where sizes change in a loop, the last repetition stands for all. */
static ingot_kernel_cost cost_of(Context *cx, const Watched *watched, int runs)
{
    const Kernel *kernel = watched->call->kernel;
    ingot_kernel_cost cost = {watched->call->name, kernel->operators, "", watched->repetitions};
    if (!watched->repetitions)
        return cost;
    Evaluator e = {.cx = cx};
    const ModelArgument *sizes = watched->arguments + kernel->inputs.count + kernel->outputs.count;
    for (int i = 0; i < kernel->sizes.count; i++)
        evaluator_set_size(&e, kernel->sizes.at[i], sizes[i].size);
    double flops = (double)evaluate_index(&e, kernel->flops);
    if (kernel->outputs.count)
        cost.result = tensor_type_text(
            cx, evaluate_shape(&e, kernel->outputs.at[0]->dtype, kernel->outputs.at[0]->shape));

    qsort(watched->seconds, (size_t)runs, sizeof(double), by_value);
    cost.seconds = watched->seconds[runs / 2];
    cost.flops = flops * (double)watched->repetitions;
    cost.bytes = bytes_moved(&e, kernel, flops) * (double)watched->repetitions;
    return cost;
}

static const char *append_text(char **end, const char *text)
{
    const char *copy = *end;
    *end = stpcpy(*end, text) + 1;
    return copy;
}

/* One block, so that the code and the weights can go. */
static ingot_profile *copy_costs(Context *cx, const ingot_kernel_cost *costs, int count)
{
    size_t size = sizeof(ingot_profile);
    for (int i = 0; i < count; i++)
        size += sizeof *costs + strlen(costs[i].name) + 1 + strlen(costs[i].operators) + 1 +
                strlen(costs[i].result) + 1;
    ingot_profile *profile = malloc(size);
    if (!profile)
        fail(cx, "out of memory");
    profile->count = count;
    char *texts = (char *)&profile->kernels[count];
    for (int i = 0; i < count; i++) {
        profile->kernels[i] = costs[i];
        profile->kernels[i].name = append_text(&texts, costs[i].name);
        profile->kernels[i].operators = append_text(&texts, costs[i].operators);
        profile->kernels[i].result = append_text(&texts, costs[i].result);
    }
    return profile;
}

static void create(Job *job, void *argument)
{
    Context *cx = job->cx;
    const Request *request = argument;
    job->generate.is_observed = true;
    KernelImage built = job_build_kernels(job);
    Watch *watch = begin_watch(cx, job->generated, built.functions);
    ingot_context *context = job_open_context(job, built.image);
    ((Model *)context->state)->observer = (ModelObserver){observe, watch};
    run_for(job, context, watch, request);

    ingot_kernel_cost *costs = NEW_ARRAY(cx, ingot_kernel_cost, watch->count);
    for (int i = 0; i < watch->count; i++)
        costs[i] = cost_of(cx, &watch->kernels[i], watch->run);
    *request->profile = copy_costs(cx, costs, watch->count);
}

ingot_status ingot_profile_create(const ingot_module *module, const ingot_options *options,
                                  const ingot_tensors *inputs, double seconds, ingot_profile **profile,
                                  ingot_error *error)
{
    *profile = NULL;
    return job_run(module, options, create, &(Request){inputs, seconds, profile}, error);
}

void ingot_profile_destroy(ingot_profile *profile)
{
    free(profile);
}

const ingot_kernel_cost *ingot_profile_kernels(const ingot_profile *profile, int *count)
{
    *count = profile->count;
    return profile->kernels;
}
