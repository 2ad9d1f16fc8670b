/* Reaching the kernels of compiled code through libffi. */
#ifndef DRIVER_KERNELS_H
#define DRIVER_KERNELS_H

#include "codegen/kernel/kernel.h"
#include "driver/job.h"

#include <ffi.h>

typedef void (*Function)(void);

typedef struct KernelImage {
    const Image *image;
    const Function *functions; /* one for each of Generated.calls */
} KernelImage;

/* As job_build_image. The job keeps the image. */
KernelImage job_build_kernels(Job *job);
ffi_cif kernel_signature(Context *cx, const Kernel *kernel);

#endif
