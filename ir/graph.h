/* The graph: typed nodes in ordered blocks. A node is type-checked as it is built, so no untyped graph
 * exists.
 *
 * Size variables are global to a program. A function is therefore not polymorphic: each call has a block of
 * its own, whose parameters have the types of the arguments. */
#ifndef IR_GRAPH_H
#define IR_GRAPH_H

#include "ir/op.h"
#include "ir/type.h"

enum { NODE_LIMIT = 2000000, NESTING_LIMIT = 200 };

typedef struct Block Block;
typedef LIST(Node *) NodeList;

#define NODES(...) ((NodeList){.at = (Node *[]){__VA_ARGS__}, .count = COUNT_OF(((Node *[]){__VA_ARGS__}))})
#define NO_NODES ((NodeList){0})

typedef enum NodeKind {
    NODE_PARAMETER,
    NODE_CONSTANT,
    NODE_CALL, /* of op; with OP_TAKES_FUNCTION, blocks[0] is the function */
    NODE_TUPLE,
    NODE_FIELD,     /* of the tuple inputs[0] */
    NODE_PRIMITIVE, /* a call of the fused function blocks[0], which uses no node from outside */
    NODE_IF,        /* blocks[0] if inputs[0] holds, else blocks[1] */
    NODE_LOOP,      /* blocks[0] with the inputs as its parameters, again and again until it gives a value */
    NODE_CONTINUE /* the next turn of the innermost loop; only the result of its block or of a branch that is
                   */
} NodeKind;

struct Node {
    NodeKind kind;
    int id;
    const Type *type;
    Origin origin;
    const char *name; /* the model's name for the value, if it has one */
    NodeList inputs;
    const OpDef *op;
    Attrs attrs; /* those that were given */
    const Tensor *constant;
    int field;
    Block *blocks[2];
    /* The size variables that get their values here (also on a loop's parameter), each of which is a whole
     * size in the node's type. */
    IndexList introduced;

    int uses; /* as of the last block_prune, and kept up by block_rewrite; a block's result is a use */
    Node *replacement; /* private to block_rewrite */
};

/* Nodes run in order. They may use earlier nodes and parameters, also those of the blocks around. */
struct Block {
    NodeList parameters;
    NodeList nodes;
    Node *result;
    bool reshape_only;   /* of a fused function: it is an alias of its first parameter */
    bool joins_in_place; /* of a fused concatenation: its pieces are written where they belong */
};

typedef struct Program {
    Block *main; /* its parameters are named tensors, and their sizes are constants or variables */
    const char **output_names; /* one for each tensor of the result */
} Program;

/* Where new nodes go. */
typedef struct Builder {
    Context *cx;
    Block *block;
    Origin origin;
} Builder;

/* A builder for a new block. */
Builder builder_nested(const Builder *outer);

/* Lists and attributes are copied. Tensors and blocks are not. */
Node *node_parameter(Builder *b, const char *name, const Type *type);
Node *node_constant(Builder *b, const Tensor *tensor);
Node *node_number(Builder *b, DType dtype, double number);
Node *node_call(Builder *b, const char *op, NodeList inputs, Attrs attrs);
Node *node_call_function(Builder *b, const char *op, Block *function, NodeList inputs, Attrs attrs);
Node *node_tuple(Builder *b, NodeList fields);
Node *node_field(Builder *b, Node *tuple, int field);
Node *node_primitive(Builder *b, Block *function, NodeList arguments);
/* The branches must agree in structure, rank and element type. Sizes that differ become new variables. */
Node *node_if(Builder *b, Node *condition, Block *then, Block *otherwise);
/* Give the body's parameters no known elements, and new size variables where sizes change between turns. Any
 * other size must stay as it is, which is checked at run time if it cannot be proved. */
Node *node_loop(Builder *b, Block *body, NodeList initial);
Node *node_continue(Builder *b, const Block *body, NodeList next);
/* A tensor with elements that depend on sizes at most: a constant, or a call of ingot.sizes. */
Node *node_known(Builder *b, DType dtype, Shape shape, const Scalar *const *elements);
/* The same node on other inputs, which have the same types. Nested blocks are shared. */
Node *node_copy(Builder *b, const Node *node, NodeList inputs);

/* Adds a node as it is given, unchecked. */
Node *node_append(Builder *b, Node fields);

/* Of a fused function: whether it runs no code. */
bool block_is_alias(const Block *function);

bool node_is(const Node *node, const char *op);
/* For reading a call's attributes with attr_int and its kin. */
Call node_as_call(const Node *node);
/* The size variables in a node's type and attributes. */
const Variables *node_variables(Context *cx, const Node *node);
/* Whether it, or anything nested in it, has an effect. */
bool node_has_effect(const Node *node);
/* Whether the result comes from the first parameter by way of reshapes, and nothing else is computed. */
bool block_only_reshapes(const Block *function);

#endif
