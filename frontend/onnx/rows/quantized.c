/* Rows for quantised operators: ONNX's own, and those that ONNX Runtime's quantiser writes. Products and
 * convolutions stay in integers. The other QLinear operators are a float operator between two conversions. */
#include "frontend/onnx/container.h"
#include "frontend/onnx/delegate.h"
#include "frontend/onnx/emit.h"
#include "frontend/onnx/importer.h"

enum { BYTE_BITS = 8 };

/* Both broadcast against the tensor that they describe. */
typedef struct Quantization {
    Node *scale, *zero;
} Quantization;

static bool is_single(Translation *t, const Node *x)
{
    return index_is(shape_count(t->cx, x->type->shape), 1);
}

/* A parameter that is one number, a vector along an axis of a tensor of that rank, or of full rank. */
static Node *along(Translation *t, Node *parameter, int64_t axis, int rank)
{
    if (is_single(t, parameter))
        return onnx_only_element(t, parameter);
    return rank_of(parameter) == 1 ? onnx_align(t, parameter, onnx_wrap_axis(t, axis, rank), rank)
                                   : parameter;
}

static Node *zero_point(Translation *t, int i, DType dtype)
{
    return onnx_optional(t, i) ? onnx_input(t, i) : node_number(t->b, dtype, 0);
}

static Node *scale_input(Translation *t, int i)
{
    return onnx_cast(t, onnx_input(t, i), DTYPE_FLOAT32);
}

/* The scale in input i and the zero point after it, which are single numbers. */
static Quantization per_tensor(Translation *t, int i, DType dtype)
{
    return (Quantization){onnx_only_element(t, scale_input(t, i)),
                          onnx_only_element(t, zero_point(t, i + 1, dtype))};
}

/* A qnn.* conversion. Those take parameters along one axis, so any others need the tensor flattened. */
static Node *convert(Translation *t, const char *op, Node *x, Quantization q, NodeList more, Attrs attrs)
{
    Shape varying = (is_single(t, q.scale) ? q.zero : q.scale)->type->shape;
    int axis = 0;
    int axis_count = 0;
    for (int i = 0; i < varying.rank; i++) {
        if (!index_is(varying.at[i], 1)) {
            axis = i - varying.rank;
            axis_count++;
        }
    }
    NodeList operands = nodes_join(t->cx, NODES(x, q.scale, q.zero), more);
    for (int i = 0; axis_count > 1 && i < operands.count; i++)
        if (rank_of(operands.at[i]))
            operands.at[i] = onnx_flatten(t, onnx_broadcast(t, operands.at[i], x->type->shape));
    attrs = attrs_with(t->cx, attrs, attr_of_int("axis", axis_count > 1 ? 0 : axis));
    return onnx_reshape(t, node_call(t->b, op, operands, attrs), x->type->shape);
}

static Node *quantize(Translation *t, Node *x, Quantization q)
{
    return convert(t, "qnn.quantize", x, q, NO_NODES,
                   ATTRS(attr_of_dtype("out_dtype", dtype_of(q.zero)), attr_of_text("rounding", "TOEVEN")));
}

static Node *dequantize(Translation *t, Node *x, Quantization q)
{
    return convert(t, "qnn.dequantize", x, q, NO_NODES, NO_ATTRS);
}

static Quantization of_sums(Translation *t, Node *scale)
{
    return (Quantization){scale, node_number(t->b, DTYPE_INT32, 0)};
}

static Node *requantize(Translation *t, Node *sums, Node *scale, Quantization to)
{
    return convert(t, "qnn.requantize", sums, of_sums(t, scale), NODES(to.scale, to.zero),
                   ATTRS(attr_of_dtype("out_dtype", dtype_of(to.zero)), attr_of_text("rounding", "TOEVEN"),
                         attr_of_text("compute_dtype", "float32")));
}

/* A parameter of QuantizeLinear or DequantizeLinear, as axis and block_size lay it over x. */
static Node *lay_over(Translation *t, Node *parameter, const Node *x)
{
    Context *cx = t->cx;
    int64_t given_axis = onnx_int(t, "axis", 1);
    int64_t block = onnx_int(t, "block_size", 0) ? onnx_positive_int(t, "block_size") : 0;
    if (!block && rank_of(parameter) > 1 && !is_single(t, parameter))
        fail(cx, "without block_size, a scale or zero point must be a number or a vector");
    if (!block || is_single(t, parameter))
        return along(t, parameter, given_axis, rank_of(x));

    int axis = onnx_wrap_axis(t, given_axis, rank_of(x));
    Shape blocks = x->type->shape;
    blocks.at[axis] = index_ceil_div(cx, blocks.at[axis], index_int(cx, block));
    Node *repeated =
        node_call(t->b, "repeat", NODES(onnx_of_shape(t, parameter, blocks, "a blocked parameter")),
                  ATTRS(attr_of_int("repeats", block), attr_of_int("axis", axis)));
    return onnx_slice(t, repeated, axis, index_int(cx, 0), size_of(x, axis));
}

/* The type that output_dtype or else the zero point gives. */
static PackedType quantized_type(Translation *t)
{
    Node *zero = onnx_optional(t, 2);
    int64_t code = onnx_int(t, "output_dtype", 0);
    PackedType packed = code ? weights_packed_type(code)
                             : weights_packing(&t->importer->weights, zero ? zero->constant : NULL);
    if (!packed.bits)
        packed.dtype = code   ? onnx_dtype(t, "output_dtype", DTYPE_COUNT)
                       : zero ? dtype_of(zero)
                              : DTYPE_UINT8;
    if (zero && dtype_of(zero) != packed.dtype)
        fail(t->cx, "output_dtype is not the zero point's type");
    return packed;
}

static Node *translate_quantize(Translation *t)
{
    Node *x = onnx_input(t, 0);
    PackedType type = quantized_type(t);
    Quantization q = {lay_over(t, scale_input(t, 1), x), lay_over(t, zero_point(t, 2, type.dtype), x)};
    DType precision = onnx_int(t, "precision", 0) ? onnx_dtype(t, "precision", DTYPE_COUNT) : DTYPE_FLOAT32;
    x = onnx_cast(t, x, precision);
    if (precision != DTYPE_FLOAT32) {
        x = APPLY(t, "ingot.round_even", APPLY(t, "divide", x, onnx_cast(t, q.scale, precision)));
        q.scale = onnx_number(t, q.scale, 1);
    }
    Node *y = quantize(t, x, q);
    int levels = 1 << type.bits;
    int lowest = dtypes[type.dtype].is_signed ? -levels / 2 : 0;
    return type.bits ? onnx_clip(t, y, lowest, lowest + levels - 1) : y;
}

/* Blocks of a matrix of bytes have an operator of their own, which a product can take over. They lie along
 * the axis. */
static Node *dequantize_blocks(Translation *t, Node *x, Quantization q, int axis, int64_t block)
{
    NodeList operands = NODES(x, q.scale, q.zero);
    for (int i = 0; i < operands.count; i++)
        if (rank_of(operands.at[i]))
            operands.at[i] = onnx_move_axis(t, operands.at[i], axis, 0);
    return onnx_move_axis(
        t, node_call(t->b, "ingot.dequantize_blocks", operands, ATTRS(attr_of_int("block_size", block))), 0,
        axis);
}

static Node *dequantize_as_stated(Translation *t, Node *x, Quantization q)
{
    if (onnx_int(t, "block_size", 0) && rank_of(x) == 2 && rank_of(q.scale) == 2 &&
        rank_of(q.zero) % 2 == 0 && dtype_is_byte(dtype_of(x)) && dtype_of(q.zero) == dtype_of(x))
        return dequantize_blocks(t, x, q, onnx_wrap_axis(t, onnx_int(t, "axis", 1), 2),
                                 onnx_positive_int(t, "block_size"));
    return dequantize(t, x, (Quantization){lay_over(t, q.scale, x), lay_over(t, q.zero, x)});
}

static Node *translate_dequantize(Translation *t)
{
    Node *x = onnx_input(t, 0);
    Quantization q = {scale_input(t, 1), zero_point(t, 2, dtype_of(x))};
    DType dtype = onnx_int(t, "output_dtype", 0) ? onnx_dtype(t, "output_dtype", DTYPE_COUNT)
                                                 : dtype_of(onnx_input(t, 1));
    return onnx_cast(t, dequantize_as_stated(t, x, q), dtype);
}

/* uint8 over the range of x, widened to hold 0. */
static Quantization fit_range(Translation *t, Node *x)
{
    IntList axes = onnx_range(t, 0, rank_of(x));
    Node *low = onnx_with(t, "minimum", onnx_reduce(t, "min", x, axes, false), 0);
    Node *high = onnx_with(t, "maximum", onnx_reduce(t, "max", x, axes, false), 0);
    Node *scale = APPLY(t, "where", APPLY(t, "equal", low, high), onnx_number(t, x, 1),
                        onnx_with(t, "divide", APPLY(t, "subtract", high, low), UINT8_MAX));
    Quantization from_zero = {scale, node_number(t->b, DTYPE_UINT8, 0)};
    return (Quantization){scale, quantize(t, APPLY(t, "negative", low), from_zero)};
}

static Node *translate_dynamic_quantize(Translation *t)
{
    Quantization q = fit_range(t, onnx_input(t, 0));
    onnx_output(t, 1, q.scale);
    onnx_output(t, 2, q.zero);
    return quantize(t, onnx_input(t, 0), q);
}

/* qnn.conv* takes scales, though the sums do not depend on them. */
static Node *convolve(Translation *t, Node *x, Node *x_zero, Node *weight, Node *weight_zero)
{
    Attrs attrs =
        attrs_with(t->cx, onnx_convolution_attrs(t, x, weight), attr_of_dtype("out_dtype", DTYPE_INT32));
    Node *one = node_number(t->b, DTYPE_FLOAT32, 1);
    return node_call(t->b, arena_format(t->cx, "qnn.conv%dd", rank_of(x) - 2),
                     NODES(x, weight, onnx_only_element(t, x_zero), weight_zero, one, one), attrs);
}

static Node *translate_conv_integer(Translation *t)
{
    return convolve(t, onnx_input(t, 0), zero_point(t, 2, DTYPE_INT32), onnx_input(t, 1),
                    zero_point(t, 3, DTYPE_INT32));
}

/* The inputs of the QLinear operators with two operands. Each scale has its zero point after it. */
enum { A, A_SCALE, A_ZERO, B, B_SCALE, B_ZERO, Y_SCALE, Y_ZERO, CONV_BIAS };

static Node *translate_linear_conv(Translation *t)
{
    Node *x = onnx_input(t, A);
    Node *sums = convolve(t, x, onnx_input(t, A_ZERO), onnx_input(t, B), onnx_input(t, B_ZERO));
    if (onnx_optional(t, CONV_BIAS))
        sums = APPLY(t, "nn.bias_add", sums, onnx_input(t, CONV_BIAS));
    Node *scale = APPLY(t, "multiply", onnx_only_element(t, scale_input(t, A_SCALE)),
                        along(t, scale_input(t, B_SCALE), 1, rank_of(x)));
    return requantize(t, sums, scale, per_tensor(t, Y_SCALE, dtype_of(x)));
}

/* The parameters of a left operand go by row, and those of a right operand by column. */
static Node *by_row(Translation *t, Node *parameter)
{
    return along(t, parameter, 0, 2);
}

static Node *by_column(Translation *t, Node *parameter)
{
    return along(t, parameter, 0, 1);
}

static Node *multiply(Translation *t, Node *a, Node *a_zero, Node *b, int b_zero_input)
{
    return APPLY(t, "ingot.integer_matmul", a, b, by_row(t, a_zero),
                 by_column(t, zero_point(t, b_zero_input, dtype_of(b))));
}

static Node *product_scale(Translation *t, Node *a_scale, int b_scale_input)
{
    return APPLY(t, "multiply", by_row(t, a_scale), by_column(t, scale_input(t, b_scale_input)));
}

static Node *translate_matmul_integer(Translation *t)
{
    return multiply(t, onnx_input(t, 0), zero_point(t, 2, DTYPE_INT32), onnx_input(t, 1), 3);
}

static Node *translate_linear_matmul(Translation *t)
{
    Node *sums = multiply(t, onnx_input(t, A), onnx_input(t, A_ZERO), onnx_input(t, B), B_ZERO);
    return requantize(t, sums, product_scale(t, scale_input(t, A_SCALE), B_SCALE),
                      per_tensor(t, Y_SCALE, dtype_of(onnx_input(t, A))));
}

static Node *gemm_operand(Translation *t, int i, const char *transposes)
{
    return onnx_move_axis(t, onnx_input_of_rank(t, i, 2), onnx_flag(t, transposes, false), 0);
}

static Node *translate_gemm(Translation *t)
{
    enum { GEMM_BIAS = B_ZERO + 1, GEMM_SCALE };
    Node *a = gemm_operand(t, A, "transA");
    Node *sums = multiply(t, a, onnx_input(t, A_ZERO), gemm_operand(t, B, "transB"), B_ZERO);
    sums = onnx_add_optional(t, sums, onnx_optional(t, GEMM_BIAS));
    Node *scale =
        product_scale(t, onnx_scale(t, scale_input(t, A_SCALE), onnx_float(t, "alpha", 1)), B_SCALE);
    return onnx_optional(t, GEMM_SCALE) ? requantize(t, sums, scale, per_tensor(t, GEMM_SCALE, dtype_of(a)))
                                        : dequantize(t, sums, of_sums(t, scale));
}

Node *onnx_real_product(Translation *t, int scales, int zero_points)
{
    Node *sums = multiply(t, onnx_input(t, 0), zero_point(t, zero_points, DTYPE_INT32), onnx_input(t, 1),
                          zero_points + 1);
    return dequantize(t, sums, of_sums(t, product_scale(t, scale_input(t, scales), scales + 1)));
}

static Node *translate_matmul_to_float(Translation *t)
{
    enum { SCALES = 2, ZERO_POINTS = 4, BIAS = 6 };
    Node *y = onnx_cast(t, onnx_real_product(t, SCALES, ZERO_POINTS), dtype_of(onnx_input(t, SCALES)));
    return onnx_add_optional(t, y, onnx_optional(t, BIAS));
}

static Node *translate_dynamic_matmul(Translation *t)
{
    enum { LEFT, RIGHT, RIGHT_SCALE, RIGHT_ZERO, BIAS };
    Quantization q = fit_range(t, onnx_input(t, LEFT));
    Node *sums = multiply(t, quantize(t, onnx_input(t, LEFT), q), q.zero, onnx_input(t, RIGHT), RIGHT_ZERO);
    Node *y = dequantize(t, sums, of_sums(t, product_scale(t, q.scale, RIGHT_SCALE)));
    return onnx_add_optional(t, y, onnx_optional(t, BIAS));
}

/* Folding would not do this, since the result is larger. */
static Node *unpack_constant(Translation *t, const Tensor *packed, int bits)
{
    const int per_byte = BYTE_BITS / bits;
    Tensor *numbers = tensor_create(t->cx, DTYPE_UINT8, 1, (int64_t[]){tensor_count(packed) * per_byte});
    uint8_t *number = numbers->data;
    for (const uint8_t *byte = packed->data, *end = byte + tensor_count(packed); byte < end; byte++)
        for (int shift = 0; shift < BYTE_BITS; shift += bits)
            *number++ = (uint8_t)(*byte >> shift & ((1 << bits) - 1));
    return node_constant(t->b, numbers);
}

/* [rows, count] from bytes that hold each row's numbers, lowest bits first. */
static Node *unpack_rows(Translation *t, Node *bytes, const Index *rows, const Index *count, int bits)
{
    Context *cx = t->cx;
    IntList shifts = {0};
    for (int shift = 0; shift < BYTE_BITS; shift += bits)
        list_push(cx, &shifts, shift);
    const Index *length = index_ceil_div(cx, count, index_int(cx, shifts.count));
    if (bytes->kind == NODE_CONSTANT && bytes->constant->data && dtype_of(bytes) == DTYPE_UINT8) {
        Shape whole = INDICES(rows, index_mul_int(cx, length, shifts.count));
        return onnx_slice(t, onnx_reshape(t, unpack_constant(t, bytes->constant, bits), whole), 1,
                          index_int(cx, 0), count);
    }
    Node *shifted = APPLY(t, "right_shift", onnx_reshape(t, bytes, INDICES(rows, length, index_int(cx, 1))),
                          onnx_cast(t, onnx_vector(t, shifts), DTYPE_UINT8));
    Node *numbers = onnx_merge_axes(t, onnx_with(t, "bitwise_and", shifted, (1 << bits) - 1), 1, 3);
    return onnx_slice(t, numbers, 1, index_int(cx, 0), count);
}

static Node *translate_matmul_bits(Translation *t)
{
    enum { LEFT, PACKED, SCALES, ZEROS, GROUPS, BIAS, USUAL_BITS = 4 };
    Context *cx = t->cx;
    int64_t given_bits = onnx_int(t, "bits", USUAL_BITS);
    if (given_bits < 2 || BYTE_BITS % given_bits)
        onnx_refuse(t, "bits must be 2, 4 or 8");
    if (onnx_optional(t, GROUPS) || onnx_flag(t, "weight_prepacked", false))
        onnx_refuse(t, "g_idx and weight_prepacked are not supported");
    int bits = (int)given_bits;
    const Index *rows = index_int(cx, onnx_positive_int(t, "N"));
    const Index *depth = index_int(cx, onnx_positive_int(t, "K"));
    const Index *block = index_int(cx, onnx_positive_int(t, "block_size"));
    const Index *blocks = index_ceil_div(cx, depth, block);

    Node *zeros = onnx_optional(t, ZEROS);
    Quantization q = {onnx_reshape(t, scale_input(t, SCALES), INDICES(rows, blocks)),
                      node_number(t->b, DTYPE_UINT8, zeros ? 0 : 1 << (bits - 1))};
    bool has_real_zeros = zeros && dtype_of(zeros) != DTYPE_UINT8;
    if (zeros && !has_real_zeros)
        q.zero = unpack_rows(t, zeros, rows, blocks, bits);
    Node *steps = unpack_rows(t, onnx_input(t, PACKED), rows, index_mul(cx, blocks, block), bits);
    Node *weight =
        dequantize_blocks(t, onnx_slice(t, steps, 1, index_int(cx, 0), depth), q, 1, block->constant);
    if (has_real_zeros) {
        Node *ones = onnx_full(t, weight->type->shape, node_number(t->b, DTYPE_UINT8, 1));
        q.scale =
            APPLY(t, "multiply", q.scale, onnx_reshape(t, scale_input(t, ZEROS), INDICES(rows, blocks)));
        weight = APPLY(t, "subtract", weight, dequantize_blocks(t, ones, q, 1, block->constant));
    }
    Node *a = onnx_input(t, LEFT);
    return onnx_add_optional(t, onnx_dense(t, a, onnx_cast(t, weight, dtype_of(a))), onnx_optional(t, BIAS));
}

/* The real values of the operands in [first, end), each of which is followed by its scale and zero point. */
static NodeList real_operands(Translation *t, int first, int end)
{
    enum { INPUTS_PER_OPERAND = 3 };
    NodeList operands = {0};
    for (int i = first; i < end; i += INPUTS_PER_OPERAND) {
        Node *x = onnx_input(t, i);
        list_push(t->cx, &operands, dequantize(t, x, per_tensor(t, i + 1, dtype_of(x))));
    }
    return operands;
}

/* The output's scale is the last input that is required. The variant counts leading plain operands. */
static Node *translate_through_floats(Translation *t)
{
    int first = t->row->variant;
    int y_scale = t->row->inputs.most - 2;
    NodeList operands =
        nodes_join(t->cx, nodes_range(t->cx, t->inputs, 0, first), real_operands(t, first, y_scale));
    int last = rank_of(operands.at[0]) - 1;
    bool channels_last = onnx_flag(t, "channels_last", false) && last > 0;
    if (channels_last)
        operands.at[0] = onnx_move_axis(t, operands.at[0], last, 1);
    int opset = onnx_has(t, "opset") ? (int)onnx_positive_int(t, "opset") : 0;
    Node *y = onnx_translate_as(t, t->row->op, opset, operands);
    y = channels_last ? onnx_move_axis(t, y, 1, last) : y;
    return quantize(t, y, per_tensor(t, y_scale, dtype_of(onnx_input(t, first))));
}

static Node *translate_concat(Translation *t)
{
    Node *y = onnx_translate_as(t, "Concat", 0, real_operands(t, 2, t->inputs.count));
    return quantize(t, y, per_tensor(t, 0, dtype_of(onnx_input(t, 2))));
}

/* clang-format off */
#define THROUGH_FLOATS(type, input_limit, attributes) \
    CONTRIBUTED("QLinear" type, 1, {2, input_limit}, translate_through_floats, attributes, .op = (type))

const OnnxRow onnx_quantized_rows[] = {
    {"ConvInteger", 10, {2, 4}, translate_conv_integer, WINDOW_ATTRIBUTES " group"},
    {"DequantizeLinear", 10, {2, 3}, translate_dequantize, "axis block_size output_dtype",
     .flags = ROW_TAKES_PACKED},
    {"DynamicQuantizeLinear", 11, {1, 1}, translate_dynamic_quantize, .optional_outputs = 2},
    {"MatMulInteger", 10, {2, 4}, translate_matmul_integer},
    {"QLinearConv", 10, {8, 9}, translate_linear_conv, WINDOW_ATTRIBUTES " group"},
    {"QLinearMatMul", 10, {8, 8}, translate_linear_matmul},
    {"QuantizeLinear", 10, {2, 3}, translate_quantize, "axis block_size output_dtype precision",
     .inert = "saturate", .flags = ROW_TAKES_PACKED},
    CONTRIBUTED("DequantizeLinear", 1, {2, 3}, translate_dequantize, "axis", .flags = ROW_TAKES_PACKED),
    CONTRIBUTED("DynamicQuantizeMatMul", 1, {3, 5}, translate_dynamic_matmul),
    CONTRIBUTED("MatMulIntegerToFloat", 1, {4, 7}, translate_matmul_to_float),
    CONTRIBUTED("MatMulNBits", 1, {3, 6}, translate_matmul_bits, "K N bits block_size weight_prepacked",
     .inert = "accuracy_level", .flags = ROW_WIDENS),
    CONTRIBUTED("QGemm", 1, {6, 9}, translate_gemm, "alpha transA transB"),
    CONTRIBUTED("QLinearConcat", 1, {5, MANY}, translate_concat, "axis"),
    CONTRIBUTED("QLinearWhere", 1, {9, 9}, translate_through_floats, .op = "Where", .variant = 1),
    CONTRIBUTED("QuantizeLinear", 1, {2, 3}, translate_quantize, "axis", .flags = ROW_TAKES_PACKED),
    THROUGH_FLOATS("Add", 8, NULL),
    THROUGH_FLOATS("AveragePool", 5, WINDOW_ATTRIBUTES " ceil_mode channels_last count_include_pad"),
    THROUGH_FLOATS("GlobalAveragePool", 5, "channels_last"),
    THROUGH_FLOATS("LeakyRelu", 5, "alpha"),
    THROUGH_FLOATS("Mul", 8, NULL),
    THROUGH_FLOATS("Sigmoid", 5, NULL),
    THROUGH_FLOATS("Softmax", 5, "axis opset"),
    {0},
};
/* clang-format on */
