/* Building generated C with the system's compiler. cc is its command; NULL means $CC, or else cc. */
#ifndef CODEGEN_BUILD_CC_H
#define CODEGEN_BUILD_CC_H

#include "codegen/build/image.h"
#include "codegen/generate.h"
#include "ir/support/file.h"

/* Fills in the library and the entries of an image that has its weights' address. */
void cc_build_image(Context *cx, const Generated *generated, const char *cc, Image *image);
void cc_build_shared_object(Context *cx, const Generated *generated, const char *cc, Output *output);
/* A shared object without the weights. It finds them by the C text that is given. */
void cc_build_code(Context *cx, const Generated *generated, const char *cc, const char *weights,
                   Output *output);
void cc_build_archive(Context *cx, const Generated *generated, const char *cc, Output *output);

#endif
