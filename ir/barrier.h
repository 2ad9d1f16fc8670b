/* What is left of a `let` or a function call once it is inlined: ingot.let, across which Relay does not fuse.
 */
#ifndef IR_BARRIER_H
#define IR_BARRIER_H

#include "ir/graph.h"

/* False for a value that never fuses with its users anyway, and for a constant, which Relay substitutes. */
bool node_needs_barrier(const Node *value);
/* The value, behind a barrier if it needs one. */
Node *node_barrier(Builder *b, Node *value);

#endif
