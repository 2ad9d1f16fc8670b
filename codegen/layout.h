/* Memory layouts. */
#ifndef CODEGEN_LAYOUT_H
#define CODEGEN_LAYOUT_H

#include "ir/graph.h"

/* Keeps what convolutions produce channels-last from the first layer to the last. A fused function whose
 * result changes order ends in a transpose, and its readers start with the inverse. Those cancel in the
 * kernels' index arithmetic, and every tensor of the program stays row-major. */
void program_choose_layouts(Context *cx, Program *program);

#endif
