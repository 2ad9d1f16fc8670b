/* Tries a Relay program through ingot.h, in a line or two:
 *
 *     EXPECT_OUTPUTS("def @main(%x: Tensor[(2), float32]) { negative(%x) }",
 *                    .inputs = {F32(SHAPE(2), 1, -2)}, .outputs = {F32(SHAPE(2), -1, 2)});
 *     EXPECT_AGREEMENT(text, .dims = {{"batch", 3}}, .also_optimized = true);
 *     EXPECT_REFUSAL(text, .message = "axis 2 is outside");
 *
 * After the text come any fields of Trial. */
#ifndef TESTS_SUPPORT_TRIAL_H
#define TESTS_SUPPORT_TRIAL_H

#include "include/ingot.h"

#include <criterion/criterion.h>

enum { TRIAL_LIMIT = 12 };

typedef struct Trial {
    const char *text;
    /* In the order of main's parameters. Those left out are random. */
    ingot_tensor inputs[TRIAL_LIMIT];
    /* The values of dynamic sizes in random inputs. The sizes stay dynamic. Others are 1. */
    ingot_dim dims[TRIAL_LIMIT];
    ingot_tensor outputs[TRIAL_LIMIT];
    const char *message; /* a part of the expected error */
    ingot_options options;
    bool also_optimized;   /* with the system's compiler as well as with libtcc, which takes far longer */
    bool only_interpreted; /* for what does not concern compiled code */
} Trial;

/* The interpreter and compiled code both give the outputs: integers exactly, floats within 1e-5 of the
 * largest. */
#define EXPECT_OUTPUTS(...) trial_expect_outputs(&(Trial){.text = __VA_ARGS__})
/* ingot_check passes. */
#define EXPECT_AGREEMENT(...) trial_expect_agreement(&(Trial){.text = __VA_ARGS__})
/* One thread gives the same bytes as the trial's threads. */
#define EXPECT_THREAD_INDEPENDENCE(...) trial_expect_thread_independence(&(Trial){.text = __VA_ARGS__})
/* Reading fails, or else running does, both interpreted and compiled, with INGOT_ERROR_MODEL and the message.
 */
#define EXPECT_REFUSAL(...) trial_expect_refusal(&(Trial){.text = __VA_ARGS__})

void trial_expect_outputs(const Trial *trial);
void trial_expect_agreement(const Trial *trial);
void trial_expect_thread_independence(const Trial *trial);
void trial_expect_refusal(const Trial *trial);

/* These end the test on failure. */
ingot_module *module_of(const char *text);
/* Release the result with free. */
char *stage_of(const char *text, const ingot_options *options, ingot_stage stage, ingot_format format);

#define SHAPE(...)                                                                   \
    .ndim = sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), .shape = (int64_t[]) \
    {                                                                                \
        __VA_ARGS__                                                                  \
    }
#define SCALAR .ndim = 0

/* For a tensor with no elements, give one all the same. */
#define TENSOR_OF(Type, type_code, elements, ...)              \
    ((ingot_tensor){.data = (Type[])elements,                  \
                    .device_type = INGOT_CPU,                  \
                    .dtype = {type_code, 8 * sizeof(Type), 1}, \
                    __VA_ARGS__})
#define ELEMENTS(...) \
    {                 \
        __VA_ARGS__   \
    }
#define F32(shape, ...) TENSOR_OF(float, INGOT_FLOAT, ELEMENTS(__VA_ARGS__), shape)
#define F64(shape, ...) TENSOR_OF(double, INGOT_FLOAT, ELEMENTS(__VA_ARGS__), shape)
#define I8(shape, ...) TENSOR_OF(int8_t, INGOT_INT, ELEMENTS(__VA_ARGS__), shape)
#define I32(shape, ...) TENSOR_OF(int32_t, INGOT_INT, ELEMENTS(__VA_ARGS__), shape)
#define I64(shape, ...) TENSOR_OF(int64_t, INGOT_INT, ELEMENTS(__VA_ARGS__), shape)
#define U8(shape, ...) TENSOR_OF(uint8_t, INGOT_UINT, ELEMENTS(__VA_ARGS__), shape)
#define BOOLS(shape, ...) TENSOR_OF(uint8_t, INGOT_BOOL, ELEMENTS(__VA_ARGS__), shape)

#endif
