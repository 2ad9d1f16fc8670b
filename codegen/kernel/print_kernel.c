/* Prints a kernel's parameters, its scratch and its phases. */
#include "codegen/kernel/printer.h"

enum { TABLE_ROW = 8 };

static void bind_name(Printer *p, const Index *variable, const char *name)
{
    Variable *holder = NEW(p->cx, Variable);
    *holder = (Variable){name, p->listing.scope};
    printer_bind(p, &p->scalars, index_atom(variable), holder);
}

static void print_parameters(Printer *p, Writer *w, const Kernel *kernel)
{
    writer_add(w, "(");
    for (int i = 0; i < kernel->inputs.count + kernel->outputs.count; i++) {
        const Buffer *buffer = kernel->schedule->buffers.at[i];
        const char *name = buffer_name(p->cx, buffer);
        writer_add(w, "%s%s *restrict %s, ", buffer->kind == BUFFER_INPUT ? "const " : "",
                   dtypes[buffer->stage.dtype].c_type, name);
        if (!buffer->used)
            listing_line(&p->listing, "(void)%s;", name);
    }
    for (int i = 0; i < kernel->sizes.count; i++) {
        const char *name = arena_format(p->cx, "n%d", i);
        bind_name(p, kernel->sizes.at[i], name);
        writer_add(w, "int64_t %s, ", name);
        listing_line(&p->listing, "(void)%s;", name);
    }
    if (kernel->phase_count == 0)
        listing_line(&p->listing, "(void)work;");
    writer_line(w, "const Work *work)");
}

static void print_table(Printer *p, const Buffer *buffer)
{
    Context *cx = p->cx;
    DType dtype = buffer->stage.dtype;
    listing_line(&p->listing, "static const %s %s[] = {", dtypes[dtype].c_type, buffer_name(cx, buffer));
    int64_t count = tensor_count(buffer->table);
    for (int64_t first = 0; first < count; first += TABLE_ROW) {
        Writer row = {.cx = cx};
        for (int64_t i = first; i < first + TABLE_ROW && i < count; i++)
            writer_add(&row, " %s,", c_literal(cx, dtype, value_load(dtype, buffer->table->data, i)));
        listing_line(&p->listing, "   %s", writer_text(&row));
    }
    listing_line(&p->listing, "};");
}

static void print_scratch(Printer *p, const Buffer *buffer)
{
    const char *type = dtypes[buffer->stage.dtype].c_type;
    listing_line(&p->listing, "%s *restrict %s = (%s *)(work->%s + %s);", type, buffer_name(p->cx, buffer),
                 type, buffer->kind == BUFFER_SHARED ? "shared" : "scratch",
                 print_scalar(p, scalar_index(p->cx, buffer->place)));
}

static const char *field_text(Printer *p, const Field *field)
{
    if (field->kind == FIELD_INDEX)
        return print_index(p, field->index);
    if (field->kind == FIELD_FLOAT)
        return c_literal(p->cx, DTYPE_FLOAT32, (Value){.real = field->real});
    const View *view = field->view;
    if (!view->buffer)
        return "0";
    if (field->kind == FIELD_PACKED || view->buffer->replaced)
        return arena_format(p->cx, "(const void *)%s", buffer_name(p->cx, view->buffer));
    return print_address(p, view->buffer, view->offset);
}

/* number is that of the phase in Work. */
static void open_tasks(Printer *p, const Index *task, int number)
{
    listing_open(&p->listing, true, "FOR_TASKS(task, %d, %s)", number,
                 task ? print_index(p, index_extent(task)) : "1");
    if (task)
        bind_name(p, task, "task");
}

static void open_routine(Printer *p, const Phase *phase, int number)
{
    const RoutineCall *call = &phase->call;
    const char **values = NEW_ARRAY(p->cx, const char *, call->fields.count);
    for (int i = 0; i < call->fields.count; i++)
        values[i] = field_text(p, &call->fields.at[i]);
    const char *name = listing_variable(&p->listing, "call")->name;
    listing_line(&p->listing, "%s %s = {", call->structure, name);
    for (int i = 0; i < call->fields.count; i++)
        listing_line(&p->listing, "    .%s = %s,", call->fields.at[i].name, values[i]);
    listing_line(&p->listing, "};");
    if (phase->band)
        listing_open(&p->listing, true, "for (int64_t step = 0, steps = %s_tasks(&%s); step < steps; step++)",
                     call->function, name);
    else
        listing_open(&p->listing, true, "FOR_TASKS(task, %d, %s_tasks(&%s))", number, call->function, name);
    listing_line(&p->listing, "%s%s_task(&%s, %s, work->scratch);",
                 phase->nests.count ? "const Region region = " : "", call->function, name,
                 phase->band ? "step" : "task");
}

static void print_locals(Printer *p, LocalList locals)
{
    for (int i = 0; i < locals.count; i++) {
        const Local *local = &locals.at[i];
        if (local->value)
            listing_line(&p->listing, "const int64_t %s = %s;", local->name, print_index(p, local->value));
        bind_name(p, local->variable, local->name);
    }
}

static void print_private_scratch(Printer *p, const Phase *phase)
{
    BufferList buffers = phase_buffers(p->cx, phase);
    for (int i = 0; i < buffers.count; i++)
        if (buffers.at[i]->kind == BUFFER_PRIVATE && !printer_find(&p->scalars, buffers.at[i])) {
            print_scratch(p, buffers.at[i]);
            printer_bind(p, &p->scalars, buffers.at[i],
                         arena_copy(p->cx, &(Variable){.scope = p->listing.scope}, sizeof(Variable)));
        }
}

static void print_sort(Printer *p, const Phase *phase)
{
    const Sort *sort = &phase->sort;
    const Index *row = index_mul(p->cx, phase->task, sort->length);
    const char *keys = print_address(p, sort->keys, row);
    const char *positions = print_address(p, sort->positions, row);
    const char *length = print_index(p, sort->length);
    listing_line(&p->listing, "sort_row(%s, %s, %s, %s, work->scratch);", keys, positions, length,
                 print_index(p, sort->wanted));
}

static void print_phase(Printer *p, const Phase *phase, int number)
{
    Listing *listing = &p->listing;
    if (phase->band)
        print_private_scratch(p, phase);
    if (phase->kind == PHASE_ROUTINE)
        open_routine(p, phase, number);
    else if (phase->band)
        listing_open(listing, false, "%s", "");
    else
        open_tasks(p, phase->task, number);
    print_locals(p, phase->locals);
    print_private_scratch(p, phase);

    if (phase->kind == PHASE_SORT)
        print_sort(p, phase);
    if (phase->kind == PHASE_CHECK) {
        listing_line(listing, "if (!%s)", print_scalar(p, phase->condition));
        listing_line(listing, "    return %d;", phase->check + 1);
    }
    for (int i = 0; i < phase->nests.count; i++)
        print_nest(p, phase->nests.at[i]);
    listing_close(listing);
}

/* A tensor with no elements may still have trillions of rows to loop over. */
static void print_exit_if_empty(Printer *p, const Kernel *kernel)
{
    const Index *elements = index_int(p->cx, 0);
    for (int i = 0; i < kernel->outputs.count; i++)
        elements = index_add(p->cx, elements, shape_count(p->cx, kernel->outputs.at[i]->shape));
    if (index_is_constant(elements) || elements->low > 0)
        return;
    listing_line(&p->listing, "if (%s == 0)", print_index(p, elements));
    listing_line(&p->listing, "    return 0;");
}

static void print_phases(Printer *p, const Schedule *s)
{
    int checked = s->phases.count;
    while (checked > 0 && s->phases.at[checked - 1]->kind != PHASE_CHECK)
        checked--;
    for (int i = 0, number = -1; i < s->phases.count; i++) {
        const Band *band = s->phases.at[i]->band;
        if (i == checked)
            print_exit_if_empty(p, s->kernel);
        number += schedule_starts_tasks(s, i);
        if (band && schedule_starts_tasks(s, i)) {
            open_tasks(p, band->task, number);
            print_locals(p, band->locals);
        }
        print_phase(p, s->phases.at[i], number);
        if (band && schedule_starts_tasks(s, i + 1))
            listing_close(&p->listing);
    }
}

void kernel_print(Writer *w, const Kernel *kernel)
{
    const Schedule *s = kernel->schedule;
    Printer p = {.names = {w->cx, printer_atom}, .cx = w->cx, .listing = {w->cx}};
    listing_enter(&p.listing);
    print_parameters(&p, w, kernel);
    for (int i = 0; i < s->buffers.count; i++)
        if (s->buffers.at[i]->used && s->buffers.at[i]->kind == BUFFER_TABLE)
            print_table(&p, s->buffers.at[i]);
        else if (s->buffers.at[i]->used && s->buffers.at[i]->kind == BUFFER_SHARED)
            print_scratch(&p, s->buffers.at[i]);
    print_phases(&p, s);

    writer_open(w, "%s", "");
    int slots = listing_assign_slots(&p.listing);
    if (p.spans.count)
        writer_line(w, "SPAN_SLOTS(%d);", slots ? slots : 1);
    listing_write(&p.listing, w);
    writer_line(w, "return 0;");
    writer_close(w);
}
