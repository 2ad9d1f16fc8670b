/* Making and comparing attributes. */
#include "ir/attr.h"

#include <string.h>

Attr attr_of_int(const char *name, int64_t value)
{
    return (Attr){name, ATTR_INT, .integer = value};
}

Attr attr_of_float(const char *name, double value)
{
    return (Attr){name, ATTR_FLOAT, .real = value};
}

Attr attr_of_text(const char *name, const char *value)
{
    return (Attr){name, ATTR_TEXT, .text = value};
}

Attr attr_of_dtype(const char *name, DType value)
{
    return attr_of_text(name, dtypes[value].name);
}

Attr attr_of_scalar(const char *name, const Scalar *value)
{
    if (value->kind != SCALAR_CONSTANT)
        return (Attr){name, ATTR_SCALAR, .scalar = value};
    return dtypes[value->dtype].is_float ? attr_of_float(name, value->constant.real)
                                         : attr_of_int(name, value->constant.integer);
}

Attr attr_of_size(Context *cx, const char *name, const Index *value)
{
    return attr_of_scalar(name, scalar_index(cx, value));
}

Attr attr_of_list(Context *cx, const char *name, const Attr *items, int count)
{
    return (Attr){name, ATTR_LIST, count, .items = arena_copy(cx, items, (size_t)count * sizeof(Attr))};
}

Attr attr_of_ints(Context *cx, const char *name, const int64_t *values, int count)
{
    Attr *items = NEW_ARRAY(cx, Attr, count);
    for (int i = 0; i < count; i++)
        items[i] = attr_of_int(NULL, values[i]);
    return (Attr){name, ATTR_LIST, count, .items = items};
}

Attr attr_of_sizes(Context *cx, const char *name, const Index *const *values, int count)
{
    Attr *items = NEW_ARRAY(cx, Attr, count);
    for (int i = 0; i < count; i++)
        items[i] = attr_of_size(cx, NULL, values[i]);
    return (Attr){name, ATTR_LIST, count, .items = items};
}

bool attr_equal(const Attr *a, const Attr *b)
{
    if (a->kind != b->kind)
        return false;
    switch (a->kind) {
    case ATTR_NONE:
        return true;
    case ATTR_INT:
    case ATTR_FLOAT: /* by its bits */
        return a->integer == b->integer;
    case ATTR_TEXT:
        return strcmp(a->text, b->text) == 0;
    case ATTR_SCALAR:
        return a->scalar == b->scalar;
    case ATTR_LIST:
        break;
    }
    for (int i = 0; i < a->count && i < b->count; i++)
        if (!attr_equal(&a->items[i], &b->items[i]))
            return false;
    return a->count == b->count;
}

const Attr *attrs_find(Attrs attrs, const char *name)
{
    for (int i = 0; i < attrs.count; i++)
        if (strcmp(attrs.at[i].name, name) == 0)
            return &attrs.at[i];
    return NULL;
}

Attrs attrs_with(Context *cx, Attrs attrs, Attr attr)
{
    Attrs copy = {0};
    for (int i = 0; i < attrs.count; i++)
        list_push(cx, &copy, strcmp(attrs.at[i].name, attr.name) == 0 ? attr : attrs.at[i]);
    if (!attrs_find(attrs, attr.name))
        list_push(cx, &copy, attr);
    return copy;
}
