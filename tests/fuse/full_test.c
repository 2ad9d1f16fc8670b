/* What --fuse=full merges, and what it leaves apart. */
#include "tests/fuse/trial.h"

TRIAL_SUITE(full_groups);

Test(full_groups, a_softmax_is_one_kernel_however_it_is_spelled)
{
    const char *text = "def @main(%x: Tensor[(?, 6), float32]) {"
                       "  %0 = multiply(%x, 0.3f);"
                       "  %1 = exp(subtract(%0, max(%0, axis=[1], keepdims=True)));"
                       "  log(divide(%1, sum(%1, axis=[1], keepdims=True))) }";
    EXPECT_GROUPS("multiply max subtract exp sum divide log", text, FUSE_FULL);
}

Test(full_groups, a_norm_takes_its_producers_and_consumers)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32], %y: Tensor[(4, 6), float32], "
                       "  %g: Tensor[(6), float32]) {"
                       "  tanh(nn.layer_norm(add(%x, %y), %g, %g)) }";
    EXPECT_GROUPS("add nn.layer_norm tanh", text, FUSE_FULL);
}

Test(full_groups, siblings_share_a_pass_over_their_input)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32]) {"
                       "  (sum(%x, axis=[1]), max(%x, axis=[1]), exp(%x)) }";
    EXPECT_GROUPS("sum max exp", text, FUSE_FULL);
}

Test(full_groups, an_update_with_three_results_is_one_kernel)
{
    const char *text = "def @main(%p: Tensor[(4, 6), float32], %g: Tensor[(4, 6), float32], "
                       "  %m: Tensor[(4, 6), float32], %v: Tensor[(4, 6), float32]) {"
                       "  %0 = add(%m, %g);"
                       "  %1 = add(abs(%v), multiply(%g, %g));"
                       "  (subtract(%p, divide(%0, sqrt(%1))), %0, %1) }";
    EXPECT_GROUPS("add abs multiply add sqrt divide subtract", text, FUSE_FULL);
}

Test(full_groups, a_broadcast_and_its_reduction_are_one_kernel)
{
    const char *text = "def @main(%x: Tensor[(50, 6), float32], %c: Tensor[(40, 6), float32]) {"
                       "  %0 = subtract(expand_dims(%x, axis=1), %c);"
                       "  min(sum(multiply(%0, %0), axis=[2]), axis=[1]) }";
    EXPECT_GROUPS("expand_dims subtract multiply sum min", text, FUSE_FULL);
}

Test(full_groups, movement_is_copied_into_each_consumer)
{
    const char *text = "def @main(%x: Tensor[(6, 6), float32], %k: Tensor[(6, 6), float32], "
                       "  %l: Tensor[(6, 6), float32]) {"
                       "  %0 = transpose(exp(%x), axes=None);"
                       "  (nn.dense(%0, %k), nn.dense(%l, %0)) }";
    EXPECT_GROUPS("exp | transpose nn.dense | transpose nn.dense", text, FUSE_FULL);
}

Test(full_groups, an_epilogue_has_bias_gate_and_residual)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32], %k: Tensor[(12, 6), float32], "
                       "  %b: Tensor[(12), float32]) {"
                       "  %0 = split(add(nn.dense(%x, %k), %b), indices_or_sections=2, axis=1);"
                       "  add(%x, multiply(tanh(%0.0), sigmoid(%0.1))) }";
    EXPECT_GROUPS("nn.dense add strided_slice tanh strided_slice sigmoid multiply add", text, FUSE_FULL);
}

Test(full_groups, the_later_of_two_products_takes_their_sum)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32], %k: Tensor[(6, 6), float32]) {"
                       "  nn.relu(add(nn.matmul(%x, %k), nn.dense(%x, %k))) }";
    EXPECT_GROUPS("nn.matmul | nn.dense add nn.relu", text, FUSE_FULL);
}

Test(full_groups, a_convolution_takes_no_producer_and_no_pool)
{
    const char *text = "def @main(%x: Tensor[(1, 4, 6, 6), float32], %k: Tensor[(4, 4, 1, 1), float32]) {"
                       "  nn.max_pool2d(nn.relu(nn.conv2d(exp(%x), %k)), pool_size=[2, 2]) }";
    EXPECT_GROUPS("exp | nn.conv2d nn.relu | nn.max_pool2d", text, FUSE_FULL);
}

Test(full_groups, an_epilogue_leaves_a_norm_its_operators)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32], %k: Tensor[(6, 6), float32]) {"
                       "  %0 = add(nn.dense(%x, %k), %x);"
                       "  multiply(%0, rsqrt(mean(multiply(%0, %0), axis=[1], keepdims=True))) }";
    EXPECT_GROUPS("nn.dense add | multiply mean rsqrt multiply", text, FUSE_FULL);
}

Test(full_groups, an_epilogue_computes_its_side_input)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32], %y: Tensor[(4, 6), float32], "
                       "  %k: Tensor[(6, 6), float32]) {"
                       "  add(nn.dense(%x, %k), sin(%y)) }";
    EXPECT_GROUPS("nn.dense sin add", text, FUSE_FULL);
}

Test(full_groups, a_concatenation_takes_maps_but_no_convolution)
{
    const char *text = "def @main(%x: Tensor[(1, 4, 6, 6), float32], %k: Tensor[(4, 4, 1, 1), float32]) {"
                       "  concatenate((nn.relu(nn.conv2d(%x, %k)), exp(%x)), axis=1) }";
    EXPECT_GROUPS("nn.conv2d nn.relu | exp concatenate", text, FUSE_FULL);
}

Test(full_groups, no_group_wraps_round_another_kernel)
{
    const char *text = "def @main(%x: Tensor[(6, 6), float32]) {"
                       "  %0 = exp(%x);"
                       "  add(sum(%0, axis=[0]), sum(nn.dense(%0, %0), axis=[0])) }";
    EXPECT_GROUPS("exp sum | nn.dense | sum add", text, FUSE_FULL);
}
