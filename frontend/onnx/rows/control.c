/* Rows for If, Loop and Scan. */
#include "frontend/onnx/container.h"
#include "frontend/onnx/emit.h"
#include "frontend/onnx/importer.h"
#include "frontend/onnx/loop.h"

static Node *scalar_operand(Translation *t, Node *value, DType dtype, const char *what)
{
    if (value && (value->type->kind != TYPE_TENSOR || dtype_of(value) != dtype))
        fail(t->cx, "%s must be of type %s", what, dtypes[dtype].name);
    return value ? onnx_only_element(t, value) : NULL;
}

/* Makes these the node's outputs, and returns the first. */
static Node *give(Translation *t, NodeList values)
{
    for (int i = 0; i < values.count; i++)
        onnx_output(t, i, values.at[i]);
    return t->outputs.at[0];
}

typedef struct Branch {
    Translation *t;
    const OnnxGraph *graph;
} Branch;

static Outcome *import_branch(const Outcome *path, void *state)
{
    const Branch *branch = state;
    return import_subgraph(branch->t, branch->graph, path->builder, NO_NODES);
}

static Node *translate_if(Translation *t)
{
    const OnnxGraph *branches[] = {onnx_graph(t, "then_branch"), onnx_graph(t, "else_branch")};
    Node *condition = scalar_operand(t, onnx_input(t, 0), DTYPE_BOOL, "the condition");
    if (onnx_fold(t, condition)) {
        t->outcome =
            import_subgraph(t, branches[!onnx_fixed_int(t, condition, "the condition")], *t->b, NO_NODES);
        return NULL;
    }
    t->outcome = outcome_create(*t->b, NO_NODES);
    t->outcome->condition = condition;
    for (int i = 0; i < COUNT_OF(branches); i++) {
        t->outcome->sides[i] = outcome_create(builder_nested(t->b), NO_NODES);
        outcome_attempt(t->importer, t->outcome->sides[i], import_branch, &(Branch){t, branches[i]});
    }
    outcome_settle(t->outcome, JOIN_IF_LENGTHS_AGREE);
    return NULL;
}

/* The results of a body from the first on: the carried values, then the items. */
static Turn turn_of_results(Translation *t, NodeList results, int first, int carried_count)
{
    if (results.count < first + carried_count)
        fail(t->cx, "its body has %d outputs, but needs at least %d", results.count, first + carried_count);
    Turn turn = {.carried = nodes_range(t->cx, results, first, first + carried_count),
                 .items = nodes_range(t->cx, results, first + carried_count, results.count)};
    for (int i = 0; i < turn.items.count; i++)
        if (turn.items.at[i]->type->kind != TYPE_TENSOR)
            fail(t->cx, "scan output %d is not a tensor", i);
    return turn;
}

/* The body's condition counts even if the node has none among its inputs, as in ONNX Runtime. */
static Turn take_loop_turn(Translation *t, const Iteration *iteration, Node *number, NodeList carried)
{
    NodeList arguments = nodes_join(t->cx, NODES(number, node_number(t->b, DTYPE_BOOL, 1)), carried);
    NodeList results = onnx_run_body(t, iteration->state, arguments);
    Turn turn = turn_of_results(t, results, 1, carried.count);
    turn.goes_on = scalar_operand(t, results.at[0], DTYPE_BOOL, "the body's condition");
    return turn;
}

static NodeList inputs_from(Translation *t, int first)
{
    NodeList inputs = {0};
    for (int i = first; i < t->inputs.count; i++)
        list_push(t->cx, &inputs, onnx_input(t, i));
    return inputs;
}

static Node *translate_loop(Translation *t)
{
    Iteration iteration = {.limit = scalar_operand(t, onnx_optional(t, 0), DTYPE_INT64, "the trip count"),
                           .starts = scalar_operand(t, onnx_optional(t, 1), DTYPE_BOOL, "the condition"),
                           .initial = inputs_from(t, 2),
                           .take_turn = take_loop_turn,
                           .state = onnx_graph(t, "body")};
    return give(t, onnx_iterate(t, &iteration));
}

/* The tensors that a scan reads, each with its scanned axis first and in the order of the turns. */
typedef struct Scan {
    const OnnxGraph *body;
    IntList directions;
    NodeList sources;
} Scan;

static NodeList pick_each(Translation *t, NodeList sources, Node *number)
{
    NodeList picked = {0};
    for (int i = 0; i < sources.count; i++)
        list_push(t->cx, &picked, onnx_pick(t, sources.at[i], 0, number));
    return picked;
}

/* Their common size along the first axis. */
static Node *leading_size(Translation *t, NodeList sources)
{
    for (int i = 0; i < sources.count; i++) {
        onnx_wrap_axis(t, 0, rank_of(sources.at[i]));
        onnx_require_same(t, size_of(sources.at[0], 0), size_of(sources.at[i], 0),
                          "the lengths of the scanned inputs");
    }
    return onnx_size(t, size_of(sources.at[0], 0));
}

static Turn take_scan_turn(Translation *t, const Iteration *iteration, Node *number, NodeList carried)
{
    const Scan *scan = iteration->state;
    NodeList arguments = nodes_join(t->cx, carried, pick_each(t, scan->sources, number));
    return turn_of_results(t, onnx_run_body(t, scan->body, arguments), 0, carried.count);
}

/* The inputs are the states and then the sources, which are scanned along their first axis. */
static NodeList run_scan(Translation *t, Scan scan, NodeList inputs)
{
    int state_count = inputs.count - scan.directions.count;
    scan.sources = nodes_range(t->cx, inputs, state_count, inputs.count);
    Iteration iteration = {.limit = leading_size(t, scan.sources),
                           .initial = nodes_range(t->cx, inputs, 0, state_count),
                           .take_turn = take_scan_turn,
                           .state = &scan};
    for (int i = 0; i < scan.sources.count; i++)
        if (scan.directions.at[i])
            scan.sources.at[i] = onnx_reverse(t, scan.sources.at[i], 0);
    return onnx_iterate(t, &iteration);
}

static Scan read_scan(Translation *t, const char *directions, int input_count)
{
    int64_t count = onnx_required_int(t, "num_scan_inputs");
    if (count < 1 || count > input_count)
        fail(t->cx, "num_scan_inputs must be from 1 to %d", input_count);
    return (Scan){.body = onnx_graph(t, "body"), .directions = onnx_ints_or(t, directions, (int)count, 0)};
}

static Node *translate_scan(Translation *t)
{
    NodeList inputs = inputs_from(t, 0);
    Scan scan = read_scan(t, "scan_input_directions", inputs.count);
    int state_count = inputs.count - scan.directions.count;
    IntList axes = onnx_ints_or(t, "scan_input_axes", scan.directions.count, 0);
    for (int i = 0; i < axes.count; i++) {
        Node *source = inputs.at[state_count + i];
        inputs.at[state_count + i] =
            onnx_move_axis(t, source, onnx_wrap_axis(t, axes.at[i], rank_of(source)), 0);
    }

    NodeList results = run_scan(t, scan, inputs);
    axes = onnx_ints_or(t, "scan_output_axes", results.count - state_count, 0);
    IntList directions = onnx_ints_or(t, "scan_output_directions", axes.count, 0);
    for (int i = 0; i < axes.count; i++) {
        Node *stack = results.at[state_count + i];
        stack = directions.at[i] ? onnx_reverse(t, stack, 0) : stack;
        results.at[state_count + i] =
            onnx_move_axis(t, stack, 0, onnx_wrap_axis(t, axes.at[i], rank_of(stack)));
    }
    return give(t, results);
}

static Turn scan_one_sample(Translation *t, const Iteration *iteration, Node *number, NodeList carried)
{
    const Scan *scan = iteration->state;
    return (Turn){.carried = carried, .items = run_scan(t, *scan, pick_each(t, scan->sources, number))};
}

/* In opset 8 everything has a batch axis in front, and each sample is scanned on its own. */
static Node *translate_batched_scan(Translation *t)
{
    if (onnx_optional(t, 0))
        onnx_refuse(t, "sequence_lens is not supported");
    Scan scan = read_scan(t, "directions", t->inputs.count - 1);
    scan.sources = inputs_from(t, 1);
    Iteration iteration = {
        .limit = leading_size(t, scan.sources), .take_turn = scan_one_sample, .state = &scan};
    return give(t, onnx_iterate(t, &iteration));
}

/* clang-format off */
const OnnxRow onnx_control_rows[] = {
    {"If", 1, {1, 1}, translate_if, "then_branch else_branch", .optional_outputs = MANY},
    {"Loop", 1, {0, MANY}, translate_loop, "body", .optional_outputs = MANY, .flags = ROW_TAKES_CONTAINERS},
    {"Scan", 8, {0, MANY}, translate_batched_scan, "body directions num_scan_inputs",
     .optional_outputs = MANY},
    {"Scan", 9, {1, MANY}, translate_scan,
     "body num_scan_inputs scan_input_axes scan_input_directions scan_output_axes scan_output_directions",
     .optional_outputs = MANY},
    {0},
};
/* clang-format on */
