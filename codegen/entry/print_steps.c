/* Prints a plan's steps as C. Kernels are called directly, on addresses that the plan has fixed. */
#include "codegen/entry/printer.h"
#include "ir/text.h"

enum { BODY_INDENT = 4 };

static Writer new_body(Context *cx)
{
    return (Writer){.cx = cx, .indent = BODY_INDENT};
}

/* Which of its two storages a loop's parameter is in. It needs no resetting: either will do at the start. */
static const char *parity_of(Printer *p, const Step *loop)
{
    return slot_for(p, &loop->places, "odd_turn", NULL)->spelling;
}

static const char *again_of(Printer *p, const Step *loop)
{
    return slot_for(p, loop, "again", NULL)->spelling;
}

static const char *workspace_offset(Printer *p, const Storage *storage)
{
    return p->plan->is_static ? arena_format(p->cx, "%" PRId64, storage->offset)
                              : arena_format(p->cx, "SLOTS->offsets[%d]", storage->number);
}

static const char *plus(Printer *p, const char *base, const Index *offset)
{
    return index_is(offset, 0) ? base : arena_format(p->cx, "%s + %s", base, spell_size(p, offset));
}

/* An empty tensor may have any offset, but its address must be valid. */
const char *spell_place(Printer *p, Place place)
{
    Context *cx = p->cx;
    if (!place.storage || index_is(place.size, 0))
        return "AT_WORKSPACE(0)";
    const Storage *storage = storage_root(place.storage);
    const Index *offset = place.offset;
    if (place.size->low <= 0)
        offset = index_mul(cx, offset, index_min(cx, place.size, index_int(cx, 1)));

    if (storage->kind == STORAGE_WEIGHT)
        return arena_format(cx, "AT_WEIGHTS(%s)", spell_size(p, index_add_int(cx, offset, storage->offset)));
    if (storage->kind == STORAGE_OUTPUT)
        return arena_format(cx, "AT_OUTPUT(%d, %s)", storage->number - p->plan->inputs.count,
                            spell_size(p, offset));
    if (storage->kind == STORAGE_INPUT || storage->is_late)
        return arena_format(cx, "AT_%s(%d, %s)", storage->is_late ? "BUFFER" : "INPUT", storage->number,
                            spell_size(p, offset));
    const char *base = workspace_offset(p, storage);
    if (storage->partner)
        base = arena_format(cx, "(%s ? %s : %s)", parity_of(p, storage->loop),
                            workspace_offset(p, storage->partner), base);
    return arena_format(cx, "AT_WORKSPACE(%s)", plus(p, base, offset));
}

static void print_define(Printer *p, const Step *step)
{
    int count = step->variables.count;
    const char **values = NEW_ARRAY(p->cx, const char *, count);
    for (int i = 0; i < count; i++)
        values[i] = spell_size(p, step->values.at[i]);
    /* One value may be another of the variables. */
    for (int i = 0; count > 1 && i < count; i++) {
        const char *copy = slot_for(p, NULL, "next", NULL)->spelling;
        writer_line(p->w, "%s = %s;", copy, values[i]);
        values[i] = copy;
    }
    for (int i = 0; i < count; i++) {
        const char *variable = slot_of_variable(p, step->variables.at[i])->spelling;
        if (count > 1 || step->variables.at[i] != step->values.at[i])
            writer_line(p->w, "%s = %s;", variable, values[i]);
    }
}

static void print_check(Printer *p, const Step *step)
{
    const char *condition = arena_format(p->cx, "!(%s)", spell_scalar(p, step->check.holds));
    print_exit(p->w, condition, spell_failure(p, step->check));
}

static void print_reserve(Printer *p, const Step *step)
{
    const Storage *storage = storage_root(step->places.at[0].storage);
    if (storage->is_late)
        print_exit(p->w,
                   arena_format(p->cx, "model_reserve(model, %d, %s)", storage->number,
                                spell_size(p, step->places.at[0].size)),
                   "MODEL_NO_MEMORY");
}

static void print_alias(Printer *p, const Step *step)
{
    const char *type = type_text(p->cx, step->node->type, &p->plan->labels);
    writer_line(p->w, "/* %s: %s is an alias, and runs no code. */", step->node->op->name,
                c_comment(p->cx, type));
}

static void print_read(Printer *p, const Step *step)
{
    Context *cx = p->cx;
    const char *size = slot_of_variable(p, step->variables.at[0])->spelling;
    const char *address = spell_place(p, step->places.at[0]);
    writer_line(p->w, "%s = (int64_t)*(const %s *)%s;", size, dtypes[step->type->dtype].c_type, address);
    Check in_range = {scalar_index(cx, step->variables.at[0]), "a size is negative or too large",
                      step->node->origin};
    print_exit(p->w, arena_format(cx, "%s < 0 || %s > MODEL_SIZE_LIMIT", size, size),
               spell_failure(p, in_range));
}

static void print_store(Printer *p, const Step *step)
{
    const char *address = spell_place(p, step->places.at[0]);
    for (int64_t i = 0; i < shape_count(p->cx, step->type->shape)->constant; i++) {
        const char *value = spell_scalar(p, step->type->known[i]);
        writer_line(p->w, "((%s *)%s)[%" PRId64 "] = %s;", dtypes[step->type->dtype].c_type, address, i,
                    value);
    }
}

static void print_swap(Printer *p, const Storage *carried)
{
    writer_line(p->w, "model_swap(model, %d, %d);", carried->number, carried->partner->number);
}

static void print_copy(Printer *p, const Step *step)
{
    if (step->swaps) {
        print_swap(p, step->places.at[0].storage);
        return;
    }
    const char *from = spell_place(p, step->places.at[0]);
    const char *to = spell_place(p, step->places.at[1]);
    const char *size = spell_size(p, step->places.at[0].size);
    writer_line(p->w, "model_copy(%s, %s, %s);", to, from, size);
}

static void print_steps(Printer *p, StepList steps);

static void print_if(Printer *p, const Step *step)
{
    const char *condition =
        step->check.holds ? spell_scalar(p, step->check.holds)
                          : arena_format(p->cx, "*(const uint8_t *)%s", spell_place(p, step->places.at[0]));
    writer_open(p->w, "if (%s)", condition);
    print_steps(p, step->bodies[0]);
    writer_else(p->w);
    print_steps(p, step->bodies[1]);
    writer_close(p->w);
}

static void print_loop(Printer *p, const Step *loop)
{
    writer_open(p->w, "do");
    writer_line(p->w, "%s = 0;", again_of(p, loop));
    print_steps(p, loop->bodies[0]);
    writer_close_with(p->w, arena_format(p->cx, " while (%s);", again_of(p, loop)));
}

/* What this turn has written is what the next one reads. */
static void print_again(Printer *p, const Step *step)
{
    for (int i = 0; i < step->loop->places.count; i++) {
        const Storage *carried = step->loop->places.at[i].storage;
        if (carried->is_late && carried->partner)
            print_swap(p, carried);
    }
    writer_line(p->w, "%s ^= 1;", parity_of(p, step->loop));
    writer_line(p->w, "%s = 1;", again_of(p, step->loop));
}

static void print_step(Printer *p, const Step *step)
{
    static void (*const printers[])(Printer *, const Step *) = {
        [STEP_DEFINE] = print_define, [STEP_CHECK] = print_check, [STEP_RESERVE] = print_reserve,
        [STEP_ALIAS] = print_alias,   [STEP_AGAIN] = print_again, [STEP_READ] = print_read,
        [STEP_STORE] = print_store,   [STEP_COPY] = print_copy,   [STEP_CALL] = print_kernel_call,
        [STEP_IF] = print_if,         [STEP_LOOP] = print_loop};
    p->late_slots = (Map){0};
    if (step->kind != STEP_NOTHING)
        printers[step->kind](p, step);
}

/* Where the run of steps that starts here must end if it is to fit in one function. It has one at least. */
static int end_of_run(StepList steps, int first)
{
    int end = first + 1;
    for (int weight = steps.at[first]->weight; end < steps.count; end++) {
        weight += steps.at[end]->weight;
        if (weight > FUNCTION_LIMIT)
            break;
    }
    return end;
}

/* It recurses as deep as branches and loops nest. */
static void print_steps(Printer *p, StepList steps)
{
    Writer *caller = p->w;
    for (int first = 0, end = 0; first < steps.count; first = end) {
        end = end_of_run(steps, first);
        bool is_all = first == 0 && end == steps.count;
        Writer part = new_body(p->cx);
        p->w = is_all ? caller : &part;
        for (int i = first; i < end; i++)
            print_step(p, steps.at[i]);
        if (!is_all)
            print_as_function(p, caller, "run_steps", &part);
    }
    p->w = caller;
}

static void print_stackings(Printer *p)
{
    const Plan *plan = p->plan;
    TextList stackings = {0};
    for (int i = 0; i < plan->stackings.count; i++) {
        PairList pairs = plan->stackings.at[i];
        TextList items = {0};
        for (int k = 0; k < pairs.count; k += 2)
            list_push(p->cx, &items, arena_format(p->cx, "%d, %d", pairs.at[k], pairs.at[k + 1]));
        print_list(&p->functions, arena_format(p->cx, "static const int32_t stacking_%d[] = {", i), items,
                   items.count ? "};" : "0};");
        list_push(p->cx, &stackings, arena_format(p->cx, "{%d, stacking_%d}", items.count, i));
    }
    print_list(&p->functions, "static const ModelStacking model_stackings[] = {", stackings, "};");
    writer_end_line(&p->functions);
}

static void print_layout(Printer *p)
{
    const Plan *plan = p->plan;
    const char *scratch_size = spell_size(p, p->scratch_size);
    writer_line(&p->resize, "model->scratch_size = %s;", scratch_size);
    if (plan->is_static) {
        writer_line(&p->resize, "model->workspace_size = %" PRId64 ";", plan->workspace_size);
        return;
    }
    for (int i = 0; i < plan->workspace.count; i++) {
        const char *size = spell_size(p, plan->workspace.at[i]->size);
        writer_line(&p->resize, "SLOTS->bytes[%d] = %s;", i, size);
        resize_statement_done(p);
    }
    print_stackings(p);
    print_exit(&p->resize,
               arena_format(p->cx,
                            "model_stack(model, model_stackings, %d, SLOTS->bytes, SLOTS->offsets, %d)",
                            plan->stackings.count, plan->workspace.count),
               "MODEL_NO_MEMORY");
}

void print_entry_functions(Printer *p)
{
    p->resize = new_body(p->cx);
    p->resize_calls = new_body(p->cx);
    p->scratch_size = index_int(p->cx, 0);
    printer_begin_sizes(p);
    p->w = &p->resize;
    for (int i = 0; i < p->plan->on_resize.count; i++) {
        print_step(p, p->plan->on_resize.at[i]);
        resize_statement_done(p);
    }

    Writer run = new_body(p->cx);
    p->w = &run;
    print_steps(p, p->plan->steps);
    p->w = NULL;
    print_layout(p);

    writer_bytes(&p->resize_calls, p->resize.text, p->resize.length);
    writer_line(&p->functions, "/* Runs when the sizes of the inputs are not those of the last call. */");
    print_function(p, "take_new_sizes", &p->resize_calls);
    print_function(p, "run_steps", &run);
}
