/* A compiled model's context: its memory, from the heap or from the caller, and its threads. */
#include "runtime/cpu.h"
#include "runtime/model_internal.h"
#include "runtime/pool.h"

#include <stdlib.h>
#include <string.h>

enum { MODEL_THREAD_LIMIT = 1024 };
#define MODEL_MEMORY_LIMIT ((int64_t)1 << 52)

_Static_assert(sizeof(Model) + MODEL_ALIGNMENT <= MODEL_STATE_SIZE(0, 0, 0) - MODEL_ALIGNMENT,
               "MODEL_STATE_SIZE has room for a Model at any address");
_Static_assert(MODEL_ALIGNMENT * sizeof(ModelBuffer) <=
                   MODEL_STATE_SIZE(0, MODEL_ALIGNMENT, 0) - MODEL_STATE_SIZE(0, 0, 0),
               "MODEL_STATE_SIZE has room for each ModelBuffer");

static char *aligned_address(void *address)
{
    return (char *)address + (0 - (uintptr_t)address) % MODEL_ALIGNMENT;
}

static int64_t state_size(const ModelProgram *program)
{
    return MODEL_STATE_SIZE(program->output_count, program->buffer_count, program->slot_count);
}

/* The memory is zeroed, and has room for the state. */
static Model *lay_out_state(const ModelProgram *program, void *memory, int threads,
                            const ModelParallel *parallel)
{
    Model *model = memory;
    model->buffers = (ModelBuffer *)(model + 1);
    model->sizes = (int64_t *)(model->buffers + program->buffer_count);
    model->lent_shapes = model->sizes + program->slot_count;
    model->program = program;
    model->work = (Work){.phase = EVERY_PHASE, .parts = 1};
    model->threads = threads;
    if (parallel)
        model->parallel = *parallel;
    return model;
}

static int refuse_memory(Model *model, int64_t size)
{
    model_say(model, model->is_fixed ? "the context was made for smaller sizes, and has no room for "
                                     : "out of memory: cannot allocate ");
    model_say_number(model, size);
    model_say(model, " bytes");
    return MODEL_NO_MEMORY;
}

/* Growth is geometric, so that sizes that creep up from call to call seldom allocate. */
static int grow_buffer(Model *model, ModelBuffer *buffer, int64_t size)
{
    if (model->is_fixed || size > MODEL_MEMORY_LIMIT || (uint64_t)size > SIZE_MAX / 2)
        return refuse_memory(model, size);
    int64_t generous = buffer->capacity + buffer->capacity / 2;
    int64_t capacity = MODEL_ROOM(size > generous ? size : generous);
    free(buffer->allocation);
    buffer->allocation = malloc((size_t)capacity + MODEL_ALIGNMENT);
    buffer->owned = buffer->allocation ? aligned_address(buffer->allocation) : NULL;
    buffer->capacity = buffer->allocation ? capacity : 0;
    return buffer->allocation ? MODEL_OK : refuse_memory(model, size);
}

/* There is always a byte to spare, so an empty tensor at the very end still has a valid address. */
static int reserve_buffer(Model *model, ModelBuffer *buffer, int64_t size)
{
    size = size < 0 ? 0 : size;
    int status = size < buffer->capacity ? MODEL_OK : grow_buffer(model, buffer, size);
    buffer->data = buffer->owned;
    return status;
}

int model_reserve(Model *model, int buffer, int64_t size)
{
    return reserve_buffer(model, &model->buffers[buffer], size);
}

static char *scratch_of_part(const Model *model, int part)
{
    return model->scratch.data + part * model->scratch.size;
}

int model_reserve_scratch(Model *model, int64_t size)
{
    if (size > MODEL_MEMORY_LIMIT)
        return refuse_memory(model, size);
    model->scratch.size = MODEL_SCRATCH_SHARE(size > model->scratch_size ? size : model->scratch_size);
    int status = reserve_buffer(model, &model->scratch, model->threads * model->scratch.size);
    if (status)
        model->is_sized = false;
    else
        model->work.scratch = model->scratch.data + MODEL_ALIGNMENT;
    return status;
}

void model_swap(Model *model, int buffer, int other)
{
    ModelBuffer first = model->buffers[buffer];
    model->buffers[buffer] = model->buffers[other];
    model->buffers[other] = first;
}

void model_copy(void *to, const void *from, int64_t size)
{
    if (size > 0)
        memcpy(to, from, (size_t)size);
}

int64_t model_port_bytes(const Model *model, const ModelPort *port)
{
    double estimate = 1;
    uint64_t count = 1;
    for (int axis = 0; axis < port->rank; axis++) {
        int64_t size = model_port_size(model, port, axis);
        if (size < 0 || size > MODEL_SIZE_LIMIT)
            return -1;
        estimate *= (double)size;
        count *= (uint64_t)size;
    }
    return estimate > (double)MODEL_SIZE_LIMIT ? -1 : (int64_t)count * (port->bits / 8);
}

static int measure_ports(Model *model, int first, int end)
{
    for (int i = first; i < end; i++) {
        const ModelPort *port = &model->program->ports[i];
        int64_t size = port->is_late ? 0 : model_port_bytes(model, port);
        if (size < 0)
            return model_refuse_port(model, i, " has a negative size, or too many elements");
        if (model->buffers)
            model->buffers[i].size = size;
    }
    return MODEL_OK;
}

static int take_sizes(Model *model)
{
    const ModelProgram *program = model->program;
    int status = measure_ports(model, 0, program->input_count);
    if (!status)
        status = program->resize(model);
    return status ? status : measure_ports(model, program->input_count, model_port_count(program));
}

int model_prepare(Model *model)
{
    int status = take_sizes(model);
    if (!status)
        status = reserve_buffer(model, &model->workspace, model->workspace_size);
    if (!status)
        status = model_reserve_scratch(model, 0);
    model->is_sized = !status;
    return status;
}

static int64_t stack_buffers(const ModelStacking *stacking, const int64_t *sizes, int64_t *offsets, int count)
{
    memset(offsets, 0, (size_t)count * sizeof *offsets);
    for (int i = 0; i < stacking->pair_count; i++) {
        int lower = stacking->pairs[2 * i];
        int upper = stacking->pairs[2 * i + 1];
        int64_t end = offsets[lower] + MODEL_ROOM(sizes[lower] > 0 ? sizes[lower] - 1 : -1);
        if (end > MODEL_MEMORY_LIMIT)
            return end;
        if (end > offsets[upper])
            offsets[upper] = end;
    }
    int64_t top = 0;
    for (int i = 0; i < count; i++)
        if (offsets[i] + (sizes[i] > 0 ? sizes[i] : 0) > top)
            top = offsets[i] + (sizes[i] > 0 ? sizes[i] : 0);
    return MODEL_ROOM(top - 1);
}

int model_stack(Model *model, const ModelStacking *stackings, int stacking_count, const int64_t *sizes,
                int64_t *offsets, int count)
{
    int best = 0;
    for (int i = 0; i < stacking_count; i++) {
        int64_t top = stack_buffers(&stackings[i], sizes, offsets, count);
        if (i == 0 || top <= model->workspace_size) {
            model->workspace_size = top;
            best = i;
        }
    }
    if (best != stacking_count - 1)
        stack_buffers(&stackings[best], sizes, offsets, count);
    return model->workspace_size > MODEL_MEMORY_LIMIT ? model_fail_too_large(model) : MODEL_OK;
}

static bool can_open(const ModelProgram *program, int threads, const ModelParallel *parallel)
{
    return threads >= 1 && threads <= MODEL_THREAD_LIMIT && (!parallel || parallel->run) &&
           cpu_supports(program->target);
}

static bool map_model_weights(Model *model)
{
    const ModelWeightsFile *file = model->program->weights_file;
    return !file || (model->weights = file->map(file));
}

static void unmap_model_weights(const Model *model)
{
    if (model->weights)
        model->program->weights_file->unmap(model->program->weights_file, model->weights);
}

Model *model_open(const ModelProgram *program, int threads, const ModelParallel *parallel)
{
    threads = parallel ? parallel->threads : threads;
    void *memory = can_open(program, threads, parallel) ? calloc(1, (size_t)state_size(program)) : NULL;
    if (!memory)
        return NULL;
    Model *model = lay_out_state(program, memory, threads, parallel);
    bool needs_pool = threads > 1 && !parallel;
    if (!map_model_weights(model) || (needs_pool && !(model->pool = pool_open(threads)))) {
        model_close(model);
        return NULL;
    }
    return model;
}

size_t model_measure_workspace(const ModelProgram *program, int64_t *slots)
{
    Model model = {.program = program, .sizes = slots};
    return cpu_supports(program->target) && !take_sizes(&model) ? (size_t)model.workspace_size : 0;
}

size_t model_measure_context(const ModelProgram *program, int64_t *slots, int threads)
{
    Model model = {.program = program, .sizes = slots, .threads = threads};
    if (!can_open(program, threads, NULL) || take_sizes(&model) || model.scratch_size > MODEL_MEMORY_LIMIT)
        return 0;
    int64_t size =
        state_size(program) + MODEL_WORKING_SIZE(model.workspace_size, model.scratch_size, threads);
    for (int i = 0; i < model_port_count(program) && size <= MODEL_MEMORY_LIMIT; i++)
        size += MODEL_ROOM(model_port_bytes(&model, &program->ports[i]));
    return size <= MODEL_MEMORY_LIMIT && (uint64_t)size <= SIZE_MAX ? (size_t)size : 0;
}

static bool carve_buffer(ModelBuffer *buffer, int64_t size, char **unused, const char *end)
{
    if (MODEL_ROOM(size) > end - *unused)
        return false;
    buffer->owned = *unused;
    buffer->capacity = MODEL_ROOM(size);
    *unused += buffer->capacity;
    return true;
}

Model *model_open_in(const ModelProgram *program, void *memory, size_t size, const ModelParallel *parallel,
                     const int64_t *sizes)
{
    int threads = parallel ? parallel->threads : 1;
    if (!memory || size < (uint64_t)state_size(program) || !can_open(program, threads, parallel))
        return NULL;
    const char *end = (char *)memory + size;
    memset(memory, 0, (size_t)state_size(program));
    Model *model = lay_out_state(program, aligned_address(memory), threads, parallel);
    model->is_fixed = true;
    model_copy(model->sizes, sizes, program->size_count * (int64_t)sizeof *sizes);

    char *unused = aligned_address(model->lent_shapes + (size_t)program->output_count * MODEL_RANK_LIMIT);
    if (take_sizes(model) || model->scratch_size > MODEL_MEMORY_LIMIT ||
        !carve_buffer(&model->workspace, model->workspace_size, &unused, end) ||
        !carve_buffer(&model->scratch, threads * MODEL_SCRATCH_SHARE(model->scratch_size), &unused, end))
        return NULL;
    /* Only some calls need room for a port, so a context that lacks it is still of use. */
    for (int i = model_port_count(program) - 1; i >= 0; i--)
        carve_buffer(&model->buffers[i], model->buffers[i].size, &unused, end);
    return model_prepare(model) || !map_model_weights(model) ? NULL : model;
}

void model_close(Model *model)
{
    if (!model)
        return;
    unmap_model_weights(model);
    if (model->is_fixed)
        return;
    if (model->pool)
        pool_close(model->pool);
    for (int i = 0; i < model->program->buffer_count; i++)
        free(model->buffers[i].allocation);
    free(model->workspace.allocation);
    free(model->scratch.allocation);
    free(model);
}

/* Nothing records why a context could not be made, so the causes that last are looked for again. */
const char *model_message(const ModelProgram *program, const Model *model)
{
    if (model)
        return model->message;
    if (!cpu_supports(program->target))
        return program->unsupported;
    Model probe = {.program = program};
    if (!map_model_weights(&probe))
        return program->weights_file->missing;
    unmap_model_weights(&probe);
    return "no context: there is too little memory, the sizes are refused, or the threads (1 to 1024) "
           "cannot be started";
}

typedef struct ModelPhase {
    const Model *model;
    const ModelCall *call;
    int phase, parts;
} ModelPhase;

/* Scratch goes by part, not by thread, because a caller's parallel-for does not number its threads. */
static void run_model_part(void *argument, int part)
{
    const ModelPhase *phase = argument;
    char *scratch = scratch_of_part(phase->model, part);
    Work work = {.phase = phase->phase,
                 .part = part,
                 .parts = phase->parts,
                 .shared = phase->model->work.shared,
                 .scratch = scratch + MODEL_ALIGNMENT};
    *(int *)scratch = phase->call->kernel(phase->call->arguments, &work);
}

static void run_model_part_on_pool(void *argument, int part, int thread)
{
    (void)thread;
    run_model_part(argument, part);
}

static int count_parts(const Model *model, const ModelCall *call)
{
    int64_t effort = call->phase_count ? call->effort / call->phase_count : 0;
    if (effort < 2 * (int64_t)(model->is_spread ? MODEL_PART_EFFORT : MODEL_FIRST_PART_EFFORT))
        return 1;
    return effort / MODEL_PART_EFFORT < model->threads ? (int)(effort / MODEL_PART_EFFORT) : model->threads;
}

int model_launch(Model *model, const ModelCall *call)
{
    ModelPhase phase = {model, call, 0, count_parts(model, call)};
    model->is_spread = phase.parts > 1;
    if (phase.parts == 1)
        return call->kernel(call->arguments, &model->work);
    for (; phase.phase < call->phase_count; phase.phase++) {
        if (model->pool)
            pool_share(model->pool, run_model_part_on_pool, &phase, phase.parts);
        else
            model->parallel.run(model->parallel.user, run_model_part, &phase, phase.parts);
        for (int part = 0; part < phase.parts; part++)
            if (*(int *)scratch_of_part(model, part))
                return *(int *)scratch_of_part(model, part);
    }
    return 0;
}

int model_launch_observed(Model *model, int number, const ModelCall *call)
{
    if (!model->observer.run)
        return model_launch(model, call);
    return model->observer.run(model->observer.user, number, model, call, model_launch);
}
