/* Constant folding. It never turns small constants into a large one. */
#ifndef IR_PASSES_FOLD_H
#define IR_PASSES_FOLD_H

#include "ir/graph.h"

/* The value of a call whose operands are all constants, or NULL if it should stay a call. */
Node *fold_call(Builder *b, Node *node);
/* The same, but the node itself if it stays. */
Node *fold_if_constant(Builder *b, Node *node);

/* Replaces whatever follows from types alone: the sizes of static tensors, and with fully every tensor whose
 * elements are known. Operators that were needed only for their shapes go, and leave their checks behind. */
void block_fold_known(Context *cx, Block *block, bool fully);

#endif
