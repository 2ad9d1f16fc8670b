/* The files that `ingot compile` writes, used as their users would. */
#include "tests/support/scratch.h"

#define USERS "\"$SOURCE_ROOT\"/tests/driver/users/"
#define BUILD_USER " -I. " USERS "ten_lines.c "
#define STRICTLY " -std=c11 -O2 -Wall -Wextra -pedantic -Werror "
#define ANSWER "6 22\n"

/* The weights are 0 to 7, and in other.relay 1 to 8. */
static void set_up(void)
{
    scratch_enter();
    scratch_write("net.relay", "def @main(%x: Tensor[(1, 4), float32]) {\n"
                               "  %0 = reshape(arange(0f, 8f, 1f, dtype=\"float32\"), newshape=[2, 4]);\n"
                               "  nn.dense(nn.relu(%x), %0)\n"
                               "}\n");
    EXPECT_SUCCESS("sed 's/0f, 8f/1f, 9f/' net.relay >other.relay");
}

TestSuite(artefact, .init = set_up, .fini = scratch_leave);

static void expect_sound_shared_object(void)
{
    EXPECT_SHELL("cc" BUILD_USER "./net.so -Wl,--fatal-warnings -o user && ./user", 0, ANSWER);
    EXPECT_SHELL("readelf -lW net.so | grep GNU_STACK", 0, " RW ");
    EXPECT_SHELL("readelf -dW net.so | grep -e NEEDED -e TEXTREL | grep -v -e libc.so.6 -e libm.so.6", 1, "");
    EXPECT_SHELL("nm -D --defined-only net.so | grep -v ' net_'", 1, "");
    EXPECT_SHELL("readelf -aW net.so | grep -i warning", 1, "");
    EXPECT_SHELL("strip net.so && ./user", 0, ANSWER);
}

Test(artefact, a_shared_object_needs_no_compiler_to_be_made)
{
    EXPECT_SHELL("PATH=$BUILD_ROOT ingot compile net.relay -o net.so", 0, "for the target");
    EXPECT_SUCCESS("cc" BUILD_USER "./net.so -fuse-ld=gold -Wl,--fatal-warnings");
    expect_sound_shared_object();
}

Test(artefact, an_optimized_shared_object_is_as_sound)
{
    EXPECT_SUCCESS("ingot compile -O net.relay -o net.so");
    expect_sound_shared_object();
}

Test(artefact, the_same_input_gives_the_same_bytes)
{
    EXPECT_SUCCESS("for flag in '' -O; do ingot compile $flag net.relay -o net.so && mv net.so first &&"
                   " ingot compile $flag net.relay -o net.so && cmp net.so first || exit 1; done");
}

Test(artefact, two_models_share_a_program)
{
    EXPECT_SHELL("ingot compile net.relay -o net.so && ingot compile other.relay -o pool.so &&"
                 " cc -I. " USERS "two_models.c ./net.so ./pool.so && ./a.out",
                 0, "6 22, 10 26");
    EXPECT_SHELL("ingot compile net.relay -o net.a && ingot compile other.relay -o pool.a &&"
                 " cc -I. " USERS "two_models.c net.a pool.a -lm && ./a.out",
                 0, "6 22, 10 26");
    EXPECT_SHELL("nm -g --defined-only net.a | grep ' ' | grep -v ' net_'", 1, "");
}

Test(artefact, one_c_file_builds_without_warnings)
{
    EXPECT_SHELL("ingot compile net.relay -o net.c", 0, "for the target portable");
    EXPECT_SHELL("gcc" STRICTLY BUILD_USER "net.c -lm && ./a.out", 0, ANSWER);
    EXPECT_SHELL("clang" STRICTLY BUILD_USER "net.c -lm && ./a.out", 0, ANSWER);
    EXPECT_SUCCESS("arm-none-eabi-gcc -mcpu=cortex-m7 -mthumb --specs=nosys.specs" STRICTLY BUILD_USER
                   "net.c -lm");
}

Test(artefact, a_larger_c_file_builds_without_warnings)
{
    EXPECT_SUCCESS("ingot compile \"$SOURCE_ROOT\"/examples/convnet.relay -o convnet.c --target native");
    EXPECT_SUCCESS("gcc -march=native -fsyntax-only" STRICTLY "convnet.c");
    EXPECT_SUCCESS("clang -march=native -fsyntax-only" STRICTLY "convnet.c");
}

static void write_classifier(void)
{
    scratch_write("net.relay",
                  "def @main(%x: Tensor[(n, 64), float32]) {\n"
                  "  %0 = reshape(arange(0f, 4096f, 1f, dtype=\"float32\"), newshape=[64, 64]);\n"
                  "  nn.softmax(nn.dense(%x, cos(%0)))\n"
                  "}\n");
}

Test(artefact, threads_share_the_weights_without_a_race)
{
    write_classifier();
    /* The sanitizer of gcc 12 cannot start where the kernel randomises addresses widely. */
    EXPECT_SHELL("ingot compile net.relay -o net.c && gcc -O1 -fsanitize=thread -I. " USERS
                 "many_threads.c net.c -lm && setarch -R ./a.out",
                 0, "8 threads agree");
}

Test(artefact, uses_threads_only_for_work_that_pays)
{
    write_classifier();
    EXPECT_SHELL("ingot compile net.relay -o net.so && gcc -I. " USERS "count_waits.c ./net.so && ./a.out", 0,
                 "alone agrees; shared agrees; ");
}

Test(artefact, ignores_headers_in_the_current_folder)
{
    write_classifier();
    EXPECT_SHELL("mkdir runtime && echo '#error' >runtime/kernel.h && ingot compile net.relay -o net.so", 0,
                 "wrote net.so");
}

Test(artefact, a_perceptron_is_little_larger_than_its_weights)
{
    scratch_write("weights.relay",
                  "def @main(%a: Tensor[(256, 64), float32], %b: Tensor[(128, 256), float32],"
                  " %c: Tensor[(16, 128), float32]) { (%a, %b, %c) }");
    scratch_write("net.relay",
                  "def @main(%x: Tensor[(1, 64), float32], %output_0, %output_1, %output_2) {\n"
                  "  nn.dense(tanh(nn.dense(nn.relu(nn.dense(%x, %output_0)), %output_1)), %output_2)\n"
                  "}\n");
    EXPECT_SUCCESS("ingot run weights.relay --random -o weights.npz");
    EXPECT_SUCCESS("for flag in '' -O; do ingot compile $flag net.relay --params weights.npz -o net.so &&"
                   " extra=$(($(wc -c <net.so) - 200 * 1024)) && echo $extra &&"
                   " test $extra -gt 0 -a $extra -le 65536 || exit 1; done");
}

Test(artefact, weights_may_lie_beside_the_code)
{
    EXPECT_SUCCESS("ingot compile --separate-weights net.relay -o net.so");
    EXPECT_SHELL("cc" BUILD_USER "\"$PWD/net.so\" -o user && cd / && \"$SCRATCH/user\"", 0, ANSWER);
    EXPECT_SUCCESS("ingot compile --separate-weights other.relay -o other.so --name net");
    EXPECT_SHELL("mv other.weights net.weights && ./user", 1, "net.weights must lie beside");
    EXPECT_SHELL("rm net.weights && ./user", 1, "net.weights must lie beside");
    EXPECT_SUCCESS("ingot compile --separate-weights net.relay -o net.a");
    EXPECT_SHELL("cc" BUILD_USER "net.a -lm -o user && cd / && \"$SCRATCH/user\"", 0, ANSWER);
}

Test(artefact, a_name_may_be_any_stem)
{
    EXPECT_SHELL("ingot compile net.relay -o '3 b-c.so' && nm -D 3*.so", 0, " m3_b_c_run");
    EXPECT_SUCCESS(
        "for name in model span product attention; do ingot compile net.relay -o $name.so || exit 1; done");
    EXPECT_SHELL("ingot compile net.relay -o net.so --name 'a b'", 2, "not a C identifier");
}

#ifdef __x86_64__
Test(artefact, a_cpu_that_lacks_the_target_gets_a_message)
{
    EXPECT_SUCCESS("ingot compile net.relay -o net.so --target x86-64-v3 && cc" BUILD_USER
                   "./net.so -o user");
    EXPECT_SHELL("qemu-x86_64 -cpu Nehalem user", 1, "compiled for x86-64-v3, which this CPU cannot run");
    EXPECT_SHELL("ingot compile net.relay -o net.so --target x86-64-v4 -O && qemu-x86_64 -cpu Nehalem user",
                 1, "compiled for x86-64-v4");
    EXPECT_SHELL("ingot compile net.relay -o net.so --target x86-64 && qemu-x86_64 -cpu Nehalem user", 0,
                 ANSWER);
}

Test(artefact, another_cpu_needs_a_cross_compiler)
{
    EXPECT_SHELL("ingot compile net.relay -o net.so --target aarch64", 2, "--cc");
    EXPECT_SHELL("ingot compile net.relay -o net.so --target aarch64 -O", 1, "is for the target aarch64");
    EXPECT_SUCCESS("ingot compile net.relay -o net.so --target aarch64 -O --cc aarch64-linux-gnu-gcc");
    EXPECT_SHELL("aarch64-linux-gnu-gcc" BUILD_USER
                 "./net.so && qemu-aarch64 -L /usr/aarch64-linux-gnu a.out",
                 0, ANSWER);
}
#endif
