/* Plans a recurrent layer, and packs its weights so that the gates of each vector of units lie together. */
#include "runtime/routine/recurrent.h"

#include "codegen/routine/planner.h"
#include "runtime/routine/geometry.h"

#include <string.h>

enum { INPUTS, WEIGHTS, INITIAL, RESET_BIAS };

/* A GRU that resets first keeps its units in scratch, whose size is fixed when compiling. */
enum { RESET_UNIT_LIMIT = 1 << 16 };

static const RecurrentCell cells[] = {[CELL_TANH] = RECURRENT_TANH,
                                      [CELL_LSTM] = RECURRENT_LSTM,
                                      [CELL_GRU] = RECURRENT_GRU,
                                      [CELL_GRU_LINEAR_BEFORE_RESET] = RECURRENT_GRU_RESET_LAST};

typedef struct GateRecipe {
    const char *source; /* at any byte of a mapped file */
    int64_t units, gates, lanes, row_step, column_step;
} GateRecipe;

static void fill_gates(const void *argument, void *destination)
{
    const GateRecipe r = *(const GateRecipe *)argument;
    float *to = destination;
    for (int64_t unit = 0; r.source && unit < r.units; unit += r.lanes)
        for (int64_t k = 0; k < r.units; k++)
            for (int64_t gate = 0; gate < r.gates; gate++, to += r.lanes)
                for (int64_t lane = 0; lane < size_min(r.lanes, r.units - unit); lane++) {
                    const int64_t from = k * r.row_step + (gate * r.units + unit + lane) * r.column_step;
                    memcpy(to + lane, r.source + from * (int64_t)sizeof(float), sizeof(float));
                }
}

static const Packing *pack_gates(Context *cx, const View *view, int gates, int lanes)
{
    const int64_t units = view->shape.at[0]->constant, offset = view->offset->constant;
    GateRecipe *recipe = NEW(cx, GateRecipe);
    *recipe =
        (GateRecipe){NULL, units, gates, lanes, view->steps.at[0]->constant, view->steps.at[1]->constant};
    if (view->data)
        recipe->source = (const char *)view->data + offset * (int64_t)sizeof(float);
    const char *form = arena_format(cx, "gates %d %d of %" PRId64 " from %" PRId64 " by %" PRId64 " %" PRId64,
                                    gates, lanes, units, offset, recipe->row_step, recipe->column_step);
    Packing *packing = NEW(cx, Packing);
    *packing = (Packing){(size_t)(size_round_up(units, lanes) * units * gates) * sizeof(float), fill_gates,
                         recipe, form};
    return packing;
}

static bool recurrent_is_tuned(const Stage *stage)
{
    const Routine *routine = stage->routine;
    return routine->cell != CELL_GRU || routine->operands[WEIGHTS]->shape.at[0]->high <= RESET_UNIT_LIMIT;
}

static bool recurrent_gives_regions(const Routine *routine)
{
    return routine->operands[INITIAL]->shape.at[0]->high <= 1;
}

static bool recurrent_reads(Context *cx, const Routine *routine, int operand, const View *view)
{
    (void)cx, (void)routine;
    return view_is_contiguous(view, -1) || (operand == WEIGHTS && view->packable);
}

static bool recurrent_writes(Context *cx, const Routine *routine, const View *view)
{
    (void)cx, (void)routine;
    return view_is_contiguous(view, -1);
}

static void add_weights(CallBuilder b, const RoutineRequest *request, int gates)
{
    const View *weights = &request->operands[WEIGHTS];
    const int64_t units = size_guess(weights->shape.at[0]);
    call_int(b, "alternates", units * units * gates >= FIRST_CACHE_FLOATS);
    if (weights->packable && !index_is(weights->shape.at[0], 0)) {
        call_packed(b, "weights", weights, pack_gates(b.cx, weights, gates, request->target->lanes));
        call_int(b, "packed", 1);
    } else {
        call_view(b, "weights", weights);
        call_index(b, "weight_step", view_step(b.cx, weights, 0));
    }
}

static RoutineCall recurrent_choose(Context *cx, const RoutineRequest *request)
{
    const View *operands = request->operands, *result = &request->result;
    const Index *units = operands[WEIGHTS].shape.at[0];
    const RecurrentCell cell = cells[request->routine->cell];
    RoutineCall call = {.structure = "Recurrent", .function = "recurrent"};
    const CallBuilder b = {cx, &call};
    call_view(b, "inputs", &operands[INPUTS]);
    add_weights(b, request, recurrent_gates(cell));
    call_view(b, "initial", &operands[INITIAL]);
    call_view(b, "reset_bias", &operands[RESET_BIAS]);
    call_view(b, "result", result);
    call_index(b, "times", result->shape.at[0]);
    call_index(b, "batch", result->shape.at[1]);
    call_index(b, "units", units);
    call_index(b, "input_time_step", view_step(cx, &operands[INPUTS], 0));
    call_index(b, "input_batch_step", view_step(cx, &operands[INPUTS], 1));
    call_index(b, "initial_step", view_step(cx, &operands[INITIAL], 0));
    call_index(b, "result_time_step", view_step(cx, result, 0));
    call_index(b, "result_batch_step", view_step(cx, result, 1));
    call_int(b, "cell", cell);
    call_int(b, "reversed", request->routine->reversed);
    if (cell == RECURRENT_GRU)
        call.scratch_size = RECURRENT_ROWS * units->high * (int64_t)sizeof(float);
    return call;
}

const Planner recurrent_planner = {.is_tuned = recurrent_is_tuned,
                                   .gives_regions = recurrent_gives_regions,
                                   .reads = recurrent_reads,
                                   .writes = recurrent_writes,
                                   .choose = recurrent_choose};
