/* Grouping operators into fused functions. */
#ifndef FUSE_FUSE_H
#define FUSE_FUSE_H

#include "ir/graph.h"

typedef enum FuseMode { FUSE_FULL, FUSE_RELAY, FUSE_NONE } FuseMode;

typedef struct FuseOptions {
    FuseMode mode;
    int max_args, max_depth;
} FuseOptions;

/* Why an operator is not in the same group as one that reads it. Both nodes lie inside fused functions. */
typedef struct Refusal {
    const Node *producer, *consumer;
    const char *reason;
} Refusal;

typedef LIST(Refusal) Refusals;

/* Afterwards every operator that has a definition is inside a fused function, and barriers are gone. */
Refusals program_fuse(Context *cx, Program *program, FuseOptions options);

#endif
