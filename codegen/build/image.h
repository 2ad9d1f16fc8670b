/* A compiled model in this process's memory. */
#ifndef CODEGEN_BUILD_IMAGE_H
#define CODEGEN_BUILD_IMAGE_H

#include "ir/support/context.h"
#include "ir/support/pages.h"

typedef enum Entry {
    ENTRY_CREATE,
    ENTRY_RUN,
    ENTRY_SHAPES,
    ENTRY_ERROR,
    ENTRY_SIGNATURE,
    ENTRY_DESTROY,
    ENTRY_KERNELS, /* only in code built for ingot_kernel_call */
    ENTRY_COUNT
} Entry;

/* It does not live in an arena, so that it can outlast the compilation. */
typedef struct Image {
    void *entries[ENTRY_COUNT];
    Pages code, weights;
    void *library; /* from dlopen */
} Image;

/* An empty image, held by the context until the caller takes it and stores NULL in its place. */
void **image_create(Context *cx);
void image_destroy(Image *image);

/* The name that a model exports the entry under. */
const char *entry_name(Context *cx, const char *model, Entry entry);
/* Fills in the library and the entries. */
void image_load(Context *cx, Image *image, const char *path, const char *model);

#endif
