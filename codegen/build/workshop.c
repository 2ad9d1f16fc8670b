/* The temporary folder, the programs that run in it, and the signals that interrupt them. */
#include "codegen/build/workshop.h"

#include "ir/support/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LOG_SIZE = 4096 };

struct Workshop {
    Context *cx;
    char *folder;
    bool has_folder;
    sigset_t held, mask_before;
    Descriptor *signals;
};

typedef struct Child {
    pid_t process; /* also its process group; 0 once it has ended */
    int status;
} Child;

static void remove_workshop(void *resource)
{
    const Workshop *workshop = resource;
    DIR *folder = workshop->has_folder ? opendir(workshop->folder) : NULL;
    if (folder) {
        for (const struct dirent *entry; (entry = readdir(folder));)
            unlinkat(dirfd(folder), entry->d_name, 0);
        closedir(folder);
    }
    if (workshop->has_folder)
        rmdir(workshop->folder);
    pthread_sigmask(SIG_SETMASK, &workshop->mask_before, NULL);
}

/* A signal that the application handles, ignores or blocks is the application's business. */
static void hold_fatal_signals(Workshop *workshop)
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    pthread_sigmask(SIG_BLOCK, NULL, &workshop->mask_before);
    sigemptyset(&workshop->held);
    for (int i = 0; i < COUNT_OF(fatal); i++) {
        struct sigaction action;
        sigaction(fatal[i], NULL, &action);
        if (action.sa_handler == SIG_DFL && !sigismember(&workshop->mask_before, fatal[i]))
            sigaddset(&workshop->held, fatal[i]);
    }
    pthread_sigmask(SIG_BLOCK, &workshop->held, NULL);
}

Workshop *workshop_create(Context *cx)
{
    const char *parent = getenv("TMPDIR");
    parent = parent && parent[0] ? parent : "/tmp";
    Workshop *workshop = NEW(cx, Workshop);
    *workshop = (Workshop){
        .cx = cx, .folder = arena_format(cx, "%s/ingot-XXXXXX", parent), .signals = descriptor_create(cx)};
    *context_defer(cx, remove_workshop) = workshop;
    hold_fatal_signals(workshop);
    workshop->signals->number = signalfd(-1, &workshop->held, SFD_CLOEXEC);
    workshop->has_folder = workshop->signals->number >= 0 && mkdtemp(workshop->folder);
    if (!workshop->has_folder)
        fail_on_file(cx, parent, "create a temporary folder");
    return workshop;
}

const char *workshop_folder(const Workshop *workshop)
{
    return workshop->folder;
}

const char *workshop_path(const Workshop *workshop, const char *name)
{
    return arena_format(workshop->cx, "%s/%s", workshop->folder, name);
}

void command_add_words(Context *cx, Command *command, const char *words)
{
    while (*(words += strspn(words, " "))) {
        size_t length = strcspn(words, " ");
        list_push(cx, command, arena_text(cx, words, length));
        words += length;
    }
}

static void reap(Child *child)
{
    TEMP_FAILURE_RETRY(waitpid(child->process, &child->status, 0));
    child->process = 0;
}

static void stop_child(void *resource)
{
    Child *child = resource;
    if (child->process) {
        kill(-child->process, SIGKILL);
        reap(child);
    }
}

/* The children's own temporary files go in the workshop too, so that killing them leaves nothing. */
static char **child_environment(const Workshop *workshop)
{
    Context *cx = workshop->cx;
    LIST(char *) variables = {0};
    for (char **variable = environ; variable && *variable; variable++)
        if (strncmp(*variable, "TMPDIR=", strlen("TMPDIR=")) != 0)
            list_push(cx, &variables, *variable);
    list_push(cx, &variables, arena_format(cx, "TMPDIR=%s", workshop->folder));
    list_push(cx, &variables, NULL);
    return variables.at;
}

static Child *start(const Workshop *workshop, Command command, int log)
{
    Context *cx = workshop->cx;
    Child *child = NEW(cx, Child);
    *context_defer(cx, stop_child) = child;
    char **environment = child_environment(workshop);
    list_push(cx, &command, NULL);

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, log, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, log, STDERR_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &workshop->mask_before);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
    int error =
        posix_spawnp(&child->process, command.at[0], &files, &attributes, (char **)command.at, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    errno = error;
    if (error)
        fail_on_file(cx, command.at[0], "run this program");
    return child;
}

/* Reads until every child has closed its output, and keeps the start. */
static const char *collect_log(const Workshop *workshop, int from)
{
    char *log = arena_allocate(workshop->cx, LOG_SIZE, 1);
    for (size_t length = 0;;) {
        struct pollfd events[] = {{.fd = workshop->signals->number, .events = POLLIN},
                                  {.fd = from, .events = POLLIN}};
        TEMP_FAILURE_RETRY(poll(events, COUNT_OF(events), -1));
        if (events[0].revents)
            fail(workshop->cx, "interrupted");
        char more[LOG_SIZE];
        ssize_t got = TEMP_FAILURE_RETRY(read(from, more, sizeof more));
        if (got <= 0)
            return log;
        for (ssize_t i = 0; i < got && length + 1 < LOG_SIZE; i++)
            log[length++] = more[i];
    }
}

void workshop_run(Workshop *workshop, const Command *commands, int count)
{
    Context *cx = workshop->cx;
    Descriptor *from = descriptor_create(cx);
    Descriptor *to = descriptor_create(cx);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        fail_on_file(cx, commands[0].at[0], "run this program");
    from->number = ends[0];
    to->number = ends[1];

    Child **children = NEW_ARRAY(cx, Child *, count);
    for (int i = 0; i < count; i++)
        children[i] = start(workshop, commands[i], to->number);
    descriptor_close(to);
    const char *log = collect_log(workshop, from->number);
    for (int i = 0; i < count; i++) {
        reap(children[i]);
        int status = children[i]->status;
        if (status)
            fail(cx, "%s %s %d%s%s", commands[i].at[0],
                 WIFEXITED(status) ? "failed with status" : "was ended by signal",
                 WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status), log[0] ? ":\n" : "", log);
    }
}
