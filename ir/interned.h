/* What a context keeps so that equal expressions are one object. Private to the core of ir/. */
#ifndef IR_INTERNED_H
#define IR_INTERNED_H

#include "ir/scalar.h"

enum { SMALL_CONSTANTS = 128 };

/* A lone atom's index, product and set of variables are reached through the atom, and are in no map. */
typedef struct Interned {
    const Index *small_constants[SMALL_CONSTANTS];
    const Variables *no_variables;
    Map variables, atoms, products, indices, positions, scalars;
    Map operators;
} Interned;

static inline Interned *interned(Context *cx)
{
    if (!cx->interned)
        cx->interned = NEW(cx, Interned);
    return cx->interned;
}

/* The atom with these operands, unsimplified, as an index. The bounds count only if it is new. */
const Index *index_intern_atom(Context *cx, Atom atom);
const Product *product_intern(Context *cx, const Atom *const *atoms, int count);
/* Undoes the splitting of an offset into quotients and remainders, where a sum puts them together again. */
const Index *index_recombine(Context *cx, const Index *index);

/* The scalar with this identity, unsimplified. */
const Scalar *scalar_intern(Context *cx, Scalar scalar);
/* A simpler form of an operation whose operands are not all constants, or NULL. */
const Scalar *scalar_simplify(Context *cx, Operation operation, const Scalar *const *operands);
/* The index that an integer scalar is, if arithmetic on it is that of unbounded integers. Otherwise NULL. */
const Index *scalar_as_index(Context *cx, const Scalar *scalar);
/* Whether sums and products of it may be rearranged with no risk of overflow. */
bool index_is_plain(const Index *index);

#endif
