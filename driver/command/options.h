/* The verbs and options of the command, from which both the parser and the help are made. */
#ifndef DRIVER_COMMAND_OPTIONS_H
#define DRIVER_COMMAND_OPTIONS_H

#include "driver/command/arguments.h"

#include <stdio.h>

typedef struct VerbInfo {
    const char *name, *synopsis, *summary;
} VerbInfo;

typedef struct Option {
    const char *name;
    char letter;       /* 0 if it has no short form */
    const char *value; /* as the help shows it; NULL if it takes none */
    unsigned verbs;    /* a bit for each that it applies to */
    /* Returns whether the value is well formed. */
    bool (*set)(Arguments *arguments, char *value);
    const char *help;
} Option;

enum { OPTION_LIMIT = 40 };

extern const VerbInfo verbs[VERB_COUNT];
/* It ends with a row of zeros. */
extern const Option options[OPTION_LIMIT];

void print_overview(FILE *stream);
void print_help(Verb verb);

#endif
