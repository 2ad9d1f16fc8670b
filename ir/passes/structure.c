/* Rules for tuples, branches and bindings. */
#include "ir/passes/rule.h"

/* (a, b).0 = a */
static Node *pick_field(Builder *b, Node *node)
{
    if (node->kind != NODE_FIELD || node->inputs.at[0]->kind != NODE_TUPLE)
        return NULL;
    return node_pick(b, node->inputs.at[0], node->field);
}

/* if (True) {a} else {b} = a */
static Node *pick_branch(Builder *b, Node *node)
{
    double truth;
    if (node->kind != NODE_IF || node->introduced.count || !node_is_number(node->inputs.at[0], &truth))
        return NULL;
    const Block *branch = node->blocks[truth == 0];
    if (!type_equal(branch->result->type, node->type))
        return NULL;
    for (int i = 0; i < branch->nodes.count; i++)
        list_push(b->cx, &b->block->nodes, branch->nodes.at[i]);
    return branch->result;
}

static Node *drop_let(Builder *b, Node *let)
{
    (void)b;
    return let->inputs.at[0];
}

const Rule structure_rules[] = {
    {.name = "pick-field", .apply = pick_field, .use = RULE_ALWAYS},
    {.name = "pick-branch", .apply = pick_branch, .use = RULE_ALWAYS},
    {.name = "drop-let", .root = "ingot.let", .apply = drop_let},
    {0},
};
