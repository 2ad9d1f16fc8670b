/* Draws a fused program for Graphviz. Operators are boxes, and each fused function is a cluster round its
 * own. Tuples, fields and the parameters of functions get no box: arrows run straight through them. */
#include "fuse/report.h"
#include "ir/passes/build.h"
#include "ir/support/writer.h"
#include "ir/text.h"

/* Where a value comes from: one box, or for a tuple that is written out, the sources of its fields. */
typedef struct Provenance {
    const Node *box;
    LIST(const struct Provenance *) fields;
} Provenance;

typedef struct Drawing {
    Context *cx;
    Writer boxes, arrows;
    Map provenances; /* by node */
    int groups, branches;
} Drawing;

static void draw_nodes(Drawing *d, const Block *block);

/* The inside of a quoted label. Graphviz reads backslashes and HTML entities in it. */
static const char *escaped(Context *cx, const char *text)
{
    Writer w = {.cx = cx};
    for (const char *at = text; *at; at++) {
        if (*at == '"' || *at == '\\')
            writer_add(&w, "\\%c", *at);
        else if (*at == '&')
            writer_add(&w, "&amp;");
        else
            writer_bytes(&w, (unsigned char)*at < ' ' ? " " : at, 1);
    }
    return writer_text(&w);
}

static const Provenance *provenance_of(const Drawing *d, const Node *node)
{
    return map_get(&d->provenances, node);
}

static void draw_arrows(Drawing *d, const Provenance *from, const Node *to)
{
    if (from && from->box)
        writer_line(&d->arrows, "n%d -> n%d;", from->box->id, to->id);
    for (int i = 0; from && i < from->fields.count; i++)
        draw_arrows(d, from->fields.at[i], to);
}

static void draw_box(Drawing *d, const Node *node, const char *title, const char *look)
{
    const Type *type = node->type;
    const char *detail = type->kind == TYPE_TENSOR ? arena_format(d->cx, "%s %s", dtypes[type->dtype].name,
                                                                  shape_text(d->cx, type->shape, NULL))
                                                   : type_text(d->cx, type, NULL);
    writer_line(&d->boxes, "n%d [label=\"%s\\n%s\"%s];", node->id, escaped(d->cx, title),
                escaped(d->cx, detail), look);
    for (int i = 0; i < node->inputs.count; i++)
        draw_arrows(d, provenance_of(d, node->inputs.at[i]), node);
    Provenance *provenance = NEW(d->cx, Provenance);
    provenance->box = node;
    map_put(d->cx, &d->provenances, node, provenance);
}

static void draw_parameters(Drawing *d, const Block *block)
{
    for (int i = 0; i < block->parameters.count; i++) {
        const Node *parameter = block->parameters.at[i];
        draw_box(d, parameter, parameter->name ? parameter->name : "parameter",
                 ", shape=plaintext, style=\"\"");
    }
}

static void draw_function(Drawing *d, const Node *call)
{
    const Block *function = call->blocks[0];
    for (int i = 0; i < call->inputs.count; i++)
        map_put(d->cx, &d->provenances, function->parameters.at[i], provenance_of(d, call->inputs.at[i]));
    int number = d->groups++;
    writer_open(&d->boxes, "subgraph cluster_group_%d", number);
    if (block_is_alias(function))
        writer_line(&d->boxes, "label=\"%d: alias\"; style=\"rounded,dashed\"; color=gray40;", number);
    else
        writer_line(&d->boxes,
                    "label=\"%d: kernel\"; style=\"rounded,filled\"; color=steelblue; fillcolor=aliceblue;",
                    number);
    draw_nodes(d, function);
    writer_close(&d->boxes);
    map_put(d->cx, &d->provenances, call, provenance_of(d, function->result));
}

static void draw_control(Drawing *d, const Node *node)
{
    static const char *const branches[] = {"then", "else"};
    for (int i = 0; i < node_count_branches(node); i++) {
        writer_open(&d->boxes, "subgraph cluster_branch_%d", d->branches++);
        writer_line(&d->boxes, "label=\"%s\"; style=dotted; color=black;",
                    node->kind == NODE_IF ? branches[i] : "body");
        draw_parameters(d, node->blocks[i]);
        draw_nodes(d, node->blocks[i]);
        writer_close(&d->boxes);
        draw_arrows(d, provenance_of(d, node->blocks[i]->result), node);
    }
    draw_box(d, node, node->kind == NODE_IF ? "if" : "loop", ", shape=hexagon");
}

static void draw_node(Drawing *d, const Node *node)
{
    switch (node->kind) {
    case NODE_TUPLE: {
        Provenance *tuple = NEW(d->cx, Provenance);
        for (int i = 0; i < node->inputs.count; i++)
            list_push(d->cx, &tuple->fields, provenance_of(d, node->inputs.at[i]));
        map_put(d->cx, &d->provenances, node, tuple);
        break;
    }
    case NODE_FIELD: {
        const Provenance *tuple = provenance_of(d, node->inputs.at[0]);
        map_put(d->cx, &d->provenances, node, tuple && !tuple->box ? tuple->fields.at[node->field] : tuple);
        break;
    }
    case NODE_PRIMITIVE:
        draw_function(d, node);
        break;
    case NODE_IF:
    case NODE_LOOP:
        draw_control(d, node);
        break;
    case NODE_CALL:
    case NODE_CONTINUE:
        draw_box(d, node, node->op ? node->op->name : "continue", "");
        break;
    default: /* Constants would only crowd the picture. */
        break;
    }
}

static void draw_nodes(Drawing *d, const Block *block)
{
    for (int i = 0; i < block->nodes.count; i++)
        draw_node(d, block->nodes.at[i]);
}

const char *fusion_dot(Context *cx, const Program *program)
{
    Drawing d = {.cx = cx, .boxes = {.cx = cx}, .arrows = {.cx = cx}};
    writer_open(&d.boxes, "digraph fused");
    writer_line(&d.boxes, "graph [fontname=Helvetica, fontsize=10, labeljust=l, ranksep=0.25];");
    writer_line(
        &d.boxes,
        "node [fontname=Helvetica, fontsize=10, shape=box, style=filled, fillcolor=white, height=0.3];");
    writer_line(&d.boxes, "edge [arrowsize=0.6];");
    d.arrows.indent = d.boxes.indent;
    draw_parameters(&d, program->main);
    draw_nodes(&d, program->main);

    const Node result = {.id = ++cx->next_id};
    writer_line(&d.boxes, "n%d [label=result, shape=plaintext, style=\"\"];", result.id);
    draw_arrows(&d, provenance_of(&d, program->main->result), &result);
    writer_bytes(&d.boxes, writer_text(&d.arrows), d.arrows.length);
    writer_close(&d.boxes);
    return writer_text(&d.boxes);
}
