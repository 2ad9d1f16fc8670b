/* Rows that reduce, accumulate or rank along axes. */
#include "frontend/onnx/emit.h"

typedef enum Reduction { PLAIN, L1, L2, SUM_SQUARE, LOG_SUM, LOG_SUM_EXP } Reduction;

/* The axes are an attribute in older opsets, and an input in newer ones. */
static IntList reduced_axes(Translation *t, int rank)
{
    IntList axes =
        onnx_optional(t, 1) ? onnx_fixed_ints(t, onnx_input(t, 1), "the list of axes") : onnx_ints(t, "axes");
    bool none_means_none = onnx_flag(t, "noop_with_empty_axes", false);
    return axes.count || none_means_none ? onnx_wrap_axes(t, axes, rank) : onnx_range(t, 0, rank);
}

/* The greatest element is taken out first, unless it is infinite. */
static Node *log_sum_exp(Translation *t, Node *x, IntList axes, bool keep)
{
    Node *greatest = onnx_reduce(t, "max", x, axes, true);
    Node *shift = APPLY(t, "where", APPLY(t, "isfinite", greatest), greatest, onnx_number(t, x, 0));
    Node *sum = onnx_reduce(t, "sum", APPLY(t, "exp", APPLY(t, "subtract", x, shift)), axes, keep);
    return APPLY(t, "add", APPLY(t, "log", sum), onnx_reshape(t, shift, sum->type->shape));
}

static Node *reduce(Translation *t, Node *x, IntList axes, bool keep)
{
    switch ((Reduction)t->row->variant) {
    case L1:
        return onnx_reduce(t, "sum", APPLY(t, "abs", x), axes, keep);
    case L2:
        return APPLY(t, "sqrt", onnx_reduce(t, "sum", APPLY(t, "multiply", x, x), axes, keep));
    case SUM_SQUARE:
        return onnx_reduce(t, "sum", APPLY(t, "multiply", x, x), axes, keep);
    case LOG_SUM:
        return APPLY(t, "log", onnx_reduce(t, "sum", x, axes, keep));
    case LOG_SUM_EXP:
        return log_sum_exp(t, x, axes, keep);
    default:
        return onnx_reduce(t, t->row->op, x, axes, keep);
    }
}

static Node *translate_reduce(Translation *t)
{
    Node *x = onnx_input(t, 0);
    DType dtype = dtype_of(x);
    Reduction kind = (Reduction)t->row->variant;
    if (dtype == DTYPE_BOOL)
        x = onnx_cast(t, x, DTYPE_UINT8);
    if (!dtypes[dtype].is_float && (kind == L2 || kind == LOG_SUM || kind == LOG_SUM_EXP))
        x = onnx_cast(t, x, DTYPE_FLOAT64);
    return onnx_cast(t, reduce(t, x, reduced_axes(t, rank_of(x)), onnx_flag(t, "keepdims", true)), dtype);
}

static Node *translate_arg_extreme(Translation *t)
{
    Node *x = onnx_input(t, 0);
    Node *position =
        node_call(t->b, t->row->op, NODES(x),
                  ATTRS(onnx_list(t, "axis", INTS(onnx_axis(t, "axis", 0, rank_of(x)))),
                        attr_of_int("keepdims", onnx_flag(t, "keepdims", true)),
                        attr_of_int("select_last_index", onnx_flag(t, "select_last_index", false))));
    return onnx_cast(t, position, DTYPE_INT64);
}

static Node *translate_cumulative(Translation *t)
{
    Node *x = onnx_input(t, 0);
    int axis = onnx_wrap_axis(t, onnx_fixed_int(t, onnx_input(t, 1), "the axis"), rank_of(x));
    bool backwards = onnx_flag(t, "reverse", false);
    Node *result = node_call(
        t->b, t->row->op, NODES(backwards ? onnx_reverse(t, x, axis) : x),
        ATTRS(attr_of_int("axis", axis), attr_of_int("exclusive", onnx_flag(t, "exclusive", false))));
    return backwards ? onnx_reverse(t, result, axis) : result;
}

static Node *translate_top_k(Translation *t)
{
    enum { FIRST_WITH_K_INPUT = 10 };
    Node *k = onnx_moved(t, "k", 1, FIRST_WITH_K_INPUT);
    if (!k)
        fail(t->cx, "its k is missing");
    k = onnx_only_element(t, k);
    onnx_require(t, onnx_with(t, "greater_equal", k, 0), "k is negative");
    Node *results = node_call(
        t->b, "dyn.topk", NODES(onnx_input(t, 0), k),
        ATTRS(attr_of_int("axis", onnx_int(t, "axis", -1)), attr_of_int("allowzero", true),
              attr_of_int("is_ascend", !onnx_flag(t, "largest", true)), attr_of_dtype("dtype", DTYPE_INT64)));
    onnx_output(t, 1, node_field(t->b, results, 1));
    return node_field(t->b, results, 0);
}

/* clang-format off */
#define REDUCE(name, ...) \
    {name, 1, {1, 2}, translate_reduce, "axes keepdims noop_with_empty_axes", .flags = ROW_WIDENS, __VA_ARGS__}
/* clang-format on */

const OnnxRow onnx_reduction_rows[] = {
    REDUCE("ReduceL1", .variant = L1),
    REDUCE("ReduceL2", .variant = L2),
    REDUCE("ReduceLogSum", .variant = LOG_SUM),
    REDUCE("ReduceLogSumExp", .variant = LOG_SUM_EXP),
    REDUCE("ReduceMax", .op = "max"),
    REDUCE("ReduceMean", .op = "mean"),
    REDUCE("ReduceMin", .op = "min"),
    REDUCE("ReduceProd", .op = "prod"),
    REDUCE("ReduceSum", .op = "sum"),
    REDUCE("ReduceSumSquare", .variant = SUM_SQUARE),
    {"ArgMax", 1, {1, 1}, translate_arg_extreme, "axis keepdims select_last_index", .op = "argmax"},
    {"ArgMin", 1, {1, 1}, translate_arg_extreme, "axis keepdims select_last_index", .op = "argmin"},
    {"CumProd", 26, {2, 2}, translate_cumulative, "exclusive reverse", .op = "cumprod"},
    {"CumSum", 11, {2, 2}, translate_cumulative, "exclusive reverse", .op = "cumsum"},
    {"TopK", 1, {1, 2}, translate_top_k, "axis k largest", .inert = "sorted", .optional_outputs = 1},
    {0},
};
