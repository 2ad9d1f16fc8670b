/* Measures a model, and sends the report where the options say. */
#include "driver/command/bench/bench.h"

#include "driver/command/bench/report.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

static bool write_chart(const Report *report, const char *path, bool is_page)
{
    FILE *stream = fopen(path, "wx");
    if (!stream)
        return false;
    if (is_page)
        fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>ingot bench</title>\n",
              stream);
    report_draw(report, stream);
    if (is_page)
        fputs("</html>\n", stream);
    bool is_whole = !ferror(stream);
    return fclose(stream) == 0 && is_whole;
}

static ingot_status save_chart(const Report *report, const char *path, ingot_error *error)
{
    char draft[PATH_MAX + sizeof ".2147483647"];
    snprintf(draft, sizeof draft, "%s.%d", path, getpid());
    if (write_chart(report, draft, ends_with(path, ".html")) && rename(draft, path) == 0)
        return INGOT_OK;
    command_fail(error, INGOT_ERROR_MODEL, "%s: cannot write it: %m", path);
    unlink(draft);
    return error->status;
}

static ingot_status show(const Report *report, ingot_error *error)
{
    const Arguments *arguments = report->arguments;
    if (arguments->format != INGOT_FORMAT_JSON)
        report_print_text(report);
    else if (report_print_json(report, error))
        return error->status;
    return arguments->chart ? save_chart(report, arguments->chart, error) : INGOT_OK;
}

ingot_status bench_module(const Arguments *arguments, const ingot_module *module, const ingot_tensors *given,
                          ingot_error *error)
{
    if (arguments->chart && !ends_with(arguments->chart, ".svg") && !ends_with(arguments->chart, ".html"))
        return command_fail(error, INGOT_ERROR_USAGE, "the chart's name must end in .svg or .html");
    Report report = {arguments, .threads = arguments->options.threads ? arguments->options.threads : 1};
    bool has_failed = report_choose_inputs(&report, module, given, error) ||
                      report_measure(&report, module, error) || show(&report, error);
    report_release(&report);
    return has_failed ? error->status : INGOT_OK;
}
