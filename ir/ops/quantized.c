/* The qnn.* operators, on integers q that stand for scale * (q - zero point). Most are an ordinary operator
 * between two conversions. */
#include "ir/ops/layout.h"
#include "ir/ops/tables.h"
#include "ir/routine.h"

#include <float.h>
#include <string.h>

/* Both broadcast against the tensor that they describe. */
typedef struct Quantization {
    const Stage *scale, *zero;
} Quantization;

/* Where no axis may have parameters of its own. */
enum { NO_AXIS = -1 };

/* A scale or a zero point, for the whole of a shape or for each channel along an axis. */
static const Stage *spread(Context *cx, Call *call, const Stage *parameter, Shape shape, int axis)
{
    const Index *count = shape_count(cx, parameter->shape);
    if (axis == NO_AXIS || index_is(count, 1))
        return stage_fill(cx, (Shape){0}, call_single(cx, call, parameter));
    Shape along = INDICES(count);
    while (along.rank < shape.rank - axis)
        indices_push(cx, &along, index_int(cx, 1));
    require_broadcasts_to(cx, call, along, shape);
    return stage_reshape(cx, parameter, along);
}

static const Stage *zero_point(Context *cx, Call *call, const Stage *zero, Shape shape, int axis)
{
    require_integer(cx, call, zero);
    return stage_cast(cx, DTYPE_INT32, spread(cx, call, zero, shape, axis));
}

static Quantization quantization_of(Context *cx, Call *call, const Stage *scale, const Stage *zero,
                                    Shape shape, int axis)
{
    require_float(cx, call, scale);
    return (Quantization){stage_cast(cx, DTYPE_FLOAT32, spread(cx, call, scale, shape, axis)),
                          zero_point(cx, call, zero, shape, axis)};
}

/* Inputs `first` and the one after it. An attribute may name an axis of `data`, which matters only if one of
 * them has several elements. */
static Quantization input_quantization(Context *cx, Call *call, int first, const Stage *data,
                                       const char *axis_name)
{
    const Stage *scale = call->inputs[first];
    const Stage *zero = call->inputs[first + 1];
    bool is_uniform = index_is(shape_count(cx, scale->shape), 1) && index_is(shape_count(cx, zero->shape), 1);
    int axis = axis_name && !is_uniform ? attr_axis(cx, call, axis_name, data->shape.rank) : NO_AXIS;
    return quantization_of(cx, call, scale, zero, data->shape, axis);
}

static DType integer_result(Context *cx, const Call *call, DType dtype)
{
    if (!dtypes[dtype].is_integer || dtypes[dtype].size > dtypes[DTYPE_INT32].size || dtype == DTYPE_UINT32)
        call_fail(cx, call, "%s is not a quantized type", dtypes[dtype].name);
    return dtype;
}

static const Scalar *element(Context *cx, const Stage *source, const Stage *map)
{
    return scalar_load_broadcast(cx, source, map->shape, map->axes);
}

static const Scalar *saturate(Context *cx, DType dtype, const Scalar *x)
{
    const Scalar *low = scalar_int(cx, x->dtype, value_lowest(dtype).integer);
    return scalar_cast(cx, dtype,
                       scalar_clamp(cx, x, low, scalar_int(cx, x->dtype, value_highest(dtype).integer)));
}

static const Stage *less_zero_point(Context *cx, const Call *call, const Stage *data, const Stage *zero)
{
    require_integer(cx, call, data);
    return stage_combine(cx, OP_SUBTRACT, stage_cast(cx, DTYPE_INT32, data), zero);
}

/* Adds the zero point to a whole number of steps, and ends the map. */
static const Stage *end_quantized(Context *cx, Stage *out, const Scalar *steps, const Stage *zero,
                                  DType dtype)
{
    return map_end(
        cx, out,
        saturate(cx, dtype, scalar_add(cx, steps, scalar_cast(cx, steps->dtype, element(cx, zero, out)))));
}

static const Stage *quantize(Context *cx, const Stage *data, Quantization q, DType dtype, Operation rounding)
{
    Stage *out = map_begin(cx, data->shape);
    const Scalar *x = scalar_cast(cx, DTYPE_FLOAT32, element(cx, data, out));
    return end_quantized(cx, out, scalar_unary(cx, rounding, scalar_div(cx, x, element(cx, q.scale, out))),
                         q.zero, dtype);
}

static const Stage *dequantize(Context *cx, const Call *call, const Stage *data, Quantization q)
{
    const Stage *steps = stage_cast(cx, DTYPE_FLOAT32, less_zero_point(cx, call, data, q.zero));
    return stage_combine(cx, OP_MULTIPLY, steps, q.scale);
}

/* A ratio as multiplier / 2^shift, where the multiplier has 31 bits. */
typedef struct FixedPoint {
    const Stage *multiplier, *shift;
} FixedPoint;

enum {
    MULTIPLIER_BITS = 31,
    SHIFT_LIMIT = 62,
    FRACTION_BITS = DBL_MANT_DIG - 1,
    EXPONENT_MASK = 2 * DBL_MAX_EXP - 1
};

/* The shift that brings the magnitude of a float64 into [2^30, 2^31), as far as an int64 can be shifted. */
static const Scalar *normalizing_shift(Context *cx, const Scalar *ratio)
{
    const Scalar *bits =
        scalar_with(cx, OP_SHIFT_RIGHT, scalar_reinterpret(cx, DTYPE_INT64, ratio), FRACTION_BITS);
    const Scalar *exponent =
        scalar_with(cx, OP_SUBTRACT, scalar_with(cx, OP_AND, bits, EXPONENT_MASK), DBL_MAX_EXP - 2);
    const Scalar *shift = scalar_sub(cx, scalar_int(cx, DTYPE_INT64, MULTIPLIER_BITS), exponent);
    return scalar_clamp(cx, shift, scalar_int(cx, DTYPE_INT64, 0), scalar_int(cx, DTYPE_INT64, SHIFT_LIMIT));
}

static const Scalar *power_of_two(Context *cx, const Scalar *exponent)
{
    return scalar_binary(cx, OP_SHIFT_LEFT, scalar_int(cx, DTYPE_INT64, 1), exponent);
}

static FixedPoint fixed_point(Context *cx, const Stage *ratio)
{
    Stage *shifts = map_begin(cx, ratio->shape);
    const Stage *shift = map_end(cx, shifts, normalizing_shift(cx, element(cx, ratio, shifts)));
    Stage *out = map_begin(cx, ratio->shape);
    const Scalar *unit = scalar_cast(cx, DTYPE_FLOAT64, power_of_two(cx, element(cx, shift, out)));
    const Scalar *multiplier = scalar_unary(cx, OP_ROUND, scalar_mul(cx, element(cx, ratio, out), unit));
    return (FixedPoint){map_end(cx, out, scalar_cast(cx, DTYPE_INT64, multiplier)), shift};
}

typedef enum Halves { HALVES_UP, HALVES_AWAY, HALVES_TO_EVEN } Halves;

/* How a requantization rounds. */
typedef struct Rounding {
    Halves halves;
    DType dtype; /* int64 for fixed point */
} Rounding;

static const Rounding usual_rounding = {.dtype = DTYPE_INT64};

static const Scalar *scale_exactly(Context *cx, const Stage *steps, const Stage *ratio, const Stage *map,
                                   bool halves_away)
{
    FixedPoint f = fixed_point(cx, ratio);
    const Scalar *shift = element(cx, f.shift, map);
    const Scalar *product =
        scalar_mul(cx, scalar_cast(cx, DTYPE_INT64, element(cx, steps, map)), element(cx, f.multiplier, map));
    const Scalar *unit = power_of_two(cx, shift);
    if (halves_away)
        unit = scalar_sub(cx, unit, scalar_cast(cx, DTYPE_INT64, scalar_with(cx, OP_LESS, product, 0)));
    return scalar_binary(cx, OP_SHIFT_RIGHT,
                         scalar_add(cx, product, scalar_with(cx, OP_SHIFT_RIGHT, unit, 1)), shift);
}

static const Scalar *scale_in_floats(Context *cx, const Stage *steps, const Stage *ratio, const Stage *map,
                                     Rounding rounding)
{
    const double half = 0.5;
    const Scalar *product = scalar_mul(cx, scalar_cast(cx, rounding.dtype, element(cx, steps, map)),
                                       element(cx, stage_cast(cx, rounding.dtype, ratio), map));
    if (rounding.halves == HALVES_UP)
        return scalar_unary(cx, OP_FLOOR, scalar_with(cx, OP_ADD, product, half));
    return scalar_unary(cx, rounding.halves == HALVES_AWAY ? OP_ROUND : OP_ROUND_EVEN, product);
}

/* From int32 steps of one scale, with no zero point, to a quantization whose scale is the same everywhere. */
static const Stage *rescale(Context *cx, const Stage *steps, const Stage *scale, Quantization to, DType dtype,
                            Rounding rounding)
{
    const Stage *ratio = stage_combine(cx, OP_DIVIDE, stage_cast(cx, DTYPE_FLOAT64, scale),
                                       stage_cast(cx, DTYPE_FLOAT64, to.scale));
    Stage *out = map_begin(cx, steps->shape);
    const Scalar *scaled = rounding.dtype == DTYPE_INT64
                               ? scale_exactly(cx, steps, ratio, out, rounding.halves == HALVES_AWAY)
                               : scale_in_floats(cx, steps, ratio, out, rounding);
    return end_quantized(cx, out, scaled, to.zero, dtype);
}

static const Stage *requantize(Context *cx, const Call *call, const Stage *data, Quantization from,
                               Quantization to, DType dtype)
{
    return rescale(cx, less_zero_point(cx, call, data, from.zero), from.scale, to, dtype, usual_rounding);
}

/* The last two inputs. */
static Quantization output_quantization(Context *cx, Call *call)
{
    return input_quantization(cx, call, call->input_count - 2, call->inputs[0], NULL);
}

static void define_quantize(Context *cx, Call *call)
{
    const Stage *data = call->inputs[0];
    require_float(cx, call, data);
    DType dtype = integer_result(cx, call, attr_dtype(cx, call, "out_dtype", DTYPE_INT8));
    Operation rounding =
        attr_choice(cx, call, "rounding", CHOICES("TONEAREST", "TOEVEN")) ? OP_ROUND_EVEN : OP_ROUND;
    call_output(cx, call, quantize(cx, data, input_quantization(cx, call, 1, data, "axis"), dtype, rounding));
}

static void define_dequantize(Context *cx, Call *call)
{
    const Stage *data = call->inputs[0];
    const Stage *real = dequantize(cx, call, data, input_quantization(cx, call, 1, data, "axis"));
    call_output(cx, call, stage_cast(cx, attr_dtype(cx, call, "out_dtype", DTYPE_FLOAT32), real));
}

static void define_requantize(Context *cx, Call *call)
{
    static const Halves rules[] = {HALVES_UP, HALVES_UP, HALVES_AWAY, HALVES_TO_EVEN};
    static const DType computed_in[] = {DTYPE_INT64, DTYPE_INT64, DTYPE_FLOAT32, DTYPE_FLOAT64};
    const Stage *data = call->inputs[0];
    Rounding rounding = {
        .halves = rules[attr_choice(cx, call, "rounding", CHOICES("None", "UPWARD", "TONEAREST", "TOEVEN"))],
        .dtype = computed_in[attr_choice(cx, call, "compute_dtype",
                                         CHOICES("None", "int64", "float32", "float64"))]};
    if (rounding.halves == HALVES_TO_EVEN && rounding.dtype == DTYPE_INT64)
        call_fail(cx, call, "rounding=\"TOEVEN\" needs a floating-point compute_dtype");
    DType dtype = integer_result(cx, call, attr_dtype(cx, call, "out_dtype", data->dtype));
    Quantization from = input_quantization(cx, call, 1, data, "axis");
    const Stage *steps = less_zero_point(cx, call, data, from.zero);
    call_output(cx, call, rescale(cx, steps, from.scale, output_quantization(cx, call), dtype, rounding));
}

/* qnn.NAME stands for nn.NAME. */
static const char *network_form(const Call *call)
{
    return call->op->name + strlen("q");
}

/* The operands less their zero points, which may differ along these axes. Padding is then plain zeros. */
static void output_contraction(Context *cx, Call *call, int data_axis, int weight_axis)
{
    const int axes[] = {data_axis, weight_axis};
    const Stage *operands[2];
    for (int i = 0; i < 2; i++) {
        const Stage *operand = call->inputs[i];
        operands[i] = less_zero_point(cx, call, operand,
                                      zero_point(cx, call, call->inputs[2 + i], operand->shape, axes[i]));
    }
    call_output(cx, call, call_delegate(cx, call, network_form(call), operands, 2));
}

static void define_convolution(Context *cx, Call *call)
{
    AxisList data = layout_find_axes(cx, call, call->inputs[0], attr_text(cx, call, "data_layout"), "C");
    AxisList weight = layout_find_axes(cx, call, call->inputs[1], attr_text(cx, call, "kernel_layout"), "O");
    output_contraction(cx, call, data.at[0], weight.at[0]);
}

static void define_dense(Context *cx, Call *call)
{
    call_input(cx, call, 1, 2);
    output_contraction(cx, call, NO_AXIS, 0);
}

static void define_batch_matmul(Context *cx, Call *call)
{
    output_contraction(cx, call, NO_AXIS, NO_AXIS);
}

static void define_integer_matmul(Context *cx, Call *call)
{
    const Stage *operands[2];
    for (int i = 0; i < 2; i++) {
        const Stage *zero = call->inputs[2 + i];
        require_integer(cx, call, zero);
        require_broadcasts_to(cx, call, zero->shape, call->inputs[i]->shape);
        operands[i] = less_zero_point(cx, call, call->inputs[i], stage_cast(cx, DTYPE_INT32, zero));
    }
    call_output(cx, call, call_delegate(cx, call, "ingot.matmul", operands, 2));
}

/* A matrix of bytes, with a scale and a zero point for each block of rows in each column. */
typedef struct Blocks {
    const Stage *steps, *scales, *zeros;
    int64_t size;
} Blocks;

static Blocks input_blocks(Context *cx, Call *call, int first)
{
    Blocks b = {call_input(cx, call, first, 2), call->inputs[first + 1], call->inputs[first + 2],
                attr_int_within(cx, call, "block_size", 1, FACTOR_LIMIT)};
    if (!dtype_is_byte(b.steps->dtype))
        call_fail(cx, call, "the weights must be int8 or uint8, not %s", dtypes[b.steps->dtype].name);
    require_dtype(cx, call, b.scales, DTYPE_FLOAT32);
    require_dtype(cx, call, b.zeros, b.steps->dtype);
    Shape shape =
        INDICES(index_ceil_div(cx, b.steps->shape.at[0], index_int(cx, b.size)), b.steps->shape.at[1]);
    require_broadcasts_to(cx, call, b.scales->shape, shape);
    require_broadcasts_to(cx, call, b.zeros->shape, shape);
    b.scales = stage_broadcast(cx, b.scales, shape);
    b.zeros = stage_broadcast(cx, b.zeros, shape);
    return b;
}

static void define_dequantize_blocks(Context *cx, Call *call)
{
    Blocks b = input_blocks(cx, call, 0);
    call_output(cx, call, stage_dequantize_blocks(cx, b.steps, b.scales, b.zeros, b.size));
}

/* The weights are float16, or the operands of ingot.dequantize_blocks. */
static void define_narrow_matmul(Context *cx, Call *call)
{
    const Stage *a = call->inputs[0];
    require_dtype(cx, call, a, DTYPE_FLOAT32);
    require_least_rank(cx, call, a, 2);
    Blocks b = {call_input(cx, call, 1, 2)};
    if (call->input_count == 4)
        b = input_blocks(cx, call, 1);
    else if (call->input_count != 2 || b.steps->dtype != DTYPE_FLOAT16)
        call_fail(cx, call, "weights that are not float16 need both scales and zero points");
    call_same_size(cx, call, a->shape.at[a->shape.rank - 1], b.steps->shape.at[0],
                   "the sizes that are summed over");
    call_output(cx, call, stage_narrow_product(cx, a, b.steps, b.scales, b.zeros, b.size));
}

enum { LEFT_QUANTIZATION = 2, RIGHT_QUANTIZATION = 4 };

/* Each side is brought to the result's quantization, so the sum holds its zero point twice, and the
 * difference not at all. */
static void define_sum(Context *cx, Call *call)
{
    Operation operation = (Operation)call->op->variant;
    const Stage *left = call->inputs[0];
    const Stage *right = call->inputs[1];
    DType dtype = integer_result(cx, call, left->dtype);
    Quantization to = output_quantization(cx, call);
    left = requantize(cx, call, left, input_quantization(cx, call, LEFT_QUANTIZATION, left, "lhs_axis"), to,
                      DTYPE_INT32);
    right = requantize(cx, call, right, input_quantization(cx, call, RIGHT_QUANTIZATION, right, "rhs_axis"),
                       to, DTYPE_INT32);
    Stage *out = map_begin(cx, call_broadcast(cx, call, left->shape, right->shape));
    const Scalar *steps = scalar_sub(cx, element(cx, right, out), element(cx, to.zero, out));
    call_output_map(cx, call, out,
                    saturate(cx, dtype, scalar_binary(cx, operation, element(cx, left, out), steps)));
}

static const Stage *multiply(Context *cx, Call *call, const Stage *a, const Stage *b)
{
    return stage_combine(cx, OP_MULTIPLY,
                         stage_broadcast(cx, a, call_broadcast(cx, call, a->shape, b->shape)), b);
}

static void define_product(Context *cx, Call *call)
{
    const Stage *left = call->inputs[0];
    const Stage *right = call->inputs[1];
    DType dtype = integer_result(cx, call, left->dtype);
    Quantization a = input_quantization(cx, call, LEFT_QUANTIZATION, left, "lhs_axis");
    Quantization b = input_quantization(cx, call, RIGHT_QUANTIZATION, right, "rhs_axis");
    const Stage *steps =
        multiply(cx, call, less_zero_point(cx, call, left, a.zero), less_zero_point(cx, call, right, b.zero));
    const Stage *scale = multiply(cx, call, a.scale, b.scale);
    call_output(cx, call, rescale(cx, steps, scale, output_quantization(cx, call), dtype, usual_rounding));
}

static void define_concatenate(Context *cx, Call *call)
{
    enum { TUPLES = 3 };
    int count = (call->input_count - 2) / TUPLES;
    if (count < 1 || call->input_count != TUPLES * count + 2)
        call_fail(cx, call, "there must be one scale and one zero point for each tensor");
    Quantization to = output_quantization(cx, call);
    const Stage **pieces = NEW_ARRAY(cx, const Stage *, count);
    for (int i = 0; i < count; i++) {
        const Stage *piece = call->inputs[i];
        Quantization from = quantization_of(cx, call, call->inputs[count + i], call->inputs[2 * count + i],
                                            piece->shape, NO_AXIS);
        pieces[i] = requantize(cx, call, piece, from, to, integer_result(cx, call, piece->dtype));
    }
    call_output(cx, call, call_delegate(cx, call, "concatenate", pieces, count));
}

static const Stage *real_input(Context *cx, Call *call)
{
    return dequantize(cx, call, call->inputs[0], input_quantization(cx, call, 1, call->inputs[0], NULL));
}

static void output_real(Context *cx, Call *call, const Stage *real)
{
    DType dtype = integer_result(cx, call, call->inputs[0]->dtype);
    call_output(cx, call, quantize(cx, real, output_quantization(cx, call), dtype, OP_ROUND));
}

static void output_through_floats(Context *cx, Call *call, const char *op)
{
    const Stage *real = real_input(cx, call);
    output_real(cx, call, call_delegate(cx, call, op, &real, 1));
}

static void define_function(Context *cx, Call *call)
{
    output_through_floats(cx, call, call->op->name + strlen("qnn."));
}

static void define_layer(Context *cx, Call *call)
{
    output_through_floats(cx, call, network_form(call));
}

/* x * clamp(x + 3, 0, 6) / 6 */
static void define_hardswish(Context *cx, Call *call)
{
    const int reach = 3;
    const Stage *real = real_input(cx, call);
    Stage *out = map_begin(cx, real->shape);
    const Scalar *x = element(cx, real, out);
    const Scalar *top = scalar_int(cx, x->dtype, reach + reach);
    const Scalar *gate =
        scalar_clamp(cx, scalar_with(cx, OP_ADD, x, reach), scalar_int(cx, x->dtype, 0), top);
    output_real(cx, call, map_end(cx, out, scalar_div(cx, scalar_mul(cx, x, gate), top)));
}

#define QUANTIZED(op, kind, operands, function, ...) \
    ROW(op, kind, operands, function, .flags = OP_SEES_HALF, __VA_ARGS__)
#define CONTRACTION(op, function, ...) QUANTIZED(op, ANCHOR, 6, function, .attrs = ATTR_SPECS(__VA_ARGS__))
#define BINARY(op, function, operation)                           \
    QUANTIZED(op, BROADCAST, 8, function, .variant = (operation), \
              .attrs = ATTR_SPECS(DEFAULT_INT("lhs_axis", -1), DEFAULT_INT("rhs_axis", -1)))
#define FUNCTION(op) QUANTIZED(op, ELEMENTWISE, 5, define_function)

const OpDef quantized_ops[] = {
    QUANTIZED("qnn.quantize", ELEMENTWISE, 3, define_quantize,
              .attrs = ATTR_SPECS(REQUIRED("out_dtype"), DEFAULT_INT("axis", -1),
                                  DEFAULT_TEXT("rounding", "TONEAREST"))),
    QUANTIZED("qnn.dequantize", ELEMENTWISE, 3, define_dequantize,
              .attrs = ATTR_SPECS(OPTIONAL("out_dtype"), DEFAULT_INT("axis", -1))),
    QUANTIZED("qnn.requantize", ELEMENTWISE, 5, define_requantize,
              .attrs = ATTR_SPECS(OPTIONAL("out_dtype"), DEFAULT_INT("axis", -1),
                                  DEFAULT_TEXT("rounding", "None"), DEFAULT_TEXT("compute_dtype", "None"))),
    CONTRACTION("qnn.conv1d", define_convolution, CONVOLUTION_ATTRS("NCW", "OIW")),
    CONTRACTION("qnn.conv2d", define_convolution, CONVOLUTION_ATTRS("NCHW", "OIHW")),
    CONTRACTION("qnn.conv3d", define_convolution, CONVOLUTION_ATTRS("NCDHW", "OIDHW")),
    CONTRACTION("qnn.conv2d_transpose", define_convolution, TRANSPOSED_CONVOLUTION_ATTRS("NCHW", "IOHW")),
    CONTRACTION("qnn.dense", define_dense, DENSE_ATTRS),
    CONTRACTION("qnn.batch_matmul", define_batch_matmul, OPTIONAL("out_dtype"), TRANSPOSE_ATTRS),
    ROW("ingot.integer_matmul", ANCHOR, 4, define_integer_matmul),
    QUANTIZED("ingot.dequantize_blocks", INJECTIVE, 3, define_dequantize_blocks,
              .attrs = ATTR_SPECS(REQUIRED("block_size"))),
    QUANTIZED("ingot.narrow_matmul", ANCHOR, 2, define_narrow_matmul, .optional_inputs = 2,
              .attrs = ATTR_SPECS(DEFAULT_INT("block_size", FACTOR_LIMIT))),
    BINARY("qnn.add", define_sum, OP_ADD),
    BINARY("qnn.subtract", define_sum, OP_SUBTRACT),
    BINARY("qnn.mul", define_product, OP_MULTIPLY),
    ROW("qnn.concatenate", INJECTIVE, 5, define_concatenate, .flags = OP_SEES_HALF | OP_TAKES_TUPLE,
        .attrs = ATTR_SPECS(DEFAULT_INT("axis", 0))),
    QUANTIZED("qnn.avg_pool2d", ANCHOR, 5, define_layer, .attrs = ATTR_SPECS(AVERAGE_POOL_ATTRS("NCHW"))),
    QUANTIZED("qnn.softmax", ANCHOR, 5, define_layer, .attrs = ATTR_SPECS(DEFAULT_INT("axis", -1))),
    QUANTIZED("qnn.leaky_relu", ELEMENTWISE, 5, define_layer,
              .attrs = ATTR_SPECS(DEFAULT_FLOAT("alpha", 0.25))),
    QUANTIZED("qnn.hardswish", ELEMENTWISE, 5, define_hardswish),
    FUNCTION("qnn.sigmoid"),
    FUNCTION("qnn.tanh"),
    FUNCTION("qnn.abs"),
    FUNCTION("qnn.erf"),
    FUNCTION("qnn.exp"),
    FUNCTION("qnn.log"),
    FUNCTION("qnn.sqrt"),
    FUNCTION("qnn.rsqrt"),
    {0},
};
