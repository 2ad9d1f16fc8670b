/* Weights and pinned sizes, applied to a model's inputs. */
#include "tests/relay/support.h"

#define BATCHED "def @main(%a: Tensor[(batch, 2), float32], %b: Tensor[(batch, ?), float32]) { (%a, %b) }"

RELAY_SUITE(inputs);

static void give(NamedTensors *tensors, const char *name, const Tensor *tensor)
{
    list_push(context, tensors, (NamedTensor){name, tensor});
}

Test(inputs, a_weight_goes_by_its_name_before_tvm_changed_it)
{
    give(&options.params, "_param_1", COUNTING(2));
    give(&options.params, "w", COUNTING(1));
    give(&options.params, "0", COUNTING(3));
    give(&options.params, "v0", COUNTING(4));
    give(&options.params, "unused", COUNTING(5));
    const char *text = "def @main(%v_param_1: Tensor[(?), float32], %w, %v0, %vw: float32) {\n"
                       "  (%v_param_1, %w, %v0, %vw)\n"
                       "}";
    cr_expect_eq(read_text(text)->main->parameters.count, 1);
    cr_expect_str_eq(outputs(text), "1 2; 1; 1 2 3 4; 1");
}

Test(inputs, a_weight_of_another_type_is_refused)
{
    give(&options.params, "w", COUNTING(2, 3));
    expect_contains(refusal("def @main(%w: Tensor[(2, 3), int8]) { %w }"),
                    "w is int8, but its weight is float32");
    expect_contains(refusal("def @main(%w: Tensor[(3, ?), float32]) { %w }"),
                    "(3, ?), but its weight has (2, 3)");
}

Test(inputs, sizes_of_one_name_are_one_variable)
{
    NodeList parameters = read_text(BATCHED)->main->parameters;
    cr_expect_eq(parameters.at[0]->type->shape.at[0], parameters.at[1]->type->shape.at[0]);
    cr_expect_neq(parameters.at[1]->type->shape.at[0], parameters.at[1]->type->shape.at[1]);
}

Test(inputs, a_pinned_shape_pins_its_names_everywhere)
{
    give(&options.shapes, "b", COUNTING(5, 7));
    expect_contains(printed(BATCHED), "%a: Tensor[(5, 2), float32], %b: Tensor[(5, 7), float32]");
    list_push(context, &options.sizes, (SizePin){"batch", 4});
    expect_contains(refusal(BATCHED), "batch is given as both 4 and 5");
}

Test(inputs, a_pinned_size_reaches_the_attributes)
{
    list_push(context, &options.sizes, (SizePin){"n", 2});
    expect_contains(printed("def @main(%x: Tensor[(n, 3), float32]) { reshape(%x, newshape=[3 * n]) }"),
                    "newshape=[6]");
}

Test(inputs, a_branch_that_a_pinned_size_rules_out_need_not_fit_it)
{
    const char *text = "def @main(%x: Tensor[(n), float32]) {\n"
                       "  if (ndarray_size(%x, dtype=\"int32\") == 4) { reshape(%x, newshape=[2, 2]) }\n"
                       "  else { reshape(%x, newshape=[1, -1]) }\n"
                       "}";
    cr_expect_str_eq(outputs(text), "1 2 3");
    list_push(context, &options.sizes, (SizePin){"n", 5});
    cr_expect_str_eq(outputs(text), "1 2 3 4 5");
}

Test(inputs, a_pin_that_fits_nothing_is_refused)
{
    give(&options.shapes, "c", COUNTING(1));
    expect_contains(refusal(BATCHED), "no input is named c; the inputs are a, b");
    list_push(context, &options.sizes, (SizePin){"length", 4});
    expect_contains(refusal(BATCHED), "no input has a size named length; the names are batch");
}
