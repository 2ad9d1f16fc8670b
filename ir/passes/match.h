/* Recognising an operation in whichever way it is spelled. */
#ifndef IR_PASSES_MATCH_H
#define IR_PASSES_MATCH_H

#include "ir/graph.h"

typedef struct MatrixProduct {
    Node *left, *right; /* each of rank 2 or more */
    bool left_transposed, right_transposed;
} MatrixProduct;

/* Only products of float32 matrices match. */
bool match_product(Context *cx, const Node *node, MatrixProduct *product);

/* For op(x, constant), or the other way round if op commutes, where the constant has its values and the
 * result has the shape of x: returns x and sets the constant. Otherwise NULL. */
Node *match_with_constant(const Node *node, const char *op, Node **constant);
/* The same for a constant of one element. */
Node *match_with_number(const Node *node, const char *op, double *number);
/* For x times or over a finite number that is not zero: returns x and sets the factor. */
Node *match_scaled(const Node *node, double *factor);

/* Whether it is a call whose one operand gives all its elements, in the same order. */
bool match_reshape(const Node *node);

#endif
