/* Passes that find work which several nodes share. Neither suits a program that writes to memory. */
#ifndef IR_PASSES_COMMON_H
#define IR_PASSES_COMMON_H

#include "ir/graph.h"

/* Keeps the first of equal nodes in each block. */
void block_merge_equal(Context *cx, Block *block);
/* Makes one product of small ones that have the same left operand and constant weights. */
void block_merge_products(Context *cx, Block *block);

#endif
