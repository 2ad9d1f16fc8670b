/* One call of a compiled model: checking the caller's tensors, and bringing them to what kernels expect.
 *
 * Kernels want dense, aligned tensors, and no output on top of an input. Such tensors are used where they
 * lie. Any other goes through a buffer of the context. */
#include "runtime/model_internal.h"

#include <string.h>

static inline bool has_port_type(const ModelTensor *tensor, const ModelPort *port)
{
    return tensor->code == port->code && tensor->bits == port->bits && tensor->lanes == 1 &&
           tensor->ndim == port->rank && (tensor->shape || !port->rank);
}

static inline void set_input_size(Model *model, int slot, int64_t size)
{
    if (model->sizes[slot] != size) {
        model->sizes[slot] = size;
        model->is_sized = false;
    }
}

/* Slots from *known_slots on take their values from the tensor. */
static inline int check_tensor(Model *model, int number, const ModelTensor *tensor, int *known_slots)
{
    const ModelPort *port = &model->program->ports[number];
    int known_before = *known_slots;
    if (tensor->device_type != MODEL_CPU)
        return model_refuse_port(model, number, " is not in CPU memory: its device type must be 1");
    if (!has_port_type(tensor, port))
        return model_refuse_tensor(model, number, tensor, known_before);
    for (int axis = 0; axis < port->rank; axis++) {
        if (port->shape[axis] == MODEL_SLOT(*known_slots))
            set_input_size(model, (*known_slots)++, tensor->shape[axis]);
        else if (tensor->shape[axis] != model_port_size(model, port, axis))
            return model_refuse_tensor(model, number, tensor, known_before);
    }
    return MODEL_OK;
}

static inline int check_output(Model *model, int number, const ModelTensor *tensor)
{
    int known_slots = model->program->slot_count;
    return check_tensor(model, number, tensor, &known_slots);
}

static inline char *tensor_address(const ModelTensor *tensor)
{
    return tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL;
}

static inline bool tensor_is_dense(const ModelTensor *tensor)
{
    uint64_t step = 1;
    for (int axis = tensor->ndim - 1; tensor->strides && axis >= 0; axis--) {
        if (tensor->shape[axis] != 1 && (uint64_t)tensor->strides[axis] != step)
            return false;
        step *= (uint64_t)tensor->shape[axis];
    }
    return true;
}

static inline bool is_element_aligned(const char *address, const ModelPort *port)
{
    return ((uintptr_t)address & (port->bits / 8U - 1)) == 0;
}

/* Copies between a strided tensor that is not empty and its dense form. */
static void move_strided(const ModelTensor *tensor, char *dense, int64_t size, bool to_dense)
{
    int64_t run = tensor->bits / 8;
    int64_t element = run;
    int rank = tensor->ndim;
    while (rank > 0 && (tensor->shape[rank - 1] == 1 || tensor->strides[rank - 1] == run / element))
        run *= tensor->shape[--rank];

    int64_t position[MODEL_RANK_LIMIT] = {0};
    int64_t offset = 0;
    for (char *end = dense + size; dense < end; dense += run) {
        char *strided = tensor_address(tensor) + offset * element;
        memcpy(to_dense ? dense : strided, to_dense ? strided : dense, (size_t)run);
        for (int axis = rank - 1; axis >= 0; axis--) {
            offset += tensor->strides[axis];
            if (++position[axis] < tensor->shape[axis])
                break;
            offset -= tensor->strides[axis] * position[axis];
            position[axis] = 0;
        }
    }
}

/* An output's data is NULL at this point if it will be written to the context's own memory. */
static inline bool overlaps_an_output(const Model *model, const char *address, int64_t size)
{
    for (int i = model->program->input_count; i < model_port_count(model->program); i++) {
        const ModelBuffer *output = &model->buffers[i];
        uintptr_t start = (uintptr_t)(output->data ? output->data : output->owned);
        uint64_t extent = (uint64_t)(output->data ? output->size : output->capacity);
        if ((uintptr_t)address - start < extent || start - (uintptr_t)address < (uint64_t)size)
            return true;
    }
    return false;
}

/* tensor is NULL for a plain pointer. */
static inline int bind_input(Model *model, int number, char *address, const ModelTensor *tensor)
{
    ModelBuffer *buffer = &model->buffers[number];
    if (!buffer->size) {
        buffer->data = model->workspace.data;
        return MODEL_OK;
    }
    if (!address)
        return model_refuse_port(model, number, " has no data");
    bool is_dense = !tensor || tensor_is_dense(tensor);
    if (is_dense && is_element_aligned(address, &model->program->ports[number]) &&
        !overlaps_an_output(model, address, buffer->size)) {
        buffer->data = address;
        return MODEL_OK;
    }
    if (model_reserve(model, number, buffer->size))
        return MODEL_NO_MEMORY;
    if (is_dense)
        model_copy(buffer->data, address, buffer->size);
    else
        move_strided(tensor, buffer->data, buffer->size, true);
    return MODEL_OK;
}

static inline void bind_plain_output(Model *model, int number, char *address)
{
    ModelBuffer *buffer = &model->buffers[number];
    bool is_usable = buffer->size && is_element_aligned(address, &model->program->ports[number]);
    buffer->data = is_usable ? address : NULL;
}

/* A tensor that the last call filled in may be passed again as it is. */
static inline int bind_output(Model *model, int number, const ModelTensor *tensor)
{
    ModelBuffer *buffer = &model->buffers[number];
    buffer->data = NULL;
    buffer->is_lent = !tensor->data || tensor->data == buffer->owned;
    if (buffer->is_lent || model->program->ports[number].is_late)
        return MODEL_OK;
    if (check_output(model, number, tensor))
        return MODEL_BAD_TENSOR;
    if (tensor_is_dense(tensor))
        bind_plain_output(model, number, tensor_address(tensor));
    return MODEL_OK;
}

/* It runs after the inputs are bound, because one of them may lie in memory that it replaces. */
static inline int run_bound(Model *model)
{
    const ModelProgram *program = model->program;
    for (int i = program->input_count; i < model_port_count(program); i++)
        if (!model->buffers[i].data && model_reserve(model, i, model->buffers[i].size))
            return MODEL_NO_MEMORY;
    return program->run(model);
}

static void describe_output(Model *model, int number, ModelTensor *tensor, void *data)
{
    const ModelPort *port = &model->program->ports[number];
    int64_t *shape = model->lent_shapes + (size_t)(number - model->program->input_count) * MODEL_RANK_LIMIT;
    for (int axis = 0; axis < port->rank; axis++)
        shape[axis] = model_port_size(model, port, axis);
    *tensor = (ModelTensor){.data = data,
                            .device_type = MODEL_CPU,
                            .ndim = port->rank,
                            .code = port->code,
                            .bits = port->bits,
                            .lanes = 1,
                            .shape = shape};
}

/* For an output that was written to the context's memory. After a failure, a tensor that was lent is taken
 * back, since that memory may have moved. */
static int deliver_output(Model *model, int number, ModelTensor *tensor, int status)
{
    const ModelPort *port = &model->program->ports[number];
    ModelBuffer *buffer = &model->buffers[number];
    if (buffer->is_lent && status)
        tensor->data = NULL;
    else if (buffer->is_lent)
        describe_output(model, number, tensor, buffer->owned);
    if (buffer->is_lent || status)
        return status;
    if (port->is_late && check_output(model, number, tensor))
        return MODEL_BAD_TENSOR;
    int64_t size = model_port_bytes(model, port);
    if (tensor_is_dense(tensor))
        model_copy(tensor_address(tensor), buffer->data, size);
    else if (size)
        move_strided(tensor, buffer->data, size, false);
    return MODEL_OK;
}

/* Checks the inputs, and makes room for their sizes. */
static inline int accept_inputs(Model *model, const ModelTensor *inputs, const ModelTensor *outputs)
{
    if (!model)
        return MODEL_BAD_TENSOR;
    int input_count = model->program->input_count;
    int output_count = model->program->output_count;
    int known_slots = 0;
    int status = MODEL_OK;
    model->message[0] = '\0';
    if ((input_count && !inputs) || (output_count && !outputs))
        return model_refuse_port(model, input_count && !inputs ? 0 : input_count, " is missing");

    for (int i = 0; i < input_count && !status; i++)
        status = check_tensor(model, i, &inputs[i], &known_slots);
    return status || model->is_sized ? status : model_prepare(model);
}

int model_predict_shapes(Model *model, const ModelTensor *inputs, ModelTensor *outputs)
{
    int status = accept_inputs(model, inputs, outputs);
    for (int i = 0; !status && i < model->program->output_count; i++) {
        int number = model->program->input_count + i;
        describe_output(model, number, &outputs[i], NULL);
        if (model->program->ports[number].is_late)
            outputs[i].shape = NULL;
    }
    return status;
}

int model_invoke(Model *model, const ModelTensor *inputs, ModelTensor *outputs)
{
    int status = accept_inputs(model, inputs, outputs);
    if (status)
        return status;
    int input_count = model->program->input_count;
    int output_count = model->program->output_count;
    for (int i = 0; i < output_count && !status; i++)
        status = bind_output(model, input_count + i, &outputs[i]);
    for (int i = 0; i < input_count && !status; i++)
        status = bind_input(model, i, tensor_address(&inputs[i]), &inputs[i]);
    if (status)
        return status;

    status = run_bound(model);
    for (int i = 0; i < output_count; i++) {
        const ModelBuffer *buffer = &model->buffers[input_count + i];
        if (buffer->is_lent || buffer->data == buffer->owned)
            status = deliver_output(model, input_count + i, &outputs[i], status);
    }
    return status;
}

static int bind_pointer_output(Model *model, int number, void *pointer)
{
    bool is_late = model->program->ports[number].is_late;
    if (!pointer && (is_late || model->buffers[number].size))
        return model_refuse_port(model, number, " has no data");
    if (is_late)
        return bind_output(model, number, pointer);
    bind_plain_output(model, number, pointer);
    return MODEL_OK;
}

int model_invoke_plain(Model *model, void *const *pointers, const int64_t *sizes)
{
    if (!model)
        return MODEL_BAD_TENSOR;
    const ModelProgram *program = model->program;
    model->message[0] = '\0';
    for (int i = 0; i < program->size_count; i++)
        set_input_size(model, i, sizes[i]);
    int status = model->is_sized ? MODEL_OK : model_prepare(model);
    for (int i = program->input_count; i < model_port_count(program) && !status; i++)
        status = bind_pointer_output(model, i, pointers[i]);
    for (int i = 0; i < program->input_count && !status; i++)
        status = bind_input(model, i, pointers[i], NULL);
    if (status)
        return status;

    status = run_bound(model);
    for (int i = program->input_count; i < model_port_count(program); i++) {
        if (program->ports[i].is_late)
            status = deliver_output(model, i, pointers[i], status);
        else if (!status && model->buffers[i].data != pointers[i])
            model_copy(pointers[i], model->buffers[i].data, model->buffers[i].size);
    }
    return status;
}
