/* Rows that sample images at computed places, or put patches back, and for the boxes of detectors. */
#include "frontend/onnx/emit.h"
#include "ir/routine.h"

#include <math.h>

enum { FIRST_SPATIAL_AXIS = 2 };

static const double HALF = 0.5;

static Shape spatial_sizes(Translation *t, const Node *x)
{
    if (rank_of(x) <= FIRST_SPATIAL_AXIS || rank_of(x) > FIRST_SPATIAL_AXIS + SPATIAL_LIMIT)
        onnx_refuse(t, "it takes from 1 to %d spatial axes", SPATIAL_LIMIT);
    return indices_range(x->type->shape, FIRST_SPATIAL_AXIS, rank_of(x));
}

static Shape shape_input(Translation *t, int i, const char *what)
{
    IndexList sizes = onnx_as_sizes(t, onnx_input(t, i), what);
    Shape shape = {0};
    for (int k = 0; k < sizes.count; k++)
        indices_push(t->cx, &shape, sizes.at[k]);
    return shape;
}

static Node *size_like(Translation *t, const Index *size, const Node *like)
{
    return onnx_cast(t, onnx_size(t, size), dtype_of(like));
}

static Node *column(Translation *t, Node *x, int i)
{
    return onnx_slice(t, x, rank_of(x) - 1, index_int(t->cx, i), index_int(t->cx, i + 1));
}

/* The grid has its coordinates along axis 1. */
static Node *sample(Translation *t, Node *x, Node *grid, const char *method, const char *padding,
                    bool aligns_corners)
{
    static const char *const layouts[SPATIAL_LIMIT] = {"NCW", "NCHW", "NCDHW"};
    return node_call(
        t->b, "image.grid_sample", NODES(x, grid),
        ATTRS(attr_of_text("method", method), attr_of_text("layout", layouts[spatial_sizes(t, x).rank - 1]),
              attr_of_text("padding_mode", padding), attr_of_int("align_corners", aligns_corners)));
}

static Node *translate_grid_sample(Translation *t)
{
    const char *const *methods = CHOICES("linear", "nearest", "cubic", "bilinear", "bicubic");
    Node *x = onnx_input(t, 0);
    Node *grid = onnx_input_of_rank(t, 1, FIRST_SPATIAL_AXIS + spatial_sizes(t, x).rank);
    return sample(t, x, onnx_move_axis(t, grid, rank_of(grid) - 1, 1),
                  methods[onnx_choice(t, "mode", methods)], onnx_text(t, "padding_mode", "zeros"),
                  onnx_flag(t, "align_corners", false));
}

/* From subscripts of an axis to coordinates in [-1, 1]. */
static Node *normalize(Translation *t, Node *places, const Index *size, bool aligns_corners)
{
    Node *doubled = onnx_with(t, "add", onnx_scale(t, places, 2), !aligns_corners);
    const Index *length = index_max(t->cx, index_add_int(t->cx, size, -aligns_corners), index_int(t->cx, 1));
    return onnx_with(t, "subtract", APPLY(t, "divide", doubled, size_like(t, length, places)), 1);
}

static Node *translate_affine_grid(Translation *t)
{
    Context *cx = t->cx;
    Shape size = shape_input(t, 1, "the size");
    int rank = size.rank - FIRST_SPATIAL_AXIS;
    if (rank != 2 && rank != SPATIAL_LIMIT)
        fail(cx, "the size must have 4 or 5 entries");
    Node *theta =
        onnx_input_of_shape(t, 0, INDICES(size.at[0], index_int(cx, rank), index_int(cx, rank + 1)));
    Shape shape = INDICES(size.at[0], index_int(cx, rank));
    for (int i = 0; i < rank; i++)
        shape = indices_insert(cx, shape, 1, index_int(cx, 1));
    Node *grid = onnx_reshape(t, column(t, theta, rank), shape);
    for (int i = 0; i < rank; i++) {
        const Index *count = size.at[FIRST_SPATIAL_AXIS + i];
        Node *places = onnx_cast(t, onnx_count(t, count), dtype_of(theta));
        places = onnx_align(t, normalize(t, places, count, onnx_flag(t, "align_corners", false)), 1 + i,
                            shape.rank);
        grid = APPLY(t, "add", grid,
                     APPLY(t, "multiply", places, onnx_reshape(t, column(t, theta, rank - 1 - i), shape)));
    }
    return grid;
}

/* A window that slides over a padded image. */
typedef struct Patches {
    Shape taps, padded, counts;
    IntList strides, dilations, pads;
} Patches;

static Patches read_patches(Translation *t, Shape image, Shape taps)
{
    Context *cx = t->cx;
    if (taps.rank != image.rank)
        fail(cx, "the image has %d axes, but the window has %d", image.rank, taps.rank);
    Patches p = {.taps = taps,
                 .padded = image,
                 .counts = image,
                 .strides = onnx_positive_ints(t, "strides", image.rank),
                 .dilations = onnx_positive_ints(t, "dilations", image.rank),
                 .pads = onnx_ints_or(t, "pads", 2 * image.rank, 0)};
    for (int i = 0; i < image.rank; i++) {
        p.padded.at[i] =
            index_add_int(cx, index_add_int(cx, image.at[i], p.pads.at[i]), p.pads.at[image.rank + i]);
        const Index *gaps = index_mul_int(cx, index_add_int(cx, taps.at[i], -1), p.dilations.at[i]);
        const Index *travel = index_add_int(cx, index_sub(cx, p.padded.at[i], gaps), -1);
        p.counts.at[i] = index_add_int(cx, index_div_int(cx, travel, p.strides.at[i]), 1);
    }
    return p;
}

/* The subscript along one axis of the padded image. It broadcasts to [taps..., counts...]. */
static Node *patch_places(Translation *t, const Patches *p, int axis)
{
    int rank = p->taps.rank;
    Node *taps = onnx_scale(t, onnx_count(t, p->taps.at[axis]), (double)p->dilations.at[axis]);
    Node *starts = onnx_scale(t, onnx_count(t, p->counts.at[axis]), (double)p->strides.at[axis]);
    return APPLY(t, "add", onnx_align(t, taps, axis, 2 * rank), onnx_align(t, starts, rank + axis, 2 * rank));
}

static Node *translate_col2im(Translation *t)
{
    Context *cx = t->cx;
    Node *x = onnx_input_of_rank(t, 0, 3);
    Shape image = shape_input(t, 1, "image_shape");
    Patches p = read_patches(t, image, shape_input(t, 2, "block_shape"));
    onnx_require_same(t, size_of(x, 2), shape_count(cx, p.counts), "the numbers of columns and of blocks");
    Node *offsets = node_number(t->b, DTYPE_INT64, 0);
    for (int i = 0; i < image.rank; i++)
        offsets = APPLY(t, "add", APPLY(t, "multiply", offsets, onnx_size(t, p.padded.at[i])),
                        patch_places(t, &p, i));
    offsets = onnx_flatten(t, offsets);

    Shape planes = INDICES(size_of(x, 0), index_div(cx, size_of(x, 1), shape_count(cx, p.taps)));
    x = onnx_reshape(t, x, indices_join(cx, planes, offsets->type->shape));
    Node *blank =
        onnx_full(t, indices_join(cx, planes, INDICES(shape_count(cx, p.padded))), onnx_number(t, x, 0));
    Node *y = node_call(t->b, "scatter_add", NODES(blank, onnx_broadcast(t, offsets, x->type->shape), x),
                        ATTRS(attr_of_int("axis", 2)));
    y = onnx_reshape(t, y, indices_join(cx, planes, p.padded));
    for (int i = 0; i < image.rank; i++)
        y = onnx_slice(t, y, FIRST_SPATIAL_AXIS + i, index_int(cx, p.pads.at[i]),
                       index_add_int(cx, image.at[i], p.pads.at[i]));
    return y;
}

/* A sampling grid [images, axes, taps * counts[0], counts[1]...], from offsets [images, taps, axes,
 * counts...]. */
static Node *deformed_grid(Translation *t, const Patches *p, Shape image, Node *offsets)
{
    Context *cx = t->cx;
    NodeList coordinates = {0};
    for (int i = image.rank - 1; i >= 0; i--) {
        Node *shifts = onnx_slice(t, offsets, 2, index_int(cx, i), index_int(cx, i + 1));
        shifts = onnx_reshape(
            t, shifts, indices_insert(cx, indices_join(cx, p->taps, p->counts), 0, size_of(offsets, 0)));
        Node *usual = onnx_with(t, "subtract", patch_places(t, p, i), (double)p->pads.at[i]);
        Node *places =
            normalize(t, APPLY(t, "add", shifts, onnx_cast(t, usual, dtype_of(shifts))), image.at[i], false);
        list_push(cx, &coordinates, onnx_unsqueeze(t, onnx_merge_axes(t, places, 1, image.rank + 2), 1));
    }
    return onnx_concatenate(t, coordinates, 1);
}

/* The patches are sampled, and then multiplied by the weights. */
static Node *translate_deform_conv(Translation *t)
{
    enum { INPUT, WEIGHT, OFFSETS, BIAS, MASK };
    Context *cx = t->cx;
    Node *x = onnx_input(t, INPUT);
    Node *weight = onnx_input_of_rank(t, WEIGHT, rank_of(x));
    Shape image = spatial_sizes(t, x);
    Patches p = read_patches(t, image, spatial_sizes(t, weight));
    IntList kernel = onnx_ints_or(t, "kernel_shape", image.rank, 0);
    for (int i = 0; onnx_has(t, "kernel_shape") && i < image.rank; i++)
        onnx_require_same(t, index_int(cx, kernel.at[i]), p.taps.at[i],
                          "kernel_shape and the weight's shape");
    const Index *groups = index_int(cx, onnx_positive_int_or(t, "group", 1));
    const Index *fields = index_int(cx, onnx_positive_int_or(t, "offset_group", 1));
    const Index *batch = size_of(x, 0);
    const Index *images = index_mul(cx, batch, fields);
    const Index *taps = shape_count(cx, p.taps);

    Node *offsets =
        onnx_reshape(t, onnx_input(t, OFFSETS),
                     indices_join(cx, INDICES(images, taps, index_int(cx, image.rank)), p.counts));
    x = onnx_reshape(t, x, indices_join(cx, INDICES(images, index_div(cx, size_of(x, 1), fields)), image));
    Node *samples = sample(t, x, deformed_grid(t, &p, image, offsets), "linear", "zeros", false);
    if (onnx_optional(t, MASK)) {
        Shape shape = samples->type->shape;
        shape.at[1] = index_int(cx, 1);
        samples = APPLY(t, "multiply", samples, onnx_reshape(t, onnx_input(t, MASK), shape));
    }
    const Index *depth = index_mul(cx, size_of(weight, 1), taps);
    Node *y =
        APPLY(t, "ingot.matmul",
              onnx_reshape(t, weight, INDICES(groups, index_div(cx, size_of(weight, 0), groups), depth)),
              onnx_reshape(t, samples, INDICES(batch, groups, depth, shape_count(cx, p.counts))));
    y = onnx_reshape(t, y, indices_join(cx, INDICES(batch, size_of(weight, 0)), p.counts));
    return onnx_optional(t, BIAS) ? APPLY(t, "nn.bias_add", y, onnx_input(t, BIAS)) : y;
}

/* The indices count in the shape that the window implies. output_shape pads that at the end. */
static Node *translate_max_unpool(Translation *t)
{
    Context *cx = t->cx;
    Node *x = onnx_input(t, 0);
    int rank = spatial_sizes(t, x).rank;
    if (!onnx_has(t, "kernel_shape"))
        fail(cx, "the attribute \"kernel_shape\" is missing");
    IntList kernel = onnx_positive_ints(t, "kernel_shape", rank);
    IntList strides = onnx_positive_ints(t, "strides", rank);
    IntList pads = onnx_ints_or(t, "pads", 2 * rank, 0);
    Shape shape = x->type->shape;
    for (int i = 0; i < rank; i++) {
        const Index *size =
            index_mul_int(cx, index_add_int(cx, shape.at[FIRST_SPATIAL_AXIS + i], -1), strides.at[i]);
        const Index *padding = index_add_int(cx, index_int(cx, pads.at[i]), pads.at[rank + i]);
        shape.at[FIRST_SPATIAL_AXIS + i] = index_sub(cx, index_add_int(cx, size, kernel.at[i]), padding);
    }
    Node *blank = onnx_full(t, INDICES(shape_count(cx, shape)), onnx_number(t, x, 0));
    Node *places = onnx_flatten(t, onnx_input_of_shape(t, 1, x->type->shape));
    Node *y = onnx_reshape(t, APPLY(t, "scatter", blank, places, onnx_flatten(t, x)), shape);
    if (!onnx_optional(t, 2))
        return y;
    Shape wanted = shape_input(t, 2, "output_shape");
    if (wanted.rank != shape.rank)
        fail(cx, "output_shape must have %d entries", shape.rank);
    for (int i = 0; i < shape.rank; i++)
        y = onnx_fit_axis(t, y, i, wanted.at[i]);
    return y;
}

/* How the bins of all regions read one axis. Regions differ in their number of samples for each bin, so all
 * get as many as the largest, and the rest are marked. Each tensor broadcasts to [regions, bins, samples, 2].
 */
typedef struct RegionAxis {
    Node *counts, *is_sample;
    Node *subscripts, *weights; /* of the two neighbours of each sample */
} RegionAxis;

static void find_neighbours(Translation *t, RegionAxis *axis, Node *places, const Index *size)
{
    Node *last = size_like(t, index_add_int(t->cx, size, -1), places);
    Node *is_near = APPLY(t, "logical_and", onnx_with(t, "greater_equal", places, -1),
                          APPLY(t, "less_equal", places, onnx_with(t, "add", last, 1)));
    places = APPLY(t, "minimum", APPLY(t, "nn.relu", places), last);
    Node *neighbours = APPLY(t, "add", APPLY(t, "floor", places),
                             onnx_cast(t, onnx_vector(t, INTS(0, 1)), dtype_of(places)));
    Node *weights = APPLY(t, "subtract", onnx_number(t, places, 1),
                          APPLY(t, "abs", APPLY(t, "subtract", neighbours, places)));
    axis->weights = APPLY(t, "where", APPLY(t, "logical_and", is_near, axis->is_sample), weights,
                          onnx_number(t, places, 0));
    axis->subscripts = onnx_cast(t, APPLY(t, "minimum", neighbours, last), DTYPE_INT64);
}

static RegionAxis divide_regions(Translation *t, int coordinate, const Index *size,
                                 const char *bins_attribute)
{
    enum { FIRST_WITH_HALF_PIXELS = 16, BINS = 1, SAMPLES, RANK = 4 };
    Context *cx = t->cx;
    bool is_shifted =
        t->opset >= FIRST_WITH_HALF_PIXELS &&
        !onnx_choice(t, "coordinate_transformation_mode", CHOICES("half_pixel", "output_half_pixel"));
    Node *corners =
        onnx_with(t, "subtract", onnx_scale(t, onnx_input(t, 1), onnx_float(t, "spatial_scale", 1)),
                  is_shifted ? HALF : 0);
    Node *start = onnx_align(t, column(t, corners, coordinate), 0, RANK);
    Node *extent = APPLY(t, "subtract", onnx_align(t, column(t, corners, coordinate + 2), 0, RANK), start);
    int64_t bin_count = onnx_positive_int_or(t, bins_attribute, 1);
    Node *bin =
        onnx_with(t, "divide", is_shifted ? extent : onnx_with(t, "maximum", extent, 1), (double)bin_count);

    int64_t ratio = onnx_int(t, "sampling_ratio", 0);
    RegionAxis axis = {.counts = ratio > 0 ? onnx_align(t, onnx_number(t, bin, (double)ratio), 0, RANK)
                                           : APPLY(t, "nn.relu", APPLY(t, "ceil", bin))};
    Node *most = onnx_with(
        t, "maximum", onnx_reduce(t, "max", axis.counts, onnx_range(t, 0, rank_of(axis.counts)), false), 1);
    const Index *sample_count =
        ratio > 0 ? index_int(cx, ratio)
                  : onnx_as_sizes(t, onnx_cast(t, most, DTYPE_INT64), "the number of samples").at[0];
    Node *bins =
        onnx_align(t, onnx_cast(t, onnx_count(t, index_int(cx, bin_count)), dtype_of(bin)), BINS, RANK);
    Node *samples = onnx_align(t, onnx_cast(t, onnx_count(t, sample_count), dtype_of(bin)), SAMPLES, RANK);
    axis.is_sample = APPLY(t, "less", samples, axis.counts);
    axis.counts = onnx_with(t, "maximum", axis.counts, 1);
    Node *within =
        APPLY(t, "divide", APPLY(t, "multiply", onnx_with(t, "add", samples, HALF), bin), axis.counts);
    find_neighbours(t, &axis,
                    APPLY(t, "add", APPLY(t, "add", start, APPLY(t, "multiply", bins, bin)), within), size);
    return axis;
}

/* Combines tensors of the two axes into [regions, bins, samples, 2, bins, samples, 2, 1]. */
static Node *cross(Translation *t, const char *op, Node *down, Node *across)
{
    enum { AXES_OF_EACH = 3, RANK = 8 };
    for (int i = 0; i < AXES_OF_EACH; i++)
        across = onnx_unsqueeze(t, across, 1);
    return APPLY(t, op, onnx_align(t, down, 0, RANK), onnx_unsqueeze(t, across, rank_of(across)));
}

/* As in ONNX, "max" is the greatest weighted neighbour, not the greatest interpolated sample. */
static Node *translate_roi_align(Translation *t)
{
    enum { RANK = 4, HEIGHT = 2, WIDTH };
    Node *x = onnx_input_of_rank(t, 0, RANK);
    const Index *regions = size_of(onnx_input_of_rank(t, 2, 1), 0);
    onnx_input_of_shape(t, 1, INDICES(regions, index_int(t->cx, RANK)));
    Node *images = onnx_gather(t, onnx_count(t, size_of(x, 0)), 0, onnx_input(t, 2));
    RegionAxis down = divide_regions(t, 1, size_of(x, HEIGHT), "output_height");
    RegionAxis across = divide_regions(t, 0, size_of(x, WIDTH), "output_width");

    Node *rows = APPLY(t, "multiply", onnx_align(t, images, 0, RANK), onnx_size(t, size_of(x, HEIGHT)));
    rows = APPLY(t, "multiply", APPLY(t, "add", rows, down.subscripts), onnx_size(t, size_of(x, WIDTH)));
    Node *offsets = cross(t, "add", rows, across.subscripts);
    Node *pixels = onnx_merge_axes(t, onnx_move_axis(t, x, 1, WIDTH), 0, WIDTH);
    Node *terms =
        onnx_pick(t, pixels, 0, onnx_merge_axes(t, offsets, rank_of(offsets) - 2, rank_of(offsets)));
    terms = APPLY(t, "multiply", terms, cross(t, "multiply", down.weights, across.weights));

    IntList within_bin = INTS(2, 3, 5, 6);
    Node *y;
    if (onnx_choice(t, "mode", CHOICES("avg", "max"))) {
        Node *lowest = onnx_number(t, x, -INFINITY);
        terms = APPLY(t, "where", cross(t, "logical_and", down.is_sample, across.is_sample), terms, lowest);
        y = onnx_reduce(t, "max", terms, within_bin, false);
        y = APPLY(t, "where", APPLY(t, "equal", y, lowest), onnx_number(t, x, 0), y);
    } else {
        y = APPLY(t, "divide", onnx_reduce(t, "sum", terms, within_bin, false),
                  APPLY(t, "multiply", down.counts, across.counts));
    }
    return onnx_move_axis(t, y, WIDTH, 1);
}

/* The lower and then the upper corner of each box. */
static Node *box_corners(Translation *t, Node *boxes)
{
    enum { COORDINATES = 4 };
    Context *cx = t->cx;
    onnx_require_same(t, size_of(boxes, 2), index_int(cx, COORDINATES), "the numbers of coordinates");
    Node *first = onnx_slice(t, boxes, 2, index_int(cx, 0), index_int(cx, 2));
    Node *second = onnx_slice(t, boxes, 2, index_int(cx, 2), index_int(cx, COORDINATES));
    if (!onnx_flag(t, "center_point_box", false))
        return onnx_concatenate(
            t, NODES(APPLY(t, "minimum", first, second), APPLY(t, "maximum", first, second)), 2);
    Node *reach = onnx_scale(t, second, HALF);
    return onnx_concatenate(t, NODES(APPLY(t, "subtract", first, reach), APPLY(t, "add", first, reach)), 2);
}

static Node *translate_suppression(Translation *t)
{
    enum { BOXES, SCORES, LIMIT, OVERLAP, LEAST_SCORE };
    Context *cx = t->cx;
    Node *boxes = box_corners(t, onnx_input_of_rank(t, BOXES, 3));
    Node *scores = onnx_input_of_rank(t, SCORES, 3);
    Node *limit = onnx_optional(t, LIMIT) ? onnx_only_element(t, onnx_input(t, LIMIT))
                                          : node_number(t->b, DTYPE_INT64, 0);
    limit =
        APPLY(t, "minimum", onnx_clip(t, limit, 0, (double)ELEMENT_LIMIT), onnx_size(t, size_of(boxes, 1)));
    Node *overlap = onnx_optional(t, OVERLAP) ? onnx_input(t, OVERLAP) : onnx_number(t, boxes, 0);
    NodeList operands = NODES(boxes, scores, overlap, onnx_optional(t, LEAST_SCORE));
    operands.count -= !onnx_optional(t, LEAST_SCORE);
    Node *chosen = node_call(t->b, "ingot.choose_boxes", operands,
                             ATTRS(attr_of_size(cx, "limit", onnx_as_sizes(t, limit, "the limit").at[0])));

    Node *places = node_call(t->b, "argwhere", NODES(onnx_with(t, "greater_equal", chosen, 0)),
                             ATTRS(attr_of_dtype("dtype", DTYPE_INT64)));
    Node *numbers = APPLY(t, "gather_nd", chosen, onnx_move_axis(t, places, 1, 0));
    return onnx_concatenate(
        t, NODES(onnx_slice(t, places, 1, index_int(cx, 0), index_int(cx, 2)), onnx_unsqueeze(t, numbers, 1)),
        1);
}

/* clang-format off */
const OnnxRow onnx_vision_rows[] = {
    {"AffineGrid", 20, {2, 2}, translate_affine_grid, "align_corners", .flags = ROW_ON_FLOATS},
    {"Col2Im", 18, {3, 3}, translate_col2im, "dilations pads strides", .flags = ROW_ON_FLOATS},
    {"DeformConv", 19, {3, 5}, translate_deform_conv,
     "dilations group kernel_shape offset_group pads strides", .flags = ROW_ON_FLOATS},
    {"GridSample", 16, {2, 2}, translate_grid_sample, "align_corners mode padding_mode"},
    {"MaxUnpool", 9, {2, 3}, translate_max_unpool, "kernel_shape pads strides"},
    {"NonMaxSuppression", 10, {2, 5}, translate_suppression, "center_point_box"},
    {"RoiAlign", 10, {3, 3}, translate_roi_align,
     "coordinate_transformation_mode mode output_height output_width sampling_ratio spatial_scale",
     .flags = ROW_ON_FLOATS},
    {0},
};
/* clang-format on */
