/* From a vm program to C text and weights. */
#ifndef CODEGEN_GENERATE_H
#define CODEGEN_GENERATE_H

#include "codegen/packing.h"
#include "codegen/target.h"
#include "ir/graph.h"

typedef struct PlacedWeight {
    size_t offset;
    const Packing *packing;
} PlacedWeight;

typedef struct Generated {
    const char *name;
    const Target *target;
    /* It includes nothing. Whoever builds it puts runtime/kernel.h in front, and defines MODEL_WEIGHTS as the
     * address of the weights, which is aligned to 64. */
    const char *source;
    const char *header;
    LIST(PlacedWeight) weights;
    size_t weights_size;
} Generated;

/* name is a C identifier. */
Generated *program_generate(Context *cx, const Program *program, const Target *target, const char *name);

#endif
