/* Tensor files. Readers accept any bytes, fail at cx->origin, and may point into the bytes. */
#ifndef FRONTEND_TENSORS_FORMATS_H
#define FRONTEND_TENSORS_FORMATS_H

#include "ir/support/file.h"
#include "ir/tensor.h"

/* Reads a .npz, .safetensors or TVM .params file, or a .npy file, whose one tensor has no name. The format is
 * told by the first bytes. */
NamedTensors tensors_read(Context *cx, Bytes bytes);
NamedTensors tensors_read_file(Context *cx, const char *path);

/* NumPy has no bfloat16. Like its extensions, we spell that as two raw bytes. */
bool is_npy(Bytes bytes);
const Tensor *npy_read(Context *cx, Bytes bytes);
Bytes npy_write(Context *cx, const Tensor *tensor);

bool is_npz(Bytes bytes);
NamedTensors npz_read(Context *cx, Bytes bytes);
/* Keeps the order. A name that was used before gets a number, as in out, out_1. */
Bytes npz_write(Context *cx, NamedTensors tensors);

bool is_safetensors(Bytes bytes);
NamedTensors safetensors_read(Context *cx, Bytes bytes);

#endif
