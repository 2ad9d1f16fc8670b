/* Operators that reorder, repeat or join elements. */
#include "ir/ops/layout.h"
#include "ir/ops/tables.h"

static void define_transpose(Context *cx, Call *call)
{
    const Stage *data = call->inputs[0];
    int rank = data->shape.rank;
    AxisList order = attr_axes(cx, call, "axes", rank);
    if (order.count == 0)
        for (; order.count < rank; order.count++)
            order.at[order.count] = rank - 1 - order.count;
    if (order.count != rank)
        call_fail(cx, call, "axes has %d entries for a rank-%d input", order.count, rank);
    call_output(cx, call, stage_transpose(cx, data, order.at));
}

static void define_layout_transform(Context *cx, Call *call)
{
    const char *from = attr_text(cx, call, "src_layout");
    const char *to = attr_text(cx, call, "dst_layout");
    call_output(cx, call, stage_change_layout(cx, call, call->inputs[0], from, to));
}

static void output_broadcast(Context *cx, Call *call, Shape shape)
{
    require_broadcasts_to(cx, call, call->inputs[0]->shape, shape);
    call_output(cx, call, stage_broadcast(cx, call->inputs[0], shape));
}

static void define_broadcast_to(Context *cx, Call *call)
{
    output_broadcast(cx, call, attr_shape(cx, call, "shape"));
}

static void define_broadcast_to_like(Context *cx, Call *call)
{
    output_broadcast(cx, call, call->inputs[1]->shape);
}

static Shape with_leading_ones(Context *cx, Shape shape, int rank)
{
    while (shape.rank < rank)
        shape = indices_insert(cx, shape, 0, index_int(cx, 1));
    return shape;
}

static void define_tile(Context *cx, Call *call)
{
    const Stage *data = call->inputs[0];
    Shape copies = with_leading_ones(cx, attr_shape(cx, call, "reps"), data->shape.rank);
    Shape unit = with_leading_ones(cx, data->shape, copies.rank);
    Shape shape = {.rank = unit.rank};
    for (int i = 0; i < shape.rank; i++)
        shape.at[i] = index_mul(cx, unit.at[i], copies.at[i]);

    Stage *out = map_begin(cx, shape);
    Indices position = out->axes;
    for (int i = 0; i < shape.rank; i++)
        if (!index_is(copies.at[i], 1))
            position.at[i] = index_mod(cx, position.at[i], unit.at[i]);
    position = indices_range(position, shape.rank - data->shape.rank, shape.rank);
    call_output_map(cx, call, out, scalar_load(cx, data, position));
}

static void define_repeat(Context *cx, Call *call)
{
    int axis = 0;
    const Stage *data = call_input_on_axis(cx, call, &axis);
    int64_t repeats = attr_int_within(cx, call, "repeats", 0, ELEMENT_LIMIT);
    Stage *out =
        map_begin(cx, indices_with(data->shape, axis, index_mul_int(cx, data->shape.at[axis], repeats)));
    Indices position = indices_with(out->axes, axis, index_div_int(cx, out->axes.at[axis], repeats));
    call_output_map(cx, call, out, scalar_load(cx, data, position));
}

static const Index *mirrored(Context *cx, const Index *subscript, const Index *size)
{
    return index_sub(cx, index_add_int(cx, size, -1), subscript);
}

static void define_reverse(Context *cx, Call *call)
{
    const Stage *data = call->inputs[0];
    int axis = attr_axis(cx, call, "axis", data->shape.rank);
    Stage *out = map_begin(cx, data->shape);
    const Index *source = mirrored(cx, out->axes.at[axis], data->shape.at[axis]);
    call_output_map(cx, call, out, scalar_load(cx, data, indices_with(out->axes, axis, source)));
}

static void define_reverse_sequence(Context *cx, Call *call)
{
    const Stage *data = call->inputs[0];
    const Stage *lengths = call_input(cx, call, 1, 1);
    require_integer(cx, call, lengths);
    int axis = attr_axis(cx, call, "seq_axis", data->shape.rank);
    int batch = attr_axis(cx, call, "batch_axis", data->shape.rank);
    if (axis == batch)
        call_fail(cx, call, "seq_axis and batch_axis are the same axis");
    call_same_size(cx, call, data->shape.at[batch], lengths->shape.at[0],
                   "the numbers of sequences and lengths");

    Stage *out = map_begin(cx, data->shape);
    const Index *step = out->axes.at[axis];
    const Index *given = index_of_scalar(cx, scalar_load(cx, lengths, INDICES(out->axes.at[batch])));
    const Index *length = index_clamp(cx, given, index_int(cx, 0), data->shape.at[axis]);
    const Index *source = index_select(cx, index_less(cx, step, length), mirrored(cx, step, length), step);
    call_output_map(cx, call, out, scalar_load(cx, data, indices_with(out->axes, axis, source)));
}

typedef struct Concatenation {
    StageList pieces;
    IndexList starts;
    Indices position;
    int axis;
} Concatenation;

/* The element among pieces [first, end), found by a balanced tree of guards. */
static const Scalar *load_piece(Context *cx, const Concatenation *c, int first, int end)
{
    const Index *subscript = c->position.at[c->axis];
    if (end - first == 1) {
        const Index *within = index_sub(cx, subscript, c->starts.at[first]);
        return scalar_load(cx, c->pieces.at[first], indices_with(c->position, c->axis, within));
    }
    int middle = first + (end - first) / 2;
    return scalar_guard(cx, index_less(cx, subscript, c->starts.at[middle]), load_piece(cx, c, first, middle),
                        load_piece(cx, c, middle, end));
}

static void output_concatenation(Context *cx, Call *call, const Stage *const *pieces, int axis)
{
    Concatenation c = {.axis = axis};
    Shape others = indices_remove(pieces[0]->shape, axis);
    const Index *total = index_int(cx, 0);
    for (int i = 0; i < call->input_count; i++) {
        const Stage *piece = pieces[i];
        others =
            call_same_shape(cx, call, others, indices_remove(piece->shape, axis), "the sizes off the axis");
        if (index_is(piece->shape.at[axis], 0))
            continue;
        list_push(cx, &c.pieces, piece);
        list_push(cx, &c.starts, total);
        total = index_add(cx, total, piece->shape.at[axis]);
    }
    Stage *out = map_begin(cx, indices_insert(cx, others, axis, total));
    c.position = out->axes;
    call_output_map(cx, call, out,
                    c.pieces.count > 0 ? load_piece(cx, &c, 0, c.pieces.count)
                                       : scalar_int(cx, pieces[0]->dtype, 0));
}

/* Returns the rank, which the inputs must share with their type. */
static int require_alike(Context *cx, const Call *call)
{
    require_some_inputs(cx, call);
    const Stage *first = call->inputs[0];
    for (int i = 1; i < call->input_count; i++)
        require_dtype(cx, call, call_input(cx, call, i, first->shape.rank), first->dtype);
    return first->shape.rank;
}

static void define_concatenate(Context *cx, Call *call)
{
    output_concatenation(cx, call, call->inputs, attr_axis(cx, call, "axis", require_alike(cx, call)));
}

static void define_stack(Context *cx, Call *call)
{
    int axis = attr_axis(cx, call, "axis", require_alike(cx, call) + 1);
    const Stage **layers = NEW_ARRAY(cx, const Stage *, call->input_count);
    for (int i = 0; i < call->input_count; i++) {
        const Stage *input = call->inputs[i];
        Stage *layer = map_begin(cx, indices_insert(cx, input->shape, axis, index_int(cx, 1)));
        layers[i] = map_end(cx, layer, scalar_load(cx, input, indices_remove(layer->axes, axis)));
    }
    output_concatenation(cx, call, layers, axis);
}

/* What nn.depth_to_space and nn.space_to_depth work with. */
typedef struct Blocks {
    int channel, row, column; /* axes */
    int64_t side;
} Blocks;

static Blocks attr_blocks(Context *cx, const Call *call)
{
    AxisList axes = layout_find_axes(cx, call, call->inputs[0], attr_text(cx, call, "layout"), "CHW");
    return (Blocks){axes.at[0], axes.at[1], axes.at[2],
                    attr_int_within(cx, call, "block_size", 1, FACTOR_LIMIT)};
}

static void define_depth_to_space(Context *cx, Call *call)
{
    const Stage *data = call->inputs[0];
    Blocks b = attr_blocks(cx, call);
    bool is_channel_first = attr_choice(cx, call, "mode", CHOICES("DCR", "CRD")) == 1;
    Shape shape = data->shape;
    const Index *channels = call_divide_size(cx, call, shape.at[b.channel], b.side * b.side);
    shape.at[b.channel] = channels;
    shape.at[b.row] = index_mul_int(cx, shape.at[b.row], b.side);
    shape.at[b.column] = index_mul_int(cx, shape.at[b.column], b.side);

    Stage *out = map_begin(cx, shape);
    Indices position = out->axes;
    const Index *side = index_int(cx, b.side);
    const Index *c = position.at[b.channel];
    const Index *dy = index_mod(cx, position.at[b.row], side);
    const Index *dx = index_mod(cx, position.at[b.column], side);
    position.at[b.channel] = is_channel_first
                                 ? shape_flatten(cx, INDICES(channels, side, side), INDICES(c, dy, dx))
                                 : shape_flatten(cx, INDICES(side, side, channels), INDICES(dy, dx, c));
    position.at[b.row] = index_div(cx, position.at[b.row], side);
    position.at[b.column] = index_div(cx, position.at[b.column], side);
    call_output_map(cx, call, out, scalar_load(cx, data, position));
}

static void define_space_to_depth(Context *cx, Call *call)
{
    const Stage *data = call->inputs[0];
    Blocks b = attr_blocks(cx, call);
    Shape shape = data->shape;
    const Index *channels = shape.at[b.channel];
    shape.at[b.channel] = index_mul_int(cx, channels, b.side * b.side);
    shape.at[b.row] = call_divide_size(cx, call, shape.at[b.row], b.side);
    shape.at[b.column] = call_divide_size(cx, call, shape.at[b.column], b.side);

    Stage *out = map_begin(cx, shape);
    Indices position = out->axes;
    const Index *side = index_int(cx, b.side);
    Indices deep = shape_unflatten(cx, INDICES(side, side, channels), position.at[b.channel]);
    position.at[b.row] = index_add(cx, index_mul(cx, position.at[b.row], side), deep.at[0]);
    position.at[b.column] = index_add(cx, index_mul(cx, position.at[b.column], side), deep.at[1]);
    position.at[b.channel] = deep.at[2];
    call_output_map(cx, call, out, scalar_load(cx, data, position));
}

#define MOVES(op, kind, operands, function, ...) \
    ROW(op, kind, operands, function, .flags = OP_SEES_HALF, __VA_ARGS__)
#define JOINS(op, function)                                                 \
    ROW(op, INJECTIVE, 1, function, .flags = OP_SEES_HALF | OP_TAKES_TUPLE, \
        .attrs = ATTR_SPECS(DEFAULT_INT("axis", 0)))
#define BLOCK_ATTRS \
    ATTR_SPECS(DEFAULT_INT("block_size", 1), DEFAULT_TEXT("layout", "NCHW"), DEFAULT_TEXT("mode", "DCR"))

const OpDef movement_ops[] = {
    MOVES("transpose", INJECTIVE, 1, define_transpose, .attrs = ATTR_SPECS(OPTIONAL("axes"))),
    MOVES("layout_transform", INJECTIVE, 1, define_layout_transform,
          .attrs = ATTR_SPECS(REQUIRED("src_layout"), REQUIRED("dst_layout"))),
    MOVES("broadcast_to", BROADCAST, 1, define_broadcast_to,
          .attrs = ATTR_SPECS(REQUIRED("shape"), OPTIONAL("dtype"))),
    DYNAMIC_ROW("broadcast_to", BROADCAST, 2, .flags = OP_SEES_HALF, .operand_attrs = {NULL, "shape"}),
    MOVES("broadcast_to_like", BROADCAST, 2, define_broadcast_to_like),
    MOVES("tile", BROADCAST, 1, define_tile, .attrs = ATTR_SPECS(REQUIRED("reps"))),
    DYNAMIC_ROW("tile", BROADCAST, 2, .flags = OP_SEES_HALF, .operand_attrs = {NULL, "reps"}),
    MOVES("repeat", BROADCAST, 1, define_repeat, .attrs = ATTR_SPECS(REQUIRED("repeats"), OPTIONAL("axis"))),
    MOVES("reverse", INJECTIVE, 1, define_reverse, .attrs = ATTR_SPECS(REQUIRED("axis"))),
    MOVES("reverse_sequence", INJECTIVE, 2, define_reverse_sequence,
          .attrs = ATTR_SPECS(DEFAULT_INT("seq_axis", 1), DEFAULT_INT("batch_axis", 0))),
    JOINS("concatenate", define_concatenate),
    JOINS("stack", define_stack),
    MOVES("nn.depth_to_space", INJECTIVE, 1, define_depth_to_space, .attrs = BLOCK_ATTRS),
    MOVES("nn.space_to_depth", INJECTIVE, 1, define_space_to_depth, .attrs = BLOCK_ATTRS),
    {0},
};
