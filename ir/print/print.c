/* Each node is one statement, in the order of its block. Constants are written where they are used, and the
 * last node of a block is written as its result. Barriers and the vm dialect are written as lets. */
#include "ir/print/print.h"

#include "ir/barrier.h"
#include "ir/print/sizes.h"
#include "ir/print/spelling.h"
#include "ir/text.h"

#include <string.h>

enum { INDENT = 2 };

typedef struct Printer {
    Context *cx;
    Writer w;
    SizeNames sizes;
    Constants constants;
    Map names; /* from Node to its spelling */
    Map stems; /* the words that the names of the inputs start with */
    Map uses;  /* from Node to its one user, or to itself if it has several */
    int numbered, lettered;
    const char *loop; /* the name of the innermost one */
} Printer;

static void print_block(Printer *p, const Block *block);

const char *default_output_name(Context *cx, int position)
{
    return arena_format(cx, "output_%d", position);
}

/* Where a name is used, the longest one in scope is read, so no input's name may even start with a new one.
 */
static const char *fresh_name(Printer *p, const char *prefix, int *counter)
{
    const char *name;
    do
        name = arena_format(p->cx, "%%%s%d", prefix, (*counter)++);
    while (map_get_text(&p->stems, name + 1));
    return name;
}

static const char *operand_text(Printer *p, const Node *node)
{
    if (node->kind == NODE_CONSTANT)
        return spell_constant(p->cx, &p->constants, node->constant);
    const char *name = map_get(&p->names, node);
    if (!name)
        fail_internal(p->cx, "node %d is used before it is computed", node->id);
    return name;
}

static void print_operands(Printer *p, NodeList operands)
{
    for (int i = 0; i < operands.count; i++)
        writer_add(&p->w, "%s%s", i ? ", " : "", operand_text(p, operands.at[i]));
}

/* unset is how None is written in a list. */
static void print_value(Printer *p, const Attr *value, const char *unset)
{
    switch (value->kind) {
    case ATTR_NONE:
        writer_add(&p->w, "%s", value->name ? "None" : unset);
        break;
    case ATTR_INT:
        writer_add(&p->w, "%" PRId64, value->integer);
        break;
    case ATTR_FLOAT:
        writer_add(&p->w, "%sf", float_text(p->cx, value->real, DTYPE_FLOAT64));
        break;
    case ATTR_TEXT:
        writer_add(&p->w, "%s", spell_string(p->cx, value->text));
        break;
    case ATTR_SCALAR:
        writer_add(&p->w, "%s", scalar_text(p->cx, value->scalar, &p->sizes.spellings));
        break;
    case ATTR_LIST:
        writer_add(&p->w, "[");
        for (int i = 0; i < value->count; i++) {
            writer_add(&p->w, "%s", i ? ", " : "");
            print_value(p, &value->items[i], unset);
        }
        writer_add(&p->w, "]");
        break;
    }
}

static void print_call(Printer *p, const Node *node, const char *function)
{
    writer_add(&p->w, "%s(%s%s", node->op->name, function ? function : "", function ? ", " : "");
    print_operands(p, node->inputs);
    for (int i = 0; i < node->attrs.count; i++) {
        writer_add(&p->w, "%s%s=", i || node->inputs.count ? ", " : "", node->attrs.at[i].name);
        print_value(p, &node->attrs.at[i], node->op->infer ? "?" : "None");
    }
    writer_add(&p->w, ")");
}

/* Leaves the line open after the closing brace. */
static void print_braces(Printer *p, const Block *block)
{
    int sizes_in_scope = p->sizes.in_scope.count;
    writer_line(&p->w, " {");
    p->w.indent += INDENT;
    print_block(p, block);
    p->w.indent -= INDENT;
    writer_add(&p->w, "}");
    size_names_unwind(&p->sizes, sizes_in_scope);
}

static void print_parameter(Printer *p, const Block *block, int position, const char *name, bool is_exact)
{
    const Node *parameter = block->parameters.at[position];
    map_put(p->cx, &p->names, parameter, name);
    size_names_bind(&p->sizes, parameter->type);
    writer_add(&p->w, "%s%s: %s", position ? ", " : "", name,
               (is_exact ? exact_type : outline_type)(&p->sizes, parameter->type));
}

static const char *print_primitive(Printer *p, const Block *function)
{
    const char *name = fresh_name(p, "", &p->numbered);
    int counter = 0;
    writer_add(&p->w, "%s = fn (", name);
    for (int i = 0; i < function->parameters.count; i++)
        print_parameter(p, function, i, fresh_name(p, "p", &counter), false);
    writer_add(&p->w, "%sPrimitive=1%s) -> %s", function->parameters.count ? ", " : "",
               function->reshape_only ? ", relay.reshape_only=1" : "",
               outline_type(&p->sizes, function->result->type));
    print_braces(p, function);
    return name;
}

static const char *print_loop(Printer *p, const Block *body)
{
    const char *outer = p->loop;
    const char *name = p->loop = fresh_name(p, "loop", &p->lettered);
    writer_add(&p->w, "let %s = fn (", name);
    for (int i = 0; i < body->parameters.count; i++)
        print_parameter(p, body, i, fresh_name(p, "x", &p->lettered), true);
    writer_add(&p->w, ")");
    print_braces(p, body);
    p->loop = outer;
    return name;
}

/* Prints the function that a node calls or takes as a statement of its own, and returns its name. */
static const char *print_callee(Printer *p, const Node *node)
{
    if (node->kind == NODE_IF || !node->blocks[0])
        return node->kind == NODE_CONTINUE ? p->loop : NULL;
    /* A vm.shape_func has no type in which to name the sizes that it finds, so its function's result does. */
    if (node->kind == NODE_CALL && node->introduced.count)
        size_names_bind(&p->sizes, node->blocks[0]->result->type);
    else if (node->kind == NODE_CALL)
        size_names_hide(&p->sizes, node->blocks[0]);
    int sizes_in_scope = p->sizes.in_scope.count;
    const char *name = (node->kind == NODE_LOOP ? print_loop : print_primitive)(p, node->blocks[0]);
    writer_line(&p->w, ";");
    size_names_hide(&p->sizes, NULL);
    size_names_unwind(&p->sizes, sizes_in_scope);
    return name;
}

static void print_expression(Printer *p, const Node *node, const char *callee)
{
    if (node->kind == NODE_IF) {
        writer_add(&p->w, "if (%s)", operand_text(p, node->inputs.at[0]));
        print_braces(p, node->blocks[0]);
        writer_add(&p->w, " else");
        print_braces(p, node->blocks[1]);
        return;
    }
    if (node->kind == NODE_CALL) {
        print_call(p, node, callee);
    } else if (node->kind == NODE_FIELD) {
        writer_add(&p->w, "%s.%d", operand_text(p, node->inputs.at[0]), node->field);
    } else {
        writer_add(&p->w, "%s(", callee ? callee : "");
        print_operands(p, node->inputs);
        writer_add(&p->w, node->kind == NODE_TUPLE && node->inputs.count == 1 ? ",)" : ")");
    }
    if (node->type->kind != TYPE_NEVER)
        writer_add(&p->w, " /* ty=%s */", outline_type(&p->sizes, node->type));
}

/* Whether reading a let of its operand gives this node again. */
static bool is_let(const Node *node)
{
    return node_is(node, "ingot.let") && node_needs_barrier(node->inputs.at[0]);
}

/* barrier is the let that is the node's only user and follows it at once, or NULL. */
static void print_statement(Printer *p, const Node *node, const Node *barrier, bool is_result)
{
    const char *callee = print_callee(p, node);
    const char *type = size_names_bind(&p->sizes, node->type) ? outline_type(&p->sizes, node->type) : NULL;
    if (is_result && !type && !is_let(node)) {
        print_expression(p, node, callee);
        writer_end_line(&p->w);
        return;
    }

    bool is_named = barrier || is_let(node) || (node->kind == NODE_CALL && node->op->infer);
    const char *name = is_named ? fresh_name(p, "x", &p->lettered) : fresh_name(p, "", &p->numbered);
    writer_add(&p->w, "%s%s%s%s = ", is_named ? "let " : "", name, type ? ": " : "", type ? type : "");
    if (is_let(node))
        writer_add(&p->w, "%s", operand_text(p, node->inputs.at[0]));
    else
        print_expression(p, node, callee);
    writer_line(&p->w, ";");
    map_put(p->cx, &p->names, barrier ? barrier : node, name);
    if (is_result)
        writer_line(&p->w, "%s", name);
}

static void print_block(Printer *p, const Block *block)
{
    NodeList nodes = {0};
    for (int i = 0; i < block->nodes.count; i++)
        if (block->nodes.at[i]->kind != NODE_CONSTANT)
            list_push(p->cx, &nodes, block->nodes.at[i]);

    for (int i = 0; i < nodes.count; i++) {
        const Node *node = nodes.at[i];
        const Node *next = i + 1 < nodes.count ? nodes.at[i + 1] : NULL;
        bool is_result = !next && node == block->result;
        bool joins_next = next && is_let(next) && map_get(&p->uses, node) == next;
        print_statement(p, node, joins_next ? next : NULL, is_result);
        if (is_result)
            return;
        i += joins_next;
    }
    writer_line(&p->w, "%s", operand_text(p, block->result));
}

static void note_use(Printer *p, const Node *value, const Node *user)
{
    map_put(p->cx, &p->uses, value, user && !map_get(&p->uses, value) ? user : value);
}

static void note_uses(Printer *p, const Block *block)
{
    for (int i = 0; i < block->nodes.count; i++) {
        const Node *node = block->nodes.at[i];
        for (int k = 0; k < node->inputs.count; k++)
            note_use(p, node->inputs.at[k], node);
        for (int k = 0; k < COUNT_OF(node->blocks) && node->blocks[k]; k++)
            note_uses(p, node->blocks[k]);
    }
    note_use(p, block->result, NULL);
}

static void print_output_names(Printer *p, const Program *program)
{
    int count = type_tensors(p->cx, program->main->result->type).count;
    bool are_default = true;
    for (int i = 0; i < count && program->output_names; i++)
        are_default &= strcmp(program->output_names[i], default_output_name(p->cx, i)) == 0;
    if (are_default)
        return;
    writer_add(&p->w, "%soutput_tensor_names=[", program->main->parameters.count ? ", " : "");
    for (int i = 0; i < count; i++)
        writer_add(&p->w, "%s%s", i ? ", " : "", spell_string(p->cx, program->output_names[i]));
    writer_add(&p->w, "]");
}

const char *program_print(Context *cx, const Program *program)
{
    const Block *main = program->main;
    Printer p = {.cx = cx, .w = {.cx = cx}, .sizes = size_names_create(cx, main)};
    note_uses(&p, main);

    writer_line(&p.w, "#[version = \"0.0.5\"]");
    writer_add(&p.w, "def @main(");
    for (int i = 0; i < main->parameters.count; i++) {
        const char *name = main->parameters.at[i]->name;
        map_put_bytes(cx, &p.stems, name, strcspn(name, "./"), name);
        print_parameter(&p, main, i, spell_variable(cx, name), false);
    }
    print_output_names(&p, program);
    writer_add(&p.w, ") -> %s", outline_type(&p.sizes, main->result->type));
    print_braces(&p, main);
    writer_end_line(&p.w);
    write_metadata(&p.w, &p.constants);
    return writer_text(&p.w);
}
