/* Pruning, and the traversal of a rewrite. Both recurse only into nested blocks. */
#include "ir/rewrite.h"

static bool has_own_scope(const Node *node)
{
    return node->kind == NODE_PRIMITIVE || node->kind == NODE_CALL;
}

/* Returns whether any node introduces a size. */
static bool forget_uses(Block *block)
{
    bool introduces = false;
    for (int i = 0; i < block->parameters.count; i++)
        block->parameters.at[i]->uses = 0;
    for (int i = 0; i < block->nodes.count; i++) {
        Node *node = block->nodes.at[i];
        node->uses = 0;
        introduces |= node->introduced.count > 0;
        for (int j = 0; j < COUNT_OF(node->blocks) && node->blocks[j] && !has_own_scope(node); j++)
            introduces |= forget_uses(node->blocks[j]);
    }
    return introduces;
}

typedef struct Pruning {
    Context *cx;
    bool tracks_sizes;
    Map needed_sizes;
} Pruning;

static void need_sizes(Pruning *p, const Node *node)
{
    const Variables *sizes = variables_underlying(p->cx, node_variables(p->cx, node));
    for (int i = 0; i < sizes->count; i++)
        map_put(p->cx, &p->needed_sizes, sizes->at[i], node);
    for (int i = 0; has_own_scope(node) && node->blocks[0] && i < node->blocks[0]->nodes.count; i++)
        need_sizes(p, node->blocks[0]->nodes.at[i]);
}

static bool is_needed(const Pruning *p, const Node *node)
{
    for (int i = 0; i < node->introduced.count; i++)
        if (map_get(&p->needed_sizes, index_atom(node->introduced.at[i])))
            return true;
    return node->uses > 0 || node_has_effect(node);
}

static void keep_needed(Pruning *p, Block *block)
{
    block->result->uses++;
    int first = block->nodes.count;
    for (int i = block->nodes.count - 1; i >= 0; i--) {
        Node *node = block->nodes.at[i];
        if (!is_needed(p, node))
            continue;
        block->nodes.at[--first] = node;
        for (int j = 0; j < node->inputs.count; j++)
            node->inputs.at[j]->uses++;
        for (int j = 0; j < COUNT_OF(node->blocks) && node->blocks[j]; j++)
            if (has_own_scope(node))
                block_prune(p->cx, node->blocks[j]);
            else
                keep_needed(p, node->blocks[j]);
        if (p->tracks_sizes)
            need_sizes(p, node);
    }
    if (first > 0)
        block->nodes = (NodeList){block->nodes.at + first, block->nodes.count - first};
}

void block_prune(Context *cx, Block *block)
{
    keep_needed(&(Pruning){.cx = cx, .tracks_sizes = forget_uses(block)}, block);
}

typedef struct Rewriting {
    Context *cx;
    Rewriter rewriter;
    void *state;
    bool changed;
} Rewriting;

static Node *current(Node *node)
{
    return node->replacement ? node->replacement : node;
}

/* Takes back the uses that a dead node makes, so that later rules see its operands' true counts. */
static void release_inputs(Context *cx, Node *dead)
{
    NodeList pending = {0};
    list_push(cx, &pending, dead);
    while (pending.count) {
        const Node *node = pending.at[--pending.count];
        for (int i = 0; i < node->inputs.count; i++)
            if (--node->inputs.at[i]->uses == 0 && !node_has_effect(node->inputs.at[i]))
                list_push(cx, &pending, node->inputs.at[i]);
    }
}

static void rewrite_nodes(Rewriting *r, Block *block)
{
    NodeList nodes = block->nodes;
    block->nodes = NO_NODES;
    for (int i = 0; i < nodes.count; i++) {
        Node *node = nodes.at[i];
        for (int j = 0; j < node->inputs.count; j++)
            node->inputs.at[j] = current(node->inputs.at[j]);
        for (int j = 0; j < COUNT_OF(node->blocks) && node->blocks[j] && !has_own_scope(node); j++)
            rewrite_nodes(r, node->blocks[j]);

        r->cx->origin = node->origin;
        Node *replacement = r->rewriter(&(Builder){r->cx, block, node->origin}, node, r->state);
        if (!replacement || replacement == node) {
            list_push(r->cx, &block->nodes, node);
            continue;
        }
        if (!replacement->name && replacement->kind != NODE_PARAMETER)
            replacement->name = node->name;
        replacement->uses += node->uses;
        node->replacement = replacement;
        release_inputs(r->cx, node);
        r->changed = true;
        /* Other types may still mention its sizes, unless the replacement has taken them over. */
        if (node->introduced.count && !replacement->introduced.count)
            list_push(r->cx, &block->nodes, node);
    }
    block->result = current(block->result);
}

bool block_rewrite(Context *cx, Block *block, Rewriter rewriter, void *state)
{
    Origin outer = cx->origin;
    Rewriting r = {cx, rewriter, state};
    block_prune(cx, block);
    rewrite_nodes(&r, block);
    block_prune(cx, block);
    cx->origin = outer;
    return r.changed;
}
