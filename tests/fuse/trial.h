/* Takes a Relay program through the simplifier and fusion, and compares its results before and after. */
#ifndef TESTS_FUSE_TRIAL_H
#define TESTS_FUSE_TRIAL_H

#include "fuse/fuse.h"
#include "ir/interpret.h"

#include <criterion/criterion.h>
#include <string.h>

/* Parameters whose names start with w become constants, with values in [0.5, 1.5). Inputs are seeded. */
typedef struct Trial {
    const char *text;
    FuseMode mode;
    int max_args, max_depth; /* 0 for the default */
    int dynamic_size;        /* what every unknown size is; 0 for 5 */
    bool special_values;     /* put a NaN and infinities into each input */
    bool stop_before_fusion;
    bool skip_running;

    /* The outcome. Everything lives until the test ends. */
    Context *cx;
    Program *program;
    Refusals refusals;
    NamedTensors weights;
    TensorList inputs, expected;
    /* The operators in order. Groups are parted by " | ", and an alias is in brackets. */
    const char *operators;
    const char *error; /* NULL if nothing failed */
} Trial;

Trial trial_attempt(Trial trial);
/* The same, and the test fails if anything does. */
Trial trial_run(Trial trial);
/* The message with which the transformed program fails on the inputs, or NULL. */
const char *trial_failure(Trial *trial);
/* The most counted parameters of a kernel. */
int trial_most_args(const Trial *trial);
/* Compiles a program of float32 inputs, and compares it with the interpreter. */
void trial_check_compiled(const Trial *trial);
/* Ends every trial so far. */
void trials_end(void);

void expect_same_tensors(TensorList actual, TensorList expected, const char *label);
void expect_contains(const char *text, const char *part, int line);

#define TRIAL_SUITE(name) TestSuite(name, .fini = trials_end)
#define EXPECT_GROUPS(expected, ...) cr_expect_str_eq(trial_run((Trial){__VA_ARGS__}).operators, expected)
#define EXPECT_SIMPLIFIED(expected, ...) EXPECT_GROUPS(expected, __VA_ARGS__, .stop_before_fusion = true)
#define EXPECT_CONTAINS(text, part) expect_contains(text, part, __LINE__)

#endif
