/* Recursive descent over Relay's modules, functions and expressions. Statements are read in a loop, so only
 * brackets and chains of operators cost stack, and those are limited. */
#include "frontend/relay/scope.h"

#include <string.h>

/* A function whose body is being read. */
typedef struct Enclosing {
    Function *function;
    const Binding *variable; /* the let that names it */
    const struct Enclosing *outer;
} Enclosing;

typedef struct Parser {
    Context *cx;
    Scanner *s;
    Scope scope;
    const Enclosing *enclosing;
    BindingList free_variables;
    Module module;
} Parser;

typedef struct Infix {
    const char *token, *op;
    int precedence;
} Infix;

/* A token comes before those that it starts with. */
static const Infix infixes[] = {
    {"==", "equal", 1},   {"!=", "not_equal", 1}, {"<=", "less_equal", 2}, {">=", "greater_equal", 2},
    {"<", "less", 2},     {">", "greater", 2},    {"+", "add", 3},         {"-", "subtract", 3},
    {"*", "multiply", 4}, {"/", "divide", 4},
};

static const Expr *parse_expression(Parser *p);

static _Noreturn void fail_at_offset(const Parser *p, size_t offset, const char *message)
{
    fail_at(p->cx, (Origin){.source = p->s->source, .offset = offset}, INGOT_ERROR_MODEL, "%s", message);
}

static Expr *expr_begin(const Parser *p, ExprKind kind, size_t offset)
{
    Expr *expr = NEW(p->cx, Expr);
    expr->kind = kind;
    expr->offset = offset;
    return expr;
}

static const char *parse_global_name(Parser *p)
{
    size_t length = 1;
    for (int byte; (byte = scanner_peek(p->s, length)) > ' ' && !strchr("()[]{},;=", byte);)
        length++;
    if (!scanner_sees(p->s, "@") || length == 1)
        scanner_fail_expected(p->s, "a name such as @main");
    return scanner_take(p->s, length);
}

/* A name, with its device and its type if it has them. */
static Binding *parse_binding(Parser *p, BindingKind kind)
{
    Binding *binding = scope_read_binding(&p->scope, kind);
    if (scanner_sees(p->s, "{"))
        scanner_skip_brackets(p->s);
    if (scanner_accept(p->s, ":"))
        binding->annotation = parse_annotation(p->s);
    return binding;
}

static Expr *parse_local_function(Parser *p, const Binding *variable);

static void parse_statement(Parser *p, BindingKind kind)
{
    Binding *binding = parse_binding(p, kind);
    scanner_expect(p->s, "=");
    if (kind == BINDING_LET && scanner_sees(p->s, "fn")) {
        scope_declare(&p->scope, binding);
        scanner_enter(p->s);
        binding->value = parse_local_function(p, binding);
        scanner_leave(p->s);
    } else {
        binding->value = parse_expression(p);
        scope_declare(&p->scope, binding);
    }
    scanner_expect(p->s, ";");
    scope_add_statement(&p->scope, binding);
}

static void parse_free_variable(Parser *p)
{
    Binding *binding = parse_binding(p, BINDING_PARAMETER);
    scanner_accept(p->s, ";");
    scope_declare_free(&p->scope, binding);
    list_push(p->cx, &p->free_variables, binding);
}

/* Reads the current body up to its closing bracket. Returns whether it has statements. */
static bool parse_statements(Parser *p)
{
    for (bool has_statements = false;; has_statements = true) {
        while (scanner_accept(p->s, "free_var"))
            parse_free_variable(p);
        if (scanner_accept(p->s, "let")) {
            parse_statement(p, BINDING_LET);
        } else if (scope_sees_node(&p->scope)) {
            parse_statement(p, BINDING_NODE);
        } else {
            Binding *unnamed = scope_unnamed_binding(&p->scope);
            unnamed->value = parse_expression(p);
            if (!scanner_accept(p->s, ";")) {
                p->scope.body->result = unnamed->value;
                return has_statements;
            }
            scope_add_statement(&p->scope, unnamed);
        }
    }
}

/* The body is already open. */
static void parse_braces(Parser *p)
{
    scanner_expect(p->s, "{");
    parse_statements(p);
    if (!scanner_accept(p->s, "}"))
        scanner_fail_expected(p->s, "`;` or `}`");
    scope_close(&p->scope);
}

static void parse_parameters(Parser *p, Function *function)
{
    scanner_expect(p->s, "(");
    while (scanner_next_item(p->s, ")", function->parameters.count + function->attributes.count)) {
        if (sees_attribute(p->s)) {
            list_push(p->cx, &function->attributes, parse_attribute(p->s));
        } else {
            Binding *parameter = parse_binding(p, BINDING_PARAMETER);
            scope_declare(&p->scope, parameter);
            list_push(p->cx, &function->parameters, parameter);
        }
    }
    const Form *primitive = attribute_named(function->attributes, "Primitive");
    function->is_primitive = primitive && (primitive->kind != FORM_NUMBER || primitive->number.value.integer);
}

static void parse_function(Parser *p, Function *function, const Binding *variable)
{
    Enclosing enclosing = {.function = function, .variable = variable, .outer = p->enclosing};
    p->enclosing = &enclosing;
    if (scanner_sees(p->s, "[")) {
        scanner_skip_brackets(p->s);
        function->refusal = arena_format(p->cx, "polymorphism is not supported: %s has type parameters",
                                         function->name ? function->name : "this function");
    }
    function->body = scope_open(&p->scope);
    parse_parameters(p, function);
    function->body->is_sealed = function->is_primitive || !enclosing.outer;
    if (scanner_accept(p->s, "->"))
        function->result = parse_annotation(p->s);
    parse_braces(p);
    p->enclosing = enclosing.outer;
}

static Expr *parse_local_function(Parser *p, const Binding *variable)
{
    Expr *expr = expr_begin(p, EXPR_FUNCTION, p->s->at);
    expr->function = NEW(p->cx, Function);
    expr->function->offset = p->s->at;
    expr->function->name = variable ? arena_format(p->cx, "%%%s", variable->name) : NULL;
    scanner_expect(p->s, "fn");
    parse_function(p, expr->function, variable);
    return expr;
}

static void parse_if(Parser *p, Expr *expr)
{
    expr->kind = EXPR_IF;
    scanner_expect(p->s, "(");
    expr->subject = parse_expression(p);
    scanner_expect(p->s, ")");
    expr->bodies[0] = scope_open(&p->scope);
    parse_braces(p);
    scanner_expect(p->s, "else");
    expr->bodies[1] = scope_open(&p->scope);
    parse_braces(p);
}

/* A tuple, or a body in parentheses. */
static void parse_parentheses(Parser *p, Expr *expr)
{
    expr->kind = EXPR_TUPLE;
    if (scanner_accept(p->s, ")"))
        return;
    Body *body = scope_open(&p->scope);
    bool has_statements = parse_statements(p);
    scope_close(&p->scope);
    if (has_statements || !scanner_sees(p->s, ",")) {
        expr->kind = EXPR_BODY;
        expr->bodies[0] = body;
        scanner_expect(p->s, ")");
        return;
    }
    Expr *first = expr_begin(p, EXPR_BODY, body->result->offset);
    first->bodies[0] = body;
    list_push(p->cx, &expr->operands, first);
    while (scanner_next_item(p->s, ")", expr->operands.count))
        list_push(p->cx, &expr->operands, parse_expression(p));
}

static void parse_arguments(Parser *p, Expr *call)
{
    scanner_expect(p->s, "(");
    while (scanner_next_item(p->s, ")", call->operands.count + call->attributes.count)) {
        if (sees_attribute(p->s))
            list_push(p->cx, &call->attributes, parse_attribute(p->s));
        else if (scanner_has(p->s, 0, "meta[relay.attrs.") || scanner_has(p->s, 0, "meta[DictAttrs]"))
            list_push(p->cx, &call->attributes, (Attribute){.value = parse_form(p->s)});
        else
            list_push(p->cx, &call->operands, parse_expression(p));
    }
    p->enclosing->function->call_count++;
}

static void parse_variable(Parser *p, Expr *expr)
{
    const char *unknown = NULL;
    expr->kind = EXPR_VARIABLE;
    expr->binding = scope_read_use(&p->scope, &unknown);
    if (!expr->binding) {
        expr->kind = EXPR_REFUSED;
        expr->text = arena_format(p->cx, "%%%s is not defined", unknown);
    }
}

static void parse_literal(Parser *p, Expr *expr)
{
    expr->kind = EXPR_NUMBER;
    if (scanner_sees_number(p->s)) {
        expr->number = scanner_number(p->s);
        if (expr->number.lacks_f)
            fail_at_offset(p, expr->offset, "a float must end in f, as in 1.5f");
    } else {
        expr->number = (Number){.dtype = DTYPE_BOOL, .is_sized = true};
        expr->number.value.integer = strcmp(scanner_word(p->s, "True or False"), "True") == 0;
    }
}

/* Something that starts with a word and is no keyword. */
static void parse_operator(Parser *p, Expr *expr)
{
    const char *name = scanner_word(p->s, "an expression");
    const char *type = map_get_text(&p->module.constructors, name);
    bool is_reference =
        strcmp(name, "ref") == 0 || strcmp(name, "ref_read") == 0 || strcmp(name, "ref_write") == 0;
    bool is_called = scanner_sees(p->s, "(");
    if (is_called)
        parse_arguments(p, expr);

    if (type) {
        expr->text =
            arena_format(p->cx, "algebraic data types are not supported: %s constructs a %s", name, type);
    } else if (is_reference) {
        expr->text = arena_format(p->cx, "references are not supported: %s", name);
    } else if (!is_called) {
        expr->text = arena_format(p->cx, "%s is not a value; a variable is written %%%s", name, name);
    } else {
        expr->kind = EXPR_OPERATOR;
        expr->text = name;
    }
}

static void parse_match(Parser *p, Expr *expr)
{
    scanner_accept(p->s, "?");
    scanner_skip_brackets(p->s);
    scanner_skip_brackets(p->s);
    expr->text = "algebraic data types are not supported: match";
}

static Expr *parse_primary(Parser *p)
{
    Scanner *s = p->s;
    if (scanner_sees(s, "fn"))
        return parse_local_function(p, NULL);

    Expr *expr = expr_begin(p, EXPR_REFUSED, s->at);
    if (scanner_sees(s, "%")) {
        parse_variable(p, expr);
    } else if (scanner_sees(s, "@")) {
        expr->kind = EXPR_GLOBAL;
        expr->text = parse_global_name(p);
    } else if (scanner_sees_number(s) || scanner_sees(s, "True") || scanner_sees(s, "False")) {
        parse_literal(p, expr);
    } else if (scanner_sees(s, "meta")) {
        expr->kind = EXPR_META;
        expr->meta = parse_meta_reference(s);
    } else if (scanner_accept(s, "(")) {
        parse_parentheses(p, expr);
    } else if (scanner_accept(s, "if")) {
        parse_if(p, expr);
    } else if (scanner_accept(s, "match")) {
        parse_match(p, expr);
    } else {
        parse_operator(p, expr);
    }
    return expr;
}

static void note_callee(Parser *p, const Expr *callee)
{
    list_push(p->cx, &p->enclosing->function->callees, callee);
    for (const Enclosing *around = p->enclosing; around; around = around->outer) {
        const char *name = around->function->name;
        if ((callee->kind == EXPR_VARIABLE && callee->binding == around->variable) ||
            (callee->kind == EXPR_GLOBAL && name && strcmp(callee->text, name) == 0))
            around->function->calls_itself = true;
    }
}

/* Each link of a chain makes the tree deeper, so it counts as nesting until the whole expression ends. */
static const Expr *parse_postfix(Parser *p)
{
    Expr *expr = parse_primary(p);
    for (;;) {
        expr->type_comment = p->s->type_comment;
        bool is_call = scanner_sees(p->s, "(");
        if (!is_call && !scanner_accept(p->s, "."))
            return expr;
        scanner_enter(p->s);
        Expr *outer = expr_begin(p, is_call ? EXPR_CALL : EXPR_FIELD, expr->offset);
        outer->subject = expr;
        if (is_call) {
            note_callee(p, expr);
            parse_arguments(p, outer);
        } else {
            outer->field = scanner_count(p->s);
        }
        expr = outer;
    }
}

static const Infix *infix_ahead(const Parser *p)
{
    for (int i = 0; i < COUNT_OF(infixes); i++)
        if (scanner_sees(p->s, infixes[i].token))
            return &infixes[i];
    return NULL;
}

static const Expr *parse_infix(Parser *p, int least_precedence)
{
    int depth = p->s->depth;
    scanner_enter(p->s);
    const Expr *left = parse_postfix(p);
    for (const Infix *infix; (infix = infix_ahead(p)) && infix->precedence >= least_precedence;) {
        Expr *call = expr_begin(p, EXPR_OPERATOR, p->s->at);
        scanner_enter(p->s);
        scanner_expect(p->s, infix->token);
        call->text = infix->op;
        list_push(p->cx, &call->operands, left);
        list_push(p->cx, &call->operands, parse_infix(p, infix->precedence + 1));
        p->enclosing->function->call_count++;
        left = call;
    }
    p->s->depth = depth;
    return left;
}

static const Expr *parse_expression(Parser *p)
{
    return parse_infix(p, 0);
}

/* Only the names of the constructors are kept, for messages. */
static void parse_type_definition(Parser *p)
{
    const char *name = scanner_word(p->s, "the name of a type");
    if (scanner_sees(p->s, "["))
        scanner_skip_brackets(p->s);
    if (!scanner_accept(p->s, "{"))
        return;
    for (int count = 0; scanner_next_item(p->s, "}", count); count++) {
        map_put_text(p->cx, &p->module.constructors, scanner_word(p->s, "a constructor"), name);
        if (scanner_sees(p->s, "("))
            scanner_skip_brackets(p->s);
    }
}

static Function *declare_global(Parser *p)
{
    Function *function = NEW(p->cx, Function);
    function->offset = p->s->at;
    function->name = parse_global_name(p);
    if (map_get_text(&p->module.globals, function->name))
        fail_at_offset(p, function->offset, arena_format(p->cx, "%s is defined twice", function->name));
    map_put_text(p->cx, &p->module.globals, function->name, function);
    return function;
}

static bool sees_definition(const Scanner *s)
{
    return scanner_sees(s, "def") || scanner_sees(s, "type") || scanner_sees(s, "extern") ||
           scanner_sees(s, "@");
}

/* TIR is another language. Its lines are indented, so it ends where a line starts a definition. */
static void skip_tir_function(Parser *p)
{
    Scanner *s = p->s;
    Function *function = declare_global(p);
    function->refusal =
        arena_format(p->cx, "%s is TIR, not Relay; print the module before it is lowered", function->name);
    scanner_expect(s, "=");
    scanner_expect(s, "primfn");
    while (!scanner_at_end(s) &&
           !(s->source->text[s->at - 1] == '\n' && (sees_definition(s) || scanner_sees(s, "#["))))
        s->at++;
}

static void parse_definitions(Parser *p)
{
    while (sees_definition(p->s)) {
        if (scanner_accept(p->s, "def")) {
            parse_function(p, declare_global(p), NULL);
        } else if (scanner_sees(p->s, "@")) {
            skip_tir_function(p);
        } else {
            scanner_accept(p->s, "extern");
            scanner_expect(p->s, "type");
            parse_type_definition(p);
        }
    }
    p->module.main = map_get_text(&p->module.globals, "@main");
}

/* What printing a function or an expression gives, as opposed to a module. */
static void parse_lone_expression(Parser *p)
{
    Function *wrapper = NEW(p->cx, Function);
    Enclosing enclosing = {.function = wrapper};
    p->enclosing = &enclosing;
    wrapper->offset = p->s->at;
    wrapper->body = scope_open(&p->scope);
    bool has_statements = parse_statements(p);
    scope_close(&p->scope);
    p->enclosing = NULL;

    const Expr *result = wrapper->body->result;
    p->module.main = !has_statements && result->kind == EXPR_FUNCTION ? result->function : wrapper;
}

static void parse_version(Parser *p)
{
    Scanner after = *p->s;
    if (!scanner_accept(&after, "#[") || !scanner_accept(&after, "version"))
        return;
    *p->s = after;
    scanner_expect(p->s, "=");
    scanner_expect(p->s, "\"0.0.5\"");
    scanner_expect(p->s, "]");
}

Module parse_module(Scanner *s)
{
    Parser p = {.cx = s->cx, .s = s, .scope = {.scanner = s}};
    parse_version(&p);
    if (sees_definition(s) || scanner_at_end(s))
        parse_definitions(&p);
    else
        parse_lone_expression(&p);

    if (scanner_accept(s, "#[metadata]"))
        p.module.metadata = s->at;
    else if (!scanner_at_end(s))
        scanner_fail_expected(s, "`def`, `type` or `#[metadata]`");
    if (!p.module.main)
        fail_at(p.cx, scanner_file_origin(s), INGOT_ERROR_MODEL, "the module does not define @main");
    for (int i = 0; i < p.free_variables.count; i++)
        list_push(p.cx, &p.module.main->parameters, p.free_variables.at[i]);
    scope_finish(&p.scope);
    return p.module;
}
