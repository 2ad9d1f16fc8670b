/* Lines, scopes, and a linear scan that shares slots between spans. */
#include "codegen/kernel/listing.h"

enum { INDENT = 4 };

Variable *listing_variable(Listing *l, const char *prefix)
{
    Variable *variable = NEW(l->cx, Variable);
    *variable =
        (Variable){arena_format(l->cx, "%s%d", prefix, l->names++), l->scope, l->lines.count, l->lines.count};
    return variable;
}

Variable *listing_span(Listing *l)
{
    Variable *span = listing_variable(l, "v");
    list_push(l->cx, &l->spans, span);
    return span;
}

const char *listing_use(Listing *l, Variable *variable)
{
    variable->last_use = l->lines.count;
    return variable->name;
}

void listing_line(Listing *l, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vformat(l->cx, format, arguments);
    va_end(arguments);
    list_push(l->cx, &l->lines, (Line){text, .indent = l->indent});
}

void listing_assign(Listing *l, Variable *span, const char *text, const char *after)
{
    listing_use(l, span);
    list_push(l->cx, &l->lines, (Line){text, span, after, l->indent});
}

void listing_enter(Listing *l)
{
    Scope *scope = NEW(l->cx, Scope);
    *scope = (Scope){l->scope, l->lines.count, .is_open = true};
    l->scope = scope;
}

void listing_leave(Listing *l)
{
    /* A span from outside a loop is needed again in its next turn. */
    for (int i = 0; l->scope->is_loop && i < l->spans.count; i++) {
        Variable *span = l->spans.at[i];
        if (span->scope->is_open && span->defined_at < l->scope->opened_at &&
            span->last_use >= l->scope->opened_at)
            span->last_use = l->lines.count;
    }
    l->scope->is_open = false;
    l->scope = l->scope->outer;
}

void listing_open(Listing *l, bool is_loop, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vformat(l->cx, format, arguments);
    va_end(arguments);
    listing_line(l, "%s%s{", text, *text ? " " : "");
    listing_enter(l);
    l->scope->is_loop = is_loop;
    l->indent += INDENT;
}

void listing_else(Listing *l)
{
    listing_leave(l);
    l->indent -= INDENT;
    listing_open(l, false, "} else");
}

void listing_close(Listing *l)
{
    listing_leave(l);
    l->indent -= INDENT;
    listing_line(l, "}");
}

int listing_assign_slots(Listing *l)
{
    LIST(const Variable *) holders = {0};
    for (int i = 0; i < l->spans.count; i++) {
        Variable *span = l->spans.at[i];
        span->slot = 0;
        while (span->slot < holders.count && holders.at[span->slot]->last_use > span->defined_at)
            span->slot++;
        if (span->slot == holders.count)
            list_push(l->cx, &holders, span);
        holders.at[span->slot] = span;
    }
    return holders.count;
}

void listing_write(const Listing *l, Writer *w)
{
    for (int i = 0; i < l->lines.count; i++) {
        const Line *line = &l->lines.at[i];
        w->indent += line->indent;
        if (line->result)
            writer_line(w, "%s%d%s", line->text, line->result->slot, line->after);
        else
            writer_line(w, "%s", line->text);
        w->indent -= line->indent;
    }
}
