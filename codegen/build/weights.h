/* Packing a model's weights into their final place, on several threads when they are large. */
#ifndef CODEGEN_BUILD_WEIGHTS_H
#define CODEGEN_BUILD_WEIGHTS_H

#include "codegen/generate.h"
#include "ir/support/file.h"

/* The memory is zeroed, aligned to 64, and holds weights_size bytes. */
void weights_fill(Context *cx, const Generated *generated, char *memory);
/* Appends weights_size bytes, without ever holding them all in memory. A hash of them is added to the
 * fingerprint, unless that is NULL. */
void weights_write(Context *cx, const Generated *generated, Output *output, uint64_t *fingerprint);

#endif
