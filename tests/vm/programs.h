/* Compiling and running small Relay programs. A program's text leaves out the version line. */
#ifndef TESTS_VM_PROGRAMS_H
#define TESTS_VM_PROGRAMS_H

#include "include/ingot.h"

#include <criterion/criterion.h>
#include <jansson.h>

#define SHAPE(...)                                                         \
    (int)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), (int64_t[]) \
    {                                                                      \
        __VA_ARGS__                                                        \
    }
#define FLOATS(data, ...) dense_tensor(data, INGOT_FLOAT, 32, SHAPE(__VA_ARGS__))
#define INTS(data, ...) dense_tensor(data, INGOT_INT, 32, SHAPE(__VA_ARGS__))
#define LONGS(data, ...) dense_tensor(data, INGOT_INT, 64, SHAPE(__VA_ARGS__))
#define SCALAR(data, code, bits) dense_tensor(data, code, bits, 0, NULL)

ingot_tensor dense_tensor(void *data, int code, int bits, int rank, int64_t *shape);
/* Small whole numbers, so that sums and products are exact. */
void fill_floats(float *data, int count, int seed);

ingot_module *module_of(const char *text);
/* Release it with free. */
char *stage_text(const char *text, ingot_fuse fuse, ingot_stage stage, ingot_format format);
/* Release it with json_decref. */
json_t *stage_json(const char *text, ingot_fuse fuse, ingot_stage stage);
int64_t json_field(const json_t *object, const char *key);
int occurrences(const char *text, const char *part);

typedef struct Runner {
    ingot_model *model;
    ingot_context *context;
    ingot_error error;
} Runner;

Runner *runner_create(const char *text, ingot_fuse fuse);
void runner_destroy(Runner *runner);
void expect_run(Runner *runner, const ingot_tensor *inputs, ingot_tensor *outputs);
void expect_run_to_fail(Runner *runner, const ingot_tensor *inputs, ingot_tensor *outputs, const char *part);

/* Parsing or compiling must fail with a message that holds the part. */
void expect_refused(const char *text, const char *part);
/* In every fusion mode, the compiled program and its printed vm form must give what the interpreter does. */
void expect_interpreted_answers(const char *text, const ingot_tensor *inputs);

#endif
