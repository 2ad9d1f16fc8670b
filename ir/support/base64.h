/* Standard base64, with padding. */
#ifndef IR_SUPPORT_BASE64_H
#define IR_SUPPORT_BASE64_H

#include "ir/support/file.h"
#include "ir/support/writer.h"

void base64_encode(Writer *w, Bytes bytes);
/* False if the text is not base64. */
bool base64_decode(Context *cx, Bytes text, Bytes *bytes);

#endif
