/* Compiling and loading, with the GIL released. The arguments are those that _native.pyi describes. */
#include "python/native/native.h"

typedef struct Request {
    const char *kind;
    const char *source;
    Py_ssize_t source_size;
    const char *params_file, *output;
    ingot_options options;
    ingot_tensors *params, *samples;
    ingot_dim *dims;
    ingot_shape *shapes;
    int dim_count, shape_count;
} Request;

static void release_model(PyObject *capsule)
{
    ingot_model_destroy(PyCapsule_GetPointer(capsule, MODEL_CAPSULE));
}

/* Gives the capsule that owns the model, and its signature. */
static PyObject *wrap_model(ingot_model *model)
{
    PyObject *capsule = PyCapsule_New(model, MODEL_CAPSULE, release_model);
    if (capsule)
        return Py_BuildValue("Ns", capsule, ingot_model_signature(model));
    ingot_model_destroy(model);
    return NULL;
}

static bool take_tensors(PyObject *pairs, ingot_tensors **tensors)
{
    ingot_error error;
    if (ingot_tensors_create(tensors, &error))
        return error_raise(&error);
    bool is_taken = true;
    for (Py_ssize_t i = 0; is_taken && i < PyTuple_GET_SIZE(pairs); i++) {
        const char *name;
        PyObject *array;
        View view = {0};
        ingot_tensor tensor;
        is_taken = PyArg_ParseTuple(PyTuple_GET_ITEM(pairs, i), "sO!", &name, &PyArray_Type, &array) &&
                   view_for_reading(&view, &tensor, array, NULL) &&
                   (!ingot_tensors_add(*tensors, name, &tensor, &error) || error_raise(&error));
        view_release(&view);
    }
    return is_taken;
}

static bool take_pins(Request *request, PyObject *dims, PyObject *shapes)
{
    request->dim_count = (int)PyTuple_GET_SIZE(dims);
    request->shape_count = (int)PyTuple_GET_SIZE(shapes);
    request->dims = PyMem_Calloc(request->dim_count, sizeof *request->dims);
    request->shapes = PyMem_Calloc(request->shape_count, sizeof *request->shapes);
    if (!request->dims || !request->shapes)
        return PyErr_NoMemory();
    for (int i = 0; i < request->dim_count; i++)
        if (!PyArg_ParseTuple(PyTuple_GET_ITEM(dims, i), "sl", &request->dims[i].name,
                              &request->dims[i].size))
            return false;
    for (int i = 0; i < request->shape_count; i++) {
        PyArrayObject *sizes;
        if (!PyArg_ParseTuple(PyTuple_GET_ITEM(shapes, i), "sO!", &request->shapes[i].input, &PyArray_Type,
                              &sizes))
            return false;
        request->shapes[i].ndim = (int)PyArray_SIZE(sizes);
        request->shapes[i].sizes = PyArray_DATA(sizes);
    }
    return true;
}

static ingot_status parse(const Request *request, ingot_module **module, ingot_error *error)
{
    ingot_parse_options options = {request->params,    request->samples, request->dims,
                                   request->dim_count, request->shapes,  request->shape_count};
    if (request->params_file && ingot_tensors_read(request->params, NULL, request->params_file, error))
        return error->status;
    if (strcmp(request->kind, "onnx") == 0)
        return ingot_parse_onnx(request->source, (size_t)request->source_size, &options, module, error);
    if (strcmp(request->kind, "relay") == 0)
        return ingot_parse_relay(request->source, &options, module, error);
    return ingot_parse_file(request->source, &options, module, error);
}

static PyObject *carry_out(const Request *request)
{
    ingot_module *module = NULL;
    ingot_model *model = NULL;
    ingot_error error;
    PyThreadState *paused = PyEval_SaveThread();
    bool failed = parse(request, &module, &error) ||
                  (request->output ? ingot_write(module, &request->options, request->output, &error)
                                   : ingot_jit(module, &request->options, &model, &error));
    ingot_module_destroy(module);
    PyEval_RestoreThread(paused);
    if (failed)
        return error_raise(&error);
    return model ? wrap_model(model) : Py_NewRef(Py_None);
}

PyObject *build_model(PyObject *Py_UNUSED(module), PyObject *arguments, PyObject *keywords)
{
    static char *names[] = {"kind",   "source",      "params", "samples",          "dims",      "shapes",
                            "output", "params_file", "fuse",   "max_args",         "max_depth", "optimize",
                            "cc",     "target",      "name",   "separate_weights", NULL};
    Request request = {0};
    ingot_options *options = &request.options;
    PyObject *params, *samples, *dims, *shapes;
    int fuse = 0, optimize = 0, separate_weights = 0;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "sy#O!O!O!O!|$yyiiipzzzp:compile", names,
                                     &request.kind, &request.source, &request.source_size, &PyTuple_Type,
                                     &params, &PyTuple_Type, &samples, &PyTuple_Type, &dims, &PyTuple_Type,
                                     &shapes, &request.output, &request.params_file, &fuse,
                                     &options->max_args, &options->max_depth, &optimize, &options->cc,
                                     &options->target, &options->name, &separate_weights))
        return NULL;
    options->fuse = fuse;
    options->optimize = optimize;
    options->separate_weights = separate_weights;

    bool is_ready = take_tensors(params, &request.params) && take_tensors(samples, &request.samples) &&
                    take_pins(&request, dims, shapes);
    PyObject *result = is_ready ? carry_out(&request) : NULL;
    ingot_tensors_destroy(request.params);
    ingot_tensors_destroy(request.samples);
    PyMem_Free(request.dims);
    PyMem_Free(request.shapes);
    return result;
}

PyObject *build_load(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *path, *name;
    if (!PyArg_ParseTuple(arguments, "yz", &path, &name))
        return NULL;
    ingot_model *model;
    ingot_error error;
    PyThreadState *paused = PyEval_SaveThread();
    ingot_status status = ingot_load(path, name, &model, &error);
    PyEval_RestoreThread(paused);
    return status ? error_raise(&error) : wrap_model(model);
}
