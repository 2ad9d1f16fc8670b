/* Resizing and sampling. */
#include "tests/ops/example.h"

Test(image, resizes)
{
    static const Example examples[] = {
        {"image.resize2d(%a, size=[3, 4])",
         {"float32[1,1,2,3] 1 4 2 8 -3 5"},
         {"float32[1,1,3,4] 1 2.875 3.25 2 4.5 2 1.625 3.5 8 1.125 1.19209e-07 5"}},
        {"image.resize2d(%a, size=[1, 5], coordinate_transformation_mode=\"align_corners\")",
         {"float32[1,1,2,3] 1 4 2 8 -3 5"},
         {"float32[1,1,1,5] 1 2.5 4 3 2"}},
        {"image.resize2d(%a, size=[2, 5], method=\"cubic\", cubic_alpha=-0.75f)",
         {"float32[1,1,2,3] 1 4 2 8 -3 5"},
         {"float32[1,1,2,5] 0.712 2.308 4 2.992 1.808 9.056 3.156 -3 1.104 5.768"}},
        {"image.resize2d(%a, size=[2, 5], method=\"cubic\", cubic_exclude=1)",
         {"float32[1,1,2,3] 1 4 2 8 -3 5"},
         {"float32[1,1,2,5] 0.773585 2.14179 4 2.83582 1.84906 8.83019 3.78358 -3 1.70149 5.60377"}},
        {"dyn.image.resize2d(%a, %b, %c, method=\"nearest_neighbor\", layout=\"NHWC\")",
         {"float32[1,2,3,1]", "int64(2) 3 5", "float32(4) 0 0 0 0"},
         {"float32[1,3,5,1] 0 0 1 2 2 3 3 4 5 5 3 3 4 5 5"}},
        {"image.resize1d(%a, size=[6], method=\"nearest_neighbor\", "
         "coordinate_transformation_mode=\"asymmetric\", rounding_method=\"round_prefer_floor\")",
         {"int32[1,1,3]"},
         {"int32[1,1,6] 0 0 1 1 2 2"}},
        {"image.resize1d(%a, size=[6], method=\"nearest_neighbor\", "
         "coordinate_transformation_mode=\"asymmetric\", rounding_method=\"round_prefer_ceil\")",
         {"int32[1,1,3]"},
         {"int32[1,1,6] 0 1 1 2 2 2"}},
        {"image.resize1d(%a, size=[6], method=\"nearest_neighbor\", "
         "coordinate_transformation_mode=\"asymmetric\", rounding_method=\"floor\")",
         {"int32[1,1,3]"},
         {"int32[1,1,6] 0 0 1 1 2 2"}},
        {"image.resize1d(%a, size=[6], method=\"nearest_neighbor\", "
         "coordinate_transformation_mode=\"asymmetric\", rounding_method=\"ceil\")",
         {"int32[1,1,3]"},
         {"int32[1,1,6] 0 1 1 2 2 2"}},
        {"dyn.image.resize2d(%a, %b, %c)",
         {"float32[1,1,2,3] 1 4 2 8 -3 5", "float32(2) 2.5 4.9", "float32(4) 0 0 0 0"},
         {"float32[1,1,2,4] 1 2.875 3.25 2 8 1.125 0 5"}},
        {"image.resize3d(%a, size=[3, 1, 2])", {"float32[1,1,2,2,2]"}, {"float32[1,1,3,1,2] 1 2 3 4 5 6"}},
        {"image.resize1d(%a, size=[3], roi=[0.5f, 1.25f], "
         "coordinate_transformation_mode=\"tf_crop_and_resize\", extrapolation_value=-1f)",
         {"float32[1,1,5]"},
         {"float32[1,1,3] 2 3.5 -1"}},
        {"ingot.resize(%a, axes=[0], size=[4], scales=[0.6f])",
         {"float32[7] 1 4 2 8 -3 5 0"},
         {"float32[4] 2 2 0.666668 3.33333"}},
        {"ingot.resize(%a, axes=[0], size=[3], antialias=True, cubic_exclude=1)",
         {"float32[7] 1 4 2 8 -3 5 0"},
         {"float32[3] 2.5 3.58824 1.5"}},
        {"ingot.resize(%a, axes=[1], size=[0])", {"float32[2,0]"}, {"float32[2,0]"}},
        {"nn.upsampling(%a, scale_h=1f, scale_w=2f)",
         {"float32[1,1,2,3] 1 4 2 8 -3 5"},
         {"float32[1,1,2,6] 1 1 4 4 2 2 8 8 -3 -3 5 5"}},
        {"dyn.nn.upsampling(%a, %b, %b, method=\"bilinear\", align_corners=True)",
         {"float32[1,1,2,3] 1 4 2 8 -3 5", "float32[] 1.5"},
         {"float32[1,1,3,5] 1 2.5 4 3 2 4.5 2.5 0.5 2 3.5 8 2.5 -3 1 5"}},
    };
    check_examples(examples, COUNT_OF(examples));
}

Test(image, samples_grids)
{
    static const Example examples[] = {
        {"image.grid_sample(%a, %b, method=\"bilinear\", padding_mode=\"zeros\", align_corners=True)",
         {"float32[1,1,2,3] 1 4 2 8 -3 5", "float32[1,2,1,4] -1.4 -0.3 0.6 2.3 0.2 -0.9 1.2 -1.7"},
         {"float32[1,1,1,4] 3.12 2.96 1.62 0"}},
        {"image.grid_sample(%a, %b, method=\"bilinear\", padding_mode=\"reflection\", align_corners=False)",
         {"float32[1,1,2,3] 1 4 2 8 -3 5", "float32[1,2,1,4] -1.4 -0.3 0.6 2.3 0.2 -0.9 1.2 -1.7"},
         {"float32[1,1,1,4] 5.22 2.65 4.2 2.51"}},
        {"image.grid_sample(%a, %b, method=\"nearest\", padding_mode=\"border\", align_corners=False)",
         {"float32[1,1,2,3] 1 4 2 8 -3 5", "float32[1,2,1,4] -1.4 -0.3 0.6 2.3 0.2 -0.9 1.2 -1.7"},
         {"float32[1,1,1,4] 8 4 5 2"}},
        {"image.grid_sample(%a, %b, method=\"nearest\", padding_mode=\"zeros\", align_corners=True)",
         {"float32[1,1,2,3] 1 4 2 8 -3 5", "float32[1,2,1,4] -1.4 -0.3 0.6 2.3 0.2 -0.9 1.2 -1.7"},
         {"float32[1,1,1,4] 8 4 5 0"}},
        {"image.grid_sample(%a, %b, method=\"bicubic\", padding_mode=\"zeros\", align_corners=False)",
         {"float32[1,1,2,3] 1 4 2 8 -3 5", "float32[1,2,1,4] -1.4 -0.3 0.6 2.3 0.2 -0.9 1.2 -1.7"},
         {"float32[1,1,1,4] -0.423806 1.94131 1.38316 0"}},
        {"image.grid_sample(%a, %b, method=\"bicubic\", padding_mode=\"reflection\", align_corners=True)",
         {"float32[1,1,2,3] 1 4 2 8 -3 5", "float32[1,2,1,4] -1.4 -0.3 0.6 2.3 0.2 -0.9 1.2 -1.7"},
         {"float32[1,1,1,4] 3.51328 3.21612 1.99062 2.24576"}},
        {"image.grid_sample(%a, %b, layout=\"NCDHW\")",
         {"float32[1,2,2,2,2]", "float32[1,3,1,1,1] 0.5 -0.25 0"},
         {"float32[1,2,1,1,1] 3.5 11.5"}},
    };
    check_examples(examples, COUNT_OF(examples));
}

Test(image, refuses_bad_attributes)
{
    static const Example examples[] = {
        {"image.resize2d(%a, size=[2])", {"float32[1,1,2,3] 1 4 2 8 -3 5"}, .error = "each of 2 axes"},
        {"image.resize2d(%a, size=[2, 2], method=\"area\")",
         {"float32[1,1,2,3] 1 4 2 8 -3 5"},
         .error = "method is \"area\""},
        {"image.resize1d(%a, size=[2])", {"float32[1,1,0]"}, .error = "empty axis"},
        {"nn.upsampling(%a, scale_h=-1f, scale_w=1f)",
         {"float32[1,1,2,3] 1 4 2 8 -3 5"},
         .error = "scale_h must be above 0"},
        {"image.grid_sample(%a, %a)", {"float32[1,1,2,3] 1 4 2 8 -3 5"}, .error = "coordinates"},
    };
    check_examples(examples, COUNT_OF(examples));
}
