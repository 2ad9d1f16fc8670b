/* Relay's SimplifyInference: dropout goes, and normalisations are spelled out in the operators that TVM uses,
 * since its groups depend on them. --fuse=full does better with the other normalisations left whole. */
#include "ir/passes/fold.h"
#include "ir/passes/rule.h"

enum { DATA, GAMMA, BETA, MOVING_MEAN, MOVING_VARIANCE };

/* Each step folds as it is built, so a batch norm with constant statistics leaves just two operators. */
static Node *unary(Builder *b, const char *op, Node *x)
{
    return fold_if_constant(b, node_call(b, op, NODES(x), NO_ATTRS));
}

static Node *binary(Builder *b, const char *op, Node *left, Node *right)
{
    return fold_if_constant(b, node_binary(b, op, left, right));
}

static Node *cast_to(Builder *b, Node *x, DType dtype)
{
    if (x->type->dtype == dtype)
        return x;
    return fold_if_constant(b, node_call(b, "cast", NODES(x), ATTRS(attr_of_dtype("dtype", dtype))));
}

/* The half types are normalised in float32, as the operators' definitions do. */
static Node *operand(Builder *b, const Node *norm, int i)
{
    Node *x = norm->inputs.at[i];
    return dtype_is_half(x->type->dtype) ? cast_to(b, x, DTYPE_FLOAT32) : x;
}

static Node *attr_number(Builder *b, const Node *norm, const char *name, const Node *like)
{
    const Call call = node_as_call(norm);
    return node_number(b, like->type->dtype, attr_float(b->cx, &call, name));
}

static bool has_flag(Builder *b, const Node *norm, const char *name)
{
    const Call call = node_as_call(norm);
    return attr_bool(b->cx, &call, name);
}

static int axis_of(Builder *b, const Node *norm)
{
    const Call call = node_as_call(norm);
    return attr_axis(b->cx, &call, "axis", norm->inputs.at[DATA]->type->shape.rank);
}

/* A vector made to lie along an axis of the normalisation's data. */
static Node *along(Builder *b, const Node *norm, Node *vector, int axis)
{
    int later = norm->inputs.at[DATA]->type->shape.rank - 1 - axis;
    if (later == 0)
        return vector;
    Attrs attrs = ATTRS(attr_of_int("axis", 1), attr_of_int("num_newaxis", later));
    return fold_if_constant(b, node_call(b, "expand_dims", NODES(vector), attrs));
}

static Node *expand_batch_norm(Builder *b, Node *norm)
{
    node_keep_checks(b, norm);
    Node *variance = operand(b, norm, MOVING_VARIANCE);
    Node *root = unary(b, "sqrt", binary(b, "add", variance, attr_number(b, norm, "epsilon", variance)));
    Node *scale = binary(b, "divide", node_number(b, root->type->dtype, 1), root);
    if (has_flag(b, norm, "scale"))
        scale = binary(b, "multiply", scale, operand(b, norm, GAMMA));
    Node *shift = binary(b, "multiply", unary(b, "negative", operand(b, norm, MOVING_MEAN)), scale);
    if (has_flag(b, norm, "center"))
        shift = binary(b, "add", shift, operand(b, norm, BETA));

    int axis = axis_of(b, norm);
    Node *out = binary(b, "multiply", operand(b, norm, DATA), along(b, norm, scale, axis));
    out = binary(b, "add", out, along(b, norm, shift, axis));
    const Type *type = norm->type->fields.at[0];
    out = node_reshape(b, cast_to(b, out, type->dtype), type->shape);
    return node_tuple(b, NODES(out, norm->inputs.at[MOVING_MEAN], norm->inputs.at[MOVING_VARIANCE]));
}

/* The attributes of a reduction over the axes from first on, up to end and without skipped. */
static Attrs reducing(Builder *b, int first, int end, int skipped)
{
    IntList axes = {0};
    for (int axis = first; axis < end; axis++)
        if (axis != skipped)
            list_push(b->cx, &axes, axis);
    Attrs attrs = attrs_with(b->cx, NO_ATTRS, attr_of_ints(b->cx, "axis", axes.at, axes.count));
    return attrs_with(b->cx, attrs, attr_of_int("keepdims", true));
}

static Node *standardize(Builder *b, const Node *norm, Node *data, Attrs reduction)
{
    node_keep_checks(b, norm);
    Node *mean = node_call(b, "mean", NODES(data), reduction);
    Node *variance = node_call(b, "variance", NODES(data, mean), reduction);
    Node *centred = binary(b, "subtract", data, mean);
    Node *root = unary(b, "sqrt", binary(b, "add", variance, attr_number(b, norm, "epsilon", data)));
    return binary(b, "divide", centred, root);
}

static Node *rescale(Builder *b, const Node *norm, Node *out, int axis)
{
    if (has_flag(b, norm, "scale"))
        out = binary(b, "multiply", out, along(b, norm, operand(b, norm, GAMMA), axis));
    if (has_flag(b, norm, "center"))
        out = binary(b, "add", out, along(b, norm, operand(b, norm, BETA), axis));
    return node_reshape(b, cast_to(b, out, norm->type->dtype), norm->type->shape);
}

static Node *expand_layer_norm(Builder *b, Node *norm)
{
    int axis = axis_of(b, norm);
    int rank = norm->type->shape.rank;
    bool is_trailing = has_flag(b, norm, "trailing");
    Node *out =
        standardize(b, norm, operand(b, norm, DATA), reducing(b, axis, is_trailing ? rank : axis + 1, -1));
    return rescale(b, norm, out, is_trailing ? rank - 1 : axis);
}

static Node *expand_instance_norm(Builder *b, Node *norm)
{
    int axis = axis_of(b, norm);
    Attrs reduction = reducing(b, 1, norm->type->shape.rank, axis);
    /* To a reduction, no axes would mean all of them. */
    if (attrs_find(reduction, "axis")->count == 0)
        return NULL;
    return rescale(b, norm, standardize(b, norm, operand(b, norm, DATA), reduction), axis);
}

static Node *expand_group_norm(Builder *b, Node *norm)
{
    const Call call = node_as_call(norm);
    int64_t groups = attr_int(b->cx, &call, "num_groups");
    int axis = axis_of(b, norm);
    Shape grouped = norm->type->shape;
    grouped.at[axis] = index_div_int(b->cx, grouped.at[axis], groups);
    grouped = indices_insert(b->cx, grouped, axis, index_int(b->cx, groups));
    Node *data = node_reshape(b, operand(b, norm, DATA), grouped);
    Node *out = standardize(b, norm, data, reducing(b, axis + 1, grouped.rank, -1));
    return rescale(b, norm, node_reshape(b, out, norm->type->shape), axis);
}

static Node *expand_l2_normalize(Builder *b, Node *norm)
{
    const Call call = node_as_call(norm);
    Node *data = operand(b, norm, DATA);
    Node *total = node_call(b, "sum", NODES(binary(b, "multiply", data, data)),
                            ATTRS(*attr_get(b->cx, &call, "axis"), attr_of_int("keepdims", true)));
    Node *root = unary(b, "sqrt", binary(b, "maximum", total, attr_number(b, norm, "eps", data)));
    return cast_to(b, binary(b, "divide", data, root), norm->type->dtype);
}

/* nn.dropout(x).0 = x */
static Node *drop_dropout(Builder *b, Node *node)
{
    (void)b;
    if (node->kind != NODE_FIELD || node->field != 0 || !node_is(node->inputs.at[0], "nn.dropout"))
        return NULL;
    return node->inputs.at[0]->inputs.at[DATA];
}

const Rule inference_rules[] = {
    {.name = "drop-dropout", .apply = drop_dropout, .use = RULE_ALWAYS},
    {.name = "expand-batch-norm", .root = "nn.batch_norm", .apply = expand_batch_norm, .use = RULE_ALWAYS},
    {.name = "expand-layer-norm", .root = "nn.layer_norm", .apply = expand_layer_norm, .use = RULE_AS_RELAY},
    {.name = "expand-instance-norm",
     .root = "nn.instance_norm",
     .apply = expand_instance_norm,
     .use = RULE_AS_RELAY},
    {.name = "expand-group-norm", .root = "nn.group_norm", .apply = expand_group_norm, .use = RULE_AS_RELAY},
    {.name = "expand-l2-normalize",
     .root = "nn.l2_normalize",
     .apply = expand_l2_normalize,
     .use = RULE_AS_RELAY},
    {0},
};
