/* Wraps the library's handles in capsules, raises its failures, and logs its warnings. */
#include "native.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define CONTEXT "cuflac context"
#define HANDLE "cuflac handle"

/*
 * The library warns on any of its threads. If that thread waited for the GIL, it could deadlock
 * with a caller, so the warning is kept here until the next call ends.
 */
struct context {
    cuflac_context *context;
    char *_Atomic warning;
};

PyObject *new_capsule(size_t size, const char *name, PyCapsule_Destructor destructor)
{
    void *content = calloc(1, size);
    PyObject *capsule = content ? PyCapsule_New(content, name, destructor) : PyErr_NoMemory();
    if (!capsule)
        free(content);
    return capsule;
}

int to_address(PyObject *number, void *address)
{
    *(void **)address = PyLong_AsVoidPtr(number);
    return !PyErr_Occurred();
}

/* ---- Failures and warnings ---- */

/* Calls a function or class of cuflac._errors. */
static PyObject *call_with_message(const char *name, const char *message, cuflac_cause cause)
{
    PyObject *errors = PyImport_ImportModule("cuflac._errors");
    PyObject *result =
        errors ? PyObject_CallMethod(errors, name, "N", describe_failure(message, cause)) : NULL;
    Py_XDECREF(errors);
    return result;
}

PyObject *describe_failure(const char *message, cuflac_cause cause)
{
    bool needs_lax = cause == CUFLAC_CAUSE_OUTSIDE_SUBSET;
    return PyUnicode_FromFormat("%s%s", message, needs_lax ? "; allow that with lax=True" : "");
}

PyObject *raise_error(const char *message, cuflac_cause cause)
{
    PyObject *error = call_with_message("Error", message, cause);
    if (error)
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    return NULL;
}

static void keep_warning(void *user, const char *message)
{
    struct context *context = user;
    free(atomic_exchange(&context->warning, strdup(message)));
}

static void log_warning(struct context *context)
{
    char *warning = atomic_exchange(&context->warning, NULL);
    if (warning)
        Py_XDECREF(call_with_message("warn", warning, CUFLAC_CAUSE_OTHER));
    free(warning);
}

/* ---- Around each call ---- */

void release_gil(struct handle *handle)
{
    if (!handle->released)
        handle->released = PyEval_SaveThread();
}

void take_gil(struct handle *handle)
{
    if (handle->released)
        PyEval_RestoreThread(handle->released);
    handle->released = NULL;
}

bool end_call(struct handle *handle, cuflac_status status)
{
    take_gil(handle);
    if (!PyErr_Occurred())
        log_warning(PyCapsule_GetPointer(handle->context, CONTEXT));
    if (PyErr_Occurred())
        return false;
    if (status != CUFLAC_OK && handle->encoder)
        raise_error(cuflac_encoder_message(handle->encoder), cuflac_encoder_cause(handle->encoder));
    else if (status != CUFLAC_OK)
        raise_error(cuflac_decoder_message(handle->decoder), cuflac_decoder_cause(handle->decoder));
    return status == CUFLAC_OK;
}

PyObject *none_after(struct handle *handle, cuflac_status status)
{
    return end_call(handle, status) ? Py_BuildValue("") : NULL;
}

/* ---- Contexts ---- */

static void free_context(PyObject *capsule)
{
    struct context *context = PyCapsule_GetPointer(capsule, CONTEXT);
    cuflac_context_free(context->context);
    free(context->warning);
    free(context);
}

FUNCTION(new_context)
{
    int backend, gpu, threads;
    if (!PyArg_ParseTuple(args, "iii", &backend, &gpu, &threads))
        return NULL;
    PyObject *capsule = new_capsule(sizeof(struct context), CONTEXT, free_context);
    if (!capsule)
        return NULL;
    struct context *own = PyCapsule_GetPointer(capsule, CONTEXT);
    PyThreadState *thread = PyEval_SaveThread();
    bool failed =
        cuflac_context_new(&own->context) ||
        cuflac_context_set(own->context, CUFLAC_CONTEXT_BACKEND, backend) ||
        cuflac_context_set(own->context, CUFLAC_CONTEXT_DEVICE, gpu) ||
        (threads >= 0 && cuflac_context_set(own->context, CUFLAC_CONTEXT_THREADS, threads)) ||
        cuflac_context_set_warning_callback(own->context, keep_warning, own) ||
        cuflac_context_start(own->context);
    PyEval_RestoreThread(thread);
    if (!failed)
        return capsule;
    raise_error(cuflac_context_message(own->context), cuflac_context_cause(own->context));
    Py_DECREF(capsule);
    return NULL;
}

/* ---- Encoders and decoders ---- */

static void free_handle(PyObject *capsule)
{
    struct handle *handle = PyCapsule_GetPointer(capsule, HANDLE);
    cuflac_encoder_free(handle->encoder);
    cuflac_decoder_free(handle->decoder);
    Py_XDECREF(handle->stream);
    Py_DECREF(handle->context);
    free(handle->output);
    free(handle);
}

int to_handle(PyObject *capsule, void *handle)
{
    return (*(struct handle **)handle = PyCapsule_GetPointer(capsule, HANDLE)) != NULL;
}

static PyObject *new_handle(PyObject *args, bool encodes)
{
    PyObject *owner;
    if (!PyArg_ParseTuple(args, "O", &owner))
        return NULL;
    struct context *context = PyCapsule_GetPointer(owner, CONTEXT);
    PyObject *capsule = context ? new_capsule(sizeof(struct handle), HANDLE, free_handle) : NULL;
    if (!capsule)
        return NULL;
    struct handle *handle = PyCapsule_GetPointer(capsule, HANDLE);
    Py_INCREF(handle->context = owner);
    cuflac_status status = encodes ? cuflac_encoder_new(context->context, &handle->encoder)
                                   : cuflac_decoder_new(context->context, &handle->decoder);
    if (status == CUFLAC_OK)
        return capsule;
    Py_DECREF(capsule);
    return raise_error(cuflac_status_text(status), CUFLAC_CAUSE_OTHER);
}

FUNCTION(new_encoder)
{
    return new_handle(args, true);
}

FUNCTION(new_decoder)
{
    return new_handle(args, false);
}

FUNCTION(set_setting)
{
    struct handle *handle;
    int setting;
    long long value;
    if (!PyArg_ParseTuple(args, "O&iL", to_handle, &handle, &setting, &value))
        return NULL;
    return none_after(handle, cuflac_encoder_set(handle->encoder, setting, value));
}

FUNCTION(add_tag)
{
    struct handle *handle;
    const char *name, *value;
    if (!PyArg_ParseTuple(args, "O&yy", to_handle, &handle, &name, &value))
        return NULL;
    return none_after(handle, cuflac_encoder_add_tag(handle->encoder, name, value));
}

PyMethodDef handle_functions[] = {
    ENTRY(new_context), ENTRY(new_encoder), ENTRY(new_decoder),
    ENTRY(set_setting), ENTRY(add_tag),     {0},
};
