/* The forms of Relay text, as TVM's versions print them and as people type them. */
#include "tests/relay/support.h"

#include "tests/support/scratch.h"

#include <locale.h>
#include <stdlib.h>

#define X "%x: Tensor[(3), float32]"

RELAY_SUITE(syntax);

Test(syntax, infix_operators_bind_as_in_c)
{
    cr_expect_str_eq(outputs("def @main(" X ") { (%x + %x * 2f - 1f - 1f, %x / 2f < 1f == False) }"),
                     "1 4 7; 0 1 1");
}

Test(syntax, literals_have_the_type_of_their_suffix)
{
    expect_contains(printed("def @main() { (7, 3000000000, -7i16, 1f16, 0.1f64, -inff, True, 7u8) }"),
                    "(int32, int64, int16, float16, float64, float32, bool, uint8)");
    cr_expect_str_eq(outputs("def @main() { (-9223372036854775808i64, 1e-05f, nanf, inff64) }"),
                     "-9223372036854775808; 1e-05; nan; inf");
}

Test(syntax, a_comment_gives_the_width_of_an_old_scalar)
{
    cr_expect_str_eq(outputs("def @main(%n: int64) { add(%n, 7 /* ty=int64 */) /* ty=int64 */ }"), "8");
}

Test(syntax, names_from_frameworks_are_read_whole)
{
    Program *program =
        read_text("def @main(%input.1: float32, %input: float32, %onnx::Conv_2: float32,\n"
                  "    %x:0: float32, %net/a-1/Mul;b: float32, %größe:float32, %type: float32) {\n"
                  "  %0 = (%input.1, %input, %onnx::Conv_2, %x:0, %net/a-1/Mul;b, %größe, %type);\n"
                  "  %0\n"
                  "}");
    const char *names[] = {"input.1", "input", "onnx::Conv_2", "x:0", "net/a-1/Mul;b", "größe", "type"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        cr_expect_str_eq(program->main->parameters.at[i]->name, names[i]);
        cr_expect_eq(program->main->result->inputs.at[i], program->main->parameters.at[i]);
    }
}

Test(syntax, digits_after_the_longest_name_are_projections)
{
    cr_expect_str_eq(outputs("def @main(" X ") { let %t = (1, (2, 3)); let %t.0 = 9; (%t.0, %t.1.1) }"),
                     "9; 3");
}

Test(syntax, line_ends_marks_and_comments_change_nothing)
{
    const char *clean = printed("def @main(" X ") {\n  exp(%x)\n}\n");
    cr_expect_str_eq(printed("\xEF\xBB\xBF// first\r\n#[version = \"0.0.5\"]\r\ndef @main(" X ",) {\r\n"
                             "\t\xC2\xA0"
                             "exp\xC2\xA0(/* a /* nested */ one */ %x,) /* ty=_ span=a/*b:1:2 */\r\n}"),
                     clean);
}

Test(syntax, a_decimal_comma_in_the_locale_changes_nothing)
{
    scratch_enter();
    EXPECT_SUCCESS("localedef -i de_DE -f ISO-8859-1 ./comma");
    setenv("LOCPATH", ".", true);
    cr_assert_not_null(setlocale(LC_NUMERIC, "comma"));
    cr_assert_str_eq(localeconv()->decimal_point, ",");
    scratch_leave();
    expect_contains(printed("def @main(" X ") { nn.leaky_relu(%x * 2.5f, alpha=0.125f) }"), "2.5f");
}

Test(syntax, a_printed_function_or_expression_is_a_module)
{
    cr_expect_str_eq(outputs("fn (" X ") -> Tensor[(3,), float32] { negative(%x) }"), "-1 -2 -3");
    cr_expect_str_eq(outputs("free_var " X ";\n%0 = negative(%x);\nfree_var %y: float32;\nadd(%0, %y)"),
                     "0 -1 -2");
}

Test(syntax, devices_and_unknown_function_attributes_are_skipped)
{
    cr_expect_str_eq(
        outputs("def @main(%x {virtual_device=VirtualDevice(device_type=1, target=Target(kind='llvm', "
                "keys={'cpu'}))}: Tensor[(3i64), float32], hash=\"a\\\"b\", executor=meta[Executor][0],\n"
                "    relay.attrs={\"k\"=[1, \")\"]}, entry='main') {\n"
                "  on_device(%x, virtual_device=VirtualDevice(device_type=1))\n"
                "}"),
        "1 2 3");
}

Test(syntax, the_unused_prelude_is_skipped)
{
    cr_expect_str_eq(outputs("type List[A] { Cons(A, List[A]), Nil, }\n"
                             "type Storage { }\n"
                             "extern type Handle\n"
                             "def @head[A](%xs: List[A]) -> A { match? (%xs) { Cons(%h, _) => { %h }, } }\n"
                             "@lowered = primfn(a: handle) -> ()\n  attr = {\"x\": True} {\n  a[0] = 1\n}\n"
                             "def @main(" X ") { %x }\n"
                             "def @count(%r: ref(int32)) { ref_read(%r) }"),
                     "1 2 3");
}

Test(syntax, an_unused_node_vanishes)
{
    cr_expect_str_eq(outputs("def @main(" X ") { %0 = vision.unheard_of(%x); %x }"), "1 2 3");
}

Test(syntax, a_node_printed_in_a_branch_is_computed_once_for_all_its_uses)
{
    const char *text = "def @main(" X ", %c: bool) {\n"
                       "  %2 = if (%c) { %0 = negative(%x); %1 = abs(%0); %1 * 2f } else { %1 };\n"
                       "  add(%2, %0)\n"
                       "}";
    cr_expect_str_eq(outputs(text), "1 2 3");
    const char *again = printed(text);
    cr_expect(strstr(again, "abs(") < strstr(again, "if ("), "%s", again);
    cr_expect_null(strstr(strstr(again, "negative(") + 1, "negative("));
}

Test(syntax, a_node_printed_in_another_function_is_computed_again)
{
    cr_expect_str_eq(outputs("def @f(" X ") { %0 = ones(shape=[3], dtype=\"float32\"); %x + %0 }\n"
                             "def @main(" X ") { @f(%x) * 2f + %0 }"),
                     "5 7 9");
}

Test(syntax, each_function_may_count_its_nodes_from_zero)
{
    cr_expect_str_eq(outputs("def @main(" X ") {\n"
                             "  %0 = %x * 10f;\n"
                             "  %1 = fn (%y) { %0 = negative(%y); %0 };\n"
                             "  %1(%x) + %0\n"
                             "}"),
                     "9 18 27");
}

Test(syntax, a_tuple_input_is_one_input_for_each_field)
{
    const char *text = "def @main(%s: (float32, Tensor[(2), float32])) { %s.0 + %s.1 }";
    cr_expect_str_eq(read_text(text)->main->parameters.at[1]->name, "s.1");
    cr_expect_str_eq(outputs(text), "2 3");
}

Test(syntax, attributes_may_depend_on_named_sizes)
{
    cr_expect_str_eq(
        outputs(
            "def @main(%x: Tensor[(n, 2), float32]) {\n"
            "  %0 = reshape(%x, newshape=[2 * n]);\n"
            "  %1 = strided_slice(%0, begin=[floordiv(n + 1, 2)], end=[2 * n - 1], strides=[1], axes=None);\n"
            "  (%1, ingot.sizes(values=[divide(float32(n), float32(2f))], shape=[], dtype=\"float32\"))\n"
            "}"),
        "3 4 5; 1.5");
}

Test(syntax, an_annotation_names_a_size_that_data_decides)
{
    cr_expect_str_eq(outputs("def @main(" X ") {\n"
                             "  %0: Tensor[(count, 1), int32] = argwhere(%x > 1f);\n"
                             "  full(7, shape=[count + 1], dtype=\"int32\")\n"
                             "}"),
                     "7 7 7");
}

Test(syntax, long_chains_take_no_stack)
{
    enum { LENGTH = 100000 };
    const char *nodes = repeated("def @main(%c: bool) {\n%0 = %c; %999999 = if (%c) {\n", "%$ = copy(%#);\n",
                                 LENGTH, "%c } else { %c };\n%100000 }");
    cr_expect_eq(read_text(nodes)->main->nodes.count, LENGTH);
    const char *lets = repeated("def @main(%v0: bool) {\n", "let %v$ = copy(%v#);\n", LENGTH, "%v100000 }");
    cr_expect_eq(read_text(lets)->main->nodes.count, 2 * LENGTH);
}
