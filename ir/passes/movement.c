/* Rules for reshapes, transposes and pads. */
#include "ir/passes/match.h"
#include "ir/passes/rule.h"

#include <math.h>
#include <string.h>

/* The result's shape is written out, since codes such as 0 and -2 referred to the inner reshape. Where the
 * new reshape's own check on the number of elements does not stand for the old ones, they are kept. */
static Node *bypass_reshape(Builder *b, Node *outer)
{
    Node *inner = outer->inputs.at[0];
    Node *source = inner->inputs.at[0];
    const Index *count = shape_count(b->cx, inner->type->shape);
    if (count != shape_count(b->cx, outer->type->shape) && count != shape_count(b->cx, source->type->shape))
        node_keep_checks(b, inner);
    return node_reshape(b, source, outer->type->shape);
}

static bool is_plain_reshape(const Node *node)
{
    return node_is(node, "reshape") || node_is(node, "contrib_reverse_reshape");
}

/* reshape(reshape(x, s), t) = reshape(x, t), for a static t */
static Node *merge_static_reshapes(Builder *b, Node *outer)
{
    if (!is_plain_reshape(outer) || !is_plain_reshape(outer->inputs.at[0]) || !type_is_static(outer->type))
        return NULL;
    /* Relay keeps a reshape that has nothing left to do. */
    Node *source = outer->inputs.at[0]->inputs.at[0];
    if (type_equal(source->type, outer->type))
        return node_call(b, "reshape", NODES(source),
                         ATTRS(attr_of_ints(b->cx, "newshape", (int64_t[]){-2}, 1)));
    return bypass_reshape(b, outer);
}

/* The same for any two operators that reshape, and any shape. */
static Node *merge_reshapes(Builder *b, Node *outer)
{
    if (!match_reshape(outer))
        return NULL;
    if (type_equal(outer->inputs.at[0]->type, outer->type))
        return outer->inputs.at[0];
    return match_reshape(outer->inputs.at[0]) ? bypass_reshape(b, outer) : NULL;
}

/* transpose(transpose(x, p), q) = transpose(x, r), where r[i] = p[q[i]] */
static Node *merge_transposes(Builder *b, Node *outer)
{
    Node *inner = outer->inputs.at[0];
    if (inner->op != outer->op)
        return NULL;
    Permutation p = node_permutation(b->cx, inner);
    Permutation r = node_permutation(b->cx, outer);
    for (int i = 0; i < r.rank; i++)
        r.at[i] = p.at[r.at[i]];
    return node_transpose(b, inner->inputs.at[0], r);
}

static bool may_only_move(const Node *node)
{
    if (!node_has_definition(node) || !node->inputs.count || node->introduced.count || match_reshape(node))
        return false;
    Pattern pattern = node->op->pattern;
    return pattern == PATTERN_INJECTIVE || (pattern == PATTERN_BROADCAST && node->inputs.count == 1) ||
           node_is(node, "cast") || node_is(node, "copy");
}

/* Whatever leaves every element in its place is a reshape: a slice of everything, a transpose of axes of size
 * 1, a cast to the same type. */
static Node *recognise_reshape(Builder *b, Node *node)
{
    if (!may_only_move(node) || node->type->kind != TYPE_TENSOR)
        return NULL;
    Node *source = node->inputs.at[0];
    if (source->kind == NODE_TUPLE && source->inputs.count == 1)
        source = source->inputs.at[0];
    if (source->type->kind != TYPE_TENSOR || source->type->dtype != node->type->dtype ||
        shape_count(b->cx, source->type->shape) != shape_count(b->cx, node->type->shape))
        return NULL;
    Instance instance = node_instance(b->cx, node);
    for (int i = 0; i < instance.checks.count; i++)
        if (instance.checks.at[i].holds->reads_data)
            return NULL;
    int input;
    if (!instance_view(b->cx, &instance, 0, &input) || input != 0)
        return NULL;
    node_keep_checks(b, node);
    return node_reshape(b, source, node->type->shape);
}

/* The window's padding with that of its operand added, if the operand is padded with zeros along the spatial
 * axes alone. layout names the attribute that says which those are. */
static bool absorb_padding(Builder *b, const Node *window, const char *layout, Attr *padding)
{
    Context *cx = b->cx;
    const Node *pad = window->inputs.at[0];
    double fill;
    if (!node_is(pad, "nn.pad") || !node_is_number(pad->inputs.at[1], &fill) || fill != 0 || signbit(fill))
        return false;
    const Call pad_call = node_as_call(pad);
    const Call call = node_as_call(window);
    const char *letters = attr_text(cx, &call, layout);
    IndexList widths = attr_sizes(cx, &pad_call, "pad_width");
    IndexList own = attr_sizes(cx, &call, "padding");
    int spatial = pad->type->shape.rank - 2;
    if (strcmp(attr_text(cx, &pad_call, "pad_mode"), "constant") != 0 || spatial != window->op->variant)
        return false;

    static const char spatial_letters[] = "DHW";
    const char *order = spatial_letters + strlen(spatial_letters) - spatial;
    const Index *sums[2 * RANK_LIMIT] = {0};
    for (int i = 0; i < widths.count; i++) {
        const char *letter = strchr(order, letters[i / 2]);
        if (letter ? widths.at[i]->low < 0 : !index_is(widths.at[i], 0))
            return false;
        if (letter) {
            int at = (int)(letter - order) + i % 2 * spatial;
            sums[at] = own.count ? index_add(cx, widths.at[i], own.at[at % own.count]) : widths.at[i];
        }
    }
    *padding = attr_of_sizes(cx, "padding", sums, 2 * spatial);
    return true;
}

static Node *on_unpadded(Builder *b, const Node *window, Attrs attrs)
{
    Node *inputs[] = {window->inputs.at[0]->inputs.at[0], window->inputs.at[window->inputs.count - 1]};
    Node *call =
        node_call(b, window->op->name, (NodeList){.at = inputs, .count = window->inputs.count}, attrs);
    return node_reshape(b, call, window->type->shape);
}

/* conv(pad(x, 0)) = conv(x) with more padding */
static Node *pad_into_convolution(Builder *b, Node *convolution)
{
    Attr padding;
    if (!absorb_padding(b, convolution, "data_layout", &padding))
        return NULL;
    return on_unpadded(b, convolution, attrs_with(b->cx, convolution->attrs, padding));
}

/* The same for an average, provided that all of the padding then counts. No such rule holds for a maximum. */
static Node *pad_into_average(Builder *b, Node *pool)
{
    const Call call = node_as_call(pool);
    IndexList own = attr_sizes(b->cx, &call, "padding");
    for (int i = 0; i < own.count; i++)
        if (!index_is(own.at[i], 0) && !attr_bool(b->cx, &call, "count_include_pad"))
            return NULL;
    Attr padding;
    if (attr_bool(b->cx, &call, "ceil_mode") || !absorb_padding(b, pool, "layout", &padding))
        return NULL;
    Attrs attrs = attrs_with(b->cx, pool->attrs, attr_of_int("count_include_pad", true));
    return on_unpadded(b, pool, attrs_with(b->cx, attrs, padding));
}

const Rule movement_rules[] = {
    {.name = "merge-static-reshapes", .apply = merge_static_reshapes, .use = RULE_AS_RELAY},
    {.name = "merge-reshapes", .apply = merge_reshapes},
    {.name = "merge-transposes", .root = "transpose", .apply = merge_transposes},
    {.name = "recognise-reshape", .apply = recognise_reshape},
    {.name = "pad-into-convolution", .root = "nn.conv1d", .apply = pad_into_convolution},
    {.name = "pad-into-convolution", .root = "nn.conv2d", .apply = pad_into_convolution},
    {.name = "pad-into-convolution", .root = "nn.conv3d", .apply = pad_into_convolution},
    {.name = "pad-into-average", .root = "nn.avg_pool1d", .apply = pad_into_average},
    {.name = "pad-into-average", .root = "nn.avg_pool2d", .apply = pad_into_average},
    {.name = "pad-into-average", .root = "nn.avg_pool3d", .apply = pad_into_average},
    {0},
};
