/* What a pipeline and its streams are started with. */
#ifndef CUFLAC_PIPELINE_OPTIONS_H
#define CUFLAC_PIPELINE_OPTIONS_H

#include "codec/loudness/meter.h"
#include "pipeline/backend.h"

#include <stdatomic.h>

struct pipeline_options {
    uint32_t threads;
    int32_t backend; /* a CUFLAC_BACKEND_ value */
    int32_t device;
    struct warner warner; /* called from any thread, when a device fails */

    /* The back end beside the CPU. If it is null, that is the GPU's that was built in. */
    const struct backend *device_backend;
};

struct encoding_options {
    struct span_shape shape;
    uint64_t samples;          /* the exact length, or 0. The last span is then sent at once. */
    uint64_t expected_samples; /* the length, a guess at it, or 0 */
    bool md5;
    bool live;       /* each block is encoded on the caller's thread as soon as it is complete */
    bool is_awaited; /* the caller has no other work, so it may encode a brief stream itself */
    uint32_t most_spans; /* with the one that is filled, or 0 for as many as there is memory for */
    struct gpu_pcm gpu_pcm;       /* if the samples are there, they are committed with no filling */
    struct loudness *loudness;    /* a new meter that is to get all the audio, or null */
    const atomic_bool *cancelled; /* a flag that ends the stream's waits as well, or null */

    /* Gets the frames in order, on the thread that uses the stream. */
    cuflac_status (*deliver)(void *user, const struct frame_run *run, bool from_device,
                             struct error *error);
    void *user;
};

struct decoding_options {
    struct stream_layout layout;
    uint64_t samples; /* no frame is taken that goes beyond these; 0 if they are unknown */
    bool md5;
    bool by_libflac;        /* the PCM must be libFLAC's own reading of the frames */
    uint32_t most_spans;    /* that are read ahead, or 0 for as many as there is memory for */
    struct gpu_pcm gpu_pcm; /* if it has room for `samples`, they go there and are only counted */

    /* A paced stream reads only about as far as it is expected to: see cf_decoding_expect. */
    bool is_paced;
    uint64_t expected_samples; /* at first */
    uint64_t most_ahead;       /* samples beyond those that are expected */

    /* Gives up to `size` more bytes, from the first frame on. 0 at their end, or on a failure. */
    size_t (*read)(void *user, uint8_t *to, size_t size);
    void *user;
};

#endif
