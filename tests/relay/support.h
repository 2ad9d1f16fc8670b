/* Reading, printing and running Relay text in one call each. Results live until the test ends. */
#ifndef TESTS_RELAY_SUPPORT_H
#define TESTS_RELAY_SUPPORT_H

#include "frontend/read.h"

#include <criterion/criterion.h>
#include <string.h>

extern Context *context;
/* What the functions below read with. */
extern ReadOptions options;

void begin_test(void);
void end_test(void);
#define RELAY_SUITE(name) TestSuite(name, .init = begin_test, .fini = end_test)

/* A float32 tensor that holds 1, 2, 3 and so on. */
Tensor *counting(int rank, const int64_t *shape);
#define COUNTING(...) counting(COUNT_OF(((int64_t[]){__VA_ARGS__})), (int64_t[]){__VA_ARGS__})

Program *read_text(const char *text);
/* Also checks that the printed text reads back to itself. */
const char *printed(const char *text);
/* The message with which reading fails. */
const char *refusal(const char *text);
/* The outputs, as in "1 2; 3", for counting inputs in which every dynamic size is 3. The text printed at each
 * stage must give the same. */
const char *outputs(const char *text);
/* before + middle repeated count times + after. In middle, # is the turn and $ the one after it. */
const char *repeated(const char *before, const char *middle, int count, const char *after);

#define expect_contains(text, part)                                           \
    do {                                                                      \
        const char *whole_ = text;                                            \
        cr_expect(strstr(whole_, part), "`%s` is not in:\n%s", part, whole_); \
    } while (0)

#endif
