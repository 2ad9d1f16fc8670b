/* The reference interpreter. It runs a program at any stage, one operator at a time, from the operators'
 * definitions alone. */
#ifndef IR_INTERPRET_H
#define IR_INTERPRET_H

#include "ir/graph.h"

typedef LIST(const Tensor *) TensorList;

/* Sees each node after it has run, with the tensors of its value, tuples flattened. That includes the nodes
 * inside fused functions, branches and loops. Inside a loop the tensors last only until the turn ends. */
typedef struct Observer {
    void (*observe)(void *state, const Node *node, TensorList tensors);
    void *state;
} Observer;

/* inputs has a tensor for each parameter of main, in order; their types and sizes are checked. Returns the
 * tensors of the result, which may share data with inputs and constants. observer may be NULL. */
TensorList program_interpret(Context *cx, const Program *program, TensorList inputs,
                             const Observer *observer);

#endif
