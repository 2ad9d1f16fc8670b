/* Computing a value while importing, for the rows that need one to choose their translation. */
#include "frontend/onnx/emit.h"
#include "frontend/onnx/importer.h"
#include "ir/effort.h"
#include "ir/instance.h"

/* A node's tensors, with tuples flattened. */
typedef struct Folded {
    bool is_known;
    LIST(const Tensor *) tensors;
} Folded;

static void set_size(Folding *f, const Index *variable, int64_t size)
{
    evaluator_set_size(&f->sizes, variable, size);
    map_put(f->sizes.cx, &f->sized, index_atom(variable), variable);
}

static bool has_sizes(const Folding *f, const Variables *variables, IndexList introduced)
{
    variables = variables_underlying(f->sizes.cx, variables);
    for (int i = 0; i < introduced.count; i++)
        variables = variables_without(f->sizes.cx, variables, index_atom(introduced.at[i]));
    for (int i = 0; i < variables->count; i++)
        if (!map_get(&f->sized, variables->at[i]))
            return false;
    return true;
}

static Folded *folded_tensor(Context *cx, const Tensor *tensor)
{
    Folded *folded = NEW(cx, Folded);
    folded->is_known = true;
    list_push(cx, &folded->tensors, tensor);
    return folded;
}

void importer_take_samples(Importer *importer, NodeList parameters, NamedTensors samples)
{
    Context *cx = importer->cx;
    Map by_name = {0};
    for (int i = 0; i < samples.count; i++)
        map_put_text(cx, &by_name, samples.at[i].name, samples.at[i].tensor);
    for (int i = 0; i < parameters.count; i++) {
        const Node *parameter = parameters.at[i];
        const Tensor *sample = map_get_text(&by_name, parameter->name);
        bool fits = sample && sample->dtype == dtype_of(parameter) && sample->rank == rank_of(parameter);
        for (int axis = 0; fits && axis < sample->rank; axis++) {
            const Index *size = size_of(parameter, axis);
            if (!index_is_constant(size) && !map_get(&importer->samples.sized, index_atom(size)))
                set_size(&importer->samples, size, sample->shape[axis]);
            fits = evaluate_index(&importer->samples.sizes, size) == sample->shape[axis];
        }
        if (fits && sample->data)
            map_put(cx, &importer->samples.values, parameter, folded_tensor(cx, sample));
    }
}

static const Folded *fold_known(Folding *f, const Type *type)
{
    Context *cx = f->sizes.cx;
    int64_t shape[RANK_LIMIT];
    for (int axis = 0; axis < type->shape.rank; axis++)
        shape[axis] = type->shape.at[axis]->constant;
    Tensor *tensor = tensor_create(cx, type->dtype, type->shape.rank, shape);
    for (int64_t i = 0; i < tensor_count(tensor); i++) {
        if (!has_sizes(f, type->known[i]->variables, (IndexList){0}))
            return NEW(cx, Folded);
        value_store(type->dtype, tensor->data, i, evaluate_scalar(&f->sizes, type->known[i]));
    }
    return folded_tensor(cx, tensor);
}

static const Folded *fold_call(Folding *f, const Node *node, const Folded *operands)
{
    Context *cx = f->sizes.cx;
    Folded *folded = NEW(cx, Folded);
    StageList inputs = instance_inputs(cx, node->inputs);
    for (int i = 0; i < inputs.count; i++)
        evaluator_set_input(&f->sizes, inputs.at[i], operands->tensors.at[i]);
    Instance instance = instance_of_call(cx, node, inputs);
    if (effort_of_stages(cx, instance.outputs) > FOLDING_STEP_LIMIT)
        return folded;
    for (int i = 0; i < instance.sizes.count; i++)
        set_size(f, instance.sizes.at[i].variable, evaluate_index(&f->sizes, instance.sizes.at[i].value));
    for (int i = 0; i < instance.checks.count; i++) {
        const Check *check = &instance.checks.at[i];
        if (!evaluate_scalar(&f->sizes, check->holds).integer)
            fail_at(cx, check->origin, INGOT_ERROR_MODEL, "%s", check->message);
    }
    for (int i = 0; i < instance.outputs.count; i++)
        list_push(cx, &folded->tensors, evaluate_stage(&f->sizes, instance.outputs.at[i]));
    folded->is_known = true;
    return folded;
}

static const Folded *fold_field(Context *cx, const Node *node, Folded *tuple)
{
    TypeList fields = node->inputs.at[0]->type->fields;
    for (int i = 0; i < node->field; i++)
        tuple->tensors.at += type_tensors(cx, fields.at[i]).count;
    tuple->tensors.count = type_tensors(cx, node->type).count;
    return tuple;
}

static bool reads_operands(const Node *node)
{
    if (node->type->known)
        return false;
    return node->kind == NODE_TUPLE || node->kind == NODE_FIELD ||
           (node->kind == NODE_CALL && !(node->op->flags & (OP_NEVER_FOLDS | OP_HAS_EFFECT)));
}

static const Folded *fold_node(Folding *f, const Node *node)
{
    Context *cx = f->sizes.cx;
    if (node->kind == NODE_CONSTANT)
        return folded_tensor(cx, node->constant);
    if (node->type->known)
        return fold_known(f, node->type);
    if (!reads_operands(node))
        return NEW(cx, Folded);

    Folded *operands = NEW(cx, Folded);
    for (int i = 0; i < node->inputs.count; i++) {
        const Folded *input = map_get(&f->values, node->inputs.at[i]);
        if (!input->is_known)
            return input;
        for (int j = 0; j < input->tensors.count; j++)
            list_push(cx, &operands->tensors, input->tensors.at[j]);
    }
    operands->is_known = true;
    if (node->kind == NODE_TUPLE)
        return operands;
    if (node->kind == NODE_FIELD)
        return fold_field(cx, node, operands);
    bool is_sized = has_sizes(f, node_variables(cx, node), node->introduced);
    return is_sized ? fold_call(f, node, operands) : NEW(cx, Folded);
}

/* Operands are computed in order, up to the first that cannot be. */
static const Tensor *fold(Folding *f, Node *root)
{
    typedef struct Visit {
        const Node *node;
        int next;
    } Visit;
    Context *cx = f->sizes.cx;
    LIST(Visit) stack = {0};
    list_push(cx, &stack, (Visit){root});
    while (!map_get(&f->values, root)) {
        Visit *visit = &stack.at[stack.count - 1];
        const Node *node = visit->node;
        if (reads_operands(node) && visit->next < node->inputs.count) {
            const Node *operand = node->inputs.at[visit->next];
            const Folded *folded = map_get(&f->values, operand);
            if (folded)
                visit->next = folded->is_known ? visit->next + 1 : node->inputs.count;
            else
                list_push(cx, &stack, (Visit){operand});
            continue;
        }
        map_put(cx, &f->values, node, fold_node(f, node));
        stack.count--;
    }
    const Folded *folded = map_get(&f->values, root);
    return folded->is_known ? folded->tensors.at[0] : NULL;
}

const Tensor *onnx_fold(Translation *t, Node *value)
{
    return fold(&t->importer->constants, value);
}

bool onnx_can_fix(Translation *t, Node *value)
{
    return onnx_fold(t, value) || fold(&t->importer->samples, value);
}

const Tensor *onnx_fixed(Translation *t, Node *value, const char *what)
{
    const Tensor *tensor = onnx_fold(t, value);
    if (tensor)
        return tensor;
    tensor = fold(&t->importer->samples, value);
    if (!tensor)
        onnx_refuse(t,
                    "%s must be known when compiling: pin the sizes or give the inputs behind it as "
                    "weights",
                    what);
    Node *constant = node_constant(t->b, tensor);
    Node *same = APPLY(t, "equal", onnx_reshape(t, value, constant->type->shape), constant);
    onnx_require(t, same, arena_format(t->cx, "%s is not what the model was compiled for", what));
    return tensor;
}

static IntList tensor_ints(Translation *t, const Tensor *tensor, const char *what)
{
    if (dtypes[tensor->dtype].is_float)
        fail(t->cx, "%s must hold integers, not %s", what, dtypes[tensor->dtype].name);
    if (tensor_count(tensor) > NODE_LIMIT)
        onnx_refuse(t, "%s has over %d elements", what, NODE_LIMIT);
    IntList values = {0};
    for (int64_t i = 0; i < tensor_count(tensor); i++)
        list_push(t->cx, &values, value_load(tensor->dtype, tensor->data, i).integer);
    return values;
}

IntList onnx_fixed_ints(Translation *t, Node *value, const char *what)
{
    if (!value || index_is(shape_count(t->cx, value->type->shape), 0))
        return (IntList){0};
    return tensor_ints(t, onnx_fixed(t, value, what), what);
}

int64_t onnx_fixed_int(Translation *t, Node *value, const char *what)
{
    IntList values = onnx_fixed_ints(t, value, what);
    if (values.count != 1)
        fail(t->cx, "%s must be one number, but has %d", what, values.count);
    return values.at[0];
}

int64_t onnx_fixed_size(Translation *t, const Index *size, const char *what)
{
    return index_is_constant(size) ? size->constant : onnx_fixed_int(t, onnx_size(t, size), what);
}

bool onnx_known_sizes(Translation *t, Node *value, IndexList *sizes)
{
    Context *cx = t->cx;
    *sizes = (IndexList){0};
    if (dtypes[dtype_of(value)].is_float)
        fail(cx, "sizes and positions must be integers, not %s", dtypes[dtype_of(value)].name);
    if (value->type->known) {
        for (int64_t i = 0; i < shape_count(cx, value->type->shape)->constant; i++)
            list_push(cx, sizes, index_of_scalar(cx, value->type->known[i]));
        return true;
    }
    const Tensor *tensor = onnx_fold(t, value);
    IntList values = tensor ? tensor_ints(t, tensor, "a list of sizes") : (IntList){0};
    for (int i = 0; i < values.count; i++)
        list_push(cx, sizes, index_int(cx, values.at[i]));
    return tensor;
}
