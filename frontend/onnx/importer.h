/* The importer's state, and what control flow needs from it.
 */
#ifndef FRONTEND_ONNX_IMPORTER_H
#define FRONTEND_ONNX_IMPORTER_H

#include "frontend/onnx/row.h"
#include "frontend/onnx/weights.h"
#include "frontend/read.h"
#include "ir/evaluate.h"

/* Values computed on demand. */
typedef struct Folding {
    Evaluator sizes; /* the size variables that have values */
    Map sized;       /* the same variables, as a set of atoms */
    Map values;      /* by node; see fold.c */
} Folding;

struct Importer {
    Context *cx;
    const OnnxModel *model;
    Weights weights;
    Map rows;             /* lists of them, by operator */
    Folding constants;    /* from constants alone */
    Folding samples;      /* also from the inputs at hand */
    int depth;            /* of graphs, calls and forks */
    int64_t translated;   /* nodes, counting each time that one is */
    bool is_beyond_ingot; /* the failure under way is no fault of the model */
};

/* The names that a graph can see, and where its nodes go. */
struct Scope {
    Importer *importer;
    Scope *outer;
    Builder builder;
    Map bindings;
    OnnxAttributes arguments, defaults; /* of the function that the graph is in */
};

/* What comes out of a graph. Ranks and the lengths of sequences are static, so an If whose branches differ in
 * them has no one result: the outcome stays a tree of paths, and what follows is translated on each. */
struct Outcome {
    Builder builder; /* the block in which this path goes on */
    /* One of three: the values; a fork at the end of the block; or why the path cannot be run. */
    NodeList values;
    Node *condition;
    Outcome *sides[2];
    const char *failure;
};

/* When two paths whose values have the same ranks and types become one. An if's results are never known when
 * compiling, so joining can take from later nodes what they need. */
typedef enum Joining {
    JOIN_ALWAYS,
    JOIN_IF_LENGTHS_AGREE,  /* of known values, which may be shapes of different ranks */
    JOIN_IF_NOTHING_IS_LOST /* no value is known or constant */
} Joining;

/* As onnx_refuse. */
#define importer_refuse(importer, ...) ((importer)->is_beyond_ingot = true, fail((importer)->cx, __VA_ARGS__))

/* rows.c */
void importer_index_rows(Importer *importer);
/* NULL if the node's operator has none at its opset. */
const OnnxRow *importer_row(const Importer *importer, const OnnxNode *node);
bool row_has_inert(const OnnxRow *row, const OnnxNode *node, const char *attribute);
/* Fails with a list of every node that cannot be translated. */
void importer_check_support(Importer *importer);

/* importer.c */
/* A scope inside outer, with the graph's initializers. */
Scope *importer_open_scope(Importer *importer, Scope *outer, const OnnxGraph *graph, Builder builder);
void importer_bind(Scope *scope, WireBytes name, Node *value);
/* NULL for an input that is left out, of a node or of the function that it is in. */
Node *importer_look_up(Scope *scope, WireBytes name);
/* The outcome's values are the node's outputs. */
Outcome *import_node(Scope *scope, const OnnxNode *node);
/* Translates a node's subgraph into the builder's block. */
Outcome *import_subgraph(Translation *t, const OnnxGraph *graph, Builder builder, NodeList arguments);

/* walk.c */
/* Translates a graph whose inputs are bound. */
Outcome *import_graph(Scope *scope, const OnnxGraph *graph);

/* outcome.c */
Outcome *outcome_create(Builder builder, NodeList values);
/* Runs step on a path. If that fails through a fault of the model, so does the path, when it is taken. */
void outcome_attempt(Importer *importer, Outcome *path, Outcome *(*step)(const Outcome *path, void *state),
                     void *state);
/* Builds an if from each fork whose sides agree, and a run-time check from each with a side that fails. */
void outcome_settle(Outcome *outcome, Joining joining);
/* The values, for a graph that must have one result. what names it in the message. */
NodeList outcome_values(Importer *importer, Outcome *outcome, const char *what);
/* Whether two values can be results of one if. */
bool types_are_alike(const Type *a, const Type *b);

/* fold.c */
void importer_take_samples(Importer *importer, NodeList parameters, NamedTensors samples);

#endif
