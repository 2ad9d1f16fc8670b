/* TVM prints a framework's names raw, with dots, colons and slashes. Where a name is bound it runs to the
 * next separator. Where it is used, it is the longest one in scope that the text starts with. */
#include "frontend/relay/scope.h"

#include <string.h>

enum { BARE_NAME_LIMIT = 1024 };

Body *scope_open(Scope *scope)
{
    Body *body = NEW(scope->scanner->cx, Body);
    *body = (Body){.outer = scope->body, .depth = scope->body ? scope->body->depth + 1 : 0, .is_open = true};
    scope->body = body;
    return body;
}

static Map *map_of(Scope *scope, const Binding *binding)
{
    return binding->is_numbered ? &scope->numbers : &scope->names;
}

void scope_close(Scope *scope)
{
    Body *body = scope->body;
    body->is_open = false;
    for (int i = body->declared.count - 1; i >= 0; i--) {
        const Binding *binding = body->declared.at[i];
        bool hides_another = binding->shadowed && binding->shadowed->home->is_open;
        if (binding->kind != BINDING_NODE || hides_another)
            map_put_text(scope->scanner->cx, map_of(scope, binding), binding->name, binding->shadowed);
    }
    scope->body = body->outer;
}

/* The lengths below count the %. */
static size_t word_length(const Scanner *s, size_t length)
{
    while (is_word_byte(scanner_peek(s, length)))
        length++;
    return length;
}

static bool is_separator(int byte)
{
    return byte <= ' ' || byte == ',' || byte == ')';
}

/* Tells `%x:int32` from `%input:0` and `%onnx::Conv_7`. */
static bool type_follows(const Scanner *s, size_t colon)
{
    size_t end = word_length(s, colon + 1);
    const char *word = arena_text(s->cx, s->source->text + s->at + colon + 1, end - colon - 1);
    if (!word[0])
        return is_separator(scanner_peek(s, end)) || scanner_has(s, end, "(");
    if (strcmp(word, "Tensor") == 0)
        return scanner_has(s, end, "[");
    bool ends = is_separator(scanner_peek(s, end)) || scanner_has(s, end, "=") || scanner_has(s, end, ";");
    return ends && dtype_named(word) != DTYPE_COUNT;
}

static size_t bound_name_length(const Scanner *s, BindingKind kind)
{
    if (kind == BINDING_NODE)
        return word_length(s, 1);
    for (size_t length = 1; length <= BARE_NAME_LIMIT; length++) {
        int byte = scanner_peek(s, length);
        if (is_separator(byte) || byte == '{' || scanner_has(s, length, "/*") ||
            (byte == '=' && kind == BINDING_LET) || (byte == ':' && type_follows(s, length)) ||
            (byte == ';' && is_separator(scanner_peek(s, length + 1))))
            return length;
    }
    fail_at(s->cx, scanner_origin(s), INGOT_ERROR_MODEL, "a name of over %d bytes must be quoted",
            BARE_NAME_LIMIT);
}

bool scope_sees_node(const Scope *scope)
{
    const Scanner *s = scope->scanner;
    if (!scanner_sees(s, "%"))
        return false;
    Scanner after = *s;
    after.at += word_length(s, 1);
    bool is_numbered = is_digit_byte(scanner_peek(s, 1));
    if (scanner_has(&after, 0, "//"))
        return false;
    scanner_seek(&after, after.at);
    return (scanner_sees(&after, "=") && !scanner_sees(&after, "==")) || scanner_sees(&after, ": ") ||
           (is_numbered && scanner_sees(&after, ":"));
}

Binding *scope_unnamed_binding(Scope *scope)
{
    Binding *binding = NEW(scope->scanner->cx, Binding);
    *binding = (Binding){.kind = BINDING_LET,
                         .offset = scope->scanner->at,
                         .home = scope->body,
                         .first_reference = scope->references.count};
    return binding;
}

Binding *scope_read_binding(Scope *scope, BindingKind kind)
{
    Scanner *s = scope->scanner;
    Binding *binding = scope_unnamed_binding(scope);
    binding->kind = kind;
    if (scanner_sees(s, "%\"")) {
        s->at++;
        binding->name = scanner_string(s);
        return binding;
    }
    size_t length = scanner_sees(s, "%") ? bound_name_length(s, kind) : 0;
    if (length < 2)
        scanner_fail_expected(s, "a name such as %x");
    binding->is_numbered = is_digit_byte(scanner_peek(s, 1));
    binding->name = scanner_take(s, length) + 1;
    if (length > scope->longest_name)
        scope->longest_name = length;
    return binding;
}

static void bind(Scope *scope, Binding *binding)
{
    Scanner *s = scope->scanner;
    Binding *earlier = map_get_text(map_of(scope, binding), binding->name);
    if (earlier && earlier->home == binding->home && binding->kind != BINDING_LET)
        fail_at(s->cx, (Origin){.source = s->source, .offset = binding->offset}, INGOT_ERROR_MODEL,
                "%%%s is defined twice", binding->name);
    binding->shadowed = earlier;
    map_put_text(s->cx, map_of(scope, binding), binding->name, binding);
}

void scope_declare(Scope *scope, Binding *binding)
{
    bind(scope, binding);
    list_push(scope->scanner->cx, &scope->body->declared, binding);
}

void scope_declare_free(Scope *scope, Binding *binding)
{
    while (binding->home->outer)
        binding->home = binding->home->outer;
    bind(scope, binding);
}

void scope_add_statement(Scope *scope, Binding *binding)
{
    binding->end_reference = scope->references.count;
    list_push(scope->scanner->cx, &scope->statements, binding);
}

/* Moves a node out of the bodies that have ended, together with the nodes there that it reads. One in a
 * sealed body stays, and is computed again where it is used. */
static void move_to_open_body(Scope *scope, Binding *node)
{
    Body *target = node->home;
    for (; !target->is_open; target = target->outer)
        if (target->is_sealed)
            return;

    BindingList pending = {0};
    list_push(scope->scanner->cx, &pending, node);
    while (pending.count) {
        Binding *next = pending.at[--pending.count];
        int depth = next->home->depth;
        if (depth <= target->depth)
            continue;
        next->home = target;
        for (int i = next->first_reference; i < next->end_reference; i++) {
            Binding *read = scope->references.at[i];
            if (read->kind == BINDING_NODE && read->home->depth <= depth && read->home->depth > target->depth)
                list_push(scope->scanner->cx, &pending, read);
        }
    }
}

static Binding *read_bare_use(Scope *scope, const char **unknown)
{
    Scanner *s = scope->scanner;
    const Map *map = is_digit_byte(scanner_peek(s, 1)) ? &scope->numbers : &scope->names;
    size_t reach = 1;
    while (reach < scope->longest_name && !is_separator(scanner_peek(s, reach)))
        reach++;
    for (size_t length = reach; length > 1; length--) {
        if (is_word_byte(scanner_peek(s, length - 1)) && is_word_byte(scanner_peek(s, length)))
            continue;
        Binding *binding = map_get_bytes(map, s->source->text + s->at + 1, length - 1);
        if (binding) {
            scanner_seek(s, s->at + length);
            return binding;
        }
    }
    size_t length = 1;
    while (!is_separator(scanner_peek(s, length)) && !strchr(";(}", scanner_peek(s, length)))
        length++;
    *unknown = scanner_take(s, length) + 1;
    return NULL;
}

Binding *scope_read_use(Scope *scope, const char **unknown)
{
    Scanner *s = scope->scanner;
    Binding *binding;
    if (scanner_sees(s, "%\"")) {
        s->at++;
        *unknown = scanner_string(s);
        binding = map_get_text(&scope->names, *unknown);
    } else {
        binding = read_bare_use(scope, unknown);
    }
    if (!binding)
        return NULL;
    binding->uses++;
    list_push(s->cx, &scope->references, binding);
    if (!binding->home->is_open)
        move_to_open_body(scope, binding);
    return binding;
}

void scope_finish(Scope *scope)
{
    for (int i = 0; i < scope->statements.count; i++)
        list_push(scope->scanner->cx, &scope->statements.at[i]->home->statements, scope->statements.at[i]);
}
