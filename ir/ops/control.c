/* Operators that compute nothing, but steer fusion or stop a run. */
#include "ir/ops/define.h"
#include "ir/ops/tables.h"

/* The check is left to the run even if it is certain to fail, since its branch may never be taken. */
static void define_require(Context *cx, Call *call)
{
    const Stage *condition = call->inputs[0];
    require_dtype(cx, call, condition, DTYPE_BOOL);
    Indices axes = shape_axes(cx, condition->shape);
    /* A condition on sizes stays one in a fused function, so that it is checked in turn with the others. */
    bool is_on_sizes = condition->kind == STAGE_MAP && !condition->value->reads_data;
    const Scalar *holds =
        scalar_reduce(cx, OP_AND, axes, (is_on_sizes ? stage_value_at : scalar_load)(cx, condition, axes));
    if (!scalar_is(holds, 1))
        list_push(cx, &call->checks, (Check){holds, attr_text(cx, call, "message"), call->origin});
    call_output(cx, call, condition);
}

/* A barrier gives its operand back, whatever its type, and so needs no definition. */
#define BARRIER(op, more_flags, ...) \
    ROW(op, OPAQUE, 1, NULL, .flags = OP_IS_BARRIER | (more_flags), __VA_ARGS__)

const OpDef control_ops[] = {
    BARRIER("annotation.stop_fusion", 0),
    BARRIER("ingot.let", 0),
    BARRIER("on_device", OP_NEVER_FOLDS,
            .attrs = ATTR_SPECS(OPTIONAL("virtual_device"), OPTIONAL("constrain_result"),
                                OPTIONAL("constrain_body"), OPTIONAL("device_type"), OPTIONAL("se_scope"),
                                OPTIONAL("is_fixed"))),
    BARRIER("device_copy", OP_NEVER_FOLDS,
            .attrs = ATTR_SPECS(OPTIONAL("src_virtual_device"), OPTIONAL("dst_virtual_device"),
                                OPTIONAL("src_dev_type"), OPTIONAL("dst_dev_type"), OPTIONAL("src_se_scope"),
                                OPTIONAL("dst_se_scope"))),
    ROW("ingot.require", OPAQUE, 1, define_require, .flags = OP_HAS_EFFECT | OP_NEVER_FOLDS,
        .attrs = ATTR_SPECS(DEFAULT_TEXT("message", "a required condition does not hold"))),
    {0},
};
