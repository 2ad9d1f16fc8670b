/* Fuses each block: builds its network, lets a strategy group it, and writes the block anew from the groups.
 */
#include "fuse/fuse.h"

#include "fuse/function.h"
#include "fuse/signature.h"
#include "fuse/strategy.h"
#include "fuse/wide.h"
#include "ir/passes/build.h"
#include "ir/rewrite.h"

typedef struct Fusion {
    Context *cx;
    FuseOptions options;
    Refusals refusals;
    /* The call whose kernel has the most parameters. */
    const Node *widest;
    int most_args;
} Fusion;

static void fuse_block(Fusion *fusion, const Network *outer, Block *block);

static void note_kernel(Fusion *fusion, const Node *call)
{
    if (call->blocks[0]->reshape_only)
        return;
    const Signature signature = signature_of(fusion->cx, call->blocks[0]);
    if (signature_count(&signature) > fusion->most_args) {
        fusion->most_args = signature_count(&signature);
        fusion->widest = call;
    }
}

static void emit_fixed(Fusion *fusion, Network *net, Builder *b, const Node *node)
{
    NodeList inputs = {0};
    for (int i = 0; i < node->inputs.count; i++)
        list_push(b->cx, &inputs, wire_outside(b, network_wire(net, node->inputs.at[i])));
    for (int i = 0; i < node_count_branches(node); i++)
        fuse_block(fusion, net, node->blocks[i]);
    if (node->kind == NODE_PRIMITIVE || node_is(node, "vm.invoke_tvm_op"))
        note_kernel(fusion, node);
    wire_define(b, network_wire(net, node), node_copy(b, node, inputs));
}

static void emit_group(Fusion *fusion, Network *net, Builder *b, Group *group)
{
    const Unit *first = group->members.at[0];
    b->origin = first->node->origin;
    if (first->role == ROLE_FIXED) {
        emit_fixed(fusion, net, b, first->node);
    } else if (first->role == ROLE_BARRIER) {
        for (int i = 0; i < first->outputs.count; i++)
            first->outputs.at[i]->outside = first->inputs.at[i]->outside;
    } else {
        note_kernel(fusion, group_emit(net, b, group));
    }
}

static const char *reason_for(const Fusion *fusion, const Link *link)
{
    if (fusion->options.mode == FUSE_NONE)
        return "fusion is off";
    const Unit *producer = link->wire->producer;
    if (producer->role == ROLE_BARRIER)
        return node_is(producer->node, "ingot.let") ? "a let or a call lies between them"
                                                    : "a barrier lies between them";
    if (link->refusal)
        return link->refusal;
    return producer->refusal ? producer->refusal : "they belong with other neighbours";
}

/* The operator that computes a wire, behind any barriers, or NULL. */
static const Unit *source_of(const Wire *wire)
{
    const Unit *unit = wire->producer;
    while (unit && unit->role == ROLE_BARRIER && unit->inputs.count == 1)
        unit = unit->inputs.at[0]->producer;
    return unit && unit_is_operator(unit) ? unit : NULL;
}

static void note_refusals(Fusion *fusion, const Unit *reader)
{
    for (int i = 0; unit_is_operator(reader) && i < reader->links.count; i++) {
        const Link *link = reader->links.at[i];
        const Unit *source = source_of(link->wire);
        if (source && source->group != reader->group)
            list_push(fusion->cx, &fusion->refusals,
                      (Refusal){source->fused, reader->fused, reason_for(fusion, link)});
    }
}

static void fuse_block(Fusion *fusion, const Network *outer, Block *block)
{
    Network *net = network_create(fusion->cx, outer, block, fusion->options);
    if (fusion->options.mode == FUSE_FULL)
        network_group_fully(net);
    else if (fusion->options.mode == FUSE_RELAY)
        network_group_as_relay(net);
    else
        network_link(net);

    NodeList old = block->nodes;
    block->nodes = NO_NODES;
    Builder b = {fusion->cx, block, block->result->origin};
    for (int i = 0; i < block->parameters.count; i++)
        wire_define(&b, network_wire(net, block->parameters.at[i]), block->parameters.at[i]);
    for (int i = 0; i < old.count; i++)
        if (old.at[i]->kind == NODE_CONSTANT) {
            list_push(fusion->cx, &block->nodes, old.at[i]);
            wire_define(&b, network_wire(net, old.at[i]), old.at[i]);
        }
    GroupList groups = groups_in_order(net);
    for (int i = 0; i < groups.count; i++)
        emit_group(fusion, net, &b, groups.at[i]);
    block->result = wire_outside(&b, network_wire(net, block->result));
    for (int i = 0; i < net->units.count; i++)
        note_refusals(fusion, net->units.at[i]);
}

Refusals program_fuse(Context *cx, Program *program, FuseOptions options)
{
    Fusion fusion = {.cx = cx, .options = options};
    block_split_wide(cx, program->main, options);
    fuse_block(&fusion, NULL, program->main);
    block_prune(cx, program->main);
    if (fusion.most_args > options.max_args)
        fail_at(cx, fusion.widest->origin, INGOT_ERROR_MODEL,
                "--max-args %d is too low for this operator; the least that would do is %d", options.max_args,
                fusion.most_args);
    return fusion.refusals;
}
