/* Matrix products, convolutions and pools. */
#include "tests/ops/example.h"

Test(product, multiplies_matrices)
{
    static const Example examples[] = {
        {"nn.dense(%a, %b, units=2)", {"float32[2,1,3]", "float32[2,3]"}, {"float32[2,1,2] 5 14 14 50"}},
        {"nn.dense(%a, %b)", {"float32[2,0]", "float32[1,0]"}, {"float32[2,1] 0 0"}},
        {"nn.dense(%a, %b, out_dtype=\"int32\")",
         {"int8[1,2] 100 -100", "uint8[1,2] 200 3"},
         {"int32[1,1] 19700"}},
        {"(nn.dense(%a, %a), nn.dense(%a, %a, out_dtype=\"float32\"))",
         {"float16[2,2]"},
         {"float16[2,2] 1 3 3 13", "float32[2,2] 1 3 3 13"}},
        {"nn.matmul(%a, %b, transpose_a=True)",
         {"float32[3,2]", "float32[3,2]"},
         {"float32[2,2] 20 26 26 35"}},
        {"nn.batch_matmul(%a, %b, transpose_b=True)",
         {"float32[1,2,3]", "float32[2,2,3]"},
         {"float32[2,2,2] 5 14 14 50 23 32 86 122"}},
        {"ingot.matmul(%a, %b)",
         {"float32[2,1,1,3]", "float32[2,3,2]"},
         {"float32[2,2,1,2] 10 13 28 31 28 40 100 112"}},
        {"(ingot.matmul(%a, %b), ingot.matmul(%b, %a), ingot.matmul(%a, %a))",
         {"float32[2]", "float32[2,2,2]"},
         {"float32[2,2] 2 3 6 7", "float32[2,2] 1 3 5 7", "float32[] 1"}},
        {"ingot.attention(%a, %b, %b, %c, scale=0.125f)",
         {"float32[1,2,2,2]", "float32[1,1,3,2]", "float32[3] 0 -1 -inf"},
         {"float32[1,2,2,2] 0.641643 1.64164 1.12435 2.12435 1.5546 2.5546 1.8093 2.8093"}},
        {"dft(%a, %b)",
         {"float32[1,3] 1 2 4", "float32[1,3] 0 1 -3"},
         {"float32[1,3] 7 1.4641 -5.4641", "float32[1,3] -2 2.73205 -0.732051"}},
    };
    check_examples(examples, COUNT_OF(examples));
}

Test(product, follows_einsum_equations)
{
    static const Example examples[] = {
        {"einsum((%a,), equation=\"ii\")", {"float32[3,3]"}, {"float32[] 12"}},
        {"einsum((%a,), equation=\"bii->ib\")", {"float32[2,2,2]"}, {"float32[2,2] 0 4 3 7"}},
        {"einsum((%a, %b), equation=\"i,j\")", {"float32[2]", "float32[3]"}, {"float32[2,3] 0 0 0 0 1 2"}},
        {"einsum((%a, %b), equation=\"...ij,jk->k...i\")",
         {"float32[2,2,3]", "float32[3,2]"},
         {"float32[2,2,2] 10 28 46 64 13 40 67 94"}},
        {"einsum((%a, %b), equation=\"abc,cbd->d\")",
         {"float32[2,2,3]", "float32[3,2,2]"},
         {"float32[2] 380 446"}},
        {"einsum((%a, %b, %c), equation=\"ij,jk,ki->i\")",
         {"float32[2,3]", "float32[3,2]", "float32[2,2]"},
         {"float32[2] 26 148"}},
        {"einsum((%a, %b), equation=\"bi,bi->b\")", {"float32[1,3]", "float32[2,3]"}, {"float32[2] 5 14"}},
    };
    check_examples(examples, COUNT_OF(examples));
}

Test(product, convolves)
{
    static const Example examples[] = {
        {"nn.conv1d(%a, %b, strides=[2], padding=[2, 1], dilation=[2])",
         {"float32[1,2,5]", "float32[2,2,2]"},
         {"float32[1,2,3] 15 33 45 35 89 133"}},
        {"nn.conv1d(%a, %b, data_layout=\"NWC\", kernel_layout=\"WIO\", out_layout=\"NCW\")",
         {"float32[1,3,2]", "float32[2,2,3]"},
         {"float32[1,3,2] 42 78 48 92 54 106"}},
        {"nn.conv2d(%a, %b, groups=2, padding=[1, 0, 0, 0])",
         {"float32[1,4,2,3]", "float32[2,2,2,2]"},
         {"float32[1,2,2,2] 88 106 202 230 800 850 1626 1718"}},
        {"nn.conv2d(%a, %b, data_layout=\"NHWC\", kernel_layout=\"OHWI\")",
         {"float32[1,2,3,2]", "float32[3,2,2,2]"},
         {"float32[1,1,2,3] 184 472 760 240 656 1072"}},
        {"nn.conv2d(%a, %b, groups=2, channels=6, data_layout=\"NHWC\", kernel_layout=\"HWOI\")",
         {"float32[1,2,3,2]", "float32(2,2,2,3)"},
         {"float32[1,1,2,6] 228 244 260 324 344 364 300 324 348 420 448 476"}},
        {"nn.conv2d(%a, %b, data_layout=\"NCHW2c\", kernel_layout=\"OIHW2i2o\")",
         {"float32(1,2,1,2,2)", "float32(1,2,1,1,2,2)"},
         {"float32[1,1,1,2,2] 48 58 72 90"}},
        {"nn.conv2d(%a, %b)", {"float32[0,1,3,3]", "float32[2,1,2,2]"}, {"float32[0,2,2,2]"}},
        {"nn.conv3d(%a, %b, data_layout=\"NDHWC\", kernel_layout=\"DHWIO\")",
         {"float32[1,3,2,2,1]", "float32[2,2,1,1,2]"},
         {"float32[1,2,1,2,2] 56 68 68 84 104 132 116 148"}},
        {"nn.conv1d_transpose(%a, %b, strides=[2], padding=[1, 1], output_padding=[1], dilation=[2], "
         "groups=2)",
         {"float32[1,4,2]", "float32[4,2,2]"},
         {"float32[1,4,4] 0 22 0 16 0 34 0 24 0 238 0 136 0 282 0 160"}},
        {"nn.conv2d_transpose(%a, %b, strides=[1, 2], data_layout=\"NHWC\", kernel_layout=\"HWOI\")",
         {"float32[1,1,2,2]", "float32[2,2,1,2]"},
         {"float32[1,2,4,1] 1 3 3 13 5 7 23 33"}},
    };
    check_examples(examples, COUNT_OF(examples));
}

Test(product, pools)
{
    static const Example examples[] = {
        {"nn.max_pool2d(negative(%a), pool_size=[2, 2], strides=[2, 2], padding=[1, 1], layout=\"NHWC\")",
         {"float32[1,3,3,2]"},
         {"float32[1,2,2,2] 0 -1 -2 -3 -6 -7 -8 -9"}},
        {"nn.max_pool1d(%a, pool_size=[2], strides=[3], padding=[0, 1], ceil_mode=True)",
         {"int8[1,1,3]"},
         {"int8[1,1,2] 1 -128"}},
        {"nn.max_pool1d(%a, pool_size=[2], strides=[3], padding=[0, 1], ceil_mode=True, start_inside=True)",
         {"float32[1,1,3]"},
         {"float32[1,1,1] 1"}},
        {"nn.avg_pool1d(%a, pool_size=[3], strides=[2], padding=[1], ceil_mode=True, "
         "count_include_pad=False)",
         {"float32[1,1,6] 4 1 2 3 9 5"},
         {"float32[1,1,4] 2.5 2 5.66667 5"}},
        {"nn.avg_pool1d(%a, pool_size=[3], strides=[2], padding=[1], ceil_mode=True, count_include_pad=True)",
         {"float32[1,1,6] 4 1 2 3 9 5"},
         {"float32[1,1,4] 1.66667 2 5.66667 2.5"}},
        {"nn.avg_pool1d(%a, pool_size=[2], dilation=[3], padding=[2, 1])",
         {"float32[1,1,4] 4 1 2 8"},
         {"float32[1,1,4] 1 2 6 1"}},
        {"nn.avg_pool2d(%a, pool_size=[1, 2])", {"int8[1,1,1,3] 127 126 -127"}, {"int8[1,1,1,2] 126 0"}},
        {"nn.avg_pool3d(%a, pool_size=[2, 1, 2], layout=\"NDHWC\")",
         {"float32[1,2,2,3,1]"},
         {"float32[1,1,2,2,1] 3.5 4.5 6.5 7.5"}},
        {"(nn.global_avg_pool2d(%a, layout=\"NHWC\"), nn.global_max_pool2d(%a))",
         {"float32[1,2,3,2]"},
         {"float32[1,1,1,2] 5 6", "float32[1,2,1,1] 5 11"}},
        {"(nn.adaptive_avg_pool2d(%a, output_size=[2, 3]), nn.adaptive_max_pool2d(%a, output_size=[2]))",
         {"float32[1,1,3,5]"},
         {"float32[1,1,2,3] 3 4.5 6 8 9.5 11", "float32[1,1,2,2] 7 9 12 14"}},
    };
    check_examples(examples, COUNT_OF(examples));
}

Test(product, refuses_bad_geometry)
{
    static const Example examples[] = {
        {"nn.dense(%a, %b)", {"float32[2,3]", "float32[2,2]"}, .error = "summed over"},
        {"nn.dense(%a, %a, units=5)", {"float32[2,3]"}, .error = "units"},
        {"einsum((%a,), equation=\"ij->k\")", {"float32[2,2]"}, .error = "no operand has"},
        {"einsum((%a, %a), equation=\"ij\")", {"float32[2,2]"}, .error = "number of operands"},
        {"einsum((%a,), equation=\"i.j\")", {"float32[2,2]"}, .error = "malformed"},
        {"nn.conv1d(%a, %b)", {"float32[1,2,3]", "float32[1,3,1]"}, .error = "input channels"},
        {"nn.conv1d(%a, %b)", {"float32[1,1,2]", "float32[1,1,5]"}, .error = "window is larger"},
        {"nn.conv1d(%a, %a, strides=[0])", {"float32[1,1,2]"}, .error = "strides is 0"},
        {"nn.conv1d(%a, %a, data_layout=\"NCH\")", {"float32[1,1,2]"}, .error = "same axes"},
        {"nn.max_pool1d(%a, pool_size=[1], padding=[0, 0, 0])",
         {"float32[1,1,2]"},
         .error = "padding has 3 entries"},
    };
    check_examples(examples, COUNT_OF(examples));
}
