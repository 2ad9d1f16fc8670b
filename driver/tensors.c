/* Lists of named tensors, and their files. */
#include "driver/tensors.h"

#include "driver/guard.h"
#include "frontend/tensors/bytes.h"
#include "frontend/tensors/formats.h"
#include "ir/record.h"
#include "ir/support/writer.h"

#include <math.h>
#include <string.h>

typedef struct Request {
    ingot_tensors *tensors;
    NamedTensors named;
    const char *name, *path;
    const ingot_tensor *view;
} Request;

ingot_dtype public_dtype(DType dtype)
{
    TypeCode type = dtype_code(dtype);
    return (ingot_dtype){type.code, type.bits, type.lanes};
}

DType private_dtype(ingot_dtype dtype)
{
    return dtype_of_code((TypeCode){dtype.code, dtype.bits, dtype.lanes});
}

const char *ingot_dtype_name(ingot_dtype dtype)
{
    return private_dtype(dtype) == DTYPE_COUNT ? NULL : dtypes[private_dtype(dtype)].name;
}

double ingot_tensor_element(const ingot_tensor *tensor, int64_t position)
{
    DType dtype = private_dtype(tensor->dtype);
    if (dtype == DTYPE_COUNT)
        return NAN;
    Value value = value_load(dtype, (const char *)tensor->data + tensor->byte_offset, position);
    if (dtypes[dtype].is_float)
        return value.real;
    return dtype == DTYPE_UINT64 ? (double)(uint64_t)value.integer : (double)value.integer;
}

bool tensors_have_one_type(const Tensor *a, const Tensor *b)
{
    return a->dtype == b->dtype && a->rank == b->rank &&
           memcmp(a->shape, b->shape, (size_t)a->rank * sizeof a->shape[0]) == 0;
}

const char *tensor_type_text(Context *cx, const Tensor *tensor)
{
    Writer w = {.cx = cx};
    for (int axis = 0; axis < tensor->rank; axis++)
        writer_add(&w, "%s%" PRId64, axis ? ", " : "", tensor->shape[axis]);
    return arena_format(cx, "%s[%s]", dtypes[tensor->dtype].name, writer_text(&w));
}

ingot_tensor tensor_view(const Tensor *tensor)
{
    return (ingot_tensor){.data = tensor->data,
                          .device_type = INGOT_CPU,
                          .ndim = tensor->rank,
                          .dtype = public_dtype(tensor->dtype),
                          .shape = (int64_t *)tensor->shape};
}

static bool is_row_major(const ingot_tensor *view)
{
    int64_t stride = 1;
    for (int axis = view->ndim - 1; view->strides && axis >= 0; stride *= view->shape[axis--])
        if (view->shape[axis] != 1 && view->strides[axis] != stride)
            return false;
    return true;
}

const Tensor *tensor_of_view(Context *cx, const ingot_tensor *view)
{
    DType dtype = private_dtype(view->dtype);
    if (dtype == DTYPE_COUNT)
        fail(cx, "unsupported element type: code %d, %d bits, %d lanes", view->dtype.code, view->dtype.bits,
             view->dtype.lanes);
    if (view->device_type != INGOT_CPU)
        fail(cx, "a tensor is on device type %d, not on the CPU", view->device_type);
    Tensor *tensor = tensor_describe(cx, dtype, view->ndim, view->shape);
    if (tensor_count(tensor) == 0)
        return tensor_create(cx, dtype, view->ndim, view->shape);
    if (!view->data)
        fail(cx, "a tensor has no data");
    tensor->data = (char *)view->data + view->byte_offset;
    if (!is_row_major(view))
        tensor->data = elements_gather(cx, tensor, view->strides);
    return tensor;
}

void tensors_push(ingot_tensors *tensors, const char *name, const Tensor *tensor)
{
    Context *cx = tensors->cx;
    NamedTensors named = tensors->named; /* so that a failure leaves the two lists in step */
    list_push(cx, &named, (NamedTensor){arena_format(cx, "%s", name), tensor});
    list_push(cx, &tensors->views, tensor_view(tensor));
    tensors->named = named;
}

static void create(Context *cx, void *argument)
{
    Request *request = argument;
    request->tensors = NEW(cx, ingot_tensors);
    request->tensors->cx = cx;
    for (int i = 0; i < request->named.count; i++) {
        Tensor *copy = arena_copy(cx, request->named.at[i].tensor, sizeof *copy);
        copy->data = arena_copy(cx, copy->data, tensor_bytes(copy));
        tensors_push(request->tensors, request->named.at[i].name, copy);
    }
}

static ingot_status create_from(NamedTensors named, ingot_tensors **tensors, ingot_error *error)
{
    Context *cx = context_create();
    Request request = {.named = named};
    ingot_status status = guard(cx, create, &request, error);
    *tensors = status ? NULL : request.tensors;
    if (status)
        context_destroy(cx);
    return status;
}

ingot_status ingot_tensors_create(ingot_tensors **tensors, ingot_error *error)
{
    return create_from((NamedTensors){0}, tensors, error);
}

ingot_tensors *tensors_copy(Context *cx, NamedTensors named)
{
    ingot_tensors *tensors;
    if (create_from(named, &tensors, &cx->error))
        fail_again(cx);
    return tensors;
}

void ingot_tensors_destroy(ingot_tensors *tensors)
{
    if (tensors)
        context_destroy(tensors->cx);
}

static void add(Context *cx, void *argument)
{
    const Request *request = argument;
    tensors_push(request->tensors, request->name, tensor_of_view(cx, request->view));
}

ingot_status ingot_tensors_add(ingot_tensors *tensors, const char *name, const ingot_tensor *tensor,
                               ingot_error *error)
{
    return guard(tensors->cx, add, &(Request){.tensors = tensors, .name = name, .view = tensor}, error);
}

static void read_file(Context *cx, void *argument)
{
    const Request *request = argument;
    NamedTensors named = tensors_read_file(cx, request->path);
    bool is_nameless = named.count == 1 && !named.at[0].name;
    if (is_nameless && !request->name)
        fail_usage(cx, "%s: a .npy file needs a name, as in NAME=%s", request->path, request->path);
    if (request->name && named.count != 1)
        fail(cx, "%s holds %d tensors, so it cannot be %s", request->path, named.count, request->name);
    for (int i = 0; i < named.count; i++)
        tensors_push(request->tensors, request->name ? request->name : named.at[i].name, named.at[i].tensor);
}

ingot_status ingot_tensors_read(ingot_tensors *tensors, const char *name, const char *path,
                                ingot_error *error)
{
    return guard(tensors->cx, read_file, &(Request){.tensors = tensors, .name = name, .path = path}, error);
}

static void write_file(Context *cx, void *argument)
{
    const Request *request = argument;
    file_write(cx, request->path, npz_write(cx, request->named));
}

ingot_status ingot_tensors_write(const ingot_tensors *tensors, const char *path, ingot_error *error)
{
    return guard_briefly(write_file, &(Request){.named = tensors->named, .path = path}, error);
}

int ingot_tensors_count(const ingot_tensors *tensors)
{
    return tensors->named.count;
}

const char *ingot_tensors_name(const ingot_tensors *tensors, int position)
{
    return tensors->named.at[position].name;
}

const ingot_tensor *ingot_tensors_array(const ingot_tensors *tensors)
{
    return tensors->views.at;
}
