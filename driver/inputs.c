/* Inputs by name, and random ones for those that are not given. */
#include "driver/inputs.h"

#include "driver/guard.h"
#include "driver/tensors.h"
#include "frontend/inputs.h"
#include "ir/support/writer.h"

#include <string.h>

typedef struct Request {
    const ingot_module *module;
    uint64_t seed;
    const ingot_tensors *given;
    const ingot_dim *dims;
    int dim_count;
    ingot_tensors **result;
} Request;

static const char *input_names(Context *cx, const ingot_module *module)
{
    Writer w = {.cx = cx};
    for (int i = 0; i < module->inputs.count; i++)
        writer_add(&w, "%s%s", i ? ", " : "", module->inputs.at[i].name);
    return module->inputs.count ? writer_text(&w) : "none";
}

/* A tensor for each input, or NULL where there is none. */
static const Tensor **assign(Context *cx, const ingot_module *module, const ingot_tensors *given)
{
    const Tensor **assigned = NEW_ARRAY(cx, const Tensor *, module->inputs.count);
    Map places = {0};
    for (int i = 0; i < module->inputs.count; i++) {
        const char *name = module->inputs.at[i].name;
        const char *original = module->is_onnx ? NULL : input_original_name(name);
        map_put_text(cx, &places, name, &assigned[i]);
        if (original && !map_get_text(&places, original))
            map_put_text(cx, &places, original, &assigned[i]);
    }
    for (int i = 0; given && i < given->named.count; i++) {
        NamedTensor named = given->named.at[i];
        const Tensor **place = map_get_text(&places, named.name);
        if (!place)
            fail(cx, "the model has no input %s; it has %s", named.name, input_names(cx, module));
        if (*place)
            fail(cx, "input %s is given twice", named.name);
        *place = named.tensor;
    }
    return assigned;
}

static const char *port_text(Context *cx, const ingot_port *port)
{
    Writer w = {.cx = cx};
    for (int axis = 0; axis < port->ndim; axis++)
        writer_add(&w, "%s%s", axis ? ", " : "", port->size_names[axis]);
    return arena_format(cx, "%s[%s]", ingot_dtype_name(port->dtype), writer_text(&w));
}

static void check_fit(Context *cx, const ingot_port *port, const Tensor *tensor)
{
    if (!tensor)
        fail(cx, "input %s, of type %s, is not given", port->name, port_text(cx, port));
    bool has_shape = tensor->rank == port->ndim;
    for (int axis = 0; has_shape && axis < port->ndim; axis++)
        has_shape = port->shape[axis] < 0 || port->shape[axis] == tensor->shape[axis];
    if (!has_shape || tensor->dtype != private_dtype(port->dtype))
        fail(cx, "input %s has the wrong %s: it is %s, but the model takes %s", port->name,
             has_shape ? "element type" : "shape", tensor_type_text(cx, tensor), port_text(cx, port));
}

static const Tensor *aligned(Context *cx, const Tensor *tensor)
{
    if ((uintptr_t)tensor->data % (size_t)dtypes[tensor->dtype].size == 0)
        return tensor;
    Tensor *copy = arena_copy(cx, tensor, sizeof *tensor);
    copy->data = arena_copy(cx, tensor->data, tensor_bytes(tensor));
    return copy;
}

TensorList inputs_bind(Context *cx, const ingot_module *module, const ingot_tensors *given)
{
    const Tensor **assigned = assign(cx, module, given);
    TensorList bound = {0};
    for (int i = 0; i < module->inputs.count; i++) {
        check_fit(cx, &module->inputs.at[i], assigned[i]);
        list_push(cx, &bound, aligned(cx, assigned[i]));
    }
    return bound;
}

/* SplitMix64. */
static uint64_t next_random(uint64_t *state)
{
    uint64_t bits = *state += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
}

static Value random_value(DType dtype, uint64_t *state)
{
    uint64_t bits = next_random(state);
    if (dtypes[dtype].is_float)
        return (Value){.real = (double)(bits >> 40) * 0x1p-23 - 1};
    if (dtype == DTYPE_INT8 || dtype == DTYPE_UINT8)
        return (Value){.integer = (int64_t)(bits >> 56) - (dtype == DTYPE_INT8 ? 128 : 0)};
    return (Value){.integer = (int64_t)(bits >> 63)};
}

/* Maps the names of sizes to their values in the tensors that are given. */
static Map sizes_given(Context *cx, const ingot_module *module, const Tensor *const *assigned)
{
    Map sizes = {0};
    for (int i = 0; i < module->inputs.count; i++) {
        const ingot_port *port = &module->inputs.at[i];
        for (int axis = 0; assigned[i] && assigned[i]->rank == port->ndim && axis < port->ndim; axis++)
            if (strcmp(port->size_names[axis], "?") != 0)
                map_put_text(cx, &sizes, port->size_names[axis], &assigned[i]->shape[axis]);
    }
    return sizes;
}

static const Tensor *random_tensor(Context *cx, const ingot_port *port, const Map *sizes, uint64_t state)
{
    int64_t shape[RANK_LIMIT];
    for (int axis = 0; axis < port->ndim; axis++) {
        const int64_t *given = map_get_text(sizes, port->size_names[axis]);
        shape[axis] = port->shape[axis] >= 0 ? port->shape[axis] : given ? *given : 1;
    }
    Tensor *tensor = tensor_create(cx, private_dtype(port->dtype), port->ndim, shape);
    for (int64_t i = 0, count = tensor_count(tensor); i < count; i++)
        value_store(tensor->dtype, tensor->data, i, random_value(tensor->dtype, &state));
    return tensor;
}

/* A random tensor for each input that the list lacks, and NULL for the others. */
static const Tensor **random_tensors(Context *cx, const Request *request, const Tensor *const *assigned)
{
    const ingot_module *module = request->module;
    Map sizes = sizes_given(cx, module, assigned);
    for (int i = 0; i < request->dim_count; i++)
        if (!map_get_text(&sizes, request->dims[i].name))
            map_put_text(cx, &sizes, request->dims[i].name, &request->dims[i].size);

    const Tensor **made = NEW_ARRAY(cx, const Tensor *, module->inputs.count);
    uint64_t seed = request->seed;
    for (int i = 0; i < module->inputs.count; i++) {
        uint64_t state = next_random(&seed); /* so that giving one input does not change the others */
        if (!assigned[i])
            made[i] = random_tensor(cx, &module->inputs.at[i], &sizes, state);
    }
    return made;
}

static void add_random(Context *cx, void *argument)
{
    const Request *request = argument;
    const ingot_module *module = request->module;
    const Tensor **made = random_tensors(cx, request, assign(cx, module, request->given));
    for (int i = 0; i < module->inputs.count; i++)
        if (made[i])
            tensors_push(*request->result, module->inputs.at[i].name, made[i]);
}

ingot_status ingot_random_inputs(const ingot_module *module, uint64_t seed, ingot_tensors *inputs,
                                 ingot_error *error)
{
    return guard(inputs->cx, add_random, &(Request){module, seed, inputs, .result = &inputs}, error);
}

static void complete(Context *cx, void *argument)
{
    const Request *request = argument;
    const ingot_module *module = request->module;
    const Tensor **assigned = assign(cx, module, request->given);
    const Tensor **made = random_tensors(cx, request, assigned);
    NamedTensors all = {0};
    for (int i = 0; i < module->inputs.count; i++) {
        NamedTensor named = {module->inputs.at[i].name, made[i] ? made[i] : assigned[i]};
        check_fit(cx, &module->inputs.at[i], named.tensor);
        list_push(cx, &all, named);
    }
    *request->result = tensors_copy(cx, all);
}

ingot_status ingot_complete_inputs(const ingot_module *module, uint64_t seed, const ingot_tensors *given,
                                   const ingot_dim *dims, int dim_count, ingot_tensors **inputs,
                                   ingot_error *error)
{
    *inputs = NULL;
    return guard_briefly(complete, &(Request){module, seed, given, dims, dim_count, inputs}, error);
}
