/* The argument limit, and the size of programs that fusion copes with. */
#include "ir/support/writer.h"
#include "tests/fuse/trial.h"

static Writer source;

static void begin(void)
{
    source = (Writer){.cx = context_create()};
}

static void end(void)
{
    trials_end();
    context_destroy(source.cx);
}

TestSuite(limits, .init = begin, .fini = end);

/* A program that gives op all of its count inputs, each with that shape. */
static const char *joining(const char *op, int count, const char *shape)
{
    source = (Writer){.cx = source.cx};
    writer_add(&source, "def @main(");
    for (int i = 0; i < count; i++)
        writer_add(&source, "%%x%d: Tensor[(%s), float32], ", i, shape);
    writer_add(&source, ") { %s((", op);
    for (int i = 0; i < count; i++)
        writer_add(&source, "%%x%d, ", i);
    writer_add(&source, "), axis=1) }");
    return writer_text(&source);
}

Test(limits, a_tensor_counts_once_and_a_scalar_constant_not_at_all)
{
    const char *text = "def @main(%x: Tensor[(3), float32]) { add(multiply(%x, %x), maximum(%x, 2f)) }";
    EXPECT_GROUPS("multiply maximum add", text, FUSE_RELAY, .max_args = 3);
    Trial trial = trial_run((Trial){text, FUSE_RELAY});
    cr_expect_eq(trial_most_args(&trial), 2);
}

Test(limits, a_size_counts_once_beside_the_pointers)
{
    const char *text = "def @main(%x: Tensor[(n, m), float32], %y: Tensor[(n, m), float32],"
                       "  %z: Tensor[(m), float32]) { add(add(%x, %y), %z) }";
    for (FuseMode mode = FUSE_FULL; mode <= FUSE_RELAY; mode++) {
        EXPECT_GROUPS("add add", text, mode, .max_args = 6);
        EXPECT_GROUPS("add | add", text, mode, .max_args = 5);
    }
}

Test(limits, wide_joins_are_split_to_fit)
{
    for (FuseMode mode = FUSE_FULL; mode <= FUSE_NONE; mode++)
        for (int limit = 4; limit <= 12; limit += 4) {
            Trial trial = trial_run((Trial){joining("concatenate", 23, "n, 2"), mode, limit});
            cr_expect_eq(trial_most_args(&trial), limit);
            trial = trial_run((Trial){joining("stack", 23, "3, 2"), mode, limit});
            cr_expect_eq(trial_most_args(&trial), limit);
        }
}

Test(limits, a_wide_split_becomes_slices)
{
    const char *text = "def @main(%x: Tensor[(2, 18), float32]) { split(%x, indices_or_sections=9, axis=1) }";
    for (FuseMode mode = FUSE_FULL; mode <= FUSE_NONE; mode++) {
        Trial trial = trial_run((Trial){text, mode, .max_args = 4});
        cr_expect_leq(trial_most_args(&trial), 4);
    }
}

Test(limits, a_fused_function_that_is_too_wide_is_fused_anew)
{
    const char *text =
        "def @main(%x: Tensor[(3), float32], %y: Tensor[(3), float32], %z: Tensor[(3), float32]) {"
        "  %0 = fn (%a: Tensor[(3), float32], %b: Tensor[(3), float32], %c: Tensor[(3), float32],"
        "    Primitive=1) { multiply(add(%a, %b), %c) };"
        "  %0(%x, %y, %z) }";
    EXPECT_GROUPS("add | multiply", text, FUSE_RELAY, .max_args = 3);
}

Test(limits, too_low_a_limit_names_the_least_that_would_do)
{
    const char *text =
        "def @main(%c: Tensor[(n), bool], %x: Tensor[(n), float32], %y: Tensor[(n), float32]) {"
        "  where(%c, add(%x, %y), %y) }";
    for (FuseMode mode = FUSE_FULL; mode <= FUSE_NONE; mode++) {
        EXPECT_CONTAINS(trial_attempt((Trial){text, mode, .max_args = 2}).error,
                        "the least that would do is 5");
        trial_run((Trial){text, mode, .max_args = 5});
    }
    EXPECT_CONTAINS(trial_attempt((Trial){joining("stack", 9, "2"), .max_args = 2}).error, "would do is 3");
}

/* There are 2^4000 paths through it. */
Test(limits, thousands_of_diamonds_fill_groups_to_the_depth_limit)
{
    enum { DIAMONDS = 4000, DEPTH = 256 };
    writer_add(&source, "def @main(%%x: Tensor[(2), float32]) { %%0 = abs(%%x);");
    for (int i = 0; i < DIAMONDS; i++)
        writer_add(&source, "%%%d = minimum(cos(%%%d), tanh(%%%d));\n", i + 1, i, i);
    writer_add(&source, "%%%d }", DIAMONDS);
    for (FuseMode mode = FUSE_FULL; mode <= FUSE_RELAY; mode++) {
        NodeList nodes = trial_run((Trial){writer_text(&source), mode}).program->main->nodes;
        int kernels = 0;
        for (int i = 0; i < nodes.count; i++)
            kernels += nodes.at[i]->kind == NODE_PRIMITIVE;
        cr_expect_geq(kernels, 3 * DIAMONDS / DEPTH);
        cr_expect_leq(kernels, 3 * DIAMONDS / DEPTH + 2);
    }
}

Test(limits, a_repeated_operand_counts_once_towards_the_least_limit)
{
    const char *text = "def @main(%x: Tensor[(n, m), float32]) { stack((%x, %x, %x)) }";
    EXPECT_CONTAINS(trial_attempt((Trial){text, FUSE_RELAY, 3}).error, "the least that would do is 4");
}
