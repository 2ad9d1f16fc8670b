/* Running operators' definitions. Everything that all operators have in common is done here: half types,
 * dyn.* forms, and sizes that come from data. */
#include "ir/instance.h"

#include "ir/known.h"
#include "ir/substitute.h"
#include "ir/text.h"

enum { ATTR_OPERAND_LIMIT = 4096 };

static void add_inputs(Context *cx, const Node *node, StageList *inputs)
{
    if (node->kind == NODE_TUPLE) {
        for (int i = 0; i < node->inputs.count; i++)
            add_inputs(cx, node->inputs.at[i], inputs);
        return;
    }
    TypeList tensors = type_tensors(cx, node->type);
    for (int i = 0; i < tensors.count; i++) {
        const Type *type = tensors.at[i];
        Stage *input = stage_input(cx, type->dtype, type->shape);
        input->known = type->known;
        input->constant = node->constant;
        if (!input->constant && type->known)
            input->constant = known_tensor(cx, type->dtype, type->shape, type->known);
        list_push(cx, inputs, input);
    }
}

StageList instance_inputs(Context *cx, NodeList nodes)
{
    StageList inputs = {0};
    for (int i = 0; i < nodes.count; i++)
        add_inputs(cx, nodes.at[i], &inputs);
    return inputs;
}

/* The part of an operand under a partial position, as nested lists. */
static Attr attr_of_operand(Context *cx, const char *name, const Stage *operand, Indices position)
{
    if (position.rank == operand->shape.rank)
        return attr_of_scalar(name, scalar_load(cx, operand, position));
    Attrs items = {0};
    for (int64_t i = 0; i < operand->shape.at[position.rank]->constant; i++)
        list_push(cx, &items,
                  attr_of_operand(cx, NULL, operand, indices_join(cx, position, INDICES(index_int(cx, i)))));
    return attr_of_list(cx, name, items.at, items.count);
}

Call instance_static_call(Context *cx, const Node *node, StageList inputs)
{
    Call call = node_as_call(node);
    if (node->op->static_form) {
        const OpDef *form = op_find(cx, node->op->static_form);
        call.attrs = NO_ATTRS;
        for (int i = 0; i < node->attrs.count; i++)
            if (op_attr_spec(cx, form, node->attrs.at[i].name))
                list_push(cx, &call.attrs, node->attrs.at[i]);

        StageList kept = {0};
        for (int i = 0; i < inputs.count; i++) {
            const char *name = i < DYNAMIC_OPERAND_LIMIT ? node->op->operand_attrs[i] : NULL;
            Shape shape = inputs.at[i]->shape;
            if (name && (!shape_is_static(shape) || shape_count(cx, shape)->constant > ATTR_OPERAND_LIMIT))
                call_fail(cx, &call, "%s has shape %s, but must be short and of fixed length", name,
                          shape_text(cx, shape, NULL));
            if (name)
                call.attrs =
                    attrs_with(cx, call.attrs, attr_of_operand(cx, name, inputs.at[i], (Indices){0}));
            else
                list_push(cx, &kept, inputs.at[i]);
        }
        call.op = form;
        inputs = kept;
    }
    call.inputs = inputs.at;
    call.input_count = inputs.count;
    return call;
}

/* Returns the type that float32 outputs are rounded to. */
static DType widen_halves(Context *cx, Call *call)
{
    DType first_float = DTYPE_COUNT;
    const Stage **widened = NEW_ARRAY(cx, const Stage *, call->input_count);
    for (int i = 0; i < call->input_count; i++) {
        DType dtype = call->inputs[i]->dtype;
        if (first_float == DTYPE_COUNT && dtypes[dtype].is_float)
            first_float = dtype;
        widened[i] = stage_cast(cx, dtype_is_half(dtype) ? DTYPE_FLOAT32 : dtype, call->inputs[i]);
    }
    call->inputs = widened;
    return dtype_is_half(first_float) ? first_float : DTYPE_FLOAT32;
}

static void check_shape(Context *cx, Call *call, Shape shape)
{
    int64_t sizes[RANK_LIMIT] = {0};
    for (int i = 0; i < shape.rank; i++) {
        const Index *size = shape.at[i];
        if (size->low < 0)
            call_require(cx, call, index_at_most(cx, index_int(cx, 0), size),
                         "the result would have the negative size %s", index_text(cx, size, NULL));
        sizes[i] = index_is_constant(size) ? size->constant : 1;
    }
    tensor_describe(cx, DTYPE_BOOL, shape.rank, sizes);
}

static Call run_definition(Context *cx, const Node *node, StageList inputs)
{
    Origin outer = cx->origin;
    cx->origin = node->origin;
    Call call = instance_static_call(cx, node, inputs);
    DType narrow = call.op->flags & OP_SEES_HALF ? DTYPE_FLOAT32 : widen_halves(cx, &call);
    call.op->define(cx, &call);
    for (int i = 0; i < call.outputs.count; i++) {
        check_shape(cx, &call, call.outputs.at[i]->shape);
        if (call.outputs.at[i]->dtype == DTYPE_FLOAT32)
            call.outputs.at[i] = stage_cast(cx, narrow, call.outputs.at[i]);
    }
    cx->origin = outer;
    return call;
}

const Type *instance_infer(Context *cx, Node *node)
{
    Call call = run_definition(cx, node, instance_inputs(cx, node->inputs));
    /* A value whose checks read data is not known until they have passed. */
    bool may_be_known = true;
    for (int i = 0; i < call.checks.count; i++)
        may_be_known &= !call.checks.at[i].holds->reads_data;

    Map variables = {0};
    TypeList types = {0};
    for (int i = 0; i < call.outputs.count; i++) {
        const Stage *output = call.outputs.at[i];
        Shape shape = output->shape;
        for (int j = 0; j < shape.rank; j++) {
            if (shape.at[j]->reads_data && !map_get(&variables, shape.at[j])) {
                const Index *size = index_of_scalar(cx, known_scalar(cx, scalar_index(cx, shape.at[j])));
                if (size->reads_data) {
                    size = index_size(cx, NULL);
                    list_push(cx, &node->introduced, size);
                }
                map_put(cx, &variables, shape.at[j], size);
            }
            if (shape.at[j]->reads_data)
                shape.at[j] = map_get(&variables, shape.at[j]);
        }
        check_shape(cx, &call, shape);
        list_push(cx, &types,
                  type_known(cx, output->dtype, shape, may_be_known ? known_elements(cx, output) : NULL));
    }
    return types.count == 1 && !(call.op->flags & OP_GIVES_TUPLE) ? types.at[0] : type_tuple(cx, types);
}

/* Gives the stages that a definition made the sizes that the node's type has for those that read data. */
static void rename_sizes(Context *cx, StageList outputs, const Map *renamed, int first_id)
{
    StageList pending = {0};
    Map seen = {0};
    for (int i = 0; i < outputs.count; i++)
        list_push(cx, &pending, outputs.at[i]);
    while (pending.count) {
        Stage *stage = (Stage *)pending.at[--pending.count];
        if (stage->id < first_id || map_get(&seen, stage))
            continue;
        map_put(cx, &seen, stage, stage);
        for (int i = 0; i < stage->shape.rank; i++)
            if (map_get(renamed, stage->shape.at[i]))
                stage->shape.at[i] = map_get(renamed, stage->shape.at[i]);
        StageList reads = stage_reads(cx, stage);
        for (int i = 0; i < reads.count; i++)
            list_push(cx, &pending, reads.at[i]);
    }
}

static void add_call(Context *cx, Instance *instance, const Node *node, StageList inputs)
{
    int first_id = cx->next_id + 1;
    Call call = run_definition(cx, node, inputs);
    for (int i = 0; i < call.checks.count; i++)
        list_push(cx, &instance->checks, call.checks.at[i]);

    TypeList types = type_tensors(cx, node->type);
    Map defined = {0};
    Map renamed = {0};
    for (int i = 0; i < types.count; i++)
        for (int j = 0; j < types.at[i]->shape.rank; j++) {
            const Index *size = call.outputs.at[i]->shape.at[j];
            if (node->introduced.count && !map_get(&defined, types.at[i]->shape.at[j]))
                map_put(cx, &defined, types.at[i]->shape.at[j], size);
            if (size->reads_data)
                map_put(cx, &renamed, size, types.at[i]->shape.at[j]);
        }
    for (int i = 0; i < node->introduced.count; i++)
        list_push(cx, &instance->sizes,
                  (SizeDefinition){node->introduced.at[i], map_get(&defined, node->introduced.at[i])});
    if (renamed.count)
        rename_sizes(cx, call.outputs, &renamed, first_id);

    /* An operand that has become a constant since the node was typed gives the same sizes in another form. */
    for (int i = 0; i < types.count; i++)
        if (!indices_equal(call.outputs.at[i]->shape, types.at[i]->shape)) {
            Stage *retyped = map_begin(cx, types.at[i]->shape);
            call.outputs.at[i] = map_end(cx, retyped, scalar_load(cx, call.outputs.at[i], retyped->axes));
        }
    instance->outputs = call.outputs;
}

Instance instance_of_call(Context *cx, const Node *node, StageList inputs)
{
    Instance instance = {.inputs = inputs, .outputs = inputs};
    if (!(node->op->flags & OP_IS_BARRIER))
        add_call(cx, &instance, node, inputs);
    return instance;
}

static StageList stages_of_field(Context *cx, const Node *node, StageList tuple)
{
    const TypeList *fields = &node->inputs.at[0]->type->fields;
    int first = 0;
    for (int i = 0; i < node->field; i++)
        first += fields->at[i]->kind == TYPE_TENSOR ? 1 : type_tensors(cx, fields->at[i]).count;
    return (StageList){tuple.at + first, type_tensors(cx, node->type).count};
}

static StageList stages_of_node(Context *cx, Instance *instance, Node *node, const Map *values)
{
    if (node->kind == NODE_CONSTANT)
        return instance_inputs(cx, NODES(node));
    if (node->kind == NODE_FIELD)
        return stages_of_field(cx, node, *(StageList *)map_get(values, node->inputs.at[0]));
    StageList operands = {0};
    for (int i = 0; i < node->inputs.count; i++) {
        const StageList *stages = map_get(values, node->inputs.at[i]);
        if (!stages)
            fail_at(cx, node->origin, INGOT_ERROR_MODEL,
                    "a primitive function uses a value that is not its parameter");
        for (int j = 0; j < stages->count; j++)
            list_push(cx, &operands, stages->at[j]);
    }
    if (node->kind == NODE_TUPLE || (node->kind == NODE_CALL && node->op->flags & OP_IS_BARRIER))
        return operands;
    if (node->kind != NODE_CALL || node->op->infer)
        fail_at(cx, node->origin, INGOT_ERROR_MODEL, "a primitive function may hold only tensor operators");
    add_call(cx, instance, node, operands);
    return instance->outputs;
}

Instance instance_of_function(Context *cx, const Block *function, StageList inputs)
{
    Instance instance = {.inputs = inputs};
    Map values = {0};
    for (int i = 0, first = 0; i < function->parameters.count; i++) {
        StageList stages = {inputs.at + first, type_tensors(cx, function->parameters.at[i]->type).count};
        map_put(cx, &values, function->parameters.at[i], arena_copy(cx, &stages, sizeof stages));
        first += stages.count;
    }
    for (int i = 0; i < function->nodes.count; i++) {
        StageList stages = stages_of_node(cx, &instance, function->nodes.at[i], &values);
        map_put(cx, &values, function->nodes.at[i], arena_copy(cx, &stages, sizeof stages));
    }
    instance.outputs = *(StageList *)map_get(&values, function->result);
    return instance;
}

const Index *instance_view(Context *cx, const Instance *instance, int output, int *input)
{
    const Stage *result = instance->outputs.at[output];
    Indices axes = shape_axes(cx, result->shape);
    const Stage *source = result;
    Indices position = axes;
    while (source->kind == STAGE_MAP && !source->routine) {
        /* Operators see half types as float32, and that round trip changes nothing. */
        const Scalar *value = stage_value_at(cx, source, position);
        if (value->kind == SCALAR_CAST && dtype_is_half(result->dtype) &&
            (value->dtype == result->dtype || value->dtype == DTYPE_FLOAT32))
            value = value->operands[0];
        if (value->kind != SCALAR_LOAD || (value->dtype != result->dtype && value->dtype != DTYPE_FLOAT32))
            return NULL;
        source = value->stage;
        position = *value->position;
    }
    const Index *offset =
        index_sub(cx, shape_flatten(cx, source->shape, position), shape_flatten(cx, result->shape, axes));
    if (source->dtype != result->dtype || offset->variables->has_axes || offset->reads_data)
        return NULL;
    for (*input = 0; *input < instance->inputs.count; ++*input)
        if (instance->inputs.at[*input] == source)
            return offset;
    return NULL;
}
