/* Rewrites wide operators as narrower ones. */
#include "fuse/wide.h"

#include "fuse/signature.h"
#include "ir/passes/build.h"
#include "ir/rewrite.h"

/* Two operands and a result: no narrower kernel would bring a join nearer to its end. */
enum { NARROWEST_JOIN = 3 };

/* The operands of one kernel. */
typedef struct Batch {
    NodeList parts;
    int args;
} Batch;

/* As many of the parts from first on as fit within the limit, but two at least, and any that add
 * no argument. */
static Batch take_batch(Context *cx, NodeList parts, int first, int limit)
{
    Batch batch = {0};
    Map distinct = {0};
    const Variables *sizes = variables_none(cx);
    for (int i = first; i < parts.count; i++) {
        sizes = variables_union(cx, sizes, type_variables(cx, parts.at[i]->type));
        map_put(cx, &distinct, parts.at[i], parts.at[i]);
        int args = (int)distinct.count + 1 + sizes->count;
        if (batch.parts.count >= 2 && args > limit && args > batch.args)
            break;
        list_push(cx, &batch.parts, parts.at[i]);
        batch.args = args;
    }
    return batch;
}

typedef struct Tree {
    Node *root;
    int most_args;
} Tree;

static Tree build_tree(Builder *b, const Node *join, NodeList parts, int limit)
{
    const Call call = node_as_call(join);
    int axis = attr_axis(b->cx, &call, "axis", join->type->shape.rank);
    int most_args = 0;
    for (bool stacks = node_is(join, "stack"); stacks || parts.count > 1; stacks = false) {
        NodeList joined = {0};
        for (int first = 0; first < parts.count;) {
            Batch batch = take_batch(b->cx, parts, first, limit);
            first += batch.parts.count;
            most_args = batch.args > most_args ? batch.args : most_args;
            if (stacks)
                list_push(b->cx, &joined,
                          node_call(b, "stack", NODES(node_tuple(b, batch.parts)), join->attrs));
            else
                list_push(b->cx, &joined,
                          batch.parts.count > 1 ? node_concatenate(b, batch.parts, axis) : batch.parts.at[0]);
        }
        parts = joined;
    }
    return (Tree){parts.at[0], most_args};
}

static Node *split_join(Builder *b, Node *join, int max_args)
{
    Node *tuple = join->inputs.at[0];
    if (tuple->type->fields.count + 1 + type_variables(b->cx, tuple->type)->count <= max_args)
        return NULL;
    NodeList parts = {0};
    for (int i = 0; i < tuple->type->fields.count; i++)
        list_push(b->cx, &parts, node_pick(b, tuple, i));

    /* Which sizes meet in a kernel depends on the batches. If these do not fit, the narrowest tree either
     * does or tells the least limit. The others are pruned. */
    Tree best = build_tree(b, join, parts, max_args);
    int limit = NARROWEST_JOIN + type_variables(b->cx, join->type)->count;
    for (; best.most_args > max_args && limit < best.most_args; limit++) {
        Tree tree = build_tree(b, join, parts, limit);
        best = tree.most_args < best.most_args ? tree : best;
    }
    return node_reshape(b, best.root, join->type->shape);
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
