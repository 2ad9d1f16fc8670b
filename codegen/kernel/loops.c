/* Splitting and joining axes. */
#include "codegen/kernel/loops.h"

enum { AXIS_LIMIT = 24, SEARCH_DEPTH = 8 };

/* Whether the axis's own extent, or that of another, ties it to its place. */
static bool is_entangled(Context *cx, const Nest *nest, const Index *axis)
{
    IndexList axes = nest_all_axes(cx, nest);
    for (int i = 0; i < axes.count; i++)
        if (variables_have(index_extent(axes.at[i])->variables, axis))
            return true;
    return index_extent(axis)->variables->has_axes || index_extent(axis)->reads_data;
}

/* How many steps of the axis make one step of a quotient in the index, if that cuts the axis evenly. */
static const Index *find_period(Context *cx, const Index *index, const Index *axis, int depth)
{
    for (int i = 0; depth > 0 && i < index->term_count; i++)
        for (int j = 0; j < index->terms[i].product->count; j++) {
            const Atom *atom = index->terms[i].product->at[j];
            if (!atom->right || !variables_have(atom->variables, axis))
                continue;
            const Index *step = index_step(cx, atom->left, axis);
            bool divides = atom->kind == ATOM_FLOORDIV || atom->kind == ATOM_FLOORMOD;
            const Index *period = divides && step ? index_exact_quotient(cx, atom->right, step) : NULL;
            if (period && period->low >= 0 && !index_is(period, 1) && period != index_extent(axis) &&
                !period->variables->has_axes && !period->reads_data &&
                index_exact_quotient(cx, index_extent(axis), period))
                return period;
            period = find_period(cx, atom->left, axis, depth - 1);
            if (period)
                return period;
        }
    return NULL;
}

static Nest *split_one_digit(Context *cx, Nest *nest)
{
    IndexList indices = nest_indices(cx, nest);
    for (int i = 0; i < nest->axes.count + nest->summed.count; i++) {
        const Index *axis = i < nest->axes.count ? nest->axes.at[i] : nest->summed.at[i - nest->axes.count];
        for (int j = 0; j < indices.count; j++) {
            const Index *period = find_period(cx, indices.at[j], axis, SEARCH_DEPTH);
            if (!period || is_entangled(cx, nest, axis))
                continue;
            Shape shape = INDICES(index_exact_quotient(cx, index_extent(axis), period), period);
            Indices digits = shape_axes(cx, shape);
            return nest_rebind(cx, nest, axis, shape_flatten(cx, shape, digits), digits);
        }
    }
    return NULL;
}

Nest *nest_split_digits(Context *cx, Nest *nest)
{
    for (Nest *split;
         nest->axes.count + nest->summed.count < AXIS_LIMIT && (split = split_one_digit(cx, nest));)
        nest = split;
    return nest;
}

/* Whether the index depends on two axes only through outer * extent(inner) + inner. */
static bool moves_as_one(Context *cx, const Index *index, const Index *outer, const Index *inner, int depth)
{
    const Index *affine = index;
    for (int i = 0; i < index->term_count; i++) {
        const Product *product = index->terms[i].product;
        for (int j = 0; j < product->count; j++) {
            const Atom *atom = product->at[j];
            if (atom->kind == ATOM_AXIS ||
                !(variables_have(atom->variables, outer) || variables_have(atom->variables, inner)))
                continue;
            /* The indices inside a value are checked in their own right. */
            if (atom->right && !(depth > 0 && moves_as_one(cx, atom->left, outer, inner, depth - 1) &&
                                 moves_as_one(cx, atom->right, outer, inner, depth - 1)))
                return false;
            if (index_exact_quotient(cx, index_of_term(cx, index->terms[i]), outer) ||
                index_exact_quotient(cx, index_of_term(cx, index->terms[i]), inner))
                return false;
            affine = index_sub(cx, affine, index_of_term(cx, index->terms[i]));
            break;
        }
    }
    const Index *long_step = index_step(cx, affine, outer);
    const Index *short_step = index_step(cx, affine, inner);
    return long_step && short_step && !variables_have(short_step->variables, outer) &&
           long_step == index_mul(cx, short_step, index_extent(inner));
}

static Nest *join_pair(Context *cx, Nest *nest, IndexList indices, const Index *outer, const Index *inner)
{
    for (int i = 0; i < indices.count; i++)
        if (!moves_as_one(cx, indices.at[i], outer, inner, SEARCH_DEPTH))
            return NULL;
    /* Two negative extents would make a positive one. */
    const Index *zero = index_int(cx, 0);
    if (is_entangled(cx, nest, outer) || is_entangled(cx, nest, inner) ||
        !(index_proves_at_most(cx, zero, index_extent(outer)) ||
          index_proves_at_most(cx, zero, index_extent(inner))))
        return NULL;

    const Index *joined = index_axis(cx, index_mul(cx, index_extent(outer), index_extent(inner)));
    Substitution s = {.cx = cx};
    substitution_bind_axes(&s, INDICES(outer, inner), INDICES(zero, joined));
    Nest *copy = nest_substitute(&s, nest);
    IndexList *axes = axes_have(nest->axes, outer) ? &copy->axes : &copy->summed;
    *axes = axes_replace(cx, axes_replace(cx, *axes, outer, (Indices){0}), inner, INDICES(joined));
    return copy;
}

static Nest *join_one_pair(Context *cx, Nest *nest)
{
    IndexList indices = nest_indices(cx, nest);
    Nest *joined = NULL;
    for (int i = nest->axes.count - 1; i > 0 && !joined; i--)
        joined = join_pair(cx, nest, indices, nest->axes.at[i - 1], nest->axes.at[i]);
    /* A reduction may take its axes in any order. */
    for (int i = 0; i < nest->summed.count && !joined; i++)
        for (int j = 0; j < nest->summed.count && !joined; j++)
            joined = i == j ? NULL : join_pair(cx, nest, indices, nest->summed.at[i], nest->summed.at[j]);
    return joined;
}

Nest *nest_simplify_axes(Context *cx, Nest *nest)
{
    nest = nest_split_digits(cx, nest);
    for (Nest *joined; (joined = join_one_pair(cx, nest));)
        nest = joined;
    return nest;
}

Nest *nest_open_reduction(Context *cx, Nest *nest)
{
    Store store = nest->stores.at[0];
    if (nest->ordered || nest->stores.count > 1 || nest->summed.count || store.value->kind != SCALAR_REDUCE)
        return nest;
    Nest *open = nest_create(
        cx, nest->axes,
        (Store){store.buffer, store.offset, store.value->operands[0], true, store.value->operation});
    open->summed = axes_of(cx, *store.value->position);
    return open;
}

Nest *nest_close_reduction(Context *cx, Nest *nest)
{
    if (nest->summed.count == 0 && !nest->stores.at[0].totals)
        return nest;
    Store store = nest->stores.at[0];
    for (int end = nest->summed.count; end > 0; end -= RANK_LIMIT) {
        Indices axes = {0};
        for (int i = end > RANK_LIMIT ? end - RANK_LIMIT : 0; i < end; i++)
            indices_push(cx, &axes, nest->summed.at[i]);
        store.value = scalar_reduce(cx, store.operation, axes, store.value);
    }
    store.totals = false;
    return nest_create(cx, nest->axes, store);
}
