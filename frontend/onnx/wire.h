/* Unpacking one message of schema.proto into the arena, without copying its bytes fields. */
#ifndef FRONTEND_ONNX_WIRE_H
#define FRONTEND_ONNX_WIRE_H

#include "frontend/onnx/schema.pb-c.h"
#include "ir/support/context.h"

typedef ProtobufCBinaryData WireBytes;

/* The message's own bytes fields point into the given bytes. Fails if they are not such a message. */
void *wire_unpack(Context *cx, const ProtobufCMessageDescriptor *descriptor, WireBytes bytes);

/* The bytes as a C string, with each NUL spelled \x00. */
const char *wire_text(Context *cx, WireBytes bytes);

#endif
