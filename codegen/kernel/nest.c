/* Making, copying and inspecting nests. */
#include "codegen/kernel/nest.h"

#include <math.h>

enum { TYPICAL_SIZE = 128, ESTIMATE_DEPTH = 6 };

const Scalar *buffer_load(Context *cx, const Buffer *buffer, const Index *offset)
{
    return scalar_load(cx, &buffer->stage, INDICES(offset));
}

Buffer *load_buffer(const Scalar *load)
{
    return (Buffer *)load->stage;
}

const Index *load_offset(const Scalar *load)
{
    return load->position->at[0];
}

bool scalar_reads(Context *cx, const Scalar *scalar, const Buffer *buffer, const Index *spared)
{
    ScalarList parts = {0};
    scalar_collect(cx, scalar, &(Map){0}, &parts);
    for (int i = 0; i < parts.count; i++)
        if (parts.at[i]->kind == SCALAR_LOAD && load_buffer(parts.at[i]) == buffer &&
            load_offset(parts.at[i]) != spared)
            return true;
    return false;
}

bool index_is_lookup(const Index *index)
{
    const Atom *atom = index_atom(index);
    return atom && atom->kind == ATOM_VALUE && atom->value->kind == SCALAR_LOAD &&
           !load_offset(atom->value)->reads_data;
}

IndexList axes_of(Context *cx, Indices axes)
{
    IndexList list = {0};
    for (int i = 0; i < axes.rank; i++)
        if (!index_is_constant(axes.at[i]))
            list_push(cx, &list, axes.at[i]);
    return list;
}

const Index *axes_offset(Context *cx, IndexList axes)
{
    const Index *offset = index_int(cx, 0);
    for (int i = 0; i < axes.count; i++)
        offset = index_add(cx, index_mul(cx, offset, index_extent(axes.at[i])), axes.at[i]);
    return offset;
}

const Index *axes_count(Context *cx, IndexList axes)
{
    const Index *count = index_int(cx, 1);
    for (int i = 0; i < axes.count; i++)
        count = index_mul(cx, count, index_extent(axes.at[i]));
    return count;
}

IndexList axes_replace(Context *cx, IndexList axes, const Index *old, Indices replacements)
{
    IndexList list = {0};
    for (int i = 0; i < axes.count; i++) {
        for (int j = 0; axes.at[i] == old && j < replacements.rank; j++)
            if (!index_is_constant(replacements.at[j]))
                list_push(cx, &list, replacements.at[j]);
        if (axes.at[i] != old)
            list_push(cx, &list, axes.at[i]);
    }
    return list;
}

bool axes_have(IndexList axes, const Index *axis)
{
    for (int i = 0; i < axes.count; i++)
        if (axes.at[i] == axis)
            return true;
    return false;
}

Nest *nest_create(Context *cx, IndexList axes, Store store)
{
    Nest *nest = NEW(cx, Nest);
    nest->axes = axes;
    list_push(cx, &nest->stores, store);
    return nest;
}

Nest *nest_substitute(Substitution *s, const Nest *nest)
{
    Nest *copy = NEW(s->cx, Nest);
    *copy = (Nest){.axes = nest->axes, .summed = nest->summed, .ordered = nest->ordered};
    copy->when = nest->when ? substitute_scalar(s, nest->when) : NULL;
    for (int i = 0; i < nest->stores.count; i++) {
        Store store = nest->stores.at[i];
        store.offset = substitute_index(s, store.offset);
        store.value = substitute_scalar(s, store.value);
        list_push(s->cx, &copy->stores, store);
    }
    return copy;
}

Nest *nest_rebind(Context *cx, const Nest *nest, const Index *axis, const Index *value, Indices replacements)
{
    Substitution s = {.cx = cx};
    substitution_bind(&s, axis, value);
    Nest *copy = nest_substitute(&s, nest);
    copy->axes = axes_replace(cx, nest->axes, axis, replacements);
    copy->summed = axes_replace(cx, nest->summed, axis, replacements);
    return copy;
}

static const Index *rebased(Context *cx, const Map *starts, const void *buffer, const Index *offset)
{
    const Index *start = map_get(starts, buffer);
    return start ? index_sub(cx, offset, start) : offset;
}

static const Scalar *rebase_load(Substitution *s, const Stage *stage, Indices position)
{
    return scalar_load(s->cx, stage, INDICES(rebased(s->cx, s->state, stage, position.at[0])));
}

Nest *nest_rebase(Context *cx, const Nest *nest, Map *starts)
{
    Nest *copy = nest_substitute(&(Substitution){.cx = cx, .load = rebase_load, .state = starts}, nest);
    for (int i = 0; i < copy->stores.count; i++)
        copy->stores.at[i].offset = rebased(cx, starts, copy->stores.at[i].buffer, copy->stores.at[i].offset);
    return copy;
}

ScalarList nest_scalars(Context *cx, const Nest *nest)
{
    Map seen = {0};
    ScalarList found = {0};
    for (int i = 0; i < nest->axes.count + nest->summed.count; i++) {
        const Index *axis = i < nest->axes.count ? nest->axes.at[i] : nest->summed.at[i - nest->axes.count];
        index_collect(cx, index_extent(axis), &seen, &found);
    }
    if (nest->when)
        scalar_collect(cx, nest->when, &seen, &found);
    for (int i = 0; i < nest->stores.count; i++) {
        index_collect(cx, nest->stores.at[i].offset, &seen, &found);
        scalar_collect(cx, nest->stores.at[i].value, &seen, &found);
    }
    return found;
}

AccessList nest_accesses(Context *cx, const Nest *nest)
{
    AccessList accesses = {0};
    ScalarList scalars = nest_scalars(cx, nest);
    for (int i = 0; i < scalars.count; i++)
        if (scalars.at[i]->kind == SCALAR_LOAD)
            list_push(cx, &accesses,
                      (Access){load_buffer(scalars.at[i]), load_offset(scalars.at[i]), scalars.at[i]});
    for (int i = 0; i < nest->stores.count; i++)
        list_push(cx, &accesses, (Access){nest->stores.at[i].buffer, nest->stores.at[i].offset});
    return accesses;
}

IndexList nest_indices(Context *cx, const Nest *nest)
{
    IndexList indices = {0};
    ScalarList scalars = nest_scalars(cx, nest);
    for (int i = 0; i < scalars.count; i++) {
        const Scalar *scalar = scalars.at[i];
        if (scalar->index)
            list_push(cx, &indices, scalar->index);
        for (int j = 0; scalar->position && j < scalar->position->rank; j++)
            list_push(cx, &indices,
                      scalar->kind == SCALAR_LOAD ? load_offset(scalar)
                                                  : index_extent(scalar->position->at[j]));
    }
    for (int i = 0; i < nest->stores.count; i++)
        list_push(cx, &indices, nest->stores.at[i].offset);
    return indices;
}

IndexList nest_loops(Context *cx, const Nest *nest)
{
    IndexList axes = axes_replace(cx, nest->axes, NULL, (Indices){0});
    for (int i = 0; i < nest->summed.count; i++)
        list_push(cx, &axes, nest->summed.at[i]);
    return axes;
}

IndexList nest_all_axes(Context *cx, const Nest *nest)
{
    IndexList axes = nest_loops(cx, nest);
    ScalarList scalars = nest_scalars(cx, nest);
    for (int i = scalars.count - 1; i >= 0; i--)
        for (int j = 0; scalars.at[i]->kind == SCALAR_REDUCE && j < scalars.at[i]->position->rank; j++)
            if (!axes_have(axes, scalars.at[i]->position->at[j]))
                list_push(cx, &axes, scalars.at[i]->position->at[j]);
    return axes;
}

bool nest_is_rectangular(Context *cx, const Nest *nest)
{
    IndexList axes = nest_all_axes(cx, nest);
    for (int i = 0; i < axes.count; i++)
        if (index_extent(axes.at[i])->variables->has_axes || index_extent(axes.at[i])->reads_data)
            return false;
    return true;
}

bool nest_stores_to(const Nest *nest, const Buffer *buffer)
{
    for (int i = 0; i < nest->stores.count; i++)
        if (nest->stores.at[i].buffer == buffer)
            return true;
    return false;
}

bool nest_has_guards(Context *cx, const Nest *nest)
{
    ScalarList scalars = nest_scalars(cx, nest);
    for (int i = 0; i < scalars.count; i++)
        if (scalars.at[i]->kind == SCALAR_GUARD)
            return true;
    return false;
}

bool nest_reads(Context *cx, const Nest *nest, const Buffer *buffer)
{
    AccessList accesses = nest_accesses(cx, nest);
    for (int i = 0; i < accesses.count; i++)
        if (accesses.at[i].load && accesses.at[i].buffer == buffer)
            return true;
    return false;
}

bool nest_branches_on(Context *cx, const Nest *nest, const Index *axis)
{
    ScalarList scalars = nest_scalars(cx, nest);
    for (int i = 0; i < scalars.count; i++)
        if (scalars.at[i]->kind == SCALAR_GUARD &&
            variables_have(scalars.at[i]->operands[0]->variables, axis))
            return true;
    IndexList axes = nest_all_axes(cx, nest);
    for (int i = 0; i < axes.count; i++)
        if (variables_have(index_extent(axes.at[i])->variables, axis))
            return true;
    return nest->when && variables_have(nest->when->variables, axis);
}

const Index *index_irregular_part(Context *cx, const Index *index, const Index *axis)
{
    const Index *part = index_int(cx, 0);
    for (int i = 0; i < index->term_count; i++) {
        const Index *term = index_of_term(cx, index->terms[i]);
        part = index_step(cx, term, axis) ? part : index_add(cx, part, term);
    }
    return part;
}

static double estimate(const Index *index, int depth);

static double atom_estimate(const Atom *atom, int depth)
{
    if (atom->kind == ATOM_AXIS)
        return 0;
    if (!atom->right || atom->kind == ATOM_BROADCAST || depth == 0)
        return fmin(TYPICAL_SIZE, (double)atom->high);
    double right = estimate(atom->right, depth - 1);
    /* A cap on a dynamic size is usually the size of a block. */
    if (atom->kind == ATOM_FLOORMOD || (atom->kind == ATOM_MIN && index_is_constant(atom->right)))
        return right;
    double left = estimate(atom->left, depth - 1);
    return atom->kind == ATOM_FLOORDIV ? left / fmax(right, 1)
           : atom->kind == ATOM_MIN    ? fmin(left, right)
                                       : fmax(left, right);
}

static double estimate(const Index *index, int depth)
{
    double sum = (double)index->constant;
    for (int i = 0; i < index->term_count; i++) {
        double term = (double)index->terms[i].factor;
        for (int j = 0; j < index->terms[i].product->count; j++)
            term *= atom_estimate(index->terms[i].product->at[j], depth);
        sum += term;
    }
    return sum;
}

double index_estimate(const Index *index)
{
    double guess = estimate(index, ESTIMATE_DEPTH);
    return guess >= 1 || index_is_constant(index) ? fmax(guess, 1)
                                                  : fmin(TYPICAL_SIZE, fmax((double)index->high, 1));
}

double axes_estimate(IndexList axes)
{
    double count = 1;
    for (int i = 0; i < axes.count; i++)
        count *= index_estimate(index_extent(axes.at[i]));
    return count;
}
