/* The steps for each operator of the vm dialect.
 *
 * A program may be written by hand, so nothing about memory is taken on trust: each tensor must fit where it
 * is put, and a kernel's outputs must have the right sizes and overlap nothing. In a lowered program nearly
 * all of that is proved here, and the rest is checked when sizes change. */
#include "codegen/entry/translator.h"
#include "ir/ops/vm.h"
#include "ir/text.h"

static const Held *operand(const Translator *t, const Node *node, int i)
{
    return held_by(t, node->inputs.at[i]);
}

static const Held *without_place(Translator *t, const Node *node)
{
    return held_at(t, node->type, (Place){0});
}

static const Scalar *at_most(Context *cx, const Index *a, const Index *b)
{
    return index_proves_at_most(cx, a, b) ? scalar_bool(cx, true) : index_at_most(cx, a, b);
}

static const Scalar *is_empty(Context *cx, Place place)
{
    return at_most(cx, place.size, index_int(cx, 0));
}

/* The bytes of a tensor of this type, at an offset in a larger place. */
static Place part_of(Translator *t, Place whole, const Index *offset, const Type *type)
{
    Context *cx = t->cx;
    const Index *zero = index_int(cx, 0);
    for (int axis = 0; axis < type->shape.rank; axis++)
        step_require(t, at_most(cx, zero, type->shape.at[axis]), "a size of the tensor is negative");
    Place part = {whole.storage, index_add(cx, whole.offset, offset), vm_tensor_bytes(cx, type)};
    sizes_require_values(t, part.size->variables);
    const Scalar *fits =
        scalar_and(cx, at_most(cx, zero, offset), at_most(cx, index_add(cx, offset, part.size), whole.size));
    if (!scalar_is(fits, 1))
        step_require(t, scalar_or(cx, is_empty(cx, part), fits),
                     arena_format(cx, "%s bytes at offset %s do not fit in %s",
                                  index_text(cx, part.size, &t->plan->labels),
                                  index_text(cx, offset, &t->plan->labels),
                                  index_text(cx, whole.size, &t->plan->labels)));
    return part;
}

/* Gives the sizes that the node introduces their values, and requires the others to be the operand's. */
static void take_shape(Translator *t, const Node *node, const Held *shape)
{
    for (int axis = 0, introduced = 0; axis < node->type->shape.rank; axis++) {
        const Index *size = node->type->shape.at[axis];
        if (introduced < node->introduced.count && node->introduced.at[introduced] == size) {
            size_read(t, size, shape, axis);
            introduced++;
        } else {
            step_require(t, index_equal(t->cx, size_in(t, shape, axis), size),
                         "the shape operand disagrees with the sizes in the attributes");
        }
    }
}

static const Held *translate_alloc_storage(Translator *t, const Node *node)
{
    const Index *size = size_in(t, operand(t, node, 0), 0);
    return held_at(t, node->type, place_allocate(t, size, NULL));
}

static void note_alias(Translator *t, const Node *node, Place place)
{
    const Map *labels = &t->plan->labels;
    const char *type = type_text(t->cx, node->type, labels);
    list_push(t->cx, &place.storage->aliases,
              index_is(place.offset, 0)
                  ? type
                  : arena_format(t->cx, "%s at %s", type, index_text(t->cx, place.offset, labels)));
}

static const Held *translate_alloc_tensor(Translator *t, const Node *node)
{
    Context *cx = t->cx;
    take_shape(t, node, operand(t, node, 2));
    const Index *offset = size_in(t, operand(t, node, 1), 0);
    const Index *misalignment = index_mod_int(cx, offset, dtypes[node->type->dtype].size);
    step_require(t, index_equal(cx, misalignment, index_int(cx, 0)),
                 "the offset is not a multiple of the size of an element");
    Place place = part_of(t, operand(t, node, 0)->place, offset, node->type);
    if (node->type->known)
        return without_place(t, node);
    note_alias(t, node, place);
    return held_at(t, node->type, place);
}

static const Held *alias_at(Translator *t, const Node *node, Place place)
{
    note_alias(t, node, place);
    step_add_at(t, STEP_ALIAS, place);
    return held_at(t, node->type, place);
}

/* A tensor may be viewed before it is written. */
static Place place_to_view(Translator *t, const Held *tensor)
{
    return tensor->place.storage ? tensor->place : place_to_read(t, tensor);
}

static const Held *translate_reshape_tensor(Translator *t, const Node *node)
{
    Context *cx = t->cx;
    const Held *source = operand(t, node, 0);
    take_shape(t, node, operand(t, node, 1));
    for (int axis = 0; axis < node->type->shape.rank; axis++)
        step_require(t, at_most(cx, index_int(cx, 0), node->type->shape.at[axis]), "a new size is negative");
    step_require(t, index_equal(cx, shape_count(cx, source->type->shape), shape_count(cx, node->type->shape)),
                 "the new shape has another number of elements");
    return alias_at(t, node, place_to_view(t, source));
}

static const Held *translate_view(Translator *t, const Node *node)
{
    const Index *offset = size_in(t, operand(t, node, 1), 0);
    offset = index_mul_int(t->cx, offset, dtypes[node->type->dtype].size);
    return alias_at(t, node, part_of(t, place_to_view(t, operand(t, node, 0)), offset, node->type));
}

static TypeList types_of(Context *cx, HeldList tensors)
{
    TypeList types = {0};
    for (int i = 0; i < tensors.count; i++)
        list_push(cx, &types, tensors.at[i]->type);
    return types;
}

static void require_arguments(Translator *t, const Block *function, TypeList arguments)
{
    sizes_match(t, vm_parameter_types(t->cx, function), arguments, (IndexList){0}, "ins");
}

static void require_apart(Translator *t, Place a, Place b)
{
    Context *cx = t->cx;
    if (a.storage != b.storage)
        return;
    const Scalar *apart = scalar_or(cx, at_most(cx, index_add(cx, a.offset, a.size), b.offset),
                                    at_most(cx, index_add(cx, b.offset, b.size), a.offset));
    step_require(t, scalar_or(cx, apart, scalar_or(cx, is_empty(cx, a), is_empty(cx, b))),
                 "an output overlaps an input or another output");
}

static Place place_to_write(Translator *t, const Held *tensor, const char *writer)
{
    Storage *storage = tensor->place.storage;
    if (!storage || storage->kind != STORAGE_ALLOCATED)
        translator_fail(t, "each of outs must come from memory.alloc_tensor, and must not hold a shape");
    storage->is_written = true;
    storage->label = storage->label ? storage->label : writer;
    return tensor->place;
}

/* A kernel that is scheduled, and is about to be called. */
typedef struct Callee {
    int call;
    const Kernel *kernel;
    KernelCode *code;
    HeldList inputs; /* NULL for a tensor of which only the shape is at hand */
    const Tensor **constants;
} Callee;

static Callee schedule(Translator *t, const Node *node, HeldList inputs, bool finds_sizes)
{
    Callee callee = {.inputs = inputs, .constants = NEW_ARRAY(t->cx, const Tensor *, inputs.count)};
    for (int i = 0; i < inputs.count; i++)
        if (inputs.at[i] && inputs.at[i]->constant)
            callee.constants[i] = kernels_constant(t->kernels, inputs.at[i]->constant);
    /* A value that a loop carries may need no copy at all: see plan_memory. */
    bool *offered = NEW_ARRAY(t->cx, bool, inputs.count);
    for (int i = 0; i < inputs.count; i++) {
        const Storage *storage = inputs.at[i] ? inputs.at[i]->place.storage : NULL;
        offered[i] = storage && storage->kind == STORAGE_CARRIED;
    }
    callee.call = t->kernels->generated->calls.count;
    callee.code = kernels_add_call(t->kernels, node, finds_sizes, callee.constants, offered);
    callee.kernel = t->kernels->generated->calls.at[callee.call].kernel;
    return callee;
}

static Place input_place(Translator *t, const Callee *callee, int i)
{
    if (callee->kernel->packings[i])
        return place_of_weight(t, callee->constants[i], callee->kernel->packings[i]);
    if (!callee->kernel->reads[i])
        return (Place){0};
    if (!callee->inputs.at[i])
        translator_fail(
            t, arena_format(t->cx, "the sizes depend on the data of ins.%d, so its is_input must be 1", i));
    return place_to_read(t, callee->inputs.at[i]);
}

static void call_kernel(Translator *t, const Callee *callee, HeldList outputs)
{
    Context *cx = t->cx;
    const Kernel *kernel = callee->kernel;
    Step call = {0};
    for (int i = 0; i < callee->inputs.count; i++)
        list_push(cx, &call.places, input_place(t, callee, i));
    for (int i = 0; i < outputs.count; i++) {
        Place output = place_to_write(t, outputs.at[i], callee->code->name);
        for (int k = 0; k < call.places.count; k++)
            require_apart(t, output, call.places.at[k]);
        if (kernel->origins[i] >= 0) {
            Step *copy = step_add_at(t, STEP_COPY, callee->inputs.at[kernel->origins[i]]->place);
            list_push(cx, &copy->places, output);
            copy->is_origin = true;
        }
        list_push(cx, &call.places, output);
    }
    list_push(
        cx, &call.places,
        index_is(kernel->shared_size, 0)
            ? (Place){0}
            : place_allocate(t, kernel->shared_size, arena_format(cx, "scratch of %s", callee->code->name)));

    Step *step = step_add(t, STEP_CALL);
    step->places = call.places;
    step->call = callee->call;
    step->code = callee->code;
    /* A kernel that finds sizes takes them as parameters too, before they have values. */
    bool finds_sizes = t->kernels->generated->calls.at[callee->call].finds_sizes;
    for (int i = 0; i < kernel->sizes.count; i++) {
        const Index *size = kernel->sizes.at[i];
        list_push(cx, &step->values, finds_sizes && !size_has_value(t, size) ? index_int(cx, 0) : size);
        sizes_require_values(t, step->values.at[i]->variables);
    }
}

/* Makes the checks that need no data, as far as their sizes have values. */
static void check_sizes_at_hand(Translator *t, CheckList checks)
{
    for (int i = 0; i < checks.count; i++) {
        const Scalar *holds = checks.at[i].holds;
        bool can_check = !holds->reads_data;
        for (int k = 0; can_check && k < holds->variables->count; k++)
            can_check = size_has_value(t, holds->variables->at[k]->alone);
        if (can_check)
            step_check(t, checks.at[i]);
    }
}

/* Runs the part of the function's shape function that reads data, unless that has been done. */
static void find_sizes(Translator *t, const Node *node, HeldList inputs)
{
    Context *cx = t->cx;
    IndexList sizes = vm_introduced_sizes(cx, node->blocks[0]);
    if (!sizes.count || (size_has_value(t, sizes.at[0]) && !node_is(node, "vm.shape_func")))
        return;
    Callee callee = schedule(t, node, inputs, true);
    check_sizes_at_hand(t, callee.kernel->size_checks);

    const Type *type = type_tensor(cx, DTYPE_INT64, INDICES(index_int(cx, sizes.count)));
    const Held *found = held_at(t, type, place_allocate(t, vm_tensor_bytes(cx, type), NULL));
    call_kernel(t, &callee, held_tensors(cx, found));
    for (int i = 0; i < sizes.count; i++)
        size_read(t, sizes.at[i], found, i);
}

/* Its outs have known elements, so they need not be written. */
static const Held *translate_shape_func(Translator *t, const Node *node)
{
    Context *cx = t->cx;
    const Block *function = node->blocks[0];
    require_arguments(t, function, vm_given_types(cx, node));
    const bool *is_whole = vm_given_whole(cx, node);
    HeldList inputs = held_tensors(cx, operand(t, node, 0));
    for (int i = 0; i < inputs.count; i++)
        inputs.at[i] = is_whole[i] ? inputs.at[i] : NULL;
    find_sizes(t, node, inputs);
    check_sizes_at_hand(t,
                        instance_of_function(cx, function, instance_inputs(cx, function->parameters)).checks);
    return without_place(t, node);
}

static const Held *translate_invoke(Translator *t, const Node *node)
{
    Context *cx = t->cx;
    HeldList inputs = held_tensors(cx, operand(t, node, 0));
    HeldList outputs = held_tensors(cx, operand(t, node, 1));
    require_arguments(t, node->blocks[0], types_of(cx, inputs));
    find_sizes(t, node, inputs);

    Callee callee = schedule(t, node, inputs, false);
    for (int i = 0; i < callee.kernel->size_checks.count; i++)
        step_check(t, callee.kernel->size_checks.at[i]);
    sizes_match(t, callee.kernel->outputs, types_of(cx, outputs), (IndexList){0}, "outs");
    call_kernel(t, &callee, outputs);
    return without_place(t, node);
}

const Held *translate_vm_call(Translator *t, const Node *node)
{
    /* Lifetimes follow from the uses of a storage and of its aliases, so a kill adds nothing. */
    static const struct {
        const char *op;
        const Held *(*translate)(Translator *t, const Node *node);
    } rules[] = {
        {"memory.kill", without_place},
        {"memory.alloc_storage", translate_alloc_storage},
        {"memory.alloc_tensor", translate_alloc_tensor},
        {"vm.invoke_tvm_op", translate_invoke},
        {"vm.shape_func", translate_shape_func},
        {"vm.reshape_tensor", translate_reshape_tensor},
        {"ingot.view", translate_view},
    };
    for (int i = 0; i < COUNT_OF(rules); i++)
        if (node_is(node, rules[i].op))
            return rules[i].translate(t, node);
    if (!node->type->known)
        fail_internal(t->cx, "%s is outside every fused function", node->op->name);
    return without_place(t, node);
}
