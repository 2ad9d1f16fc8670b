/* The runtime's files, which the build puts inside the compiler. */
#ifndef CODEGEN_BUILD_EMBEDDED_H
#define CODEGEN_BUILD_EMBEDDED_H

#include <stddef.h>

typedef struct EmbeddedFile {
    const char *name;  /* TARGET.a, or a source's path, as in runtime/pool.c */
    const char *bytes; /* followed by a terminator */
    size_t size;
} EmbeddedFile;

/* It ends with a row of zeros. */
extern const EmbeddedFile embedded_files[];

#endif
