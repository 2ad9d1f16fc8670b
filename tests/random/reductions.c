/* Recipes for reductions, normalisations, scans, sorts, pools and resizes. */
#include "tests/random/author.h"

static Sizes some_axes(Author *a, const Item *item)
{
    int rank = item->tensor->rank;
    if (percent(a, 35))
        return SIZES(-1);
    Sizes axes = any_order(a, rank);
    axes.rank = percent(a, 50) ? 1 : (int)between(a, 1, rank);
    return axes;
}

static Item *reduce(Author *a, Effect effect, const char *op, const Item *x, const char *keepdims)
{
    return step(a, effect, "%s(%s, axis=%s, keepdims=%s)", op, x->name, list_text(a, some_axes(a, x)),
                keepdims);
}

/* A long sum of rounded numbers may cancel, and leave only their errors, so those get a mean instead. */
static void total(Author *a)
{
    Item *x = PICK(a, COMBINES, NUMBERS, .least_rank = 1);
    bool is_sum = (x->is_exact || tensor_count(x->tensor) < 1000) && percent(a, 70);
    reduce(a, is_sum ? COMBINES : ROUNDS, is_sum ? "sum" : "mean", x, any_truth(a));
}

static void extreme(Author *a)
{
    Item *x = PICK(a, MOVES, NUMBERS, .least_rank = 1);
    reduce(a, MOVES, ONE_OF(a, "max", "min"), x, any_truth(a));
}

static void discrete_reduction(Author *a)
{
    Item *x = PICK(a, DECIDES, .least_rank = 1);
    const DTypeInfo *type = &dtypes[x->tensor->dtype];
    const char *op = type->is_float     ? ONE_OF(a, "argmax", "argmin")
                     : type->is_integer ? ONE_OF(a, "argmax", "argmin", "prod")
                                        : ONE_OF(a, "all", "any");
    reduce(a, DECIDES, op, x, any_truth(a));
}

/* The shape of a softmax or a norm, which makes nests share their rows. */
static void reduce_and_spread(Author *a)
{
    Item *x = PICK(a, ROUNDS, WIDE_FLOATS | INTEGERS, .least_rank = 1);
    for (int64_t left = between(a, 1, 3); left; left--) {
        bool is_mean = percent(a, 50);
        Item *summary = reduce(a, is_mean ? ROUNDS : MOVES, is_mean ? "mean" : "max", x, "True");
        x = apply(a, COMBINES, ONE_OF(a, "X - Y", "X * Y", "abs(X) + Y", "minimum(X, Y * Y)"), x, summary,
                  NULL);
    }
}

static void normalisation(Author *a)
{
    Item *x = PICK(a, ROUNDS, FLOATS, .least_rank = 1);
    int axis = percent(a, 50) ? x->tensor->rank - 1 : any_axis(a, x);
    int64_t size = x->tensor->shape[axis];
    const char *template =
        ONE_OF(a, TEXT(a, "nn.softmax(X, axis=%d)", axis), TEXT(a, "nn.log_softmax(X, axis=%d)", axis),
               TEXT(a, "nn.layer_norm(X, Y, Z, axis=%d, epsilon=0.25f)", axis),
               TEXT(a, "nn.batch_norm(X, Y, Z, Y, abs(Z), axis=%d, epsilon=0.5f).0", axis),
               TEXT(a, "nn.l2_normalize(X, eps=0.25f, axis=[%d])", axis),
               TEXT(a, "nn.lrn(X, size=3, axis=%d)", axis),
               TEXT(a, "variance(X, mean(X, axis=[%d], keepdims=True), axis=[%d])", axis, axis),
               x->tensor->rank > 2 && axis == 1
                   ? TEXT(a, "nn.group_norm(X, Y, Z, num_groups=%d, epsilon=0.25f)", size % 2 ? (int)size : 2)
                   : TEXT(a, "nn.softmax(X * <2>, axis=%d)", axis));
    Item *scale = fresh(a, x->tensor->dtype, SIZES(size));
    apply(a, ROUNDS, template, x, scale, fresh(a, x->tensor->dtype, SIZES(size)));
}

static void scan(Author *a)
{
    Item *x = PICK(a, DECIDES, WIDE_FLOATS | INTEGERS, .least_rank = 1);
    step(a, COMBINES, "%s(%s, axis=%d, exclusive=%s)",
         dtypes[x->tensor->dtype].is_integer && percent(a, 30) ? "cumprod" : "cumsum", x->name,
         any_axis(a, x), any_truth(a));
}

static void sort(Author *a)
{
    Item *x = PICK(a, DECIDES, NUMBERS, .least_rank = 1);
    int axis = any_axis(a, x);
    if (percent(a, 50))
        step(a, DECIDES, "%s(%s, axis=%d, is_ascend=%s)", ONE_OF(a, "sort", "argsort"), x->name, axis,
             any_truth(a));
    else
        step(a, DECIDES, "topk(%s, k=%d, axis=%d, is_ascend=%s)", x->name,
             (int)any_size(a, x->tensor->shape[axis]), axis, any_truth(a));
}

static void pool(Author *a)
{
    Item *x = PICK(a, ROUNDS, FLOATS | BYTES, .rank = percent(a, 70) ? 4 : (int)between(a, 3, 5));
    int rank = x->tensor->rank - 2;
    bool is_last = percent(a, 30), is_mean = percent(a, 50);
    const char *spatial = &"DHW"[3 - rank];
    const char *layout = is_last ? TEXT(a, "N%sC", spatial) : TEXT(a, "NC%s", spatial);
    Sizes window = {rank}, strides = {rank}, dilation = {rank}, padding = {2 * rank};
    for (int i = 0; i < rank; i++) {
        int64_t size = x->tensor->shape[i + 2 - is_last];
        window.at[i] = between(a, 1, size < 3 ? size + 1 : 4);
        strides.at[i] = between(a, 1, 3);
        dilation.at[i] = size > 6 && percent(a, 20) ? 2 : 1;
        padding.at[i] = between(a, window.at[i] > size, window.at[i] / 2);
        padding.at[rank + i] = between(a, 0, window.at[i] / 2);
    }
    if (percent(a, 25))
        step(a, is_mean ? ROUNDS : MOVES, "nn.adaptive_%s_pool%dd(%s, output_size=%s, layout=\"%s\")",
             is_mean ? "avg" : "max", rank, x->name, percent(a, 50) ? "[1]" : list_text(a, window), layout);
    else
        step(a, is_mean ? ROUNDS : MOVES,
             "nn.%s_pool%dd(%s, pool_size=%s, strides=%s, dilation=%s, padding=%s, layout=\"%s\", "
             "ceil_mode=%s%s)",
             is_mean ? "avg" : "max", rank, x->name, list_text(a, window), list_text(a, strides),
             list_text(a, dilation), list_text(a, padding), layout, any_truth(a),
             is_mean && percent(a, 50) ? ", count_include_pad=True" : "");
}

/* A sample's position rounds in proportion to the axis, so long axes are left alone. */
static void resize(Author *a)
{
    Item *x = PICK(a, ROUNDS, SINGLES, .rank = 4, .needs_elements = true);
    bool is_last = percent(a, 30);
    Sizes size = SIZES(x->tensor->shape[2 - is_last], x->tensor->shape[3 - is_last]);
    if (size.at[0] > 64 || size.at[1] > 64)
        fail(a->cx, "an axis is too long to resize");
    for (int i = 0; i < 2; i++)
        size.at[i] = percent(a, 50) ? 2 * size.at[i] : between(a, 1, 2 * size.at[i]);
    step(a, ROUNDS,
         "image.resize2d(%s, size=%s, layout=\"%s\", method=\"%s\", coordinate_transformation_mode=\"%s\")",
         x->name, list_text(a, size), is_last ? "NHWC" : "NCHW",
         ONE_OF(a, "nearest_neighbor", "linear", "cubic"),
         ONE_OF(a, "half_pixel", "asymmetric", "align_corners"));
}

Recipe *const reduction_recipes[] = {total,
                                     total,
                                     extreme,
                                     discrete_reduction,
                                     reduce_and_spread,
                                     reduce_and_spread,
                                     normalisation,
                                     normalisation,
                                     scan,
                                     sort,
                                     pool,
                                     pool,
                                     resize,
                                     NULL};
