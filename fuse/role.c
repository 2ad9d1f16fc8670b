/* Reads each operator's role off its definition, so that a new operator needs no entry here. */
#include "fuse/role.h"

#include "ir/passes/build.h"

/* The longest chain of floating units. It bounds what copying them can cost. */
enum { CHAIN_LIMIT = 12 };

static int count_operands(const Unit *unit)
{
    int count = 0;
    for (int i = 0; i < unit->inputs.count; i++)
        count += !unit->inputs.at[i]->literal;
    return count;
}

static bool only_moves(const Stage *stage)
{
    if (stage->value->kind != SCALAR_LOAD)
        return false;
    for (int i = 0; i < stage->value->position->rank; i++)
        if (stage->value->position->at[i]->reads_data)
            return false;
    return true;
}

static Role role_from_stages(const Unit *unit, StageList stages)
{
    bool has_one_operand = count_operands(unit) == 1 && !unit->inputs.at[0]->literal;
    Role role = has_one_operand && unit->outputs.count == 1 ? ROLE_VIEW : ROLE_MAP;
    for (int i = 0; i < stages.count; i++) {
        const Stage *stage = stages.at[i];
        Role least = ROLE_MAP;
        if (stage->routine)
            return ROLE_HEAVY;
        if (stage->kind == STAGE_UPDATE || stage->kind == STAGE_SORT)
            least = ROLE_SEQUENTIAL;
        else if (stage->kind == STAGE_MAP && stage->value->reduces)
            least = ROLE_REDUCTION;
        else if (stage->kind == STAGE_INPUT || only_moves(stage))
            continue;
        role = role == ROLE_VIEW || least > role ? least : role;
    }
    return role;
}

/* Each reader widens quantised bytes for itself, so that only the bytes are ever stored. */
static bool widens_bytes(const Unit *unit)
{
    return node_is(unit->node, "qnn.dequantize") && count_operands(unit) == 1 &&
           !unit->inputs.at[0]->literal && dtype_is_byte(unit->inputs.at[0]->type->dtype);
}

static Role refined_role(Context *cx, Unit *unit)
{
    const Node *node = unit->node;
    Role role = widens_bytes(unit) ? ROLE_VIEW : ROLE_MAP;
    bool is_arithmetic = node->op->pattern == PATTERN_ELEMENTWISE ||
                         (node->op->pattern == PATTERN_BROADCAST && node->inputs.count > 1);
    if (!is_arithmetic) {
        Instance instance = node_instance(cx, node);
        role = role_from_stages(unit, stages_in_order(cx, instance.outputs));
        unit->is_contiguous = role == ROLE_VIEW && instance_view(cx, &instance, 0, &(int){0});
    }
    if (role == ROLE_MAP && unit->outputs.count == 1 && count_operands(unit) == 0)
        return ROLE_SOURCE;
    if (role == ROLE_MAP && node->op->flags & OP_TAKES_TUPLE)
        return ROLE_CONCATENATION;
    if (role == ROLE_REDUCTION && node->op->pattern == PATTERN_ANCHOR &&
        !type_equal(unit->inputs.at[0]->type, unit->outputs.at[0]->type))
        return ROLE_POOL;
    return role;
}

static int chain_length(const Unit *unit)
{
    int length = 0;
    for (; unit && unit->floats; unit = unit->role == ROLE_VIEW ? unit->inputs.at[0]->producer : NULL)
        length++;
    return length;
}

void network_assign_roles(Network *net)
{
    for (int i = 0; i < net->units.count; i++) {
        Unit *unit = net->units.at[i];
        if (unit_can_fuse(unit))
            unit->role = refined_role(net->cx, unit);
        unit->floats =
            (unit->role == ROLE_VIEW || unit->role == ROLE_SOURCE) && !unit->outputs.at[0]->is_result;
        unit->floats &= chain_length(unit) <= CHAIN_LIMIT;
        for (int k = 0; k < unit->inputs.count; k++) {
            Unit *producer = unit->inputs.at[k]->producer;
            /* A shape function has to see the sizes' operands themselves. */
            if (producer && (!unit_is_operator(unit) || unit->node->introduced.count))
                producer->floats = false;
        }
    }
}
