/* The ingot command. It uses nothing of the library but ingot.h. */
#include "driver/command/arguments.h"
#include "driver/command/bench/bench.h"
#include "driver/command/summary.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct Invocation {
    Arguments arguments;
    ingot_tensors *params, *inputs, *outputs;
    ingot_module *module;
    ingot_error error;
} Invocation;

static void print_step(void *state, const char *step, double seconds)
{
    (void)state;
    fprintf(stderr, "%-16s %9.3f ms\n", step, 1e3 * seconds);
}

static void print_note(void *state, const char *text)
{
    (void)state;
    fprintf(stderr, "%s\n", text);
}

/* Each text is FILE or NAME=FILE. A file that exists is never taken for the second form. */
static ingot_status read_tensors(Texts texts, ingot_tensors **tensors, ingot_error *error)
{
    ingot_status status = ingot_tensors_create(tensors, error);
    for (int i = 0; i < texts.count && !status; i++) {
        char *text = texts.at[i];
        char *equals = access(text, F_OK) == 0 ? NULL : strchr(text, '=');
        if (equals)
            *equals = '\0';
        status = ingot_tensors_read(*tensors, equals ? text : NULL, equals ? equals + 1 : text, error);
    }
    return status;
}

static ingot_status read_model(Invocation *it)
{
    const Arguments *arguments = &it->arguments;
    if (read_tensors(arguments->params, &it->params, &it->error) ||
        read_tensors(arguments->inputs, &it->inputs, &it->error))
        return it->error.status;
    ingot_parse_options options = {.params = it->params,
                                   .samples = it->inputs,
                                   .dims = arguments->dims,
                                   .dim_count = arguments->dim_count,
                                   .shapes = arguments->shapes,
                                   .shape_count = arguments->shape_count};
    if (ingot_parse_file(arguments->model, &options, &it->module, &it->error))
        return it->error.status;
    if (arguments->is_random || arguments->verb == VERB_CHECK)
        return ingot_random_inputs(it->module, arguments->seed, it->inputs, &it->error);
    return INGOT_OK;
}

static ingot_status run(Invocation *it)
{
    const Arguments *arguments = &it->arguments;
    ingot_status status =
        arguments->interprets
            ? ingot_interpret(it->module, &arguments->options, arguments->stage, it->inputs, &it->outputs,
                              &it->error)
            : ingot_evaluate(it->module, &arguments->options, it->inputs, &it->outputs, &it->error);
    if (status)
        return status;
    if (arguments->output)
        return ingot_tensors_write(it->outputs, arguments->output, &it->error);
    for (int i = 0; i < ingot_tensors_count(it->outputs); i++)
        print_summary(ingot_tensors_name(it->outputs, i), &ingot_tensors_array(it->outputs)[i]);
    return INGOT_OK;
}

static ingot_status compile(Invocation *it)
{
    return ingot_write(it->module, &it->arguments.options, it->arguments.output, &it->error);
}

static ingot_status show(Invocation *it)
{
    const Arguments *arguments = &it->arguments;
    char *text;
    if (ingot_show(it->module, &arguments->options, arguments->stage, arguments->format, &text, &it->error))
        return it->error.status;
    fputs(text, stdout);
    if (text[0] && text[strlen(text) - 1] != '\n')
        putchar('\n');
    free(text);
    return INGOT_OK;
}

static ingot_status check(Invocation *it)
{
    if (ingot_check(it->module, &it->arguments.options, it->inputs, &it->error))
        return it->error.status;
    puts("The compiled code agrees with the interpreter.");
    return INGOT_OK;
}

static ingot_status bench(Invocation *it)
{
    return bench_module(&it->arguments, it->module, it->inputs, &it->error);
}

static ingot_status perform(Invocation *it)
{
    static ingot_status (*const actions[VERB_COUNT])(Invocation *) = {[VERB_RUN] = run,
                                                                      [VERB_COMPILE] = compile,
                                                                      [VERB_SHOW] = show,
                                                                      [VERB_CHECK] = check,
                                                                      [VERB_BENCH] = bench};
    it->arguments.options.on_note = print_note;
    it->arguments.options.on_step = it->arguments.shows_times ? print_step : NULL;
    return read_model(it) ? it->error.status : actions[it->arguments.verb](it);
}

int main(int argc, char **argv)
{
    signal(SIGXFSZ, SIG_IGN); /* a file past the size limit is then a failed write */
    Invocation it = {0};
    ingot_status status = arguments_parse(argc, argv, &it.arguments, &it.error);
    if (!status && !it.arguments.is_answered)
        status = perform(&it);
    if (status) {
        fprintf(stderr, "ingot: %s\n", it.error.message);
    } else if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("ingot: cannot write the output");
        status = INGOT_ERROR_MODEL;
    }
    ingot_module_destroy(it.module);
    ingot_tensors_destroy(it.outputs);
    ingot_tensors_destroy(it.inputs);
    ingot_tensors_destroy(it.params);
    arguments_release(&it.arguments);
    return (int)status;
}
