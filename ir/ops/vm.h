/* Reading the operands of the vm dialect's operators. */
#ifndef IR_OPS_VM_H
#define IR_OPS_VM_H

#include "ir/graph.h"

/* The most that memory.alloc_storage can promise, and what lowering asks for. */
enum { VM_ALIGNMENT = 64 };

/* An element of an integer tensor, if it depends on sizes at most. Otherwise NULL. */
const Index *vm_known_size(Context *cx, const Type *type, int position);
const Index *vm_tensor_bytes(Context *cx, const Type *tensor);

/* The types of the tensors that a fused function takes, tuples flattened. */
TypeList vm_parameter_types(Context *cx, const Block *function);
/* The sizes that a fused function computes from data. */
IndexList vm_introduced_sizes(Context *cx, const Block *function);
/* For each parameter tensor of a vm.shape_func's function: whether the tensor is given, not just its shape.
 */
const bool *vm_given_whole(Context *cx, const Node *shape_func);
/* The types of the tensors that a vm.shape_func is given, whole or by their shapes. */
TypeList vm_given_types(Context *cx, const Node *shape_func);

#endif
