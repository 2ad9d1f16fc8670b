/* Which convolutions gain from running together by lines (codegen/kernel/bands.c): those that do so little
 * arithmetic that they would wait for a large tensor to pass through memory. */
#include "fuse/group.h"
#include "fuse/strategy.h"
#include "ir/passes/build.h"
#include "ir/routine.h"

enum {
    LEAST_PASSED_BYTES = 400 << 10, /* less stays in the second-level cache as it is */
    MOST_WEIGHTS = 24 << 10,        /* they are read again for each band */
    MOST_PRODUCTS = 64,             /* for each element, unless it is pointwise */
    LEAST_LINES = 8,
    CHAIN_LENGTH = 6
};

/* The stage that calls the routine, if the unit is a light convolution with fixed sizes. */
static const Stage *light_convolution(Context *cx, const Unit *unit)
{
    StageList stages = stages_in_order(cx, node_instance(cx, unit->node).outputs);
    const Stage *stage = NULL;
    for (int i = 0; i < stages.count; i++)
        stage = stages.at[i]->routine ? stages.at[i] : stage;
    if (!stage || stage->routine->kind != ROUTINE_CONVOLUTION || stage->routine->convolution.transposed ||
        stage->dtype != DTYPE_FLOAT32)
        return NULL;
    Shape weights = stage->routine->operands[1]->shape;
    if (!shape_is_static(weights) || !shape_is_static(indices_range(stage->shape, 1, stage->shape.rank)) ||
        stage->shape.at[1]->constant < LEAST_LINES || shape_count(cx, weights)->constant > MOST_WEIGHTS)
        return NULL;
    bool is_pointwise = index_is(shape_count(cx, indices_range(weights, 0, weights.rank - 2)), 1);
    return is_pointwise ||
                   shape_count(cx, indices_range(weights, 0, weights.rank - 1))->constant <= MOST_PRODUCTS
               ? stage
               : NULL;
}

/* The group's last heavy unit, if the wire is all that the group stores and it may take one more. */
static const Unit *chain_end(const Group *group, const Wire *wire)
{
    const Unit *last = NULL;
    int length = 0;
    for (int i = 0; i < group->members.count; i++) {
        const Unit *member = group->members.at[i];
        for (int k = 0; k < member->outputs.count; k++)
            if (member->outputs.at[k] != wire && wire_leaves_group(member->outputs.at[k]))
                return NULL;
        length += member->role == ROLE_HEAVY;
        if (member->role == ROLE_HEAVY && (!last || member->position > last->position))
            last = member;
    }
    return length < CHAIN_LENGTH ? last : NULL;
}

static int64_t least_bytes(const Type *type)
{
    int64_t bytes = dtypes[type->dtype].size;
    for (int i = 0; i < type->shape.rank; i++)
        bytes *= index_is_constant(type->shape.at[i]) ? type->shape.at[i]->constant : 1;
    return bytes;
}

void network_chain_convolutions(Network *net)
{
    for (int i = 0; i < net->units.count; i++) {
        const Unit *reader = net->units.at[i];
        const Wire *wire = reader->role == ROLE_HEAVY ? reader->inputs.at[0] : NULL;
        if (!wire || !wire->producer || wire->producer->floats || wire->is_result ||
            wire->readers.count != 1 || least_bytes(wire->type) < LEAST_PASSED_BYTES)
            continue;
        const Unit *writer = chain_end(wire->producer->group, wire);
        if (writer && light_convolution(net->cx, writer) && light_convolution(net->cx, reader))
            wire->readers.at[0]->refusal = groups_merge(net, writer->group, reader->group);
    }
}
