/* Operators widen their operands and take off the zero points in stages of their own, which is the reference.
 * This looks back through those stages, so every operator and front end reaches the same routine. */
#include "ir/routine_bytes.h"

#include "ir/substitute.h"

typedef struct ByteOperand {
    const Stage *bytes, *zeros;
    int32_t zero;
} ByteOperand;

static const Scalar *behind_maps(Context *cx, const Scalar *value)
{
    while (value->kind == SCALAR_LOAD && value->dtype == DTYPE_INT32 && value->stage->kind == STAGE_MAP &&
           !value->stage->value->reduces)
        value = stage_value_at(cx, value->stage, *value->position);
    return value;
}

static const Scalar *widened_byte(const Scalar *value)
{
    return value->kind == SCALAR_CAST && dtype_is_byte(value->operands[0]->dtype) ? value->operands[0] : NULL;
}

/* The zero point as a stage over some axes of the operand, or NULL if it varies along another. */
static const Stage *zeros_over(Context *cx, const Scalar *zero, Shape shape, Indices axes)
{
    for (int i = 0; i < zero->variables->count; i++) {
        const Atom *variable = zero->variables->at[i];
        if (variable->kind == ATOM_AXIS && (!axes.rank || variable->alone != axes.at[0]))
            return NULL;
    }
    Stage *zeros = map_begin(cx, shape);
    Substitution s = {.cx = cx};
    substitution_bind_axes(&s, axes, zeros->axes);
    return map_end(cx, zeros, substitute_scalar(&s, zero));
}

/* Padding stands for the left operand's zero point, so that has to be a value of the operand's type. */
static bool find_zero(Context *cx, const Scalar *zero, bool is_left, ByteOperand *found)
{
    const Stage *bytes = found->bytes;
    if (zero->kind == SCALAR_CONSTANT) {
        found->zero = (int32_t)zero->constant.integer;
        return !is_left || (found->zero >= value_lowest(bytes->dtype).integer &&
                            found->zero <= value_highest(bytes->dtype).integer);
    }
    const int last = bytes->shape.rank - 1;
    if (!is_left)
        found->zeros = zeros_over(cx, zero, INDICES(bytes->shape.at[last]), INDICES(bytes->axes.at[last]));
    else if (widened_byte(zero) && widened_byte(zero)->dtype == bytes->dtype)
        found->zeros = zeros_over(cx, widened_byte(zero), (Shape){0}, (Indices){0});
    return found->zeros != NULL;
}

static bool find_bytes(Context *cx, const Stage *operand, bool is_left, ByteOperand *found)
{
    Stage *bytes = map_begin(cx, operand->shape);
    const Scalar *value = behind_maps(cx, scalar_load(cx, operand, bytes->axes));
    const Scalar *zero = scalar_int(cx, DTYPE_INT32, 0);
    if (scalar_is_operation(value, OP_SUBTRACT)) {
        zero = behind_maps(cx, value->operands[1]);
        value = behind_maps(cx, value->operands[0]);
    }
    if (!widened_byte(value))
        return false;
    found->bytes = map_end(cx, bytes, widened_byte(value));
    return find_zero(cx, zero, is_left, found);
}

Routine routine_on_bytes(Context *cx, Routine routine)
{
    ByteOperand found[2] = {0};
    for (int i = 0; i < 2; i++)
        if (routine.operands[i]->dtype != DTYPE_INT32 || !find_bytes(cx, routine.operands[i], !i, &found[i]))
            return routine;
    routine.form = OPERANDS_BYTES;
    routine.operand_count = 4;
    for (int i = 0; i < 2; i++) {
        routine.operands[i] = found[i].bytes;
        routine.operands[2 + i] = found[i].zeros;
        routine.zero_points[i] = found[i].zero;
    }
    return routine;
}
