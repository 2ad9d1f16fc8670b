/* What the files that print an entry point share.
 *
 * All of the entry point's state is in slots, the int64_t members of one structure in the context. Any run of
 * statements can therefore be a function of its own, which keeps a C compiler's time linear. */
#ifndef CODEGEN_ENTRY_PRINTER_H
#define CODEGEN_ENTRY_PRINTER_H

#include "codegen/c_text.h"
#include "codegen/entry/plan.h"

/* The most statements or steps in one function. */
enum { FUNCTION_LIMIT = 64 };

typedef struct Slot {
    int number;
    const char *name;
    const char *spelling; /* as an expression */
    const char *comment;
} Slot;

typedef struct Printer {
    Context *cx;
    Plan *plan;
    Generated *generated;
    bool is_observed;
    CNames names;

    Writer functions; /* finished ones, each before its callers */
    int function_count;
    Writer *w; /* the body that is being printed */

    Writer resize;       /* the body that runs when the inputs' sizes change */
    Writer resize_calls; /* of the functions that its earlier statements were moved to */
    int resize_statements;

    LIST(Slot *) slots;
    Map named_slots; /* by size variable or by step */
    Map early_slots; /* by index */
    Map late_slots;  /* by index, for the step at hand */
    Map guarded;     /* the early terms that are known not to overflow */
    const Index *scratch_size;
    bool has_late_scratch;

    const Source *source; /* whose lines start at these offsets */
    LIST(size_t) line_starts;
} Printer;

/* print_sizes.c. Spelling an expression may first print statements that compute its parts. */
void printer_begin_sizes(Printer *p);
/* The slot that a key stands for, made on first use. */
const Slot *slot_for(Printer *p, const void *key, const char *kind, const char *comment);
const Slot *slot_of_variable(Printer *p, const Index *variable);
const char *spell_size(Printer *p, const Index *size);
const char *spell_scalar(Printer *p, const Scalar *scalar);
/* Call it between the statements of the resize body. */
void resize_statement_done(Printer *p);
/* Makes a function of a body, and prints a call of it. */
void print_as_function(Printer *p, Writer *caller, const char *kind, const Writer *body);
void print_function(Printer *p, const char *name, const Writer *body);
/* Prints `if (condition) return result;`. */
void print_exit(Writer *w, const char *condition, const char *result);
/* A call of model_fail, with a message that says where the check came from and gives its sizes. */
const char *spell_failure(Printer *p, Check check);

/* print_call.c */
void print_kernel_call(Printer *p, const Step *step);
/* Prints head, the items with commas between them, and tail, on as many lines as it takes. */
void print_list(Writer *w, const char *head, TextList items, const char *tail);

/* print_steps.c */
const char *spell_place(Printer *p, Place place);
/* Defines take_new_sizes and run_steps, after the functions that they call. */
void print_entry_functions(Printer *p);

/* print_interface.c */
int slot_count(const Printer *p);
void print_slots(const Printer *p, Writer *w);
/* The description of the model for the runtime, and the exported functions. */
void print_exports(Printer *p, Writer *w);
/* As in "float32[batch, 6]". */
const char *port_type_text(const Plan *plan, const Port *port);
/* The parameters for the inputs' sizes, each after a comma. */
const char *size_parameters(const Printer *p);
/* The parameters of NAME_call after the context, each after a comma. */
const char *typed_parameters(const Printer *p, const char *tensor_type);
const char *port_parameter(const Printer *p, int port);

/* print_header.c */
const char *header_text(const Printer *p);

#endif
