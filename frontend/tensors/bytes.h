/* Taking fields off the front of a file's bytes. Each function fails if too few are left. */
#ifndef FRONTEND_TENSORS_BYTES_H
#define FRONTEND_TENSORS_BYTES_H

#include "ir/support/file.h"
#include "ir/tensor.h"

bool bytes_start_with(Bytes bytes, const void *prefix, size_t size);

/* what names the field, for the message. */
Bytes take_bytes(Context *cx, Bytes *bytes, uint64_t size, const char *what);
/* A little-endian number of up to 8 bytes. */
uint64_t take_number(Context *cx, Bytes *bytes, size_t size, const char *what);
/* Gives a described tensor its elements, in place where they need no repair. */
void take_elements(Context *cx, Bytes *bytes, Tensor *tensor);

/* A row-major copy of the elements, which lie these many elements apart along each axis. */
void *elements_gather(Context *cx, const Tensor *tensor, const int64_t *strides);

#endif
