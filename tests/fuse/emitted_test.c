/* The argument limit as a user meets it: in the emitted C, and in the results of the compiled code. */
#include "tests/fuse/random_program.h"
#include "tests/fuse/trial.h"

TRIAL_SUITE(emitted);

/* The most parameters of any kernel in the text, without the fixed last one. */
static int most_parameters(const char *source)
{
    static const char opening[] = " int fused_";
    int most = 0;
    for (const char *at = strstr(source, opening); at; at = strstr(at + 1, opening)) {
        int commas = 0;
        for (const char *letter = at; *letter != ')'; letter++)
            commas += *letter == ',';
        most = commas > most ? commas : most;
    }
    return most;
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
            int most = most_parameters(trial_check_compiled(&trial));
            cr_assert(most > 0 || trial_most_args(&trial) == 0, "no kernel was found for %s", trial.text);
            cr_assert_leq(most, trial.max_args, "%s", trial.text);
        }
        trials_end();
        context_destroy(cx);
    }
}
