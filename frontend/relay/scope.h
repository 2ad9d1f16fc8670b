/* The names of Relay's variables and graph nodes: where each ends in the text, and what it refers to.
 *
 * `%5 = ...;` names a node and has no scope, so TVM may print one inside a branch and use it after the
 * closing brace. Such a statement is moved to the innermost body that holds all its uses. */
#ifndef FRONTEND_RELAY_SCOPE_H
#define FRONTEND_RELAY_SCOPE_H

#include "frontend/relay/syntax.h"

typedef struct Scope {
    Scanner *scanner;
    Body *body;
    Map names, numbers; /* apart, so that %"5" is not %5 */
    size_t longest_name;
    BindingList statements; /* of every body, in the order in which they end */
    BindingList references; /* in the order of the text */
} Scope;

Body *scope_open(Scope *scope);
void scope_close(Scope *scope);

/* Whether a statement such as `%5 = ...` or `%5: T = ...` starts here. */
bool scope_sees_node(const Scope *scope);
/* Reads a name, from its %, where it is bound. It is not in scope yet. */
Binding *scope_read_binding(Scope *scope, BindingKind kind);
Binding *scope_unnamed_binding(Scope *scope);
void scope_declare(Scope *scope, Binding *binding);
/* Declares a free variable, which stays in scope to the end. */
void scope_declare_free(Scope *scope, Binding *binding);
/* Adds a binding to the current body, once its value has been parsed. */
void scope_add_statement(Scope *scope, Binding *binding);
/* Reads a name, from its %, where it is used. If none is in scope, returns NULL and gives the name. */
Binding *scope_read_use(Scope *scope, const char **unknown);

/* Fills in the statements of every body. */
void scope_finish(Scope *scope);

#endif
