/* A growing text buffer. */
#include "ir/support/writer.h"

#include <stdio.h>
#include <string.h>

enum { INDENT = 4, USUAL_LINE = 120 };

/* Returns the end of the text, with room for size more bytes and a terminator. */
static char *reserve(Writer *w, size_t size)
{
    if (w->length + size >= w->capacity) {
        w->capacity = 2 * w->length + size + 1;
        char *grown = arena_allocate(w->cx, 1, w->capacity);
        w->text = w->length ? memcpy(grown, w->text, w->length) : grown;
    }
    return w->text + w->length;
}

void writer_bytes(Writer *w, const void *bytes, size_t size)
{
    char *end = reserve(w, size);
    if (size)
        memcpy(end, bytes, size);
    end[size] = '\0';
    w->length += size;
}

static bool at_line_start(const Writer *w)
{
    return w->length == 0 || w->text[w->length - 1] == '\n';
}

PRINTF_LIKE(2, 0) static void add_formatted(Writer *w, const char *format, va_list arguments)
{
    if (at_line_start(w)) {
        memset(reserve(w, (size_t)w->indent), ' ', (size_t)w->indent);
        w->length += (size_t)w->indent;
    }
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(reserve(w, USUAL_LINE), USUAL_LINE + 1, format, again);
    va_end(again);
    if (size > USUAL_LINE)
        vsnprintf(reserve(w, size), size + 1, format, arguments);
    w->length += size;
}

void writer_add(Writer *w, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(w, format, arguments);
    va_end(arguments);
}

void writer_end_line(Writer *w)
{
    writer_bytes(w, "\n", 1);
}

void writer_line(Writer *w, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(w, format, arguments);
    va_end(arguments);
    writer_end_line(w);
}

void writer_open(Writer *w, const char *format, ...)
{
    bool brace_alone = at_line_start(w);
    size_t start = w->length + (size_t)w->indent;
    va_list arguments;
    va_start(arguments, format);
    add_formatted(w, format, arguments);
    va_end(arguments);
    brace_alone &= w->length == start;
    writer_bytes(w, brace_alone ? "{\n" : " {\n", brace_alone ? 2 : 3);
    w->indent += INDENT;
}

void writer_else(Writer *w)
{
    writer_close_with(w, " else {");
    w->indent += INDENT;
}

void writer_close(Writer *w)
{
    writer_close_with(w, "");
}

void writer_close_with(Writer *w, const char *after)
{
    w->indent -= INDENT;
    writer_line(w, "}%s", after);
}

const char *writer_text(const Writer *w)
{
    return w->text ? w->text : "";
}
