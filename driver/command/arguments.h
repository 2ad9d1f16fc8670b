/* The command line. */
#ifndef DRIVER_COMMAND_ARGUMENTS_H
#define DRIVER_COMMAND_ARGUMENTS_H

#include "include/ingot.h"

typedef enum Verb { VERB_RUN, VERB_COMPILE, VERB_SHOW, VERB_CHECK, VERB_COUNT } Verb;

typedef struct Texts {
    char **at;
    int count;
} Texts;

typedef struct Arguments {
    Verb verb;
    const char *model, *output;
    Texts inputs, params;
    ingot_dim *dims;
    ingot_shape *shapes;
    int dim_count, shape_count;
    ingot_options options;
    ingot_stage stage;
    ingot_format format;
    uint64_t seed;
    bool has_stage, is_random, interprets, shows_times;
    bool is_answered; /* it asked for help or the version, which has been printed */
} Arguments;

/* The arguments point into argv, which is changed. Release them whatever the status. */
ingot_status arguments_parse(int argc, char **argv, Arguments *arguments, ingot_error *error);
void arguments_release(Arguments *arguments);

#endif
