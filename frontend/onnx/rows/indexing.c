/* Rows that read or write at positions held in a tensor, and those that find such positions. */
#include "frontend/onnx/emit.h"

static Node *translate_gather(Translation *t)
{
    Node *x = onnx_input(t, 0);
    return onnx_gather(t, x, onnx_axis(t, "axis", 0, rank_of(x)), onnx_input(t, 1));
}

static Node *translate_gather_elements(Translation *t)
{
    return node_call(t->b, "gather", NODES(onnx_input(t, 0), onnx_input(t, 1)),
                     ATTRS(attr_of_int("axis", onnx_int(t, "axis", 0)), attr_of_text("mode", "checked")));
}

/* ONNX has coordinates along the last axis, and Relay along the first. */
static Node *coordinates_first(Translation *t, Node *indices)
{
    int last = onnx_wrap_axis(t, -1, rank_of(indices));
    Shape shape = indices->type->shape;
    shape.at[last] = index_int(t->cx, onnx_fixed_size(t, shape.at[last], "the number of coordinates"));
    return onnx_move_axis(t, onnx_reshape(t, indices, shape), last, 0);
}

static Node *translate_gather_nd(Translation *t)
{
    return node_call(
        t->b, "gather_nd", NODES(onnx_input(t, 0), coordinates_first(t, onnx_input(t, 1))),
        ATTRS(attr_of_int("batch_dims", onnx_int(t, "batch_dims", 0)), attr_of_text("mode", "checked")));
}

static const char *scatter_reduction(Translation *t)
{
    const char *const *reductions = CHOICES("none", "add", "mul", "min", "max");
    int choice = onnx_choice(t, "reduction", reductions);
    return choice ? reductions[choice] : "update";
}

static Node *translate_scatter_elements(Translation *t)
{
    return node_call(
        t->b, "scatter_elements", t->inputs,
        ATTRS(attr_of_int("axis", onnx_int(t, "axis", 0)), attr_of_text("reduction", scatter_reduction(t))));
}

static Node *translate_scatter_nd(Translation *t)
{
    return node_call(t->b, "scatter_nd",
                     NODES(onnx_input(t, 0), coordinates_first(t, onnx_input(t, 1)), onnx_input(t, 2)),
                     ATTRS(attr_of_text("mode", scatter_reduction(t))));
}

static Node *translate_tensor_scatter(Translation *t)
{
    Node *cache = onnx_input(t, 0);
    int rank = rank_of(cache);
    Node *update = onnx_input_of_rank(t, 1, rank);
    int axis = onnx_axis(t, "axis", -2, rank);
    Node *places = onnx_align(t, onnx_count(t, size_of(update, axis)), axis, rank);
    if (onnx_optional(t, 2))
        places = APPLY(t, "add", places, onnx_align(t, onnx_input_of_rank(t, 2, 1), 0, rank));
    if (onnx_choice(t, "mode", CHOICES("linear", "circular")))
        places = APPLY(t, "floor_mod", places, onnx_size(t, size_of(cache, axis)));
    return node_call(t->b, "scatter_elements",
                     NODES(cache, onnx_broadcast(t, places, update->type->shape), update),
                     ATTRS(attr_of_int("axis", axis)));
}

/* A row of coordinates for each element that is not zero. */
static Node *find_nonzero(Translation *t, Node *x)
{
    return node_call(t->b, "argwhere", NODES(rank_of(x) ? x : onnx_flatten(t, x)),
                     ATTRS(attr_of_dtype("dtype", DTYPE_INT64)));
}

static Node *translate_nonzero(Translation *t)
{
    return onnx_transpose(t, find_nonzero(t, onnx_input(t, 0)), INTS(1, 0));
}

/* With no axis, these operators take the flattened input. */
static Node *input_on_axis(Translation *t, int *axis)
{
    Node *x = onnx_has(t, "axis") ? onnx_input(t, 0) : onnx_flatten(t, onnx_input(t, 0));
    *axis = onnx_axis(t, "axis", 0, rank_of(x));
    return x;
}

static Node *translate_compress(Translation *t)
{
    int axis;
    Node *x = input_on_axis(t, &axis);
    return onnx_gather(t, x, axis, onnx_flatten(t, find_nonzero(t, onnx_input_of_rank(t, 1, 1))));
}

/* Relay's unique takes a vector, and pads its results to that vector's length. */
static Node *translate_unique(Translation *t)
{
    enum { FIRSTS = 1, INVERSE, COUNT, COUNTS };
    int axis;
    Node *x = input_on_axis(t, &axis);
    Node *keys = x;
    if (rank_of(x) > 1)
        keys = APPLY(t, "ingot.rank_rows", onnx_merge_axes(t, onnx_move_axis(t, x, axis, 0), 1, rank_of(x)));
    Node *found = node_call(
        t->b, "unique", NODES(keys),
        ATTRS(attr_of_int("sorted", onnx_flag(t, "sorted", true)), attr_of_int("return_counts", true)));

    const Index *zero = index_int(t->cx, 0);
    const Index *count = onnx_as_sizes(t, node_field(t->b, found, COUNT), "the count").at[0];
    Node *firsts = onnx_cast(t, onnx_slice(t, node_field(t->b, found, FIRSTS), 0, zero, count), DTYPE_INT64);
    onnx_output(t, 1, firsts);
    onnx_output(t, 2, onnx_cast(t, node_field(t->b, found, INVERSE), DTYPE_INT64));
    onnx_output(t, 3,
                onnx_cast(t, onnx_slice(t, node_field(t->b, found, COUNTS), 0, zero, count), DTYPE_INT64));
    return onnx_pick(t, x, axis, firsts);
}

const OnnxRow onnx_indexing_rows[] = {
    {"Compress", 9, {2, 2}, translate_compress, "axis"},
    {"Gather", 1, {2, 2}, translate_gather, "axis"},
    {"GatherElements", 11, {2, 2}, translate_gather_elements, "axis"},
    {"GatherND", 11, {2, 2}, translate_gather_nd, "batch_dims"},
    {"NonZero", 9, {1, 1}, translate_nonzero},
    {"Scatter", 9, {3, 3}, translate_scatter_elements, "axis"},
    {"ScatterElements", 11, {3, 3}, translate_scatter_elements, "axis reduction"},
    {"ScatterND", 11, {3, 3}, translate_scatter_nd, "reduction"},
    {"TensorScatter", 24, {2, 3}, translate_tensor_scatter, "axis mode"},
    {"Unique", 11, {1, 1}, translate_unique, "axis sorted", .optional_outputs = 3},
    {0},
};
