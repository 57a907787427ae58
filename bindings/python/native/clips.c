/*
 * Runs a series of clips that a Python iterator describes. The library makes every callback on this
 * thread, which holds the GIL from one to the next and lets go of it whenever the library waits.
 */
#include "native.h"

#include <stdlib.h>

/* The package asks for each GPU array on the first. What it decodes into is new, and in no use. */
#define LEGACY_STREAM ((void *)1)
#define IDLE_STREAM ((void *)2) /* cudaStreamPerThread */

struct series {
    struct handle *handle;
    PyObject *clips, *on_done, *on_room;
};

/* What a clip points to, from when it is taken until it is done. */
struct job {
    PyObject *description, *key; /* the key is borrowed from the description */
    PyObject *room;
    int64_t strides[2];
    const char **tags;
};

static void free_job(struct job *job)
{
    Py_XDECREF(job->description);
    Py_XDECREF(job->room);
    free((void *)job->tags);
    free(job);
}

/* A converter for "O&", from a NumPy array or a tuple that describes a GPU's memory. */
static int to_samples(PyObject *memory, void *user)
{
    cuflac_clip *clip = user;
    struct job *job = clip->user;
    Py_ssize_t size;
    if (PyTuple_Check(memory)) {
        PyObject *owner;
        if (!PyArg_ParseTuple(memory, "OO&n|LL", &owner, to_address, &clip->pcm, &size,
                              &job->strides[0], &job->strides[1]))
            return 0;
        clip->strides = PyTuple_Size(memory) > 3 ? job->strides : NULL;
        clip->on_gpu = 1;
    } else if (!PyArg_Parse(memory, "y#", &clip->pcm, &size)) {
        return 0;
    }
    clip->capacity = (size_t)size;
    return 1;
}

/* ---- Encoding ---- */

static bool describe_encoding(struct job *job, cuflac_clip *clip)
{
    PyObject *tags;
    if (!PyArg_ParseTuple(job->description, "OO&iniiiO!", &job->key, to_samples, clip, &clip->type,
                          &clip->samples, &clip->channels, &clip->bits_per_sample,
                          &clip->sample_rate, &PyTuple_Type, &tags))
        return false;
    clip->capacity = 0;
    clip->cuda_stream = LEGACY_STREAM;
    Py_ssize_t count = PyTuple_Size(tags);
    if (count == 0)
        return true;
    clip->tags = job->tags = (const char **)calloc((size_t)count + 1, sizeof *job->tags);
    if (!job->tags)
        return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < count && !PyErr_Occurred(); i++)
        job->tags[i] = PyBytes_AsString(PyTuple_GetItem(tags, i));
    return !PyErr_Occurred();
}

/* The library's threads fill the bytes before any Python code sees them. */
static void make_room_for_stream(struct job *job, cuflac_clip *clip)
{
    job->room = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)clip->flac_size);
    if (!job->room)
        return;
    clip->flac = PyBytes_AsString(job->room);
    clip->capacity = clip->flac_size;
}

/* ---- Decoding ---- */

static bool take_room(PyObject *room, cuflac_clip *clip)
{
    return room == Py_None ||
           PyArg_ParseTuple(room, "O&in", to_samples, clip, &clip->type, &clip->plane_size);
}

static bool describe_decoding(struct job *job, cuflac_clip *clip)
{
    PyObject *room;
    const char *path;
    int mono;
    clip->type = CUFLAC_F64; /* until it has room: this holds any depth, mixed or not */
    if (!PyArg_ParseTuple(job->description, "Oy#yLKppO", &job->key, &clip->flac, &clip->flac_size,
                          &path, &clip->start, &clip->length, &mono, &clip->on_gpu, &room))
        return false;
    clip->mono = mono;
    clip->path = *path ? path : NULL;
    clip->cuda_stream = IDLE_STREAM;
    return take_room(room, clip);
}

static PyObject *describe_format(const cuflac_clip *clip)
{
    return Py_BuildValue("niii", clip->samples, clip->channels, clip->bits_per_sample,
                         clip->sample_rate);
}

static void make_room_for_samples(const struct series *series, struct job *job, cuflac_clip *clip)
{
    job->room = PyObject_CallFunction(series->on_room, "ON", job->key, describe_format(clip));
    if (job->room && !take_room(job->room, clip))
        clip->capacity = 0;
}

/* ---- The events ---- */

static bool take_next(const struct series *series, cuflac_clip *clip)
{
    struct job *job = clip->user = calloc(1, sizeof *job);
    if (!job)
        return PyErr_NoMemory();
    job->description = PyIter_Next(series->clips);
    bool is_taken = job->description && (series->handle->encoder ? describe_encoding(job, clip)
                                                                 : describe_decoding(job, clip));
    if (!is_taken)
        free_job(job);
    return is_taken;
}

static void report(const struct series *series, const struct job *job, const cuflac_clip *clip)
{
    PyObject *result = series->handle->encoder ? Py_BuildValue("O", job->room ? job->room : Py_None)
                                               : describe_format(clip);
    PyObject *cause =
        clip->status ? describe_failure(clip->message, clip->cause) : PyUnicode_FromString("");
    if (result && cause)
        Py_XDECREF(
            PyObject_CallFunction(series->on_done, "OOiO", job->key, result, clip->status, cause));
    Py_XDECREF(result);
    Py_XDECREF(cause);
}

/* Once Python has raised an exception, the series is cancelled and its clips are only let go of. */
static int32_t serve(void *user, int32_t event, cuflac_clip *clip)
{
    const struct series *series = user;
    struct handle *handle = series->handle;
    take_gil(handle);
    bool has_ended = false;
    if (PyErr_Occurred())
        has_ended = true;
    else if (event == CUFLAC_CLIP_NEXT)
        has_ended = !take_next(series, clip);
    else if (event == CUFLAC_CLIP_ROOM && handle->encoder)
        make_room_for_stream(clip->user, clip);
    else if (event == CUFLAC_CLIP_ROOM)
        make_room_for_samples(series, clip->user, clip);
    else if (event == CUFLAC_CLIP_DONE)
        report(series, clip->user, clip);
    else
        PyErr_CheckSignals();

    if (event == CUFLAC_CLIP_DONE)
        free_job(clip->user);
    if (PyErr_Occurred()) {
        cuflac_encoder_cancel(handle->encoder);
        cuflac_decoder_cancel(handle->decoder);
    }
    if (event == CUFLAC_CLIP_WAIT)
        release_gil(handle);
    return has_ended;
}

FUNCTION(run_clips)
{
    struct series series = {.on_room = Py_None};
    PyObject *clips;
    if (!PyArg_ParseTuple(args, "O&OO|O", to_handle, &series.handle, &clips, &series.on_done,
                          &series.on_room))
        return NULL;
    series.clips = PyObject_GetIter(clips);
    if (!series.clips)
        return NULL;
    struct handle *handle = series.handle;
    cuflac_status status =
        handle->encoder
            ? cuflac_encode_series(handle->encoder, serve, &series, sizeof(cuflac_clip))
            : cuflac_decode_series(handle->decoder, serve, &series, sizeof(cuflac_clip));
    PyObject *result = none_after(handle, status);
    Py_DECREF(series.clips);
    return result;
}

PyMethodDef clip_functions[] = {ENTRY(run_clips), {0}};
