/* Types and sizes as written, against those that were inferred. An annotation never changes a type: it is
 * checked, and it gives names to sizes. */
#include "frontend/relay/elaborator.h"

#include "ir/text.h"

#include <string.h>

typedef struct SizeFunction {
    const char *name;
    AtomKind kind;
} SizeFunction;

static const SizeFunction size_functions[] = {
    {"floordiv", ATOM_FLOORDIV}, {"floormod", ATOM_FLOORMOD},   {"min", ATOM_MIN},
    {"max", ATOM_MAX},           {"broadcast", ATOM_BROADCAST},
};

const char *form_size_name(const Elaborator *e, const Form *size)
{
    if (size->kind == FORM_META && strncmp(size->meta.key, "tir.", strlen("tir.")) == 0)
        return metadata_size_name(e->metadata, size->meta);
    return size->kind == FORM_NAME ? size->text : NULL;
}

/* The space keeps ?1 apart from a size named ?"?1". */
static const char *size_key(const Elaborator *e, const Form *size)
{
    const char *name = form_size_name(e, size);
    if (name)
        return arena_format(e->cx, " %s", name);
    return size->kind == FORM_NUMBERED ? size->text : NULL;
}

static const Index *find_size(const Frame *frame, const char *key)
{
    const Index *size = NULL;
    for (; frame && !size; frame = frame->outer)
        size = map_get_text(&frame->sizes, key);
    return size;
}

void form_bind_size(Elaborator *e, Place place, const Form *size, const Index *value)
{
    const char *key = size_key(e, size);
    if (key)
        map_put_text(e->cx, &place.frame->sizes, key, value);
}

static const Index *evaluate_size(Elaborator *e, Place place, const Form *form)
{
    const Scalar *value = form_scalar(e, place, form);
    if (value->dtype != DTYPE_INT64)
        refuse_at(e, form->offset, "expected a size, but this is %s", dtypes[value->dtype].name);
    return index_of_scalar(e->cx, value);
}

static const Index *evaluate_arithmetic(Elaborator *e, Place place, const Form *form)
{
    const Index *total = evaluate_size(e, place, form->items.at[0]);
    for (int i = 1; i < form->items.count; i++) {
        const Index *item = evaluate_size(e, place, form->items.at[i]);
        total = form->kind == FORM_SUM ? index_add(e->cx, total, item) : index_mul(e->cx, total, item);
    }
    return form->kind == FORM_NEGATION ? index_mul_int(e->cx, total, -1) : total;
}

static void expect_operands(const Elaborator *e, const Form *form, int count)
{
    if (form->items.count != count)
        refuse_at(e, form->offset, "%s takes %d operand%s, not %d", form->text, count, count == 1 ? "" : "s",
                  form->items.count);
}

/* float32(0.5f) is read in that type, and not as a double that is then rounded. */
static const Scalar *evaluate_cast(Elaborator *e, Place place, const Form *form, DType dtype)
{
    expect_operands(e, form, 1);
    const Form *operand = form->items.at[0];
    if (operand->kind != FORM_NUMBER || !dtypes[operand->number.dtype].is_float)
        return scalar_cast(e->cx, dtype, form_scalar(e, place, operand));
    return scalar_number(e->cx, dtype,
                         dtype == DTYPE_FLOAT32 ? operand->number.single : operand->number.value.real);
}

static const Scalar *evaluate_reinterpretation(Elaborator *e, Place place, const Form *form, DType dtype)
{
    expect_operands(e, form, 1);
    const Scalar *operand = form_scalar(e, place, form->items.at[0]);
    if (dtypes[operand->dtype].size != dtypes[dtype].size)
        refuse_at(e, form->offset, "%s cannot take %s, which has another width", form->text,
                  dtypes[operand->dtype].name);
    return scalar_reinterpret(e->cx, dtype, operand);
}

static const Scalar *evaluate_operation(Elaborator *e, Place place, const Form *form)
{
    bool is_choice = strcmp(form->text, "select") == 0;
    Operation operation = 0;
    while (operation < OPERATION_COUNT && strcmp(operations[operation].name, form->text) != 0)
        operation++;
    if (!is_choice && operation == OPERATION_COUNT)
        refuse_at(e, form->offset, "%s is not a function of sizes", form->text);

    const Scalar *operands[3] = {0};
    expect_operands(e, form, is_choice ? COUNT_OF(operands) : operations[operation].operand_count);
    for (int i = 0; i < form->items.count; i++)
        operands[i] = form_scalar(e, place, form->items.at[i]);
    point_at(e, place, form->offset);
    if (!is_choice)
        return scalar_apply(e->cx, operation, operands);
    if (operands[0]->dtype != DTYPE_BOOL || operands[1]->dtype != operands[2]->dtype)
        refuse_at(e, form->offset, "%s takes a bool and two values of one type", form->text);
    return scalar_select(e->cx, operands[0], operands[1], operands[2]);
}

static const Scalar *evaluate_application(Elaborator *e, Place place, const Form *form)
{
    DType dtype = dtype_named(form->text);
    if (dtype != DTYPE_COUNT)
        return evaluate_cast(e, place, form, dtype);
    dtype = strncmp(form->text, "as_", strlen("as_")) == 0 ? dtype_named(form->text + strlen("as_"))
                                                           : DTYPE_COUNT;
    if (dtype != DTYPE_COUNT)
        return evaluate_reinterpretation(e, place, form, dtype);
    for (int i = 0; i < COUNT_OF(size_functions); i++) {
        if (strcmp(size_functions[i].name, form->text) != 0)
            continue;
        expect_operands(e, form, 2);
        const Index *left = evaluate_size(e, place, form->items.at[0]);
        const Index *right = evaluate_size(e, place, form->items.at[1]);
        return scalar_index(e->cx, index_combine(e->cx, size_functions[i].kind, left, right));
    }
    return evaluate_operation(e, place, form);
}

static const Scalar *evaluate_number(const Elaborator *e, Number number)
{
    if (dtypes[number.dtype].is_float)
        return scalar_number(e->cx, number.dtype,
                             number.dtype == DTYPE_FLOAT32 ? number.single : number.value.real);
    bool is_size = dtypes[number.dtype].is_signed;
    return scalar_constant(e->cx, is_size ? DTYPE_INT64 : number.dtype, number.value);
}

const Scalar *form_scalar(Elaborator *e, Place place, const Form *form)
{
    if (form->kind == FORM_NUMBER)
        return evaluate_number(e, form->number);
    if (form->kind == FORM_SUM || form->kind == FORM_PRODUCT || form->kind == FORM_NEGATION)
        return scalar_index(e->cx, evaluate_arithmetic(e, place, form));
    if (form->kind == FORM_APPLICATION)
        return evaluate_application(e, place, form);

    const char *key = size_key(e, form);
    if (!key)
        refuse_at(e, form->offset, "expected a number or the name of a size");
    const Index *size = find_size(place.frame, key);
    if (!size)
        refuse_at(e, form->offset, "no size is named %s here", key + (key[0] == ' '));
    return scalar_index(e->cx, size);
}

const Index *form_stated_size(Elaborator *e, Place place, const Form *size)
{
    const char *key = size_key(e, size);
    if (key)
        return find_size(place.frame, key);
    return size->kind == FORM_ANY ? NULL : evaluate_size(e, place, size);
}

void annotation_accept(const Elaborator *e, const Annotation *annotation)
{
    if (annotation && annotation->kind == ANNOTATION_REFUSED)
        refuse_at(e, annotation->offset, "%s", annotation->refusal);
}

/* The first pass binds the new names, so that the second may meet them in any order. */
typedef enum Pass { PASS_BIND, PASS_COMPARE } Pass;

static bool shape_fits(Elaborator *e, Place place, FormList sizes, Shape shape, Pass pass)
{
    if (sizes.count != shape.rank)
        return false;
    for (int axis = 0; axis < shape.rank; axis++) {
        const Form *size = sizes.at[axis];
        if (pass == PASS_BIND && !size_key(e, size))
            continue;
        const Index *stated = form_stated_size(e, place, size);
        if (!stated)
            form_bind_size(e, place, size, shape.at[axis]);
        else if (stated != shape.at[axis] && scalar_is(index_equal(e->cx, stated, shape.at[axis]), 0))
            return false;
    }
    return true;
}

static bool type_fits(Elaborator *e, Place place, const Annotation *annotation, const Type *type, Pass pass)
{
    annotation_accept(e, annotation);
    if (!annotation || type->kind == TYPE_NEVER)
        return true;
    if (annotation->kind == ANNOTATION_TENSOR)
        return type->kind == TYPE_TENSOR && type->dtype == annotation->dtype &&
               shape_fits(e, place, annotation->sizes, type->shape, pass);
    if (annotation->kind != ANNOTATION_TUPLE)
        return annotation->kind == ANNOTATION_STORAGE && type->kind == TYPE_STORAGE;
    if (type->kind != TYPE_TUPLE || type->fields.count != annotation->fields.count)
        return false;
    for (int i = 0; i < type->fields.count; i++)
        if (!type_fits(e, place, annotation->fields.at[i], type->fields.at[i], pass))
            return false;
    return true;
}

static _Noreturn void refuse_mismatch(const Elaborator *e, const Annotation *annotation, const char *actual,
                                      const char *what, size_t offset)
{
    refuse_at(e, offset, "%s is declared as %.*s, but is %s", what, (int)annotation->length,
              e->scanner.source->text + annotation->offset, actual);
}

void annotation_check_type(Elaborator *e, Place place, const Annotation *annotation, const Type *type,
                           const char *what, size_t offset)
{
    if (!type_fits(e, place, annotation, type, PASS_BIND) ||
        !type_fits(e, place, annotation, type, PASS_COMPARE))
        refuse_mismatch(e, annotation, type_text(e->cx, type, NULL), what, offset);
}

void annotation_check(Elaborator *e, Place place, const Annotation *annotation, Meaning value,
                      const char *what, size_t offset)
{
    annotation_accept(e, annotation);
    if (value.node)
        annotation_check_type(e, place, annotation, value.node->type, what, offset);
    else if (annotation && (annotation->kind != ANNOTATION_FUNCTION ||
                            annotation->fields.count != value.function->parameters.count))
        refuse_mismatch(e, annotation,
                        arena_format(e->cx, "a function of %d parameters", value.function->parameters.count),
                        what, offset);
}

Tensor *annotation_tensor(const Elaborator *e, const Annotation *annotation)
{
    annotation_accept(e, annotation);
    if (!annotation || annotation->kind != ANNOTATION_TENSOR)
        return NULL;
    int64_t shape[RANK_LIMIT];
    for (int axis = 0; axis < annotation->sizes.count; axis++) {
        const Form *size = annotation->sizes.at[axis];
        if (!form_is_integer(size))
            return NULL;
        shape[axis] = size->number.value.integer;
    }
    return tensor_describe(e->cx, annotation->dtype, annotation->sizes.count, shape);
}
