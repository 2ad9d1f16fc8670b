/* The syntax tree of Relay text, with variables resolved. What is well-formed but cannot be compiled is kept
 * as a refusal, which is raised only if @main reaches it. Offsets are into the source. */
#ifndef FRONTEND_RELAY_SYNTAX_H
#define FRONTEND_RELAY_SYNTAX_H

#include "frontend/relay/scanner.h"
#include "ir/support/map.h"

typedef struct Annotation Annotation;
typedef struct Binding Binding;
typedef struct Body Body;
typedef struct Expr Expr;
typedef struct Form Form;
typedef struct Function Function;

/* meta[key][position] */
typedef struct MetaReference {
    const char *key;
    int position;
} MetaReference;

typedef enum FormKind {
    FORM_NUMBER,
    FORM_TEXT,
    FORM_NONE,
    FORM_ANY,      /* ? */
    FORM_NAME,     /* of a size */
    FORM_NUMBERED, /* ?1: a size that can be referred to but has no name */
    FORM_META,
    FORM_LIST,
    FORM_SUM,
    FORM_PRODUCT,
    FORM_NEGATION,
    FORM_APPLICATION, /* text(items) */
    FORM_SKIPPED      /* a map or a device, which means nothing here */
} FormKind;

typedef LIST(const Form *) FormList;

/* A size, or the value of an attribute. */
struct Form {
    FormKind kind;
    size_t offset;
    Number number;
    const char *text;
    MetaReference meta;
    FormList items;
};

typedef struct Attribute {
    const char *name; /* NULL where the value stands for all the attributes */
    const Form *value;
} Attribute;

typedef LIST(Attribute) AttributeList;

typedef enum AnnotationKind {
    ANNOTATION_TENSOR,
    ANNOTATION_TUPLE,
    ANNOTATION_FUNCTION,
    ANNOTATION_STORAGE,
    ANNOTATION_REFUSED
} AnnotationKind;

/* A type as written. NULL stands for one that is left out. */
struct Annotation {
    AnnotationKind kind;
    size_t offset, length;
    DType dtype;
    FormList sizes;
    LIST(const Annotation *) fields;
    const char *refusal;
};

typedef enum BindingKind {
    BINDING_PARAMETER,
    BINDING_LET,
    BINDING_NODE /* %5 = ...; */
} BindingKind;

struct Binding {
    BindingKind kind;
    const char *name; /* NULL in `a; b` */
    size_t offset;
    const Annotation *annotation;
    const Expr *value;
    Body *home;
    int uses;

    /* For scope.c. */
    bool is_numbered;
    Binding *shadowed;
    int first_reference, end_reference;
};

typedef LIST(Binding *) BindingList;

struct Body {
    BindingList statements;
    const Expr *result;

    /* For scope.c. */
    Body *outer;
    int depth;
    bool is_open;
    bool is_sealed; /* nothing may be moved out of it */
    BindingList declared;
};

typedef LIST(const Expr *) ExprList;

struct Function {
    const char *name; /* with its @ or %; NULL if it has none */
    size_t offset;
    BindingList parameters;
    AttributeList attributes;
    const Annotation *result;
    Body *body;
    bool is_primitive;
    bool calls_itself;
    const char *refusal;

    int call_count;   /* of operators and functions, outside the functions nested in it */
    ExprList callees; /* of the latter */
};

typedef enum ExprKind {
    EXPR_NUMBER,
    EXPR_META,
    EXPR_VARIABLE,
    EXPR_GLOBAL,
    EXPR_FUNCTION,
    EXPR_OPERATOR, /* text(operands, attributes) */
    EXPR_CALL,     /* subject(operands) */
    EXPR_TUPLE,
    EXPR_FIELD, /* subject.field */
    EXPR_IF,    /* on subject */
    EXPR_BODY,
    EXPR_REFUSED /* text says why */
} ExprKind;

struct Expr {
    ExprKind kind;
    int field;
    size_t offset;
    size_t type_comment; /* see Scanner */
    const Expr *subject;
    ExprList operands;
    AttributeList attributes;
    union {
        Number number;
        MetaReference meta;
        Binding *binding;
        const char *text;
        Function *function;
        Body *bodies[2];
    };
};

typedef struct Module {
    Function *main;
    Map globals;      /* from names, with the @, to Function */
    Map constructors; /* from their names to those of their types */
    size_t metadata;  /* where the JSON starts, or 0 */
} Module;

Module parse_module(Scanner *s);

/* These need no scope, so they also read ty= comments. */
const Annotation *parse_annotation(Scanner *s);
const Form *parse_form(Scanner *s);
MetaReference parse_meta_reference(Scanner *s);
bool form_is_integer(const Form *form);
bool sees_attribute(const Scanner *s);
Attribute parse_attribute(Scanner *s);
/* NULL if it is absent. */
const Form *attribute_named(AttributeList attributes, const char *name);

#endif
