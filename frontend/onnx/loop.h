/* One form of loop, which Loop and Scan are both translated into. */
#ifndef FRONTEND_ONNX_LOOP_H
#define FRONTEND_ONNX_LOOP_H

#include "frontend/onnx/row.h"

/* What a turn gives. */
typedef struct Turn {
    Node *goes_on;    /* a bool scalar, or NULL for always */
    NodeList carried; /* into the next turn */
    NodeList items;   /* tensors that are stacked over all turns */
} Turn;

typedef struct Iteration Iteration;

struct Iteration {
    Node *limit;  /* of turns, an int64 scalar; NULL if there is none */
    Node *starts; /* whether there is a first turn, a bool scalar; NULL for always */
    NodeList initial;
    /* Builds a turn with t->b. It may be called several times. number is an int64 scalar, from 0. */
    Turn (*take_turn)(Translation *t, const Iteration *iteration, Node *number, NodeList carried);
    const void *state;
};

/* The last carried values, followed by the stacks of items. */
NodeList onnx_iterate(Translation *t, const Iteration *iteration);

/* Translates a subgraph with t->b. Its results must have one rank on all paths. */
NodeList onnx_run_body(Translation *t, const OnnxGraph *body, NodeList arguments);

#endif
