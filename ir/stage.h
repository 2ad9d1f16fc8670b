/* Stages: the primitives in which an operator states its result. Types, shape functions, constant folding,
 * the interpreter and generated code all follow from them. */
#ifndef IR_STAGE_H
#define IR_STAGE_H

#include "ir/scalar.h"

typedef enum StageKind {
    STAGE_INPUT,
    STAGE_MAP,    /* stage[axes] = value */
    STAGE_UPDATE, /* a copy of source; then for the axes in row-major order: if (when) stage[target] = value
                   */
    STAGE_SORT    /* the int64 positions that sort source along its last axis: stable, with NaN greatest */
} StageKind;

typedef struct Routine Routine;

struct Stage {
    StageKind kind;
    int id;
    DType dtype;
    Shape shape;
    Indices axes;
    const Scalar *value;
    const Stage *source;
    Indices target;
    const Scalar *when; /* NULL for always; target and value are evaluated only where it holds */
    bool descending;
    bool holds_subscripts;  /* whether its elements are known to need no saturation (index_of_scalar) */
    const Routine *routine; /* the same result in a form that a tuned routine computes (ir/routine.h) */

    /* What is known of an input when compiling. */
    const Tensor *constant;
    const Scalar *const *known; /* see Type */
};

typedef LIST(const Stage *) StageList;

#define STAGES(...) \
    ((StageList){.at = (const Stage *[]){__VA_ARGS__}, .count = COUNT_OF(((const Stage *[]){__VA_ARGS__}))})

Stage *stage_input(Context *cx, DType dtype, Shape shape);

/* Between these two calls, build the value from stage->axes. */
Stage *map_begin(Context *cx, Shape shape);
const Stage *map_end(Context *cx, Stage *stage, const Scalar *value);

/* A sequential pass over a domain: scatters, scans, compaction and recurrences. Its target, condition and
 * value may load from the stage itself, and see all earlier steps. */
Stage *update_begin(Context *cx, const Stage *source, Shape domain);
const Stage *update_end(Context *cx, Stage *stage, Indices target, const Scalar *when, const Scalar *value);

const Stage *stage_sort(Context *cx, const Stage *keys, bool descending);

/* Maps that many operators need. */
const Stage *stage_fill(Context *cx, Shape shape, const Scalar *value);
const Stage *stage_cast(Context *cx, DType dtype, const Stage *source);
const Stage *stage_reshape(Context *cx, const Stage *source, Shape shape);
/* Axis i of the result is axis order[i] of the source. */
const Stage *stage_transpose(Context *cx, const Stage *source, const int *order);
const Stage *stage_move_axis(Context *cx, const Stage *source, int from, int to);
/* The element that broadcasting, aligned on the right, brings to a position in the given shape. */
const Scalar *scalar_load_broadcast(Context *cx, const Stage *source, Shape shape, Indices position);

/* The value of a map at a position, with its loads left as they are. */
const Scalar *stage_value_at(Context *cx, const Stage *map, Indices position);
/* Every scalar in the stage's definition, operands first. */
ScalarList stage_scalars(Context *cx, const Stage *stage);
/* The roots and all the stages that their definitions read, each after those it reads. */
StageList stages_in_order(Context *cx, StageList roots);
/* The other stages that a definition reads, once for each distinct load. */
StageList stage_reads(Context *cx, const Stage *stage);
/* The same order as stages_in_order, for another notion of reading. */
StageList stages_ordered_by(Context *cx, StageList roots,
                            StageList (*reads)(Context *cx, const Stage *stage));

#endif
