/* Plans a vm program, and prints its kernels, its entry point and its header. */
#include "codegen/generate.h"

#include "codegen/entry/printer.h"

static const char *why_it_allocates(const Printer *p)
{
    for (int i = 0; i < p->plan->storages.count; i++) {
        const Storage *storage = p->plan->storages.at[i];
        if (storage->is_late && storage->kind == STORAGE_OUTPUT)
            return arena_format(p->cx, "the shape of the output \"%s\" depends on data", storage->label);
        if (storage->is_late && storage->first)
            return arena_format(p->cx, "the size of a buffer (%s) depends on data or on control flow",
                                storage->label ? storage->label : "never written");
    }
    return p->has_late_scratch ? "the size of a kernel's scratch depends on data" : NULL;
}

Generated *program_generate(Context *cx, const Program *program, const Target *target, const char *name,
                            GenerateOptions options)
{
    Generated *generated = NEW(cx, Generated);
    generated->name = name;
    generated->target = target;
    Kernels kernels = {.cx = cx, .options = options, .generated = generated, .text = {.cx = cx}};
    Plan *plan = plan_steps(cx, program, &kernels);
    plan_memory(plan);
    generated->plan = plan;

    Printer p = {.cx = cx,
                 .plan = plan,
                 .generated = generated,
                 .is_observed = options.is_observed,
                 .functions = {.cx = cx}};
    print_entry_functions(&p);
    generated->why_it_allocates = why_it_allocates(&p);

    Writer *w = &kernels.text;
    generated->entry_offset = w->length;
    print_slots(&p, w);
    writer_bytes(w, p.functions.text, p.functions.length);
    print_exports(&p, w);
    generated->source = writer_text(w);
    generated->header = header_text(&p);
    return generated;
}
