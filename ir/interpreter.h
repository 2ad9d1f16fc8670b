/* What the two halves of the interpreter share: interpret.c for the graph, interpret_vm.c for the vm dialect.
 */
#ifndef IR_INTERPRETER_H
#define IR_INTERPRETER_H

#include "ir/evaluate.h"
#include "ir/instance.h"
#include "ir/interpret.h"

/* A value is the list of its tensors, with tuples flattened. Storage is a tensor of bytes. */
typedef struct Interpreter {
    Context *cx;     /* owns the program, and whatever is derived from it */
    Context *memory; /* owns the values; each turn of a loop has its own */
    const Observer *observer;
    Evaluator sizes;
    Map states;      /* by node */
    TensorList next; /* what the latest NODE_CONTINUE passed */
    bool continuing;
} Interpreter;

TensorList interpreter_value(Interpreter *it, const Node *node);
TensorList interpreter_call_function(Interpreter *it, const Block *function, TensorList arguments);
/* The results as tensors with no data. Only the arguments that decide a size need to have data. */
TensorList interpreter_result_shapes(Interpreter *it, const Block *function, TensorList arguments);
TensorList interpreter_run_vm(Interpreter *it, const Node *node);

#endif
