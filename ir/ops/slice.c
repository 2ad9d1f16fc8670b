/* Operators that cut regular parts out of a tensor. */
#include "ir/ops/define.h"
#include "ir/ops/tables.h"
#include "ir/text.h"

enum { SECTION_LIMIT = 1 << 16 };

/* Along one axis: count elements, from first on, step apart. */
typedef struct Range {
    const Index *first, *step, *count;
} Range;

/* Keeps arithmetic on bounds such as 2^63 - 1 from overflowing. */
static const Index *moderate(Context *cx, const Index *bound)
{
    if (!index_is_constant(bound) && !bound->reads_data)
        return bound;
    return index_clamp(cx, bound, index_int(cx, -ELEMENT_LIMIT - 1), index_int(cx, ELEMENT_LIMIT));
}

/* A bound as a subscript in [low, size + low]. Exporters write an open end as the extreme of int32 or int64.
 */
static const Index *resolve_bound(Context *cx, const Index *bound, const Index *size, const Index *low)
{
    const Index *high = index_add(cx, size, low);
    if (index_is_constant(bound) && !index_is_constant(size)) {
        if (bound->constant >= INT32_MAX)
            return high;
        if (bound->constant <= -INT32_MAX)
            return low;
    }
    return index_clamp(cx, index_from_end(cx, moderate(cx, bound), size), low, high);
}

/* A bound that is NULL is open. */
static Range range_between(Context *cx, Call *call, const Index *size, const Index *begin, const Index *end,
                           const Index *step)
{
    const Index *zero = index_int(cx, 0);
    call_require(cx, call, scalar_not(cx, index_equal(cx, step, zero)), "a stride is 0");
    const Scalar *is_backward = index_less(cx, step, zero);
    const Index *low = index_select(cx, is_backward, index_int(cx, -1), zero);
    const Index *high = index_add(cx, size, low);
    const Index *first =
        begin ? resolve_bound(cx, begin, size, low) : index_select(cx, is_backward, high, low);
    if (begin && attr_bool(cx, call, "start_inside"))
        first = index_min(cx, index_max(cx, first, zero), high);
    const Index *stop = end ? resolve_bound(cx, end, size, low) : index_select(cx, is_backward, low, high);
    const Index *distance =
        index_select(cx, is_backward, index_sub(cx, first, stop), index_sub(cx, stop, first));
    const Index *pace = index_select(cx, is_backward, index_sub(cx, zero, step), step);
    return (Range){first, step, index_ceil_div(cx, index_max(cx, distance, zero), pace)};
}

/* A length that is negative or NULL reaches to the end. */
static Range range_of_length(Context *cx, const Index *size, const Index *begin, const Index *length)
{
    const Index *zero = index_int(cx, 0);
    const Index *first = begin ? resolve_bound(cx, begin, size, zero) : zero;
    const Index *count = index_sub(cx, size, first);
    if (length)
        count =
            index_select(cx, index_less(cx, length, zero), count, index_min(cx, moderate(cx, length), count));
    return (Range){first, index_int(cx, 1), count};
}

static const Index *entry_or_null(IndexList list, int i)
{
    return i < list.count ? list.at[i] : NULL;
}

/* The axes that the attribute names, or if it is None the first count. */
static AxisList sliced_axes(Context *cx, const Call *call, int count)
{
    AxisList axes = attr_axes(cx, call, "axes", call->inputs[0]->shape.rank);
    if (!attr_is_set(cx, call, "axes"))
        for (; axes.count < count; axes.count++)
            axes.at[axes.count] = axes.count;
    return axes;
}

static void output_ranges(Context *cx, Call *call, AxisList axes, const Range *ranges)
{
    const Stage *data = call->inputs[0];
    Shape shape = data->shape;
    for (int i = 0; i < axes.count; i++)
        shape.at[axes.at[i]] = ranges[i].count;
    Stage *out = map_begin(cx, shape);
    Indices position = out->axes;
    for (int i = 0; i < axes.count; i++) {
        const Index *offset = index_mul(cx, position.at[axes.at[i]], ranges[i].step);
        position.at[axes.at[i]] = index_add(cx, ranges[i].first, offset);
    }
    call_output_map(cx, call, out, scalar_load(cx, data, position));
}

static void define_strided_slice(Context *cx, Call *call)
{
    Shape shape = call->inputs[0]->shape;
    IndexList begins = attr_sizes(cx, call, "begin");
    IndexList ends = attr_sizes(cx, call, "end");
    IndexList strides = attr_sizes(cx, call, "strides");
    bool has_lengths = attr_choice(cx, call, "slice_mode", CHOICES("end", "size")) == 1;
    AxisList axes = sliced_axes(cx, call, shape.rank);
    if (begins.count > axes.count || ends.count > axes.count ||
        (strides.count > axes.count && strides.count > 1))
        call_fail(cx, call, "begin, end or strides has more entries than there are axes to slice, %d",
                  axes.count);

    Range ranges[RANK_LIMIT];
    for (int i = 0; i < axes.count; i++) {
        const Index *size = shape.at[axes.at[i]];
        const Index *begin = entry_or_null(begins, i);
        const Index *end = entry_or_null(ends, i);
        const Index *step = i < strides.count ? moderate(cx, strides.at[i]) : index_int(cx, 1);
        ranges[i] = has_lengths ? range_of_length(cx, size, begin, end)
                                : range_between(cx, call, size, begin, end, step);
    }
    output_ranges(cx, call, axes, ranges);
}

static void define_slice_like(Context *cx, Call *call)
{
    Shape own = call->inputs[0]->shape;
    Shape like = call->inputs[1]->shape;
    AxisList axes = sliced_axes(cx, call, own.rank < like.rank ? own.rank : like.rank);
    Range ranges[RANK_LIMIT];
    for (int i = 0; i < axes.count; i++) {
        int axis = call_axis(cx, call, "axes", axes.at[i], like.rank);
        call_require(cx, call, index_at_most(cx, like.at[axis], own.at[axis]),
                     "the second operand is larger than the first along axis %d", axis);
        ranges[i] = (Range){index_int(cx, 0), index_int(cx, 1), like.at[axis]};
    }
    output_ranges(cx, call, axes, ranges);
}

static IndexList equal_cuts(Context *cx, Call *call, const Index *size)
{
    int64_t sections = attr_int_within(cx, call, "indices_or_sections", 1, SECTION_LIMIT);
    const Index *each = call_divide_size(cx, call, size, sections);
    IndexList cuts = {0};
    for (int64_t i = 1; i <= sections; i++)
        list_push(cx, &cuts, index_mul_int(cx, each, i));
    return cuts;
}

static void define_split(Context *cx, Call *call)
{
    const Stage *data = call->inputs[0];
    int axis = attr_axis(cx, call, "axis", data->shape.rank);
    const Index *size = data->shape.at[axis];
    IndexList ends = {0};
    if (attr_get(cx, call, "indices_or_sections")->kind == ATTR_LIST) {
        ends = attr_offsets(cx, call, "indices_or_sections");
        list_push(cx, &ends, size);
    } else {
        ends = equal_cuts(cx, call, size);
    }
    const char *limit = index_text(cx, size, NULL);
    const Index *first = index_int(cx, 0);
    for (int i = 0; i < ends.count; i++) {
        call_require(cx, call, index_at_most(cx, first, ends.at[i]), "the cut points must rise from 0 to %s",
                     limit);
        call_output(cx, call, stage_narrow(cx, data, axis, first, index_sub(cx, ends.at[i], first)));
        first = ends.at[i];
    }
}

const OpDef slice_ops[] = {
    ROW("strided_slice", INJECTIVE, 1, define_strided_slice, .flags = OP_SEES_HALF,
        .attrs =
            ATTR_SPECS(REQUIRED("begin"), REQUIRED("end"), OPTIONAL("strides"),
                       DEFAULT_TEXT("slice_mode", "end"), OPTIONAL("axes"), DEFAULT_INT("start_inside", 0))),
    DYNAMIC_ROW("strided_slice", INJECTIVE, 4, .flags = OP_SEES_HALF,
                .operand_attrs = {NULL, "begin", "end", "strides"}),
    ROW("slice_like", INJECTIVE, 2, define_slice_like, .flags = OP_SEES_HALF,
        .attrs = ATTR_SPECS(OPTIONAL("axes"))),
    ROW("split", INJECTIVE, 1, define_split, .flags = OP_SEES_HALF | OP_GIVES_TUPLE,
        .attrs = ATTR_SPECS(REQUIRED("indices_or_sections"), DEFAULT_INT("axis", 0))),
    {0},
};
