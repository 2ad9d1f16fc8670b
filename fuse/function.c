/* Copies a group's operators into a function whose parameters and results are single tensors. */
#include "fuse/function.h"

#include "ir/instance.h"
#include "ir/rewrite.h"

#include <stdlib.h>

typedef struct Function {
    Network *net;
    Builder body;
    NodeList arguments;
    int mark; /* of the wires that have a node in this function */
} Function;

void wire_define(Builder *b, Wire *wire, Node *node)
{
    wire->outside = node;
    for (int i = 0; i < wire->fields.count; i++)
        wire_define(b, wire->fields.at[i], node_field(b, node, i));
}

Node *wire_outside(Builder *b, const Wire *wire)
{
    if (wire->outside || wire->type->kind != TYPE_TUPLE)
        return wire->outside;
    NodeList fields = {0};
    for (int i = 0; i < wire->fields.count; i++)
        list_push(b->cx, &fields, wire_outside(b, wire->fields.at[i]));
    return node_tuple(b, fields);
}

static void define_inside(Function *f, Wire *wire, Node *node)
{
    wire->inside = node;
    wire->mark = f->mark;
    for (int i = 0; i < wire->fields.count; i++)
        define_inside(f, wire->fields.at[i], node_field(&f->body, node, i));
}

static Node *wire_inside(Function *f, Wire *wire)
{
    if (wire->mark == f->mark)
        return wire->inside;
    if (wire->type->kind == TYPE_TUPLE) {
        NodeList fields = {0};
        for (int i = 0; i < wire->fields.count; i++)
            list_push(f->net->cx, &fields, wire_inside(f, wire->fields.at[i]));
        return node_tuple(&f->body, fields);
    }
    if (wire->literal) {
        define_inside(f, wire, node_copy(&f->body, wire->literal, NO_NODES));
    } else {
        define_inside(f, wire, node_parameter(&f->body, NULL, wire->type));
        list_push(f->net->cx, &f->arguments, wire->outside);
    }
    return wire->inside;
}

static void copy_unit(Function *f, Unit *unit)
{
    if (unit->mark == f->mark)
        return;
    unit->mark = f->mark;
    f->body.origin = unit->node->origin;
    NodeList inputs = {0};
    for (int i = 0; i < unit->node->inputs.count; i++)
        list_push(f->net->cx, &inputs, wire_inside(f, network_wire(f->net, unit->node->inputs.at[i])));
    unit->fused = node_copy(&f->body, unit->node, inputs);
    define_inside(f, network_wire(f->net, unit->node), unit->fused);
}

static bool is_alias(const Network *net, const Group *group, const Block *function)
{
    if (group->copies || function->result->type->kind != TYPE_TENSOR)
        return false;
    if (block_only_reshapes(function))
        return true;
    if (net->options.mode != FUSE_FULL || group->roles != 1U << ROLE_VIEW || function->parameters.count != 1)
        return false;
    Instance instance =
        instance_of_function(net->cx, function, instance_inputs(net->cx, function->parameters));
    return instance_view(net->cx, &instance, 0, &(int){0}) != NULL;
}

static int compare_positions(const void *a, const void *b)
{
    return (*(Unit *const *)a)->position - (*(Unit *const *)b)->position;
}

Node *group_emit(Network *net, Builder *b, Group *group)
{
    Context *cx = net->cx;
    Function f = {.net = net, .body = builder_nested(b), .mark = ++net->mark};
    UnitList members = group->members;
    qsort(members.at, (size_t)members.count, sizeof(Unit *), compare_positions);
    WireList stored = {0};
    NodeList results = {0};
    for (int i = 0; i < members.count; i++) {
        Unit *unit = members.at[i];
        for (int k = 0; k < unit->carried.count; k++)
            copy_unit(&f, unit->carried.at[k]);
        copy_unit(&f, unit);
        for (int k = 0; k < unit->outputs.count; k++)
            if (wire_leaves_group(unit->outputs.at[k])) {
                list_push(cx, &stored, unit->outputs.at[k]);
                list_push(cx, &results, unit->outputs.at[k]->inside);
            }
    }

    Block *function = f.body.block;
    function->result = results.count == 1 ? results.at[0] : node_tuple(&f.body, results);
    block_prune(cx, function);
    function->reshape_only = is_alias(net, group, function);

    b->origin = f.body.origin;
    Node *call = node_primitive(b, function, f.arguments);
    for (int i = 0; i < stored.count; i++) {
        stored.at[i]->outside = stored.count == 1 ? call : node_field(b, call, i);
        stored.at[i]->outside->name = results.at[i]->name;
    }
    return call;
}
