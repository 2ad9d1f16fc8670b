/* Finishing a shared object that libtcc linked. */
#ifndef CODEGEN_BUILD_ELF_H
#define CODEGEN_BUILD_ELF_H

#include "ir/support/file.h"

/* The code leaves this undefined. */
#define WEIGHTS_SYMBOL "ingot__weights"

/* Returns the file up to where its weights start. It exports only the generated code's functions, whose names
 * start with the model's, binds all else of its own internally, and has a stack that cannot execute. */
Bytes elf_finish(Context *cx, Bytes linked, const char *model, size_t weights_size);

#endif
