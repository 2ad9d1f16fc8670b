/* From a group to a fused function. */
#ifndef FUSE_FUNCTION_H
#define FUSE_FUNCTION_H

#include "fuse/group.h"

/* Builds the function and a call of it, and sets the outside node of each wire that leaves the group. */
Node *group_emit(Network *net, Builder *b, Group *group);

/* Sets the outside nodes of a wire and of its fields. */
void wire_define(Builder *b, Wire *wire, Node *node);
/* The outside node, with tuples written out. */
Node *wire_outside(Builder *b, const Wire *wire);

#endif
