/* The right operand of a product whose weights stay float16, 8-bit or 4-bit in memory. */
#ifndef CODEGEN_ROUTINE_NARROW_H
#define CODEGEN_ROUTINE_NARROW_H

#include "codegen/routine/planner.h"

/* As routine_reads, for the operands after the first. */
bool narrow_reads(int operand, const View *view);
/* The member `narrow` of a MatrixProduct. */
void narrow_add_weights(CallBuilder b, const RoutineRequest *request, int64_t panel_columns);

#endif
