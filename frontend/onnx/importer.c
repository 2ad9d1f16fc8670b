/* Translating one node: the names that it sees, and the call of its row or of a function of the model. */
#include "frontend/onnx/importer.h"

#include "frontend/onnx/emit.h"

/* An initializer becomes a node when it is first used. */
typedef struct Binding {
    Node *value;
    const OnnxInitializer *initializer;
} Binding;

static void bind(Scope *scope, WireBytes name, Binding binding)
{
    Context *cx = scope->importer->cx;
    if (name.len)
        map_put_bytes(cx, &scope->bindings, name.data, name.len, arena_copy(cx, &binding, sizeof binding));
}

void importer_bind(Scope *scope, WireBytes name, Node *value)
{
    if (value && !value->name && name.len)
        value->name = wire_text(scope->importer->cx, name);
    bind(scope, name, (Binding){.value = value});
}

Scope *importer_open_scope(Importer *importer, Scope *outer, const OnnxGraph *graph, Builder builder)
{
    Scope *scope = NEW(importer->cx, Scope);
    *scope = (Scope){.importer = importer, .outer = outer, .builder = builder};
    if (outer) {
        scope->arguments = outer->arguments;
        scope->defaults = outer->defaults;
    }
    for (int i = 0; graph && i < graph->initializers.count; i++)
        bind(scope, graph->initializers.at[i].name, (Binding){.initializer = &graph->initializers.at[i]});
    return scope;
}

static Node *load_initializer(Scope *scope, const OnnxInitializer *initializer)
{
    Importer *importer = scope->importer;
    importer->is_beyond_ingot = true; /* a weight that cannot be read is never left to run time */
    const Tensor *tensor = initializer->dense ? weights_dense(&importer->weights, initializer->dense)
                                              : weights_sparse(&importer->weights, initializer->sparse);
    importer->is_beyond_ingot = false;
    Node *constant = node_constant(&scope->builder, tensor);
    constant->name = wire_text(importer->cx, initializer->name);
    return constant;
}

Node *importer_look_up(Scope *scope, WireBytes name)
{
    Context *cx = scope->importer->cx;
    if (!name.len)
        return NULL;
    for (Scope *holder = scope; holder; holder = holder->outer) {
        Binding *binding = map_get_bytes(&holder->bindings, name.data, name.len);
        if (!binding)
            continue;
        if (!binding->value && binding->initializer)
            binding->value = load_initializer(holder, binding->initializer);
        return binding->value;
    }
    importer_refuse(scope->importer,
                    "\"%s\" is not an input, an initializer or the output of an earlier node",
                    wire_text(cx, name));
}

static OnnxAttributes resolve_attributes(const Scope *scope, const OnnxNode *node)
{
    OnnxAttributes resolved = {0};
    for (int i = 0; i < node->attributes.count; i++) {
        const OnnxAttribute *given = &node->attributes.at[i];
        const char *reference = given->fields->ref_attr_name;
        const OnnxAttribute *source = given;
        if (reference && *reference) {
            source = onnx_attributes_find(scope->arguments, reference);
            source = source ? source : onnx_attributes_find(scope->defaults, reference);
        }
        if (source)
            list_push(scope->importer->cx, &resolved,
                      (OnnxAttribute){given->name, source->type, source->fields, source->graph});
    }
    return resolved;
}

static void check_arity(Translation *t)
{
    const OnnxRow *row = t->row;
    if (t->inputs.count > row->inputs.most)
        fail(t->cx, "it has %d inputs, but takes at most %d", t->inputs.count, row->inputs.most);
    for (int i = 0; i < row->inputs.least; i++)
        onnx_input(t, i);
    if (t->outputs.count < 1 || t->outputs.count - 1 > row->optional_outputs)
        fail(t->cx, "it cannot have %d outputs", t->outputs.count);
    for (int i = 0; i < t->inputs.count && !(row->flags & ROW_TAKES_CONTAINERS); i++)
        if (t->inputs.at[i] && t->inputs.at[i]->type->kind != TYPE_TENSOR)
            fail(t->cx, "input %d is not a tensor", i);
}

/* Other operators would take the bytes for numbers of 8 bits. */
static void check_packing(Translation *t)
{
    for (int i = 0; i < t->inputs.count && !(t->row->flags & ROW_TAKES_PACKED); i++) {
        PackedType type =
            weights_packing(&t->importer->weights, t->inputs.at[i] ? t->inputs.at[i]->constant : NULL);
        if (type.bits)
            onnx_refuse(t, "the element type %s is not supported here", onnx_dtype_name(t->cx, type.code));
    }
}

static void apply_row(Translation *t)
{
    check_arity(t);
    check_packing(t);
    DType first = onnx_optional(t, 0) ? dtype_of(t->inputs.at[0]) : DTYPE_FLOAT32;
    if (t->row->flags & ROW_NEEDS_FLOATS && !dtypes[first].is_float)
        fail(t->cx, "it takes a floating-point type, not %s", dtypes[first].name);
    bool widens = t->row->flags & ROW_WIDENS;
    for (int i = 0; widens && i < t->inputs.count; i++)
        if (t->inputs.at[i])
            t->inputs.at[i] = onnx_widen(t, t->inputs.at[i]);

    t->outputs.at[0] = t->row->translate(t);

    for (int i = 0; widens && dtype_is_half(first) && i < t->outputs.count; i++)
        if (t->outputs.at[i] && dtype_of(t->outputs.at[i]) == DTYPE_FLOAT32)
            t->outputs.at[i] = onnx_cast(t, t->outputs.at[i], first);
    for (int i = 0; i < t->attributes.count; i++)
        if (!t->attribute_was_read[i] && !row_has_inert(t->row, t->node, t->attributes.at[i].name))
            onnx_refuse(t, "the attribute \"%s\" is not supported here", t->attributes.at[i].name);
}

static Outcome *call_function(Translation *t, const OnnxGraph *function)
{
    if (t->inputs.count > function->inputs.count)
        fail(t->cx, "it has %d inputs, but takes at most %d", t->inputs.count, function->inputs.count);
    Scope *scope = importer_open_scope(t->importer, NULL, function, *t->b);
    scope->arguments = t->attributes;
    scope->defaults = function->defaults;
    for (int i = 0; i < function->inputs.count; i++)
        importer_bind(scope, function->inputs.at[i], onnx_optional(t, i));
    return import_graph(scope, function);
}

Outcome *import_node(Scope *scope, const OnnxNode *node)
{
    Importer *importer = scope->importer;
    Context *cx = importer->cx;
    cx->origin.node = node->description;
    scope->builder.origin = cx->origin;

    Translation t = {.cx = cx, .b = &scope->builder, .importer = importer, .scope = scope, .node = node};
    if (++importer->translated > NODE_LIMIT)
        onnx_refuse(&t, "the model expands to over %d nodes", NODE_LIMIT);
    for (int i = 0; i < node->inputs.count; i++)
        list_push(cx, &t.inputs, importer_look_up(scope, node->inputs.at[i]));
    t.outputs = (NodeList){.at = NEW_ARRAY(cx, Node *, node->outputs.count), .count = node->outputs.count};
    t.attributes = resolve_attributes(scope, node);
    t.attribute_was_read = NEW_ARRAY(cx, bool, t.attributes.count);

    const OnnxGraph *function = map_get_text(&importer->model->functions, node->function_key);
    if (function)
        return call_function(&t, function);
    t.row = importer_row(importer, node);
    if (!t.row)
        onnx_refuse(&t, "unsupported operator");
    t.opset = (int)node->opset;
    apply_row(&t);
    return t.outcome ? t.outcome : outcome_create(scope->builder, t.outputs);
}

Outcome *import_subgraph(Translation *t, const OnnxGraph *graph, Builder builder, NodeList arguments)
{
    Scope *scope = importer_open_scope(t->importer, t->scope, graph, builder);
    /* Initializers may be listed as further inputs. */
    if (arguments.count > graph->inputs.count ||
        arguments.count < graph->inputs.count - graph->initializers.count)
        fail(t->cx, "its graph takes %d inputs, but is given %d", graph->inputs.count, arguments.count);
    for (int i = 0; i < arguments.count; i++)
        importer_bind(scope, graph->inputs.at[i], arguments.at[i]);
    return import_graph(scope, graph);
}
