/* Sizes in an entry point's C. An early expression is computed once, on resize, into a slot. A late one is
 * computed where it is needed. A product that might overflow is first tried in floating point. */
#include "codegen/entry/printer.h"
#include "ir/substitute.h"
#include "ir/text.h"
#include "runtime/model.h"

#include <string.h>

enum { SHOWN_SIZE_LIMIT = 8 };

const Slot *slot_for(Printer *p, const void *key, const char *kind, const char *comment)
{
    Slot *slot = key ? map_get(&p->named_slots, key) : NULL;
    if (slot)
        return slot;
    slot = NEW(p->cx, Slot);
    slot->number = p->slots.count;
    slot->name = arena_format(p->cx, "%s_%d", kind, slot->number);
    slot->spelling = arena_format(p->cx, "SLOTS->%s", slot->name);
    slot->comment = comment;
    list_push(p->cx, &p->slots, slot);
    if (key)
        map_put(p->cx, &p->named_slots, key, slot);
    return slot;
}

const Slot *slot_of_variable(Printer *p, const Index *variable)
{
    return slot_for(p, variable, "size", map_get(&p->plan->labels, index_atom(variable)));
}

void print_exit(Writer *w, const char *condition, const char *result)
{
    writer_line(w, "if (%s)", condition);
    writer_line(w, "    return %s;", result);
}

void print_function(Printer *p, const char *name, const Writer *body)
{
    writer_line(&p->functions, "MODEL_APART int %s(Model *model)", name);
    writer_open(&p->functions, "%s", "");
    writer_line(&p->functions, "(void)model;");
    writer_bytes(&p->functions, body->text, body->length);
    writer_line(&p->functions, "return MODEL_OK;");
    writer_close(&p->functions);
    writer_end_line(&p->functions);
}

void print_as_function(Printer *p, Writer *caller, const char *kind, const Writer *body)
{
    const char *name = arena_format(p->cx, "%s_%d", kind, ++p->function_count);
    print_function(p, name, body);
    print_exit(caller, arena_format(p->cx, "(model->status = %s(model))", name), "model->status");
}

void resize_statement_done(Printer *p)
{
    if (++p->resize_statements % FUNCTION_LIMIT)
        return;
    print_as_function(p, &p->resize_calls, "take_new_sizes", &p->resize);
    p->resize.length = 0;
}

static const char *spell_atom(CNames *names, const Atom *atom);

static void guard_term(Printer *p, Writer *w, Term term)
{
    const Index *product = index_of_term(p->cx, term);
    if (((double)product->low > -MODEL_PRODUCT_LIMIT && (double)product->high < MODEL_PRODUCT_LIMIT) ||
        map_get(&p->guarded, product))
        return;
    Writer estimate = {.cx = p->cx};
    writer_add(&estimate, "MODEL_OVERFLOWS(%" PRId64 ".0", term.factor);
    for (int i = 0; i < term.product->count; i++)
        writer_add(&estimate, " * (double)%s", spell_atom(&p->names, term.product->at[i]));
    writer_add(&estimate, ")");
    print_exit(w, writer_text(&estimate), "model_fail_too_large(model)");
    if (w == &p->resize)
        map_put(p->cx, &p->guarded, product, product);
}

/* Terms that are no products may be as large as any int64, such as the end of a slice. */
static void guard_index(Printer *p, const Index *index)
{
    Writer *w = size_is_early(p->plan, index->variables) ? &p->resize : p->w;
    for (int i = 0; i < index->term_count; i++) {
        Term term = index->terms[i];
        if (term.product->count > 1 || (term.factor != 1 && term.factor != -1))
            guard_term(p, w, term);
    }
}

static const char *compute_into_slot(Printer *p, const Index *index)
{
    bool is_early = size_is_early(p->plan, index->variables);
    Map *computed = is_early ? &p->early_slots : &p->late_slots;
    const Slot *slot = map_get(computed, index);
    if (slot)
        return slot->spelling;

    const Atom *atom = index_atom(index);
    if (atom && atom->left)
        guard_index(p, atom->left);
    if (atom && atom->right)
        guard_index(p, atom->right);
    guard_index(p, index);
    const char *value = atom ? c_atom_value(&p->names, atom) : c_index(&p->names, index);
    slot = slot_for(p, NULL, "derived", NULL);
    map_put(p->cx, computed, index, slot);
    writer_line(is_early ? &p->resize : p->w, "%s = %s;", slot->spelling, value);
    if (is_early)
        resize_statement_done(p);
    return slot->spelling;
}

static const char *spell_atom(CNames *names, const Atom *atom)
{
    Printer *p = names->state;
    return atom->kind == ATOM_SIZE ? slot_of_variable(p, atom->alone)->spelling
                                   : compute_into_slot(p, atom->alone);
}

void printer_begin_sizes(Printer *p)
{
    p->names = (CNames){p->cx, spell_atom, p};
    for (int i = 0; i < p->plan->input_sizes.count; i++)
        slot_of_variable(p, p->plan->input_sizes.at[i]);
}

const char *spell_size(Printer *p, const Index *size)
{
    if (index_is_constant(size))
        return c_index(&p->names, size);
    return index_atom(size) ? spell_atom(&p->names, index_atom(size)) : compute_into_slot(p, size);
}

const char *spell_scalar(Printer *p, const Scalar *scalar)
{
    ScalarList parts = {0};
    scalar_collect(p->cx, scalar, &(Map){0}, &parts);
    for (int i = 0; i < parts.count; i++)
        if (parts.at[i]->kind == SCALAR_INDEX)
            guard_index(p, parts.at[i]->index);
    return c_scalar(&p->names, scalar);
}

/* The lines are found once, since there may be a check for every one of them. */
static int line_number(Printer *p, Origin origin)
{
    if (p->source != origin.source) {
        p->source = origin.source;
        p->line_starts.count = 0;
        for (size_t i = 0; i < p->source->size; i++)
            if (i == 0 || p->source->text[i - 1] == '\n')
                list_push(p->cx, &p->line_starts, i);
    }
    int low = 0;
    for (int high = p->line_starts.count; low < high;) {
        int middle = low + (high - low) / 2;
        if (p->line_starts.at[middle] <= origin.offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Adds text to a format for model_fail. */
static void add_plainly(Writer *format, const char *text)
{
    for (; *text; text++)
        writer_bytes(format, *text == '%' ? "%%" : text, *text == '%' ? 2 : 1);
}

/* The model's path is left out, so that where it was compiled does not change the result. */
const char *spell_failure(Printer *p, Check check)
{
    Context *cx = p->cx;
    Writer format = {.cx = cx};
    if (check.origin.source && check.origin.source->text)
        writer_add(&format, "line %d: ", line_number(p, check.origin));
    if (check.origin.node)
        add_plainly(&format, arena_format(cx, "%s: ", check.origin.node));
    add_plainly(&format, check.message);

    Writer values = {.cx = cx};
    const Variables *sizes = variables_underlying(cx, check.holds->variables);
    for (int i = 0, shown = 0; i < sizes->count && shown < SHOWN_SIZE_LIMIT; i++) {
        const char *label = map_get(&p->plan->labels, sizes->at[i]);
        if (!label)
            continue;
        add_plainly(&format, arena_format(cx, "%s%s is ", shown ? ", " : ", where ", label));
        writer_add(&format, "%%");
        writer_add(&values, "%s%s", shown++ ? ", " : "", slot_of_variable(p, sizes->at[i]->alone)->spelling);
    }
    return arena_format(cx, "model_fail(model, %s, %s)", c_string(cx, writer_text(&format)),
                        values.length ? arena_format(cx, "(int64_t[]){%s}", writer_text(&values)) : "0");
}
