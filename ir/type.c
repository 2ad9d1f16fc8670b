/* Making and comparing types. */
#include "ir/type.h"

const Type *type_known(Context *cx, DType dtype, Shape shape, const Scalar *const *known)
{
    /* A size that is dynamic, or negative in a branch that cannot run, is checked by the run. */
    int64_t sizes[RANK_LIMIT];
    for (int i = 0; i < shape.rank; i++)
        sizes[i] = index_is_constant(shape.at[i]) && shape.at[i]->constant > 0 ? shape.at[i]->constant : 0;
    tensor_check_shape(cx, shape.rank, sizes);
    Type type = {TYPE_TENSOR, dtype, shape, known};
    return arena_copy(cx, &type, sizeof type);
}

const Type *type_tensor(Context *cx, DType dtype, Shape shape)
{
    return type_known(cx, dtype, shape, NULL);
}

const Type *type_tuple(Context *cx, TypeList fields)
{
    Type type = {TYPE_TUPLE, .depth = 1};
    for (int i = 0; i < fields.count; i++) {
        list_push(cx, &type.fields, fields.at[i]);
        type.depth = fields.at[i]->depth < type.depth ? type.depth : fields.at[i]->depth + 1;
        type.part_count += fields.at[i]->part_count + 1;
        if (type.depth > TUPLE_DEPTH_LIMIT || type.part_count > TUPLE_PART_LIMIT)
            fail(cx, "a tuple is too large: the limits are %d levels and %d parts", TUPLE_DEPTH_LIMIT,
                 TUPLE_PART_LIMIT);
    }
    return arena_copy(cx, &type, sizeof type);
}

const Type *type_plain(Context *cx, TypeKind kind)
{
    Type *type = NEW(cx, Type);
    type->kind = kind;
    return type;
}

static void gather_tensors(Context *cx, const Type *type, TypeList *tensors)
{
    if (type->kind == TYPE_TENSOR)
        list_push(cx, tensors, type);
    for (int i = 0; i < type->fields.count; i++)
        gather_tensors(cx, type->fields.at[i], tensors);
}

TypeList type_tensors(Context *cx, const Type *type)
{
    TypeList tensors = {0};
    gather_tensors(cx, type, &tensors);
    return tensors;
}

bool type_equal(const Type *a, const Type *b)
{
    if (a->kind != b->kind || a->fields.count != b->fields.count)
        return false;
    for (int i = 0; i < a->fields.count; i++)
        if (!type_equal(a->fields.at[i], b->fields.at[i]))
            return false;
    return a->kind != TYPE_TENSOR || (a->dtype == b->dtype && indices_equal(a->shape, b->shape));
}

bool type_is_static(const Type *type)
{
    for (int i = 0; i < type->fields.count; i++)
        if (!type_is_static(type->fields.at[i]))
            return false;
    return shape_is_static(type->shape);
}

const Variables *type_variables(Context *cx, const Type *type)
{
    const Variables *variables = variables_none(cx);
    for (int i = 0; i < type->fields.count; i++)
        variables = variables_union(cx, variables, type_variables(cx, type->fields.at[i]));
    for (int i = 0; i < type->shape.rank; i++)
        variables = variables_union(cx, variables, type->shape.at[i]->variables);
    int64_t known = type->known ? shape_count(cx, type->shape)->constant : 0;
    for (int64_t i = 0; i < known; i++)
        variables = variables_union(cx, variables, type->known[i]->variables);
    return variables;
}
