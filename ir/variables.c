/* Interned sets of variables. */
#include "ir/interned.h"

#include <string.h>

enum { USUAL_SET = 32 };

static const Variables *create(Context *cx, const Atom *const *atoms, int count)
{
    Variables *set = arena_allocate(cx, 1, sizeof(Variables) + (size_t)count * sizeof(Atom *));
    set->count = count;
    for (int i = 0; i < count; i++) {
        set->at[i] = atoms[i];
        set->has_axes |= atoms[i]->kind == ATOM_AXIS;
    }
    return set;
}

const Variables *variables_none(Context *cx)
{
    if (!interned(cx)->no_variables)
        interned(cx)->no_variables = create(cx, NULL, 0);
    return interned(cx)->no_variables;
}

/* The first call for a variable comes as it is made, and the variable keeps the result. */
const Variables *variables_of(Context *cx, const Atom *variable)
{
    return variable->alone ? variable->variables : create(cx, &variable, 1);
}

static const Variables *intern(Context *cx, const Atom *const *atoms, int count)
{
    if (count < 2)
        return count ? variables_of(cx, atoms[0]) : variables_none(cx);
    size_t size = (size_t)count * sizeof(Atom *);
    const Variables *set = map_get_bytes(&interned(cx)->variables, atoms, size);
    if (set)
        return set;
    set = create(cx, atoms, count);
    map_put_bytes(cx, &interned(cx)->variables, set->at, size, set);
    return set;
}

const Variables *variables_union(Context *cx, const Variables *a, const Variables *b)
{
    if (a == b || b->count == 0)
        return a;
    if (a->count == 0)
        return b;
    const Atom *usual[USUAL_SET];
    int most = a->count + b->count;
    const Atom **merged = most <= USUAL_SET ? usual : NEW_ARRAY(cx, const Atom *, most);
    int count = 0;
    for (int i = 0, j = 0; i < a->count || j < b->count; count++) {
        bool from_a = j == b->count || (i < a->count && a->at[i]->id <= b->at[j]->id);
        merged[count] = from_a ? a->at[i++] : b->at[j];
        j += j < b->count && b->at[j] == merged[count];
    }
    return count == a->count ? a : count == b->count ? b : intern(cx, merged, count);
}

const Variables *variables_without(Context *cx, const Variables *set, const Atom *variable)
{
    const Atom **kept = NEW_ARRAY(cx, const Atom *, set->count);
    int count = 0;
    for (int i = 0; i < set->count; i++)
        if (set->at[i] != variable)
            kept[count++] = set->at[i];
    return intern(cx, kept, count);
}

bool variables_have(const Variables *set, const Index *variable)
{
    for (int i = 0; i < set->count; i++)
        if (set->at[i]->alone == variable)
            return true;
    return false;
}

const Variables *variables_underlying(Context *cx, const Variables *set)
{
    /* Newest first: a broadcast holds only older variables, so each is opened once. */
    for (int i = set->count - 1; i >= 0; i--) {
        const Atom *atom = set->at[i];
        if (atom->kind != ATOM_BROADCAST)
            continue;
        const Variables *inside = variables_union(cx, atom->left->variables, atom->right->variables);
        set = variables_union(cx, variables_without(cx, set, atom), inside);
        i = set->count;
    }
    return set;
}
