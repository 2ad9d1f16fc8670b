/* Evaluates calls when compiling, from constants or from types. */
#include "ir/passes/fold.h"

#include "ir/effort.h"
#include "ir/evaluate.h"
#include "ir/passes/build.h"
#include "ir/rewrite.h"

/* A result of up to this many elements may be larger than its operands. */
enum { SMALL_CONSTANT = 16384 };

typedef struct Operands {
    int64_t elements;
    const Node *missing; /* a constant whose values the model does not hold */
} Operands;

/* Recurses over the nesting of tuples. */
static bool are_constants(NodeList nodes, Operands *operands)
{
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = nodes.at[i];
        if (node->kind == NODE_CONSTANT) {
            operands->elements += tensor_count(node->constant);
            if (!node->constant->data && tensor_count(node->constant))
                operands->missing = node;
        } else if (node->kind != NODE_TUPLE || !are_constants(node->inputs, operands)) {
            return false;
        }
    }
    return true;
}

static bool would_grow(Context *cx, const Node *node, const Operands *operands)
{
    TypeList results = type_tensors(cx, node->type);
    for (int i = 0; i < results.count; i++) {
        int64_t count = shape_count(cx, results.at[i]->shape)->constant;
        if (count > SMALL_CONSTANT && count > operands->elements)
            return true;
    }
    return false;
}

/* A check that fails is left to the run, which may never reach it. */
static bool passes_checks(Evaluator *e, const Instance *instance)
{
    for (int i = 0; i < instance->checks.count; i++)
        if (!evaluate_scalar(e, instance->checks.at[i].holds).integer)
            return false;
    return true;
}

static Node *fold_output(Builder *b, Evaluator *e, const Node *node, const Stage *output, const Node *missing)
{
    if (!missing && !(node->op->flags & OP_IS_RESHAPE))
        return node_constant(b, evaluate_stage(e, output));
    Tensor *tensor = evaluate_shape(e, output->dtype, output->shape);
    tensor->data = missing ? NULL : node->inputs.at[0]->constant->data;
    Node *constant = node_constant(b, tensor);
    constant->name = missing ? missing->name : NULL;
    return constant;
}

Node *fold_call(Builder *b, Node *node)
{
    Operands operands = {0};
    if (node->kind != NODE_CALL || node->op->flags & (OP_NEVER_FOLDS | OP_HAS_EFFECT) ||
        !node->inputs.count || !are_constants(node->inputs, &operands))
        return NULL;
    if (node->op->flags & OP_IS_BARRIER)
        return node->inputs.at[0];
    if (!node_has_definition(node) || node_variables(b->cx, node)->count ||
        would_grow(b->cx, node, &operands))
        return NULL;

    Instance instance = node_instance(b->cx, node);
    Evaluator e = {.cx = b->cx};
    bool is_slow =
        !(node->op->flags & OP_IS_RESHAPE) && effort_of_stages(b->cx, instance.outputs) > FOLDING_STEP_LIMIT;
    if (is_slow || (!operands.missing && !passes_checks(&e, &instance)))
        return NULL;
    NodeList results = {0};
    for (int i = 0; i < instance.outputs.count; i++)
        list_push(b->cx, &results, fold_output(b, &e, node, instance.outputs.at[i], operands.missing));
    return node->type->kind == TYPE_TUPLE ? node_tuple(b, results) : results.at[0];
}

Node *fold_if_constant(Builder *b, Node *node)
{
    Node *folded = fold_call(b, node);
    return folded ? folded : node;
}

typedef struct KnownFolding {
    Context *cx;
    bool fully;
    Map needed; /* the nodes whose values are still read afterwards */
} KnownFolding;

static bool follows_from_types(const KnownFolding *f, const Node *node)
{
    if (node->type->kind != TYPE_TENSOR || !node->type->known)
        return false;
    if (node_is(node, "shape_of") || node_is(node, "vm.shape_of") || node_is(node, "ndarray_size"))
        if (type_is_static(node->inputs.at[0]->type))
            return true;
    return f->fully && node_has_definition(node) && node->inputs.count > 0 &&
           !(node->op->flags & (OP_NEVER_FOLDS | OP_HAS_EFFECT));
}

static void mark_needed(KnownFolding *f, const Block *block)
{
    map_put(f->cx, &f->needed, block->result, block->result);
    for (int i = block->nodes.count - 1; i >= 0; i--) {
        const Node *node = block->nodes.at[i];
        if (follows_from_types(f, node))
            continue;
        if (!map_get(&f->needed, node) && !node->introduced.count && !node_has_effect(node))
            continue;
        map_put(f->cx, &f->needed, node, node);
        for (int k = 0; k < node->inputs.count; k++)
            map_put(f->cx, &f->needed, node->inputs.at[k], node);
        for (int k = 0; k < node_count_branches(node); k++)
            mark_needed(f, node->blocks[k]);
    }
}

static Node *fold_known(Builder *b, Node *node, void *state)
{
    const KnownFolding *f = state;
    bool folds = follows_from_types(f, node);
    if (folds || !map_get(&f->needed, node))
        node_keep_checks(b, node);
    return folds ? node_known(b, node->type->dtype, node->type->shape, node->type->known) : NULL;
}

void block_fold_known(Context *cx, Block *block, bool fully)
{
    KnownFolding f = {.cx = cx, .fully = fully};
    mark_needed(&f, block);
    block_rewrite(cx, block, fold_known, &f);
}
