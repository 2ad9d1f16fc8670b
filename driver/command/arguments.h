/* The command line. */
#ifndef DRIVER_COMMAND_ARGUMENTS_H
#define DRIVER_COMMAND_ARGUMENTS_H

#include "include/ingot.h"

typedef enum Verb { VERB_RUN, VERB_COMPILE, VERB_SHOW, VERB_CHECK, VERB_BENCH, VERB_COUNT } Verb;

typedef struct Texts {
    char **at;
    int count;
} Texts;

enum { SWEEP_LIMIT = 32 };

typedef struct Sweep {
    const char *name; /* NULL if no size is swept */
    int64_t sizes[SWEEP_LIMIT];
    int count;
} Sweep;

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
    Sweep sweep;
    const char *chart;
    double seconds; /* 0 for the default */
    bool compares_fusion, compares_builders;
    bool is_answered; /* it asked for help or the version, which has been printed */
} Arguments;

/* The words of --fuse, by ingot_fuse, and then NULL. */
extern const char *const fuse_names[];

/* The arguments point into argv, which is changed. Release them whatever the status. */
ingot_status arguments_parse(int argc, char **argv, Arguments *arguments, ingot_error *error);
void arguments_release(Arguments *arguments);

/* Describes a failure, and returns its status. */
__attribute__((format(printf, 3, 4))) ingot_status command_fail(ingot_error *error, ingot_status status,
                                                                const char *format, ...);

#endif
