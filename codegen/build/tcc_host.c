/* What our copy of libtcc calls in place of parts of libc; meson.build renames them.
 *
 * libtcc keeps its own state in globals, so one lock covers all use of it, and the variables here too. */
#include "codegen/build/tcc_host.h"

#include "codegen/build/embedded.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <stdio.h>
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

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static jmp_buf *escape;
static OpenFile open_files[OPEN_FILE_LIMIT];

FILE *tcc_host_stdout;
FILE *tcc_host_stderr;
char **tcc_host_environ;

_Noreturn void tcc_host_exit(int status)
{
    (void)status;
    longjmp(*escape, 1);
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

int tcc_host_open(const char *path, int flags, mode_t mode)
{
    const char *name = name_within(path, STANDARD_FOLDER "/") ? "runtime/freestanding.h"
                                                              : name_within(path, EMBEDDED_FOLDER "/");
    if (!name)
        return open(path, flags | O_CLOEXEC, mode);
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
    if (!open_file)
        return close(descriptor);
    open_file->file = NULL;
    return 0;
}

#pragma GCC visibility pop

/* After libtcc gives up, its state cannot be trusted even to be deleted. */
static bool use_new_state(bool (*use)(TCCState *tcc, void *argument), void *argument)
{
    jmp_buf given_up;
    escape = &given_up;
    if (setjmp(given_up)) {
        memset(open_files, 0, sizeof open_files);
        return false;
    }
    TCCState *tcc = tcc_new();
    if (!tcc)
        return false;
    bool succeeded = use(tcc, argument);
    tcc_delete(tcc);
    return succeeded;
}

bool tcc_host_run(bool (*use)(TCCState *tcc, void *argument), void *argument)
{
    pthread_mutex_lock(&lock);
    tcc_host_stdout = stdout;
    tcc_host_stderr = stderr;
    bool succeeded = use_new_state(use, argument);
    escape = NULL;
    pthread_mutex_unlock(&lock);
    return succeeded;
}
