/* Prints a call of a kernel. One that is always small is called directly. Any other is called through a
 * function with the same parameters, which spreads it over the threads if there are several. */
#include "codegen/entry/printer.h"
#include "runtime/model.h"

#include <string.h>

enum { LINE_WIDTH = 110 };

void print_list(Writer *w, const char *head, TextList items, const char *tail)
{
    size_t line_start = w->length;
    writer_add(w, "%s", head);
    for (int i = 0; i < items.count; i++) {
        bool wraps = i && w->length - line_start + strlen(items.at[i]) > LINE_WIDTH;
        writer_add(w, "%s", !i ? "" : wraps ? "," : ", ");
        if (wraps) {
            writer_end_line(w);
            line_start = w->length;
        }
        writer_add(w, "%s%s", wraps ? "    " : "", items.at[i]);
    }
    writer_line(w, "%s", tail);
}

static int pointer_count(const Step *call)
{
    return call->places.count - 1;
}

/* One item for each argument of the kernel: its position between two texts that depend on its kind. */
static TextList numbered(Context *cx, const Step *call, const char *before_pointer, const char *after_pointer,
                         const char *before_size, const char *after_size)
{
    TextList items = {0};
    for (int i = 0; i < pointer_count(call); i++)
        list_push(cx, &items, arena_format(cx, "%s%d%s", before_pointer, i, after_pointer));
    for (int i = 0; i < call->values.count; i++)
        list_push(cx, &items, arena_format(cx, "%s%d%s", before_size, pointer_count(call) + i, after_size));
    return items;
}

/* The form of a kernel that a ModelCall holds. */
static void print_unpacker(Printer *p, const Step *call)
{
    Writer *w = &p->functions;
    TextList arguments = numbered(p->cx, call, "a[", "].pointer", "a[", "].size");
    writer_line(w, "static int unpack_%s(const ModelArgument *a, const Work *work)", call->code->name);
    writer_open(w, "%s", "");
    if (!arguments.count)
        writer_line(w, "(void)a;");
    list_push(p->cx, &arguments, "work");
    print_list(w, arena_format(p->cx, "return %s(", call->code->name), arguments, ");");
    writer_close(w);
    writer_end_line(w);
}

static void print_launcher(Printer *p, const Step *call, const Kernel *kernel)
{
    Context *cx = p->cx;
    Writer *w = &p->functions;
    const char *name = call->code->name;
    print_unpacker(p, call);
    TextList parameters = numbered(cx, call, "void *a", "", "int64_t a", "");
    list_push(cx, &parameters, p->is_observed ? "int64_t effort, int number" : "int64_t effort");
    print_list(w, arena_format(cx, "MODEL_APART int launch_%s(", name), parameters, ", Model *model)");
    writer_open(w, "%s", "");
    if (!p->is_observed) {
        TextList arguments = numbered(cx, call, "a", "", "a", "");
        list_push(cx, &arguments, "&model->work");
        writer_line(w, "if (model->threads == 1)");
        print_list(w, arena_format(cx, "    return %s(", name), arguments, ");");
    }
    TextList packed = numbered(cx, call, "{a", "}", "{.size = a", "}");
    print_list(w, "const ModelArgument arguments[] = {", packed, packed.count ? "};" : "{0}};");
    writer_line(w, "const ModelCall call = {unpack_%s, %d, effort, arguments};", name, kernel->phase_count);
    writer_line(w, "return %s;",
                p->is_observed ? "model_launch_observed(model, number, &call)"
                               : "model_launch(model, &call)");
    writer_close(w);
    writer_end_line(w);
}

static void print_scratch(Printer *p, const Step *step, const Kernel *kernel)
{
    Context *cx = p->cx;
    if (size_is_early(p->plan, kernel->scratch_size->variables)) {
        p->scratch_size = index_max(cx, p->scratch_size, kernel->scratch_size);
        /* Computing each maximum as it arises keeps the spelling of the last one shallow. */
        spell_size(p, p->scratch_size);
    } else {
        p->has_late_scratch = true;
        print_exit(p->w,
                   arena_format(cx, "model_reserve_scratch(model, %s)", spell_size(p, kernel->scratch_size)),
                   "MODEL_NO_MEMORY");
    }
    Place shared = step->places.at[pointer_count(step)];
    if (shared.storage) {
        const char *address = spell_place(p, shared);
        writer_line(p->w, "model->work.shared = %s;", address);
    }
}

static bool may_use_threads(const KernelCall *call)
{
    int phases = call->kernel->phase_count;
    return phases && !call->finds_sizes &&
           call->kernel->effort->high / phases >= 2 * (int64_t)MODEL_PART_EFFORT;
}

void print_kernel_call(Printer *p, const Step *step)
{
    Context *cx = p->cx;
    const KernelCall *call = &p->generated->calls.at[step->call];
    const Kernel *kernel = call->kernel;
    print_scratch(p, step, kernel);
    TextList arguments = {0};
    for (int i = 0; i < pointer_count(step); i++)
        list_push(cx, &arguments, spell_place(p, step->places.at[i]));
    for (int i = 0; i < step->values.count; i++)
        list_push(cx, &arguments, spell_size(p, step->values.at[i]));

    bool is_launched = p->is_observed || may_use_threads(call);
    if (is_launched && !step->code->has_launcher)
        print_launcher(p, step, kernel);
    step->code->has_launcher |= is_launched;
    if (is_launched)
        list_push(cx, &arguments,
                  may_use_threads(call) || index_is_constant(kernel->effort) ? spell_size(p, kernel->effort)
                                                                             : "0");
    if (p->is_observed)
        list_push(cx, &arguments, arena_format(cx, "%d", step->call));
    list_push(cx, &arguments, is_launched ? "model" : "&model->work");
    print_list(p->w,
               arena_format(cx, "%s%s%s(", kernel->data_checks.count ? "model->status = " : "",
                            is_launched ? "launch_" : "", call->name),
               arguments, ");");
    for (int i = 0; i < kernel->data_checks.count; i++)
        print_exit(p->w, arena_format(cx, "model->status == %d", i + 1),
                   spell_failure(p, kernel->data_checks.at[i]));
}
