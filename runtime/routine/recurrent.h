/* What the recurrent routine and its planner agree on. */
#ifndef RUNTIME_ROUTINE_RECURRENT_H
#define RUNTIME_ROUTINE_RECURRENT_H

#include "runtime/routine/routine.h"

/* The sequences that share each load of a weight. */
enum { RECURRENT_ROWS = 3 };

static inline int recurrent_gates(RecurrentCell cell)
{
    return cell == RECURRENT_TANH ? 1 : cell == RECURRENT_LSTM ? 4 : 3;
}

#endif
