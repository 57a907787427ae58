/* One stream at a time: a decoder that reads one, and an encoder that writes one to a file. */
#include "native.h"

#include <stdlib.h>
#include <string.h>

enum {
    OUTPUT_BYTES = 1 << 20
};

/* ---- Reading ---- */

static int32_t read_file(void *user, uint8_t *data, size_t size, size_t *count)
{
    struct handle *handle = user;
    take_gil(handle);
    PyObject *piece = PyErr_Occurred() ? NULL
                                       : PyObject_CallMethod(handle->stream, "read_at", "Kn",
                                                             handle->offset, (Py_ssize_t)size);
    char *bytes;
    Py_ssize_t length;
    bool is_read =
        piece && PyBytes_AsStringAndSize(piece, &bytes, &length) == 0 && (size_t)length <= size;
    if (is_read) {
        memcpy(data, bytes, *count = (size_t)length);
        handle->offset += *count;
    }
    Py_XDECREF(piece);
    release_gil(handle);
    return !is_read;
}

static int32_t note_offset(void *user, uint64_t offset)
{
    struct handle *handle = user;
    handle->offset = offset;
    return 0;
}

FUNCTION(open_path)
{
    struct handle *handle;
    const char *path;
    if (!PyArg_ParseTuple(args, "O&y", to_handle, &handle, &path))
        return NULL;
    release_gil(handle);
    return none_after(handle, cuflac_decoder_open_file(handle->decoder, path));
}

FUNCTION(open_memory)
{
    struct handle *handle;
    const char *data;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(args, "O&y#", to_handle, &handle, &data, &size))
        return NULL;
    Py_INCREF(handle->stream = PyTuple_GetItem(args, 1));
    return none_after(handle, cuflac_decoder_open_memory(handle->decoder, data, (size_t)size));
}

FUNCTION(open_file)
{
    struct handle *handle;
    PyObject *file;
    long long size;
    if (!PyArg_ParseTuple(args, "O&OL", to_handle, &handle, &file, &size))
        return NULL;
    Py_INCREF(handle->stream = file);
    release_gil(handle);
    return none_after(handle,
                      cuflac_decoder_open(handle->decoder, read_file, size < 0 ? NULL : note_offset,
                                          (uint64_t)size, handle));
}

static long long figure(const struct handle *handle, int32_t setting)
{
    int64_t value = 0;
    cuflac_decoder_get(handle->decoder, setting, &value);
    return value;
}

FUNCTION(get_format)
{
    struct handle *handle;
    if (!PyArg_ParseTuple(args, "O&", to_handle, &handle))
        return NULL;
    return Py_BuildValue(
        "LLLLz", figure(handle, CUFLAC_DECODER_SAMPLE_RATE),
        figure(handle, CUFLAC_DECODER_CHANNELS), figure(handle, CUFLAC_DECODER_BITS_PER_SAMPLE),
        figure(handle, CUFLAC_DECODER_TOTAL_SAMPLES), cuflac_decoder_md5(handle->decoder));
}

FUNCTION(get_tag)
{
    struct handle *handle;
    Py_ssize_t index;
    if (!PyArg_ParseTuple(args, "O&n", to_handle, &handle, &index))
        return NULL;
    return Py_BuildValue("y", cuflac_decoder_tag(handle->decoder, (size_t)index));
}

FUNCTION(get_position)
{
    struct handle *handle;
    if (!PyArg_ParseTuple(args, "O&", to_handle, &handle))
        return NULL;
    return PyLong_FromLongLong(figure(handle, CUFLAC_DECODER_POSITION));
}

FUNCTION(seek)
{
    struct handle *handle;
    unsigned long long sample;
    if (!PyArg_ParseTuple(args, "O&K", to_handle, &handle, &sample))
        return NULL;
    release_gil(handle);
    cuflac_status status = cuflac_decoder_seek(handle->decoder, sample);
    /* A stream of unknown length has ended before the sample. As in a slice, that is no error. */
    if (status == CUFLAC_ERROR_INPUT &&
        cuflac_decoder_cause(handle->decoder) == CUFLAC_CAUSE_OTHER &&
        figure(handle, CUFLAC_DECODER_TOTAL_SAMPLES) == 0)
        status =
            cuflac_decoder_seek(handle->decoder, (uint64_t)figure(handle, CUFLAC_DECODER_POSITION));
    return none_after(handle, status);
}

FUNCTION(read_samples)
{
    struct handle *handle;
    char *pcm;
    Py_ssize_t size;
    int type;
    if (!PyArg_ParseTuple(args, "O&y#i", to_handle, &handle, &pcm, &size, &type))
        return NULL;
    size_t capacity = (size_t)(size / (type % 16) / figure(handle, CUFLAC_DECODER_CHANNELS)), count;
    release_gil(handle);
    cuflac_status status = cuflac_decoder_read(handle->decoder, pcm, type, capacity, &count);
    return end_call(handle, status) ? PyLong_FromSize_t(count) : NULL;
}

/* ---- Writing ---- */

/* Has the file take what was collected. False if Python has raised an exception. */
static bool write_output(struct handle *handle)
{
    take_gil(handle);
    if (!PyErr_Occurred() && handle->output_size > 0)
        Py_XDECREF(PyObject_CallMethod(handle->stream, "write", "y#", handle->output,
                                       (Py_ssize_t)handle->output_size));
    handle->output_size = 0;
    return !PyErr_Occurred();
}

/* Ends a callback that has taken the GIL, and gives its result. */
static int32_t leave_python(struct handle *handle)
{
    bool has_raised = PyErr_Occurred();
    release_gil(handle);
    return has_raised;
}

static int32_t collect_output(void *user, const uint8_t *data, size_t size, int32_t Py_UNUSED(kind),
                              uint32_t Py_UNUSED(samples))
{
    struct handle *handle = user;
    for (size_t count; size > 0; data += count, size -= count) {
        count = Py_MIN(size, OUTPUT_BYTES - handle->output_size);
        memcpy(handle->output + handle->output_size, data, count);
        handle->output_size += count;
        if (handle->output_size < OUTPUT_BYTES)
            break;
        write_output(handle);
        if (leave_python(handle))
            return 1;
    }
    return 0;
}

static int32_t seek_output(void *user, uint64_t offset)
{
    struct handle *handle = user;
    if (write_output(handle))
        Py_XDECREF(PyObject_CallMethod(handle->stream, "move_to", "K", offset));
    return leave_python(handle);
}

static PyObject *none_after_writing(struct handle *handle, cuflac_status status)
{
    write_output(handle);
    return none_after(handle, status);
}

FUNCTION(start)
{
    struct handle *handle;
    PyObject *file;
    int seeks;
    if (!PyArg_ParseTuple(args, "O&Op", to_handle, &handle, &file, &seeks))
        return NULL;
    handle->output = malloc(OUTPUT_BYTES);
    if (!handle->output)
        return PyErr_NoMemory();
    Py_INCREF(handle->stream = file);
    release_gil(handle);
    return none_after_writing(handle,
                              cuflac_encoder_start(handle->encoder, collect_output,
                                                   seeks ? seek_output : NULL, NULL, handle));
}

FUNCTION(push)
{
    struct handle *handle;
    const char *pcm;
    Py_ssize_t size, samples;
    int type;
    if (!PyArg_ParseTuple(args, "O&y#in", to_handle, &handle, &pcm, &size, &type, &samples))
        return NULL;
    release_gil(handle);
    return none_after_writing(handle,
                              cuflac_encoder_push(handle->encoder, pcm, type, (size_t)samples));
}

FUNCTION(flush)
{
    struct handle *handle;
    int finishes;
    if (!PyArg_ParseTuple(args, "O&p", to_handle, &handle, &finishes))
        return NULL;
    release_gil(handle);
    return none_after_writing(
        handle, (finishes ? cuflac_encoder_finish : cuflac_encoder_flush)(handle->encoder));
}

PyMethodDef stream_functions[] = {
    ENTRY(open_path), ENTRY(open_memory),  ENTRY(open_file), ENTRY(get_format),
    ENTRY(get_tag),   ENTRY(get_position), ENTRY(seek),      ENTRY(read_samples),
    ENTRY(start),     ENTRY(push),         ENTRY(flush),     {0},
};
