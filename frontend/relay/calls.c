/* Calls of functions. A plain one is inlined, a primitive one gets a block, and a tail-recursive one is a
 * loop.
 *
 * Two things show only while a body is built: that it comes back to its own function by way of others, and
 * that the size of an unannotated parameter changes between turns. The call then notes what it learnt, and
 * starts again. */
#include "frontend/relay/elaborator.h"

#include "ir/barrier.h"
#include "ir/instance.h"
#include "ir/text.h"

/* Calls through parameters cannot be counted ahead, so this stops them long before the nodes fill the memory.
 */
enum { INLINED_CALL_LIMIT = NODE_LIMIT / 10 };

/* A call in progress. */
struct Activation {
    Elaborator *e;
    Place caller;
    size_t offset;
    Meaning callee;
    MeaningList arguments;
    bool is_loop;
    const Block *loop;
    int first_id; /* of the variables that the loop makes */
    /* For each parameter of a loop, its type with NULL for every size that is known to change. */
    const Type **varying;
    Meaning result;
};

static const char *function_name(const Function *function)
{
    return function->name ? function->name : "this function";
}

static bool same_closure(Meaning a, Meaning b)
{
    return a.function == b.function && a.captured == b.captured;
}

/* With other functions as arguments, a function is built into other code, so calling it is no recursion. */
static bool is_same_call(const Activation *call, Meaning callee, MeaningList arguments)
{
    bool is_same = same_closure(call->callee, callee);
    for (int i = 0; is_same && i < arguments.count; i++)
        is_same = same_closure(call->arguments.at[i], arguments.at[i]);
    return is_same;
}

Meaning meaning_behind_barrier(Place place, Meaning meaning)
{
    if (meaning.node && !place.frame->primitive)
        meaning.node = node_barrier(&place.site->builder, meaning.node);
    return meaning;
}

static void check_callable(const Elaborator *e, const Function *function, int count, const char *user,
                           size_t offset)
{
    if (function->refusal)
        refuse_at(e, offset, "%s", function->refusal);
    int expected = function->parameters.count;
    if (count != expected)
        refuse_at(e, offset, "%s%s%s takes %d argument%s, not %d", user ? user : "", user ? ": " : "",
                  function_name(function), expected, expected == 1 ? "" : "s", count);
}

static void bind_parameter(Elaborator *e, Place inside, const Binding *parameter, Meaning value,
                           const char *user, size_t offset)
{
    const char *what =
        arena_format(e->cx, "%s%sparameter %%%s", user ? user : "", user ? ": " : "", parameter->name);
    annotation_check(e, inside, parameter->annotation, value, what, offset);
    meaning_bind(e, inside, parameter, value);
}

static Meaning evaluate_function(Elaborator *e, Place inside, const Function *function)
{
    Meaning result = body_evaluate(e, inside, function->body);
    if (function->result)
        annotation_check(e, inside, function->result, result,
                         arena_format(e->cx, "the result of %s", function_name(function)),
                         function->result->offset);
    return result;
}

static bool is_marked_reshape_only(const Function *function)
{
    const Form *mark = attribute_named(function->attributes, "relay.reshape_only");
    return mark && mark->kind == FORM_NUMBER && mark->number.value.integer;
}

/* The mark is only believed if it is true, since such a function runs no code. */
static bool is_alias(Context *cx, const Block *function)
{
    if (block_only_reshapes(function))
        return function->result->type->kind == TYPE_TENSOR;
    Instance instance = instance_of_function(cx, function, instance_inputs(cx, function->parameters));
    for (int i = 0; i < instance.outputs.count; i++) {
        int input = 0;
        if (!instance_view(cx, &instance, i, &input) || input != 0)
            return false;
    }
    return instance.outputs.count > 0;
}

Block *closure_as_primitive(Elaborator *e, Place place, Meaning callee, TypeList types, const char *user,
                            size_t offset)
{
    const Function *function = callee.function;
    check_callable(e, function, types.count, user, offset);
    Site site;
    Place inside = place_in_frame(e, place_in_block(place, &site), callee.captured);
    Block *block = site.builder.block;
    site.outer = NULL;
    inside.frame->primitive = block;
    inside.is_tail = false;
    for (int i = 0; i < types.count; i++) {
        const Binding *parameter = function->parameters.at[i];
        Node *node = node_parameter(point_at(e, inside, parameter->offset), parameter->name, types.at[i]);
        bind_parameter(e, inside, parameter, (Meaning){.node = node}, user, offset);
    }
    block->result = meaning_node(e, evaluate_function(e, inside, function), function->offset);
    block->reshape_only = is_marked_reshape_only(function) && is_alias(e->cx, block);
    return block;
}

static Node *call_primitive(Elaborator *e, Place place, Meaning callee, MeaningList arguments, size_t offset)
{
    NodeList nodes = {0};
    TypeList types = {0};
    for (int i = 0; i < arguments.count; i++) {
        list_push(e->cx, &nodes, meaning_node(e, arguments.at[i], offset));
        list_push(e->cx, &types, nodes.at[i]->type);
    }
    Block *function = closure_as_primitive(e, place, callee, types, NULL, offset);
    return node_primitive(point_at(e, place, offset), function, nodes);
}

static Place place_inside(Activation *call, Place place)
{
    place = place_in_frame(call->e, place, call->callee.captured);
    place.activation = call;
    place.is_tail = true;
    return place;
}

static Meaning inline_call(Activation *call)
{
    Elaborator *e = call->e;
    const Function *function = call->callee.function;
    Place inside = place_inside(call, call->caller);
    for (int i = 0; i < call->arguments.count; i++) {
        point_at(e, inside, call->offset);
        bind_parameter(e, inside, function->parameters.at[i],
                       meaning_behind_barrier(inside, call->arguments.at[i]), NULL, call->offset);
    }
    Meaning result = evaluate_function(e, inside, function);
    point_at(e, inside, call->offset);
    return call->caller.activation ? meaning_behind_barrier(inside, result) : result;
}

/* A loop takes any variable that it does not start with for its own, so one from outside must give way. */
static const Index *carried_size(Elaborator *e, Place inside, const Form *form, const Index *first)
{
    const Index *stated = form_stated_size(e, inside, form);
    const Atom *atom = stated ? index_atom(stated) : NULL;
    return atom && atom->kind == ATOM_SIZE && atom->id < inside.activation->first_id ? first : stated;
}

/* The type of a loop's parameter: its first value's, with the sizes that the annotation states or that have
 * stayed the same so far, and new variables for the rest. */
static const Type *carried_type(Elaborator *e, Place inside, const Annotation *annotation, const Type *first)
{
    if (first->kind == TYPE_TUPLE) {
        bool has_fields = annotation && annotation->fields.count == first->fields.count;
        TypeList fields = {0};
        for (int i = 0; i < first->fields.count; i++)
            list_push(
                e->cx, &fields,
                carried_type(e, inside, has_fields ? annotation->fields.at[i] : NULL, first->fields.at[i]));
        return type_tuple(e->cx, fields);
    }
    if (first->kind != TYPE_TENSOR)
        return first;

    Shape shape = first->shape;
    bool has_sizes =
        annotation && annotation->kind == ANNOTATION_TENSOR && annotation->sizes.count == shape.rank;
    for (int axis = 0; axis < shape.rank; axis++) {
        if (has_sizes)
            shape.at[axis] = carried_size(e, inside, annotation->sizes.at[axis], shape.at[axis]);
        if (shape.at[axis])
            continue;
        shape.at[axis] = index_size(e->cx, NULL);
        if (has_sizes)
            form_bind_size(e, inside, annotation->sizes.at[axis], shape.at[axis]);
    }
    return type_tensor(e->cx, first->dtype, shape);
}

/* Checks a value that enters a loop, at its start or for its next turn. The annotation's names are bound in a
 * frame that is thrown away, since they stand for other sizes in each turn. */
static void check_carried(const Activation *call, int position, Meaning value, size_t offset)
{
    Elaborator *e = call->e;
    const Function *function = call->callee.function;

    bind_parameter(e, place_in_frame(e, call->caller, call->callee.captured),
                   function->parameters.at[position], value, NULL, offset);
}

static Meaning build_loop(Activation *call)
{
    Elaborator *e = call->e;
    const Function *function = call->callee.function;
    if (call->caller.frame->primitive)
        refuse_at(e, call->offset, "a primitive function cannot hold recursion");
    Site site;
    Place inside = place_inside(call, place_in_block(call->caller, &site));
    call->loop = site.builder.block;
    call->first_id = e->cx->next_id + 1;

    NodeList initial = {0};
    for (int i = 0; i < call->arguments.count; i++) {
        const Binding *parameter = function->parameters.at[i];
        Meaning value = call->arguments.at[i];
        check_carried(call, i, value, call->offset);
        if (value.node) {
            const Type *first = call->varying[i] ? call->varying[i] : value.node->type;
            const Type *type = carried_type(e, inside, parameter->annotation, first);
            list_push(e->cx, &initial, value.node);
            value.node = node_parameter(point_at(e, inside, parameter->offset), parameter->name, type);
        }
        meaning_bind(e, inside, parameter, value);
    }
    site.builder.block->result = meaning_node(e, evaluate_function(e, inside, function), function->offset);
    return (Meaning){.node = node_loop(point_at(e, call->caller, call->offset), site.builder.block, initial)};
}

static _Noreturn void start_again(const Activation *call)
{
    call->e->retry = call;
    fail_again(call->e->cx);
}

/* kept, with NULL for each size that differs in next. kept itself if none does. */
static const Type *forget_changed_sizes(Context *cx, const Type *kept, const Type *next)
{
    if (kept->kind != next->kind || kept->shape.rank != next->shape.rank ||
        kept->fields.count != next->fields.count)
        return kept;
    Type fewer = *kept;
    bool changed = false;
    for (int axis = 0; axis < kept->shape.rank; axis++) {
        if (kept->shape.at[axis] && kept->shape.at[axis] != next->shape.at[axis]) {
            fewer.shape.at[axis] = NULL;
            changed = true;
        }
    }
    fewer.fields = (TypeList){0};
    for (int i = 0; i < kept->fields.count; i++) {
        list_push(cx, &fewer.fields, forget_changed_sizes(cx, kept->fields.at[i], next->fields.at[i]));
        changed |= fewer.fields.at[i] != kept->fields.at[i];
    }
    return changed ? arena_copy(cx, &fewer, sizeof fewer) : kept;
}

static bool note_changed_sizes(Activation *call, int position, const Type *next)
{
    if (call->callee.function->parameters.at[position]->annotation)
        return false;
    const Type *kept =
        call->varying[position] ? call->varying[position] : call->arguments.at[position].node->type;
    call->varying[position] = forget_changed_sizes(call->e->cx, kept, next);
    return call->varying[position] != kept;
}

static void require_tail_call(const Activation *target, Place place, size_t offset)
{
    const char *name = function_name(target->callee.function);
    for (; place.is_tail && place.activation != target; place = place.activation->caller)
        if (place.activation->is_loop)
            refuse_at(target->e, offset, "recursion is not supported from one loop to another: %s calls %s",
                      function_name(place.activation->callee.function), name);
    if (!place.is_tail)
        refuse_at(target->e, offset,
                  "recursion is supported only as a tail call, and this call of %s is not one", name);
}

static Node *continue_loop(Activation *target, Place place, MeaningList arguments, size_t offset)
{
    Elaborator *e = target->e;
    require_tail_call(target, place, offset);
    bool must_restart = !target->is_loop;
    target->is_loop = true;
    NodeList next = {0};
    for (int i = 0; i < arguments.count; i++) {
        check_carried(target, i, arguments.at[i], offset);
        if (!arguments.at[i].node)
            continue;
        must_restart |= note_changed_sizes(target, i, arguments.at[i].node->type);
        list_push(e->cx, &next, arguments.at[i].node);
    }
    if (must_restart)
        start_again(target);
    return node_continue(point_at(e, place, offset), target->loop, next);
}

static void attempt_call(Context *cx, void *activation)
{
    (void)cx;
    Activation *call = activation;
    call->result = call->is_loop ? build_loop(call) : inline_call(call);
}

Meaning closure_call(Elaborator *e, Place place, Meaning callee, MeaningList arguments, size_t offset)
{
    const Function *function = callee.function;
    check_callable(e, function, arguments.count, NULL, offset);
    if (function->is_primitive && !place.frame->primitive && place.activation)
        return (Meaning){.node = call_primitive(e, place, callee, arguments, offset)};
    for (Activation *active = place.activation; active; active = active->caller.activation)
        if (is_same_call(active, callee, arguments))
            return (Meaning){.node = continue_loop(active, place, arguments, offset)};

    if (++e->inlined_count > INLINED_CALL_LIMIT)
        refuse_at(e, offset, "the program needs more than %d calls to be inlined, which is the limit",
                  INLINED_CALL_LIMIT);
    Activation call = {.e = e,
                       .caller = place,
                       .offset = offset,
                       .callee = callee,
                       .arguments = arguments,
                       .is_loop = function->calls_itself,
                       .varying = NEW_ARRAY(e->cx, const Type *, arguments.count)};
    Block *block = place.site->builder.block;
    int node_count = block->nodes.count;
    while (!context_try(e->cx, attempt_call, &call)) {
        if (e->retry != &call)
            fail_again(e->cx);
        e->retry = NULL;
        block->nodes.count = node_count;
        place.site->constants = (Map){0};
    }
    return call.result;
}
