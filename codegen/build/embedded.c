/* Finding embedded files and prototypes. */
#include "codegen/build/embedded.h"

#include "ir/support/writer.h"

#include <stdlib.h>
#include <string.h>

static const EmbeddedFile *find(const char *stem, const char *suffix)
{
    size_t length = strlen(stem);
    for (const EmbeddedFile *file = embedded_files; file->name; file++)
        if (strncmp(file->name, stem, length) == 0 && strcmp(file->name + length, suffix) == 0)
            return file;
    return NULL;
}

const EmbeddedFile *embedded_file(const char *name)
{
    return find(name, "");
}

const EmbeddedFile *embedded_archive(const Target *target)
{
    return find(target->runtime ? target->runtime : target->name, ".a");
}

static bool is_in_name(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_';
}

static int compare_with_prototype(const void *name, const void *prototype)
{
    return strcmp(name, ((const EmbeddedPrototype *)prototype)->name);
}

/* The prototype of the name that ends at a place in the source, or NULL. */
static const EmbeddedPrototype *prototype_before(const char *source, const char *end)
{
    char name[sizeof embedded_prototypes->name] = "";
    const char *start = end;
    while (start > source && is_in_name(start[-1]) && (size_t)(end - start) < sizeof name - 1)
        start--;
    memcpy(name, start, (size_t)(end - start));
    return start == end ? NULL
                        : bsearch(name, embedded_prototypes, embedded_prototype_count,
                                  sizeof *embedded_prototypes, compare_with_prototype);
}

const char *embedded_prototypes_for(Context *cx, const char *source)
{
    Writer w = {.cx = cx};
    bool *is_declared = NEW_ARRAY(cx, bool, embedded_prototype_count);
    for (const char *at = strchr(source, '('); at; at = strchr(at + 1, '(')) {
        const EmbeddedPrototype *prototype = prototype_before(source, at);
        if (prototype && !is_declared[prototype - embedded_prototypes]) {
            is_declared[prototype - embedded_prototypes] = true;
            writer_line(&w, "%s", prototype->text);
        }
    }
    return writer_text(&w);
}
