/* Rewrites that keep a program's results. */
#ifndef IR_PASSES_SIMPLIFY_H
#define IR_PASSES_SIMPLIFY_H

#include "ir/graph.h"

/* Always does what Relay does before it fuses: folds constants, drops dropouts, expands normalisations and
 * merges reshapes. fully adds the rewrites that would make groups differ from Relay's. */
void program_simplify(Context *cx, Program *program, bool fully);

#endif
