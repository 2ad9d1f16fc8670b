/* Calls: inlining, closures, primitive functions, loops and the vm dialect's function operands. */
#include "tests/relay/support.h"

#define X "%x: Tensor[(3), float32]"

RELAY_SUITE(functions);

static int count_nodes(const Block *block, NodeKind kind)
{
    int count = 0;
    for (int i = 0; i < block->nodes.count; i++)
        count += block->nodes.at[i]->kind == kind;
    return count;
}

Test(functions, a_global_takes_the_types_of_each_call)
{
    cr_expect_str_eq(outputs("def @main(" X ") { (@twice(%x), @twice(4)) }\n"
                             "def @twice(%v) { %v + %v }"),
                     "2 4 6; 8");
}

Test(functions, a_closure_keeps_what_it_captured)
{
    cr_expect_str_eq(outputs("def @adder(%k) { fn (%v) { %v + %k } }\n"
                             "def @apply(%f: fn (float32) -> float32, %v) { %f(%f(%v)) }\n"
                             "def @main(" X ") { let %a = @adder(1f); @apply(%a, @apply(@adder(10f), %x)) }"),
                     "23 24 25");
}

Test(functions, lets_and_calls_are_barriers_but_nodes_are_not)
{
    Block *main = read_text("def @f(%v) { exp(%v) }\n"
                            "def @main(" X ") { %0 = abs(%x); let %y = negative(%0); @f(sqrt(%y)) }")
                      ->main;
    const char *expected[] = {"abs", "negative", "ingot.let", "sqrt", "ingot.let", "exp", "ingot.let"};
    cr_assert_eq(main->nodes.count, COUNT_OF(expected));
    for (int i = 0; i < COUNT_OF(expected); i++)
        cr_expect_str_eq(main->nodes.at[i]->op->name, expected[i]);
}

Test(functions, a_primitive_function_stays_one)
{
    const char *text = "def @main(" X ", %y: Tensor[(2), float32]) {\n"
                       "  let %k = 2f;\n"
                       "  let %f = fn (%p: Tensor[(?), float32], Primitive=1) {\n"
                       "    let %part = fn (%q, Composite=\"scale\") { %q * %k };\n"
                       "    negative(%part(%p))\n"
                       "  };\n"
                       "  (%f(%x), %f(%y))\n"
                       "}";
    cr_expect_eq(count_nodes(read_text(text)->main, NODE_PRIMITIVE), 2);
    cr_expect_str_eq(outputs(text), "-2 -4 -6; -2 -4");
}

Test(functions, a_false_claim_to_be_a_reshape_is_ignored)
{
    const char *format = "def @main(%%x: Tensor[(2, 2), float32]) {\n"
                         "  fn (%%p, Primitive=1, relay.reshape_only=1) { %s }(%%x)\n"
                         "}";
    expect_contains(printed(arena_format(context, format, "reshape(%p, newshape=[4])")), "reshape_only=1");
    cr_expect_str_eq(outputs(arena_format(context, format, "transpose(%p, axes=None)")), "1 3 2 4");
}

Test(functions, a_tail_call_is_a_loop)
{
    const char *text = "def @main(" X ") {\n"
                       "  %0 = (let %loop = fn (%i: int32, %sum: Tensor[(3), float32]) {\n"
                       "    if (%i < 5000) { let %r = %loop(%i + 1, %sum + %x); %r } else { %sum }\n"
                       "  }; %loop);\n"
                       "  %0(1, %x)\n"
                       "}";
    cr_expect_eq(count_nodes(read_text(text)->main, NODE_LOOP), 1);
    cr_expect_str_eq(outputs(text), "5000 10000 15000");
}

Test(functions, sizes_may_change_between_turns)
{
    const char *format = "def @grow(%%i, %%all%s) {\n"
                         "  if (%%i < 2) { @grow(%%i + 1, concatenate((%%all, %%all))) } else { %%all }\n"
                         "}\n"
                         "def @main(%%x: Tensor[(2, 1), float32]) { @grow(0, %%x) }";
    for (int annotated = 0; annotated < 2; annotated++) {
        const char *text = arena_format(context, format, annotated ? ": Tensor[(?, 1), float32]" : "");
        expect_contains(printed(text), "-> Tensor[(?, 1), float32]");
        cr_expect_str_eq(outputs(text), "1 2 1 2 1 2 1 2");
    }
}

Test(functions, a_dynamic_size_that_does_not_change_is_kept)
{
    const char *text = "def @step(%i, %state) {\n"
                       "  if (%i < 2) { @step(%i + 1, (%state.1, %state.0 + %state.1)) } else { %state.1 }\n"
                       "}\n"
                       "def @main(%x: Tensor[(?), float32]) { @step(0, (%x, %x)) }";
    Block *main = read_text(text)->main;
    cr_expect(type_equal(main->result->type, main->parameters.at[0]->type));
    cr_expect_str_eq(outputs(text), "3 6 9");
}

Test(functions, functions_that_call_each_other_last_are_one_loop)
{
    cr_expect_str_eq(outputs("def @even(%n) { if (%n == 0) { True } else { @odd(%n - 1) } }\n"
                             "def @odd(%n) { if (%n == 0) { False } else { @even(%n - 1) } }\n"
                             "def @main(%one: int32) { (@even(%one + 9), @odd(%one + 9)) }"),
                     "1; 0");
}

Test(functions, loops_nest_and_take_functions)
{
    cr_expect_str_eq(
        outputs("def @times(%n, %f, %v) { if (%n > 0) { @times(%n - 1, %f, %f(%v)) } else { %v } }\n"
                "def @main(" X ") {\n"
                "  @times(3, fn (%v) { @times(2, fn (%w) { %w + 1f }, %v) }, %x)\n"
                "}"),
        "7 8 9");
}

Test(functions, a_shape_function_sees_the_sizes_of_its_operands)
{
    cr_expect_str_eq(
        outputs("def @main(%x: Tensor[(?), float32]) {\n"
                "  let %f = fn (%p: Tensor[(?), float32], Primitive=1) { tile(%p, reps=[2]) };\n"
                "  let %in = vm.shape_of(%x);\n"
                "  let %s = memory.alloc_storage(8i64, 64i64);\n"
                "  let %shape = memory.alloc_tensor(%s, 0i64, vm.shape_of(%in), dtype=\"int64\");\n"
                "  let %outs = (%shape,);\n"
                "  vm.shape_func(%f, (%in,), %outs, is_input=[False]);\n"
                "  let %t = memory.alloc_storage(prod(%shape) * 4i64, 64i64);\n"
                "  let %out = memory.alloc_tensor(%t, 0i64, %shape, assert_shape=[?]);\n"
                "  vm.invoke_tvm_op(%f, (%x,), (%out,));\n"
                "  %out\n"
                "}"),
        "1 2 3 1 2 3");
}
