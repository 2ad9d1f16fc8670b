/* Kernels: one C function for each fused function,
 *
 *     int name(inputs..., outputs..., sizes..., const Work *work)
 *
 * with one typed pointer for each tensor of the parameters and of the result, and one int64_t for each size
 * of fuse/signature.h. No output overlaps another tensor. Every pointer is valid for one element at least,
 * even that of an empty tensor. It returns 0, or 1 + the position in data_checks of the check that failed. */
#ifndef CODEGEN_KERNEL_KERNEL_H
#define CODEGEN_KERNEL_KERNEL_H

#include "codegen/packing.h"
#include "codegen/target.h"
#include "ir/instance.h"
#include "ir/support/writer.h"

typedef struct Kernel {
    const char *operators; /* their names, as in "nn.dense, add, nn.relu" */
    TypeList inputs, outputs;
    IndexList sizes;
    const Packing **packings; /* for each input: what to pass in place of that constant, or NULL */
    bool *reads;              /* for each input: whether its elements are read at all */
    /* For each output: the input that the caller must copy into it first, or -1. The kernel then only changes
     * some of its elements. */
    int *origins;

    CheckList size_checks; /* for the caller to make first */
    CheckList data_checks;

    int phase_count;
    const Index *shared_size, *scratch_size; /* bytes for Work.shared and Work.scratch */
    const Index *flops;                      /* an estimate */
    /* An estimate of its time, in operations on one element of a span. One takes about a sixth of a cycle. */
    const Index *effort;
    const struct Schedule *schedule;
} Kernel;

/* constants has an entry for each input tensor: its value if it is a constant, else NULL. So has offered:
 * whether it may be an output's origin. */
Kernel *kernel_schedule(Context *cx, const Target *target, const Block *function,
                        const Tensor *const *constants, const bool *offered);

/* The part of the function's shape function that reads data. It has the same inputs, and one int64 output
 * with an element for each size that the function introduces, in the order of Instance.sizes. */
Kernel *kernel_schedule_sizes(Context *cx, const Target *target, const Block *function,
                              const Tensor *const *constants);

/* Prints from the parameter list to the closing brace. Kernels that do the same print the same. */
void kernel_print(Writer *w, const Kernel *kernel);

#endif
