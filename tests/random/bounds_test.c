/* Indices and sizes from a caller, however wild, follow their operator's rule or are refused. */
#include "tests/support/trial.h"

#include <stdio.h>

#define MATRIX F32(SHAPE(2, 3), 1, 2, 3, 4, 5, 6)

static const char *program(const char *body)
{
    static char text[512];
    snprintf(text, sizeof text, "def @main(%%x: Tensor[(n, 3), float32], %%i: Tensor[(2), int64]) { %s }",
             body);
    return text;
}

Test(bounds, the_extremes_of_int64_as_indices)
{
    ingot_tensor x = MATRIX, extremes = I64(SHAPE(2), INT64_MIN, INT64_MAX);
    EXPECT_OUTPUTS(program("take(%x, %i)"), .inputs = {x, extremes}, .outputs = {F32(SHAPE(2), 1, 6)});
    EXPECT_OUTPUTS(program("take(%x, %i, axis=0, mode=\"fast\")"), .inputs = {x, extremes}, .outputs = {x});
    EXPECT_OUTPUTS(program("take(%x, %i, axis=1, mode=\"wrap\")"), .inputs = {x, extremes},
                   .outputs = {F32(SHAPE(2, 2), 2, 2, 5, 5)});
    EXPECT_OUTPUTS(program("gather_nd(%x, %i)"), .inputs = {x, extremes}, .outputs = {F32(SCALAR, 3)});
    EXPECT_REFUSAL(program("take(%x, %i, mode=\"checked\")"), .inputs = {x, extremes}, .message = "outside");
    EXPECT_REFUSAL(program("scatter_nd(%x, expand_dims(%i, axis=0), %x)"), .inputs = {x, extremes},
                   .message = "outside");
}

Test(bounds, sizes_whose_product_overflows_are_refused)
{
    static const char *const bodies[] = {"dyn.reshape(%x, %i)",
                                         "dyn.tile(%x, %i)",
                                         "dyn.broadcast_to(%x, %i)",
                                         "dyn.ones(%i, dtype=\"int8\")",
                                         "dyn.nn.pad(%x, stack((%i, %i)), 0f)",
                                         "dyn.image.resize2d(reshape(%x, newshape=[1, 1, -1, 3]), %i)"};
    /* These wrap to 6, the elements of the matrix, to 0 and to 1. */
    ingot_tensor sizes[] = {I64(SHAPE(2), 0x1745d1745d1745d2, 11), I64(SHAPE(2), 1LL << 32, 1LL << 32),
                            I64(SHAPE(2), INT64_MAX, INT64_MAX)};
    for (size_t body = 0; body < sizeof bodies / sizeof *bodies; body++)
        for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
            EXPECT_REFUSAL(program(bodies[body]), .inputs = {MATRIX, sizes[i]}, .message = "");
}
