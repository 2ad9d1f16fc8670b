/* The ordered nests that spans can run, although their steps depend on each other. */
#ifndef CODEGEN_KERNEL_ORDERED_H
#define CODEGEN_KERNEL_ORDERED_H

#include "codegen/kernel/nest.h"

typedef enum OrderedKind {
    ORDERED_OTHER,
    ORDERED_SCAN,   /* buffer[offset] = operation(buffer[offset - gap], operand), moving one place a step */
    ORDERED_SCATTER /* buffer[offset] = operand, or operation(buffer[offset], operand), wherever data says */
} OrderedKind;

/* The operand is one that no earlier step along the innermost axis changes. */
typedef struct OrderedStore {
    OrderedKind kind;
    const Scalar *operand;
    bool joins; /* whether there is an operation */
    Operation operation;
    const Index *gap;
} OrderedStore;

OrderedStore nest_ordered_store(Context *cx, const Nest *nest);
/* Whether a span that runs along the innermost axis of an ordered nest keeps its result. */
bool ordered_may_span(Context *cx, const Nest *nest, const Index *axis);
/* The same for the rows of such a span. */
bool ordered_may_cover_rows(Context *cx, const Nest *nest, const Index *axis);

#endif
