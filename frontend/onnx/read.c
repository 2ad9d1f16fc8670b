/* Reading an ONNX model into a program: its inputs, its main graph and its outputs.
 *
 * Only the inputs' declared types are read. Every other type is inferred, so value_info may be wrong. */
#include "frontend/inputs.h"
#include "frontend/onnx/importer.h"
#include "ir/rewrite.h"

#include <string.h>

/* Exporters write an unknown size as -1, as nothing, or under a name that stands for no size in particular.
 */
static DeclaredSize declared_size(Context *cx, const Wire__Dimension *dimension)
{
    static const char *const placeholders[] = {"", "?", "-1", "None"};
    if (dimension->has_dim_value && dimension->dim_value >= 0)
        return (DeclaredSize){.value = dimension->dim_value};
    const char *name = wire_text(cx, dimension->dim_param);
    for (int i = 0; i < COUNT_OF(placeholders); i++)
        if (strcmp(name, placeholders[i]) == 0)
            return (DeclaredSize){.value = UNDECLARED};
    return (DeclaredSize){.value = UNDECLARED, .name = name};
}

static DeclaredInput declared_input(Context *cx, const Wire__ValueInfo *info)
{
    DeclaredInput input = {.name = wire_text(cx, info->name), .dtype = DTYPE_COUNT, .rank = UNDECLARED};
    const Wire__Type *type = info->type;
    if (type && (type->has_sequence_type || type->has_map_type || type->has_optional_type ||
                 type->has_sparse_tensor_type))
        fail(cx, "input \"%s\" is not a dense tensor, which is not supported", input.name);
    const Wire__TensorType *tensor = type ? type->tensor_type : NULL;
    if (!tensor)
        return input;

    input.dtype = onnx_dtype_of(tensor->elem_type);
    if (tensor->elem_type && input.dtype == DTYPE_COUNT)
        fail(cx, "input \"%s\" has the element type %s, which is not supported", input.name,
             onnx_dtype_name(cx, tensor->elem_type));
    if (!tensor->shape)
        return input;
    if (tensor->shape->n_dim > RANK_LIMIT)
        fail(cx, "input \"%s\" has rank %zu, over the limit of %d", input.name, tensor->shape->n_dim,
             RANK_LIMIT);
    input.rank = (int)tensor->shape->n_dim;
    for (int axis = 0; axis < input.rank; axis++)
        input.sizes[axis] = declared_size(cx, tensor->shape->dim[axis]);
    return input;
}

static bool has_tensor(NamedTensors tensors, const char *name)
{
    for (int i = 0; i < tensors.count; i++)
        if (strcmp(tensors.at[i].name, name) == 0)
            return true;
    return false;
}

/* An input that has an initializer is a constant, which the user's weights may replace. */
static void declare_inputs(Scope *scope, const OnnxGraph *graph, const ReadOptions *options)
{
    Context *cx = scope->importer->cx;
    LIST(DeclaredInput) declared = {0};
    OnnxNames names = {0};
    for (int i = 0; i < graph->inputs.count; i++) {
        WireBytes name = graph->inputs.at[i];
        if (!name.len)
            fail(cx, "input %d has no name", i);
        if (map_get_bytes(&scope->bindings, name.data, name.len) &&
            !has_tensor(options->params, wire_text(cx, name)))
            continue;
        list_push(cx, &declared, declared_input(cx, graph->declared_inputs[i]));
        list_push(cx, &names, name);
    }
    const Inputs *inputs = inputs_declare(&scope->builder, options, declared.at, declared.count);
    for (int i = 0; i < names.count; i++)
        importer_bind(scope, names.at[i], inputs_node(inputs, i));
}

static Program *finish_program(Builder *b, const OnnxGraph *graph, NodeList results)
{
    Context *cx = b->cx;
    if (!results.count)
        fail(cx, "the model has no outputs");
    Program *program = NEW(cx, Program);
    program->main = b->block;
    program->output_names = NEW_ARRAY(cx, const char *, results.count);
    for (int i = 0; i < results.count; i++) {
        program->output_names[i] = wire_text(cx, graph->outputs.at[i]);
        if (results.at[i]->type->kind != TYPE_TENSOR)
            fail(cx, "output \"%s\" is a sequence or an empty optional, which is not supported",
                 program->output_names[i]);
    }
    b->block->result = results.count == 1 ? results.at[0] : node_tuple(b, results);
    block_prune(cx, b->block);
    return program;
}

Program *onnx_read(Context *cx, const char *path, const void *bytes, size_t size, const ReadOptions *options)
{
    Source *source = NEW(cx, Source);
    source->path = path;
    cx->origin = (Origin){.source = source};

    Importer importer = {.cx = cx,
                         .model = onnx_decode(cx, (WireBytes){.len = size, .data = (uint8_t *)bytes}),
                         .weights = {.cx = cx, .model_path = path},
                         .constants.sizes.cx = cx,
                         .samples.sizes.cx = cx};
    importer_index_rows(&importer);
    importer_check_support(&importer);

    const OnnxGraph *graph = importer.model->graph;
    Builder builder = {.cx = cx, .block = NEW(cx, Block), .origin = cx->origin};
    Scope *scope = importer_open_scope(&importer, NULL, graph, builder);
    declare_inputs(scope, graph, options);
    importer_take_samples(&importer, builder.block->parameters, options->samples);
    NodeList results = outcome_values(&importer, import_graph(scope, graph), "the model");
    return finish_program(&builder, graph, results);
}
