/* Rewrites wide operators as narrower ones. */
#include "fuse/wide.h"

#include "fuse/signature.h"
#include "ir/passes/build.h"
#include "ir/rewrite.h"

/* The parameters of a kernel that joins some tensors. */
typedef struct Batch {
    NodeList parts;
    Map distinct;
    const Variables *sizes;
} Batch;

/* Adds a part if the kernel then still fits. Two parts always do, since nothing narrower would help. */
static bool batch_add(Context *cx, Batch *batch, Node *part, int max_args)
{
    const Variables *sizes = type_variables(cx, part->type);
    sizes = batch->sizes ? variables_union(cx, batch->sizes, sizes) : sizes;
    int tensors = (int)batch->distinct.count + !map_get(&batch->distinct, part) + 1;
    if (batch->parts.count >= 2 && tensors + sizes->count > max_args)
        return false;
    list_push(cx, &batch->parts, part);
    map_put(cx, &batch->distinct, part, part);
    batch->sizes = sizes;
    return true;
}

/* As many of the parts from first on as one kernel can join. */
static NodeList take_batch(Context *cx, NodeList parts, int first, int max_args)
{
    Batch batch = {0};
    while (first < parts.count && batch_add(cx, &batch, parts.at[first], max_args))
        first++;
    return batch.parts;
}

static Node *split_join(Builder *b, Node *node, int max_args)
{
    Node *tuple = node->inputs.at[0];
    if (tuple->type->fields.count + 1 + type_variables(b->cx, tuple->type)->count <= max_args)
        return NULL;
    NodeList parts = {0};
    for (int i = 0; i < tuple->type->fields.count; i++)
        list_push(b->cx, &parts, node_pick(b, tuple, i));
    if (take_batch(b->cx, parts, 0, max_args).count == parts.count)
        return NULL;

    const Call call = node_as_call(node);
    int axis = attr_axis(b->cx, &call, "axis", node->type->shape.rank);
    for (bool are_joined = !node_is(node, "stack"); parts.count > 1; are_joined = true) {
        NodeList joined = {0};
        for (int first = 0; first < parts.count;) {
            NodeList batch = take_batch(b->cx, parts, first, max_args);
            first += batch.count;
            if (!are_joined)
                list_push(b->cx, &joined, node_call(b, "stack", NODES(node_tuple(b, batch)), node->attrs));
            else
                list_push(b->cx, &joined, batch.count > 1 ? node_concatenate(b, batch, axis) : batch.at[0]);
        }
        parts = joined;
    }
    return node_reshape(b, parts.at[0], node->type->shape);
}

static Node *split_into_slices(Builder *b, Node *node, FuseOptions options)
{
    Node *whole = node->inputs.at[0];
    TypeList pieces = node->type->fields;
    const Variables *sizes =
        variables_union(b->cx, node_variables(b->cx, node), type_variables(b->cx, whole->type));
    if (options.mode != FUSE_FULL && 1 + pieces.count + sizes->count <= options.max_args)
        return NULL;

    node_keep_checks(b, node);
    const Call call = node_as_call(node);
    int axis = attr_axis(b->cx, &call, "axis", whole->type->shape.rank);
    const Index *begin = index_int(b->cx, 0);
    NodeList slices = {0};
    for (int i = 0; i < pieces.count; i++) {
        const Index *length = pieces.at[i]->shape.at[axis];
        list_push(b->cx, &slices, node_slice(b, whole, axis, begin, length));
        begin = index_add(b->cx, begin, length);
    }
    return node_tuple(b, slices);
}

static Node *narrow_operator(Builder *b, Node *node, void *state)
{
    const FuseOptions *options = state;
    if (node->kind == NODE_FIELD && node->inputs.at[0]->kind == NODE_TUPLE)
        return options->mode == FUSE_FULL ? node_pick(b, node->inputs.at[0], node->field) : NULL;
    if (node->introduced.count)
        return NULL;
    if (node_is(node, "concatenate") || node_is(node, "stack"))
        return split_join(b, node, options->max_args);
    return node_is(node, "split") ? split_into_slices(b, node, *options) : NULL;
}

static Node *dissolve_function(Builder *b, Node *node, void *state)
{
    const FuseOptions *options = state;
    if (node->kind != NODE_PRIMITIVE)
        return NULL;
    const Block *function = node->blocks[0];
    const Signature signature = signature_of(b->cx, function);
    if (function->reshape_only || signature_count(&signature) <= options->max_args)
        return NULL;

    Map copies = {0};
    for (int i = 0; i < function->parameters.count; i++)
        map_put(b->cx, &copies, function->parameters.at[i], node->inputs.at[i]);
    for (int i = 0; i < function->nodes.count; i++) {
        const Node *inner = function->nodes.at[i];
        NodeList inputs = {0};
        for (int k = 0; k < inner->inputs.count; k++)
            list_push(b->cx, &inputs, map_get(&copies, inner->inputs.at[k]));
        map_put(b->cx, &copies, inner, node_copy(b, inner, inputs));
    }
    return map_get(&copies, function->result);
}

void block_split_wide(Context *cx, Block *block, FuseOptions options)
{
    block_rewrite(cx, block, dissolve_function, &options);
    block_rewrite(cx, block, narrow_operator, &options);
}
