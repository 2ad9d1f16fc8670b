/* Lists of indices: shapes, and positions in them. */
#include "ir/interned.h"

void indices_push(Context *cx, Indices *indices, const Index *index)
{
    if (indices->rank == RANK_LIMIT)
        fail(cx, "a tensor has more than %d axes, which is the limit", RANK_LIMIT);
    indices->at[indices->rank++] = index;
}

Indices indices_insert(Context *cx, Indices indices, int axis, const Index *index)
{
    indices_push(cx, &indices, index);
    for (int i = indices.rank - 1; i > axis; i--)
        indices.at[i] = indices.at[i - 1];
    indices.at[axis] = index;
    return indices;
}

Indices indices_remove(Indices indices, int axis)
{
    indices.rank--;
    for (int i = axis; i < indices.rank; i++)
        indices.at[i] = indices.at[i + 1];
    return indices;
}

Indices indices_range(Indices indices, int first, int end)
{
    Indices range = {0};
    for (int i = first; i < end; i++)
        range.at[range.rank++] = indices.at[i];
    return range;
}

Indices indices_join(Context *cx, Indices a, Indices b)
{
    for (int i = 0; i < b.rank; i++)
        indices_push(cx, &a, b.at[i]);
    return a;
}

bool indices_equal(Indices a, Indices b)
{
    for (int i = 0; i < a.rank && i < b.rank; i++)
        if (a.at[i] != b.at[i])
            return false;
    return a.rank == b.rank;
}

Shape shape_of_tensor(Context *cx, const Tensor *tensor)
{
    Shape shape = {.rank = tensor->rank};
    for (int i = 0; i < shape.rank; i++)
        shape.at[i] = index_int(cx, tensor->shape[i]);
    return shape;
}

bool shape_is_static(Shape shape)
{
    for (int i = 0; i < shape.rank; i++)
        if (!index_is_constant(shape.at[i]))
            return false;
    return true;
}

const Index *shape_count(Context *cx, Shape shape)
{
    const Index *count = index_int(cx, 1);
    for (int i = 0; i < shape.rank; i++)
        count = index_mul(cx, count, shape.at[i]);
    return count;
}

Indices shape_axes(Context *cx, Shape shape)
{
    Indices axes = {.rank = shape.rank};
    for (int i = 0; i < shape.rank; i++)
        axes.at[i] = index_is(shape.at[i], 1) ? index_int(cx, 0) : index_axis(cx, shape.at[i]);
    return axes;
}

const Index *shape_flatten(Context *cx, Shape shape, Indices position)
{
    const Index *offset = index_int(cx, 0);
    for (int i = 0; i < shape.rank; i++)
        offset = index_add(cx, index_mul(cx, offset, shape.at[i]), position.at[i]);
    return index_recombine(cx, offset);
}

Indices shape_unflatten(Context *cx, Shape shape, const Index *offset)
{
    int outermost = 0;
    while (outermost < shape.rank - 1 && index_is(shape.at[outermost], 1))
        outermost++;
    Indices position = {.rank = shape.rank};
    for (int i = shape.rank - 1; i >= 0; i--) {
        position.at[i] = i == outermost ? offset : index_mod(cx, offset, shape.at[i]);
        if (i > outermost)
            offset = index_div(cx, offset, shape.at[i]);
    }
    return position;
}
