/* Hands each question about a routine to the planner for its kind. */
#include "codegen/routine/planner.h"

static const Planner *const planners[ROUTINE_RECURRENT + 1] = {
    [ROUTINE_PRODUCT] = &product_planner,
    [ROUTINE_CONVOLUTION] = &convolution_planner,
    [ROUTINE_ATTENTION] = &attention_planner,
    [ROUTINE_RECURRENT] = &recurrent_planner,
};

static const Planner *planner_of(const Routine *routine)
{
    return routine->form == OPERANDS_BYTES ? &integer_planner : planners[routine->kind];
}

static bool is_all_float32(const Stage *stage)
{
    for (int i = 0; i < stage->routine->operand_count; i++)
        if (stage->routine->operands[i] && stage->routine->operands[i]->dtype != DTYPE_FLOAT32)
            return false;
    return stage->dtype == DTYPE_FLOAT32;
}

bool routine_is_tuned(const Stage *stage)
{
    const Routine *routine = stage->routine;
    if (!routine || (routine->form == OPERANDS_PLAIN && !is_all_float32(stage)))
        return false;
    return !planner_of(routine)->is_tuned || planner_of(routine)->is_tuned(stage);
}

bool routine_finishes(const Routine *routine)
{
    return planner_of(routine)->finishes;
}

bool routine_gives_regions(const Routine *routine)
{
    return !planner_of(routine)->gives_regions || planner_of(routine)->gives_regions(routine);
}

bool routine_reads(Context *cx, const Routine *routine, int operand, const View *view)
{
    return planner_of(routine)->reads(cx, routine, operand, view);
}

bool routine_writes(Context *cx, const Routine *routine, const View *view)
{
    return planner_of(routine)->writes(cx, routine, view);
}

RoutineCall routine_choose(Context *cx, const RoutineRequest *request)
{
    return planner_of(request->routine)->choose(cx, request);
}
