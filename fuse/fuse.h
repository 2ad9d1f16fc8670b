/* Grouping operators into fused functions. */
#ifndef FUSE_FUSE_H
#define FUSE_FUSE_H

#include "ir/graph.h"

typedef enum FuseMode { FUSE_FULL, FUSE_RELAY, FUSE_NONE } FuseMode;

typedef struct FuseOptions {
    FuseMode mode;
    int max_args, max_depth;
} FuseOptions;

/* Afterwards every operator that has a definition is inside a fused function, and barriers are gone. */
void program_fuse(Context *cx, Program *program, FuseOptions options);

#endif
