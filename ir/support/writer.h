/* Builds text in the arena, and owns its braces and indentation. Start one as (Writer){.cx = cx}. */
#ifndef IR_SUPPORT_WRITER_H
#define IR_SUPPORT_WRITER_H

#include "ir/support/context.h"

typedef struct Writer {
    Context *cx;
    char *text;
    size_t length, capacity;
    int indent; /* in spaces */
} Writer;

void writer_bytes(Writer *w, const void *bytes, size_t size);
/* Continues the current line, indenting it if it is new. */
void writer_add(Writer *w, const char *format, ...) PRINTF_LIKE(2, 3);
/* The same, and ends the line. */
void writer_line(Writer *w, const char *format, ...) PRINTF_LIKE(2, 3);
void writer_end_line(Writer *w);
/* The same, with an opening brace. Lines are indented until writer_close. */
void writer_open(Writer *w, const char *format, ...) PRINTF_LIKE(2, 3);
void writer_else(Writer *w);
void writer_close(Writer *w);
/* Closes with text after the brace, such as a semicolon. */
void writer_close_with(Writer *w, const char *after);

/* Everything written so far, with a terminator. */
const char *writer_text(const Writer *w);

#endif
