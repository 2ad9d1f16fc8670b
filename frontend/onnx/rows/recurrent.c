/* Rows for RNN, GRU and LSTM.
 *
 * The products with the input are taken for all steps at once. A layer with the usual options is then one
 * ingot.recurrent, and any other is a loop over its cell's equations. */
#include "frontend/onnx/container.h"
#include "frontend/onnx/delegate.h"
#include "frontend/onnx/emit.h"
#include "frontend/onnx/loop.h"
#include "ir/routine.h"

#include <string.h>

enum { INPUT_X, INPUT_W, INPUT_R, INPUT_B, INPUT_LENGTHS, INPUT_STATES, INPUT_PEEPHOLES = 7 };
enum { ACTIVATION_LIMIT = 3, DIRECTION_LIMIT = 2 };

typedef struct Direction Direction;

typedef struct CellKind {
    const char *name;
    int gates, states;
    const char *activations[ACTIVATION_LIMIT + 1];
    /* The states after one step, the hidden state first. */
    NodeList (*step)(Translation *t, const Direction *d, Node *input, NodeList states);
} CellKind;

/* What the directions of a layer share. */
typedef struct Layer {
    const CellKind *cell;
    Node *x;       /* [steps, batch, inputs] */
    Node *lengths; /* [batch, 1], or NULL if every sequence has all the steps */
    const Index *width;
    int directions;
    bool is_batch_first, is_reversed, couples_gates, clips, has_own_activations;
    double clip;
    Activation activations[DIRECTION_LIMIT][ACTIVATION_LIMIT];
} Layer;

struct Direction {
    const Layer *layer;
    const Activation *activations;
    bool is_reversed;
    Node *inputs;                 /* [steps, batch, gates * width], with the biases */
    Node *weight;                 /* [gates * width, width] */
    Node *reset_bias, *peepholes; /* may be NULL */
    NodeList initial;
};

static const CellKind cells[CELL_GRU_LINEAR_BEFORE_RESET + 1];

/* The parts [first, end) of an axis, each as wide as the layer. */
static Node *parts(Translation *t, const Layer *layer, Node *x, int axis, int first, int end)
{
    return onnx_slice(t, x, axis, index_mul_int(t->cx, layer->width, first),
                      index_mul_int(t->cx, layer->width, end));
}

static Node *part(Translation *t, const Layer *layer, Node *x, int i)
{
    return parts(t, layer, x, rank_of(x) - 1, i, i + 1);
}

static Node *entry(Translation *t, Node *x, int axis, const Index *i)
{
    return onnx_reshape(t, onnx_slice(t, x, axis, i, index_add_int(t->cx, i, 1)),
                        indices_remove(x->type->shape, axis));
}

static Node *activate(Translation *t, const Direction *d, int function, Node *x)
{
    const Layer *layer = d->layer;
    return onnx_activate(t, &d->activations[function],
                         layer->clips ? onnx_clip(t, x, -layer->clip, layer->clip) : x);
}

static NodeList step_simple(Translation *t, const Direction *d, Node *input, NodeList states)
{
    Node *hidden = activate(t, d, 0, APPLY(t, "add", input, onnx_dense(t, states.at[0], d->weight)));
    return nodes_join(t->cx, NO_NODES, NODES(hidden));
}

static NodeList step_gru(Translation *t, const Direction *d, Node *input, NodeList states)
{
    enum { UPDATE, RESET, CANDIDATE };
    const Layer *layer = d->layer;
    Node *hidden = states.at[0];
    bool resets_first = layer->cell == &cells[CELL_GRU];
    Node *fed_back =
        onnx_dense(t, hidden, resets_first ? parts(t, layer, d->weight, 0, 0, CANDIDATE) : d->weight);
    Node *gates[CANDIDATE];
    for (int i = 0; i < CANDIDATE; i++)
        gates[i] = activate(t, d, 0, APPLY(t, "add", part(t, layer, input, i), part(t, layer, fed_back, i)));

    Node *memory = resets_first ? hidden : part(t, layer, fed_back, CANDIDATE);
    memory =
        APPLY(t, "multiply", gates[RESET], d->reset_bias ? APPLY(t, "add", memory, d->reset_bias) : memory);
    if (resets_first)
        memory = onnx_dense(t, memory, parts(t, layer, d->weight, 0, CANDIDATE, CANDIDATE + 1));
    Node *candidate = activate(t, d, 1, APPLY(t, "add", part(t, layer, input, CANDIDATE), memory));
    Node *kept = APPLY(t, "multiply", gates[UPDATE], APPLY(t, "subtract", hidden, candidate));
    return nodes_join(t->cx, NO_NODES, NODES(APPLY(t, "add", candidate, kept)));
}

static Node *lstm_gate(Translation *t, const Direction *d, Node *sums, int gate, Node *cell)
{
    Node *sum = part(t, d->layer, sums, gate);
    if (d->peepholes)
        sum = APPLY(t, "add", sum, APPLY(t, "multiply", cell, part(t, d->layer, d->peepholes, gate)));
    return activate(t, d, 0, sum);
}

static NodeList step_lstm(Translation *t, const Direction *d, Node *input, NodeList states)
{
    enum { INPUT, OUTPUT, FORGET, CANDIDATE };
    Node *sums = APPLY(t, "add", input, onnx_dense(t, states.at[0], d->weight));
    Node *cell = states.at[1];
    Node *admits = lstm_gate(t, d, sums, INPUT, cell);
    Node *keeps = d->layer->couples_gates ? APPLY(t, "subtract", onnx_number(t, cell, 1), admits)
                                          : lstm_gate(t, d, sums, FORGET, cell);
    Node *admitted = APPLY(t, "multiply", admits, activate(t, d, 1, part(t, d->layer, sums, CANDIDATE)));
    cell = APPLY(t, "add", APPLY(t, "multiply", keeps, cell), admitted);
    Node *shown = onnx_activate(t, &d->activations[2], cell);
    Node *hidden = APPLY(t, "multiply", lstm_gate(t, d, sums, OUTPUT, cell), shown);
    return nodes_join(t->cx, NO_NODES, NODES(hidden, cell));
}

static const CellKind cells[] = {
    [CELL_TANH] = {"tanh", 1, 1, {"Tanh"}, step_simple},
    [CELL_LSTM] = {"lstm", 4, 2, {"Sigmoid", "Tanh", "Tanh"}, step_lstm},
    [CELL_GRU] = {"gru", 3, 1, {"Sigmoid", "Tanh"}, step_gru},
    [CELL_GRU_LINEAR_BEFORE_RESET] = {"gru_linear_before_reset", 3, 1, {"Sigmoid", "Tanh"}, step_gru},
};

/* Beyond the end of a sequence its states stand still and its output is zero. */
static Turn take_step(Translation *t, const Iteration *iteration, Node *number, NodeList states)
{
    const Direction *d = iteration->state;
    Node *last = onnx_size(t, index_add_int(t->cx, size_of(d->inputs, 0), -1));
    Node *time = d->is_reversed ? APPLY(t, "subtract", last, number) : number;
    Turn turn = {.carried = d->layer->cell->step(t, d, onnx_pick(t, d->inputs, 0, time), states)};
    Node *output = turn.carried.at[0];
    if (d->layer->lengths) {
        Node *is_live = APPLY(t, "less", time, d->layer->lengths);
        output = APPLY(t, "where", is_live, output, onnx_number(t, output, 0));
        for (int i = 0; i < states.count; i++)
            turn.carried.at[i] = APPLY(t, "where", is_live, turn.carried.at[i], states.at[i]);
    }
    list_push(t->cx, &turn.items, output);
    return turn;
}

/* Each way of running a direction gives the last states, and then the hidden state after every step. */

static NodeList run_as_loop(Translation *t, const Direction *d)
{
    Iteration iteration = {.limit = onnx_size(t, size_of(d->inputs, 0)),
                           .initial = d->initial,
                           .take_turn = take_step,
                           .state = d};
    NodeList results = onnx_iterate(t, &iteration);
    if (d->is_reversed)
        results.at[results.count - 1] = onnx_reverse(t, results.at[results.count - 1], 0);
    return results;
}

static NodeList run_one_step(Translation *t, const Direction *d)
{
    NodeList results = d->layer->cell->step(t, d, entry(t, d->inputs, 0, index_int(t->cx, 0)), d->initial);
    list_push(t->cx, &results, onnx_unsqueeze(t, results.at[0], 0));
    return results;
}

static NodeList run_as_routine(Translation *t, const Direction *d)
{
    Context *cx = t->cx;
    NodeList operands = NODES(d->inputs, d->weight, onnx_concatenate(t, d->initial, 1), d->reset_bias);
    operands.count -= !d->reset_bias;
    Node *history =
        node_call(t->b, "ingot.recurrent", operands,
                  ATTRS(attr_of_text("cell", d->layer->cell->name), attr_of_int("reversed", d->is_reversed)));
    const Index *last = d->is_reversed ? index_int(cx, 0) : index_add_int(cx, size_of(history, 0), -1);
    NodeList results = {0};
    for (int i = 0; i < d->initial.count; i++)
        list_push(cx, &results, part(t, d->layer, entry(t, history, 0, last), i));
    list_push(cx, &results, part(t, d->layer, history, 0));
    return results;
}

static NodeList run_direction(Translation *t, const Direction *d)
{
    const Layer *layer = d->layer;
    const Index *steps = size_of(d->inputs, 0);
    if (layer->lengths || index_is(steps, 0))
        return run_as_loop(t, d);
    if (index_is(steps, 1))
        return run_one_step(t, d);
    bool is_usual = !layer->clips && !layer->couples_gates && !layer->has_own_activations && !d->peepholes;
    return is_usual ? run_as_routine(t, d) : run_as_loop(t, d);
}

/* One direction's share of an input, which must have this shape. NULL if the input is left out. */
static Node *share(Translation *t, const Layer *layer, int input, int direction, Shape shape)
{
    if (!onnx_optional(t, input))
        return NULL;
    bool is_state = input >= INPUT_STATES && input < INPUT_PEEPHOLES;
    int axis = is_state && layer->is_batch_first;
    shape = indices_insert(t->cx, shape, axis, index_int(t->cx, layer->directions));
    return entry(t, onnx_input_of_shape(t, input, shape), axis, index_int(t->cx, direction));
}

/* The two biases are added beforehand, except one that the reset gate multiplies. */
static void add_biases(Translation *t, Direction *d, Node *biases)
{
    const Layer *layer = d->layer;
    int gates = layer->cell->gates;
    Node *of_input = parts(t, layer, biases, 0, 0, gates);
    Node *sum = APPLY(t, "add", of_input, parts(t, layer, biases, 0, gates, 2 * gates));
    if (layer->cell == &cells[CELL_GRU_LINEAR_BEFORE_RESET]) {
        d->reset_bias = part(t, layer, biases, 2 * gates - 1);
        sum = onnx_concatenate(
            t, NODES(parts(t, layer, sum, 0, 0, gates - 1), part(t, layer, of_input, gates - 1)), 0);
    }
    d->inputs = APPLY(t, "add", d->inputs, sum);
}

static Direction read_direction(Translation *t, const Layer *layer, int i)
{
    enum { PEEPHOLE_COUNT = 3 };
    Context *cx = t->cx;
    const Index *columns = index_mul_int(cx, layer->width, layer->cell->gates);
    Direction d = {
        .layer = layer, .activations = layer->activations[i], .is_reversed = i || layer->is_reversed};
    d.inputs = onnx_dense(t, layer->x, share(t, layer, INPUT_W, i, INDICES(columns, size_of(layer->x, 2))));
    d.weight = share(t, layer, INPUT_R, i, INDICES(columns, layer->width));
    d.peepholes =
        share(t, layer, INPUT_PEEPHOLES, i, INDICES(index_mul_int(cx, layer->width, PEEPHOLE_COUNT)));
    Node *biases = share(t, layer, INPUT_B, i, INDICES(index_mul_int(cx, columns, 2)));
    if (biases)
        add_biases(t, &d, biases);
    Shape state = INDICES(size_of(layer->x, 1), layer->width);
    for (int k = 0; k < layer->cell->states; k++) {
        Node *given = share(t, layer, INPUT_STATES + k, i, state);
        list_push(cx, &d.initial, given ? given : onnx_full(t, state, onnx_number(t, layer->x, 0)));
    }
    return d;
}

/* The lists of alphas and betas hold values only for the functions that take them. */
static void read_activations(Translation *t, Layer *layer)
{
    const OnnxAttribute *names = onnx_attribute(t, "activations", ONNX_STRINGS);
    const OnnxAttribute *lists[] = {onnx_attribute(t, "activation_alpha", ONNX_FLOATS),
                                    onnx_attribute(t, "activation_beta", ONNX_FLOATS)};
    size_t next_name = 0;
    size_t next[COUNT_OF(lists)] = {0};
    for (int d = 0; d < layer->directions; d++) {
        for (int i = 0; layer->cell->activations[i]; i++) {
            const char *usual = layer->cell->activations[i];
            if (names && next_name == names->fields->n_strings)
                fail(t->cx, "it names too few activations");
            Activation a =
                onnx_activation(t, names ? wire_text(t->cx, names->fields->strings[next_name++]) : usual);
            for (int k = 0; k < a.parameter_count && k < COUNT_OF(lists); k++) {
                if (!lists[k] || next[k] == lists[k]->fields->n_floats)
                    break;
                a.parameters[a.given++] = lists[k]->fields->floats[next[k]++];
            }
            layer->has_own_activations |= strcmp(a.name, usual) != 0;
            layer->activations[d][i] = a;
        }
    }
}

static Node *read_lengths(Translation *t, const Node *x)
{
    if (!onnx_optional(t, INPUT_LENGTHS))
        return NULL;
    Node *lengths = onnx_input_of_shape(t, INPUT_LENGTHS, INDICES(size_of(x, 1)));
    IndexList known = {0};
    bool are_full = onnx_known_sizes(t, lengths, &known);
    for (int i = 0; are_full && i < known.count; i++)
        are_full = known.at[i] == size_of(x, 0);
    return are_full ? NULL : onnx_unsqueeze(t, onnx_cast(t, lengths, DTYPE_INT64), 1);
}

static Layer read_layer(Translation *t)
{
    enum { FORWARD, REVERSE, BIDIRECTIONAL };
    int direction = onnx_choice(t, "direction", CHOICES("forward", "reverse", "bidirectional"));
    bool is_linear = onnx_flag(t, "linear_before_reset", false);
    Layer layer = {.cell = &cells[is_linear ? CELL_GRU_LINEAR_BEFORE_RESET : t->row->variant],
                   .directions = direction == BIDIRECTIONAL ? 2 : 1,
                   .is_reversed = direction == REVERSE,
                   .is_batch_first = onnx_flag(t, "layout", false),
                   .couples_gates = onnx_flag(t, "input_forget", false),
                   .clips = onnx_has(t, "clip"),
                   .clip = onnx_float(t, "clip", 0)};
    layer.x = onnx_move_axis(t, onnx_input_of_rank(t, INPUT_X, 3), layer.is_batch_first, 0);
    layer.width = onnx_has(t, "hidden_size") ? index_int(t->cx, onnx_positive_int(t, "hidden_size"))
                                             : size_of(onnx_input_of_rank(t, INPUT_R, 3), 2);
    layer.lengths = read_lengths(t, layer.x);
    read_activations(t, &layer);
    return layer;
}

/* Result i of every direction, along a new axis. */
static Node *stack_directions(Translation *t, const Layer *layer, const NodeList *results, int i, int axis)
{
    NodeList pieces = {0};
    for (int d = 0; d < layer->directions; d++)
        list_push(t->cx, &pieces, onnx_unsqueeze(t, results[d].at[i], axis));
    return onnx_concatenate(t, pieces, axis);
}

static Node *translate_recurrent(Translation *t)
{
    Layer layer = read_layer(t);
    NodeList results[DIRECTION_LIMIT];
    for (int i = 0; i < layer.directions; i++) {
        Direction direction = read_direction(t, &layer, i);
        results[i] = run_direction(t, &direction);
    }
    for (int i = 0; i < layer.cell->states; i++)
        if (onnx_wants(t, 1 + i))
            onnx_output(t, 1 + i, stack_directions(t, &layer, results, i, layer.is_batch_first));
    /* Models go on to put the directions beside the units, so that the two transpositions cancel. */
    Node *y = stack_directions(t, &layer, results, layer.cell->states, 2);
    return layer.is_batch_first ? onnx_move_axis(t, y, 1, 0) : onnx_move_axis(t, y, 2, 1);
}

/* clang-format off */
#define RECURRENT(name, cell, input_limit, state_count, own_attributes) \
    {name, 1, {3, input_limit}, translate_recurrent, \
     "activation_alpha activation_beta activations clip direction hidden_size layout" own_attributes, \
     .inert = "output_sequence", .optional_outputs = (state_count), .flags = ROW_ON_FLOATS, .variant = (cell)}

const OnnxRow onnx_recurrent_rows[] = {
    RECURRENT("GRU", CELL_GRU, 6, 1, " linear_before_reset"),
    RECURRENT("LSTM", CELL_LSTM, 8, 2, " input_forget"),
    RECURRENT("RNN", CELL_TANH, 6, 1, ""),
    {0},
};
/* clang-format on */
