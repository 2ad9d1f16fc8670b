/* The reasons for refusals, and the reports that show them. */
#include "fuse/report.h"
#include "tests/fuse/trial.h"

#include <jansson.h>

TRIAL_SUITE(reports);

static const char layers[] = "def @main(%x: Tensor[(4, 6), float32], %k: Tensor[(6, 6), float32]) {"
                             "  reshape(sum(nn.dense(exp(%x), %k), axis=[1]), newshape=[2, 2]) }";

static const char *reasons(Trial trial)
{
    trial = trial_run(trial);
    return fusion_reasons(trial.cx, trial.program, trial.refusals);
}

Test(reports, say_why_neighbours_are_apart)
{
    const char *relay = reasons((Trial){layers, FUSE_RELAY});
    EXPECT_CONTAINS(relay, "exp (group 0) is not fused with nn.dense (group 1): an anchor takes no producer");
    EXPECT_CONTAINS(relay, "reshape (group 3): a reduction takes no consumer");
    EXPECT_CONTAINS(reasons((Trial){layers}),
                    "sum (group 2): only elementwise operators and movement follow");
    EXPECT_CONTAINS(reasons((Trial){layers, FUSE_NONE}), "fusion is off");
}

Test(reports, name_the_limit_or_the_barrier_in_the_way)
{
    const char *text =
        "def @main(%x: Tensor[(3), float32], %y: Tensor[(3), float32], %z: Tensor[(3), float32]) {"
        "  exp(annotation.stop_fusion(add(add(%x, %y), %z))) }";
    for (FuseMode mode = FUSE_FULL; mode <= FUSE_RELAY; mode++) {
        EXPECT_CONTAINS(reasons((Trial){text, mode}), "a barrier lies between them");
        EXPECT_CONTAINS(reasons((Trial){text, mode, .max_args = 3}), "--max-args");
        EXPECT_CONTAINS(reasons((Trial){text, mode, .max_depth = 1}), "--max-depth");
    }
}

Test(reports, count_kernels_aliases_and_arguments_in_json)
{
    Trial trial = trial_run((Trial){layers, FUSE_RELAY});
    json_t *report = json_loads(fusion_json(trial.cx, trial.program, trial.refusals), 0, NULL);
    cr_expect_eq(json_integer_value(json_object_get(report, "kernels")), 3);
    cr_expect_eq(json_integer_value(json_object_get(report, "aliases")), 1);
    cr_expect_eq(json_integer_value(json_object_get(report, "args")), 3);
    cr_expect_eq(json_array_size(json_object_get(report, "refusals")), 3);
    json_decref(report);
}

Test(reports, draw_clusters_with_aliases_dashed_and_names_escaped)
{
    Trial trial = trial_run((Trial){layers, FUSE_RELAY});
    trial.program->main->parameters.at[0]->name = "a\"b\\N&lt;\n";
    const char *dot = fusion_dot(trial.cx, trial.program);
    EXPECT_CONTAINS(dot, "subgraph cluster_group_2");
    EXPECT_CONTAINS(dot, "label=\"3: alias\"; style=\"rounded,dashed\"");
    EXPECT_CONTAINS(dot, "a\\\"b\\\\N&amp;lt; \\n");
}
