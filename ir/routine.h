/* The heavy computations, kept explicit so that speed never hangs on recognising a pattern.
 *
 * Each function here returns an ordinary stage, which is the reference, with a Routine attached that lets
 * code generation call a tuned implementation. Operands come in one canonical axis order: an operator with
 * another layout passes transposed stages, which cost nothing. The caller has checked that the shapes agree.
 */
#ifndef IR_ROUTINE_H
#define IR_ROUTINE_H

#include "ir/stage.h"

enum { SPATIAL_LIMIT = 3, ROUTINE_OPERAND_LIMIT = 8 };

typedef enum RoutineKind {
    ROUTINE_PRODUCT,
    ROUTINE_CONVOLUTION,
    ROUTINE_ATTENTION,
    ROUTINE_RECURRENT
} RoutineKind;

/* How a window moves along one axis: output o and tap t meet input o * stride + t * dilation - before. In a
 * transposed convolution, output and input change places. */
typedef struct Window {
    int64_t stride, dilation;
    const Index *before;
} Window;

typedef struct ConvolutionForm {
    Window windows[SPATIAL_LIMIT];
    int64_t groups;
    bool transposed;
} ConvolutionForm;

typedef enum Cell { CELL_TANH, CELL_LSTM, CELL_GRU, CELL_GRU_LINEAR_BEFORE_RESET } Cell;

/* How a product or convolution takes its operands. */
typedef enum OperandForm {
    OPERANDS_PLAIN,
    /* Both are int8 or uint8, less a zero point, and the sums are int32. Then come the zero points that are
     * not just numbers: one of the left operand's type, and an int32 for each column. */
    OPERANDS_BYTES,
    /* The right operand of a float32 product is a matrix of float16, or of bytes. Bytes are followed by
     * the scales and zero points of stage_dequantize_blocks. */
    OPERANDS_NARROW
} OperandForm;

struct Routine {
    RoutineKind kind;
    int operand_count;
    const Stage *operands[ROUTINE_OPERAND_LIMIT]; /* in the order of the function's parameters; may be NULL */
    ConvolutionForm convolution;
    double scale, cutoff;
    Cell cell;
    bool reversed;
    OperandForm form;
    int32_t zero_points[2];
    int64_t block;
};

/* a[batch..., M, K] and b[batch..., K, N] give [batch..., M, N], summed in dtype. b may also be just [K, N].
 */
const Stage *stage_product(Context *cx, const Stage *a, const Stage *b, DType dtype);

/* scales[k / block, j] * (steps[k, j] - zeros[k / block, j]), as float32. */
const Stage *stage_dequantize_blocks(Context *cx, const Stage *steps, const Stage *scales, const Stage *zeros,
                                     int64_t block);
/* A float32 a times that matrix, or times a float16 one if scales is NULL. */
const Stage *stage_narrow_product(Context *cx, const Stage *a, const Stage *weights, const Stage *scales,
                                  const Stage *zeros, int64_t block);

/* input[N, spatial..., C] and weight[taps..., C / groups, O] give [N, extents..., O], summed in dtype.
 * Whatever lies outside the input is zero. */
const Stage *stage_convolution(Context *cx, const Stage *input, const Stage *weight, ConvolutionForm form,
                               Shape extents, DType dtype);

/* softmax(scale * query key^T + mask) value. query[B, H, L, D], key[B, H, S, D], value[B, H, S, E] and an
 * optional mask[B, H, L, S] give [B, H, L, E]. If cutoff is negative, an element of the mask that is no
 * greater replaces its score, whatever that is. */
const Stage *stage_attention(Context *cx, const Stage *query, const Stage *key, const Stage *value,
                             const Stage *mask, double scale, double cutoff);

/* A recurrent layer with ONNX's gate order and default activations. inputs[T, B, G * H] holds the input
 * products and the biases, weight is [H, G * H], and initial is [B, S * H], where S is 2 for an LSTM (hidden
 * state, then cell state) and otherwise 1. reset_bias[H] is for CELL_GRU_LINEAR_BEFORE_RESET only. The result
 * [T, B, S * H] holds the state after each input. */
const Stage *stage_recurrent(Context *cx, Cell cell, const Stage *inputs, const Stage *weight,
                             const Stage *initial, const Stage *reset_bias, bool reversed);

#endif
