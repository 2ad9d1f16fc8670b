/* Resizing, one axis at a time. The subscripts and weights along an axis are small stages of their own. */
#include "ir/ops/filter.h"
#include "ir/ops/layout.h"
#include "ir/ops/tables.h"

#include <math.h>

#define HALF 0.5
/* TVM adds this before rounding down, so that a coordinate a hair short of a whole number counts as that. */
#define ROUNDING_SLACK 1e-5

/* How an output subscript becomes an input coordinate. */
typedef enum Transform {
    TRANSFORM_HALF_PIXEL,
    TRANSFORM_PYTORCH_HALF_PIXEL,
    TRANSFORM_HALF_PIXEL_SYMMETRIC,
    TRANSFORM_ASYMMETRIC,
    TRANSFORM_ALIGN_CORNERS,
    TRANSFORM_PIXEL_CENTRE,
    TRANSFORM_CROP
} Transform;

typedef enum Rounding { ROUND_AWAY, ROUND_PREFER_FLOOR, ROUND_PREFER_CEIL, ROUND_FLOOR, ROUND_CEIL } Rounding;

/* One axis that is resized. */
typedef struct Stretch {
    int axis;
    const Index *from, *to;
    const Scalar *scale;       /* NULL for to / from */
    const Scalar *start, *end; /* of the region that is cropped, as parts of the axis */
} Stretch;

typedef struct Resize {
    Context *cx;
    DType dtype; /* of coordinates and weights */
    Filter filter;
    Transform transform;
    Rounding rounding;
    bool excludes_outside, antialiases;
    int count;
    Stretch stretches[RANK_LIMIT];
} Resize;

static const Scalar *real(const Resize *r, const Index *size)
{
    return scalar_of_size(r->cx, r->dtype, size);
}

/* A distance in the output as one in the input. */
static const Scalar *unscale(const Resize *r, const Stretch *s, const Scalar *distance)
{
    Context *cx = r->cx;
    if (s->scale)
        return scalar_div(cx, distance, s->scale);
    return scalar_mul(cx, distance, scalar_div(cx, real(r, s->from), real(r, s->to)));
}

/* The size that corners are aligned over. ONNX's backend tests have it unrounded where an axis shrinks.
 * Elsewhere it is the output's, as in ONNX Runtime and PyTorch. */
static const Scalar *aligned_size(const Resize *r, const Stretch *s)
{
    if (!s->scale)
        return real(r, s->to);
    return scalar_select(r->cx, scalar_with(r->cx, OP_LESS, s->scale, 1),
                         scalar_mul(r->cx, real(r, s->from), s->scale), real(r, s->to));
}

static const Scalar *unless_single(const Resize *r, const Stretch *s, const Scalar *usual,
                                   const Scalar *single)
{
    return scalar_select(r->cx, scalar_with(r->cx, OP_LESS_EQUAL, real(r, s->to), 1), single, usual);
}

static const Scalar *half_pixel_coordinate(const Resize *r, const Stretch *s, const Scalar *x)
{
    Context *cx = r->cx;
    const Scalar *centre = unscale(r, s, scalar_with(cx, OP_ADD, x, HALF));
    if (r->transform == TRANSFORM_PIXEL_CENTRE)
        return centre;
    const Scalar *coordinate = scalar_with(cx, OP_SUBTRACT, centre, HALF);
    if (r->transform == TRANSFORM_PYTORCH_HALF_PIXEL)
        return unless_single(r, s, coordinate, scalar_int(cx, r->dtype, 0));
    if (r->transform == TRANSFORM_HALF_PIXEL_SYMMETRIC && s->scale) {
        const Scalar *unused = scalar_sub(cx, real(r, s->from), unscale(r, s, real(r, s->to)));
        return scalar_add(cx, coordinate, scalar_with(cx, OP_MULTIPLY, unused, HALF));
    }
    return coordinate;
}

static const Scalar *source_coordinate(const Resize *r, const Stretch *s, const Index *output)
{
    Context *cx = r->cx;
    const Scalar *x = real(r, output);
    const Scalar *last = real(r, index_add_int(cx, s->from, -1));
    const Scalar *gaps = scalar_with(cx, OP_SUBTRACT, aligned_size(r, s), 1);
    switch (r->transform) {
    case TRANSFORM_ASYMMETRIC:
        return unscale(r, s, x);
    case TRANSFORM_ALIGN_CORNERS:
        return unless_single(r, s, scalar_mul(cx, x, scalar_div(cx, last, gaps)),
                             scalar_int(cx, r->dtype, 0));
    case TRANSFORM_CROP: {
        const Scalar *part = unless_single(r, s, scalar_div(cx, x, gaps), scalar_number(cx, r->dtype, HALF));
        return scalar_mul(
            cx, scalar_add(cx, s->start, scalar_mul(cx, part, scalar_sub(cx, s->end, s->start))), last);
    }
    default:
        return half_pixel_coordinate(r, s, x);
    }
}

static const Scalar *round_coordinate(const Resize *r, const Scalar *coordinate)
{
    static const struct {
        Operation operation;
        double shift;
    } ways[] = {[ROUND_AWAY] = {OP_ROUND, 0},
                [ROUND_PREFER_FLOOR] = {OP_CEIL, -HALF},
                [ROUND_PREFER_CEIL] = {OP_FLOOR, HALF},
                [ROUND_FLOOR] = {OP_FLOOR, ROUNDING_SLACK},
                [ROUND_CEIL] = {OP_CEIL, -ROUNDING_SLACK}};
    return scalar_unary(r->cx, ways[r->rounding].operation,
                        scalar_with(r->cx, OP_ADD, coordinate, ways[r->rounding].shift));
}

/* The whole number by which the axis grows, or 0. */
static int64_t whole_factor(const Resize *r, const Stretch *s)
{
    const Index *factor = index_is(s->from, 0) ? NULL : index_exact_quotient(r->cx, s->to, s->from);
    if (!factor || !index_is_constant(factor) || (s->scale && !scalar_is(s->scale, (double)factor->constant)))
        return 0;
    return factor->constant;
}

/* Whether nearest neighbours at a whole factor just repeat each element. */
static bool repeats_elements(const Resize *r)
{
    if (r->transform == TRANSFORM_ASYMMETRIC || r->transform == TRANSFORM_PIXEL_CENTRE)
        return r->rounding == ROUND_FLOOR;
    return r->transform <= TRANSFORM_HALF_PIXEL_SYMMETRIC && r->rounding <= ROUND_PREFER_CEIL;
}

static Stage *begin_stretched(const Resize *r, const Stretch *s, const Stage *data)
{
    return map_begin(r->cx, indices_with(data->shape, s->axis, s->to));
}

/* Ends a table over the stretched axis, and gives its entry for the position of a map. */
static const Scalar *look_up(const Resize *r, const Stretch *s, Stage *table, const Scalar *value,
                             const Stage *map)
{
    return scalar_load(r->cx, map_end(r->cx, table, value), INDICES(map->axes.at[s->axis]));
}

static const Scalar *load_at(const Resize *r, const Stretch *s, const Stage *data, const Stage *map,
                             const Scalar *subscript)
{
    return scalar_load(r->cx, data, indices_with(map->axes, s->axis, index_of_scalar(r->cx, subscript)));
}

static const Stage *pick_nearest(const Resize *r, const Stretch *s, const Stage *data)
{
    Context *cx = r->cx;
    Stage *out = begin_stretched(r, s, data);
    int64_t factor = whole_factor(r, s);
    if (factor > 0 && repeats_elements(r)) {
        const Index *subscript = index_div_int(cx, out->axes.at[s->axis], factor);
        return map_end(cx, out, scalar_load(cx, data, indices_with(out->axes, s->axis, subscript)));
    }
    Stage *table = map_begin(cx, INDICES(s->to));
    const Scalar *nearest = round_coordinate(r, source_coordinate(r, s, table->axes.at[0]));
    return map_end(
        cx, out,
        load_at(r, s, data, out, look_up(r, s, table, coordinate_subscript(cx, nearest, s->from), out)));
}

/* The filter along one axis. Antialiasing widens it when the axis shrinks. */
typedef struct Kernel {
    const Resize *resize;
    const Stretch *stretch;
    const Scalar *width; /* of a unit of the filter, in elements */
    const Index *radius;
} Kernel;

static Kernel kernel_of(const Resize *r, const Stretch *s)
{
    Context *cx = r->cx;
    const Scalar *one = scalar_int(cx, r->dtype, 1);
    const Scalar *width = r->antialiases ? scalar_clamp(cx, unscale(r, s, one), one, real(r, s->from)) : one;
    const Scalar *radius = scalar_unary(cx, OP_CEIL, scalar_with(cx, OP_MULTIPLY, width, r->filter.kind));
    return (Kernel){r, s, width, index_of_scalar(cx, scalar_cast(cx, DTYPE_INT64, radius))};
}

static const Scalar *tap_subscript(const Kernel *k, const Index *output, const Index *tap)
{
    Context *cx = k->resize->cx;
    const Scalar *coordinate = source_coordinate(k->resize, k->stretch, output);
    return coordinate_subscript(cx, filter_tap(cx, coordinate, k->radius, tap), k->stretch->from);
}

static const Scalar *tap_weight(const Kernel *k, const Index *output, const Index *tap)
{
    const Resize *r = k->resize;
    Context *cx = r->cx;
    const Scalar *coordinate = source_coordinate(r, k->stretch, output);
    const Scalar *place = filter_tap(cx, coordinate, k->radius, tap);
    const Scalar *weight =
        filter_weight(cx, r->filter, scalar_div(cx, scalar_sub(cx, place, coordinate), k->width));
    if (!r->excludes_outside)
        return weight;
    return scalar_select(cx, coordinate_is_inside(cx, place, k->stretch->from), weight,
                         scalar_int(cx, r->dtype, 0));
}

static Indices tap_axis(const Kernel *k)
{
    return shape_axes(k->resize->cx, INDICES(index_mul_int(k->resize->cx, k->radius, 2)));
}

/* A few taps, each with its own tables. */
static const Scalar *sum_few_taps(const Kernel *k, const Stage *data, const Stage *out)
{
    const Resize *r = k->resize;
    const Stretch *s = k->stretch;
    Context *cx = r->cx;
    const Scalar *sum = NULL;
    for (int i = 0; i < 2 * (int)r->filter.kind; i++) {
        const Index *tap = index_int(cx, i);
        Stage *subscripts = map_begin(cx, INDICES(s->to));
        Stage *weights = map_begin(cx, INDICES(s->to));
        const Scalar *subscript =
            look_up(r, s, subscripts, tap_subscript(k, subscripts->axes.at[0], tap), out);
        const Scalar *weight = look_up(r, s, weights, tap_weight(k, weights->axes.at[0], tap), out);
        const Scalar *term = scalar_mul(cx, load_at(r, s, data, out, subscript), weight);
        sum = sum ? scalar_add(cx, sum, term) : term;
    }
    return sum;
}

typedef const Scalar *TapProperty(const Kernel *k, const Index *output, const Index *tap);

/* It comes from a table, unless data decides how large that would be. */
static const Scalar *of_tap(const Kernel *k, TapProperty *property, const Index *output, const Index *tap)
{
    Context *cx = k->resize->cx;
    if (k->radius->reads_data)
        return property(k, output, tap);
    Stage *table = map_begin(cx, INDICES(index_mul_int(cx, k->radius, 2), k->stretch->to));
    const Scalar *entry = property(k, table->axes.at[1], table->axes.at[0]);
    return scalar_load(cx, map_end(cx, table, entry), INDICES(tap, output));
}

static const Scalar *sum_many_taps(const Kernel *k, const Stage *data, const Stage *out)
{
    Context *cx = k->resize->cx;
    const Index *output = out->axes.at[k->stretch->axis];
    Indices taps = tap_axis(k);
    const Scalar *element =
        load_at(k->resize, k->stretch, data, out, of_tap(k, tap_subscript, output, taps.at[0]));
    return scalar_reduce(cx, OP_ADD, taps,
                         scalar_mul(cx, element, of_tap(k, tap_weight, output, taps.at[0])));
}

static const Stage *interpolate(const Resize *r, const Stretch *s, const Stage *data)
{
    Context *cx = r->cx;
    Kernel k = kernel_of(r, s);
    Stage *sums = begin_stretched(r, s, data);
    data = map_end(cx, sums,
                   (index_is(k.radius, r->filter.kind) ? sum_few_taps : sum_many_taps)(&k, data, sums));
    if (!r->excludes_outside && scalar_is(k.width, 1))
        return data;
    /* The weights no longer add up to 1. */
    Stage *totals = map_begin(cx, INDICES(s->to));
    Indices taps = tap_axis(&k);
    const Scalar *total = scalar_reduce(cx, OP_ADD, taps, tap_weight(&k, totals->axes.at[0], taps.at[0]));
    Stage *out = map_begin(cx, data->shape);
    return map_end(cx, out,
                   scalar_div(cx, scalar_load(cx, data, out->axes), look_up(r, s, totals, total, out)));
}

static const Stage *extrapolate(const Resize *r, const Stage *data, const Scalar *value)
{
    Context *cx = r->cx;
    Stage *out = map_begin(cx, data->shape);
    const Scalar *is_inside = scalar_bool(cx, true);
    for (int i = 0; i < r->count; i++) {
        const Stretch *s = &r->stretches[i];
        Stage *table = map_begin(cx, INDICES(s->to));
        const Scalar *coordinate = source_coordinate(r, s, table->axes.at[0]);
        is_inside = scalar_and(cx, is_inside,
                               look_up(r, s, table, coordinate_is_inside(cx, coordinate, s->from), out));
    }
    return map_end(cx, out, scalar_select(cx, is_inside, scalar_load(cx, data, out->axes), value));
}

/* The last axis goes first, while there is least to gather along it. */
static const Stage *resize(const Resize *r, Call *call, DType dtype)
{
    Context *cx = r->cx;
    const Stage *data = call->inputs[0];
    bool picks = r->filter.kind == FILTER_NEAREST;
    for (int i = r->count - 1; i >= 0; i--) {
        const Stretch *s = &r->stretches[i];
        if (whole_factor(r, s) == 1 && r->transform <= TRANSFORM_ALIGN_CORNERS)
            continue;
        require_readable(cx, call, s->from, indices_with(data->shape, s->axis, s->to));
        data = picks ? pick_nearest(r, s, data) : interpolate(r, s, stage_cast(cx, r->dtype, data));
    }
    return stage_cast(cx, dtype, data);
}

static Resize begin_resize(Context *cx, const Call *call, AxisList axes)
{
    Resize r = {.cx = cx, .dtype = filter_dtype(call->inputs[0]->dtype), .count = axes.count};
    r.filter.kind = attr_filter_kind(cx, call);
    for (int i = 0; i < axes.count; i++)
        r.stretches[i] = (Stretch){.axis = axes.at[i], .from = call->inputs[0]->shape.at[axes.at[i]]};
    return r;
}

static Rounding default_rounding(Transform transform)
{
    return transform == TRANSFORM_ALIGN_CORNERS ? ROUND_AWAY : ROUND_FLOOR;
}

static void read_options(Resize *r, const Call *call)
{
    Context *cx = r->cx;
    r->transform = (Transform)attr_choice(cx, call, "coordinate_transformation_mode",
                                          CHOICES("half_pixel", "pytorch_half_pixel", "half_pixel_symmetric",
                                                  "asymmetric", "align_corners", "tf_half_pixel_for_nn",
                                                  "tf_crop_and_resize"));
    r->rounding = default_rounding(r->transform);
    if (attr_is_set(cx, call, "rounding_method"))
        r->rounding = (Rounding)attr_choice(
            cx, call, "rounding_method",
            CHOICES("round", "round_prefer_floor", "round_prefer_ceil", "floor", "ceil"));
    r->filter.cubic_alpha = attr_float(cx, call, "cubic_alpha");
    r->antialiases = attr_bool(cx, call, "antialias");
    r->excludes_outside =
        attr_bool(cx, call, "cubic_exclude") && (r->filter.kind == FILTER_CUBIC || r->antialiases);
}

static void read_stretches(Resize *r, Call *call)
{
    Context *cx = r->cx;
    /* Sizes that a model computes from scales are floats, which truncate. */
    ScalarList sizes = attr_scalars(cx, call, "size", DTYPE_INT64);
    ScalarList scales = attr_scalars(cx, call, "scales", r->dtype);
    ScalarList region = attr_scalars(cx, call, "roi", r->dtype);
    bool crops = r->transform == TRANSFORM_CROP;
    if (sizes.count != r->count || (scales.count != 0 && scales.count != r->count))
        call_fail(cx, call, "size, and scales if it is given, need an entry for each of %d axes", r->count);
    if (crops && region.count != 2 * r->count)
        call_fail(cx, call, "roi has %d entries, but needs %d", region.count, 2 * r->count);
    for (int i = 0; i < r->count; i++) {
        Stretch *s = &r->stretches[i];
        s->to = index_of_scalar(cx, sizes.at[i]);
        call_require(cx, call, index_at_most(cx, index_int(cx, 0), s->to), "a size is negative");
        s->scale = scales.count > 0 ? scales.at[i] : NULL;
        s->start = crops ? region.at[i] : NULL;
        s->end = crops ? region.at[r->count + i] : NULL;
        if (s->scale)
            call_require(cx, call, scalar_binary(cx, OP_LESS, scalar_int(cx, r->dtype, 0), s->scale),
                         "a scale is not positive");
    }
}

static void output_resized(Context *cx, Call *call, AxisList axes)
{
    Resize r = begin_resize(cx, call, axes);
    read_options(&r, call);
    read_stretches(&r, call);
    DType dtype = attr_dtype(cx, call, "out_dtype", call->inputs[0]->dtype);
    const Stage *result = resize(&r, call, dtype);
    if (r.transform == TRANSFORM_CROP)
        result = extrapolate(&r, result, attr_scalar(cx, call, "extrapolation_value", dtype));
    call_output(cx, call, result);
}

static void define_image_resize(Context *cx, Call *call)
{
    output_resized(cx, call, call_spatial_axes(cx, call));
}

static void define_resize(Context *cx, Call *call)
{
    output_resized(cx, call, attr_axes(cx, call, "axes", call->inputs[0]->shape.rank));
}

static const Index *scaled_size(Context *cx, Call *call, const Index *size, const char *name)
{
    const Scalar *scale = attr_scalar(cx, call, name, DTYPE_FLOAT64);
    const Scalar *is_positive = scalar_binary(cx, OP_LESS, scalar_int(cx, DTYPE_FLOAT64, 0), scale);
    call_require(cx, call, scalar_and(cx, is_positive, scalar_with(cx, OP_LESS_EQUAL, scale, FACTOR_LIMIT)),
                 "%s must be above 0 and at most %d", name, FACTOR_LIMIT);
    if (scale->kind == SCALAR_CONSTANT && scale->constant.real == floor(scale->constant.real))
        return index_mul_int(cx, size, (int64_t)scale->constant.real);
    const Scalar *exact = scalar_mul(cx, scalar_of_size(cx, DTYPE_FLOAT64, size), scale);
    return index_of_scalar(cx, scalar_cast(cx, DTYPE_INT64, scalar_unary(cx, OP_ROUND, exact)));
}

static void define_upsampling(Context *cx, Call *call)
{
    Resize r = begin_resize(cx, call, call_spatial_axes(cx, call));
    r.filter.cubic_alpha = -HALF;
    r.transform = attr_bool(cx, call, "align_corners") ? TRANSFORM_ALIGN_CORNERS : TRANSFORM_ASYMMETRIC;
    r.rounding = default_rounding(r.transform);
    r.stretches[0].to = scaled_size(cx, call, r.stretches[0].from, "scale_h");
    r.stretches[1].to = scaled_size(cx, call, r.stretches[1].from, "scale_w");
    call_output(cx, call, resize(&r, call, call->inputs[0]->dtype));
}

#define RESIZE_ATTRS                                                                                     \
    OPTIONAL("size"), OPTIONAL("roi"), DEFAULT_TEXT("method", "linear"),                                 \
        DEFAULT_TEXT("coordinate_transformation_mode", "half_pixel"),                                    \
        DEFAULT_TEXT("rounding_method", "round"), DEFAULT_FLOAT("cubic_alpha", -0.5),                    \
        DEFAULT_INT("cubic_exclude", 0), DEFAULT_FLOAT("extrapolation_value", 0), OPTIONAL("out_dtype"), \
        OPTIONAL("scales"), DEFAULT_INT("antialias", 0)
#define IMAGE_RESIZE(op, axes, data)                                                     \
    ROW(op, INJECTIVE, 1, define_image_resize, .flags = OP_SEES_HALF, .variant = (axes), \
        .attrs = ATTR_SPECS(DEFAULT_TEXT("layout", data), RESIZE_ATTRS))

const OpDef resize_ops[] = {
    IMAGE_RESIZE("image.resize1d", 1, "NCW"),
    IMAGE_RESIZE("image.resize2d", 2, "NCHW"),
    IMAGE_RESIZE("image.resize3d", 3, "NCDHW"),
    DYNAMIC_ROW("image.resize2d", INJECTIVE, 2, .optional_inputs = 1, .flags = OP_SEES_HALF,
                .operand_attrs = {NULL, "size", "roi"}),
    ROW("ingot.resize", INJECTIVE, 1, define_resize, .flags = OP_SEES_HALF,
        .attrs = ATTR_SPECS(REQUIRED("axes"), RESIZE_ATTRS)),
    DYNAMIC_ROW("ingot.resize", INJECTIVE, 4, .flags = OP_SEES_HALF,
                .operand_attrs = {NULL, "size", "scales", "roi"}),
    ROW("nn.upsampling", INJECTIVE, 1, define_upsampling, .flags = OP_SEES_HALF, .variant = 2,
        .attrs = ATTR_SPECS(REQUIRED("scale_h"), REQUIRED("scale_w"), DEFAULT_TEXT("layout", "NCHW"),
                            DEFAULT_TEXT("method", "nearest_neighbor"), DEFAULT_INT("align_corners", 0))),
    DYNAMIC_ROW("nn.upsampling", INJECTIVE, 3, .flags = OP_SEES_HALF,
                .operand_attrs = {NULL, "scale_h", "scale_w"}),
    {0},
};
