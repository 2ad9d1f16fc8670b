/* Inverts the edges of a graph. */
#include "ir/passes/readers.h"

#include "ir/passes/build.h"

static void add_reader(Context *cx, Readers *readers, const Node *node, Node *reader)
{
    NodeList *list = map_get(&readers->lists, node);
    if (!list) {
        list = NEW(cx, NodeList);
        map_put(cx, &readers->lists, node, list);
    }
    list_push(cx, list, reader);
}

void readers_collect(Context *cx, Readers *readers, const Block *block)
{
    for (int i = 0; i < block->nodes.count; i++) {
        Node *node = block->nodes.at[i];
        for (int k = 0; k < node->inputs.count; k++)
            add_reader(cx, readers, node->inputs.at[k], node);
        for (int k = 0; k < node_count_branches(node); k++)
            readers_collect(cx, readers, node->blocks[k]);
    }
    add_reader(cx, readers, block->result, NULL);
}

bool readers_all(const Readers *readers, const Node *node, bool (*test)(const Node *reader))
{
    const NodeList *list = map_get(&readers->lists, node);
    for (int i = 0; list && i < list->count; i++)
        if (!list->at[i] || !test(list->at[i]))
            return false;
    return list != NULL;
}
