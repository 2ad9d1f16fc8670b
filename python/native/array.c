/* Between Ingot's tensors and NumPy's arrays. */
#include "python/native/native.h"

/* malloc aligns to 16 bytes, which makes vector stores straddle cache lines. From this size on, that costs
 * more than a second array object does. */
enum { CACHE_LINE = 64, LEAST_BYTES_TO_ALIGN = 1 << 14 };

bool array_dtype(PyArrayObject *array, ingot_dtype *dtype)
{
    int number = PyArray_TYPE(array);
    *dtype = (ingot_dtype){.bits = (uint8_t)(8 * PyArray_ITEMSIZE(array)), .lanes = 1};
    if (number == NPY_FLOAT || number == NPY_DOUBLE || number == NPY_HALF)
        dtype->code = INGOT_FLOAT;
    else if (PyTypeNum_ISINTEGER(number))
        dtype->code = PyTypeNum_ISSIGNED(number) ? INGOT_INT : INGOT_UINT;
    else if (number == NPY_BOOL)
        dtype->code = INGOT_BOOL;
    else if (strcmp(PyArray_DESCR(array)->typeobj->tp_name, "ml_dtypes.bfloat16") == 0 ||
             strcmp(PyArray_DESCR(array)->typeobj->tp_name, "bfloat16") == 0)
        dtype->code = INGOT_BFLOAT;
    else
        return false;
    return true;
}

static PyArray_Descr *bfloat16_type(void)
{
    PyObject *module = PyImport_ImportModule("ml_dtypes");
    PyObject *scalar = module ? PyObject_GetAttrString(module, "bfloat16") : NULL;
    PyArray_Descr *type = NULL;
    if (scalar)
        PyArray_DescrConverter(scalar, &type);
    Py_XDECREF(scalar);
    Py_XDECREF(module);
    return type;
}

static PyArray_Descr *numpy_type(ingot_dtype dtype)
{
    static const int numbers[][sizeof(int64_t) + 1] = {
        [INGOT_INT] = {[1] = NPY_INT8, [2] = NPY_INT16, [4] = NPY_INT32, [8] = NPY_INT64},
        [INGOT_UINT] = {[1] = NPY_UINT8, [2] = NPY_UINT16, [4] = NPY_UINT32, [8] = NPY_UINT64},
        [INGOT_FLOAT] = {[2] = NPY_FLOAT16, [4] = NPY_FLOAT32, [8] = NPY_FLOAT64},
        [INGOT_BOOL] = {[1] = NPY_BOOL}};
    return dtype.code == INGOT_BFLOAT ? bfloat16_type()
                                      : PyArray_DescrFromType(numbers[dtype.code][dtype.bits / 8]);
}

/* With data, the array borrows it. strides are in bytes. */
static PyObject *new_array(const ingot_tensor *tensor, const npy_intp *strides, void *data)
{
    PyArray_Descr *type = numpy_type(tensor->dtype);
    return type ? PyArray_NewFromDescr(&PyArray_Type, type, tensor->ndim, tensor->shape, strides, data,
                                       data ? NPY_ARRAY_WRITEABLE : 0, NULL)
                : NULL;
}

PyObject *array_like(const ingot_tensor *tensor)
{
    npy_intp size = tensor->dtype.bits / 8;
    for (int axis = 0; axis < tensor->ndim; axis++)
        size *= tensor->shape[axis];
    if (size < LEAST_BYTES_TO_ALIGN)
        return new_array(tensor, NULL, NULL);

    PyObject *memory = PyArray_SimpleNew(1, &(npy_intp){size + CACHE_LINE}, NPY_UINT8);
    if (!memory)
        return NULL;
    char *start = PyArray_DATA((PyArrayObject *)memory);
    PyObject *array = new_array(tensor, NULL, start + -(uintptr_t)start % CACHE_LINE);
    if (!array)
        Py_DECREF(memory);
    else if (PyArray_SetBaseObject((PyArrayObject *)array, memory) < 0)
        Py_CLEAR(array);
    return array;
}

PyObject *array_copy_of(const ingot_tensor *tensor)
{
    if (!ingot_dtype_name(tensor->dtype) || tensor->device_type != INGOT_CPU)
        return error_format(INGOT_ERROR_MODEL, "a tensor must be in CPU memory, with a type that Ingot has");
    npy_intp strides[VIEW_RANK_LIMIT];
    for (int axis = 0; tensor->strides && axis < tensor->ndim; axis++)
        strides[axis] = tensor->strides[axis] * (tensor->dtype.bits / 8);
    PyObject *borrowed = new_array(tensor, tensor->strides ? strides : NULL,
                                   tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL);
    PyObject *copy = borrowed ? PyArray_NewCopy((PyArrayObject *)borrowed, NPY_CORDER) : NULL;
    Py_XDECREF(borrowed);
    return copy;
}
