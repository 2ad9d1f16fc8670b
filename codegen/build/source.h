/* Whole translation units for the system's C compiler. */
#ifndef CODEGEN_BUILD_SOURCE_H
#define CODEGEN_BUILD_SOURCE_H

#include "codegen/generate.h"
#include "ir/support/file.h"

/* C that defines MODEL_WEIGHTS: as an address in this process, or as a file that the assembler includes. */
const char *weights_at_address(Context *cx, const void *address);
const char *weights_in_file(Context *cx, const char *name);

/* It holds the runtime, and only the model's own functions have external linkage. */
const char *source_text(Context *cx, const Generated *generated, const char *weights);
/* Units that can be built at once, and then linked with the target's archive. */
const char **source_units(Context *cx, const Generated *generated, const char *weights, int count);
/* One C file that holds the runtime and the weights too. */
void source_write_standalone(Context *cx, const Generated *generated, Output *output);

#endif
