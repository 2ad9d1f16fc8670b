/* Compiled models, used through their headers by the programs in users/. */
#include "tests/vm/programs.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

static char folder[] = "/tmp/ingot-vm-XXXXXX";

static int run_shell(const char *command)
{
    char line[4096];
    (void)snprintf(line, sizeof line, "cd %s && %s", folder, command);
    int status = system(line); /* NOLINT(cert-env33-c): the commands are fixed text */
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static void set_up(void)
{
    cr_assert_not_null(mkdtemp(folder));
}

static void tear_down(void)
{
    run_shell("rm -r \"$PWD\"");
}

TestSuite(deploy, .init = set_up, .fini = tear_down);

static void write_model(const char *text)
{
    char path[sizeof folder + sizeof "/net.so"];
    (void)snprintf(path, sizeof path, "%s/net.so", folder);
    ingot_module *module = module_of(text);
    ingot_error error;
    cr_assert_eq(ingot_write(module, &(ingot_options){.fuse = INGOT_FUSE_NONE}, path, &error), INGOT_OK, "%s",
                 error.message);
    ingot_module_destroy(module);
}

#define BUILD_AND_RUN(compiler, user)                                                                   \
    compiler " -D_GNU_SOURCE -Wall -Wextra -pedantic -Werror -I. '" SOURCE_ROOT "/tests/vm/users/" user \
             "' -x none ./net.so -o user && ./user"

Test(deploy, runs_in_static_memory_with_no_allocation_or_system_call)
{
    write_model("def @main(%frame: Tensor[(4), float32], %state: Tensor[(4), float32]) {\n"
                "  add(sort(%frame), %state)\n"
                "}\n");
    int line = run_shell(BUILD_AND_RUN("cc -std=c11", "fixed.c"));
    cr_expect_eq(line, 0, "fixed.c:%d", line);
    line = run_shell(BUILD_AND_RUN("c++ -x c++", "fixed.c"));
    cr_expect_eq(line, 0, "fixed.c:%d, as C++", line);
}

Test(deploy, takes_dynamic_sizes_and_a_parallel_for)
{
    write_model("def @main(%x: Tensor[(rows, 64), float32]) { nn.softmax(nn.dense(%x, %x)) }");
    int line = run_shell(BUILD_AND_RUN("cc -std=c11", "sized.c"));
    cr_expect_eq(line, 0, "sized.c:%d", line);
}

Test(deploy, says_when_data_rules_out_fixed_memory)
{
    write_model("def @main(%x: Tensor[(4), bool]) { argwhere(%x) }");
    cr_expect_eq(run_shell("grep -q 'No context can live .* depends on data' net.h"), 0);
    cr_expect_neq(run_shell("grep -q net_create_in net.h"), 0);
    cr_expect_eq(run_shell("cc -fsyntax-only -Wall -Werror -x c net.h"), 0);
}
