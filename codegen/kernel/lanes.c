/* A cost model for vectorising, in rough cycles for one vector. */
#include "codegen/kernel/lanes.h"

#include "codegen/kernel/ordered.h"

#include <math.h>

enum {
    COST_PAIRED = 3,     /* every second element */
    COST_LOOKED_UP = 5,  /* each element at an offset from a table, and mostly near the last */
    COST_STRIDED = 8,    /* each element on its own */
    COST_GATHERED = 24,  /* the same, with an offset to compute for each */
    COST_HORIZONTAL = 8, /* adding up the lanes */
    COST_LOOP = 3,
    COST_TRANSCENDENTAL = 10,
    STAGING_REUSE = 8,
    SHORTEST_SPAN = 3,
    LONG_ROW = 1024
};

static double step_cost(const Index *step)
{
    if (!step)
        return COST_GATHERED;
    if (step->low >= 0 && step->high <= 1)
        return 1;
    return index_is(step, 2) || index_is(step, -1) ? COST_PAIRED : COST_STRIDED;
}

bool nest_should_stage(Context *cx, const Nest *nest, const Scalar *load, const Index *lane)
{
    if (nest->ordered || load_offset(load)->reads_data ||
        step_cost(index_step(cx, load_offset(load), lane)) <= 1)
        return false;
    double repeats = 1;
    IndexList axes = nest_all_axes(cx, nest);
    for (int i = 0; i < axes.count; i++)
        if (!variables_have(load->variables, axes.at[i]))
            repeats *= index_estimate(index_extent(axes.at[i]));
    return repeats >= STAGING_REUSE && !nest_has_guards(cx, nest) && nest_is_rectangular(cx, nest);
}

static double access_cost(Context *cx, const Index *offset, const Index *axis)
{
    const Index *step = index_step(cx, offset, axis);
    return !step && index_is_lookup(index_irregular_part(cx, offset, axis)) ? COST_LOOKED_UP
                                                                            : step_cost(step);
}

/* Along an axis that accumulates, a store stays where it is. */
static bool moves_every_store(Context *cx, const Nest *nest, const Index *axis)
{
    for (int i = 0; i < nest->stores.count; i++) {
        const Index *step = index_step(cx, nest->stores.at[i].offset, axis);
        if (!step || (index_is(step, 0) && !axes_have(nest->summed, axis)))
            return false;
    }
    return true;
}

static bool may_span(Context *cx, const Nest *nest, const Index *axis)
{
    IndexList axes = nest_all_axes(cx, nest);
    for (int i = 0; i < axes.count; i++)
        if (variables_have(index_extent(axes.at[i])->variables, axis))
            return false;
    return nest->ordered ? ordered_may_span(cx, nest, axis) : moves_every_store(cx, nest, axis);
}

/* Conditions that are affine in the axis will be cut away. */
static bool stays_masked(Context *cx, const Scalar *condition, const Index *axis)
{
    if (!variables_have(condition->variables, axis))
        return false;
    if (scalar_is_operation(condition, OP_AND) || scalar_is_operation(condition, OP_OR))
        return stays_masked(cx, condition->operands[0], axis) ||
               stays_masked(cx, condition->operands[1], axis);
    return condition->reads_data ||
           !(scalar_is_operation(condition, OP_LESS) || scalar_is_operation(condition, OP_LESS_EQUAL));
}

static double vector_cost(Context *cx, const Nest *nest, const Index *axis, LaneFreedom freedom)
{
    double cost = 0;
    ScalarList scalars = nest_scalars(cx, nest);
    for (int i = 0; i < scalars.count; i++) {
        const Scalar *scalar = scalars.at[i];
        if (scalar->kind == SCALAR_LOAD &&
            !(freedom == LANE_ANYWHERE && nest_should_stage(cx, nest, scalar, axis)))
            cost += access_cost(cx, load_offset(scalar), axis);
        else if (scalar->kind == SCALAR_GUARD && variables_have(scalar->operands[0]->variables, axis))
            cost += freedom == LANE_AS_IS || stays_masked(cx, scalar->operands[0], axis) ? COST_GATHERED : 0;
        else if (scalar->kind != SCALAR_CONSTANT)
            cost += scalar_is_transcendental(scalar) ? COST_TRANSCENDENTAL : 0.5;
    }
    return cost;
}

static double cost_per_step(Context *cx, const Target *target, const Nest *nest, const Index *axis,
                            LaneFreedom freedom)
{
    double extent = index_estimate(index_extent(axis));
    double vectors = ceil(extent / target->lanes);
    double addends = axes_estimate(nest_all_axes(cx, nest)) / axes_estimate(nest->axes);
    bool horizontal = axes_have(nest->summed, axis);
    double cost = (vectors * vector_cost(cx, nest, axis, freedom) + COST_LOOP) / extent;
    for (int i = 0; i < nest->stores.count; i++) {
        const Store *store = &nest->stores.at[i];
        if (horizontal && store->totals)
            cost += COST_HORIZONTAL / addends;
        else
            cost += 1.5 * step_cost(index_step(cx, store->offset, axis)) * vectors / extent /
                    (horizontal ? 1 : addends);
    }
    return cost;
}

const Index *nest_best_lane(Context *cx, const Target *target, const Nest *nest, LaneFreedom freedom)
{
    const Index *best = NULL;
    double least = INFINITY;
    int first = freedom == LANE_AS_IS && nest->summed.count ? nest->axes.count : 0;
    for (int i = first; i < nest->axes.count + nest->summed.count; i++) {
        const Index *axis = i < nest->axes.count ? nest->axes.at[i] : nest->summed.at[i - nest->axes.count];
        if (!may_span(cx, nest, axis) || (freedom == LANE_ANYWHERE && index_extent(axis)->reads_data))
            continue;
        double cost = cost_per_step(cx, target, nest, axis, freedom);
        if (cost <= least) {
            best = axis;
            least = cost;
        }
    }
    bool is_tiny = axes_estimate(nest_all_axes(cx, nest)) < SHORTEST_SPAN;
    return is_tiny && (freedom == LANE_ANYWHERE || !nest->summed.count) ? NULL : best;
}

/* How much a span gains from covering the axis too, or 0 if it cannot. */
static double row_merit(Context *cx, const Nest *nest, const Index *axis)
{
    if (axis == nest->lane || nest_branches_on(cx, nest, axis) ||
        !(nest->ordered ? ordered_may_cover_rows(cx, nest, axis) : moves_every_store(cx, nest, axis)))
        return 0;
    double merit = fmin(index_estimate(index_extent(axis)), 16);
    bool adds_offsets = false;
    IndexList indices = nest_indices(cx, nest);
    for (int i = 0; i < indices.count; i++) {
        const Index *along_lane = index_step(cx, indices.at[i], nest->lane);
        const Index *step = index_step(cx, indices.at[i], axis);
        const Index *irregular = index_irregular_part(cx, indices.at[i], axis);
        if (along_lane && (step ? variables_have(step->variables, nest->lane) : !index_is_lookup(irregular)))
            return 0;
        /* Offsets for the rows and for the lanes would have to be added for each element. */
        adds_offsets |= !along_lane && !step && !variables_have(irregular->variables, nest->lane);
        /* A transposition reads whole cache lines along this axis. */
        if (step && index_is(step, 1) && step_cost(along_lane) >= COST_STRIDED)
            merit *= 2;
    }
    return adds_offsets ? merit / COST_STRIDED : merit;
}

static IndexList with_last(Context *cx, IndexList axes, const Index *axis)
{
    if (!axis || !axes_have(axes, axis))
        return axes;
    axes = axes_replace(cx, axes, axis, (Indices){0});
    list_push(cx, &axes, axis);
    return axes;
}

void nest_assign_spans(Context *cx, const Target *target, Nest *nest)
{
    nest->lane = nest_best_lane(cx, target, nest, LANE_AS_IS);
    nest->row = NULL;
    double most = 0;
    bool wants_rows = nest->lane && index_extent(nest->lane)->low < LONG_ROW;
    for (int i = 0; wants_rows && i < nest->axes.count; i++) {
        double merit = row_merit(cx, nest, nest->axes.at[i]);
        if (merit > 0 && merit >= most) {
            nest->row = nest->axes.at[i];
            most = merit;
        }
    }
    nest->axes = with_last(cx, with_last(cx, nest->axes, nest->row), nest->lane);
    nest->summed = with_last(cx, nest->summed, nest->lane);
}
