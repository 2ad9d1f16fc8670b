/* Expressions, literals and users' text, spelled in C. */
#ifndef CODEGEN_C_TEXT_H
#define CODEGEN_C_TEXT_H

#include "ir/scalar.h"

/* Spells the parts of an expression that live in C variables. */
typedef struct CNames {
    Context *cx;
    /* The variable that holds an atom, or NULL to spell out its operands. Sizes and axes must have one. */
    const char *(*atom)(struct CNames *self, const Atom *atom);
    void *state;
} CNames;

/* An int64_t expression. */
const char *c_index(CNames *names, const Index *index);
/* What an atom that is neither a size nor an axis stands for. */
const char *c_atom_value(CNames *names, const Atom *atom);
/* One nested expression for a scalar that neither loads nor reduces. */
const char *c_scalar(CNames *names, const Scalar *scalar);
/* The outermost step of an operation, cast or selection, given C for its operands. */
const char *c_scalar_step(Context *cx, const Scalar *scalar, const char *const *operands);
/* The runtime's function for such a step, as in add_f32 or i32_to_f32. */
const char *c_function(Context *cx, const Scalar *scalar);
/* The operation of a quotient, remainder, minimum or maximum. */
Operation atom_operation(const Atom *atom);

const char *c_literal(Context *cx, DType dtype, Value value);
/* A string literal, with its quotes, that holds exactly these bytes. */
const char *c_string(Context *cx, const char *text);
/* Text that is safe inside a block comment. */
const char *c_comment(Context *cx, const char *text);

#endif
