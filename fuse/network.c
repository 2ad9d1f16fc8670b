/* Builds the units, wires and links of a block. */
#include "fuse/network.h"

#include "fuse/group.h"
#include "ir/passes/build.h"

bool unit_can_fuse(const Unit *unit)
{
    return unit->role >= ROLE_MAP;
}

bool unit_is_operator(const Unit *unit)
{
    return unit->role >= ROLE_ALONE;
}

static Wire *new_wire(Network *net, const Type *type, Unit *producer)
{
    Wire *wire = NEW(net->cx, Wire);
    *wire = (Wire){.type = type, .producer = producer};
    for (int i = 0; i < type->fields.count; i++)
        list_push(net->cx, &wire->fields, new_wire(net, type->fields.at[i], producer));
    return wire;
}

/* What an enclosing block has computed is simply there. */
static Wire *import_wire(Network *net, const Wire *outer)
{
    Wire *wire = NEW(net->cx, Wire);
    *wire = (Wire){.type = outer->type, .literal = outer->literal, .outside = outer->outside};
    for (int i = 0; i < outer->fields.count; i++)
        list_push(net->cx, &wire->fields, import_wire(net, outer->fields.at[i]));
    return wire;
}

Wire *network_wire(Network *net, const Node *node)
{
    Wire *wire = map_get(&net->wires, node);
    for (const Network *outer = net->outer; !wire && outer; outer = outer->outer)
        if (map_get(&outer->wires, node)) {
            wire = import_wire(net, map_get(&outer->wires, node));
            map_put(net->cx, &net->wires, node, wire);
        }
    if (!wire)
        fail_internal(net->cx, "a node is used before it is defined");
    return wire;
}

static void flatten(Context *cx, Wire *wire, WireList *tensors)
{
    if (wire->type->kind != TYPE_TUPLE)
        list_push(cx, tensors, wire);
    for (int i = 0; i < wire->fields.count; i++)
        flatten(cx, wire->fields.at[i], tensors);
}

static void capture(Network *net, Unit *unit, const Node *node)
{
    Wire *wire = map_get(&net->wires, node);
    if (wire)
        flatten(net->cx, wire, &unit->inputs);
}

/* Adds to the unit's inputs whatever the branches or the body of a node read from this block. */
static void add_captures(Network *net, Unit *unit, const Node *node)
{
    for (int k = 0; k < node_count_branches(node); k++) {
        const Block *block = node->blocks[k];
        for (int i = 0; i < block->nodes.count; i++) {
            const Node *inner = block->nodes.at[i];
            for (int j = 0; j < inner->inputs.count; j++)
                capture(net, unit, inner->inputs.at[j]);
            add_captures(net, unit, inner);
        }
        capture(net, unit, block->result);
    }
}

static Role role_of(const Node *node)
{
    if (node->kind == NODE_CALL && node->op->flags & OP_IS_BARRIER)
        return ROLE_BARRIER;
    if (!node_has_definition(node))
        return ROLE_FIXED;
    return node->introduced.count || node->op->flags & OP_HAS_EFFECT ? ROLE_ALONE : ROLE_MAP;
}

/* No wire shows who reads memory that the vm dialect writes, or who uses a size that a node introduces. The
 * second matters only to --fuse=full, since Relay's rules never move an operator to an earlier place. */
static bool ends_segment(const Network *net, const Unit *unit)
{
    if (unit->role == ROLE_FIXED && node_has_effect(unit->node))
        return true;
    return net->options.mode == FUSE_FULL && unit->node->introduced.count > 0;
}

static Wire *add_unit(Network *net, Node *node)
{
    Context *cx = net->cx;
    Unit *unit = NEW(cx, Unit);
    *unit = (Unit){.node = node, .role = role_of(node), .position = net->units.count};
    if (net->units.count) {
        const Unit *previous = net->units.at[net->units.count - 1];
        unit->segment = previous->segment + ends_segment(net, previous);
    }
    unit->variables = node_variables(cx, node);
    for (int i = 0; i < node->inputs.count; i++) {
        flatten(cx, network_wire(net, node->inputs.at[i]), &unit->inputs);
        unit->variables = variables_union(cx, unit->variables, type_variables(cx, node->inputs.at[i]->type));
    }
    add_captures(net, unit, node);
    Wire *result = new_wire(net, node->type, unit);
    flatten(cx, result, &unit->outputs);
    list_push(cx, &net->units, unit);
    map_put(cx, &net->units_by_node, node, unit);
    return result;
}

static Wire *add_node(Network *net, Node *node)
{
    if (node->kind == NODE_FIELD)
        return network_wire(net, node->inputs.at[0])->fields.at[node->field];
    if (net->options.mode == FUSE_FULL && node_is(node, "ingot.let"))
        return network_wire(net, node->inputs.at[0]);
    if (node->kind != NODE_TUPLE && node->kind != NODE_CONSTANT)
        return add_unit(net, node);

    Wire *wire = NEW(net->cx, Wire);
    wire->type = node->type;
    for (int i = 0; i < node->inputs.count; i++)
        list_push(net->cx, &wire->fields, network_wire(net, node->inputs.at[i]));
    if (node_is_number(node, &(double){0}))
        wire->literal = node;
    return wire;
}

Network *network_create(Context *cx, const Network *outer, Block *block, FuseOptions options)
{
    Network *net = NEW(cx, Network);
    *net = (Network){.cx = cx, .outer = outer, .options = options, .block = block};
    for (int i = 0; i < block->parameters.count; i++)
        map_put(cx, &net->wires, block->parameters.at[i], new_wire(net, block->parameters.at[i]->type, NULL));
    for (int i = 0; i < block->nodes.count; i++)
        map_put(cx, &net->wires, block->nodes.at[i], add_node(net, block->nodes.at[i]));

    WireList results = {0};
    flatten(cx, network_wire(net, block->result), &results);
    for (int i = 0; i < results.count; i++)
        results.at[i]->is_result = true;
    return net;
}

/* Recurses along a chain of floating units, whose length is limited. */
static void link_through(Network *net, Unit *reader, WireList wires)
{
    for (int i = 0; i < wires.count; i++) {
        Wire *wire = wires.at[i];
        if (wire->literal || wire->mark == net->mark)
            continue;
        wire->mark = net->mark;
        if (wire->producer && wire->producer->floats) {
            link_through(net, reader, wire->producer->inputs);
            list_push(net->cx, &reader->carried, wire->producer);
        } else {
            Link *link = NEW(net->cx, Link);
            *link = (Link){.wire = wire, .reader = reader};
            list_push(net->cx, &reader->links, link);
        }
    }
}

/* The parameters of its kernel if nothing floats. */
static int count_own_args(Network *net, const Unit *unit)
{
    int count = unit->outputs.count + unit->variables->count;
    net->mark++;
    for (int i = 0; i < unit->inputs.count; i++) {
        count += !unit->inputs.at[i]->literal && unit->inputs.at[i]->mark != net->mark;
        unit->inputs.at[i]->mark = net->mark;
    }
    return count;
}

/* If a unit passes a limit, with or without what it carries, makes its operands stop floating. Returns
 * whether it did. */
static bool link_unit(Network *net, Unit *unit)
{
    unit->links = (LinkList){0};
    unit->carried = (UnitList){0};
    net->mark++;
    link_through(net, unit, unit->inputs);
    unit->group = group_create(net, unit);
    if (!unit->carried.count ||
        (group_fits(net, unit->group) && count_own_args(net, unit) <= net->options.max_args))
        return false;
    for (int i = 0; i < unit->inputs.count; i++)
        if (unit->inputs.at[i]->producer)
            unit->inputs.at[i]->producer->floats = false;
    return true;
}

void network_link(Network *net)
{
    for (bool again = true; again;) {
        again = false;
        for (int i = net->units.count - 1; i >= 0; i--)
            if (!net->units.at[i]->floats)
                again |= link_unit(net, net->units.at[i]);
    }
    for (int i = 0; i < net->units.count; i++) {
        LinkList links = net->units.at[i]->links;
        for (int k = 0; k < links.count; k++)
            list_push(net->cx, &links.at[k]->wire->readers, links.at[k]);
    }
}
