/* Building the nodes that compute. ir/control.c has branches and loops. */
#include "ir/graph.h"

#include "ir/instance.h"
#include "ir/known.h"
#include "ir/text.h"

#include <string.h>

Builder builder_nested(const Builder *outer)
{
    return (Builder){outer->cx, NEW(outer->cx, Block), outer->origin};
}

static NodeList copy_nodes(Context *cx, NodeList nodes)
{
    return (NodeList){arena_copy(cx, nodes.at, (size_t)nodes.count * sizeof(Node *)), nodes.count,
                      nodes.count};
}

Node *node_append(Builder *b, Node fields)
{
    Context *cx = b->cx;
    if (b->block->nodes.count == NODE_LIMIT)
        fail_at(cx, b->origin, INGOT_ERROR_MODEL, "the program has more than %d nodes, which is the limit",
                NODE_LIMIT);
    Node *node = arena_copy(cx, &fields, sizeof fields);
    node->id = ++cx->next_id;
    node->origin = fields.origin.source || fields.origin.node ? fields.origin : b->origin;
    node->inputs = copy_nodes(cx, fields.inputs);
    node->uses = 0;
    node->replacement = NULL;
    for (int i = 0; i < node->inputs.count; i++)
        node->inputs.at[i]->uses++;
    list_push(cx, node->kind == NODE_PARAMETER ? &b->block->parameters : &b->block->nodes, node);
    return node;
}

Node *node_parameter(Builder *b, const char *name, const Type *type)
{
    return node_append(b, (Node){NODE_PARAMETER, .type = type, .name = name});
}

Node *node_constant(Builder *b, const Tensor *tensor)
{
    Stage stage = {STAGE_INPUT, .dtype = tensor->dtype, .shape = shape_of_tensor(b->cx, tensor),
                   .constant = tensor};
    const Type *type = type_known(b->cx, stage.dtype, stage.shape, known_elements(b->cx, &stage));
    return node_append(b, (Node){NODE_CONSTANT, .type = type, .constant = tensor});
}

Node *node_number(Builder *b, DType dtype, double number)
{
    const Scalar *element = scalar_number(b->cx, dtype, number);
    return node_known(b, dtype, (Shape){0}, &element);
}

Node *node_known(Builder *b, DType dtype, Shape shape, const Scalar *const *elements)
{
    Context *cx = b->cx;
    const Tensor *tensor = known_tensor(cx, dtype, shape, elements);
    if (tensor)
        return node_constant(b, tensor);
    Attrs values = {0};
    for (int64_t i = 0; i < shape_count(cx, shape)->constant; i++)
        list_push(cx, &values, attr_of_scalar(NULL, elements[i]));
    return node_call(b, "ingot.sizes", NO_NODES,
                     ATTRS(attr_of_list(cx, "values", values.at, values.count),
                           attr_of_sizes(cx, "shape", shape.at, shape.rank), attr_of_dtype("dtype", dtype)));
}

static void check_operands(Context *cx, const Node *node)
{
    const OpDef *op = node->op;
    Call call = node_as_call(node);
    int count = node->inputs.count;
    if (count < op->input_count || count > op->input_count + op->optional_inputs)
        call_fail(cx, &call, "it takes %s%d operand%s, but has %d", op->optional_inputs ? "at least " : "",
                  op->input_count, op->input_count == 1 ? "" : "s", count);
    for (int i = 0; i < node->attrs.count; i++)
        if (!op_attr_spec(cx, op, node->attrs.at[i].name))
            call_fail(cx, &call, "it has no attribute %s", node->attrs.at[i].name);
    for (int i = 0; i < count && !op->infer && !(op->flags & OP_IS_BARRIER); i++) {
        const Type *type = node->inputs.at[i]->type;
        bool is_taken = type->kind == TYPE_TUPLE && op->flags & OP_TAKES_TUPLE && type->depth == 1;
        if (type->kind != TYPE_TENSOR && !is_taken)
            call_fail(cx, &call, "operand %d is %s, but must be a tensor", i + 1, type_text(cx, type, NULL));
    }
}

/* Turns a dyn.* call into its static form, if the operands that stand for attributes are known. */
static void make_static(Context *cx, Node *node)
{
    NodeList kept = {0};
    for (int i = 0; i < node->inputs.count; i++) {
        bool is_attr = i < DYNAMIC_OPERAND_LIMIT && node->op->operand_attrs[i];
        if (!is_attr)
            list_push(cx, &kept, node->inputs.at[i]);
        else if (!node->inputs.at[i]->type->known)
            return;
    }
    Call call = instance_static_call(cx, node, instance_inputs(cx, node->inputs));
    node->op = call.op;
    node->attrs = call.attrs;
    node->inputs = kept;
}

Node *node_call_function(Builder *b, const char *op, Block *function, NodeList inputs, Attrs attrs)
{
    Context *cx = b->cx;
    Origin outer = cx->origin;
    cx->origin = b->origin;
    attrs = (Attrs){arena_copy(cx, attrs.at, (size_t)attrs.count * sizeof(Attr)), attrs.count, attrs.count};
    Node node = {NODE_CALL,      .origin = b->origin, .inputs = inputs, .op = op_find(cx, op),
                 .attrs = attrs, .blocks = {function}};
    if (!node.op)
        fail(cx, "unknown operator %s", op);
    if (!function != !(node.op->flags & OP_TAKES_FUNCTION))
        fail(cx, "%s: the first operand must %sbe a primitive function", op, function ? "not " : "");
    check_operands(cx, &node);
    if (node.op->static_form)
        make_static(cx, &node);

    if (node.op->flags & OP_IS_BARRIER)
        node.type = inputs.at[0]->type;
    else
        node.type = node.op->infer ? node.op->infer(cx, &node) : instance_infer(cx, &node);
    cx->origin = outer;
    return node_append(b, node);
}

Node *node_call(Builder *b, const char *op, NodeList inputs, Attrs attrs)
{
    return node_call_function(b, op, NULL, inputs, attrs);
}

Node *node_tuple(Builder *b, NodeList fields)
{
    TypeList types = {0};
    for (int i = 0; i < fields.count; i++)
        list_push(b->cx, &types, fields.at[i]->type);
    return node_append(b, (Node){NODE_TUPLE, .type = type_tuple(b->cx, types), .inputs = fields});
}

Node *node_field(Builder *b, Node *tuple, int field)
{
    if (field < 0 || field >= tuple->type->fields.count)
        fail_at(b->cx, b->origin, INGOT_ERROR_MODEL, "%s has no field %d",
                type_text(b->cx, tuple->type, NULL), field);
    return node_append(
        b, (Node){NODE_FIELD, .type = tuple->type->fields.at[field], .inputs = NODES(tuple), .field = field});
}

Node *node_primitive(Builder *b, Block *function, NodeList arguments)
{
    Node node = {NODE_PRIMITIVE, .type = function->result->type, .inputs = arguments, .blocks = {function}};
    for (int i = 0; i < function->nodes.count; i++)
        for (int j = 0; j < function->nodes.at[i]->introduced.count; j++)
            list_push(b->cx, &node.introduced, function->nodes.at[i]->introduced.at[j]);
    return node_append(b, node);
}

Node *node_copy(Builder *b, const Node *node, NodeList inputs)
{
    Node copy = *node;
    copy.inputs = inputs;
    return node_append(b, copy);
}

bool block_is_alias(const Block *function)
{
    return function->reshape_only || function->joins_in_place;
}

bool node_is(const Node *node, const char *op)
{
    return node->kind == NODE_CALL && strcmp(node->op->name, op) == 0;
}

Call node_as_call(const Node *node)
{
    return (Call){.op = node->op, .attrs = node->attrs, .origin = node->origin};
}

static const Variables *add_attr_variables(Context *cx, const Variables *variables, const Attr *attrs,
                                           int count)
{
    for (int i = 0; i < count; i++)
        if (attrs[i].kind == ATTR_SCALAR)
            variables = variables_union(cx, variables, attrs[i].scalar->variables);
        else if (attrs[i].kind == ATTR_LIST)
            variables = add_attr_variables(cx, variables, attrs[i].items, attrs[i].count);
    return variables;
}

const Variables *node_variables(Context *cx, const Node *node)
{
    return add_attr_variables(cx, type_variables(cx, node->type), node->attrs.at, node->attrs.count);
}

bool node_has_effect(const Node *node)
{
    if (node->kind == NODE_CALL && node->op->flags & OP_HAS_EFFECT)
        return true;
    for (int i = 0; i < COUNT_OF(node->blocks) && node->blocks[i]; i++)
        for (int j = 0; j < node->blocks[i]->nodes.count; j++)
            if (node_has_effect(node->blocks[i]->nodes.at[j]))
                return true;
    return false;
}

bool block_only_reshapes(const Block *function)
{
    const Node *node = function->result;
    int reshapes = 0;
    for (; node->kind == NODE_CALL && node->op->flags & OP_IS_RESHAPE; node = node->inputs.at[0])
        reshapes++;
    for (int i = 0; i < function->nodes.count; i++)
        reshapes -= function->nodes.at[i]->kind == NODE_CALL;
    return reshapes == 0 && function->parameters.count > 0 && node == function->parameters.at[0];
}
