/* The CPU's stages for one span: search, review, frame, pack, verify. */
#include "pipeline/coder.h"

#include "plan/rice.h"
#include "stream/pack.h"

void cf_coder_release(struct coder *coder)
{
    cf_cpu_search_free(coder->search);
    cf_framer_free(coder->framer);
    cf_verifier_free(coder->verifier);
    *coder = (struct coder){.dsp = coder->dsp};
}

static cuflac_status prepare_search(struct coder *coder, const struct search_params *params)
{
    if (!coder->search || !cf_cpu_search_suits(coder->search, params)) {
        cf_cpu_search_free(coder->search);
        coder->search = cf_cpu_search_new(coder->dsp, params);
    }
    return coder->search ? CUFLAC_OK : CUFLAC_ERROR_MEMORY;
}

cuflac_status cf_coder_search(struct coder *coder, const struct search_params *params,
                              struct span *span, const atomic_bool *abandon)
{
    TRY(prepare_search(coder, params));
    return cf_cpu_search(coder->search, params, &span->job, abandon) ? CUFLAC_OK
                                                                     : CUFLAC_ERROR_CANCELLED;
}

static cuflac_status prepare_framer(struct coder *coder, const struct search_params *params)
{
    if (!coder->framer || !cf_framer_suits(coder->framer, params)) {
        cf_framer_free(coder->framer);
        coder->framer = cf_framer_new(coder->dsp, params);
    }
    return coder->framer ? CUFLAC_OK : CUFLAC_ERROR_MEMORY;
}

static void append_frame(const struct coder *coder, const FLAC__Frame *frame, struct span *span,
                         uint32_t index)
{
    size_t size = cf_pack_frame(coder->dsp, frame, span->data + span->size);
    span->sizes[index] = (struct frame_size){(uint32_t)size, frame->header.blocksize};
    span->size += size;
}

cuflac_status cf_coder_pack(struct coder *coder, const struct search_params *params,
                            struct span *span, const atomic_bool *abandon)
{
    TRY(prepare_search(coder, params));
    TRY(prepare_framer(coder, params));
    struct search_job *job = &span->job;
    if (!cf_frames_are_sound(params, job))
        return CUFLAC_ERROR_DEVICE;

    span->size = 0;
    for (uint32_t i = 0, start = 0; i < job->frame_count; start += job->frames[i++].samples) {
        if (atomic_load(abandon))
            return CUFLAC_ERROR_CANCELLED;
        const uint8_t *pcm = span->pcm + start * pcm_stride(&params->format);
        uint64_t first = span->first_sample + start;
        struct frame_plan *plan = &job->frames[i];
        struct subframe_plan *subframes = &job->subframes[i * params->format.channels];

        /* Building checks the plans, so the review never follows a faulty one, or hides it. */
        const FLAC__Frame *frame =
            cf_frame_build(coder->framer, params, pcm, first, plan, subframes);
        if (frame && cf_cpu_review(coder->search, params, pcm, plan, subframes))
            frame = cf_frame_build(coder->framer, params, pcm, first, plan, subframes);
        if (!frame)
            return CUFLAC_ERROR_DEVICE;
        append_frame(coder, frame, span, i);
    }
    return CUFLAC_OK;
}

cuflac_status cf_coder_verify(struct coder *coder, const struct search_params *params,
                              struct span *span)
{
    if (!coder->verifier)
        coder->verifier = cf_verifier_new();
    if (!coder->verifier)
        return CUFLAC_ERROR_MEMORY;

    struct verify_job job = {params,    span->data,        span->size,
                             span->pcm, span->job.samples, span->first_sample};
    cuflac_status status = cf_verify(coder->verifier, &job, &span->mismatch);
    if (status != CUFLAC_OK) {
        cf_verifier_free(coder->verifier);
        coder->verifier = NULL;
    }
    return status;
}

cuflac_status cf_coder_run(struct coder *coder, const struct stream_options *options,
                           struct span *span, const atomic_bool *abandon)
{
    if (!span->from_gpu)
        TRY(cf_coder_search(coder, &options->params, span, abandon));
    TRY(cf_coder_pack(coder, &options->params, span, abandon));
    return options->verify ? cf_coder_verify(coder, &options->params, span) : CUFLAC_OK;
}

/* libFLAC's decoder allocates as frames grow, so it is shown the largest block and partitioning. */
cuflac_status cf_coder_warm_up(struct coder *coder, const struct stream_options *options,
                               struct span *span)
{
    const struct search_params *params = &options->params;
    TRY(prepare_search(coder, params));
    TRY(prepare_framer(coder, params));
    if (!options->verify)
        return CUFLAC_OK;

    uint32_t samples = params->max_block;
    uint32_t order = make_rice_shape(samples, 0, params->format.depth, &params->final).max_order;
    struct frame_plan plan = {samples, CHANNELS_INDEPENDENT};
    memset(span->pcm, 0, samples * pcm_stride(&params->format));
    for (uint32_t i = 0; i < params->format.channels; i++)
        span->job.subframes[i] = (struct subframe_plan){.bits = samples + (4U << order),
                                                        .type = SUBFRAME_FIXED,
                                                        .partition_order = (uint8_t)order};
    const FLAC__Frame *frame = cf_frame_build(coder->framer, params, span->pcm, span->first_sample,
                                              &plan, span->job.subframes);
    if (!frame)
        return CUFLAC_ERROR_DEVICE;
    span->size = 0;
    append_frame(coder, frame, span, 0);
    span->job.samples = samples;
    cuflac_status status = cf_coder_verify(coder, params, span);
    span->job.samples = 0;
    return status;
}
