/* What the planners of the routines share: their table, the fields of a call, and the cost of a tile. */
#ifndef CODEGEN_ROUTINE_PLANNER_H
#define CODEGEN_ROUTINE_PLANNER_H

#include "codegen/routine/routine_call.h"

/* The functions of routine_call.h, for one kind of routine. */
typedef struct Planner {
    bool (*is_tuned)(const Stage *stage); /* NULL for always */
    bool finishes;
    bool (*gives_regions)(const Routine *routine); /* NULL for always */
    bool (*reads)(Context *cx, const Routine *routine, int operand, const View *view);
    bool (*writes)(Context *cx, const Routine *routine, const View *view);
    RoutineCall (*choose)(Context *cx, const RoutineRequest *request);
} Planner;

extern const Planner product_planner, convolution_planner, attention_planner, recurrent_planner,
    integer_planner;

/* The least that the processors we tune for have, in floats. */
enum { FIRST_CACHE_FLOATS = 8 * 1024, SECOND_CACHE_FLOATS = 128 * 1024 };

/* A call being filled in. Names of fields follow the prefix, and zeros are left out. */
typedef struct CallBuilder {
    Context *cx;
    RoutineCall *call;
    const char *prefix;
} CallBuilder;

/* For the fields of a member, whose designator ends in a dot. */
CallBuilder call_member(CallBuilder b, const char *format, ...) PRINTF_LIKE(2, 3);
void call_index(CallBuilder b, const char *name, const Index *index);
void call_int(CallBuilder b, const char *name, int64_t value);
void call_float(CallBuilder b, const char *name, float value);
/* Nothing if the view is absent. */
void call_view(CallBuilder b, const char *name, const View *view);
void call_packed(CallBuilder b, const char *name, const View *view, const Packing *packing);
/* The members `result` and `finish`. */
void call_result(CallBuilder b, const RoutineRequest *request);

/* The step along an axis, counted from the end if negative. 0 for an absent view. */
const Index *view_step(Context *cx, const View *view, int axis);
/* Whether the elements along an axis are adjacent. */
bool view_is_contiguous(const View *view, int axis);
/* Whether axes [first, end) can be walked with a single step. */
bool view_merges(Context *cx, const View *view, int first, int end);

/* The last two axes. */
View view_last_matrix(const View *view);

/* A size to plan for. Plans stay correct, and only lose speed, where the guess is wrong. */
int64_t size_guess(const Index *size);

int target_registers(const Target *target);

/* Cycles of the tile microkernel for each step along the depth, on a processor that does two multiply-adds
 * and two loads in a cycle. */
double tiles_cost(const Target *target, int64_t rows, int64_t columns, int panel_columns);
/* The width of panel with the least such cost. */
int tiles_choose_panel(const Target *target, int64_t rows, int64_t columns);
/* Cycles of the dot microkernel for a whole block. */
double dots_cost(const Target *target, int64_t rows, int64_t columns, int64_t segments, int64_t depth);

#endif
