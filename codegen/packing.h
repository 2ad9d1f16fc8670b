/* A constant in the form that a kernel wants it. It is written once, straight into its final place. */
#ifndef CODEGEN_PACKING_H
#define CODEGEN_PACKING_H

#include <stddef.h>

typedef struct Packing {
    size_t size;
    /* The destination is zeroed and aligned to 64. fill cannot fail, and may run on any thread. */
    void (*fill)(const void *recipe, void *destination);
    const void *recipe;
    const char *form; /* packings of one constant with equal forms have equal bytes */
} Packing;

#endif
