/* Describes the fused functions of a program: as JSON and as comments. */
#include "fuse/report.h"

#include "fuse/signature.h"
#include "ir/passes/build.h"
#include "ir/support/writer.h"

#include <jansson.h>
#include <stdlib.h>

/* A fused function, numbered in the order of the program's text. */
typedef struct Entry {
    const Block *function;
    int number;
    int args;
} Entry;

typedef struct Census {
    Context *cx;
    LIST(Entry *) entries;
    Map owners; /* by each node in a fused function, and by the function */
    int kernels, aliases, most_args;
} Census;

static void count_function(Census *census, const Block *function)
{
    if (map_get(&census->owners, function))
        return;
    Entry *entry = NEW(census->cx, Entry);
    const Signature signature = signature_of(census->cx, function);
    *entry =
        (Entry){function, census->entries.count, block_is_alias(function) ? 0 : signature_count(&signature)};
    list_push(census->cx, &census->entries, entry);
    map_put(census->cx, &census->owners, function, entry);
    for (int i = 0; i < function->nodes.count; i++)
        map_put(census->cx, &census->owners, function->nodes.at[i], entry);
    census->aliases += block_is_alias(function);
    census->kernels += !block_is_alias(function);
    census->most_args = entry->args > census->most_args ? entry->args : census->most_args;
}

static bool calls_function(const Node *node)
{
    return node->kind == NODE_PRIMITIVE || node_is(node, "vm.invoke_tvm_op");
}

static void count_block(Census *census, const Block *block)
{
    for (int i = 0; i < block->nodes.count; i++) {
        const Node *node = block->nodes.at[i];
        if (calls_function(node))
            count_function(census, node->blocks[0]);
        for (int k = 0; k < node_count_branches(node); k++)
            count_block(census, node->blocks[k]);
    }
}

static Census take_census(Context *cx, const Program *program)
{
    Census census = {.cx = cx};
    count_block(&census, program->main);
    return census;
}

const char *fusion_reasons(Context *cx, const Program *program, Refusals refusals)
{
    Census census = take_census(cx, program);
    Writer w = {.cx = cx};
    writer_line(&w, "// kernels: %d, aliases: %d, most arguments: %d", census.kernels, census.aliases,
                census.most_args);
    for (int i = 0; i < refusals.count; i++) {
        const Refusal *refusal = &refusals.at[i];
        const Entry *from = map_get(&census.owners, refusal->producer);
        const Entry *to = map_get(&census.owners, refusal->consumer);
        if (from && to)
            writer_line(&w, "// %s (group %d) is not fused with %s (group %d): %s",
                        refusal->producer->op->name, from->number, refusal->consumer->op->name, to->number,
                        refusal->reason);
    }
    return writer_text(&w);
}

static json_t *group_json(const Entry *entry)
{
    json_t *operators = json_array();
    for (int i = 0; i < entry->function->nodes.count; i++)
        if (entry->function->nodes.at[i]->kind == NODE_CALL)
            json_array_append_new(operators, json_string(entry->function->nodes.at[i]->op->name));
    return json_pack("{s:o, s:b, s:i}", "operators", operators, "alias", block_is_alias(entry->function),
                     "args", entry->args);
}

const char *fusion_json(Context *cx, const Program *program, Refusals refusals)
{
    Census census = take_census(cx, program);
    void **text = context_defer(cx, free);
    json_t *groups = json_array();
    for (int i = 0; i < census.entries.count; i++)
        json_array_append_new(groups, group_json(census.entries.at[i]));
    json_t *reasons = json_array();
    for (int i = 0; i < refusals.count; i++) {
        const Refusal *refusal = &refusals.at[i];
        const Entry *from = map_get(&census.owners, refusal->producer);
        const Entry *to = map_get(&census.owners, refusal->consumer);
        if (from && to)
            json_array_append_new(
                reasons, json_pack("{s:s, s:i, s:s, s:i, s:s}", "producer", refusal->producer->op->name,
                                   "producer_group", from->number, "consumer", refusal->consumer->op->name,
                                   "consumer_group", to->number, "reason", refusal->reason));
    }
    json_t *report =
        json_pack("{s:i, s:i, s:i, s:o, s:o}", "kernels", census.kernels, "aliases", census.aliases, "args",
                  census.most_args, "groups", groups, "refusals", reasons);
    *text = json_dumps(report, JSON_INDENT(2));
    json_decref(report);
    if (!*text)
        fail(cx, "out of memory for the report");
    return arena_format(cx, "%s\n", (const char *)*text);
}
