/* Results that need no kernel: views of an argument, and concatenations whose pieces are written in place. */
#ifndef CODEGEN_VM_ALIAS_H
#define CODEGEN_VM_ALIAS_H

#include "ir/graph.h"

/* The position among its parameter tensors of the one that a function only reshapes, or -1. */
int alias_reshaped_parameter(Context *cx, const Block *function);

/* The memory of a concatenation that is not itself a piece of another. */
typedef struct Join {
    const Index *size;
    Node *storage; /* once lowering has made it */
} Join;

/* Where a tensor goes. join is NULL for one that gets a storage of its own. */
typedef struct Home {
    Join *join;
    const Index *offset; /* in bytes */
} Home;

/* Maps a call of a fused function to an array with a Home for each tensor of its result. */
typedef struct Joins {
    Map homes;
    Map joined; /* the calls that have nothing left to do */
} Joins;

/* Of the concatenations that program_mark_joins has marked. */
Joins joins_find(Context *cx, const Program *program);

#endif
