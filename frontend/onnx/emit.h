/* Shorthand for the graph that a row builds. */
#ifndef FRONTEND_ONNX_EMIT_H
#define FRONTEND_ONNX_EMIT_H

#include "frontend/onnx/row.h"

/* A call with no attributes. */
#define APPLY(t, op, ...) node_call((t)->b, op, NODES(__VA_ARGS__), NO_ATTRS)
#define INTS(...) ((IntList){.at = (int64_t[]){__VA_ARGS__}, .count = COUNT_OF(((int64_t[]){__VA_ARGS__}))})

static inline int rank_of(const Node *x)
{
    return x->type->shape.rank;
}

static inline const Index *size_of(const Node *x, int axis)
{
    return x->type->shape.at[axis];
}

static inline DType dtype_of(const Node *x)
{
    return x->type->dtype;
}

/* first, first + 1, ... end - 1 */
IntList onnx_range(Translation *t, int first, int end);
Attr onnx_list(Translation *t, const char *name, IntList values);
Attr onnx_shape_attr(Translation *t, const char *name, Shape shape);

/* A scalar of like's type. */
Node *onnx_number(Translation *t, const Node *like, double number);
/* op(x, number) */
Node *onnx_with(Translation *t, const char *op, Node *x, double number);
/* x * factor, or just x for a factor of 1. */
Node *onnx_scale(Translation *t, Node *x, double factor);
/* x + addend, or just x if that is NULL. */
Node *onnx_add_optional(Translation *t, Node *x, Node *addend);
/* x times the transpose of a matrix. */
Node *onnx_dense(Translation *t, Node *x, Node *weight);
/* Constant int64 vectors, and tensors of sizes. */
Node *onnx_vector(Translation *t, IntList values);
Node *onnx_sizes(Translation *t, Indices sizes);
Node *onnx_scalar(Translation *t, const Scalar *value);
Node *onnx_size(Translation *t, const Index *size);
Node *onnx_full(Translation *t, Shape shape, Node *value);
/* 0, 1, ... count - 1, as int64. */
Node *onnx_count(Translation *t, const Index *count);
Node *onnx_arange(Translation *t, Node *start, Node *stop, Node *step);

/* For operands such as shapes and paddings, whose length must be known when compiling. what names them. */
int onnx_length(Translation *t, Node *value, const char *what);
/* The operand as a vector of static length, which a dyn.* operator can take. */
Node *onnx_operand_list(Translation *t, Node *value, const char *what);
/* Its elements as sizes, even where they are data, which then must not be negative. */
IndexList onnx_as_sizes(Translation *t, Node *value, const char *what);

/* These give x itself where they would change nothing. */
Node *onnx_cast(Translation *t, Node *x, DType dtype);
/* float32 for the half types. */
Node *onnx_widen(Translation *t, Node *x);
Node *onnx_reshape(Translation *t, Node *x, Shape shape);
Node *onnx_broadcast(Translation *t, Node *x, Shape shape);
Node *onnx_transpose(Translation *t, Node *x, IntList order);
Node *onnx_move_axis(Translation *t, Node *x, int from, int to);
/* x[begin:end] along an axis, where 0 <= begin <= end <= its size. */
Node *onnx_slice(Translation *t, Node *x, int axis, const Index *begin, const Index *end);

Node *onnx_reverse(Translation *t, Node *x, int axis);
/* A tensor of one element, at rank 0. */
Node *onnx_only_element(Translation *t, Node *x);
/* Axes [first, end) as one. */
Node *onnx_merge_axes(Translation *t, Node *x, int first, int end);
Node *onnx_flatten(Translation *t, Node *x);
Node *onnx_unsqueeze(Translation *t, Node *x, int axis);
/* x with ones added to its shape so that, at the given rank, its first axis is that axis. */
Node *onnx_align(Translation *t, Node *x, int axis, int rank);
/* As ONNX's Gather: negative indices count from the end, and one out of range fails the run. */
Node *onnx_gather(Translation *t, Node *x, int axis, Node *indices);
/* The same with no check, for indices in [0, size). */
Node *onnx_pick(Translation *t, Node *x, int axis, Node *indices);
Node *onnx_element(Translation *t, Node *x, int64_t i);
Node *onnx_concatenate(Translation *t, NodeList parts, int axis);
Node *onnx_clip(Translation *t, Node *x, double low, double high);
/* op is sum, mean, max or one of their kin. With no axes it gives x. */
Node *onnx_reduce(Translation *t, const char *op, Node *x, IntList axes, bool keep);

/* Fails the run, or the compilation if that much is known, unless every element of the condition holds. */
void onnx_require(Translation *t, Node *condition, const char *message);
void onnx_require_same(Translation *t, const Index *a, const Index *b, const char *what);
/* x, which is required to have that shape. */
Node *onnx_of_shape(Translation *t, Node *x, Shape shape, const char *what);
Node *onnx_input_of_shape(Translation *t, int i, Shape shape);

/* Translations that several operators share. Those that read attributes say so. */

#define WINDOW_ATTRIBUTES "auto_pad dilations kernel_shape pads strides"

/* These read WINDOW_ATTRIBUTES and group. bias may be NULL. */
Attrs onnx_convolution_attrs(Translation *t, const Node *x, const Node *weight);
Node *onnx_convolve(Translation *t, Node *x, Node *weight, Node *bias);
/* Reads alpha, beta, transA and transB. c may be NULL. */
Node *onnx_gemm(Translation *t, Node *a, Node *b, Node *c);
/* The float32 product of inputs 0 and 1, which are quantised. Their scales are two inputs in a row, and so
 * are their zero points. */
Node *onnx_real_product(Translation *t, int scales, int zero_points);
/* Over the axes from this one on. bias may be NULL. */
Node *onnx_layer_norm(Translation *t, Node *x, Node *scale, Node *bias, int axis, double epsilon);
Node *onnx_rms_norm(Translation *t, Node *x, Node *scale, int axis, double epsilon);
Node *onnx_gelu_by_tanh(Translation *t, Node *x);
/* The sizes of count parts that are each a chunk long, until the total runs out. */
IndexList onnx_chunks(Translation *t, const Index *total, const Index *chunk, int count);
NodeList onnx_split(Translation *t, Node *x, int axis, IndexList sizes);
/* Pads the last axes with a scalar. */
Node *onnx_pad(Translation *t, Node *x, Indices before, Indices after, Node *value);
/* Pads the end of an axis with zeros, or cuts it. */
Node *onnx_fit_axis(Translation *t, Node *x, int axis, const Index *size);

#endif
