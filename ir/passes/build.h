/* Building and reading the nodes that many rewrites deal with. */
#ifndef IR_PASSES_BUILD_H
#define IR_PASSES_BUILD_H

#include "ir/instance.h"

typedef struct Permutation {
    int rank;
    int at[RANK_LIMIT];
} Permutation;

Permutation permutation_identity(int rank);
bool permutation_is_identity(Permutation order);
/* The axes of a call of transpose. */
Permutation node_permutation(Context *cx, const Node *transpose);

/* These three give x itself if there is nothing to do. */
Node *node_reshape(Builder *b, Node *x, Shape shape);
Node *node_transpose(Builder *b, Node *x, Permutation order);
Node *node_slice(Builder *b, Node *x, int axis, const Index *begin, const Index *length);
Node *node_concatenate(Builder *b, NodeList parts, int axis);
Node *node_binary(Builder *b, const char *op, Node *left, Node *right);
/* Field i, taken straight from a tuple that is written out. */
Node *node_pick(Builder *b, Node *tuple, int i);

/* How many of its blocks are branches or the body of a loop. */
int node_count_branches(const Node *node);
/* Whether it is a call of an operator that states its results as stages. */
bool node_has_definition(const Node *node);
Instance node_instance(Context *cx, const Node *call);
/* Whether it is a constant that the model holds. */
bool node_has_values(const Node *node);
/* Whether it is such a constant of one element, which is then stored in number. */
bool node_is_number(const Node *node, double *number);

/* For a call that is about to be bypassed: keeps the checks that it makes on sizes, as calls of
 * ingot.require.
 */
void node_keep_checks(Builder *b, const Node *call);

#endif
