/* The hook through which tools see and repeat each call of a kernel. */
#include "codegen/kernel/kernel.h"
#include "driver/job.h"
#include "runtime/model.h"
#include "tests/vm/programs.h"

#include <math.h>
#include <string.h>

enum { ROWS = 3, COLUMNS = 100, CALL_COUNT = 2 };

static int launch_twice(void *user, int number, Model *model, const ModelCall *call,
                        int (*launch)(Model *model, const ModelCall *call))
{
    ModelArgument(*seen)[2] = user;
    cr_assert(number >= 0 && number < CALL_COUNT);
    memcpy(seen[number], call->arguments, sizeof seen[number]);
    cr_expect_eq(launch(model, call), 0);
    return launch(model, call);
}

static void run_observed(Job *job, void *unused)
{
    (void)unused;
    job->generate = (GenerateOptions){.invents_constants = true, .is_observed = true};
    const Image *image = *job_build_image(job);
    cr_assert_eq(job->generated->calls.count, CALL_COUNT);
    cr_expect_str_eq(job->generated->calls.at[0].kernel->operators, "abs");
    cr_expect_str_eq(job->generated->calls.at[1].name, "fused_add_1");

    Model *model = ((Model * (*)(int)) image->entries[ENTRY_CREATE])(1);
    ModelArgument seen[CALL_COUNT][2] = {0};
    model->observer = (ModelObserver){launch_twice, seen};
    float x[ROWS * COLUMNS];
    float y[ROWS * COLUMNS];
    fill_floats(x, ROWS * COLUMNS, 1);
    int (*run)(Model *, const ingot_tensor *, ingot_tensor *) = image->entries[ENTRY_RUN];
    cr_assert_eq(
        run(model, (ingot_tensor[]){FLOATS(x, ROWS, COLUMNS)}, (ingot_tensor[]){FLOATS(y, ROWS, COLUMNS)}),
        MODEL_OK);

    cr_expect_eq(seen[0][0].pointer, x);
    cr_expect_eq(seen[0][1].pointer, seen[1][0].pointer);
    const float *invented = seen[1][1].pointer;
    cr_expect_neq(invented[0], invented[1]);
    for (int i = 0; i < ROWS * COLUMNS; i++)
        cr_assert(invented[i % COLUMNS] > 0 && invented[i % COLUMNS] < 1 &&
                  y[i] == fabsf(x[i]) + invented[i % COLUMNS]);
    ((void (*)(Model *))image->entries[ENTRY_DESTROY])(model);
}

Test(observer, sees_real_arguments_and_may_launch_again)
{
    ingot_module *module =
        module_of("def @main(%x: Tensor[(n, 100), float32]) {\n"
                  "  add(abs(%x), meta[relay.Constant][0] /* ty=Tensor[(100), float32] */)\n"
                  "}\n");
    ingot_error error;
    cr_expect_eq(job_run(module, &(ingot_options){.fuse = INGOT_FUSE_NONE}, run_observed, NULL, &error),
                 INGOT_OK, "%s", error.message);
    ingot_module_destroy(module);
}
