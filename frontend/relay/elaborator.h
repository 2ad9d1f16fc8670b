/* From the syntax tree to the typed graph. The tree is evaluated at compile time: an expression gives a node
 * or a closure, and calling a closure builds its body again, with the types of that call's arguments. */
#ifndef FRONTEND_RELAY_ELABORATOR_H
#define FRONTEND_RELAY_ELABORATOR_H

#include "frontend/relay/metadata.h"
#include "ir/graph.h"

typedef struct Activation Activation;

/* The names that one evaluation of a body has bound. */
typedef struct Frame {
    const struct Frame *outer;
    const Block *primitive; /* the fused function in which it was made, or NULL */
    Map meanings;           /* from Binding to Meaning */
    Map sizes;              /* from names to Index */
} Frame;

/* Either a node, or a function with the frame that it captured. */
typedef struct Meaning {
    Node *node;
    const Function *function;
    const Frame *captured;
} Meaning;

typedef LIST(Meaning) MeaningList;

/* A block being filled. */
typedef struct Site {
    Builder builder;
    const struct Site *outer; /* NULL in a fused function, which uses no node from outside */
    Map constants;            /* from Tensor to Node */
} Site;

/* Where evaluation stands. It is passed by value, so leaving a construct needs no undoing. */
typedef struct Place {
    Site *site;
    Frame *frame;
    Activation *activation; /* the innermost call */
    bool is_tail;           /* whether the value is the result of that call */
    int depth;
} Place;

typedef struct Elaborator {
    Context *cx;
    Scanner scanner;
    Module module;
    Metadata *metadata;
    Map absent_constants; /* from "meta[...][n]" to Tensor */
    int step_count;       /* expressions evaluated so far, against NODE_LIMIT */
    int inlined_count;
    const Activation *retry; /* the call that asks to be built again, while a failure unwinds to it */
} Elaborator;

/* expressions.c */
/* Makes the offset the origin of failures and of new nodes. */
Builder *point_at(Elaborator *e, Place place, size_t offset);
_Noreturn void refuse_at(const Elaborator *e, size_t offset, const char *format, ...) PRINTF_LIKE(3, 4);
_Noreturn void refuse_too_large(const Elaborator *e, size_t offset);

Place place_in_frame(Elaborator *e, Place place, const Frame *outer);
/* Sets up the site as a new block inside the place's. */
Place place_in_block(Place place, Site *site);
void meaning_bind(Elaborator *e, Place place, const Binding *binding, Meaning meaning);
Meaning expr_evaluate(Elaborator *e, Place place, const Expr *expr);
/* In the place's frame. */
Meaning body_evaluate(Elaborator *e, Place place, const Body *body);
/* Fails for a function. */
Node *meaning_node(const Elaborator *e, Meaning meaning, size_t offset);
/* The type in the ty= comment after the expression, or NULL. */
const Annotation *expr_commented_type(const Elaborator *e, const Expr *expr);

/* calls.c */
Meaning closure_call(Elaborator *e, Place place, Meaning callee, MeaningList arguments, size_t offset);
/* The value as a let or a call passes it on. */
Meaning meaning_behind_barrier(Place place, Meaning meaning);
/* A fused function with parameters of these types. user names the operator that takes it, or is NULL. */
Block *closure_as_primitive(Elaborator *e, Place place, Meaning callee, TypeList types, const char *user,
                            size_t offset);

/* operators.c */
Node *operator_evaluate(Elaborator *e, Place place, const Expr *call, MeaningList operands);

/* annotations.c */
/* NULL for a size that has no name. */
const char *form_size_name(const Elaborator *e, const Form *size);
const Scalar *form_scalar(Elaborator *e, Place place, const Form *form);
/* The size that the form states, or NULL if it is a ? or a name that is not bound yet. */
const Index *form_stated_size(Elaborator *e, Place place, const Form *size);
void form_bind_size(Elaborator *e, Place place, const Form *size, const Index *value);
/* Fails for a type that cannot be compiled. */
void annotation_accept(const Elaborator *e, const Annotation *annotation);
/* Fails if the annotation contradicts the value, and binds the names of sizes that are new in it. */
void annotation_check(Elaborator *e, Place place, const Annotation *annotation, Meaning value,
                      const char *what, size_t offset);
void annotation_check_type(Elaborator *e, Place place, const Annotation *annotation, const Type *type,
                           const char *what, size_t offset);
/* A tensor with no data, or NULL unless the annotation is that of a tensor with constant sizes. */
Tensor *annotation_tensor(const Elaborator *e, const Annotation *annotation);

#endif
