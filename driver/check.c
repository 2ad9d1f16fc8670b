/* Compares compiled code with the interpreter, and finds where they part.
 *
 * The outputs are compared first, with the model as it was read. Only if they differ is the model compiled
 * again with every group's result as an output, to find the first kernel at fault. */
#include "driver/guard.h"
#include "driver/inputs.h"
#include "driver/model.h"
#include "driver/tensors.h"
#include "ir/passes/quantized.h"
#include "ir/rewrite.h"
#include "ir/support/writer.h"
#include "ir/text.h"

#include <math.h>

/* A float may be off by a share of itself, plus a share of the largest in its tensor. */
typedef struct Tolerance {
    double relative, of_largest;
} Tolerance;

typedef struct Request {
    const ingot_tensors *given;
    TensorList inputs, expected;
} Request;

static Tolerance tolerance_of(DType dtype)
{
    if (dtype == DTYPE_BFLOAT16)
        return (Tolerance){8e-2, 1.6e-2};
    return dtype == DTYPE_FLOAT16 ? (Tolerance){1e-2, 2e-3} : (Tolerance){1e-3, 1e-5};
}

static double largest_finite(const Tensor *tensor)
{
    double largest = 0;
    for (int64_t i = 0, count = tensor_count(tensor); i < count; i++) {
        double size = fabs(value_load(tensor->dtype, tensor->data, i).real);
        if (isfinite(size) && size > largest)
            largest = size;
    }
    return largest;
}

static bool are_close(double got, double expected, double relative, double slack)
{
    if (!isfinite(expected))
        return got == expected || (isnan(got) && isnan(expected));
    return fabs(got - expected) <= relative * fabs(expected) + slack;
}

static const char *element_text(Context *cx, DType dtype, Value value)
{
    if (dtypes[dtype].is_float)
        return float_text(cx, value.real, dtype);
    return arena_format(cx, dtype == DTYPE_UINT64 ? "%" PRIu64 : "%" PRId64, value.integer);
}

/* NULL if they agree. */
static const char *difference(Context *cx, const Tensor *got, const Tensor *expected)
{
    DType dtype = expected->dtype;
    if (!tensors_have_one_type(got, expected))
        return arena_format(cx, "it is %s, but should be %s", tensor_type_text(cx, got),
                            tensor_type_text(cx, expected));
    bool is_float = dtypes[dtype].is_float;
    Tolerance tolerance = tolerance_of(dtype);
    double slack = is_float ? tolerance.of_largest * largest_finite(expected) : 0;
    for (int64_t i = 0, count = tensor_count(expected); i < count; i++) {
        Value a = value_load(dtype, got->data, i);
        Value b = value_load(dtype, expected->data, i);
        if (is_float ? !are_close(a.real, b.real, tolerance.relative, slack) : a.integer != b.integer)
            return arena_format(cx, "element %" PRId64 " of %s is %s, but should be %s", i,
                                tensor_type_text(cx, got), element_text(cx, dtype, a),
                                element_text(cx, dtype, b));
    }
    return NULL;
}

static const char *operator_names(Context *cx, const Block *function)
{
    Writer w = {.cx = cx};
    for (int i = 0; i < function->nodes.count; i++)
        if (function->nodes.at[i]->kind == NODE_CALL)
            writer_add(&w, "%s%s", w.length ? ", " : "", function->nodes.at[i]->op->name);
    return writer_text(&w);
}

/* Makes the results of main's groups its outputs, and returns the group behind each of those. */
static NodeList expose_groups(Context *cx, Program *program)
{
    Block *main = program->main;
    NodeList groups = {0};
    NodeList sources = {0};
    LIST(const char *) names = {0};
    for (int i = 0; i < main->nodes.count; i++) {
        Node *node = main->nodes.at[i];
        if (node->kind != NODE_PRIMITIVE)
            continue;
        list_push(cx, &groups, node);
        for (int count = type_tensors(cx, node->type).count; count > 0; count--) {
            list_push(cx, &sources, node);
            list_push(cx, &names, arena_format(cx, "tensor_%d", names.count));
        }
    }
    main->result = node_tuple(&(Builder){.cx = cx, .block = main}, groups);
    program->output_names = names.at;
    block_prune(cx, main);
    return sources;
}

static void blame_kernel(Job *job, void *argument)
{
    Context *cx = job->cx;
    const Request *request = argument;
    job_advance(job, INGOT_STAGE_FUSED);
    NodeList sources = expose_groups(cx, job->program);
    const char **operators = NEW_ARRAY(cx, const char *, sources.count);
    for (int i = 0; i < sources.count; i++)
        operators[i] = operator_names(cx, sources.at[i]->blocks[0]);

    TensorList expected = program_interpret(cx, job->program, request->inputs, NULL);
    TensorList got = job_execute(job, request->inputs);
    for (int i = 0; i < sources.count; i++) {
        const char *fault = difference(cx, got.at[i], expected.at[i]);
        const char *name = sources.at[i]->name;
        if (fault)
            fail_at(cx, sources.at[i]->origin, INGOT_ERROR_INTERNAL,
                    "the first tensor to differ from the interpreter's is %s%sthe result of %s: %s",
                    name ? name : "", name ? ", " : "", operators[i], fault);
    }
}

static void compare_outputs(Job *job, void *argument)
{
    const Request *request = argument;
    TensorList got = job_execute(job, request->inputs);
    for (int i = 0; i < got.count; i++) {
        const char *fault = difference(job->cx, got.at[i], request->expected.at[i]);
        if (!fault)
            continue;
        job_run_again(job, blame_kernel, argument);
        fail_at(job->cx, (Origin){0}, INGOT_ERROR_INTERNAL,
                "output %s differs from the interpreter's, though each kernel agrees with it: %s",
                job->module->outputs.at[i].name, fault);
    }
}

static void check(Job *job, void *argument)
{
    Request *request = argument;
    request->inputs = inputs_bind(job->cx, job->module, request->given);
    /* Float sums would fall on the other side of a quantiser's rounding now and then, and that would spread.
     */
    if (job->options.fuse == INGOT_FUSE_FULL)
        block_keep_quantized(job->cx, job->program->main);
    request->expected = program_interpret(job->cx, job->program, request->inputs, NULL);
    job_end_step(job, "interpret");
    job_run_again(job, compare_outputs, request);
}

ingot_status ingot_check(const ingot_module *module, const ingot_options *options,
                         const ingot_tensors *inputs, ingot_error *error)
{
    return job_run(module, options, check, &(Request){.given = inputs}, error);
}
