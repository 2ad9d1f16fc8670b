/* Plans attention: how many queries go together, and how many keys at a time. */
#include "runtime/routine/attention.h"

#include "codegen/routine/planner.h"
#include "runtime/routine/geometry.h"

enum { QUERY, KEY, VALUE, MASK };
enum { BATCH_AXIS, HEAD_AXIS, ROW_AXIS, COLUMN_AXIS };

static bool attention_reads(Context *cx, const Routine *routine, int operand, const View *view)
{
    (void)cx, (void)routine;
    /* Values that are strided along the columns would be packed again for each group of queries. */
    return operand != VALUE || view_is_contiguous(view, COLUMN_AXIS) || view->shape.at[ROW_AXIS]->high == 0;
}

static bool attention_writes(Context *cx, const Routine *routine, const View *view)
{
    (void)cx, (void)routine;
    return view_is_contiguous(view, COLUMN_AXIS);
}

static void add_tensor(CallBuilder b, const char *name, const View *view)
{
    static const char *const axes[] = {"batch", "head", "row", "column"};
    call_view(b, name, view);
    for (int axis = BATCH_AXIS; axis <= COLUMN_AXIS; axis++)
        call_index(call_member(b, "%s_steps.", name), axes[axis], view_step(b.cx, view, axis));
}

static RoutineCall attention_choose(Context *cx, const RoutineRequest *request)
{
    const View *operands = request->operands;
    const Shape shape = request->result.shape, key_shape = operands[KEY].shape;
    RoutineCall call = {
        .structure = "Attention", .function = "attention", .scratch_size = sizeof(AttentionScratch)};
    const CallBuilder b = {cx, &call};
    add_tensor(b, "query", &operands[QUERY]);
    add_tensor(b, "key", &operands[KEY]);
    add_tensor(b, "value", &operands[VALUE]);
    add_tensor(b, "mask", &operands[MASK]);
    add_tensor(b, "result", &request->result);
    call_index(b, "batch", shape.at[BATCH_AXIS]);
    call_index(b, "heads", shape.at[HEAD_AXIS]);
    call_index(b, "queries", shape.at[ROW_AXIS]);
    call_index(b, "columns", shape.at[COLUMN_AXIS]);
    call_index(b, "keys", key_shape.at[ROW_AXIS]);
    call_index(b, "depth", key_shape.at[COLUMN_AXIS]);
    call_float(b, "scale", (float)request->routine->scale);
    call_float(b, "cutoff", (float)request->routine->cutoff);

    /* A guess of one row would allow panels too wide for several. */
    const Target *target = request->target;
    const int queries = tiles_choose_panel(target, size_max(2, size_guess(key_shape.at[ROW_AXIS])),
                                           size_guess(shape.at[ROW_AXIS]));
    const int columns = tiles_choose_panel(target, queries, size_guess(shape.at[COLUMN_AXIS]));
    const int64_t keys = size_min(ATTENTION_CHUNK_FLOATS / size_max(queries, columns),
                                  size_max(FIRST_CACHE_FLOATS / 2 / queries, 6 * ATTENTION_KEY_GRAIN));
    call_int(b, "task_queries", queries);
    call_int(b, "value_columns", columns);
    call_int(b, "key_chunk", keys - keys % ATTENTION_KEY_GRAIN);
    return call;
}

const Planner attention_planner = {
    .reads = attention_reads, .writes = attention_writes, .choose = attention_choose};
