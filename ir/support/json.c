/* Ties Jansson's memory and failures to a Context. */
#include "ir/support/json.h"

#include <errno.h>

static void release_document(void *document)
{
    json_decref(document);
}

static _Noreturn void fail_to_write(Context *cx)
{
    fail(cx, "cannot write JSON: a name is not valid UTF-8, or memory has run out");
}

/* Jansson takes a lack of memory for bad syntax, so only errno tells. */
void **json_read(Context *cx, const char *text, size_t size, size_t flags, json_error_t *error)
{
    void **value = context_defer(cx, release_document);
    errno = 0;
    *value = json_loadb(text, size, flags, error);
    if (!*value && errno == ENOMEM)
        fail(cx, "out of memory while reading JSON");
    return value;
}

json_t *json_document(Context *cx)
{
    void **document = context_defer(cx, release_document);
    *document = json_object();
    if (!*document)
        fail_to_write(cx);
    return *document;
}

json_t *json_put(Context *cx, json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value))
        fail_to_write(cx);
    return value;
}

json_t *json_push(Context *cx, json_t *array, json_t *value)
{
    if (json_array_append_new(array, value))
        fail_to_write(cx);
    return value;
}

const char *json_document_text(Context *cx, const json_t *document, size_t flags)
{
    size_t size = json_dumpb(document, NULL, 0, flags);
    char *text = arena_allocate(cx, size + 1, 1);
    if (!size || json_dumpb(document, text, size, flags) != size)
        fail_to_write(cx);
    return text;
}
