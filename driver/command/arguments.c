/* Parses the command line by the table of options. */
#include "driver/command/options.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* getopt_long names an option by this plus its position in the table, and a plain word by 1. */
enum { FIRST_OPTION = 256, PLAIN_WORD = 1 };

typedef struct Syntax {
    char letters[2 * OPTION_LIMIT + sizeof "-:"];
    struct option names[OPTION_LIMIT];
} Syntax;

#define refuse(error, ...) command_fail(error, INGOT_ERROR_USAGE, __VA_ARGS__)

ingot_status command_fail(ingot_error *error, ingot_status status, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(error->message, sizeof error->message, format, values);
    va_end(values);
    return error->status = status;
}

static bool applies(const Option *option, Verb verb)
{
    return option->verbs & 1U << verb;
}

static void describe_syntax(Verb verb, Syntax *syntax)
{
    char *letter = stpcpy(syntax->letters, "-:");
    struct option *name = syntax->names;
    for (int i = 0; options[i].name; i++) {
        if (!applies(&options[i], verb))
            continue;
        *name++ = (struct option){options[i].name, options[i].value != NULL, NULL, FIRST_OPTION + i};
        if (options[i].letter)
            letter += sprintf(letter, "%c%s", options[i].letter, options[i].value ? ":" : "");
    }
}

static const Option *option_of_code(Verb verb, int code)
{
    for (int i = 0; options[i].name; i++)
        if (applies(&options[i], verb) && (code == FIRST_OPTION + i || code == options[i].letter))
            return &options[i];
    return NULL;
}

static ingot_status set_model(Arguments *arguments, const char *word, ingot_error *error)
{
    if (arguments->model)
        return refuse(error, "one model is expected, but both %s and %s are given", arguments->model, word);
    arguments->model = word;
    return INGOT_OK;
}

/* word is the last that getopt_long finished with. */
static ingot_status apply(Arguments *arguments, int code, const char *word, ingot_error *error)
{
    const char *verb = verbs[arguments->verb].name;
    const Option *option = option_of_code(arguments->verb, code);
    if (code == PLAIN_WORD)
        return set_model(arguments, optarg, error);
    if (code == ':')
        return refuse(error, "%s needs a value", word);
    if (!option && optopt > 0 && optopt < FIRST_OPTION)
        return refuse(error, "%s has no option -%c; see `ingot %s --help`", verb, optopt, verb);
    if (!option)
        return refuse(error, "%s has no option %s; see `ingot %s --help`", verb, word, verb);
    if (!option->set(arguments, optarg))
        return refuse(error, "bad value '%s' for --%s %s: %s", optarg, option->name, option->value,
                      option->help);
    return INGOT_OK;
}

static ingot_status parse_options(int argc, char **argv, Arguments *arguments, ingot_error *error)
{
    Syntax syntax = {0};
    describe_syntax(arguments->verb, &syntax);
    for (int code; (code = getopt_long(argc, argv, syntax.letters, syntax.names, NULL)) != -1;) {
        ingot_status status = apply(arguments, code, argv[optind - 1], error);
        if (status || arguments->is_answered)
            return status;
    }
    for (; optind < argc; optind++)
        if (set_model(arguments, argv[optind], error))
            return error->status;

    if (!arguments->model)
        return refuse(error, "no model is given; see `ingot %s --help`", argv[0]);
    if (arguments->verb == VERB_COMPILE && !arguments->output)
        return refuse(error, "compile needs -o FILE");
    if (arguments->verb == VERB_RUN && arguments->has_stage && !arguments->interprets)
        return refuse(error, "run takes --stage only with --interpret");
    if (arguments->verb == VERB_SHOW && !arguments->has_stage)
        arguments->stage = INGOT_STAGE_FUSED;
    return INGOT_OK;
}

static bool answer(const char *word)
{
    if (strcmp(word, "--version") == 0)
        printf("ingot %s\n", ingot_version());
    else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0)
        print_overview(stdout);
    else
        return false;
    return true;
}

ingot_status arguments_parse(int argc, char **argv, Arguments *arguments, ingot_error *error)
{
    size_t most = (size_t)argc;
    *arguments = (Arguments){.inputs.at = calloc(most, sizeof(char *)),
                             .params.at = calloc(most, sizeof(char *)),
                             .dims = calloc(most, sizeof(ingot_dim)),
                             .shapes = calloc(most, sizeof(ingot_shape))};
    if (!arguments->inputs.at || !arguments->params.at || !arguments->dims || !arguments->shapes) {
        *error = (ingot_error){INGOT_ERROR_MODEL, "out of memory"};
        return error->status;
    }
    if (argc < 2) {
        print_overview(stderr);
        return refuse(error, "no command is given");
    }
    arguments->is_answered = answer(argv[1]);
    if (arguments->is_answered)
        return INGOT_OK;
    for (; arguments->verb < VERB_COUNT; arguments->verb++)
        if (strcmp(argv[1], verbs[arguments->verb].name) == 0)
            return parse_options(argc - 1, argv + 1, arguments, error);
    return refuse(error, "there is no command %s; see `ingot --help`", argv[1]);
}

void arguments_release(Arguments *arguments)
{
    for (int i = 0; i < arguments->shape_count; i++)
        free((void *)arguments->shapes[i].sizes);
    free(arguments->inputs.at);
    free(arguments->params.at);
    free(arguments->dims);
    free(arguments->shapes);
}
