/* Compiles each build and times each case. Cases take turns, so that a change in the machine's load or
 * clock falls on all alike. */
#include "driver/command/bench/report.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define USUAL_SECONDS 0.5
#define WARMING_SHARE 0.1
enum { ROUNDS = 5, CALLS_PER_ROUND_LIMIT = 50000, FUSE_MODES = 3 };

typedef struct Bench {
    Report *report;
    const ingot_module *module;
    ingot_tensor *outputs;
    int output_count;
    double seconds; /* for each case */
    bool shows_progress;
    ingot_error *error;
} Bench;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Each line takes the place of the one before. */
static void show_progress(const Bench *bench, const char *activity, int done, int total)
{
    if (bench->shows_progress)
        fprintf(stderr, total > 1 ? "\r\033[K%s, %d of %d" : "\r\033[K%s", activity, done + 1, total);
}

static void record_step(void *state, const char *name, double seconds)
{
    Build *build = state;
    if (build->step_count < STEP_LIMIT)
        build->steps[build->step_count++] = (Step){name, seconds};
    build->seconds += seconds;
}

/* The first build is the one that the options ask for. */
static void list_builds(Report *report)
{
    const Arguments *arguments = report->arguments;
    for (int builder = 0; builder < (arguments->compares_builders ? 2 : 1); builder++) {
        for (int mode = 0; mode < (arguments->compares_fusion ? FUSE_MODES : 1); mode++) {
            ingot_options options = arguments->options;
            options.optimize ^= builder;
            options.fuse = (options.fuse + mode) % FUSE_MODES;
            options.invent_constants = true;
            options.on_step = NULL;
            report->builds[report->build_count++].options = options;
        }
    }
}

static ingot_status call(const Bench *bench, const Case *timed, double *seconds)
{
    const ingot_tensor *inputs = ingot_tensors_array(bench->report->inputs[timed->point]);
    for (int i = 0; i < bench->output_count; i++)
        bench->outputs[i].data = NULL;
    double start = now();
    ingot_status status = ingot_run(timed->context, inputs, bench->outputs, bench->error);
    *seconds = now() - start;
    return status;
}

static ingot_status start_case(const Bench *bench, Case *timed)
{
    timed->samples = malloc(ROUNDS * CALLS_PER_ROUND_LIMIT * sizeof *timed->samples);
    if (!timed->samples)
        return command_fail(bench->error, INGOT_ERROR_MODEL, "out of memory");
    double start = now();
    if (ingot_context_create(timed->build->model, bench->report->threads, &timed->context, bench->error) ||
        call(bench, timed, &timed->first))
        return bench->error->status;
    timed->first = now() - start;
    return INGOT_OK;
}

static int64_t peak_memory(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    return (int64_t)usage.ru_maxrss << 10;
}

static ingot_status start_build(const Bench *bench, Build *build)
{
    Report *report = bench->report;
    ingot_options options = build->options;
    options.on_step = record_step;
    options.on_note = NULL;
    options.state = build;
    if (ingot_jit(bench->module, &options, &build->model, bench->error))
        return bench->error->status;
    for (int point = 0; point < report->point_count; point++) {
        Case *timed = &report->cases[report->case_count++];
        *timed = (Case){build, point};
        if (start_case(bench, timed))
            return bench->error->status;
        if (report->case_count == 1)
            report->peak_memory = peak_memory();
    }
    return INGOT_OK;
}

static ingot_status take_turn(const Bench *bench, Case *timed)
{
    double length = bench->seconds / ROUNDS;
    double start = now();
    do {
        if (call(bench, timed, &timed->samples[timed->calls]))
            return bench->error->status;
    } while (now() < start + WARMING_SHARE * length);

    int64_t limit = timed->calls + CALLS_PER_ROUND_LIMIT;
    do {
        if (call(bench, timed, &timed->samples[timed->calls++]))
            return bench->error->status;
    } while (now() < start + length && timed->calls < limit);
    return INGOT_OK;
}

static int by_time(const void *a, const void *b)
{
    double difference = *(const double *)a - *(const double *)b;
    return (difference > 0) - (difference < 0);
}

static void summarise(Case *timed)
{
    qsort(timed->samples, (size_t)timed->calls, sizeof *timed->samples, by_time);
    timed->minimum = timed->samples[0];
    timed->median = timed->samples[timed->calls / 2];
    timed->p99 = timed->samples[timed->calls * 99 / 100];
}

static ingot_status time_cases(const Bench *bench)
{
    Report *report = bench->report;
    for (int i = 0; i < report->build_count; i++) {
        show_progress(bench, "Compiling", i, report->build_count);
        if (start_build(bench, &report->builds[i]))
            return bench->error->status;
    }
    for (int turn = 0; turn < ROUNDS * report->case_count; turn++) {
        show_progress(bench, "Timing", turn, ROUNDS * report->case_count);
        if (take_turn(bench, &report->cases[turn % report->case_count]))
            return bench->error->status;
    }
    for (int i = 0; i < report->case_count; i++)
        summarise(&report->cases[i]);
    return INGOT_OK;
}

static ingot_status time_kernels(const Bench *bench)
{
    Report *report = bench->report;
    const ingot_options *options = &report->builds[0].options;
    show_progress(bench, "Timing each kernel", 0, 1);
    if (ingot_profile_create(bench->module, options, report->inputs[0], bench->seconds, &report->profile,
                             bench->error))
        return bench->error->status;
    report->kernels = ingot_profile_kernels(report->profile, &report->kernel_count);
    for (int i = 0; i < report->kernel_count; i++)
        report->kernel_seconds += report->kernels[i].seconds;
    show_progress(bench, "Measuring the roofline", 0, 1);
    return ingot_measure_roofline(options->target, &report->roofline, bench->error);
}

ingot_status report_measure(Report *report, const ingot_module *module, ingot_error *error)
{
    double seconds = report->arguments->seconds;
    Bench bench = {report, module, .seconds = seconds ? seconds : USUAL_SECONDS,
                   .shows_progress = isatty(STDERR_FILENO), .error = error};
    ingot_module_outputs(module, &bench.output_count);
    bench.outputs = calloc((size_t)bench.output_count + 1, sizeof *bench.outputs);
    if (!bench.outputs)
        return command_fail(error, INGOT_ERROR_MODEL, "out of memory");
    list_builds(report);
    ingot_status status = time_cases(&bench) ? error->status : time_kernels(&bench);
    show_progress(&bench, "", 0, 1);
    free(bench.outputs);
    return status;
}

void report_release(Report *report)
{
    ingot_profile_destroy(report->profile);
    for (int i = 0; i < report->case_count; i++) {
        ingot_context_destroy(report->cases[i].context);
        free(report->cases[i].samples);
    }
    for (int i = 0; i < report->build_count; i++)
        ingot_model_destroy(report->builds[i].model);
    for (int i = 0; i < report->point_count; i++)
        ingot_tensors_destroy(report->inputs[i]);
}
