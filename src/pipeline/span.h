/* A span is a stretch of one stream on its way through the pipeline: PCM, plans and frames. */
#ifndef CUFLAC_PIPELINE_SPAN_H
#define CUFLAC_PIPELINE_SPAN_H

#include "codec/decode/frames.h"
#include "codec/frame/verify.h"
#include "codec/loudness/steps.h"
#include "codec/plan/params.h"
#include "codec/plan/plan.h"

/* What can be done to a span, in this order. */
enum stage {
    STAGE_DECODE = 1 << 0,   /* frames to PCM */
    STAGE_IMPORTED = 1 << 1, /* the host checks what a device took from a caller's array */
    STAGE_SEARCH = 1 << 2,   /* PCM to plans */
    STAGE_PACK = 1 << 3,     /* plans to frames */
    STAGE_VERIFY = 1 << 4,   /* cuflac's decoder reads the frames back */
    STAGE_CHECK = 1 << 5,    /* the host checks the frames or the PCM that came from a device */
    STAGE_LIBFLAC = 1 << 6,  /* libFLAC's decoder reads the frames back */
    STAGE_LOUDNESS = 1 << 7  /* PCM to the loudness of the steps that lie within the span */
};

/*
 * STAGE_LIBFLAC also follows STAGE_DECODE, for frames that were read back from a disk. The span's
 * PCM is then known to be what libFLAC makes of those frames.
 */

/* What all spans of a stream have in common. */
struct span_shape {
    uint32_t stages;
    struct stream_layout layout;
    struct search_params params; /* zero for a stream that is decoded */
    struct weighting weighting;  /* for STAGE_LOUDNESS */

    /* The most that a span holds. */
    uint32_t samples, frames;
    size_t data_bytes;

    /* If the caller's audio is on a GPU, only that device can start on a span or do it again. */
    struct gpu_pcm gpu_pcm;
    bool stays_on_gpu; /* the host needs no copy, so a span's own `pcm` is not used */
};

static inline bool is_on_gpu(const struct span_shape *shape)
{
    return shape->gpu_pcm.address != NULL;
}

static inline bool is_decoded(const struct span_shape *shape)
{
    return shape->stages & STAGE_DECODE;
}

#define NO_STRAY UINT32_MAX

struct span_shape cf_encoding_shape(const struct search_params *params, uint32_t verifying_stage);
struct span_shape cf_decoding_shape(const struct stream_layout *layout);

/* Gives a stream that is shorter than a span no more room than it needs. 0 is any length. */
void cf_shape_fit(struct span_shape *shape, uint64_t samples);

/* Of a span's PCM and its frames: see codec/decode/checksum.h. */
struct checksums {
    uint64_t pcm, data;
};

/* What a device says of frames that it has decoded. */
enum device_verdict {
    VERDICT_UNSOUND,
    VERDICT_SOUND,
    VERDICT_NO_ROOM /* libFLAC needed more memory for a frame than the device had set aside */
};

struct span {
    const struct span_shape *shape;
    uint64_t first_sample; /* by its first frame's header */
    uint64_t position;     /* the samples before it in its stream */
    uint8_t *pcm;
    struct search_job job; /* its counts of samples and frames are the span's */
    struct frame_size *sizes;
    uint8_t *data; /* the frames, with READER_SLACK behind their room */
    size_t size;
    struct piece *pieces; /* of span_steps */

    uint32_t first_stray; /* the first value in a caller's array that is not a valid sample */

    /* The host sums what it gives to a device, and the device sums what it has worked on. */
    struct checksums host_sums, device_sums;
    enum device_verdict device_verdict;

    struct mismatch mismatch; /* if libFLAC finds one */

    /* The rest is the scheduler's. */
    struct stream *stream;
    struct span *next;        /* in its stream */
    struct span *next_queued; /* in the queue that it waits in */
    uint32_t stages_left;
    double work;      /* of the stages that it waits for: see workload.h */
    bool from_device; /* a device has searched or decoded it */
    bool is_disputed; /* the device's libFLAC did not confirm it, so the CPU's must judge */
    bool hashed, coded;
    cuflac_status status; /* once it is coded */
};

/* The memory that a span takes, with all its arrays. */
size_t cf_span_bytes(const struct span_shape *shape);

/* Makes an empty span in that memory. */
struct span *cf_span_place(void *memory, const struct span_shape *shape);

static inline size_t span_pcm_size(const struct span *span)
{
    return span->job.samples * pcm_stride(&span->shape->layout.format);
}

static inline struct steps span_steps(const struct span *span)
{
    return steps_within(&span->shape->weighting, span->first_sample, span->job.samples);
}

static inline struct frame_run span_frames(const struct span *span)
{
    struct frame_run run = {span->data, span->size, span->sizes, span->job.frame_count,
                            span->first_sample};
    return run;
}

#endif
