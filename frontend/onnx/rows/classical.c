/* Rows for classical machine learning: features, n-gram counts and ensembles of decision trees. */
#include "frontend/onnx/container.h"
#include "frontend/onnx/emit.h"
#include "frontend/onnx/loop.h"

#include <math.h>

static Node *as_matrix(Translation *t, Node *x)
{
    return rank_of(x) == 1 ? onnx_unsqueeze(t, x, 0) : x;
}

static Node *translate_feature_extractor(Translation *t)
{
    Node *x = as_matrix(t, onnx_input(t, 0));
    return onnx_gather(t, x, onnx_wrap_axis(t, -1, rank_of(x)), onnx_flatten(t, onnx_input(t, 1)));
}

static Node *translate_binarizer(Translation *t)
{
    Node *x = onnx_input(t, 0);
    Node *real = dtypes[dtype_of(x)].is_float ? x : onnx_cast(t, x, DTYPE_FLOAT64);
    return onnx_cast(t, onnx_with(t, "greater", real, onnx_float(t, "threshold", 0)), dtype_of(x));
}

/* How often each n-gram of pool[grams, n] occurs in each row of x, with its items a stride apart. */
static Node *count_grams(Translation *t, Node *x, Node *pool, int64_t stride)
{
    Context *cx = t->cx;
    Node *steps = onnx_scale(t, onnx_count(t, size_of(pool, 1)), (double)stride);
    const Index *reach = index_mul_int(cx, index_add_int(cx, size_of(pool, 1), -1), stride);
    Node *starts = onnx_count(t, index_max(cx, index_sub(cx, size_of(x, 1), reach), index_int(cx, 0)));
    Node *grams = onnx_pick(t, x, 1, APPLY(t, "add", onnx_align(t, starts, 0, 3), steps));
    Node *matches = onnx_reduce(t, "all", APPLY(t, "equal", grams, pool), INTS(3), false);
    return onnx_reduce(t, "sum", onnx_cast(t, matches, DTYPE_FLOAT32), INTS(1), false);
}

/* [rows, n-grams], in the order of the pool. */
static Node *count_pool(Translation *t, Node *x)
{
    enum { SKIP_LIMIT = 1024 };
    Context *cx = t->cx;
    IntList items = onnx_ints(t, "pool_int64s");
    IntList starts = onnx_ints(t, "ngram_counts");
    int64_t shortest = onnx_positive_int(t, "min_gram_length");
    int64_t longest = onnx_positive_int(t, "max_gram_length");
    int64_t skips = onnx_required_int(t, "max_skip_count");
    if (skips < 0 || skips > SKIP_LIMIT)
        onnx_refuse(t, "max_skip_count must be from 0 to %d", SKIP_LIMIT);
    if (!starts.count)
        fail(cx, "ngram_counts is empty");
    list_push(cx, &starts, items.count);

    NodeList counts = {0};
    for (int n = 1; n < starts.count; n++) {
        int64_t first = starts.at[n - 1];
        int64_t end = starts.at[n];
        if (first < 0 || end < first || end > items.count || (end - first) % n)
            fail(cx, "ngram_counts does not divide the pool into whole n-grams");
        const Index *grams = index_int(cx, (end - first) / n);
        Node *pool = onnx_vector(t, (IntList){.at = items.at + first, .count = (int)(end - first)});
        pool = onnx_reshape(t, pool, INDICES(grams, index_int(cx, n)));
        Node *sum = onnx_full(t, INDICES(size_of(x, 0), grams), node_number(t->b, DTYPE_FLOAT32, 0));
        for (int64_t skip = 0; n >= shortest && n <= longest && skip <= (n > 1 ? skips : 0); skip++)
            sum = APPLY(t, "add", sum, count_grams(t, x, pool, skip + 1));
        list_push(cx, &counts, sum);
    }
    return onnx_concatenate(t, counts, 1);
}

static Node *weigh(Translation *t, Node *counts)
{
    enum { TF, IDF };
    if (!onnx_has(t, "mode"))
        fail(t->cx, "the attribute \"mode\" is missing");
    int mode = onnx_choice(t, "mode", CHOICES("TF", "IDF", "TFIDF"));
    const Tensor *weights = onnx_tensor(t, "weights");
    counts = mode == IDF ? onnx_with(t, "minimum", counts, 1) : counts;
    if (mode == TF || !weights)
        return counts;
    return APPLY(t, "multiply", counts,
                 onnx_of_shape(t, node_constant(t->b, weights), INDICES(size_of(counts, 1)), "weights"));
}

static Node *translate_tf_idf(Translation *t)
{
    Context *cx = t->cx;
    Node *input = rank_of(onnx_input(t, 0)) == 1 ? onnx_input(t, 0) : onnx_input_of_rank(t, 0, 2);
    Node *counts = weigh(t, count_pool(t, onnx_cast(t, as_matrix(t, input), DTYPE_INT64)));
    IntList places = onnx_ints(t, "ngram_indexes");
    const Index *last = index_int(cx, 0);
    for (int i = 0; i < places.count; i++)
        last = index_max(cx, last, index_int(cx, places.at[i]));
    Shape shape = INDICES(size_of(counts, 0), index_add_int(cx, last, 1));
    Node *targets = onnx_of_shape(t, onnx_vector(t, places), INDICES(size_of(counts, 1)), "ngram_indexes");
    onnx_require(t, onnx_with(t, "greater_equal", targets, 0), "ngram_indexes holds a negative number");
    Node *y = node_call(t->b, "scatter_add",
                        NODES(onnx_full(t, shape, onnx_number(t, counts, 0)),
                              onnx_broadcast(t, targets, counts->type->shape), counts),
                        ATTRS(attr_of_int("axis", 1)));
    return onnx_reshape(t, y, indices_range(shape, 2 - rank_of(input), 2));
}

/* How a feature compares with a split. Each branch has the set of outcomes that count as true. */
enum { BELOW = 1, EQUAL = 2, ABOVE = 4, MISSING = 8 };

/* All the trees as one table. The leaves come first, and lead to themselves. */
typedef struct Forest {
    int leaf_count;
    IntList features, outcomes, if_true, if_false;
    LIST(double) splits;
} Forest;

typedef struct Branch {
    int64_t feature, outcomes, if_true, if_false;
    double split;
} Branch;

static void add_branch(Context *cx, Forest *forest, Branch branch)
{
    list_push(cx, &forest->features, branch.feature);
    list_push(cx, &forest->outcomes, branch.outcomes);
    list_push(cx, &forest->if_true, branch.if_true);
    list_push(cx, &forest->if_false, branch.if_false);
    list_push(cx, &forest->splits, branch.split);
}

/* With a negative count it may have any length. */
static const Tensor *vector_attribute(Translation *t, const char *name, bool is_float, int count)
{
    const Tensor *tensor = onnx_tensor(t, name);
    if (!tensor || tensor->rank != 1 || dtypes[tensor->dtype].is_float != is_float ||
        tensor->shape[0] > INT_MAX)
        fail(t->cx, "the attribute \"%s\" must be a vector of %s", name, is_float ? "floats" : "integers");
    if (count >= 0 && tensor->shape[0] != count)
        fail(t->cx, "the attribute \"%s\" must have %d values", name, count);
    return tensor;
}

static Value item_of(const Tensor *vector, int64_t i)
{
    return value_load(vector->dtype, vector->data, i);
}

/* The places in the table of the nodes that an attribute names. leaves says which of them are leaves. */
static IntList read_places(Translation *t, const char *name, const char *leaves, int leaf_count,
                           int node_count)
{
    const Tensor *ids = vector_attribute(t, name, false, leaves ? node_count : -1);
    const Tensor *are_leaves = leaves ? vector_attribute(t, leaves, false, node_count) : NULL;
    IntList places = {0};
    for (int64_t i = 0; i < ids->shape[0]; i++) {
        bool is_leaf = are_leaves && item_of(are_leaves, i).integer;
        int64_t id = item_of(ids, i).integer;
        if (id < 0 || id >= (is_leaf ? leaf_count : node_count))
            fail(t->cx, "%s holds %" PRId64 ", which names no %s", name, id, is_leaf ? "leaf" : "node");
        list_push(t->cx, &places, is_leaf ? id : leaf_count + id);
    }
    return places;
}

/* A test for membership becomes a chain of tests for equality. Its node is the head, and tests only for NaN.
 */
static void add_members(Translation *t, Forest *forest, int head, const Tensor *members, int64_t *next)
{
    for (; *next < members->shape[0] && !isnan(item_of(members, *next).real); ++*next) {
        add_branch(t->cx, forest,
                   (Branch){forest->features.at[head], EQUAL, forest->if_true.at[head],
                            forest->if_false.at[head], item_of(members, *next).real});
        forest->if_false.at[head] = forest->splits.count - 1;
    }
    ++*next;
}

static Forest read_forest(Translation *t, int leaf_count, int count)
{
    enum { MODE_MEMBER = 6 };
    static const int outcomes[MODE_MEMBER + 1] = {BELOW | EQUAL, BELOW, ABOVE | EQUAL,
                                                  ABOVE,         EQUAL, BELOW | ABOVE | MISSING};
    const Tensor *modes = vector_attribute(t, "nodes_modes", false, count);
    const Tensor *features = vector_attribute(t, "nodes_featureids", false, count);
    const Tensor *splits = vector_attribute(t, "nodes_splits", true, count);
    IntList takes_missing = onnx_ints_or(t, "nodes_missing_value_tracks_true", count, 0);
    IntList if_true = read_places(t, "nodes_truenodeids", "nodes_trueleafs", leaf_count, count);
    IntList if_false = read_places(t, "nodes_falsenodeids", "nodes_falseleafs", leaf_count, count);

    Forest forest = {.leaf_count = leaf_count};
    for (int i = 0; i < leaf_count; i++)
        add_branch(t->cx, &forest, (Branch){.if_true = i, .if_false = i});
    for (int i = 0; i < count; i++) {
        int64_t mode = item_of(modes, i).integer;
        if (mode < 0 || mode > MODE_MEMBER)
            fail(t->cx, "nodes_modes cannot hold %" PRId64, mode);
        add_branch(t->cx, &forest,
                   (Branch){item_of(features, i).integer,
                            outcomes[mode] | (takes_missing.at[i] ? MISSING : 0), if_true.at[i],
                            if_false.at[i], item_of(splits, i).real});
    }
    int64_t next = 0;
    for (int i = 0; i < count; i++)
        if (item_of(modes, i).integer == MODE_MEMBER)
            add_members(t, &forest, leaf_count + i, vector_attribute(t, "membership_values", true, -1),
                        &next);
    return forest;
}

static Node *outcome_if(Translation *t, Node *condition, int outcome, Node *otherwise)
{
    return APPLY(t, "where", condition, onnx_number(t, otherwise, outcome), otherwise);
}

static Node *column_at(Translation *t, IntList column, Node *places)
{
    return onnx_pick(t, onnx_vector(t, column), 0, places);
}

/* Moves every sample one level down every tree. */
static Turn descend(Translation *t, const Iteration *iteration, Node *number, NodeList carried)
{
    (void)number;
    const Forest *forest = iteration->state;
    Node *places = carried.at[0];
    Node *x = node_call(t->b, "gather", NODES(onnx_input(t, 0), column_at(t, forest->features, places)),
                        ATTRS(attr_of_int("axis", 1), attr_of_text("mode", "checked")));
    Tensor *splits = tensor_create(t->cx, dtype_of(x), 1, &(int64_t){forest->splits.count});
    for (int i = 0; i < forest->splits.count; i++)
        value_store(splits->dtype, splits->data, i, (Value){.real = forest->splits.at[i]});
    Node *split = onnx_pick(t, node_constant(t->b, splits), 0, places);

    Node *outcome = outcome_if(t, APPLY(t, "equal", x, split), EQUAL, onnx_number(t, places, ABOVE));
    outcome = outcome_if(t, APPLY(t, "isnan", x), MISSING,
                         outcome_if(t, APPLY(t, "less", x, split), BELOW, outcome));
    Node *holds =
        onnx_cast(t, APPLY(t, "bitwise_and", outcome, column_at(t, forest->outcomes, places)), DTYPE_BOOL);
    places = APPLY(t, "where", holds, column_at(t, forest->if_true, places),
                   column_at(t, forest->if_false, places));
    return (Turn){.goes_on = onnx_reduce(t, "any", onnx_with(t, "greater_equal", places, forest->leaf_count),
                                         INTS(0, 1), false),
                  .carried = nodes_join(t->cx, NO_NODES, NODES(places))};
}

/* [samples, targets] from the leaves [samples, trees, 1]. A target that no leaf adds to is 0. */
static Node *aggregate(Translation *t, Node *leaves, Node *weights)
{
    static const struct {
        const char *reduction;
        double neutral;
    } functions[] = {{"mean", 0}, {"sum", 0}, {"min", INFINITY}, {"max", -INFINITY}};
    int64_t function = onnx_int(t, "aggregate_function", 1);
    if (function < 0 || function >= COUNT_OF(functions))
        fail(t->cx, "aggregate_function must be from 0 to %d", COUNT_OF(functions) - 1);
    const Tensor *targets = vector_attribute(t, "leaf_targetids", false, (int)size_of(weights, 0)->constant);
    int64_t target_count = onnx_positive_int(t, "n_targets");
    for (int64_t i = 0; i < targets->shape[0]; i++)
        if (item_of(targets, i).integer < 0 || item_of(targets, i).integer >= target_count)
            fail(t->cx, "leaf_targetids holds %" PRId64 ", which names no target",
                 item_of(targets, i).integer);
    Node *hits = APPLY(t, "equal", onnx_pick(t, node_constant(t->b, targets), 0, leaves),
                       onnx_count(t, index_int(t->cx, target_count)));
    Node *terms = APPLY(t, "where", hits, onnx_pick(t, weights, 0, leaves),
                        onnx_number(t, weights, functions[function].neutral));
    return APPLY(t, "where", onnx_reduce(t, "any", hits, INTS(1), false),
                 onnx_reduce(t, functions[function].reduction, terms, INTS(1), false),
                 onnx_number(t, weights, 0));
}

static Node *translate_tree_ensemble(Translation *t)
{
    enum { AS_IT_IS, SOFTMAX, LOGISTIC };
    Context *cx = t->cx;
    Node *x = onnx_input_of_rank(t, 0, 2);
    if (!dtypes[dtype_of(x)].is_float)
        fail(cx, "its input must hold floats");
    const Tensor *weights = vector_attribute(t, "leaf_weights", true, -1);
    int node_count = (int)vector_attribute(t, "nodes_modes", false, -1)->shape[0];
    Forest forest = read_forest(t, (int)weights->shape[0], node_count);
    Node *roots = onnx_vector(t, read_places(t, "tree_roots", NULL, forest.leaf_count, node_count));
    Iteration iteration = {.limit = onnx_size(t, index_int(cx, forest.splits.count)),
                           .initial =
                               NODES(onnx_broadcast(t, roots, INDICES(size_of(x, 0), size_of(roots, 0)))),
                           .take_turn = descend,
                           .state = &forest};
    Node *leaves = onnx_iterate(t, &iteration).at[0];
    onnx_require(t, onnx_with(t, "less", leaves, forest.leaf_count), "the nodes of a tree form a cycle");

    Node *y =
        aggregate(t, onnx_unsqueeze(t, leaves, 2), onnx_cast(t, node_constant(t->b, weights), dtype_of(x)));
    int64_t transform = onnx_int(t, "post_transform", AS_IT_IS);
    if (transform < AS_IT_IS || transform > LOGISTIC)
        onnx_refuse(t, "post_transform=%" PRId64 " is not supported", transform);
    return transform == AS_IT_IS ? y : APPLY(t, transform == SOFTMAX ? "nn.softmax" : "sigmoid", y);
}

/* clang-format off */
const OnnxRow onnx_classical_rows[] = {
    {"TfIdfVectorizer", 9, {1, 1}, translate_tf_idf,
     "max_gram_length max_skip_count min_gram_length mode ngram_counts ngram_indexes pool_int64s weights"},
    {"ArrayFeatureExtractor", 1, {2, 2}, translate_feature_extractor, .domain = "ai.onnx.ml"},
    {"Binarizer", 1, {1, 1}, translate_binarizer, "threshold", .domain = "ai.onnx.ml"},
    {"TreeEnsemble", 5, {1, 1}, translate_tree_ensemble,
     "aggregate_function leaf_targetids leaf_weights membership_values n_targets nodes_falseleafs "
     "nodes_falsenodeids nodes_featureids nodes_missing_value_tracks_true nodes_modes nodes_splits "
     "nodes_trueleafs nodes_truenodeids post_transform tree_roots",
     .inert = "nodes_hitrates", .flags = ROW_ON_FLOATS, .domain = "ai.onnx.ml"},
    {0},
};
/* clang-format on */
