/* The table of each operator family, and the forms in which rows are written. */
#ifndef IR_OPS_TABLES_H
#define IR_OPS_TABLES_H

#include "ir/op.h"

/* clang-format off */
/* Name, fusion pattern, number of operands and definition; then any other fields of OpDef. */
#define ROW(op, kind, operands, function, ...) \
    {.name = (op), .pattern = PATTERN_##kind, .input_count = (operands), .define = (function), __VA_ARGS__}
/* The dyn.* form of an operator. It has the same attributes. Give operand_attrs among the other fields. */
#define DYNAMIC_ROW(op, kind, operands, ...) \
    {.name = "dyn." op, .pattern = PATTERN_##kind, .input_count = (operands), .static_form = (op), __VA_ARGS__}
/* clang-format on */

/* The attributes that qnn.* operators have in common with their floating-point forms. A default of one number
 * stands for that number on every axis. */
#define DENSE_ATTRS OPTIONAL("units"), OPTIONAL("out_dtype")
#define TRANSPOSE_ATTRS DEFAULT_INT("transpose_a", 0), DEFAULT_INT("transpose_b", 0)
#define WINDOW_ATTRS DEFAULT_INT("strides", 1), DEFAULT_INT("padding", 0), DEFAULT_INT("dilation", 1)
#define CONVOLUTION_ATTRS(data, kernel)                                                                   \
    WINDOW_ATTRS, DEFAULT_INT("groups", 1), OPTIONAL("channels"), OPTIONAL("kernel_size"),                \
        DEFAULT_TEXT("data_layout", data), DEFAULT_TEXT("kernel_layout", kernel), OPTIONAL("out_layout"), \
        OPTIONAL("out_dtype")
#define TRANSPOSED_CONVOLUTION_ATTRS(data, kernel) \
    CONVOLUTION_ATTRS(data, kernel), DEFAULT_INT("output_padding", 0)
#define POOL_LAYOUT_ATTRS(data) DEFAULT_TEXT("layout", data), OPTIONAL("out_layout")
#define POOL_ATTRS(data)                                                                       \
    REQUIRED("pool_size"), WINDOW_ATTRS, POOL_LAYOUT_ATTRS(data), DEFAULT_INT("ceil_mode", 0), \
        DEFAULT_INT("start_inside", 0)
#define AVERAGE_POOL_ATTRS(data) POOL_ATTRS(data), DEFAULT_INT("count_include_pad", 0)

extern const OpDef elementwise_ops[];
extern const OpDef creation_ops[];
extern const OpDef reshape_ops[];
extern const OpDef movement_ops[];
extern const OpDef slice_ops[];
extern const OpDef pad_ops[];
extern const OpDef indexing_ops[];
extern const OpDef reduction_ops[];
extern const OpDef normalization_ops[];
extern const OpDef product_ops[];
extern const OpDef einsum_ops[];
extern const OpDef convolution_ops[];
extern const OpDef pool_ops[];
extern const OpDef sequence_ops[];
extern const OpDef resize_ops[];
extern const OpDef sample_ops[];
extern const OpDef quantized_ops[];
extern const OpDef recurrent_ops[];
extern const OpDef onnx_support_ops[];
extern const OpDef control_ops[];
extern const OpDef vm_ops[];

#endif
