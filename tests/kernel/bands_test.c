/* Chains of convolutions that run together by lines, against the interpreter. */
#include "tests/support/trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHANNELS_LAST "data_layout=\"NHWC\", kernel_layout=\"HWIO\""

/* Expands, filters each channel and projects. The tensors in between are large enough to be chained. */
static void check_block(const char *batch, int taps, const char *window, const char *finish)
{
    char text[1024];
    snprintf(text, sizeof text,
             "def @main(%%x: Tensor[(%s, 67, 61, 3), float32], %%e: Tensor[(1, 1, 3, 104), float32],"
             "  %%d: Tensor[(%d, 3, 1, 104), float32], %%p: Tensor[(1, 1, 104, 3), float32]) {"
             "  %%0 = nn.conv2d(%%x, %%e, " CHANNELS_LAST ");"
             "  %%1 = nn.conv2d(%%0 * sigmoid(%%0), %%d, groups=104, %s, " CHANNELS_LAST ");"
             "  nn.conv2d(nn.relu(%%1), %%p, " CHANNELS_LAST ") %s }",
             batch, taps, window, finish);
    char *code = stage_of(text, NULL, INGOT_STAGE_C, INGOT_FORMAT_TEXT);
    cr_expect_not_null(strstr(code, "task_first"), "%s", window);
    cr_expect_null(strstr(code, "work->shared"), "%s", window);
    free(code);
    bool is_dynamic = strcmp(batch, "n") == 0;
    EXPECT_AGREEMENT(text, .dims = {{is_dynamic ? "n" : NULL, 2}}, .options.threads = 1 + 2 * is_dynamic);
}

Test(bands, carry_the_lines_that_windows_share)
{
    check_block("1", 3, "padding=[1, 1]", "+ %x");
    check_block("1", 5, "padding=[4, 1, 0, 1], dilation=[2, 1]", "");
}

Test(bands, follow_strides_and_padding_at_both_ends)
{
    check_block("1", 3, "padding=[0, 1, 2, 1], strides=[2, 1]", "");
    check_block("1", 2, "strides=[2, 1]", "");
}

Test(bands, start_afresh_in_each_image_and_thread)
{
    check_block("n", 3, "padding=[1, 1]", "* %x");
}

Test(bands, give_the_same_bytes_wherever_a_thread_starts)
{
    EXPECT_THREAD_INDEPENDENCE(
        "def @main(%x: Tensor[(1, 7318, 1, 40), float32], %d: Tensor[(3, 1, 1, 40), float32]) {"
        "  %0 = nn.conv2d(%x, %d, groups=40, " CHANNELS_LAST ");"
        "  nn.conv2d(%0, %d, groups=40, " CHANNELS_LAST ") }",
        .options.threads = 5);
}
