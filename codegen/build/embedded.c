/* Finding an embedded file. */
#include "codegen/build/embedded.h"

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
    return find(target->name, ".a");
}
