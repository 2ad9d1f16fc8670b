/* Finding operators, and the checks and attribute readers that their definitions share. */
#include "ir/op.h"

#include "ir/interned.h"
#include "ir/known.h"
#include "ir/text.h"

#include <string.h>

const OpDef *op_find(Context *cx, const char *name)
{
    Map *operators = &interned(cx)->operators;
    if (operators->count == 0)
        for (const OpDef *const *table = op_tables; *table; table++)
            for (const OpDef *op = *table; op->name; op++)
                map_put_text(cx, operators, op->name, op);
    return map_get_text(operators, name);
}

const AttrSpec *op_attr_spec(Context *cx, const OpDef *op, const char *name)
{
    for (const AttrSpec *spec = op->attrs; spec && spec->fallback.name; spec++)
        if (strcmp(spec->fallback.name, name) == 0)
            return spec;
    return op->static_form ? op_attr_spec(cx, op_find(cx, op->static_form), name) : NULL;
}

void call_fail(Context *cx, const Call *call, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(cx, format, arguments);
    va_end(arguments);
    fail_at(cx, call->origin, INGOT_ERROR_MODEL, "%s: %s", call->op->name, message);
}

void call_require(Context *cx, Call *call, const Scalar *condition, const char *format, ...)
{
    condition = known_scalar(cx, condition);
    if (scalar_is(condition, 1))
        return;
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(cx, format, arguments);
    va_end(arguments);
    if (scalar_is(condition, 0))
        call_fail(cx, call, "%s", message);
    list_push(cx, &call->checks,
              (Check){condition, arena_format(cx, "%s: %s", call->op->name, message), call->origin});
}

void call_output(Context *cx, Call *call, const Stage *stage)
{
    list_push(cx, &call->outputs, stage);
}

const Stage *call_input(Context *cx, const Call *call, int i, int rank)
{
    if (call->inputs[i]->shape.rank != rank)
        call_fail(cx, call, "operand %d has shape %s, but must have rank %d", i + 1,
                  shape_text(cx, call->inputs[i]->shape, NULL), rank);
    return call->inputs[i];
}

const Index *call_same_size(Context *cx, Call *call, const Index *a, const Index *b, const char *what)
{
    if (a == b)
        return a;
    call_require(cx, call, index_equal(cx, a, b), "%s differ: %s and %s", what, index_text(cx, a, NULL),
                 index_text(cx, b, NULL));
    return index_is_constant(b) || (a->reads_data && !b->reads_data) ? b : a;
}

static const Scalar *broadcasts_to(Context *cx, const Index *size, const Index *result)
{
    return scalar_or(cx, index_equal(cx, size, result), index_equal(cx, size, index_int(cx, 1)));
}

Shape call_broadcast(Context *cx, Call *call, Shape a, Shape b)
{
    Shape shape = a.rank >= b.rank ? a : b;
    const Scalar *fits = scalar_bool(cx, true);
    for (int back = 1; back <= a.rank && back <= b.rank; back++) {
        const Index *left = a.at[a.rank - back];
        const Index *right = b.at[b.rank - back];
        const Index *size = shape.at[shape.rank - back] = index_broadcast(cx, left, right);
        if (left != right)
            fits = scalar_and(cx, fits,
                              scalar_and(cx, broadcasts_to(cx, left, size), broadcasts_to(cx, right, size)));
    }
    if (!scalar_is(fits, 1))
        call_require(cx, call, fits, "shapes %s and %s do not broadcast", shape_text(cx, a, NULL),
                     shape_text(cx, b, NULL));
    return shape;
}

const Attr *attr_get(Context *cx, const Call *call, const char *name)
{
    const Attr *given = attrs_find(call->attrs, name);
    if (given)
        return given;
    const AttrSpec *spec = op_attr_spec(cx, call->op, name);
    if (!spec)
        fail_internal(cx, "%s reads the attribute %s, which its row does not list", call->op->name, name);
    if (spec->required)
        call_fail(cx, call, "the attribute %s is missing", name);
    return &spec->fallback;
}

bool attr_is_set(Context *cx, const Call *call, const char *name)
{
    const Attr *attr = attrs_find(call->attrs, name);
    const AttrSpec *spec = attr ? NULL : op_attr_spec(cx, call->op, name);
    if (!attr)
        attr = spec ? &spec->fallback : attr_get(cx, call, name);
    if (attr->kind == ATTR_TEXT)
        return attr->text[0] && strcmp(attr->text, "void") != 0;
    return attr->kind != ATTR_NONE;
}

static int64_t integer_in(Context *cx, const Call *call, const char *name, const Attr *attr)
{
    if (attr->kind == ATTR_SCALAR)
        call_fail(cx, call, "%s must be known when compiling", name);
    if (attr->kind != ATTR_INT)
        call_fail(cx, call, "%s must be an integer", name);
    return attr->integer;
}

/* An operand that stands for one number may be a tensor of one element. */
static const Attr *lone_attr(Context *cx, const Call *call, const char *name)
{
    const Attr *attr = attr_get(cx, call, name);
    while (attr->kind == ATTR_LIST && attr->count == 1)
        attr = attr->items;
    return attr;
}

int64_t attr_int(Context *cx, const Call *call, const char *name)
{
    return integer_in(cx, call, name, lone_attr(cx, call, name));
}

bool attr_bool(Context *cx, const Call *call, const char *name)
{
    return attr_get(cx, call, name)->kind != ATTR_NONE && attr_int(cx, call, name) != 0;
}

double attr_float(Context *cx, const Call *call, const char *name)
{
    const Attr *attr = lone_attr(cx, call, name);
    if (attr->kind != ATTR_FLOAT && attr->kind != ATTR_INT)
        call_fail(cx, call, "%s must be a constant number", name);
    return attr->kind == ATTR_FLOAT ? attr->real : (double)attr->integer;
}

const char *attr_text(Context *cx, const Call *call, const char *name)
{
    const Attr *attr = attr_get(cx, call, name);
    if (attr->kind != ATTR_TEXT && attr->kind != ATTR_NONE)
        call_fail(cx, call, "%s must be a string", name);
    return attr->kind == ATTR_TEXT ? attr->text : "";
}

int attr_choice(Context *cx, const Call *call, const char *name, const char *const *choices)
{
    const char *text = attr_text(cx, call, name);
    for (int i = 0; choices[i]; i++)
        if (strcmp(text, choices[i]) == 0)
            return i;
    const char *all = "";
    for (int i = 0; choices[i]; i++)
        all = arena_format(cx, "%s%s\"%s\"", all, i ? ", " : "", choices[i]);
    call_fail(cx, call, "%s is \"%s\", but must be one of %s", name, text, all);
}

DType attr_dtype(Context *cx, const Call *call, const char *name, DType unset)
{
    if (!attr_is_set(cx, call, name) && unset != DTYPE_COUNT)
        return unset;
    DType dtype = dtype_named(attr_text(cx, call, name));
    if (dtype == DTYPE_COUNT)
        call_fail(cx, call, "%s is \"%s\", which is no element type", name, attr_text(cx, call, name));
    return dtype;
}

int call_axis(Context *cx, const Call *call, const char *name, int64_t axis, int rank)
{
    if (axis < -rank || axis >= rank)
        call_fail(cx, call, "%s %" PRId64 " is outside a rank-%d input", name, axis, rank);
    return (int)(axis < 0 ? axis + rank : axis);
}

int attr_axis(Context *cx, const Call *call, const char *name, int rank)
{
    return call_axis(cx, call, name, attr_int(cx, call, name), rank);
}

static void flatten(Context *cx, const Attr *attr, Attrs *leaves)
{
    for (int i = 0; attr->kind == ATTR_LIST && i < attr->count; i++)
        if (attr->items[i].kind == ATTR_LIST)
            flatten(cx, &attr->items[i], leaves);
        else
            list_push(cx, leaves, attr->items[i]);
    if (attr->kind != ATTR_LIST && attr->kind != ATTR_NONE)
        list_push(cx, leaves, *attr);
}

static Attrs leaves_of(Context *cx, const Call *call, const char *name)
{
    Attrs leaves = {0};
    flatten(cx, attr_get(cx, call, name), &leaves);
    return leaves;
}

IntList attr_ints(Context *cx, const Call *call, const char *name)
{
    Attrs leaves = leaves_of(cx, call, name);
    IntList values = {0};
    for (int i = 0; i < leaves.count; i++)
        list_push(cx, &values, integer_in(cx, call, name, &leaves.at[i]));
    return values;
}

static const Index *size_in(Context *cx, const Call *call, const char *name, const Attr *attr)
{
    if (attr->kind == ATTR_SCALAR)
        return index_of_scalar(cx, attr->scalar);
    return index_int(cx, integer_in(cx, call, name, attr));
}

IndexList attr_sizes(Context *cx, const Call *call, const char *name)
{
    Attrs leaves = leaves_of(cx, call, name);
    IndexList sizes = {0};
    for (int i = 0; i < leaves.count; i++)
        list_push(cx, &sizes, size_in(cx, call, name, &leaves.at[i]));
    return sizes;
}

const Index *attr_size(Context *cx, const Call *call, const char *name)
{
    return size_in(cx, call, name, lone_attr(cx, call, name));
}

ScalarList attr_scalars(Context *cx, const Call *call, const char *name, DType dtype)
{
    Attrs leaves = leaves_of(cx, call, name);
    ScalarList values = {0};
    for (int i = 0; i < leaves.count; i++) {
        const Attr *leaf = &leaves.at[i];
        if (leaf->kind != ATTR_SCALAR && leaf->kind != ATTR_FLOAT && leaf->kind != ATTR_INT)
            call_fail(cx, call, "%s must hold numbers", name);
        list_push(cx, &values,
                  leaf->kind == ATTR_SCALAR  ? scalar_cast(cx, dtype, leaf->scalar)
                  : leaf->kind == ATTR_FLOAT ? scalar_number(cx, dtype, leaf->real)
                                             : scalar_int(cx, dtype, leaf->integer));
    }
    return values;
}

Shape attr_shape(Context *cx, Call *call, const char *name)
{
    IndexList sizes = attr_sizes(cx, call, name);
    Shape shape = {0};
    for (int i = 0; i < sizes.count; i++) {
        call_require(cx, call, index_at_most(cx, index_int(cx, 0), sizes.at[i]), "%s has a negative size",
                     name);
        indices_push(cx, &shape, sizes.at[i]);
    }
    return shape;
}
