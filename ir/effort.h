/* How much work evaluating stages would be, so that compiling never takes on what a run should do. */
#ifndef IR_EFFORT_H
#define IR_EFFORT_H

#include "ir/stage.h"

/* Some seconds' worth of steps. */
#define FOLDING_STEP_LIMIT 0x1p30

/* The elements and the terms of reductions in the roots and all that they read. An extent that is not a
 * constant counts as one. */
double effort_of_stages(Context *cx, StageList roots);

#endif
