/* Trees of paths through a graph, and how they become ifs again. */
#include "frontend/onnx/importer.h"

#include "ir/support/writer.h"
#include "ir/text.h"

#include <string.h>

Outcome *outcome_create(Builder builder, NodeList values)
{
    Outcome *outcome = NEW(builder.cx, Outcome);
    *outcome = (Outcome){.builder = builder, .values = values};
    return outcome;
}

typedef struct Attempt {
    Outcome *path;
    Outcome *(*step)(const Outcome *path, void *state);
    void *state;
} Attempt;

static void run_attempt(Context *cx, void *argument)
{
    (void)cx;
    const Attempt *attempt = argument;
    *attempt->path = *attempt->step(attempt->path, attempt->state);
}

/* The last message, without the path that it starts with: it will be given again inside another. */
static const char *caught_message(Context *cx)
{
    const char *message = cx->error.message;
    const char *path = cx->origin.source ? cx->origin.source->path : NULL;
    const char *prefix = path ? arena_format(cx, "%s: ", path) : "";
    size_t length = strlen(prefix);
    return arena_format(cx, "%s", strncmp(message, prefix, length) == 0 ? message + length : message);
}

void outcome_attempt(Importer *importer, Outcome *path, Outcome *(*step)(const Outcome *path, void *state),
                     void *state)
{
    Context *cx = importer->cx;
    int depth = importer->depth;
    if (context_try(cx, run_attempt, &(Attempt){path, step, state}))
        return;
    if (importer->is_beyond_ingot || cx->error.status != INGOT_ERROR_MODEL)
        fail_again(cx);
    importer->depth = depth;
    *path = (Outcome){.builder = path->builder, .failure = caught_message(cx)};
}

bool types_are_alike(const Type *a, const Type *b)
{
    if (a->kind != b->kind)
        return false;
    if (a->kind == TYPE_TENSOR)
        return a->dtype == b->dtype && a->shape.rank == b->shape.rank;
    if (a->fields.count != b->fields.count)
        return false;
    for (int i = 0; i < a->fields.count; i++)
        if (!types_are_alike(a->fields.at[i], b->fields.at[i]))
            return false;
    return true;
}

static bool is_known(const Node *value)
{
    return value->type->known || value->kind == NODE_CONSTANT;
}

static bool values_may_join(const Node *a, const Node *b, Joining joining)
{
    if (!types_are_alike(a->type, b->type))
        return false;
    if (joining == JOIN_IF_NOTHING_IS_LOST)
        return !is_known(a) && !is_known(b);
    return joining == JOIN_ALWAYS || !a->type->known || !b->type->known || type_equal(a->type, b->type);
}

static bool paths_may_join(const Outcome *a, const Outcome *b, Joining joining)
{
    if (a->condition || b->condition || a->values.count != b->values.count)
        return false;
    for (int i = 0; i < a->values.count; i++)
        if (!values_may_join(a->values.at[i], b->values.at[i], joining))
            return false;
    return true;
}

/* Only one side can run: check that it is the one taken, and go on with its nodes in the fork's own block. */
static void keep_side(Outcome *fork, int kept)
{
    Builder builder = fork->builder;
    const Outcome *side = fork->sides[kept];
    Node *taken = fork->condition;
    if (kept == 1)
        taken = node_call(&builder, "logical_not", NODES(taken), NO_ATTRS);
    const char *message =
        arena_format(builder.cx, "the branch taken cannot run: %s", fork->sides[!kept]->failure);
    node_call(&builder, "ingot.require", NODES(taken), ATTRS(attr_of_text("message", message)));

    NodeList nodes = side->builder.block->nodes;
    for (int i = 0; i < nodes.count; i++)
        list_push(builder.cx, &builder.block->nodes, nodes.at[i]);
    *fork = *side;
    fork->builder = builder;
}

static void join_sides(Outcome *fork)
{
    Outcome *then = fork->sides[0];
    Outcome *otherwise = fork->sides[1];
    then->builder.block->result = node_tuple(&then->builder, then->values);
    otherwise->builder.block->result = node_tuple(&otherwise->builder, otherwise->values);
    Node *results = node_if(&fork->builder, fork->condition, then->builder.block, otherwise->builder.block);

    *fork = (Outcome){.builder = fork->builder};
    for (int i = 0; i < then->values.count; i++)
        list_push(fork->builder.cx, &fork->values, node_field(&fork->builder, results, i));
}

void outcome_settle(Outcome *outcome, Joining joining)
{
    if (!outcome->condition)
        return;
    Outcome *then = outcome->sides[0];
    Outcome *otherwise = outcome->sides[1];
    outcome_settle(then, joining);
    outcome_settle(otherwise, joining);
    if (then->failure && otherwise->failure)
        *outcome = (Outcome){.builder = outcome->builder, .failure = then->failure};
    else if (then->failure || otherwise->failure)
        keep_side(outcome, then->failure != NULL);
    else if (paths_may_join(then, otherwise, joining))
        join_sides(outcome);
}

static const char *path_types(Context *cx, const Outcome *path)
{
    Writer w = {.cx = cx};
    for (int i = 0; i < path->values.count; i++)
        writer_add(&w, "%s%s", i ? ", " : "", type_text(cx, path->values.at[i]->type, NULL));
    return writer_text(&w);
}

NodeList outcome_values(Importer *importer, Outcome *outcome, const char *what)
{
    Context *cx = importer->cx;
    outcome_settle(outcome, JOIN_ALWAYS);
    if (outcome->failure)
        fail(cx, "%s", outcome->failure);
    if (!outcome->condition)
        return outcome->values;

    const Outcome *fork = outcome;
    while (fork->sides[0]->condition || fork->sides[1]->condition)
        fork = fork->sides[fork->sides[0]->condition ? 0 : 1];
    importer->is_beyond_ingot = true;
    fail_at(cx, fork->builder.origin, INGOT_ERROR_MODEL,
            "%s gives %s after one branch and %s after the other, but ranks and types must be static", what,
            path_types(cx, fork->sides[0]), path_types(cx, fork->sides[1]));
}
