/* Reductions, softmax and normalisations. */
#include "tests/ops/example.h"

Test(reduction, reduces)
{
    static const Example examples[] = {
        {"(sum(%a, axis=[0, 2]), max(%a, axis=[1], exclude=True, keepdims=True), mean(%a, axis=[]))",
         {"float32[2,3,2]"},
         {"float32[3] 14 22 30", "float32[1,3,1] 7 9 11", "float32[] 5.5"}},
        {"(sum(%a, axis=[0]), prod(%a, axis=[0]), min(%a, axis=[1]))",
         {"float32[0,2]"},
         {"float32[2] 0 0", "float32[2] 1 1", "float32[0]"}},
        {"(all(%a, axis=[1]), any(%a, axis=[1]))",
         {"bool[3,2] 1 1 0 1 0 0"},
         {"bool[3] 1 0 0", "bool[3] 1 1 0"}},
        {"mean(%a)", {"int8[4] 100 101 102 104"}, {"int8[] 101"}},
        {"variance(%a, mean(%a, axis=[1], keepdims=True), axis=[1], unbiased=True)",
         {"float32[2,3] 1 2 6 0 0 3"},
         {"float32[2] 7 3"}},
        {"(argmax(%a, axis=[1]), argmax(%a, axis=[1], select_last_index=True), argmin(%a, dtype=\"int64\"))",
         {"float32[2,3] 3 1 3 0 -1 2"},
         {"int32[2] 0 2", "int32[2] 2 2", "int64[] 4"}},
        {"argmax(%a)", {"float32[3] 1 nan 5"}, {"int32[] 1"}},
        {"nn.cross_entropy_with_logits(%a, %a)", {"float32[2,2]"}, {"float32[] -7"}},
    };
    check_examples(examples, COUNT_OF(examples));
}

Test(reduction, normalizes)
{
    static const Example examples[] = {
        {"(nn.softmax(%a, axis=1), nn.log_softmax(%a))",
         {"float32[1,4,2] 1 4 2 -3 0 5 7 7.5"},
         {"float32[1,4,2] 0.0024539 0.0271484 0.00667039 2.47561e-05 0.000902738 0.0737969 0.989973 0.89903",
          "float32[1,4,2] -3.04859 -0.0485873 -0.00671535 -5.00672 -5.00672 -0.00671535 -0.974077 "
          "-0.474077"}},
        {"nn.softmax(%a)", {"float32[3] 1000 -inf 1001"}, {"float32[3] 0.268941 0 0.731059"}},
        {"%0 = nn.batch_norm(%a, %b, %c, %c, %b); %0.0",
         {"float32[1,4,2] 1 4 2 -3 0 5 7 7.5", "float32[4] 1 2 3 4", "float32[4] 0 1 0 -1"},
         {"float32[1,4,2] 0.999995 3.99998 2.41421 -4.65684 0 8.66024 15 16"}},
        {"nn.layer_norm(%a, %b, %c, axis=1)",
         {"float32[1,4,2] 1 4 2 -3 0 5 7 7.5", "float32[4] 1 2 3 4", "float32[4] 0 1 0 -1"},
         {"float32[1,4,2] -0.557086 0.160458 0.62861 -2.27333 -2.78543 1.25157 5.68503 3.23608"}},
        {"nn.layer_norm(%a, %b, %b, axis=1, trailing=True, center=False)",
         {"float32[1,4,2] 1 4 2 -3 0 5 7 7.5", "float32[2] 2 3"},
         {"float32[1,4,2] -1.14756 0.943959 -0.55527 -5.27506 -1.73985 1.83239 2.40617 4.05347"}},
        {"nn.layer_norm(%a, %a, %a, scale=False, center=False)",
         {"float32[4] 100000 100001 100002 100003"},
         {"float32[4] -1.34164 -0.447212 0.447212 1.34164"}},
        {"nn.instance_norm(%a, %b, %c)",
         {"float32[1,4,2] 1 4 2 -3 0 5 7 7.5", "float32[4] 1 2 3 4", "float32[4] 0 1 0 -1"},
         {"float32[1,4,2] -0.999998 0.999998 3 -0.999998 -3 3 -4.99968 2.99968"}},
        {"nn.group_norm(%a, %b, %c, num_groups=2)",
         {"float32[1,4,2] 1 4 2 -3 0 5 7 7.5", "float32[4] 1 2 3 4", "float32[4] 0 1 0 -1"},
         {"float32[1,4,2] 0 1.1767 1.78446 -2.13786 -4.93096 0.126435 1.86586 2.54018"}},
        {"nn.l2_normalize(%a, eps=1e-6f, axis=[1])", {"float32[2,2] 3 4 0 0"}, {"float32[2,2] 0.6 0.8 0 0"}},
        {"nn.lrn(%a, size=3, alpha=0.5f)",
         {"float32[1,4,2] 1 4 2 -3 0 5 7 7.5"},
         {"float32[1,4,2] 0.457906 1.02217 0.915813 -0.520524 0 0.596123 1.22946 0.95816"}},
    };
    check_examples(examples, COUNT_OF(examples));
}

Test(reduction, refuses_bad_operands)
{
    static const Example examples[] = {
        {"sum(%a, axis=[2])", {"float32[2,2]"}, .error = "outside a rank-2"},
        {"all(%a)", {"float32[2]"}, .error = "must be bool"},
        {"argmax(%a, axis=[0])", {"float32[0,2]"}, .error = "empty axis"},
        {"nn.softmax(%a)", {"int32[2]"}, .error = "floating-point"},
        {"nn.group_norm(%a, %b, %b, num_groups=2)",
         {"float32[1,3,2]", "float32[3]"},
         .error = "not a multiple of 2"},
        {"nn.layer_norm(%a, %b, %b)", {"float32[2,3]", "float32[2]"}, .error = "its vector"},
    };
    check_examples(examples, COUNT_OF(examples));
}
