/* From a vm program to steps: values, control flow, inputs and outputs.
 *
 * A value that leaves a branch, a turn of a loop or the program is copied to a storage that stands for it.
 * plan_memory removes those copies where it can, by letting the value be made there in the first place. */
#include "codegen/entry/translator.h"
#include "ir/ops/vm.h"

/* Where the tensors of a value go, and the sizes that get their values on the way. */
typedef struct Destination {
    TypeList types;
    StorageList storages; /* NULL for a tensor that stays where it is */
    IndexList variables;
    const char *what;
} Destination;

typedef struct Turn {
    Step *loop;
    Destination next, exit;
} Turn;

void translator_fail(const Translator *t, const char *message)
{
    bool is_call = t->node->kind == NODE_CALL;
    fail_at(t->cx, t->node->origin, INGOT_ERROR_MODEL, "%s%s%s", is_call ? t->node->op->name : "",
            is_call ? ": " : "", message);
}

const Held *held_by(const Translator *t, const Node *node)
{
    return map_get(&t->values, node);
}

const Held *held_at(Translator *t, const Type *type, Place place)
{
    return arena_copy(t->cx, &(Held){.type = type, .place = place}, sizeof(Held));
}

/* This and regroup recurse as deep as tuples nest. */
static void collect_tensors(Context *cx, const Held *value, HeldList *tensors)
{
    if (value->type->kind != TYPE_TUPLE)
        list_push(cx, tensors, value);
    for (int i = 0; i < value->fields.count; i++)
        collect_tensors(cx, value->fields.at[i], tensors);
}

HeldList held_tensors(Context *cx, const Held *value)
{
    HeldList tensors = {0};
    collect_tensors(cx, value, &tensors);
    return tensors;
}

/* A value that lies in the storages from *next on, which it moves past them. */
static const Held *regroup(Translator *t, const Type *type, Storage *const **next)
{
    Held *value = NEW(t->cx, Held);
    value->type = type;
    if (type->kind == TYPE_TENSOR) {
        Storage *storage = *(*next)++;
        value->place = (Place){storage, index_int(t->cx, 0), storage->size};
    }
    for (int i = 0; type->kind == TYPE_TUPLE && i < type->fields.count; i++)
        list_push(t->cx, &value->fields, regroup(t, type->fields.at[i], next));
    return value;
}

Step *step_add(Translator *t, StepKind kind)
{
    Step *step = NEW(t->cx, Step);
    t->moment += kind >= STEP_READ;
    *step = (Step){.kind = kind, .moment = t->moment + (kind < STEP_READ), .weight = 1, .node = t->node};
    list_push(t->cx, t->scope, step);
    return step;
}

Step *step_add_at(Translator *t, StepKind kind, Place place)
{
    Step *step = step_add(t, kind);
    list_push(t->cx, &step->places, place);
    return step;
}

Place place_create(Translator *t, StorageKind kind, const Index *size, const char *label)
{
    Storage *storage = NEW(t->cx, Storage);
    *storage = (Storage){.kind = kind,
                         .id = t->plan->storages.count,
                         .size = size,
                         .is_late = !size_is_early(t->plan, size->variables),
                         .label = label,
                         .scope = t->scope,
                         .born = t->moment,
                         .is_written = kind != STORAGE_ALLOCATED};
    list_push(t->cx, &t->plan->storages, storage);
    return (Place){storage, index_int(t->cx, 0), size};
}

Place place_allocate(Translator *t, const Index *size, const char *label)
{
    sizes_require_values(t, size->variables);
    Place place = place_create(t, STORAGE_ALLOCATED, size, label);
    step_add_at(t, STEP_RESERVE, place);
    return place;
}

Place place_of_weight(Translator *t, const Tensor *constant, const Packing *packing)
{
    size_t size = packing ? packing->size : tensor_bytes(constant);
    Place place = place_create(t, STORAGE_WEIGHT, index_int(t->cx, (int64_t)size), NULL);
    place.storage->offset = (int64_t)kernels_weight(t->kernels, constant, packing);
    return place;
}

Place place_to_read(Translator *t, const Held *tensor)
{
    if (tensor->constant)
        return place_of_weight(t, kernels_constant(t->kernels, tensor->constant), NULL);
    if (tensor->place.storage) {
        if (!tensor->place.storage->is_written && !index_is(tensor->place.size, 0))
            translator_fail(t, "a tensor is read before anything has written to its storage");
        return tensor->place;
    }
    sizes_require_values(t, type_variables(t->cx, tensor->type));
    Place place = place_allocate(t, vm_tensor_bytes(t->cx, tensor->type), "sizes as a tensor");
    place.storage->is_written = true;
    step_add_at(t, STEP_STORE, place)->type = tensor->type;
    return place;
}

static void copy_into(Translator *t, Place from, Storage *storage)
{
    Place to = {storage, index_int(t->cx, 0), from.size};
    step_add_at(t, STEP_RESERVE, to);
    Step *step = step_add_at(t, STEP_COPY, from);
    list_push(t->cx, &step->places, to);
    storage->copies_in++;
}

static void transfer(Translator *t, HeldList tensors, const Destination *destination)
{
    TypeList types = {0};
    for (int i = 0; i < tensors.count; i++) {
        if (tensors.at[i]->type->kind != TYPE_TENSOR)
            translator_fail(t, arena_format(t->cx, "%s cannot be a Storage", destination->what));
        list_push(t->cx, &types, tensors.at[i]->type);
    }
    SizeBindings sizes = sizes_match(t, destination->types, types, destination->variables, destination->what);
    for (int i = 0; i < tensors.count; i++)
        if (destination->storages.at[i])
            copy_into(t, place_to_read(t, tensors.at[i]), destination->storages.at[i]);
    if (sizes.variables.count) {
        Step *step = step_add(t, STEP_DEFINE);
        step->variables = sizes.variables;
        step->values = sizes.values;
    }
}

static HeldList tensors_of_nodes(Translator *t, NodeList nodes)
{
    HeldList tensors = {0};
    for (int i = 0; i < nodes.count; i++)
        collect_tensors(t->cx, held_by(t, nodes.at[i]), &tensors);
    return tensors;
}

static void declare_late(Translator *t, IndexList variables, const char *label)
{
    for (int i = 0; i < variables.count; i++)
        size_declare(t, variables.at[i], false, label);
}

/* Each branch or exit copies its value here, and gives the sizes that the node introduces their values. */
static Destination result_destination(Translator *t, const Node *node, const char *what)
{
    Destination result = {.variables = node->introduced, .what = what};
    if (node->type->kind != TYPE_NEVER)
        result.types = type_tensors(t->cx, node->type);
    declare_late(t, node->introduced, arena_format(t->cx, "a size of %s", what));
    for (int i = 0; i < result.types.count; i++)
        list_push(t->cx, &result.storages,
                  place_create(t, STORAGE_RESULT, vm_tensor_bytes(t->cx, result.types.at[i]), what).storage);
    return result;
}

static const Held *value_in(Translator *t, const Type *type, const Destination *destination)
{
    Storage *const *next = destination->storages.at;
    return regroup(t, type, &next);
}

/* Whether a turn of the innermost loop may end in this node. */
static bool may_continue(const Node *node)
{
    return node->kind == NODE_CONTINUE || (node->kind == NODE_IF && (may_continue(node->blocks[0]->result) ||
                                                                     may_continue(node->blocks[1]->result)));
}

static void translate_nodes(Translator *t, const Block *block);

/* It recurses through translate_nodes, at most NESTING_LIMIT deep. */
static void translate_body(Translator *t, Step *step, int which, const Destination *result)
{
    const Block *block = step->node->blocks[which];
    StepList *outer = t->scope;
    t->scope = &step->bodies[which];
    translate_nodes(t, block);
    t->node = step->node;
    if (block->result->type->kind != TYPE_NEVER && !may_continue(block->result))
        transfer(t, held_tensors(t->cx, held_by(t, block->result)), result);
    for (int i = 0; i < t->scope->count; i++)
        step->weight += t->scope->at[i]->weight;
    t->scope = outer;
}

static Step *begin_if(Translator *t, const Node *node)
{
    const Held *condition = held_by(t, node->inputs.at[0]);
    if (condition->type->known) {
        sizes_require_values(t, condition->type->known[0]->variables);
        Step *step = step_add(t, STEP_IF);
        step->check.holds = condition->type->known[0];
        return step;
    }
    return step_add_at(t, STEP_IF, place_to_read(t, condition));
}

/* An `if` that may continue is the end of a turn, so its other branches give the loop's result directly. */
static const Held *translate_if(Translator *t, const Node *node)
{
    bool ends_turn = may_continue(node);
    Destination result = ends_turn ? t->turn->exit : result_destination(t, node, "the result of an if");
    Step *step = begin_if(t, node);
    translate_body(t, step, 0, &result);
    translate_body(t, step, 1, &result);
    return ends_turn ? held_at(t, node->type, (Place){0}) : value_in(t, node->type, &result);
}

/* Whether every turn that ends in this node passes the parameter on as it is. */
static bool passes_on(const Node *end, const Node *parameter, int position)
{
    if (end->kind == NODE_IF)
        return passes_on(end->blocks[0]->result, parameter, position) &&
               passes_on(end->blocks[1]->result, parameter, position);
    return end->kind != NODE_CONTINUE || end->inputs.at[position] == parameter;
}

/* Gives a parameter its value, and each of its tensors a pair of storages unless it never changes. */
static void carry_parameter(Translator *t, const Node *loop, int position, Destination *first, Turn *turn)
{
    Context *cx = t->cx;
    const Node *parameter = loop->blocks[0]->parameters.at[position];
    bool changes = !passes_on(loop->blocks[0]->result, parameter, position);
    TypeList types = type_tensors(cx, parameter->type);
    Destination own = {0};
    for (int i = 0; i < types.count; i++) {
        Storage *pair[2] = {NULL, NULL};
        for (int k = 0; changes && k < 2; k++)
            pair[k] = place_create(t, STORAGE_CARRIED, vm_tensor_bytes(cx, types.at[i]), first->what).storage;
        for (int k = 0; changes && k < 2; k++)
            pair[k]->partner = pair[!k];
        list_push(cx, &own.storages, pair[0]);
        list_push(cx, &first->storages, pair[0]);
        list_push(cx, &turn->next.storages, pair[1]);
    }
    map_put(cx, &t->values, parameter,
            changes ? value_in(t, parameter->type, &own) : held_by(t, loop->inputs.at[position]));
}

static const Held *translate_loop(Translator *t, const Node *node)
{
    const Block *body = node->blocks[0];
    Destination first = {.types = vm_parameter_types(t->cx, body), .what = "the values that a loop carries"};
    first.variables = sizes_without_values(t, first.types);
    declare_late(t, first.variables, "a size that a loop carries");
    Turn turn = {.next = first};
    for (int i = 0; i < body->parameters.count; i++)
        carry_parameter(t, node, i, &first, &turn);
    transfer(t, tensors_of_nodes(t, node->inputs), &first);

    turn.exit = result_destination(t, node, "the result of a loop");
    turn.loop = step_add(t, STEP_LOOP);
    for (int i = 0; i < first.storages.count; i++) {
        Storage *carried = first.storages.at[i];
        if (carried) {
            carried->loop = carried->partner->loop = turn.loop;
            list_push(t->cx, &turn.loop->places, (Place){carried, index_int(t->cx, 0), carried->size});
        }
    }
    Turn *outer = t->turn;
    t->turn = &turn;
    translate_body(t, turn.loop, 0, &turn.exit);
    t->turn = outer;
    turn.loop->end = t->moment;
    return value_in(t, node->type, &turn.exit);
}

static const Held *translate_continue(Translator *t, const Node *node)
{
    transfer(t, tensors_of_nodes(t, node->inputs), &t->turn->next);
    step_add(t, STEP_AGAIN)->loop = t->turn->loop;
    return held_at(t, node->type, (Place){0});
}

static const Held *translate_node(Translator *t, const Node *node)
{
    Held value = {.type = node->type};
    switch (node->kind) {
    case NODE_CONSTANT:
        value.constant = node;
        break;
    case NODE_TUPLE:
        for (int i = 0; i < node->inputs.count; i++)
            list_push(t->cx, &value.fields, held_by(t, node->inputs.at[i]));
        break;
    case NODE_FIELD:
        return held_by(t, node->inputs.at[0])->fields.at[node->field];
    case NODE_CALL:
        return translate_vm_call(t, node);
    case NODE_IF:
        return translate_if(t, node);
    case NODE_LOOP:
        return translate_loop(t, node);
    case NODE_CONTINUE:
        return translate_continue(t, node);
    default:
        fail_internal(t->cx, "the program has not been lowered");
    }
    return arena_copy(t->cx, &value, sizeof value);
}

static void translate_nodes(Translator *t, const Block *block)
{
    for (int i = 0; i < block->nodes.count; i++) {
        t->node = block->nodes.at[i];
        t->cx->origin = t->node->origin;
        map_put(t->cx, &t->values, block->nodes.at[i], translate_node(t, block->nodes.at[i]));
    }
}

static void add_input(Translator *t, const Node *parameter)
{
    Context *cx = t->cx;
    Plan *plan = t->plan;
    t->node = parameter;
    Shape shape = parameter->type->shape;
    for (int axis = 0; axis < shape.rank; axis++)
        if (!size_has_value(t, shape.at[axis])) {
            size_declare(t, shape.at[axis], true, arena_format(cx, "%s.shape[%d]", parameter->name, axis));
            list_push(cx, &plan->input_sizes, shape.at[axis]);
        }
    Place place = place_create(t, STORAGE_INPUT, vm_tensor_bytes(cx, parameter->type), parameter->name);
    place.storage->number = plan->inputs.count;
    list_push(cx, &plan->inputs, (Port){parameter->name, parameter->type, shape, place.storage});
    map_put(cx, &t->values, parameter, held_at(t, parameter->type, place));
}

static void add_output(Translator *t, const char *name, const Type *type)
{
    Plan *plan = t->plan;
    Storage *storage = place_create(t, STORAGE_OUTPUT, vm_tensor_bytes(t->cx, type), name).storage;
    storage->number = plan->inputs.count + plan->outputs.count;
    list_push(t->cx, &plan->outputs, (Port){name, type, type->shape, storage});
}

static void fill_output(Translator *t, Port *port, const Held *tensor)
{
    port->storage->is_late = false;
    for (int axis = 0; axis < port->sizes.rank; axis++) {
        const Index *size = port->sizes.at[axis];
        const Atom *atom = index_atom(size);
        sizes_require_values(t, size->variables);
        port->storage->is_late |= !size_is_early(t->plan, size->variables);
        if (!index_is_constant(size) && (!atom || atom->kind != ATOM_SIZE)) {
            port->sizes.at[axis] = index_size(t->cx, NULL);
            size_define(t, port->sizes.at[axis], size);
        }
    }
    Place place = place_to_read(t, tensor);
    /* A reshape may spell the same size in another way. If both are early, they were found equal on resize.
     */
    if (size_is_early(t->plan, place.size->variables))
        port->storage->size = place.size;
    copy_into(t, place, port->storage);
}

Plan *plan_steps(Context *cx, const Program *program, Kernels *kernels)
{
    Plan *plan = NEW(cx, Plan);
    plan->cx = cx;
    const Block *main = program->main;
    Origin origin = cx->origin;
    Translator t = {.cx = cx, .plan = plan, .kernels = kernels, .scope = &plan->steps, .node = main->result};
    if (main->result->type->kind == TYPE_NEVER)
        translator_fail(&t, "the program never gives a result");
    for (int i = 0; i < main->parameters.count; i++)
        add_input(&t, main->parameters.at[i]);
    TypeList results = type_tensors(cx, main->result->type);
    for (int i = 0; i < results.count; i++)
        add_output(&t, program->output_names[i], results.at[i]);

    translate_nodes(&t, main);
    t.node = main->result;
    HeldList tensors = held_tensors(cx, held_by(&t, main->result));
    for (int i = 0; i < tensors.count; i++)
        fill_output(&t, &plan->outputs.at[i], tensors.at[i]);
    cx->origin = origin;
    return plan;
}
