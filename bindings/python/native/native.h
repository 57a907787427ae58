/*
 * What the files of the extension module, cuflac._native, share. The module holds only what Python
 * cannot do safely by itself: it owns handles, lets go of the GIL, and serves callbacks.
 *
 * The limited API has no buffer protocol before Python 3.11. So memory is passed as bytes or as a
 * contiguous NumPy array, whose addresses the format "y#" gives.
 */
#ifndef CUFLAC_PYTHON_NATIVE_H
#define CUFLAC_PYTHON_NATIVE_H

#include <pyconfig.h>

/* Free-threaded Python has no stable ABI, so the module is built for each of its versions. */
#ifndef Py_GIL_DISABLED
#define Py_LIMITED_API 0x03090000
#endif
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <cuflac.h>
#include <stdbool.h>

/* An encoder or a decoder, in a capsule. The package lets one thread at a time use it. */
struct handle {
    cuflac_encoder *encoder;
    cuflac_decoder *decoder;
    PyObject *context;
    PyThreadState *released; /* while its thread has let go of the GIL */

    /* An open stream's bytes or file, which are kept alive, and where to read in that file. */
    PyObject *stream;
    uint64_t offset;

    /* What an encoder has made and not yet written, so that it takes the GIL seldom. */
    char *output;
    size_t output_size;
};

/* Converters for the format "O&". */
int to_handle(PyObject *capsule, void *handle);
int to_address(PyObject *number, void *address);

/* Allocates `size` zeros, in a capsule whose destructor is to free them. */
PyObject *new_capsule(size_t size, const char *name, PyCapsule_Destructor destructor);

/* Each does nothing if the GIL already is as it asks. */
void release_gil(struct handle *handle);
void take_gil(struct handle *handle);

/*
 * Takes the GIL after a call of the library, and logs any warning. Returns false with an exception
 * set if a callback raised one, or if the status is a failure.
 */
bool end_call(struct handle *handle, cuflac_status status);

/* The same, for a function whose result is None. */
PyObject *none_after(struct handle *handle, cuflac_status status);

/* The library's message as a str, with any advice in the package's terms. */
PyObject *describe_failure(const char *message, cuflac_cause cause);

/* Raises cuflac.Error, and returns null. */
PyObject *raise_error(const char *message, cuflac_cause cause);

/* _native.pyi describes the functions. */
extern PyMethodDef handle_functions[], stream_functions[], clip_functions[], gpu_functions[];

#define FUNCTION(name) static PyObject *name(PyObject *Py_UNUSED(module), PyObject *args)
/* clang-format off */
#define ENTRY(name) {#name, name, METH_VARARGS, NULL}
/* clang-format on */

#endif
