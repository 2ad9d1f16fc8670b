/* Moves each qnn.dequantize past the operators that can work on its integers, until it meets a qnn.quantize.
 * Products and convolutions then sum exactly, and round where the quantiser did and by its rule. A product
 * of floats with narrow weights widens them itself. */
#include "ir/passes/quantized.h"

#include "ir/ops/define.h"
#include "ir/passes/build.h"
#include "ir/passes/fold.h"
#include "ir/passes/match.h"
#include "ir/rewrite.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    UNIFORM = -1,
    /* Sums and biases each stay below this, so that int32 holds them both. */
    SUM_LIMIT = 1 << 30,
    FOLDING_DEPTH = 4,
    WEIGHT_DEPTH = 8
};

/* scale * (steps - zero), where the parameters lie along an axis or are single. */
typedef struct Quantized {
    Node *steps, *scale, *zero;
    int axis;
} Quantized;

static bool is_single(Context *cx, const Node *x)
{
    return index_is(shape_count(cx, x->type->shape), 1);
}

/* The value, if a few calls on constants give it, and otherwise the node. */
static Node *folded(Builder *b, Node *node, int depth)
{
    if (node->kind != NODE_CALL || !depth || !node_has_definition(node) || node->introduced.count)
        return node;
    NodeList inputs = {0};
    for (int i = 0; i < node->inputs.count; i++) {
        list_push(b->cx, &inputs, folded(b, node->inputs.at[i], depth - 1));
        if (inputs.at[i]->kind != NODE_CONSTANT)
            return node;
    }
    Node *value = fold_call(b, node_copy(b, node, inputs));
    return value ? value : node;
}

static Node *parameter(Builder *b, Node *x)
{
    Shape flat = is_single(b->cx, x) ? (Shape){0} : INDICES(shape_count(b->cx, x->type->shape));
    return fold_if_constant(b, node_reshape(b, folded(b, x, FOLDING_DEPTH), flat));
}

/* The operands of a call of qnn.quantize or qnn.dequantize. */
static Quantized operands_of(Builder *b, const Node *node)
{
    Node *const *inputs = node->inputs.at;
    Quantized q = {inputs[0], parameter(b, inputs[1]), parameter(b, inputs[2]), UNIFORM};
    const Call call = node_as_call(node);
    if (!is_single(b->cx, q.scale) || !is_single(b->cx, q.zero))
        q.axis = attr_axis(b->cx, &call, "axis", node->type->shape.rank);
    return q;
}

static bool match_real(Builder *b, const Node *node, Quantized *q)
{
    if (!node_is(node, "qnn.dequantize") || node->type->dtype != DTYPE_FLOAT32 ||
        node->inputs.at[1]->type->dtype != DTYPE_FLOAT32)
        return false;
    *q = operands_of(b, node);
    return true;
}

static bool match_bytes(Builder *b, const Node *node, Quantized *q)
{
    return match_real(b, node, q) && dtype_is_byte(q->steps->type->dtype);
}

/* Whether it is a constant with no element further than that from zero. */
static bool is_within(const Node *integers, int64_t limit)
{
    if (!node_has_values(integers))
        return false;
    const Tensor *tensor = integers->constant;
    for (int64_t i = tensor_count(tensor) - 1; i >= 0; i--) {
        const int64_t value = value_load(tensor->dtype, tensor->data, i).integer;
        if (value < -limit || value > limit)
            return false;
    }
    return true;
}

static bool match_sums(Builder *b, const Node *node, Quantized *q)
{
    return match_real(b, node, q) && q->steps->type->dtype == DTYPE_INT32 && is_within(q->zero, 0);
}

static Node *real_of(Builder *b, Quantized q)
{
    return node_call(b, "qnn.dequantize", NODES(q.steps, q.scale, q.zero),
                     ATTRS(attr_of_int("axis", q.axis)));
}

/* move(dequantize(x)) = dequantize(move(x)) */
static Node *move_integers(Builder *b, Node *node)
{
    Quantized q;
    const bool transposes = node_is(node, "transpose");
    if ((!transposes && !match_reshape(node)) || node->inputs.count != 1 || node->introduced.count ||
        !match_bytes(b, node->inputs.at[0], &q) || (q.axis != UNIFORM && !transposes))
        return NULL;
    if (q.axis != UNIFORM) {
        const Permutation order = node_permutation(b->cx, node);
        int axis = 0;
        while (order.at[axis] != q.axis)
            axis++;
        q.axis = axis;
    }
    q.steps = node_call(b, node->op->name, NODES(q.steps), node->attrs);
    return real_of(b, q);
}

/* The integer form of a product or convolution, and where its output channels are. */
typedef struct Contraction {
    const char *op;
    int weight_axis, result_axis;
} Contraction;

static bool match_convolution(Context *cx, const Node *node, Contraction *c)
{
    if (!node_is(node, "nn.conv1d") && !node_is(node, "nn.conv2d") && !node_is(node, "nn.conv3d"))
        return false;
    const Call call = node_as_call(node);
    const char *kernel = attr_text(cx, &call, "kernel_layout");
    const char *layout =
        attr_text(cx, &call, attr_is_set(cx, &call, "out_layout") ? "out_layout" : "data_layout");
    *c = (Contraction){arena_format(cx, "q%s", node->op->name), (int)strcspn(kernel, "O"),
                       (int)strcspn(layout, "C")};
    const int rank = node->op->variant + 2;
    return node->type->shape.rank == rank && node->inputs.at[0]->type->shape.rank == rank &&
           node->inputs.at[1]->type->shape.rank == rank;
}

static bool match_contraction(Context *cx, const Node *node, Contraction *c)
{
    const int last = node->type->shape.rank - 1;
    if (node_is(node, "nn.dense"))
        *c = (Contraction){"qnn.dense", 0, last};
    else if (node_is(node, "ingot.matmul") && node->inputs.at[1]->type->shape.rank > 1)
        *c = (Contraction){"ingot.integer_matmul", node->inputs.at[1]->type->shape.rank - 1, last};
    else if (!match_convolution(cx, node, c))
        return false;
    return node->type->dtype == DTYPE_FLOAT32 &&
           node->inputs.at[1]->type->shape.at[c->weight_axis] == node->type->shape.at[c->result_axis];
}

static bool sums_fit(Context *cx, const Node *node, const Contraction *c, Quantized x, Quantized w)
{
    const Shape weights = w.steps->type->shape;
    const Index *depth = node_is(node, "ingot.matmul")
                             ? weights.at[weights.rank - 2]
                             : shape_count(cx, indices_remove(weights, c->weight_axis));
    /* Relay's zero points are int32, whatever they belong to. */
    const Node *zeros[] = {x.zero, w.zero};
    for (int i = 0; i < COUNT_OF(zeros); i++)
        if (!dtype_is_byte(zeros[i]->type->dtype) && !is_within(zeros[i], UINT8_MAX))
            return false;
    return index_is_constant(depth) && depth->constant <= SUM_LIMIT / (UINT8_MAX * UINT8_MAX);
}

/* contract(dequantize(x), dequantize(w)) = dequantize(contract(x, w)) */
static Node *contract_integers(Builder *b, Node *node)
{
    Contraction c;
    Quantized x, w;
    if (!match_contraction(b->cx, node, &c) || !match_bytes(b, node->inputs.at[0], &x) || x.axis != UNIFORM ||
        !match_bytes(b, node->inputs.at[1], &w) || (w.axis != UNIFORM && w.axis != c.weight_axis) ||
        !sums_fit(b->cx, node, &c, x, w))
        return NULL;
    Node *sums = node_is(node, "ingot.matmul")
                     ? node_call(b, c.op, NODES(x.steps, w.steps, x.zero, w.zero), NO_ATTRS)
                     : node_call(b, c.op,
                                 NODES(x.steps, w.steps, x.zero, w.zero, node_number(b, DTYPE_FLOAT32, 1),
                                       node_number(b, DTYPE_FLOAT32, 1)),
                                 attrs_with(b->cx, node->attrs, attr_of_dtype("out_dtype", DTYPE_INT32)));
    Node *scale = fold_if_constant(b, node_binary(b, "multiply", x.scale, w.scale));
    return real_of(b, (Quantized){sums, scale, node_number(b, DTYPE_INT32, 0), c.result_axis});
}

static Node *transposed_if(Builder *b, Node *matrix, bool transposes)
{
    return transposes ? node_transpose(b, matrix, (Permutation){2, {1, 0}}) : matrix;
}

/* left times the float32 matrix that narrow weights stand for, or NULL. */
static Node *narrow_product(Builder *b, Node *left, Node *real, bool transposes)
{
    static const char op[] = "ingot.narrow_matmul";
    Node *const *parts = real->inputs.at;
    if (node_is(real, "ingot.dequantize_blocks") && !transposes)
        return node_call(b, op, NODES(left, parts[0], parts[1], parts[2]), real->attrs);
    if (node_is(real, "cast") && parts[0]->type->dtype == DTYPE_FLOAT16)
        return node_call(b, op, NODES(left, transposed_if(b, parts[0], transposes)), NO_ATTRS);
    Quantized q;
    if (!match_bytes(b, real, &q) || q.zero->type->dtype != q.steps->type->dtype ||
        (q.axis != UNIFORM && q.axis != !transposes) || real->type->shape.at[transposes]->high > FACTOR_LIMIT)
        return NULL;
    return node_call(b, op, NODES(left, transposed_if(b, q.steps, transposes), q.scale, q.zero), NO_ATTRS);
}

/* Whether it is a constant, or comes from one by a few calls. */
static bool is_weight(const Node *node)
{
    for (int depth = 0; depth < WEIGHT_DEPTH && node->kind == NODE_CALL && node->inputs.count; depth++)
        node = node->inputs.at[0];
    return node->kind == NODE_CONSTANT;
}

/* A float product keeps its quantised or float16 weights as they are. */
static Node *keep_weights_narrow(Builder *b, Node *node)
{
    MatrixProduct product;
    if (!match_product(b->cx, node, &product) || product.left_transposed ||
        product.right->type->shape.rank != 2 || !is_weight(product.right))
        return NULL;
    for (; node_is(product.right, "transpose"); product.right = product.right->inputs.at[0])
        product.right_transposed ^= !permutation_is_identity(node_permutation(b->cx, product.right));
    return narrow_product(b, product.left, product.right, product.right_transposed);
}

/* A quantiser gives a bias the product of the operands' scales, which it may have rounded otherwise. */
static bool scales_agree(const Node *a, const Node *b)
{
    if (!node_has_values(a) || !node_has_values(b))
        return false;
    const int64_t a_count = tensor_count(a->constant), b_count = tensor_count(b->constant);
    for (int64_t i = 0; i < a_count || i < b_count; i++) {
        const double x = value_load(DTYPE_FLOAT32, a->constant->data, i % a_count).real;
        const double y = value_load(DTYPE_FLOAT32, b->constant->data, i % b_count).real;
        if (!(fabs(x - y) <= 2 * FLT_EPSILON * fabs(x)))
            return false;
    }
    return true;
}

static bool is_contraction_of_bytes(const Node *node)
{
    return node->kind == NODE_CALL && node->op->pattern == PATTERN_ANCHOR && node->inputs.count > 2 &&
           dtype_is_byte(node->inputs.at[0]->type->dtype);
}

/* dequantize(sums) + dequantize(bias) = dequantize(sums + bias) */
static Node *add_integers(Builder *b, Node *node)
{
    Quantized sums, bias;
    if ((!node_is(node, "add") && !node_is(node, "nn.bias_add")) ||
        !match_sums(b, node->inputs.at[0], &sums) || !is_contraction_of_bytes(sums.steps) ||
        !match_sums(b, node->inputs.at[1], &bias) || bias.steps->type->shape.rank != 1 ||
        !type_equal(node->type, node->inputs.at[0]->type))
        return NULL;
    const Call call = node_as_call(node);
    const int rank = node->type->shape.rank;
    const int axis = node_is(node, "add") ? rank - 1 : attr_axis(b->cx, &call, "axis", rank);
    bias.steps = folded(b, bias.steps, FOLDING_DEPTH);
    if ((sums.axis != UNIFORM && sums.axis != axis) || !is_within(bias.steps, SUM_LIMIT) ||
        index_is(shape_count(b->cx, node->type->shape), 0) || !scales_agree(sums.scale, bias.scale))
        return NULL;
    sums.steps = node_call(b, node->op->name, NODES(sums.steps, bias.steps), node->attrs);
    return real_of(b, sums);
}

/* Whether it is positive, and far from overflow and underflow. */
static bool is_ordinary_scale(double scale)
{
    return scale >= sqrt(FLT_MIN) && scale <= sqrt(FLT_MAX);
}

/* Whether quantising gives back the integers, and keeps their order. */
static bool restores(const Node *quantize, Quantized to, Quantized from)
{
    double scale, other_scale, zero, other_zero;
    return from.steps->type->dtype == quantize->type->dtype && node_is_number(to.scale, &scale) &&
           node_is_number(from.scale, &other_scale) && node_is_number(to.zero, &zero) &&
           node_is_number(from.zero, &other_zero) && scale == other_scale && zero == other_zero &&
           fabs(zero) <= UINT8_MAX && is_ordinary_scale(scale);
}

static bool is_max_pool(const Node *node)
{
    return node_is(node, "nn.max_pool1d") || node_is(node, "nn.max_pool2d") || node_is(node, "nn.max_pool3d");
}

/* quantize(dequantize(x)) = x, and the same around a maximum */
static Node *cancel_conversions(Builder *b, Node *node)
{
    if (!node_is(node, "qnn.quantize"))
        return NULL;
    Node *real = node->inputs.at[0];
    Quantized from;
    if (!match_bytes(b, is_max_pool(real) ? real->inputs.at[0] : real, &from) ||
        !restores(node, operands_of(b, node), from))
        return NULL;
    return is_max_pool(real) ? node_call(b, real->op->name, NODES(from.steps), real->attrs) : from.steps;
}

/* op(integers, quantize(bound)) */
static Node *bounded(Builder *b, const char *op, Node *integers, const Node *quantize, Quantized to,
                     double bound)
{
    Node *real = node_number(b, DTYPE_FLOAT32, bound);
    return node_binary(b, op, integers,
                       node_call(b, "qnn.quantize", NODES(real, to.scale, to.zero), quantize->attrs));
}

/* (dequantize(sums) + bias) / scale, with or without the bias, as the same operators on other constants */
static Node *in_steps_of(Builder *b, Node *real, Node *scale)
{
    const bool is_biased = node_is(real, "add") || node_is(real, "nn.bias_add");
    Node *bias = is_biased ? folded(b, real->inputs.at[1], FOLDING_DEPTH) : NULL;
    Quantized sums;
    if (!match_sums(b, bias ? real->inputs.at[0] : real, &sums) || (bias && !node_has_values(bias)))
        return NULL;
    sums.scale = node_binary(b, "divide", sums.scale, scale);
    if (!bias)
        return real_of(b, sums);
    return node_call(b, real->op->name, NODES(real_of(b, sums), node_binary(b, "divide", bias, scale)),
                     real->attrs);
}

/* quantize(clip(x), scale) = clip(quantize(x / scale, 1)), with or without the clip, where x comes from sums.
 * One multiplication then takes each sum to the new scale. */
static Node *requantize_sums(Builder *b, Node *node)
{
    if (!node_is(node, "qnn.quantize"))
        return NULL;
    Node *real = node->inputs.at[0];
    const bool rectifies = node_is(real, "nn.relu"), clips = node_is(real, "clip");
    const Call clip = node_as_call(real);
    const double low = clips ? attr_float(b->cx, &clip, "a_min") : 0;
    const double high = clips ? attr_float(b->cx, &clip, "a_max") : 0;
    const Quantized to = operands_of(b, node);
    double scale;
    if (to.axis != UNIFORM || to.scale->type->dtype != DTYPE_FLOAT32 || !node_is_number(to.scale, &scale) ||
        !is_ordinary_scale(scale) || !(low <= high))
        return NULL;
    Node *y = in_steps_of(b, rectifies || clips ? real->inputs.at[0] : real, to.scale);
    if (!y)
        return NULL;
    y = node_call(b, "qnn.quantize", NODES(y, node_number(b, DTYPE_FLOAT32, 1), to.zero), node->attrs);
    y = rectifies || clips ? bounded(b, "maximum", y, node, to, low) : y;
    return clips ? bounded(b, "minimum", y, node, to, high) : y;
}

static Node *keep_quantized(Builder *b, Node *node, void *state)
{
    static Node *(*const rules[])(Builder *, Node *) = {move_integers,       contract_integers,
                                                        keep_weights_narrow, add_integers,
                                                        cancel_conversions,  requantize_sums};
    (void)state;
    Node *replacement = NULL;
    for (int i = 0; i < COUNT_OF(rules) && !replacement && node->kind == NODE_CALL; i++)
        replacement = rules[i](b, node);
    return replacement;
}

void block_keep_quantized(Context *cx, Block *block)
{
    block_rewrite(cx, block, keep_quantized, NULL);
}
