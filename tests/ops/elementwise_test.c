/* Elementwise operators, and those that make tensors. */
#include "tests/ops/example.h"

Test(elementwise, computes_unary_functions)
{
    static const Example examples[] = {
        {"(round(%a), ingot.round_even(%a), trunc(%a), sign(%a))",
         {"float32[5] -2.5 -0.5 0 1.5 2.5"},
         {"float32[5] -3 -1 0 2 3", "float32[5] -2 0 0 2 2", "float32[5] -2 0 0 1 2",
          "float32[5] -1 -1 0 1 1"}},
        {"(ingot.gelu(%a), ingot.expm1(%a), nn.leaky_relu(%a))",
         {"float32[5] -2.5 -0.5 0 1.5 2.5"},
         {"float32[5] -0.0155242 -0.154269 0 1.39979 2.48448",
          "float32[5] -0.917915 -0.393469 0 3.48169 11.1825", "float32[5] -0.625 -0.125 0 1.5 2.5"}},
        {"(floor(log2(%a)), floor(log10(%a)), rsqrt(%a), ingot.log1p(%a))",
         {"float32[3] 8 1000 8192"},
         {"float32[3] 3 9 13", "float32[3] 0 3 3", "float32[3] 0.353553 0.0316228 0.0110485",
          "float32[3] 2.19722 6.90875 9.01103"}},
        {"(isnan(%a), isinf(%a), isfinite(%a), cast(%a, dtype=\"bool\"))",
         {"float32[3] 0 -inf 2"},
         {"bool[3] 0 0 0", "bool[3] 0 1 0", "bool[3] 1 0 1", "bool[3] 0 1 1"}},
        {"(nn.relu(%a), floor(%a), isfinite(%a), clip(%a, a_min=-1e30f, a_max=3f))",
         {"int8[2] -128 5"},
         {"int8[2] 0 5", "int8[2] -128 5", "bool[2] 1 1", "int8[2] -128 3"}},
        {"reinterpret(%a, dtype=\"int32\")", {"float32[2] 1 -2"}, {"int32[2] 1065353216 -1073741824"}},
        {"(sqrt(%a), cast(%a, dtype=\"float32\"), add(%a, %a))",
         {"float16[2] 4 2.25"},
         {"float16[2] 2 1.5", "float32[2] 4 2.25", "float16[2] 8 4.5"}},
        {"%0 = nn.dropout(%a); %0.0", {"float32[3]"}, {"float32[3] 0 1 2"}},
    };
    check_examples(examples, COUNT_OF(examples));
}

Test(elementwise, broadcasts_binary_operators)
{
    static const Example examples[] = {
        {"subtract(%a, %b)",
         {"float32[2,1,2]", "float32[3,1]"},
         {"float32[2,3,2] 0 1 -1 0 -2 -1 2 3 1 2 0 1"}},
        {"multiply(%a, %b)", {"float32[0,3]", "float32[1,3]"}, {"float32[0,3]"}},
        {"(divide(%a, %b), mod(%a, %b), floor_divide(%a, %b), floor_mod(%a, %b))",
         {"int32[4] 7 -7 7 -7", "int32[4] 2 2 -2 -2"},
         {"int32[4] 3 -3 -3 3", "int32[4] 1 -1 1 -1", "int32[4] 3 -4 -4 3", "int32[4] 1 1 -1 -1"}},
        {"(trunc_divide(%a, %b), floor_mod(%a, %b))",
         {"float32[2] 7 -7", "float32[2] 2 2"},
         {"float32[2] 3 -3", "float32[2] 1 1"}},
        {"(greater(%a, %b), greater_equal(%a, %b), maximum(%a, %b))",
         {"float32[3] 1 2 nan", "float32[3] 1 1 1"},
         {"bool[3] 0 1 0", "bool[3] 1 1 0", "float32[3] 1 2 nan"}},
        {"(multiply(%a, %b), logical_xor(%a, %b))",
         {"bool[3] 0 1 1", "bool[3] 1 0 1"},
         {"bool[3] 0 0 1", "bool[3] 1 1 0"}},
        {"where(%a, %b, %c)", {"bool[2,1] 1 0", "float32[3]", "float32[] 9"}, {"float32[2,3] 0 1 2 9 9 9"}},
        {"(nn.bias_add(%a, %b, axis=0), nn.prelu(negative(%a), %b, axis=-2))",
         {"float32[2,3]", "float32[2] 2 3"},
         {"float32[2,3] 2 3 4 6 7 8", "float32[2,3] 0 -2 -4 -9 -12 -15"}},
        {"(trilu(%a, %b), trilu(%a, %b, upper=False))",
         {"float32[2,3]", "int32[] 1"},
         {"float32[2,3] 0 1 2 0 0 5", "float32[2,3] 0 1 0 3 4 5"}},
    };
    check_examples(examples, COUNT_OF(examples));
}

Test(elementwise, makes_tensors)
{
    static const Example examples[] = {
        {"(zeros_like(%a), full_like(%a, 2), ones(shape=[2], dtype=\"int8\"))",
         {"float32[2]"},
         {"float32[2] 0 0", "float32[2] 2 2", "int8[2] 1 1"}},
        {"(dyn.full(1.5f, %a), dyn.zeros(%a, dtype=\"int32\"), dyn.ones(%a, dtype=\"bool\"))",
         {"int64(2) 1 2"},
         {"float32[1,2] 1.5 1.5", "int32[1,2] 0 0", "bool[1,2] 1 1"}},
        {"(shape_of(%a, dtype=\"int64\"), ndarray_size(%a, dtype=\"int32\"))",
         {"float32[2,3,4]"},
         {"int64[3] 2 3 4", "int32[] 24"}},
        {"ingot.sizes(values=[1, 2, 3, 4, 5, 6], shape=[2, 3], dtype=\"int32\")",
         {0},
         {"int32[2,3] 1 2 3 4 5 6"}},
        {"arange(%a, %b, %c, dtype=\"int32\")",
         {"int32[] 7", "int32[] -1", "int32[] -3"},
         {"int32[3] 7 4 1"}},
        {"arange(%a, %b, %c, dtype=\"float32\")",
         {"float32[] 1", "float32[] 0", "float32[] 0.5"},
         {"float32[0]"}},
        {"one_hot(%a, 1f, -1f, depth=3, axis=0, dtype=\"float32\")",
         {"int32[3] 2 -1 0"},
         {"float32[3,3] -1 -1 1 -1 -1 -1 1 -1 -1"}},
        {"meshgrid((%a, %b), indexing=\"xy\")",
         {"float32[3]", "float32[2] 5 6"},
         {"float32[2,3] 0 1 2 0 1 2", "float32[2,3] 5 5 5 6 6 6"}},
    };
    check_examples(examples, COUNT_OF(examples));
}

Test(elementwise, passes_values_through_barriers)
{
    static const Example examples[] = {
        {"%0 = annotation.stop_fusion((%a, %a)); device_copy(on_device(%0.1, device_type=1))",
         {"float32[2]"},
         {"float32[2] 0 1"}},
        {"ingot.require(%a, message=\"too long\")", {"bool[] 1"}, {"bool[] 1"}},
        {"ingot.require(%a, message=\"too long\")", {"bool[] 0"}, .error = "too long"},
    };
    check_examples(examples, COUNT_OF(examples));
}

Test(elementwise, refuses_bad_operands)
{
    static const Example examples[] = {
        {"add(%a, %b)", {"float32[2]", "int32[2]"}, .error = "differ in type"},
        {"add(%a, %b)", {"float32[2]", "float32[3]"}, .error = "do not broadcast"},
        {"exp(%a)", {"int32[2]"}, .error = "floating-point"},
        {"left_shift(%a, %a)", {"float32[2]"}, .error = "integer"},
        {"reinterpret(%a, dtype=\"int8\")", {"float32[2]"}, .error = "differ in size"},
        {"nn.bias_add(%a, %b)", {"float32[2,3]", "float32[2]"}, .error = "its vector"},
        {"arange(%a, %a, %a, dtype=\"int32\")", {"int32[] 0"}, .error = "the step is 0"},
        {"dyn.zeros(%a, dtype=\"int32\")", {"int64(1) -1"}, .error = "negative"},
    };
    check_examples(examples, COUNT_OF(examples));
}
