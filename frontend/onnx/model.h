/* An ONNX file as a tree of graphs and nodes. Names and tensors stay in the file's bytes. */
#ifndef FRONTEND_ONNX_MODEL_H
#define FRONTEND_ONNX_MODEL_H

#include "frontend/onnx/wire.h"
#include "ir/support/list.h"
#include "ir/support/map.h"

/* How deep graphs may nest, counting calls of functions. */
enum { GRAPH_DEPTH_LIMIT = 64 };

/* With the numbers of AttributeProto.AttributeType. */
typedef enum OnnxAttributeType {
    ONNX_UNDEFINED = 0,
    ONNX_FLOAT = 1,
    ONNX_INT = 2,
    ONNX_STRING = 3,
    ONNX_TENSOR = 4,
    ONNX_GRAPH = 5,
    ONNX_FLOATS = 6,
    ONNX_INTS = 7,
    ONNX_STRINGS = 8,
    ONNX_SPARSE_TENSOR = 11
} OnnxAttributeType;

typedef struct OnnxGraph OnnxGraph;
typedef LIST(WireBytes) OnnxNames;

typedef struct OnnxAttribute {
    const char *name;
    OnnxAttributeType type;
    const Wire__Attribute *fields;
    const OnnxGraph *graph;
} OnnxAttribute;

typedef LIST(OnnxAttribute) OnnxAttributes;

typedef struct OnnxNode {
    const char *domain; /* "" for the default one */
    const char *type;
    const char *function_key; /* finds a function of the model that the node calls */
    const char *description;  /* for Origin.node */
    int64_t opset;            /* of its domain; 0 if the model does not import that */
    OnnxNames inputs, outputs;
    OnnxAttributes attributes;
} OnnxNode;

typedef struct OnnxInitializer {
    WireBytes name;
    const Wire__Tensor *dense;
    const Wire__SparseTensor *sparse;
} OnnxInitializer;

/* A graph, or the body of a function. */
struct OnnxGraph {
    OnnxNames inputs, outputs;
    Wire__ValueInfo *const *declared_inputs; /* not in a function */
    OnnxAttributes defaults;                 /* only in a function */
    LIST(OnnxInitializer) initializers;
    LIST(OnnxNode) nodes;
};

typedef struct OnnxModel {
    const OnnxGraph *graph;
    Map functions; /* by function_key */
} OnnxModel;

const OnnxModel *onnx_decode(Context *cx, WireBytes bytes);

/* NULL if it is absent. */
const OnnxAttribute *onnx_attributes_find(OnnxAttributes attributes, const char *name);

#endif
