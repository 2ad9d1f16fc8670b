/* Recipes for products, convolutions, attention and recurrent layers, with the epilogues that fuse into them.
 */
#include "tests/random/author.h"

#include <string.h>

enum { WORK_PER_ELEMENT = 60 }; /* of the budget, in multiplications */

static Types product_types(Author *a)
{
    return percent(a, 65) ? SINGLES : NUMBERS;
}

/* How many results each element of x may be multiplied into. */
static int64_t any_width(Author *a, const Item *x, int64_t depth, int64_t taps)
{
    int64_t count = tensor_count(x->tensor) + 1;
    int64_t by_work = WORK_PER_ELEMENT * a->budget / (count * taps);
    int64_t by_result = 5 * a->budget * (depth + !depth) / count;
    int64_t by_weights = 20 * a->budget / (depth * taps + 1);
    int64_t most = by_work < by_result ? by_work : by_result;
    return any_size(a, most < by_weights ? most : by_weights);
}

static Item *weights(Author *a, const Item *x, Sizes sizes)
{
    Item *w = partner(a, COMBINES, x->tensor->dtype, sizes);
    if (w->number == a->sample->count - 1 && w->kind == ITEM_INPUT && percent(a, 50))
        *w = (Item){ITEM_WEIGHT, w->number, w->name, .tensor = w->tensor, .is_exact = true};
    return w;
}

static void epilogue(Author *a, Item *y, int axis)
{
    DType dtype = y->tensor->dtype;
    if (dtype_is_half(dtype) || !y->tensor->rank)
        return;
    if (percent(a, 50))
        y = step(a, COMBINES, "nn.bias_add(%s, %s, axis=%d)", y->name,
                 weights(a, y, SIZES(y->tensor->shape[axis]))->name, axis);
    if (percent(a, 30))
        y = apply(a, COMBINES, ONE_OF(a, "X + Y", "Y + X", "X * Y", "Y - X"), y,
                  broadcast_partner(a, COMBINES, y), NULL);
    if (percent(a, 40))
        apply(a, COMBINES, ONE_OF(a, "nn.relu(X)", "clip(X, a_min=0f, a_max=2f)", "X * <2>"), y, NULL, NULL);
}

static const char *wider_result(Author *a, const Item *x)
{
    return BYTES >> x->tensor->dtype & 1 && percent(a, 70) ? ", out_dtype=\"int32\"" : "";
}

static void dense(Author *a)
{
    Item *x = PICK(a, COMBINES, product_types(a), .least_rank = 2);
    int64_t depth = x->tensor->shape[x->tensor->rank - 1];
    /* Products of one input may be merged. */
    for (int64_t left = percent(a, 80) ? 1 : 3; left; left--) {
        Item *w = weights(a, x, SIZES(any_width(a, x, depth, 1), depth));
        Item *y = step(a, COMBINES, "nn.dense(%s, %s%s)", x->name, w->name, wider_result(a, x));
        epilogue(a, y, y->tensor->rank - 1);
    }
}

static void batched_product(Author *a)
{
    Item *x = PICK(a, COMBINES, product_types(a), .rank = 3);
    bool turns_x = percent(a, 30), turns_w = percent(a, 50);
    int64_t depth = x->tensor->shape[turns_x ? 1 : 2], width = any_width(a, x, depth, 1);
    int64_t batch = percent(a, 25) ? 1 : x->tensor->shape[0];
    Item *w = weights(a, x, turns_w ? SIZES(batch, width, depth) : SIZES(batch, depth, width));
    epilogue(a,
             step(a, COMBINES, "nn.batch_matmul(%s, %s, transpose_a=%d, transpose_b=%d%s)", x->name, w->name,
                  turns_x, turns_w, wider_result(a, x)),
             2);
}

static void broadcast_product(Author *a)
{
    Item *x = PICK(a, COMBINES, product_types(a), .least_rank = 2);
    Sizes whole = sizes_of(x), sizes = {0};
    for (int axis = (int)between(a, 0, whole.rank - 2); axis < whole.rank - 2; axis++)
        sizes.at[sizes.rank++] = percent(a, 30) ? 1 : whole.at[axis];
    int64_t depth = sizes.at[sizes.rank++] = whole.at[whole.rank - 1];
    if (sizes.rank > 1 || percent(a, 85))
        sizes.at[sizes.rank++] = any_width(a, x, depth, 1);
    Item *y = apply(a, COMBINES, "ingot.matmul(X, Y)", x, weights(a, x, sizes), NULL);
    epilogue(a, y, y->tensor->rank - 1);
}

static void einsum(Author *a)
{
    Item *x = PICK(a, COMBINES, product_types(a), .rank = 3);
    const char *other = ONE_OF(a, "kl", "lj", "ikl", "lji", "jk", "ijk", "k");
    Sizes sizes = {(int)strlen(other)};
    for (int i = 0; i < sizes.rank; i++)
        sizes.at[i] = other[i] == 'l' ? any_size(a, 17) : x->tensor->shape[other[i] - 'i'];
    step(a, COMBINES, "einsum((%s, %s), equation=\"ijk,%s->%s\")", x->name, weights(a, x, sizes)->name, other,
         strchr(other, 'l') ? ONE_OF(a, "ijl", "lki", "il", "jl") : ONE_OF(a, "i", "ji", "ik"));
}

static void quantised_product(Author *a)
{
    Item *x = PICK(a, DECIDES, BYTES, .rank = 2);
    int64_t depth = x->tensor->shape[1];
    Item *w = fresh(a, any_dtype(a, BYTES), SIZES(any_width(a, x, depth, 1), depth));
    Item *y = step(a, DECIDES, "qnn.dense(%s, %s, %d, %d, 1f, 1f, out_dtype=\"int32\")", x->name, w->name,
                   (int)between(a, 0, 3), percent(a, 40));
    if (percent(a, 60))
        step(a, DECIDES, "qnn.requantize(%s, 0.0078125f, 0, 1f, 4, out_dtype=\"int8\")", y->name);
}

typedef struct Window {
    Sizes kernel, strides, dilation, padding;
} Window;

/* Half of them are the square windows of real networks, which have routines of their own. */
static Window any_window(Author *a, const int64_t *sizes, int rank)
{
    Window w = {{rank}, {rank}, {rank}, {2 * rank}};
    bool is_usual = percent(a, 55);
    int64_t side = percent(a, 35) ? 1 : percent(a, 80) ? 3 : 5, stride = percent(a, 70) ? 1 : 2;
    for (int i = 0; i < rank; i++) {
        w.kernel.at[i] = is_usual ? side : between(a, 1, 4);
        w.strides.at[i] = is_usual ? stride : between(a, 1, 3);
        w.dilation.at[i] = is_usual || percent(a, 70) ? 1 : between(a, 2, 3);
        w.padding.at[i] = is_usual ? side / 2 : between(a, 0, 2);
        int64_t lacking = (w.kernel.at[i] - 1) * w.dilation.at[i] + 1 - sizes[i] - w.padding.at[i];
        w.padding.at[rank + i] = is_usual ? side / 2 : between(a, lacking > 0 ? lacking : 0, 2);
    }
    return w;
}

static Item *convolve(Author *a, Item *x, bool is_last)
{
    int rank = x->tensor->rank - 2, channel_axis = is_last ? rank + 1 : 1;
    const char *spatial = &"DHW"[3 - rank];
    Window window = any_window(a, x->tensor->shape + 2 - is_last, rank);
    int64_t channels = x->tensor->shape[channel_axis];
    int64_t groups = percent(a, 20) ? channels : channels % 2 == 0 && percent(a, 15) ? 2 : 1;
    int64_t width = groups > 2 ? 1 + percent(a, 20) : any_width(a, x, channels, sizes_count(window.kernel));
    width = groups == 1 && percent(a, 25) ? channels : width;
    bool is_transposed = percent(a, 12), is_quantised = BYTES >> x->tensor->dtype & 1 && percent(a, 70);

    Sizes sizes = is_transposed ? SIZES(channels, width) : SIZES(groups * width, channels / groups);
    for (int i = 0; i < rank; i++)
        sizes.at[sizes.rank++] = window.kernel.at[i];
    is_quantised &= !is_transposed;
    Item *y =
        step(a, ROUNDS,
             "%snn.conv%dd%s(%s, %s%s, strides=%s, dilation=%s, padding=%s, groups=%d, "
             "data_layout=\"%s\"%s)",
             is_quantised ? "q" : "", rank, is_transposed ? "_transpose" : "", x->name,
             weights(a, x, sizes)->name, is_quantised ? ONE_OF(a, ", 3, 0, 1f, 1f", ", 0, 2, 1f, 1f") : "",
             list_text(a, window.strides), list_text(a, window.dilation), list_text(a, window.padding),
             (int)groups, is_last ? TEXT(a, "N%sC", spatial) : TEXT(a, "NC%s", spatial),
             is_quantised ? ", out_dtype=\"int32\"" : wider_result(a, x));
    epilogue(a, y, channel_axis);
    return a->results.at[a->results.count - 1];
}

static void convolution(Author *a)
{
    int rank = percent(a, 70) ? 4 : (int)between(a, 3, 5);
    convolve(a,
             PICK(a, ROUNDS, percent(a, 10) ? BYTES : product_types(a), .rank = rank, .needs_elements = true),
             percent(a, 25));
}

/* An image with enough channels for tiles and Winograd, through a chain in which layouts are chosen. */
static void network(Author *a)
{
    int64_t batch = percent(a, 75) ? 1 : 2, channels = any_size(a, a->budget > 500 ? 66 : 17);
    int64_t pixels = a->budget / (batch * channels), height = any_size(a, pixels < 90 ? pixels / 3 : 30);
    Item *x = fresh(a, DTYPE_FLOAT32, SIZES(batch, channels, height, any_size(a, pixels / height)));
    x->kind = ITEM_INPUT;
    for (int64_t left = between(a, 1, 3); left && x->tensor->rank == 4; left--)
        x = convolve(a, x, false);
}

static void attention(Author *a)
{
    Item *q = PICK(a, ROUNDS, SINGLES, .rank = 4, .needs_elements = true);
    Sizes sizes = sizes_of(q);
    int64_t queries = sizes.at[2], keys = sizes.at[2] = any_width(a, q, sizes.at[3], 2);
    if (sizes.at[3] > 130)
        fail(a->cx, "such wide heads would make the scores large");
    Item *k = fresh(a, DTYPE_FLOAT32, sizes);
    sizes.at[3] = percent(a, 60) ? sizes.at[3] : any_size(a, 33);
    Item *v = partner(a, ROUNDS, DTYPE_FLOAT32, sizes);
    const char *mask = fresh(a, DTYPE_FLOAT32, SIZES(1, 1, percent(a, 50) ? 1 : queries, keys))->name;
    const char *scores = "ingot.matmul(X, transpose(Y, axes=[0, 1, 3, 2])) * <0.0625>";
    apply(a, ROUNDS,
          ONE_OF(a, "ingot.attention(X, Y, Z, scale=0.0625f)",
                 TEXT(a, "ingot.attention(X, Y, Z, %s, scale=0.0625f)", mask),
                 TEXT(a, "ingot.matmul(nn.softmax(%s), Z)", scores),
                 TEXT(a, "ingot.matmul(nn.softmax(%s + %s), Z)", scores, mask)),
          q, k, v);
}

static void recurrence(Author *a)
{
    static const struct {
        const char *name;
        int gates, states;
    } cells[] = {{"tanh", 1, 1}, {"lstm", 4, 2}, {"gru", 3, 1}, {"gru_linear_before_reset", 3, 1}};
    int64_t cell = between(a, 0, COUNT_OF(cells) - 1), width = any_size(a, 34), batch = any_size(a, 7);
    int64_t columns = cells[cell].gates * width;
    Item *x = partner(a, ROUNDS, DTYPE_FLOAT32, SIZES(between(a, 1, 4), batch, columns));
    Item *w = weights(a, x, SIZES(columns, width));
    apply(a, ROUNDS,
          TEXT(a, "ingot.recurrent(X, Y * <0.125>, Z, cell=\"%s\", reversed=%s)", cells[cell].name,
               any_truth(a)),
          x, w, fresh(a, DTYPE_FLOAT32, SIZES(batch, cells[cell].states * width)));
}

Recipe *const routine_recipes[] = {
    dense,       dense,       batched_product,   broadcast_product, einsum,    convolution,
    convolution, convolution, quantised_product, network,           attention, recurrence,
    NULL};
