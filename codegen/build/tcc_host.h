/* Running libtcc safely inside a library: one thread at a time, with no way to end the process, and with the
 * embedded files in place of a file system. */
#ifndef CODEGEN_BUILD_TCC_HOST_H
#define CODEGEN_BUILD_TCC_HOST_H

#include <libtcc.h>
#include <stdbool.h>

/* The embedded files appear under the first. Every name under the second is runtime/freestanding.h. */
#define EMBEDDED_FOLDER "/<ingot>"
#define STANDARD_FOLDER "/<standard>"

/* Calls use with a new state, and returns what it does, or false if libtcc gave up. use must not jump out. */
bool tcc_host_run(bool (*use)(TCCState *tcc, void *argument), void *argument);

#endif
