/* Sizes and subscripts: integer expressions in a canonical form, a sum of products of atoms.
 *
 * They are interned, so equal forms are equal pointers, and they are simplified as they are built. */
#ifndef IR_INDEX_H
#define IR_INDEX_H

#include "ir/support/map.h"
#include "ir/tensor.h"

typedef struct Atom Atom;
typedef struct Index Index;
typedef struct Scalar Scalar;

/* The variables that an expression mentions, oldest first. Interned. */
typedef struct Variables {
    int count;
    bool has_axes;
    const Atom *at[];
} Variables;

typedef enum AtomKind {
    /* The variables. A broadcast counts as one, so that a kernel takes it as a single parameter. */
    ATOM_SIZE,      /* known at run time, from an input's shape or from data */
    ATOM_BROADCAST, /* right if left is 1, else left */
    ATOM_AXIS,      /* runs over [0, left) */

    ATOM_FLOORDIV,
    ATOM_FLOORMOD,
    ATOM_MIN,
    ATOM_MAX,
    ATOM_VALUE /* an int64 Scalar, such as an index read from a tensor */
} AtomKind;

struct Atom {
    AtomKind kind;
    int id;
    const Index *left, *right;
    const Scalar *value;
    const char *name; /* of a size, as the model spells it; NULL if it has none */
    const Index *alone;
    int64_t low, high;
    const Variables *variables;
    bool reads_data;
};

typedef struct Product {
    int count;
    const Atom *at[];
} Product;

typedef struct Term {
    int64_t factor;
    const Product *product;
} Term;

struct Index {
    int id;
    int64_t low, high; /* bounds; INT64_MIN and INT64_MAX stand for none */
    const Variables *variables;
    bool reads_data; /* whether it loads from a tensor */
    int64_t constant;
    int term_count;
    const Term *terms;
};

/* One expression for each axis of a tensor: its sizes, or a position in it. */
typedef struct Indices {
    int rank;
    const Index *at[RANK_LIMIT];
} Indices;
typedef Indices Shape;
typedef LIST(const Index *) IndexList;
typedef LIST(const Atom *) AtomList;

const Index *index_int(Context *cx, int64_t value);
/* Each call makes a new variable. */
const Index *index_size(Context *cx, const char *name);
const Index *index_axis(Context *cx, const Index *extent);
/* An integer or bool scalar as an index. Data saturates at 2^53, so that sums of it cannot overflow. */
const Index *index_of_scalar(Context *cx, const Scalar *value);

const Index *index_add(Context *cx, const Index *a, const Index *b);
const Index *index_sub(Context *cx, const Index *a, const Index *b);
const Index *index_mul(Context *cx, const Index *a, const Index *b);
const Index *index_add_int(Context *cx, const Index *a, int64_t b);
const Index *index_mul_int(Context *cx, const Index *a, int64_t b);
/* These round down. A divisor of 0 gives 0, but a factor that cancels is taken not to be 0. */
const Index *index_div(Context *cx, const Index *a, const Index *b);
const Index *index_mod(Context *cx, const Index *a, const Index *b);
const Index *index_div_int(Context *cx, const Index *a, int64_t b);
const Index *index_mod_int(Context *cx, const Index *a, int64_t b);
const Index *index_ceil_div(Context *cx, const Index *a, const Index *b);
const Index *index_min(Context *cx, const Index *a, const Index *b);
const Index *index_max(Context *cx, const Index *a, const Index *b);
/* max(min(a, high), low) */
const Index *index_clamp(Context *cx, const Index *a, const Index *low, const Index *high);
/* The size that a and b broadcast to, provided that they do. */
const Index *index_broadcast(Context *cx, const Index *a, const Index *b);

bool index_is_constant(const Index *index);
bool index_is(const Index *index, int64_t value);
/* The atom that the index consists of, or NULL. */
const Atom *index_atom(const Index *index);
/* The range of a variable made by index_axis. */
const Index *index_extent(const Index *axis);
/* True only if a <= b for every value of the variables. */
bool index_proves_at_most(Context *cx, const Index *a, const Index *b);
/* Bounds on an index in which no axis is left. NULL if there is none. */
const Index *index_least(Context *cx, const Index *index);
const Index *index_greatest(Context *cx, const Index *index);
/* s such that index = s * axis + (something without the axis), or NULL. */
const Index *index_step(Context *cx, const Index *index, const Index *axis);
/* a / b if every term divides exactly, else NULL. */
const Index *index_exact_quotient(Context *cx, const Index *a, const Index *b);
/* One term of an index, as an index. */
const Index *index_of_term(Context *cx, Term term);
/* An atom of the same kind as this operator, over other operands. */
const Index *index_combine(Context *cx, AtomKind kind, const Index *left, const Index *right);

const Variables *variables_none(Context *cx);
const Variables *variables_of(Context *cx, const Atom *variable);
const Variables *variables_union(Context *cx, const Variables *a, const Variables *b);
const Variables *variables_without(Context *cx, const Variables *set, const Atom *variable);
/* The same set, with each broadcast replaced by the sizes in it. */
const Variables *variables_underlying(Context *cx, const Variables *set);
bool variables_have(const Variables *set, const Index *variable);

/* Fails past RANK_LIMIT. */
void indices_push(Context *cx, Indices *indices, const Index *index);
Indices indices_insert(Context *cx, Indices indices, int axis, const Index *index);
Indices indices_remove(Indices indices, int axis);
/* Axes [first, end). */
Indices indices_range(Indices indices, int first, int end);
Indices indices_join(Context *cx, Indices a, Indices b);
bool indices_equal(Indices a, Indices b);
#define INDICES(...) ((Indices){.rank = COUNT_OF(((const Index *[]){__VA_ARGS__})), .at = {__VA_ARGS__}})

Shape shape_of_tensor(Context *cx, const Tensor *tensor);
bool shape_is_static(Shape shape);
const Index *shape_count(Context *cx, Shape shape);
/* A new axis for each size, but 0 where the size is 1. */
Indices shape_axes(Context *cx, Shape shape);
/* Between a position and its row-major offset. */
const Index *shape_flatten(Context *cx, Shape shape, Indices position);
Indices shape_unflatten(Context *cx, Shape shape, const Index *offset);

#endif
