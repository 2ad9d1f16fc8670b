/* Relay's grouping, and reshapes as aliases. */
#include "tests/fuse/trial.h"

TRIAL_SUITE(relay_groups);

Test(relay_groups, an_anchor_takes_elementwise_consumers_but_no_producer)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32], %k: Tensor[(6, 6), float32], "
                       "  %b: Tensor[(6), float32]) {"
                       "  nn.relu(add(nn.dense(exp(%x), %k), sin(%b))) }";
    EXPECT_GROUPS("exp | nn.dense sin add nn.relu", text, FUSE_RELAY);
    EXPECT_GROUPS("exp | nn.dense | sin | add | nn.relu", text, FUSE_NONE);
}

Test(relay_groups, an_anchor_stops_at_an_injective_consumer)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32], %k: Tensor[(6, 6), float32]) {"
                       "  tanh(transpose(nn.relu(nn.dense(%x, %k)), axes=None)) }";
    EXPECT_GROUPS("nn.dense nn.relu | transpose tanh", text, FUSE_RELAY);
}

Test(relay_groups, the_earlier_of_two_anchors_takes_their_sum)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32], %k: Tensor[(6, 6), float32]) {"
                       "  %0 = nn.matmul(%x, %k);"
                       "  %1 = nn.dense(%x, %k);"
                       "  add(%1, %0) }";
    EXPECT_GROUPS("nn.matmul | nn.dense add", text, FUSE_RELAY);
}

Test(relay_groups, a_reduction_takes_only_elementwise_producers)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32]) {"
                       "  exp(add(sum(abs(%x), axis=[1]), max(transpose(%x, axes=None), axis=[0]))) }";
    EXPECT_GROUPS("abs sum | transpose | max | add exp", text, FUSE_RELAY);
}

Test(relay_groups, a_diamond_closes_at_its_post_dominator)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32]) {"
                       "  %0 = exp(%x);"
                       "  multiply(sin(%0), cos(%0)) }";
    EXPECT_GROUPS("exp sin cos multiply", text, FUSE_RELAY);
}

Test(relay_groups, paths_that_never_meet_stay_apart)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32]) {"
                       "  %0 = exp(%x);"
                       "  (sin(%0), cos(%0)) }";
    EXPECT_GROUPS("exp | sin | cos", text, FUSE_RELAY);
    EXPECT_GROUPS("exp sin cos", text, FUSE_FULL);
}

Test(relay_groups, fields_follow_their_tuple_into_a_concatenation)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32]) {"
                       "  tanh(concatenate((exp(%x), reverse(%x, axis=0)))) }";
    EXPECT_GROUPS("exp reverse concatenate tanh", text, FUSE_RELAY);
}

Test(relay_groups, barriers_part_groups_and_vanish)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32]) {"
                       "  let %y = exp(%x);"
                       "  sin(annotation.stop_fusion(cos(%y))) }";
    EXPECT_GROUPS("exp | cos | sin", text, FUSE_RELAY);
    EXPECT_GROUPS("exp cos | sin", text, FUSE_FULL);
}

Test(relay_groups, the_depth_limit_counts_scalar_constants)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32]) {"
                       "  exp(multiply(sin(cos(%x)), 2f)) }";
    EXPECT_GROUPS("cos sin multiply exp", text, FUSE_RELAY);
    EXPECT_GROUPS("cos sin multiply | exp", text, FUSE_RELAY, .max_depth = 4);
    EXPECT_GROUPS("cos sin | multiply exp", text, FUSE_FULL, .max_depth = 2);
}

Test(relay_groups, a_value_that_a_branch_captures_is_stored)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32], %c: bool) {"
                       "  %0 = exp(%x);"
                       "  %1 = sin(%0);"
                       "  if (%c) { add(cos(%0), %1) } else { negative(%1) } }";
    EXPECT_GROUPS("exp | sin | cos add | negative", text, FUSE_RELAY);
    EXPECT_GROUPS("exp sin | cos add | negative", text, FUSE_FULL);
}

Test(relay_groups, a_fused_function_is_left_alone)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32]) {"
                       "  %1 = fn (%p: Tensor[(4, 6), float32], Primitive=1) { sum(exp(%p)) };"
                       "  sin(%1(cos(%x))) }";
    EXPECT_GROUPS("cos | exp sum | sin", text, FUSE_RELAY);
    EXPECT_GROUPS("cos | exp sum | sin", text, FUSE_FULL);
}

Test(relay_groups, a_size_from_data_makes_an_operator_opaque)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32]) {"
                       "  abs(argwhere(greater(%x, 0f))) }";
    EXPECT_GROUPS("greater | argwhere | abs", text, FUSE_RELAY);
    EXPECT_GROUPS("greater | argwhere | abs", text, FUSE_FULL);
}

Test(relay_groups, reshapes_alone_are_an_alias)
{
    const char *text = "def @main(%x: Tensor[(4, 1, 6), float32], %k: Tensor[(6, 6), float32]) {"
                       "  nn.dense(nn.batch_flatten(expand_dims(squeeze(%x, axis=[1]), axis=2)), %k) }";
    EXPECT_GROUPS("[squeeze expand_dims nn.batch_flatten] | nn.dense", text, FUSE_RELAY);
}

Test(relay_groups, only_full_fusion_aliases_a_contiguous_slice)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32]) {"
                       "  strided_slice(%x, begin=[1], end=[3], strides=[1], axes=[0]) }";
    EXPECT_GROUPS("strided_slice", text, FUSE_RELAY);
    EXPECT_GROUPS("[strided_slice]", text, FUSE_FULL);
}

Test(relay_groups, a_slice_with_gaps_is_no_alias)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32]) {"
                       "  strided_slice(%x, begin=[1], end=[3], strides=[1], axes=[1]) }";
    EXPECT_GROUPS("strided_slice", text, FUSE_FULL);
}

Test(relay_groups, only_full_fusion_aliases_split_pieces)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32]) {"
                       "  split(%x, indices_or_sections=[1], axis=0) }";
    EXPECT_GROUPS("split", text, FUSE_RELAY);
    EXPECT_GROUPS("[strided_slice] | [strided_slice]", text, FUSE_FULL);
}

Test(relay_groups, only_full_fusion_aliases_a_transpose_of_unit_axes)
{
    const char *text = "def @main(%x: Tensor[(4, 1, 6), float32]) {"
                       "  transpose(%x, axes=[1, 0, 2]) }";
    EXPECT_GROUPS("transpose", text, FUSE_RELAY);
    EXPECT_GROUPS("[reshape]", text, FUSE_FULL);
}
