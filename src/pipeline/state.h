/*
 * The state that the pipeline's threads share. One mutex guards all of it, and is never held while
 * a span is worked on. The functions here expect it to be held, unless they say otherwise.
 */
#ifndef CUFLAC_PIPELINE_STATE_H
#define CUFLAC_PIPELINE_STATE_H

#include "codec/frame/md5.h"
#include "os/thread.h"
#include "pipeline/arena.h"
#include "pipeline/coder.h"
#include "pipeline/gpu.h"

enum gpu_state {
    GPU_UNTRIED,
    GPU_STARTING,
    GPU_READY,
    GPU_GONE
};

struct gpu_lane {
    struct pipeline *pipeline;
    uint32_t number;
    struct thread thread;
};

struct pipeline {
    struct pipeline_options options;
    const struct dsp *dsp;
    struct mutex mutex;
    bool closing;

    struct arena pcm_arena, span_arena;
    uint32_t streams; /* that are running, and not live */

    struct span_queue to_search;
    struct span_queue to_pack; /* searched by the GPU */
    struct stream *first_to_hash, *last_to_hash;
    uint32_t to_hash, hashers;

    enum gpu_state gpu_state;
    struct gpu *gpu;
    struct error gpu_error; /* why it is gone */
    struct condition gpu_work_ready;
    struct gpu_lane lanes[GPU_LANES];
    uint32_t lane_count;
    double announced_work, seen_work; /* seconds that the search would take on one core */

    struct condition work_ready;
    uint32_t worker_count;
    struct thread workers[];
};

struct stream {
    struct pipeline *pipeline;
    struct stream_options options;
    atomic_bool abandon;
    bool running;

    /* Only the stream's caller uses these. */
    struct span *filling;
    uint64_t submitted_samples, delivered_frames;
    struct coder coder; /* for when it does the work itself */

    /* Submitted spans, in order: each is freed once it is both hashed and delivered. */
    struct span *oldest, *newest;
    struct span *undelivered, *unhashed;
    uint32_t span_count;
    uint32_t tasks;           /* queued or running, for those spans */
    struct condition changed; /* signalled when its caller may be able to go on */

    struct md5 md5; /* belongs to the thread that hashes `unhashed` */
    struct stream *next_to_hash;
};

/* With one thread there are no workers: a stream's caller does tasks instead of waiting. */
static inline bool callers_work(const struct pipeline *pipeline)
{
    return pipeline->options.threads == 1;
}

static inline bool may_use_gpu(const struct pipeline *pipeline)
{
    return pipeline->options.gpu && pipeline->options.backend != CUFLAC_BACKEND_CPU;
}

/* The PCM in flight. A GPU needs large batches, and room for what is read while it starts. */
static inline size_t pcm_budget(const struct pipeline *pipeline, bool with_gpu)
{
    size_t for_threads = (size_t)pipeline->options.threads * (4 << 20);
    return with_gpu || for_threads > ARENA_BYTES ? ARENA_BYTES : for_threads;
}

/* ---- workers.c ---- */

/* Queues a new span's tasks. It is queued also when this fails for want of a thread. */
cuflac_status cf_work_submit(struct pipeline *pipeline, struct span *span, struct error *error);

/* Does one task, without the lock meanwhile. False if there is none. */
bool cf_work_one(struct pipeline *pipeline, struct coder *coder);

/* Takes a stream's tasks out of the queues. */
void cf_work_drop(struct pipeline *pipeline, struct stream *stream);

/* Ends a span's search and packing. */
void cf_work_done(struct span *span, cuflac_status status);

/* ---- gpu_lanes.c ---- */

/* Opens the GPU on a thread of its own. */
void cf_gpu_start(struct pipeline *pipeline);

/* Counts coming work, and starts the GPU once there is enough to repay that. */
void cf_gpu_consider(struct pipeline *pipeline, double *work, const struct search_params *params,
                     uint64_t samples);

/* Whether the CPU should take the first span that waits for a search. */
bool cf_cpu_should_search(const struct pipeline *pipeline);

/* Stops using the GPU. Lets go of the lock to warn, the first time. */
void cf_gpu_give_up(struct pipeline *pipeline, const struct error *reason);

/*
 * Hands back a span that the GPU did not plan: to the CPU, or as a failure if that is not allowed.
 */
void cf_gpu_return_span(struct pipeline *pipeline, struct span *span);

#endif
