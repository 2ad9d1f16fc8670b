/* The operators that were added for ONNX. */
#include "tests/ops/example.h"

Test(onnx_support, rounds_halves_to_even)
{
    static const Example examples[] = {
        {"qnn.quantize(%a, 0.5f, 3, out_dtype=\"int8\", rounding=\"TOEVEN\")",
         {"float32[3] 0.25 -0.25 0.75"},
         {"int8[3] 3 3 5"}},
        {"qnn.requantize(%a, 0.5f, 0, 1f, 1, out_dtype=\"int8\", rounding=\"TOEVEN\", "
         "compute_dtype=\"float32\")",
         {"int32[4] -5 -1 3 5"},
         {"int8[4] -1 1 3 3"}},
        {"qnn.requantize(%a, 0.5f, 0, 1f, 1, rounding=\"TOEVEN\")", {"int32[1]"}, .error = "floating-point"},
    };
    check_examples(examples, COUNT_OF(examples));
}

Test(onnx_support, multiplies_integers_less_their_zero_points)
{
    static const Example examples[] = {
        {"ingot.integer_matmul(%a, %b, 1, %c)",
         {"uint8[1,2] 255 0", "int8[2,2]", "int8[2] -128 1"},
         {"int32[1,2] 32382 -2"}},
    };
    check_examples(examples, COUNT_OF(examples));
}

Test(onnx_support, runs_recurrent_layers)
{
    static const Example examples[] = {
        {"ingot.recurrent(%a, %b, %c, cell=\"tanh\", reversed=True)",
         {"float32[2,1,1]", "float32[1,1] 0.5", "float32[1,1] -1"},
         {"float32[2,1,1] 0.2270326 0.4621172"}},
        {"ingot.recurrent(%a, %b, %c, cell=\"gru\")",
         {"float32[2,1,1]", "float32[1,1]", "float32[1,1]"},
         .error = "the gates' widths"},
    };
    check_examples(examples, COUNT_OF(examples));
}

Test(onnx_support, cuts_frames)
{
    static const Example examples[] = {
        {"ingot.frames(%a, axis=0, length=3, step=2)", {"int32[6]"}, {"int32[2,3] 0 1 2 2 3 4"}},
        {"ingot.frames(%a, axis=0, length=3, step=2)", {"int32[2]"}, .error = "a frame must have"},
        {"ingot.frames(%a, axis=0, length=1, step=0)", {"int32[2]"}, .error = "the step must be positive"},
    };
    check_examples(examples, COUNT_OF(examples));
}

Test(onnx_support, draws_the_numbers_of_split_mix)
{
    static const Example examples[] = {
        {"ingot.random(shape=[3], seed=0)", .outputs = {"float32[3] 0.8833108 0.431528 0.0264338"}},
    };
    check_examples(examples, COUNT_OF(examples));
}

Test(onnx_support, chooses_boxes_by_score)
{
    static const char boxes[] = "float32[1,3,4] 0 0 2 2 0 0 2 3 5 5 6 6";
    static const Example examples[] = {
        {"ingot.choose_boxes(%a, %b, 0.5f, limit=3)",
         {boxes, "float32[1,1,3] 2 3 1"},
         {"int64[1,1,3] 1 2 -1"}},
        {"ingot.choose_boxes(%a, %b, 0.7f, 1f, limit=9)",
         {boxes, "float32[1,1,3] 2 3 1"},
         {"int64[1,1,3] 1 0 -1"}},
    };
    check_examples(examples, COUNT_OF(examples));
}
