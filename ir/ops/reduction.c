/* Operators that reduce over whole axes. */
#include "ir/ops/reduction.h"

#include "ir/ops/tables.h"

static Indices only_axes(Context *cx, Indices indices, AxisSet set)
{
    Indices chosen = {0};
    for (int i = 0; i < indices.rank; i++)
        if (axis_set_has(set, i))
            indices_push(cx, &chosen, indices.at[i]);
    return chosen;
}

Reduction reduction_begin(Context *cx, Shape shape, AxisSet reduced, bool keeps_axes)
{
    Shape kept = shape;
    for (int i = 0; i < shape.rank; i++)
        if (axis_set_has(reduced, i))
            kept.at[i] = index_int(cx, 1);
    Reduction r = {.result = map_begin(cx, keeps_axes ? kept : only_axes(cx, shape, ~reduced))};
    r.axes = shape_axes(cx, only_axes(cx, shape, reduced));
    for (int i = 0, inner = 0; i < shape.rank; i++) {
        int outer = keeps_axes ? i : i - inner;
        indices_push(cx, &r.position,
                     axis_set_has(reduced, i) ? r.axes.at[inner++] : r.result->axes.at[outer]);
    }
    return r;
}

const Stage *reduction_end(Context *cx, const Reduction *reduction, Operation operation, const Scalar *body)
{
    operation = operation_for(body->dtype, operation);
    return map_end(cx, reduction->result, scalar_reduce(cx, operation, reduction->axes, body));
}

const Stage *stage_reduce(Context *cx, Operation operation, const Stage *source, AxisSet reduced,
                          bool keeps_axes)
{
    Reduction r = reduction_begin(cx, source->shape, reduced, keeps_axes);
    return reduction_end(cx, &r, operation, scalar_load(cx, source, r.position));
}

DType dtype_of_total(DType dtype)
{
    return dtypes[dtype].is_integer && dtype != DTYPE_UINT64 ? DTYPE_INT64 : dtype_widened(dtype);
}

static const Stage *divide_by_size(Context *cx, const Stage *total, const Index *size, DType dtype)
{
    Stage *out = map_begin(cx, total->shape);
    const Scalar *quotient =
        scalar_div(cx, scalar_load(cx, total, out->axes), scalar_of_size(cx, total->dtype, size));
    return map_end(cx, out, scalar_cast(cx, dtype, quotient));
}

const Stage *stage_mean(Context *cx, const Stage *source, AxisSet reduced, bool keeps_axes)
{
    const Stage *terms = stage_cast(cx, dtype_of_total(source->dtype), source);
    const Stage *total = stage_reduce(cx, OP_ADD, terms, reduced, keeps_axes);
    return divide_by_size(cx, total, shape_count(cx, only_axes(cx, source->shape, reduced)), source->dtype);
}

const Stage *stage_variance(Context *cx, const Stage *source, const Stage *mean, AxisSet reduced,
                            bool keeps_axes, int correction)
{
    DType dtype = dtype_of_total(source->dtype);
    Reduction r = reduction_begin(cx, source->shape, reduced, keeps_axes);
    const Scalar *centre = scalar_cast(cx, dtype, scalar_load_broadcast(cx, mean, source->shape, r.position));
    const Scalar *distance =
        scalar_sub(cx, scalar_cast(cx, dtype, scalar_load(cx, source, r.position)), centre);
    const Stage *total = reduction_end(cx, &r, OP_ADD, scalar_mul(cx, distance, distance));
    const Index *count = shape_count(cx, only_axes(cx, source->shape, reduced));
    return divide_by_size(cx, total, index_add_int(cx, count, -correction), source->dtype);
}

static AxisSet attr_reduced(Context *cx, const Call *call)
{
    int rank = call->inputs[0]->shape.rank;
    AxisSet all = axis_set_range(0, rank);
    AxisSet listed = axis_set_of_list(attr_axes(cx, call, "axis", rank));
    if (listed == 0)
        return all;
    return attr_bool(cx, call, "exclude") ? all & ~listed : listed;
}

static void define_reduction(Context *cx, Call *call)
{
    Operation operation = (Operation)call->op->variant;
    bool keeps_axes = attr_bool(cx, call, "keepdims");
    call_output(cx, call, stage_reduce(cx, operation, call->inputs[0], attr_reduced(cx, call), keeps_axes));
}

static void define_logical_reduction(Context *cx, Call *call)
{
    require_dtype(cx, call, call->inputs[0], DTYPE_BOOL);
    define_reduction(cx, call);
}

static void define_mean(Context *cx, Call *call)
{
    const Stage *data = call->inputs[0];
    require_number(cx, call, data);
    call_output(cx, call, stage_mean(cx, data, attr_reduced(cx, call), attr_bool(cx, call, "keepdims")));
}

static void define_variance(Context *cx, Call *call)
{
    const Stage *data = call->inputs[0];
    const Stage *mean = call->inputs[1];
    require_number(cx, call, data);
    require_dtype(cx, call, mean, data->dtype);
    require_broadcasts_to(cx, call, mean->shape, data->shape);
    call_output(cx, call,
                stage_variance(cx, data, mean, attr_reduced(cx, call), attr_bool(cx, call, "keepdims"),
                               attr_bool(cx, call, "unbiased")));
}

/* First the extreme, then the first or last place that holds it. A NaN is the extreme wherever there is one.
 */
static void define_place_of_extreme(Context *cx, Call *call)
{
    const Stage *data = call->inputs[0];
    AxisSet reduced = attr_reduced(cx, call);
    bool wants_last = attr_bool(cx, call, "select_last_index");
    DType dtype = attr_dtype(cx, call, "dtype", DTYPE_INT32);
    if (dtype != DTYPE_INT32 && dtype != DTYPE_INT64)
        call_fail(cx, call, "dtype must be int32 or int64");
    const Stage *extreme = stage_reduce(cx, (Operation)call->op->variant, data, reduced, true);

    Reduction r = reduction_begin(cx, data->shape, reduced, attr_bool(cx, call, "keepdims"));
    Shape searched = only_axes(cx, data->shape, reduced);
    require_readable(cx, call, shape_count(cx, searched), r.result->shape);
    const Scalar *x = scalar_load(cx, data, r.position);
    const Scalar *is_found =
        scalar_binary(cx, OP_EQUAL, x, scalar_load_broadcast(cx, extreme, data->shape, r.position));
    if (dtypes[data->dtype].is_float)
        is_found = scalar_or(cx, is_found, scalar_binary(cx, OP_NOT_EQUAL, x, x));
    Operation pick = wants_last ? OP_MAXIMUM : OP_MINIMUM;
    const Scalar *place = scalar_of_size(cx, dtype, shape_flatten(cx, searched, r.axes));
    call_output(
        cx, call,
        reduction_end(cx, &r, pick, scalar_select(cx, is_found, place, scalar_identity(cx, pick, dtype))));
}

static void define_cross_entropy(Context *cx, Call *call)
{
    const Stage *logits = call_input(cx, call, 0, 2);
    const Stage *targets = call->inputs[1];
    require_float(cx, call, logits);
    require_dtype(cx, call, targets, logits->dtype);
    Shape shape = call_same_shape(cx, call, logits->shape, targets->shape, "the operands");
    Reduction r = reduction_begin(cx, shape, axis_set_range(0, shape.rank), false);
    const Scalar *term =
        scalar_mul(cx, scalar_load(cx, logits, r.position), scalar_load(cx, targets, r.position));
    const Stage *total = reduction_end(cx, &r, OP_ADD, term);
    call_output(cx, call, divide_by_size(cx, total, index_mul_int(cx, shape.at[0], -1), total->dtype));
}

#define REDUCTION_ATTRS OPTIONAL("axis"), DEFAULT_INT("keepdims", 0), DEFAULT_INT("exclude", 0)
#define REDUCES(op, function, operation) \
    ROW(op, REDUCTION, 1, function, .variant = (operation), .attrs = ATTR_SPECS(REDUCTION_ATTRS))
#define SEARCHES(op, operation)                                            \
    ROW(op, REDUCTION, 1, define_place_of_extreme, .variant = (operation), \
        .attrs = ATTR_SPECS(REDUCTION_ATTRS, DEFAULT_INT("select_last_index", 0), OPTIONAL("dtype")))

const OpDef reduction_ops[] = {
    REDUCES("sum", define_reduction, OP_ADD),
    REDUCES("prod", define_reduction, OP_MULTIPLY),
    REDUCES("max", define_reduction, OP_MAXIMUM),
    REDUCES("min", define_reduction, OP_MINIMUM),
    REDUCES("all", define_logical_reduction, OP_AND),
    REDUCES("any", define_logical_reduction, OP_OR),
    REDUCES("mean", define_mean, OP_ADD),
    SEARCHES("argmax", OP_MAXIMUM),
    SEARCHES("argmin", OP_MINIMUM),
    ROW("variance", REDUCTION, 2, define_variance,
        .attrs = ATTR_SPECS(REDUCTION_ATTRS, DEFAULT_INT("unbiased", 0))),
    ROW("nn.cross_entropy_with_logits", OPAQUE, 2, define_cross_entropy),
    {0},
};
