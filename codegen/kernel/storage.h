/* Which stages of a kernel get a buffer. The rest are inlined where they are read. */
#ifndef CODEGEN_KERNEL_STORAGE_H
#define CODEGEN_KERNEL_STORAGE_H

#include "codegen/routine/routine_call.h"

typedef struct Storage {
    Context *cx;
    StageList order; /* every stage that is needed, each after those it reads */
    Map notes;       /* by stage */
} Storage;

/* Where a routine finds an operand. */
typedef struct Operand {
    const Stage *source; /* a stored stage or an input */
    Indices axes;        /* of the operand */
    const Index *offset; /* in source */
    bool exclusive;      /* whether source is a constant that nothing else reads */
    bool computed;       /* whether the operand is worked out when compiling, and takes the place of source */
} Operand;

/* The roots are stored. constants holds the input stages whose tensors may be replaced. */
Storage storage_choose(Context *cx, StageList roots, const Map *constants);
bool storage_holds(const Storage *storage, const Stage *stage);
/* Whether a routine reads it, which takes it to be row-major. */
bool storage_feeds_routine(const Storage *storage, const Stage *stage);
Operand storage_operand(const Storage *storage, const Stage *routine, int operand);
/* A bound on the last subscript of every load from the stage. */
int64_t storage_reach(const Storage *storage, const Stage *stage);

bool stage_calls_routine(const Stage *stage);

#endif
