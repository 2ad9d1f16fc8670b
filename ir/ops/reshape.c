/* Operators that keep the elements and their order, and give them another shape. */
#include "ir/ops/define.h"
#include "ir/ops/tables.h"
#include "ir/text.h"

/* The entries of newshape that are not sizes. */
enum { CODE_COPY = 0, CODE_INFER = -1, CODE_COPY_REST = -2, CODE_MERGE = -3, CODE_SPLIT = -4 };

/* The state of reading newshape, with a cursor that moves along the input's axes. */
typedef struct Reshaping {
    Context *cx;
    Call *call;
    Shape input;
    bool allows_zero;
    const Index *cursor;
    Shape result;                          /* has 1 for a size that is still to be inferred */
    const Scalar *is_inferred[RANK_LIMIT]; /* for each size of the result */
} Reshaping;

/* The size of an axis that may be known only at run time, or 1 if there is no such axis. */
static const Index *size_at(Context *cx, Shape shape, const Index *axis)
{
    const Index *size = index_int(cx, 1);
    for (int i = 0; i < shape.rank; i++)
        size = index_select(cx, index_equal(cx, axis, index_int(cx, i)), shape.at[i], size);
    return size;
}

static const Scalar *is_code(Context *cx, const Index *entry, int code)
{
    return index_equal(cx, entry, index_int(cx, code));
}

static void push_size(Reshaping *r, const Index *size, const Scalar *is_inferred)
{
    indices_push(r->cx, &r->result, size);
    r->is_inferred[r->result.rank - 1] = is_inferred;
}

static void require_axes_left(Reshaping *r, const Index *count)
{
    Context *cx = r->cx;
    const Scalar *has_enough =
        index_at_most(cx, index_add(cx, r->cursor, count), index_int(cx, r->input.rank));
    call_require(cx, r->call, scalar_or(cx, is_code(cx, count, 0), has_enough),
                 "newshape refers to an axis beyond the input's rank, %d", r->input.rank);
}

/* An entry that gives one size. Its conditions are constants unless it reads data. */
static void read_entry(Reshaping *r, const Index *entry)
{
    Context *cx = r->cx;
    const Index *one = index_int(cx, 1);
    const Index *two = index_int(cx, 2);
    const Index *next = index_add_int(cx, r->cursor, 1);
    const Scalar *copies_last =
        scalar_and(cx, is_code(cx, entry, CODE_COPY_REST), is_code(cx, next, r->input.rank));
    const Scalar *copies =
        r->allows_zero ? copies_last : scalar_or(cx, copies_last, is_code(cx, entry, CODE_COPY));
    const Scalar *merges = is_code(cx, entry, CODE_MERGE);
    const Scalar *infers = is_code(cx, entry, CODE_INFER);
    const Scalar *is_plain = index_at_most(cx, index_int(cx, CODE_INFER), entry);
    call_require(cx, r->call, scalar_or(cx, is_plain, scalar_or(cx, copies, merges)),
                 "an entry of newshape is neither a size nor a code that can stand there");
    require_axes_left(r, index_select(cx, merges, two, index_select(cx, copies, one, index_int(cx, 0))));

    const Index *current = size_at(cx, r->input, r->cursor);
    const Index *size = index_select(cx, copies, current, index_select(cx, infers, one, entry));
    push_size(r, index_select(cx, merges, index_mul(cx, current, size_at(cx, r->input, next)), size), infers);
    r->cursor = index_add(cx, r->cursor, index_select(cx, merges, two, one));
}

/* An entry computed from sizes is taken for a size, which keeps the result's shape simple. */
static void read_symbolic_size(Reshaping *r, const Index *size)
{
    Context *cx = r->cx;
    const Index *zero = index_int(cx, 0);
    const Index *current = size_at(cx, r->input, r->cursor);
    if (size != current) {
        const Scalar *zero_is_size = r->allows_zero ? scalar_bool(cx, true) : index_equal(cx, current, zero);
        call_require(cx, r->call,
                     index_at_most(cx, index_select(cx, zero_is_size, zero, index_int(cx, 1)), size),
                     "the entry %s of newshape is not positive", index_text(cx, size, NULL));
    }
    push_size(r, size, scalar_bool(cx, false));
    r->cursor = index_add_int(cx, r->cursor, 1);
}

static void read_rest(Reshaping *r)
{
    for (int64_t axis = r->cursor->constant; axis < r->input.rank; axis++)
        push_size(r, r->input.at[axis], scalar_bool(r->cx, false));
    r->cursor = index_int(r->cx, r->input.rank);
}

static void read_split(Reshaping *r, const Index *outer, const Index *inner)
{
    Context *cx = r->cx;
    require_axes_left(r, index_int(cx, 1));
    const Index *whole = size_at(cx, r->input, r->cursor);
    const Index *first = index_is(outer, CODE_INFER) ? index_div(cx, whole, inner) : outer;
    const Index *second = index_is(inner, CODE_INFER) ? index_div(cx, whole, outer) : inner;
    const Scalar *is_valid = scalar_and(cx, index_at_most(cx, index_int(cx, 0), index_min(cx, first, second)),
                                        index_equal(cx, index_mul(cx, first, second), whole));
    call_require(cx, r->call, is_valid, "newshape cannot split the size %s into %s and %s",
                 index_text(cx, whole, NULL), index_text(cx, outer, NULL), index_text(cx, inner, NULL));
    push_size(r, first, scalar_bool(cx, false));
    push_size(r, second, scalar_bool(cx, false));
    r->cursor = index_add_int(cx, r->cursor, 1);
}

/* Removes the sizes that the shapes have in common. */
static void cancel_sizes(Shape *a, Shape *b)
{
    for (int i = a->rank - 1; i >= 0; i--) {
        for (int j = 0; j < b->rank; j++) {
            if (a->at[i] == b->at[j]) {
                *a = indices_remove(*a, i);
                *b = indices_remove(*b, j);
                break;
            }
        }
    }
}

/* Common sizes cancel first, so that an empty batch leaves the inferred size as it is. */
static void infer_size(Reshaping *r)
{
    Context *cx = r->cx;
    Shape input = r->input;
    Shape given = r->result;
    cancel_sizes(&input, &given);
    const Index *inferred = index_div(cx, shape_count(cx, input), shape_count(cx, given));
    const Index *uses = index_int(cx, 0);
    for (int i = 0; i < r->result.rank; i++) {
        r->result.at[i] = index_select(cx, r->is_inferred[i], inferred, r->result.at[i]);
        uses = index_add(cx, uses, index_of_scalar(cx, r->is_inferred[i]));
    }
    call_require(cx, r->call, index_at_most(cx, uses, index_int(cx, 1)), "newshape has -1 more than once");
}

static Shape resolve_newshape(Context *cx, Call *call, Shape input, IndexList entries)
{
    Reshaping r = {.cx = cx, .call = call, .input = input, .cursor = index_int(cx, 0)};
    r.allows_zero = attr_bool(cx, call, "allowzero");
    for (int i = 0; i < entries.count; i++) {
        const Index *entry = entries.at[i];
        if (index_is(entry, CODE_COPY_REST) && index_is_constant(r.cursor)) {
            read_rest(&r);
        } else if (index_is(entry, CODE_SPLIT) && i + 2 < entries.count) {
            read_split(&r, entries.at[i + 1], entries.at[i + 2]);
            i += 2;
        } else if (index_is_constant(entry) || entry->reads_data) {
            read_entry(&r, entry);
        } else {
            read_symbolic_size(&r, entry);
        }
    }
    infer_size(&r);
    return r.result;
}

static void output_reshaped(Context *cx, Call *call, Shape shape)
{
    const Stage *data = call->inputs[0];
    const Scalar *fits = index_equal(cx, shape_count(cx, data->shape), shape_count(cx, shape));
    if (!scalar_is(fits, 1)) {
        bool is_shown = !shape_count(cx, shape)->reads_data;
        call_require(cx, call, fits, "%s and %s differ in their number of elements",
                     shape_text(cx, data->shape, NULL),
                     is_shown ? shape_text(cx, shape, NULL) : "the new shape");
    }
    call_output(cx, call, stage_reshape(cx, data, shape));
}

static void define_reshape(Context *cx, Call *call)
{
    IndexList entries = attr_offsets(cx, call, "newshape");
    output_reshaped(cx, call, resolve_newshape(cx, call, call->inputs[0]->shape, entries));
}

static void reverse_sizes(const Index **sizes, int count)
{
    for (int i = 0; i < count / 2; i++) {
        const Index *first = sizes[i];
        sizes[i] = sizes[count - 1 - i];
        sizes[count - 1 - i] = first;
    }
}

static void define_reverse_reshape(Context *cx, Call *call)
{
    IndexList entries = attr_offsets(cx, call, "newshape");
    Shape input = call->inputs[0]->shape;
    reverse_sizes(entries.at, entries.count);
    reverse_sizes(input.at, input.rank);
    Shape result = resolve_newshape(cx, call, input, entries);
    reverse_sizes(result.at, result.rank);
    output_reshaped(cx, call, result);
}

/* A place between axes, from 0 to rank, where None is the end. */
static int attr_boundary(Context *cx, const Call *call, const char *name, int low, int rank)
{
    if (!attr_is_set(cx, call, name))
        return rank;
    int64_t place = attr_int_within(cx, call, name, -rank, rank);
    place += place < 0 ? rank : 0;
    if (place < low)
        call_fail(cx, call, "%s lies before the beginning of its range", name);
    return (int)place;
}

static void define_reshape_like(Context *cx, Call *call)
{
    Shape own = call->inputs[0]->shape;
    Shape like = call->inputs[1]->shape;
    int own_begin = attr_boundary(cx, call, "lhs_begin", 0, own.rank);
    int own_end = attr_boundary(cx, call, "lhs_end", own_begin, own.rank);
    int like_begin = attr_boundary(cx, call, "rhs_begin", 0, like.rank);
    int like_end = attr_boundary(cx, call, "rhs_end", like_begin, like.rank);
    Shape head =
        indices_join(cx, indices_range(own, 0, own_begin), indices_range(like, like_begin, like_end));
    output_reshaped(cx, call, indices_join(cx, head, indices_range(own, own_end, own.rank)));
}

/* An axis that may be known only at run time, counted from the front. */
static const Index *dynamic_axis(Context *cx, Call *call, const Index *axis, int rank)
{
    if (index_is_constant(axis))
        return index_int(cx, call_axis(cx, call, "axis", axis->constant, rank));
    axis = index_from_end(cx, axis, index_int(cx, rank));
    call_require(cx, call, index_within(cx, axis, index_int(cx, rank)), "axis is outside rank %d", rank);
    return axis;
}

static Shape without_units(Context *cx, const Call *call, Shape shape)
{
    if (!shape_is_static(shape))
        call_fail(cx, call, "axis must be given, because the input has a dynamic size");
    for (int axis = shape.rank - 1; axis >= 0; axis--)
        if (index_is(shape.at[axis], 1))
            shape = indices_remove(shape, axis);
    return shape;
}

static Shape without_axes(Context *cx, Call *call, Shape shape, IndexList axes)
{
    if (axes.count > shape.rank)
        call_fail(cx, call, "axis has %d entries for a rank-%d input", axes.count, shape.rank);
    const Index *one = index_int(cx, 1);
    for (int i = 0; i < axes.count; i++) {
        axes.at[i] = dynamic_axis(cx, call, axes.at[i], shape.rank);
        call_require(cx, call, index_equal(cx, size_at(cx, shape, axes.at[i]), one),
                     "an axis to be dropped from %s does not have size 1", shape_text(cx, shape, NULL));
        for (int j = 0; j < i; j++)
            call_require(cx, call, scalar_not(cx, index_equal(cx, axes.at[i], axes.at[j])),
                         "axis names an axis twice");
    }
    /* Each step drops one axis, whose place has moved down by those dropped before it. */
    for (int i = 0; i < axes.count; i++) {
        const Index *place = axes.at[i];
        for (int j = 0; j < i; j++)
            place = index_sub(cx, place, index_of_scalar(cx, index_less(cx, axes.at[j], axes.at[i])));
        shape.rank--;
        for (int k = 0; k < shape.rank; k++)
            shape.at[k] =
                index_select(cx, index_less(cx, index_int(cx, k), place), shape.at[k], shape.at[k + 1]);
    }
    return shape;
}

static void define_squeeze(Context *cx, Call *call)
{
    const Stage *data = call->inputs[0];
    Shape shape = attr_is_set(cx, call, "axis")
                      ? without_axes(cx, call, data->shape, attr_sizes(cx, call, "axis"))
                      : without_units(cx, call, data->shape);
    call_output(cx, call, stage_reshape(cx, data, shape));
}

static void define_expand_dims(Context *cx, Call *call)
{
    const Stage *data = call->inputs[0];
    int rank = data->shape.rank;
    int added = (int)attr_int_within(cx, call, "num_newaxis", 0, RANK_LIMIT - rank);
    const Index *given = index_of_scalar(cx, attr_scalar(cx, call, "axis", DTYPE_INT64));
    const Index *axis = dynamic_axis(cx, call, given, rank + 1);
    Shape shape = {.rank = rank + added};
    for (int i = 0; i < shape.rank; i++) {
        shape.at[i] = index_int(cx, 1);
        if (i < rank)
            shape.at[i] =
                index_select(cx, index_less(cx, index_int(cx, i), axis), data->shape.at[i], shape.at[i]);
        if (i >= added)
            shape.at[i] = index_select(cx, index_at_most(cx, axis, index_int(cx, i - added)),
                                       data->shape.at[i - added], shape.at[i]);
    }
    call_output(cx, call, stage_reshape(cx, data, shape));
}

static void define_batch_flatten(Context *cx, Call *call)
{
    const Stage *data = call->inputs[0];
    require_least_rank(cx, call, data, 1);
    const Index *row = shape_count(cx, indices_remove(data->shape, 0));
    call_output(cx, call, stage_reshape(cx, data, INDICES(data->shape.at[0], row)));
}

#define RESHAPES (OP_IS_RESHAPE | OP_SEES_HALF)
#define NEWSHAPE_ATTRS ATTR_SPECS(REQUIRED("newshape"), DEFAULT_INT("allowzero", 0))

const OpDef reshape_ops[] = {
    ROW("reshape", INJECTIVE, 1, define_reshape, .flags = RESHAPES, .attrs = NEWSHAPE_ATTRS),
    DYNAMIC_ROW("reshape", INJECTIVE, 2, .flags = RESHAPES, .operand_attrs = {NULL, "newshape"}),
    ROW("contrib_reverse_reshape", INJECTIVE, 1, define_reverse_reshape, .flags = RESHAPES,
        .attrs = NEWSHAPE_ATTRS),
    ROW("reshape_like", INJECTIVE, 2, define_reshape_like, .flags = OP_SEES_HALF,
        .attrs = ATTR_SPECS(DEFAULT_INT("lhs_begin", 0), OPTIONAL("lhs_end"), DEFAULT_INT("rhs_begin", 0),
                            OPTIONAL("rhs_end"))),
    ROW("squeeze", INJECTIVE, 1, define_squeeze, .flags = RESHAPES, .attrs = ATTR_SPECS(OPTIONAL("axis"))),
    DYNAMIC_ROW("squeeze", INJECTIVE, 2, .flags = RESHAPES, .operand_attrs = {NULL, "axis"}),
    ROW("expand_dims", BROADCAST, 1, define_expand_dims, .flags = RESHAPES,
        .attrs = ATTR_SPECS(REQUIRED("axis"), DEFAULT_INT("num_newaxis", 1))),
    DYNAMIC_ROW("expand_dims", INJECTIVE, 2, .flags = OP_SEES_HALF, .operand_attrs = {NULL, "axis"}),
    ROW("nn.batch_flatten", INJECTIVE, 1, define_batch_flatten, .flags = RESHAPES),
    {0},
};
