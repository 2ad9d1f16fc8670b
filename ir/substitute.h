/* Rebuilding and walking expressions. Shared parts are visited once. */
#ifndef IR_SUBSTITUTE_H
#define IR_SUBSTITUTE_H

#include "ir/scalar.h"

/* Start one as (Substitution){.cx = cx}. It remembers its results, so bind everything before using it. */
typedef struct Substitution {
    Context *cx;
    /* Optional: what a load becomes, given its position after substitution. */
    const Scalar *(*load)(struct Substitution *self, const Stage *stage, Indices position);
    void *state;
    Map done;
} Substitution;

void substitution_bind(Substitution *s, const Index *variable, const Index *value);
/* Binds each of the axes that is a variable. */
void substitution_bind_axes(Substitution *s, Indices axes, Indices values);
/* Replaces one whole expression by another. */
void substitution_replace(Substitution *s, const Scalar *old, const Scalar *replacement);

const Index *substitute_index(Substitution *s, const Index *index);
Indices substitute_indices(Substitution *s, Indices indices);
const Scalar *substitute_scalar(Substitution *s, const Scalar *scalar);

/* A reduction written out term by term, or NULL unless it has a fixed number of terms, up to the limit. */
const Scalar *scalar_unrolled(Context *cx, const Scalar *reduction, int64_t term_limit);

/* Appends every scalar in the expression that is not yet in seen, operands first. */
void scalar_collect(Context *cx, const Scalar *scalar, Map *seen, ScalarList *found);
void index_collect(Context *cx, const Index *index, Map *seen, ScalarList *found);

#endif
