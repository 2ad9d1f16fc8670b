/* Programs on which random testing once found a wrong answer or a crash, as they were shrunk. */
#include "tests/support/trial.h"

Test(found, halves_are_cast_to_narrow_integers)
{
    EXPECT_OUTPUTS("def @main(%x: Tensor[(3), float32]) {"
                   "  (cast(cast(%x, dtype=\"float16\"), dtype=\"int8\"),"
                   "   cast(cast(%x, dtype=\"bfloat16\"), dtype=\"uint8\")) }",
                   .inputs = {F32(SHAPE(3), -1.5F, 2.5F, 100)},
                   .outputs = {I8(SHAPE(3), -1, 2, 100), U8(SHAPE(3), 255, 2, 100)});
}

Test(found, a_transposed_tile_has_room_for_the_largest_piece_of_any_task)
{
    EXPECT_AGREEMENT("def @main(%x: Tensor[(4, 48, 2, 13), float32], %w: Tensor[(c, c, k, k), float32]) {"
                     "  nn.conv2d(%x, %w, strides=2, padding=1) }",
                     .dims = {{"c", 48}, {"k", 3}});
}

Test(found, partial_sums_are_not_loaded_ahead_of_their_updates)
{
    EXPECT_AGREEMENT("def @main(%x: Tensor[(102, 48), int8], %w: Tensor[(8, 48), int8]) {"
                     "  nn.dense(cast(%x, dtype=\"int32\") - 3, cast(%w, dtype=\"int32\")) }");
}
