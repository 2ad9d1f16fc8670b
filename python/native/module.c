/* The extension ingot._native. */
#define NATIVE_IMPORTS_NUMPY
#include "python/native/native.h"

static PyObject *copy_tensor(PyObject *Py_UNUSED(module), PyObject *object)
{
    View view = {0};
    ingot_tensor tensor;
    PyObject *copy = view_for_reading(&view, &tensor, object, NULL) ? array_copy_of(&tensor) : NULL;
    view_release(&view);
    return copy;
}

static PyMethodDef functions[] = {
    {"build", (PyCFunction)(void (*)(void))build_model, METH_VARARGS | METH_KEYWORDS},
    {"load", build_load, METH_VARARGS},
    {"copy", copy_tensor, METH_O},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "ingot._native", .m_size = -1,
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    if (PyArray_ImportNumPyAPI() < 0 || !view_set_up())
        return NULL;
    PyObject *module = PyModule_Create(&definition);
    if (module && (PyModule_AddType(module, &runner_type) < 0 ||
                   PyModule_AddStringConstant(module, "version", ingot_version()) < 0))
        Py_CLEAR(module);
    return module;
}
