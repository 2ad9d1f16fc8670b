/* From nodes to stages: what a call, or a whole fused function, computes. */
#ifndef IR_INSTANCE_H
#define IR_INSTANCE_H

#include "ir/graph.h"

/* A size variable, and how to compute it from data. */
typedef struct SizeDefinition {
    const Index *variable;
    const Index *value;
} SizeDefinition;

typedef struct Instance {
    StageList inputs;  /* one for each tensor of the operands or parameters */
    StageList outputs; /* one for each tensor of the result */
    CheckList checks;  /* in order: a later one may be safe to evaluate only if the earlier ones hold */
    LIST(SizeDefinition) sizes; /* one for each variable that is introduced, in order */
} Instance;

/* Input stages for the tensors of these nodes. Those of constant nodes carry their data. */
StageList instance_inputs(Context *cx, NodeList nodes);

/* node is a call of an operator that has a definition or a static form. */
Instance instance_of_call(Context *cx, const Node *node, StageList inputs);
/* The function holds only calls, constants, tuples and fields. */
Instance instance_of_function(Context *cx, const Block *function, StageList inputs);

/* If the output is a run of consecutive elements of one input, sets which input, and returns the offset of
 * the run in elements. Otherwise NULL. */
const Index *instance_view(Context *cx, const Instance *instance, int output, int *input);

/* A call as its definition sees it: for a dyn.* operator, the static form with attributes that read operands.
 */
Call instance_static_call(Context *cx, const Node *node, StageList inputs);
/* Infers the type of a new call, and makes the size variables that it introduces. */
const Type *instance_infer(Context *cx, Node *node);

#endif
