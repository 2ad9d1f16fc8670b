/* From a fused program to the vm dialect, in which memory, shapes and calls are explicit. */
#ifndef CODEGEN_VM_LOWER_H
#define CODEGEN_VM_LOWER_H

#include "ir/graph.h"

/* Marks the concatenations whose pieces can be written in place (Block.joins_in_place). It belongs to
 * --fuse=full. Call it again after a pass that changes fused functions. */
void program_mark_joins(Context *cx, Program *program);

/* Afterwards no call of a fused function is left. Operators of the vm dialect stay as they are. */
void program_lower(Context *cx, Program *program);

#endif
