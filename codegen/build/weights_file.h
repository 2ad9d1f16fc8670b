/* Keeping a model's weights in a file beside its code. */
#ifndef CODEGEN_BUILD_WEIGHTS_FILE_H
#define CODEGEN_BUILD_WEIGHTS_FILE_H

#include "codegen/generate.h"
#include "ir/support/file.h"

/* Writes the weights. Returns the same model without any, whose contexts map them from the file of that name.
 */
Generated *weights_set_apart(Context *cx, const Generated *generated, const char *file_name, Output *output);

#endif
