/* Reading a model, and describing its inputs and outputs. */
#include "driver/module.h"

#include "driver/guard.h"
#include "driver/tensors.h"
#include "ir/text.h"

#include <string.h>
#include <strings.h>

typedef struct Request {
    const char *path;
    Bytes source;
    bool is_onnx;
    const ingot_parse_options *options;
    ingot_module *module;
    Reading *reading;
} Request;

Program *module_read(Context *cx, const ingot_module *module)
{
    if (module->is_onnx)
        return onnx_read(cx, module->path, module->source.at, module->source.size, &module->options);
    return relay_read(cx, module->path, module->source.at, module->source.size, &module->options);
}

Reading *module_take_reading(const ingot_module *module)
{
    return atomic_exchange(module->unused, NULL);
}

static void release_reading(void *module)
{
    Reading *reading = module_take_reading(module);
    if (reading)
        context_destroy(reading->cx);
}

static ReadOptions copy_options(Context *cx, const ingot_parse_options *given)
{
    ReadOptions options = {0};
    if (!given)
        return options;
    if (given->params)
        options.params = given->params->named;
    if (given->samples)
        options.samples = given->samples->named;
    for (int i = 0; i < given->dim_count; i++)
        list_push(cx, &options.sizes,
                  (SizePin){arena_format(cx, "%s", given->dims[i].name), given->dims[i].size});
    for (int i = 0; i < given->shape_count; i++) {
        const ingot_shape *shape = &given->shapes[i];
        list_push(cx, &options.shapes,
                  (NamedTensor){arena_format(cx, "%s", shape->input),
                                tensor_describe(cx, DTYPE_UINT8, shape->ndim, shape->sizes)});
    }
    return options;
}

static void read_first(Context *cx, void *argument)
{
    const Request *request = argument;
    double start = seconds_now();
    request->reading->program = module_read(cx, request->module);
    request->reading->seconds = seconds_now() - start;
}

ingot_port port_describe(Context *cx, const char *name, const Type *type)
{
    int64_t *shape = NEW_ARRAY(cx, int64_t, type->shape.rank);
    const char **size_names = NEW_ARRAY(cx, const char *, type->shape.rank);
    for (int axis = 0; axis < type->shape.rank; axis++) {
        const Index *size = type->shape.at[axis];
        shape[axis] = index_is_constant(size) ? size->constant : -1;
        size_names[axis] = arena_format(cx, "%s", index_text(cx, size, NULL));
    }
    return (ingot_port){arena_format(cx, "%s", name), public_dtype(type->dtype), type->shape.rank, shape,
                        size_names};
}

static void describe_ports(ingot_module *module, const Program *program)
{
    Context *cx = module->cx;
    NodeList parameters = program->main->parameters;
    for (int i = 0; i < parameters.count; i++)
        list_push(cx, &module->inputs, port_describe(cx, parameters.at[i]->name, parameters.at[i]->type));
    TypeList results = type_tensors(cx, program->main->result->type);
    for (int i = 0; i < results.count; i++)
        list_push(cx, &module->outputs, port_describe(cx, program->output_names[i], results.at[i]));
}

static bool has_onnx_suffix(const char *path)
{
    const char *suffix = strrchr(path, '.');
    return suffix && strcasecmp(suffix, ".onnx") == 0;
}

static void create(Context *cx, void *argument)
{
    Request *request = argument;
    ingot_module *module = request->module = NEW(cx, ingot_module);
    *module = (ingot_module){.cx = cx,
                             .is_onnx = request->is_onnx,
                             .options = copy_options(cx, request->options),
                             .unused = NEW(cx, _Atomic(Reading *))};
    if (request->path) {
        module->path = arena_format(cx, "%s", request->path);
        module->source = file_read(cx, request->path);
    } else {
        module->source =
            (Bytes){arena_text(cx, request->source.at, request->source.size), request->source.size};
    }

    *context_defer(cx, release_reading) = module;
    Reading *reading = request->reading = NEW(cx, Reading);
    reading->cx = context_create();
    *module->unused = reading;
    if (guard(reading->cx, read_first, request, &cx->error))
        fail_again(cx);
    describe_ports(module, reading->program);
}

static ingot_status parse(Request request, ingot_module **module, ingot_error *error)
{
    Context *cx = context_create();
    ingot_status status = guard(cx, create, &request, error);
    *module = status ? NULL : request.module;
    if (status)
        context_destroy(cx);
    return status;
}

ingot_status ingot_parse_file(const char *path, const ingot_parse_options *options, ingot_module **module,
                              ingot_error *error)
{
    return parse((Request){.path = path, .is_onnx = has_onnx_suffix(path), .options = options}, module,
                 error);
}

ingot_status ingot_parse_relay(const char *text, const ingot_parse_options *options, ingot_module **module,
                               ingot_error *error)
{
    return parse((Request){.source = {text, strlen(text)}, .options = options}, module, error);
}

ingot_status ingot_parse_onnx(const void *bytes, size_t size, const ingot_parse_options *options,
                              ingot_module **module, ingot_error *error)
{
    return parse((Request){.source = {bytes, size}, .is_onnx = true, .options = options}, module, error);
}

void ingot_module_destroy(ingot_module *module)
{
    if (module)
        context_destroy(module->cx);
}

const ingot_port *ingot_module_inputs(const ingot_module *module, int *count)
{
    *count = module->inputs.count;
    return module->inputs.at;
}

const ingot_port *ingot_module_outputs(const ingot_module *module, int *count)
{
    *count = module->outputs.count;
    return module->outputs.at;
}
