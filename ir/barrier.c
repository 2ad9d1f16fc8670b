/* Barriers are left out where they would change nothing, so that the vm dialect sees its buffers directly and
 * a tail call stays the result of its block. */
#include "ir/barrier.h"

static bool is_opaque(const Node *node)
{
    if (node->kind == NODE_CALL)
        return node->op->infer || node_is(node, "ingot.let");
    return node->kind != NODE_TUPLE && node->kind != NODE_FIELD;
}

bool node_needs_barrier(const Node *value)
{
    if (value->kind != NODE_TUPLE)
        return !is_opaque(value);
    for (int i = 0; i < value->inputs.count; i++)
        if (!is_opaque(value->inputs.at[i]))
            return true;
    return false;
}

Node *node_barrier(Builder *b, Node *value)
{
    return node_needs_barrier(value) ? node_call(b, "ingot.let", NODES(value), NO_ATTRS) : value;
}
