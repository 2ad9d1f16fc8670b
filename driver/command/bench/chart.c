/* The report as one SVG picture: the roofline, the slowest kernels and the cases. It has no script and
 * refers to no other file. */
#include "driver/command/bench/report.h"

#include <locale.h>
#include <math.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

enum { WIDTH = 900, MARGIN = 24, PLOT_LEFT = 80, PLOT_TOP = 96, PLOT_WIDTH = 780, PLOT_HEIGHT = 340 };
enum { BARS_TOP = PLOT_TOP + PLOT_HEIGHT + 80, BAR_LEFT = 400, BAR_WIDTH = 360, ROW = 20, HEADING = 48 };
enum { KERNEL_BARS = 16, NUMBER_SPACING = 28, LABEL_LIMIT = 52, TITLE_LIMIT = 90 };

static const char style[] = "text{font:12px sans-serif;fill:#222}.heading{font-size:15px;font-weight:bold}"
                            ".end{text-anchor:end}.middle{text-anchor:middle}.grid{stroke:#e4e4e4}"
                            ".roof{fill:none;stroke:#555;stroke-width:1.5}.compute{fill:#2a6fb0}"
                            ".traffic{fill:#d9822b}.case{fill:#667}circle{fill-opacity:.65;stroke:#fff}";

/* A logarithmic axis, from one power of ten to another. */
typedef struct Axis {
    int low, high;
} Axis;

typedef struct Dot {
    double x, y, radius;
} Dot;

typedef struct Chart {
    const Report *report;
    FILE *out;
    Axis intensity, rate; /* in FLOP per byte, and in GFLOP/s */
    double peak;          /* in GFLOP/s, of all the threads */
    int slowest[KERNEL_BARS];
    int bar_count;
} Chart;

/* What XML cannot hold, such as a control character or a byte that is not UTF-8, becomes U+FFFD. */
static void put_text(FILE *out, const char *text, size_t limit)
{
    for (size_t count = 0, left = strlen(text); left; count++) {
        if (count == limit) {
            fputs("&#8230;", out);
            return;
        }
        wchar_t character;
        size_t length = mbrtowc(&character, text, left, &(mbstate_t){0});
        bool is_valid = length <= left;
        length = is_valid ? length : 1;
        if (!is_valid || !iswprint((wint_t)character))
            character = L'\uFFFD';
        fprintf(out, character > '~' || strchr("<>&\"'", character) ? "&#%d;" : "%c", (int)character);
        text += length;
        left -= length;
    }
}

static void put_label(const Chart *chart, double x, double y, const char *class, const char *text)
{
    fprintf(chart->out, "<text x=\"%.1f\" y=\"%.1f\" class=\"%s\">", x, y, class);
    put_text(chart->out, text, TITLE_LIMIT);
    fputs("</text>\n", chart->out);
}

static double along(Axis axis, double value)
{
    return fmin(fmax((log10(value) - axis.low) / (axis.high - axis.low), 0), 1);
}

static double x_of(const Chart *chart, double intensity)
{
    return PLOT_LEFT + PLOT_WIDTH * along(chart->intensity, intensity);
}

static double y_of(const Chart *chart, double rate)
{
    return PLOT_TOP + PLOT_HEIGHT * (1 - along(chart->rate, rate));
}

static void widen(Axis *axis, double value)
{
    axis->low = (int)fmin(axis->low, floor(log10(value)));
    axis->high = (int)fmax(axis->high, ceil(log10(value)));
}

static bool is_plotted(const ingot_kernel_cost *kernel)
{
    return kernel->seconds > 0 && kernel->flops > 0 && kernel->bytes > 0;
}

static void add_if_slow(Chart *chart, int position)
{
    const ingot_kernel_cost *kernels = chart->report->kernels;
    int at = chart->bar_count;
    if (chart->bar_count < KERNEL_BARS)
        chart->bar_count++;
    for (; at > 0 && kernels[chart->slowest[at - 1]].seconds < kernels[position].seconds; at--)
        if (at < KERNEL_BARS)
            chart->slowest[at] = chart->slowest[at - 1];
    if (at < KERNEL_BARS)
        chart->slowest[at] = position;
}

static Chart lay_out(const Report *report, FILE *out)
{
    Chart chart = {report, out, {-2, 2}, {0, 1}, 1e-9 * report->roofline.flops_per_second * report->threads};
    widen(&chart.rate, 1.5 * chart.peak);
    for (int i = 0; i < report->kernel_count; i++) {
        const ingot_kernel_cost *kernel = &report->kernels[i];
        add_if_slow(&chart, i);
        if (is_plotted(kernel)) {
            widen(&chart.intensity, kernel->flops / kernel->bytes);
            widen(&chart.rate, 1e-9 * kernel->flops / kernel->seconds);
        }
    }
    return chart;
}

static void draw_grid(const Chart *chart)
{
    FILE *out = chart->out;
    for (int power = chart->intensity.low; power <= chart->intensity.high; power++) {
        double x = x_of(chart, exp10(power));
        fprintf(out, "<path class=\"grid\" d=\"M%.1f %dv%d\"/>", x, PLOT_TOP, PLOT_HEIGHT);
        fprintf(out, "<text x=\"%.1f\" y=\"%d\" class=\"middle\">%g</text>\n", x, PLOT_TOP + PLOT_HEIGHT + 16,
                exp10(power));
    }
    for (int power = chart->rate.low; power <= chart->rate.high; power++) {
        double y = y_of(chart, exp10(power));
        fprintf(out, "<path class=\"grid\" d=\"M%d %.1fh%d\"/>", PLOT_LEFT, y, PLOT_WIDTH);
        fprintf(out, "<text x=\"%d\" y=\"%.1f\" class=\"end\">%g</text>\n", PLOT_LEFT - 6, y + 4,
                exp10(power));
    }
    put_label(chart, MARGIN, PLOT_TOP - 14, "", "GFLOP/s");
    put_label(chart, PLOT_LEFT + PLOT_WIDTH / 2.0, PLOT_TOP + PLOT_HEIGHT + 34, "middle", "FLOP per byte");
}

static void draw_roof(const Chart *chart, const ingot_level *level)
{
    double bandwidth = 1e-9 * level->bytes_per_second * chart->report->threads;
    double start = fmax(exp10(chart->intensity.low), exp10(chart->rate.low) / bandwidth);
    double x = x_of(chart, start);
    double y = y_of(chart, start * bandwidth);
    double ridge_x = x_of(chart, chart->peak / bandwidth);
    double ridge_y = y_of(chart, chart->peak);
    fprintf(chart->out, "<path class=\"roof\" d=\"M%.1f %.1fL%.1f %.1fH%d\"/>", x, y, ridge_x, ridge_y,
            PLOT_LEFT + PLOT_WIDTH);
    /* Levels can lie close together, so each label is further along than the last. */
    double offset = 12 + 84 * (double)(level->size ? level - chart->report->roofline.levels : 0);
    fprintf(chart->out,
            "<text transform=\"translate(%.1f %.1f) rotate(%.1f)\" x=\"%.0f\" y=\"-3\">%s %.0f GB/s</text>\n",
            x, y, atan2(ridge_y - y, ridge_x - x) * 180 / M_PI, offset, level->name, bandwidth);
}

static const char *class_of(Rates rates)
{
    return strcmp(rates.bound, "compute") == 0 ? "compute" : "traffic";
}

static Dot dot_of(const Chart *chart, const ingot_kernel_cost *kernel)
{
    Rates rates = kernel_rates(chart->report, kernel);
    return (Dot){x_of(chart, kernel->flops / kernel->bytes), y_of(chart, 1e-9 * rates.flops_per_second),
                 3 + 12 * sqrt(rates.share)};
}

static void draw_dot(const Chart *chart, int position)
{
    const ingot_kernel_cost *kernel = &chart->report->kernels[position];
    Rates rates = kernel_rates(chart->report, kernel);
    Dot dot = dot_of(chart, kernel);
    fprintf(chart->out,
            "<circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\"><title>%d: ", class_of(rates), dot.x,
            dot.y, dot.radius, position);
    put_text(chart->out, kernel->operators, SIZE_MAX);
    fprintf(chart->out, "; %s, %.0f%% of the roofline</title></circle>\n", time_label(kernel->seconds).text,
            100 * rates.nearness);
}

/* Slower kernels come first, and a number that would cover an earlier one is left out. */
static void number_dots(const Chart *chart)
{
    Dot numbered[KERNEL_BARS];
    int count = 0;
    for (int rank = 0; rank < chart->bar_count; rank++) {
        const ingot_kernel_cost *kernel = &chart->report->kernels[chart->slowest[rank]];
        if (!is_plotted(kernel))
            continue;
        Dot dot = dot_of(chart, kernel);
        bool is_clear = true;
        for (int i = 0; i < count; i++)
            is_clear &= hypot(dot.x - numbered[i].x, dot.y - numbered[i].y) > NUMBER_SPACING;
        if (!is_clear)
            continue;
        numbered[count++] = dot;
        fprintf(chart->out, "<text x=\"%.1f\" y=\"%.1f\" class=\"middle\">%d</text>\n", dot.x,
                dot.y + dot.radius + 12, chart->slowest[rank]);
    }
}

static void draw_roofline(const Chart *chart)
{
    const Report *report = chart->report;
    draw_grid(chart);
    for (int i = 0; i < report->roofline.level_count; i++)
        draw_roof(chart, &report->roofline.levels[i]);
    fprintf(chart->out, "<text x=\"%d\" y=\"%.1f\" class=\"end\">%.0f GFLOP/s</text>\n",
            PLOT_LEFT + PLOT_WIDTH, y_of(chart, chart->peak) - 5, chart->peak);
    for (int i = 0; i < report->kernel_count; i++)
        if (is_plotted(&report->kernels[i]))
            draw_dot(chart, i);
    number_dots(chart);
}

/* The caller adds to the text at the bar's end, and closes it. */
static void begin_bar(const Chart *chart, int y, const char *class, const char *label, double seconds,
                      double longest)
{
    double length = longest > 0 ? BAR_WIDTH * seconds / longest : 0;
    fprintf(chart->out, "<text x=\"%d\" y=\"%d\">", MARGIN + 32, y);
    put_text(chart->out, label, LABEL_LIMIT);
    fprintf(chart->out, "</text><rect class=\"%s\" x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"14\"/>", class,
            BAR_LEFT, y - 11, length);
    fprintf(chart->out, "<text x=\"%.1f\" y=\"%d\">%s", BAR_LEFT + length + 6, y, time_label(seconds).text);
}

static void draw_kernel_times(const Chart *chart, int y)
{
    const Report *report = chart->report;
    put_label(chart, MARGIN, y, "heading", "Slowest kernels");
    for (int rank = 0; rank < chart->bar_count; rank++) {
        const ingot_kernel_cost *kernel = &report->kernels[chart->slowest[rank]];
        Rates rates = kernel_rates(report, kernel);
        y += ROW;
        fprintf(chart->out, "<text x=\"%d\" y=\"%d\" class=\"end\">%d</text>", MARGIN + 24, y,
                chart->slowest[rank]);
        begin_bar(chart, y, class_of(rates), kernel->operators, kernel->seconds,
                  report->kernels[chart->slowest[0]].seconds);
        fprintf(chart->out, ", %.1f%%</text>\n", 100 * rates.share);
    }
}

static void draw_case_times(const Chart *chart, int y)
{
    const Report *report = chart->report;
    const char *swept = report->arguments->sweep.name;
    double longest = 0;
    for (int i = 0; i < report->case_count; i++)
        longest = fmax(longest, report->cases[i].median);
    fprintf(chart->out, "<text x=\"%d\" y=\"%d\" class=\"heading\">Median time of a call%s", MARGIN, y,
            swept ? ", by " : "");
    put_text(chart->out, swept ? swept : "", LABEL_LIMIT);
    fputs("</text>\n", chart->out);
    for (const Case *timed = report->cases; timed < report->cases + report->case_count; timed++) {
        begin_bar(chart, y += ROW, "case", case_label(report, timed).text, timed->median, longest);
        fputs("</text>\n", chart->out);
    }
}

void report_draw(const Report *report, FILE *stream)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    Chart chart = lay_out(report, stream);
    int cases_top = BARS_TOP + ROW * chart.bar_count + HEADING;
    int height = cases_top + ROW * report->case_count + MARGIN;
    fprintf(stream,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\">\n"
            "<style>%s</style>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
            WIDTH, height, WIDTH, height, style);
    put_label(&chart, MARGIN, 32, "heading", report->arguments->model);
    fprintf(stream,
            "<text x=\"%d\" y=\"52\">%s; %s; %d thread%s. Larger dots take longer. Blue kernels are bound by "
            "arithmetic, and orange ones by bandwidth.</text>\n",
            MARGIN, case_label(report, report->cases).text, report->roofline.target, report->threads,
            report->threads == 1 ? "" : "s");
    draw_roofline(&chart);
    draw_kernel_times(&chart, BARS_TOP);
    draw_case_times(&chart, cases_top);
    fputs("</svg>\n", stream);
}
