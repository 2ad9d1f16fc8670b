/* The attributes of an operator call. */
#ifndef IR_ATTR_H
#define IR_ATTR_H

#include "ir/scalar.h"

typedef enum AttrKind {
    ATTR_NONE,
    ATTR_INT, /* also bool */
    ATTR_FLOAT,
    ATTR_TEXT,
    ATTR_LIST,
    ATTR_SCALAR /* a number that depends on sizes, or in a dyn.* operator on data */
} AttrKind;

typedef struct Attr {
    const char *name; /* NULL in a list */
    AttrKind kind;
    int count;
    union {
        int64_t integer;
        double real;
        const char *text;
        const struct Attr *items;
        const Scalar *scalar;
    };
} Attr;

typedef LIST(Attr) Attrs;

#define ATTRS(...) ((Attrs){.at = (Attr[]){__VA_ARGS__}, .count = COUNT_OF(((Attr[]){__VA_ARGS__}))})
#define NO_ATTRS ((Attrs){0})

Attr attr_of_int(const char *name, int64_t value);
Attr attr_of_float(const char *name, double value);
Attr attr_of_text(const char *name, const char *value);
Attr attr_of_dtype(const char *name, DType value);
/* These two give ATTR_INT or ATTR_FLOAT for a constant. */
Attr attr_of_scalar(const char *name, const Scalar *value);
Attr attr_of_size(Context *cx, const char *name, const Index *value);
Attr attr_of_list(Context *cx, const char *name, const Attr *items, int count);
Attr attr_of_ints(Context *cx, const char *name, const int64_t *values, int count);
Attr attr_of_sizes(Context *cx, const char *name, const Index *const *values, int count);

bool attr_equal(const Attr *a, const Attr *b);
/* NULL if it is absent. */
const Attr *attrs_find(Attrs attrs, const char *name);
/* A copy in which attr is added or replaced. */
Attrs attrs_with(Context *cx, Attrs attrs, Attr attr);

#endif
