/* Rows that make a tensor from attributes and a few numbers. */
#include "frontend/onnx/emit.h"

static Node *translate_constant(Translation *t)
{
    if (t->attributes.count != 1)
        fail(t->cx, "it must have exactly one value");
    return node_constant(t->b, onnx_tensor(t, t->attributes.at[0].name));
}

static Node *translate_constant_of_shape(Translation *t)
{
    const Tensor *given = onnx_tensor(t, "value");
    Node *value =
        given ? onnx_only_element(t, node_constant(t->b, given)) : node_number(t->b, DTYPE_FLOAT32, 0);
    return node_call(t->b, "dyn.full", NODES(value, onnx_operand_list(t, onnx_input(t, 0), "the shape")),
                     ATTRS(attr_of_dtype("dtype", dtype_of(value))));
}

static Node *translate_range(Translation *t)
{
    DType stash = onnx_dtype(t, "stash_type", DTYPE_FLOAT32);
    DType dtype = dtype_of(onnx_input(t, 0));
    Node *bounds[3];
    for (int i = 0; i < COUNT_OF(bounds); i++) {
        bounds[i] = onnx_only_element(t, onnx_input(t, i));
        bounds[i] = dtype_is_half(dtype) ? onnx_cast(t, bounds[i], stash) : bounds[i];
    }
    return onnx_cast(t, onnx_arange(t, bounds[0], bounds[1], bounds[2]), dtype);
}

static Node *translate_eye_like(Translation *t)
{
    Node *like = onnx_input_of_rank(t, 0, 2);
    Node *rows = onnx_unsqueeze(t, onnx_count(t, size_of(like, 0)), 1);
    Node *diagonals = APPLY(t, "subtract", onnx_count(t, size_of(like, 1)), rows);
    Node *chosen = onnx_size(t, index_int(t->cx, onnx_int(t, "k", 0)));
    return onnx_cast(t, APPLY(t, "equal", diagonals, chosen), onnx_dtype(t, "dtype", dtype_of(like)));
}

static Node *translate_one_hot(Translation *t)
{
    Node *indices = onnx_cast(t, onnx_input(t, 0), DTYPE_INT64);
    Node *depth = onnx_cast(t, onnx_only_element(t, onnx_input(t, 1)), DTYPE_INT64);
    Node *values = onnx_reshape(t, onnx_input(t, 2), INDICES(index_int(t->cx, 2)));
    int rank = rank_of(indices) + 1;
    int axis = onnx_axis(t, "axis", -1, rank);

    Node *wrapped =
        APPLY(t, "where", onnx_with(t, "less", indices, 0), APPLY(t, "add", indices, depth), indices);
    Node *classes = onnx_align(t, onnx_count(t, onnx_as_sizes(t, depth, "the depth").at[0]), axis, rank);
    return APPLY(t, "where", APPLY(t, "equal", onnx_unsqueeze(t, wrapped, axis), classes),
                 onnx_element(t, values, 1), onnx_element(t, values, 0));
}

/* clang-format off */
const OnnxRow onnx_creation_rows[] = {
    {"Constant", 1, {0, 0}, translate_constant,
     "value sparse_value value_float value_floats value_int value_ints"},
    {"ConstantOfShape", 9, {1, 1}, translate_constant_of_shape, "value"},
    {"EyeLike", 9, {1, 1}, translate_eye_like, "dtype k"},
    {"OneHot", 9, {3, 3}, translate_one_hot, "axis"},
    {"Range", 11, {3, 3}, translate_range, "stash_type"},
    {0},
};
/* clang-format on */
