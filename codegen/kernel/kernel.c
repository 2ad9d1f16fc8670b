/* Schedules a fused function, and works out what its caller needs to know. */
#include "codegen/kernel/kernel.h"

#include "codegen/kernel/schedule.h"
#include "fuse/signature.h"

#include <string.h>

enum {
    SCRATCH_ALIGNMENT = 64,
    SORT_SCRATCH = 32,
    SORT_COST = 40,
    TRANSCENDENTAL_COST = 16,
    RESULT_COST = 2,
    ROUTINE_SPEEDUP = 4,
    NAMED_OPERATORS = 24
};

static const char *name_operators(Context *cx, const Block *function)
{
    Writer w = {.cx = cx};
    int count = 0;
    for (int i = 0; i < function->nodes.count; i++)
        if (function->nodes.at[i]->kind == NODE_CALL && count++ < NAMED_OPERATORS)
            writer_add(&w, "%s%s", count > 1 ? ", " : "", function->nodes.at[i]->op->name);
    if (count > NAMED_OPERATORS)
        writer_add(&w, " and %d more", count - NAMED_OPERATORS);
    return count ? writer_text(&w) : "copy";
}

static void copy_table(const void *recipe, void *destination)
{
    const Tensor *table = recipe;
    if (table)
        memcpy(destination, table->data, tensor_bytes(table));
}

static const Packing *packing_of(Context *cx, const Field *field)
{
    const View *view = field->view;
    if (field->kind == FIELD_VIEW && !view->buffer->replaced)
        return NULL;
    Packing *packing = NEW(cx, Packing);
    size_t size = (size_t)shape_count(cx, view->shape)->constant * (size_t)dtypes[view->dtype].size;
    *packing =
        field->kind == FIELD_PACKED ? *field->packing : (Packing){size, copy_table, view->buffer->table};
    /* A form tells apart the packings of one constant, and what was computed from it is like no other. */
    if (view->buffer->replaced)
        packing->form = arena_format(cx, "computed %d", view->buffer->stage.id);
    return packing;
}

static void choose_routine(Schedule *s, Phase *phase)
{
    phase->call = routine_choose(s->cx, phase->request);
    /* A band's lines lie after the scratch of all its routines. */
    if (phase->band)
        phase->band->scratch_size =
            index_max(s->cx, phase->band->scratch_size, index_int(s->cx, phase->call.scratch_size));
    for (int i = 0; i < phase->call.fields.count; i++) {
        const Field *field = &phase->call.fields.at[i];
        bool is_tensor = (field->kind == FIELD_VIEW || field->kind == FIELD_PACKED) && field->view->buffer;
        const Packing *packing = is_tensor ? packing_of(s->cx, field) : NULL;
        if (packing)
            s->kernel->packings[field->view->buffer->number] = packing;
    }
}

static const Index *aligned(Context *cx, const Index *bytes)
{
    return index_mul_int(cx, index_ceil_div(cx, bytes, index_int(cx, SCRATCH_ALIGNMENT)), SCRATCH_ALIGNMENT);
}

static const Index *place_after(Context *cx, Buffer *buffer, const Index *end)
{
    buffer->place = end;
    const Index *count = index_max(cx, buffer->count, index_int(cx, 1));
    return index_add(cx, end, aligned(cx, index_mul_int(cx, count, dtypes[buffer->stage.dtype].size)));
}

static void place_scratch(Schedule *s, const Phase *phase)
{
    Context *cx = s->cx;
    Kernel *kernel = s->kernel;
    const Index *end = phase->kind == PHASE_SORT ? index_mul_int(cx, phase->sort.length, SORT_SCRATCH)
                                                 : index_int(cx, phase->call.scratch_size);
    end = aligned(cx, phase->band ? phase->band->scratch_size : end);
    BufferList buffers = phase_buffers(cx, phase);
    for (int i = 0; i < buffers.count; i++) {
        Buffer *buffer = buffers.at[i];
        if (buffer->kind == BUFFER_PRIVATE && !buffer->used)
            end = place_after(cx, buffer, end);
        else if (buffer->kind == BUFFER_SHARED && !buffer->used)
            kernel->shared_size = place_after(cx, buffer, kernel->shared_size);
        else if (buffer->kind == BUFFER_INPUT)
            kernel->reads[buffer->number] = true;
        buffer->used = true;
    }
    if (phase->band)
        phase->band->scratch_size = end;
    kernel->scratch_size = index_max(cx, kernel->scratch_size, end);
}

static const Index *routine_flops(Context *cx, const RoutineRequest *request)
{
    const View *operands = request->operands;
    Shape second = operands[1].shape;
    const Index *results = shape_count(cx, request->result.shape);
    switch (request->routine->kind) {
    case ROUTINE_PRODUCT:
        return index_mul(cx, results, index_mul_int(cx, second.at[second.rank - 2], 2));
    case ROUTINE_CONVOLUTION:
        if (request->routine->convolution.transposed)
            results = index_mul(cx, shape_count(cx, indices_range(operands[0].shape, 0, second.rank - 1)),
                                second.at[second.rank - 1]);
        return index_mul(cx, results,
                         index_mul_int(cx, shape_count(cx, indices_range(second, 0, second.rank - 1)), 2));
    case ROUTINE_ATTENTION:
        return index_mul(cx, index_add(cx, results, shape_count(cx, operands[0].shape)),
                         index_mul_int(cx, second.at[2], 2));
    default:
        return index_mul(cx, shape_count(cx, operands[0].shape), index_mul_int(cx, second.at[0], 2));
    }
}

static const Index *nest_flops(Context *cx, const Nest *nest)
{
    int64_t cost = nest->stores.at[0].totals;
    ScalarList scalars = nest_scalars(cx, nest);
    for (int i = 0; i < scalars.count; i++)
        if (scalars.at[i]->kind == SCALAR_OPERATION || scalars.at[i]->kind == SCALAR_REDUCE)
            cost += scalar_is_transcendental(scalars.at[i]) ? TRANSCENDENTAL_COST : 1;
    const Index *flops = index_int(cx, cost ? cost : 1);
    IndexList axes = nest_all_axes(cx, nest);
    /* Reductions side by side do not multiply, so only the first counts. */
    int loops = nest->axes.count + nest->summed.count;
    for (int i = scalars.count - 1, found = 0; i >= 0 && !found; i--)
        loops += found = scalars.at[i]->kind == SCALAR_REDUCE ? scalars.at[i]->position->rank : 0;
    for (int i = 0; i < loops && i < axes.count; i++) {
        const Index *extent = index_greatest(cx, index_extent(axes.at[i]));
        if (extent && !extent->reads_data && index_estimate(extent) * index_estimate(flops) < ELEMENT_LIMIT)
            flops = index_mul(cx, flops, extent);
    }
    return flops;
}

static const Index *phase_flops(Context *cx, const Phase *phase)
{
    return phase->kind == PHASE_ROUTINE ? routine_flops(cx, phase->request)
           : phase->kind == PHASE_SORT  ? index_mul_int(cx, phase->sort.keys->count, SORT_COST)
           : phase->kind == PHASE_NESTS ? nest_flops(cx, phase->nests.at[0])
                                        : index_int(cx, 0);
}

/* A routine computes several times as fast as a nest, unless it waits for its weights. */
static void estimate_work(const Schedule *s)
{
    Context *cx = s->cx;
    Kernel *kernel = s->kernel;
    kernel->flops = kernel->effort = index_int(cx, 0);
    for (int i = 0; i < s->phases.count; i++) {
        const Phase *phase = s->phases.at[i];
        const Index *effort = phase_flops(cx, phase);
        kernel->flops = index_add(cx, kernel->flops, effort);
        if (phase->kind == PHASE_ROUTINE)
            effort = index_add(cx, index_div_int(cx, effort, ROUTINE_SPEEDUP),
                               shape_count(cx, phase->request->operands[1].shape));
        kernel->effort = index_add(cx, kernel->effort, effort);
    }
    for (int i = 0; i < kernel->outputs.count; i++)
        kernel->effort =
            index_add(cx, kernel->effort,
                      index_mul_int(cx, shape_count(cx, kernel->outputs.at[i]->shape), RESULT_COST));
}

static Kernel *schedule_instance(Context *cx, const Target *target, Kernel *kernel, const Instance *instance,
                                 const Tensor *const *constants, const bool *offered)
{
    for (int i = 0; i < instance->checks.count; i++) {
        const Scalar *holds = instance->checks.at[i].holds;
        list_push(cx, holds->reads_data || holds->reduces ? &kernel->data_checks : &kernel->size_checks,
                  instance->checks.at[i]);
    }
    Schedule *s = NEW(cx, Schedule);
    *s = (Schedule){cx, target, kernel};
    schedule_place_stages(s, instance, constants, offered);
    estimate_work(s);
    schedule_fuse_epilogues(s);
    schedule_prepare_nests(s);
    schedule_share_rows(s);
    schedule_run_in_bands(s);
    schedule_refine_nests(s);
    schedule_shorten_chains(s);
    schedule_steer_caches(s);

    kernel->packings = NEW_ARRAY(cx, const Packing *, kernel->inputs.count);
    kernel->reads = NEW_ARRAY(cx, bool, kernel->inputs.count);
    kernel->shared_size = kernel->scratch_size = index_int(cx, 0);
    for (int i = 0; i < s->phases.count; i++)
        if (s->phases.at[i]->kind == PHASE_ROUTINE)
            choose_routine(s, s->phases.at[i]);
    for (int i = 0; i < s->phases.count; i++) {
        place_scratch(s, s->phases.at[i]);
        kernel->phase_count += schedule_starts_tasks(s, i);
    }
    kernel->schedule = s;
    return kernel;
}

static Kernel *describe(Context *cx, const Block *function, const Tensor *const *constants,
                        Instance *instance)
{
    Signature signature = signature_of(cx, function);
    Kernel *kernel = NEW(cx, Kernel);
    *kernel = (Kernel){name_operators(cx, function), signature.inputs, signature.outputs, signature.sizes};
    StageList inputs = instance_inputs(cx, function->parameters);
    for (int i = 0; i < inputs.count; i++)
        if (constants[i])
            ((Stage *)inputs.at[i])->constant = constants[i];
    *instance = instance_of_function(cx, function, inputs);
    return kernel;
}

Kernel *kernel_schedule(Context *cx, const Target *target, const Block *function,
                        const Tensor *const *constants, const bool *offered)
{
    Instance instance;
    Kernel *kernel = describe(cx, function, constants, &instance);
    return schedule_instance(cx, target, kernel, &instance, constants, offered);
}

static bool mentions_introduced(Context *cx, const Instance *instance, const Variables *variables)
{
    variables = variables_underlying(cx, variables);
    for (int i = 0; i < instance->sizes.count; i++)
        if (variables_have(variables, instance->sizes.at[i].variable))
            return true;
    return false;
}

/* Whether the scalar can be computed before the sizes that the function introduces are. */
static bool precedes_sizes(Context *cx, const Instance *instance, const Scalar *scalar)
{
    StageList stages = stages_in_order(cx, STAGES(stage_fill(cx, (Shape){0}, scalar)));
    for (int i = 0; i < stages.count; i++) {
        const Variables *variables = shape_count(cx, stages.at[i]->shape)->variables;
        if (stages.at[i]->value)
            variables = variables_union(cx, variables, stages.at[i]->value->variables);
        if (mentions_introduced(cx, instance, variables))
            return false;
    }
    return true;
}

Kernel *kernel_schedule_sizes(Context *cx, const Target *target, const Block *function,
                              const Tensor *const *constants)
{
    Instance whole;
    Kernel *kernel = describe(cx, function, constants, &whole);
    IndexList known_sizes = {0};
    for (int i = 0; i < kernel->sizes.count; i++)
        if (!mentions_introduced(cx, &whole, kernel->sizes.at[i]->variables))
            list_push(cx, &known_sizes, kernel->sizes.at[i]);

    Instance instance = {.inputs = whole.inputs};
    for (int i = 0; i < whole.checks.count; i++)
        if (precedes_sizes(cx, &whole, whole.checks.at[i].holds))
            list_push(cx, &instance.checks, whole.checks.at[i]);
    Stage *sizes = map_begin(cx, INDICES(index_int(cx, whole.sizes.count)));
    const Scalar *value = NULL;
    for (int i = 0; i < whole.sizes.count; i++) {
        const Scalar *size = scalar_index(cx, whole.sizes.at[i].value);
        if (!precedes_sizes(cx, &whole, size))
            fail(cx,
                 "in a primitive function, a size that depends on data is computed from another such size");
        value = i ? scalar_guard(cx, index_less(cx, sizes->axes.at[0], index_int(cx, i)), value, size) : size;
    }
    list_push(cx, &instance.outputs, map_end(cx, sizes, value));

    kernel->operators = arena_format(cx, "sizes of %s", kernel->operators);
    kernel->sizes = known_sizes;
    kernel->outputs = type_tensors(cx, type_tensor(cx, DTYPE_INT64, sizes->shape));
    return schedule_instance(cx, target, kernel, &instance, constants, NULL);
}
