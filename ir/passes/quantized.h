/* Runs quantised models in integers. */
#ifndef IR_PASSES_QUANTIZED_H
#define IR_PASSES_QUANTIZED_H

#include "ir/graph.h"

/* It must come before constants are folded, which would turn quantised weights into floats. */
void block_keep_quantized(Context *cx, Block *block);

#endif
