/* The metadata section, and dumps that lack it. */
#include "tests/relay/support.h"

#include "ir/record.h"
#include "ir/support/base64.h"

#define SECTION(keys, data, nodes, records)                                                             \
    "\n#[metadata]\n{\"root\": 1, \"nodes\": [{\"type_key\": \"\"}, {\"type_key\": \"Map\", \"keys\": " \
    "[" keys "], \"data\": [" data "]}, " nodes "], \"b64ndarrays\": [" records "]}"

#define ONE_CONSTANT                                                                               \
    "def @main() { meta[relay.Constant][0] }" SECTION(                                             \
        "\"relay.Constant\"", "2",                                                                 \
        "{\"type_key\": \"Array\", \"data\": [3]}, {\"type_key\": \"relay.Constant\", \"attrs\": " \
        "{\"data\": \"0\"}}",                                                                      \
        "\"%s\"")

RELAY_SUITE(metadata);

static const char *encoded(Bytes bytes)
{
    Writer w = {.cx = context};
    base64_encode(&w, bytes);
    return writer_text(&w);
}

Test(metadata, base64_is_the_standard_one)
{
    static const char *const cases[][2] = {
        {"", ""}, {"f", "Zg=="}, {"fo", "Zm8="}, {"foo", "Zm9v"}, {"\xFB\xFF\xFEx", "+//+eA=="}};
    Bytes bytes;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        cr_expect_str_eq(encoded((Bytes){cases[i][0], strlen(cases[i][0])}), cases[i][1]);
        cr_assert(base64_decode(context, (Bytes){cases[i][1], strlen(cases[i][1])}, &bytes));
        cr_expect_str_eq(arena_text(context, bytes.size ? bytes.at : "", bytes.size), cases[i][0]);
    }
    cr_expect_not(base64_decode(context, (Bytes){"Zg=", 3}, &bytes));
    cr_expect_not(base64_decode(context, (Bytes){"Z=g=", 4}, &bytes));
}

Test(metadata, a_constant_is_read_whether_or_not_json_escapes_it)
{
    const char *record = encoded(record_write(context, COUNTING(2, 2)));
    cr_expect_str_eq(outputs(arena_format(context, ONE_CONSTANT, record)), "1 2 3 4");
    cr_assert_eq(record[0], 'P');
    const char *escaped = arena_format(context, "\\u0050%s", record + 1);
    cr_expect_str_eq(outputs(arena_format(context, ONE_CONSTANT, escaped)), "1 2 3 4");
}

Test(metadata, damage_is_reported)
{
    Bytes record = record_write(context, COUNTING(2, 2));
    expect_contains(refusal(arena_format(context, ONE_CONSTANT, "no base64!!!")), "not base64");
    expect_contains(refusal(arena_format(context, ONE_CONSTANT ",", encoded(record))), "3:");
    record.size -= 1;
    expect_contains(refusal(arena_format(context, ONE_CONSTANT, encoded(record))), "model.relay:1:15: ");
    expect_contains(refusal("def @main(%x: float32) { sum(%x, axis=meta[A][0]) }" SECTION(
                        "\"A\"", "2", "{\"type_key\": \"Array\", \"data\": [2]}", "")),
                    "too deeply nested");
}

Test(metadata, attributes_may_be_an_object)
{
    cr_expect_str_eq(
        outputs(
            "def @main(%x: Tensor[(2, 2), float32]) { cumsum(%x, meta[relay.attrs.ScanopAttrs][0]) }" SECTION(
                "\"relay.attrs.ScanopAttrs\"", "2",
                "{\"type_key\": \"Array\", \"data\": [3]},"
                "{\"type_key\": \"relay.attrs.ScanopAttrs\", \"attrs\": {\"axis\": \"4\", \"dtype\": \"\", "
                "\"exclusive\": \"0\"}},"
                "{\"type_key\": \"IntImm\", \"attrs\": {\"dtype\": \"int32\", \"value\": \"-1\"}}",
                "")),
        "1 3 3 7");
}

Test(metadata, symbolic_sizes_have_their_names)
{
    expect_contains(
        printed("def @main(%x: Tensor[(meta[tir.Var][0], meta[tir.Var][0]), float32]) { %x }" SECTION(
            "\"tir.Var\"", "2",
            "{\"type_key\": \"Array\", \"data\": [3]}, {\"type_key\": \"tir.Var\", \"attrs\": {\"name\": "
            "\"4\"}},"
            "{\"type_key\": \"runtime.String\", \"repr_str\": \"side\"}",
            "")),
        "Tensor[(side, side), float32]");
}

Test(metadata, a_split_without_it_is_recovered_from_the_comment)
{
    cr_expect_str_eq(
        outputs("def @main(%x: Tensor[(4), float32]) {\n"
                "  %0 = split(%x, indices_or_sections=meta[runtime.BoxInt][0])\n"
                "    /* ty=(Tensor[(2), float32], Tensor[(2), float32]) */;\n"
                "  %1 = split(%x, indices_or_sections=[meta[runtime.BoxInt][1], meta[runtime.BoxInt][2]], "
                "axis=-1)\n"
                "    /* ty=(Tensor[(1), float32], Tensor[(2), float32], Tensor[(1), float32]) */;\n"
                "  (%0, %1)\n"
                "}"),
        "1 2; 3 4; 1; 2 3; 4");
}

Test(metadata, a_constant_without_it_has_a_type_and_no_data)
{
    const char *text =
        "def @main() { (meta[relay.Constant][4] /* ty=Tensor[(5, 2), int8] span=w:0:0 */, 1u8) }";
    const Tensor *absent = read_text(printed(text))->main->result->inputs.at[0]->constant;
    cr_expect_null(absent->data);
    cr_expect_eq(absent->dtype, DTYPE_INT8);
    cr_expect_eq(tensor_count(absent), 10);
    expect_contains(refusal("def @main() { meta[relay.Constant][0] }"), "not in the metadata section");
}
