/* Rows for the fused operators that ONNX Runtime's optimiser writes. They are taken apart again, since Ingot
 * does its own fusion. */
#include "frontend/onnx/delegate.h"
#include "frontend/onnx/emit.h"

#include <string.h>

static const double BERT_EPSILON = 1e-12;

static Node *biased_input(Translation *t)
{
    return onnx_add_optional(t, onnx_input(t, 0), onnx_optional(t, 1));
}

static Node *translate_gelu(Translation *t)
{
    return APPLY(t, "ingot.gelu", biased_input(t));
}

static Node *translate_fast_gelu(Translation *t)
{
    return onnx_gelu_by_tanh(t, biased_input(t));
}

static Node *translate_quick_gelu(Translation *t)
{
    Node *x = onnx_input(t, 0);
    return APPLY(t, "multiply", x, APPLY(t, "sigmoid", onnx_scale(t, x, onnx_float(t, "alpha", 1.702))));
}

static Node *translate_fused_conv(Translation *t)
{
    Node *y = onnx_convolve(t, onnx_input(t, 0), onnx_input(t, 1), onnx_optional(t, 2));
    y = onnx_add_optional(t, y, onnx_optional(t, 3));
    if (!onnx_has(t, "activation"))
        return y;
    Activation a = onnx_activation(t, onnx_text(t, "activation", NULL));
    const OnnxAttribute *parameters = onnx_attribute(t, "activation_params", ONNX_FLOATS);
    if (parameters && parameters->fields->n_floats != (size_t)a.parameter_count)
        fail(t->cx, "the activation %s takes %d parameters", a.name, a.parameter_count);
    for (; parameters && a.given < a.parameter_count; a.given++)
        a.parameters[a.given] = parameters->fields->floats[a.given];
    return onnx_activate(t, &a, y);
}

static Node *translate_fused_gemm(Translation *t)
{
    Node *y = onnx_gemm(t, onnx_input(t, 0), onnx_input(t, 1), onnx_optional(t, 2));
    if (!onnx_has(t, "activation"))
        return y;
    Activation a = onnx_activation(t, onnx_text(t, "activation", NULL));
    const char *names[] = {"activation_alpha",
                           strcmp(a.name, "Selu") == 0 ? "activation_gamma" : "activation_beta"};
    for (; a.given < COUNT_OF(names) && a.given < a.parameter_count && onnx_has(t, names[a.given]); a.given++)
        a.parameters[a.given] = onnx_float(t, names[a.given], 0);
    return onnx_activate(t, &a, y);
}

/* With transBatch, the operand's rows come before its batch axes. */
static Node *matmul_operand(Translation *t, int i, const char *transposes_batch, const char *transposes)
{
    Node *x = onnx_input(t, i);
    int rows = rank_of(x) - 2;
    if (onnx_flag(t, transposes_batch, false) && rows >= 0)
        x = onnx_move_axis(t, x, 0, rows);
    return onnx_flag(t, transposes, false) && rows >= 0 ? onnx_move_axis(t, x, rows, rows + 1) : x;
}

static Node *translate_fused_matmul(Translation *t)
{
    Node *a = matmul_operand(t, 0, "transBatchA", "transA");
    Node *b = matmul_operand(t, 1, "transBatchB", "transB");
    return onnx_scale(t, APPLY(t, "ingot.matmul", a, b), onnx_float(t, "alpha", 1));
}

static Node *translate_simplified_norm(Translation *t)
{
    return onnx_translate_as(t, "RMSNormalization", 0, t->inputs);
}

/* The simplified form takes no mean off, and has no beta. */
static Node *translate_skip_norm(Translation *t)
{
    enum { INPUT, SKIP, GAMMA, BETA, SUM_OUTPUT = 3 };
    bool is_simplified = t->row->variant;
    if (onnx_wants(t, 1) || onnx_wants(t, 2))
        onnx_refuse(t, "the outputs mean and inv_std_var are not supported");
    Node *biased = onnx_add_optional(t, onnx_input(t, INPUT), onnx_optional(t, t->row->inputs.most - 1));
    Node *sum = APPLY(t, "add", biased, onnx_input(t, SKIP));
    onnx_output(t, SUM_OUTPUT, sum);
    int axis = onnx_wrap_axis(t, -1, rank_of(sum));
    double epsilon = onnx_float(t, "epsilon", BERT_EPSILON);
    return is_simplified
               ? onnx_rms_norm(t, sum, onnx_input(t, GAMMA), axis, epsilon)
               : onnx_layer_norm(t, sum, onnx_input(t, GAMMA), onnx_optional(t, BETA), axis, epsilon);
}

/* The inputs of the embedding layers. In the quantised one, the scales of the weights follow, and then their
 * zero points. */
enum { IDS, SEGMENT_IDS, WORDS, POSITIONS, SEGMENTS, NORM_SCALE, NORM_BIAS, MASK, POSITION_IDS };
enum { FIRST_SCALE = MASK + 1, WEIGHT_COUNT = MASK - WORDS };

static bool is_quantized(const Translation *t)
{
    return t->row->variant;
}

/* x is all or part of a weight. */
static Node *real_weight(Translation *t, int weight, Node *x)
{
    if (!is_quantized(t))
        return onnx_widen(t, x);
    int scale = FIRST_SCALE + weight - WORDS;
    return onnx_translate_as(t, "DequantizeLinear", 0,
                             NODES(x, onnx_input(t, scale), onnx_optional(t, scale + WEIGHT_COUNT)));
}

static Node *look_up(Translation *t, int table, Node *ids)
{
    return real_weight(t, table, onnx_gather(t, onnx_input_of_rank(t, table, 2), 0, ids));
}

static Node *translate_embed_norm(Translation *t)
{
    Node *ids = onnx_input_of_rank(t, IDS, 2);
    bool has_places = !is_quantized(t) && onnx_optional(t, POSITION_IDS);
    Node *places = has_places ? onnx_input_of_rank(t, POSITION_IDS, 2) : onnx_count(t, size_of(ids, 1));
    Node *sum = APPLY(t, "add", look_up(t, WORDS, ids), look_up(t, POSITIONS, places));
    if (onnx_optional(t, SEGMENT_IDS))
        sum = APPLY(t, "add", sum, look_up(t, SEGMENTS, onnx_input_of_rank(t, SEGMENT_IDS, 2)));

    Node *mask = onnx_optional(t, MASK) ? onnx_input_of_rank(t, MASK, 2)
                                        : onnx_full(t, ids->type->shape, onnx_number(t, ids, 0));
    onnx_output(
        t, 1,
        onnx_reduce(t, "sum", onnx_cast(t, onnx_with(t, "equal", mask, 1), DTYPE_INT32), INTS(1), false));
    DType dtype = dtype_of(onnx_input(t, is_quantized(t) ? FIRST_SCALE : WORDS));
    onnx_output(t, 2, onnx_cast(t, sum, dtype));
    Node *scale = real_weight(t, NORM_SCALE, onnx_input(t, NORM_SCALE));
    Node *bias = real_weight(t, NORM_BIAS, onnx_input(t, NORM_BIAS));
    return onnx_cast(t, onnx_layer_norm(t, sum, scale, bias, 2, onnx_float(t, "epsilon", BERT_EPSILON)),
                     dtype);
}

/* clang-format off */
#define FUSED(...) CONTRIBUTED(__VA_ARGS__, .flags = ROW_ON_FLOATS)

const OnnxRow onnx_fused_rows[] = {
    FUSED("BiasGelu", 1, {2, 2}, translate_gelu),
    CONTRIBUTED("EmbedLayerNormalization", 1, {1, 9}, translate_embed_norm, "epsilon",
     .inert = "mask_index_type", .optional_outputs = 2),
    FUSED("FastGelu", 1, {1, 2}, translate_fast_gelu),
    FUSED("FusedConv", 1, {2, 4}, translate_fused_conv,
     WINDOW_ATTRIBUTES " activation activation_params group"),
    FUSED("FusedGemm", 1, {2, 3}, translate_fused_gemm,
          "activation activation_alpha activation_beta activation_gamma alpha beta transA transB"),
    FUSED("FusedMatMul", 1, {2, 2}, translate_fused_matmul, "alpha transA transB transBatchA transBatchB"),
    FUSED("Gelu", 1, {1, 1}, translate_gelu),
    CONTRIBUTED("QEmbedLayerNormalization", 1, {1, 18}, translate_embed_norm, "epsilon",
     .optional_outputs = 1, .variant = true),
    FUSED("QuickGelu", 1, {1, 1}, translate_quick_gelu, "alpha"),
    FUSED("SkipLayerNormalization", 1, {3, 5}, translate_skip_norm, "epsilon", .optional_outputs = 3),
    FUSED("SkipSimplifiedLayerNormalization", 1, {3, 4}, translate_skip_norm, "epsilon",
     .optional_outputs = 3, .variant = true),
    /* ONNX Runtime puts this one in the default domain. */
    {"SimplifiedLayerNormalization", 1, {2, 2}, translate_simplified_norm, "axis epsilon stash_type"},
    {0},
};
/* clang-format on */
