/* Matchers that several tables of rules share. */
#include "ir/passes/match.h"

#include "ir/passes/build.h"

#include <math.h>

bool match_product(Context *cx, const Node *node, MatrixProduct *product)
{
    bool has_flags = node_is(node, "nn.matmul") || node_is(node, "nn.batch_matmul");
    if (!has_flags && !node_is(node, "nn.dense") && !node_is(node, "ingot.matmul"))
        return false;
    for (int i = 0; i < node->inputs.count; i++)
        if (node->inputs.at[i]->type->dtype != DTYPE_FLOAT32 || node->inputs.at[i]->type->shape.rank < 2)
            return false;
    const Call call = node_as_call(node);
    *product = (MatrixProduct){
        .left = node->inputs.at[0],
        .right = node->inputs.at[1],
        .left_transposed = has_flags && attr_bool(cx, &call, "transpose_a"),
        .right_transposed = has_flags ? attr_bool(cx, &call, "transpose_b") : node_is(node, "nn.dense"),
    };
    return node->type->dtype == DTYPE_FLOAT32;
}

Node *match_with_constant(const Node *node, const char *op, Node **constant)
{
    if (!node_is(node, op))
        return NULL;
    bool commutes = node_is(node, "add") || node_is(node, "multiply");
    for (int side = 0; side <= commutes; side++) {
        Node *x = node->inputs.at[side];
        *constant = node->inputs.at[!side];
        if (node_has_values(*constant) && indices_equal(x->type->shape, node->type->shape))
            return x;
    }
    return NULL;
}

Node *match_with_number(const Node *node, const char *op, double *number)
{
    Node *constant;
    Node *x = match_with_constant(node, op, &constant);
    return x && node_is_number(constant, number) ? x : NULL;
}

Node *match_scaled(const Node *node, double *factor)
{
    Node *x = match_with_number(node, "multiply", factor);
    if (!x) {
        x = match_with_number(node, "divide", factor);
        *factor = x ? 1 / *factor : 1;
    }
    return x && dtypes[x->type->dtype].is_float && isnormal((float)*factor) ? x : NULL;
}

bool match_reshape(const Node *node)
{
    return node->kind == NODE_CALL && node->op->flags & OP_IS_RESHAPE && node->inputs.count == 1;
}
