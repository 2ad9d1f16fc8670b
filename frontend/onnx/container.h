/* Sequences and optionals. They exist only while importing, as nodes whose types tell them apart:
 *
 *     (a, b, ...)   a sequence of static length
 *     ((stack))     a sequence of dynamic length, whose items are of one shape and stacked along a first axis
 *     (())          an empty optional; one that is present is just its content
 */
#ifndef FRONTEND_ONNX_CONTAINER_H
#define FRONTEND_ONNX_CONTAINER_H

#include "frontend/onnx/row.h"

/* The most items in a sequence of static length. */
enum { SEQUENCE_LIMIT = 4096 };

bool is_empty_optional(const Node *value);
bool is_sequence(const Node *value);
bool is_stacked_sequence(const Node *value);

Node *onnx_empty_optional(Translation *t);
Node *onnx_stacked_sequence(Translation *t, Node *stack);
Node *onnx_sequence_stack(Translation *t, Node *stacked_sequence);
/* The length of a stacked sequence must then be known when compiling. */
NodeList onnx_sequence_items(Translation *t, Node *sequence);

Node *onnx_stack(Translation *t, NodeList items, int axis);
/* An empty stack takes on the shape of its first item. Other items must have that shape. */
Node *onnx_push(Translation *t, Node *stack, Node *item);

/* A copy of the items [first, end). */
NodeList nodes_range(Context *cx, NodeList nodes, int first, int end);
NodeList nodes_join(Context *cx, NodeList a, NodeList b);

#endif
