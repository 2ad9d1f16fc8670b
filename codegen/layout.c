/* No operator knows about layouts. Each result takes the order of the tensor that it mostly comes from, found
 * by following its subscripts back through the stages. */
#include "codegen/layout.h"

#include "ir/instance.h"
#include "ir/rewrite.h"
#include "ir/routine.h"
#include "ir/substitute.h"

typedef struct Order {
    int rank;
    int64_t axes[RANK_LIMIT]; /* outermost in memory first */
} Order;

typedef struct Layouts {
    Context *cx;
    Map pinned; /* the values that something other than a kernel uses */
    Map led;    /* the values that took their order from a leader, even if it is the logical one */
    Map orders; /* of the values that are no longer in their logical order */
} Layouts;

static void pin_values(Layouts *l, const Block *block)
{
    map_put(l->cx, &l->pinned, block->result, block);
    for (int i = 0; i < block->nodes.count; i++) {
        const Node *node = block->nodes.at[i];
        bool is_kernel = node->kind == NODE_PRIMITIVE && !node->blocks[0]->reshape_only;
        for (int j = 0; j < node->inputs.count && node->kind != NODE_FIELD; j++)
            if (!is_kernel || node->inputs.at[j]->type->kind != TYPE_TENSOR)
                map_put(l->cx, &l->pinned, node->inputs.at[j], block);
        for (int j = 0; (node->kind == NODE_IF || node->kind == NODE_LOOP) && j < COUNT_OF(node->blocks) &&
                        node->blocks[j];
             j++)
            pin_values(l, node->blocks[j]);
    }
}

/* A pinned field pins its whole tuple. */
static void pin_tuples(Layouts *l, const Block *block)
{
    for (int i = block->nodes.count - 1; i >= 0; i--) {
        const Node *node = block->nodes.at[i];
        if (node->kind == NODE_FIELD && map_get(&l->pinned, node))
            map_put(l->cx, &l->pinned, node->inputs.at[0], block);
        for (int j = 0; (node->kind == NODE_IF || node->kind == NODE_LOOP) && j < COUNT_OF(node->blocks) &&
                        node->blocks[j];
             j++)
            pin_tuples(l, node->blocks[j]);
    }
}

static Node *transpose(Builder *b, Node *value, const Order *order)
{
    return node_call(b, "transpose", NODES(value),
                     ATTRS(attr_of_ints(b->cx, "axes", order->axes, order->rank)));
}

static Order inverse(const Order *order)
{
    Order back = {order->rank};
    for (int i = 0; i < order->rank; i++)
        back.axes[order->axes[i]] = i;
    return back;
}

/* A copy of the call's function that takes its arguments as they now lie. */
static Block *reorder_parameters(const Layouts *l, const Node *call)
{
    const Block *function = call->blocks[0];
    Builder b = {l->cx, NEW(l->cx, Block), call->origin};
    Map copies = {0};
    for (int i = 0; i < function->parameters.count; i++) {
        const Node *old = function->parameters.at[i];
        const Order *order = map_get(&l->orders, call->inputs.at[i]);
        Node *parameter = node_parameter(&b, old->name, order ? call->inputs.at[i]->type : old->type);
        Order back = order ? inverse(order) : (Order){0};
        map_put(l->cx, &copies, old, order ? transpose(&b, parameter, &back) : parameter);
    }
    for (int i = 0; i < function->nodes.count; i++) {
        const Node *old = function->nodes.at[i];
        NodeList inputs = {0};
        for (int j = 0; j < old->inputs.count; j++)
            list_push(l->cx, &inputs, map_get(&copies, old->inputs.at[j]));
        map_put(l->cx, &copies, old, node_copy(&b, old, inputs));
    }
    b.block->result = map_get(&copies, function->result);
    return b.block;
}

static bool is_routine(const Stage *stage, RoutineKind kind)
{
    return stage->routine && stage->routine->kind == kind;
}

/* The stages whose order is worth keeping: convolutions, attention, inputs that come from those, and the maps
 * of those.
 */
static Map find_leaders(const Layouts *l, const Node *call, const Instance *instance)
{
    Context *cx = l->cx;
    Map leaders = {0};
    for (int i = 0, first = 0; i < call->inputs.count;
         first += type_tensors(cx, call->inputs.at[i++]->type).count)
        if (map_get(&l->led, call->inputs.at[i]))
            map_put(cx, &leaders, instance->inputs.at[first], call);
    StageList stages = stages_in_order(cx, instance->outputs);
    for (int i = 0; i < stages.count; i++) {
        bool leads =
            is_routine(stages.at[i], ROUTINE_CONVOLUTION) || is_routine(stages.at[i], ROUTINE_ATTENTION);
        StageList reads = stages.at[i]->kind == STAGE_MAP && !stages.at[i]->routine
                              ? stage_reads(cx, stages.at[i])
                              : (StageList){0};
        for (int j = 0; j < reads.count; j++)
            leads |= map_get(&leaders, reads.at[j]) != NULL;
        if (leads)
            map_put(cx, &leaders, stages.at[i], call);
    }
    return leaders;
}

/* Of the loads from leaders in a map's value, the one that the most axes move. */
static const Scalar *main_load(Context *cx, const Scalar *value, const Map *leaders)
{
    Map seen = {0};
    ScalarList scalars = {0};
    scalar_collect(cx, value, &seen, &scalars);
    const Scalar *best = NULL;
    for (int i = 0; i < scalars.count; i++)
        if (scalars.at[i]->kind == SCALAR_LOAD && map_get(leaders, scalars.at[i]->stage) &&
            (!best || scalars.at[i]->variables->count > best->variables->count))
            best = scalars.at[i];
    return best;
}

/* Follows a position in a leader back to the tensor whose order it should take. Returns whether there is one.
 */
static bool trace_back(Context *cx, const Stage *stage, const Map *leaders, Indices *position)
{
    while (stage->kind == STAGE_MAP && !stage->routine) {
        const Scalar *load = main_load(cx, stage_value_at(cx, stage, *position), leaders);
        if (!load)
            return false;
        stage = load->stage;
        *position = *load->position;
    }
    /* The product after attention takes the heads side by side. */
    if (is_routine(stage, ROUTINE_ATTENTION))
        *position = INDICES(position->at[0], position->at[2], position->at[1], position->at[3]);
    return true;
}

/* NULL for the logical order. */
static const Order *natural_order(Context *cx, const Stage *output, const Map *leaders)
{
    Indices axes = shape_axes(cx, output->shape);
    Indices position = axes;
    if (!trace_back(cx, output, leaders, &position))
        return NULL;

    /* An axis goes where the innermost subscript that it moves is. One that moves none follows its neighbour.
     */
    int depths[RANK_LIMIT] = {0};
    Order order = {axes.rank};
    bool moves = false;
    for (int i = 0; i < axes.rank; i++) {
        depths[i] = i ? depths[i - 1] : 0;
        for (int j = 0; j < position.rank; j++)
            depths[i] = variables_have(position.at[j]->variables, axes.at[i]) ? j : depths[i];
        int place = i;
        for (; place > 0 && depths[order.axes[place - 1]] > depths[i]; place--) {
            order.axes[place] = order.axes[place - 1];
            moves |= !index_is_constant(axes.at[i]) && !index_is_constant(axes.at[order.axes[place]]);
        }
        order.axes[place] = i;
    }
    return moves ? arena_copy(cx, &order, sizeof order) : NULL;
}

static void reorder_results(Layouts *l, Node *call)
{
    Context *cx = l->cx;
    Block *function = call->blocks[0];
    Instance instance = instance_of_function(cx, function, instance_inputs(cx, function->parameters));
    Map leaders = find_leaders(l, call, &instance);
    const Order **orders = NEW_ARRAY(cx, const Order *, instance.outputs.count);
    bool changes = false;
    for (int i = 0; i < instance.outputs.count; i++) {
        orders[i] = map_get(&leaders, instance.outputs.at[i])
                        ? natural_order(cx, instance.outputs.at[i], &leaders)
                        : NULL;
        changes |= orders[i] != NULL;
        if (map_get(&leaders, instance.outputs.at[i]))
            map_put(cx, &l->led, call, call);
    }
    if (!changes)
        return;

    Builder b = {cx, function, call->origin};
    Node *result = function->result;
    NodeList fields = {0};
    for (int i = 0; i < result->type->fields.count; i++) {
        Node *field = result->kind == NODE_TUPLE ? result->inputs.at[i] : node_field(&b, result, i);
        list_push(cx, &fields, orders[i] ? transpose(&b, field, orders[i]) : field);
    }
    function->result = fields.count ? node_tuple(&b, fields) : transpose(&b, result, orders[0]);
    call->type = function->result->type;
    map_put(cx, &l->orders, call, fields.count ? (const void *)orders : orders[0]);
}

static bool has_anchor(const Block *function)
{
    for (int i = 0; i < function->nodes.count; i++)
        if (function->nodes.at[i]->kind == NODE_CALL && function->nodes.at[i]->op->pattern == PATTERN_ANCHOR)
            return true;
    return false;
}

static Node *choose_layout(Builder *b, Node *node, void *state)
{
    Layouts *l = state;
    if (node->kind == NODE_FIELD && map_get(&l->led, node->inputs.at[0]))
        map_put(b->cx, &l->led, node, node);
    if (node->kind == NODE_FIELD && map_get(&l->orders, node->inputs.at[0])) {
        const Order *const *orders = map_get(&l->orders, node->inputs.at[0]);
        node->type = node->inputs.at[0]->type->fields.at[node->field];
        map_put(b->cx, &l->orders, node, orders[node->field]);
    }
    if (node->kind != NODE_PRIMITIVE)
        return NULL;
    bool reads_reordered = false;
    bool is_led = false;
    for (int i = 0; i < node->inputs.count; i++) {
        reads_reordered |= map_get(&l->orders, node->inputs.at[i]) != NULL;
        is_led |= map_get(&l->led, node->inputs.at[i]) != NULL;
    }
    if (reads_reordered)
        node->blocks[0] = reorder_parameters(l, node);
    bool is_free = !map_get(&l->pinned, node) && node->type->depth <= 1 && !node->introduced.count;
    if (is_free && !node->blocks[0]->reshape_only && (is_led || has_anchor(node->blocks[0])))
        reorder_results(l, node);
    return NULL;
}

void program_choose_layouts(Context *cx, Program *program)
{
    Layouts layouts = {cx};
    pin_values(&layouts, program->main);
    pin_tuples(&layouts, program->main);
    block_rewrite(cx, program->main, choose_layout, &layouts);
}
