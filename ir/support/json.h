/* Reading and writing JSON with Jansson under a Context. */
#ifndef IR_SUPPORT_JSON_H
#define IR_SUPPORT_JSON_H

#include "ir/support/context.h"

#include <jansson.h>

/* The value is held as by context_defer. It is NULL for text that is not JSON, and error then says why. flags
 * are those of json_loadb. */
void **json_read(Context *cx, const char *text, size_t size, size_t flags, json_error_t *error);

/* An empty object that the context owns. Attach each value to it at once, and no failure can leak one. */
json_t *json_document(Context *cx);
/* These take over the value, and give it back. They fail if it is NULL, as for text that is not UTF-8. */
json_t *json_put(Context *cx, json_t *object, const char *key, json_t *value);
json_t *json_push(Context *cx, json_t *array, json_t *value);
/* flags are those of json_dumps. */
const char *json_document_text(Context *cx, const json_t *document, size_t flags);

#endif
