/* Translating one ONNX operator by way of another's row. */
#ifndef FRONTEND_ONNX_DELEGATE_H
#define FRONTEND_ONNX_DELEGATE_H

#include "frontend/onnx/row.h"

/* The first output that an operator of the default domain gives for these inputs and t's attributes. An opset
 * of 0 means the newest. */
Node *onnx_translate_as(Translation *t, const char *type, int opset, NodeList inputs);

/* A function that a recurrent layer or a fused operator names in an attribute. */
typedef struct Activation {
    const char *name;
    int parameter_count;
    double parameters[2];
    int given; /* how many of them; the rest have the operator's defaults */
} Activation;

/* The name may be in any case. Refused if there is no such function. */
Activation onnx_activation(Translation *t, const char *name);
Node *onnx_activate(Translation *t, const Activation *activation, Node *x);

#endif
