/* What the library's objects hold. */
#ifndef DRIVER_MODULE_H
#define DRIVER_MODULE_H

#include "frontend/read.h"
#include "ir/support/file.h"

#include <stdatomic.h>

typedef LIST(ingot_port) Ports;

/* A program, and the context that it lives in. */
typedef struct Reading {
    Context *cx;
    Program *program;
    double seconds;
} Reading;

/* Passes change a program in place, so a module keeps its source and reads it again for each job but the
 * first.
 */
struct ingot_module {
    Context *cx;
    const char *path;
    Bytes source;
    bool is_onnx;
    ReadOptions options;
    Ports inputs, outputs;
    _Atomic(Reading *) *unused;
};

/* The type is only read, so it may live in another context. */
ingot_port port_describe(Context *cx, const char *name, const Type *type);

Program *module_read(Context *cx, const ingot_module *module);
/* The reading that made the module, for the caller to destroy, or NULL if it has been taken. */
Reading *module_take_reading(const ingot_module *module);

#endif
