/* The name that starts everything that a model exports. */
#ifndef DRIVER_NAME_H
#define DRIVER_NAME_H

#include "ir/support/context.h"

bool name_is_identifier(const char *name);
/* The file's stem, with _ for what C forbids, and an m in front if it starts with a digit. */
const char *name_of_path(Context *cx, const char *path);

#endif
