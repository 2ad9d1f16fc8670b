/* Rows that rearrange, join, cut and pad tensors. */
#include "frontend/onnx/emit.h"

static Node *translate_transpose(Translation *t)
{
    Node *x = onnx_input(t, 0);
    IntList order = onnx_ints(t, "perm");
    for (int axis = order.count ? -1 : rank_of(x) - 1; axis >= 0; axis--)
        list_push(t->cx, &order, axis);
    return onnx_transpose(t, x, order);
}

/* PyTorch lets a vector of no elements join tensors of any rank, and exports that as it is. */
static Node *translate_concat(Translation *t)
{
    enum { FIRST_WITHOUT_DEFAULT_AXIS = 4 };
    NodeList parts = {0};
    for (int i = 0; i < t->inputs.count; i++) {
        Node *part = onnx_input(t, i);
        if (rank_of(part) != 1 || !index_is(size_of(part, 0), 0))
            list_push(t->cx, &parts, part);
    }
    parts = parts.count ? parts : t->inputs;
    int64_t axis =
        t->opset < FIRST_WITHOUT_DEFAULT_AXIS ? onnx_int(t, "axis", 1) : onnx_required_int(t, "axis");
    return onnx_concatenate(t, parts, onnx_wrap_axis(t, axis, rank_of(parts.at[0])));
}

IndexList onnx_chunks(Translation *t, const Index *total, const Index *chunk, int count)
{
    Context *cx = t->cx;
    IndexList sizes = {0};
    for (int i = 0; i < count; i++) {
        const Index *left = index_sub(cx, total, index_mul_int(cx, chunk, i));
        list_push(cx, &sizes, index_clamp(cx, left, index_int(cx, 0), chunk));
    }
    return sizes;
}

NodeList onnx_split(Translation *t, Node *x, int axis, IndexList sizes)
{
    Context *cx = t->cx;
    IndexList cuts = {0};
    list_push(cx, &cuts, index_int(cx, 0));
    for (int i = 0; i < sizes.count; i++) {
        if (sizes.at[i]->high < 0)
            fail(cx, "a part has a negative size");
        list_push(cx, &cuts, index_add(cx, cuts.at[i], sizes.at[i]));
    }
    onnx_require_same(t, cuts.at[sizes.count], size_of(x, axis), "the parts' total and the size of the axis");
    NodeList parts = {0};
    for (int i = 0; i < sizes.count; i++)
        list_push(cx, &parts, onnx_slice(t, x, axis, cuts.at[i], cuts.at[i + 1]));
    return parts;
}

static IndexList split_sizes(Translation *t, const Index *total)
{
    enum { FIRST_WITH_SIZES_INPUT = 13, FIRST_WITH_UNEVEN_PARTS = 18 };
    Context *cx = t->cx;
    int count = t->outputs.count;
    Node *given = onnx_moved(t, "split", 1, FIRST_WITH_SIZES_INPUT);
    if (onnx_int(t, "num_outputs", count) != count)
        fail(cx, "num_outputs is not the number of outputs, %d", count);
    if (given && onnx_length(t, given, "the list of sizes"))
        return onnx_as_sizes(t, given, "the list of sizes");
    if (t->opset >= FIRST_WITH_UNEVEN_PARTS)
        return onnx_chunks(t, total, index_ceil_div(cx, total, index_int(cx, count)), count);
    IndexList sizes = {0};
    while (sizes.count < count)
        list_push(cx, &sizes, index_div_int(cx, total, count));
    return sizes;
}

static Node *translate_split(Translation *t)
{
    Node *x = onnx_input(t, 0);
    int axis = onnx_axis(t, "axis", 0, rank_of(x));
    IndexList sizes = split_sizes(t, size_of(x, axis));
    if (sizes.count != t->outputs.count)
        fail(t->cx, "it has %d sizes for %d outputs", sizes.count, t->outputs.count);
    t->outputs = onnx_split(t, x, axis, sizes);
    return t->outputs.at[0];
}

static bool may_step_back(Translation *t, Node *steps)
{
    IndexList known = {0};
    bool may = !onnx_known_sizes(t, steps, &known);
    for (int i = 0; i < known.count; i++)
        may |= known.at[i]->low < 0;
    return may;
}

static Node *translate_slice(Translation *t)
{
    enum { FIRST_WITH_INPUTS = 10 };
    Node *x = onnx_input(t, 0);
    Node *starts = onnx_moved(t, "starts", 1, FIRST_WITH_INPUTS);
    Node *ends = onnx_moved(t, "ends", 2, FIRST_WITH_INPUTS);
    if (!starts || !ends)
        fail(t->cx, "its starts or its ends are missing");
    int count = onnx_length(t, starts, "the list of starts");
    Shape list = INDICES(index_int(t->cx, count));

    IntList axes = onnx_fixed_ints(t, onnx_moved(t, "axes", 3, FIRST_WITH_INPUTS), "the list of axes");
    axes = onnx_wrap_axes(t, axes.count ? axes : onnx_range(t, 0, count), rank_of(x));
    Node *steps = onnx_optional(t, 4);
    steps = steps ? steps : onnx_full(t, list, node_number(t->b, DTYPE_INT64, 1));
    if (axes.count != count)
        fail(t->cx, "it has %d starts for %d axes", count, axes.count);
    if (!count)
        return x;
    return node_call(
        t->b, "dyn.strided_slice",
        NODES(x, onnx_reshape(t, starts, list), onnx_reshape(t, ends, list), onnx_reshape(t, steps, list)),
        may_step_back(t, steps) ? ATTRS(onnx_list(t, "axes", axes), attr_of_int("start_inside", 1))
                                : ATTRS(onnx_list(t, "axes", axes)));
}

static Node *translate_tile(Translation *t)
{
    Node *x = onnx_input(t, 0);
    Node *repeats = onnx_operand_list(t, onnx_input(t, 1), "the list of repeats");
    if (!index_is(size_of(repeats, 0), rank_of(x)))
        fail(t->cx, "it needs one count of repeats for each of %d axes", rank_of(x));
    return rank_of(x) ? APPLY(t, "dyn.tile", x, repeats) : x;
}

/* From all the starts and then all the ends, of some axes, to a pair for every axis. */
static Node *pad_widths(Translation *t, Node *pads, IntList axes, int rank)
{
    Context *cx = t->cx;
    if (onnx_length(t, pads, "the list of pads") != 2 * axes.count)
        fail(cx, "it needs %d pads for %d axes", 2 * axes.count, axes.count);
    IntList places = {0};
    while (places.count < 2 * rank)
        list_push(cx, &places, 2 * (int64_t)axes.count);
    for (int i = 0; i < axes.count; i++) {
        places.at[2 * axes.at[i]] = i;
        places.at[2 * axes.at[i] + 1] = axes.count + i;
    }
    pads = onnx_cast(t, onnx_operand_list(t, pads, "the list of pads"), DTYPE_INT64);
    Node *then_zero = onnx_concatenate(t, NODES(pads, onnx_vector(t, INTS(0))), 0);
    return onnx_reshape(t, onnx_pick(t, then_zero, 0, onnx_vector(t, places)),
                        INDICES(index_int(cx, rank), index_int(cx, 2)));
}

static Node *translate_pad(Translation *t)
{
    enum { FIRST_WITH_INPUTS = 11 };
    const char *const *modes = CHOICES("constant", "reflect", "edge", "wrap");
    Node *x = onnx_input(t, 0);
    Node *pads = onnx_moved(t, "pads", 1, FIRST_WITH_INPUTS);
    Node *value = onnx_moved(t, "value", 2, FIRST_WITH_INPUTS);
    if (!pads)
        fail(t->cx, "its pads are missing");
    bool has_value = value && !index_is(shape_count(t->cx, value->type->shape), 0);
    value = has_value ? onnx_cast(t, onnx_only_element(t, value), dtype_of(x)) : onnx_number(t, x, 0);
    IntList axes = onnx_optional(t, 3) ? onnx_fixed_ints(t, onnx_input(t, 3), "the list of axes")
                                       : onnx_range(t, 0, rank_of(x));
    Node *widths = pad_widths(t, pads, onnx_wrap_axes(t, axes, rank_of(x)), rank_of(x));
    return node_call(t->b, "dyn.nn.pad", NODES(x, widths, value),
                     ATTRS(attr_of_text("pad_mode", modes[onnx_choice(t, "mode", modes)])));
}

Node *onnx_pad(Translation *t, Node *x, Indices before, Indices after, Node *value)
{
    Attr pairs[RANK_LIMIT];
    const Index *zero = index_int(t->cx, 0);
    bool pads_any = false;
    for (int axis = 0, i = before.rank - rank_of(x); axis < rank_of(x); axis++, i++) {
        Shape pair = i < 0 ? INDICES(zero, zero) : INDICES(before.at[i], after.at[i]);
        pairs[axis] = onnx_shape_attr(t, NULL, pair);
        pads_any |= pair.at[0] != zero || pair.at[1] != zero;
    }
    if (!pads_any)
        return x;
    return node_call(t->b, "nn.pad", NODES(x, value),
                     ATTRS(attr_of_list(t->cx, "pad_width", pairs, rank_of(x))));
}

/* An odd difference puts the extra element at the end, whether it is cut or added. */
static Node *translate_center_crop_pad(Translation *t)
{
    Context *cx = t->cx;
    Node *x = onnx_input(t, 0);
    IndexList sizes = onnx_as_sizes(t, onnx_input(t, 1), "the shape");
    IntList axes = onnx_has(t, "axes") ? onnx_ints(t, "axes") : onnx_range(t, 0, rank_of(x));
    axes = onnx_wrap_axes(t, axes, rank_of(x));
    if (sizes.count != axes.count)
        fail(cx, "it has %d sizes for %d axes", sizes.count, axes.count);

    Shape shape = x->type->shape;
    for (int i = 0; i < axes.count; i++)
        shape.at[axes.at[i]] = sizes.at[i];
    Indices before = {.rank = shape.rank};
    Indices after = before;
    for (int axis = 0; axis < shape.rank; axis++) {
        const Index *kept = index_min(cx, size_of(x, axis), shape.at[axis]);
        const Index *begin = index_div_int(cx, index_sub(cx, size_of(x, axis), kept), 2);
        const Index *added = index_sub(cx, shape.at[axis], kept);
        x = onnx_slice(t, x, axis, begin, index_add(cx, begin, kept));
        before.at[axis] = index_div_int(cx, added, 2);
        after.at[axis] = index_sub(cx, added, before.at[axis]);
    }
    return onnx_pad(t, x, before, after, onnx_number(t, x, 0));
}

static Node *translate_block_shuffle(Translation *t)
{
    const char *const *modes = CHOICES("DCR", "CRD");
    return node_call(t->b, t->row->op, NODES(onnx_input(t, 0)),
                     ATTRS(attr_of_int("block_size", onnx_required_int(t, "blocksize")),
                           attr_of_text("mode", modes[onnx_choice(t, "mode", modes)])));
}

static Node *translate_trilu(Translation *t)
{
    Node *k =
        onnx_optional(t, 1) ? onnx_only_element(t, onnx_input(t, 1)) : node_number(t->b, DTYPE_INT64, 0);
    return node_call(t->b, "trilu", NODES(onnx_input(t, 0), k),
                     ATTRS(attr_of_int("upper", onnx_flag(t, "upper", true))));
}

static Node *translate_reverse_sequence(Translation *t)
{
    return node_call(t->b, "reverse_sequence", NODES(onnx_input(t, 0), onnx_input(t, 1)),
                     ATTRS(attr_of_int("seq_axis", onnx_int(t, "time_axis", 0)),
                           attr_of_int("batch_axis", onnx_int(t, "batch_axis", 1))));
}

const OnnxRow onnx_movement_rows[] = {
    {"CenterCropPad", 18, {2, 2}, translate_center_crop_pad, "axes"},
    {"Concat", 1, {1, MANY}, translate_concat, "axis"},
    {"DepthToSpace", 1, {1, 1}, translate_block_shuffle, "blocksize mode", .op = "nn.depth_to_space"},
    {"Pad", 2, {1, 4}, translate_pad, "mode pads value"},
    {"ReverseSequence", 10, {2, 2}, translate_reverse_sequence, "batch_axis time_axis"},
    {"Slice", 1, {1, 5}, translate_slice, "starts ends axes"},
    {"SpaceToDepth", 1, {1, 1}, translate_block_shuffle, "blocksize", .op = "nn.space_to_depth"},
    {"Split", 2, {1, 2}, translate_split, "axis num_outputs split", .optional_outputs = MANY},
    {"Tile", 6, {2, 2}, translate_tile},
    {"Transpose", 1, {1, 1}, translate_transpose, "perm"},
    {"Trilu", 14, {1, 2}, translate_trilu, "upper"},
    {0},
};
