/* Operators that read or write at subscripts held in a tensor. Whatever those are, no access leaves its
 * tensor. */
#include "ir/ops/define.h"
#include "ir/ops/tables.h"
#include "ir/text.h"

/* What becomes of a subscript outside its axis. In the last two modes a negative one counts from the end, and
 * only in the last is one that is still outside an error. */
typedef enum Mode { MODE_CLIP, MODE_WRAP, MODE_FAST, MODE_CHECKED } Mode;

static Mode attr_mode(Context *cx, const Call *call)
{
    return (Mode)attr_choice(cx, call, "mode", CHOICES("clip", "wrap", "fast", "checked"));
}

/* The subscript that an element of the indices names along an axis of that size. */
static const Index *load_subscript(Context *cx, const Stage *indices, Indices position, const Index *size,
                                   Mode mode)
{
    const Scalar *given = scalar_load(cx, indices, position);
    /* Wrapping is the cheapest way to count from the end, once nothing lies outside. */
    if (mode == MODE_WRAP || (mode == MODE_CHECKED && given->reads_data))
        return index_of_scalar(
            cx, scalar_binary(cx, OP_FLOOR_MOD, scalar_cast(cx, DTYPE_INT64, given), scalar_index(cx, size)));
    const Index *subscript = index_of_scalar(cx, given);
    return index_confine(cx, mode == MODE_CLIP ? subscript : index_from_end(cx, subscript, size), size);
}

static const Scalar *is_subscript(Context *cx, const Index *subscript, const Index *size)
{
    return scalar_and(cx, index_at_most(cx, index_mul_int(cx, size, -1), subscript),
                      index_less(cx, subscript, size));
}

/* Constant subscripts are tested by their extremes, so that no run has to go through them. */
static const Scalar *are_subscripts(Context *cx, const Stage *indices, const Index *size)
{
    const Tensor *constant = indices->constant;
    if (!constant || !constant->data || tensor_count(constant) == 0) {
        Indices axes = shape_axes(cx, indices->shape);
        return scalar_reduce(cx, OP_AND, axes,
                             is_subscript(cx, index_of_scalar(cx, scalar_load(cx, indices, axes)), size));
    }
    int64_t least = ELEMENT_LIMIT;
    int64_t greatest = -ELEMENT_LIMIT - 1;
    for (int64_t i = 0, count = tensor_count(constant); i < count; i++) {
        int64_t value = value_load(constant->dtype, constant->data, i).integer;
        least = value < least ? value : least;
        greatest = value > greatest ? value : greatest;
    }
    return scalar_and(cx, is_subscript(cx, index_int(cx, least), size),
                      is_subscript(cx, index_int(cx, greatest), size));
}

/* Checks what the mode asks of subscripts into an axis of that size, in a pass over a domain. */
static void require_subscripts(Context *cx, Call *call, const Stage *indices, const Index *size, Shape domain,
                               Mode mode)
{
    require_integer(cx, call, indices);
    if (mode == MODE_CHECKED)
        call_require(cx, call, are_subscripts(cx, indices, size), "an index is outside an axis of size %s",
                     index_text(cx, size, NULL));
    else
        require_readable(cx, call, size, domain);
}

static void define_take(Context *cx, Call *call)
{
    int axis = 0;
    const Stage *data = call_input_on_axis(cx, call, &axis);
    const Stage *indices = call->inputs[1];
    int rank = indices->shape.rank;
    int batch = (int)attr_int_within(cx, call, "batch_dims", -rank, rank);
    batch += batch < 0 ? rank : 0;
    if (batch > axis)
        call_fail(cx, call, "batch_dims reaches beyond axis");
    call_same_shape(cx, call, indices_range(data->shape, 0, batch), indices_range(indices->shape, 0, batch),
                    "the batch sizes");
    Shape head =
        indices_join(cx, indices_range(data->shape, 0, axis), indices_range(indices->shape, batch, rank));
    Stage *out =
        map_begin(cx, indices_join(cx, head, indices_range(data->shape, axis + 1, data->shape.rank)));
    Mode mode = attr_mode(cx, call);
    const Index *size = data->shape.at[axis];
    require_subscripts(cx, call, indices, size, out->shape, mode);

    Indices which =
        indices_join(cx, indices_range(out->axes, 0, batch), indices_range(out->axes, axis, head.rank));
    Indices position = indices_range(out->axes, 0, axis);
    indices_push(cx, &position, load_subscript(cx, indices, which, size, mode));
    position = indices_join(cx, position, indices_range(out->axes, head.rank, out->axes.rank));
    call_output_map(cx, call, out, scalar_load(cx, data, position));
}

/* The position in the data that an element of the indices names: its own, but for one axis. */
static Indices element_position(Context *cx, Call *call, Indices axes, Mode mode)
{
    const Stage *data = call->inputs[0];
    const Stage *indices = call_input(cx, call, 1, data->shape.rank);
    int axis = attr_axis(cx, call, "axis", data->shape.rank);
    for (int i = 0; i < axes.rank; i++)
        if (i != axis)
            call_require(cx, call, index_at_most(cx, indices->shape.at[i], data->shape.at[i]),
                         "the indices are larger than the data along axis %d", i);
    const Index *size = data->shape.at[axis];
    require_subscripts(cx, call, indices, size, indices->shape, mode);
    return indices_with(axes, axis, load_subscript(cx, indices, axes, size, mode));
}

static void define_gather(Context *cx, Call *call)
{
    Stage *out = map_begin(cx, call->inputs[1]->shape);
    Indices position = element_position(cx, call, out->axes, attr_mode(cx, call));
    call_output_map(cx, call, out, scalar_load(cx, call->inputs[0], position));
}

/* The shape of what the second input selects from the first, when coordinates lie along its first axis. */
static Shape selection_shape(Context *cx, Call *call, int batch)
{
    Shape data = call->inputs[0]->shape;
    require_least_rank(cx, call, call->inputs[1], batch + 1);
    require_integer(cx, call, call->inputs[1]);
    Shape points = indices_remove(call->inputs[1]->shape, 0);
    const Index *length = call->inputs[1]->shape.at[0];
    if (attrs_find(call->attrs, "index_rank") && attr_is_set(cx, call, "index_rank")) {
        const Index *stated = index_int(cx, attr_int_within(cx, call, "index_rank", 0, RANK_LIMIT));
        call_same_size(cx, call, stated, length, "index_rank and the number of coordinates");
        length = stated;
    }
    if (!index_is_constant(length) || length->constant > data.rank - batch)
        call_fail(cx, call, "the number of coordinates must be static, and at most %d", data.rank - batch);
    call_same_shape(cx, call, indices_range(data, 0, batch), indices_range(points, 0, batch),
                    "the batch sizes");
    return indices_join(cx, points, indices_range(data, batch + (int)length->constant, data.rank));
}

/* The position in the data of an element of that selection. */
static Indices selected_position(Context *cx, Call *call, int batch, Shape shape, Indices axes, Mode mode)
{
    Shape data = call->inputs[0]->shape;
    const Stage *indices = call->inputs[1];
    int point_rank = indices->shape.rank - 1;
    Indices rest = indices_range(axes, point_rank, axes.rank);
    Indices position = indices_range(axes, 0, batch);
    for (int k = 0; position.rank + rest.rank < data.rank; k++) {
        const Index *size = data.at[position.rank];
        const Index *row = index_int(cx, k);
        require_subscripts(cx, call, stage_narrow(cx, indices, 0, row, index_int(cx, 1)), size, shape, mode);
        Indices which = indices_insert(cx, indices_range(axes, 0, point_rank), 0, row);
        indices_push(cx, &position, load_subscript(cx, indices, which, size, mode));
    }
    return indices_join(cx, position, rest);
}

static void define_gather_nd(Context *cx, Call *call)
{
    const Stage *data = call->inputs[0];
    int batch = (int)attr_int_within(cx, call, "batch_dims", 0, data->shape.rank);
    Stage *out = map_begin(cx, selection_shape(cx, call, batch));
    Indices position = selected_position(cx, call, batch, out->shape, out->axes, attr_mode(cx, call));
    call_output_map(cx, call, out, scalar_load(cx, data, position));
}

static void define_adv_index(Context *cx, Call *call)
{
    require_some_inputs(cx, call);
    const Stage *data = call->inputs[0];
    int count = call->input_count - 1;
    require_least_rank(cx, call, data, count);
    Shape points = {0};
    for (int i = 0; i < count; i++)
        points = call_broadcast(cx, call, points, call->inputs[i + 1]->shape);

    Stage *out = map_begin(cx, indices_join(cx, points, indices_range(data->shape, count, data->shape.rank)));
    Indices position = {0};
    for (int i = 0; i < count; i++) {
        const Stage *indices = stage_broadcast(cx, call->inputs[i + 1], points);
        const Index *size = data->shape.at[i];
        require_subscripts(cx, call, indices, size, out->shape, MODE_FAST);
        Indices point = indices_range(out->axes, 0, points.rank);
        indices_push(cx, &position, load_subscript(cx, indices, point, size, MODE_FAST));
    }
    position = indices_join(cx, position, indices_range(out->axes, points.rank, out->axes.rank));
    call_output_map(cx, call, out, scalar_load(cx, data, position));
}

/* How an update meets what is there. */
typedef enum Merge {
    MERGE_UPDATE,
    MERGE_ADD,
    MERGE_MULTIPLY,
    MERGE_MINIMUM,
    MERGE_MAXIMUM,
    MERGE_MEAN
} Merge;

#define MERGE_NAMES "update", "add", "mul", "min", "max"

/* Ends a pass that writes the updates, at its own position, to a target. */
static const Stage *end_scatter(Context *cx, Stage *pass, Indices target, const Stage *updates, Merge merge)
{
    static const Operation merges[] = {[MERGE_ADD] = OP_ADD,
                                       [MERGE_MULTIPLY] = OP_MULTIPLY,
                                       [MERGE_MINIMUM] = OP_MINIMUM,
                                       [MERGE_MAXIMUM] = OP_MAXIMUM};
    const Scalar *value = scalar_load(cx, updates, pass->axes);
    if (merge != MERGE_UPDATE)
        value = scalar_binary(cx, operation_for(value->dtype, merges[merge]), scalar_load(cx, pass, target),
                              value);
    return update_end(cx, pass, target, NULL, value);
}

static const Stage *scatter_elements(Context *cx, Call *call, const Stage *data, const Stage *updates,
                                     Merge merge)
{
    Stage *pass = update_begin(cx, data, call->inputs[1]->shape);
    return end_scatter(cx, pass, element_position(cx, call, pass->axes, MODE_CHECKED), updates, merge);
}

static void output_scattered(Context *cx, Call *call, Merge merge)
{
    const Stage *data = call->inputs[0];
    Shape domain = call->inputs[1]->shape;
    const Stage *updates = call_input(cx, call, 2, domain.rank);
    require_dtype(cx, call, updates, data->dtype);
    for (int i = 0; i < domain.rank; i++)
        call_require(cx, call, index_at_most(cx, domain.at[i], updates->shape.at[i]),
                     "the indices are larger than the updates along axis %d", i);
    const Stage *result = scatter_elements(cx, call, data, updates, merge == MERGE_MEAN ? MERGE_ADD : merge);
    if (merge == MERGE_MEAN) {
        require_number(cx, call, data);
        const Scalar *one = scalar_int(cx, data->dtype, 1);
        const Stage *counts = scatter_elements(cx, call, stage_fill(cx, data->shape, one),
                                               stage_fill(cx, domain, one), MERGE_ADD);
        result =
            stage_combine(cx, dtypes[data->dtype].is_float ? OP_DIVIDE : OP_FLOOR_DIVIDE, result, counts);
    }
    call_output(cx, call, result);
}

static void define_scatter_elements(Context *cx, Call *call)
{
    output_scattered(cx, call, (Merge)attr_choice(cx, call, "reduction", CHOICES(MERGE_NAMES, "mean")));
}

static void define_scatter(Context *cx, Call *call)
{
    output_scattered(cx, call, (Merge)call->op->variant);
}

static void define_scatter_nd(Context *cx, Call *call)
{
    const Stage *data = call->inputs[0];
    const Stage *updates = call->inputs[2];
    require_dtype(cx, call, updates, data->dtype);
    Merge merge = (Merge)attr_choice(cx, call, "mode", CHOICES(MERGE_NAMES));
    Shape domain = call_same_shape(cx, call, selection_shape(cx, call, 0), updates->shape,
                                   "the selection and the updates");
    Stage *pass = update_begin(cx, data, domain);
    Indices target = selected_position(cx, call, 0, domain, pass->axes, MODE_CHECKED);
    call_output(cx, call, end_scatter(cx, pass, target, updates, merge));
}

const OpDef indexing_ops[] = {
    ROW("take", INJECTIVE, 2, define_take, .flags = OP_SEES_HALF,
        .attrs = ATTR_SPECS(OPTIONAL("axis"), DEFAULT_INT("batch_dims", 0), DEFAULT_TEXT("mode", "clip"))),
    ROW("gather", INJECTIVE, 2, define_gather, .flags = OP_SEES_HALF,
        .attrs = ATTR_SPECS(REQUIRED("axis"), DEFAULT_TEXT("mode", "fast"))),
    ROW("gather_nd", INJECTIVE, 2, define_gather_nd, .flags = OP_SEES_HALF,
        .attrs =
            ATTR_SPECS(DEFAULT_INT("batch_dims", 0), OPTIONAL("index_rank"), DEFAULT_TEXT("mode", "fast"))),
    ROW("adv_index", INJECTIVE, 1, define_adv_index, .flags = OP_SEES_HALF | OP_TAKES_TUPLE),
    ROW("scatter_elements", OPAQUE, 3, define_scatter_elements,
        .attrs = ATTR_SPECS(DEFAULT_INT("axis", 0), DEFAULT_TEXT("reduction", "update"))),
    ROW("scatter", OPAQUE, 3, define_scatter, .variant = MERGE_UPDATE,
        .attrs = ATTR_SPECS(DEFAULT_INT("axis", 0))),
    ROW("scatter_add", OPAQUE, 3, define_scatter, .variant = MERGE_ADD,
        .attrs = ATTR_SPECS(DEFAULT_INT("axis", 0))),
    ROW("scatter_nd", OPAQUE, 3, define_scatter_nd, .attrs = ATTR_SPECS(DEFAULT_TEXT("mode", "update"))),
    {0},
};
