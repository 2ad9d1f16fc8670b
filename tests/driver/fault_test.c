/* Bad models, bad inputs and a failing machine: each gives one message, and leaves the folder as it was. */
#include "tests/support/scratch.h"

#include <stdlib.h>

static void set_up(void)
{
    scratch_enter();
    scratch_write("good.relay", "def @main(%x: Tensor[(2, 3), float32]) { nn.relu(%x) }");
    EXPECT_SUCCESS("mkdir out && echo old >out/net.so");
    setenv("TMPDIR", "out", true);
}

static void expect_nothing_left(void)
{
    cr_expect_str_eq(shell("ls -A out; cat out/net.so").text, "net.so\nold\n");
}

TestSuite(fault, .init = set_up, .fini = scratch_leave);

static void expect_one_message(const char *command, const char *part)
{
    Outcome outcome = shell(command);
    bool is_one = strstr(outcome.text, "ingot: ") == outcome.text && !strstr(outcome.text + 1, "ingot: ");
    cr_expect(outcome.status == 1 && is_one && strstr(outcome.text, part), "%s gave %d and:\n%s", command,
              outcome.status, outcome.text);
    expect_nothing_left();
}

static void expect_bad_model(const char *text, const char *part)
{
    scratch_write("bad.relay", text);
    expect_one_message("ingot compile bad.relay -o out/net.so", part);
    expect_one_message("ingot run bad.relay --random -o out/y.npz", part);
}

Test(fault, a_syntax_error)
{
    expect_bad_model("def @main(%x: Tensor[(2), float32]) {\n  add(%x %x)\n}", "bad.relay:2:10: ");
}

Test(fault, a_type_error)
{
    expect_bad_model("def @main(%x: Tensor[(2), float32], %y: Tensor[(3), float32]) {\n  add(%x, %y)\n}",
                     "bad.relay:2:3: add");
}

Test(fault, an_unknown_operator)
{
    expect_bad_model("def @main(%x: Tensor[(2), float32]) { nn.smelt(%x) }", "nn.smelt");
}

Test(fault, truncated_and_missing_files)
{
    expect_bad_model("def @main(%x: Tensor[(2), flo", "bad.relay:1:");
    scratch_write("cut.onnx", "\x08\x08\x3a\x7f\x0a\x05");
    expect_one_message("ingot compile cut.onnx -o out/net.so", "cut.onnx: ");
    EXPECT_SUCCESS("ingot run good.relay --random -o y.npz && head -c 200 y.npz >cut.npz");
    expect_one_message("ingot run good.relay -i cut.npz -o out/y.npz", "cut.npz: bad or truncated");
    expect_one_message("ingot run absent.relay", "absent.relay: cannot read: No such file");
    expect_one_message("ingot run out", "out: cannot read: Is a directory");
    expect_one_message("ingot compile good.relay -o absent/net.so",
                       "absent/net.so: cannot write: No such file");
}

Test(fault, a_wrong_input)
{
    scratch_write("turned.relay", "def @main(%x: Tensor[(3, 2), float32]) { %x }");
    EXPECT_SUCCESS("ingot run turned.relay --random -o y.npz");
    expect_one_message("ingot run good.relay -i x=y.npz -o out/y.npz",
                       "input x has the wrong shape: it is float32[3, 2], but the model takes float32[2, 3]");
    expect_one_message("ingot run good.relay -i y.npz", "the model has no input output_0; it has x");
    expect_one_message("ingot run good.relay -i x=y.npz -i x=y.npz", "input x is given twice");
}

Test(fault, a_full_disk)
{
    scratch_write("heavy.relay",
                  "def @main(%x: Tensor[(300000), float32], %w: Tensor[(300000), float32]) { %x + %w }");
    EXPECT_SUCCESS("ingot run heavy.relay --random -o w.npz");
    expect_one_message("ulimit -f 1500; ingot compile heavy.relay --params w=w.npz -o out/net.so",
                       "net.so: cannot write");
    expect_one_message("ulimit -f 1500; ingot run heavy.relay --random -o out/y.npz", "y.npz: cannot write");
    expect_one_message("ingot show good.relay >/dev/full", "No space left");
}

Test(fault, a_compiler_that_fails_or_is_missing)
{
    expect_one_message("ingot compile -O good.relay -o out/net.so --cc absent-cc", "absent-cc: cannot run");
    expect_one_message("CC=false ingot compile -O good.relay -o out/net.so", "false failed with status 1");
    expect_one_message("ingot compile -O good.relay -o out/net.so --cc 'cc -fsmelt'", "-fsmelt");
    expect_one_message("ingot compile -O good.relay -o out/net.so --cc true", "cannot read");
}

Test(fault, an_interrupted_compile)
{
    scratch_write("slow", "#!/bin/sh\ntouch \"$TMPDIR/litter\"; kill -TERM $PPID; exec sleep 60\n");
    EXPECT_SHELL("chmod +x slow; ingot compile -O good.relay -o out/net.so --cc ./slow; exit $?", 128 + 15,
                 "");
    expect_nothing_left();
}
