/* Mapped input, and output through an unnamed file that is linked into place. */
#include "ir/support/file.h"

#include "ir/support/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Below this size, reading is quicker than mapping. */
enum { SMALLEST_MAPPED = 1 << 16, READ_SIZE = 1 << 14 };

typedef struct Mapping {
    void *address;
    size_t size;
} Mapping;

struct Output {
    Context *cx;
    const char *path;        /* as the user gave it */
    const char *destination; /* with links followed; NULL for a device or a pipe */
    const char *temporary;
    bool is_named; /* the temporary exists */
    Descriptor *file;
    size_t size;
};

void fail_on_file(Context *cx, const char *path, const char *action)
{
    fail_at(cx, (Origin){0}, INGOT_ERROR_MODEL, "%s: cannot %s: %m", path, action);
}

static void release_descriptor(void *descriptor)
{
    descriptor_close(descriptor);
}

Descriptor *descriptor_create(Context *cx)
{
    Descriptor *descriptor = NEW(cx, Descriptor);
    descriptor->number = -1;
    *context_defer(cx, release_descriptor) = descriptor;
    return descriptor;
}

void descriptor_close(Descriptor *descriptor)
{
    if (descriptor->number >= 0)
        close(descriptor->number);
    descriptor->number = -1;
}

static void release_mapping(void *resource)
{
    const Mapping *mapping = resource;
    munmap(mapping->address, mapping->size);
}

void *memory_map(Context *cx, size_t size)
{
    void **held = context_defer(cx, release_mapping);
    Mapping *mapping = NEW(cx, Mapping);
    *mapping = (Mapping){mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), size};
    if (mapping->address == MAP_FAILED)
        fail(cx, "out of memory for %zu bytes", size);
    *held = mapping;
    return mapping->address;
}

static Bytes read_to_end(Context *cx, const char *path, int descriptor)
{
    Writer contents = {.cx = cx};
    char buffer[READ_SIZE];
    for (ssize_t got; (got = TEMP_FAILURE_RETRY(read(descriptor, buffer, sizeof buffer))) != 0;) {
        if (got < 0)
            fail_on_file(cx, path, "read");
        writer_bytes(&contents, buffer, (size_t)got);
    }
    return (Bytes){writer_text(&contents), contents.length};
}

/* The file is laid over a longer run of zeros, which gives the terminator. */
static Bytes map_whole(Context *cx, const char *path, int descriptor, size_t size)
{
    void *zeros = memory_map(cx, size + 1);
    if (mmap(zeros, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, descriptor, 0) == MAP_FAILED)
        fail_on_file(cx, path, "read");
    return (Bytes){zeros, size, .is_mapped = true};
}

void bytes_evict(Bytes bytes)
{
    if (bytes.is_mapped)
        madvise((void *)bytes.at, bytes.size, MADV_DONTNEED);
}

Bytes file_read(Context *cx, const char *path)
{
    Descriptor *file = descriptor_create(cx);
    struct stat status;
    file->number = open(path, O_RDONLY | O_CLOEXEC);
    if (file->number < 0 || fstat(file->number, &status) != 0)
        fail_on_file(cx, path, "read");
    Bytes bytes = S_ISREG(status.st_mode) && status.st_size >= SMALLEST_MAPPED
                      ? map_whole(cx, path, file->number, (size_t)status.st_size)
                      : read_to_end(cx, path, file->number);
    descriptor_close(file);
    return bytes;
}

static const char *descriptor_path(Context *cx, const Descriptor *descriptor)
{
    return arena_format(cx, "/proc/self/fd/%d", descriptor->number);
}

const char *file_in_memory(Context *cx)
{
    Descriptor *file = descriptor_create(cx);
    file->number = memfd_create("ingot", MFD_CLOEXEC);
    if (file->number < 0)
        fail_on_file(cx, "a file in memory", "create");
    return descriptor_path(cx, file);
}

static void discard_output(void *resource)
{
    const Output *output = resource;
    if (output->is_named)
        unlink(output->temporary);
}

static const char *follow_links(Context *cx, const char *path)
{
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? arena_text(cx, resolved, strlen(resolved)) : path;
}

static void open_unnamed(Output *output, mode_t mode)
{
    Context *cx = output->cx;
    output->destination = follow_links(cx, output->path);
    const char *folder = dirname(arena_format(cx, "%s", output->destination));
    output->temporary = arena_format(cx, "%s/.ingot-%d-%p", folder, getpid(), (void *)output);
    output->file->number = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    /* Network file systems have no unnamed files. */
    if (output->file->number < 0 && errno == EOPNOTSUPP) {
        output->file->number = open(output->temporary, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
        output->is_named = output->file->number >= 0;
    }
}

Output *output_begin(Context *cx, const char *path, bool executable)
{
    Output *output = NEW(cx, Output);
    *output = (Output){.cx = cx, .path = path, .file = descriptor_create(cx)};
    *context_defer(cx, discard_output) = output;
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        output->file->number = open(path, O_WRONLY | O_CLOEXEC);
    else
        open_unnamed(output, executable ? ACCESSPERMS : DEFFILEMODE);
    if (output->file->number < 0)
        fail_on_file(cx, path, "write");
    return output;
}

void fail_on_output(const Output *output)
{
    fail_on_file(output->cx, output->path, "write");
}

/* A pipe has no offsets, but is only ever appended to. */
bool output_write_at(const Output *output, size_t offset, const void *bytes, size_t size)
{
    int number = output->file->number;
    for (size_t done = 0; done < size;) {
        const char *rest = (const char *)bytes + done;
        ssize_t written = output->destination ? pwrite(number, rest, size - done, (off_t)(offset + done))
                                              : write(number, rest, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

void output_write(Output *output, const void *bytes, size_t size)
{
    if (!output_write_at(output, output->size, bytes, size))
        fail_on_output(output);
    output->size += size;
}

size_t output_extend(Output *output, size_t size)
{
    output->size += size;
    if (ftruncate(output->file->number, (off_t)output->size) != 0)
        fail_on_output(output);
    return output->size - size;
}

static bool move_into_place(Output *output, const char *unnamed)
{
    if (!output->is_named && linkat(AT_FDCWD, unnamed, AT_FDCWD, output->temporary, AT_SYMLINK_FOLLOW) != 0)
        return false;
    output->is_named = rename(output->temporary, output->destination) != 0;
    return !output->is_named;
}

void output_commit(Output *output)
{
    if (!output->destination)
        return;
    const char *unnamed = descriptor_path(output->cx, output->file);
    /* Some file systems report a failed write only on closing. */
    if (close(dup(output->file->number)) != 0)
        fail_on_output(output);

    /* A link cannot replace a file, so the temporary has a name for a moment. Signals wait that long. */
    sigset_t every;
    sigset_t before;
    sigfillset(&every);
    pthread_sigmask(SIG_SETMASK, &every, &before);
    bool moved = move_into_place(output, unnamed);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!moved)
        fail_on_output(output);
    descriptor_close(output->file);
}

void file_write(Context *cx, const char *path, Bytes bytes)
{
    Output *output = output_begin(cx, path, false);
    output_write(output, bytes.at, bytes.size);
    output_commit(output);
}
