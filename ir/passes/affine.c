/* Rules that gather constant scales and shifts of float32 tensors, and fold scales into weights.
 *
 * They change rounding, but never which results are NaN or infinite for operands of ordinary size: every
 * constant involved is finite and moderate, and no weight becomes zero or infinite on the way. */
#include "ir/passes/fold.h"
#include "ir/passes/match.h"
#include "ir/passes/rule.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Larger shifts are how programs round, and larger scales may be meant to overflow. */
#define MODERATE 0x1p20

/* Weights with other readers are copied only up to this size. */
enum { SHARED_WEIGHT_LIMIT = 4096 };
enum { NO_AXIS = -1, SEVERAL_AXES = -2 };

static double element(const Tensor *tensor, int64_t i)
{
    return value_load(tensor->dtype, tensor->data, i).real;
}

/* The one axis of a result of that rank along which a constant varies. */
static int varying_axis(const Node *constant, int rank)
{
    const Tensor *tensor = constant->constant;
    int axis = NO_AXIS;
    for (int i = 0; i < tensor->rank; i++)
        if (tensor->shape[i] != 1)
            axis = axis == NO_AXIS ? i + rank - tensor->rank : SEVERAL_AXES;
    return axis;
}

/* A product of two such could vanish, and turn an infinity into NaN. */
static bool has_tiny_element(const Node *constant)
{
    for (int64_t i = 0, count = tensor_count(constant->constant); i < count; i++)
        if (element(constant->constant, i) != 0 && fabs(element(constant->constant, i)) < 1 / MODERATE)
            return true;
    return false;
}

/* Like match_with_constant, for a float32 number or vector that is finite and moderate. */
static Node *match_affine(const Node *node, const char *op, Node **constant)
{
    Node *x = match_with_constant(node, op, constant);
    if (!x || node->type->dtype != DTYPE_FLOAT32 ||
        varying_axis(*constant, node->type->shape.rank) == SEVERAL_AXES)
        return NULL;
    const Tensor *tensor = (*constant)->constant;
    for (int64_t i = 0, count = tensor_count(tensor); i < count; i++)
        if (!(fabs(element(tensor, i)) < MODERATE))
            return NULL;
    return x;
}

/* Whether two constants vary along the same single axis, or only one of them varies. Two plain numbers are
 * left alone: they cost next to nothing, and their rounding may be the point. */
static bool are_per_channel(const Node *a, const Node *b, int rank)
{
    int first = varying_axis(a, rank);
    int second = varying_axis(b, rank);
    return first >= 0 ? second == first || second == NO_AXIS : first == NO_AXIS && second >= 0;
}

static Node *combine(Builder *b, const char *op, Node *left, Node *right)
{
    return fold_if_constant(b, node_binary(b, op, left, right));
}

/* nn.bias_add(x, c) = x + c, with c laid along the axis */
static Node *bias_as_add(Builder *b, Node *node)
{
    Node *x = node->inputs.at[0];
    Node *bias = node->inputs.at[1];
    const Call call = node_as_call(node);
    int axis = attr_axis(b->cx, &call, "axis", node->type->shape.rank);
    if (!node_has_values(bias) || x->type->shape.at[axis] != bias->type->shape.at[0])
        return NULL;
    Shape shape = bias->type->shape;
    while (shape.rank < node->type->shape.rank - axis)
        indices_push(b->cx, &shape, index_int(b->cx, 1));
    return node_binary(b, "add", x, fold_if_constant(b, node_reshape(b, bias, shape)));
}

/* x - c = x + -c */
static Node *subtract_as_add(Builder *b, Node *node)
{
    Node *constant;
    Node *x = match_affine(node, "subtract", &constant);
    if (!x)
        return NULL;
    return node_binary(b, "add", x, fold_if_constant(b, node_call(b, "negative", NODES(constant), NO_ATTRS)));
}

/* x * 1 = x, and x / 2^k = x * 2^-k, both exactly */
static Node *simplify_scale(Builder *b, Node *node)
{
    double factor;
    Node *x = match_scaled(node, &factor);
    if (x && factor == 1)
        return x;
    if (!x || !node_is(node, "divide") || node->type->dtype != DTYPE_FLOAT32 ||
        frexp(factor, &(int){0}) != 0.5)
        return NULL;
    return node_binary(b, "multiply", x, node_number(b, DTYPE_FLOAT32, factor));
}

/* How the constant weights of a product or convolution make its output channels. Seen as [groups, rows,
 * channels of a group, run], each weight belongs to the channel that its group and its place in it give. */
typedef struct Channels {
    int axis; /* of the result */
    int64_t groups, rows, per_group, run;
} Channels;

static Channels channels_along(const Tensor *weights, int weight_axis, int result_axis)
{
    Channels c = {
        .axis = result_axis, .groups = 1, .rows = 1, .per_group = weights->shape[weight_axis], .run = 1};
    for (int i = 0; i < weights->rank; i++)
        *(i < weight_axis ? &c.rows : &c.run) *= i == weight_axis ? 1 : weights->shape[i];
    return c;
}

static int position_in(const char *layout, char letter)
{
    return (int)strcspn(layout, (const char[]){letter, '\0'});
}

static bool find_convolution_channels(Context *cx, const Node *node, Channels *c)
{
    const Call call = node_as_call(node);
    const Tensor *weights = node->inputs.at[1]->constant;
    const char *kernel = attr_text(cx, &call, "kernel_layout");
    const char *layout =
        attr_text(cx, &call, attr_is_set(cx, &call, "out_layout") ? "out_layout" : "data_layout");
    int rank = node->op->variant + 2;
    if (weights->rank != rank || node->type->shape.rank != rank)
        return false;
    *c = channels_along(weights, position_in(kernel, 'O'), position_in(layout, 'C'));
    if (strstr(node->op->name, "_transpose") && kernel[0] == 'I' && kernel[1] == 'O') {
        c->groups = attr_int(cx, &call, "groups");
        c->rows /= c->groups;
    }
    return index_is(node->type->shape.at[c->axis], c->groups * c->per_group);
}

static bool find_channels(Context *cx, const Node *node, Channels *c)
{
    static const char *const convolutions[] = {"nn.conv1d",           "nn.conv2d",
                                               "nn.conv3d",           "nn.conv1d_transpose",
                                               "nn.conv2d_transpose", "nn.conv3d_transpose"};
    if (node->kind != NODE_CALL || node->inputs.count != 2 || node->uses != 1)
        return false;
    const Node *weights = node->inputs.at[1];
    if (!node_has_values(weights) || weights->type->dtype != DTYPE_FLOAT32 ||
        (weights->uses > 1 && tensor_count(weights->constant) > SHARED_WEIGHT_LIMIT))
        return false;
    MatrixProduct product;
    if (match_product(cx, node, &product)) {
        int axis = weights->constant->rank - 1 - product.right_transposed;
        *c = channels_along(weights->constant, axis, node->type->shape.rank - 1);
        return true;
    }
    for (int i = 0; i < COUNT_OF(convolutions); i++)
        if (node_is(node, convolutions[i]))
            return find_convolution_channels(cx, node, c);
    return false;
}

/* Returns whether no weight overflowed or vanished. The source may be unaligned. */
static bool scale_run(float *to, const char *from, int64_t count, const float *factors, int64_t factor_step)
{
    int harmed = 0;
    for (int64_t i = 0; i < count; i++) {
        float weight;
        memcpy(&weight, from + i * (int64_t)sizeof weight, sizeof weight);
        float factor = factors[i * factor_step];
        to[i] = weight * factor;
        harmed |= (fabsf(to[i]) > FLT_MAX) | ((to[i] == 0) & (weight != 0) & (factor != 0));
    }
    return !harmed;
}

/* Weights are far too many for the evaluator. NULL if any would be harmed. */
static const Tensor *scale_weights(Context *cx, const Tensor *weights, Channels c, const Tensor *scale)
{
    float *factors = NEW_ARRAY(cx, float, c.groups *c.per_group);
    for (int64_t i = 0; i < c.groups * c.per_group; i++)
        factors[i] = (float)element(scale, tensor_count(scale) == 1 ? 0 : i);

    Tensor *scaled = tensor_create(cx, DTYPE_FLOAT32, weights->rank, weights->shape);
    int64_t count = c.run == 1 ? c.per_group : c.run;
    for (int64_t at = 0, total = tensor_count(weights); at < total; at += count) {
        int64_t channel = at / c.run % c.per_group + at / (c.run * c.per_group * c.rows) * c.per_group;
        const char *from = (const char *)weights->data + at * (int64_t)sizeof(float);
        if (!scale_run((float *)scaled->data + at, from, count, &factors[channel], c.run == 1))
            return NULL;
    }
    return scaled;
}

/* x * scale, if x can take the scale into a constant of its own. Otherwise NULL. */
static Node *absorb_scale(Builder *b, Node *x, Node *scale)
{
    int rank = x->type->shape.rank;
    Node *earlier;
    Node *source = x->uses == 1 ? match_affine(x, "multiply", &earlier) : NULL;
    if (source && are_per_channel(earlier, scale, rank) && !has_tiny_element(earlier) &&
        !has_tiny_element(scale))
        return node_binary(b, "multiply", source, combine(b, "multiply", earlier, scale));
    Channels c;
    int axis = varying_axis(scale, rank);
    if (!find_channels(b->cx, x, &c) || (axis != c.axis && axis != NO_AXIS))
        return NULL;
    const Tensor *weights = scale_weights(b->cx, x->inputs.at[1]->constant, c, scale->constant);
    return weights ? node_copy(b, x, NODES(x->inputs.at[0], node_constant(b, weights))) : NULL;
}

/* conv(x, w) * s = conv(x, w * s); (x * r) * s = x * (r * s); and for either, (y + c) * s = y * s + c * s */
static Node *fold_scale(Builder *b, Node *node)
{
    Node *scale;
    Node *x = match_affine(node, "multiply", &scale);
    if (!x)
        return NULL;
    Node *shift;
    Node *unshifted = x->uses == 1 ? match_affine(x, "add", &shift) : NULL;
    if (!unshifted)
        return absorb_scale(b, x, scale);
    Node *scaled =
        are_per_channel(shift, scale, node->type->shape.rank) ? absorb_scale(b, unshifted, scale) : NULL;
    return scaled ? node_binary(b, "add", scaled, combine(b, "multiply", shift, scale)) : NULL;
}

/* (x + c) + d = x + (c + d) */
static Node *merge_shifts(Builder *b, Node *node)
{
    Node *outer;
    Node *inner;
    Node *sum = match_affine(node, "add", &outer);
    Node *x = sum && sum->uses == 1 ? match_affine(sum, "add", &inner) : NULL;
    if (!x || !are_per_channel(inner, outer, node->type->shape.rank))
        return NULL;
    return node_binary(b, "add", x, combine(b, "add", inner, outer));
}

const Rule affine_rules[] = {
    {.name = "bias-as-add", .root = "nn.bias_add", .apply = bias_as_add},
    {.name = "subtract-as-add", .root = "subtract", .apply = subtract_as_add},
    {.name = "simplify-scale", .root = "multiply", .apply = simplify_scale},
    {.name = "simplify-scale", .root = "divide", .apply = simplify_scale},
    {.name = "fold-scale", .root = "multiply", .apply = fold_scale},
    {.name = "merge-shifts", .root = "add", .apply = merge_shifts},
    {0},
};
