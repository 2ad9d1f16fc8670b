/* Packs narrow weights into the panels of runtime/routine/geometry.h, with elements of their own size. Bytes
 * that all fit in four bits are packed two to a byte. */
#include "codegen/routine/narrow.h"

#include "codegen/routine/weights.h"
#include "runtime/routine/geometry.h"
#include "runtime/routine/routine.h"

#include <string.h>

enum { WEIGHTS = 1, SCALES, ZEROS };
enum { NIBBLE_BITS = 4, NIBBLE_VALUES = 1 << NIBBLE_BITS };

typedef struct NarrowRecipe {
    WeightMatrix matrix;
    NarrowType type;
    int64_t panel_columns, lanes;
    uint8_t excess; /* what makes a nibble unsigned */
} NarrowRecipe;

bool narrow_reads(int operand, const View *view)
{
    return view_is_contiguous(view, -1) || (operand == WEIGHTS && view->packable);
}

static bool fits_nibbles(const NarrowRecipe *recipe)
{
    const WeightMatrix *m = &recipe->matrix;
    const int inner = m->steps[0] < m->steps[1] ? 0 : 1;
    for (int64_t i = 0; m->source && i < m->shape[!inner]; i++) {
        const uint8_t *line = (const uint8_t *)m->source + i * m->steps[!inner];
        for (int64_t j = 0; j < m->shape[inner]; j++)
            if ((uint8_t)(line[j * m->steps[inner]] + recipe->excess) >= NIBBLE_VALUES)
                return false;
    }
    return m->source != NULL;
}

static int64_t column_size(const NarrowRecipe *recipe)
{
    const int64_t depth = recipe->matrix.depth;
    return recipe->type == NARROW_NIBBLES ? size_parts(depth, 2)
           : recipe->type == NARROW_BYTES ? depth
                                          : 2 * depth;
}

static void fill_row(const NarrowRecipe *recipe, int64_t k, int64_t column, int64_t columns, uint8_t *panel)
{
    const WeightMatrix *m = &recipe->matrix;
    const uint8_t *source = m->source;
    const int64_t width = size_round_up(columns, recipe->lanes);
    for (int64_t j = 0, at = k * m->steps[0] + column * m->steps[1]; j < columns; j++, at += m->steps[1]) {
        if (recipe->type == NARROW_FLOAT16)
            memcpy(panel + 2 * (k * width + j), source + 2 * at, 2);
        else if (recipe->type == NARROW_BYTES)
            panel[k * width + j] = source[at];
        else
            panel[k / 2 * width + j] |=
                (uint8_t)((source[at] + recipe->excess) % NIBBLE_VALUES << k % 2 * NIBBLE_BITS);
    }
}

static void fill_panels(const void *argument, void *destination)
{
    const NarrowRecipe *recipe = argument;
    const WeightMatrix *m = &recipe->matrix;
    for (int64_t column = 0; m->source && column < m->shape[1]; column += recipe->panel_columns)
        for (int64_t k = 0; k < m->depth; k++)
            fill_row(recipe, k, column, size_min(recipe->panel_columns, m->shape[1] - column),
                     (uint8_t *)destination + column * column_size(recipe));
}

/* Returns the type that they are packed as. */
static NarrowType add_panels(CallBuilder b, const View *weights, NarrowRecipe recipe)
{
    recipe.matrix = weights_matrix(b.cx, weights);
    recipe.excess = dtypes[weights->dtype].is_signed ? NIBBLE_VALUES / 2 : 0;
    if (recipe.type == NARROW_BYTES && fits_nibbles(&recipe))
        recipe.type = NARROW_NIBBLES;
    Packing *packing = NEW(b.cx, Packing);
    *packing =
        (Packing){(size_t)(size_round_up(recipe.matrix.shape[1], recipe.lanes) * column_size(&recipe)),
                  fill_panels, arena_copy(b.cx, &recipe, sizeof recipe),
                  arena_format(b.cx, "narrow %" PRId64 " %s", recipe.panel_columns, recipe.matrix.name)};
    call_packed(b, "at", weights, packing);
    call_int(b, "in_panels", true);
    return recipe.type;
}

void narrow_add_weights(CallBuilder b, const RoutineRequest *request, int64_t panel_columns)
{
    const View *weights = &request->operands[WEIGHTS];
    const CallBuilder narrow = call_member(b, "narrow.");
    NarrowType type = weights->dtype == DTYPE_FLOAT16 ? NARROW_FLOAT16 : NARROW_BYTES;
    if (weights->packable) {
        type = add_panels(
            narrow, weights,
            (NarrowRecipe){.type = type, .panel_columns = panel_columns, .lanes = request->target->lanes});
    } else {
        call_view(narrow, "at", weights);
        call_index(b, "right_depth_step", view_step(b.cx, weights, 0));
    }
    call_int(narrow, "type", type);
    if (type == NARROW_FLOAT16)
        return;
    call_int(narrow, "is_signed", dtypes[weights->dtype].is_signed);
    call_int(narrow, "block", request->routine->block);
    call_view(narrow, "scales", &request->operands[SCALES]);
    call_view(narrow, "zeros", &request->operands[ZEROS]);
    call_index(narrow, "scale_step", view_step(b.cx, &request->operands[SCALES], 0));
    call_index(narrow, "zero_step", view_step(b.cx, &request->operands[ZEROS], 0));
}
