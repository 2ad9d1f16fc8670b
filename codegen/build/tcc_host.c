/* What our copy of libtcc calls in place of parts of libc; meson.build renames them.
 *
 * libtcc keeps its own state in globals, so one lock covers all use of it, and the variables here too. It
 * cannot recover from a lack of memory, so what it holds is recorded here, and after every use that is
 * released and its globals are put back as they were. */
#include "codegen/build/tcc_host.h"

#include "codegen/build/embedded.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <stdalign.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes" /* only libtcc calls them */
#pragma GCC visibility push(hidden)

/* Embedded files get descriptors above any that the system gives out. */
enum { OPEN_FILE_LIMIT = 40, FIRST_DESCRIPTOR = 1 << 30 };

typedef struct OpenFile {
    const EmbeddedFile *file;
    size_t position;
} OpenFile;

/* Precedes each block of libtcc's memory, in a ring of them all. */
typedef struct Held {
    alignas(max_align_t) struct Held *next;
    struct Held *previous;
} Held;

/* The bounds of libtcc's globals, which the linker supplies. */
extern char __start_tcc_data[], __stop_tcc_data[], __start_tcc_bss[], __stop_tcc_bss[];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static jmp_buf *escape;
static OpenFile open_files[OPEN_FILE_LIMIT];
static Held held = {&held, &held};
static int system_files[OPEN_FILE_LIMIT], system_file_count; /* a stack: libtcc closes the newest first */
static FILE *system_stream;

FILE *tcc_host_stdout;
FILE *tcc_host_stderr;
char **tcc_host_environ;

_Noreturn void tcc_host_exit(int status)
{
    (void)status;
    longjmp(*escape, 1);
}

static void link_in(Held *block)
{
    block->previous->next = block->next->previous = block;
}

void *tcc_host_realloc(void *memory, size_t size)
{
    Held *block = realloc(memory ? (Held *)memory - 1 : NULL, sizeof(Held) + size);
    if (!block)
        tcc_host_exit(EXIT_FAILURE);
    if (!memory)
        *block = (Held){held.next, &held};
    link_in(block);
    return block + 1;
}

void *tcc_host_malloc(size_t size)
{
    return tcc_host_realloc(NULL, size);
}

void *tcc_host_calloc(size_t count, size_t size)
{
    return memset(tcc_host_malloc(count * size), 0, count * size);
}

void tcc_host_free(void *memory)
{
    if (!memory)
        return;
    Held *block = (Held *)memory - 1;
    block->previous->next = block->next;
    block->next->previous = block->previous;
    free(block);
}

/* libtcc asks for pages that are writable and executable at once. Its caller protects them properly. */
int tcc_host_mprotect(void *address, size_t size, int protection)
{
    (void)address, (void)size, (void)protection;
    return 0;
}

/* libtcc's own lock is made without synchronisation, and stays held if it gives up. Ours replaces it. */
int tcc_host_sem_wait(sem_t *semaphore)
{
    (void)semaphore;
    return 0;
}

int tcc_host_sem_post(sem_t *semaphore)
{
    return tcc_host_sem_wait(semaphore);
}

int tcc_host_sem_init(sem_t *semaphore, int is_shared, unsigned value)
{
    (void)is_shared, (void)value;
    return tcc_host_sem_wait(semaphore);
}

static const char *name_within(const char *path, const char *folder)
{
    return strncmp(path, folder, strlen(folder)) == 0 ? path + strlen(folder) : NULL;
}

static int open_system_file(const char *path, int flags, mode_t mode)
{
    int descriptor = system_file_count < OPEN_FILE_LIMIT ? open(path, flags | O_CLOEXEC, mode) : -1;
    if (descriptor >= 0)
        system_files[system_file_count++] = descriptor;
    return descriptor;
}

int tcc_host_open(const char *path, int flags, mode_t mode)
{
    const char *name = name_within(path, STANDARD_FOLDER "/") ? "runtime/freestanding.h"
                                                              : name_within(path, EMBEDDED_FOLDER "/");
    if (!name)
        return open_system_file(path, flags, mode);
    const EmbeddedFile *file = embedded_file(name);
    for (int i = 0; file && i < OPEN_FILE_LIMIT; i++) {
        if (!open_files[i].file) {
            open_files[i] = (OpenFile){file, 0};
            return FIRST_DESCRIPTOR + i;
        }
    }
    return -1;
}

static OpenFile *embedded_behind(int descriptor)
{
    return descriptor >= FIRST_DESCRIPTOR ? &open_files[descriptor - FIRST_DESCRIPTOR] : NULL;
}

ssize_t tcc_host_read(int descriptor, void *bytes, size_t size)
{
    OpenFile *open_file = embedded_behind(descriptor);
    if (!open_file)
        return read(descriptor, bytes, size);
    if (open_file->position >= open_file->file->size || size == 0)
        return 0;
    size_t left = open_file->file->size - open_file->position;
    size_t taken = size < left ? size : left;
    memcpy(bytes, open_file->file->bytes + open_file->position, taken);
    open_file->position += taken;
    return (ssize_t)taken;
}

off_t tcc_host_lseek(int descriptor, off_t offset, int whence)
{
    OpenFile *open_file = embedded_behind(descriptor);
    if (!open_file)
        return lseek(descriptor, offset, whence);
    size_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? open_file->position : open_file->file->size;
    open_file->position = base + (size_t)offset;
    return (off_t)open_file->position;
}

int tcc_host_close(int descriptor)
{
    OpenFile *open_file = embedded_behind(descriptor);
    if (!open_file) {
        system_file_count--;
        return close(descriptor);
    }
    open_file->file = NULL;
    return 0;
}

FILE *tcc_host_fdopen(int descriptor, const char *mode)
{
    system_stream = fdopen(descriptor, mode);
    if (!system_stream)
        tcc_host_exit(EXIT_FAILURE);
    system_file_count--;
    return system_stream;
}

int tcc_host_fclose(FILE *stream)
{
    system_stream = NULL;
    return fclose(stream);
}

#pragma GCC visibility pop

/* After libtcc gives up, its state cannot be trusted even to be deleted. */
static bool use_new_state(bool (*use)(TCCState *tcc, void *argument), void *argument)
{
    jmp_buf given_up;
    escape = &given_up;
    if (setjmp(given_up))
        return false;
    TCCState *tcc = tcc_new();
    bool succeeded = use(tcc, argument);
    tcc_delete(tcc);
    return succeeded;
}

static void release_leftovers(void)
{
    memset(open_files, 0, sizeof open_files);
    if (system_stream)
        tcc_host_fclose(system_stream);
    while (system_file_count > 0)
        tcc_host_close(system_files[system_file_count - 1]);
    while (held.next != &held)
        tcc_host_free(held.next + 1);
}

bool tcc_host_run(bool (*use)(TCCState *tcc, void *argument), void *argument)
{
    pthread_mutex_lock(&lock);
    tcc_host_stdout = stdout;
    tcc_host_stderr = stderr;
    char data[(uintptr_t)__stop_tcc_data - (uintptr_t)__start_tcc_data]; /* a few bytes */
    memcpy(data, __start_tcc_data, sizeof data);
    bool succeeded = use_new_state(use, argument);
    escape = NULL;
    release_leftovers();
    memcpy(__start_tcc_data, data, sizeof data);
    memset(__start_tcc_bss, 0, (uintptr_t)__stop_tcc_bss - (uintptr_t)__start_tcc_bss);
    pthread_mutex_unlock(&lock);
    return succeeded;
}
