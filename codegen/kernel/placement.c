/* Gives each stored stage a buffer and a phase, with the stages in between inlined and subscripts flattened.
 */
#include "codegen/kernel/schedule.h"
#include "codegen/kernel/storage.h"
#include "ir/evaluate.h"

#include <math.h>

typedef struct Placer {
    Schedule *s;
    Context *cx;
    Storage storage;
    Map buffers; /* by stage */
    Map orders;  /* by buffer: its axes from the outermost in memory, if it is not row-major */
    Map inlined; /* by load */
    Map offered; /* the buffers of the inputs that may be origins, by stage */
} Placer;

static Buffer *buffer_of(Placer *p, const Stage *stage)
{
    Buffer *buffer = map_get(&p->buffers, stage);
    if (!buffer) {
        BufferKind kind = stage->kind == STAGE_INPUT ? BUFFER_TABLE : BUFFER_SHARED;
        buffer = schedule_add_buffer(p->s, kind, stage->dtype, shape_count(p->cx, stage->shape));
        buffer->table = stage->constant;
        buffer->stage.holds_subscripts = stage->holds_subscripts;
        if (kind == BUFFER_TABLE && !stage->constant->data)
            fail(p->cx, "a constant in a primitive function has no value: the model lacks its metadata");
        map_put(p->cx, &p->buffers, stage, buffer);
    }
    return buffer;
}

static Indices in_memory_order(const Placer *p, const Buffer *buffer, Indices indices)
{
    const int *order = map_get(&p->orders, buffer);
    Indices ordered = indices;
    for (int i = 0; order && i < indices.rank; i++)
        ordered.at[i] = indices.at[order[i]];
    return ordered;
}

static const Index *offset_in(const Placer *p, const Buffer *buffer, Shape shape, Indices position)
{
    return shape_flatten(p->cx, in_memory_order(p, buffer, shape), in_memory_order(p, buffer, position));
}

/* The axes by their steps through the tensor that the value mostly comes from, or NULL if one has no step. */
static const int *order_of_source(Context *cx, const Scalar *value, Indices axes)
{
    ScalarList scalars = {0};
    scalar_collect(cx, value, &(Map){0}, &scalars);
    const Scalar *source = NULL;
    for (int i = 0; i < scalars.count; i++)
        if (scalars.at[i]->kind == SCALAR_LOAD &&
            (!source ||
             index_estimate(load_buffer(scalars.at[i])->count) > index_estimate(load_buffer(source)->count)))
            source = scalars.at[i];
    if (!source)
        return NULL;
    double steps[RANK_LIMIT] = {0};
    int *order = NEW_ARRAY(cx, int, RANK_LIMIT);
    for (int i = 0; i < axes.rank; i++) {
        const Index *step =
            index_is_constant(axes.at[i]) ? axes.at[i] : index_step(cx, load_offset(source), axes.at[i]);
        if (!step || step->high < 0)
            return NULL;
        steps[i] = !index_is(step, 0) ? index_estimate(step) : i ? steps[i - 1] : INFINITY;
        int place = i;
        for (; place > 0 && steps[order[place - 1]] < steps[i]; place--)
            order[place] = order[place - 1];
        order[place] = i;
    }
    return order;
}

static Substitution flattening(Placer *p);

static const Scalar *flatten_load(Substitution *substitution, const Stage *stage, Indices position)
{
    Placer *p = substitution->state;
    const Scalar *load = scalar_load(p->cx, stage, position);
    if (load->kind != SCALAR_LOAD)
        return load;
    if (storage_holds(&p->storage, stage))
        return buffer_load(p->cx, buffer_of(p, stage),
                           offset_in(p, buffer_of(p, stage), stage->shape, *load->position));
    const Scalar *value = map_get(&p->inlined, load);
    if (!value) {
        Substitution inner = flattening(p);
        substitution_bind_axes(&inner, stage->axes, *load->position);
        value = substitute_scalar(&inner, stage->value);
        map_put(p->cx, &p->inlined, load, value);
    }
    return value;
}

static Substitution flattening(Placer *p)
{
    return (Substitution){.cx = p->cx, .load = flatten_load, .state = p};
}

static void add_nest(Placer *p, Nest *nest)
{
    list_push(p->cx, &p->s->phases, phase_of_nest(p->cx, nest));
}

/* Fills a buffer with value, which is written in terms of axes over the given shape. A buffer that is free to
 * do so takes the order of its source, so that a group on channels-last tensors stays channels-last inside.
 */
static void add_map(Placer *p, Buffer *buffer, Shape shape, Indices axes, const Scalar *value,
                    bool has_free_order)
{
    Indices own = shape_axes(p->cx, shape);
    Substitution substitution = flattening(p);
    substitution_bind_axes(&substitution, axes, own);
    value = substitute_scalar(&substitution, value);
    if (has_free_order)
        map_put(p->cx, &p->orders, buffer, order_of_source(p->cx, value, own));
    Store store = {buffer, offset_in(p, buffer, shape, own), value};
    add_nest(p, nest_create(p->cx, axes_of(p->cx, in_memory_order(p, buffer, own)), store));
}

static void add_copy(Placer *p, Buffer *buffer, const Stage *source)
{
    Indices axes = shape_axes(p->cx, source->shape);
    add_map(p, buffer, source->shape, axes, scalar_load(p->cx, source, axes), false);
}

static void add_update(Placer *p, const Stage *stage)
{
    const Buffer *origin = map_get(&p->offered, stage->source);
    if (origin && buffer_of(p, stage)->kind == BUFFER_OUTPUT)
        p->s->kernel->origins[buffer_of(p, stage)->number] = origin->number;
    else
        add_copy(p, buffer_of(p, stage), stage->source);
    Substitution substitution = flattening(p);
    Indices axes = substitute_indices(&substitution, stage->axes);
    const Index *offset =
        shape_flatten(p->cx, stage->shape, substitute_indices(&substitution, stage->target));
    Nest *nest =
        nest_create(p->cx, axes_of(p->cx, axes),
                    (Store){buffer_of(p, stage), offset, substitute_scalar(&substitution, stage->value)});
    nest->ordered = true;
    nest->when = stage->when ? substitute_scalar(&substitution, stage->when) : NULL;
    add_nest(p, nest);
}

/* An unsigned integer in the same order as the element, with all NaNs last and the two zeros equal. */
static const Scalar *sort_key(Context *cx, const Scalar *element)
{
    if (dtype_is_half(element->dtype))
        element = scalar_cast(cx, DTYPE_FLOAT32, element);
    bool wide = dtypes[element->dtype].size == 8;
    DType bits = wide ? DTYPE_INT64 : DTYPE_INT32;
    const Scalar *key = scalar_cast(cx, bits, element);
    const Scalar *sign = scalar_constant(cx, bits, value_lowest(bits));
    if (dtypes[element->dtype].is_float) {
        key = scalar_reinterpret(cx, bits, scalar_with(cx, OP_ADD, element, 0));
        key = scalar_select(cx, scalar_with(cx, OP_LESS, key, 0), scalar_not(cx, key),
                            scalar_binary(cx, OP_XOR, key, sign));
        key = scalar_select(cx, scalar_binary(cx, OP_EQUAL, element, element), key, scalar_int(cx, bits, -1));
    } else if (dtypes[element->dtype].is_signed) {
        key = scalar_binary(cx, OP_XOR, key, sign);
    }
    return scalar_cast(cx, wide ? DTYPE_UINT64 : DTYPE_UINT32, key);
}

static void add_sort(Placer *p, const Stage *stage)
{
    Context *cx = p->cx;
    Indices axes = shape_axes(cx, stage->shape);
    const Scalar *key = sort_key(cx, scalar_load(cx, stage->source, axes));
    Buffer *keys = schedule_add_buffer(p->s, BUFFER_SHARED, DTYPE_UINT64, shape_count(cx, stage->shape));
    add_map(p, keys, stage->shape, axes,
            scalar_cast(cx, DTYPE_UINT64, stage->descending ? scalar_not(cx, key) : key), false);

    int last = stage->shape.rank - 1;
    const Index *length = stage->shape.at[last];
    Buffer *positions = buffer_of(p, stage);
    int64_t reach = positions->kind == BUFFER_OUTPUT ? ELEMENT_LIMIT : storage_reach(&p->storage, stage);
    Phase *phase = NEW(cx, Phase);
    *phase = (Phase){PHASE_SORT, index_axis(cx, shape_count(cx, indices_range(stage->shape, 0, last))),
                     .sort = {keys, positions, length, index_min(cx, length, index_int(cx, reach))}};
    list_push(cx, &p->s->phases, phase);
}

static bool has_all_data(Context *cx, const Stage *stage)
{
    StageList stages = stages_in_order(cx, STAGES(stage));
    for (int i = 0; i < stages.count; i++)
        if (stages.at[i]->kind == STAGE_INPUT && !stages.at[i]->constant->data)
            return false;
    return true;
}

static View operand_view(Placer *p, const Stage *stage, int number)
{
    Operand operand = storage_operand(&p->storage, stage, number);
    const Stage *logical = stage->routine->operands[number];
    Buffer *buffer = buffer_of(p, operand.source);
    View view = view_of(p->cx, buffer, operand.offset, logical->shape, operand.axes);
    view.dtype = logical->dtype;
    view.packable = operand.exclusive;
    if (operand.computed) {
        buffer->table =
            has_all_data(p->cx, logical) ? evaluate_stage(&(Evaluator){.cx = p->cx}, logical) : NULL;
        buffer->replaced = true;
    }
    view.data = operand.exclusive && buffer->table ? buffer->table->data : NULL;
    return view;
}

static void add_routine(Placer *p, const Stage *stage)
{
    Context *cx = p->cx;
    RoutineRequest *request = NEW(cx, RoutineRequest);
    *request = (RoutineRequest){p->s->target, stage->routine, .low = -INFINITY, .high = INFINITY};
    for (int i = 0; i < stage->routine->operand_count; i++)
        if (stage->routine->operands[i])
            request->operands[i] = operand_view(p, stage, i);
    Indices axes = shape_axes(cx, stage->shape);
    request->result =
        view_of(cx, buffer_of(p, stage), shape_flatten(cx, stage->shape, axes), stage->shape, axes);

    Phase *phase = NEW(cx, Phase);
    *phase = (Phase){PHASE_ROUTINE, .request = request};
    list_push(cx, &p->s->phases, phase);
}

static void add_stage(Placer *p, const Stage *stage)
{
    if (stage->kind == STAGE_INPUT || !storage_holds(&p->storage, stage) ||
        index_is(shape_count(p->cx, stage->shape), 0))
        return;
    if (stage_calls_routine(stage))
        add_routine(p, stage);
    else if (stage->kind == STAGE_UPDATE)
        add_update(p, stage);
    else if (stage->kind == STAGE_SORT)
        add_sort(p, stage);
    else
        add_map(p, buffer_of(p, stage), stage->shape, stage->axes, stage->value,
                buffer_of(p, stage)->kind == BUFFER_SHARED && !storage_feeds_routine(&p->storage, stage));
}

static void add_check(Placer *p, const Stage *verdict, int number)
{
    Phase *phase = NEW(p->cx, Phase);
    *phase = (Phase){PHASE_CHECK, .condition = buffer_load(p->cx, buffer_of(p, verdict), index_int(p->cx, 0)),
                     .check = number};
    list_push(p->cx, &p->s->phases, phase);
}

/* Returns the stage to compute into an output: a copy, if the stage itself lives elsewhere. */
static const Stage *own_output(Placer *p, const Stage *stage, Buffer *buffer)
{
    if (stage->kind == STAGE_INPUT || map_get(&p->buffers, stage)) {
        Stage *copy = map_begin(p->cx, stage->shape);
        stage = map_end(p->cx, copy, scalar_load(p->cx, stage, copy->axes));
    }
    map_put(p->cx, &p->buffers, stage, buffer);
    return stage;
}

void schedule_place_stages(Schedule *s, const Instance *instance, const Tensor *const *constants,
                           const bool *offered)
{
    Context *cx = s->cx;
    Placer p = {s, cx};
    Map replaceable = {0};
    for (int i = 0; i < instance->inputs.count; i++) {
        const Stage *input = instance->inputs.at[i];
        Buffer *buffer = schedule_add_buffer(s, BUFFER_INPUT, input->dtype, shape_count(cx, input->shape));
        buffer->table = constants[i];
        map_put(cx, &p.buffers, input, buffer);
        map_put(cx, &replaceable, input, constants[i]);
        if (offered && offered[i])
            map_put(cx, &p.offered, input, buffer);
    }
    s->kernel->origins = NEW_ARRAY(cx, int, instance->outputs.count);

    /* The checks come first, in their order. */
    CheckList checks = s->kernel->data_checks;
    StageList roots = {0};
    for (int i = 0; i < checks.count; i++)
        list_push(cx, &roots, stage_fill(cx, (Shape){0}, checks.at[i].holds));
    for (int i = 0; i < instance->outputs.count; i++) {
        const Stage *output = instance->outputs.at[i];
        Buffer *buffer = schedule_add_buffer(s, BUFFER_OUTPUT, output->dtype, shape_count(cx, output->shape));
        list_push(cx, &roots, own_output(&p, output, buffer));
        s->kernel->origins[i] = -1;
    }

    p.storage = storage_choose(cx, roots, &replaceable);
    for (int i = 0, checked = 0; i < p.storage.order.count; i++) {
        add_stage(&p, p.storage.order.at[i]);
        if (checked < checks.count && p.storage.order.at[i] == roots.at[checked]) {
            add_check(&p, roots.at[checked], checked);
            checked++;
        }
    }
}
