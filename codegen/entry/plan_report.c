/* Lists each buffer of a plan with its place, size, lifetime and the tensors that lie in it. */
#include "codegen/entry/plan_report.h"

#include "codegen/entry/plan.h"
#include "ir/support/json.h"
#include "ir/text.h"

#include <string.h>

typedef struct Row {
    const Storage *storage;
    const char *place, *size;
    bool is_in_workspace;
    TextList aliases; /* its own, and those of the storages that lie in it */
} Row;

typedef LIST(Row *) Rows;

static const char *place_of(const Storage *storage)
{
    if (storage->kind == STORAGE_INPUT || storage->kind == STORAGE_OUTPUT)
        return storage->kind == STORAGE_INPUT ? "input" : "output";
    return storage->is_late ? "side" : "workspace";
}

/* A host is always older than the storages that lie in it. */
static Rows rows_of(Context *cx, const Plan *plan)
{
    Rows rows = {0};
    Map by_storage = {0};
    for (int i = 0; i < plan->storages.count; i++) {
        Storage *storage = plan->storages.at[i];
        if (storage->kind != STORAGE_WEIGHT && storage->first) {
            Row row = {storage, place_of(storage), index_text(cx, storage->size, &plan->labels),
                       storage->kind >= STORAGE_ALLOCATED && !storage->is_late};
            list_push(cx, &rows, arena_copy(cx, &row, sizeof row));
            map_put(cx, &by_storage, storage, rows.at[rows.count - 1]);
        }
        Row *row = map_get(&by_storage, storage_root(storage));
        for (int k = 0; row && k < storage->aliases.count; k++)
            list_push(cx, &row->aliases, storage->aliases.at[k]);
    }
    return rows;
}

static const char *label_of(const Row *row)
{
    return row->storage->label ? row->storage->label : "";
}

const char *plan_text(Context *cx, const Plan *plan)
{
    Writer w = {.cx = cx};
    if (!plan->is_static)
        writer_line(&w, "Offsets and totals are for when every size of the inputs is %d.", SAMPLE_SIZE);
    Rows rows = rows_of(cx, plan);
    int width = 12;
    for (int i = 0; i < rows.count; i++)
        width = (int)strlen(rows.at[i]->size) > width ? (int)strlen(rows.at[i]->size) : width;
    writer_line(&w, "%-10s %12s %*s %13s  %s", "place", "offset", width, "bytes", "live", "holds");
    for (int i = 0; i < rows.count; i++) {
        const Row *row = rows.at[i];
        const Storage *storage = row->storage;
        writer_add(&w, "%-10s %12s %*s %13s  %s", row->place,
                   row->is_in_workspace ? arena_format(cx, "%" PRId64, storage->offset) : "-", width,
                   row->size, arena_format(cx, "%d..%d", storage->first, storage->last), label_of(row));
        for (int k = 0; k < row->aliases.count; k++)
            writer_add(&w, "%s%s", k ? "; " : ": ", row->aliases.at[k]);
        writer_end_line(&w);
    }
    writer_line(&w, "peak: %" PRId64 " bytes of workspace, for a largest live set of %" PRId64,
                plan->workspace_size, plan->largest_live_set);
    if (plan->side_count)
        writer_line(&w, "side buffers, for sizes that depend on data: %d", plan->side_count);
    return writer_text(&w);
}

static void add_row(Context *cx, json_t *buffers, const Row *row)
{
    const Storage *storage = row->storage;
    json_t *buffer = json_push(cx, buffers, json_object());
    json_put(cx, buffer, "name", json_string(label_of(row)));
    json_put(cx, buffer, "place", json_string(row->place));
    json_put(cx, buffer, "size",
             index_is_constant(storage->size) ? json_integer(storage->size->constant)
                                              : json_string(row->size));
    if (row->is_in_workspace) {
        json_put(cx, buffer, "offset", json_integer(storage->offset));
        json_put(cx, buffer, "room", json_integer(storage->sample_size));
    }
    json_put(cx, buffer, "lifetime", json_pack("[i, i]", storage->first, storage->last));
    json_t *aliases = json_put(cx, buffer, "aliases", json_array());
    for (int i = 0; i < row->aliases.count; i++)
        json_push(cx, aliases, json_string(row->aliases.at[i]));
}

const char *plan_json(Context *cx, const Plan *plan)
{
    json_t *report = json_document(cx);
    json_put(cx, report, "peak", json_integer(plan->workspace_size));
    json_put(cx, report, "largest_live_set", json_integer(plan->largest_live_set));
    json_put(cx, report, "sample_size", plan->is_static ? json_null() : json_integer(SAMPLE_SIZE));
    json_put(cx, report, "side_buffers", json_integer(plan->side_count));
    json_t *buffers = json_put(cx, report, "buffers", json_array());
    Rows rows = rows_of(cx, plan);
    for (int i = 0; i < rows.count; i++)
        add_row(cx, buffers, rows.at[i]);
    return arena_format(cx, "%s\n", json_document_text(cx, report, JSON_INDENT(2)));
}
