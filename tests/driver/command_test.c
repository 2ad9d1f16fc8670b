/* The command line: its options, its messages and its exit statuses. */
#include "tests/support/scratch.h"

static void set_up(void)
{
    scratch_enter();
    scratch_write("net.relay", "def @main(%x: Tensor[(n, 3), float32], %k: Tensor[(n), int64]) {\n"
                               "  (nn.relu(%x + 1f), %k)\n"
                               "}\n");
}

TestSuite(command, .init = set_up, .fini = scratch_leave);

Test(command, refuses_bad_usage_with_status_2)
{
    EXPECT_SHELL("ingot", 2, "usage: ingot COMMAND");
    EXPECT_SHELL("ingot melt net.relay", 2, "there is no command melt");
    EXPECT_SHELL("ingot run", 2, "no model is given");
    EXPECT_SHELL("ingot run a b", 2, "both a and b");
    EXPECT_SHELL("ingot run net.relay --json", 2, "run has no option --json");
    EXPECT_SHELL("ingot run net.relay -x", 2, "run has no option -x");
    EXPECT_SHELL("ingot run net.relay -i", 2, "-i needs a value");
    EXPECT_SHELL("ingot run net.relay --threads 0", 2, "bad value '0' for --threads");
    EXPECT_SHELL("ingot run net.relay --dim n", 2, "bad value 'n' for --dim");
    EXPECT_SHELL("ingot run net.relay --shape x=2x", 2, "bad value 'x=2x' for --shape");
    EXPECT_SHELL("ingot show net.relay --fuse=some", 2, "full (default), relay or none");
    EXPECT_SHELL("ingot show net.relay --target z80", 2, "there is no target z80");
    EXPECT_SHELL("ingot show net.relay --stage c --dot", 2, "only the stage fused");
    EXPECT_SHELL("ingot compile net.relay", 2, "needs -o");
    EXPECT_SHELL("ingot compile net.relay -o net.dll", 2, "must end in .so, .a or .c");
}

Test(command, documents_every_option)
{
    EXPECT_SHELL("ingot --version", 0, "ingot " INGOT_VERSION);
    EXPECT_SHELL("ingot --help", 0, "Exit status");
    EXPECT_SUCCESS("for verb in run compile show check bench; do ingot $verb --help || exit 1; done >help &&"
                   " tr -d '\\\\' <\"$SOURCE_ROOT/docs/ingot.1\" >man &&"
                   " for option in $(grep -o -e '--[a-z-]*' help); do"
                   "   for page in man \"$SOURCE_ROOT/docs/command.md\"; do"
                   "     grep -q -e $option \"$page\" || { echo $page lacks $option; exit 1; }; done; done");
}

Test(command, pins_sizes_and_summarises_outputs)
{
    EXPECT_SHELL("ingot run net.relay --random", 0, "float32[1, 3]\n");
    EXPECT_SHELL("ingot run net.relay --random --dim n=5 --threads 2", 0, "float32[5, 3]  min ");
    EXPECT_SHELL("ingot run net.relay --random --shape x=7x3", 0, "int64[7]");
    EXPECT_SHELL("ingot run net.relay", 1, "input x, of type float32[n, 3], is not given");
    EXPECT_SHELL("ingot run net.relay --random --times", 0, "pack weights");
}

Test(command, random_inputs_follow_the_seed)
{
    EXPECT_SUCCESS("for o in a b; do ingot run net.relay --random -o $o.npz; done && cmp a.npz b.npz");
    EXPECT_SHELL("ingot run net.relay --random --seed 1 -o b.npz && cmp a.npz b.npz", 1, "differ");
}

Test(command, shows_stages_that_parse_back)
{
    EXPECT_SUCCESS(
        "ingot run net.relay --random -o expected.npz && for stage in parsed simplified fused vm; do"
        " ingot show net.relay --stage $stage >again.relay && ingot run again.relay --random -o got.npz"
        " && cmp got.npz expected.npz || exit 1; done");
    EXPECT_SHELL("ingot show net.relay --json", 0, "\"kernels\": 1");
    EXPECT_SHELL("ingot show net.relay --json --fuse=none", 0, "\"kernels\": 2");
    EXPECT_SHELL("ingot show net.relay --dot", 0, "digraph");
    EXPECT_SHELL("ingot show net.relay --stage c --name mine", 0, "mine_run");
}

Test(command, checks_every_example)
{
    EXPECT_SHELL("for model in \"$SOURCE_ROOT\"/examples/*.relay; do ingot check \"$model\" || exit 1; done",
                 0, "agrees with the interpreter");
}

/* This compiler turns a 2.5 in the kernels into 3. */
Test(command, check_names_the_first_tensor_that_differs)
{
    scratch_write("faulty",
                  "#!/bin/sh\n"
                  "for word; do case $word in *.c) sed -i 's/0x1.4p1f/3.0f/' \"$word\";; esac; done\n"
                  "exec cc \"$@\"\n");
    scratch_write("net.relay", "def @main(%x: Tensor[(4), float32]) {\n"
                               "  %0 = sort(%x);\n"
                               "  %1 = multiply(%0, 2.5f);\n"
                               "  sort(%1)\n"
                               "}\n");
    EXPECT_SHELL(
        "chmod +x faulty && ingot check net.relay --fuse=none -O --cc ./faulty", 3,
        "net.relay:3:8: internal error: the first tensor to differ from the interpreter's is the result of "
        "multiply: element 0");
}
