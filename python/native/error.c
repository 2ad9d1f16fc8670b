/* Turning a status and a message into an exception. */
#include "python/native/native.h"

PyObject *error_format(ingot_status status, const char *format, ...)
{
    static const char *const classes[] = {[INGOT_ERROR_MODEL] = "ModelError",
                                          [INGOT_ERROR_USAGE] = "UsageError",
                                          [INGOT_ERROR_INTERNAL] = "InternalError"};
    PyObject *errors = PyImport_ImportModule("ingot.errors");
    PyObject *class = errors ? PyObject_GetAttrString(errors, classes[status]) : NULL;
    if (class) {
        va_list arguments;
        va_start(arguments, format);
        PyErr_FormatV(class, format, arguments);
        va_end(arguments);
    }
    Py_XDECREF(class);
    Py_XDECREF(errors);
    return NULL;
}

PyObject *error_raise(const ingot_error *error)
{
    return error_format(error->status, "%s", error->message);
}
