/* The helpers that the planners of the routines share. */
#include "codegen/routine/planner.h"

#include "runtime/routine/geometry.h"
#include "runtime/routine/routine.h"

#include <math.h>

enum { TYPICAL_SIZE = 128, LARGEST_GUESS = 1 << 24, FMA_LATENCY = 4, DOT_REDUCTION_CYCLES = 5 };

CallBuilder call_member(CallBuilder b, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *member = arena_vformat(b.cx, format, arguments);
    va_end(arguments);
    b.prefix = b.prefix ? arena_format(b.cx, "%s%s", b.prefix, member) : member;
    return b;
}

static void call_add(CallBuilder b, const char *name, Field field)
{
    field.name = b.prefix ? arena_format(b.cx, "%s%s", b.prefix, name) : name;
    list_push(b.cx, &b.call->fields, field);
}

void call_index(CallBuilder b, const char *name, const Index *index)
{
    if (!index_is(index, 0))
        call_add(b, name, (Field){.kind = FIELD_INDEX, .index = index});
}

void call_int(CallBuilder b, const char *name, int64_t value)
{
    call_index(b, name, index_int(b.cx, value));
}

void call_float(CallBuilder b, const char *name, float value)
{
    call_add(b, name, (Field){.kind = FIELD_FLOAT, .real = value});
}

void call_view(CallBuilder b, const char *name, const View *view)
{
    if (view->buffer)
        call_add(b, name, (Field){.kind = FIELD_VIEW, .view = view});
}

void call_packed(CallBuilder b, const char *name, const View *view, const Packing *packing)
{
    call_add(b, name, (Field){.kind = FIELD_PACKED, .view = view, .packing = packing});
}

void call_result(CallBuilder b, const RoutineRequest *request)
{
    call_view(b, "result", &request->result);
    call_view(b, "finish.bias", &request->bias);
    call_view(b, "finish.residual", &request->residual);
    if (request->low > -INFINITY || request->high < INFINITY) {
        call_int(b, "finish.clamps",
                 (request->low > -INFINITY ? CLAMP_LOW : 0) | (request->high < INFINITY ? CLAMP_HIGH : 0));
        call_float(b, "finish.low", request->low);
        call_float(b, "finish.high", request->high);
    }
}

const Index *view_step(Context *cx, const View *view, int axis)
{
    return view->buffer ? view->steps.at[axis < 0 ? view->shape.rank + axis : axis] : index_int(cx, 0);
}

bool view_is_contiguous(const View *view, int axis)
{
    axis = axis < 0 ? view->shape.rank + axis : axis;
    return index_is(view->steps.at[axis], 1) || view->shape.at[axis]->high <= 1;
}

bool view_merges(Context *cx, const View *view, int first, int end)
{
    if (index_is(shape_count(cx, view->shape), 0))
        return true;
    const Index *expected = NULL;
    for (int axis = end - 1; axis >= first; axis--) {
        if (index_is(view->shape.at[axis], 1))
            continue;
        if (expected && view->steps.at[axis] != expected)
            return false;
        expected = index_mul(cx, view->steps.at[axis], view->shape.at[axis]);
    }
    return true;
}

View view_last_matrix(const View *view)
{
    View matrix = *view;
    matrix.shape = indices_range(view->shape, view->shape.rank - 2, view->shape.rank);
    matrix.steps = indices_range(view->steps, view->shape.rank - 2, view->shape.rank);
    return matrix;
}

int64_t size_guess(const Index *size)
{
    const int64_t guess = size_max(size->low, size_min(size->high, TYPICAL_SIZE));
    return size_max(1, size_min(guess, LARGEST_GUESS));
}

int target_registers(const Target *target)
{
    return target->simd == SIMD_AVX512 || target->simd == SIMD_NEON ? 32 : 16;
}

/* The small terms favour the shapes that load least, and that keep the most additions in flight. */
static double tile_cost(int64_t rows, int vectors)
{
    const double products = (double)(rows * vectors) / 2, loads = (double)(rows + vectors + 1) / 2;
    return fmax(fmax(products, loads), FMA_LATENCY + 0.25) + 0.03 * (double)rows + 0.08 * vectors;
}

static double panel_cost(const Target *target, int64_t rows, int64_t columns)
{
    const int vectors = (int)size_parts(columns, target->lanes);
    if (!vectors)
        return 0;
    const int64_t tiles = size_parts(rows, tile_height(target_registers(target), vectors));
    const int64_t taller = rows % tiles;
    return (double)taller * tile_cost(rows / tiles + 1, vectors) +
           (double)(tiles - taller) * tile_cost(rows / tiles, vectors);
}

double tiles_cost(const Target *target, int64_t rows, int64_t columns, int panel_columns)
{
    const int64_t whole = columns / panel_columns;
    return (double)whole * panel_cost(target, rows, panel_columns) +
           panel_cost(target, rows, columns % panel_columns);
}

int tiles_choose_panel(const Target *target, int64_t rows, int64_t columns)
{
    const int widest = rows == 1 ? TILE_WIDTH_LIMIT : tile_width(target_registers(target));
    int best = target->lanes;
    for (int width = 2 * target->lanes; width <= widest * target->lanes; width += target->lanes)
        if (tiles_cost(target, rows, columns, width) < tiles_cost(target, rows, columns, best))
            best = width;
    return best;
}

double dots_cost(const Target *target, int64_t rows, int64_t columns, int64_t segments, int64_t depth)
{
    const double steps = (double)segments * (double)size_parts(depth, target->lanes);
    return (double)rows * (double)columns * (0.75 * steps + DOT_REDUCTION_CYCLES);
}
