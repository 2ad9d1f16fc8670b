/* The kernels and weights of a model. Kernels with equal text are one function, and a constant is laid out
 * once for each form in which it is wanted. */
#ifndef CODEGEN_ENTRY_KERNELS_H
#define CODEGEN_ENTRY_KERNELS_H

#include "codegen/generate.h"
#include "codegen/kernel/kernel.h"

/* One C function. */
typedef struct KernelCode {
    const char *name;
    bool has_launcher; /* whether its launch_ function has been printed */
} KernelCode;

/* Start it with cx, options, generated and text. It fills in the calls and the weights of generated. */
typedef struct Kernels {
    Context *cx;
    GenerateOptions options;
    Generated *generated;
    Writer text; /* the functions' definitions */
    Map codes;   /* by text */
    Map tensors; /* by a constant's tensor: see kernels_constant */
    Map weights; /* by that result */
} Kernels;

/* A constant's tensor, with data. */
const Tensor *kernels_constant(Kernels *kernels, const Node *constant);
/* Where a result of kernels_constant lies in the weights. packing is NULL for its plain form. */
size_t kernels_weight(Kernels *kernels, const Tensor *constant, const Packing *packing);

/* Schedules the function of a vm.invoke_tvm_op or vm.shape_func, and appends to Generated.calls. constants
 * and offered are as for kernel_schedule. */
KernelCode *kernels_add_call(Kernels *kernels, const Node *node, bool finds_sizes,
                             const Tensor *const *constants, const bool *offered);

#endif
