/* Choosing the runtime routine that computes a stage, and the arguments to give it.
 *
 * A kernel prints the choice as
 *
 *     Structure call = {.field = ..., ...};
 *     FOR_TASKS(task, phase, function_tasks(&call)) {
 *         Region region = function_task(&call, task, work->scratch);
 *         ...the rest of the epilogue, on that region of the result
 *     }
 */
#ifndef CODEGEN_ROUTINE_ROUTINE_CALL_H
#define CODEGEN_ROUTINE_ROUTINE_CALL_H

#include "codegen/packing.h"
#include "codegen/target.h"
#include "ir/routine.h"

typedef struct Buffer Buffer;

/* A tensor in memory: element [i, j, ...] is at offset + i * steps.at[0] + j * steps.at[1] + ... The step of
 * an axis of size 1 is 0. */
typedef struct View {
    const Buffer *buffer; /* NULL for an absent operand */
    DType dtype;
    Shape shape;
    const Index *offset;
    Indices steps;
    /* Whether it is a constant that may be replaced by a Packing. Its offset, shape and steps are then
     * constants too, and data is the start of the buffer, perhaps unaligned, or NULL if the model lacks the
     * values. */
    bool packable;
    const void *data;
} View;

/* What follows the bias of int32 sums. A float32 result is scaled and offset. An 8-bit one is then rounded
 * with halves to even, shifted by zero, and clamped. */
typedef struct Requantization {
    View scales; /* one for all, or one for each column; or else scale */
    float scale;
    View offsets; /* one for each column */
    int zero, low, high;
} Requantization;

typedef struct RoutineRequest {
    const Target *target;
    const Routine *routine;
    View operands[ROUTINE_OPERAND_LIMIT];
    /* result = clamp(sum + bias[column] + residual, low, high), where a NaN stays NaN. Only where
     * routine_finishes says so is there more than the sum. */
    View result, bias, residual;
    float low, high;
    /* Whether each element must come out the same however the result is cut, which rules out Winograd and
     * Strassen. */
    bool sums_directly;
    Requantization requantization; /* in place of the residual and the clamp, for OPERANDS_BYTES */
} RoutineRequest;

typedef enum FieldKind { FIELD_INDEX, FIELD_FLOAT, FIELD_VIEW, FIELD_PACKED } FieldKind;

/* One member of the routine's argument. Those left out are zero. */
typedef struct Field {
    const char *name; /* may be a designator such as "windows[1].stride" */
    FieldKind kind;
    const Index *index;
    float real;
    const View *view;       /* FIELD_VIEW gives the address of its first element */
    const Packing *packing; /* FIELD_PACKED gives the address of this, which replaces the view's buffer */
} Field;

typedef struct RoutineCall {
    const char *structure;
    const char *function;
    LIST(Field) fields;
    int64_t scratch_size; /* in bytes, for each thread */
} RoutineCall;

/* Whether a tuned routine exists for this stage. If not, its definition is scheduled like any other. */
bool routine_is_tuned(const Stage *stage);
/* Whether it applies a bias, a residual and a clamp itself. */
bool routine_finishes(const Routine *routine);
/* Whether what each task finishes is a Region. If not, an epilogue must wait for all the tasks. */
bool routine_gives_regions(const Routine *routine);
/* Whether it can read an operand, or write its result and read a residual, where they lie. Both hold for
 * every dense row-major view, which is what the kernel supplies otherwise. */
bool routine_reads(Context *cx, const Routine *routine, int operand, const View *view);
bool routine_writes(Context *cx, const Routine *routine, const View *view);

/* The request must outlive the result. */
RoutineCall routine_choose(Context *cx, const RoutineRequest *request);

#endif
