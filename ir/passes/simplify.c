/* The driver of the rewrites: it folds constants and applies the rules, in rounds until nothing changes. */
#include "ir/passes/simplify.h"

#include "ir/passes/common.h"
#include "ir/passes/fold.h"
#include "ir/passes/quantized.h"
#include "ir/passes/readers.h"
#include "ir/passes/rule.h"
#include "ir/rewrite.h"

enum {
    /* A round passes each change on to later nodes, so only the nodes that a rule builds need another. */
    ROUND_LIMIT = 12,
    /* In elements. Transposing larger weights is left to whoever packs them for their product. */
    SMALL_WEIGHTS = 4096
};

/* Patterns come first, since other rules would take them apart. */
static const Rule *const rule_tables[] = {structure_rules, inference_rules, attention_rules, activation_rules,
                                          movement_rules,  box_rules,       affine_rules};

typedef LIST(const Rule *) RuleList;

typedef struct Simplifier {
    bool fully;
    RuleList general;
    Map by_root; /* a RuleList for each operator's name */
    Readers readers;
} Simplifier;

static void add_rule(Context *cx, Simplifier *s, const Rule *rule)
{
    RuleList *list = rule->root ? map_get_text(&s->by_root, rule->root) : &s->general;
    if (!list) {
        list = NEW(cx, RuleList);
        map_put_text(cx, &s->by_root, rule->root, list);
    }
    list_push(cx, list, rule);
}

static Node *apply_first(Builder *b, Node *node, const RuleList *rules)
{
    for (int i = 0; rules && i < rules->count; i++) {
        Node *replacement = rules->at[i]->apply(b, node);
        if (!replacement)
            continue;
        if (!type_equal(replacement->type, node->type))
            fail_internal(b->cx, "the rule %s changed a type", rules->at[i]->name);
        return replacement;
    }
    return NULL;
}

static bool is_anchor(const Node *node)
{
    return node->kind == NODE_CALL && node->op->pattern == PATTERN_ANCHOR && node->inputs.count >= 2;
}

static bool is_left_to_packing(const Simplifier *s, const Node *node)
{
    return s->fully && node_is(node, "transpose") && node->inputs.at[0]->kind == NODE_CONSTANT &&
           tensor_count(node->inputs.at[0]->constant) > SMALL_WEIGHTS &&
           readers_all(&s->readers, node, is_anchor);
}

static Node *simplify_node(Builder *b, Node *node, void *state)
{
    const Simplifier *s = state;
    Node *replacement = is_left_to_packing(s, node) ? NULL : fold_call(b, node);
    if (!replacement && node->kind == NODE_CALL)
        replacement = apply_first(b, node, map_get_text(&s->by_root, node->op->name));
    return replacement ? replacement : apply_first(b, node, &s->general);
}

/* In the vm dialect a tensor may change between two reads, which most rules do not allow for. */
static bool writes_memory(const Block *block)
{
    for (int i = 0; i < block->nodes.count; i++) {
        const Node *node = block->nodes.at[i];
        if (node->kind == NODE_CALL && node->op->flags & OP_TAKES_FUNCTION)
            return true;
        for (int k = 0; k < node_count_branches(node); k++)
            if (writes_memory(node->blocks[k]))
                return true;
    }
    return false;
}

void program_simplify(Context *cx, Program *program, bool fully)
{
    Block *main = program->main;
    Simplifier s = {.fully = fully && !writes_memory(main)};
    for (int i = 0; i < COUNT_OF(rule_tables); i++)
        for (const Rule *rule = rule_tables[i]; rule->name; rule++)
            if (rule->use != (s.fully ? RULE_AS_RELAY : RULE_FULLY))
                add_rule(cx, &s, rule);

    if (s.fully)
        block_keep_quantized(cx, main);
    block_fold_known(cx, main, s.fully);
    bool changed = true;
    for (int round = 0; changed && round < ROUND_LIMIT; round++) {
        if (s.fully) {
            block_merge_equal(cx, main);
            s.readers = (Readers){0};
            readers_collect(cx, &s.readers, main);
        }
        changed = block_rewrite(cx, main, simplify_node, &s);
    }
    if (s.fully)
        block_merge_products(cx, main);
}
