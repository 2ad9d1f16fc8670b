/* The report as tables for a terminal. */
#include "driver/command/bench/report.h"
#include "driver/command/summary.h"

#include <inttypes.h>

enum { LABEL_WIDTH = 24 };

static void print_inputs(const Report *report)
{
    const ingot_tensors *inputs = report->inputs[0];
    printf("%s, for %s on %d thread%s\n", report->arguments->model, report->roofline.target, report->threads,
           report->threads == 1 ? "" : "s");
    for (int i = 0; i < ingot_tensors_count(inputs); i++) {
        printf("  ");
        print_type(ingot_tensors_name(inputs, i), &ingot_tensors_array(inputs)[i]);
        printf("\n");
    }
}

static void print_builds(const Report *report)
{
    printf("\n%-*s %10s", LABEL_WIDTH, "Compiling", "total");
    for (int step = 0; step < report->builds[0].step_count; step++)
        printf(" %12s", report->builds[0].steps[step].name);
    for (const Build *build = report->builds; build < report->builds + report->build_count; build++) {
        printf("\n%-*s %10s", LABEL_WIDTH, build_label(build).text, time_label(build->seconds).text);
        for (int step = 0; step < build->step_count; step++)
            printf(" %12s", time_label(build->steps[step].seconds).text);
    }
    printf("\n");
}

static void print_cases(const Report *report)
{
    const char *swept = report->arguments->sweep.name;
    int width = printf("\nRunning%s%s", swept ? ", by " : "", swept ? swept : "") - 1;
    printf("%*s %10s %12s %12s %12s %12s%s\n", width < LABEL_WIDTH ? LABEL_WIDTH - width : 0, "",
           "first call", "median", "minimum", "p99", "calls", report->build_count > 1 ? "        speed" : "");
    for (const Case *timed = report->cases; timed < report->cases + report->case_count; timed++) {
        printf("%-*s %10s %12s %12s %12s %12" PRId64, LABEL_WIDTH, case_label(report, timed).text,
               time_label(timed->first).text, time_label(timed->median).text, time_label(timed->minimum).text,
               time_label(timed->p99).text, timed->calls);
        if (report->build_count > 1)
            printf(" %11.2fx", report->cases[timed->point].median / timed->median);
        printf("\n");
    }
    printf("\nPeak memory, up to the first result: %.1f MB\n", 1e-6 * (double)report->peak_memory);
}

static void print_roofline(const ingot_roofline *roofline)
{
    printf("Roofline of one core: %.1f GFLOP/s", 1e-9 * roofline->flops_per_second);
    for (int i = 0; i < roofline->level_count; i++)
        printf("%s %s %.0f GB/s", i ? "," : ";", roofline->levels[i].name,
               1e-9 * roofline->levels[i].bytes_per_second);
    printf("\n");
}

static void print_kernel(const Report *report, int position)
{
    const ingot_kernel_cost *kernel = &report->kernels[position];
    Rates rates = kernel_rates(report, kernel);
    printf("%4d %9s %5.1f%% %8.1f %7.1f %5.0f%% %-8s %s", position, time_label(kernel->seconds).text,
           100 * rates.share, 1e-9 * rates.flops_per_second, 1e-9 * rates.bytes_per_second,
           100 * rates.nearness, rates.bound, kernel->operators);
    if (kernel->result[0])
        printf(" -> %s", kernel->result);
    if (kernel->repetitions != 1)
        printf(" (%" PRId64 " calls)", kernel->repetitions);
    printf("\n");
}

void report_print_text(const Report *report)
{
    print_inputs(report);
    print_builds(report);
    print_cases(report);
    print_roofline(&report->roofline);
    printf("\nKernels (%s): %s in all\n", case_label(report, report->cases).text,
           time_label(report->kernel_seconds).text);
    printf("%4s %9s %6s %8s %7s %-15s %s\n", "#", "time", "share", "GFLOP/s", "GB/s", "  of roofline",
           "operators");
    for (int i = 0; i < report->kernel_count; i++)
        print_kernel(report, i);
}
