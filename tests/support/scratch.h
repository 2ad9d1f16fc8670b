/* A folder for a test to work in, and a shell to run programs there:
 *
 *     TestSuite(command, .init = scratch_enter, .fini = scratch_leave);
 *
 * Each test is a process of its own, so it may change its folder and its environment. In the shell, `ingot`
 * is the command under test, and $SOURCE_ROOT and $BUILD_ROOT are set. */
#ifndef TESTS_SUPPORT_SCRATCH_H
#define TESTS_SUPPORT_SCRATCH_H

#include <criterion/criterion.h>
#include <string.h>

void scratch_enter(void);
void scratch_leave(void);
void scratch_write(const char *path, const char *text);

typedef struct Outcome {
    int status;
    char text[16384]; /* the start of what it printed, on either stream */
} Outcome;

Outcome shell(const char *command);

/* The command ends with that status, and prints something that holds the part. */
#define EXPECT_SHELL(command, wanted_status, part)                                                      \
    do {                                                                                                \
        Outcome outcome_ = shell(command);                                                              \
        cr_expect(outcome_.status == (wanted_status) && strstr(outcome_.text, part),                    \
                  "%s\nshould give status %d and \"%s\", but gave %d and:\n%s", command, wanted_status, \
                  part, outcome_.status, outcome_.text);                                                \
    } while (0)
#define EXPECT_SUCCESS(command) EXPECT_SHELL(command, 0, "")

#endif
