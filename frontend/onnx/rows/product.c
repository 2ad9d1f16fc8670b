/* Rows for matrix products. */
#include "frontend/onnx/emit.h"

static Node *translate_matmul(Translation *t)
{
    return APPLY(t, "ingot.matmul", onnx_input(t, 0), onnx_input(t, 1));
}

/* The factors are floats even where the matrices are not. */
static Node *scale_matrix(Translation *t, Node *x, double factor)
{
    if (factor == 1 || dtypes[dtype_of(x)].is_float)
        return onnx_scale(t, x, factor);
    return onnx_cast(t, onnx_scale(t, onnx_cast(t, x, DTYPE_FLOAT64), factor), dtype_of(x));
}

Node *onnx_gemm(Translation *t, Node *a, Node *b, Node *c)
{
    if (rank_of(a) != 2 || rank_of(b) != 2)
        fail(t->cx, "it takes matrices, not tensors of ranks %d and %d", rank_of(a), rank_of(b));
    if (onnx_flag(t, "transA", false))
        a = onnx_transpose(t, a, INTS(1, 0));
    Node *product = onnx_flag(t, "transB", false) ? onnx_dense(t, a, b) : APPLY(t, "ingot.matmul", a, b);
    product = scale_matrix(t, product, onnx_float(t, "alpha", 1));
    double beta = onnx_float(t, "beta", 1);
    if (!c || beta == 0)
        return product;
    return onnx_reshape(t, APPLY(t, "add", product, scale_matrix(t, c, beta)), product->type->shape);
}

static Node *translate_gemm(Translation *t)
{
    return onnx_gemm(t, onnx_input(t, 0), onnx_input(t, 1), onnx_optional(t, 2));
}

static Node *translate_einsum(Translation *t)
{
    for (int i = 0; i < t->inputs.count; i++)
        onnx_input(t, i);
    return node_call(t->b, "einsum", NODES(node_tuple(t->b, t->inputs)),
                     ATTRS(attr_of_text("equation", onnx_text(t, "equation", NULL))));
}

/* clang-format off */
const OnnxRow onnx_product_rows[] = {
    {"Einsum", 12, {1, MANY}, translate_einsum, "equation"},
    {"Gemm", 1, {2, 3}, translate_gemm, "alpha beta transA transB", .inert = "broadcast",
     .flags = ROW_WIDENS},
    {"MatMul", 1, {2, 2}, translate_matmul, .flags = ROW_WIDENS},
    {0},
};
/* clang-format on */
