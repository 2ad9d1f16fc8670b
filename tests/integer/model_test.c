/* Quantised Relay programs reach the integer routine, and agree with the interpreter. */
#include "tests/support/trial.h"

#include <stdlib.h>
#include <string.h>

/* The C has that part, and computes what the interpreter does. */
static void expect_call(const char *text, const char *part)
{
    char *c = stage_of(text, NULL, INGOT_STAGE_C, INGOT_FORMAT_TEXT);
    cr_expect_not_null(strstr(c, part), "no %s for %s", part, text);
    free(c);
    EXPECT_AGREEMENT(text, .dims = {{"n", 7}});
}

Test(integer_model, multiplies_plain_bytes)
{
    expect_call("def @main(%x: Tensor[(n, 37), uint8], %w: Tensor[(21, 37), int8]) {"
                "  nn.dense(%x, %w, out_dtype=\"int32\") }",
                "IntegerConvolution");
}

Test(integer_model, multiplies_batches_by_their_own_weights)
{
    expect_call("def @main(%x: Tensor[(3, n, 18), int8], %w: Tensor[(3, n, 18), uint8]) {"
                "  qnn.batch_matmul(%x, %w, -3, 120, 1f, 1f, out_dtype=\"int32\", transpose_b=True) }",
                ".batched = 1");
}

Test(integer_model, takes_zero_points_at_run_time)
{
    expect_call("def @main(%x: Tensor[(2, n, 9), uint8], %w: Tensor[(9, 20), int8], %a: uint8,"
                "          %b: Tensor[(20), int8]) { ingot.integer_matmul(%x, %w, %a, %b) }",
                ".input_zero_at");
}

Test(integer_model, leaves_other_zero_points_to_plain_loops)
{
    EXPECT_AGREEMENT(
        "def @main(%x: Tensor[(5, 9), uint8], %w: Tensor[(9, 20), int8], %a: Tensor[(5, 1), uint8]) {"
        "  ingot.integer_matmul(%x, %w, %a, 0) }");
    EXPECT_AGREEMENT("def @main(%x: Tensor[(1, 3, 5, 5), uint8], %w: Tensor[(4, 3, 3, 3), int8]) {"
                     "  qnn.conv2d(%x, %w, -7, 0, 1f, 1f, padding=[1, 1], out_dtype=\"int32\") }");
}

#define CONVOLVED(weights, attributes)                                                                     \
    "def @main(%x: Tensor[(2, 12, n, 9), int8], %w: Tensor[" weights ", int8], %b: Tensor[(12), int32]) {" \
    "  %0 = qnn.conv2d(%x, %w, -5, 2, 1f, 1f, padding=[1, 1], out_dtype=\"int32\"" attributes ");"         \
    "  %1 = nn.bias_add(%0, %b);"

Test(integer_model, keeps_each_rounding_rule)
{
#define REQUANTIZED(attributes) "qnn.requantize(%1, 0.5f, 0, 128f, -3, out_dtype=\"int8\"" attributes ") }"
    expect_call(CONVOLVED("(12, 12, 3, 3)", "") REQUANTIZED(""), ".finish.bias");
    expect_call(CONVOLVED("(12, 4, 3, 3)", ", groups=3")
                    REQUANTIZED(", rounding=\"TONEAREST\", compute_dtype=\"float32\""),
                ".groups = 3");
    expect_call(CONVOLVED("(12, 1, 3, 3)", ", groups=12")
                    REQUANTIZED(", rounding=\"TOEVEN\", compute_dtype=\"float32\""),
                ".finish.zero = -3");
}

Test(integer_model, folds_a_clip_into_the_requantisation)
{
    expect_call(
        "def @main(%x: Tensor[(n, 30), uint8], %w: Tensor[(20, 30), int8]) {"
        "  %0 = nn.dense(qnn.dequantize(%x, 0.02f, 100), qnn.dequantize(%w, 0.01f, 0));"
        "  qnn.quantize(clip(%0, a_min=0f, a_max=6f), 0.1f, 10, out_dtype=\"uint8\", rounding=\"TOEVEN\") }",
        ".finish.high = 70");
}

Test(integer_model, widens_weights_that_come_at_run_time)
{
    expect_call(
        "def @main(%x: Tensor[(n, 41), float32], %w: Tensor[(41, 21), int8], %s: Tensor[(9, 21), float32],"
        "          %z: Tensor[(9, 21), int8]) { ingot.narrow_matmul(%x, %w, %s, %z, block_size=5) }",
        ".narrow.block = 5");
    expect_call("def @main(%x: Tensor[(n, 41), float32], %w: Tensor[(41, 21), float16]) {"
                "  ingot.narrow_matmul(%x, %w) }",
                ".narrow.at");
}

Test(integer_model, refuses_narrow_weights_without_their_parameters)
{
    EXPECT_REFUSAL(
        "def @main(%x: Tensor[(2, 4), float32], %w: Tensor[(4, 3), int8]) { ingot.narrow_matmul(%x, %w) }",
        .message = "need both scales and zero points");
}
