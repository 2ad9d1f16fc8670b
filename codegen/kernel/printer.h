/* The state of printing one kernel. print_kernel.c has its frame and phases, print_nest.c the loops and
 * stores, print_scalar.c the values that are the same in every lane, and print_span.c those that are not. */
#ifndef CODEGEN_KERNEL_PRINTER_H
#define CODEGEN_KERNEL_PRINTER_H

#include "codegen/c_text.h"
#include "codegen/kernel/listing.h"
#include "codegen/kernel/schedule.h"

typedef struct Printer {
    CNames names; /* first, so that its callback finds the printer */
    Context *cx;
    Listing listing;
    Map scalars, spans; /* the variable that holds an atom or a scalar */

    /* Of the nest being printed. */
    const Nest *nest;
    Map destinations; /* the store that a value may be computed straight into */
    Map fused;        /* the products that become part of a multiply-add */
    Variable *mask;   /* the lanes that may load, or NULL for all */
} Printer;

void printer_bind(Printer *p, Map *map, const void *expression, Variable *variable);
/* NULL if there is none in scope. */
Variable *printer_find(const Map *map, const void *expression);
/* For CNames.atom. */
const char *printer_atom(CNames *names, const Atom *atom);

const char *buffer_name(Context *cx, const Buffer *buffer);
/* These return C expressions, after printing any lines that those need. */
const char *print_index(Printer *p, const Index *index);
const char *print_address(Printer *p, const Buffer *buffer, const Index *offset);
const char *print_scalar(Printer *p, const Scalar *scalar);
/* The address of a span in memory, its row step and its lane step. */
const char *print_place(Printer *p, const Buffer *buffer, const Index *offset);
/* The same for a gather or a scatter, with its offsets. They are for the line that comes next. */
const char *print_scattered_place(Printer *p, const Buffer *buffer, const Index *offset);
const char *print_step(Printer *p, const Index *offset, const Index *axis);
Variable *print_span(Printer *p, const Scalar *scalar);
/* Whether a scalar differs between the lanes or rows of a span. */
bool printer_varies(const Printer *p, const Variables *variables, bool reads_data);

/* Names an axis, for the loop that opens next. */
const char *print_axis(Printer *p, const Index *axis);
void print_loop(Printer *p, const Index *axis);
/* Prints the loops of a reduction, and the test that skips its neutral terms. Returns the term, and sets how
 * many scopes to close after it. */
const Scalar *print_reduction_loops(Printer *p, const Scalar *reduction, int *scopes);
void print_nest(Printer *p, const Nest *nest);

#endif
