/* The buffers and phases of a schedule. */
#include "codegen/kernel/schedule.h"

Buffer *schedule_add_buffer(Schedule *s, BufferKind kind, DType dtype, const Index *count)
{
    /* The stage's own size is left unknown, so that no load from it is simplified away. */
    Buffer *buffer = NEW(s->cx, Buffer);
    *buffer = (Buffer){*stage_input(s->cx, dtype, INDICES(index_size(s->cx, NULL))), kind, .count = count};
    const Buffer *last = s->buffers.count ? s->buffers.at[s->buffers.count - 1] : NULL;
    if (last && (last->kind == kind || last->kind > BUFFER_OUTPUT))
        buffer->number = last->number + 1;
    list_push(s->cx, &s->buffers, buffer);
    return buffer;
}

Phase *phase_of_nest(Context *cx, Nest *nest)
{
    Phase *phase = NEW(cx, Phase);
    list_push(cx, &phase->nests, nest);
    return phase;
}

const Index *locals_add(Context *cx, LocalList *locals, const char *name, const Index *value)
{
    if (index_is_constant(value))
        return value;
    list_push(cx, locals, (Local){index_size(cx, NULL), value, name});
    return locals->at[locals->count - 1].variable;
}

int schedule_sole_reader(const Schedule *s, int writer, const Buffer *buffer)
{
    int reader = -1;
    for (int i = writer + 1; i < s->phases.count; i++) {
        BufferList buffers = phase_buffers(s->cx, s->phases.at[i]);
        for (int j = 0; j < buffers.count && reader != i; j++) {
            if (buffers.at[j] == buffer && reader >= 0)
                return -1;
            reader = buffers.at[j] == buffer ? i : reader;
        }
    }
    return reader;
}

bool schedule_starts_tasks(const Schedule *s, int phase)
{
    return phase == 0 || phase == s->phases.count || !s->phases.at[phase]->band ||
           s->phases.at[phase]->band != s->phases.at[phase - 1]->band;
}

static void add_once(Context *cx, BufferList *buffers, Map *seen, const Buffer *buffer)
{
    if (buffer && !map_get(seen, buffer)) {
        map_put(cx, seen, buffer, buffer);
        list_push(cx, buffers, (Buffer *)buffer);
    }
}

BufferList phase_buffers(Context *cx, const Phase *phase)
{
    BufferList buffers = {0};
    Map seen = {0};
    const RoutineRequest *request = phase->request;
    for (int i = 0; request && i < ROUTINE_OPERAND_LIMIT; i++)
        add_once(cx, &buffers, &seen, request->operands[i].buffer);
    if (request) {
        add_once(cx, &buffers, &seen, request->requantization.scales.buffer);
        add_once(cx, &buffers, &seen, request->requantization.offsets.buffer);
    }
    const Buffer *others[] = {request ? request->result.buffer : phase->sort.keys,
                              request ? request->bias.buffer : phase->sort.positions,
                              request            ? request->residual.buffer
                              : phase->condition ? load_buffer(phase->condition)
                                                 : NULL};
    for (int i = 0; i < COUNT_OF(others); i++)
        add_once(cx, &buffers, &seen, others[i]);
    for (int i = 0; i < phase->nests.count; i++) {
        AccessList accesses = nest_accesses(cx, phase->nests.at[i]);
        for (int j = 0; j < accesses.count; j++)
            add_once(cx, &buffers, &seen, accesses.at[j].buffer);
    }
    return buffers;
}

const Index *phase_most_steps(Context *cx, const Phase *phase, IndexList axes)
{
    Substitution first_task = {.cx = cx};
    for (int i = 0; i < phase->locals.count; i++)
        substitution_bind(&first_task, phase->locals.at[i].variable, index_int(cx, 0));
    return substitute_index(&first_task, axes_count(cx, axes));
}

View view_of(Context *cx, const Buffer *buffer, const Index *offset, Shape shape, Indices axes)
{
    View view = {buffer, buffer->stage.dtype, shape, offset, {.rank = shape.rank}};
    for (int i = 0; i < shape.rank; i++) {
        view.steps.at[i] =
            index_is_constant(axes.at[i]) ? index_int(cx, 0) : index_step(cx, offset, axes.at[i]);
        if (!view.steps.at[i] || view.steps.at[i]->variables->has_axes || offset->reads_data)
            return (View){0};
        view.offset = index_sub(cx, view.offset, index_mul(cx, view.steps.at[i], axes.at[i]));
    }
    return view.offset->variables->has_axes ? (View){0} : view;
}

bool nest_may_compute_ahead(Context *cx, const Phase *phase, const Nest *nest)
{
    ScalarList scalars = nest_scalars(cx, nest);
    for (int i = 0; i < scalars.count; i++)
        if (scalars.at[i]->kind == SCALAR_GUARD || scalars.at[i]->kind == SCALAR_REDUCE)
            return false;
    return phase->kind == PHASE_NESTS && nest_is_rectangular(cx, nest) &&
           !nest->most_steps->variables->has_axes;
}
