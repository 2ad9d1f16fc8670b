/* Turning the jump of a failure into a status and a message. */
#include "driver/guard.h"

#include <stdio.h>
#include <time.h>

const char *ingot_version(void)
{
    return INGOT_VERSION;
}

ingot_status report(ingot_error *error, ingot_status status, const char *message)
{
    if (error) {
        error->status = status;
        snprintf(error->message, sizeof error->message, "%s", message);
    }
    return status;
}

ingot_status guard(Context *cx, Body *body, void *argument, ingot_error *error)
{
    if (!cx)
        return report(error, INGOT_ERROR_MODEL, "out of memory");
    if (!context_try(cx, body, argument))
        return report(error, cx->error.status, cx->error.message);
    return report(error, INGOT_OK, "");
}

ingot_status guard_briefly(Body *body, void *argument, ingot_error *error)
{
    Context *cx = context_create();
    ingot_status status = guard(cx, body, argument, error);
    context_destroy(cx);
    return status;
}

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
