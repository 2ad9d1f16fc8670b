/* Rows for Resize and Upsample, which work out the result's sizes and leave the rest to ingot.resize. */
#include "frontend/onnx/emit.h"

#include <math.h>
#include <string.h>

/* Vectors with an entry for each resized axis. scales is empty where the sizes say it all. */
typedef struct Target {
    IntList axes;
    Node *sizes, *scales;
} Target;

static Node *no_floats(Translation *t)
{
    return node_constant(t->b, tensor_create(t->cx, DTYPE_FLOAT32, 1, &(int64_t){0}));
}

/* NULL for an operand that is left out or has no elements. */
static Node *present_for_axes(Translation *t, Node *operand, IntList axes, const char *what)
{
    int length = operand ? onnx_length(t, operand, what) : 0;
    if (length && length != axes.count)
        fail(t->cx, "%s needs an entry for each of %d axes", what, axes.count);
    return length ? onnx_operand_list(t, operand, what) : NULL;
}

static Node *input_sizes(Translation *t, const Node *x, IntList axes)
{
    Indices sizes = {0};
    for (int i = 0; i < axes.count; i++)
        indices_push(t->cx, &sizes, size_of(x, (int)axes.at[i]));
    return onnx_sizes(t, sizes);
}

/* Constant scales that are short binary fractions keep dynamic sizes in a form that can be reasoned about. */
static Node *exactly_scaled_sizes(Translation *t, const Node *x, IntList axes, const Tensor *scales)
{
    enum { DENOMINATOR = 256, LARGEST_NUMERATOR = 1 << 24 };
    Indices sizes = {0};
    for (int i = 0; i < axes.count; i++) {
        double numerator = value_load(scales->dtype, scales->data, i).real * DENOMINATOR;
        if (numerator != floor(numerator) || numerator < 1 || numerator > LARGEST_NUMERATOR)
            return NULL;
        const Index *size = size_of(x, (int)axes.at[i]);
        indices_push(t->cx, &sizes,
                     index_div_int(t->cx, index_mul_int(t->cx, size, (int64_t)numerator), DENOMINATOR));
    }
    return onnx_sizes(t, sizes);
}

static Target target_by_scales(Translation *t, const Node *x, IntList axes, Node *scales)
{
    scales = onnx_cast(t, scales, DTYPE_FLOAT32);
    const Tensor *constant = onnx_fold(t, scales);
    Node *sizes = constant ? exactly_scaled_sizes(t, x, axes, constant) : NULL;
    if (!sizes)
        sizes =
            onnx_cast(t, APPLY(t, "multiply", onnx_cast(t, input_sizes(t, x, axes), DTYPE_FLOAT32), scales),
                      DTYPE_INT64);
    return (Target){axes, sizes, scales};
}

static Target target_by_sizes(Translation *t, const Node *x, IntList axes, Node *sizes, int policy)
{
    enum { STRETCH, NOT_LARGER, NOT_SMALLER };
    if (policy == STRETCH)
        return (Target){axes, sizes, no_floats(t)};
    Node *old = onnx_cast(t, input_sizes(t, x, axes), DTYPE_FLOAT64);
    Node *ratios = APPLY(t, "divide", onnx_cast(t, sizes, DTYPE_FLOAT64), old);
    Node *scale = onnx_reduce(t, policy == NOT_LARGER ? "min" : "max", ratios, INTS(0), true);
    return (Target){axes, onnx_cast(t, APPLY(t, "round", APPLY(t, "multiply", old, scale)), DTYPE_INT64),
                    onnx_broadcast(t, scale, old->type->shape)};
}

/* ONNX leaves an axis that keeps its size as it is, whatever the transformation of coordinates. */
static Target without_kept_axes(Translation *t, const Node *x, Target target)
{
    IndexList sizes;
    const Tensor *scales = onnx_fold(t, target.scales);
    if (!scales || !onnx_known_sizes(t, target.sizes, &sizes))
        return target;
    IntList axes = {0};
    IntList entries = {0};
    for (int i = 0; i < sizes.count; i++) {
        bool is_scaled = tensor_count(scales) && value_load(scales->dtype, scales->data, i).real != 1;
        if (is_scaled || sizes.at[i] != size_of(x, (int)target.axes.at[i])) {
            list_push(t->cx, &axes, target.axes.at[i]);
            list_push(t->cx, &entries, i);
        }
    }
    Node *chosen = onnx_vector(t, entries);
    return (Target){axes, onnx_pick(t, target.sizes, 0, chosen),
                    tensor_count(scales) ? onnx_pick(t, target.scales, 0, chosen) : target.scales};
}

static Node *resize(Translation *t, Node *x, Target target, Node *region, Attrs attrs)
{
    const char *const *methods = CHOICES("nearest_neighbor", "linear", "cubic", "linear");
    int mode = onnx_choice(t, "mode", CHOICES("nearest", "linear", "cubic", "bilinear"));
    target = region ? target : without_kept_axes(t, x, target);
    if (!target.axes.count)
        return x;
    attrs = attrs_with(t->cx, attrs, attr_of_text("method", methods[mode]));
    attrs = attrs_with(t->cx, attrs, onnx_list(t, "axes", target.axes));
    return node_call(t->b, "dyn.ingot.resize",
                     NODES(x, target.sizes, target.scales, region ? region : no_floats(t)), attrs);
}

static Node *translate_resize(Translation *t)
{
    Node *x = onnx_input(t, 0);
    int rank = rank_of(x);
    IntList axes =
        onnx_wrap_axes(t, onnx_has(t, "axes") ? onnx_ints(t, "axes") : onnx_range(t, 0, rank), rank);
    Node *scales = present_for_axes(t, onnx_optional(t, 2), axes, "the list of scales");
    Node *sizes = present_for_axes(t, onnx_optional(t, 3), axes, "the list of sizes");
    int policy = onnx_choice(t, "keep_aspect_ratio_policy", CHOICES("stretch", "not_larger", "not_smaller"));
    if (!scales == !sizes)
        fail(t->cx, "it needs either scales or sizes");

    const char *transformation = onnx_text(t, "coordinate_transformation_mode", "half_pixel");
    bool crops = strcmp(transformation, "tf_crop_and_resize") == 0;
    const char *const *roundings = CHOICES("round_prefer_floor", "round_prefer_ceil", "floor", "ceil");
    return resize(t, x,
                  sizes ? target_by_sizes(t, x, axes, sizes, policy) : target_by_scales(t, x, axes, scales),
                  crops ? onnx_operand_list(t, onnx_input(t, 1), "the region") : NULL,
                  ATTRS(attr_of_text("coordinate_transformation_mode", transformation),
                        attr_of_text("rounding_method", roundings[onnx_choice(t, "nearest_mode", roundings)]),
                        attr_of_float("cubic_alpha", onnx_float(t, "cubic_coeff_a", -0.75)),
                        attr_of_int("cubic_exclude", onnx_flag(t, "exclude_outside", false)),
                        attr_of_float("extrapolation_value", onnx_float(t, "extrapolation_value", 0)),
                        attr_of_int("antialias", onnx_flag(t, "antialias", false))));
}

static Node *resize_from_corner(Translation *t, Node *x, Node *scales, const char *rounding)
{
    return resize(t, x, target_by_scales(t, x, onnx_range(t, 0, rank_of(x)), scales), NULL,
                  ATTRS(attr_of_text("coordinate_transformation_mode", "asymmetric"),
                        attr_of_text("rounding_method", rounding)));
}

/* These early forms take the nearest element from below on an axis that grows, and from above on one that
 * shrinks. */
static Node *translate_upsample(Translation *t)
{
    enum { FIRST_WITH_SCALES_INPUT = 9 };
    Node *x = onnx_input(t, 0);
    Node *scales = present_for_axes(t, onnx_moved(t, "scales", 1, FIRST_WITH_SCALES_INPUT),
                                    onnx_range(t, 0, rank_of(x)), "the list of scales");
    if (!scales)
        fail(t->cx, "its scales are missing");
    x = resize_from_corner(t, x, onnx_with(t, "minimum", scales, 1), "ceil");
    return resize_from_corner(t, x, onnx_with(t, "maximum", scales, 1), "floor");
}

/* clang-format off */
const OnnxRow onnx_resize_rows[] = {
    {"Resize", 10, {2, 2}, translate_upsample, "mode"},
    {"Resize", 11, {1, 4}, translate_resize,
     "antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside extrapolation_value "
     "keep_aspect_ratio_policy mode nearest_mode"},
    {"Upsample", 7, {1, 2}, translate_upsample, "mode scales"},
    {0},
};
/* clang-format on */
