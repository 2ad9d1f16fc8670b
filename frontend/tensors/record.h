/* Reading TVM's tensor records and .params files. ir/record.h has the layout, and the writer. */
#ifndef FRONTEND_TENSORS_RECORD_H
#define FRONTEND_TENSORS_RECORD_H

#include "ir/record.h"

/* Takes one record off the front of the bytes, into which the result points. Fails at cx->origin. */
const Tensor *record_read(Context *cx, Bytes *bytes);

bool is_params(Bytes bytes);
NamedTensors params_read(Context *cx, Bytes bytes);

#endif
