/* A temporary folder in which other programs are run.
 *
 * While it exists, the calling thread holds back the signals that would end the process. One that arrives
 * stops the program that is running, and takes effect once the folder is gone. */
#ifndef CODEGEN_BUILD_WORKSHOP_H
#define CODEGEN_BUILD_WORKSHOP_H

#include "ir/support/list.h"

typedef struct Workshop Workshop;
typedef LIST(const char *) Command;

/* It is removed when the context ends. */
Workshop *workshop_create(Context *cx);
const char *workshop_folder(const Workshop *workshop);
const char *workshop_path(const Workshop *workshop, const char *name);

/* Adds the words of a text, which spaces separate. No shell is involved. */
void command_add_words(Context *cx, Command *command, const char *words);
/* Runs the commands at once. Fails with what they printed unless all succeed. */
void workshop_run(Workshop *workshop, const Command *commands, int count);

#endif
