/* What the files that turn a vm program into steps share. */
#ifndef CODEGEN_ENTRY_TRANSLATOR_H
#define CODEGEN_ENTRY_TRANSLATOR_H

#include "codegen/entry/plan.h"

/* The value of a node: a tuple's fields, or one tensor or storage. A constant, or a tensor with known
 * elements, has no place until something needs its bytes. */
typedef struct Held Held;
typedef LIST(const Held *) HeldList;

struct Held {
    const Type *type;
    HeldList fields;
    Place place;
    const Node *constant;
};

typedef struct Translator {
    Context *cx;
    Plan *plan;
    Kernels *kernels;
    Map values;      /* by node */
    Map checked;     /* the conditions in on_resize */
    StepList *scope; /* where steps go */
    const Node *node;
    int moment;
    struct Turn *turn; /* of the innermost loop */
} Translator;

/* steps.c */
const Held *held_by(const Translator *t, const Node *node);
const Held *held_at(Translator *t, const Type *type, Place place);
/* Tuples flattened. */
HeldList held_tensors(Context *cx, const Held *value);
Step *step_add(Translator *t, StepKind kind);
Step *step_add_at(Translator *t, StepKind kind, Place place);
/* Makes a storage, and gives all of it. */
Place place_create(Translator *t, StorageKind kind, const Index *size, const char *label);
/* The same, for a storage that has room from here on. */
Place place_allocate(Translator *t, const Index *size, const char *label);
Place place_of_weight(Translator *t, const Tensor *constant, const Packing *packing);
/* Where a tensor's elements can be read. */
Place place_to_read(Translator *t, const Held *tensor);
/* The failure names the operator at hand. */
_Noreturn void translator_fail(const Translator *t, const char *message);

/* step_sizes.c */
bool size_has_value(Translator *t, const Index *size);
/* Fails unless each of them has a value here. */
void sizes_require_values(Translator *t, const Variables *variables);
void size_declare(Translator *t, const Index *variable, bool is_early, const char *label);
/* Gives a variable that has no value yet the value of an expression. */
void size_define(Translator *t, const Index *variable, const Index *value);
/* Reads an element of an integer tensor into a variable that has no value yet. */
void size_read(Translator *t, const Index *variable, const Held *tensor, int position);
/* The same element as an expression, which reads it only if it is not known. */
const Index *size_in(Translator *t, const Held *tensor, int position);
void step_check(Translator *t, Check check);
/* Refuses the program if the condition is false, and otherwise, unless it is true, checks it at run time. */
void step_require(Translator *t, const Scalar *condition, const char *message);

typedef struct SizeBindings {
    IndexList variables, values;
} SizeBindings;

/* The whole sizes of these types that are variables with no value yet. */
IndexList sizes_without_values(Translator *t, TypeList types);
/* Finds values for the open variables by which the actual shapes are the declared ones, and requires the rest
 * of their sizes to agree. what names the tensors in the message. */
SizeBindings sizes_match(Translator *t, TypeList declared, TypeList actual, IndexList open, const char *what);

/* step_vm.c: a call of an operator of the vm dialect. */
const Held *translate_vm_call(Translator *t, const Node *node);

#endif
