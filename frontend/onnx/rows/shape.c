/* Rows that read a shape, or give the same elements another one. */
#include "frontend/onnx/emit.h"

enum { FIRST_WITH_AXES_INPUT = 13 };

static Node *translate_identity(Translation *t)
{
    return onnx_input(t, 0);
}

static bool is_zero(Translation *t, Node *value, const char *what)
{
    const Tensor *tensor = onnx_fixed(t, onnx_cast(t, onnx_only_element(t, value), DTYPE_BOOL), what);
    return !value_load(DTYPE_BOOL, tensor->data, 0).integer;
}

static Node *translate_dropout(Translation *t)
{
    enum { FIRST_WITH_BOOL_MASK = 10 };
    Node *x = onnx_input(t, 0);
    Node *ratio = onnx_optional(t, 1);
    Node *training = onnx_optional(t, 2);
    if (training && !is_zero(t, training, "training_mode") && !(ratio && is_zero(t, ratio, "the ratio")))
        onnx_refuse(t, "training mode is not supported");
    DType mask = t->opset >= FIRST_WITH_BOOL_MASK ? DTYPE_BOOL : dtype_of(x);
    if (onnx_wants(t, 1))
        onnx_output(t, 1, onnx_full(t, x->type->shape, node_number(t->b, mask, 1)));
    return x;
}

static int clamped_axis(int64_t axis, int rank)
{
    if (axis < 0)
        return axis < -rank ? 0 : (int)axis + rank;
    return axis > rank ? rank : (int)axis;
}

static Node *translate_shape(Translation *t)
{
    Shape shape = onnx_input(t, 0)->type->shape;
    int start = clamped_axis(onnx_int(t, "start", 0), shape.rank);
    int end = clamped_axis(onnx_int(t, "end", shape.rank), shape.rank);
    return onnx_sizes(t, indices_range(shape, start, end < start ? start : end));
}

static Node *translate_size(Translation *t)
{
    return onnx_size(t, shape_count(t->cx, onnx_input(t, 0)->type->shape));
}

static Node *required_list(Translation *t, Node *list, const char *what)
{
    if (!list)
        fail(t->cx, "%s is missing", what);
    return onnx_operand_list(t, list, what);
}

static Node *translate_reshape(Translation *t)
{
    enum { FIRST_WITH_SHAPE_INPUT = 5 };
    Node *shape = required_list(t, onnx_moved(t, "shape", 1, FIRST_WITH_SHAPE_INPUT), "the shape");
    /* Relay gives meanings to the numbers below -1. */
    IndexList sizes;
    onnx_known_sizes(t, shape, &sizes);
    for (int i = 0; i < sizes.count; i++)
        if (sizes.at[i]->high < -1)
            fail(t->cx, "the shape has a size below -1");
    return node_call(t->b, "dyn.reshape", NODES(onnx_input(t, 0), shape),
                     ATTRS(attr_of_int("allowzero", onnx_flag(t, "allowzero", false))));
}

static Node *translate_flatten(Translation *t)
{
    Node *x = onnx_input(t, 0);
    Shape shape = x->type->shape;
    int64_t given = onnx_int(t, "axis", 1);
    int axis = given == shape.rank ? shape.rank : onnx_wrap_axis(t, given, shape.rank);
    return onnx_reshape(t, x,
                        INDICES(shape_count(t->cx, indices_range(shape, 0, axis)),
                                shape_count(t->cx, indices_range(shape, axis, shape.rank))));
}

/* Whether a dynamic size is 1 decides a rank. With no inputs at hand it is taken not to be. */
static bool turns_out_one(Translation *t, const Index *size)
{
    Node *is_one = onnx_scalar(t, index_equal(t->cx, size, index_int(t->cx, 1)));
    if (onnx_can_fix(t, is_one))
        return !is_zero(t, is_one, "whether a size is 1");
    onnx_require(t, APPLY(t, "logical_not", is_one),
                 "a dynamic size is 1, which changes the rank: pin it when compiling");
    return false;
}

static Node *translate_squeeze(Translation *t)
{
    Node *x = onnx_input(t, 0);
    IntList axes = onnx_fixed_ints(t, onnx_moved(t, "axes", 1, FIRST_WITH_AXES_INPUT), "the list of axes");
    bool takes_all = !axes.count;
    for (int axis = 0; takes_all && axis < rank_of(x); axis++)
        if (turns_out_one(t, size_of(x, axis)))
            list_push(t->cx, &axes, axis);
    return node_call(t->b, "squeeze", NODES(x),
                     ATTRS(onnx_list(t, "axis", onnx_wrap_axes(t, axes, rank_of(x)))));
}

static Node *translate_unsqueeze(Translation *t)
{
    Node *x = onnx_input(t, 0);
    const char *what = "the list of axes";
    IntList axes =
        onnx_fixed_ints(t, required_list(t, onnx_moved(t, "axes", 1, FIRST_WITH_AXES_INPUT), what), what);
    Shape shape = {.rank = rank_of(x) + axes.count};
    axes = onnx_wrap_axes(t, axes, shape.rank);
    for (int i = 0; i < axes.count; i++)
        shape.at[axes.at[i]] = index_int(t->cx, 1);
    for (int axis = 0, old = 0; axis < shape.rank; axis++)
        shape.at[axis] = shape.at[axis] ? shape.at[axis] : size_of(x, old++);
    return onnx_reshape(t, x, shape);
}

/* Unlike broadcast_to, a 1 in the shape keeps the input's size. */
static Node *translate_expand(Translation *t)
{
    Node *x = onnx_input(t, 0);
    IndexList sizes = onnx_as_sizes(t, onnx_input(t, 1), "the shape");
    Shape shape = x->type->shape;
    while (shape.rank < sizes.count)
        shape = indices_insert(t->cx, shape, 0, index_int(t->cx, 1));
    for (int i = 0, axis = shape.rank - sizes.count; i < sizes.count; i++, axis++)
        shape.at[axis] = index_broadcast(t->cx, sizes.at[i], shape.at[axis]);
    return onnx_broadcast(t, x, shape);
}

const OnnxRow onnx_shape_rows[] = {
    {"Dropout", 1, {1, 3}, translate_dropout, .inert = "is_test ratio seed", .optional_outputs = 1},
    {"Expand", 8, {2, 2}, translate_expand},
    {"Flatten", 1, {1, 1}, translate_flatten, "axis"},
    {"Identity", 1, {1, 1}, translate_identity, .flags = ROW_TAKES_CONTAINERS},
    {"Reshape", 1, {1, 2}, translate_reshape, "allowzero shape"},
    {"Shape", 1, {1, 1}, translate_shape, "start end"},
    {"Size", 1, {1, 1}, translate_size},
    {"Squeeze", 1, {1, 2}, translate_squeeze, "axes"},
    {"Unsqueeze", 1, {1, 2}, translate_unsqueeze, "axes"},
    {0},
};
