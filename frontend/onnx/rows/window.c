/* Rows for convolutions and pools. Automatic padding becomes explicit padding here. */
#include "frontend/onnx/emit.h"

enum { SPATIAL_AXIS_LIMIT = 3, FIRST_SPATIAL_AXIS = 2 };

typedef enum AutoPad { PAD_AS_GIVEN, PAD_SAME_UPPER, PAD_SAME_LOWER, PAD_VALID } AutoPad;

/* One entry for each spatial axis. */
typedef struct Window {
    int rank;
    Shape input, kernel;
    IntList strides, dilations;
    Indices before, after;
    AutoPad auto_pad;
    bool rounds_up;
} Window;

static Shape spatial_shape(Translation *t, const Node *x)
{
    if (rank_of(x) <= FIRST_SPATIAL_AXIS)
        fail(t->cx, "a tensor of rank %d has no spatial axis", rank_of(x));
    return indices_range(x->type->shape, FIRST_SPATIAL_AXIS, rank_of(x));
}

static Shape kernel_attribute(Translation *t, int rank)
{
    if (!onnx_has(t, "kernel_shape"))
        fail(t->cx, "the attribute \"kernel_shape\" is missing");
    IntList sizes = onnx_positive_ints(t, "kernel_shape", rank);
    Shape kernel = {.rank = rank};
    for (int i = 0; i < rank; i++)
        kernel.at[i] = index_int(t->cx, sizes.at[i]);
    return kernel;
}

/* The window has the weight's size, or with no weight that of kernel_shape. Padding is left as given. */
static Window read_window(Translation *t, const Node *x, const Node *weight)
{
    Window w = {.input = spatial_shape(t, x)};
    w.rank = w.before.rank = w.after.rank = w.input.rank;
    if (w.rank > SPATIAL_AXIS_LIMIT)
        onnx_refuse(t, "over %d spatial axes are not supported", SPATIAL_AXIS_LIMIT);
    if (weight && rank_of(weight) != rank_of(x))
        fail(t->cx, "the input has rank %d, but the weight has rank %d", rank_of(x), rank_of(weight));
    w.kernel =
        weight && !onnx_has(t, "kernel_shape") ? spatial_shape(t, weight) : kernel_attribute(t, w.rank);
    w.strides = onnx_positive_ints(t, "strides", w.rank);
    w.dilations = onnx_positive_ints(t, "dilations", w.rank);
    w.auto_pad = *onnx_text(t, "auto_pad", "")
                     ? onnx_choice(t, "auto_pad", CHOICES("NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"))
                     : PAD_AS_GIVEN;

    IntList pads = onnx_ints_or(t, "pads", 2 * w.rank, 0);
    for (int i = 0; i < w.rank; i++) {
        if (w.auto_pad != PAD_AS_GIVEN && (pads.at[i] || pads.at[w.rank + i]))
            fail(t->cx, "it has both pads and auto_pad");
        if (weight)
            onnx_require_same(t, w.kernel.at[i], size_of(weight, FIRST_SPATIAL_AXIS + i),
                              "kernel_shape and the weight's shape");
        w.before.at[i] = index_int(t->cx, pads.at[i]);
        w.after.at[i] = index_int(t->cx, pads.at[w.rank + i]);
    }
    return w;
}

static bool keeps_size(const Window *w)
{
    return w->auto_pad == PAD_SAME_UPPER || w->auto_pad == PAD_SAME_LOWER;
}

/* How many elements lie under this many windows in a row. */
static const Index *reach(Context *cx, const Window *w, int i, const Index *count)
{
    const Index *steps = index_mul_int(cx, index_add_int(cx, count, -1), w->strides.at[i]);
    const Index *gaps = index_mul_int(cx, index_add_int(cx, w->kernel.at[i], -1), w->dilations.at[i]);
    return index_add_int(cx, index_add(cx, steps, gaps), 1);
}

static void share_padding(Context *cx, Window *w, int i, const Index *total)
{
    const Index *half = index_div_int(cx, total, 2);
    w->before.at[i] = w->auto_pad == PAD_SAME_UPPER ? half : index_sub(cx, total, half);
    w->after.at[i] = index_sub(cx, total, w->before.at[i]);
}

static Window padded_window(Translation *t, const Node *x, const Node *weight)
{
    Context *cx = t->cx;
    Window w = read_window(t, x, weight);
    w.rounds_up = onnx_flag(t, "ceil_mode", false) && !keeps_size(&w);
    for (int i = 0; keeps_size(&w) && i < w.rank; i++) {
        const Index *count = index_ceil_div(cx, w.input.at[i], index_int(cx, w.strides.at[i]));
        const Index *missing = index_sub(cx, reach(cx, &w, i, count), w.input.at[i]);
        share_padding(cx, &w, i, index_max(cx, missing, index_int(cx, 0)));
    }
    return w;
}

static Attrs window_attrs(Translation *t, const Window *w, Attrs attrs)
{
    Context *cx = t->cx;
    attrs = attrs_with(cx, attrs, onnx_list(t, "strides", w->strides));
    attrs = attrs_with(cx, attrs, onnx_shape_attr(t, "padding", indices_join(cx, w->before, w->after)));
    return attrs_with(cx, attrs, onnx_list(t, "dilation", w->dilations));
}

static Node *add_bias(Translation *t, Node *x, Node *bias)
{
    return bias ? APPLY(t, "nn.bias_add", x, bias) : x;
}

Attrs onnx_convolution_attrs(Translation *t, const Node *x, const Node *weight)
{
    Window w = padded_window(t, x, weight);
    return window_attrs(t, &w, ATTRS(attr_of_int("groups", onnx_int(t, "group", 1))));
}

Node *onnx_convolve(Translation *t, Node *x, Node *weight, Node *bias)
{
    Attrs attrs = onnx_convolution_attrs(t, x, weight);
    const char *op = arena_format(t->cx, "nn.conv%dd", rank_of(x) - FIRST_SPATIAL_AXIS);
    return add_bias(t, node_call(t->b, op, NODES(x, weight), attrs), bias);
}

static Node *translate_conv(Translation *t)
{
    return onnx_convolve(t, onnx_input(t, 0), onnx_input(t, 1), onnx_optional(t, 2));
}

/* Here padding is cut from the result. Where the size that is asked for is larger, the rest goes at the end.
 */
static Node *translate_conv_transpose(Translation *t)
{
    Context *cx = t->cx;
    Node *x = onnx_input(t, 0);
    Window w = read_window(t, x, onnx_input(t, 1));
    IntList given = onnx_ints_or(t, "output_padding", w.rank, 0);
    IntList wanted = onnx_ints(t, "output_shape");
    if (wanted.count && wanted.count != w.rank && wanted.count != rank_of(x))
        fail(cx, "output_shape has %d sizes for %d spatial axes", wanted.count, w.rank);

    Indices extra = {.rank = w.rank};
    for (int i = 0; i < w.rank; i++) {
        extra.at[i] = index_int(cx, given.at[i]);
        if (!wanted.count && !keeps_size(&w))
            continue;
        const Index *size = wanted.count ? index_int(cx, wanted.at[wanted.count - w.rank + i])
                                         : index_mul_int(cx, w.input.at[i], w.strides.at[i]);
        const Index *excess =
            index_sub(cx, index_add(cx, reach(cx, &w, i, w.input.at[i]), extra.at[i]), size);
        const Index *cut = index_max(cx, excess, index_int(cx, 0));
        share_padding(cx, &w, i, cut);
        extra.at[i] = index_add(cx, extra.at[i], index_sub(cx, cut, excess));
    }
    Attrs attrs = window_attrs(
        t, &w,
        ATTRS(attr_of_int("groups", onnx_int(t, "group", 1)), onnx_shape_attr(t, "output_padding", extra)));
    const char *op = arena_format(cx, "nn.conv%dd_transpose", w.rank);
    return add_bias(t, node_call(t->b, op, NODES(x, onnx_input(t, 1)), attrs), onnx_optional(t, 2));
}

static Node *pool(Translation *t, const char *op, Node *x, const Window *w, Attrs attrs)
{
    Context *cx = t->cx;
    attrs = attrs_with(cx, window_attrs(t, w, attrs), onnx_shape_attr(t, "pool_size", w->kernel));
    if (w->rounds_up) {
        attrs = attrs_with(cx, attrs, attr_of_int("ceil_mode", true));
        attrs = attrs_with(cx, attrs, attr_of_int("start_inside", true));
    }
    return node_call(t->b, arena_format(cx, "%s%dd", op, w->rank), NODES(x), attrs);
}

static Node *translate_max_pool(Translation *t)
{
    Node *x = onnx_input(t, 0);
    Window w = padded_window(t, x, NULL);
    Attr order = attr_of_int("column_major", onnx_flag(t, "storage_order", false));
    if (onnx_wants(t, 1))
        onnx_output(t, 1, pool(t, "ingot.argmax_pool", x, &w, ATTRS(order)));
    return pool(t, "nn.max_pool", x, &w, NO_ATTRS);
}

static Node *average_pool(Translation *t, Node *x, const Window *w, bool counts_padding)
{
    return pool(t, "nn.avg_pool", x, w, ATTRS(attr_of_int("count_include_pad", counts_padding)));
}

static Node *translate_average_pool(Translation *t)
{
    Node *x = onnx_input(t, 0);
    Window w = padded_window(t, x, NULL);
    return average_pool(t, x, &w, onnx_flag(t, "count_include_pad", false));
}

static double norm_order(Translation *t)
{
    int64_t p = onnx_int(t, "p", 2);
    if (p < 1)
        fail(t->cx, "p must be positive");
    return (double)p;
}

/* A mean is the sum over the kernel's size only if no window overhangs, so the padding is made to hold them.
 */
static Node *sum_pool(Translation *t, Node *x, Window w)
{
    Context *cx = t->cx;
    Shape counts = spatial_shape(t, average_pool(t, x, &w, true));
    for (int i = 0; i < w.rank; i++) {
        const Index *end = index_add(cx, w.before.at[i], w.input.at[i]);
        w.after.at[i] = index_max(cx, index_sub(cx, reach(cx, &w, i, counts.at[i]), end), index_int(cx, 0));
    }
    w.rounds_up = false;
    return onnx_scale(t, average_pool(t, x, &w, true), (double)shape_count(cx, w.kernel)->constant);
}

static Node *translate_lp_pool(Translation *t)
{
    Node *x = onnx_input(t, 0);
    double p = norm_order(t);
    Node *powers = onnx_with(t, "power", APPLY(t, "abs", x), p);
    return onnx_with(t, "power", sum_pool(t, powers, padded_window(t, x, NULL)), 1 / p);
}

static Node *over_all_space(Translation *t, const char *reduction, Node *x)
{
    return onnx_reduce(t, reduction, x, onnx_range(t, FIRST_SPATIAL_AXIS, rank_of(x)), true);
}

static Node *translate_global_average_pool(Translation *t)
{
    Node *x = onnx_input(t, 0);
    return spatial_shape(t, x).rank == 2 ? APPLY(t, "nn.global_avg_pool2d", x) : over_all_space(t, "mean", x);
}

static Node *translate_global_max_pool(Translation *t)
{
    Node *x = onnx_input(t, 0);
    return spatial_shape(t, x).rank == 2 ? APPLY(t, "nn.global_max_pool2d", x) : over_all_space(t, "max", x);
}

static Node *translate_global_lp_pool(Translation *t)
{
    double p = norm_order(t);
    Node *powers = onnx_with(t, "power", APPLY(t, "abs", onnx_input(t, 0)), p);
    return onnx_with(t, "power", over_all_space(t, "sum", powers), 1 / p);
}

/* clang-format off */
const OnnxRow onnx_window_rows[] = {
    {"AveragePool", 1, {1, 1}, translate_average_pool, WINDOW_ATTRIBUTES " ceil_mode count_include_pad",
     .flags = ROW_ON_FLOATS},
    {"Conv", 1, {2, 3}, translate_conv, WINDOW_ATTRIBUTES " group", .flags = ROW_ON_FLOATS},
    {"ConvTranspose", 1, {2, 3}, translate_conv_transpose,
     WINDOW_ATTRIBUTES " group output_padding output_shape", .flags = ROW_ON_FLOATS},
    {"GlobalAveragePool", 1, {1, 1}, translate_global_average_pool, .flags = ROW_NEEDS_FLOATS},
    {"GlobalLpPool", 2, {1, 1}, translate_global_lp_pool, "p", .flags = ROW_ON_FLOATS},
    {"GlobalMaxPool", 1, {1, 1}, translate_global_max_pool},
    {"LpPool", 2, {1, 1}, translate_lp_pool, WINDOW_ATTRIBUTES " ceil_mode p", .flags = ROW_ON_FLOATS},
    {"MaxPool", 1, {1, 1}, translate_max_pool, WINDOW_ATTRIBUTES " ceil_mode storage_order",
     .optional_outputs = 1},
    {0},
};
/* clang-format on */
