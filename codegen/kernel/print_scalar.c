/* Prints indices and scalars, one typed temporary for each step: libtcc miscompiles some nested casts. */
#include "codegen/kernel/printer.h"

void printer_bind(Printer *p, Map *map, const void *expression, Variable *variable)
{
    map_put(p->cx, map, expression, variable);
}

Variable *printer_find(const Map *map, const void *expression)
{
    Variable *variable = map_get(map, expression);
    return variable && variable->scope->is_open ? variable : NULL;
}

static Variable *define(Printer *p, DType dtype, const char *qualifier, const char *value)
{
    Variable *variable = listing_variable(&p->listing, "s");
    listing_line(&p->listing, "%s%s %s = %s;", qualifier, dtypes[dtype].c_type, variable->name, value);
    return variable;
}

/* Subscripts are clamped in inner loops, where libtcc's call of a function would show. */
static const char *extreme_text(Context *cx, Operation operation, const char *a, const char *b)
{
    return arena_format(cx, "%s %c %s ? %s : %s", a, operation == OP_MINIMUM ? '<' : '>', b, a, b);
}

const char *printer_atom(CNames *names, const Atom *atom)
{
    Printer *p = (Printer *)names;
    Variable *variable = printer_find(&p->scalars, atom);
    if (variable)
        return variable->name;
    if (atom->kind == ATOM_VALUE)
        return print_scalar(p, atom->value);
    const char *value;
    if (atom->kind == ATOM_MIN || atom->kind == ATOM_MAX) {
        const char *left = print_scalar(p, scalar_index(p->cx, atom->left));
        value = extreme_text(p->cx, atom_operation(atom), left,
                             print_scalar(p, scalar_index(p->cx, atom->right)));
    } else {
        value = c_atom_value(names, atom);
    }
    variable = define(p, DTYPE_INT64, "const ", value);
    printer_bind(p, &p->scalars, atom, variable);
    return variable->name;
}

const char *buffer_name(Context *cx, const Buffer *buffer)
{
    static const char *const prefixes[] = {[BUFFER_INPUT] = "in",
                                           [BUFFER_OUTPUT] = "out",
                                           [BUFFER_TABLE] = "table",
                                           [BUFFER_SHARED] = "shared",
                                           [BUFFER_PRIVATE] = "rows"};
    return arena_format(cx, "%s%d", prefixes[buffer->kind], buffer->number);
}

const char *print_index(Printer *p, const Index *index)
{
    return c_index(&p->names, index);
}

const char *print_address(Printer *p, const Buffer *buffer, const Index *offset)
{
    const char *name = buffer_name(p->cx, buffer);
    if (index_is(offset, 0))
        return name;
    bool is_sum = offset->term_count + (offset->constant != 0) > 1;
    return arena_format(p->cx, is_sum ? "%s + (%s)" : "%s + %s", name, print_index(p, offset));
}

const char *print_axis(Printer *p, const Index *axis)
{
    Variable *variable = listing_variable(&p->listing, "i");
    printer_bind(p, &p->scalars, index_atom(axis), variable);
    return variable->name;
}

void print_loop(Printer *p, const Index *axis)
{
    const char *extent = print_index(p, index_extent(axis));
    const char *i = print_axis(p, axis);
    listing_open(&p->listing, true, "for (int64_t %s = 0; %s < %s; %s++)", i, i, extent, i);
}

const Scalar *print_reduction_loops(Printer *p, const Scalar *reduction, int *scopes)
{
    const Scalar *term = reduction->operands[0];
    *scopes = reduction->position->rank;
    for (int i = 0; i < reduction->position->rank; i++)
        print_loop(p, reduction->position->at[i]);
    if (term->kind != SCALAR_GUARD ||
        term->operands[2] != scalar_identity(p->cx, reduction->operation, term->dtype) ||
        printer_varies(p, term->operands[0]->variables, term->operands[0]->reads_data))
        return term;
    listing_open(&p->listing, false, "if (%s)", print_scalar(p, term->operands[0]));
    ++*scopes;
    return term->operands[1];
}

static Variable *print_reduction(Printer *p, const Scalar *reduction)
{
    Context *cx = p->cx;
    Variable *total = define(p, reduction->dtype, "",
                             print_scalar(p, scalar_identity(cx, reduction->operation, reduction->dtype)));
    int scopes;
    const char *term = print_scalar(p, print_reduction_loops(p, reduction, &scopes));
    Scalar step = {SCALAR_OPERATION, reduction->dtype, reduction->operation, 2, {reduction, reduction}};
    listing_line(&p->listing, "%s = %s;", total->name,
                 c_scalar_step(cx, &step, (const char *[]){total->name, term}));
    while (scopes--)
        listing_close(&p->listing);
    return total;
}

static Variable *print_guard(Printer *p, const Scalar *guard)
{
    const char *condition = print_scalar(p, guard->operands[0]);
    Variable *result = listing_variable(&p->listing, "s");
    listing_line(&p->listing, "%s %s;", dtypes[guard->dtype].c_type, result->name);
    listing_open(&p->listing, false, "if (%s)", condition);
    listing_line(&p->listing, "%s = %s;", result->name, print_scalar(p, guard->operands[1]));
    listing_else(&p->listing);
    listing_line(&p->listing, "%s = %s;", result->name, print_scalar(p, guard->operands[2]));
    listing_close(&p->listing);
    return result;
}

static const char *step_text(Printer *p, const Scalar *scalar)
{
    if (scalar->kind == SCALAR_INDEX)
        return print_index(p, scalar->index);
    if (scalar->kind == SCALAR_LOAD) {
        const char *offset = print_index(p, load_offset(scalar));
        return arena_format(p->cx, "%s[%s]%s", buffer_name(p->cx, load_buffer(scalar)), offset,
                            scalar->dtype == DTYPE_BOOL ? " != 0" : "");
    }
    const char *operands[3] = {0};
    for (int i = 0; i < scalar->operand_count; i++)
        operands[i] = print_scalar(p, scalar->operands[i]);
    if (scalar->dtype == DTYPE_INT64 &&
        (scalar_is_operation(scalar, OP_MINIMUM) || scalar_is_operation(scalar, OP_MAXIMUM)))
        return extreme_text(p->cx, scalar->operation, operands[0], operands[1]);
    return c_scalar_step(p->cx, scalar, operands);
}

const char *print_scalar(Printer *p, const Scalar *scalar)
{
    if (scalar->kind == SCALAR_CONSTANT)
        return c_literal(p->cx, scalar->dtype, scalar->constant);
    if (scalar->kind == SCALAR_INDEX && index_atom(scalar->index))
        return print_index(p, scalar->index);
    Variable *variable = printer_find(&p->scalars, scalar);
    if (!variable) {
        variable = scalar->kind == SCALAR_REDUCE  ? print_reduction(p, scalar)
                   : scalar->kind == SCALAR_GUARD ? print_guard(p, scalar)
                                                  : define(p, scalar->dtype, "const ", step_text(p, scalar));
        printer_bind(p, &p->scalars, scalar, variable);
    }
    return variable->name;
}
