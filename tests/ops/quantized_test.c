/* The qnn.* operators. */
#include "tests/ops/example.h"

Test(quantized, converts)
{
    static const Example examples[] = {
        {"qnn.quantize(%a, 0.5f, 3, out_dtype=\"int8\")",
         {"float32[4] 0.25 -0.25 1000 -1000"},
         {"int8[4] 4 2 127 -128"}},
        {"qnn.quantize(%a, %b, %c, out_dtype=\"uint8\", axis=0)",
         {"float32[2,2]", "float32[2] 0.5 0.25", "int32[2] 1 250"},
         {"uint8[2,2] 1 3 255 255"}},
        {"qnn.dequantize(%a, %b, 2)", {"uint8[2,2]", "float32[2] 0.5 4"}, {"float32[2,2] -1 -4 0 4"}},
        {"qnn.requantize(%a, %b, 0, 1f, 1, out_dtype=\"int8\")",
         {"int32[5] -5 -1 1 5 999", "float32[] 0.5"},
         {"int8[5] -1 1 2 4 127"}},
        {"qnn.requantize(%a, 0.5f, 0, 1f, 1, out_dtype=\"int8\", rounding=\"TONEAREST\", "
         "compute_dtype=\"int64\")",
         {"int32[5] -5 -1 1 5 999"},
         {"int8[5] -2 0 2 4 127"}},
        {"qnn.requantize(%a, 0.5f, 0, 1f, 1, out_dtype=\"int8\", rounding=\"TONEAREST\", "
         "compute_dtype=\"float32\")",
         {"int32[5] -5 -1 1 5 999"},
         {"int8[5] -2 0 2 4 127"}},
        {"qnn.requantize(%a, %b, 1, 1f, 0, out_dtype=\"int32\")",
         {"int32[3] 2000000001 11 101", "float32[3] 1e-30 3000 0.3"},
         {"int32[3] 0 30000 30"}},
    };
    check_examples(examples, COUNT_OF(examples));
}

Test(quantized, contracts)
{
    static const Example examples[] = {
        {"qnn.dense(%a, %b, 3, %c, 1f, 1f, out_dtype=\"int32\")",
         {"uint8[2,3]", "int8[2,3]", "int32[2] 1 -100"},
         {"int32[2,2] 2 -622 2 314"}},
        {"qnn.batch_matmul(%a, %a, 1, 2, 1f, 1f, transpose_b=True, out_dtype=\"int32\")",
         {"int8[1,2,2]"},
         {"int32[1,2,2] 2 0 -4 2"}},
        {"qnn.conv2d(%a, %b, 5, %c, 1f, 1f, padding=[0, 1], out_dtype=\"int32\")",
         {"uint8[1,1,1,3]", "uint8[2,1,1,2]", "int32[2] 1 7"},
         {"int32[1,2,1,4] 0 5 4 3 20 41 32 15"}},
        {"qnn.conv2d_transpose(%a, %b, 5, 1, 1f, 1f, strides=[1, 2], out_dtype=\"int32\")",
         {"int8[1,2,1,2]", "int8[2,1,1,3]"},
         {"int32[1,1,1,5] -1 -9 -17 -6 -12"}},
    };
    check_examples(examples, COUNT_OF(examples));
}

Test(quantized, computes_on_real_values)
{
    static const Example examples[] = {
        {"qnn.add(%a, %b, 0.5f, 1, 1f, -2, 0.25f, 3)",
         {"int8[1,4] -7 1 9 121", "int8[1,1] 4"},
         {"int8[1,4] 11 27 43 127"}},
        {"qnn.subtract(%a, %b, 0.5f, 1, 1f, -2, 0.25f, 3)",
         {"int8[1,4] -7 1 9 121", "int8[1,1] 4"},
         {"int8[1,4] -37 -21 -5 127"}},
        {"qnn.mul(%a, %b, 0.5f, 1, 1f, -2, 0.25f, 3)",
         {"int8[1,4] -7 1 9 121", "int8[1,1] 4"},
         {"int8[1,4] -93 3 99 127"}},
        {"qnn.concatenate((%a, %b), (0.5f, 1f), (1, -2), 0.5f, 1, axis=1)",
         {"int8[1,4] -7 1 9 121", "int8[1,1] 4"},
         {"int8[1,5] -7 1 9 121 13"}},
        {"qnn.sigmoid(%a, 0.125f, 1, 0.015625f, -5)", {"int8[1,4] -7 1 9 12"}, {"int8[1,4] 12 27 42 46"}},
        {"qnn.hardswish(%a, 0.125f, 1, 0.015625f, -5)", {"int8[1,4] -7 1 9 12"}, {"int8[1,4] -26 -5 38 59"}},
        {"qnn.leaky_relu(%a, 0.125f, 1, 0.015625f, -5, alpha=0.5f)",
         {"int8[1,4] -7 1 9 12"},
         {"int8[1,4] -37 -5 59 83"}},
        {"qnn.softmax(%a, 0.125f, 1, 0.015625f, -5)", {"int8[1,4] -7 1 9 12"}, {"int8[1,4] -2 3 17 26"}},
        {"qnn.avg_pool2d(%a, 1f, 1, 0.5f, 0, pool_size=[1, 2])", {"int8[1,1,1,3]"}, {"int8[1,1,1,2] -1 1"}},
    };
    check_examples(examples, COUNT_OF(examples));
}

Test(quantized, refuses_bad_parameters)
{
    static const Example examples[] = {
        {"qnn.quantize(%a, 1f, 0, out_dtype=\"float32\")", {"float32[2]"}, .error = "not a quantized type"},
        {"qnn.dequantize(%a, %b, 0)", {"int8[2]", "float32[3]"}, .error = "does not broadcast"},
        {"qnn.dequantize(%a, 1f, 0f)", {"int8[2]"}, .error = "integer"},
        {"qnn.concatenate((%a, %a), (1f,), (0, 0), 1f, 0)",
         {"int8[2]"},
         .error = "one scale and one zero point"},
    };
    check_examples(examples, COUNT_OF(examples));
}
