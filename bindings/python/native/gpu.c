/* A GPU's memory, and the capsules of DLPack in which arrays there come and go. */
#include "native.h"

#include <stdlib.h>

#define MEMORY "cuflac GPU memory"
#define TENSOR "dltensor" /* whoever takes the tensor over renames its capsule */

enum {
    DL_CUDA = 2,
    MAX_DIMENSIONS = 3
};

/* DLPack's DLManagedTensor, which is part of its stable ABI. Strides count elements. */
struct tensor {
    void *data;
    int32_t device_type, device, dimensions;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
    void *owner;
    void (*deleter)(struct tensor *tensor);
};

/* ---- Memory ---- */

struct memory {
    int32_t gpu;
    void *address;
};

static void free_memory(PyObject *capsule)
{
    struct memory *memory = PyCapsule_GetPointer(capsule, MEMORY);
    PyThreadState *thread = PyEval_SaveThread(); /* freeing waits for the GPU's work */
    cuflac_device_free(memory->gpu, memory->address);
    PyEval_RestoreThread(thread);
    free(memory);
}

/*
 * Allocates if `*address` is null, and otherwise uploads. The context only carries the message,
 * which threads could not share.
 */
static bool use_gpu(int32_t gpu, void **address, const void *data, Py_ssize_t size)
{
    cuflac_context *context;
    if (cuflac_context_new(&context) != CUFLAC_OK)
        return PyErr_NoMemory();
    PyThreadState *thread = PyEval_SaveThread();
    cuflac_status status = *address
                               ? cuflac_device_upload(context, gpu, *address, data, (size_t)size)
                               : cuflac_device_alloc(context, gpu, (size_t)size, address);
    PyEval_RestoreThread(thread);
    if (status != CUFLAC_OK)
        raise_error(cuflac_context_message(context), cuflac_context_cause(context));
    cuflac_context_free(context);
    return status == CUFLAC_OK;
}

FUNCTION(allocate)
{
    int gpu;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(args, "in", &gpu, &size))
        return NULL;
    PyObject *capsule = new_capsule(sizeof(struct memory), MEMORY, free_memory);
    if (!capsule)
        return NULL;
    struct memory *memory = PyCapsule_GetPointer(capsule, MEMORY);
    memory->gpu = gpu;
    if (use_gpu(gpu, &memory->address, NULL, size))
        return Py_BuildValue("NN", capsule, PyLong_FromVoidPtr(memory->address));
    Py_DECREF(capsule);
    return NULL;
}

FUNCTION(upload)
{
    int gpu;
    void *address;
    Py_ssize_t size, data_size;
    const char *data = NULL;
    if (!PyArg_ParseTuple(args, "iO&n|y#", &gpu, to_address, &address, &size, &data, &data_size))
        return NULL;
    return use_gpu(gpu, &address, data, size) ? Py_BuildValue("") : NULL;
}

/* ---- Giving a tensor ---- */

struct exported_tensor {
    struct tensor tensor;
    int64_t shape[MAX_DIMENSIONS], strides[MAX_DIMENSIONS];
};

/* A framework calls this on any thread, and perhaps after Python has ended. */
static void delete_tensor(struct tensor *tensor)
{
    if (Py_IsInitialized()) {
        PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF((PyObject *)tensor->owner);
        PyGILState_Release(state);
    }
    free(tensor);
}

static void delete_untaken_tensor(PyObject *capsule)
{
    if (PyCapsule_IsValid(capsule, TENSOR))
        delete_tensor(PyCapsule_GetPointer(capsule, TENSOR));
}

FUNCTION(export_tensor)
{
    struct exported_tensor made = {
        .tensor = {.device_type = DL_CUDA, .lanes = 1, .deleter = delete_tensor}};
    struct tensor *tensor = &made.tensor;
    PyObject *shape;
    if (!PyArg_ParseTuple(args, "OiO&bbO!", &tensor->owner, &tensor->device, to_address,
                          &tensor->data, &tensor->code, &tensor->bits, &PyTuple_Type, &shape) ||
        !PyArg_ParseTuple(shape, "L|LL", &made.shape[0], &made.shape[1], &made.shape[2]))
        return NULL;
    tensor->dimensions = (int32_t)PyTuple_Size(shape);
    for (int64_t i = tensor->dimensions, stride = 1; i-- > 0; stride *= made.shape[i])
        made.strides[i] = stride;

    PyObject *capsule = new_capsule(sizeof made, TENSOR, delete_untaken_tensor);
    if (!capsule)
        return NULL;
    struct exported_tensor *kept = PyCapsule_GetPointer(capsule, TENSOR);
    tensor->shape = kept->shape;
    tensor->strides = kept->strides;
    Py_INCREF((PyObject *)tensor->owner);
    *kept = made;
    return capsule;
}

/* ---- Looking at one ---- */

/*
 * Each value is multiplied by `scale`. CuPy divides a negative stride as if it had no sign, which
 * the wrapping of this product undoes.
 */
static PyObject *to_tuple(const int64_t *values, int32_t count, uint64_t scale)
{
    PyObject *tuple = PyTuple_New(values ? count : 0);
    for (int32_t i = 0; tuple && values && i < count; i++) {
        PyObject *value = PyLong_FromLongLong((int64_t)((uint64_t)values[i] * scale));
        if (!value || PyTuple_SetItem(tuple, i, value) < 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

FUNCTION(describe_tensor)
{
    PyObject *capsule;
    if (!PyArg_ParseTuple(args, "O", &capsule))
        return NULL;
    const struct tensor *tensor = PyCapsule_GetPointer(capsule, TENSOR);
    if (!tensor)
        return NULL;
    return Py_BuildValue("iK(iii)NN", tensor->device, (uintptr_t)tensor->data + tensor->byte_offset,
                         tensor->code, tensor->bits, tensor->lanes,
                         to_tuple(tensor->shape, tensor->dimensions, 1),
                         to_tuple(tensor->strides, tensor->dimensions, tensor->bits / 8U));
}

PyMethodDef gpu_functions[] = {
    ENTRY(allocate), ENTRY(upload), ENTRY(export_tensor), ENTRY(describe_tensor), {0},
};
