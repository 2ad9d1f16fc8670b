/* Building generated C with libtcc, in this process. Nothing but libc and libm need be on the machine. */
#ifndef CODEGEN_BUILD_TCC_H
#define CODEGEN_BUILD_TCC_H

#include "codegen/build/image.h"
#include "codegen/generate.h"
#include "ir/support/file.h"

/* Fills in the code and the entries of an image that has its weights' address. */
void tcc_build_image(Context *cx, const Generated *generated, Image *image);
void tcc_build_shared_object(Context *cx, const Generated *generated, Output *output);
/* A shared object without the weights. It finds them by the C text that is given. */
void tcc_build_code(Context *cx, const Generated *generated, const char *weights, Output *output);

#endif
