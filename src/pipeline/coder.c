/* The CPU's stages for one span: search, frame, pack, verify. */
#include "pipeline/coder.h"

#include "codec/frame/pack.h"
#include "codec/plan/rice.h"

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

cuflac_status cf_coder_pack(struct coder *coder, const struct search_params *params,
                            struct span *span)
{
    if (!coder->framer || !cf_framer_suits(coder->framer, params)) {
        cf_framer_free(coder->framer);
        coder->framer = cf_framer_new(coder->dsp, params);
        if (!coder->framer)
            return CUFLAC_ERROR_MEMORY;
    }
    const struct search_job *job = &span->job;
    if (!cf_frames_are_sound(params, job))
        return CUFLAC_ERROR_DEVICE;

    span->size = 0;
    for (uint32_t i = 0, start = 0; i < job->frame_count; start += job->frames[i++].samples) {
        const FLAC__Frame *frame =
            cf_frame_build(coder->framer, params, span->pcm + start * pcm_stride(&params->format),
                           span->first_sample + start, &job->frames[i],
                           &job->subframes[i * params->format.channels]);
        if (!frame)
            return CUFLAC_ERROR_DEVICE;
        size_t size = cf_pack_frame(coder->dsp, frame, span->data + span->size);
        span->sizes[i] = (struct frame_size){(uint32_t)size, job->frames[i].samples};
        span->size += size;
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

static cuflac_status follow_plans(struct coder *coder, const struct stream_options *options,
                                  struct span *span)
{
    TRY(cf_coder_pack(coder, &options->params, span));
    return options->verify ? cf_coder_verify(coder, &options->params, span) : CUFLAC_OK;
}

cuflac_status cf_coder_run(struct coder *coder, const struct stream_options *options,
                           struct span *span, const atomic_bool *abandon)
{
    if (!span->from_gpu)
        TRY(cf_coder_search(coder, &options->params, span, abandon));
    return follow_plans(coder, options, span);
}

/* libFLAC's decoder allocates as frames grow, so it is shown the largest block and partitioning. */
cuflac_status cf_coder_warm_up(struct coder *coder, const struct stream_options *options,
                               struct span *span)
{
    const struct search_params *params = &options->params;
    TRY(prepare_search(coder, params));

    uint32_t samples = params->max_block;
    uint32_t order = make_rice_shape(samples, 0, params->format.depth, &params->final).max_order;
    memset(span->pcm, 0, samples * pcm_stride(&params->format));
    span->job.samples = samples;
    span->job.frame_count = 1;
    span->job.frames[0] = (struct frame_plan){samples, CHANNELS_INDEPENDENT};
    for (uint32_t i = 0; i < params->format.channels; i++)
        span->job.subframes[i] = (struct subframe_plan){.bits = samples + (4U << order),
                                                        .type = SUBFRAME_FIXED,
                                                        .partition_order = (uint8_t)order};
    cuflac_status status = follow_plans(coder, options, span);
    span->job.samples = 0;
    return status;
}
