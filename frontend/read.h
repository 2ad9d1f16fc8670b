/* Reading a model into a typed program. */
#ifndef FRONTEND_READ_H
#define FRONTEND_READ_H

#include "ir/graph.h"

typedef struct SizePin {
    const char *name;
    int64_t size;
} SizePin;

typedef struct ReadOptions {
    NamedTensors params;  /* inputs of these names become constants */
    LIST(SizePin) sizes;  /* fixes the sizes of these names */
    NamedTensors shapes;  /* fixes the shapes of these inputs; only the shapes are looked at */
    NamedTensors samples; /* inputs at hand, used only where a value decides a rank */
} ReadOptions;

/* The bytes must live as long as the context. path may be NULL. */
Program *relay_read(Context *cx, const char *path, const char *text, size_t size, const ReadOptions *options);
Program *onnx_read(Context *cx, const char *path, const void *bytes, size_t size, const ReadOptions *options);

#endif
