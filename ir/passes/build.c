/* Shorthands for building calls, and for reading them back. */
#include "ir/passes/build.h"

Permutation permutation_identity(int rank)
{
    Permutation order = {.rank = rank};
    for (int i = 0; i < rank; i++)
        order.at[i] = i;
    return order;
}

bool permutation_is_identity(Permutation order)
{
    for (int i = 0; i < order.rank; i++)
        if (order.at[i] != i)
            return false;
    return true;
}

Permutation node_permutation(Context *cx, const Node *transpose)
{
    const Call call = node_as_call(transpose);
    IntList axes = attr_ints(cx, &call, "axes");
    Permutation order = {.rank = transpose->type->shape.rank};
    for (int i = 0; i < order.rank; i++)
        order.at[i] = axes.count ? call_axis(cx, &call, "axes", axes.at[i], order.rank) : order.rank - 1 - i;
    return order;
}

Node *node_reshape(Builder *b, Node *x, Shape shape)
{
    if (indices_equal(x->type->shape, shape))
        return x;
    Attrs attrs = ATTRS(attr_of_sizes(b->cx, "newshape", shape.at, shape.rank));
    for (int i = 0; i < shape.rank; i++)
        if (shape.at[i]->low <= 0)
            attrs = attrs_with(b->cx, attrs, attr_of_int("allowzero", true));
    return node_call(b, "reshape", NODES(x), attrs);
}

Node *node_transpose(Builder *b, Node *x, Permutation order)
{
    if (permutation_is_identity(order))
        return x;
    int64_t axes[RANK_LIMIT];
    for (int i = 0; i < order.rank; i++)
        axes[i] = order.at[i];
    return node_call(b, "transpose", NODES(x), ATTRS(attr_of_ints(b->cx, "axes", axes, order.rank)));
}

Node *node_slice(Builder *b, Node *x, int axis, const Index *begin, const Index *length)
{
    Context *cx = b->cx;
    if (length == x->type->shape.at[axis])
        return x;
    const Index *end = index_add(cx, begin, length);
    Node *slice = node_call(b, "strided_slice", NODES(x),
                            ATTRS(attr_of_sizes(cx, "begin", &begin, 1), attr_of_sizes(cx, "end", &end, 1),
                                  attr_of_ints(cx, "strides", (int64_t[]){1}, 1),
                                  attr_of_ints(cx, "axes", (int64_t[]){axis}, 1)));
    /* The slice clamps its bounds, which may leave a symbolic length spelled in another way. */
    Shape shape = x->type->shape;
    shape.at[axis] = length;
    return node_reshape(b, slice, shape);
}

Node *node_concatenate(Builder *b, NodeList parts, int axis)
{
    return node_call(b, "concatenate", NODES(node_tuple(b, parts)), ATTRS(attr_of_int("axis", axis)));
}

Node *node_binary(Builder *b, const char *op, Node *left, Node *right)
{
    return node_call(b, op, NODES(left, right), NO_ATTRS);
}

Node *node_pick(Builder *b, Node *tuple, int i)
{
    return tuple->kind == NODE_TUPLE ? tuple->inputs.at[i] : node_field(b, tuple, i);
}

int node_count_branches(const Node *node)
{
    return node->kind == NODE_IF ? 2 : node->kind == NODE_LOOP;
}

bool node_has_values(const Node *node)
{
    return node->kind == NODE_CONSTANT && node->constant->data;
}

bool node_has_definition(const Node *node)
{
    return node->kind == NODE_CALL && !(node->op->flags & OP_IS_BARRIER) &&
           (node->op->define || node->op->static_form);
}

Instance node_instance(Context *cx, const Node *call)
{
    return instance_of_call(cx, call, instance_inputs(cx, call->inputs));
}

bool node_is_number(const Node *node, double *number)
{
    if (!node_has_values(node) || tensor_count(node->constant) != 1)
        return false;
    Value value = value_load(node->constant->dtype, node->constant->data, 0);
    *number = dtypes[node->constant->dtype].is_float ? value.real : (double)value.integer;
    return true;
}

static bool involves_sizes(Context *cx, const Node *call)
{
    for (int i = 0; i < call->inputs.count; i++)
        if (type_variables(cx, call->inputs.at[i]->type)->count)
            return true;
    return node_variables(cx, call)->count > 0;
}

void node_keep_checks(Builder *b, const Node *call)
{
    if (!node_has_definition(call) || !involves_sizes(b->cx, call))
        return;
    CheckList checks = node_instance(b->cx, call).checks;
    for (int i = 0; i < checks.count; i++) {
        const Check *check = &checks.at[i];
        if (check->holds->reads_data)
            continue;
        Builder at_check = {b->cx, b->block, check->origin};
        Node *condition = node_known(&at_check, DTYPE_BOOL, (Shape){0}, &check->holds);
        node_call(&at_check, "ingot.require", NODES(condition),
                  ATTRS(attr_of_text("message", check->message)));
    }
}
