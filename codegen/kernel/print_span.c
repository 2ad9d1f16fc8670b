/* Prints values as operations on spans (runtime/span/span.h). */
#include "codegen/kernel/printer.h"

#include "ir/text.h"

static Variable *print_index_span(Printer *p, const Index *index);

bool printer_varies(const Printer *p, const Variables *variables, bool reads_data)
{
    /* Under a mask it may be that no lane is allowed to load. */
    const Nest *nest = p->nest;
    return nest && nest->lane &&
           ((p->mask && reads_data) || variables_have(variables, nest->lane) ||
            (nest->row && variables_have(variables, nest->row)));
}

static const char *suffix(DType dtype)
{
    return dtypes[dtype].suffix;
}

/* Calls span_<function> on a slot and the arguments. A NULL result declares a new span. */
static Variable *call(Printer *p, Variable *result, DType dtype, const char *function, const char *arguments,
                      const char *place)
{
    Context *cx = p->cx;
    const char *type = result ? "" : arena_format(cx, "span_%s ", suffix(dtype));
    result = result ? result : listing_span(&p->listing);
    listing_assign(
        &p->listing, result,
        arena_format(cx, "%s%s = span_%s(%s(", type, result->name, function, place ? "INTO" : "SLOT"),
        arena_format(cx, "%s%s), %s);", place ? ", " : "", place ? place : "", arguments));
    return result;
}

static const char *use_all(Printer *p, Variable *const *spans, int count)
{
    const char *names = listing_use(&p->listing, spans[0]);
    for (int i = 1; i < count; i++)
        names = arena_format(p->cx, "%s, %s", names, listing_use(&p->listing, spans[i]));
    return names;
}

static Variable *apply(Printer *p, Variable *result, DType dtype, const char *name, Variable *const *operands,
                       int count)
{
    return call(p, result, dtype, arena_format(p->cx, "%s_%s", name, suffix(dtype)),
                use_all(p, operands, count), NULL);
}

static Variable *print_uniform(Printer *p, const Scalar *scalar)
{
    const char *value = print_scalar(p, scalar);
    const char *remark = "";
    if (scalar->kind == SCALAR_CONSTANT && dtypes[scalar->dtype].is_float)
        remark = arena_format(p->cx, " /* %s */", float_text(p->cx, scalar->constant.real, scalar->dtype));
    Variable *uniform = listing_variable(&p->listing, "u");
    listing_line(&p->listing, "SPAN_UNIFORM(%s, %s, %s);%s", suffix(scalar->dtype), uniform->name, value,
                 remark);
    return uniform;
}

const char *print_step(Printer *p, const Index *offset, const Index *axis)
{
    return axis ? print_index(p, index_step(p->cx, offset, axis)) : "0";
}

static const char *print_steps(Printer *p, const Index *offset)
{
    const char *row_step = print_step(p, offset, p->nest->row);
    return arena_format(p->cx, "%s, %s", row_step, print_step(p, offset, p->nest->lane));
}

const char *print_place(Printer *p, const Buffer *buffer, const Index *offset)
{
    const char *address = print_address(p, buffer, offset);
    return arena_format(p->cx, "%s, %s", address, print_steps(p, offset));
}

static bool is_affine(Printer *p, const Index *index)
{
    const Index *axes[] = {p->nest->lane, p->nest->row};
    for (int i = 0; i < COUNT_OF(axes) && axes[i]; i++) {
        const Index *step = index_step(p->cx, index, axes[i]);
        if (!step || printer_varies(p, step->variables, step->reads_data))
            return false;
    }
    return !(p->mask && index->reads_data);
}

static Variable *print_atom_span(Printer *p, const Atom *atom)
{
    if (atom->kind == ATOM_VALUE)
        return print_span(p, atom->value);
    Variable *left = print_span(p, scalar_index(p->cx, atom->left));
    Variable *right = print_span(p, scalar_index(p->cx, atom->right));
    if (atom->kind == ATOM_BROADCAST)
        return print_span(p,
                          scalar_select(p->cx, index_equal(p->cx, atom->left, index_int(p->cx, 1)),
                                        scalar_index(p->cx, atom->right), scalar_index(p->cx, atom->left)));
    return apply(p, NULL, DTYPE_INT64, operations[atom_operation(atom)].name, (Variable *[]){left, right}, 2);
}

static Variable *print_term_span(Printer *p, Term term)
{
    Context *cx = p->cx;
    const Index *whole = index_of_term(cx, term);
    if (index_atom(whole))
        return print_atom_span(p, index_atom(whole));
    int varying = 0;
    while (!printer_varies(p, term.product->at[varying]->variables, term.product->at[varying]->reads_data))
        varying++;
    const Index *factor = term.product->at[varying]->alone;
    Variable *left = print_span(p, scalar_index(cx, factor));
    Variable *right = print_span(p, scalar_index(cx, index_exact_quotient(cx, whole, factor)));
    return apply(p, NULL, DTYPE_INT64, "multiply", (Variable *[]){left, right}, 2);
}

static Variable *print_index_span(Printer *p, const Index *index)
{
    Context *cx = p->cx;
    if (is_affine(p, index)) {
        const char *first = print_index(p, index);
        return call(p, NULL, DTYPE_INT64, "count_i64",
                    arena_format(cx, "%s, %s", first, print_steps(p, index)), NULL);
    }
    int irregular = 0;
    while (is_affine(p, index_of_term(cx, index->terms[irregular])))
        irregular++;
    const Index *term = index_of_term(cx, index->terms[irregular]);
    if (term == index)
        return print_term_span(p, index->terms[0]);
    Variable *left = print_span(p, scalar_index(cx, term));
    Variable *right = print_span(p, scalar_index(cx, index_sub(cx, index, term)));
    return apply(p, NULL, DTYPE_INT64, "add", (Variable *[]){left, right}, 2);
}

const char *print_scattered_place(Printer *p, const Buffer *buffer, const Index *offset)
{
    Context *cx = p->cx;
    const Index *irregular = index_int(cx, 0);
    for (int i = 0; i < offset->term_count; i++) {
        const Index *term = index_of_term(cx, offset->terms[i]);
        irregular = is_affine(p, term) ? irregular : index_add(cx, irregular, term);
    }
    Variable *offsets = print_span(p, scalar_index(cx, irregular));
    const char *place = print_place(p, buffer, index_sub(cx, offset, irregular));
    return arena_format(cx, "%s, %s, %d", place, listing_use(&p->listing, offsets),
                        !variables_have(irregular->variables, p->nest->lane));
}

/* Where the value is stored next, or NULL. */
static const char *print_destination(Printer *p, const Scalar *value)
{
    const Store *store = p->mask ? NULL : map_get(&p->destinations, value);
    return store ? print_place(p, store->buffer, store->offset) : NULL;
}

static Variable *print_load(Printer *p, const Scalar *load)
{
    Context *cx = p->cx;
    const Buffer *buffer = load_buffer(load);
    const Index *offset = load_offset(load);
    bool is_safe = !p->mask || (!offset->reads_data && scalar_is(index_within(cx, offset, buffer->count), 1));
    if (is_safe && is_affine(p, offset))
        return call(p, NULL, load->dtype, arena_format(cx, "load_%s", suffix(load->dtype)),
                    print_place(p, buffer, offset), NULL);

    const char *gather = arena_format(cx, "gather_%s", suffix(load->dtype));
    if (is_safe) {
        const char *destination = print_destination(p, load);
        return call(p, NULL, load->dtype, gather, print_scattered_place(p, buffer, offset), destination);
    }
    Variable *offsets = print_span(p, scalar_index(cx, offset));
    offsets = apply(p, NULL, DTYPE_INT64, "select",
                    (Variable *[]){p->mask, offsets, print_span(p, scalar_int(cx, DTYPE_INT64, 0))}, 3);
    return call(
        p, NULL, load->dtype, gather,
        arena_format(cx, "%s, 0, 0, %s, 0", buffer_name(cx, buffer), listing_use(&p->listing, offsets)),
        NULL);
}

static Variable *print_masked(Printer *p, const Scalar *condition, const Scalar *value)
{
    if (!value->reads_data)
        return print_span(p, value);
    Variable *outer = p->mask;
    Variable *mask = print_span(p, condition);
    p->mask = outer ? apply(p, NULL, DTYPE_BOOL, "bit_and", (Variable *[]){outer, mask}, 2) : mask;
    listing_enter(&p->listing);
    Variable *result = print_span(p, value);
    listing_leave(&p->listing);
    p->mask = outer;
    return result;
}

static Variable *print_guard(Printer *p, const Scalar *guard)
{
    const Scalar *condition = guard->operands[0];
    if (printer_varies(p, condition->variables, condition->reads_data)) {
        Variable *chosen = print_span(p, condition);
        Variable *then = print_masked(p, condition, guard->operands[1]);
        Variable *otherwise = print_masked(p, scalar_not(p->cx, condition), guard->operands[2]);
        const char *place = print_destination(p, guard);
        return call(p, NULL, guard->dtype, c_function(p->cx, guard),
                    use_all(p, (Variable *[]){chosen, then, otherwise}, 3), place);
    }
    const char *test = print_scalar(p, condition);
    Variable *result = listing_span(&p->listing);
    listing_line(&p->listing, "span_%s %s;", suffix(guard->dtype), result->name);
    listing_open(&p->listing, false, "if (%s)", test);
    apply(p, result, guard->dtype, "copy", (Variable *[]){print_span(p, guard->operands[1])}, 1);
    listing_else(&p->listing);
    apply(p, result, guard->dtype, "copy", (Variable *[]){print_span(p, guard->operands[2])}, 1);
    listing_close(&p->listing);
    return result;
}

/* Prints the two factors of a product that is fused into the sum that uses it. */
static bool print_factors(Printer *p, const Scalar *product, Variable **factors)
{
    if (!map_get(&p->fused, product) || !printer_varies(p, product->variables, product->reads_data))
        return false;
    factors[0] = print_span(p, product->operands[0]);
    factors[1] = print_span(p, product->operands[1]);
    return true;
}

static Variable *print_reduction(Printer *p, const Scalar *reduction)
{
    DType dtype = reduction->dtype;
    Variable *identity = print_span(p, scalar_identity(p->cx, reduction->operation, dtype));
    Variable *total = apply(p, NULL, dtype, "copy", &identity, 1);
    int scopes;
    const Scalar *term = print_reduction_loops(p, reduction, &scopes);
    Variable *operands[] = {NULL, NULL, total};
    if (reduction->operation == OP_ADD && print_factors(p, term, operands))
        apply(p, total, dtype, operations[OP_MULTIPLY_ADD].name, operands, 3);
    else
        apply(p, total, dtype, operations[reduction->operation].name,
              (Variable *[]){total, print_span(p, term)}, 2);
    while (scopes--)
        listing_close(&p->listing);
    return total;
}

static Variable *print_operation(Printer *p, const Scalar *scalar)
{
    const char *function = c_function(p->cx, scalar);
    Variable *operands[3] = {0};
    int count = 0;
    for (int i = 0; i < 2 && count == 0 && scalar_is_operation(scalar, OP_ADD); i++)
        if (print_factors(p, scalar->operands[i], operands)) {
            operands[2] = print_span(p, scalar->operands[!i]);
            function = arena_format(p->cx, "multiply_add_%s", suffix(scalar->dtype));
            count = 3;
        }
    for (bool is_plain = count == 0; is_plain && count < scalar->operand_count; count++)
        operands[count] = print_span(p, scalar->operands[count]);

    const char *place = print_destination(p, scalar);
    return call(p, NULL, scalar->dtype, function, use_all(p, operands, count), place);
}

static Variable *print_varying(Printer *p, const Scalar *scalar)
{
    switch (scalar->kind) {
    case SCALAR_INDEX:
        return print_index_span(p, scalar->index);
    case SCALAR_LOAD:
        return print_load(p, scalar);
    case SCALAR_GUARD:
        return print_guard(p, scalar);
    case SCALAR_REDUCE:
        return print_reduction(p, scalar);
    default:
        return print_operation(p, scalar);
    }
}

Variable *print_span(Printer *p, const Scalar *scalar)
{
    Variable *span = printer_find(&p->spans, scalar);
    if (!span) {
        span = printer_varies(p, scalar->variables, scalar->reads_data) ? print_varying(p, scalar)
                                                                        : print_uniform(p, scalar);
        printer_bind(p, &p->spans, scalar, span);
    }
    return span;
}
