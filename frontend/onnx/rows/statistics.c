/* Rows for random numbers, losses and the determinant. */
#include "frontend/onnx/container.h"
#include "frontend/onnx/emit.h"
#include "frontend/onnx/loop.h"

#include <math.h>
#include <string.h>

/* A node with no seed takes one from the name of its output, so that no two such nodes agree. */
static int64_t read_seed(Translation *t)
{
    if (!onnx_has(t, "seed"))
        return (uint32_t)hash_bytes(t->node->outputs.at[0].data, t->node->outputs.at[0].len);
    float seed = (float)onnx_float(t, "seed", 0);
    uint32_t bits;
    memcpy(&bits, &seed, sizeof bits);
    return bits;
}

/* Numbers in [0, 1), in the type that results of dtype are computed in. Streams are independent. */
static Node *draw(Translation *t, Shape shape, DType dtype, int stream)
{
    return node_call(t->b, "ingot.random", NO_NODES,
                     ATTRS(onnx_shape_attr(t, "shape", shape), attr_of_int("seed", 2 * read_seed(t) + stream),
                           attr_of_dtype("dtype", dtype == DTYPE_FLOAT64 ? dtype : DTYPE_FLOAT32)));
}

/* The shape and type of the result: from attributes, or from the input of a ...Like operator. */
static const Type *drawn_type(Translation *t)
{
    Node *like = onnx_optional(t, 0);
    if (like)
        return type_tensor(t->cx, onnx_dtype(t, "dtype", dtype_of(like)), like->type->shape);
    if (!onnx_has(t, "shape"))
        fail(t->cx, "the attribute \"shape\" is missing");
    IntList sizes = onnx_ints(t, "shape");
    Shape shape = {0};
    for (int i = 0; i < sizes.count; i++)
        indices_push(t->cx, &shape, index_int(t->cx, sizes.at[i]));
    return type_tensor(t->cx, onnx_dtype(t, "dtype", DTYPE_FLOAT32), shape);
}

static Node *translate_uniform(Translation *t)
{
    const Type *type = drawn_type(t);
    double low = onnx_float(t, "low", 0);
    Node *spread = onnx_scale(t, draw(t, type->shape, type->dtype, 0), onnx_float(t, "high", 1) - low);
    return onnx_cast(t, onnx_with(t, "add", spread, low), type->dtype);
}

/* Box and Muller's method. */
static Node *translate_normal(Translation *t)
{
    const Type *type = drawn_type(t);
    Node *logarithm = APPLY(t, "ingot.log1p", APPLY(t, "negative", draw(t, type->shape, type->dtype, 0)));
    Node *radius = onnx_scale(t, APPLY(t, "sqrt", onnx_scale(t, logarithm, -2)), onnx_float(t, "scale", 1));
    Node *cosine = APPLY(t, "cos", onnx_scale(t, draw(t, type->shape, type->dtype, 1), 2 * M_PI));
    return onnx_cast(t, onnx_with(t, "add", APPLY(t, "multiply", radius, cosine), onnx_float(t, "mean", 0)),
                     type->dtype);
}

static Node *translate_bernoulli(Translation *t)
{
    Node *chances = onnx_widen(t, onnx_input(t, 0));
    Node *hits = APPLY(t, "less", draw(t, chances->type->shape, dtype_of(chances), 0), chances);
    return onnx_cast(t, hits, drawn_type(t)->dtype);
}

/* A sample's class is the number of running totals that a uniform share of the whole total reaches. */
static Node *translate_multinomial(Translation *t)
{
    Node *chances = APPLY(t, "nn.softmax", onnx_widen(t, onnx_input_of_rank(t, 0, 2)));
    Node *totals =
        onnx_unsqueeze(t, node_call(t->b, "cumsum", NODES(chances), ATTRS(attr_of_int("axis", 1))), 1);
    Shape shape = INDICES(size_of(chances, 0), index_int(t->cx, onnx_positive_int_or(t, "sample_size", 1)),
                          index_int(t->cx, 1));
    Node *shares = APPLY(t, "multiply", draw(t, shape, dtype_of(chances), 0),
                         onnx_reduce(t, "max", totals, INTS(2), true));
    Node *reached = onnx_cast(t, APPLY(t, "less_equal", totals, shares), onnx_dtype(t, "dtype", DTYPE_INT32));
    return onnx_reduce(t, "sum", reached, INTS(2), false);
}

static Node *negative_log_likelihood(Translation *t, Node *logarithms)
{
    enum { MEAN, SUM, NONE };
    int axis = onnx_wrap_axis(t, 1, rank_of(logarithms));
    Node *labels =
        onnx_cast(t, onnx_input_of_shape(t, 1, indices_remove(logarithms->type->shape, axis)), DTYPE_INT64);
    Node *counts = node_number(t->b, DTYPE_BOOL, 1);
    if (onnx_has(t, "ignore_index")) {
        counts = APPLY(t, "not_equal", labels,
                       onnx_size(t, index_int(t->cx, onnx_required_int(t, "ignore_index"))));
        labels = APPLY(t, "where", counts, labels, onnx_number(t, labels, 0));
    }
    Node *chosen = node_call(t->b, "gather", NODES(logarithms, onnx_unsqueeze(t, labels, axis)),
                             ATTRS(attr_of_int("axis", axis), attr_of_text("mode", "checked")));
    Node *zero = onnx_number(t, chosen, 0);
    Node *weights = onnx_optional(t, 2) ? onnx_gather(t, onnx_input_of_rank(t, 2, 1), 0, labels)
                                        : onnx_full(t, labels->type->shape, onnx_number(t, chosen, 1));
    Node *losses =
        APPLY(t, "multiply", APPLY(t, "negative", onnx_reshape(t, chosen, labels->type->shape)), weights);
    losses = APPLY(t, "where", counts, losses, zero);

    int reduction = onnx_choice(t, "reduction", CHOICES("mean", "sum", "none"));
    IntList axes = onnx_range(t, 0, reduction == NONE ? 0 : rank_of(losses));
    Node *total = onnx_reduce(t, "sum", losses, axes, false);
    if (reduction != MEAN)
        return total;
    return APPLY(t, "divide", total,
                 onnx_reduce(t, "sum", APPLY(t, "where", counts, weights, zero), axes, false));
}

static Node *translate_likelihood_loss(Translation *t)
{
    return negative_log_likelihood(t, onnx_input(t, 0));
}

static Node *translate_cross_entropy(Translation *t)
{
    Node *logarithms =
        node_call(t->b, "nn.log_softmax", NODES(onnx_input(t, 0)), ATTRS(attr_of_int("axis", 1)));
    onnx_output(t, 1, logarithms);
    return negative_log_likelihood(t, logarithms);
}

/* One step of Gaussian elimination with partial pivoting. It carries the matrices [count, n, n], of which the
 * finished rows are never read again, and the product of the pivots [count, 1, 1]. */
static Turn eliminate_column(Translation *t, const Iteration *iteration, Node *number, NodeList carried)
{
    enum { ROWS = 1, COLUMNS };
    (void)iteration;
    Node *a = carried.at[0];
    Node *k = onnx_flatten(t, number);
    Node *rows = onnx_unsqueeze(t, onnx_count(t, size_of(a, ROWS)), 1);
    Node *sizes = APPLY(t, "where", APPLY(t, "less", rows, k), onnx_number(t, a, -1),
                        APPLY(t, "abs", onnx_pick(t, a, COLUMNS, k)));
    Node *best = node_call(t->b, "argmax", NODES(sizes),
                           ATTRS(onnx_list(t, "axis", INTS(ROWS)), attr_of_int("keepdims", true),
                                 attr_of_dtype("dtype", DTYPE_INT64)));
    Node *is_best = APPLY(t, "equal", rows, best);
    Node *pivot_row =
        onnx_reduce(t, "sum", APPLY(t, "where", is_best, a, onnx_number(t, a, 0)), INTS(ROWS), true);
    Node *pivot = onnx_pick(t, pivot_row, COLUMNS, k);
    Node *divisor = APPLY(t, "where", onnx_with(t, "equal", pivot, 0), onnx_number(t, a, 1), pivot);

    a = APPLY(t, "where", is_best, onnx_pick(t, a, ROWS, k), a);
    a = APPLY(t, "subtract", a,
              APPLY(t, "multiply", APPLY(t, "divide", onnx_pick(t, a, COLUMNS, k), divisor), pivot_row));
    Node *factor = APPLY(t, "where", APPLY(t, "equal", best, k), pivot, APPLY(t, "negative", pivot));
    return (Turn){.carried = nodes_join(t->cx, NODES(a), NODES(APPLY(t, "multiply", carried.at[1], factor)))};
}

static Node *translate_determinant(Translation *t)
{
    Node *x = onnx_input(t, 0);
    int rows = onnx_wrap_axis(t, -2, rank_of(x));
    const Index *n = size_of(x, rows);
    onnx_require_same(t, n, size_of(x, rows + 1), "the numbers of rows and columns");
    Shape batch = indices_range(x->type->shape, 0, rows);
    const Index *count = shape_count(t->cx, batch);
    const Index *one = index_int(t->cx, 1);
    Iteration iteration = {.limit = onnx_size(t, n),
                           .initial = NODES(onnx_reshape(t, x, INDICES(count, n, n)),
                                            onnx_full(t, INDICES(count, one, one), onnx_number(t, x, 1))),
                           .take_turn = eliminate_column};
    return onnx_reshape(t, onnx_iterate(t, &iteration).at[1], batch);
}

/* clang-format off */
const OnnxRow onnx_statistics_rows[] = {
    {"Bernoulli", 15, {1, 1}, translate_bernoulli, "dtype seed"},
    {"Det", 11, {1, 1}, translate_determinant, .flags = ROW_ON_FLOATS},
    {"Multinomial", 7, {1, 1}, translate_multinomial, "dtype sample_size seed"},
    {"NegativeLogLikelihoodLoss", 12, {2, 3}, translate_likelihood_loss, "ignore_index reduction",
     .flags = ROW_ON_FLOATS},
    {"RandomNormal", 1, {0, 0}, translate_normal, "dtype mean scale seed shape"},
    {"RandomNormalLike", 1, {1, 1}, translate_normal, "dtype mean scale seed"},
    {"RandomUniform", 1, {0, 0}, translate_uniform, "dtype high low seed shape"},
    {"RandomUniformLike", 1, {1, 1}, translate_uniform, "dtype high low seed"},
    {"SoftmaxCrossEntropyLoss", 12, {2, 3}, translate_cross_entropy, "ignore_index reduction",
     .optional_outputs = 1, .flags = ROW_ON_FLOATS},
    {0},
};
/* clang-format on */
