/* The types of values in a graph. */
#ifndef IR_TYPE_H
#define IR_TYPE_H

#include "ir/scalar.h"

enum { KNOWN_LIMIT = 64, TUPLE_DEPTH_LIMIT = 200, TUPLE_PART_LIMIT = 1 << 20 };

typedef enum TypeKind {
    TYPE_TENSOR,
    TYPE_TUPLE,
    TYPE_STORAGE, /* raw memory, in the vm dialect */
    TYPE_NEVER    /* of a node after which control does not go on */
} TypeKind;

typedef struct Type Type;
typedef LIST(const Type *) TypeList;

struct Type {
    TypeKind kind;
    DType dtype;
    Shape shape;
    /* For a tensor of up to KNOWN_LIMIT elements that depend on sizes at most: those elements, in row-major
     * order. Otherwise NULL. This is how arithmetic on shapes vanishes. */
    const Scalar *const *known;
    TypeList fields;
    int depth, part_count; /* of a tuple, over all its levels */
};

const Type *type_tensor(Context *cx, DType dtype, Shape shape);
const Type *type_known(Context *cx, DType dtype, Shape shape, const Scalar *const *known);
const Type *type_tuple(Context *cx, TypeList fields);
const Type *type_plain(Context *cx, TypeKind kind);

/* The tensors in a type, with tuples flattened. */
TypeList type_tensors(Context *cx, const Type *type);
/* Known elements are not compared. */
bool type_equal(const Type *a, const Type *b);
bool type_is_static(const Type *type);
const Variables *type_variables(Context *cx, const Type *type);

#endif
