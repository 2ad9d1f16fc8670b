/* Decoding the graphs, functions and nodes of an ONNX file. */
#include "frontend/onnx/model.h"

#include "ir/graph.h"

#include <string.h>

typedef struct Decoder {
    Context *cx;
    Map opsets; /* Wire__Opset by domain, of the model or the function at hand */
    int depth;
} Decoder;

static const OnnxGraph *decode_graph(Decoder *d, WireBytes bytes);

static const char *plain_domain(const char *domain)
{
    return strcmp(domain, "ai.onnx") == 0 ? "" : domain;
}

static void import_opsets(Decoder *d, Wire__Opset *const *opsets, size_t count)
{
    for (size_t i = 0; i < count; i++)
        map_put_text(d->cx, &d->opsets, plain_domain(opsets[i]->domain), opsets[i]);
}

static const char *function_key(Context *cx, const char *domain, const char *name, const char *overload)
{
    return arena_format(cx, "%s\n%s\n%s", plain_domain(domain), name, overload);
}

static OnnxNames decode_names(Context *cx, WireBytes *names, size_t count)
{
    if (count > NODE_LIMIT)
        fail(cx, "a list of inputs or outputs has over %d names", NODE_LIMIT);
    return (OnnxNames){.at = names, .count = (int)count};
}

/* The first versions of the format did not write the type. */
static OnnxAttributeType attribute_type(const Wire__Attribute *fields)
{
    const bool is_set[] = {
        [ONNX_FLOAT] = fields->has_f,  [ONNX_INT] = fields->has_i,        [ONNX_STRING] = fields->has_s,
        [ONNX_TENSOR] = fields->has_t, [ONNX_GRAPH] = fields->has_g,      [ONNX_FLOATS] = fields->n_floats,
        [ONNX_INTS] = fields->n_ints,  [ONNX_STRINGS] = fields->n_strings};
    for (int type = 0; type < COUNT_OF(is_set) && !fields->type; type++)
        if (is_set[type])
            return (OnnxAttributeType)type;
    return (OnnxAttributeType)fields->type;
}

static OnnxAttributes decode_attributes(Decoder *d, const WireBytes *messages, size_t count)
{
    OnnxAttributes attributes = {0};
    for (size_t i = 0; i < count; i++) {
        const Wire__Attribute *fields = wire_unpack(d->cx, &wire__attribute__descriptor, messages[i]);
        OnnxAttribute attribute = {.name = fields->name, .type = attribute_type(fields), .fields = fields};
        if (attribute.type == ONNX_GRAPH)
            attribute.graph = decode_graph(d, fields->g);
        list_push(d->cx, &attributes, attribute);
    }
    return attributes;
}

/* A node with no name goes by its first output. */
static const char *describe_node(Context *cx, const OnnxNode *node, WireBytes name)
{
    bool by_output = !name.len && node->outputs.count;
    return arena_format(cx, "node %s\"%s\" (%s%s%s, opset %" PRId64 ")", by_output ? "giving " : "",
                        wire_text(cx, by_output ? node->outputs.at[0] : name), node->domain,
                        *node->domain ? "." : "", node->type, node->opset);
}

static void decode_nodes(Decoder *d, OnnxGraph *graph, const WireBytes *messages, size_t count)
{
    Context *cx = d->cx;
    if (count > NODE_LIMIT)
        fail(cx, "a graph has over %d nodes", NODE_LIMIT);
    for (size_t i = 0; i < count; i++) {
        const Wire__Node *fields = wire_unpack(cx, &wire__node__descriptor, messages[i]);
        const Wire__Opset *opset = map_get_text(&d->opsets, plain_domain(fields->domain));
        OnnxNode node = {.domain = plain_domain(fields->domain),
                         .type = fields->op_type,
                         .function_key = function_key(cx, fields->domain, fields->op_type, fields->overload),
                         .opset = opset ? opset->version : 0,
                         .inputs = decode_names(cx, fields->input, fields->n_input),
                         .outputs = decode_names(cx, fields->output, fields->n_output),
                         .attributes = decode_attributes(d, fields->attribute, fields->n_attribute)};
        node.description = describe_node(cx, &node, fields->name);
        list_push(cx, &graph->nodes, node);
    }
}

static void decode_initializers(Context *cx, OnnxGraph *graph, const Wire__Graph *fields)
{
    for (size_t i = 0; i < fields->n_initializer; i++) {
        const Wire__Tensor *dense = wire_unpack(cx, &wire__tensor__descriptor, fields->initializer[i]);
        list_push(cx, &graph->initializers, (OnnxInitializer){.name = dense->name, .dense = dense});
    }
    for (size_t i = 0; i < fields->n_sparse_initializer; i++) {
        const Wire__SparseTensor *sparse =
            wire_unpack(cx, &wire__sparse_tensor__descriptor, fields->sparse_initializer[i]);
        const Wire__Tensor *values = wire_unpack(cx, &wire__tensor__descriptor, sparse->values);
        list_push(cx, &graph->initializers, (OnnxInitializer){.name = values->name, .sparse = sparse});
    }
}

static const OnnxGraph *decode_graph(Decoder *d, WireBytes bytes)
{
    Context *cx = d->cx;
    if (++d->depth > GRAPH_DEPTH_LIMIT)
        fail(cx, "graphs are nested over %d deep", GRAPH_DEPTH_LIMIT);
    const Wire__Graph *fields = wire_unpack(cx, &wire__graph__descriptor, bytes);
    OnnxGraph *graph = NEW(cx, OnnxGraph);
    graph->declared_inputs = fields->input;
    for (size_t i = 0; i < fields->n_input; i++)
        list_push(cx, &graph->inputs, fields->input[i]->name);
    for (size_t i = 0; i < fields->n_output; i++)
        list_push(cx, &graph->outputs, fields->output[i]->name);
    decode_initializers(cx, graph, fields);
    decode_nodes(d, graph, fields->node, fields->n_node);
    d->depth--;
    return graph;
}

static void decode_function(Context *cx, OnnxModel *model, const Wire__Model *outer, WireBytes bytes)
{
    const Wire__Function *fields = wire_unpack(cx, &wire__function__descriptor, bytes);
    Decoder d = {.cx = cx};
    import_opsets(&d, outer->opset_import, outer->n_opset_import);
    import_opsets(&d, fields->opset_import, fields->n_opset_import);

    OnnxGraph *body = NEW(cx, OnnxGraph);
    body->inputs = decode_names(cx, fields->input, fields->n_input);
    body->outputs = decode_names(cx, fields->output, fields->n_output);
    body->defaults = decode_attributes(&d, fields->attribute_defaults, fields->n_attribute_defaults);
    decode_nodes(&d, body, fields->node, fields->n_node);
    map_put_text(cx, &model->functions, function_key(cx, fields->domain, fields->name, fields->overload),
                 body);
}

const OnnxModel *onnx_decode(Context *cx, WireBytes bytes)
{
    enum { FIRST_VERSION_WITH_OPSETS = 3 };
    static const Wire__Opset first_opset = {.version = 1};

    const Wire__Model *fields = wire_unpack(cx, &wire__model__descriptor, bytes);
    if (!fields->has_graph)
        fail(cx, "not an ONNX model, or a truncated one: it has no graph");
    Decoder d = {.cx = cx};
    if (fields->has_ir_version && fields->ir_version < FIRST_VERSION_WITH_OPSETS)
        map_put_text(cx, &d.opsets, "", &first_opset);
    else if (!fields->n_opset_import)
        fail(cx, "not an ONNX model, or a truncated one: it imports no opset");
    import_opsets(&d, fields->opset_import, fields->n_opset_import);

    OnnxModel *model = NEW(cx, OnnxModel);
    model->graph = decode_graph(&d, fields->graph);
    for (size_t i = 0; i < fields->n_functions; i++)
        decode_function(cx, model, fields, fields->functions[i]);
    return model;
}

const OnnxAttribute *onnx_attributes_find(OnnxAttributes attributes, const char *name)
{
    for (int i = 0; i < attributes.count; i++)
        if (strcmp(attributes.at[i].name, name) == 0)
            return &attributes.at[i];
    return NULL;
}
