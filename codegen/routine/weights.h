/* Packs constant weights into the panels of runtime/routine/geometry.h. */
#ifndef CODEGEN_ROUTINE_WEIGHTS_H
#define CODEGEN_ROUTINE_WEIGHTS_H

#include "codegen/routine/routine_call.h"

typedef struct PanelForm {
    int64_t groups;  /* equal sets of columns, each of which starts a new panel */
    int64_t columns; /* in a whole panel */
    int64_t lanes;   /* the rows of a panel are padded to a multiple of this */
} PanelForm;

/* A packable view as a matrix. Its last axis gives the columns, and all the others the depth. */
typedef struct WeightMatrix {
    const void *source; /* NULL if the model lacks the values */
    int rank;
    int64_t shape[RANK_LIMIT], steps[RANK_LIMIT];
    int64_t depth;
    const char *name; /* tells it from other views of the constant */
} WeightMatrix;

WeightMatrix weights_matrix(Context *cx, const View *view);
/* Where a column starts, at a position along the leading axes, which are a filter's taps. */
int64_t weights_offset(const WeightMatrix *matrix, int64_t tap, int64_t column);

/* The view is packable and float32. */
const Packing *weights_pack(Context *cx, const View *view, PanelForm form);

/* The panels of a matrix of even depth, and then for each whole set of task_columns, the four sums of its
 * quarters that runtime/routine/strassen.c multiplies by. After twice the size of the panels comes the sum of
 * the sizes of the weights in those sets. */
const Packing *weights_pack_with_sums(Context *cx, const View *view, PanelForm form, int64_t task_columns);

#endif
