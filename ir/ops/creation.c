/* Operators that make a tensor from sizes and a few numbers. */
#include "ir/ops/define.h"
#include "ir/ops/tables.h"

/* The variant of zeros, ones and their kin is the value. */
static void define_constant(Context *cx, Call *call)
{
    const Scalar *value = scalar_int(cx, attr_dtype(cx, call, "dtype", DTYPE_FLOAT32), call->op->variant);
    call_output(cx, call, stage_fill(cx, attr_shape(cx, call, "shape"), value));
}

static void define_constant_like(Context *cx, Call *call)
{
    const Stage *like = call->inputs[0];
    call_output(cx, call, stage_fill(cx, like->shape, scalar_int(cx, like->dtype, call->op->variant)));
}

static void define_full(Context *cx, Call *call)
{
    const Scalar *value = call_single(cx, call, call->inputs[0]);
    value = scalar_cast(cx, attr_dtype(cx, call, "dtype", value->dtype), value);
    call_output(cx, call, stage_fill(cx, attr_shape(cx, call, "shape"), value));
}

static void define_full_like(Context *cx, Call *call)
{
    const Stage *like = call->inputs[0];
    const Scalar *value = scalar_cast(cx, like->dtype, call_single(cx, call, call->inputs[1]));
    call_output(cx, call, stage_fill(cx, like->shape, value));
}

/* values[position] among [first, end), by bisection. */
static const Scalar *choose(Context *cx, ScalarList values, int first, int end, const Index *position)
{
    if (end - first == 1)
        return values.at[first];
    int middle = first + (end - first) / 2;
    return scalar_select(cx, index_less(cx, position, index_int(cx, middle)),
                         choose(cx, values, first, middle, position),
                         choose(cx, values, middle, end, position));
}

static void output_listed(Context *cx, Call *call, DType dtype, Shape shape, ScalarList values)
{
    Stage *out = map_begin(cx, shape);
    const Index *position = shape_flatten(cx, shape, out->axes);
    call_output_map(cx, call, out,
                    values.count > 0 ? choose(cx, values, 0, values.count, position)
                                     : scalar_int(cx, dtype, 0));
}

static void define_sizes(Context *cx, Call *call)
{
    DType dtype = attr_dtype(cx, call, "dtype", DTYPE_INT64);
    Shape shape = attr_shape(cx, call, "shape");
    ScalarList values = attr_scalars(cx, call, "values", dtype);
    if (!index_is(shape_count(cx, shape), values.count))
        call_fail(cx, call, "%d values do not fill the shape", values.count);
    output_listed(cx, call, dtype, shape, values);
}

static void define_shape_of(Context *cx, Call *call)
{
    Shape shape = call->inputs[0]->shape;
    DType dtype = attr_dtype(cx, call, "dtype", DTYPE_INT32);
    ScalarList sizes = {0};
    for (int i = 0; i < shape.rank; i++)
        list_push(cx, &sizes, scalar_of_size(cx, dtype, shape.at[i]));
    output_listed(cx, call, dtype, INDICES(index_int(cx, shape.rank)), sizes);
}

static void define_ndarray_size(Context *cx, Call *call)
{
    DType dtype = attr_dtype(cx, call, "dtype", DTYPE_INT32);
    const Index *count = shape_count(cx, call->inputs[0]->shape);
    call_output(cx, call, stage_fill(cx, (Shape){0}, scalar_of_size(cx, dtype, count)));
}

static bool has_float_input(const Call *call)
{
    for (int i = 0; i < call->input_count; i++)
        if (dtypes[call->inputs[i]->dtype].is_float)
            return true;
    return false;
}

/* ceil((stop - start) / step), which may be negative. */
static const Index *range_length(Context *cx, Call *call, const Scalar *start, const Scalar *stop,
                                 const Scalar *step)
{
    call_require(cx, call, scalar_with(cx, OP_NOT_EQUAL, step, 0), "the step is 0");
    if (dtypes[step->dtype].is_float) {
        const Scalar *steps = scalar_div(cx, scalar_sub(cx, stop, start), step);
        return index_of_scalar(cx, scalar_cast(cx, DTYPE_INT64, scalar_unary(cx, OP_CEIL, steps)));
    }
    const Index *stride = index_of_scalar(cx, step);
    const Index *sign =
        index_select(cx, index_less(cx, stride, index_int(cx, 0)), index_int(cx, -1), index_int(cx, 1));
    const Index *distance = index_sub(cx, index_of_scalar(cx, stop), index_of_scalar(cx, start));
    return index_ceil_div(cx, index_mul(cx, distance, sign), index_mul(cx, stride, sign));
}

static void define_arange(Context *cx, Call *call)
{
    DType dtype = attr_dtype(cx, call, "dtype", call->inputs[0]->dtype);
    DType working = DTYPE_INT64;
    if (has_float_input(call))
        working = dtypes[dtype].size == dtypes[DTYPE_FLOAT64].size ? DTYPE_FLOAT64 : DTYPE_FLOAT32;
    const Scalar *start = scalar_cast(cx, working, call_single(cx, call, call->inputs[0]));
    const Scalar *stop = scalar_cast(cx, working, call_single(cx, call, call->inputs[1]));
    const Scalar *step = scalar_cast(cx, working, call_single(cx, call, call->inputs[2]));
    const Index *length = index_max(cx, range_length(cx, call, start, stop, step), index_int(cx, 0));

    Stage *out = map_begin(cx, INDICES(length));
    const Scalar *offset = scalar_mul(cx, scalar_of_size(cx, working, out->axes.at[0]), step);
    call_output_map(cx, call, out, scalar_cast(cx, dtype, scalar_add(cx, start, offset)));
}

static void define_one_hot(Context *cx, Call *call)
{
    const Stage *indices = call->inputs[0];
    DType dtype = attr_dtype(cx, call, "dtype", call->inputs[1]->dtype);
    const Scalar *on = scalar_cast(cx, dtype, call_single(cx, call, call->inputs[1]));
    const Scalar *off = scalar_cast(cx, dtype, call_single(cx, call, call->inputs[2]));
    int axis = attr_axis(cx, call, "axis", indices->shape.rank + 1);
    const Index *depth = index_of_scalar(cx, attr_scalar(cx, call, "depth", DTYPE_INT64));
    call_require(cx, call, index_at_most(cx, index_int(cx, 0), depth), "depth is negative");

    Stage *out = map_begin(cx, indices_insert(cx, indices->shape, axis, depth));
    const Scalar *hot =
        scalar_cast(cx, DTYPE_INT64, scalar_load(cx, indices, indices_remove(out->axes, axis)));
    const Scalar *is_hot = scalar_binary(cx, OP_EQUAL, hot, scalar_index(cx, out->axes.at[axis]));
    call_output_map(cx, call, out, scalar_select(cx, is_hot, on, off));
}

static void define_meshgrid(Context *cx, Call *call)
{
    require_some_inputs(cx, call);
    bool is_swapped = attr_choice(cx, call, "indexing", CHOICES("ij", "xy")) == 1 && call->input_count > 1;
    Shape shape = {0};
    for (int axis = 0; axis < call->input_count; axis++) {
        const Stage *line = call->inputs[is_swapped && axis < 2 ? 1 - axis : axis];
        if (line->shape.rank > 1)
            call_fail(cx, call, "the operands must be vectors or scalars");
        indices_push(cx, &shape, shape_count(cx, line->shape));
    }
    for (int i = 0; i < call->input_count; i++) {
        Stage *out = map_begin(cx, shape);
        const Index *position = out->axes.at[is_swapped && i < 2 ? 1 - i : i];
        call_output_map(cx, call, out,
                        scalar_load(cx, stage_flatten(cx, call->inputs[i]), INDICES(position)));
    }
}

#define SHAPE_ATTRS ATTR_SPECS(REQUIRED("shape"), OPTIONAL("dtype"))

const OpDef creation_ops[] = {
    ROW("zeros", ELEMENTWISE, 0, define_constant, .flags = OP_SEES_HALF, .variant = 0, .attrs = SHAPE_ATTRS),
    ROW("ones", ELEMENTWISE, 0, define_constant, .flags = OP_SEES_HALF, .variant = 1, .attrs = SHAPE_ATTRS),
    ROW("full", ELEMENTWISE, 1, define_full, .flags = OP_SEES_HALF, .attrs = SHAPE_ATTRS),
    DYNAMIC_ROW("zeros", ELEMENTWISE, 1, .flags = OP_SEES_HALF, .operand_attrs = {"shape"}),
    DYNAMIC_ROW("ones", ELEMENTWISE, 1, .flags = OP_SEES_HALF, .operand_attrs = {"shape"}),
    DYNAMIC_ROW("full", ELEMENTWISE, 2, .flags = OP_SEES_HALF, .operand_attrs = {NULL, "shape"}),
    ROW("zeros_like", ELEMENTWISE, 1, define_constant_like, .flags = OP_SEES_HALF, .variant = 0),
    ROW("ones_like", ELEMENTWISE, 1, define_constant_like, .flags = OP_SEES_HALF, .variant = 1),
    ROW("full_like", ELEMENTWISE, 2, define_full_like, .flags = OP_SEES_HALF),
    ROW("ingot.sizes", ELEMENTWISE, 0, define_sizes, .flags = OP_SEES_HALF,
        .attrs = ATTR_SPECS(REQUIRED("values"), REQUIRED("shape"), OPTIONAL("dtype"))),
    ROW("shape_of", OPAQUE, 1, define_shape_of, .flags = OP_SEES_HALF,
        .attrs = ATTR_SPECS(OPTIONAL("dtype"))),
    ROW("ndarray_size", INJECTIVE, 1, define_ndarray_size, .flags = OP_SEES_HALF,
        .attrs = ATTR_SPECS(OPTIONAL("dtype"))),
    ROW("arange", OPAQUE, 3, define_arange, .flags = OP_SEES_HALF,
        .attrs = ATTR_SPECS(OPTIONAL("start"), OPTIONAL("stop"), OPTIONAL("step"), OPTIONAL("dtype"))),
    ROW("one_hot", ANCHOR, 3, define_one_hot, .flags = OP_SEES_HALF,
        .attrs = ATTR_SPECS(DEFAULT_INT("depth", 1), DEFAULT_INT("axis", -1), OPTIONAL("dtype"))),
    DYNAMIC_ROW("one_hot", ANCHOR, 4, .flags = OP_SEES_HALF, .operand_attrs = {[3] = "depth"}),
    ROW("meshgrid", INJECTIVE, 1, define_meshgrid, .flags = OP_SEES_HALF | OP_TAKES_TUPLE | OP_GIVES_TUPLE,
        .attrs = ATTR_SPECS(DEFAULT_TEXT("indexing", "ij"))),
    {0},
};
