/* What `ingot bench` measures, and the three ways to show it. All times are in seconds. */
#ifndef DRIVER_COMMAND_BENCH_REPORT_H
#define DRIVER_COMMAND_BENCH_REPORT_H

#include "driver/command/arguments.h"

#include <stdio.h>

enum { BUILD_LIMIT = 6, STEP_LIMIT = 16 };

typedef struct Step {
    const char *name;
    double seconds;
} Step;

/* One way to compile the model. */
typedef struct Build {
    ingot_options options;
    Step steps[STEP_LIMIT];
    int step_count;
    double seconds;
    ingot_model *model;
} Build;

/* A build at one value of the swept size. */
typedef struct Case {
    const Build *build;
    int point; /* a position in Sweep.sizes and in Report.inputs */
    ingot_context *context;
    double *samples;
    int64_t calls;
    double first, median, minimum, p99;
} Case;

typedef struct Report {
    const Arguments *arguments;
    int threads;
    ingot_tensors *inputs[SWEEP_LIMIT];
    int point_count;
    Build builds[BUILD_LIMIT];
    int build_count;
    Case cases[BUILD_LIMIT * SWEEP_LIMIT];
    int case_count;
    int64_t peak_memory; /* of the process, in bytes, up to the end of the first call */

    ingot_profile *profile; /* of the first case */
    const ingot_kernel_cost *kernels;
    int kernel_count;
    double kernel_seconds;
    ingot_roofline roofline;
} Report;

/* Fills in the inputs. */
ingot_status report_choose_inputs(Report *report, const ingot_module *module, const ingot_tensors *given,
                                  ingot_error *error);
/* Fills in the rest. Release the report whatever the status. */
ingot_status report_measure(Report *report, const ingot_module *module, ingot_error *error);
void report_release(Report *report);

void report_print_text(const Report *report);
ingot_status report_print_json(const Report *report, ingot_error *error);
void report_draw(const Report *report, FILE *stream);

/* ---- Figures that follow from the measurements ---- */

typedef struct Rates {
    double share; /* of the time in all kernels */
    double flops_per_second, bytes_per_second;
    const char *bound; /* "compute", or the level whose bandwidth is the limit */
    double nearness;   /* the time that the roofline allows, over the time taken */
} Rates;

Rates kernel_rates(const Report *report, const ingot_kernel_cost *kernel);

typedef struct Label {
    char text[96];
} Label;

const char *builder_name(const Build *build);
/* As in "libtcc, full". */
Label build_label(const Build *build);
/* As in "libtcc, full, 64", with the swept size if there is one. */
Label case_label(const Report *report, const Case *timed);
/* With three digits and a unit. */
Label time_label(double seconds);

#endif
