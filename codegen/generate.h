/* From a vm program to C text and weights. */
#ifndef CODEGEN_GENERATE_H
#define CODEGEN_GENERATE_H

#include "codegen/packing.h"
#include "codegen/target.h"
#include "ir/graph.h"
#include "ir/support/file.h"

typedef struct GenerateOptions {
    /* Constants that the model names but does not hold become small pseudo-random numbers, not an error. */
    bool invents_constants;
    /* Every kernel is called through Model.observer (runtime/model.h). A NAME_context is a Model. */
    bool is_observed;
} GenerateOptions;

typedef struct PlacedWeight {
    size_t offset;
    const Packing *packing;
} PlacedWeight;

/* One place where the entry point calls a kernel. */
typedef struct KernelCall {
    const char *name; /* of the C function, which equal kernels share */
    const struct Kernel *kernel;
    const Node *node; /* a vm.invoke_tvm_op or vm.shape_func; blocks[0] is the fused function */
    bool finds_sizes; /* whether it is the part of a shape function that reads data */
} KernelCall;

/* A kernel's C function, which needs nothing else of the source. */
typedef struct KernelText {
    const char *head; /* from the result type to the parameter list */
    const char *body;
} KernelText;

typedef struct Generated {
    const char *name;
    const Target *target;
    /* It includes nothing. Whoever builds it puts runtime/kernel.h in front, and defines MODEL_WEIGHTS as the
     * address of the weights, which is aligned to 64. Only functions that start with NAME_ are not static. */
    const char *source;
    size_t entry_offset; /* the kernels come before this, and the rest of the source after it */
    LIST(KernelText) kernel_texts;
    const char *header;
    LIST(PlacedWeight) weights;
    size_t weights_size;
    Bytes model_file; /* where weights may be packed from, if the caller says */

    LIST(KernelCall) calls;
    /* Why no context can live in the caller's memory, for `compile` to say. NULL if one can. */
    const char *why_it_allocates;
    const struct Plan *plan; /* for codegen/entry/plan_report.h */
} Generated;

/* name is a C identifier. */
Generated *program_generate(Context *cx, const Program *program, const Target *target, const char *name,
                            GenerateOptions options);

#endif
