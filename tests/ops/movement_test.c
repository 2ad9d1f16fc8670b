/* Operators that reshape, move, slice and pad. */
#include "tests/ops/example.h"

Test(movement, reshapes)
{
    static const Example examples[] = {
        {"reshape(%a, newshape=[0, -1])", {"float32[2,3,2]"}, {"float32[2,6] 0 1 2 3 4 5 6 7 8 9 10 11"}},
        {"reshape(%a, newshape=[-3, 0])", {"float32[2,3,2]"}, {"float32[6,2] 0 1 2 3 4 5 6 7 8 9 10 11"}},
        {"reshape(%a, newshape=[-4, 1, -1, -2])",
         {"float32[2,3,2]"},
         {"float32[1,2,3,2] 0 1 2 3 4 5 6 7 8 9 10 11"}},
        {"reshape(%a, newshape=[0, -1])", {"float32[0,3,2]"}, {"float32[0,6]"}},
        {"reshape(%a, newshape=[3, 0], allowzero=True)", {"float32[0,3]"}, {"float32[3,0]"}},
        {"contrib_reverse_reshape(%a, newshape=[-1, 0])", {"float32[2,1,3]"}, {"float32[2,3] 0 1 2 3 4 5"}},
        {"dyn.reshape(%a, %b)",
         {"float32[2,3,2]", "int64(2) 0 -1"},
         {"float32[2,6] 0 1 2 3 4 5 6 7 8 9 10 11"}},
        {"dyn.reshape(%a, %b)",
         {"float32[2,3,2]", "int64(2) -3 -2"},
         {"float32[6,2] 0 1 2 3 4 5 6 7 8 9 10 11"}},
        {"dyn.reshape(%a, shape_of(%b, dtype=\"int64\"))",
         {"float32[6]", "float32[3,2]"},
         {"float32[3,2] 0 1 2 3 4 5"}},
        {"reshape_like(%a, %b, lhs_begin=1, rhs_end=-1)",
         {"float32[1,6]", "float32[3,2,5]"},
         {"float32[1,3,2] 0 1 2 3 4 5"}},
        {"(squeeze(%a), squeeze(%a, axis=[-1, 0]), squeeze(%a, axis=[]))",
         {"float32(1,2,1,1)"},
         {"float32[2] 0 1", "float32[2,1] 0 1", "float32[1,2,1,1] 0 1"}},
        {"dyn.squeeze(%a, %b)", {"float32[1,2,1,3]", "int64(2) 2 0"}, {"float32[2,3] 0 1 2 3 4 5"}},
        {"(expand_dims(%a, axis=-1, num_newaxis=2), dyn.expand_dims(%a, %b))",
         {"float32[2,3]", "int32[] -2"},
         {"float32[2,3,1,1] 0 1 2 3 4 5", "float32[2,1,3] 0 1 2 3 4 5"}},
        {"nn.batch_flatten(%a)", {"float32[2,1,2]"}, {"float32[2,2] 0 1 2 3"}},
    };
    check_examples(examples, COUNT_OF(examples));
}

Test(movement, moves_elements)
{
    static const Example examples[] = {
        {"(transpose(%a, axes=None), transpose(%a, axes=[1, -1, 0]))",
         {"float32[2,3,2]"},
         {"float32[2,3,2] 0 6 2 8 4 10 1 7 3 9 5 11", "float32[3,2,2] 0 6 1 7 2 8 3 9 4 10 5 11"}},
        {"(tile(%a, reps=[2, 1, 2]), repeat(%a, repeats=2, axis=0), reverse(%a, axis=1))",
         {"float32[2,2]"},
         {"float32[2,2,4] 0 1 0 1 2 3 2 3 0 1 0 1 2 3 2 3", "float32[4,2] 0 1 0 1 2 3 2 3",
          "float32[2,2] 1 0 3 2"}},
        {"(dyn.tile(%a, %b), dyn.broadcast_to(%a, %b))",
         {"float32[2,1]", "int64(2) 2 3"},
         {"float32[4,3] 0 0 0 1 1 1 0 0 0 1 1 1", "float32[2,3] 0 0 0 1 1 1"}},
        {"concatenate((%a, %b, %c, %a, %c), axis=-1)",
         {"float32[2,2]", "float32[2,0]", "float32[2,1] 8 9"},
         {"float32[2,6] 0 1 8 0 1 8 2 3 9 2 3 9"}},
        {"stack((%a, %b, %a), axis=1)", {"float32[2]", "float32[2] 7 8"}, {"float32[2,3] 0 7 0 1 8 1"}},
        {"reverse_sequence(%a, %b)",
         {"float32[3,3]", "int32[3] 2 99 -4"},
         {"float32[3,3] 1 0 2 5 4 3 6 7 8"}},
        {"layout_transform(%a, src_layout=\"NCW\", dst_layout=\"NCW2c\")",
         {"float32[1,3,2]"},
         {"float32[1,2,2,2] 0 2 1 3 4 0 5 0"}},
        {"layout_transform(%a, src_layout=\"NCW2c\", dst_layout=\"NWC\")",
         {"float32(1,2,3,2)"},
         {"float32[1,3,4] 0 1 6 7 2 3 8 9 4 5 10 11"}},
        {"nn.depth_to_space(%a, block_size=2, mode=\"CRD\")",
         {"float32[1,8,1,2]"},
         {"float32[1,2,2,4] 0 2 1 3 4 6 5 7 8 10 9 11 12 14 13 15"}},
        {"nn.depth_to_space(%a, block_size=2, layout=\"NHWC\")",
         {"float32[1,1,2,8]"},
         {"float32[1,2,4,2] 0 1 2 3 8 9 10 11 4 5 6 7 12 13 14 15"}},
        {"nn.space_to_depth(%a, block_size=2, layout=\"NHWC\")",
         {"float32[1,2,4,2]"},
         {"float32[1,1,2,8] 0 1 2 3 8 9 10 11 4 5 6 7 12 13 14 15"}},
    };
    check_examples(examples, COUNT_OF(examples));
}

Test(movement, slices)
{
    static const Example examples[] = {
        {"strided_slice(%a, begin=[1], end=[9223372036854775807], strides=[2])",
         {"float32[6]"},
         {"float32[3] 1 3 5"}},
        {"strided_slice(%a, begin=[-2], end=[-9223372036854775808], strides=[-2])",
         {"float32[6]"},
         {"float32[3] 4 2 0"}},
        {"strided_slice(%a, begin=[9223372036854775807], end=[-9], strides=[-1])",
         {"float32[6]"},
         {"float32[6] 5 4 3 2 1 0"}},
        {"strided_slice(%a, begin=[4], end=[2], strides=[1])", {"float32[6]"}, {"float32[0]"}},
        {"strided_slice(%a, begin=[-99], end=[3], strides=[1])", {"float32[6]"}, {"float32[3] 0 1 2"}},
        {"strided_slice(%a, begin=[0], end=[5], strides=[9223372036854775807])",
         {"float32[6]"},
         {"float32[1] 0"}},
        {"dyn.strided_slice(%a, %b, %c, %d)",
         {"float32[3,4]", "int64(2) -1 1", "int64(2) -9223372036854775808 9223372036854775807",
          "int64(2) -2 2"},
         {"float32[2,2] 9 11 1 3"}},
        {"strided_slice(%a, begin=[-3, 1], end=[2, -1], strides=[1], slice_mode=\"size\", axes=[1, 0])",
         {"float32[3,4]"},
         {"float32[2,2] 5 6 9 10"}},
        {"slice_like(%a, %b, axes=[1])", {"float32[2,4]", "float32[5,2]"}, {"float32[2,2] 0 1 4 5"}},
        {"split(%a, indices_or_sections=[1, 1, 3], axis=1)",
         {"float32[2,4]"},
         {"float32[2,1] 0 4", "float32[2,0]", "float32[2,2] 1 2 5 6", "float32[2,1] 3 7"}},
        {"split(%a, indices_or_sections=2)", {"float32[4]"}, {"float32[2] 0 1", "float32[2] 2 3"}},
    };
    check_examples(examples, COUNT_OF(examples));
}

Test(movement, pads)
{
    static const Example examples[] = {
        {"nn.pad(%a, 9, pad_width=[[1, 0], [-1, 2]])",
         {"float32[2,3]"},
         {"float32[3,4] 9 9 9 9 1 2 9 9 4 5 9 9"}},
        {"nn.pad(%a, 9, pad_width=[[1, 1]])", {"float32[0]"}, {"float32[2] 9 9"}},
        {"nn.pad(%a, 0, pad_width=[[1, 0], [2, 1]], pad_mode=\"edge\")",
         {"float32[2,3]"},
         {"float32[3,6] 0 0 0 1 2 2 0 0 0 1 2 2 3 3 3 4 5 5"}},
        {"dyn.nn.pad(%a, %b, 0, pad_mode=\"edge\")",
         {"float32[3]", "int64(1,2) 7 5"},
         {"float32[15] 0 0 0 0 0 0 0 0 1 2 2 2 2 2 2"}},
        {"nn.pad(%a, 0, pad_width=[[1, 0], [2, 1]], pad_mode=\"reflect\")",
         {"float32[2,3]"},
         {"float32[3,6] 5 4 3 4 5 4 2 1 0 1 2 1 5 4 3 4 5 4"}},
        {"dyn.nn.pad(%a, %b, 0, pad_mode=\"reflect\")",
         {"float32[3]", "int64(1,2) 7 5"},
         {"float32[15] 1 2 1 0 1 2 1 0 1 2 1 0 1 2 1"}},
        {"nn.pad(%a, 0, pad_width=[[1, 0], [2, 1]], pad_mode=\"wrap\")",
         {"float32[2,3]"},
         {"float32[3,6] 4 5 3 4 5 3 1 2 0 1 2 0 4 5 3 4 5 3"}},
        {"dyn.nn.pad(%a, %b, 0, pad_mode=\"wrap\")",
         {"float32[3]", "int64(1,2) 7 5"},
         {"float32[15] 2 0 1 2 0 1 2 0 1 2 0 1 2 0 1"}},
        {"nn.mirror_pad(%a, pad_width=[[3, 0], [2, 3]])",
         {"float32[1,3]"},
         {"float32[4,8] 1 0 0 1 2 2 1 0 1 0 0 1 2 2 1 0 1 0 0 1 2 2 1 0 1 0 0 1 2 2 1 0"}},
        {"nn.mirror_pad(%a, pad_width=[[2, 2]], mode=\"REFLECT\")",
         {"float32[1] 4"},
         {"float32[5] 4 4 4 4 4"}},
        {"nn.dilate(%a, strides=[1, 3], dilation_value=9f)",
         {"float32[2,2]"},
         {"float32[2,4] 0 9 9 1 2 9 9 3"}},
        {"nn.space_to_batch_nd(%a, block_shape=[2], paddings=[[1, 0]], pad_value=9f)",
         {"float32[2,3]"},
         {"float32[4,2] 9 1 9 4 0 2 3 5"}},
        {"nn.batch_to_space_nd(%a, block_shape=[2], crops=[[1, 0]])",
         {"float32[4,2] 9 1 9 4 0 2 3 5"},
         {"float32[2,3] 0 1 2 3 4 5"}},
    };
    check_examples(examples, COUNT_OF(examples));
}

Test(movement, refuses_impossible_shapes)
{
    static const Example examples[] = {
        {"reshape(%a, newshape=[4, -1])", {"float32[6]"}, .error = "number of elements"},
        {"reshape(%a, newshape=[-1, -1])", {"float32[6]"}, .error = "more than once"},
        {"reshape(%a, newshape=[0, 0])", {"float32[6]"}, .error = "beyond the input's rank"},
        {"reshape(%a, newshape=[-4, 4, -1])", {"float32[6]"}, .error = "cannot split"},
        {"dyn.reshape(%a, %b)", {"float32[6]", "int64(2) -6 -1"}, .error = "neither a size nor a code"},
        {"dyn.squeeze(%a, %b)", {"float32[1,2]", "int64(1) 1"}, .error = "does not have size 1"},
        {"transpose(%a, axes=[0, 0])", {"float32[2,2]"}, .error = "twice"},
        {"concatenate((%a, %b))", {"float32[2,2]", "float32[2,3]"}, .error = "differ"},
        {"broadcast_to(%a, shape=[3])", {"float32[2]"}, .error = "does not broadcast"},
        {"layout_transform(%a, src_layout=\"NC\", dst_layout=\"N4\")",
         {"float32[2,2]"},
         .error = "is not a layout"},
        {"strided_slice(%a, begin=[0], end=[1], strides=[0])", {"float32[2]"}, .error = "a stride is 0"},
        {"split(%a, indices_or_sections=[3, 1])", {"float32[4]"}, .error = "must rise"},
        {"split(%a, indices_or_sections=3)", {"float32[4]"}, .error = "not a multiple of 3"},
        {"nn.pad(%a, 0, pad_width=[[-2, -1]])", {"float32[2]"}, .error = "cropped"},
        {"nn.pad(%a, 0, pad_width=[[1, 1]], pad_mode=\"edge\")", {"float32[0]"}, .error = "empty axis"},
    };
    check_examples(examples, COUNT_OF(examples));
}
