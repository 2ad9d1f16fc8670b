/* Reading whole files, and writing them so that they appear whole or not at all. */
#ifndef IR_SUPPORT_FILE_H
#define IR_SUPPORT_FILE_H

#include "ir/support/context.h"

typedef struct Bytes {
    const char *at;
    size_t size;
    bool is_mapped; /* from a file, read-only */
} Bytes;

/* A file's bytes, for the life of the context. A zero byte follows them. Pipes are read to their end. */
Bytes file_read(Context *cx, const char *path);
/* Takes a mapped file's pages out of the process's memory. They come back when read, on any thread. */
void bytes_evict(Bytes bytes);

/* Zeroed pages, for the life of the context. */
void *memory_map(Context *cx, size_t size);

/* Fails with "path: cannot ACTION: " and what errno says. */
_Noreturn void fail_on_file(Context *cx, const char *path, const char *action);

typedef struct Descriptor {
    int number;
} Descriptor;

/* A descriptor that is closed when the context ends. Store a number in it; it starts as -1. */
Descriptor *descriptor_create(Context *cx);
void descriptor_close(Descriptor *descriptor);

/* A file being written. It has no name until output_commit, so that neither a failure nor a signal leaves
 * anything behind. A device or a pipe is written directly. */
typedef struct Output Output;

Output *output_begin(Context *cx, const char *path, bool executable);
void output_write(Output *output, const void *bytes, size_t size);
/* Appends zeros, and returns where they start. */
size_t output_extend(Output *output, size_t size);
/* Overwrites some of those. Any thread may call it, so it reports a failure by false and errno. */
bool output_write_at(const Output *output, size_t offset, const void *bytes, size_t size);
_Noreturn void fail_on_output(const Output *output);
void output_commit(Output *output);
/* Begins, writes and commits. */
void file_write(Context *cx, const char *path, Bytes bytes);

/* An empty file that exists only in memory, for a library that insists on a path. */
const char *file_in_memory(Context *cx);

#endif
