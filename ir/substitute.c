/* Rebuilding expressions through their builders, so that what a substitution makes simpler is simplified. */
#include "ir/substitute.h"

#include "ir/interned.h"
#include "ir/stage.h"

enum { TWO_CHAINS = 8 };

void substitution_bind(Substitution *s, const Index *variable, const Index *value)
{
    map_put(s->cx, &s->done, index_atom(variable), value);
}

void substitution_bind_axes(Substitution *s, Indices axes, Indices values)
{
    for (int i = 0; i < axes.rank; i++)
        if (!index_is_constant(axes.at[i]))
            substitution_bind(s, axes.at[i], values.at[i]);
}

void substitution_replace(Substitution *s, const Scalar *old, const Scalar *replacement)
{
    map_put(s->cx, &s->done, old, replacement);
}

static const Index *rebuild_atom(Substitution *s, const Atom *atom)
{
    if (atom->kind == ATOM_SIZE)
        return atom->alone;
    if (atom->kind == ATOM_VALUE) {
        const Scalar *value = substitute_scalar(s, atom->value);
        return value == atom->value ? atom->alone : index_of_scalar(s->cx, value);
    }
    const Index *left = substitute_index(s, atom->left);
    if (atom->kind == ATOM_AXIS)
        return left == atom->left ? atom->alone : index_axis(s->cx, left);
    const Index *right = substitute_index(s, atom->right);
    return left == atom->left && right == atom->right ? atom->alone
                                                      : index_combine(s->cx, atom->kind, left, right);
}

static const Index *substitute_atom(Substitution *s, const Atom *atom)
{
    const Index *result = map_get(&s->done, atom);
    if (!result) {
        result = rebuild_atom(s, atom);
        map_put(s->cx, &s->done, atom, result);
    }
    return result;
}

const Index *substitute_index(Substitution *s, const Index *index)
{
    if (index_is_constant(index))
        return index;
    if (index_atom(index))
        return substitute_atom(s, index_atom(index));
    const Index *sum = index_int(s->cx, index->constant);
    for (int i = 0; i < index->term_count; i++) {
        const Product *product = index->terms[i].product;
        const Index *term = substitute_atom(s, product->at[0]);
        for (int j = 1; j < product->count; j++)
            term = index_mul(s->cx, term, substitute_atom(s, product->at[j]));
        sum = index_add(s->cx, sum, index_mul_int(s->cx, term, index->terms[i].factor));
    }
    return sum == index ? index : index_recombine(s->cx, sum);
}

Indices substitute_indices(Substitution *s, Indices indices)
{
    for (int i = 0; i < indices.rank; i++)
        indices.at[i] = substitute_index(s, indices.at[i]);
    return indices;
}

static const Scalar *rebuild_choice(Substitution *s, const Scalar *scalar)
{
    /* The side not taken is left alone: its subscripts may now be nonsense. */
    const Scalar *condition = substitute_scalar(s, scalar->operands[0]);
    if (condition->kind == SCALAR_CONSTANT)
        return substitute_scalar(s, scalar->operands[condition->constant.integer ? 1 : 2]);
    const Scalar *a = substitute_scalar(s, scalar->operands[1]);
    const Scalar *b = substitute_scalar(s, scalar->operands[2]);
    return (scalar->kind == SCALAR_GUARD ? scalar_guard : scalar_select)(s->cx, condition, a, b);
}

static const Scalar *rebuild_load(Substitution *s, const Scalar *load)
{
    Indices position = substitute_indices(s, *load->position);
    return s->load ? s->load(s, load->stage, position) : scalar_load(s->cx, load->stage, position);
}

static const Scalar *rebuild_reduction(Substitution *s, const Scalar *reduction)
{
    Indices axes = substitute_indices(s, *reduction->position);
    return scalar_reduce(s->cx, reduction->operation, axes, substitute_scalar(s, reduction->operands[0]));
}

static const Scalar *rebuild_scalar(Substitution *s, const Scalar *scalar)
{
    const Scalar *operands[3] = {0};
    switch (scalar->kind) {
    case SCALAR_CONSTANT:
        return scalar;
    case SCALAR_INDEX:
        return scalar_index(s->cx, substitute_index(s, scalar->index));
    case SCALAR_LOAD:
        return rebuild_load(s, scalar);
    case SCALAR_CAST:
        return scalar_cast(s->cx, scalar->dtype, substitute_scalar(s, scalar->operands[0]));
    case SCALAR_REINTERPRET:
        return scalar_reinterpret(s->cx, scalar->dtype, substitute_scalar(s, scalar->operands[0]));
    case SCALAR_SELECT:
    case SCALAR_GUARD:
        return rebuild_choice(s, scalar);
    case SCALAR_REDUCE:
        return rebuild_reduction(s, scalar);
    case SCALAR_OPERATION:
        break;
    }
    for (int i = 0; i < scalar->operand_count; i++)
        operands[i] = substitute_scalar(s, scalar->operands[i]);
    return scalar_apply(s->cx, scalar->operation, operands);
}

const Scalar *substitute_scalar(Substitution *s, const Scalar *scalar)
{
    const Scalar *result = map_get(&s->done, scalar);
    if (!result) {
        result = rebuild_scalar(s, scalar);
        map_put(s->cx, &s->done, scalar, result);
    }
    return result;
}

const Scalar *scalar_unrolled(Context *cx, const Scalar *reduction, int64_t term_limit)
{
    Shape extents = *reduction->position;
    int64_t count = 1;
    for (int i = 0; i < extents.rank; i++) {
        extents.at[i] = index_extent(extents.at[i]);
        if (!index_is_constant(extents.at[i]) || extents.at[i]->constant > term_limit / count)
            return NULL;
        count *= extents.at[i]->constant;
    }
    /* A long one makes two chains, which a processor can run side by side. */
    const Scalar *chains[2] = {0};
    for (int64_t i = 0; i < count; i++) {
        Substitution s = {.cx = cx};
        substitution_bind_axes(&s, *reduction->position, shape_unflatten(cx, extents, index_int(cx, i)));
        const Scalar *term = substitute_scalar(&s, reduction->operands[0]);
        const Scalar **chain = &chains[count >= TWO_CHAINS && 2 * i >= count];
        *chain = *chain ? scalar_binary(cx, reduction->operation, *chain, term) : term;
    }
    return chains[1] ? scalar_binary(cx, reduction->operation, chains[0], chains[1]) : chains[0];
}

void index_collect(Context *cx, const Index *index, Map *seen, ScalarList *found)
{
    for (int i = 0; i < index->term_count; i++) {
        const Product *product = index->terms[i].product;
        for (int j = 0; j < product->count; j++) {
            const Atom *atom = product->at[j];
            if (atom->kind <= ATOM_AXIS && !atom->reads_data)
                continue;
            if (map_get(seen, atom))
                continue;
            map_put(cx, seen, atom, atom);
            if (atom->value) {
                scalar_collect(cx, atom->value, seen, found);
            } else {
                index_collect(cx, atom->left, seen, found);
                index_collect(cx, atom->right, seen, found);
            }
        }
    }
}

void scalar_collect(Context *cx, const Scalar *scalar, Map *seen, ScalarList *found)
{
    if (map_get(seen, scalar))
        return;
    map_put(cx, seen, scalar, scalar);
    if (scalar->index)
        index_collect(cx, scalar->index, seen, found);
    for (int i = 0; scalar->position && i < scalar->position->rank; i++) {
        const Index *index = scalar->position->at[i];
        index_collect(cx, scalar->kind == SCALAR_REDUCE ? index_extent(index) : index, seen, found);
    }
    for (int i = 0; i < scalar->operand_count; i++)
        scalar_collect(cx, scalar->operands[i], seen, found);
    list_push(cx, found, scalar);
}
