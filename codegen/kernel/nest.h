/* Loop nests: what a kernel does, once tensors have become flat buffers and subscripts have become offsets.
 */
#ifndef CODEGEN_KERNEL_NEST_H
#define CODEGEN_KERNEL_NEST_H

#include "ir/stage.h"
#include "ir/substitute.h"

typedef enum BufferKind {
    BUFFER_INPUT,
    BUFFER_OUTPUT,
    BUFFER_TABLE,  /* a constant in the function's body */
    BUFFER_SHARED, /* scratch that outlives a task */
    BUFFER_PRIVATE
} BufferKind;

typedef struct Buffer {
    Stage stage; /* first: a load from the buffer is a load from this stage, with one subscript */
    BufferKind kind;
    int number; /* among the inputs, the outputs, or the rest */
    const Index *count;
    const Index *place;  /* of scratch, in bytes */
    const Tensor *table; /* the value of a constant */
    bool replaced;       /* whether table was computed from the constant that the caller has */
    bool used;
} Buffer;

typedef LIST(Buffer *) BufferList;

typedef struct Store {
    Buffer *buffer;
    const Index *offset;
    const Scalar *value;
    bool totals; /* whether it stores the reduction of its values over the nest's summed axes */
    Operation operation;
    bool streams; /* whether it bypasses the caches */
} Store;

typedef struct Access {
    Buffer *buffer;
    const Index *offset;
    const Scalar *load; /* NULL for a store */
} Access;

typedef LIST(Access) AccessList;

typedef struct Nest {
    IndexList axes;   /* outermost first */
    IndexList summed; /* further in than those */
    /* Every value is computed before any is stored. */
    LIST(Store) stores;
    bool ordered;       /* whether a step may read what an earlier one stored */
    const Scalar *when; /* the condition for storing, in an ordered nest */
    const Index *lane;  /* the axis that spans run along; NULL for scalar code */
    const Index *row;   /* a second axis that spans may cover */
    bool transposes;    /* whether it only copies, from along the row to along the lane */
    AccessList prefetches;
    const Index *most_steps; /* of its loops in any task, once it is refined */
} Nest;

typedef LIST(Nest *) NestList;

const Scalar *buffer_load(Context *cx, const Buffer *buffer, const Index *offset);
Buffer *load_buffer(const Scalar *load);
const Index *load_offset(const Scalar *load);

/* Whether the scalar loads from the buffer, other than at the offset that is spared, which may be NULL. */
bool scalar_reads(Context *cx, const Scalar *scalar, const Buffer *buffer, const Index *spared);
/* Whether the index is an element of a table of offsets, as it stands there. */
bool index_is_lookup(const Index *index);

Nest *nest_create(Context *cx, IndexList axes, Store store);
/* The constants among the axes are left out. */
IndexList axes_of(Context *cx, Indices axes);
/* Where an element goes in a dense buffer over these axes, and the size of that buffer. */
const Index *axes_offset(Context *cx, IndexList axes);
const Index *axes_count(Context *cx, IndexList axes);
/* A copy of the list with the axes given in place of one. */
IndexList axes_replace(Context *cx, IndexList axes, const Index *old, Indices replacements);
bool axes_have(IndexList axes, const Index *axis);

/* A copy, whose axes are for the caller to bring into line. */
Nest *nest_substitute(Substitution *s, const Nest *nest);
/* A copy in which an axis has the given value, and others stand in its place in the order of loops. */
Nest *nest_rebind(Context *cx, const Nest *nest, const Index *axis, const Index *value, Indices replacements);

/* A copy for buffers that hold only a part of their tensors. starts gives, by buffer, the offset of that
 * part. */
Nest *nest_rebase(Context *cx, const Nest *nest, Map *starts);

/* Operands first. */
ScalarList nest_scalars(Context *cx, const Nest *nest);
AccessList nest_accesses(Context *cx, const Nest *nest);
/* Every offset, every index used as a value, and the extent of every inner reduction. */
IndexList nest_indices(Context *cx, const Nest *nest);
/* Its own axes, then the summed ones. */
IndexList nest_loops(Context *cx, const Nest *nest);
/* Its own axes, the summed ones, and those of the reductions in its values. */
IndexList nest_all_axes(Context *cx, const Nest *nest);
/* Whether no extent in it depends on an axis or on data. */
bool nest_is_rectangular(Context *cx, const Nest *nest);
bool nest_stores_to(const Nest *nest, const Buffer *buffer);
bool nest_has_guards(Context *cx, const Nest *nest);
bool nest_reads(Context *cx, const Nest *nest, const Buffer *buffer);
/* Whether a condition for evaluating something, or the extent of a loop, depends on the axis. */
bool nest_branches_on(Context *cx, const Nest *nest, const Index *axis);

/* The sum of the terms that do not move by a fixed step along the axis. */
const Index *index_irregular_part(Context *cx, const Index *index, const Index *axis);

/* A guess at the value, for weighing choices. */
double index_estimate(const Index *index);
double axes_estimate(IndexList axes);

#endif
