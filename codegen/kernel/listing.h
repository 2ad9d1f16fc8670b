/* The lines of a kernel's body, held until every span's lifetime is known and it can be given a slot. */
#ifndef CODEGEN_KERNEL_LISTING_H
#define CODEGEN_KERNEL_LISTING_H

#include "ir/support/list.h"
#include "ir/support/map.h"
#include "ir/support/writer.h"

/* A block of C. A variable can be used for as long as its scope is open. */
typedef struct Scope {
    struct Scope *outer;
    int opened_at;
    bool is_loop, is_open;
} Scope;

typedef struct Variable {
    const char *name;
    const Scope *scope;
    int defined_at, last_use;
    int slot;
} Variable;

typedef struct Line {
    const char *text;
    Variable *result; /* if set, its slot's number goes between text and after */
    const char *after;
    int indent;
} Line;

typedef struct Listing {
    Context *cx;
    LIST(Line) lines;
    LIST(Variable *) spans;
    Scope *scope;
    int indent;
    int names;
} Listing;

/* A variable of the current scope, named by a prefix and a number. */
Variable *listing_variable(Listing *l, const char *prefix);
/* The same for a span that needs a slot. */
Variable *listing_span(Listing *l);
/* Its name, for the line that comes next. */
const char *listing_use(Listing *l, Variable *variable);

void listing_line(Listing *l, const char *format, ...) PRINTF_LIKE(2, 3);
/* A line that puts a value into a span's slot. */
void listing_assign(Listing *l, Variable *span, const char *text, const char *after);
void listing_open(Listing *l, bool is_loop, const char *format, ...) PRINTF_LIKE(3, 4);
void listing_else(Listing *l);
void listing_close(Listing *l);
/* A scope that has no braces. */
void listing_enter(Listing *l);
void listing_leave(Listing *l);

/* Returns how many slots are needed. */
int listing_assign_slots(Listing *l);
void listing_write(const Listing *l, Writer *w);

#endif
