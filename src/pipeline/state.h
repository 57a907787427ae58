/*
 * The state that the pipeline's threads share. One mutex guards all of it, and is never held while
 * a span is worked on. A function that is given this state expects the mutex to be held, unless it
 * says otherwise.
 */
#ifndef CUFLAC_PIPELINE_STATE_H
#define CUFLAC_PIPELINE_STATE_H

#include "codec/frame/md5.h"
#include "os/thread.h"
#include "pipeline/arena.h"
#include "pipeline/cpu_backend.h"
#include "pipeline/errand.h"
#include "pipeline/options.h"
#include "pipeline/queue.h"

/* What a span can wait for. Each has a queue of its own, and a back end has a speed for each. */
enum activity {
    ENCODING,
    DECODING,
    VERIFYING, /* by libFLAC, as a span's last stage */
    ACTIVITIES
};

/* The activity that these stages start with. */
static inline enum activity activity_of(uint32_t stages)
{
    return stages & STAGE_DECODE ? DECODING : stages & STAGE_SEARCH ? ENCODING : VERIFYING;
}

/* How fast one of a back end's threads was measured to be. */
struct pace {
    double speed;   /* work a second */
    double latency; /* the shortest run, in seconds */
    double expiry;  /* the time at which a device's figures are forgotten */
};

enum processor_state {
    GONE, /* or there never was one */
    UNTRIED,
    STARTING,
    READY
};

struct device_thread {
    struct pipeline *pipeline;
    uint32_t number;
    struct thread thread;
};

/* A back end in use. */
struct processor {
    const struct backend *backend;
    enum processor_state state;
    uint32_t threads, busy_threads;
    struct pace paces[ACTIVITIES];
    struct condition has_work;

    /* The rest is only for a device. */
    void *opened;
    double start_time, ready_time;
    struct device_thread feeders[MAX_DEVICE_THREADS];
    uint32_t feeder_count;
    uint32_t running[ACTIVITIES]; /* batches */
    double running_work[ACTIVITIES];
    enum activity last_activity;
    bool may_warn; /* there is one warning at most, and none if only decoding misses a device */
};

struct pipeline {
    struct pipeline_options options;
    const struct dsp *dsp;
    struct mutex mutex;
    bool closing;

    struct arena arena;
    uint32_t streams, waiting_callers; /* of the streams that are running, and not inline */

    struct span_queue waiting[ACTIVITIES];
    struct span_queue to_finish; /* back from a device */
    struct stream *first_to_hash, *last_to_hash;
    uint32_t to_hash, hashers;
    struct errand *errands;

    struct processor cpu, device;
    struct error device_error;        /* why the device is gone */
    double announced_work, seen_work; /* while the device is untried */

    uint32_t worker_count;
    struct thread workers[];
};

struct stream {
    struct pipeline *pipeline;
    struct span_shape shape;
    bool running, hashes;
    bool is_inline; /* it is encoded on its caller's thread, since it is live or brief */
    uint64_t expected_samples;
    atomic_bool abandon;

    /* Only the stream's caller uses these. */
    struct span *filling;
    uint64_t submitted_samples;
    struct coder coder; /* for when it does the work itself */
    struct encoding_options encoding;
    uint64_t delivered_frames;
    struct decoding_options decoding;
    bool bytes_ended, frames_ended; /* in decoding: nothing more can be read, or be found in it */
    size_t held_bytes;      /* in decoding: the frames in `filling`, and what follows them */
    uint64_t needed, limit; /* in decoding: samples that are awaited, and to be read ahead */

    /* Submitted spans, in order: each is freed once it is both hashed and delivered. */
    struct span *oldest, *newest;
    struct span *undelivered, *unhashed;
    uint32_t span_count;
    uint32_t tasks;           /* queued or running, for those spans */
    struct condition changed; /* signalled when its caller may be able to go on */

    struct md5 md5;  /* belongs to the thread that hashes `unhashed` */
    bool is_to_hash; /* it is queued for that, or being hashed */
    struct stream *next_to_hash;
};

/* With no workers, as when one thread is asked for, a stream's caller does tasks while it waits. */
static inline bool callers_work(const struct pipeline *pipeline)
{
    return pipeline->worker_count == 0;
}

/* Whether the device is in use, or soon will be. */
static inline bool has_device(const struct pipeline *pipeline)
{
    return pipeline->device.state >= STARTING;
}

/* Whether the device can take spans for a stage now. */
static inline bool device_offers(const struct pipeline *pipeline, uint32_t stage)
{
    return pipeline->device.state == READY && pipeline->device.backend->stages & stage;
}

#define SENSELESS_RESULTS "the GPU gave back results that make no sense"

/*
 * Whether a span must fail if there is no device. Choosing the GPU makes it required for encoding,
 * but decoding may still use the CPU.
 */
static inline bool demands_device(const struct pipeline *pipeline, const struct span_shape *shape)
{
    return is_on_gpu(shape) ||
           (pipeline->options.backend == CUFLAC_BACKEND_CUDA && !is_decoded(shape));
}

/* The memory for spans. A device needs large batches, and room for what is read while it starts. */
static inline size_t span_budget(const struct pipeline *pipeline, bool with_device)
{
    size_t for_threads = (size_t)pipeline->options.threads * (9 << 20);
    return with_device || for_threads > ARENA_BYTES ? ARENA_BYTES : for_threads;
}

#endif
