/* Checking and deriving a model's name. */
#include "driver/name.h"

#include <string.h>

#define DIGITS "0123456789"
#define IDENTIFIER_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_" DIGITS

bool name_is_identifier(const char *name)
{
    return name[0] && !strchr(DIGITS, name[0]) && name[strspn(name, IDENTIFIER_CHARACTERS)] == '\0';
}

const char *name_of_path(Context *cx, const char *path)
{
    const char *file = basename(path);
    int length = (int)(strrchr(file, '.') ? (size_t)(strrchr(file, '.') - file) : strlen(file));
    bool starts_well = length > 0 && !strchr(DIGITS, file[0]);
    char *name = arena_format(cx, "%s%.*s", starts_well ? "" : "m", length, file);
    for (char *at = name; *at; at++)
        if (!strchr(IDENTIFIER_CHARACTERS, *at))
            *at = '_';
    return name;
}
