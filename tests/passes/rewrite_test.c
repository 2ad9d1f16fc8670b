/* The rewrites of --fuse=full. Each trial also compares the results before and after. */
#include "tests/fuse/trial.h"

TRIAL_SUITE(rewrites);

Test(rewrites, equal_nodes_are_computed_once)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32]) {"
                       "  add(sum(multiply(%x, 3f), axis=[1]), sum(multiply(%x, 3f), axis=[1])) }";
    EXPECT_SIMPLIFIED("multiply sum add", text, FUSE_FULL);
}

Test(rewrites, nodes_that_differ_in_an_attribute_stay)
{
    const char *text = "def @main(%x: Tensor[(6, 6), float32]) {"
                       "  add(sum(%x, axis=[0]), sum(%x, axis=[1])) }";
    EXPECT_SIMPLIFIED("sum sum add", text, FUSE_FULL);
}

Test(rewrites, a_batch_norm_folds_into_weights_and_bias)
{
    const char *text = "def @main(%x: Tensor[(1, 4, 6, 6), float32], %w: Tensor[(4, 2, 3, 3), float32], "
                       "  %wb: Tensor[(4), float32]) {"
                       "  %0 = nn.bias_add(nn.conv2d(%x, %w, groups=2), %wb);"
                       "  nn.batch_norm(%0, %wb, %wb, %wb, %wb).0 }";
    EXPECT_SIMPLIFIED("nn.conv2d add", text, FUSE_FULL);
    EXPECT_SIMPLIFIED("nn.conv2d add", text, FUSE_FULL, .special_values = true);
}

Test(rewrites, scales_fold_in_every_weight_layout)
{
    const char *text = "def @main(%x: Tensor[(1, 4, 6, 6), float32], %y: Tensor[(1, 6, 6, 4), float32], "
                       "  %w: Tensor[(4, 3, 2, 2), float32], %w2: Tensor[(2, 2, 4, 6), float32], "
                       "  %ws: Tensor[(6, 1, 1), float32], %wt: Tensor[(6), float32], "
                       "  %wd: Tensor[(6, 4), float32]) {"
                       "  (multiply(nn.conv2d_transpose(%x, %w, groups=2), %ws),"
                       "  multiply(nn.conv2d(%y, %w2, data_layout=\"NHWC\", kernel_layout=\"HWIO\"), %wt),"
                       "  multiply(%wt, nn.dense(%y, %wd))) }";
    EXPECT_SIMPLIFIED("nn.conv2d_transpose nn.conv2d nn.dense", text, FUSE_FULL);
}

Test(rewrites, a_scale_along_another_axis_stays)
{
    const char *text = "def @main(%x: Tensor[(1, 4, 6, 6), float32], %w: Tensor[(4, 4, 1, 1), float32], "
                       "  %ws: Tensor[(6), float32]) {"
                       "  multiply(nn.conv2d(%x, %w), %ws) }";
    EXPECT_SIMPLIFIED("nn.conv2d multiply", text, FUSE_FULL);
}

Test(rewrites, an_infinite_scale_stays)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32], %w: Tensor[(6, 6), float32]) {"
                       "  multiply(nn.dense(%x, %w), inff) }";
    EXPECT_SIMPLIFIED("nn.dense multiply", text, FUSE_FULL);
}

Test(rewrites, scales_and_shifts_merge)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32], %w: Tensor[(6), float32], "
                       "  %w2: Tensor[(6), float32]) {"
                       "  subtract(multiply(add(multiply(%x, %w), %w2), %w2), %w) }";
    EXPECT_SIMPLIFIED("multiply add", text, FUSE_FULL, .special_values = true);
}

Test(rewrites, rounding_by_a_large_shift_survives)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32]) {"
                       "  subtract(add(%x, 12582912f), 12582912f) }";
    EXPECT_SIMPLIFIED("add subtract", text, FUSE_FULL);
}

Test(rewrites, zero_padding_joins_a_convolution)
{
    const char *text = "def @main(%x: Tensor[(1, 4, 6, 6), float32], %k: Tensor[(2, 4, 3, 3), float32]) {"
                       "  %0 = nn.pad(%x, 0f, pad_width=[[0, 0], [0, 0], [1, 2], [0, 3]]);"
                       "  nn.conv2d(%0, %k, padding=[1, 0]) }";
    EXPECT_SIMPLIFIED("nn.conv2d", text, FUSE_FULL);
}

Test(rewrites, other_padding_stays)
{
    const char *text = "def @main(%x: Tensor[(1, 4, 6, 6), float32], %k: Tensor[(4, 4, 1, 1), float32], "
                       "  %l: Tensor[(4, 5, 1, 1), float32]) {"
                       "  (nn.conv2d(nn.pad(%x, 1f, pad_width=[[0, 0], [0, 0], [1, 1], [1, 1]]), %k),"
                       "  nn.conv2d(nn.pad(%x, 0f, pad_width=[[0, 0], [1, 0], [0, 0], [0, 0]]), %l)) }";
    EXPECT_SIMPLIFIED("nn.pad nn.conv2d nn.pad nn.conv2d", text, FUSE_FULL);
}

Test(rewrites, zero_padding_joins_a_pool_only_where_that_is_exact)
{
    const char *text = "def @main(%x: Tensor[(1, 4, 6, 6), float32]) {"
                       "  %0 = nn.pad(%x, 0f, pad_width=[[0, 0], [0, 0], [1, 1], [1, 1]]);"
                       "  (nn.avg_pool2d(%0, pool_size=[3, 3]), nn.max_pool2d(%0, pool_size=[3, 3]),"
                       "  nn.avg_pool2d(%0, pool_size=[3, 3], padding=[1, 1])) }";
    Trial trial = trial_run((Trial){text, .stop_before_fusion = true});
    NodeList pools = trial.program->main->result->inputs;
    cr_expect_eq(pools.at[0]->inputs.at[0]->kind, NODE_PARAMETER);
    cr_expect(node_is(pools.at[1]->inputs.at[0], "nn.pad"));
    cr_expect(node_is(pools.at[2]->inputs.at[0], "nn.pad"));
}

Test(rewrites, transposes_merge_and_no_ops_go)
{
    const char *text = "def @main(%x: Tensor[(2, 3, 4), float32]) {"
                       "  %0 = cast(transpose(multiply(%x, 1f), axes=[1, 2, 0]), dtype=\"float32\");"
                       "  %1 = strided_slice(%0, begin=[0], end=[9], strides=[1], axes=[1]);"
                       "  transpose(concatenate((copy(%1),)), axes=[1, 2, 0]) }";
    EXPECT_SIMPLIFIED("transpose", text, FUSE_FULL);
}

Test(rewrites, gelu_is_found_in_each_spelling)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32], %y: Tensor[(4, 6), float32], "
                       "  %z: Tensor[(4, 6), float32]) {"
                       "  (multiply(multiply(%x, add(erf(divide(%x, 1.41421f)), 1f)), 0.5f),"
                       "  multiply(multiply(%y, 0.5f), add(1f, erf(multiply(%y, 0.707107f)))),"
                       "  multiply(%z, add(0.5f, multiply(erf(multiply(%z, 0.707107f)), 0.5f)))) }";
    EXPECT_SIMPLIFIED("ingot.gelu ingot.gelu ingot.gelu", text, FUSE_FULL);
}

/* At minus infinity the spelled-out form is NaN, and the operator is its limit. */
Test(rewrites, gelu_keeps_nan_and_infinity)
{
    const char *text = "def @main(%x: Tensor[(40), float32]) {"
                       "  %0 = maximum(%x, -50f);"
                       "  multiply(multiply(%0, add(erf(divide(%0, 1.41421f)), 1f)), 0.5f) }";
    EXPECT_SIMPLIFIED("maximum ingot.gelu", text, FUSE_FULL, .special_values = true);
}

Test(rewrites, a_near_miss_is_no_gelu)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32]) {"
                       "  multiply(multiply(%x, add(erf(multiply(%x, 0.7f)), 1f)), 0.5f) }";
    EXPECT_SIMPLIFIED("multiply erf add multiply multiply", text, FUSE_FULL);
}

Test(rewrites, attention_with_scaled_scores_and_a_mask)
{
    const char *text = "def @main(%q: Tensor[(n, 3, l, 4), float32], %k: Tensor[(n, 3, l, 4), float32], "
                       "  %v: Tensor[(n, 3, l, 4), float32], %mask: Tensor[(n, 1, 1, l), float32]) {"
                       "  %0 = ingot.matmul(%q, transpose(%k, axes=[0, 1, 3, 2]));"
                       "  ingot.matmul(nn.softmax(add(divide(%0, 3f), %mask)), %v) }";
    EXPECT_SIMPLIFIED("ingot.attention", text, FUSE_FULL);
    EXPECT_SIMPLIFIED("ingot.attention", text, FUSE_FULL, .special_values = true);
}

Test(rewrites, attention_with_scaled_operands)
{
    const char *text = "def @main(%q: Tensor[(2, 3, 5, 4), float32], %k: Tensor[(2, 3, 5, 4), float32], "
                       "  %v: Tensor[(2, 3, 5, 4), float32]) {"
                       "  %0 = multiply(transpose(%k, axes=[0, 1, 3, 2]), 0.7f);"
                       "  ingot.matmul(nn.softmax(ingot.matmul(multiply(%q, 0.7f), %0)), %v) }";
    EXPECT_SIMPLIFIED("ingot.attention", text, FUSE_FULL);
}

Test(rewrites, attention_of_batched_products)
{
    const char *text = "def @main(%q: Tensor[(6, 5, 4), float32], %k: Tensor[(6, 7, 4), float32], "
                       "  %v: Tensor[(6, 4, 7), float32], %mask: Tensor[(2, 1, 5, 7), float32]) {"
                       "  %0 = reshape(nn.batch_matmul(%q, %k, transpose_b=True), newshape=[2, 3, 5, 7]);"
                       "  %1 = reshape(nn.softmax(multiply(add(%mask, %0), 0.5f)), newshape=[6, 5, 7]);"
                       "  nn.batch_matmul(%1, %v, transpose_b=True) }";
    EXPECT_GROUPS("multiply | reshape reshape transpose reshape ingot.attention | [reshape]", text,
                  FUSE_FULL);
}

Test(rewrites, a_softmax_over_queries_is_no_attention)
{
    const char *text = "def @main(%q: Tensor[(2, 5, 5), float32]) {"
                       "  nn.batch_matmul(nn.softmax(nn.batch_matmul(%q, %q), axis=1), %q) }";
    EXPECT_SIMPLIFIED("nn.batch_matmul nn.softmax nn.batch_matmul", text, FUSE_FULL);
}

Test(rewrites, small_projections_of_one_input_merge)
{
    const char *text = "def @main(%x: Tensor[(1, 1, 4, 6), float32], %wq: Tensor[(6, 6), float32], "
                       "  %wk: Tensor[(6, 6), float32], %wv: Tensor[(3, 6), float32], "
                       "  %wb: Tensor[(6), float32], %wc: Tensor[(3), float32]) {"
                       "  ingot.attention(add(nn.dense(%x, %wq), %wb), add(nn.dense(%x, %wk), %wb),"
                       "  add(nn.dense(%x, %wv), %wc), scale=0.1f) }";
    EXPECT_GROUPS("nn.dense add | strided_slice strided_slice strided_slice ingot.attention", text,
                  FUSE_FULL);
}

Test(rewrites, products_with_epilogues_of_their_own_stay_apart)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32], %w: Tensor[(6, 6), float32], "
                       "  %w2: Tensor[(6, 6), float32]) {"
                       "  (tanh(nn.dense(%x, %w)), sigmoid(nn.dense(%x, %w2))) }";
    EXPECT_GROUPS("nn.dense tanh | nn.dense sigmoid", text, FUSE_FULL);
}

/* The coordinates of count rows of plane p, for a scatter_nd into a tensor of planes and rows. */
#define ROWS(p, first, count)                                                                     \
    "stack((full(" #p ", shape=[" #count "], dtype=\"int32\"), add(" #first ", arange(0, " #count \
    ", 1, dtype=\"int32\"))))"

Test(rewrites, assignments_to_slices_become_one_concatenation)
{
    const char *text =
        "def @main(%state: Tensor[(2, 5, 30), float32]) {"
        "  %0 = strided_slice(take(%state, 1, axis=0), begin=[0], end=[2], strides=[1]);"
        "  %1 = scatter_nd(%state, " ROWS(
            1, 0, 2) ", exp(%0));"
                     "  %2 = strided_slice(take(%1, 1, axis=0), begin=[2], end=[4], strides=[1]);"
                     "  %3 = scatter_nd(%1, " ROWS(1, 2, 2) ", sin(%2));"
                                                            "  scatter_nd(%3, " ROWS(0, 1, 2) ", cos(%2)) }";
    const char *groups = trial_run((Trial){text}).operators;
    cr_expect(!strstr(groups, "scatter_nd") && !strstr(groups, "|"), "%s", groups);
}

Test(rewrites, a_scatter_that_is_no_box_stays)
{
    const char *text = "def @main(%x: Tensor[(6, 30), float32], %y: Tensor[(3, 30), float32]) {"
                       "  scatter_nd(%x, reshape(arange(0, 6, 2, dtype=\"int32\"), newshape=[1, 3]), %y) }";
    EXPECT_SIMPLIFIED("scatter_nd", text, FUSE_FULL);
}

Test(rewrites, a_slice_within_one_part_reads_that_part)
{
    const char *text = "def @main(%x: Tensor[(4, 6), float32], %y: Tensor[(3, 6), float32]) {"
                       "  %0 = expand_dims(concatenate((%x, %y)), axis=0);"
                       "  strided_slice(%0, begin=[5, 1], end=[7, 4], strides=[1, 1], axes=[1, 2]) }";
    EXPECT_SIMPLIFIED("strided_slice strided_slice reshape", text, FUSE_FULL);
}

/* Key 0 is NaN, and is hidden from every query. Query 0 sees no key at all. */
#define REPLACING_ATTENTION(queries, scores)                                                \
    "def @main(%q: Tensor[(2, " #queries ", 4), float32], %k: Tensor[(2, 21, 4), float32]," \
    "  %v: Tensor[(2, 21, 4), float32], %bias: Tensor[(21), float32]) {"                    \
    "  %0 = arange(0, 21, 1, dtype=\"int32\");"                                             \
    "  %1 = where(equal(expand_dims(%0, axis=1), 0), nanf, %k);"                            \
    "  %2 = multiply(nn.batch_matmul(%q, %1, transpose_b=True), 0.3f);"                     \
    "  %3 = expand_dims(arange(0, " #queries ", 1, dtype=\"int32\"), axis=1);"              \
    "  %4 = logical_or(equal(%0, 0), greater(%0, %3));"                                     \
    "  nn.batch_matmul(nn.softmax(" scores "), %v) }"

Test(rewrites, attention_whose_mask_replaces_scores)
{
    static const char *const texts[] = {REPLACING_ATTENTION(19, "where(%4, -3f, %2)"),
                                        REPLACING_ATTENTION(1, "where(%4, -3f, %2)"),
                                        REPLACING_ATTENTION(19, "where(equal(%0, 0), -3f, %2)"),
                                        REPLACING_ATTENTION(19, "where(logical_not(%4), %2, -inff)"),
                                        REPLACING_ATTENTION(19, "add(where(%4, -3e38f, %2), %bias)")};
    for (int i = 0; i < COUNT_OF(texts); i++) {
        Trial trial = trial_run((Trial){texts[i]});
        EXPECT_CONTAINS(trial.operators, "ingot.attention");
        trial_check_compiled(&trial);
    }
    EXPECT_CONTAINS(trial_run((Trial){REPLACING_ATTENTION(19, "add(where(%4, -3f, %2), %bias)")}).operators,
                    "nn.softmax");
}
