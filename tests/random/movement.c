/* Recipes for operators that move elements: reshapes, slices, joins, pads, gathers and scatters. */
#include "tests/random/author.h"

#include "ir/support/writer.h"

static int64_t any_divisor(Author *a, int64_t size)
{
    int64_t divisor = between(a, 1, size < 16 ? size : 16);
    while (size % divisor)
        divisor--;
    return divisor;
}

static DType index_dtype(Author *a)
{
    return percent(a, 50) ? DTYPE_INT32 : DTYPE_INT64;
}

static void transposition(Author *a)
{
    Item *x = PICK(a, MOVES, .least_rank = 2);
    step(a, MOVES, "transpose(%s, axes=%s)", x->name, list_text(a, any_order(a, x->tensor->rank)));
}

/* Codes keep dynamic sizes dynamic: 0 copies an axis, -3 joins two, and -4 splits one. */
static void reshape_by_codes(Author *a)
{
    Item *x = PICK(a, MOVES, .least_rank = 1);
    Sizes codes = {0};
    for (int axis = 0; axis < x->tensor->rank; axis++) {
        int64_t size = x->tensor->shape[axis];
        if (axis + 1 < x->tensor->rank && percent(a, 35)) {
            codes.at[codes.rank++] = -3;
            axis++;
        } else if (size && codes.rank < 3 && x->tensor->rank < 6 && percent(a, 35)) {
            bool leads = percent(a, 50);
            codes.at[codes.rank] = -4;
            codes.at[codes.rank + 1 + leads] = -1;
            codes.at[codes.rank + 2 - leads] = any_divisor(a, size);
            codes.rank += 3;
        } else {
            codes.at[codes.rank++] = 0;
        }
    }
    step(a, MOVES, "reshape(%s, newshape=%s)", x->name, list_text(a, codes));
}

/* Across the old axes, so that subscripts need divisions. */
static void reshape_freely(Author *a)
{
    Item *x = PICK(a, MOVES, .needs_elements = true);
    Sizes sizes = {(int)between(a, 1, 4)};
    int64_t left = tensor_count(x->tensor), rest = between(a, 0, sizes.rank - 1);
    for (int axis = 0; axis < sizes.rank; axis++) {
        sizes.at[axis] = axis == rest ? -1 : any_divisor(a, left);
        left /= axis == rest ? 1 : sizes.at[axis];
    }
    step(a, MOVES, "reshape(%s, newshape=%s)", x->name, list_text(a, sizes));
}

static void along_one_axis(Author *a)
{
    Item *x = PICK(a, MOVES, .least_rank = 1);
    int axis = any_axis(a, x);
    if (x->tensor->shape[axis] == 1 && percent(a, 60))
        step(a, MOVES, "squeeze(%s, axis=[%d])", x->name, axis);
    else if (percent(a, 35))
        step(a, MOVES, "repeat(%s, repeats=%d, axis=%d)", x->name, (int)between(a, 1, 3), axis);
    else
        step(a, MOVES, "%s(%s, axis=%d)", x->tensor->rank < 5 && percent(a, 40) ? "expand_dims" : "reverse",
             x->name, axis);
}

static void repetition(Author *a)
{
    Item *x = PICK(a, MOVES, .least_rank = 1);
    Sizes reps = sizes_of(x), spread = reps;
    for (int axis = 0; axis < reps.rank; axis++) {
        reps.at[axis] = percent(a, 60) ? 1 : between(a, 2, 3);
        spread.at[axis] = spread.at[axis] == 1 ? any_size(a, 9) : spread.at[axis];
    }
    if (percent(a, 60))
        step(a, MOVES, "tile(%s, reps=%s)", x->name, list_text(a, reps));
    else
        step(a, MOVES, "broadcast_to(%s, shape=%s)", x->name, list_text(a, spread));
}

static const char *integers_given(Author *a, Sizes values)
{
    Item *item = fresh_integers(a, DTYPE_INT64, SIZES(values.rank), 0, 0);
    for (int i = 0; i < values.rank; i++)
        value_store(DTYPE_INT64, item->tensor->data, i, (Value){.integer = values.at[i]});
    item->named_axes = item->unknown_axes = 0;
    return item->name;
}

static void slice(Author *a)
{
    Item *x = PICK(a, MOVES, .least_rank = 1);
    Sizes begin = sizes_of(x), end = begin, strides = begin;
    for (int axis = 0; axis < begin.rank; axis++) {
        int64_t size = x->tensor->shape[axis];
        bool is_whole = percent(a, 45), is_backward = !is_whole && percent(a, 20);
        int64_t low = is_whole ? 0 : between(a, 0, size / 2);
        int64_t high = is_whole ? INT32_MAX : between(a, low + percent(a, 95), size + 1);
        low -= low && percent(a, 25) ? size : 0;
        high -= high < size && percent(a, 25) ? size : 0;
        begin.at[axis] = is_backward ? high : low;
        end.at[axis] = is_backward ? low : high;
        strides.at[axis] = (is_whole || percent(a, 60) ? 1 : between(a, 2, 4)) * (is_backward ? -1 : 1);
    }
    if (percent(a, 12))
        step(a, MOVES, "dyn.strided_slice(%s, %s, %s, %s)", x->name, integers_given(a, begin),
             integers_given(a, end), integers_given(a, strides));
    else
        step(a, MOVES, "strided_slice(%s, begin=%s, end=%s, strides=%s)", x->name, list_text(a, begin),
             list_text(a, end), list_text(a, strides));
}

static void split(Author *a)
{
    Item *x = PICK(a, MOVES, .least_rank = 1);
    int axis = any_axis(a, x);
    int64_t size = x->tensor->shape[axis], parts = between(a, 2, 4), cut = between(a, 1, size - 1);
    Sizes cuts = percent(a, 50) ? SIZES(cut) : SIZES(cut, between(a, cut, size));
    step(a, MOVES, "split(%s, indices_or_sections=%s, axis=%d)", x->name,
         size % parts ? list_text(a, cuts) : TEXT(a, "%d", (int)parts), axis);
}

static void join(Author *a)
{
    Item *x = PICK(a, MOVES, .least_rank = 1);
    int axis = any_axis(a, x);
    bool stacks = x->tensor->rank < 5 && percent(a, 25);
    int64_t count = between(a, 2, percent(a, 90) ? 3 : 12), own = between(a, 0, count - 1);
    Writer pieces = {.cx = a->cx};
    for (int i = 0; i < count; i++) {
        Sizes sizes = sizes_of(x);
        if (!stacks && percent(a, 50))
            sizes.at[axis] = between(a, 0, sizes.at[axis] + 2);
        writer_add(&pieces, "%s, ", (i == own ? x : partner(a, MOVES, x->tensor->dtype, sizes))->name);
    }
    step(a, MOVES, "%s((%s), axis=%d)", stacks ? "stack" : "concatenate", writer_text(&pieces), axis);
}

static void pad(Author *a)
{
    Item *x = PICK(a, MOVES, .least_rank = 1);
    Writer widths = {.cx = a->cx};
    for (int axis = 0; axis < x->tensor->rank; axis++) {
        int least = x->tensor->shape[axis] > 2 && percent(a, 15) ? -1 : 0, most = percent(a, 50) ? 0 : 3;
        int64_t before = between(a, least, most);
        writer_add(&widths, "%s, ", list_text(a, SIZES(before, between(a, least, most))));
    }
    step(a, MOVES, "nn.pad(%s, %s, pad_width=[%s], pad_mode=\"%s\")", x->name,
         literal(a, x->tensor->dtype, percent(a, 40)), writer_text(&widths),
         percent(a, 60) ? "constant" : ONE_OF(a, "edge", "reflect", "wrap"));
}

static void blocks(Author *a)
{
    Item *x = PICK(a, MOVES, .rank = 4);
    const int64_t *shape = x->tensor->shape;
    if (shape[1] % 4 == 0 && percent(a, 50))
        step(a, MOVES, "nn.depth_to_space(%s, block_size=2, mode=\"%s\")", x->name, ONE_OF(a, "DCR", "CRD"));
    else if (shape[2] % 2 == 0 && shape[3] % 2 == 0)
        step(a, MOVES, "nn.space_to_depth(%s, block_size=2)", x->name);
    else if (percent(a, 50))
        step(a, MOVES, "layout_transform(%s, src_layout=\"NCHW\", dst_layout=\"%s\")", x->name,
             shape[1] % 2 ? "NHWC" : "NCHW2c");
    else
        step(a, MOVES, "%s",
             expand(a,
                    ONE_OF(a, "nn.dilate(X, strides=[1, 1, 2, 2])", "nn.batch_flatten(X)", "trilu(X, 1)",
                           "trilu(X, -1, upper=False)", "ingot.frames(X, axis=3, length=2, step=1)"),
                    DTYPE_INT32, x->name, NULL, NULL));
}

/* Often far outside the axis, where the operator's mode has to keep the access inside. */
static Item *any_indices(Author *a, Sizes sizes, int64_t extent)
{
    if (percent(a, 35))
        return partner(a, DECIDES, index_dtype(a), sizes);
    return fresh_integers(a, index_dtype(a), sizes, -extent - 1, extent + 1);
}

static void gather(Author *a)
{
    Item *x = PICK(a, MOVES, .least_rank = 1, .needs_elements = true);
    int axis = any_axis(a, x);
    Sizes sizes = sizes_of(x);
    int64_t extent = sizes.at[axis];
    const char *mode = ONE_OF(a, "clip", "wrap", "fast");
    sizes.at[axis] = any_size(a, extent + 3);
    if (percent(a, 30)) {
        step(a, MOVES, "gather(%s, %s, axis=%d, mode=\"%s\")", x->name, any_indices(a, sizes, extent)->name,
             axis, mode);
    } else if (percent(a, 25)) {
        Item *indices =
            fresh_integers(a, index_dtype(a), SIZES(axis + 1, sizes.at[axis]), -extent - 1, extent + 1);
        indices->named_axes = indices->unknown_axes = 0;
        step(a, MOVES, "gather_nd(%s, %s, mode=\"%s\")", x->name, indices->name, mode);
    } else {
        sizes = percent(a, 20)   ? (Sizes){0}
                : percent(a, 70) ? SIZES(sizes.at[axis])
                                 : SIZES(2, sizes.at[axis]);
        step(a, MOVES, "take(%s, %s, axis=%d, mode=\"%s\")", x->name, any_indices(a, sizes, extent)->name,
             axis, mode);
    }
}

static void scatter(Author *a)
{
    Item *x = PICK(a, COMBINES, NUMBERS, .least_rank = 1, .needs_elements = true);
    bool by_rows = percent(a, 40);
    int axis = by_rows ? 0 : any_axis(a, x);
    Sizes sizes = sizes_of(x);
    int64_t extent = sizes.at[axis];
    sizes.at[axis] = between(a, 1, extent);
    Item *updates = partner(a, COMBINES, x->tensor->dtype, sizes);
    Item *indices =
        fresh_integers(a, index_dtype(a), by_rows ? SIZES(1, sizes.at[0]) : sizes, -extent, extent - 1);
    const char *reduction = ONE_OF(a, "update", "update", "add", "max");
    if (by_rows) {
        indices->named_axes = indices->unknown_axes = 0;
        step(a, COMBINES, "scatter_nd(%s, %s, %s, mode=\"%s\")", x->name, indices->name, updates->name,
             reduction);
    } else {
        step(a, COMBINES, "scatter_elements(%s, %s, %s, axis=%d, reduction=\"%s\")", x->name, indices->name,
             updates->name, axis, reduction);
    }
}

/* A value meets a moved copy of itself, so that one tensor is read at two positions. */
static void self_meeting(Author *a)
{
    Item *x = PICK(a, COMBINES, NUMBERS, .least_rank = 1, .needs_elements = true);
    int axis = any_axis(a, x), other = any_axis(a, x);
    Sizes order = {x->tensor->rank};
    for (int i = 0; i < order.rank; i++)
        order.at[i] = i == axis ? other : i == other ? axis : i;
    const char *head = TEXT(a, "strided_slice(X, begin=[0], end=[1], axes=[%d])", axis);
    const char *tail = TEXT(a, "strided_slice(X, begin=[1], end=[%d], axes=[%d])", INT32_MAX, axis);
    const char *swapped = TEXT(a, "transpose(X, axes=%s)", list_text(a, order));
    const char *moved = ONE_OF(
        a, head, TEXT(a, "reverse(X, axis=%d)", axis),
        TEXT(a, "concatenate((%s, %s), axis=%d)", tail, head, axis),
        x->tensor->shape[axis] == x->tensor->shape[other] ? swapped : TEXT(a, "reshape_like(%s, X)", swapped),
        TEXT(a, "reverse(max(X, axis=[%d], keepdims=True), axis=%d)", axis, other),
        TEXT(a, "min(expand_dims(X, axis=%d) - expand_dims(X, axis=%d), axis=[%d])", axis, axis + 1, axis));
    if (x->tensor->shape[axis] * tensor_count(x->tensor) > 40 * a->budget)
        moved = head;
    apply(a, COMBINES, TEXT(a, "%s(X, %s)", ONE_OF(a, "add", "subtract", "maximum"), moved), x, NULL, NULL);
}

/* Results whose sizes or positions depend on data. */
static void search(Author *a)
{
    const char *template = ONE_OF(a, "argwhere(X)", "one_hot(X, 1f, 0f, depth=3, axis=0, dtype=\"float32\")",
                                  "unique(reshape(X, newshape=[-1]))");
    apply(a, DECIDES, template, PICK(a, DECIDES, INTEGERS, .least_rank = 1, .needs_elements = true), NULL,
          NULL);
}

Recipe *const movement_recipes[] = {transposition,
                                    transposition,
                                    reshape_by_codes,
                                    reshape_freely,
                                    along_one_axis,
                                    repetition,
                                    slice,
                                    slice,
                                    split,
                                    join,
                                    join,
                                    pad,
                                    blocks,
                                    gather,
                                    scatter,
                                    search,
                                    self_meeting,
                                    self_meeting,
                                    NULL};
