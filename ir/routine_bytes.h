/* Finding the 8-bit operands behind an int32 product or convolution. */
#ifndef IR_ROUTINE_BYTES_H
#define IR_ROUTINE_BYTES_H

#include "ir/routine.h"

/* The routine in the form OPERANDS_BYTES if both operands are bytes less a zero point, and otherwise as it
 * is. */
Routine routine_on_bytes(Context *cx, Routine routine);

#endif
