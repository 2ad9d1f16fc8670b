/* Choosing the axes that spans run along. */
#ifndef CODEGEN_KERNEL_LANES_H
#define CODEGEN_KERNEL_LANES_H

#include "codegen/kernel/nest.h"
#include "codegen/target.h"

typedef enum LaneFreedom {
    LANE_AS_IS,    /* a summed axis if there is one, else one of the nest's own */
    LANE_ANYWHERE, /* either kind, counting on nest_should_stage being followed */
} LaneFreedom;

/* The cheapest axis to vectorise, or NULL if scalar code is best. */
const Index *nest_best_lane(Context *cx, const Target *target, const Nest *nest, LaneFreedom freedom);
/* Whether a load is scattered along the lane and read so often that it is better copied into order first. */
bool nest_should_stage(Context *cx, const Nest *nest, const Scalar *load, const Index *lane);
/* Sets Nest.lane and Nest.row, and makes them the innermost axes. */
void nest_assign_spans(Context *cx, const Target *target, Nest *nest);

#endif
