/* Rows for attention and the other operators of transformers. Tensors with heads are [batch, heads, length,
 * width], and every kind of mask becomes a term that is added to the scores. */
#include "frontend/onnx/emit.h"
#include "frontend/onnx/loop.h"

#include <math.h>

enum { BATCH, HEADS, LENGTH, WIDTH, RANK_WITH_HEADS, RANK_WITHOUT_HEADS = 3 };

typedef struct Attention {
    Node *query, *key, *value;
    Node *mask;        /* may be NULL */
    const Index *past; /* how many of the keys come from the cache */
    double scale;
} Attention;

/* [batch, length, heads * width] as [batch, length, heads, width]. */
static Node *unfold_heads(Translation *t, Node *x, int64_t heads)
{
    Context *cx = t->cx;
    return onnx_reshape(
        t, x,
        INDICES(size_of(x, 0), size_of(x, 1), index_int(cx, heads), index_div_int(cx, size_of(x, 2), heads)));
}

/* x may have its heads apart already. If not, an attribute counts them. */
static Node *split_heads(Translation *t, Node *x, const char *count)
{
    if (rank_of(x) == RANK_WITHOUT_HEADS)
        return onnx_move_axis(t, unfold_heads(t, x, onnx_positive_int(t, count)), LENGTH, HEADS);
    if (rank_of(x) != RANK_WITH_HEADS)
        onnx_refuse(t, "it takes tensors of rank 3 or 4, not %d", rank_of(x));
    if (onnx_int(t, count, 0))
        onnx_require_same(t, size_of(x, HEADS), index_int(t->cx, onnx_positive_int(t, count)),
                          "the numbers of heads");
    return x;
}

static Node *join_heads(Translation *t, Node *x)
{
    return onnx_merge_axes(t, onnx_move_axis(t, x, HEADS, LENGTH), LENGTH, RANK_WITH_HEADS);
}

/* The attribute, where 0 also stands for the usual factor. */
static double read_scale(Translation *t, const Index *width)
{
    double scale = onnx_float(t, "scale", 0);
    return scale != 0 ? scale : 1 / sqrt((double)onnx_fixed_size(t, width, "the width of a head"));
}

static Attention begin_attention(Translation *t, Node *query, Node *key, Node *value)
{
    return (Attention){query, key, value, .past = index_int(t->cx, 0),
                       .scale = read_scale(t, size_of(query, WIDTH))};
}

static void prepend_past(Translation *t, Attention *a, Node *key, Node *value)
{
    if (!key != !value)
        fail(t->cx, "past keys and past values come together");
    if (!key)
        return;
    a->key = onnx_concatenate(t, NODES(key, a->key), LENGTH);
    a->value = onnx_concatenate(t, NODES(value, a->value), LENGTH);
    a->past = size_of(key, LENGTH);
}

static void add_to_mask(Translation *t, Attention *a, Node *term)
{
    a->mask = term ? onnx_add_optional(t, term, a->mask) : a->mask;
}

static void allow_only(Translation *t, Attention *a, Node *is_allowed, double penalty)
{
    add_to_mask(
        t, a, APPLY(t, "where", is_allowed, onnx_number(t, a->query, 0), onnx_number(t, a->query, penalty)));
}

static Node *key_positions(Translation *t, const Attention *a)
{
    return onnx_count(t, size_of(a->key, LENGTH));
}

static void hide_future(Translation *t, Attention *a)
{
    Node *own = APPLY(t, "add", onnx_count(t, size_of(a->query, LENGTH)), onnx_size(t, a->past));
    allow_only(t, a, APPLY(t, "less_equal", key_positions(t, a), onnx_unsqueeze(t, own, 1)), -INFINITY);
}

/* Compares each key's position with a number for its sample. */
static Node *compare_keys(Translation *t, const Attention *a, const char *comparison, Node *bounds)
{
    bounds = onnx_of_shape(t, bounds, INDICES(size_of(a->query, BATCH)), "the list of key lengths");
    return APPLY(t, comparison, key_positions(t, a),
                 onnx_align(t, onnx_cast(t, bounds, DTYPE_INT64), BATCH, RANK_WITH_HEADS));
}

/* Keys or values, with a head for each head of the queries. */
static Node *share_heads(Translation *t, const Attention *a, Node *x)
{
    const Index *wanted = size_of(a->query, HEADS);
    if (size_of(x, HEADS) == wanted || index_is(size_of(x, HEADS), 1))
        return x;
    Shape shape = x->type->shape;
    Node *copies =
        onnx_broadcast(t, onnx_unsqueeze(t, x, LENGTH),
                       indices_insert(t->cx, shape, LENGTH, index_div(t->cx, wanted, shape.at[HEADS])));
    shape.at[HEADS] = wanted;
    return onnx_reshape(t, copies, shape);
}

static Node *attend(Translation *t, const Attention *a)
{
    NodeList operands = NODES(a->query, share_heads(t, a, a->key), share_heads(t, a, a->value), a->mask);
    operands.count -= !a->mask;
    return node_call(t->b, "ingot.attention", operands, ATTRS(attr_of_float("scale", a->scale)));
}

/* The steps of attention one by one, for where something comes between them. */

static Node *score(Translation *t, const Attention *a)
{
    Node *keys = onnx_move_axis(t, share_heads(t, a, a->key), LENGTH, WIDTH);
    return onnx_scale(t, APPLY(t, "ingot.matmul", a->query, keys), a->scale);
}

static Node *mix(Translation *t, const Attention *a, Node *shares)
{
    return APPLY(t, "ingot.matmul", onnx_cast(t, shares, dtype_of(a->value)), share_heads(t, a, a->value));
}

/* softmax_precision, or the queries' type if that is wider. */
static DType softmax_dtype(Translation *t, const Attention *a)
{
    return onnx_dtype(t, "softmax_precision", DTYPE_FLOAT32) == DTYPE_FLOAT64 ? DTYPE_FLOAT64
                                                                              : dtype_of(a->query);
}

/* From opset 24 on, a mask that is too short hides the keys beyond it. */
static void read_mask(Translation *t, Attention *a, Node *mask)
{
    enum { FIRST_WITH_SHORT_MASKS = 24 };
    if (dtype_of(mask) == DTYPE_BOOL)
        allow_only(t, a, mask, -INFINITY);
    else
        add_to_mask(t, a, onnx_cast(t, mask, dtype_of(a->query)));
    const Index *length = size_of(mask, onnx_wrap_axis(t, -1, rank_of(mask)));
    const Index *missing = index_sub(t->cx, size_of(a->key, LENGTH), length);
    if (t->opset >= FIRST_WITH_SHORT_MASKS && !index_is(missing, 0))
        a->mask = onnx_pad(t, a->mask, INDICES(index_int(t->cx, 0)), INDICES(missing),
                           onnx_number(t, a->mask, -INFINITY));
}

static Node *attend_in_steps(Translation *t, const Attention *a, double cap, int64_t shown)
{
    enum { SCORES, CAPPED, MASKED, SHARES, STEP_COUNT };
    if (shown < 0 || shown >= STEP_COUNT)
        fail(t->cx, "qk_matmul_output_mode must be from 0 to %d", STEP_COUNT - 1);
    Node *steps[STEP_COUNT] = {score(t, a)};
    steps[CAPPED] = cap > 0 ? onnx_scale(t, APPLY(t, "tanh", onnx_with(t, "divide", steps[SCORES], cap)), cap)
                            : steps[SCORES];
    steps[MASKED] = onnx_add_optional(t, steps[CAPPED], a->mask);
    steps[SHARES] = APPLY(t, "nn.softmax", onnx_cast(t, steps[MASKED], softmax_dtype(t, a)));
    onnx_output(t, 3, onnx_cast(t, steps[shown], dtype_of(a->query)));
    return mix(t, a, steps[SHARES]);
}

static Node *translate_attention(Translation *t)
{
    enum { MASK = 3, PAST_KEY, PAST_VALUE, KEY_LENGTHS };
    Attention a = begin_attention(t, split_heads(t, onnx_input(t, 0), "q_num_heads"),
                                  split_heads(t, onnx_input(t, 1), "kv_num_heads"),
                                  split_heads(t, onnx_input(t, 2), "kv_num_heads"));
    a.scale = onnx_has(t, "scale") ? onnx_float(t, "scale", 0) : a.scale;
    prepend_past(t, &a, onnx_optional(t, PAST_KEY), onnx_optional(t, PAST_VALUE));
    onnx_output(t, 1, a.key);
    onnx_output(t, 2, a.value);
    if (onnx_optional(t, MASK))
        read_mask(t, &a, onnx_input(t, MASK));
    if (onnx_flag(t, "is_causal", false))
        hide_future(t, &a);
    if (onnx_optional(t, KEY_LENGTHS))
        allow_only(t, &a, compare_keys(t, &a, "less", onnx_input(t, KEY_LENGTHS)), -INFINITY);

    double cap = onnx_float(t, "softcap", 0);
    int64_t shown = onnx_int(t, "qk_matmul_output_mode", 0);
    bool is_plain = softmax_dtype(t, &a) == dtype_of(a.query) && cap <= 0 && !onnx_wants(t, 3);
    Node *y = is_plain ? attend(t, &a) : attend_in_steps(t, &a, cap, shown);
    return rank_of(onnx_input(t, 0)) == RANK_WITHOUT_HEADS ? join_heads(t, y) : y;
}

/* The modifiers see softmax_precision, whatever the computation around them is in. */
static Node *modify(Translation *t, const char *graph, Node *x)
{
    if (!onnx_has(t, graph))
        return x;
    Node *argument = onnx_cast(t, x, onnx_dtype(t, "softmax_precision", dtype_of(x)));
    NodeList results = onnx_run_body(t, onnx_graph(t, graph), NODES(argument));
    if (results.count != 1 || results.at[0]->type->kind != TYPE_TENSOR)
        fail(t->cx, "%s must give one tensor", graph);
    return onnx_cast(t, onnx_of_shape(t, results.at[0], x->type->shape, graph), dtype_of(x));
}

static Node *translate_flex_attention(Translation *t)
{
    Attention a =
        begin_attention(t, onnx_input_of_rank(t, 0, RANK_WITH_HEADS),
                        onnx_input_of_rank(t, 1, RANK_WITH_HEADS), onnx_input_of_rank(t, 2, RANK_WITH_HEADS));
    a.scale = onnx_has(t, "scale") ? onnx_float(t, "scale", 0) : a.scale;
    DType dtype = softmax_dtype(t, &a);
    if (dtype == dtype_of(a.query) && !onnx_has(t, "score_mod") && !onnx_has(t, "prob_mod"))
        return attend(t, &a);
    Node *scores = modify(t, "score_mod", onnx_cast(t, score(t, &a), dtype));
    return mix(t, &a, modify(t, "prob_mod", APPLY(t, "nn.softmax", scores)));
}

/* ONNX Runtime's masks: the end of each sample's keys, with or without their start, or zeros and ones. */
static Node *unpadded_keys(Translation *t, const Attention *a, Node *mask)
{
    if (rank_of(mask) == 2 || rank_of(mask) == RANK_WITHOUT_HEADS) {
        while (rank_of(mask) < RANK_WITH_HEADS)
            mask = onnx_unsqueeze(t, mask, HEADS);
        return onnx_with(t, "greater", mask, 0);
    }
    if (rank_of(mask) != 1)
        onnx_refuse(t, "a mask of rank %d is not supported", rank_of(mask));
    const Index *batch = size_of(a->query, BATCH);
    if (size_of(mask, 0) != index_mul_int(t->cx, batch, 2))
        return compare_keys(t, a, "less", mask);
    Node *ends = onnx_slice(t, mask, 0, index_int(t->cx, 0), batch);
    Node *starts = onnx_slice(t, mask, 0, batch, size_of(mask, 0));
    return APPLY(t, "logical_and", compare_keys(t, a, "less", ends),
                 compare_keys(t, a, "greater_equal", starts));
}

static Node *attend_with_padding(Translation *t, Attention *a, Node *padding, Node *bias)
{
    const double usual_penalty = -10000;
    double penalty = onnx_float(t, "mask_filter_value", usual_penalty);
    if (padding)
        allow_only(t, a, unpadded_keys(t, a, padding), penalty);
    if (onnx_flag(t, "unidirectional", false))
        hide_future(t, a);
    add_to_mask(t, a, bias);
    return join_heads(t, attend(t, a));
}

/* One tensor holds the queries, keys and values, still without their bias. Another holds both halves of the
 * cache. */
static Node *attend_to_self(Translation *t, Node *all, Node *padding, Node *past, Node *score_bias)
{
    enum { BIAS = 2, PART_COUNT = 3 };
    if (onnx_flag(t, "do_rotary", false) || onnx_flag(t, "past_present_share_buffer", false))
        onnx_refuse(t, "do_rotary and past_present_share_buffer are not supported");
    onnx_input_of_rank(t, 0, RANK_WITHOUT_HEADS);
    onnx_input_of_rank(t, 1, 2);
    IntList given = onnx_ints_or(t, "qkv_hidden_sizes", PART_COUNT, 0);
    IndexList widths = {0};
    for (int i = 0; i < PART_COUNT; i++)
        list_push(t->cx, &widths,
                  given.at[i] ? index_int(t->cx, given.at[i])
                              : index_div_int(t->cx, size_of(all, 2), PART_COUNT));
    NodeList parts = onnx_split(t, onnx_add_optional(t, all, onnx_optional(t, BIAS)), 2, widths);
    for (int i = 0; i < PART_COUNT; i++)
        parts.at[i] = split_heads(t, parts.at[i], "num_heads");

    Attention a = begin_attention(t, parts.at[0], parts.at[1], parts.at[2]);
    if (past)
        prepend_past(t, &a, onnx_element(t, past, 0), onnx_element(t, past, 1));
    if (onnx_wants(t, 1))
        onnx_output(
            t, 1, onnx_concatenate(t, NODES(onnx_unsqueeze(t, a.key, 0), onnx_unsqueeze(t, a.value, 0)), 0));
    return attend_with_padding(t, &a, padding, score_bias);
}

static Node *translate_self_attention(Translation *t)
{
    enum { PADDING = 3, PAST, SCORE_BIAS };
    return attend_to_self(t, APPLY(t, "ingot.matmul", onnx_input(t, 0), onnx_input(t, 1)),
                          onnx_optional(t, PADDING), onnx_optional(t, PAST), onnx_optional(t, SCORE_BIAS));
}

static Node *translate_quantized_attention(Translation *t)
{
    enum { SCALES = 3, PADDING = 5, ZERO_POINTS, PAST = 8 };
    Node *all = onnx_cast(t, onnx_real_product(t, SCALES, ZERO_POINTS), dtype_of(onnx_input(t, SCALES)));
    return attend_to_self(t, all, onnx_optional(t, PADDING), onnx_optional(t, PAST), NULL);
}

/* Keys and values that have their heads apart have had their bias already. */
static Node *translate_multi_head_attention(Translation *t)
{
    enum { BIAS = 3, PADDING, SCORE_BIAS, PAST_KEY, PAST_VALUE };
    Node *parts[BIAS];
    const Index *start = index_int(t->cx, 0);
    for (int i = 0; i < COUNT_OF(parts); i++) {
        Node *x = onnx_input(t, i);
        if (onnx_optional(t, BIAS) && rank_of(x) == RANK_WITHOUT_HEADS) {
            const Index *end = index_add(t->cx, start, size_of(x, 2));
            x = APPLY(t, "add", x, onnx_slice(t, onnx_input_of_rank(t, BIAS, 1), 0, start, end));
            start = end;
        }
        parts[i] = split_heads(t, x, "num_heads");
    }
    Attention a = begin_attention(t, parts[0], parts[1], parts[2]);
    prepend_past(t, &a, onnx_optional(t, PAST_KEY), onnx_optional(t, PAST_VALUE));
    onnx_output(t, 1, a.key);
    onnx_output(t, 2, a.value);
    return attend_with_padding(t, &a, onnx_optional(t, PADDING), onnx_optional(t, SCORE_BIAS));
}

/* Each pair (a, b) becomes (a, b) * cos + (b, a) * (-sin, sin). */
static Node *rotate(Translation *t, Node *x, int head_axis)
{
    enum { COSINES = 1, SINES, POSITIONS };
    Context *cx = t->cx;
    int pair_axis = WIDTH + onnx_flag(t, "interleaved", false);
    Shape halves = x->type->shape;
    halves.at[WIDTH] = index_div_int(cx, halves.at[WIDTH], 2);
    Node *pairs = onnx_reshape(t, x, indices_insert(cx, halves, pair_axis, index_int(cx, 2)));

    Node *waves[2];
    for (int i = 0; i < COUNT_OF(waves); i++) {
        Node *table =
            onnx_input_of_rank(t, COSINES + i, onnx_optional(t, POSITIONS) ? 2 : RANK_WITHOUT_HEADS);
        if (onnx_optional(t, POSITIONS))
            table = onnx_gather(t, table, 0, onnx_input_of_rank(t, POSITIONS, 2));
        table = onnx_slice(t, table, 2, index_int(cx, 0), halves.at[WIDTH]);
        waves[i] = onnx_unsqueeze(t, onnx_unsqueeze(t, table, head_axis), pair_axis);
    }
    Node *signs =
        onnx_align(t, onnx_cast(t, onnx_vector(t, INTS(-1, 1)), dtype_of(x)), pair_axis, rank_of(pairs));
    Node *crossed =
        APPLY(t, "multiply", onnx_reverse(t, pairs, pair_axis), APPLY(t, "multiply", waves[1], signs));
    return onnx_reshape(t, APPLY(t, "add", APPLY(t, "multiply", pairs, waves[0]), crossed), x->type->shape);
}

static Node *translate_rotary_embedding(Translation *t)
{
    Node *input = onnx_input(t, 0);
    bool is_folded = rank_of(input) == RANK_WITHOUT_HEADS;
    Node *x = is_folded ? unfold_heads(t, input, onnx_positive_int(t, "num_heads"))
                        : split_heads(t, input, "num_heads");
    const Index *width = size_of(x, WIDTH);
    const Index *turned = onnx_int(t, "rotary_embedding_dim", 0)
                              ? index_int(t->cx, onnx_positive_int(t, "rotary_embedding_dim"))
                              : width;
    Node *y = rotate(t, onnx_slice(t, x, WIDTH, index_int(t->cx, 0), turned), is_folded ? LENGTH : HEADS);
    if (turned != width)
        y = onnx_concatenate(t, NODES(y, onnx_slice(t, x, WIDTH, turned, width)), WIDTH);
    return onnx_reshape(t, y, input->type->shape);
}

/* Each is [batch, length, heads, rows, columns], so that a step of it meets the state [batch, heads, key
 * width, value width]. decay and rate may be NULL. */
typedef struct LinearAttention {
    Node *queries, *keys, *values, *decay, *rate;
} LinearAttention;

static Turn take_linear_step(Translation *t, const Iteration *iteration, Node *number, NodeList carried)
{
    const LinearAttention *a = iteration->state;
    Node *state = carried.at[0];
    Node *key = onnx_pick(t, a->keys, 1, number);
    Node *value = onnx_pick(t, a->values, 1, number);
    if (a->decay)
        state = APPLY(t, "multiply", state, APPLY(t, "exp", onnx_pick(t, a->decay, 1, number)));
    if (a->rate) {
        Node *recalled = onnx_reduce(t, "sum", APPLY(t, "multiply", state, key), INTS(2), true);
        value = APPLY(t, "multiply", onnx_pick(t, a->rate, 1, number), APPLY(t, "subtract", value, recalled));
    }
    Turn turn = {0};
    list_push(t->cx, &turn.carried, APPLY(t, "add", state, APPLY(t, "multiply", key, value)));
    list_push(t->cx, &turn.items,
              APPLY(t, "ingot.matmul", onnx_pick(t, a->queries, 1, number), turn.carried.at[0]));
    return turn;
}

/* Input i with its heads apart and one more axis. NULL if the update rule has no use for it. */
static Node *linear_operand(Translation *t, int i, bool is_used, int64_t heads, int new_axis)
{
    if (!is_used && onnx_optional(t, i))
        fail(t->cx, "this update_rule takes no input %d", i);
    if (!is_used)
        return NULL;
    Node *x = onnx_input_of_rank(t, i, RANK_WITHOUT_HEADS);
    onnx_require_same(t, size_of(x, 1), size_of(onnx_input(t, 0), 1), "the lengths of the inputs");
    return onnx_unsqueeze(t, unfold_heads(t, x, index_is(size_of(x, 2), 1) ? 1 : heads), new_axis);
}

static Node *translate_linear_attention(Translation *t)
{
    enum { QUERY, KEY, VALUE, PAST, DECAY, RATE };
    enum { GATED_DELTA, GATED, DELTA };
    enum { ROWS = 3, COLUMNS };
    Context *cx = t->cx;
    int rule = onnx_choice(t, "update_rule", CHOICES("gated_delta", "gated", "delta", "linear"));
    int64_t heads = onnx_positive_int(t, "kv_num_heads");
    Node *query = onnx_input_of_rank(t, QUERY, RANK_WITHOUT_HEADS);
    LinearAttention a = {
        .keys = linear_operand(t, KEY, true, heads, COLUMNS),
        .values = linear_operand(t, VALUE, true, heads, ROWS),
        .decay = linear_operand(t, DECAY, rule == GATED_DELTA || rule == GATED, heads, COLUMNS),
        .rate = linear_operand(t, RATE, rule == GATED_DELTA || rule == DELTA, heads, COLUMNS)};
    Shape shape =
        INDICES(size_of(query, 0), index_int(cx, heads), size_of(a.keys, ROWS), size_of(a.values, COLUMNS));
    const Index *group = index_int(cx, onnx_positive_int(t, "q_num_heads") / heads);
    a.queries = onnx_reshape(t, onnx_scale(t, query, read_scale(t, shape.at[2])),
                             INDICES(shape.at[0], size_of(query, 1), shape.at[1], group, shape.at[2]));

    Node *state = onnx_optional(t, PAST) ? onnx_input_of_shape(t, PAST, shape)
                                         : onnx_full(t, shape, onnx_number(t, query, 0));
    Iteration iteration = {.limit = onnx_size(t, size_of(query, 1)),
                           .initial = NODES(state),
                           .take_turn = take_linear_step,
                           .state = &a};
    NodeList results = onnx_iterate(t, &iteration);
    onnx_output(t, 1, results.at[0]);
    return onnx_merge_axes(t, onnx_move_axis(t, results.at[1], 0, 1), 2, COLUMNS + 1);
}

static Node *translate_causal_conv(Translation *t)
{
    enum { INPUT, WEIGHT, BIAS, PAST, TIME = 2 };
    Node *x = onnx_input_of_rank(t, INPUT, 3);
    Node *weight = onnx_input_of_rank(t, WEIGHT, 3);
    Shape shape = INDICES(size_of(x, 0), size_of(x, 1), index_add_int(t->cx, size_of(weight, TIME), -1));
    Node *past = onnx_optional(t, PAST) ? onnx_input_of_shape(t, PAST, shape)
                                        : onnx_full(t, shape, onnx_number(t, x, 0));
    Node *all = onnx_concatenate(t, NODES(past, x), TIME);
    onnx_output(t, 1, onnx_slice(t, all, TIME, size_of(x, TIME), size_of(all, TIME)));

    int64_t channels = onnx_fixed_size(t, size_of(weight, 0), "the number of channels");
    Node *y = node_call(t->b, "nn.conv1d", NODES(all, weight), ATTRS(attr_of_int("groups", channels)));
    y = onnx_optional(t, BIAS) ? APPLY(t, "nn.bias_add", y, onnx_input(t, BIAS)) : y;
    return onnx_choice(t, "activation", CHOICES("none", "silu", "swish"))
               ? APPLY(t, "multiply", y, APPLY(t, "sigmoid", y))
               : y;
}

/* clang-format off */
const OnnxRow onnx_attention_rows[] = {
    {"Attention", 23, {3, 7}, translate_attention,
     "is_causal kv_num_heads q_num_heads qk_matmul_output_mode scale softcap softmax_precision",
     .optional_outputs = 3, .flags = ROW_ON_FLOATS},
    {"CausalConvWithState", 27, {2, 4}, translate_causal_conv, "activation", .optional_outputs = 1,
     .flags = ROW_ON_FLOATS},
    {"LinearAttention", 27, {3, 6}, translate_linear_attention, "kv_num_heads q_num_heads scale update_rule",
     .inert = "chunk_size", .optional_outputs = 1, .flags = ROW_ON_FLOATS},
    {"RotaryEmbedding", 23, {3, 4}, translate_rotary_embedding, "interleaved num_heads rotary_embedding_dim",
     .flags = ROW_ON_FLOATS},
    {"FlexAttention", 1, {3, 3}, translate_flex_attention, "prob_mod scale score_mod softmax_precision",
     .flags = ROW_ON_FLOATS, .domain = "ai.onnx.preview"},
    CONTRIBUTED("Attention", 1, {2, 6}, translate_self_attention,
        "do_rotary mask_filter_value num_heads past_present_share_buffer qkv_hidden_sizes scale unidirectional",
        .inert = "rotary_embedding_dim", .optional_outputs = 1, .flags = ROW_ON_FLOATS),
    CONTRIBUTED("MultiHeadAttention", 1, {3, 8}, translate_multi_head_attention,
        "mask_filter_value num_heads scale unidirectional", .optional_outputs = 2, .flags = ROW_ON_FLOATS),
    CONTRIBUTED("QAttention", 1, {5, 9}, translate_quantized_attention,
     "do_rotary mask_filter_value num_heads past_present_share_buffer scale unidirectional",
     .optional_outputs = 1),
    {0},
};
/* clang-format on */
