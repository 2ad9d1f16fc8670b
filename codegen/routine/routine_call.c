/* Hands each question about a routine to the planner for its kind. */
#include "codegen/routine/planner.h"

static const Planner *const planners[ROUTINE_RECURRENT + 1] = {
    [ROUTINE_PRODUCT] = &product_planner,
    [ROUTINE_CONVOLUTION] = &convolution_planner,
    [ROUTINE_ATTENTION] = &attention_planner,
    [ROUTINE_RECURRENT] = &recurrent_planner,
};

bool routine_is_tuned(const Stage *stage)
{
    const Routine *routine = stage->routine;
    if (!routine || !planners[routine->kind] || stage->dtype != DTYPE_FLOAT32)
        return false;
    for (int i = 0; i < routine->operand_count; i++)
        if (routine->operands[i] && routine->operands[i]->dtype != DTYPE_FLOAT32)
            return false;
    return !planners[routine->kind]->is_tuned || planners[routine->kind]->is_tuned(stage);
}

bool routine_finishes(const Routine *routine)
{
    return planners[routine->kind]->finishes;
}

bool routine_gives_regions(const Routine *routine)
{
    return !planners[routine->kind]->gives_regions || planners[routine->kind]->gives_regions(routine);
}

bool routine_reads(Context *cx, const Routine *routine, int operand, const View *view)
{
    return planners[routine->kind]->reads(cx, routine, operand, view);
}

bool routine_writes(Context *cx, const Routine *routine, const View *view)
{
    return planners[routine->kind]->writes(cx, routine, view);
}

RoutineCall routine_choose(Context *cx, const RoutineRequest *request)
{
    return planners[request->routine->kind]->choose(cx, request);
}
