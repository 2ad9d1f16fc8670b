/* Declaring a model's inputs, with the user's weights and pinned sizes applied. Both readers do it here. */
#ifndef FRONTEND_INPUTS_H
#define FRONTEND_INPUTS_H

#include "frontend/read.h"

enum { UNDECLARED = -1 };

typedef struct DeclaredSize {
    int64_t value;    /* or UNDECLARED */
    const char *name; /* of an undeclared size; NULL if it has none */
} DeclaredSize;

/* What the model says about one input. */
typedef struct DeclaredInput {
    const char *name;
    DType dtype; /* DTYPE_COUNT if the model does not say */
    int rank;    /* or UNDECLARED */
    DeclaredSize sizes[RANK_LIMIT];
} DeclaredInput;

typedef struct Inputs Inputs;

/* Declares all the inputs in b's block, and returns a node for each: a constant if options->params has its
 * name, and otherwise a parameter. Sizes of one name are one variable, so pinning an input's shape pins them
 * in the other inputs too. Fails for a pin that fits nothing, and for a weight of the wrong type. Weights
 * that the model does not ask for are ignored. */
Inputs *inputs_declare(Builder *b, const ReadOptions *options, const DeclaredInput *declared, int count);
Node *inputs_node(const Inputs *inputs, int position);
/* The variable or pinned value of a size that the inputs name, or NULL. */
const Index *inputs_size(const Inputs *inputs, const char *name);

/* TVM prints a name that does not start with a letter behind a v. This is the name without it, or NULL if the
 * name is not of that form. */
const char *input_original_name(const char *name);

#endif
