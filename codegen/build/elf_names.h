/* Shrinking the table of names that libtcc leaves in a shared object for profilers. */
#ifndef CODEGEN_BUILD_ELF_NAMES_H
#define CODEGEN_BUILD_ELF_NAMES_H

#include "ir/support/file.h"

/* Returns the file with only the functions that a profile could show. It must be whole, and end in its
 * section headers, as the result does. Those of the result are aligned. */
Bytes elf_keep_function_names(Context *cx, Bytes linked);

#endif
