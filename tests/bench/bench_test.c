/* `ingot bench`: what its reports hold and how they treat names. No test looks at how long anything took. */
#include "tests/support/scratch.h"

#include <jansson.h>

#define BENCH "ingot bench --seconds 0.001 "

static void set_up(void)
{
    scratch_enter();
    scratch_write("net.relay", "def @main(%x: Tensor[(batch, 64), float32], %w: Tensor[(32, 64), float32],\n"
                               "          %v: Tensor[(length), float32]) {\n"
                               "  (nn.relu(nn.dense(%x, %w)), %v + %v)\n"
                               "}\n");
}

TestSuite(bench, .init = set_up, .fini = scratch_leave);

static json_t *report_of(const char *command)
{
    EXPECT_SUCCESS(command);
    json_t *report = json_load_file("report.json", 0, NULL);
    cr_assert_not_null(report);
    return report;
}

static json_t *item(const json_t *object, const char *list, size_t position)
{
    json_t *found = json_array_get(json_object_get(object, list), position);
    cr_assert_not_null(found, "%s has no item %zu", list, position);
    return found;
}

static size_t length(const json_t *object, const char *list)
{
    return json_array_size(json_object_get(object, list));
}

static double number(const json_t *object, const char *key)
{
    cr_assert(json_is_number(json_object_get(object, key)), "there is no number %s", key);
    return json_number_value(json_object_get(object, key));
}

static const char *text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static json_t *kernel_with(const json_t *report, const char *operators)
{
    size_t i = 0;
    while (!strstr(text(item(report, "kernels", i), "operators"), operators))
        i++;
    return item(report, "kernels", i);
}

static json_int_t leading_size(const json_t *timed, size_t input)
{
    return json_integer_value(item(item(timed, "inputs", input), "shape", 0));
}

Test(bench, prints_every_part_with_no_inputs_given)
{
    Outcome outcome = shell(BENCH "net.relay");
    const char *parts[] = {"x: float32[1, 64]", "v: float32[128]", "pack weights",     "first call", "p99",
                           "Peak memory",       "Roofline",        "nn.dense, nn.relu"};
    cr_expect_eq(outcome.status, 0);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        cr_expect_not_null(strstr(outcome.text, parts[i]), "%s is not in:\n%s", parts[i], outcome.text);
    cr_expect_null(strchr(outcome.text, '\r'), "progress is for terminals only");
}

Test(bench, counts_the_work_of_each_kernel_at_its_dynamic_sizes)
{
    json_t *report =
        report_of(BENCH "net.relay --fuse none --sweep batch=500 --threads 2 --json >report.json");
    cr_expect_eq(length(report, "kernels"), 3);
    cr_expect_eq(number(kernel_with(report, "nn.dense"), "flops"), 2 * 500 * 64 * 32);
    cr_expect_eq(number(kernel_with(report, "nn.dense"), "bytes"), 4 * (500 * 64 + 32 * 64 + 500 * 32));
    cr_expect_str_eq(text(kernel_with(report, "nn.dense"), "result"), "float32[500, 32]");
    cr_expect_eq(number(kernel_with(report, "add"), "flops"), 128);
    cr_expect_eq(number(kernel_with(report, "add"), "calls"), 1);
    json_t *roofline = json_object_get(report, "roofline");
    cr_expect_str_eq(text(item(roofline, "levels", length(roofline, "levels") - 1), "name"), "memory");
    json_decref(report);
}

Test(bench, times_every_build_at_every_swept_size)
{
    json_t *report = report_of(BENCH "net.relay --fuse relay --compare fuse --compare builders "
                                     "--sweep batch=2,5 --dim length=7 --json >report.json");
    cr_expect_eq(length(report, "builds"), 6);
    cr_expect_str_eq(text(item(report, "builds", 0), "fuse"), "relay");
    cr_expect_str_eq(text(item(report, "builds", 0), "builder"), "libtcc");
    cr_expect_str_eq(text(item(report, "builds", 5), "builder"), "-O");
    cr_assert_eq(length(report, "cases"), 12);
    for (size_t i = 0; i < 12; i++) {
        json_t *timed = item(report, "cases", i);
        cr_expect_eq((size_t)number(timed, "build"), i / 2);
        cr_expect_eq(leading_size(timed, 0), i % 2 ? 5 : 2);
        cr_expect_eq(leading_size(timed, 2), 7);
        cr_expect_leq(number(timed, "minimum"), number(timed, "median"));
        cr_expect_leq(number(timed, "median"), number(timed, "p99"));
    }
    json_decref(report);
}

Test(bench, counts_the_calls_in_loops_and_branches)
{
    scratch_write("loop.relay", "def @repeat(%i: int32, %x: Tensor[(9), float32]) -> Tensor[(9), float32] {\n"
                                "  if (less(%i, 4)) { @repeat(%i + 1, tanh(%x)) } else { %x }\n"
                                "}\n"
                                "def @main(%x: Tensor[(9), float32]) {\n"
                                "  if (less(max(%x), 2f)) { @repeat(0, %x) } else { exp(%x) }\n"
                                "}\n");
    json_t *report = report_of(BENCH "loop.relay --fuse none --json >report.json");
    cr_expect_eq(number(kernel_with(report, "tanh"), "calls"), 4);
    cr_expect_eq(number(kernel_with(report, "exp"), "calls"), 0);
    json_decref(report);
}

Test(bench, makes_up_constants_that_the_text_lacks)
{
    scratch_write("bare.relay", "def @main(%x: Tensor[(2, 8), float32]) {\n"
                                "  nn.dense(%x, meta[relay.Constant][0] /* ty=Tensor[(5, 8), float32] */)\n"
                                "}\n");
    EXPECT_SHELL(BENCH "bare.relay", 0, "nn.dense -> float32[2, 5]");
    EXPECT_SHELL("ingot run bare.relay --random", 1, "has no data");
}

Test(bench, refuses_what_it_cannot_do)
{
    EXPECT_SHELL(BENCH "net.relay --sweep batch=1,", 2, "bad value");
    EXPECT_SHELL(BENCH "net.relay --sweep batch=", 2, "bad value");
    EXPECT_SHELL(BENCH "net.relay --sweep batch=$(seq -s, 33)", 2, "up to 32");
    EXPECT_SHELL(BENCH "net.relay --sweep width=1,2", 2, "no input has a dynamic size of that name");
    EXPECT_SHELL(BENCH "net.relay --compare colours", 2, "bad value");
    EXPECT_SHELL(BENCH "net.relay --seconds nan", 2, "bad value");
    EXPECT_SHELL(BENCH "net.relay --chart out.png", 2, "must end in .svg or .html");
    EXPECT_SHELL(BENCH "net.relay --chart nowhere/out.svg", 1, "cannot write");
    EXPECT_SHELL(BENCH "net.relay --keep-code nowhere", 1, "nowhere");
}

Test(bench, keeps_names_as_text_in_the_chart)
{
    EXPECT_SUCCESS("name=$(printf '<b>&\"\\001\\377\\303\\251.relay') && cp net.relay \"$name\" &&" BENCH
                   "\"$name\" --chart out.svg >/dev/null && " BENCH "net.relay --chart out.html");
    EXPECT_SHELL("python3 -c \"import xml.etree.ElementTree as x; root = x.parse('out.svg').getroot();"
                 "print(ascii(root.find('{*}text').text), len(root.findall('{*}circle')) <= 2)\"",
                 0, "'<b>&\"\\ufffd\\ufffd\\xe9.relay' True");
    EXPECT_SHELL("cat out.html", 0, "<!DOCTYPE html>");
    EXPECT_SHELL("grep -c -w -e script -e href -e nan -e inf out.svg", 1, "0");
}

Test(bench, draws_a_model_that_has_no_kernel)
{
    scratch_write("same.relay", "def @main(%x: Tensor[(0), float32]) { %x }\n");
    EXPECT_SUCCESS(BENCH "same.relay --chart out.svg && ! grep -w -e nan -e inf out.svg");
}

Test(bench, leaves_the_names_of_kernels_for_profilers)
{
    EXPECT_SUCCESS("for flag in '' -O; do mkdir kept$flag && ingot compile net.relay $flag -o net.so &&"
                   " nm net.so | grep fused_nn_dense && ingot run net.relay $flag --random >plain &&"
                   " ingot run net.relay $flag --random --keep-code kept$flag | cmp - plain &&"
                   " nm kept$flag/*.so | grep fused_nn_dense || exit 1; done");
}
