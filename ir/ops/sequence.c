/* Operators that scan, sort or compact: those in which an element's place depends on the other elements. */
#include "ir/ops/reduction.h"
#include "ir/ops/tables.h"

/* Each element combined with all those before it along an axis. */
static const Stage *scan(Context *cx, Operation operation, const Stage *source, int axis)
{
    const Index *steps = index_max(cx, index_add_int(cx, source->shape.at[axis], -1), index_int(cx, 0));
    if (index_is(steps, 0))
        return source;
    Stage *pass = update_begin(cx, source, indices_with(source->shape, axis, steps));
    Indices next = indices_with(pass->axes, axis, index_add_int(cx, pass->axes.at[axis], 1));
    const Scalar *value =
        scalar_binary(cx, operation, scalar_load(cx, pass, pass->axes), scalar_load(cx, pass, next));
    return update_end(cx, pass, next, NULL, value);
}

/* Moves the elements one place along an axis, and puts `first` in front. */
static const Stage *delay(Context *cx, const Stage *source, int axis, const Scalar *first)
{
    Stage *out = map_begin(cx, source->shape);
    const Index *previous = index_add_int(cx, out->axes.at[axis], -1);
    const Scalar *element = scalar_load(cx, source, indices_with(out->axes, axis, previous));
    return map_end(cx, out, scalar_guard(cx, index_less(cx, previous, index_int(cx, 0)), first, element));
}

static void define_scan(Context *cx, Call *call)
{
    int axis = 0;
    const Stage *data = call_input_on_axis(cx, call, &axis);
    DType dtype = attr_dtype(cx, call, "dtype", data->dtype);
    data = stage_cast(cx, dtype_widened(dtype), data);
    Operation operation = operation_for(dtype, (Operation)call->op->variant);
    if (attr_bool(cx, call, "exclusive"))
        data = delay(cx, data, axis, scalar_identity(cx, operation, data->dtype));
    call_output(cx, call, stage_cast(cx, dtype, scan(cx, operation, data, axis)));
}

static const Stage *sorting_order(Context *cx, const Stage *keys, bool descending)
{
    return stage_sort(cx, stage_cast(cx, dtype_widened(keys->dtype), keys), descending);
}

/* The subscripts that sort the first input along the attribute's axis. */
static const Stage *attr_order(Context *cx, const Call *call, int *axis)
{
    const Stage *data = call->inputs[0];
    int last = data->shape.rank - 1;
    *axis = attr_axis(cx, call, "axis", data->shape.rank);
    const Stage *order =
        sorting_order(cx, stage_move_axis(cx, data, *axis, last), !attr_bool(cx, call, "is_ascend"));
    return stage_move_axis(cx, order, last, *axis);
}

static const Index *load_place(Context *cx, const Stage *places, Indices position)
{
    return index_of_scalar(cx, scalar_load(cx, places, position));
}

/* The elements at places along an axis, all of which lie inside it. */
static const Stage *select_places(Context *cx, const Stage *data, const Stage *places, int axis)
{
    Stage *out = map_begin(cx, places->shape);
    return map_end(cx, out,
                   scalar_load(cx, data, indices_with(out->axes, axis, load_place(cx, places, out->axes))));
}

static void output_places(Context *cx, Call *call, const Stage *places)
{
    call_output(cx, call, stage_cast(cx, attr_dtype(cx, call, "dtype", DTYPE_INT32), places));
}

static void define_sort(Context *cx, Call *call)
{
    int axis = 0;
    const Stage *order = attr_order(cx, call, &axis);
    call_output(cx, call, select_places(cx, call->inputs[0], order, axis));
}

static void define_argsort(Context *cx, Call *call)
{
    int axis = 0;
    output_places(cx, call, attr_order(cx, call, &axis));
}

static void define_topk(Context *cx, Call *call)
{
    enum { BOTH, VALUES, PLACES };
    int wanted = attr_choice(cx, call, "ret_type", CHOICES("both", "values", "indices"));
    int axis = 0;
    const Stage *order = attr_order(cx, call, &axis);
    const Index *size = order->shape.at[axis];
    const Index *k = index_of_scalar(cx, attr_scalar(cx, call, "k", DTYPE_INT64));
    const Index *least = index_int(cx, attr_bool(cx, call, "allowzero") ? 0 : 1);
    call_require(cx, call, index_at_most(cx, k, size), "k is greater than the size of the axis");
    order =
        stage_narrow(cx, order, axis, index_int(cx, 0), index_select(cx, index_less(cx, k, least), size, k));
    if (wanted != PLACES)
        call_output(cx, call, select_places(cx, call->inputs[0], order, axis));
    if (wanted != VALUES)
        output_places(cx, call, order);
}

static DType dtype_of_counts(Context *cx, Shape shape)
{
    return shape_count(cx, shape)->high <= INT32_MAX ? DTYPE_INT32 : DTYPE_INT64;
}

/* For a vector of bool: the number of true elements up to and including each. */
static const Stage *running_count(Context *cx, const Stage *flags)
{
    return scan(cx, OP_ADD, stage_cast(cx, dtype_of_counts(cx, flags->shape), flags), 0);
}

/* The maximum shows that it is a size, which a check would otherwise count again to prove. */
static const Scalar *count_true(Context *cx, const Stage *data)
{
    Indices axes = shape_axes(cx, data->shape);
    const Scalar *is_true = scalar_cast(cx, DTYPE_BOOL, scalar_load(cx, data, axes));
    const Scalar *ones = scalar_cast(cx, dtype_of_counts(cx, data->shape), is_true);
    return scalar_with(cx, OP_MAXIMUM, scalar_reduce(cx, OP_ADD, axes, ones), 0);
}

static void define_argwhere(Context *cx, Call *call)
{
    const Stage *data = call->inputs[0];
    DType dtype = attr_dtype(cx, call, "dtype", DTYPE_INT32);
    int rank = data->shape.rank;
    const Index *count = index_of_scalar(cx, count_true(cx, data));
    const Stage *flags = stage_flatten(cx, stage_cast(cx, DTYPE_BOOL, data));
    const Stage *counts = running_count(cx, flags);

    /* Each element goes to the row of the next true one, which is the last to write there: no branch needed.
     */
    const Stage *blank = stage_fill(cx, flags->shape, scalar_int(cx, counts->dtype, 0));
    Stage *pass = update_begin(cx, blank, flags->shape);
    const Scalar *row = scalar_sub(cx, scalar_load(cx, counts, pass->axes),
                                   scalar_cast(cx, counts->dtype, scalar_load(cx, flags, pass->axes)));
    const Stage *offsets = update_end(cx, pass, INDICES(index_of_scalar(cx, row)), NULL,
                                      scalar_of_size(cx, counts->dtype, pass->axes.at[0]));

    Stage *out = map_begin(cx, INDICES(count, index_int(cx, rank)));
    Indices point = shape_unflatten(cx, data->shape, load_place(cx, offsets, INDICES(out->axes.at[0])));
    const Scalar *value = scalar_int(cx, dtype, 0);
    for (int i = 0; i < rank; i++)
        value = scalar_guard(cx, index_less(cx, out->axes.at[1], index_int(cx, i)), value,
                             scalar_of_size(cx, dtype, point.at[i]));
    call_output_map(cx, call, out, value);
}

/* Whether each element differs from the one before it, along a last axis that is sorted. */
static const Stage *run_starts(Context *cx, const Stage *sorted)
{
    Stage *out = map_begin(cx, sorted->shape);
    int last = sorted->shape.rank - 1;
    const Index *previous = index_add_int(cx, out->axes.at[last], -1);
    const Scalar *differs = scalar_binary(cx, OP_NOT_EQUAL, scalar_load(cx, sorted, out->axes),
                                          scalar_load(cx, sorted, indices_with(out->axes, last, previous)));
    return map_end(
        cx, out,
        scalar_guard(cx, index_less(cx, previous, index_int(cx, 0)), scalar_bool(cx, true), differs));
}

static const Stage *invert_order(Context *cx, const Stage *order)
{
    Stage *pass = update_begin(cx, order, order->shape);
    return update_end(cx, pass, INDICES(load_place(cx, order, pass->axes)), NULL,
                      scalar_index(cx, pass->axes.at[0]));
}

/* For each group: the least place of a member, or the vector's length if it has none. */
static const Stage *first_members(Context *cx, const Stage *groups)
{
    Stage *pass =
        update_begin(cx, stage_fill(cx, groups->shape, scalar_index(cx, groups->shape.at[0])), groups->shape);
    Indices group = INDICES(load_place(cx, groups, pass->axes));
    const Scalar *least =
        scalar_binary(cx, OP_MINIMUM, scalar_load(cx, pass, group), scalar_index(cx, pass->axes.at[0]));
    return update_end(cx, pass, group, NULL, least);
}

static const Stage *count_members(Context *cx, const Stage *groups)
{
    Stage *pass =
        update_begin(cx, stage_fill(cx, groups->shape, scalar_int(cx, DTYPE_INT32, 0)), groups->shape);
    Indices group = INDICES(load_place(cx, groups, pass->axes));
    return update_end(cx, pass, group, NULL, scalar_with(cx, OP_ADD, scalar_load(cx, pass, group), 1));
}

/* For each group: the element of `data` at its first member, or 0 if it has none. */
static const Stage *of_first_members(Context *cx, const Stage *data, const Stage *firsts)
{
    Stage *out = map_begin(cx, firsts->shape);
    const Index *first = load_place(cx, firsts, out->axes);
    const Scalar *element = scalar_load(cx, data, INDICES(index_confine(cx, first, data->shape.at[0])));
    const Scalar *exists = index_less(cx, first, data->shape.at[0]);
    return map_end(cx, out, scalar_select(cx, exists, element, scalar_int(cx, data->dtype, 0)));
}

/* Equal elements form a group. The groups are numbered by value, or else by their first members. */
static void define_unique(Context *cx, Call *call)
{
    const Stage *data = call_input(cx, call, 0, 1);
    const Stage *order = sorting_order(cx, data, false);
    const Stage *starts = run_starts(cx, select_places(cx, data, order, 0));
    const Stage *one = stage_fill(cx, (Shape){0}, scalar_int(cx, dtype_of_counts(cx, data->shape), 1));
    const Stage *runs = stage_combine(cx, OP_SUBTRACT, running_count(cx, starts), one);
    const Stage *groups = select_places(cx, runs, invert_order(cx, order), 0);
    if (!attr_bool(cx, call, "sorted")) {
        const Stage *by_first = sorting_order(cx, first_members(cx, groups), false);
        groups = select_places(cx, invert_order(cx, by_first), groups, 0);
    }
    const Stage *firsts = first_members(cx, groups);
    Stage *places = map_begin(cx, data->shape);
    const Scalar *place = scalar_of_size(cx, DTYPE_INT32, places->axes.at[0]);

    call_output(cx, call, of_first_members(cx, data, firsts));
    call_output(cx, call, of_first_members(cx, map_end(cx, places, place), firsts));
    call_output(cx, call, stage_cast(cx, DTYPE_INT32, groups));
    call_output(cx, call,
                stage_reduce(cx, OP_ADD, stage_cast(cx, DTYPE_INT32, starts), axis_set_of(0), true));
    if (attr_bool(cx, call, "return_counts"))
        call_output(cx, call, count_members(cx, groups));
}

/* For each element of a matrix, how many in its row are less. */
static const Stage *rank_elements(Context *cx, const Stage *keys)
{
    const Stage *order = sorting_order(cx, keys, false);
    const Stage *starts = run_starts(cx, select_places(cx, keys, order, 1));
    Stage *marks = map_begin(cx, keys->shape);
    const Scalar *mark = scalar_select(cx, scalar_load(cx, starts, marks->axes),
                                       scalar_index(cx, marks->axes.at[1]), scalar_int(cx, DTYPE_INT64, 0));
    const Stage *ranks = scan(cx, OP_MAXIMUM, map_end(cx, marks, mark), 1);
    Stage *pass = update_begin(cx, order, order->shape);
    return update_end(cx, pass, indices_with(pass->axes, 1, load_place(cx, order, pass->axes)), NULL,
                      scalar_load(cx, ranks, pass->axes));
}

/* Each round ranks pairs of neighbouring columns as one, until one is left. */
static const Stage *rank_by_sorting(Context *cx, const Stage *rows)
{
    const Index *count = rows->shape.at[0];
    const Stage *ranks = rank_elements(cx, stage_move_axis(cx, rows, 0, 1));
    for (int64_t columns = rows->shape.at[1]->constant; columns > 1; columns = (columns + 1) / 2) {
        Stage *pairs = map_begin(cx, INDICES(index_int(cx, (columns + 1) / 2), count));
        const Index *left = index_mul_int(cx, pairs->axes.at[0], 2);
        const Index *right = index_min(cx, index_add_int(cx, left, 1), index_int(cx, columns - 1));
        const Scalar *major = scalar_load(cx, ranks, indices_with(pairs->axes, 0, left));
        const Scalar *minor = scalar_load(cx, ranks, indices_with(pairs->axes, 0, right));
        ranks = rank_elements(
            cx, map_end(cx, pairs, scalar_add(cx, scalar_mul(cx, major, scalar_index(cx, count)), minor)));
    }
    return stage_flatten(cx, ranks);
}

static const Stage *rank_by_comparing_all(Context *cx, const Stage *rows)
{
    const Index *count = rows->shape.at[0];
    const Index *length = rows->shape.at[1];
    Stage *out = map_begin(cx, INDICES(count));
    Indices others = shape_axes(cx, INDICES(count));
    Indices columns = shape_axes(cx, INDICES(length));
    const Scalar *own = scalar_load(cx, rows, INDICES(out->axes.at[0], columns.at[0]));
    const Scalar *other = scalar_load(cx, rows, INDICES(others.at[0], columns.at[0]));

    /* The least code is that of the first column that differs, and is odd if the other row is less there. */
    const Scalar *is_less = scalar_cast(cx, DTYPE_INT64, scalar_binary(cx, OP_LESS, other, own));
    const Scalar *code = scalar_select(
        cx, scalar_binary(cx, OP_EQUAL, other, own), scalar_index(cx, index_mul_int(cx, length, 2)),
        scalar_add(cx, scalar_index(cx, index_mul_int(cx, columns.at[0], 2)), is_less));
    const Scalar *precedes = scalar_with(cx, OP_AND, scalar_reduce(cx, OP_MINIMUM, columns, code), 1);
    return map_end(cx, out, scalar_reduce(cx, OP_ADD, others, precedes));
}

/* For each row of a matrix, how many rows come before it in lexicographic order. */
static void define_rank_rows(Context *cx, Call *call)
{
    const Stage *rows = call_input(cx, call, 0, 2);
    const Index *length = rows->shape.at[1];
    call_require(cx, call, index_at_most(cx, rows->shape.at[0], index_int(cx, INT32_MAX)),
                 "there are too many rows");
    bool has_rounds = index_is_constant(length) && length->constant > 0;
    call_output(cx, call, (has_rounds ? rank_by_sorting : rank_by_comparing_all)(cx, rows));
}

#define SCAN(op, operation)                                                        \
    ROW(op, OPAQUE, 1, define_scan, .flags = OP_SEES_HALF, .variant = (operation), \
        .attrs = ATTR_SPECS(OPTIONAL("axis"), OPTIONAL("dtype"), DEFAULT_INT("exclusive", 0)))
#define SORT_ATTRS ATTR_SPECS(DEFAULT_INT("axis", -1), DEFAULT_INT("is_ascend", 1), OPTIONAL("dtype"))

const OpDef sequence_ops[] = {
    SCAN("cumsum", OP_ADD),
    SCAN("cumprod", OP_MULTIPLY),
    ROW("sort", OPAQUE, 1, define_sort, .flags = OP_SEES_HALF, .attrs = SORT_ATTRS),
    ROW("argsort", OPAQUE, 1, define_argsort, .flags = OP_SEES_HALF, .attrs = SORT_ATTRS),
    ROW("topk", OPAQUE, 1, define_topk, .flags = OP_SEES_HALF,
        .attrs = ATTR_SPECS(REQUIRED("k"), DEFAULT_INT("axis", -1), DEFAULT_TEXT("ret_type", "both"),
                            DEFAULT_INT("is_ascend", 0), OPTIONAL("dtype"), DEFAULT_INT("allowzero", 0))),
    DYNAMIC_ROW("topk", OPAQUE, 2, .flags = OP_SEES_HALF, .operand_attrs = {NULL, "k"}),
    ROW("argwhere", OPAQUE, 1, define_argwhere, .flags = OP_SEES_HALF,
        .attrs = ATTR_SPECS(OPTIONAL("dtype"))),
    ROW("ingot.rank_rows", OPAQUE, 1, define_rank_rows),
    ROW("unique", OPAQUE, 1, define_unique, .flags = OP_SEES_HALF,
        .attrs = ATTR_SPECS(DEFAULT_INT("sorted", 1), DEFAULT_INT("return_counts", 0))),
    {0},
};
