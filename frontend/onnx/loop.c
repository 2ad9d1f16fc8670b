/* Building loops.
 *
 * The body is first translated for the shapes that the loop starts with. Each size that a turn changes then
 * becomes a variable, and the body is translated again, until nothing changes. A loop that changes a rank or
 * the length of a sequence has no such fixed point. It is unrolled if its turns can be counted when
 * compiling, and otherwise its sequences are stacked. */
#include "frontend/onnx/loop.h"

#include "frontend/onnx/container.h"
#include "frontend/onnx/emit.h"
#include "frontend/onnx/importer.h"

enum { UNROLL_LIMIT = SEQUENCE_LIMIT, LEAST_ROOM = 8 };

/* The graph's loop: number, goes_on and the carried values are parameters, and later the stacks. */
typedef struct Attempt {
    Builder body, turn_builder;
    int first_id; /* of what was made for it */
    Node *number, *goes_on;
    NodeList carried;
    Turn turn;
    bool is_fixed; /* whether a turn keeps the types of the carried values */
} Attempt;

NodeList onnx_run_body(Translation *t, const OnnxGraph *body, NodeList arguments)
{
    return outcome_values(t->importer, import_subgraph(t, body, *t->b, arguments), "the body");
}

static Translation building_in(const Translation *t, Builder *builder)
{
    Translation inner = *t;
    inner.b = builder;
    return inner;
}

/* The type of a value, with a new variable for each size that is marked NULL in the pattern. */
static const Type *instantiate(Context *cx, const Type *pattern)
{
    if (pattern->kind == TYPE_TUPLE) {
        TypeList fields = {0};
        for (int i = 0; i < pattern->fields.count; i++)
            list_push(cx, &fields, instantiate(cx, pattern->fields.at[i]));
        return type_tuple(cx, fields);
    }
    Shape shape = pattern->shape;
    for (int i = 0; i < shape.rank; i++)
        shape.at[i] = shape.at[i] ? shape.at[i] : index_size(cx, NULL);
    return type_tensor(cx, pattern->dtype, shape);
}

/* The pattern with a mark for each size that differs in the next value. The same pattern if there is none. */
static const Type *widen_pattern(Context *cx, const Type *pattern, const Type *next)
{
    Type wider = {.kind = pattern->kind, .dtype = pattern->dtype, .shape = pattern->shape};
    bool has_changed = false;
    for (int i = 0; i < pattern->fields.count; i++) {
        list_push(cx, &wider.fields, widen_pattern(cx, pattern->fields.at[i], next->fields.at[i]));
        has_changed |= wider.fields.at[i] != pattern->fields.at[i];
    }
    for (int i = 0; i < wider.shape.rank; i++) {
        if (wider.shape.at[i] && wider.shape.at[i] != next->shape.at[i]) {
            wider.shape.at[i] = NULL;
            has_changed = true;
        }
    }
    return has_changed ? arena_copy(cx, &wider, sizeof wider) : pattern;
}

static Attempt *attempt_loop(Translation *t, const Iteration *iteration, TypeList patterns)
{
    Context *cx = t->cx;
    Attempt *a = NEW(cx, Attempt);
    a->first_id = cx->next_id + 1;
    a->body = builder_nested(t->b);
    a->turn_builder = builder_nested(t->b);
    a->number = node_parameter(&a->body, "turn", type_tensor(cx, DTYPE_INT64, (Shape){0}));
    a->goes_on = node_parameter(&a->body, "goes_on", type_tensor(cx, DTYPE_BOOL, (Shape){0}));
    for (int i = 0; i < patterns.count; i++)
        list_push(cx, &a->carried, node_parameter(&a->body, NULL, instantiate(cx, patterns.at[i])));
    Translation inner = building_in(t, &a->turn_builder);
    a->turn = iteration->take_turn(&inner, iteration, a->number, a->carried);
    return a;
}

/* Where the types have no fixed point, the attempt that shows it. */
static Attempt *find_fixed_point(Translation *t, const Iteration *iteration)
{
    TypeList patterns = {0};
    for (int i = 0; i < iteration->initial.count; i++)
        list_push(t->cx, &patterns, iteration->initial.at[i]->type);
    for (;;) {
        Attempt *a = attempt_loop(t, iteration, patterns);
        bool has_changed = false;
        for (int i = 0; i < patterns.count; i++) {
            const Type *next = a->turn.carried.at[i]->type;
            if (!types_are_alike(patterns.at[i], next))
                return a;
            const Type *wider = widen_pattern(t->cx, patterns.at[i], next);
            has_changed |= wider != patterns.at[i];
            patterns.at[i] = wider;
        }
        a->is_fixed = !has_changed;
        if (a->is_fixed)
            return a;
    }
}

static bool always_holds(const Node *condition)
{
    return !condition || (condition->type->known && scalar_is(condition->type->known[0], 1));
}

/* Whether the limit alone decides the number of turns. */
static bool is_counted(const Iteration *iteration, const Attempt *a)
{
    return iteration->limit && always_holds(iteration->starts) && always_holds(a->turn.goes_on);
}

static bool varies_by_turn(Context *cx, const Attempt *a, const Index *size)
{
    const Variables *variables = variables_underlying(cx, size->variables);
    for (int i = 0; i < variables->count; i++)
        if (variables->at[i]->id >= a->first_id)
            return true;
    return false;
}

/* A stack of items: what the loop starts with, its parameter, and its value after a turn. */
typedef struct Stack {
    Node *initial, *current, *next;
} Stack;

typedef LIST(Stack) StackList;

/* Where the number of turns is known beforehand, each turn writes its place in a whole stack. */
static Stack stack_in_place(Translation *t, Attempt *a, Node *item, const Index *turns)
{
    Translation inner = building_in(t, &a->turn_builder);
    Shape shape = indices_insert(t->cx, item->type->shape, 0, turns);
    Stack stack = {.initial = onnx_full(t, shape, onnx_number(t, item, 0))};
    stack.current = node_parameter(&a->body, NULL, type_tensor(t->cx, dtype_of(item), shape));
    stack.next = APPLY(&inner, "scatter_nd", stack.current, onnx_flatten(&inner, a->number), item);
    return stack;
}

/* Where it is not, the stack has spare room, and its next value is left to end_turn. */
static Stack stack_with_room(Translation *t, Attempt *a, Node *item)
{
    Context *cx = t->cx;
    Shape shape = indices_insert(cx, item->type->shape, 0, index_int(cx, LEAST_ROOM));
    Stack stack = {.initial = onnx_full(t, shape, onnx_number(t, item, 0))};
    shape.at[0] = index_size(cx, NULL);
    stack.current = node_parameter(&a->body, NULL, type_tensor(cx, dtype_of(item), shape));
    return stack;
}

/* A stack whose items' sizes may vary is rebuilt in each turn. It starts empty, so the first item sets them.
 */
static Stack stack_by_growing(Translation *t, Attempt *a, Node *item)
{
    Context *cx = t->cx;
    Translation inner = building_in(t, &a->turn_builder);
    Shape empty = indices_insert(cx, item->type->shape, 0, index_int(cx, 0));
    Shape shape = empty;
    for (int i = 0; i < shape.rank; i++) {
        if (i == 0 || varies_by_turn(cx, a, shape.at[i])) {
            empty.at[i] = index_int(cx, 0);
            shape.at[i] = index_size(cx, NULL);
        }
    }
    Stack stack = {.initial = onnx_full(t, empty, onnx_number(t, item, 0))};
    stack.current = node_parameter(&a->body, NULL, type_tensor(cx, dtype_of(item), shape));
    stack.next = onnx_push(&inner, stack.current, item);
    return stack;
}

static Stack build_stack(Translation *t, const Iteration *iteration, Attempt *a, Node *item)
{
    Context *cx = t->cx;
    for (int i = 0; i < rank_of(item); i++)
        if (varies_by_turn(cx, a, size_of(item, i)))
            return stack_by_growing(t, a, item);
    if (!is_counted(iteration, a))
        return stack_with_room(t, a, item);
    Node *turns = onnx_with(t, "maximum", iteration->limit, 0);
    return stack_in_place(t, a, item, onnx_as_sizes(t, turns, "the number of turns").at[0]);
}

static Node *filled_part(Translation *t, const Attempt *a, Node *stack)
{
    const Index *turns = onnx_as_sizes(t, a->number, "the number of turns").at[0];
    return onnx_slice(t, stack, 0, index_int(t->cx, 0), turns);
}

static Block *go_on(Translation *t, const Attempt *a, NodeList next, StackList stacks, bool doubles)
{
    next = nodes_range(t->cx, next, 0, next.count);
    for (int i = 0; i < stacks.count; i++) {
        Stack stack = stacks.at[i];
        if (!stack.next) {
            Node *room =
                doubles ? onnx_concatenate(t, NODES(stack.current, stack.current), 0) : stack.current;
            stack.next = APPLY(t, "scatter_nd", room, onnx_flatten(t, a->number), a->turn.items.at[i]);
        }
        list_push(t->cx, &next, stack.next);
    }
    t->b->block->result = node_continue(t->b, a->body.block, next);
    return t->b->block;
}

/* The stacks with spare room fill up together, and then double. Each branch goes on by itself, since the
 * value of an if would be a copy. */
static void end_turn(Translation *t, const Attempt *a, NodeList next, StackList stacks)
{
    const Index *room = NULL;
    for (int i = 0; i < stacks.count; i++)
        room = stacks.at[i].next ? room : size_of(stacks.at[i].current, 0);
    if (!room) {
        go_on(t, a, next, stacks, false);
        return;
    }
    Node *fits = APPLY(t, "less", a->number, onnx_size(t, room));
    Block *branches[2];
    for (int doubles = 0; doubles < 2; doubles++) {
        Builder builder = builder_nested(t->b);
        Translation branch = building_in(t, &builder);
        branches[doubles] = go_on(&branch, a, next, stacks, doubles);
    }
    t->b->block->result = node_if(t->b, fits, branches[0], branches[1]);
}

static Node *or_true(Builder *b, Node *condition)
{
    return condition ? condition : node_number(b, DTYPE_BOOL, 1);
}

static NodeList build_loop(Translation *t, const Iteration *iteration, Attempt *a)
{
    Context *cx = t->cx;
    Translation head = building_in(t, &a->body);
    Translation turn = building_in(t, &a->turn_builder);
    NodeList initial = nodes_join(
        cx, NODES(node_number(t->b, DTYPE_INT64, 0), or_true(t->b, iteration->starts)), iteration->initial);
    NodeList next = nodes_join(
        cx, NODES(onnx_with(&turn, "add", a->number, 1), or_true(turn.b, a->turn.goes_on)), a->turn.carried);
    Builder finish = builder_nested(t->b);
    Translation end = building_in(t, &finish);
    NodeList results = a->carried;
    StackList stacks = {0};
    for (int i = 0; i < a->turn.items.count; i++) {
        Stack stack = build_stack(t, iteration, a, a->turn.items.at[i]);
        list_push(cx, &initial, stack.initial);
        list_push(cx, &results, stack.next ? stack.current : filled_part(&end, a, stack.current));
        list_push(cx, &stacks, stack);
    }
    end_turn(&turn, a, next, stacks);

    finish.block->result = node_tuple(&finish, results);
    Node *runs = a->goes_on;
    if (iteration->limit)
        runs = APPLY(&head, "logical_and", runs, APPLY(&head, "less", a->number, iteration->limit));
    a->body.block->result = node_if(&a->body, runs, turn.b->block, finish.block);

    Node *loop = node_loop(t->b, a->body.block, initial);
    for (int i = 0; i < results.count; i++)
        results.at[i] = node_field(t->b, loop, i);
    return results;
}

static NodeList unroll(Translation *t, const Iteration *iteration)
{
    Context *cx = t->cx;
    const char *what = "the number of turns of a loop that changes a rank or the length of a sequence";
    int64_t limit = iteration->limit ? onnx_fixed_int(t, iteration->limit, what) : INT64_MAX;
    Turn turn = {.goes_on = iteration->starts, .carried = iteration->initial};
    LIST(NodeList) items = {0};
    while (items.count < limit && (!turn.goes_on || onnx_fixed_int(t, turn.goes_on, what))) {
        if (items.count == UNROLL_LIMIT)
            onnx_refuse(t, "%s is over the limit of %d", what, UNROLL_LIMIT);
        turn = iteration->take_turn(t, iteration, onnx_size(t, index_int(cx, items.count)), turn.carried);
        list_push(cx, &items, turn.items);
    }
    NodeList results = nodes_range(cx, turn.carried, 0, turn.carried.count);
    for (int i = 0; i < turn.items.count; i++) {
        NodeList parts = {0};
        for (int j = 0; j < items.count; j++)
            list_push(cx, &parts, items.at[j].at[i]);
        list_push(cx, &results, onnx_stack(t, parts, 0));
    }
    return results;
}

/* A sequence that a turn makes longer or shorter, as a stack. Any other value as it is. */
static Node *stack_if_resized(Translation *t, Node *initial, const Node *next)
{
    Context *cx = t->cx;
    if (!is_sequence(initial) || is_stacked_sequence(initial) || !is_sequence(next) ||
        types_are_alike(initial->type, next->type))
        return initial;
    NodeList items = onnx_sequence_items(t, initial);
    if (items.count)
        return onnx_stacked_sequence(t, onnx_stack(t, items, 0));
    const Type *item = type_tensors(cx, next->type).at[0];
    Shape empty = is_stacked_sequence(next) ? indices_remove(item->shape, 0) : item->shape;
    empty = indices_insert(cx, empty, 0, index_int(cx, 0));
    for (int i = 0; i < empty.rank; i++)
        empty.at[i] = index_is_constant(empty.at[i]) ? empty.at[i] : index_int(cx, 0);
    return onnx_stacked_sequence(t, onnx_full(t, empty, node_number(t->b, item->dtype, 0)));
}

NodeList onnx_iterate(Translation *t, const Iteration *iteration)
{
    Attempt *a = find_fixed_point(t, iteration);
    if (a->is_fixed)
        return build_loop(t, iteration, a);
    if (is_counted(iteration, a) && onnx_can_fix(t, iteration->limit))
        return unroll(t, iteration);

    Iteration stacked = *iteration;
    stacked.initial = NO_NODES;
    for (int i = 0; i < iteration->initial.count; i++)
        list_push(t->cx, &stacked.initial,
                  stack_if_resized(t, iteration->initial.at[i], a->turn.carried.at[i]));
    a = find_fixed_point(t, &stacked);
    return a->is_fixed ? build_loop(t, &stacked, a) : unroll(t, iteration);
}
