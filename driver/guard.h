/* The boundary of the library, where a failure becomes a status. */
#ifndef DRIVER_GUARD_H
#define DRIVER_GUARD_H

#include "ir/support/context.h"

#define fail_usage(cx, ...) fail_at(cx, (Origin){0}, INGOT_ERROR_USAGE, __VA_ARGS__)

typedef void Body(Context *cx, void *argument);

/* Runs body in the context. A NULL context is taken to be one that there was no memory for. */
ingot_status guard(Context *cx, Body *body, void *argument, ingot_error *error);
/* The same in a context that lasts only for the call. */
ingot_status guard_briefly(Body *body, void *argument, ingot_error *error);
/* Describes a failure that happened outside any context, and returns its status. */
ingot_status report(ingot_error *error, ingot_status status, const char *message);

double seconds_now(void);

#endif
