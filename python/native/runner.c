/* The type Runner: a compiled model that any number of Python threads may call.
 *
 * Each call borrows a frame, which holds a context, from a list that the GIL guards. */
#include "python/native/native.h"

#include <time.h>

/* Getting the GIL back from a busy thread takes milliseconds, so a call as brief as this keeps it. */
enum { BRIEF_NANOSECONDS = 10000 };

typedef struct Frame {
    struct Frame *next;
    ingot_context *context;
    /* The elements in the tensors of the last call, if that was brief, and otherwise -1. */
    double brief_elements;
    /* One of each for every input, and then for every output. */
    PyObject **arguments;
    View *views;
    ingot_tensor *tensors;
} Frame;

typedef struct Runner {
    PyObject_HEAD vectorcallfunc call;
    PyObject *capsule;
    PyObject *names, *types; /* tuples, with an item for each input */
    PyObject *positions;     /* from names */
    int input_count, output_count, threads;
    Frame *idle;
} Runner;

static void frame_destroy(Frame *frame)
{
    ingot_context_destroy(frame->context);
    PyMem_Free(frame->arguments);
    PyMem_Free(frame->views);
    PyMem_Free(frame->tensors);
    PyMem_Free(frame);
}

static Frame *frame_create(const Runner *self)
{
    Frame *frame = PyMem_Malloc(sizeof *frame);
    if (!frame)
        return (Frame *)PyErr_NoMemory();
    size_t count = (size_t)self->input_count + self->output_count;
    *frame = (Frame){.brief_elements = -1,
                     .arguments = PyMem_Calloc(count, sizeof *frame->arguments),
                     .views = PyMem_Calloc(count, sizeof *frame->views),
                     .tensors = PyMem_Calloc(count, sizeof *frame->tensors)};
    const ingot_model *model = PyCapsule_GetPointer(self->capsule, MODEL_CAPSULE);
    ingot_error error;
    if (!frame->arguments || !frame->views || !frame->tensors)
        PyErr_NoMemory();
    else if (model && ingot_context_create(model, self->threads, &frame->context, &error))
        error_raise(&error);
    if (frame->context)
        return frame;
    frame_destroy(frame);
    return NULL;
}

static Frame *frame_borrow(Runner *self)
{
    Frame *frame = self->idle;
    if (!frame)
        return frame_create(self);
    self->idle = frame->next;
    return frame;
}

static void frame_return(Runner *self, Frame *frame)
{
    for (int i = 0; i < self->input_count + self->output_count; i++)
        view_release(&frame->views[i]);
    frame->next = self->idle;
    self->idle = frame;
}

static bool place_named(const Runner *self, Frame *frame, PyObject *name, PyObject *value)
{
    PyObject *position = PyDict_GetItemWithError(self->positions, name);
    if (!position)
        return !PyErr_Occurred() &&
               error_format(INGOT_ERROR_USAGE, "there is no input %R; the inputs are %R", name, self->names);
    PyObject **place = &frame->arguments[PyLong_AsLong(position)];
    if (*place)
        return error_format(INGOT_ERROR_USAGE, "input %R is given twice", name);
    *place = value;
    return true;
}

static bool view_inputs(const Runner *self, Frame *frame, PyObject *const *arguments, Py_ssize_t count,
                        PyObject *keywords)
{
    if (count > self->input_count)
        return error_format(INGOT_ERROR_USAGE, "%zd inputs are too many; the inputs are %R", count,
                            self->names);
    for (int i = 0; i < self->input_count; i++)
        frame->arguments[i] = i < count ? arguments[i] : NULL;
    for (Py_ssize_t i = 0; keywords && i < PyTuple_GET_SIZE(keywords); i++)
        if (!place_named(self, frame, PyTuple_GET_ITEM(keywords, i), arguments[count + i]))
            return false;

    for (int i = 0; i < self->input_count; i++) {
        PyObject *type = PyTuple_GET_ITEM(self->types, i);
        if (!frame->arguments[i])
            return error_format(INGOT_ERROR_USAGE, "input %R is missing", PyTuple_GET_ITEM(self->names, i));
        if (!view_for_reading(&frame->views[i], &frame->tensors[i], frame->arguments[i],
                              PyArray_DescrCheck(type) ? (PyArray_Descr *)type : NULL))
            return false;
    }
    return true;
}

static int64_t nanoseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * (int64_t)1e9 + now.tv_nsec;
}

static double count_elements(const ingot_tensor *tensors, int count)
{
    double total = 0;
    for (int i = 0; i < count; i++) {
        double elements = 1;
        for (int axis = 0; axis < tensors[i].ndim; axis++)
            elements *= (double)tensors[i].shape[axis];
        total += elements;
    }
    return total;
}

static bool run_frame(const Runner *self, Frame *frame)
{
    double elements = count_elements(frame->tensors, self->input_count + self->output_count);
    PyThreadState *paused = elements <= frame->brief_elements ? NULL : PyEval_SaveThread();
    int64_t start = nanoseconds_now();
    ingot_error error;
    ingot_status status =
        ingot_run(frame->context, frame->tensors, frame->tensors + self->input_count, &error);
    frame->brief_elements = !status && nanoseconds_now() - start < BRIEF_NANOSECONDS ? elements : -1;
    if (paused)
        PyEval_RestoreThread(paused);
    return !status || error_raise(&error);
}

/* The model writes straight into new arrays, which the outputs' views own. An output whose shape depends on
 * data gets none yet, and is left for the context to fill in. */
static bool allocate_outputs(const Runner *self, Frame *frame)
{
    ingot_tensor *outputs = frame->tensors + self->input_count;
    ingot_error error;
    if (ingot_output_shapes(frame->context, frame->tensors, outputs, &error))
        return error_raise(&error);
    for (int i = 0; i < self->output_count; i++) {
        if (!outputs[i].shape) {
            outputs[i].ndim = 0;
            continue;
        }
        PyObject *array = frame->views[self->input_count + i].owner = array_like(&outputs[i]);
        if (!array)
            return false;
        outputs[i].data = PyArray_DATA((PyArrayObject *)array);
    }
    return true;
}

static PyObject *output_at(const Runner *self, const Frame *frame, int position)
{
    PyObject *array = frame->views[self->input_count + position].owner;
    return array ? Py_NewRef(array) : array_copy_of(&frame->tensors[self->input_count + position]);
}

static PyObject *collect_outputs(const Runner *self, const Frame *frame)
{
    if (self->output_count == 1)
        return output_at(self, frame, 0);
    PyObject *outputs = PyTuple_New(self->output_count);
    for (int i = 0; outputs && i < self->output_count; i++) {
        PyObject *output = output_at(self, frame, i);
        if (output)
            PyTuple_SET_ITEM(outputs, i, output);
        else
            Py_CLEAR(outputs);
    }
    return outputs;
}

static PyObject *runner_call(PyObject *object, PyObject *const *arguments, size_t count, PyObject *keywords)
{
    Runner *self = (Runner *)object;
    Frame *frame = frame_borrow(self);
    if (!frame)
        return NULL;
    bool has_run = view_inputs(self, frame, arguments, PyVectorcall_NARGS(count), keywords) &&
                   allocate_outputs(self, frame) && run_frame(self, frame);
    PyObject *outputs = has_run ? collect_outputs(self, frame) : NULL;
    frame_return(self, frame);
    return outputs;
}

static bool view_outputs(const Runner *self, Frame *frame, PyObject *given)
{
    Py_ssize_t count = PyTuple_Check(given) ? PyTuple_GET_SIZE(given) : 1;
    if (count != self->output_count)
        return error_format(INGOT_ERROR_USAGE, "the model needs a tuple of %d outputs, but got %zd",
                            self->output_count, count);
    for (int i = 0; i < count; i++) {
        ingot_tensor *tensor = &frame->tensors[self->input_count + i];
        if (!view_for_writing(&frame->views[self->input_count + i], tensor,
                              PyTuple_Check(given) ? PyTuple_GET_ITEM(given, i) : given))
            return false;
        /* An empty tensor may have no data, which would ask the context for memory and skip the checks. */
        if (!tensor->data && count_elements(tensor, 1) > 0)
            return error_format(INGOT_ERROR_MODEL, "output %d has no data", i);
        if (!tensor->data)
            tensor->data = frame;
    }
    return true;
}

static PyObject *runner_run_into(PyObject *object, PyObject *const *arguments, Py_ssize_t count,
                                 PyObject *keywords)
{
    Runner *self = (Runner *)object;
    if (count < 1)
        return error_format(INGOT_ERROR_USAGE, "run_into takes the outputs first");
    Frame *frame = frame_borrow(self);
    if (!frame)
        return NULL;
    bool has_run = view_inputs(self, frame, arguments + 1, count - 1, keywords) &&
                   view_outputs(self, frame, arguments[0]) && run_frame(self, frame);
    frame_return(self, frame);
    return has_run ? Py_NewRef(Py_None) : NULL;
}

static void runner_destroy(PyObject *object)
{
    Runner *self = (Runner *)object;
    while (self->idle)
        frame_destroy(frame_borrow(self));
    Py_XDECREF(self->capsule);
    Py_XDECREF(self->names);
    Py_XDECREF(self->types);
    Py_XDECREF(self->positions);
    Py_TYPE(object)->tp_free(object);
}

static PyObject *number_names(PyObject *names)
{
    PyObject *positions = PyDict_New();
    for (Py_ssize_t i = 0; positions && i < PyTuple_GET_SIZE(names); i++) {
        PyObject *position = PyLong_FromSsize_t(i);
        if (!position || PyDict_SetItem(positions, PyTuple_GET_ITEM(names, i), position) < 0)
            Py_CLEAR(positions);
        Py_XDECREF(position);
    }
    return positions;
}

/* The first context is made here, so that a CPU that lacks the target is reported on loading. */
static PyObject *runner_create(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords))
{
    PyObject *capsule, *names, *types;
    int output_count, threads;
    if (!PyArg_ParseTuple(arguments, "OO!O!ii", &capsule, &PyTuple_Type, &names, &PyTuple_Type, &types,
                          &output_count, &threads))
        return NULL;
    Runner *self = (Runner *)type->tp_alloc(type, 0);
    if (!self)
        return NULL;
    self->call = runner_call;
    self->capsule = Py_NewRef(capsule);
    self->names = Py_NewRef(names);
    self->types = Py_NewRef(types);
    self->input_count = (int)PyTuple_GET_SIZE(names);
    self->output_count = output_count;
    self->threads = threads;
    if (!(self->positions = number_names(names)) || !(self->idle = frame_create(self)))
        Py_CLEAR(self);
    return (PyObject *)self;
}

static PyMethodDef runner_methods[] = {
    {"run_into", (PyCFunction)(void (*)(void))runner_run_into, METH_FASTCALL | METH_KEYWORDS,
     "run_into($self, outputs, /, *inputs, **named_inputs)\n--\n\n"
     "Writes to a tensor of the caller's, or a tuple of them. One may also be an input."},
    {0},
};

PyTypeObject runner_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "ingot._native.Runner",
    .tp_basicsize = sizeof(Runner),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_new = runner_create,
    .tp_dealloc = runner_destroy,
    .tp_call = PyVectorcall_Call,
    .tp_vectorcall_offset = offsetof(Runner, call),
    .tp_methods = runner_methods,
};
