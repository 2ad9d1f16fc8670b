/* Rules that recognise softmax(scale * q k^T + mask) v, as exporters write it.
 *
 * The match walks back from the second product to the first. On the way the batch axes may be regrouped, as
 * Relay does around nn.batch_matmul, but the last two axes stay as they are. */
#include "ir/passes/match.h"
#include "ir/passes/rule.h"

#include <math.h>

enum { BATCH_RANK = 2, MATRIX_RANK = 2, STEP_LIMIT = 12, MASK_LIMIT = 3 };

/* Adding an ordinary score to a number this low leaves it as it is. */
#define ABSORBING (-1e30)

/* What is added to the scores, or the condition by which `where` replaces some of them. */
typedef struct Mask {
    Node *node;
    double scale; /* what multiplies the scores after it is applied */
    double fill;  /* the replacement, with that scale; 0 for a mask that is added */
    bool fills_if;
} Mask;

typedef struct Attention {
    MatrixProduct scores, mix;
    Shape scores_batch;
    Shape batch; /* as the masks see it */
    double scale;
    Mask masks[MASK_LIMIT];
    int mask_count;
} Attention;

static Shape batch_of(const Node *node)
{
    return indices_range(node->type->shape, 0, node->type->shape.rank - MATRIX_RANK);
}

static Shape matrix_of(const Node *node)
{
    int rank = node->type->shape.rank;
    return indices_range(node->type->shape, rank - MATRIX_RANK, rank);
}

/* What lies behind a reshape of the batch axes, or the node itself. */
static Node *behind_regrouping(Context *cx, Node *node)
{
    if (!match_reshape(node) || node->uses != 1)
        return node;
    Node *source = node->inputs.at[0];
    bool regroups = source->type->shape.rank >= MATRIX_RANK &&
                    indices_equal(matrix_of(source), matrix_of(node)) &&
                    shape_count(cx, batch_of(source)) == shape_count(cx, batch_of(node));
    return regroups ? source : node;
}

static bool is_row_softmax(Context *cx, const Node *node)
{
    if (!node_is(node, "nn.softmax") || node->uses != 1)
        return false;
    const Call call = node_as_call(node);
    return attr_axis(cx, &call, "axis", node->type->shape.rank) == node->type->shape.rank - 1;
}

static bool match_scores(Context *cx, Node *node, Attention *a, int steps);

/* Tries one operand of the masking node as the scores. */
static bool match_masked(Context *cx, const Node *masking, int operand, Mask mask, Attention *a, int steps)
{
    Node *scores = masking->inputs.at[operand];
    if (a->mask_count == MASK_LIMIT || !type_equal(scores->type, masking->type) ||
        (a->mask_count && !indices_equal(a->batch, batch_of(masking))))
        return false;
    Attention masked = *a;
    masked.batch = batch_of(masking);
    masked.masks[masked.mask_count++] = mask;
    if (!match_scores(cx, scores, &masked, steps + 1))
        return false;
    *a = masked;
    return true;
}

static bool match_added(Context *cx, const Node *sum, Attention *a, int steps)
{
    for (int side = 0; side < 2; side++)
        if (match_masked(cx, sum, side, (Mask){sum->inputs.at[!side], a->scale}, a, steps))
            return true;
    return false;
}

/* A number, perhaps spread over a shape. */
static bool match_fill(const Node *node, double *number)
{
    return node_is_number(node_is(node, "full") || node_is(node, "broadcast_to") ? node->inputs.at[0] : node,
                          number);
}

static bool match_replaced(Context *cx, const Node *where, Attention *a, int steps)
{
    enum { CONDITION, IF_TRUE, IF_FALSE };
    for (int side = IF_TRUE; side <= IF_FALSE; side++) {
        double fill;
        if (!match_fill(where->inputs.at[side], &fill) || !((float)(fill * a->scale) < 0))
            continue;
        Mask mask = {where->inputs.at[CONDITION], a->scale, (float)(fill * a->scale), side == IF_TRUE};
        return match_masked(cx, where, IF_TRUE + IF_FALSE - side, mask, a, steps);
    }
    return false;
}

/* Sets the cutoff below which the total mask replaces a score, or 0. The masks that are added must not reach
 * it, unless it is so low that adding and replacing come to the same. */
static bool find_cutoff(const Attention *a, double *cutoff)
{
    bool adds = false;
    *cutoff = 0;
    for (int i = 0; i < a->mask_count; i++) {
        double fill = a->masks[i].fill;
        adds |= fill == 0;
        *cutoff = *cutoff == 0 || (fill != 0 && fill > *cutoff) ? fill : *cutoff;
    }
    return *cutoff == 0 || !adds || *cutoff <= ABSORBING;
}

static bool match_scores(Context *cx, Node *node, Attention *a, int steps)
{
    node = behind_regrouping(cx, node);
    if (node->uses != 1 || steps > STEP_LIMIT)
        return false;
    if (node_is(node, "add"))
        return match_added(cx, node, a, steps);
    if (node_is(node, "where"))
        return match_replaced(cx, node, a, steps);
    double factor;
    Node *unscaled = match_scaled(node, &factor);
    if (unscaled) {
        a->scale *= factor;
        return match_scores(cx, unscaled, a, steps + 1);
    }
    a->scores_batch = batch_of(node);
    return match_product(cx, node, &a->scores);
}

/* Whether an operand of a product with those batch sizes can be given the attention's. */
static bool can_regroup(Context *cx, const Attention *a, const Node *operand, Shape batch)
{
    const Index *count = shape_count(cx, batch_of(operand));
    return indices_equal(batch, a->batch) || count == shape_count(cx, batch) || index_is(count, 1);
}

static Node *as_operand(Builder *b, const Attention *a, Node *operand, bool transposed)
{
    Permutation order = permutation_identity(operand->type->shape.rank);
    order.at[order.rank - 1] -= transposed;
    order.at[order.rank - 2] += transposed;
    operand = node_transpose(b, operand, order);

    Shape batch = batch_of(operand);
    if (shape_count(b->cx, batch) == shape_count(b->cx, a->batch))
        batch = a->batch;
    else if (index_is(shape_count(b->cx, batch), 1))
        batch.rank = 0;
    while (batch.rank < BATCH_RANK)
        batch = indices_insert(b->cx, batch, 0, index_int(b->cx, 1));
    return node_reshape(b, operand, indices_join(b->cx, batch, matrix_of(operand)));
}

static Node *apply_mask(Builder *b, const Mask *mask, Node *total)
{
    if (mask->fill != 0) {
        Node *fill = node_number(b, DTYPE_FLOAT32, mask->fill);
        Node *kept = total ? total : node_number(b, DTYPE_FLOAT32, 0);
        return node_call(b, "where",
                         mask->fills_if ? NODES(mask->node, fill, kept) : NODES(mask->node, kept, fill),
                         NO_ATTRS);
    }
    Node *addend = mask->node;
    if (mask->scale != 1)
        addend = node_binary(b, "multiply", addend, node_number(b, DTYPE_FLOAT32, mask->scale));
    return total ? node_binary(b, "add", total, addend) : addend;
}

/* What the masks would make of scores of zero. */
static Node *total_mask(Builder *b, const Attention *a)
{
    Node *total = NULL;
    for (int i = a->mask_count - 1; i >= 0; i--)
        total = apply_mask(b, &a->masks[i], total);
    return total;
}

static Node *recognise_attention(Builder *b, Node *node)
{
    Context *cx = b->cx;
    Attention a = {.scale = 1};
    if (!match_product(cx, node, &a.mix) || a.mix.left_transposed ||
        !indices_equal(batch_of(node), batch_of(a.mix.left)))
        return NULL;
    Node *softmax = behind_regrouping(cx, a.mix.left);
    if (!is_row_softmax(cx, softmax))
        return NULL;
    a.batch = batch_of(softmax);
    double cutoff;
    if (!match_scores(cx, softmax->inputs.at[0], &a, 0) || !isnormal((float)a.scale) ||
        !find_cutoff(&a, &cutoff))
        return NULL;
    if (a.batch.rank > BATCH_RANK && !a.mask_count)
        a.batch = INDICES(shape_count(cx, a.batch));
    if (a.batch.rank > BATCH_RANK || !can_regroup(cx, &a, a.scores.left, a.scores_batch) ||
        !can_regroup(cx, &a, a.scores.right, a.scores_batch) ||
        !can_regroup(cx, &a, a.mix.right, batch_of(node)))
        return NULL;

    Node *operands[] = {as_operand(b, &a, a.scores.left, a.scores.left_transposed),
                        as_operand(b, &a, a.scores.right, !a.scores.right_transposed),
                        as_operand(b, &a, a.mix.right, a.mix.right_transposed), total_mask(b, &a)};
    NodeList inputs = {.at = operands, .count = COUNT_OF(operands) - !a.mask_count};
    Attrs attrs = ATTRS(attr_of_float("scale", a.scale));
    if (cutoff != 0)
        attrs = attrs_with(cx, attrs, attr_of_float("cutoff", cutoff));
    return node_reshape(b, node_call(b, "ingot.attention", inputs, attrs), node->type->shape);
}

/* The operand without a scale that lies behind its reshapes and transposes, or NULL if there is none. */
static Node *without_scale(Builder *b, Node *operand, double *factor, int steps)
{
    if (operand->uses != 1 || steps > STEP_LIMIT)
        return NULL;
    if (!match_reshape(operand) && !node_is(operand, "transpose"))
        return match_scaled(operand, factor);
    Node *source = without_scale(b, operand->inputs.at[0], factor, steps + 1);
    return source ? node_copy(b, operand, NODES(source)) : NULL;
}

/* attention(q * r, k * s, v, scale) = attention(q, k, v, scale * r * s) */
static Node *gather_scales(Builder *b, Node *attention)
{
    const Call call = node_as_call(attention);
    NodeList inputs = {.count = attention->inputs.count};
    inputs.at = arena_copy(b->cx, attention->inputs.at, (size_t)inputs.count * sizeof(Node *));
    for (int side = 0; side < 2; side++) {
        double factor;
        Node *bare = without_scale(b, inputs.at[side], &factor, 0);
        double scale = bare ? attr_float(b->cx, &call, "scale") * factor : 0;
        if (isnormal((float)scale)) {
            inputs.at[side] = bare;
            return node_call(b, "ingot.attention", inputs,
                             attrs_with(b->cx, attention->attrs, attr_of_float("scale", scale)));
        }
    }
    return NULL;
}

const Rule attention_rules[] = {
    {.name = "recognise-attention", .apply = recognise_attention},
    {.name = "gather-scales", .root = "ingot.attention", .apply = gather_scales},
    {0},
};
