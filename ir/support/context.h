/* A Context owns the memory and the handles of one compilation, and carries its failure.
 *
 * A failure jumps to the nearest context_try. Nothing leaks on the way as long as memory comes from the arena
 * and every other resource is registered with context_defer. */
#ifndef IR_SUPPORT_CONTEXT_H
#define IR_SUPPORT_CONTEXT_H

#include "include/ingot.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define PRINTF_LIKE(format_at, first) __attribute__((format(printf, format_at, first)))

typedef struct Source {
    const char *path; /* NULL for a model given in memory */
    const char *text; /* NULL for a binary file */
    size_t size;
} Source;

/* Where in the user's model something came from. Every part is optional. */
typedef struct Origin {
    const Source *source;
    size_t offset;    /* into the source's text */
    const char *node; /* as in: node "conv_3" (Conv, opset 17) */
} Origin;

typedef struct Deferred Deferred;

typedef struct Context {
    struct Chunk *chunks;
    char *unused, *unused_end;
    Deferred *deferred;
    jmp_buf *escape;
    struct Interned *interned;
    int next_id;
    Origin origin; /* what is being worked on, for failures raised far from it */
    ingot_error error;
} Context;

/* NULL when out of memory. */
Context *context_create(void);
void context_destroy(Context *cx);

/* Runs body and returns whether it finished. If not, cx->error says why. Calls may nest. */
bool context_try(Context *cx, void (*body)(Context *cx, void *argument), void *argument);

/* Registers a resource before it is acquired, so that no failure falls between the two: store it through the
 * returned pointer. release runs on a resource that is not NULL, newest first, when the context ends. */
void **context_defer(Context *cx, void (*release)(void *resource));
/* Releases such a resource now. */
void context_release(void **resource);

/* Zeroed memory that lives as long as the context. Blocks of 64 bytes or more are aligned to 64. */
void *arena_allocate(Context *cx, size_t count, size_t size);
void *arena_copy(Context *cx, const void *data, size_t size);
char *arena_text(Context *cx, const char *text, size_t length);
char *arena_format(Context *cx, const char *format, ...) PRINTF_LIKE(2, 3);
char *arena_vformat(Context *cx, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

#define NEW(cx, Type) ((Type *)arena_allocate(cx, 1, sizeof(Type)))
#define NEW_ARRAY(cx, Type, count) ((Type *)arena_allocate(cx, (size_t)(count), sizeof(Type)))

/* The message is "path:line:column: text" followed by the source line, or "path: node: text". */
_Noreturn void fail_at(Context *cx, Origin origin, ingot_status status, const char *format, ...)
    PRINTF_LIKE(4, 5);
/* Passes on the failure that the last context_try caught. */
_Noreturn void fail_again(Context *cx);

#define fail(cx, ...) fail_at(cx, (cx)->origin, INGOT_ERROR_MODEL, __VA_ARGS__)
#define fail_internal(cx, ...) fail_at(cx, (cx)->origin, INGOT_ERROR_INTERNAL, __VA_ARGS__)

#endif
