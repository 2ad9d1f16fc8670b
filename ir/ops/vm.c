/* The vm and memory dialects, with their type rules.
 *
 * Sizes flow through them as expressions: a shape tensor has known elements, so a storage's size and a
 * tensor's shape are usually known without reading memory. The rules refuse what is certainly wrong. What
 * depends on sizes is checked where the program becomes steps (codegen/entry/). */
#include "ir/ops/vm.h"

#include "ir/ops/tables.h"
#include "ir/text.h"

PRINTF_LIKE(3, 4) static _Noreturn void refuse(Context *cx, const Node *node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *why = arena_vformat(cx, format, arguments);
    va_end(arguments);
    Call call = node_as_call(node);
    call_fail(cx, &call, "%s", why);
}

static _Noreturn void refuse_type(Context *cx, const Node *node, const char *what, const Type *type,
                                  const char *expected)
{
    refuse(cx, node, "%s is %s, but must be %s", what, type_text(cx, type, NULL), expected);
}

const Index *vm_known_size(Context *cx, const Type *type, int position)
{
    return type->known ? index_of_scalar(cx, type->known[position]) : NULL;
}

const Index *vm_tensor_bytes(Context *cx, const Type *tensor)
{
    return index_mul_int(cx, shape_count(cx, tensor->shape), dtypes[tensor->dtype].size);
}

TypeList vm_parameter_types(Context *cx, const Block *function)
{
    TypeList types = {0};
    for (int i = 0; i < function->parameters.count; i++)
        list_push(cx, &types, function->parameters.at[i]->type);
    return type_tensors(cx, type_tuple(cx, types));
}

IndexList vm_introduced_sizes(Context *cx, const Block *function)
{
    IndexList sizes = {0};
    for (int i = 0; i < function->nodes.count; i++)
        for (int k = 0; k < function->nodes.at[i]->introduced.count; k++)
            list_push(cx, &sizes, function->nodes.at[i]->introduced.at[k]);
    return sizes;
}

static const Type *nothing(Context *cx)
{
    return type_tuple(cx, (TypeList){0});
}

static const Type *operand_of_kind(Context *cx, const Node *node, int i, TypeKind kind, const char *what)
{
    static const char *const kinds[] = {
        [TYPE_TENSOR] = "a tensor", [TYPE_TUPLE] = "a tuple", [TYPE_STORAGE] = "a Storage"};
    const Type *type = node->inputs.at[i]->type;
    if (type->kind != kind)
        refuse_type(cx, node, what, type, kinds[kind]);
    return type;
}

/* The operand's value if it is known, else NULL. */
static const Index *number_operand(Context *cx, const Node *node, int i, const char *what)
{
    const Type *type = node->inputs.at[i]->type;
    if (type->kind != TYPE_TENSOR || type->dtype != DTYPE_INT64 || type->shape.rank != 0)
        refuse_type(cx, node, what, type, "an int64 scalar");
    const Index *value = vm_known_size(cx, type, 0);
    if (value && value->high < 0)
        refuse(cx, node, "%s is %s, but must not be negative", what, index_text(cx, value, NULL));
    return value;
}

/* The rank of the tensors whose shapes have this type, or -1. A scalar stands for the shape of a scalar. */
static int described_rank(const Type *type)
{
    if (type->kind != TYPE_TENSOR || !dtypes[type->dtype].is_integer || type->shape.rank > 1 ||
        !shape_is_static(type->shape))
        return -1;
    int64_t rank = type->shape.rank ? type->shape.at[0]->constant : 0;
    return rank <= RANK_LIMIT ? (int)rank : -1;
}

static void require_shape_type(Context *cx, const Node *node, const char *what, const Type *type,
                               const Type *subject)
{
    if (described_rank(type) != subject->shape.rank || type->dtype != DTYPE_INT64)
        refuse_type(cx, node, what, type,
                    arena_format(cx, "Tensor[(%d), int64], the shape of %s", subject->shape.rank,
                                 type_text(cx, subject, NULL)));
}

static bool sizes_differ(Context *cx, const Index *a, const Index *b)
{
    return scalar_is(index_equal(cx, a, b), 0);
}

/* Whether the tensor types could be the same for some values of their sizes. */
static bool types_may_agree(Context *cx, const Type *a, const Type *b)
{
    if (a->kind != TYPE_TENSOR || b->kind != TYPE_TENSOR || a->dtype != b->dtype ||
        a->shape.rank != b->shape.rank)
        return false;
    for (int axis = 0; axis < a->shape.rank; axis++)
        if (sizes_differ(cx, a->shape.at[axis], b->shape.at[axis]))
            return false;
    return true;
}

/* It recurses as deep as tuples nest. */
static void require_agreement(Context *cx, const Node *node, const char *what, const Type *type,
                              const Type *expected)
{
    if (type->kind == TYPE_TUPLE && expected->kind == TYPE_TUPLE &&
        type->fields.count == expected->fields.count) {
        for (int i = 0; i < type->fields.count; i++)
            require_agreement(cx, node, arena_format(cx, "%s.%d", what, i), type->fields.at[i],
                              expected->fields.at[i]);
    } else if (!types_may_agree(cx, type, expected)) {
        refuse_type(cx, node, what, type, type_text(cx, expected, NULL));
    }
}

/* The size that an attribute such as newshape=[?, 6] fixes for an axis, or NULL. */
static const Index *asserted_size(Context *cx, const Node *node, const Attr *asserted, int rank, int axis)
{
    if (asserted->kind == ATTR_NONE)
        return NULL;
    if (asserted->kind != ATTR_LIST || asserted->count != rank)
        refuse(cx, node, "%s must list %d sizes, as the shape operand does", asserted->name, rank);
    const Attr *item = axis < rank ? &asserted->items[axis] : NULL;
    return item && item->kind == ATTR_INT && item->integer >= 0 ? index_int(cx, item->integer) : NULL;
}

/* The shape that a shape operand holds. A size that is neither known nor asserted is introduced. */
static Shape shape_operand(Context *cx, Node *node, int i, const Attr *asserted)
{
    const Type *type = node->inputs.at[i]->type;
    Shape shape = {.rank = described_rank(type)};
    if (shape.rank < 0)
        refuse_type(cx, node, "the shape", type, arena_format(cx, "a list of up to %d integers", RANK_LIMIT));
    asserted_size(cx, node, asserted, shape.rank, shape.rank);
    for (int axis = 0; axis < shape.rank; axis++) {
        const Index *known = vm_known_size(cx, type, axis);
        const Index *fixed = asserted_size(cx, node, asserted, shape.rank, axis);
        if (known && known->high < 0)
            refuse(cx, node, "the size of axis %d is negative", axis);
        if (known && fixed && sizes_differ(cx, known, fixed))
            refuse(cx, node, "the shape has %s on axis %d, but %s has %s", index_text(cx, known, NULL), axis,
                   asserted->name, index_text(cx, fixed, NULL));
        shape.at[axis] = fixed ? fixed : known;
        if (!shape.at[axis]) {
            shape.at[axis] = index_size(cx, NULL);
            list_push(cx, &node->introduced, shape.at[axis]);
        }
    }
    return shape;
}

/* The type, which must hold shapes of that rank, with the sizes as its known elements. */
static const Type *holding_shape(Context *cx, const Type *type, Shape shape)
{
    const Scalar **known = NEW_ARRAY(cx, const Scalar *, shape.rank + 1);
    known[0] = scalar_int(cx, type->dtype, 0);
    for (int axis = 0; axis < shape.rank; axis++)
        known[axis] = scalar_cast(cx, type->dtype, scalar_index(cx, shape.at[axis]));
    return type_known(cx, type->dtype, type->shape, known);
}

static const Type *infer_shape_of(Context *cx, Node *node)
{
    Call call = node_as_call(node);
    Shape shape = operand_of_kind(cx, node, 0, TYPE_TENSOR, "the operand")->shape;
    DType dtype = attr_dtype(cx, &call, "dtype", DTYPE_INT64);
    if (!dtypes[dtype].is_integer)
        refuse(cx, node, "dtype is %s, but must be an integer type", dtypes[dtype].name);
    Shape holder = shape.rank ? INDICES(index_int(cx, shape.rank)) : (Shape){0};
    return holding_shape(cx, type_tensor(cx, dtype, holder), shape);
}

/* From TVM 0.14 a shape, which flat memory has no use for, stands between the size and the alignment. */
static const Type *infer_alloc_storage(Context *cx, Node *node)
{
    number_operand(cx, node, 0, "the size");
    if (node->inputs.count == 3 && described_rank(node->inputs.at[1]->type) < 0)
        refuse_type(cx, node, "the shape", node->inputs.at[1]->type, "a list of integers");
    const Index *alignment = number_operand(cx, node, node->inputs.count - 1, "the alignment");
    if (!alignment || !index_is_constant(alignment) || alignment->constant < 1 ||
        VM_ALIGNMENT % alignment->constant)
        refuse(cx, node, "the alignment must be a constant power of two, at most %d", VM_ALIGNMENT);
    return type_plain(cx, TYPE_STORAGE);
}

static const Type *infer_alloc_tensor(Context *cx, Node *node)
{
    Call call = node_as_call(node);
    operand_of_kind(cx, node, 0, TYPE_STORAGE, "the first operand");
    number_operand(cx, node, 1, "the offset");
    const Attr *asserted = attr_get(cx, &call, "const_shape");
    if (asserted->kind != ATTR_LIST)
        asserted = attr_get(cx, &call, "assert_shape");
    return type_tensor(cx, attr_dtype(cx, &call, "dtype", DTYPE_FLOAT32),
                       shape_operand(cx, node, 2, asserted));
}

static const Type *infer_reshape_tensor(Context *cx, Node *node)
{
    Call call = node_as_call(node);
    const Type *source = operand_of_kind(cx, node, 0, TYPE_TENSOR, "the first operand");
    Shape shape = shape_operand(cx, node, 1, attr_get(cx, &call, "newshape"));
    if (sizes_differ(cx, shape_count(cx, source->shape), shape_count(cx, shape)))
        refuse(cx, node, "cannot reshape %s into %s", shape_text(cx, source->shape, NULL),
               shape_text(cx, shape, NULL));
    return type_tensor(cx, source->dtype, shape);
}

/* ingot.view(x, offset, newshape): the elements of x from that one on, in another shape. */
static const Type *infer_view(Context *cx, Node *node)
{
    Call call = node_as_call(node);
    const Type *source = operand_of_kind(cx, node, 0, TYPE_TENSOR, "the first operand");
    number_operand(cx, node, 1, "the offset");
    return type_tensor(cx, source->dtype, attr_shape(cx, &call, "newshape"));
}

static const Type *infer_kill(Context *cx, Node *node)
{
    (void)node;
    return nothing(cx);
}

static const Type *infer_invoke(Context *cx, Node *node)
{
    const Block *function = node->blocks[0];
    TypeList parameters = {0};
    for (int i = 0; i < function->parameters.count; i++)
        list_push(cx, &parameters, function->parameters.at[i]->type);
    require_agreement(cx, node, "ins", node->inputs.at[0]->type, type_tuple(cx, parameters));

    TypeList result = {0};
    list_push(cx, &result, function->result->type);
    require_agreement(cx, node, "outs", node->inputs.at[1]->type,
                      result.at[0]->kind == TYPE_TUPLE ? result.at[0] : type_tuple(cx, result));
    return nothing(cx);
}

const bool *vm_given_whole(Context *cx, const Node *shape_func)
{
    const Block *function = shape_func->blocks[0];
    Call call = node_as_call(shape_func);
    IntList flags = attr_ints(cx, &call, "is_input");
    int count = vm_parameter_types(cx, function).count;
    if (flags.count != count && flags.count != function->parameters.count)
        refuse(cx, shape_func, "is_input has %d flags, but the function has %d parameters", flags.count,
               function->parameters.count);
    bool *whole = NEW_ARRAY(cx, bool, count);
    for (int i = 0, position = 0; i < function->parameters.count; i++)
        for (int left = type_tensors(cx, function->parameters.at[i]->type).count; left; left--, position++)
            whole[position] = flags.at[flags.count == count ? position : i] != 0;
    return whole;
}

static const Type *type_of_given_shape(Context *cx, const Node *node, const char *what, const Type *given,
                                       const Type *parameter)
{
    require_shape_type(cx, node, what, given, parameter);
    if (!given->known && parameter->shape.rank)
        refuse(cx, node, "%s must come from vm.shape_of, vm.shape_func or arithmetic on those", what);
    Shape shape = {.rank = parameter->shape.rank};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.at[axis] = vm_known_size(cx, given, axis);
    return type_tensor(cx, parameter->dtype, shape);
}

TypeList vm_given_types(Context *cx, const Node *shape_func)
{
    TypeList parameters = vm_parameter_types(cx, shape_func->blocks[0]);
    TypeList given = operand_of_kind(cx, shape_func, 0, TYPE_TUPLE, "ins")->fields;
    const bool *whole = vm_given_whole(cx, shape_func);
    if (given.count != parameters.count)
        refuse(cx, shape_func, "ins has %d fields, but the function takes %d tensors", given.count,
               parameters.count);
    TypeList types = {0};
    for (int i = 0; i < given.count; i++) {
        const char *what = arena_format(cx, "ins.%d, with is_input %d,", i, whole[i]);
        list_push(cx, &types,
                  whole[i] ? given.at[i]
                           : type_of_given_shape(cx, shape_func, what, given.at[i], parameters.at[i]));
        require_agreement(cx, shape_func, what, types.at[i], parameters.at[i]);
    }
    return types;
}

/* From here on the tensor is known to hold the shape. */
static void record_shape(Context *cx, const Node *shape_func, Node *out, Shape shape)
{
    if (!node_is(out, "memory.alloc_tensor") || out->type->known)
        refuse(cx, shape_func, "each of outs must come from memory.alloc_tensor, and be filled only once");
    out->type = holding_shape(cx, out->type, shape);
}

static const Type *infer_shape_func(Context *cx, Node *node)
{
    const Block *function = node->blocks[0];
    vm_given_types(cx, node);
    TypeList results = type_tensors(cx, function->result->type);
    const Node *outs = node->inputs.at[1];
    if (outs->kind != NODE_TUPLE || outs->inputs.count != results.count)
        refuse(cx, node,
               "outs must be a tuple, written out, with a shape for each of the function's %d results",
               results.count);
    for (int i = 0; i < results.count; i++) {
        require_shape_type(cx, node, arena_format(cx, "outs.%d", i), outs->inputs.at[i]->type, results.at[i]);
        record_shape(cx, node, outs->inputs.at[i], results.at[i]->shape);
    }
    node->introduced = vm_introduced_sizes(cx, function);
    return nothing(cx);
}

/* Allocations count as effects, since two that look alike are still two. */
#define STATEFUL (OP_NEVER_FOLDS | OP_HAS_EFFECT)

const OpDef vm_ops[] = {
    {.name = "vm.shape_of",
     .pattern = PATTERN_OPAQUE,
     .input_count = 1,
     .attrs = ATTR_SPECS(OPTIONAL("dtype")),
     .infer = infer_shape_of},
    {.name = "vm.shape_func",
     .pattern = PATTERN_OPAQUE,
     .flags = STATEFUL | OP_TAKES_FUNCTION,
     .input_count = 2,
     .attrs = ATTR_SPECS(REQUIRED("is_input")),
     .infer = infer_shape_func},
    {.name = "vm.invoke_tvm_op",
     .pattern = PATTERN_OPAQUE,
     .flags = STATEFUL | OP_TAKES_FUNCTION,
     .input_count = 2,
     .attrs = ATTR_SPECS(OPTIONAL("__dict__")),
     .infer = infer_invoke},
    {.name = "vm.reshape_tensor",
     .pattern = PATTERN_OPAQUE,
     .flags = OP_NEVER_FOLDS,
     .input_count = 2,
     .attrs = ATTR_SPECS(OPTIONAL("newshape")),
     .infer = infer_reshape_tensor},
    {.name = "ingot.view",
     .pattern = PATTERN_OPAQUE,
     .flags = OP_NEVER_FOLDS,
     .input_count = 2,
     .attrs = ATTR_SPECS(REQUIRED("newshape")),
     .infer = infer_view},
    {.name = "memory.alloc_storage",
     .pattern = PATTERN_OPAQUE,
     .flags = STATEFUL,
     .input_count = 2,
     .optional_inputs = 1,
     .attrs = ATTR_SPECS(OPTIONAL("dtype"), OPTIONAL("virtual_device"), OPTIONAL("se_scope"),
                         OPTIONAL("device_id"), OPTIONAL("device_type")),
     .infer = infer_alloc_storage},
    {.name = "memory.alloc_tensor",
     .pattern = PATTERN_OPAQUE,
     .flags = STATEFUL,
     .input_count = 3,
     .attrs = ATTR_SPECS(OPTIONAL("dtype"), OPTIONAL("const_shape"), OPTIONAL("assert_shape")),
     .infer = infer_alloc_tensor},
    {.name = "memory.kill",
     .pattern = PATTERN_OPAQUE,
     .flags = STATEFUL,
     .input_count = 1,
     .infer = infer_kill},
    {0},
};
