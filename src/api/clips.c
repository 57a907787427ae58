/*
 * Many streams from memory to memory. Each runner has a handle of its own and takes the next clip,
 * so the context's threads and its GPU see many streams at once. The first is the caller's thread.
 */
#include "api/arguments.h"
#include "api/context.h"
#include "api/decoder.h"
#include "api/encoder.h"
#include "api/memory.h"
#include "os/thread.h"
#include "pipeline/gpu.h"

#include <stdio.h>

enum {
    MAX_RUNNERS = 128,
    METADATA_BYTES = 64 << 20 /* for all the runners' copies of it */
};

struct run {
    cuflac_clip *clips;
    size_t count;
    atomic_size_t next;

    /* Only for encoding. */
    cuflac_encoder *model;
    uint64_t total_samples;
    _Atomic uint64_t samples, bytes; /* of the clips that are done */
};

/* It has one of the two handles. */
struct runner {
    struct run *run;
    cuflac_encoder *encoder;
    cuflac_decoder *decoder;
    bool is_caller;
    struct thread thread;
};

/* ---- One clip ---- */

static int32_t follow_progress(void *user, uint64_t samples, uint64_t total, uint64_t bytes)
{
    (void)samples;
    (void)total;
    (void)bytes;
    const struct runner *runner = user;
    struct run *run = runner->run;
    if (runner->is_caller &&
        !cf_encoder_report(run->model, run->samples, run->total_samples, run->bytes))
        cuflac_encoder_cancel(run->model);
    return *cf_encoder_cancel_flag(run->model);
}

static cuflac_status encode_clip(struct run *run, cuflac_encoder *encoder, cuflac_clip *clip)
{
    struct error *error = cf_encoder_error(encoder);
    clip->flac_size = 0;
    TRY(check_cancelled(cf_encoder_cancel_flag(run->model), error));
    TRY(cuflac_encoder_set(encoder, CUFLAC_CHANNELS, clip->channels));
    TRY(cuflac_encoder_set(encoder, CUFLAC_BITS_PER_SAMPLE, clip->bits_per_sample));
    TRY(cuflac_encoder_set(encoder, CUFLAC_SAMPLE_RATE, clip->sample_rate));
    cuflac_status status =
        clip->capacity == 0 ? FAIL(error, CUFLAC_ERROR_NO_ROOM, "there is no room for the stream")
                            : cf_encode_clip(encoder, clip);
    run->samples += clip->samples;
    run->bytes += clip->flac_size;
    if (status == CUFLAC_ERROR_NO_ROOM)
        TRY(cuflac_encoder_bound(encoder, clip->samples, &clip->flac_size));
    return status;
}

static cuflac_status decode_clip(cuflac_decoder *decoder, cuflac_clip *clip)
{
    clip->samples = 0;
    TRY(check_cancelled(&decoder->model->cancelled, &decoder->error));
    cuflac_status status = cf_decode_clip(decoder, clip);
    const struct decoder_figures *figures = &decoder->settings.figures;
    clip->channels = (int32_t)figures->channels;
    clip->bits_per_sample = (int32_t)figures->bits_per_sample;
    clip->sample_rate = (int32_t)figures->sample_rate;
    if (status == CUFLAC_ERROR_NO_ROOM)
        clip->samples = (size_t)figures->total_samples;
    return status;
}

/* `error` is looked at only after a failure. */
static void conclude(cuflac_clip *clip, cuflac_status status, const struct error *error)
{
    clip->status = status;
    clip->cause = status ? error->cause : CUFLAC_CAUSE_OTHER;
    snprintf(clip->message, sizeof clip->message, "%.*s", (int)sizeof clip->message - 1,
             status ? error->message : "");
}

static void *take_clips(void *user)
{
    struct runner *runner = user;
    struct run *run = runner->run;
    const struct error *error =
        runner->encoder ? cf_encoder_error(runner->encoder) : &runner->decoder->error;
    for (size_t i; (i = run->next++) < run->count;) {
        cuflac_clip *clip = &run->clips[i];
        conclude(clip,
                 runner->encoder ? encode_clip(run, runner->encoder, clip)
                                 : decode_clip(runner->decoder, clip),
                 error);
    }
    return NULL;
}

/* ---- All of them ---- */

static cuflac_status check_clips(const struct run *run, size_t clip_size, struct error *error)
{
    TRY(check_given(run->clips || run->count == 0, error));
    if (clip_size != sizeof *run->clips)
        return FAIL(error, CUFLAC_ERROR_ARGUMENT, "a clip has %zu bytes in this version, not %zu",
                    sizeof *run->clips, clip_size);
    for (size_t i = 0; i < run->count; i++)
        if (run->clips[i].strides && !(run->clips[i].on_gpu && run->model))
            return FAIL(error, CUFLAC_ERROR_ARGUMENT,
                        "clip %zu: strides are only for encoding from a GPU", i);
    return CUFLAC_OK;
}

/* If any clip is on the GPU: starts that, and waits for the caller's work there. */
static cuflac_status await_gpu(const struct run *run, cuflac_context *context, struct error *error)
{
    size_t first = 0;
    while (first < run->count && !run->clips[first].on_gpu)
        first++;
    if (first == run->count)
        return CUFLAC_OK;
    struct pipeline *pipeline;
    TRY(cf_context_pipeline(context, &pipeline, error));
    struct pipeline_options options = cf_context_options(context);
    if (options.backend == CUFLAC_BACKEND_CPU)
        return FAIL(error, CUFLAC_ERROR_ARGUMENT,
                    "clip %zu: its samples are on a GPU, and the back end is the CPU", first);
    TRY(cf_pipeline_require_device(pipeline, error));
    return cf_device_await_clips(options.device, run->clips, run->count, error);
}

/* Also tells the pipeline how many bytes of PCM are coming, so that a GPU can start early. */
static cuflac_status count_runners(cuflac_context *context, const struct span_shape *shape,
                                   uint64_t bytes, size_t *count, struct error *error)
{
    struct pipeline *pipeline;
    TRY(cf_context_pipeline(context, &pipeline, error));
    if (bytes > 0)
        cf_pipeline_expect(pipeline, shape, bytes);
    bool is_alone = cf_context_options(context).threads == 1;
    *count = is_alone ? 1
                      : (size_t)min_u64(min_u64(*count, MAX_RUNNERS),
                                        cf_pipeline_useful_streams(pipeline, shape));
    return CUFLAC_OK;
}

/* Fewer threads than runners do the same work. Frees the runners' handles. */
static cuflac_status run_all(struct runner *runners, size_t count, struct error *error)
{
    size_t started = 1;
    while (started < count && cf_thread_start(&runners[started].thread, take_clips,
                                              &runners[started], &(struct error){0}) == CUFLAC_OK)
        started++;
    take_clips(runners);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && i < started)
            cf_thread_join(&runners[i].thread);
        cuflac_encoder_free(runners[i].encoder);
        cuflac_decoder_free(runners[i].decoder);
    }

    const struct run *run = runners->run;
    for (size_t i = 0; i < run->count; i++) {
        const cuflac_clip *clip = &run->clips[i];
        if (clip->status != CUFLAC_OK)
            return FAIL_BECAUSE(error, clip->status, clip->cause, "clip %zu: %s", i, clip->message);
    }
    return CUFLAC_OK;
}

/* No clip may be left with the status that it came with, which may well be CUFLAC_OK. */
static cuflac_status fail_all(const struct run *run, const struct error *error)
{
    for (size_t i = 0; i < run->count; i++)
        conclude(&run->clips[i], error->status, error);
    return error->status;
}

static cuflac_status make_encoders(struct run *run, struct runner *runners, size_t *made,
                                   struct error *error)
{
    const cuflac_clip *clips = run->clips;
    uint64_t values = 0;
    for (size_t i = 0; i < run->count; i++) {
        run->total_samples += clips[i].samples;
        values += clips[i].capacity
                      ? clips[i].samples * min_u64((uint64_t)clips[i].channels, MAX_CHANNELS)
                      : 0;
    }
    /* The work is weighed as CD audio. Settings that do not suit that may still suit the clips. */
    struct stream_description usual = {.format = {2, 16, 44100}};
    struct encoding_options options = {
        .shape = cf_decoding_shape(&(struct stream_layout){.format = usual.format})};
    struct encoding_options asked;
    if (cf_encoder_stream_options(run->model, &usual, &asked, &(struct error){0}) == CUFLAC_OK)
        options = asked;
    size_t metadata = cf_blocks_length(&cf_encoder_metadata(run->model)->blocks);
    size_t count = (size_t)min_u64(run->count, 1 + METADATA_BYTES / (metadata + 1));
    TRY(count_runners(cf_encoder_context(run->model), &options.shape,
                      values * pcm_width(&usual.format), &count, error));
    for (; *made < count; ++*made) {
        struct runner *runner = &runners[*made];
        *runner = (struct runner){.run = run, .is_caller = *made == 0};
        TRY(cf_encoder_copy(run->model, &runner->encoder, error));
        cuflac_encoder_set_progress_callback(runner->encoder, follow_progress, runner);
    }
    return CUFLAC_OK;
}

cuflac_status cuflac_encode_clips(cuflac_encoder *encoder, cuflac_clip *clips, size_t count,
                                  size_t clip_size)
{
    TRY(cf_encoder_check_idle(encoder));
    struct error *error = cf_encoder_error(encoder);
    struct run run = {.clips = clips, .count = count, .model = encoder};
    TRY(check_clips(&run, clip_size, error));
    if (count == 0)
        return CUFLAC_OK;
    struct runner runners[MAX_RUNNERS];
    size_t made = 0;
    if (await_gpu(&run, cf_encoder_context(encoder), error) == CUFLAC_OK)
        make_encoders(&run, runners, &made, error); /* any that were made will do */
    cuflac_status status = made > 0 ? run_all(runners, made, error) : fail_all(&run, error);
    if (cf_encoder_take_cancel(encoder) && status != CUFLAC_OK)
        return FAIL_CANCELLED(error);
    cf_encoder_report(encoder, run.samples, run.total_samples, run.bytes);
    return status;
}

static cuflac_status make_decoders(struct run *run, cuflac_decoder *model, struct runner *runners,
                                   size_t *made)
{
    struct span_shape shape = cf_decoding_shape(&(struct stream_layout){.format = {2, 16, 44100}});
    size_t count = run->count;
    TRY(count_runners(model->context, &shape, 0, &count, &model->error));
    for (; *made < count; ++*made) {
        struct runner *runner = &runners[*made];
        *runner = (struct runner){.run = run};
        if (cuflac_decoder_new(model->context, &runner->decoder) != CUFLAC_OK)
            return FAIL_MEMORY(&model->error);
        runner->decoder->settings = model->settings;
        runner->decoder->model = model;
    }
    return CUFLAC_OK;
}

cuflac_status cuflac_decode_clips(cuflac_decoder *decoder, cuflac_clip *clips, size_t count,
                                  size_t clip_size)
{
    TRY(cf_decoder_check(decoder));
    struct run run = {.clips = clips, .count = count};
    TRY(check_clips(&run, clip_size, &decoder->error));
    if (count == 0)
        return CUFLAC_OK;
    struct runner runners[MAX_RUNNERS];
    size_t made = 0;
    struct error *error = &decoder->error;
    if (await_gpu(&run, decoder->context, error) == CUFLAC_OK)
        make_decoders(&run, decoder, runners, &made); /* any that were made will do */
    cuflac_status status = made > 0 ? run_all(runners, made, error) : fail_all(&run, error);
    return atomic_exchange(&decoder->cancelled, false) && status != CUFLAC_OK
               ? FAIL_CANCELLED(error)
               : status;
}
