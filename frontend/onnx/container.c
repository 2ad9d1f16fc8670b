/* The forms that sequences and optionals take. */
#include "frontend/onnx/container.h"

#include "frontend/onnx/emit.h"

/* The number of fields of a tuple that lies alone in another, or -1. */
static int wrapped_count(const Node *value)
{
    TypeList fields = value->type->fields;
    return fields.count == 1 && fields.at[0]->kind == TYPE_TUPLE ? fields.at[0]->fields.count : -1;
}

bool is_empty_optional(const Node *value)
{
    return wrapped_count(value) == 0;
}

bool is_sequence(const Node *value)
{
    return value->type->kind == TYPE_TUPLE && !is_empty_optional(value);
}

bool is_stacked_sequence(const Node *value)
{
    return wrapped_count(value) == 1;
}

Node *onnx_empty_optional(Translation *t)
{
    return node_tuple(t->b, NODES(node_tuple(t->b, NO_NODES)));
}

Node *onnx_stacked_sequence(Translation *t, Node *stack)
{
    return node_tuple(t->b, NODES(node_tuple(t->b, NODES(stack))));
}

static Node *field(Translation *t, Node *tuple, int i)
{
    return tuple->kind == NODE_TUPLE ? tuple->inputs.at[i] : node_field(t->b, tuple, i);
}

Node *onnx_sequence_stack(Translation *t, Node *stacked_sequence)
{
    return field(t, field(t, stacked_sequence, 0), 0);
}

NodeList onnx_sequence_items(Translation *t, Node *sequence)
{
    NodeList items = {0};
    if (!is_stacked_sequence(sequence)) {
        for (int i = 0; i < sequence->type->fields.count; i++)
            list_push(t->cx, &items, field(t, sequence, i));
        return items;
    }
    Node *stack = onnx_sequence_stack(t, sequence);
    int64_t length = onnx_fixed_size(t, size_of(stack, 0), "the length of the sequence");
    if (length > SEQUENCE_LIMIT)
        onnx_refuse(t, "the length of the sequence is over the limit of %d", SEQUENCE_LIMIT);
    for (int i = 0; i < length; i++)
        list_push(t->cx, &items, onnx_element(t, stack, i));
    return items;
}

Node *onnx_stack(Translation *t, NodeList items, int axis)
{
    return node_call(t->b, "stack", NODES(node_tuple(t->b, items)), ATTRS(attr_of_int("axis", axis)));
}

Node *onnx_push(Translation *t, Node *stack, Node *item)
{
    Context *cx = t->cx;
    if (rank_of(stack) != rank_of(item) + 1)
        onnx_refuse(t, "the items of a sequence of dynamic length must have one rank");
    const Scalar *fits = scalar_bool(cx, true);
    for (int axis = 0; axis < rank_of(item); axis++)
        fits = scalar_and(cx, fits, index_equal(cx, size_of(stack, axis + 1), size_of(item, axis)));
    fits = scalar_or(cx, fits, index_equal(cx, size_of(stack, 0), index_int(cx, 0)));
    onnx_require(t, onnx_scalar(t, fits), "the items that are collected differ in shape");
    Node *earlier = onnx_reshape(t, stack, indices_insert(cx, item->type->shape, 0, size_of(stack, 0)));
    return onnx_concatenate(t, NODES(earlier, onnx_unsqueeze(t, item, 0)), 0);
}

NodeList nodes_range(Context *cx, NodeList nodes, int first, int end)
{
    NodeList range = {0};
    for (int i = first; i < end; i++)
        list_push(cx, &range, nodes.at[i]);
    return range;
}

NodeList nodes_join(Context *cx, NodeList a, NodeList b)
{
    NodeList joined = nodes_range(cx, a, 0, a.count);
    for (int i = 0; i < b.count; i++)
        list_push(cx, &joined, b.at[i]);
    return joined;
}
