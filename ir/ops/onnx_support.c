/* What ONNX needs and Relay's operators cannot say: overlapping frames, random numbers and the choice of
 * boxes. */
#include "ir/ops/define.h"
#include "ir/ops/tables.h"

#include <float.h>
#include <math.h>

/* out[.., f, i, ..] = data[.., f * step + i, ..] */
static void define_frames(Context *cx, Call *call)
{
    const Stage *data = call->inputs[0];
    int axis = attr_axis(cx, call, "axis", data->shape.rank);
    const Index *length = attr_size(cx, call, "length");
    const Index *step = attr_size(cx, call, "step");
    const Index *size = data->shape.at[axis];
    call_require(cx, call, index_less(cx, index_int(cx, 0), step), "the step must be positive");
    call_require(cx, call, index_within(cx, index_add_int(cx, length, -1), size),
                 "a frame must have from 1 to as many samples as the signal");

    const Index *count = index_add_int(cx, index_div(cx, index_sub(cx, size, length), step), 1);
    count = index_max(cx, count, index_int(cx, 0));
    Stage *out = map_begin(cx, indices_insert(cx, indices_with(data->shape, axis, length), axis, count));
    const Index *place = index_add(cx, index_mul(cx, out->axes.at[axis], step), out->axes.at[axis + 1]);
    call_output_map(cx, call, out,
                    scalar_load(cx, data, indices_with(indices_remove(out->axes, axis), axis, place)));
}

static const Scalar *word(Context *cx, uint64_t bits)
{
    return scalar_constant(cx, DTYPE_UINT64, (Value){.integer = (int64_t)bits});
}

/* Output n of SplitMix64, which needs none of those before it. */
static const Scalar *split_mix(Context *cx, const Scalar *seed, const Scalar *n)
{
    static const uint64_t increment = 0x9e3779b97f4a7c15;
    static const struct {
        int shift;
        uint64_t factor;
    } rounds[] = {{30, 0xbf58476d1ce4e5b9}, {27, 0x94d049bb133111eb}, {31, 1}};
    const Scalar *x =
        scalar_add(cx, seed, scalar_mul(cx, scalar_with(cx, OP_ADD, n, 1), word(cx, increment)));
    for (int i = 0; i < COUNT_OF(rounds); i++) {
        x = scalar_binary(cx, OP_XOR, x, scalar_with(cx, OP_SHIFT_RIGHT, x, rounds[i].shift));
        x = scalar_mul(cx, x, word(cx, rounds[i].factor));
    }
    return x;
}

static void define_random(Context *cx, Call *call)
{
    enum { WORD_BITS = 64 };
    DType dtype = attr_dtype(cx, call, "dtype", DTYPE_FLOAT32);
    if (dtype != DTYPE_FLOAT32 && dtype != DTYPE_FLOAT64)
        call_fail(cx, call, "dtype must be float32 or float64");
    int digits = dtype == DTYPE_FLOAT32 ? FLT_MANT_DIG : DBL_MANT_DIG;
    Stage *out = map_begin(cx, attr_shape(cx, call, "shape"));
    const Scalar *n = scalar_of_size(cx, DTYPE_UINT64, shape_flatten(cx, out->shape, out->axes));
    const Scalar *bits = split_mix(cx, word(cx, (uint64_t)attr_int(cx, call, "seed")), n);
    const Scalar *whole = scalar_cast(cx, dtype, scalar_with(cx, OP_SHIFT_RIGHT, bits, WORD_BITS - digits));
    call_output_map(cx, call, out, scalar_with(cx, OP_MULTIPLY, whole, ldexp(1, -digits)));
}

enum { BOX_AXES = 2 };

typedef struct Box {
    const Scalar *low[BOX_AXES], *high[BOX_AXES];
} Box;

static Box load_box(Context *cx, const Stage *boxes, const Index *image, const Scalar *number)
{
    const Index *place = index_of_scalar(cx, number);
    Box box;
    for (int i = 0; i < BOX_AXES; i++) {
        box.low[i] = scalar_load(cx, boxes, INDICES(image, place, index_int(cx, i)));
        box.high[i] = scalar_load(cx, boxes, INDICES(image, place, index_int(cx, BOX_AXES + i)));
    }
    return box;
}

static const Scalar *box_area(Context *cx, Box box)
{
    const Scalar *area = scalar_int(cx, box.low[0]->dtype, 1);
    for (int i = 0; i < BOX_AXES; i++)
        area = scalar_mul(cx, area, scalar_with(cx, OP_MAXIMUM, scalar_sub(cx, box.high[i], box.low[i]), 0));
    return area;
}

/* Intersection over union. It is NaN, and so over no threshold, if neither box has an area. */
static const Scalar *box_overlap(Context *cx, Box a, Box b)
{
    Box common;
    for (int i = 0; i < BOX_AXES; i++) {
        common.low[i] = scalar_binary(cx, OP_MAXIMUM, a.low[i], b.low[i]);
        common.high[i] = scalar_binary(cx, OP_MINIMUM, a.high[i], b.high[i]);
    }
    const Scalar *shared = box_area(cx, common);
    return scalar_div(cx, shared, scalar_sub(cx, scalar_add(cx, box_area(cx, a), box_area(cx, b)), shared));
}

static const Scalar *is_free(Context *cx, const Scalar *slot)
{
    return scalar_with(cx, OP_LESS, slot, 0);
}

/* Non-maximum suppression. For each image and class, the boxes are tried in order of their scores, and each
 * that overlaps none of the chosen takes the first free slot. */
static void define_choose_boxes(Context *cx, Call *call)
{
    enum { BOXES, SCORES, OVERLAP, LEAST_SCORE, LAST = 2 };
    const Stage *boxes = call_input(cx, call, BOXES, LAST + 1);
    const Stage *scores = call_input(cx, call, SCORES, LAST + 1);
    require_float(cx, call, boxes);
    call_same_shape(cx, call, boxes->shape,
                    INDICES(scores->shape.at[0], scores->shape.at[LAST], index_int(cx, 2 * BOX_AXES)),
                    "the given boxes and those that are scored");
    const Index *limit =
        index_clamp(cx, attr_size(cx, call, "limit"), index_int(cx, 0), scores->shape.at[LAST]);
    const Stage *blank =
        stage_fill(cx, indices_with(scores->shape, LAST, limit), scalar_int(cx, DTYPE_INT64, -1));
    if (index_is(limit, 0)) {
        call_output(cx, call, blank);
        return;
    }
    const Stage *order = stage_sort(cx, scores, true);
    Stage *chosen = update_begin(cx, blank, scores->shape);
    Indices at = chosen->axes;
    const Scalar *candidate = scalar_load(cx, order, at);

    Indices slots = shape_axes(cx, INDICES(limit));
    const Scalar *slot = scalar_load(cx, chosen, indices_with(at, LAST, slots.at[0]));
    const Scalar *overlap =
        box_overlap(cx, load_box(cx, boxes, at.at[0], candidate), load_box(cx, boxes, at.at[0], slot));
    const Scalar *clashes = scalar_binary(cx, OP_LESS, call_single(cx, call, call->inputs[OVERLAP]), overlap);
    const Scalar *no = scalar_bool(cx, false);
    const Scalar *is_taken = scalar_not(cx, is_free(cx, slot));
    const Scalar *fits =
        scalar_not(cx, scalar_reduce(cx, OP_OR, slots, scalar_guard(cx, is_taken, clashes, no)));

    /* The cheap conditions come first: most boxes fail them. */
    const Scalar *has_room =
        is_free(cx, scalar_load(cx, chosen, indices_with(at, LAST, index_add_int(cx, limit, -1))));
    fits =
        scalar_guard(cx, index_less(cx, index_int(cx, 0), limit), scalar_guard(cx, has_room, fits, no), no);
    if (call->input_count > LEAST_SCORE) {
        const Scalar *score = scalar_load(cx, scores, indices_with(at, LAST, index_of_scalar(cx, candidate)));
        fits = scalar_guard(
            cx, scalar_binary(cx, OP_LESS, call_single(cx, call, call->inputs[LEAST_SCORE]), score), fits,
            no);
    }
    const Scalar *taken = scalar_reduce(cx, OP_ADD, slots, scalar_cast(cx, DTYPE_INT64, is_taken));
    call_output(cx, call,
                update_end(cx, chosen, indices_with(at, LAST, index_of_scalar(cx, taken)), fits, candidate));
}

const OpDef onnx_support_ops[] = {
    ROW("ingot.frames", INJECTIVE, 1, define_frames, .flags = OP_SEES_HALF,
        .attrs = ATTR_SPECS(REQUIRED("axis"), REQUIRED("length"), REQUIRED("step"))),
    ROW("ingot.random", ELEMENTWISE, 0, define_random,
        .attrs = ATTR_SPECS(REQUIRED("shape"), REQUIRED("seed"), OPTIONAL("dtype"))),
    ROW("ingot.choose_boxes", OPAQUE, 3, define_choose_boxes, .optional_inputs = 1,
        .attrs = ATTR_SPECS(REQUIRED("limit"))),
    {0},
};
