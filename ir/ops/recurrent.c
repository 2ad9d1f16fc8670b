/* A recurrent layer, from the products with its inputs on. */
#include "ir/ops/define.h"
#include "ir/ops/tables.h"
#include "ir/routine.h"

static void define_recurrent(Context *cx, Call *call)
{
    enum { INPUTS, WEIGHT, INITIAL, RESET_BIAS };
    static const int gate_counts[] = {
        [CELL_TANH] = 1, [CELL_LSTM] = 4, [CELL_GRU] = 3, [CELL_GRU_LINEAR_BEFORE_RESET] = 3};
    Cell cell =
        (Cell)attr_choice(cx, call, "cell", CHOICES("tanh", "lstm", "gru", "gru_linear_before_reset"));
    const Stage *inputs = call_input(cx, call, INPUTS, 3);
    const Stage *weight = call_input(cx, call, WEIGHT, 2);
    require_float(cx, call, inputs);
    for (int i = 1; i < call->input_count; i++)
        require_dtype(cx, call, call->inputs[i], inputs->dtype);

    const Index *width = weight->shape.at[1];
    const Index *columns = index_mul_int(cx, width, gate_counts[cell]);
    call_same_size(cx, call, weight->shape.at[0], columns, "the weight's rows and the gates' widths");
    call_same_size(cx, call, inputs->shape.at[2], columns, "the inputs' columns and the gates' widths");
    Shape states = INDICES(inputs->shape.at[1], index_mul_int(cx, width, cell == CELL_LSTM ? 2 : 1));
    call_same_shape(cx, call, call->inputs[INITIAL]->shape, states, "the given and the needed states");
    const Stage *reset_bias = call->input_count > RESET_BIAS ? call_input(cx, call, RESET_BIAS, 1) : NULL;
    if (reset_bias && cell != CELL_GRU_LINEAR_BEFORE_RESET)
        call_fail(cx, call, "only \"gru_linear_before_reset\" takes a reset bias");
    if (reset_bias)
        call_same_size(cx, call, reset_bias->shape.at[0], width,
                       "the widths of the reset bias and the layer");
    call_output(cx, call,
                stage_recurrent(cx, cell, inputs, stage_swap_last_axes(cx, weight),
                                stage_reshape(cx, call->inputs[INITIAL], states), reset_bias,
                                attr_bool(cx, call, "reversed")));
}

const OpDef recurrent_ops[] = {
    ROW("ingot.recurrent", ANCHOR, 3, define_recurrent, .optional_inputs = 1,
        .attrs = ATTR_SPECS(REQUIRED("cell"), DEFAULT_INT("reversed", 0))),
    {0},
};
