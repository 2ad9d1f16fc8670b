/* Reads layout strings, and moves tensors between layouts. */
#include "ir/ops/layout.h"

#include <string.h>

enum { LETTER_COUNT = 26, DECIMAL = 10 };

typedef struct Layout {
    int rank;
    int letters[RANK_LIMIT];    /* from 0 for A or a */
    int64_t blocks[RANK_LIMIT]; /* the size of a block, or 0 for a whole axis */
    unsigned whole, split;      /* the sets of capital and of small letters */
    int64_t factors[LETTER_COUNT];
} Layout;

static bool add_axis(Layout *layout, char name, int64_t block)
{
    bool is_whole = name >= 'A' && name <= 'Z' && block == 0;
    bool is_block = name >= 'a' && name <= 'z' && block > 0 && block <= FACTOR_LIMIT;
    if ((!is_whole && !is_block) || layout->rank == RANK_LIMIT)
        return false;
    int letter = name - (is_whole ? 'A' : 'a');
    unsigned *seen = is_whole ? &layout->whole : &layout->split;
    if (axis_set_has(*seen, letter))
        return false;
    *seen |= axis_set_of(letter);
    if (is_block)
        layout->factors[letter] = block;
    layout->letters[layout->rank] = letter;
    layout->blocks[layout->rank++] = block;
    return true;
}

static Layout parse_layout(Context *cx, const Call *call, const char *text)
{
    Layout layout = {0};
    for (int letter = 0; letter < LETTER_COUNT; letter++)
        layout.factors[letter] = 1;
    bool is_valid = true;
    for (const char *at = text; is_valid && *at; at++) {
        int64_t block = 0;
        while (*at >= '0' && *at <= '9' && block <= FACTOR_LIMIT)
            block = block * DECIMAL + (*at++ - '0');
        is_valid = add_axis(&layout, *at, block);
    }
    if (!is_valid || (layout.split & ~layout.whole) != 0)
        call_fail(cx, call, "\"%s\" is not a layout", text);
    return layout;
}

static Layout layout_of_stage(Context *cx, const Call *call, const Stage *stage, const char *text)
{
    Layout layout = parse_layout(cx, call, text);
    if (layout.rank != stage->shape.rank)
        call_fail(cx, call, "the layout \"%s\" does not fit a rank-%d operand", text, stage->shape.rank);
    for (int axis = 0; axis < layout.rank; axis++)
        if (layout.blocks[axis] > 0 && !index_is(stage->shape.at[axis], layout.blocks[axis]))
            call_fail(cx, call, "the layout \"%s\" does not fit the size of axis %d", text, axis);
    return layout;
}

static int find_whole_axis(const Layout *layout, int letter)
{
    for (int axis = 0; axis < layout->rank; axis++)
        if (layout->letters[axis] == letter && layout->blocks[axis] == 0)
            return axis;
    return -1;
}

/* The size of an axis with its blocks joined to it. */
static const Index *joined_size(Context *cx, const Layout *layout, Shape shape, int letter)
{
    return index_mul_int(cx, shape.at[find_whole_axis(layout, letter)], layout->factors[letter]);
}

static const Index *joined_subscript(Context *cx, const Layout *layout, Indices position, int letter)
{
    const Index *sum = index_int(cx, 0);
    for (int axis = 0; axis < layout->rank; axis++) {
        int64_t weight = layout->blocks[axis] > 0 ? 1 : layout->factors[letter];
        if (layout->letters[axis] == letter)
            sum = index_add(cx, sum, index_mul_int(cx, position.at[axis], weight));
    }
    return sum;
}

const Stage *stage_change_layout(Context *cx, const Call *call, const Stage *source, const char *from,
                                 const char *to)
{
    Layout old = layout_of_stage(cx, call, source, from);
    Layout new = parse_layout(cx, call, to);
    if (old.whole != new.whole)
        call_fail(cx, call, "the layouts \"%s\" and \"%s\" do not have the same axes", from, to);
    if (strcmp(from, to) == 0)
        return source;

    Shape shape = {.rank = new.rank};
    for (int axis = 0; axis < new.rank; axis++) {
        int letter = new.letters[axis];
        const Index *factor = index_int(cx, new.factors[letter]);
        const Index *size = joined_size(cx, &old, source->shape, letter);
        shape.at[axis] = new.blocks[axis] > 0 ? factor : index_ceil_div(cx, size, factor);
    }
    Stage *out = map_begin(cx, shape);
    Indices position = {.rank = old.rank};
    const Scalar *is_inside = scalar_bool(cx, true);
    for (int axis = 0; axis < old.rank; axis++) {
        int letter = old.letters[axis];
        const Index *joined = joined_subscript(cx, &new, out->axes, letter);
        position.at[axis] =
            (old.blocks[axis] > 0 ? index_mod_int : index_div_int)(cx, joined, old.factors[letter]);
        if (new.factors[letter] > 1)
            is_inside = scalar_and(cx, is_inside,
                                   index_less(cx, joined, joined_size(cx, &old, source->shape, letter)));
    }
    const Scalar *zero = scalar_int(cx, source->dtype, 0);
    return map_end(cx, out, scalar_guard(cx, is_inside, scalar_load(cx, source, position), zero));
}

AxisList layout_find_axes(Context *cx, const Call *call, const Stage *stage, const char *layout,
                          const char *letters)
{
    Layout parsed = layout_of_stage(cx, call, stage, layout);
    AxisList axes = {0};
    for (const char *name = letters; *name; name++) {
        int letter = *name - 'A';
        if (!axis_set_has(parsed.whole & ~parsed.split, letter))
            call_fail(cx, call, "the layout \"%s\" has no undivided axis %c", layout, *name);
        axes.at[axes.count++] = find_whole_axis(&parsed, letter);
    }
    return axes;
}

const char *layout_spatial_letters(int count)
{
    static const char letters[] = "DHW";
    return &letters[sizeof letters - 1 - count];
}

AxisList call_spatial_axes(Context *cx, const Call *call)
{
    return layout_find_axes(cx, call, call->inputs[0], attr_text(cx, call, "layout"),
                            layout_spatial_letters(call->op->variant));
}
