/* Constant folding, and the rewrites that Relay makes before it fuses. */
#include "tests/fuse/trial.h"

TRIAL_SUITE(folding);

Test(folding, constant_operands_are_evaluated)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32], %w: Tensor[(6), float32]) {"
                       "  add(%x, exp(multiply(%w, 2f))) }";
    EXPECT_SIMPLIFIED("add", text, FUSE_RELAY);
}

Test(folding, a_small_constant_is_never_blown_up)
{
    const char *text = "def @main(%x: Tensor[(300, 300), float32], %w: Tensor[(300), float32]) {"
                       "  add(%x, add(broadcast_to(%w, shape=[300, 300]), full(1f, shape=[300, 300]))) }";
    EXPECT_SIMPLIFIED("broadcast_to full add add", text, FUSE_RELAY);
}

Test(folding, static_sizes_fold_and_free_their_operand)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32], %s: float32) {"
                       "  (shape_of(exp(%x), dtype=\"int32\"), vm.shape_of(%x, dtype=\"int64\"),"
                       "  ndarray_size(%x, dtype=\"int64\"), ndarray_size(%s, dtype=\"int32\")) }";
    Trial trial = trial_run((Trial){text, FUSE_RELAY});
    cr_expect_str_empty(trial.operators);
    cr_expect_eq(*(const int32_t *)trial.expected.at[3]->data, 1, "a scalar has one element");
}

Test(folding, only_full_folding_reads_a_static_size_from_a_dynamic_shape)
{
    const char *text = "def @main(%x: Tensor[(?, 6), float32]) {"
                       "  take(shape_of(%x, dtype=\"int32\"), 1) }";
    EXPECT_SIMPLIFIED("shape_of take", text, FUSE_RELAY);
    EXPECT_SIMPLIFIED("", text, FUSE_FULL);
}

Test(folding, a_copy_between_devices_never_folds)
{
    const char *text = "def @main(%w: Tensor[(4, 6), float32]) {"
                       "  device_copy(%w) }";
    EXPECT_SIMPLIFIED("device_copy", text, FUSE_FULL);
}

Test(folding, a_constant_condition_picks_its_branch)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32], %w: float32) {"
                       "  if (greater(%w, 0f)) { exp(%x) } else { sin(%x) } }";
    EXPECT_SIMPLIFIED("exp", text, FUSE_RELAY);
}

Test(folding, a_dropped_reshape_still_checks_its_size)
{
    const char *text = "def @main(%x: Tensor[(?, 6), float32]) {"
                       "  shape_of(reshape(%x, newshape=[8, 3]), dtype=\"int32\") }";
    Trial trial = trial_run((Trial){text, .dynamic_size = 4});
    cr_expect_str_eq(trial.operators, "ingot.sizes ingot.require");
    trial = trial_run((Trial){text, .skip_running = true});
    EXPECT_CONTAINS(trial_failure(&trial), "reshape");
}

Test(folding, a_reshape_of_a_reshape_resolves_its_codes_first)
{
    const char *text = "def @main(%x: Tensor[(2, 3, 4), float32]) {"
                       "  %0 = reshape(%x, newshape=[6, 4]);"
                       "  (exp(%0), reshape(%0, newshape=[0, 2, -1])) }";
    Trial trial = trial_run((Trial){text, FUSE_RELAY, .stop_before_fusion = true});
    const Block *main = trial.program->main;
    cr_expect_eq(main->result->inputs.at[1]->inputs.at[0], main->parameters.at[0]);
}

Test(folding, only_full_rewriting_merges_dynamic_reshapes)
{
    const char *text = "def @main(%x: Tensor[(?, 6), float32]) {"
                       "  reshape(reshape(%x, newshape=[-1, 3]), newshape=[-1]) }";
    EXPECT_SIMPLIFIED("reshape reshape", text, FUSE_RELAY);
    EXPECT_SIMPLIFIED("reshape", text, FUSE_FULL);
}

Test(folding, a_reshaped_weight_is_not_copied)
{
    const char *text = "def @main(%w: Tensor[(200, 200), float32]) {"
                       "  reshape(%w, newshape=[-1]) }";
    Trial trial = trial_run((Trial){text, .stop_before_fusion = true});
    cr_expect_eq(trial.program->main->result->constant->data, trial.weights.at[0].tensor->data);
}

Test(folding, a_large_transpose_is_left_only_to_a_product)
{
    const char *text = "def @main(%x: Tensor[(2, 80), float32], %y: Tensor[(80, 80), float32], "
                       "  %w: Tensor[(80, 80), float32], %w2: Tensor[(80, 80), float32]) {"
                       "  (nn.matmul(%x, transpose(%w, axes=None)), add(%y, transpose(%w2, axes=None))) }";
    EXPECT_SIMPLIFIED("transpose nn.matmul add", text, FUSE_FULL);
}

Test(folding, dropout_goes)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32]) {"
                       "  exp(nn.dropout(%x).0) }";
    EXPECT_SIMPLIFIED("exp", text, FUSE_RELAY);
}

Test(folding, relay_spells_out_norms)
{
    const char *text = "def @main(%x: Tensor[(1, 4, 6, 6), float32], %w: Tensor[(4), float32], "
                       "  %w2: Tensor[(6), float32]) {"
                       "  %0 = nn.batch_norm(%x, %w, %w, %w, %w).0;"
                       "  nn.layer_norm(%0, %w2, %w2) }";
    EXPECT_SIMPLIFIED("multiply add mean variance subtract add sqrt divide multiply add", text, FUSE_RELAY);
    EXPECT_SIMPLIFIED("multiply add nn.layer_norm", text, FUSE_FULL);
}

Test(folding, the_other_norms_keep_their_results)
{
    const char *text = "def @main(%x: Tensor[(1, 4, 6, 6), float32], %g: Tensor[(4), float32]) {"
                       "  (nn.group_norm(%x, %g, %g, num_groups=2), nn.instance_norm(%x, %g, %g),"
                       "  nn.l2_normalize(%x, eps=0.001f, axis=[1])) }";
    cr_expect_null(strstr(trial_run((Trial){text, FUSE_RELAY}).operators, "nn."));
}
