/* The scratch folder and the shell. */
#include "tests/support/scratch.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* The space tests that no path is ever split into words. */
static char folder[] = "/tmp/ingot test-XXXXXX";

void scratch_enter(void)
{
    char *path;
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
    cr_assert_gt(asprintf(&path, "%s:%s", BUILD_ROOT, getenv("PATH")), 0);
    setenv("PATH", path, true);
    free(path);
    setenv("SOURCE_ROOT", SOURCE_ROOT, true);
    setenv("BUILD_ROOT", BUILD_ROOT, true);
    setenv("SCRATCH", folder, true);
    unsetenv("CC");
}

void scratch_leave(void)
{
    EXPECT_SUCCESS("rm -r \"$SCRATCH\"");
}

void scratch_write(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0, "cannot write %s", path);
}

Outcome shell(const char *command)
{
    char *line;
    cr_assert_gt(asprintf(&line, "exec 2>&1; %s", command), 0);
    FILE *output = popen(line, "r"); /* NOLINT(cert-env33-c): the commands are the tests' own text */
    free(line);
    cr_assert_not_null(output);
    Outcome outcome = {0};
    outcome.text[fread(outcome.text, 1, sizeof outcome.text - 1, output)] = '\0';
    while (fgetc(output) != EOF)
        continue;
    int status = pclose(output);
    outcome.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return outcome;
}
