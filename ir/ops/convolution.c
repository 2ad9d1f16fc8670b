/* Convolutions. Every layout is brought to the one order of stage_convolution by views. A row's variant is
 * its number of spatial axes. */
#include "ir/ops/layout.h"
#include "ir/ops/product.h"
#include "ir/ops/tables.h"
#include "ir/ops/window.h"

typedef struct Convolution {
    int axis_count;
    const char *layout; /* of input and result: N, the spatial axes, C */
    const Stage *input;
    const Stage *weight; /* the taps, I, O */
    int64_t groups;
    Slide slides[SPATIAL_LIMIT];
} Convolution;

static void require_kernel_size(Context *cx, Call *call, Shape taps)
{
    if (attr_sizes(cx, call, "kernel_size").count == 0)
        return;
    IntList stated = attr_factors(cx, call, "kernel_size", taps.rank);
    for (int i = 0; i < taps.rank; i++)
        call_same_size(cx, call, index_int(cx, stated.at[i]), taps.at[i],
                       "kernel_size and the weight's sizes");
}

static Convolution read_convolution(Context *cx, Call *call)
{
    Convolution c = {.axis_count = call->op->variant,
                     .groups = attr_int_within(cx, call, "groups", 1, FACTOR_LIMIT)};
    const char *letters = layout_spatial_letters(c.axis_count);
    c.layout = arena_format(cx, "N%sC", letters);
    c.input = stage_change_layout(cx, call, call->inputs[0], attr_text(cx, call, "data_layout"), c.layout);
    c.weight = stage_change_layout(cx, call, call->inputs[1], attr_text(cx, call, "kernel_layout"),
                                   arena_format(cx, "%sIO", letters));
    Shape taps = indices_range(c.weight->shape, 0, c.axis_count);
    require_kernel_size(cx, call, taps);
    attr_slides(cx, call, taps, c.slides);
    return c;
}

static void output_convolution(Context *cx, Call *call, const Convolution *c, Shape extents, bool transposed)
{
    const Index *channels = c->input->shape.at[c->axis_count + 1];
    const Index *outputs = c->weight->shape.at[c->axis_count + 1];
    call_same_size(cx, call, channels, index_mul_int(cx, c->weight->shape.at[c->axis_count], c->groups),
                   "the input channels of the data and of the weight");
    call_divide_size(cx, call, outputs, c->groups);
    if (attr_is_set(cx, call, "channels"))
        call_same_size(cx, call, attr_size(cx, call, "channels"), outputs,
                       "channels and the weight's output channels");

    ConvolutionForm form = {.groups = c->groups, .transposed = transposed};
    for (int i = 0; i < c->axis_count; i++)
        form.windows[i] = c->slides[i].window;
    DType dtype = call_contraction_dtype(cx, call);
    DType wide = dtype_widened(dtype);
    const Stage *sums = stage_convolution(cx, stage_cast(cx, wide, c->input), stage_cast(cx, wide, c->weight),
                                          form, extents, wide);
    const char *layout =
        attr_text(cx, call, attr_is_set(cx, call, "out_layout") ? "out_layout" : "data_layout");
    call_output(cx, call, stage_change_layout(cx, call, stage_cast(cx, dtype, sums), c->layout, layout));
}

/* A depthwise weight may hold the channels in O and a multiplier in I. Where the input's channels are
 * dynamic, only the attribute tells that from a weight with one output for each group. */
static const Stage *without_multiplier(Context *cx, const Call *call, const Convolution *c)
{
    Shape shape = c->weight->shape;
    int in = c->axis_count;
    int out = in + 1;
    if (c->groups == 1 || index_is(shape.at[in], 1) || !index_is(shape.at[out], c->groups))
        return c->weight;
    shape.at[out] = index_mul(cx, shape.at[in], shape.at[out]);
    shape.at[in] = index_int(cx, 1);
    bool is_stated = attr_is_set(cx, call, "channels") && attr_size(cx, call, "channels") == shape.at[out];
    if (!is_stated && !index_is(c->input->shape.at[out], c->groups))
        return c->weight;
    return stage_reshape(cx, stage_swap_last_axes(cx, c->weight), shape);
}

static void define_convolution(Context *cx, Call *call)
{
    Convolution c = read_convolution(cx, call);
    c.weight = without_multiplier(cx, call, &c);
    Shape extents = {.rank = c.axis_count};
    for (int i = 0; i < c.axis_count; i++)
        extents.at[i] = slide_count(cx, call, &c.slides[i], c.input->shape.at[i + 1], false);
    output_convolution(cx, call, &c, extents, false);
}

/* From [taps..., C, O / groups] to [taps..., C / groups, O]. */
static const Stage *with_groups_on_outputs(Context *cx, Call *call, const Convolution *c)
{
    if (c->groups == 1)
        return c->weight;
    int in = c->axis_count;
    int out = in + 1;
    Shape shape = c->weight->shape;
    const Index *group_outputs = shape.at[out];
    shape.at[in] = call_divide_size(cx, call, shape.at[in], c->groups);
    shape.at[out] = index_mul_int(cx, group_outputs, c->groups);

    Stage *weight = map_begin(cx, shape);
    Indices position = weight->axes;
    const Index *group = index_div(cx, position.at[out], group_outputs);
    position.at[in] = index_add(cx, index_mul(cx, group, shape.at[in]), position.at[in]);
    position.at[out] = index_mod(cx, position.at[out], group_outputs);
    return map_end(cx, weight, scalar_load(cx, c->weight, position));
}

static void define_transposed_convolution(Context *cx, Call *call)
{
    Convolution c = read_convolution(cx, call);
    c.weight = with_groups_on_outputs(cx, call, &c);
    IndexList extra = attr_offsets(cx, call, "output_padding");
    if (extra.count != 1 && extra.count != c.axis_count)
        call_fail(cx, call, "output_padding has %d entries, but needs %d", extra.count, c.axis_count);
    Shape extents = {.rank = c.axis_count};
    for (int i = 0; i < c.axis_count; i++) {
        /* The size along which the window travels just far enough to give the input's size. */
        const Index *travel =
            index_mul_int(cx, index_add_int(cx, c.input->shape.at[i + 1], -1), c.slides[i].window.stride);
        const Index *size = index_sub(cx, travel, slide_travel(cx, &c.slides[i], index_int(cx, 0)));
        extents.at[i] = index_add(cx, size, extra.at[i % extra.count]);
        call_require(cx, call, index_at_most(cx, index_int(cx, 0), extents.at[i]),
                     "the padding is larger than the result");
    }
    output_convolution(cx, call, &c, extents, true);
}

#define CONVOLUTION(op, axes, data, kernel)                                          \
    ROW(op, ANCHOR, 2, define_convolution, .flags = OP_SEES_HALF, .variant = (axes), \
        .attrs = ATTR_SPECS(CONVOLUTION_ATTRS(data, kernel)))
#define TRANSPOSED(op, axes, data, kernel)                                                      \
    ROW(op, ANCHOR, 2, define_transposed_convolution, .flags = OP_SEES_HALF, .variant = (axes), \
        .attrs = ATTR_SPECS(TRANSPOSED_CONVOLUTION_ATTRS(data, kernel)))

const OpDef convolution_ops[] = {
    CONVOLUTION("nn.conv1d", 1, "NCW", "OIW"),
    CONVOLUTION("nn.conv2d", 2, "NCHW", "OIHW"),
    CONVOLUTION("nn.conv3d", 3, "NCDHW", "OIDHW"),
    TRANSPOSED("nn.conv1d_transpose", 1, "NCW", "IOW"),
    TRANSPOSED("nn.conv2d_transpose", 2, "NCHW", "IOHW"),
    TRANSPOSED("nn.conv3d_transpose", 3, "NCDHW", "IODHW"),
    {0},
};
