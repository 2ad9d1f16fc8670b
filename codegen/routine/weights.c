/* Packs constant weights. Models hold hundreds of megabytes of them, mostly with the depth innermost, so the
 * copy transposes small squares in registers and takes a stretch of the depth that stays in the cache. */
#include "codegen/routine/weights.h"

#include "ir/support/writer.h"
#include "runtime/routine/geometry.h"

#include <string.h>

enum { SQUARE = 4, STRETCH = 128 };

/* The source may lie at any byte of a mapped file. */
typedef float Quad __attribute__((vector_size(SQUARE * sizeof(float)), aligned(1), may_alias));
typedef float LooseFloat __attribute__((aligned(1), may_alias));

typedef struct Recipe {
    WeightMatrix matrix;
    PanelForm form;
} Recipe;

typedef struct SumsRecipe {
    const Packing *panels;
    int64_t task_columns;
} SumsRecipe;

typedef struct Copy {
    const LooseFloat *from;
    int64_t depth_step, column_step;
    float *to;
    int64_t to_step;
} Copy;

static void copy_square(const LooseFloat *from, int64_t from_step, float *to, int64_t to_step)
{
    const Quad a = *(const Quad *)from, b = *(const Quad *)(from + from_step);
    const Quad c = *(const Quad *)(from + 2 * from_step), d = *(const Quad *)(from + 3 * from_step);
    const Quad ab_low = {a[0], b[0], a[1], b[1]}, ab_high = {a[2], b[2], a[3], b[3]};
    const Quad cd_low = {c[0], d[0], c[1], d[1]}, cd_high = {c[2], d[2], c[3], d[3]};
    *(Quad *)to = (Quad){ab_low[0], ab_low[1], cd_low[0], cd_low[1]};
    *(Quad *)(to + to_step) = (Quad){ab_low[2], ab_low[3], cd_low[2], cd_low[3]};
    *(Quad *)(to + 2 * to_step) = (Quad){ab_high[0], ab_high[1], cd_high[0], cd_high[1]};
    *(Quad *)(to + 3 * to_step) = (Quad){ab_high[2], ab_high[3], cd_high[2], cd_high[3]};
}

/* Rows [begin, end) of a square's width of columns. */
static void copy_columns(Copy copy, int64_t column, int64_t begin, int64_t end)
{
    const LooseFloat *from = copy.from + column * copy.column_step;
    const int64_t step = copy.column_step;
    int64_t k = begin;
    for (; copy.depth_step == 1 && k + SQUARE <= end; k += SQUARE)
        copy_square(from + k, step, copy.to + k * copy.to_step + column, copy.to_step);
    for (; k < end; k++) {
        const LooseFloat *row = from + k * copy.depth_step;
        *(Quad *)(copy.to + k * copy.to_step + column) =
            (Quad){row[0], row[step], row[2 * step], row[3 * step]};
    }
}

static void copy_matrix(Copy copy, int64_t depth, int64_t columns)
{
    const int64_t whole = columns - columns % SQUARE;
    if (copy.column_step == 1) {
        for (int64_t k = 0; k < depth; k++)
            for (int64_t j = 0; j < whole; j += SQUARE)
                *(Quad *)(copy.to + k * copy.to_step + j) =
                    *(const Quad *)(copy.from + k * copy.depth_step + j);
    } else {
        for (int64_t k = 0; k < depth; k += STRETCH)
            for (int64_t j = 0; j < whole; j += SQUARE)
                copy_columns(copy, j, k, size_min(depth, k + STRETCH));
    }
    for (int64_t j = whole; j < columns; j++)
        for (int64_t k = 0; k < depth; k++)
            copy.to[k * copy.to_step + j] = copy.from[k * copy.depth_step + j * copy.column_step];
}

WeightMatrix weights_matrix(Context *cx, const View *view)
{
    WeightMatrix matrix = {.rank = view->shape.rank, .depth = 1};
    if (view->data)
        matrix.source = (const char *)view->data + view->offset->constant * dtypes[view->dtype].size;
    Writer name = {.cx = cx};
    writer_add(&name, "from %" PRId64, view->offset->constant);
    for (int axis = 0; axis < matrix.rank; axis++) {
        matrix.shape[axis] = view->shape.at[axis]->constant;
        matrix.steps[axis] = view->steps.at[axis]->constant;
        matrix.depth *= axis < matrix.rank - 1 ? matrix.shape[axis] : 1;
        writer_add(&name, " %" PRId64 ":%" PRId64, matrix.shape[axis], matrix.steps[axis]);
    }
    matrix.name = writer_text(&name);
    return matrix;
}

int64_t weights_offset(const WeightMatrix *matrix, int64_t tap, int64_t column)
{
    int64_t offset = column * matrix->steps[matrix->rank - 1];
    for (int axis = matrix->rank - 3; axis >= 0; tap /= matrix->shape[axis--])
        offset += tap % matrix->shape[axis] * matrix->steps[axis];
    return offset;
}

static void fill_panel(const Recipe *recipe, int64_t column, int64_t columns, float *panel)
{
    const WeightMatrix *matrix = &recipe->matrix;
    const int inner = matrix->rank - 2;
    const int64_t depth = matrix->shape[inner], step = size_round_up(columns, recipe->form.lanes);
    for (int64_t tap = 0; tap * depth < matrix->depth; tap++)
        copy_matrix((Copy){(const LooseFloat *)matrix->source + weights_offset(matrix, tap, column),
                           matrix->steps[inner], matrix->steps[inner + 1], panel + tap * depth * step, step},
                    depth, columns);
}

static void fill_panels(const void *argument, void *destination)
{
    const Recipe *recipe = argument;
    const PanelForm form = recipe->form;
    const int64_t group_columns = recipe->matrix.shape[recipe->matrix.rank - 1] / form.groups;
    float *panel = destination;
    for (int64_t group = 0; recipe->matrix.source && group < form.groups; group++) {
        for (int64_t column = 0; column < group_columns; column += form.columns) {
            const int64_t columns = size_min(form.columns, group_columns - column);
            fill_panel(recipe, group * group_columns + column, columns, panel);
            panel += size_round_up(columns, form.lanes) * recipe->matrix.depth;
        }
    }
}

const Packing *weights_pack(Context *cx, const View *view, PanelForm form)
{
    Recipe *recipe = NEW(cx, Recipe);
    const WeightMatrix matrix = weights_matrix(cx, view);
    *recipe = (Recipe){matrix, form};
    const int64_t columns =
        form.groups * size_round_up(matrix.shape[matrix.rank - 1] / form.groups, form.lanes);

    Packing *packing = NEW(cx, Packing);
    *packing = (Packing){(size_t)(columns * matrix.depth) * sizeof(float), fill_panels, recipe,
                         arena_format(cx, "panels %" PRId64 " %" PRId64 " %" PRId64 " %s", form.groups,
                                      form.columns, form.lanes, matrix.name)};
    return packing;
}

static Quad quad_size(Quad a)
{
    typedef int32_t Bits __attribute__((vector_size(sizeof(Quad))));
    return (Quad)((Bits)a & INT32_MAX);
}

/* From the two panels at `left` and `right`, each with a top half and a bottom half of `count` floats.
 * Returns the sum of their sizes. */
static float sum_quarters(const float *left, const float *right, int64_t count, float *sums, int64_t sum_step)
{
    Quad sizes = {0};
    for (int64_t i = 0; i < count; i += SQUARE) {
        const Quad b11 = *(const Quad *)(left + i), b21 = *(const Quad *)(left + count + i);
        const Quad b12 = *(const Quad *)(right + i), b22 = *(const Quad *)(right + count + i);
        const Quad t1 = b12 - b11, t2 = b22 - t1;
        *(Quad *)(sums + i) = t1;
        *(Quad *)(sums + sum_step + i) = t2;
        *(Quad *)(sums + 2 * sum_step + i) = b22 - b12;
        *(Quad *)(sums + 3 * sum_step + i) = b21 - t2;
        sizes += (quad_size(b11) + quad_size(b12)) + (quad_size(b21) + quad_size(b22));
    }
    return sizes[0] + sizes[1] + sizes[2] + sizes[3];
}

static void fill_with_sums(const void *argument, void *destination)
{
    const SumsRecipe *recipe = argument;
    const Recipe *plain = recipe->panels->recipe;
    fill_panels(plain, destination);
    const float *panels = destination;
    float *sums = (float *)destination + recipe->panels->size / sizeof(float);
    const int64_t depth = plain->matrix.depth, width = plain->form.columns, half = recipe->task_columns / 2;
    for (int64_t task = 0; task + 2 * half <= plain->matrix.shape[1]; task += 2 * half)
        for (int64_t j = 0; j < half; j += width)
            sums[recipe->panels->size / sizeof(float)] +=
                sum_quarters(panels + (task + j) * depth, panels + (task + half + j) * depth,
                             width * depth / 2, sums + task * depth + j * depth / 2, half * depth / 2);
}

const Packing *weights_pack_with_sums(Context *cx, const View *view, PanelForm form, int64_t task_columns)
{
    SumsRecipe *recipe = NEW(cx, SumsRecipe);
    *recipe = (SumsRecipe){weights_pack(cx, view, form), task_columns};
    Packing *packing = NEW(cx, Packing);
    *packing = (Packing){2 * recipe->panels->size + sizeof(float), fill_with_sums, recipe,
                         arena_format(cx, "%s with sums %" PRId64, recipe->panels->form, task_columns)};
    return packing;
}
