/* The traversal that every graph pass shares. Blocks are changed in place. */
#ifndef IR_REWRITE_H
#define IR_REWRITE_H

#include "ir/graph.h"

/* Drops the nodes that nothing needs, here and in nested blocks, and counts the uses of the rest. A node is
 * needed for its value, for its effect, or for a size that it introduces. */
void block_prune(Context *cx, Block *block);

/* Returns the node's replacement, built with b, or NULL to keep it. The node's inputs are already rewritten.
 * A replacement has the same type, and introduces no size unless it is a node_copy. */
typedef Node *(*Rewriter)(Builder *b, Node *node, void *state);

/* Visits every node in order, entering branches and loops before their node but never fused functions. Prunes
 * before and after. Returns whether anything was replaced. */
bool block_rewrite(Context *cx, Block *block, Rewriter rewriter, void *state);

#endif
