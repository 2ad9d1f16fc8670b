/* Who reads each node, for the rewrites that have to look ahead. */
#ifndef IR_PASSES_READERS_H
#define IR_PASSES_READERS_H

#include "ir/graph.h"

/* It covers branches and loops, and is not kept up as the graph changes. Start one as (Readers){0}. */
typedef struct Readers {
    Map lists; /* by node */
} Readers;

void readers_collect(Context *cx, Readers *readers, const Block *block);
/* Whether the node has readers and all of them pass the test. Being a block's result does not pass. */
bool readers_all(const Readers *readers, const Node *node, bool (*test)(const Node *reader));

#endif
