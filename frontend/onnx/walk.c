/* Walking a graph's nodes in order, on one path or, after an If whose branches differ, on several.
 *
 * Paths advance together, a node at a time. Each carries the values that were made since the fork and are
 * still needed, and paths join again as soon as those agree. */
#include "frontend/onnx/importer.h"

enum { PATH_LIMIT = 256 };

typedef struct Walk {
    Importer *importer;
    Scope *scope;
    const OnnxGraph *graph;
    Map last_readers; /* nodes by name, from the first fork on; one past the last node for an output */
    OnnxNames live;   /* what the values of each path are called */

    /* Of the step that is being taken. */
    const OnnxNode *node;
    OnnxNames next_live;
    int path_count;
} Walk;

static void descend(Importer *importer)
{
    if (++importer->depth > GRAPH_DEPTH_LIMIT)
        importer_refuse(importer, "graphs and calls of functions are nested over %d deep", GRAPH_DEPTH_LIMIT);
}

static void note_reads(Walk *w, OnnxNames names, const OnnxNode *reader)
{
    for (int i = 0; i < names.count; i++)
        if (names.at[i].len)
            map_put_bytes(w->importer->cx, &w->last_readers, names.at[i].data, names.at[i].len, reader);
}

/* What a subgraph reads, its node reads. */
static void note_readers(Walk *w, const OnnxGraph *graph, const OnnxNode *owner)
{
    for (int i = 0; i < graph->nodes.count; i++) {
        const OnnxNode *node = &graph->nodes.at[i];
        note_reads(w, node->inputs, owner ? owner : node);
        for (int j = 0; j < node->attributes.count; j++)
            if (node->attributes.at[j].graph)
                note_readers(w, node->attributes.at[j].graph, owner ? owner : node);
    }
    note_reads(w, graph->outputs, owner ? owner : graph->nodes.at + graph->nodes.count);
}

static void add_if_live(Walk *w, OnnxNames names)
{
    for (int i = 0; i < names.count; i++) {
        WireBytes name = names.at[i];
        const OnnxNode *reader = name.len ? map_get_bytes(&w->last_readers, name.data, name.len) : NULL;
        if (reader && reader > w->node)
            list_push(w->importer->cx, &w->next_live, name);
    }
}

static void bind_all(Scope *scope, OnnxNames names, NodeList values)
{
    for (int i = 0; i < names.count; i++) {
        if (names.at[i].len && (i >= values.count || !values.at[i]))
            fail(scope->importer->cx, "it has no output %d", i);
        if (names.at[i].len)
            importer_bind(scope, names.at[i], values.at[i]);
    }
}

static NodeList look_up_all(Scope *scope, OnnxNames names)
{
    Context *cx = scope->importer->cx;
    NodeList values = {0};
    for (int i = 0; i < names.count; i++) {
        list_push(cx, &values, importer_look_up(scope, names.at[i]));
        if (!values.at[i])
            fail(cx, "output %d of a graph has no value", i);
    }
    return values;
}

/* A scope inside outer, in which a path's values have these names. */
static Scope *scope_of_path(Scope *outer, const Outcome *path, OnnxNames names)
{
    Scope *scope = importer_open_scope(outer->importer, outer, NULL, path->builder);
    bind_all(scope, names, path->values);
    return scope;
}

/* Changes the values of every path from those with the old names to those with the new. */
static void rename_values(Outcome *outcome, Scope *scope, OnnxNames old, OnnxNames new)
{
    for (int i = 0; outcome->condition && i < COUNT_OF(outcome->sides); i++)
        rename_values(outcome->sides[i], scope, old, new);
    if (!outcome->condition && !outcome->failure)
        outcome->values = look_up_all(scope_of_path(scope, outcome, old), new);
}

static Outcome *step_path(const Outcome *path, void *state)
{
    Walk *w = state;
    Scope *scope = scope_of_path(w->scope, path, w->live);
    Outcome *outcome = import_node(scope, w->node);
    rename_values(outcome, scope, w->node->outputs, w->next_live);
    return outcome;
}

static void step_paths(Walk *w, Outcome *outcome)
{
    if (!outcome->condition) {
        if (++w->path_count > PATH_LIMIT)
            importer_refuse(w->importer, "branches that differ in rank make over %d paths", PATH_LIMIT);
        outcome_attempt(w->importer, outcome, step_path, w);
        return;
    }
    descend(w->importer);
    step_paths(w, outcome->sides[0]);
    step_paths(w, outcome->sides[1]);
    w->importer->depth--;
}

static void find_next_live(Walk *w)
{
    if (!w->last_readers.count)
        note_readers(w, w->graph, NULL);
    w->next_live = (OnnxNames){0};
    w->path_count = 0;
    add_if_live(w, w->live);
    add_if_live(w, w->node->outputs);
}

/* Takes the step of w->node. Returns the paths after it, or NULL if there is one, with its values in scope.
 */
static Outcome *step(Walk *w, Outcome *paths)
{
    if (paths) {
        find_next_live(w);
        step_paths(w, paths);
        outcome_settle(paths, JOIN_IF_NOTHING_IS_LOST);
    } else {
        paths = import_node(w->scope, w->node);
        w->importer->cx->origin.node = w->node->description;
        if (!paths->condition && !paths->failure) {
            bind_all(w->scope, w->node->outputs, paths->values);
            return NULL;
        }
        find_next_live(w);
        rename_values(paths, w->scope, w->node->outputs, w->next_live);
    }
    w->live = w->next_live;
    if (paths->condition || paths->failure)
        return paths;
    bind_all(w->scope, w->live, paths->values);
    w->live = (OnnxNames){0};
    return NULL;
}

Outcome *import_graph(Scope *scope, const OnnxGraph *graph)
{
    Importer *importer = scope->importer;
    const Origin origin = importer->cx->origin;
    Walk w = {.importer = importer, .scope = scope, .graph = graph};
    Outcome *paths = NULL;
    descend(importer);
    for (int i = 0; i < graph->nodes.count && !(paths && paths->failure); i++) {
        w.node = &graph->nodes.at[i];
        paths = step(&w, paths);
    }
    importer->depth--;
    importer->cx->origin = origin;
    paths = paths ? paths : outcome_create(scope->builder, NO_NODES);
    rename_values(paths, scope, w.live, graph->outputs);
    return paths;
}
