/* Building stages, and finding what they read. */
#include "ir/stage.h"

#include "ir/substitute.h"

static Stage *stage_create(Context *cx, StageKind kind, DType dtype, Shape shape)
{
    Stage *stage = NEW(cx, Stage);
    stage->kind = kind;
    stage->id = ++cx->next_id;
    stage->dtype = dtype;
    stage->shape = shape;
    return stage;
}

Stage *stage_input(Context *cx, DType dtype, Shape shape)
{
    return stage_create(cx, STAGE_INPUT, dtype, shape);
}

Stage *map_begin(Context *cx, Shape shape)
{
    Stage *stage = stage_create(cx, STAGE_MAP, DTYPE_COUNT, shape);
    stage->axes = shape_axes(cx, shape);
    return stage;
}

const Stage *map_end(Context *cx, Stage *stage, const Scalar *value)
{
    (void)cx;
    stage->dtype = value->dtype;
    stage->value = value;
    stage->holds_subscripts = scalar_is_subscript(value);
    return stage;
}

Stage *update_begin(Context *cx, const Stage *source, Shape domain)
{
    Stage *stage = stage_create(cx, STAGE_UPDATE, source->dtype, source->shape);
    stage->source = source;
    stage->axes = shape_axes(cx, domain);
    return stage;
}

const Stage *update_end(Context *cx, Stage *stage, Indices target, const Scalar *when, const Scalar *value)
{
    if (value->dtype != stage->dtype)
        fail(cx, "a %s tensor is updated with %s values", dtypes[stage->dtype].name,
             dtypes[value->dtype].name);
    stage->target = target;
    stage->when = when;
    stage->value = value;
    return stage;
}

const Stage *stage_sort(Context *cx, const Stage *keys, bool descending)
{
    Stage *stage = stage_create(cx, STAGE_SORT, DTYPE_INT64, keys->shape);
    stage->source = keys;
    stage->descending = descending;
    stage->holds_subscripts = true;
    return stage;
}

const Stage *stage_fill(Context *cx, Shape shape, const Scalar *value)
{
    return map_end(cx, map_begin(cx, shape), value);
}

const Stage *stage_cast(Context *cx, DType dtype, const Stage *source)
{
    if (source->dtype == dtype)
        return source;
    Stage *out = map_begin(cx, source->shape);
    return map_end(cx, out, scalar_cast(cx, dtype, scalar_load(cx, source, out->axes)));
}

const Stage *stage_reshape(Context *cx, const Stage *source, Shape shape)
{
    if (indices_equal(source->shape, shape))
        return source;
    /* Sizes that both shapes start or end with keep their subscripts. With dynamic sizes, no rule would
     * recover them from a flat offset. */
    Shape from = source->shape;
    int shared = from.rank < shape.rank ? from.rank : shape.rank;
    int head = 0;
    int tail = 0;
    while (head < shared && from.at[head] == shape.at[head])
        head++;
    while (head + tail < shared && from.at[from.rank - 1 - tail] == shape.at[shape.rank - 1 - tail])
        tail++;

    Stage *out = map_begin(cx, shape);
    int end = shape.rank - tail;
    const Index *offset =
        shape_flatten(cx, indices_range(shape, head, end), indices_range(out->axes, head, end));
    Indices middle = shape_unflatten(cx, indices_range(from, head, from.rank - tail), offset);
    Indices position = indices_join(cx, indices_range(out->axes, 0, head), middle);
    position = indices_join(cx, position, indices_range(out->axes, end, shape.rank));
    return map_end(cx, out, scalar_load(cx, source, position));
}

const Stage *stage_transpose(Context *cx, const Stage *source, const int *order)
{
    Shape shape = {.rank = source->shape.rank};
    bool moves = false;
    for (int i = 0; i < shape.rank; i++) {
        shape.at[i] = source->shape.at[order[i]];
        moves |= order[i] != i;
    }
    if (!moves)
        return source;
    Stage *out = map_begin(cx, shape);
    Indices position = {.rank = shape.rank};
    for (int i = 0; i < shape.rank; i++)
        position.at[order[i]] = out->axes.at[i];
    return map_end(cx, out, scalar_load(cx, source, position));
}

const Stage *stage_move_axis(Context *cx, const Stage *source, int from, int to)
{
    int order[RANK_LIMIT] = {0};
    for (int i = 0, next = 0; i < source->shape.rank; i++) {
        next += next == from;
        order[i] = i == to ? from : next++;
    }
    return stage_transpose(cx, source, order);
}

const Scalar *scalar_load_broadcast(Context *cx, const Stage *source, Shape shape, Indices position)
{
    int skipped = shape.rank - source->shape.rank;
    Indices own = indices_range(position, skipped, shape.rank);
    for (int i = 0; i < own.rank; i++) {
        const Index *size = source->shape.at[i];
        if (size == shape.at[skipped + i] || size->low > 1)
            continue;
        /* A dynamic size may turn out to be 1, so its step is 0 or 1. */
        const Index *step = index_clamp(cx, index_add_int(cx, size, -1), index_int(cx, 0), index_int(cx, 1));
        own.at[i] = index_mul(cx, own.at[i], step);
    }
    return scalar_load(cx, source, own);
}

const Scalar *stage_value_at(Context *cx, const Stage *map, Indices position)
{
    Substitution s = {.cx = cx};
    substitution_bind_axes(&s, map->axes, position);
    return substitute_scalar(&s, map->value);
}

ScalarList stage_scalars(Context *cx, const Stage *stage)
{
    Map seen = {0};
    ScalarList found = {0};
    for (int i = 0; i < stage->shape.rank; i++)
        index_collect(cx, stage->shape.at[i], &seen, &found);
    for (int i = 0; stage->kind == STAGE_UPDATE && i < stage->axes.rank; i++)
        if (!index_is_constant(stage->axes.at[i]))
            index_collect(cx, index_extent(stage->axes.at[i]), &seen, &found);
    if (stage->when)
        scalar_collect(cx, stage->when, &seen, &found);
    for (int i = 0; i < stage->target.rank; i++)
        index_collect(cx, stage->target.at[i], &seen, &found);
    if (stage->value)
        scalar_collect(cx, stage->value, &seen, &found);
    return found;
}

StageList stage_reads(Context *cx, const Stage *stage)
{
    StageList reads = {0};
    if (stage->source)
        list_push(cx, &reads, stage->source);
    ScalarList scalars = stage_scalars(cx, stage);
    for (int i = 0; i < scalars.count; i++)
        if (scalars.at[i]->kind == SCALAR_LOAD && scalars.at[i]->stage != stage)
            list_push(cx, &reads, scalars.at[i]->stage);
    return reads;
}

StageList stages_ordered_by(Context *cx, StageList roots, StageList (*reads)(Context *cx, const Stage *stage))
{
    typedef struct Visit {
        const Stage *stage;
        StageList reads;
        int next;
    } Visit;
    LIST(Visit) stack = {0};
    Map seen = {0};
    StageList order = {0};
    list_push(cx, &stack, (Visit){.reads = roots});
    while (stack.count) {
        Visit *top = &stack.at[stack.count - 1];
        if (top->next == top->reads.count) {
            if (top->stage)
                list_push(cx, &order, top->stage);
            stack.count--;
            continue;
        }
        const Stage *stage = top->reads.at[top->next++];
        if (!map_get(&seen, stage)) {
            map_put(cx, &seen, stage, stage);
            list_push(cx, &stack, (Visit){.stage = stage, .reads = reads(cx, stage)});
        }
    }
    return order;
}

StageList stages_in_order(Context *cx, StageList roots)
{
    return stages_ordered_by(cx, roots, stage_reads);
}
