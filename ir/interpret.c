/* Runs the nodes of a graph in order, and keeps the values of its size variables. */
#include "ir/interpreter.h"
#include "ir/support/writer.h"
#include "ir/text.h"

#include <string.h>

/* What is kept of a node or a function from one turn of a loop to the next. */
typedef struct State {
    TensorList value;
    Instance *instance;
    TypeList leaves;
    bool has_leaves;
} State;

static TensorList run_block(Interpreter *it, const Block *block);

static State *state_of(Interpreter *it, const void *subject)
{
    State *state = map_get(&it->states, subject);
    if (!state) {
        state = NEW(it->cx, State);
        map_put(it->cx, &it->states, subject, state);
    }
    return state;
}

static void collect_leaves(Context *cx, const Type *type, TypeList *leaves)
{
    if (type->kind == TYPE_TENSOR || type->kind == TYPE_STORAGE)
        list_push(cx, leaves, type);
    for (int i = 0; i < type->fields.count; i++)
        collect_leaves(cx, type->fields.at[i], leaves);
}

/* The type of each tensor in a value of this type. */
static TypeList leaves_of(Interpreter *it, const Type *type)
{
    State *state = state_of(it, type);
    if (!state->has_leaves)
        collect_leaves(it->cx, type, &state->leaves);
    state->has_leaves = true;
    return state->leaves;
}

TensorList interpreter_value(Interpreter *it, const Node *node)
{
    return state_of(it, node)->value;
}

static TensorList values_of(Interpreter *it, NodeList nodes)
{
    TensorList all = {0};
    for (int i = 0; i < nodes.count; i++) {
        TensorList value = interpreter_value(it, nodes.at[i]);
        for (int k = 0; k < value.count; k++)
            list_push(it->memory, &all, value.at[k]);
    }
    return all;
}

static Evaluator new_evaluator(const Interpreter *it)
{
    return (Evaluator){.cx = it->memory, .sizes = it->sizes.sizes};
}

static bool is_size_variable(const Index *size)
{
    return index_atom(size) && index_atom(size)->kind == ATOM_SIZE;
}

static bool is_introduced(const Node *node, const Index *size)
{
    for (int i = 0; i < node->introduced.count; i++)
        if (node->introduced.at[i] == size)
            return true;
    return false;
}

/* Gives values to the variables that are whole sizes in the node's type: a parameter's all, else the new
 * ones. */
static void set_value(Interpreter *it, const Node *node, TensorList value)
{
    state_of(it, node)->value = value;
    TypeList leaves = leaves_of(it, node->type);
    for (int i = 0; i < leaves.count; i++)
        for (int axis = 0; axis < leaves.at[i]->shape.rank; axis++) {
            const Index *size = leaves.at[i]->shape.at[axis];
            if (node->kind == NODE_PARAMETER ? is_size_variable(size) : is_introduced(node, size))
                evaluator_set_size(&it->sizes, size, value.at[i]->shape[axis]);
        }
}

static void set_parameters(Interpreter *it, const Block *block, TensorList arguments)
{
    int used = 0;
    for (int i = 0; i < block->parameters.count; i++) {
        const Node *parameter = block->parameters.at[i];
        int count = leaves_of(it, parameter->type).count;
        set_value(it, parameter, (TensorList){.at = count ? arguments.at + used : NULL, .count = count});
        used += count;
    }
}

static bool mentions_new_size(const Instance *instance, const Scalar *scalar)
{
    for (int i = 0; i < instance->sizes.count; i++)
        if (variables_have(scalar->variables, instance->sizes.at[i].variable))
            return true;
    return false;
}

static void define_sizes(Interpreter *it, Evaluator *e, const Instance *instance)
{
    for (int i = 0; i < instance->sizes.count; i++) {
        const SizeDefinition *size = &instance->sizes.at[i];
        evaluator_set_size(&it->sizes, size->variable, evaluate_index(e, size->value));
        e->sizes = it->sizes.sizes;
    }
}

/* Like compiled code, it gives the values of the named sizes that the check is about. */
static _Noreturn void fail_check(Interpreter *it, Evaluator *e, const Check *check)
{
    Writer values = {.cx = it->memory};
    const Variables *sizes = variables_underlying(it->cx, check->holds->variables);
    for (int i = 0; i < sizes->count; i++)
        if (sizes->at[i]->name)
            writer_add(&values, ", %s%s is %" PRId64, values.length ? "" : "where ", sizes->at[i]->name,
                       evaluate_index(e, sizes->at[i]->alone));
    fail_at(it->memory, check->origin, INGOT_ERROR_MODEL, "%s%s", check->message, writer_text(&values));
}

/* Makes the instance's checks and defines its sizes, after which its outputs can be evaluated. */
static Evaluator enter_instance(Interpreter *it, const Instance *instance, TensorList inputs, bool has_data)
{
    Evaluator e = new_evaluator(it);
    for (int i = 0; i < inputs.count; i++)
        evaluator_set_input(&e, instance->inputs.at[i], inputs.at[i]);
    bool defined = false;
    for (int i = 0; i < instance->checks.count; i++) {
        const Check *check = &instance->checks.at[i];
        if (!defined && mentions_new_size(instance, check->holds)) {
            define_sizes(it, &e, instance);
            defined = true;
        }
        if ((has_data || !check->holds->reads_data) && !evaluate_scalar(&e, check->holds).integer)
            fail_check(it, &e, check);
    }
    if (!defined)
        define_sizes(it, &e, instance);
    return e;
}

static TensorList run_operator(Interpreter *it, const Node *node)
{
    State *state = state_of(it, node);
    if (!state->instance) {
        Instance instance = instance_of_call(it->cx, node, instance_inputs(it->cx, node->inputs));
        state->instance = arena_copy(it->cx, &instance, sizeof instance);
    }
    Evaluator e = enter_instance(it, state->instance, values_of(it, node->inputs), true);
    TensorList outputs = {0};
    for (int i = 0; i < state->instance->outputs.count; i++)
        list_push(it->memory, &outputs, evaluate_stage(&e, state->instance->outputs.at[i]));
    return outputs;
}

TensorList interpreter_call_function(Interpreter *it, const Block *function, TensorList arguments)
{
    set_parameters(it, function, arguments);
    return run_block(it, function);
}

TensorList interpreter_result_shapes(Interpreter *it, const Block *function, TensorList arguments)
{
    State *state = state_of(it, function);
    if (!state->instance) {
        Instance whole =
            instance_of_function(it->cx, function, instance_inputs(it->cx, function->parameters));
        state->instance = arena_copy(it->cx, &whole, sizeof whole);
    }
    set_parameters(it, function, arguments);
    Evaluator e = enter_instance(it, state->instance, arguments, state->instance->sizes.count > 0);
    TensorList results = {0};
    for (int i = 0; i < state->instance->outputs.count; i++) {
        const Stage *output = state->instance->outputs.at[i];
        list_push(it->memory, &results, evaluate_shape(&e, output->dtype, output->shape));
    }
    return results;
}

static TensorList run_field(Interpreter *it, const Node *node)
{
    const Node *tuple = node->inputs.at[0];
    int first = 0;
    for (int i = 0; i < node->field; i++)
        first += leaves_of(it, tuple->type->fields.at[i]).count;
    int count = leaves_of(it, node->type).count;
    return (TensorList){.at = count ? interpreter_value(it, tuple).at + first : NULL, .count = count};
}

static TensorList run_constant(Interpreter *it, const Node *node)
{
    if (!node->constant->data && tensor_count(node->constant))
        fail(it->memory, "the values of %s are missing: the model was printed without its metadata",
             node->name ? node->name : "a constant");
    TensorList value = {0};
    list_push(it->memory, &value, node->constant);
    return value;
}

static TensorList copy_tensors(Context *cx, TensorList tensors)
{
    TensorList copies = {0};
    for (int i = 0; i < tensors.count; i++) {
        Tensor *copy = arena_copy(cx, tensors.at[i], sizeof(Tensor));
        copy->data = arena_copy(cx, copy->data, tensor_bytes(copy));
        list_push(cx, &copies, copy);
    }
    return copies;
}

typedef struct Turn {
    Interpreter *it;
    const Block *body;
    TensorList values; /* the arguments, then the next turn's arguments or the result */
} Turn;

static void run_turn(Context *memory, void *argument)
{
    Turn *turn = argument;
    turn->it->memory = memory;
    turn->it->continuing = false;
    turn->values = interpreter_call_function(turn->it, turn->body, copy_tensors(memory, turn->values));
    if (turn->it->continuing)
        turn->values = turn->it->next;
}

static void release_context(void *context)
{
    context_destroy(context);
}

/* Each turn copies its arguments out of the memory of the turn before, which is then reused. */
static TensorList run_loop(Interpreter *it, const Node *loop)
{
    Context *outer = it->memory;
    void **memories[] = {context_defer(outer, release_context), context_defer(outer, release_context)};
    Turn turn = {it, loop->blocks[0], values_of(it, loop->inputs)};
    int current = 0;
    do {
        context_release(memories[current]);
        Context *memory = *memories[current] = context_create();
        if (!memory)
            fail(outer, "out of memory for a loop");
        if (!context_try(memory, run_turn, &turn)) {
            outer->error = memory->error;
            fail_again(outer);
        }
        current = !current;
    } while (it->continuing);

    it->memory = outer;
    TensorList result = copy_tensors(outer, turn.values);
    context_release(memories[0]);
    context_release(memories[1]);
    return result;
}

static TensorList run_continue(Interpreter *it, const Node *node)
{
    it->next = values_of(it, node->inputs);
    it->continuing = true;
    return (TensorList){0};
}

static TensorList run_node(Interpreter *it, const Node *node)
{
    switch (node->kind) {
    case NODE_CONSTANT:
        return run_constant(it, node);
    case NODE_FIELD:
        return run_field(it, node);
    case NODE_PRIMITIVE:
        return interpreter_call_function(it, node->blocks[0], values_of(it, node->inputs));
    case NODE_IF: {
        const Tensor *condition = interpreter_value(it, node->inputs.at[0]).at[0];
        return run_block(it, node->blocks[!value_load(DTYPE_BOOL, condition->data, 0).integer]);
    }
    case NODE_LOOP:
        return run_loop(it, node);
    case NODE_CONTINUE:
        return run_continue(it, node);
    case NODE_CALL:
        if (node->op->flags & OP_IS_BARRIER)
            return values_of(it, node->inputs);
        return node->op->define || node->op->static_form ? run_operator(it, node)
                                                         : interpreter_run_vm(it, node);
    default:
        return values_of(it, node->inputs);
    }
}

static TensorList run_block(Interpreter *it, const Block *block)
{
    for (int i = 0; i < block->nodes.count; i++) {
        const Node *node = block->nodes.at[i];
        it->memory->origin = node->origin;
        TensorList value = run_node(it, node);
        if (it->continuing)
            return value;
        set_value(it, node, value);
        if (it->observer)
            it->observer->observe(it->observer->state, node, value);
    }
    return interpreter_value(it, block->result);
}

static void check_input(Interpreter *it, const Node *parameter, const Tensor *input)
{
    const Type *type = parameter->type;
    bool fits = input->dtype == type->dtype && input->rank == type->shape.rank;
    for (int axis = 0; fits && axis < input->rank; axis++) {
        const Index *size = type->shape.at[axis];
        if (is_size_variable(size) && !map_get(&it->sizes.sizes, size))
            evaluator_set_size(&it->sizes, size, input->shape[axis]);
        int64_t expected = evaluate_index(&it->sizes, size);
        if (expected != input->shape[axis] && !index_is_constant(size))
            fail(it->cx, "input %s has size %" PRId64 " on axis %d, but %s is already %" PRId64,
                 parameter->name, input->shape[axis], axis, index_text(it->cx, size, NULL), expected);
        fits = expected == input->shape[axis];
    }
    if (!fits)
        fail(it->cx, "input %s must be %s, but is %s", parameter->name, type_text(it->cx, type, NULL),
             type_text(it->cx, type_tensor(it->cx, input->dtype, shape_of_tensor(it->cx, input)), NULL));
}

TensorList program_interpret(Context *cx, const Program *program, TensorList inputs, const Observer *observer)
{
    Interpreter it = {.cx = cx, .memory = cx, .observer = observer, .sizes = {.cx = cx}};
    const Origin origin = cx->origin;
    NodeList parameters = program->main->parameters;
    if (inputs.count != parameters.count)
        fail(cx, "the model takes %d inputs, but got %d", parameters.count, inputs.count);
    for (int i = 0; i < parameters.count; i++)
        check_input(&it, parameters.at[i], inputs.at[i]);
    TensorList outputs = interpreter_call_function(&it, program->main, inputs);
    cx->origin = origin;
    return outputs;
}
