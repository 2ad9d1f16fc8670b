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

Test(found, a_size_may_be_counted_from_a_table_that_is_read_as_arithmetic)
{
    EXPECT_OUTPUTS("def @main() { argwhere(transpose(argwhere(cast(ones(shape=[3], dtype=\"int8\"), "
                   "dtype=\"bool\")))) }",
                   .outputs = {I32(SHAPE(2, 2), 0, 1, 0, 2)});
}

Test(found, an_empty_result_takes_no_time_however_many_rows_it_has)
{
    EXPECT_OUTPUTS("def @main(%x: Tensor[(2, 4), float32], %reps: Tensor[(2), int64]) {"
                   "  shape_of(annotation.stop_fusion(dyn.tile(%x, %reps)), dtype=\"int64\") }",
                   .inputs = {F32(SHAPE(2, 4), 1, 2, 3, 4, 5, 6, 7, 8), I64(SHAPE(2), 1LL << 46, 0)},
                   .outputs = {I64(SHAPE(2), 1LL << 47, 0)}, .options.fuse = INGOT_FUSE_NONE);
}

Test(found, a_staged_operand_is_not_merged_with_the_reduction_that_reads_it)
{
    EXPECT_AGREEMENT("def @main(%x: Tensor[(2, 8, 8), float64], %y: Tensor[(2, 6, 8), float64]) {"
                     "  nn.batch_matmul(%x, %y, transpose_b=True) }");
}
