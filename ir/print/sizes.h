/* The names of sizes in printed text.
 *
 * A size that an input names keeps its name. One that the text must refer to becomes ?1, ?2 and so on, where
 * it is first a whole size in a type. Any other is a plain ?, for the reader to infer again. */
#ifndef IR_PRINT_SIZES_H
#define IR_PRINT_SIZES_H

#include "ir/graph.h"

typedef struct SizeNames {
    Context *cx;
    Map defined, needed, hidden; /* sets of Atom */
    Map spellings;               /* from Atom to text, for those in scope */
    AtomList in_scope;
    int numbered;
    const Index *nameless;
} SizeNames;

SizeNames size_names_create(Context *cx, const Block *main);
/* Names the needed sizes of the type that are not in scope. Returns whether there were any. */
bool size_names_bind(SizeNames *names, const Type *type);
/* A function that is printed a second time, for vm.invoke_tvm_op after vm.shape_func, is read with new
 * variables for the sizes that it finds. This leaves their old names out of types, until it is called with
 * NULL. */
void size_names_hide(SizeNames *names, const Block *function);
/* Forgets all but the first count of the sizes in scope. */
void size_names_unwind(SizeNames *names, int count);

/* A size that is neither a number nor a name is a ?. */
const char *outline_type(SizeNames *names, const Type *type);
/* Spells out every size that has names in it, since a ? would let it change between the turns of a loop. */
const char *exact_type(SizeNames *names, const Type *type);

#endif
