/* Looking at the elements of a Python object without copying them.
 *
 * NumPy's arrays are read directly. Other tensors come through DLPack: by its table of C functions where
 * their type has one, and otherwise by __dlpack__. NumPy makes an array of the rest, such as buffers and
 * lists. */
#include "python/native/native.h"

/* The structures of DLPack 1, which is newer than the header that Debian has. */
enum { DLPACK_MAJOR = 1, DLPACK_READ_ONLY = 1, DLPACK_IS_COPIED = 2 };

typedef struct VersionedTensor {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(struct VersionedTensor *self);
    uint64_t flags;
    ingot_tensor tensor;
} VersionedTensor;

typedef struct ExchangeTable {
    uint32_t major, minor;
    const struct ExchangeTable *earlier;
    void (*allocate)(void);
    int (*export_tensor)(void *object, VersionedTensor **tensor);
} ExchangeTable;

static PyObject *exchange_name, *dlpack_name, *version_keyword, *version;

bool view_set_up(void)
{
    return (exchange_name = PyUnicode_InternFromString("__dlpack_c_exchange_api__")) &&
           (dlpack_name = PyUnicode_InternFromString("__dlpack__")) &&
           (version_keyword = Py_BuildValue("(s)", "max_version")) &&
           (version = Py_BuildValue("(ii)", DLPACK_MAJOR, 0));
}

void view_release(View *view)
{
    if (view->exchanged && view->exchanged->deleter)
        view->exchanged->deleter(view->exchanged);
    view->exchanged = NULL;
    Py_CLEAR(view->owner);
}

static bool has_whole_strides(PyArrayObject *array)
{
    npy_intp all = 0;
    for (int axis = 0; axis < PyArray_NDIM(array); axis++)
        all |= PyArray_STRIDE(array, axis);
    return (all & (PyArray_ITEMSIZE(array) - 1)) == 0;
}

static bool refuse_rank(int rank)
{
    return error_format(INGOT_ERROR_MODEL, "a tensor has %d axes, which is too many", rank);
}

static bool refuse_output(void)
{
    return error_format(INGOT_ERROR_MODEL, "an output must be a tensor that can be written where it lies");
}

/* The owner is an array. */
static bool view_array(View *view, ingot_tensor *tensor, bool is_written)
{
    PyArrayObject *array = (PyArrayObject *)view->owner;
    *tensor = (ingot_tensor){.device_type = INGOT_CPU, .ndim = PyArray_NDIM(array), .shape = view->shape};
    if (!array_dtype(array, &tensor->dtype))
        return error_format(INGOT_ERROR_MODEL, "Ingot has no tensors of %S", PyArray_DESCR(array));
    if (tensor->ndim > VIEW_RANK_LIMIT)
        return refuse_rank(tensor->ndim);

    bool is_usable = PyArray_ISNOTSWAPPED(array) && has_whole_strides(array);
    if (is_written && !(is_usable && PyArray_ISWRITEABLE(array)))
        return refuse_output();
    if (!is_usable) {
        Py_SETREF(view->owner, PyArray_FromArray(array, PyArray_DescrFromType(PyArray_TYPE(array)),
                                                 NPY_ARRAY_CARRAY | NPY_ARRAY_ENSURECOPY));
        if (!(array = (PyArrayObject *)view->owner))
            return false;
    }
    tensor->data = PyArray_DATA(array);
    tensor->strides = PyArray_IS_C_CONTIGUOUS(array) ? NULL : view->strides;
    for (int axis = 0; axis < tensor->ndim; axis++) {
        view->shape[axis] = PyArray_DIM(array, axis);
        if (tensor->strides)
            view->strides[axis] = PyArray_STRIDE(array, axis) / PyArray_ITEMSIZE(array);
    }
    return true;
}

/* A producer may lend the very shape that another thread can change. */
static bool view_foreign(View *view, ingot_tensor *tensor, const ingot_tensor *foreign)
{
    if (foreign->ndim > VIEW_RANK_LIMIT)
        return refuse_rank(foreign->ndim);
    *tensor = *foreign;
    tensor->shape = view->shape;
    tensor->strides = foreign->strides ? view->strides : NULL;
    for (int axis = 0; axis < foreign->ndim; axis++) {
        view->shape[axis] = foreign->shape[axis];
        view->strides[axis] = foreign->strides ? foreign->strides[axis] : 0;
    }
    return true;
}

static bool view_versioned(View *view, ingot_tensor *tensor, const VersionedTensor *foreign, bool is_written)
{
    if (foreign->major != DLPACK_MAJOR)
        return error_format(INGOT_ERROR_MODEL, "a tensor is of DLPack %u, not 1", foreign->major);
    if (is_written && foreign->flags & (DLPACK_READ_ONLY | DLPACK_IS_COPIED))
        return refuse_output();
    return view_foreign(view, tensor, &foreign->tensor);
}

static const ExchangeTable *exchange_table(PyObject *object)
{
    PyObject *capsule = PyObject_GetAttr((PyObject *)Py_TYPE(object), exchange_name);
    const ExchangeTable *table = capsule ? PyCapsule_GetPointer(capsule, "dlpack_exchange_api") : NULL;
    Py_XDECREF(capsule);
    if (!table)
        PyErr_Clear();
    while (table && table->major != DLPACK_MAJOR)
        table = table->earlier;
    return table;
}

/* The capsule is never marked as used, so it frees the tensor when the view lets go of it. */
static bool view_capsule(View *view, ingot_tensor *tensor, PyObject *object, bool is_written)
{
    view->owner = PyObject_VectorcallMethod(dlpack_name, (PyObject *[]){object, version}, 1, version_keyword);
    if (!view->owner && PyErr_ExceptionMatches(PyExc_TypeError)) {
        PyErr_Clear(); /* This is how the protocol tells of a producer from before DLPack 1. */
        view->owner = PyObject_CallMethodNoArgs(object, dlpack_name);
    }
    if (!view->owner)
        return false;
    if (PyCapsule_IsValid(view->owner, "dltensor"))
        return view_foreign(view, tensor, PyCapsule_GetPointer(view->owner, "dltensor"));
    const VersionedTensor *foreign = PyCapsule_GetPointer(view->owner, "dltensor_versioned");
    return foreign && view_versioned(view, tensor, foreign, is_written);
}

static bool is_literal(PyObject *object)
{
    return PyList_Check(object) || PyTuple_Check(object) || PyFloat_CheckExact(object) ||
           PyLong_Check(object);
}

/* Literals take the type, unless that would drop fractions or parse strings. */
static PyObject *as_array(PyObject *object, PyArray_Descr *type)
{
    PyObject *array = PyArray_FROM_O(object);
    if (!array || !type || !is_literal(object))
        return array;
    int found = PyArray_TYPE((PyArrayObject *)array);
    bool is_discrete = PyTypeNum_ISINTEGER(type->type_num) || type->type_num == NPY_BOOL;
    bool has_fractions = PyTypeNum_ISFLOAT(found) && PyArray_SIZE((PyArrayObject *)array) > 0;
    if (PyTypeNum_ISNUMBER(found) && !PyTypeNum_ISCOMPLEX(found) && !(is_discrete && has_fractions))
        Py_SETREF(array, PyArray_FromAny(object, (PyArray_Descr *)Py_NewRef(type), 0, 0, 0, NULL));
    return array;
}

static bool view_object(View *view, ingot_tensor *tensor, PyObject *object, PyArray_Descr *type,
                        bool is_written)
{
    if (PyArray_Check(object)) {
        view->owner = Py_NewRef(object);
        return view_array(view, tensor, is_written);
    }
    const ExchangeTable *table = exchange_table(object);
    if (table)
        return table->export_tensor(object, &view->exchanged) == 0 &&
               view_versioned(view, tensor, view->exchanged, is_written);
    if (PyObject_HasAttr(object, dlpack_name))
        return view_capsule(view, tensor, object, is_written);
    if (is_written && (!PyObject_CheckBuffer(object) || PyArray_IsAnyScalar(object)))
        return refuse_output();
    view->owner = as_array(object, type);
    return view->owner && view_array(view, tensor, is_written);
}

bool view_for_reading(View *view, ingot_tensor *tensor, PyObject *object, PyArray_Descr *type)
{
    return view_object(view, tensor, object, type, false);
}

bool view_for_writing(View *view, ingot_tensor *tensor, PyObject *object)
{
    return view_object(view, tensor, object, NULL, true);
}
