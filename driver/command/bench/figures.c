/* Rates and labels that every form of the report shares. */
#include "driver/command/bench/report.h"

#include <inttypes.h>
#include <math.h>

static const ingot_level *nearest_level_holding(const Report *report, double bytes)
{
    const ingot_level *level = report->roofline.levels;
    while (level->size && (double)level->size * report->threads < bytes)
        level++;
    return level;
}

Rates kernel_rates(const Report *report, const ingot_kernel_cost *kernel)
{
    if (kernel->seconds <= 0)
        return (Rates){.bound = ""};
    const ingot_level *level = nearest_level_holding(report, kernel->bytes / (double)kernel->repetitions);
    double computing = kernel->flops / report->roofline.flops_per_second;
    double moving = kernel->bytes / level->bytes_per_second;
    return (Rates){.share = kernel->seconds / report->kernel_seconds,
                   .flops_per_second = kernel->flops / kernel->seconds,
                   .bytes_per_second = kernel->bytes / kernel->seconds,
                   .bound = computing > moving ? "compute" : level->name,
                   .nearness = fmax(computing, moving) / report->threads / kernel->seconds};
}

const char *builder_name(const Build *build)
{
    return build->options.optimize ? "-O" : "libtcc";
}

Label build_label(const Build *build)
{
    Label label;
    snprintf(label.text, sizeof label.text, "%s, %s", builder_name(build), fuse_names[build->options.fuse]);
    return label;
}

Label case_label(const Report *report, const Case *timed)
{
    const Sweep *sweep = &report->arguments->sweep;
    Label build = build_label(timed->build);
    if (!sweep->name)
        return build;
    Label label;
    snprintf(label.text, sizeof label.text, "%.32s, %" PRId64, build.text, sweep->sizes[timed->point]);
    return label;
}

Label time_label(double seconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double value = 1e9 * seconds;
    int unit = 0;
    for (; unit < 3 && value >= 999.5; unit++)
        value /= 1000;
    int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    Label label;
    snprintf(label.text, sizeof label.text, "%.*f %s", decimals, value, units[unit]);
    return label;
}
