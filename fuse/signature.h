/* The counted parameters of a fused function's kernel. The argument limit and the C printer both go by this.
 */
#ifndef FUSE_SIGNATURE_H
#define FUSE_SIGNATURE_H

#include "ir/graph.h"

typedef struct Signature {
    TypeList inputs, outputs; /* tuples flattened */
    /* Every size variable in the types and attributes of its parameters and nodes, in order of first
     * appearance. Strides are products of these, and need no parameter. */
    IndexList sizes;
} Signature;

Signature signature_of(Context *cx, const Block *function);
int signature_count(const Signature *signature);

#endif
