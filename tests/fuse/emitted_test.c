/* The argument limit as a user meets it: in the emitted C, and in the results of the compiled code. */
#include "tests/fuse/random_program.h"
#include "tests/fuse/trial.h"

#include <stdlib.h>

TRIAL_SUITE(emitted);

/* The most parameters of any kernel in the text, without the fixed last one. */
static int most_parameters(const char *source)
{
    static const char opening[] = "MODEL_APART int ";
    int most = 0;
    for (const char *at = strstr(source, opening); at; at = strstr(at + 1, opening)) {
        int commas = 0;
        for (const char *letter = at; *letter != ')'; letter++)
            commas += *letter == ',';
        most = commas > most ? commas : most;
    }
    return most;
}

#define ASSERT_OK(call) cr_assert_eq(call, INGOT_OK, "%s\nin %s", error.message, label)

static ingot_tensors *public_tensors(NamedTensors named, const char *label)
{
    ingot_error error;
    ingot_tensors *tensors = NULL;
    ASSERT_OK(ingot_tensors_create(&tensors, &error));
    for (int i = 0; i < named.count; i++) {
        Tensor own = *named.at[i].tensor;
        const ingot_tensor tensor = {own.data, INGOT_CPU, .ndim = own.rank, .dtype = {INGOT_FLOAT, 32, 1},
                                     .shape = own.shape};
        ASSERT_OK(ingot_tensors_add(tensors, named.at[i].name, &tensor, &error));
    }
    return tensors;
}

static void check_compiled(const Trial *trial)
{
    static const ingot_fuse modes[] = {
        [FUSE_FULL] = INGOT_FUSE_FULL, [FUSE_RELAY] = INGOT_FUSE_RELAY, [FUSE_NONE] = INGOT_FUSE_NONE};
    const ingot_options options = {modes[trial->mode], trial->max_args};
    const char *label =
        arena_format(trial->cx, "mode %d, limit %d:\n%s", trial->mode, trial->max_args, trial->text);
    NamedTensors named = {0};
    for (int i = 0; i < trial->inputs.count; i++)
        list_push(trial->cx, &named,
                  (NamedTensor){trial->program->main->parameters.at[i]->name, trial->inputs.at[i]});
    ingot_tensors *inputs = public_tensors(named, label);
    ingot_tensors *weights = public_tensors(trial->weights, label);

    ingot_error error;
    ingot_module *module = NULL;
    char *source = NULL;
    ASSERT_OK(ingot_parse_relay(trial->text, &(ingot_parse_options){.params = weights}, &module, &error));
    ASSERT_OK(ingot_show(module, &options, INGOT_STAGE_C, INGOT_FORMAT_TEXT, &source, &error));
    cr_assert(most_parameters(source) > 0 || trial_most_args(trial) == 0, "no kernel was found in %s", label);
    cr_assert_leq(most_parameters(source), trial->max_args, "%s", label);
    ASSERT_OK(ingot_check(module, &options, inputs, &error));

    free(source);
    ingot_module_destroy(module);
    ingot_tensors_destroy(weights);
    ingot_tensors_destroy(inputs);
}

Test(emitted, random_programs_keep_within_the_limit_and_give_their_results)
{
    for (uint64_t seed = 1000; seed < 1060; seed++) {
        Context *cx = context_create();
        uint64_t state = ~seed;
        for (FuseMode mode = FUSE_FULL; mode <= FUSE_NONE; mode++) {
            int limit = random_below(&state, 4) ? 3 + random_below(&state, 10) : 0;
            Trial trial = trial_attempt((Trial){random_program(cx, seed), mode, limit, .skip_running = true});
            if (trial.error)
                trial = trial_run((Trial){trial.text, mode, trial_least_limit(&trial), .skip_running = true});
            check_compiled(&trial);
        }
        trials_end();
        context_destroy(cx);
    }
}
