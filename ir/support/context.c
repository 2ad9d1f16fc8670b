/* The arena, deferred releases and the jump that a failure takes. */
#include "ir/support/context.h"

#include "ir/support/pages.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CHUNK_SIZE = 1 << 17, LINE_SIZE = 64, WORD_SIZE = 8, EXCERPT_REACH = 60 };

/* Under AddressSanitizer each block is an allocation of its own, so that overruns show. */
#if defined __SANITIZE_ADDRESS__
#define SHARES_CHUNKS false
#elif defined __has_feature
#define SHARES_CHUNKS !__has_feature(address_sanitizer)
#else
#define SHARES_CHUNKS true
#endif

typedef struct Chunk {
    struct Chunk *next;
    Pages pages; /* none if it is from the heap */
} Chunk;

struct Deferred {
    void *resource; /* first, so that its address is the record's */
    void (*release)(void *resource);
    Deferred *next;
};

Context *context_create(void)
{
    return calloc(1, sizeof(Context));
}

void context_destroy(Context *cx)
{
    if (!cx)
        return;
    for (Deferred *deferred = cx->deferred; deferred; deferred = deferred->next)
        context_release(&deferred->resource);
    while (cx->chunks) {
        Chunk *next = cx->chunks->next;
        if (cx->chunks->pages.at)
            pages_unmap(cx->chunks->pages);
        else
            free(cx->chunks);
        cx->chunks = next;
    }
    free(cx);
}

bool context_try(Context *cx, void (*body)(Context *cx, void *argument), void *argument)
{
    jmp_buf escape;
    jmp_buf *const outer = cx->escape;
    const Origin origin = cx->origin;
    cx->escape = &escape;
    if (setjmp(escape)) {
        cx->escape = outer;
        cx->origin = origin;
        return false;
    }
    body(cx, argument);
    cx->escape = outer;
    return true;
}

void **context_defer(Context *cx, void (*release)(void *resource))
{
    Deferred *deferred = NEW(cx, Deferred);
    *deferred = (Deferred){.release = release, .next = cx->deferred};
    cx->deferred = deferred;
    return &deferred->resource;
}

void context_release(void **resource)
{
    const Deferred *deferred = (const Deferred *)resource;
    if (*resource)
        deferred->release(*resource);
    *resource = NULL;
}

static char *align_up(char *address, size_t alignment)
{
    return address + (-(uintptr_t)address & (alignment - 1));
}

enum { CHUNK_OVERHEAD = sizeof(Chunk) + LINE_SIZE };

static char *add_chunk(Context *cx, size_t size)
{
    bool is_mapped = SHARES_CHUNKS && CHUNK_OVERHEAD + size >= HUGE_PAGE;
    Pages pages = is_mapped ? pages_map(CHUNK_OVERHEAD + size) : (Pages){0};
    Chunk *chunk = is_mapped ? (Chunk *)pages.at : calloc(1, CHUNK_OVERHEAD + size);
    if (!chunk)
        fail(cx, "out of memory for %zu bytes", size);
    *chunk = (Chunk){cx->chunks, pages};
    cx->chunks = chunk;
    return align_up((char *)(chunk + 1), LINE_SIZE);
}

void *arena_allocate(Context *cx, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2)
        fail(cx, "out of memory for %zu items of %zu bytes", count, size);
    if (!cx->unused || (size_t)(cx->unused_end - cx->unused) < bytes + LINE_SIZE) {
        /* Faults on small pages would take a third of a compilation's time. */
        size_t chunk_size = cx->unused ? HUGE_PAGE - CHUNK_OVERHEAD : FIRST_CHUNK_SIZE;
        if (!SHARES_CHUNKS || bytes > chunk_size / 4)
            return add_chunk(cx, bytes);
        cx->unused = add_chunk(cx, chunk_size);
        cx->unused_end = cx->unused + chunk_size;
    }
    char *block = align_up(cx->unused, bytes >= LINE_SIZE ? LINE_SIZE : WORD_SIZE);
    cx->unused = block + bytes;
    return block;
}

void *arena_copy(Context *cx, const void *data, size_t size)
{
    void *copy = arena_allocate(cx, 1, size);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_text(Context *cx, const char *text, size_t length)
{
    char *copy = arena_allocate(cx, 1, length + 1);
    return length ? memcpy(copy, text, length) : copy;
}

char *arena_vformat(Context *cx, const char *format, va_list arguments)
{
    char brief[256];
    va_list again;
    va_copy(again, arguments);
    size_t length = (size_t)vsnprintf(brief, sizeof brief, format, again);
    va_end(again);
    if (length < sizeof brief)
        return arena_text(cx, brief, length);
    char *text = arena_allocate(cx, 1, length + 1);
    vsnprintf(text, length + 1, format, arguments);
    return text;
}

char *arena_format(Context *cx, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vformat(cx, format, arguments);
    va_end(arguments);
    return text;
}

/* Messages are built in place, since the failure may be that memory ran out. */
PRINTF_LIKE(2, 0) static void message_vadd(ingot_error *error, const char *format, va_list arguments)
{
    size_t used = strlen(error->message);
    vsnprintf(error->message + used, sizeof error->message - used, format, arguments);
}

PRINTF_LIKE(2, 3) static void message_add(ingot_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    message_vadd(error, format, arguments);
    va_end(arguments);
}

static bool starts_character(char byte)
{
    return (byte & 0xC0) != 0x80;
}

static void add_position(ingot_error *error, Origin origin)
{
    size_t line = 1;
    size_t column = 1;
    for (size_t i = 0; i < origin.offset; i++) {
        bool ends_line = origin.source->text[i] == '\n';
        line += ends_line;
        column = ends_line ? 1 : column + starts_character(origin.source->text[i]);
    }
    message_add(error, "%zu:%zu:", line, column);
}

/* Printed Relay has lines of thousands of characters, so only the part around the caret is shown. */
static void add_excerpt(ingot_error *error, Origin origin)
{
    const char *text = origin.source->text;
    size_t start = origin.offset;
    size_t end = origin.offset;
    while (start > 0 && text[start - 1] != '\n' && origin.offset - start < EXCERPT_REACH)
        start--;
    while (end < origin.source->size && !strchr("\r\n", text[end]) && end - origin.offset < EXCERPT_REACH)
        end++;
    message_add(error, "\n  %.*s\n  ", (int)(end - start), text + start);
    for (size_t i = start; i < origin.offset; i++)
        if (starts_character(text[i]))
            message_add(error, text[i] == '\t' ? "\t" : " ");
    message_add(error, "^");
}

void fail_at(Context *cx, Origin origin, ingot_status status, const char *format, ...)
{
    ingot_error error = {.status = status};
    bool in_text = origin.source && origin.source->text;
    if (origin.source && origin.source->path)
        message_add(&error, "%s:", origin.source->path);
    if (in_text)
        add_position(&error, origin);
    if (error.message[0])
        message_add(&error, " ");
    if (origin.node)
        message_add(&error, "%s: ", origin.node);
    if (status == INGOT_ERROR_INTERNAL)
        message_add(&error, "internal error: ");

    va_list arguments;
    va_start(arguments, format);
    message_vadd(&error, format, arguments);
    va_end(arguments);
    if (in_text)
        add_excerpt(&error, origin);
    cx->error = error;
    fail_again(cx);
}

void fail_again(Context *cx)
{
    longjmp(*cx->escape, 1);
}
