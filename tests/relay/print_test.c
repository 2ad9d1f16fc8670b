/* The printer. Its text for a parsed program is a stored format, so the first test pins it. */
#include "tests/relay/support.h"

#include "ir/print/print.h"

#include <math.h>

RELAY_SUITE(print);

Test(print, a_parsed_program_has_this_text)
{
    const char *text =
        "#[version = \"0.0.5\"]\n"
        "def @main(%x: Tensor[(batch, ?1), float32], output_tensor_names=[\"y\"]) -> Tensor[(?), float32] {\n"
        "  let %x0 = reshape(%x, newshape=[?1 * batch]) /* ty=Tensor[(?), float32] */;\n"
        "  let %loop1 = fn (%x2: int32, %x3: Tensor[(?1 * batch), float32]) {\n"
        "    %0 = less(%x2, 2) /* ty=bool */;\n"
        "    if (%0) {\n"
        "      %1 = add(%x2, 1) /* ty=int32 */;\n"
        "      %2 = multiply(%x3, meta[relay.Constant][0] /* ty=Tensor[(1), float32] */) /* ty=Tensor[(?), "
        "float32] */;\n"
        "      %loop1(%1, %2)\n"
        "    } else {\n"
        "      %x3\n"
        "    }\n"
        "  };\n"
        "  %loop1(0, %x0) /* ty=Tensor[(?), float32] */\n"
        "}\n"
        "\n"
        "#[metadata]\n"
        "{\n"
        "  \"root\": 1,\n"
        "  \"nodes\": [\n"
        "    {\"type_key\": \"\"},\n"
        "    {\"type_key\": \"Map\", \"keys\": [\"relay.Constant\"], \"data\": [2]},\n"
        "    {\"type_key\": \"Array\", \"data\": [3]},\n"
        "    {\"type_key\": \"relay.Constant\", \"attrs\": {\"data\": \"0\"}}\n"
        "  ],\n"
        "  \"b64ndarrays\": [\n"
        "    \"P6G0lvBAXt0AAAAAAAAAAAEAAAAAAAAAAQAAAAIgAQABAAAAAAAAAAQAAAAAAAAAAAAAQA==\"\n"
        "  ]\n"
        "}\n";
    cr_expect_str_eq(printed(text), text);
    cr_expect_str_eq(outputs(text), "4 8 12 16 20 24 28 32 36");
}

Test(print, any_bytes_in_names_survive)
{
    static const char *const names[] = {"a b",  "0",    "",         "x0",       "x0.0",
                                        "p0",   "*/",   "\"\\\n\t", "\xFF\xC3", "größe",
                                        "None", "inff", "?1",       "%n",       "x:int32"};
    Builder b = {.cx = context, .block = NEW(context, Block)};
    NodeList fields = {0};
    for (int i = 0; i < COUNT_OF(names); i++) {
        const Index *size = index_size(context, names[i]);
        Node *input = node_parameter(&b, names[i], type_tensor(context, DTYPE_FLOAT32, INDICES(size)));
        Node *shaped =
            node_call(&b, "reshape", NODES(input), ATTRS(attr_of_sizes(context, "newshape", &size, 1)));
        Node *pair = node_call(&b, "ingot.let", NODES(node_tuple(&b, NODES(shaped, input))), NO_ATTRS);
        list_push(context, &fields, node_field(&b, pair, 0));
    }
    b.block->result = node_tuple(&b, fields);
    const char *text =
        program_print(context, &(Program){.main = b.block, .output_names = (const char **)names});
    cr_expect_str_eq(printed(text), text);

    Program *again = read_text(text);
    for (int i = 0; i < COUNT_OF(names); i++) {
        const Node *input = again->main->parameters.at[i];
        cr_expect_str_eq(input->name, names[i]);
        cr_expect_str_eq(index_atom(input->type->shape.at[0])->name, names[i]);
        cr_expect_str_eq(again->output_names[i], names[i]);
    }
}

Test(print, scalars_of_every_type_keep_their_bits)
{
    enum { SAMPLES = 300 };
    uint64_t state = 1;
    Builder b = {.cx = context, .block = NEW(context, Block)};
    NodeList fields = {0};
    for (DType dtype = DTYPE_INT8; dtype < DTYPE_COUNT; dtype++)
        for (int i = 0; i < SAMPLES; i++) {
            Tensor *tensor = tensor_create(context, dtype, 0, NULL);
            state = state * 6364136223846793005U + 1442695040888963407U;
            uint64_t bits = i ? state ^ state >> 32 : (uint64_t)1 << (8 * dtypes[dtype].size - 1);
            memcpy(tensor->data, &bits, tensor_bytes(tensor));
            list_push(context, &fields, node_constant(&b, tensor));
        }
    b.block->result = node_tuple(&b, fields);

    NodeList again = read_text(program_print(context, &(Program){.main = b.block}))->main->result->inputs;
    for (int i = 0; i < fields.count; i++) {
        const Tensor *tensor = fields.at[i]->constant;
        cr_assert_eq(again.at[i]->constant->dtype, tensor->dtype);
        cr_assert_arr_eq(again.at[i]->constant->data, tensor->data, tensor_bytes(tensor));
    }
}

Test(print, a_float_attribute_is_exact)
{
    const char *text =
        printed("def @main(%x: float64) { clip(%x, a_min=0.10000000000000002f, a_max=1.79769e+308f) }");
    Attrs attrs = read_text(text)->main->result->attrs;
    cr_expect_eq(attrs_find(attrs, "a_min")->real, nextafter(0.1, 1));
    cr_expect_eq(attrs_find(attrs, "a_max")->real, 1.79769e+308);
}

Test(print, a_size_from_a_branch_is_named_after_it)
{
    const char *text = "def @main(%x: Tensor[(3), float32], %c: bool) {\n"
                       "  %0: Tensor[(n), float32] = if (%c) { tile(%x, reps=[2]) } else { %x };\n"
                       "  reshape(%0, newshape=[floordiv(n, 3), 3])\n"
                       "}";
    expect_contains(printed(text), ": Tensor[(?1), float32] = if (%c)");
    cr_expect_str_eq(outputs(text), "1 2 3 1 2 3");
}

Test(print, a_size_reads_the_same_in_whatever_order_it_was_built)
{
    const char *format = "def @main(%%x: Tensor[(b, a), float32]) { zeros(shape=[%s], dtype=\"int8\") }";
    const char *text = printed(arena_format(context, format, "max(2 * b, a + 1) + b * a - floordiv(b, 2)"));
    expect_contains(text, "shape=[a * b + max(2 * b, a + 1) - floordiv(b, 2)]");
    cr_expect_str_eq(printed(arena_format(context, format, "-floordiv(b, 2) + a * b + max(1 + a, b * 2)")),
                     text);
}
