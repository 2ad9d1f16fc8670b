/* A program as Relay text, at any stage. Reading the text gives the same program, with every float exact. */
#ifndef IR_PRINT_PRINT_H
#define IR_PRINT_PRINT_H

#include "ir/graph.h"

const char *program_print(Context *cx, const Program *program);

/* What an output is called when the text does not say. */
const char *default_output_name(Context *cx, int position);

#endif
