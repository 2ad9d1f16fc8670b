/* The list of all operator tables. */
#include "ir/ops/tables.h"

/* clang-format off */
const OpDef *const op_tables[] = {
    elementwise_ops,
    creation_ops,
    reshape_ops,
    movement_ops,
    slice_ops,
    pad_ops,
    indexing_ops,
    reduction_ops,
    normalization_ops,
    product_ops,
    einsum_ops,
    convolution_ops,
    pool_ops,
    sequence_ops,
    resize_ops,
    sample_ops,
    quantized_ops,
    recurrent_ops,
    onnx_support_ops,
    control_ops,
    vm_ops,
    NULL,
};
/* clang-format on */
