/* Shorthand for the graph that a row builds. */
#include "frontend/onnx/emit.h"

#include "ir/text.h"

IntList onnx_range(Translation *t, int first, int end)
{
    IntList range = {0};
    for (int i = first; i < end; i++)
        list_push(t->cx, &range, i);
    return range;
}

Attr onnx_list(Translation *t, const char *name, IntList values)
{
    return attr_of_ints(t->cx, name, values.at, values.count);
}

Attr onnx_shape_attr(Translation *t, const char *name, Shape shape)
{
    return attr_of_sizes(t->cx, name, shape.at, shape.rank);
}

Node *onnx_number(Translation *t, const Node *like, double number)
{
    return node_number(t->b, dtype_of(like), number);
}

Node *onnx_with(Translation *t, const char *op, Node *x, double number)
{
    return APPLY(t, op, x, onnx_number(t, x, number));
}

Node *onnx_scale(Translation *t, Node *x, double factor)
{
    return factor == 1 ? x : onnx_with(t, "multiply", x, factor);
}

Node *onnx_add_optional(Translation *t, Node *x, Node *addend)
{
    return addend ? APPLY(t, "add", x, addend) : x;
}

Node *onnx_dense(Translation *t, Node *x, Node *weight)
{
    return node_call(t->b, "nn.dense", NODES(x, weight), ATTRS((Attr){.name = "units"}));
}

Node *onnx_vector(Translation *t, IntList values)
{
    Tensor *tensor = tensor_create(t->cx, DTYPE_INT64, 1, &(int64_t){values.count});
    for (int i = 0; i < values.count; i++)
        value_store(DTYPE_INT64, tensor->data, i, (Value){.integer = values.at[i]});
    return node_constant(t->b, tensor);
}

Node *onnx_sizes(Translation *t, Indices sizes)
{
    const Scalar **elements = NEW_ARRAY(t->cx, const Scalar *, sizes.rank);
    for (int i = 0; i < sizes.rank; i++)
        elements[i] = scalar_index(t->cx, sizes.at[i]);
    return node_known(t->b, DTYPE_INT64, INDICES(index_int(t->cx, sizes.rank)), elements);
}

Node *onnx_scalar(Translation *t, const Scalar *value)
{
    const Scalar **element = NEW(t->cx, const Scalar *);
    *element = value;
    return node_known(t->b, value->dtype, (Shape){0}, element);
}

Node *onnx_size(Translation *t, const Index *size)
{
    return onnx_scalar(t, scalar_index(t->cx, size));
}

int onnx_length(Translation *t, Node *value, const char *what)
{
    const Index *count = shape_count(t->cx, value->type->shape);
    int64_t length = onnx_fixed_size(t, count, arena_format(t->cx, "the length of %s", what));
    if (length > NODE_LIMIT)
        onnx_refuse(t, "%s has over %d elements", what, NODE_LIMIT);
    return (int)length;
}

Node *onnx_operand_list(Translation *t, Node *value, const char *what)
{
    return onnx_reshape(t, value, INDICES(index_int(t->cx, onnx_length(t, value, what))));
}

IndexList onnx_as_sizes(Translation *t, Node *value, const char *what)
{
    IndexList sizes;
    if (onnx_known_sizes(t, value, &sizes))
        return sizes;
    /* Each number gets a size variable, as the size of a tensor with no elements. */
    Node *list = onnx_cast(t, onnx_operand_list(t, value, what), DTYPE_INT64);
    for (int64_t i = 0; i < size_of(list, 0)->constant; i++) {
        Node *item = onnx_slice(t, list, 0, index_int(t->cx, i), index_int(t->cx, i + 1));
        Node *shape = onnx_concatenate(t, NODES(item, onnx_vector(t, INTS(0))), 0);
        list_push(t->cx, &sizes, size_of(APPLY(t, "dyn.zeros", shape), 0));
    }
    return sizes;
}

Node *onnx_full(Translation *t, Shape shape, Node *value)
{
    return node_call(t->b, "full", NODES(value),
                     ATTRS(onnx_shape_attr(t, "shape", shape), attr_of_dtype("dtype", dtype_of(value))));
}

Node *onnx_count(Translation *t, const Index *count)
{
    Node *zero = node_number(t->b, DTYPE_INT64, 0);
    return onnx_arange(t, zero, onnx_size(t, count), onnx_number(t, zero, 1));
}

Node *onnx_arange(Translation *t, Node *start, Node *stop, Node *step)
{
    return node_call(t->b, "arange", NODES(start, stop, step),
                     ATTRS(attr_of_dtype("dtype", dtype_of(start))));
}

Node *onnx_cast(Translation *t, Node *x, DType dtype)
{
    return dtype_of(x) == dtype ? x : node_call(t->b, "cast", NODES(x), ATTRS(attr_of_dtype("dtype", dtype)));
}

Node *onnx_widen(Translation *t, Node *x)
{
    return dtype_is_half(dtype_of(x)) ? onnx_cast(t, x, DTYPE_FLOAT32) : x;
}

Node *onnx_reshape(Translation *t, Node *x, Shape shape)
{
    if (indices_equal(x->type->shape, shape))
        return x;
    return node_call(t->b, "reshape", NODES(x),
                     ATTRS(onnx_shape_attr(t, "newshape", shape), attr_of_int("allowzero", true)));
}

Node *onnx_broadcast(Translation *t, Node *x, Shape shape)
{
    if (indices_equal(x->type->shape, shape))
        return x;
    return node_call(t->b, "broadcast_to", NODES(x), ATTRS(onnx_shape_attr(t, "shape", shape)));
}

Node *onnx_transpose(Translation *t, Node *x, IntList order)
{
    bool is_identity = order.count == rank_of(x);
    for (int i = 0; i < order.count; i++)
        is_identity &= order.at[i] == i;
    return is_identity ? x : node_call(t->b, "transpose", NODES(x), ATTRS(onnx_list(t, "axes", order)));
}

Node *onnx_move_axis(Translation *t, Node *x, int from, int to)
{
    IntList order = {0};
    for (int i = 0, other = 0; i < rank_of(x); i++) {
        other += other == from;
        list_push(t->cx, &order, i == to ? from : other++);
    }
    return onnx_transpose(t, x, order);
}

Node *onnx_slice(Translation *t, Node *x, int axis, const Index *begin, const Index *end)
{
    if (index_is(begin, 0) && end == size_of(x, axis))
        return x;
    Node *slice =
        node_call(t->b, "strided_slice", NODES(x),
                  ATTRS(attr_of_sizes(t->cx, "begin", &begin, 1), attr_of_sizes(t->cx, "end", &end, 1),
                        onnx_list(t, "strides", INTS(1)), onnx_list(t, "axes", INTS(axis))));
    /* The slice's own size is clamped, in case the bounds are not proved. */
    Shape shape = x->type->shape;
    shape.at[axis] = index_sub(t->cx, end, begin);
    return onnx_reshape(t, slice, shape);
}

Node *onnx_reverse(Translation *t, Node *x, int axis)
{
    return node_call(t->b, "reverse", NODES(x), ATTRS(attr_of_int("axis", axis)));
}

Node *onnx_only_element(Translation *t, Node *x)
{
    return onnx_reshape(t, x, (Shape){0});
}

Node *onnx_merge_axes(Translation *t, Node *x, int first, int end)
{
    Shape shape = x->type->shape;
    Shape merged = indices_range(shape, 0, first);
    indices_push(t->cx, &merged, shape_count(t->cx, indices_range(shape, first, end)));
    return onnx_reshape(t, x, indices_join(t->cx, merged, indices_range(shape, end, shape.rank)));
}

Node *onnx_flatten(Translation *t, Node *x)
{
    return onnx_merge_axes(t, x, 0, rank_of(x));
}

Node *onnx_unsqueeze(Translation *t, Node *x, int axis)
{
    return onnx_reshape(t, x, indices_insert(t->cx, x->type->shape, axis, index_int(t->cx, 1)));
}

Node *onnx_align(Translation *t, Node *x, int axis, int rank)
{
    Shape shape = x->type->shape;
    while (axis + shape.rank < rank)
        indices_push(t->cx, &shape, index_int(t->cx, 1));
    return onnx_reshape(t, x, shape);
}

Node *onnx_gather(Translation *t, Node *x, int axis, Node *indices)
{
    return node_call(t->b, "take", NODES(x, indices),
                     ATTRS(attr_of_int("axis", axis), attr_of_text("mode", "checked")));
}

Node *onnx_pick(Translation *t, Node *x, int axis, Node *indices)
{
    return node_call(t->b, "take", NODES(x, indices), ATTRS(attr_of_int("axis", axis)));
}

Node *onnx_element(Translation *t, Node *x, int64_t i)
{
    return onnx_gather(t, x, 0, onnx_size(t, index_int(t->cx, i)));
}

Node *onnx_concatenate(Translation *t, NodeList parts, int axis)
{
    if (parts.count == 1)
        return parts.at[0];
    return node_call(t->b, "concatenate", NODES(node_tuple(t->b, parts)), ATTRS(attr_of_int("axis", axis)));
}

Node *onnx_clip(Translation *t, Node *x, double low, double high)
{
    return node_call(t->b, "clip", NODES(x),
                     ATTRS(attr_of_float("a_min", low), attr_of_float("a_max", high)));
}

Node *onnx_reduce(Translation *t, const char *op, Node *x, IntList axes, bool keep)
{
    if (!axes.count)
        return x;
    return node_call(t->b, op, NODES(x), ATTRS(onnx_list(t, "axis", axes), attr_of_int("keepdims", keep)));
}

void onnx_require(Translation *t, Node *condition, const char *message)
{
    Node *holds = onnx_reduce(t, "all", condition, onnx_range(t, 0, rank_of(condition)), false);
    const Tensor *truth = onnx_fold(t, holds);
    if (!truth)
        node_call(t->b, "ingot.require", NODES(holds), ATTRS(attr_of_text("message", message)));
    else if (!value_load(DTYPE_BOOL, truth->data, 0).integer)
        fail(t->cx, "%s", message);
}

void onnx_require_same(Translation *t, const Index *a, const Index *b, const char *what)
{
    Context *cx = t->cx;
    if (a != b)
        onnx_require(
            t, onnx_scalar(t, index_equal(cx, a, b)),
            arena_format(cx, "%s differ: %s and %s", what, index_text(cx, a, NULL), index_text(cx, b, NULL)));
}

Node *onnx_of_shape(Translation *t, Node *x, Shape shape, const char *what)
{
    if (rank_of(x) != shape.rank)
        fail(t->cx, "%s has rank %d, but must have rank %d", what, rank_of(x), shape.rank);
    for (int i = 0; i < shape.rank; i++)
        if (size_of(x, i) != shape.at[i])
            onnx_require_same(t, size_of(x, i), shape.at[i],
                              arena_format(t->cx, "axis %d of %s and the size that it must have", i, what));
    return onnx_reshape(t, x, shape);
}

Node *onnx_input_of_shape(Translation *t, int i, Shape shape)
{
    return onnx_of_shape(t, onnx_input(t, i), shape, arena_format(t->cx, "input %d", i));
}

Node *onnx_fit_axis(Translation *t, Node *x, int axis, const Index *size)
{
    Context *cx = t->cx;
    if (index_proves_at_most(cx, size, size_of(x, axis)))
        return onnx_slice(t, x, axis, index_int(cx, 0), size);
    Indices none = {0};
    while (none.rank < rank_of(x))
        indices_push(cx, &none, index_int(cx, 0));
    Indices after = none;
    after.at[axis] = index_sub(cx, size, size_of(x, axis));
    return onnx_pad(t, x, none, after, onnx_number(t, x, 0));
}
