/* The table of options, what each does to the arguments, and the help. */
#include "driver/command/options.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { RUN = 1 << VERB_RUN, COMPILE = 1 << VERB_COMPILE, SHOW = 1 << VERB_SHOW, CHECK = 1 << VERB_CHECK };
enum { BENCH = 1 << VERB_BENCH, ALL = (1 << VERB_COUNT) - 1, HELP_COLUMN = 26, SECONDS_LIMIT = 3600 };

const char *const fuse_names[] = {"full", "relay", "none", NULL};

const VerbInfo verbs[VERB_COUNT] = {
    {"run", "MODEL [-i FILE.npz] [-i NAME=FILE.npy] [--random] [-o OUT.npz]",
     "Compile a model in memory and run it once."},
    {"compile", "MODEL -o FILE", "Write a .so, .a or .c file, and a header beside it."},
    {"show", "MODEL [--stage STAGE] [--json | --dot]", "Print a stage of the compiler."},
    {"check", "MODEL [-i FILE.npz]", "Compare compiled code with the reference interpreter."},
    {"bench", "MODEL [--compare WHAT] [--sweep NAME=N,N] [--json] [--chart FILE]",
     "Time a model and each of its kernels."},
};

/* Reads digits, and moves past them. */
static bool take_number(char **text, int64_t *number)
{
    if (**text < '0' || **text > '9')
        return false;
    errno = 0;
    *number = strtoll(*text, text, 10);
    return errno == 0;
}

static bool read_number(char *text, int64_t *number)
{
    return take_number(&text, number) && !*text;
}

static bool read_count(char *text, int *count)
{
    int64_t number;
    if (!read_number(text, &number) || number < 1 || number > INT_MAX)
        return false;
    *count = (int)number;
    return true;
}

/* The position of a word in a list that ends with NULL, or -1. */
static int position_in(const char *const *words, const char *word)
{
    for (int i = 0; words[i]; i++)
        if (strcmp(words[i], word) == 0)
            return i;
    return -1;
}

static bool add_input(Arguments *arguments, char *value)
{
    arguments->inputs.at[arguments->inputs.count++] = value;
    return true;
}

static bool add_params(Arguments *arguments, char *value)
{
    arguments->params.at[arguments->params.count++] = value;
    return true;
}

static bool add_dim(Arguments *arguments, char *value)
{
    char *equals = strrchr(value, '=');
    ingot_dim *dim = &arguments->dims[arguments->dim_count++];
    if (!equals || !read_number(equals + 1, &dim->size))
        return false;
    *equals = '\0';
    dim->name = value;
    return true;
}

static bool add_shape(Arguments *arguments, char *value)
{
    char *equals = strrchr(value, '=');
    int64_t *sizes = calloc(strlen(value) + 1, sizeof *sizes);
    ingot_shape *shape = &arguments->shapes[arguments->shape_count++];
    *shape = (ingot_shape){.input = value, .sizes = sizes};
    if (!equals || !sizes)
        return false;
    for (char *at = equals + 1; *at;)
        if ((shape->ndim > 0 && *at++ != 'x') || !take_number(&at, &sizes[shape->ndim++]))
            return false;
    *equals = '\0';
    return true;
}

static bool set_fuse(Arguments *arguments, char *value)
{
    int mode = position_in(fuse_names, value);
    arguments->options.fuse = (ingot_fuse)mode;
    return mode >= 0;
}

static bool set_stage(Arguments *arguments, char *value)
{
    int stage =
        position_in((const char *[]){"parsed", "simplified", "fused", "vm", "plan", "c", NULL}, value);
    arguments->stage = (ingot_stage)stage;
    arguments->has_stage = true;
    return stage >= 0;
}

static bool set_seed(Arguments *arguments, char *value)
{
    return read_number(value, (int64_t *)&arguments->seed);
}

static bool set_sweep(Arguments *arguments, char *value)
{
    char *equals = strrchr(value, '=');
    Sweep sweep = {.name = value};
    if (!equals || arguments->sweep.name)
        return false;
    for (char *at = equals; *at;)
        if (*at++ != (sweep.count ? ',' : '=') || sweep.count == SWEEP_LIMIT ||
            !take_number(&at, &sweep.sizes[sweep.count++]))
            return false;
    *equals = '\0';
    arguments->sweep = sweep;
    return true;
}

static bool add_comparison(Arguments *arguments, char *value)
{
    int which = position_in((const char *[]){"fuse", "builders", NULL}, value);
    arguments->compares_fusion |= which == 0;
    arguments->compares_builders |= which == 1;
    return which >= 0;
}

static bool set_seconds(Arguments *arguments, char *value)
{
    char *end;
    arguments->seconds = strtod(value, &end);
    return !*end && arguments->seconds > 0 && arguments->seconds <= SECONDS_LIMIT;
}

#define COUNT_SETTER(field)                                    \
    static bool set_##field(Arguments *arguments, char *value) \
    {                                                          \
        return read_count(value, &arguments->options.field);   \
    }

COUNT_SETTER(threads)
COUNT_SETTER(max_args)
COUNT_SETTER(max_depth)

#define SETTER(name, field, setting)                    \
    static bool name(Arguments *arguments, char *value) \
    {                                                   \
        (void)value;                                    \
        arguments->field = setting;                     \
        return true;                                    \
    }

SETTER(set_output, output, value)
SETTER(set_name, options.name, value)
SETTER(set_target, options.target, value)
SETTER(set_chart, chart, value)
SETTER(set_keep_code, options.keep_code, value)
SETTER(set_cc, options.cc, value)
SETTER(set_optimize, options.optimize, true)
SETTER(set_separate_weights, options.separate_weights, true)
SETTER(set_random, is_random, true)
SETTER(set_interpret, interprets, true)
SETTER(set_times, shows_times, true)
SETTER(set_json, format, INGOT_FORMAT_JSON)
SETTER(set_dot, format, INGOT_FORMAT_DOT)

static bool answer_help(Arguments *arguments, char *value)
{
    (void)value;
    print_help(arguments->verb);
    arguments->is_answered = true;
    return true;
}

const Option options[OPTION_LIMIT] = {
    {"input", 'i', "[NAME=]FILE", RUN | CHECK | BENCH, add_input,
     "inputs by name: a .npz file, or NAME=FILE.npy"},
    {"random", 0, NULL, RUN | CHECK, set_random, "make up the inputs that are not given (check always does)"},
    {"seed", 0, "N", RUN | CHECK | BENCH, set_seed, "the seed for inputs that are made up (0)"},
    {"output", 'o', "OUT.npz", RUN, set_output, "write the outputs there, instead of a summary"},
    {"output", 'o', "FILE", COMPILE, set_output, "the .so, .a or .c file to write"},
    {"name", 0, "NAME", COMPILE | SHOW, set_name, "what exported names start with (the file's stem)"},
    {"separate-weights", 0, NULL, COMPILE, set_separate_weights,
     "put the weights in a .weights file beside it"},
    {"interpret", 0, NULL, RUN, set_interpret, "use the reference interpreter"},
    {"stage", 0, "STAGE", RUN, set_stage, "what to interpret: parsed (default), simplified, fused or vm"},
    {"stage", 0, "STAGE", SHOW, set_stage, "parsed, simplified, fused (default), vm, plan or c"},
    {"json", 0, NULL, SHOW, set_json, "print the fused stage or the plan as JSON"},
    {"dot", 0, NULL, SHOW, set_dot, "print the fused stage for Graphviz"},
    {"compare", 0, "WHAT", BENCH, add_comparison, "fuse (the three modes) or builders (libtcc and -O)"},
    {"sweep", 0, "NAME=1,8,64", BENCH, set_sweep, "time one dynamic size at up to 32 values"},
    {"seconds", 0, "S", BENCH, set_seconds, "how long to time each case (0.5)"},
    {"json", 0, NULL, BENCH, set_json, "print the figures as JSON"},
    {"chart", 0, "FILE", BENCH, set_chart, "draw the roofline and the times, as SVG or in a .html file"},
    {"keep-code", 0, "FOLDER", RUN | BENCH, set_keep_code,
     "leave the code there, so that perf can name kernels"},
    {"params", 0, "FILE", ALL, add_params, "weights: a TVM .params, .npz or .safetensors file"},
    {"dim", 0, "NAME=N", ALL, add_dim, "pin a named size"},
    {"shape", 0, "INPUT=1x3x8x8", ALL, add_shape, "pin an input's shape"},
    {"optimize", 'O', NULL, ALL, set_optimize, "build with the system's C compiler instead of libtcc"},
    {"cc", 0, "COMMAND", ALL, set_cc, "that compiler ($CC, or else cc)"},
    {"target", 0, "TARGET", ALL, set_target,
     "native, x86-64, x86-64-v3[-vnni], x86-64-v4[-vnni], aarch64[-dot] or portable"},
    {"threads", 0, "N", ALL, set_threads, "threads to run on (1); a written model takes this in NAME_create"},
    {"fuse", 0, "MODE", ALL, set_fuse, "full (default), relay or none"},
    {"max-args", 0, "N", ALL, set_max_args, "most tensors and sizes that a kernel takes (120)"},
    {"max-depth", 0, "N", ALL, set_max_depth, "most operators in a kernel (256)"},
    {"times", 0, NULL, ALL, set_times, "print how long each step takes"},
    {"help", 'h', NULL, ALL, answer_help, "print this help"},
};

void print_overview(FILE *stream)
{
    fprintf(stream, "usage: ingot COMMAND MODEL [OPTION]...\n\n"
                    "Ingot compiles a tensor program, in Relay text or ONNX, to native code.\n\n");
    for (Verb verb = 0; verb < VERB_COUNT; verb++)
        fprintf(stream, "  %-9s %s\n", verbs[verb].name, verbs[verb].summary);
    fprintf(stream, "\n`ingot COMMAND --help` lists the options, and `ingot --version` prints the version.\n"
                    "Exit status: 0 success, 1 a bad model or input, 2 bad usage, 3 a fault in Ingot.\n");
}

void print_help(Verb verb)
{
    printf("usage: ingot %s %s [OPTION]...\n\n%s MODEL is Relay text, or a .onnx file.\n\n", verbs[verb].name,
           verbs[verb].synopsis, verbs[verb].summary);
    for (const Option *option = options; option->name; option++) {
        if (!(option->verbs & 1U << verb))
            continue;
        int width = option->letter ? printf("  -%c, ", option->letter) : printf("  ");
        width += printf("--%s %s", option->name, option->value ? option->value : "");
        printf("%*s %s\n", HELP_COLUMN - width > 0 ? HELP_COLUMN - width : 0, "", option->help);
    }
}
