/* The CPU's stages. */
#include "pipeline/cpu_backend.h"

#include "codec/decode/framing.h"
#include "codec/frame/pack.h"
#include "codec/loudness/weigh.h"
#include "codec/plan/rice.h"

void cf_coder_release(struct coder *coder)
{
    cf_cpu_search_free(coder->search);
    cf_framer_free(coder->framer);
    cf_decoder_free(coder->decoder);
    cf_verifier_free(coder->verifier);
    *coder = (struct coder){.dsp = coder->dsp, .abandon = coder->abandon};
}

static cuflac_status prepare_search(struct coder *coder, const struct search_params *params)
{
    if (!coder->search || !cf_cpu_search_suits(coder->search, params)) {
        cf_cpu_search_free(coder->search);
        coder->search = cf_cpu_search_new(coder->dsp, params);
    }
    return coder->search ? CUFLAC_OK : CUFLAC_ERROR_MEMORY;
}

static cuflac_status prepare_framer(struct coder *coder, const struct search_params *params)
{
    if (!coder->framer || !cf_framer_suits(coder->framer, params)) {
        cf_framer_free(coder->framer);
        coder->framer = cf_framer_new(coder->dsp, params);
    }
    return coder->framer ? CUFLAC_OK : CUFLAC_ERROR_MEMORY;
}

static cuflac_status prepare_decoder(struct coder *coder, const struct stream_layout *layout)
{
    if (!coder->decoder || !cf_decoder_suits(coder->decoder, layout)) {
        cf_decoder_free(coder->decoder);
        coder->decoder = cf_decoder_new(coder->dsp, layout);
    }
    return coder->decoder ? CUFLAC_OK : CUFLAC_ERROR_MEMORY;
}

static cuflac_status decode(struct coder *coder, struct span *span)
{
    struct frame_run run = span_frames(span);
    TRY(prepare_decoder(coder, &span->shape->layout));
    return cf_decode_frames(coder->decoder, &span->shape->layout, &run, span->pcm)
               ? CUFLAC_OK
               : CUFLAC_ERROR_INPUT;
}

static cuflac_status search(struct coder *coder, struct span *span)
{
    TRY(prepare_search(coder, &span->shape->params));
    return cf_cpu_search(coder->search, &span->shape->params, &span->job, coder->abandon)
               ? CUFLAC_OK
               : CUFLAC_ERROR_CANCELLED;
}

static cuflac_status pack(struct coder *coder, struct span *span)
{
    const struct search_params *params = &span->shape->params;
    const struct search_job *job = &span->job;
    TRY(prepare_framer(coder, params));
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

/* libFLAC either makes the span's PCM, or compares its own with it. */
static cuflac_status run_libflac(struct coder *coder, struct span *span, bool makes_pcm)
{
    if (!coder->verifier)
        coder->verifier = cf_verifier_new();
    if (!coder->verifier)
        return CUFLAC_ERROR_MEMORY;

    struct verify_job job = {span->shape->layout, span->data,         span->size, span->pcm,
                             span->job.samples,   span->first_sample, makes_pcm};
    cuflac_status status = cf_verify(coder->verifier, &job, &span->mismatch);
    if (status != CUFLAC_OK) {
        cf_verifier_free(coder->verifier);
        coder->verifier = NULL;
    }
    return status;
}

static cuflac_status verify_by_libflac(struct coder *coder, struct span *span)
{
    return run_libflac(coder, span, false);
}

static bool frames_are_intact(const struct coder *coder, const struct span *span)
{
    struct frame_run run = span_frames(span);
    return cf_frames_are_intact(coder->dsp, &span->shape->layout, &run, span->job.samples);
}

/* If our decoder finds a fault, libFLAC gives the verdict and names the place. */
static cuflac_status verify(struct coder *coder, struct span *span)
{
    struct frame_run run = span_frames(span);
    TRY(prepare_decoder(coder, &span->shape->layout));
    if (frames_are_intact(coder, span) &&
        cf_frames_decode_to(coder->decoder, &span->shape->layout, &run, span->pcm))
        return CUFLAC_OK;
    return verify_by_libflac(coder, span);
}

static uint64_t sum_pcm(const struct dsp *dsp, const struct span *span)
{
    return dsp->checksum(span->pcm, (uint32_t)span_pcm_size(span));
}

static uint64_t sum_data(const struct dsp *dsp, const struct span *span)
{
    return dsp->checksum(span->data, (uint32_t)span->size);
}

void cf_sum_input(const struct dsp *dsp, struct span *span)
{
    if (is_decoded(span->shape))
        span->host_sums.data = sum_data(dsp, span);
    else
        span->host_sums.pcm = sum_pcm(dsp, span);
}

void cf_sum_span(const struct dsp *dsp, struct span *span)
{
    span->host_sums = (struct checksums){sum_pcm(dsp, span), sum_data(dsp, span)};
}

bool cf_device_confirms(const struct span *span)
{
    return span->device_verdict == VERDICT_SOUND && span->device_sums.pcm == span->host_sums.pcm &&
           span->device_sums.data == span->host_sums.data;
}

static cuflac_status check_imported(struct coder *coder, struct span *span)
{
    if (span->first_stray != NO_STRAY)
        return CUFLAC_ERROR_ARGUMENT;
    return span->shape->stays_on_gpu || span->host_sums.pcm == sum_pcm(coder->dsp, span)
               ? CUFLAC_OK
               : CUFLAC_ERROR_DEVICE;
}

/* The host has summed what it gave to the device, and now sums what came back. */
static cuflac_status check(struct coder *coder, struct span *span)
{
    if (is_decoded(span->shape))
        span->host_sums.pcm =
            span->shape->stays_on_gpu ? span->device_sums.pcm : sum_pcm(coder->dsp, span);
    else if (frames_are_intact(coder, span))
        span->host_sums.data = sum_data(coder->dsp, span);
    else
        return CUFLAC_ERROR_DEVICE;
    return cf_device_confirms(span) ? CUFLAC_OK : CUFLAC_ERROR_DEVICE;
}

static cuflac_status measure_loudness(struct coder *coder, struct span *span)
{
    const struct pcm_format *format = &span->shape->layout.format;
    struct steps steps = span_steps(span);
    return steps.count == 0 || cf_weigh_steps(coder->dsp, &span->shape->weighting, format,
                                              span->pcm + steps.offset * pcm_stride(format),
                                              steps.count, span->pieces)
               ? CUFLAC_OK
               : CUFLAC_ERROR_MEMORY;
}

cuflac_status cf_coder_run(struct coder *coder, uint32_t stages, struct span *span)
{
    static cuflac_status (*const in_order[])(struct coder *, struct span *) = {
        decode, check_imported, search, pack, verify, check, verify_by_libflac, measure_loudness};
    if (stages == (STAGE_DECODE | STAGE_LIBFLAC))
        return run_libflac(coder, span, true);
    for (size_t i = 0; i < sizeof in_order / sizeof *in_order; i++)
        if (stages >> i & 1)
            TRY(in_order[i](coder, span));
    return CUFLAC_OK;
}

static cuflac_status run(void *coder, uint32_t thread, const struct span_batch *batch,
                         struct error *error)
{
    (void)thread;
    (void)error;
    for (uint32_t i = 0; i < batch->count; i++)
        TRY(cf_coder_run(coder, batch->stages, batch->spans[i]));
    return CUFLAC_OK;
}

const struct backend cf_cpu_backend = {.stages = 2 * STAGE_LOUDNESS - 1, .run = run};

/* libFLAC's decoder allocates as frames grow, so it is shown the largest block and partitioning. */
cuflac_status cf_coder_warm_up(struct coder *coder, struct span *span)
{
    const struct search_params *params = &span->shape->params;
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
    cuflac_status status = cf_coder_run(coder, span->shape->stages & ~(uint32_t)STAGE_SEARCH, span);
    span->job.samples = 0;
    return status;
}
