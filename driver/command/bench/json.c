/* The report as JSON. A value that cannot be made is NULL, and so then is everything that would hold it. */
#include "driver/command/bench/report.h"

#include <jansson.h>

enum { DIGITS = 6 };

static json_t *list_of(const void *source, int count, json_t *(*item)(const void *source, int position))
{
    json_t *list = json_array();
    for (int i = 0; i < count; i++) {
        if (json_array_append_new(list, item(source, i)) != 0) {
            json_decref(list);
            return NULL;
        }
    }
    return list;
}

static json_t *size_json(const void *shape, int axis)
{
    return json_integer(((const int64_t *)shape)[axis]);
}

static json_t *input_json(const void *inputs, int position)
{
    const ingot_tensor *tensor = &ingot_tensors_array(inputs)[position];
    return json_pack("{ss ss so}", "name", ingot_tensors_name(inputs, position), "dtype",
                     ingot_dtype_name(tensor->dtype), "shape",
                     list_of(tensor->shape, tensor->ndim, size_json));
}

static json_t *step_json(const void *steps, int position)
{
    const Step *step = (const Step *)steps + position;
    return json_pack("{ss sf}", "name", step->name, "seconds", step->seconds);
}

static json_t *build_json(const void *builds, int position)
{
    const Build *build = (const Build *)builds + position;
    return json_pack("{ss ss sf so}", "builder", builder_name(build), "fuse", fuse_names[build->options.fuse],
                     "seconds", build->seconds, "steps", list_of(build->steps, build->step_count, step_json));
}

static json_t *case_json(const void *source, int position)
{
    const Report *report = source;
    const Case *timed = &report->cases[position];
    const ingot_tensors *inputs = report->inputs[timed->point];
    return json_pack("{si so sf sf sf sf sI}", "build", (int)(timed->build - report->builds), "inputs",
                     list_of(inputs, ingot_tensors_count(inputs), input_json), "first", timed->first,
                     "median", timed->median, "minimum", timed->minimum, "p99", timed->p99, "calls",
                     (json_int_t)timed->calls);
}

static json_t *kernel_json(const void *source, int position)
{
    const Report *report = source;
    const ingot_kernel_cost *kernel = &report->kernels[position];
    Rates rates = kernel_rates(report, kernel);
    return json_pack("{ss ss ss sI sf sf sI sI sf sf ss sf}", "name", kernel->name, "operators",
                     kernel->operators, "result", kernel->result, "calls", (json_int_t)kernel->repetitions,
                     "seconds", kernel->seconds, "share", rates.share, "flops", (json_int_t)kernel->flops,
                     "bytes", (json_int_t)kernel->bytes, "flops_per_second", rates.flops_per_second,
                     "bytes_per_second", rates.bytes_per_second, "bound", rates.bound, "nearness",
                     rates.nearness);
}

static json_t *level_json(const void *levels, int position)
{
    const ingot_level *level = (const ingot_level *)levels + position;
    return json_pack("{ss sI sf}", "name", level->name, "size", (json_int_t)level->size, "bytes_per_second",
                     level->bytes_per_second);
}

ingot_status report_print_json(const Report *report, ingot_error *error)
{
    const ingot_roofline *roofline = &report->roofline;
    json_t *document = json_pack(
        "{ss ss si sI so so so s{sf so}}", "model", report->arguments->model, "target", roofline->target,
        "threads", report->threads, "peak_memory", (json_int_t)report->peak_memory, "builds",
        list_of(report->builds, report->build_count, build_json), "cases",
        list_of(report, report->case_count, case_json), "kernels",
        list_of(report, report->kernel_count, kernel_json), "roofline", "flops_per_second",
        roofline->flops_per_second, "levels", list_of(roofline->levels, roofline->level_count, level_json));
    if (!document)
        return command_fail(error, INGOT_ERROR_MODEL,
                            "cannot make JSON: a name is not UTF-8, or memory ran out");
    json_dumpf(document, stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(DIGITS));
    putchar('\n');
    json_decref(document);
    return INGOT_OK;
}
