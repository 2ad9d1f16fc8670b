/* Finding a node's row, and listing the nodes that have none. */
#include "frontend/onnx/importer.h"
#include "ir/support/writer.h"

#include <string.h>

const OnnxRow *const onnx_tables[] = {
    onnx_activation_rows, onnx_arithmetic_rows,
    onnx_attention_rows,  onnx_classical_rows,
    onnx_control_rows,    onnx_creation_rows,
    onnx_fused_rows,      onnx_indexing_rows,
    onnx_movement_rows,   onnx_normalization_rows,
    onnx_product_rows,    onnx_quantized_rows,
    onnx_recurrent_rows,  onnx_reduction_rows,
    onnx_resize_rows,     onnx_sequence_rows,
    onnx_shape_rows,      onnx_signal_rows,
    onnx_statistics_rows, onnx_vision_rows,
    onnx_window_rows,     NULL,
};

static const struct {
    const char *name;
    int newest_opset;
} domains[] = {{"", 27}, {"ai.onnx.ml", 5}, {"ai.onnx.preview", 1}, {"com.microsoft", 1}};

typedef LIST(const OnnxRow *) RowList;

int onnx_newest_opset(const char *domain)
{
    for (int i = 0; i < COUNT_OF(domains); i++)
        if (strcmp(domains[i].name, domain) == 0)
            return domains[i].newest_opset;
    return 0;
}

void importer_index_rows(Importer *importer)
{
    Context *cx = importer->cx;
    for (const OnnxRow *const *table = onnx_tables; *table; table++) {
        for (const OnnxRow *row = *table; row->name; row++) {
            RowList *namesakes = map_get_text(&importer->rows, row->name);
            if (!namesakes) {
                namesakes = NEW(cx, RowList);
                map_put_text(cx, &importer->rows, row->name, namesakes);
            }
            list_push(cx, namesakes, row);
        }
    }
}

const OnnxRow *importer_row(const Importer *importer, const OnnxNode *node)
{
    const RowList *namesakes = map_get_text(&importer->rows, node->type);
    if (!namesakes || node->opset > onnx_newest_opset(node->domain))
        return NULL;
    const OnnxRow *best = NULL;
    for (int i = 0; i < namesakes->count; i++) {
        const OnnxRow *row = namesakes->at[i];
        if (strcmp(row->domain ? row->domain : "", node->domain) == 0 && row->since <= node->opset &&
            (!best || row->since > best->since))
            best = row;
    }
    return best;
}

static bool has_word(const char *words, const char *word)
{
    while (words && *words) {
        size_t length = strcspn(words, " ");
        if (strncmp(words, word, length) == 0 && !word[length])
            return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

bool row_has_inert(const OnnxRow *row, const OnnxNode *node, const char *attribute)
{
    /* A hint for working in place, which most operators had at first. */
    enum { FIRST_WITHOUT_CONSUMED_INPUTS = 6 };
    if (node->opset < FIRST_WITHOUT_CONSUMED_INPUTS && strcmp(attribute, "consumed_inputs") == 0)
        return true;
    return has_word(row->inert, attribute);
}

/* Why the node cannot be translated, or NULL. */
static const char *find_obstacle(const Importer *importer, const OnnxNode *node)
{
    Context *cx = importer->cx;
    const OnnxRow *row = importer_row(importer, node);
    int newest = onnx_newest_opset(node->domain);
    if (!node->opset)
        return "the model imports no opset for its domain";
    if (!row && newest && node->opset > newest)
        return arena_format(cx, "the newest supported opset is %d", newest);
    if (!row)
        return "unsupported operator";
    for (int i = 0; i < node->attributes.count; i++) {
        const char *name = node->attributes.at[i].name;
        if (!has_word(row->attributes, name) && !row_has_inert(row, node, name))
            return arena_format(cx, "unsupported attribute \"%s\"", name);
    }
    return NULL;
}

typedef struct Obstacle {
    const OnnxNode *node;
    const char *reason;
    bool is_first_of_kind;
} Obstacle;

typedef struct Survey {
    const Importer *importer;
    LIST(const OnnxGraph *) graphs;
    Map seen_graphs, seen_kinds;
    LIST(Obstacle) obstacles;
} Survey;

static void survey_later(Survey *s, const OnnxGraph *graph)
{
    if (!graph || map_get(&s->seen_graphs, graph))
        return;
    map_put(s->importer->cx, &s->seen_graphs, graph, graph);
    list_push(s->importer->cx, &s->graphs, graph);
}

static void survey_node(Survey *s, const OnnxNode *node)
{
    Context *cx = s->importer->cx;
    for (int i = 0; i < node->attributes.count; i++)
        survey_later(s, node->attributes.at[i].graph);
    const OnnxGraph *function = map_get_text(&s->importer->model->functions, node->function_key);
    survey_later(s, function);
    const char *reason = function ? NULL : find_obstacle(s->importer, node);
    if (!reason)
        return;
    const char *kind = arena_format(cx, "%s\n%s", node->function_key, reason);
    list_push(cx, &s->obstacles, (Obstacle){node, reason, !map_get_text(&s->seen_kinds, kind)});
    map_put_text(cx, &s->seen_kinds, kind, kind);
}

/* Returns how many did not fit in the message. */
static int list_obstacles(Writer *w, const Survey *s, bool first_of_kind)
{
    enum { ROOM_FOR_THE_REST = 1024 };
    int left_out = 0;
    for (int i = 0; i < s->obstacles.count; i++) {
        const Obstacle *obstacle = &s->obstacles.at[i];
        if (obstacle->is_first_of_kind != first_of_kind)
            continue;
        if (w->length < sizeof w->cx->error.message - ROOM_FOR_THE_REST)
            writer_add(w, "\n  %s: %s", obstacle->node->description, obstacle->reason);
        else
            left_out++;
    }
    return left_out;
}

void importer_check_support(Importer *importer)
{
    Context *cx = importer->cx;
    Survey s = {.importer = importer};
    survey_later(&s, importer->model->graph);
    for (int i = 0; i < s.graphs.count; i++)
        for (int j = 0; j < s.graphs.at[i]->nodes.count; j++)
            survey_node(&s, &s.graphs.at[i]->nodes.at[j]);
    if (!s.obstacles.count)
        return;
    if (s.obstacles.count == 1)
        fail(cx, "%s: %s", s.obstacles.at[0].node->description, s.obstacles.at[0].reason);

    /* A message has a limit, so one node of each kind comes before any repeat. */
    Writer w = {.cx = cx};
    int left_out = list_obstacles(&w, &s, true);
    left_out += list_obstacles(&w, &s, false);
    if (left_out)
        writer_add(&w, "\n  and %d more", left_out);
    fail(cx, "%d nodes are not supported:%s", s.obstacles.count, writer_text(&w));
}
