/* Counts the turns of the loops in stages. */
#include "ir/effort.h"

static double turns_of(const Index *extent)
{
    return index_is_constant(extent) ? (double)extent->constant : 1;
}

/* An axis of one turn is a constant. */
static double turns_over(Indices axes)
{
    double turns = 1;
    for (int i = 0; i < axes.rank; i++)
        turns *= index_is_constant(axes.at[i]) ? 1 : turns_of(index_extent(axes.at[i]));
    return turns;
}

/* It is computed once for each value of the outer axes that it mentions. */
static double effort_of_reduction(const Scalar *reduction)
{
    double turns = turns_over(*reduction->position);
    for (int i = 0; i < reduction->variables->count; i++)
        if (reduction->variables->at[i]->kind == ATOM_AXIS)
            turns *= turns_of(reduction->variables->at[i]->left);
    return turns;
}

double effort_of_stages(Context *cx, StageList roots)
{
    StageList stages = stages_in_order(cx, roots);
    double steps = 0;
    for (int i = 0; i < stages.count; i++) {
        if (stages.at[i]->kind == STAGE_INPUT)
            continue;
        steps += turns_over(stages.at[i]->axes);
        ScalarList scalars = stage_scalars(cx, stages.at[i]);
        for (int k = 0; k < scalars.count; k++)
            if (scalars.at[k]->kind == SCALAR_REDUCE)
                steps += effort_of_reduction(scalars.at[k]);
    }
    return steps;
}
