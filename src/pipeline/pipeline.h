/*
 * The pipeline turns the PCM of any number of streams into verified frames. Its threads hash,
 * search, pack and verify. Each stream's own caller does the reading and the writing.
 */
#ifndef CUFLAC_PIPELINE_PIPELINE_H
#define CUFLAC_PIPELINE_PIPELINE_H

#include "base/error.h"
#include "codec/plan/params.h"

struct pipeline_options {
    uint32_t threads;
    int32_t backend; /* a CUFLAC_BACKEND_ value */
    int32_t device;
    struct warner warner;          /* called from any thread, when the GPU is given up */
    const struct gpu_backend *gpu; /* null for the one that was built in */
};

struct pipeline;

/* Threads start with the first work. With CUFLAC_BACKEND_CUDA, the GPU starts to open now. */
cuflac_status cf_pipeline_new(const struct pipeline_options *options, struct pipeline **made,
                              struct error *error);

/* Waits for a GPU that is starting. Fails if the GPU is required and cannot be used. */
cuflac_status cf_pipeline_await_gpu(struct pipeline *pipeline, struct error *error);

/* After its last stream is freed. */
void cf_pipeline_free(struct pipeline *pipeline);

/* Announces PCM that is to come, so that the GPU can start early. From any thread. */
void cf_pipeline_expect(struct pipeline *pipeline, const struct search_params *params,
                        uint64_t bytes);

struct frame_size {
    uint32_t bytes, samples;
};

/* Consecutive frames of a stream, back to back in memory. */
struct frame_run {
    const uint8_t *data;
    size_t size;
    const struct frame_size *frames;
    uint32_t count;
    bool from_gpu;
};

struct stream_options {
    struct search_params params;
    uint64_t expected_samples; /* a guess, or 0 */
    bool verify, md5;
    bool live; /* each block is encoded on the caller's thread as soon as it is complete */

    /* Gets the frames in order, on the thread that calls the functions below. */
    cuflac_status (*deliver)(void *user, const struct frame_run *run, struct error *error);
    void *user;
};

/* One thread at a time uses a stream. After a failure, the only call left is to stop it. */
struct stream;

cuflac_status cf_stream_new(struct pipeline *pipeline, struct stream **made, struct error *error);
void cf_stream_free(struct stream *stream);

/* A live stream allocates nothing after this. Forgets any earlier cancellation. */
cuflac_status cf_stream_start(struct stream *stream, const struct stream_options *options,
                              struct error *error);

/* Gives room for at least one sample in the form of base/pcm.h. May wait, and may deliver. */
cuflac_status cf_stream_buffer(struct stream *stream, uint8_t **pcm, size_t *samples,
                               struct error *error);

/* Takes the samples that were put in the buffer. May deliver. */
cuflac_status cf_stream_commit(struct stream *stream, size_t samples, struct error *error);

/*
 * Delivers every whole block. With variable blocks it also delivers a rest of 16 samples or more.
 */
cuflac_status cf_stream_flush(struct stream *stream, struct error *error);

/* Delivers all that is left. The MD5 is zero if none was asked for. */
cuflac_status cf_stream_finish(struct stream *stream, uint8_t md5[16], struct error *error);

/* Drops whatever was not delivered, and leaves the stream ready to start again. */
void cf_stream_stop(struct stream *stream);

/* The most samples that a started stream holds when a commit returns. */
uint64_t cf_stream_latency(const struct stream *stream);

/* From any thread, or a signal handler: the running call and later ones soon fail as cancelled. */
void cf_stream_cancel(struct stream *stream);

#endif
