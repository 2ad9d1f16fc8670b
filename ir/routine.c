/* The reference definitions of the routines. */
#include "ir/routine.h"

#include "ir/routine_bytes.h"

static const Stage *with_routine(Context *cx, Stage *stage, const Scalar *value, Routine routine)
{
    stage->routine = arena_copy(cx, &routine, sizeof routine);
    return map_end(cx, stage, value);
}

/* Half types are summed in float32, and rounded once. */
static DType summed_type(DType dtype)
{
    return dtype_is_half(dtype) ? DTYPE_FLOAT32 : dtype;
}

static const Scalar *product_in(Context *cx, DType dtype, const Scalar *a, const Scalar *b)
{
    return scalar_mul(cx, scalar_cast(cx, dtype, a), scalar_cast(cx, dtype, b));
}

static const Stage *product_by(Context *cx, const Stage *a, const Stage *b, DType dtype, Routine routine)
{
    int last = a->shape.rank - 1;
    Shape shape = a->shape;
    shape.at[last] = b->shape.at[b->shape.rank - 1];
    Stage *out = map_begin(cx, shape);
    const Index *k = index_axis(cx, a->shape.at[last]);

    Indices left = out->axes;
    left.at[last] = k;
    Indices right =
        indices_join(cx, indices_range(out->axes, 0, b->shape.rank - 2), INDICES(k, out->axes.at[last]));
    const Scalar *term =
        product_in(cx, summed_type(dtype), scalar_load(cx, a, left), scalar_load(cx, b, right));
    return stage_cast(cx, dtype, with_routine(cx, out, scalar_reduce(cx, OP_ADD, INDICES(k), term), routine));
}

const Stage *stage_product(Context *cx, const Stage *a, const Stage *b, DType dtype)
{
    return product_by(cx, a, b, dtype, routine_on_bytes(cx, (Routine){ROUTINE_PRODUCT, 2, {a, b}}));
}

const Stage *stage_dequantize_blocks(Context *cx, const Stage *steps, const Stage *scales, const Stage *zeros,
                                     int64_t block)
{
    Stage *out = map_begin(cx, steps->shape);
    Indices place = INDICES(index_div_int(cx, out->axes.at[0], block), out->axes.at[1]);
    const Scalar *offset = scalar_sub(cx, scalar_cast(cx, DTYPE_INT32, scalar_load(cx, steps, out->axes)),
                                      scalar_cast(cx, DTYPE_INT32, scalar_load(cx, zeros, place)));
    return map_end(cx, out, product_in(cx, DTYPE_FLOAT32, offset, scalar_load(cx, scales, place)));
}

const Stage *stage_narrow_product(Context *cx, const Stage *a, const Stage *weights, const Stage *scales,
                                  const Stage *zeros, int64_t block)
{
    Routine routine = {
        ROUTINE_PRODUCT, 4, {a, weights, scales, zeros}, .form = OPERANDS_NARROW, .block = block};
    const Stage *real = scales ? stage_dequantize_blocks(cx, weights, scales, zeros, block) : weights;
    return product_by(cx, a, real, DTYPE_FLOAT32, routine);
}

/* The input position that an output and a tap meet, along one axis. Adds the condition that there is one. */
static const Index *window_source(Context *cx, Window window, bool transposed, const Index *output,
                                  const Index *tap, const Scalar **exists)
{
    const Index *reach = index_sub(cx, index_mul_int(cx, tap, window.dilation), window.before);
    if (!transposed)
        return index_add(cx, index_mul_int(cx, output, window.stride), reach);
    const Index *spread = index_sub(cx, output, reach);
    *exists =
        scalar_and(cx, *exists, index_equal(cx, index_mod_int(cx, spread, window.stride), index_int(cx, 0)));
    return index_div_int(cx, spread, window.stride);
}

const Stage *stage_convolution(Context *cx, const Stage *input, const Stage *weight, ConvolutionForm form,
                               Shape extents, DType dtype)
{
    int spatial = extents.rank;
    const Index *channels = weight->shape.at[spatial];
    const Index *filters = weight->shape.at[spatial + 1];
    Stage *out =
        map_begin(cx, indices_join(cx, indices_insert(cx, extents, 0, input->shape.at[0]), INDICES(filters)));
    const Index *filter = out->axes.at[spatial + 1];
    Indices summed = shape_axes(cx, indices_range(weight->shape, 0, spatial + 1));

    Indices source = out->axes;
    const Scalar *exists = scalar_bool(cx, true);
    for (int i = 0; i < spatial; i++) {
        source.at[i + 1] =
            window_source(cx, form.windows[i], form.transposed, out->axes.at[i + 1], summed.at[i], &exists);
        exists = scalar_and(cx, exists, index_within(cx, source.at[i + 1], input->shape.at[i + 1]));
    }
    const Index *group = index_div(cx, filter, index_div_int(cx, filters, form.groups));
    source.at[spatial + 1] = index_add(cx, index_mul(cx, group, channels), summed.at[spatial]);

    DType sum_type = summed_type(dtype);
    const Scalar *coefficient = scalar_load(cx, weight, indices_join(cx, summed, INDICES(filter)));
    const Scalar *term = product_in(cx, sum_type, scalar_load(cx, input, source), coefficient);
    const Scalar *sum =
        scalar_reduce(cx, OP_ADD, summed, scalar_guard(cx, exists, term, scalar_int(cx, sum_type, 0)));
    Routine routine =
        routine_on_bytes(cx, (Routine){ROUTINE_CONVOLUTION, 2, {input, weight}, .convolution = form});
    return stage_cast(cx, dtype, with_routine(cx, out, sum, routine));
}

/* The position with its last subscript replaced. */
static Indices ending_in(Indices position, const Index *last)
{
    position.at[position.rank - 1] = last;
    return position;
}

static const Stage *reduce_rows(Context *cx, Operation operation, const Stage *source)
{
    int last = source->shape.rank - 1;
    Stage *out = map_begin(cx, ending_in(source->shape, index_int(cx, 1)));
    const Index *k = index_axis(cx, source->shape.at[last]);
    return map_end(
        cx, out, scalar_reduce(cx, operation, INDICES(k), scalar_load(cx, source, ending_in(out->axes, k))));
}

static const Scalar *masked(Context *cx, const Scalar *score, const Scalar *mask, double cutoff)
{
    const Scalar *sum = scalar_add(cx, score, mask);
    return cutoff < 0 ? scalar_select(cx, scalar_with(cx, OP_LESS_EQUAL, mask, cutoff), mask, sum) : sum;
}

const Stage *stage_attention(Context *cx, const Stage *query, const Stage *key, const Stage *value,
                             const Stage *mask, double scale, double cutoff)
{
    const Stage *products = stage_product(cx, query, stage_move_axis(cx, key, 2, 3), query->dtype);
    Stage *scores = map_begin(cx, products->shape);
    const Scalar *score = scalar_with(cx, OP_MULTIPLY, scalar_load(cx, products, scores->axes), scale);
    map_end(cx, scores, mask ? masked(cx, score, scalar_load(cx, mask, scores->axes), cutoff) : score);

    const Stage *peaks = reduce_rows(cx, OP_MAXIMUM, scores);
    Stage *weights = map_begin(cx, scores->shape);
    const Scalar *lowered =
        scalar_sub(cx, scalar_load(cx, scores, weights->axes), scalar_load(cx, peaks, weights->axes));
    map_end(cx, weights, scalar_unary(cx, OP_EXP, lowered));

    const Stage *totals = reduce_rows(cx, OP_ADD, weights);
    Stage *shares = map_begin(cx, scores->shape);
    map_end(cx, shares,
            scalar_div(cx, scalar_load(cx, weights, shares->axes), scalar_load(cx, totals, shares->axes)));

    const Stage *mixed = stage_product(cx, shares, value, query->dtype);
    Stage *out = map_begin(cx, mixed->shape);
    Routine routine = {ROUTINE_ATTENTION, 4, {query, key, value, mask}, .scale = scale, .cutoff = cutoff};
    return with_routine(cx, out, scalar_load(cx, mixed, out->axes), routine);
}

/* A recurrent layer is one update of history[step, part, B, H]. Step 0 holds the initial state. Within a step
 * the parts are computed in order, each from those before it and from the last step's hidden state. */
typedef struct Recurrence {
    Context *cx;
    const Routine *routine;
    const Stage *history;
    const Index *step, *time, *batch, *unit, *width;
} Recurrence;

enum { PART_GATE, PART_HIDDEN, PART_COUNT };

static const Scalar *state_at(const Recurrence *r, int ahead, int part, const Index *unit)
{
    Context *cx = r->cx;
    return scalar_load(cx, r->history,
                       INDICES(index_add_int(cx, r->step, ahead), index_int(cx, part), r->batch, unit));
}

static const Index *gate_column(const Recurrence *r, int gate)
{
    return index_add(r->cx, index_mul_int(r->cx, r->width, gate), r->unit);
}

static const Scalar *gate_input(const Recurrence *r, int gate)
{
    return scalar_load(r->cx, r->routine->operands[0], INDICES(r->time, r->batch, gate_column(r, gate)));
}

static const Scalar *gate_feedback(const Recurrence *r, int gate, bool after_reset)
{
    Context *cx = r->cx;
    const Index *k = index_axis(cx, r->width);
    const Scalar *hidden = state_at(r, 0, PART_HIDDEN, k);
    if (after_reset)
        hidden = scalar_mul(cx, hidden, state_at(r, 1, PART_GATE, k));
    const Scalar *weight = scalar_load(cx, r->routine->operands[1], INDICES(k, gate_column(r, gate)));
    return scalar_reduce(cx, OP_ADD, INDICES(k), scalar_mul(cx, hidden, weight));
}

static const Scalar *gate_value(const Recurrence *r, int gate, Operation activation)
{
    return scalar_unary(r->cx, activation,
                        scalar_add(r->cx, gate_input(r, gate), gate_feedback(r, gate, false)));
}

/* The gates are input, output, forget and cell. PART_GATE is the cell state. */
static void lstm_parts(const Recurrence *r, const Scalar **parts)
{
    Context *cx = r->cx;
    const Scalar *kept = scalar_mul(cx, gate_value(r, 2, OP_SIGMOID), state_at(r, 0, PART_GATE, r->unit));
    parts[PART_GATE] =
        scalar_add(cx, kept, scalar_mul(cx, gate_value(r, 0, OP_SIGMOID), gate_value(r, 3, OP_TANH)));
    const Scalar *squashed = scalar_unary(cx, OP_TANH, state_at(r, 1, PART_GATE, r->unit));
    parts[PART_HIDDEN] = scalar_mul(cx, gate_value(r, 1, OP_SIGMOID), squashed);
}

/* The gates are update, reset and candidate. PART_GATE is the reset gate. */
static void gru_parts(const Recurrence *r, const Scalar **parts)
{
    Context *cx = r->cx;
    bool resets_first = r->routine->cell == CELL_GRU;
    const Scalar *feedback = gate_feedback(r, 2, resets_first);
    if (!resets_first) {
        if (r->routine->operands[3])
            feedback = scalar_add(cx, feedback, scalar_load(cx, r->routine->operands[3], INDICES(r->unit)));
        feedback = scalar_mul(cx, feedback, state_at(r, 1, PART_GATE, r->unit));
    }
    const Scalar *candidate = scalar_unary(cx, OP_TANH, scalar_add(cx, gate_input(r, 2), feedback));
    const Scalar *change = scalar_sub(cx, state_at(r, 0, PART_HIDDEN, r->unit), candidate);
    parts[PART_GATE] = gate_value(r, 1, OP_SIGMOID);
    parts[PART_HIDDEN] = scalar_add(cx, candidate, scalar_mul(cx, gate_value(r, 0, OP_SIGMOID), change));
}

static const Stage *recurrent_start(Context *cx, const Stage *initial, Shape shape, bool has_cell)
{
    Stage *start = map_begin(cx, shape);
    const Index *part =
        has_cell ? index_sub(cx, index_int(cx, PART_HIDDEN), start->axes.at[1]) : index_int(cx, 0);
    const Index *column = index_add(cx, index_mul(cx, part, shape.at[3]), start->axes.at[3]);
    return map_end(cx, start, scalar_load(cx, initial, INDICES(start->axes.at[2], column)));
}

static const Index *in_time_order(Context *cx, const Index *step, const Index *steps, bool reversed)
{
    return reversed ? index_sub(cx, index_add_int(cx, steps, -1), step) : step;
}

const Stage *stage_recurrent(Context *cx, Cell cell, const Stage *inputs, const Stage *weight,
                             const Stage *initial, const Stage *reset_bias, bool reversed)
{
    Routine routine = {
        ROUTINE_RECURRENT, 4, {inputs, weight, initial, reset_bias}, .cell = cell, .reversed = reversed};
    const Index *steps = inputs->shape.at[0];
    const Index *width = weight->shape.at[0];
    Shape domain = INDICES(steps, index_int(cx, PART_COUNT), inputs->shape.at[1], width);
    Shape shape = domain;
    shape.at[0] = index_add_int(cx, steps, 1);
    Stage *history = update_begin(cx, recurrent_start(cx, initial, shape, cell == CELL_LSTM), domain);

    Indices target = history->axes;
    Recurrence r = {
        cx,           &routine,     history, target.at[0], in_time_order(cx, target.at[0], steps, reversed),
        target.at[2], target.at[3], width};
    const Scalar *parts[PART_COUNT];
    if (cell == CELL_TANH)
        parts[PART_GATE] = parts[PART_HIDDEN] = gate_value(&r, 0, OP_TANH);
    else
        (cell == CELL_LSTM ? lstm_parts : gru_parts)(&r, parts);
    const Scalar *is_gate = index_less(cx, target.at[1], index_int(cx, PART_HIDDEN));
    target.at[0] = index_add_int(cx, r.step, 1);
    update_end(cx, history, target, NULL, scalar_guard(cx, is_gate, parts[PART_GATE], parts[PART_HIDDEN]));

    Stage *out = map_begin(cx, INDICES(steps, inputs->shape.at[1], initial->shape.at[1]));
    const Index *step = index_add_int(cx, in_time_order(cx, out->axes.at[0], steps, reversed), 1);
    const Index *part = index_sub(cx, index_int(cx, PART_HIDDEN), index_div(cx, out->axes.at[2], width));
    Indices position = INDICES(step, part, out->axes.at[1], index_mod(cx, out->axes.at[2], width));
    return with_routine(cx, out, scalar_load(cx, history, position), routine);
}
