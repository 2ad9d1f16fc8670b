/* The operators of the vm dialect, for the interpreter. What a hand-written program can get wrong about
 * memory is an error here, never a stray access. */
#include "ir/interpreter.h"
#include "ir/text.h"

#include <string.h>

static const Tensor *operand(Interpreter *it, const Node *node, int i)
{
    return interpreter_value(it, node->inputs.at[i]).at[0];
}

static int64_t element(const Tensor *tensor, int64_t position)
{
    return value_load(tensor->dtype, tensor->data, position).integer;
}

static TensorList only(Interpreter *it, const Tensor *tensor)
{
    TensorList value = {0};
    list_push(it->memory, &value, tensor);
    return value;
}

/* A tensor with no data, of the given type's rank, whose sizes are the elements of another. */
static Tensor *shaped_by(Interpreter *it, const Type *type, const Tensor *sizes)
{
    int64_t shape[RANK_LIMIT];
    for (int axis = 0; axis < type->shape.rank; axis++) {
        shape[axis] = element(sizes, axis);
        if (index_is_constant(type->shape.at[axis]) && !index_is(type->shape.at[axis], shape[axis]))
            fail(it->memory, "size %" PRId64 " on axis %d does not fit %s", shape[axis], axis,
                 type_text(it->cx, type, NULL));
    }
    return tensor_describe(it->memory, type->dtype, type->shape.rank, shape);
}

static TensorList view_into(Interpreter *it, const Node *node, Tensor *view, const Tensor *whole,
                            int64_t offset)
{
    size_t size = tensor_bytes(whole);
    if (tensor_bytes(view) &&
        (offset < 0 || (size_t)offset > size || tensor_bytes(view) > size - (size_t)offset))
        fail(it->memory, "%s: %zu bytes at offset %" PRId64 " do not fit in %zu", node->op->name,
             tensor_bytes(view), offset, size);
    view->data = tensor_bytes(view) ? (char *)whole->data + offset : whole->data;
    return only(it, view);
}

static void store_shape(const Tensor *destination, const Tensor *subject)
{
    for (int axis = 0; axis < subject->rank; axis++)
        value_store(destination->dtype, destination->data, axis, (Value){.integer = subject->shape[axis]});
}

static TensorList run_shape_of(Interpreter *it, const Node *node)
{
    const Tensor *subject = operand(it, node, 0);
    Tensor *shape =
        tensor_create(it->memory, node->type->dtype, node->type->shape.rank, (int64_t[]){subject->rank});
    store_shape(shape, subject);
    return only(it, shape);
}

static TensorList run_alloc_storage(Interpreter *it, const Node *node)
{
    return only(it, tensor_create(it->memory, DTYPE_UINT8, 1, (int64_t[]){element(operand(it, node, 0), 0)}));
}

static TensorList run_alloc_tensor(Interpreter *it, const Node *node)
{
    Tensor *tensor = shaped_by(it, node->type, operand(it, node, 2));
    return view_into(it, node, tensor, operand(it, node, 0), element(operand(it, node, 1), 0));
}

static TensorList run_reshape_tensor(Interpreter *it, const Node *node)
{
    const Tensor *source = operand(it, node, 0);
    Tensor *view = shaped_by(it, node->type, operand(it, node, 1));
    if (tensor_count(view) != tensor_count(source))
        fail(it->memory, "%s: cannot reshape %" PRId64 " elements into %" PRId64, node->op->name,
             tensor_count(source), tensor_count(view));
    return view_into(it, node, view, source, 0);
}

static TensorList run_view(Interpreter *it, const Node *node)
{
    Evaluator e = {.cx = it->memory, .sizes = it->sizes.sizes};
    Tensor *view = evaluate_shape(&e, node->type->dtype, node->type->shape);
    int64_t offset = element(operand(it, node, 1), 0) * dtypes[view->dtype].size;
    return view_into(it, node, view, operand(it, node, 0), offset);
}

static TensorList run_invoke(Interpreter *it, const Node *node)
{
    TensorList results =
        interpreter_call_function(it, node->blocks[0], interpreter_value(it, node->inputs.at[0]));
    TensorList outputs = interpreter_value(it, node->inputs.at[1]);
    for (int i = 0; i < results.count; i++) {
        const Tensor *result = results.at[i];
        if (memcmp(result->shape, outputs.at[i]->shape, (size_t)result->rank * sizeof(int64_t)) != 0)
            fail_at(it->memory, node->origin, INGOT_ERROR_MODEL, "%s: output %d has shape %s, but needs %s",
                    node->op->name, i, shape_text(it->cx, shape_of_tensor(it->cx, outputs.at[i]), NULL),
                    shape_text(it->cx, shape_of_tensor(it->cx, result), NULL));
        if (tensor_bytes(result))
            memmove(outputs.at[i]->data, result->data, tensor_bytes(result));
    }
    return (TensorList){0};
}

static TensorList run_shape_func(Interpreter *it, const Node *node)
{
    const Block *function = node->blocks[0];
    const Call call = node_as_call(node);
    IntList is_input = attr_ints(it->memory, &call, "is_input");
    TensorList given = interpreter_value(it, node->inputs.at[0]);
    TensorList arguments = {0};
    for (int i = 0; i < function->parameters.count; i++) {
        TypeList types = type_tensors(it->memory, function->parameters.at[i]->type);
        for (int k = 0; k < types.count; k++) {
            const Tensor *tensor = given.at[arguments.count];
            bool is_whole = is_input.at[is_input.count == given.count ? arguments.count : i];
            list_push(it->memory, &arguments, is_whole ? tensor : shaped_by(it, types.at[k], tensor));
        }
    }
    TensorList results = interpreter_result_shapes(it, function, arguments);
    for (int i = 0; i < results.count; i++)
        store_shape(interpreter_value(it, node->inputs.at[1]).at[i], results.at[i]);
    return (TensorList){0};
}

static TensorList run_kill(Interpreter *it, const Node *node)
{
    (void)it;
    (void)node;
    return (TensorList){0};
}

TensorList interpreter_run_vm(Interpreter *it, const Node *node)
{
    static const struct {
        const char *op;
        TensorList (*run)(Interpreter *it, const Node *node);
    } runners[] = {
        {"vm.shape_of", run_shape_of},
        {"vm.shape_func", run_shape_func},
        {"vm.invoke_tvm_op", run_invoke},
        {"vm.reshape_tensor", run_reshape_tensor},
        {"memory.alloc_storage", run_alloc_storage},
        {"memory.alloc_tensor", run_alloc_tensor},
        {"memory.kill", run_kill},
        {"ingot.view", run_view},
    };
    for (int i = 0; i < COUNT_OF(runners); i++)
        if (node_is(node, runners[i].op))
            return runners[i].run(it, node);
    fail_internal(it->memory, "the interpreter lacks %s", node->op->name);
}
