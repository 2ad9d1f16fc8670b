/* Operators with subscripts in tensors, and those that scan, sort and compact. */
#include "tests/ops/example.h"

Test(indexing, gathers)
{
    static const Example examples[] = {
        {"(take(%a, %b), take(%a, %b, mode=\"wrap\"), take(%a, %b, mode=\"fast\"))",
         {"float32[2,3]", "int64[3] -1 7 9223372036854775807"},
         {"float32[3] 0 5 5", "float32[3] 5 1 1", "float32[3] 5 5 5"}},
        {"take(%a, %b, axis=1, mode=\"checked\")",
         {"float32[2,3]", "int32[1,2] -3 2"},
         {"float32[2,1,2] 0 2 3 5"}},
        {"take(%a, %b, axis=1, batch_dims=1)",
         {"float32[2,3]", "int32[2,2] 2 0 1 1"},
         {"float32[2,2] 2 0 4 4"}},
        {"take(%a, %b, axis=0)", {"float32[0,2]", "int32[0]"}, {"float32[0,2]"}},
        {"gather(%a, %b, axis=0)", {"float32[3,3]", "int32[2,2] 2 0 -1 99"}, {"float32[2,2] 6 1 6 7"}},
        {"gather_nd(%a, %b)", {"float32[2,3,2]", "int64(2,2) 1 0 2 -2"}, {"float32[2,2] 10 11 2 3"}},
        {"gather_nd(%a, %b, batch_dims=1, index_rank=1)",
         {"float32[2,3]", "int64[1,2] 2 0"},
         {"float32[2] 2 3"}},
        {"adv_index((%a, %b, %c))",
         {"float32[2,3,2]", "int64[2,1] 1 0", "int64[2] -1 0"},
         {"float32[2,2,2] 10 11 6 7 4 5 0 1"}},
    };
    check_examples(examples, COUNT_OF(examples));
}

Test(indexing, scatters)
{
    static const Example examples[] = {
        {"scatter_elements(%a, %b, %c, axis=1, reduction=\"update\")",
         {"float32[1,3] 1 2 3", "int64[1,3] 2 -1 0", "float32[1,3] 4 8 -2"},
         {"float32[1,3] -2 2 8"}},
        {"scatter_elements(%a, %b, %c, axis=1, reduction=\"add\")",
         {"float32[1,3] 1 2 3", "int64[1,3] 2 -1 0", "float32[1,3] 4 8 -2"},
         {"float32[1,3] -1 2 15"}},
        {"scatter_elements(%a, %b, %c, axis=1, reduction=\"mul\")",
         {"float32[1,3] 1 2 3", "int64[1,3] 2 -1 0", "float32[1,3] 4 8 -2"},
         {"float32[1,3] -2 2 96"}},
        {"scatter_elements(%a, %b, %c, axis=1, reduction=\"min\")",
         {"float32[1,3] 1 2 3", "int64[1,3] 2 -1 0", "float32[1,3] 4 8 -2"},
         {"float32[1,3] -2 2 3"}},
        {"scatter_elements(%a, %b, %c, axis=1, reduction=\"max\")",
         {"float32[1,3] 1 2 3", "int64[1,3] 2 -1 0", "float32[1,3] 4 8 -2"},
         {"float32[1,3] 1 2 8"}},
        {"scatter_elements(%a, %b, %c, axis=1, reduction=\"mean\")",
         {"float32[1,3] 1 2 3", "int64[1,3] 2 -1 0", "float32[1,3] 4 8 -2"},
         {"float32[1,3] -0.5 2 5"}},
        {"(scatter(%a, %b, %c, axis=1), scatter_add(%a, %b, %c, axis=1))",
         {"float32[1,3] 1 2 3", "int64[1,3] 2 -1 0", "float32[1,3] 4 8 -2"},
         {"float32[1,3] -2 2 8", "float32[1,3] -1 2 15"}},
        {"scatter_nd(%a, %b, %c, mode=\"add\")",
         {"float32[3,2]", "int64(1,3) 2 2 0", "float32[3,2]"},
         {"float32[3,2] 4 6 2 3 6 9"}},
    };
    check_examples(examples, COUNT_OF(examples));
}

Test(indexing, scans_and_sorts)
{
    static const Example examples[] = {
        {"(cumsum(%a, axis=1), cumsum(%a, exclusive=True), cumprod(%a, axis=0, dtype=\"int64\"))",
         {"int32[2,3] 1 2 3 4 5 6"},
         {"int32[2,3] 1 3 6 4 9 15", "int32[6] 0 1 3 6 10 15", "int64[2,3] 1 2 3 4 10 18"}},
        {"cumsum(%a, axis=0)", {"float32[0,2]"}, {"float32[0,2]"}},
        {"(sort(%a, axis=0), argsort(%a, axis=0, is_ascend=False))",
         {"float32[3,2] 3 1 1 1 3 2"},
         {"float32[3,2] 1 1 3 1 3 2", "int32[3,2] 0 2 2 0 1 1"}},
        {"topk(%a, k=2, axis=0, dtype=\"int64\")",
         {"float32[3,2] 3 1 1 1 3 2"},
         {"float32[2,2] 3 2 3 1", "int64[2,2] 0 2 2 0"}},
        {"dyn.topk(%a, %b, ret_type=\"values\", is_ascend=True)",
         {"float32[3] 3 1 2", "int32[] 0"},
         {"float32[3] 1 2 3"}},
        {"dyn.topk(%a, %b, ret_type=\"values\", allowzero=True)",
         {"float32[3] 3 1 2", "int32[] 0"},
         {"float32[0]"}},
    };
    check_examples(examples, COUNT_OF(examples));
}

Test(indexing, compacts)
{
    static const Example examples[] = {
        {"argwhere(%a)", {"float32[2,3] 0 2 0 1 0 3"}, {"int32[3,2] 0 1 1 0 1 2"}},
        {"argwhere(%a)", {"bool[2] 0 0"}, {"int32[0,1]"}},
        {"unique(%a, return_counts=True)",
         {"int32[5] 5 2 5 9 2"},
         {"int32[5] 2 5 9 0 0", "int32[5] 1 0 3 0 0", "int32[5] 1 0 1 2 0", "int32[1] 3",
          "int32[5] 2 2 1 0 0"}},
        {"unique(%a, sorted=False)",
         {"int32[5] 5 2 5 9 2"},
         {"int32[5] 5 2 9 0 0", "int32[5] 0 1 3 0 0", "int32[5] 0 1 0 2 1", "int32[1] 3"}},
        {"unique(%a)", {"int32[0]"}, {"int32[0]", "int32[0]", "int32[0]", "int32[1] 0"}},
    };
    check_examples(examples, COUNT_OF(examples));
}

Test(indexing, refuses_subscripts_outside_their_axis)
{
    static const Example examples[] = {
        {"take(%a, %b, mode=\"checked\")", {"float32[3]", "int64[2] 0 3"}, .error = "an index is outside"},
        {"take(%a, ingot.sizes(values=[0, -4], shape=[2]), mode=\"checked\")",
         {"float32[3]"},
         .error = "an index is outside"},
        {"take(%a, %b)", {"float32[0]", "int64[1] 0"}, .error = "empty axis"},
        {"take(%a, %a)", {"float32[2]"}, .error = "integer"},
        {"gather(%a, %b, axis=0)", {"float32[2,1]", "int64[1,2] 0 0"}, .error = "larger than the data"},
        {"gather_nd(%a, %b)", {"float32[2]", "int64(2) 0 0"}, .error = "at most 1"},
        {"scatter_elements(%a, %b, %a)", {"float32[1]", "int64[1] 1"}, .error = "an index is outside"},
        {"scatter_nd(%a, %b, %a)", {"float32[2]", "int64(1,1) 0"}, .error = "differ"},
        {"topk(%a, k=3)", {"float32[2]"}, .error = "k is greater"},
    };
    check_examples(examples, COUNT_OF(examples));
}
