/* What the files of the extension ingot._native share. A function that fails sets a Python exception, and
 * gives NULL or false. */
#ifndef PYTHON_NATIVE_NATIVE_H
#define PYTHON_NATIVE_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#define NPY_NO_DEPRECATED_API NPY_1_23_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL ingot_numpy
#ifndef NATIVE_IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include "include/ingot.h"

/* The name of a capsule that owns an ingot_model. */
#define MODEL_CAPSULE "ingot_model"

/* ---- error.c ---- */

/* They raise the class of ingot.errors that stands for the status, and give NULL. */
PyObject *error_raise(const ingot_error *error);
PyObject *error_format(ingot_status status, const char *format, ...);

/* ---- view.c ---- */

enum { VIEW_RANK_LIMIT = 32 };

/* What keeps an ingot_tensor of a Python object's elements valid, also while the GIL is released. */
typedef struct View {
    PyObject *owner;
    struct VersionedTensor *exchanged;
    int64_t shape[VIEW_RANK_LIMIT], strides[VIEW_RANK_LIMIT];
} View;

bool view_set_up(void);
/* The view starts zeroed or released. Lists and numbers become the given type, which may be NULL. */
bool view_for_reading(View *view, ingot_tensor *tensor, PyObject *object, PyArray_Descr *type);
bool view_for_writing(View *view, ingot_tensor *tensor, PyObject *object);
/* Needed after a failure too. */
void view_release(View *view);

/* ---- array.c ---- */

/* False, with no exception, for a type that Ingot lacks. */
bool array_dtype(PyArrayObject *array, ingot_dtype *dtype);
/* An uninitialised, row-major array of the tensor's type and shape. */
PyObject *array_like(const ingot_tensor *tensor);
PyObject *array_copy_of(const ingot_tensor *tensor);

/* ---- runner.c ---- */

extern PyTypeObject runner_type;

/* ---- build.c ---- */

PyObject *build_model(PyObject *module, PyObject *arguments, PyObject *keywords);
PyObject *build_load(PyObject *module, PyObject *arguments);

#endif
