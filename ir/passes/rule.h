/* Rewrite rules. Each table ends in a row with no name. */
#ifndef IR_PASSES_RULE_H
#define IR_PASSES_RULE_H

#include "ir/passes/build.h"

typedef enum RuleUse {
    RULE_FULLY,
    RULE_ALWAYS,
    RULE_AS_RELAY /* only where groups have to come out as Relay's */
} RuleUse;

typedef struct Rule {
    const char *name;
    const char *root; /* the operator that it looks at, or NULL for every node */
    /* The replacement, or NULL if the rule does not apply. */
    Node *(*apply)(Builder *b, Node *node);
    RuleUse use;
} Rule;

extern const Rule structure_rules[], inference_rules[], movement_rules[], box_rules[], affine_rules[],
    activation_rules[], attention_rules[];

#endif
