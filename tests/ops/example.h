/* Examples of operators at work: a Relay expression, its inputs, and what it gives.
 *
 * The expected values were worked out with NumPy or PyTorch, or from the operator's definition. */
#ifndef TESTS_OPS_EXAMPLE_H
#define TESTS_OPS_EXAMPLE_H

#include "ir/support/context.h"

#include <criterion/criterion.h>

enum { EXAMPLE_TENSOR_LIMIT = 5 };

/* A tensor is written as in "float32[2,2] 1 0.5 -inf nan". With no elements given, it holds 0, 1, 2 and so
 * on. The sizes of an input stay static if they are in round brackets. */
typedef struct Example {
    const char *body; /* in which the inputs are %a, %b and so on */
    const char *inputs[EXAMPLE_TENSOR_LIMIT];
    const char *outputs[EXAMPLE_TENSOR_LIMIT];
    const char *error; /* part of the message, if compiling or running must fail */
} Example;

/* Runs each example with static sizes and with dynamic ones, and then with awkward values in its attributes.
 */
void check_examples(const Example *examples, int count);

/* Runs body in a context of its own, and expects it to finish. */
void check_in_context(void (*body)(Context *cx, void *argument), const void *argument);

#endif
