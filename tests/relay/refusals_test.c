/* What the reader refuses, and what it says. */
#include "tests/relay/support.h"

#include "ir/support/writer.h"

#define X "%x: Tensor[(3), float32]"
#define LIST_TYPE "type List[A] { Cons(A, List[A]), Nil, }\n"

RELAY_SUITE(refusals);

Test(refusals, a_message_shows_the_place)
{
    cr_expect_str_eq(refusal("def @main(" X ") {\r\n  add(%x %x)\r\n}"),
                     "model.relay:2:10: expected `,` or `)`, but found `%x`\n"
                     "    add(%x %x)\n"
                     "           ^");
    expect_contains(refusal("def @main(" X ") {\n  %0 = exp(%x);\n  add(%0, 1)\n}"), "model.relay:3:3: ");
}

Test(refusals, each_names_its_cause)
{
    static const char *const cases[][2] = {
        {"", "does not define @main"},
        {"#[version = \"0.0.4\"]", "expected `\"0.0.5\"`"},
        {"def @main(" X ") { exp(%x) ", "but the text ends"},
        {"def @main(" X ") { /* exp(%x) }", "comment never ends"},
        {"def @main(" X ") { cast(%x, dtype=\"int) }", "string never ends"},
        {"def @main(" X ") { %x * 1.5 }", "must end in f"},
        {"def @main() { 40000i16 }", "does not fit in int16"},
        {"def @main() { 9223372036854775808 }", "does not fit in int64"},
        {"def @main(" X ") { exp(%xx) }", "%xx is not defined"},
        {"def @main(" X ") { @f(%x) }", "@f is not defined"},
        {"def @main(" X ") { frobnicate(%x) }", "unknown operator frobnicate"},
        {"def @main(" X ") { sum(%x, axis=0, axis=0) }", "axis is given twice"},
        {"def @main(" X ") { reshape(%x, newshape=[n]) }", "no size is named n"},
        {"def @main(" X ", " X ") { %x }", "%x is defined twice"},
        {"def @main(" X ") { %0 = exp(%x); %0 = abs(%x); %0 }", "%0 is defined twice"},
        {"def @main(%x: Tensor[(3), float8]) { %x }", "unknown element type float8"},
        {"def @main(%x: Tensor[(-1), float32]) { %x }", "size of an input"},
        {"def @main(%x) { %x }", "input x has no type"},
        {"def @main(" X ") { %x(1) }", "not a function"},
        {"def @main(" X ") { fn (%a, %b) { %a }(%x) }", "takes 2 arguments, not 1"},
        {"def @main(" X ") -> Tensor[(4), float32] { %x }",
         "result of @main is declared as Tensor[(4), float32], but is Tensor[(3), float32]"},
        {"def @main(" X ") { let %y: int32 = %x; %y }", "%y is declared as int32"},
        {"def @f(%v: Tensor[(?, ?), float32]) { %v } def @main(" X ") { @f(%x) }",
         "parameter %v is declared"},
        {"def @main(" X ") { fn (Primitive=1) { exp(%x) }() }", "cannot use %x from outside"},
        {"def @main(%c: bool) { %1 = if (%c) { let %v = 1; %0 = %v + 1; %0 } else { 0 }; %0 }",
         "not in scope"},
        {"def @main(%c: bool) { (if (%c) { @main } else { @main })(%c) }", "chosen at run time"},
        {LIST_TYPE "def @main(" X ") { Cons(%x, Nil) }", "algebraic data types are not supported: Cons"},
        {LIST_TYPE "def @main(%l: List[int32]) { 1 }", "algebraic data types are not supported: List"},
        {"def @main(" X ") { match (%x) { _ => { 1 } } }", "not supported: match"},
        {"def @main(" X ") { ref_read(ref(%x)) }", "references are not supported"},
        {"def @id[A](%a: A) -> A { %a } def @main(" X ") { @id(%x) }", "polymorphism is not supported: @id"},
        {"def @main(%n: int32) { if (%n > 0) { %n * @main(%n - 1) } else { 1 } }", "only as a tail call"},
        {"def @main(%n: int32) { @main(%n) }", "recursion never ends"},
        {"def @f(%g) { %g(fn (%h) { @f(%h) }) } def @main() { @f(@f) }", "nested more than"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        expect_contains(refusal(cases[i][0]), cases[i][1]);
}

Test(refusals, deep_nesting_of_every_kind)
{
    static const char *const cases[][2] = {
        {"def @main() { ", "("},
        {"def @main() { ", "exp("},
        {"def @main() { ", "fn () { "},
        {"def @main() { ", "let %f = fn () { "},
        {"def @main() { ", "if (True) { "},
        {"def @main() { 1", " + 1"},
        {"def @main() { ()", ".0"},
        {"def @main(%x: ", "("},
        {"def @main(k=", "["},
        {"def @main(k=", "- "},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        expect_contains(refusal(repeated(cases[i][0], cases[i][1], 100000, "")), "nested more than");
    expect_contains(refusal(repeated("def @main() { @f0() }", "def @f#() { @f$() }", 1000, "")),
                    "nested more than");
}

Test(refusals, inlining_that_doubles_with_each_function)
{
    expect_contains(refusal(repeated("def @main(" X ") { @f0(%x) }", "def @f#(%v) { @f$(@f$(%v)) }", 60,
                                     "def @f60(%v) { exp(%v) }")),
                    "has over 2000000 nodes");
}

Test(refusals, inlining_that_doubles_through_parameters)
{
    expect_contains(refusal(repeated("def @twice(%f) { fn (%v) { %f(%f(%v)) } }"
                                     "def @main(" X ") { %0 = fn (%v) { %v };",
                                     "%$ = @twice(%#);", 60, "%60(%x) }")),
                    "calls to be inlined");
}

static void read_prefix(Context *cx, void *text)
{
    const Writer *w = text;
    relay_read(cx, NULL, arena_copy(cx, w->text, w->length), w->length, &options);
}

Test(refusals, every_truncation_is_a_fault_of_the_model)
{
    const char *text = printed("def @main(%\"a b\": Tensor[(?\"n m\"), float32], %c: bool) {\n"
                               "  let %f = fn (%v) { if (%c) { %f(%v * 0.5f) } else { (%v, 3u8) } };\n"
                               "  %f(reshape(%\"a b\", newshape=[?\"n m\", 1])).1\n"
                               "}");
    size_t section = (size_t)(strstr(text, "#[metadata]") - text);
    size_t module_end = section - strlen("\n\n");
    for (size_t length = 0; length + 1 < strlen(text); length++) {
        Writer prefix = {.text = (char *)text, .length = length};
        bool is_whole = length >= module_end && length <= section;
        cr_expect_eq(context_try(context, read_prefix, &prefix), is_whole, "at %zu", length);
        cr_expect_eq(context->error.status, INGOT_ERROR_MODEL, "%s", context->error.message);
    }
}
