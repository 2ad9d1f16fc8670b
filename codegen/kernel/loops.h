/* Reshaping the loops of one nest. Each function returns the nest itself if it changes nothing. */
#ifndef CODEGEN_KERNEL_LOOPS_H
#define CODEGEN_KERNEL_LOOPS_H

#include "codegen/kernel/nest.h"

/* Splits each axis that an offset divides, so that the division goes. */
Nest *nest_split_digits(Context *cx, Nest *nest);
/* The same, and then joins neighbouring axes that move through memory as one. */
Nest *nest_simplify_axes(Context *cx, Nest *nest);

/* Moves the axes of a reduction that is the nest's whole value into Nest.summed, and back. */
Nest *nest_open_reduction(Context *cx, Nest *nest);
Nest *nest_close_reduction(Context *cx, Nest *nest);

/* Cuts the nest where conditions on its axes change, and appends the pieces, in which they are decided. With
 * outermost_only, it cuts only that axis, and only where no piece is left undecided. */
void nest_cut_at_conditions(Context *cx, Nest *nest, bool outermost_only, NestList *pieces);

#endif
