/* The runtime's files, which scripts/embed.py puts inside the compiler:
 *
 *     TARGET.a         the archive for each target of this kind of CPU
 *     runtime/NAME.h   runtime/kernel.h, the headers that it includes, and runtime/freestanding.h
 *     precompiled.i    what runtime/span/precompiled.h expands to, but for the prototypes below
 *     declarations.h   runtime/kernel.h as one text
 *     definitions.h    that and the runtime's sources, with RUNTIME_PRIVATE before each global name */
#ifndef CODEGEN_BUILD_EMBEDDED_H
#define CODEGEN_BUILD_EMBEDDED_H

#include "codegen/target.h"
#include "ir/support/context.h"

typedef struct EmbeddedFile {
    const char *name;
    const char *bytes; /* followed by a terminator */
    size_t size;
} EmbeddedFile;

/* One of the many functions that precompiled.i declared. They are left out of it, since parsing them all
 * would take longer than compiling a small model. */
typedef struct EmbeddedPrototype {
    char name[32];
    char text[96];
} EmbeddedPrototype;

/* Sorted by name. */
extern const EmbeddedPrototype embedded_prototypes[];
extern const size_t embedded_prototype_count;

/* It ends with a row of zeros. */
extern const EmbeddedFile embedded_files[];
/* What the archives need from libc and libm. It ends with NULL. */
extern const char *const embedded_imports[];

/* These give NULL if there is no such file. */
const EmbeddedFile *embedded_file(const char *name);
const EmbeddedFile *embedded_archive(const Target *target);

/* Those prototypes that a text of C calls. */
const char *embedded_prototypes_for(Context *cx, const char *source);

#endif
