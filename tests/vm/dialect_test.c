/* Lowering to the vm dialect, and programs that are written in it by hand. */
#include "tests/vm/programs.h"

#include <stdio.h>
#include <string.h>

/* A program over %x and %size, with a function %f that doubles four floats. */
static const char *by_hand(const char *body)
{
    static char text[2048];
    (void)snprintf(text, sizeof text,
                   "def @main(%%x: Tensor[(4), float32], %%size: int64) {\n"
                   "  let %%f = fn (%%p: Tensor[(4), float32], Primitive=1) { add(%%p, %%p) };\n"
                   "  let %%four = vm.shape_of(%%x, dtype=\"int64\");\n"
                   "%s\n}\n",
                   body);
    return text;
}

#define STORAGE(bytes) "let %s = memory.alloc_storage(" bytes ", 64i64);\n"
#define TENSOR(name, offset) "let %" name " = memory.alloc_tensor(%s, " offset ", %four, assert_shape=[4]);\n"
#define DOUBLE(from, to) "let %" to "_done = vm.invoke_tvm_op(%f, (%" from ",), (%" to ",));\n"

static void run_by_hand(const char *body, int64_t size, float factor, const char *failure)
{
    Runner *runner = runner_create(by_hand(body), INGOT_FUSE_FULL);
    float x[] = {1, 2, 3, 4};
    float y[4] = {0};
    const ingot_tensor inputs[] = {FLOATS(x, 4), SCALAR(&size, INGOT_INT, 64)};
    ingot_tensor output = FLOATS(y, 4);
    if (failure)
        expect_run_to_fail(runner, inputs, &output, failure);
    else
        expect_run(runner, inputs, &output);
    for (int i = 0; !failure && i < 4; i++)
        cr_expect_eq(y[i], factor * x[i]);
    runner_destroy(runner);
}

Test(dialect, lets_tensors_share_a_storage)
{
    run_by_hand(STORAGE("32i64") TENSOR("a", "0i64") TENSOR("b", "16i64") DOUBLE("x", "a")
                    DOUBLE("a", "b") "%b",
                0, 4, NULL);
}

Test(dialect, takes_the_operands_of_each_tvm_version)
{
    run_by_hand("let %s = memory.alloc_storage(16i64, %four, 64i64, dtype=\"float32\");\n" TENSOR("a", "0i64")
                    DOUBLE("x", "a") "%a",
                0, 2, NULL);
    run_by_hand("let %s = memory.alloc_storage(16i64, 8i64, device_id=0, device_type=1);\n" TENSOR(
                    "a", "0i64") DOUBLE("x", "a") "let %k = memory.kill(%s);\n%a",
                0, 2, NULL);
}

Test(dialect, checks_a_storage_whose_size_is_data)
{
    const char *body = STORAGE("%size") TENSOR("a", "0i64") DOUBLE("x", "a") "%a";
    run_by_hand(body, 16, 2, NULL);
    run_by_hand(body, 15, 2, "do not fit");
    run_by_hand(body, -1, 2, "negative or too large");
    run_by_hand(body, INT64_MAX, 2, "negative or too large");
}

Test(dialect, checks_an_offset_that_is_data)
{
    const char *body =
        STORAGE("64i64") TENSOR("a", "0i64") TENSOR("b", "%size") DOUBLE("x", "a") DOUBLE("a", "b") "%b";
    run_by_hand(body, 48, 4, NULL);
    run_by_hand(body, 52, 4, "do not fit");
    run_by_hand(body, 18, 4, "multiple");
    run_by_hand(body, 12, 4, "overlaps");
}

Test(dialect, refuses_unsafe_memory)
{
    expect_refused(by_hand(STORAGE("12i64") TENSOR("a", "0i64") DOUBLE("x", "a") "%a"), "do not fit");
    expect_refused(by_hand(STORAGE("64i64") TENSOR("a", "2i64") DOUBLE("x", "a") "%a"), "multiple");
    expect_refused(by_hand(STORAGE("16i64") TENSOR("a", "0i64") "%a"), "before anything has written");
    expect_refused(by_hand(DOUBLE("x", "x") "%x"), "must come from memory.alloc_tensor");
    expect_refused(by_hand(STORAGE("32i64") TENSOR("a", "0i64") TENSOR("b", "8i64") DOUBLE("x", "a")
                               DOUBLE("a", "b") "%b"),
                   "overlaps");
    expect_refused(by_hand("ingot.view(%x, 2i64, newshape=[3])"), "do not fit");
    expect_refused(by_hand(STORAGE("16i64") "%s"), "made of tensors");
    expect_refused(by_hand(STORAGE("16i64") "let %t = if (greater(%size, 0i64)) { %s } else { %s };\n"
                                            "let %k = memory.kill(%t);\n%x"),
                   "cannot be a Storage");
}

Test(dialect, refuses_ill_typed_calls)
{
    expect_refused(by_hand("memory.alloc_storage(16, 64i64)"), "must be an int64 scalar");
    expect_refused(by_hand("memory.alloc_storage(-16i64, 64i64)"), "must not be negative");
    expect_refused(by_hand("memory.alloc_storage(16i64, 48i64)"), "power of two");
    expect_refused(by_hand("memory.alloc_tensor(%x, 0i64, %four)"), "must be a Storage");
    expect_refused(by_hand(STORAGE("64i64") "memory.alloc_tensor(%s, 0i64, %x)"), "list of up to");
    expect_refused(by_hand(STORAGE("64i64") "memory.alloc_tensor(%s, 0i64, %four, assert_shape=[5])"),
                   "assert_shape has 5");
    expect_refused(by_hand(STORAGE("64i64") "memory.alloc_tensor(%s, 0i64, %four, assert_shape=[4, 1])"),
                   "must list 1 sizes");
    expect_refused(
        by_hand(STORAGE("64i64") "let %a = memory.alloc_tensor(%s, 0i64, %four, dtype=\"int32\");\n" DOUBLE(
            "x", "a") "%a"),
        "outs.0 is Tensor[(4), int32]");
    expect_refused(by_hand(STORAGE("64i64") TENSOR("a", "0i64") "vm.invoke_tvm_op(%f, (%x,), %a)"),
                   "outs is");
    expect_refused(by_hand("vm.shape_func(%f, (%four,), (%four,), is_input=[0])"), "memory.alloc_tensor");
    expect_refused(by_hand("vm.reshape_tensor(%x, vm.shape_of(%four), newshape=[1])"), "cannot reshape");
}

static const char dynamic_program[] =
    "def @main(%x: Tensor[(?, 6), float32], %y: Tensor[(?, 6), float32]) {\n"
    "  %0 = concatenate((%x, %y));\n"
    "  %1 = nn.dense(%0, %0);\n"
    "  (sum(%1, axis=[1]), reshape(%1, newshape=[-1]), shape_of(%1))\n"
    "}\n";

Test(lowering, makes_memory_and_shapes_explicit)
{
    char *text = stage_text(dynamic_program, INGOT_FUSE_RELAY, INGOT_STAGE_VM, INGOT_FORMAT_TEXT);
    const char *operators[] = {"vm.shape_of(",      "vm.shape_func(",       "memory.alloc_storage(",
                               "memory.kill(",      "memory.alloc_tensor(", "vm.invoke_tvm_op(",
                               "vm.reshape_tensor("};
    for (size_t i = 0; i < sizeof operators / sizeof *operators; i++)
        cr_expect_gt(occurrences(text, operators[i]), 0, "no %s in\n%s", operators[i], text);
    free(text);
}

Test(lowering, keeps_the_answers_at_dynamic_sizes)
{
    float x[18];
    fill_floats(x, 18, 1);
    for (int64_t rows = 0; rows <= 3; rows++)
        expect_interpreted_answers(dynamic_program,
                                   (ingot_tensor[]){FLOATS(x, rows, 6), FLOATS(x + 6, rows / 2, 6)});
}

Test(lowering, keeps_the_answers_where_data_decides_sizes)
{
    const char *text = "def @main(%x: Tensor[(?), float32], %shape: Tensor[(2), int64]) {\n"
                       "  %0 = argwhere(greater(%x, 0f));\n"
                       "  %1 = take(%x, reshape(%0, newshape=[-1]), axis=0);\n"
                       "  %2 = dyn.reshape(add(%x, %x), %shape);\n"
                       "  (%0, multiply(%1, %1), sum(%1), %2, sum(%2, axis=[0]), ndarray_size(%0))\n"
                       "}\n";
    float x[12];
    fill_floats(x, 12, 2);
    expect_interpreted_answers(text, (ingot_tensor[]){FLOATS(x, 12), LONGS(((int64_t[]){3, 4}), 2)});
    expect_interpreted_answers(
        text, (ingot_tensor[]){FLOATS(((float[]){-1, -2}), 2), LONGS(((int64_t[]){2, 1}), 2)});
}
