/*
 * Many streams from memory to memory. Each runner takes the next clips, so the context's threads
 * and its GPU see many streams at once. The first is the caller's thread.
 */
#include "api/arguments.h"
#include "api/context.h"
#include "api/decoder.h"
#include "api/encoder.h"
#include "api/memory.h"
#include "os/thread.h"
#include "pipeline/gpu.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_RUNNERS = 128,

    /* A runner begins this much before it waits, which fills a GPU's batches and MD5's lanes. */
    GROUP_BYTES = 2 << 20,
    GROUP_CLIPS = 16,

    METADATA_BYTES = 64 << 20 /* for all the runners' copies of it */
};

struct run {
    cuflac_clip *clips;
    size_t count;
    atomic_size_t next;

    /* Only for encoding. */
    cuflac_encoder *model;
    size_t metadata_bytes;
    uint64_t total_samples;
    _Atomic uint64_t samples, bytes; /* of the clips that are done */
};

/* The place of one clip of a group. It has one of the two handles. */
struct lane {
    cuflac_encoder *encoder;
    cuflac_decoder *decoder;
    cuflac_clip *clip;
    cuflac_status begun;
};

struct runner {
    struct run *run;
    bool is_caller;
    struct thread thread;
    struct lane lanes[GROUP_CLIPS]; /* all but the first get their handles when they are needed */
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

static cuflac_status begin_encoding(struct run *run, cuflac_encoder *encoder, cuflac_clip *clip)
{
    struct error *error = cf_encoder_error(encoder);
    TRY(check_cancelled(cf_encoder_cancel_flag(run->model), error));
    TRY(cuflac_encoder_set(encoder, CUFLAC_CHANNELS, clip->channels));
    TRY(cuflac_encoder_set(encoder, CUFLAC_BITS_PER_SAMPLE, clip->bits_per_sample));
    TRY(cuflac_encoder_set(encoder, CUFLAC_SAMPLE_RATE, clip->sample_rate));
    if (clip->capacity == 0)
        return FAIL(error, CUFLAC_ERROR_NO_ROOM, "there is no room for the stream");
    return cf_begin_encoding(encoder, clip);
}

static cuflac_status end_encoding(struct run *run, const struct lane *lane)
{
    cuflac_clip *clip = lane->clip;
    cuflac_status status = cf_end_encoding(lane->encoder, clip, lane->begun);
    run->samples += status == CUFLAC_ERROR_CANCELLED ? 0 : clip->samples;
    run->bytes += clip->flac_size;
    if (status == CUFLAC_ERROR_NO_ROOM)
        TRY(cuflac_encoder_bound(lane->encoder, clip->samples, &clip->flac_size));
    return status;
}

static cuflac_status begin_decoding(cuflac_decoder *decoder, cuflac_clip *clip)
{
    clip->samples = 0;
    TRY(check_cancelled(&decoder->model->cancelled, &decoder->error));
    cuflac_status status = cf_begin_decoding(decoder, clip);
    const struct decoder_figures *figures = &decoder->settings.figures;
    clip->channels = (int32_t)figures->channels;
    clip->bits_per_sample = (int32_t)figures->bits_per_sample;
    clip->sample_rate = (int32_t)figures->sample_rate;
    return status;
}

static cuflac_status end_decoding(const struct lane *lane)
{
    cuflac_status status = cf_end_decoding(lane->decoder, lane->clip, lane->begun);
    if (status == CUFLAC_ERROR_NO_ROOM)
        lane->clip->samples = (size_t)lane->decoder->settings.figures.total_samples;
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

/* ---- A runner ---- */

/* What a clip counts for in its group: its audio, or the metadata that its handle may hold. */
static size_t weigh(const struct run *run, const cuflac_clip *clip)
{
    size_t held = run->model ? run->metadata_bytes : clip->flac_size;
    uint32_t bytes = (uint32_t)min_u64(held > clip->capacity ? held : clip->capacity, GROUP_BYTES);
    return max_u32(bytes, GROUP_BYTES / GROUP_CLIPS);
}

/* Gives a lane a handle like the other's, unless it has one. False if memory is short. */
static bool equip(struct runner *runner, struct lane *lane, const struct lane *like)
{
    if (like->encoder && !lane->encoder &&
        cf_encoder_copy(like->encoder, &lane->encoder, &(struct error){0}) == CUFLAC_OK)
        cuflac_encoder_set_progress_callback(lane->encoder, follow_progress, runner);
    if (like->decoder && !lane->decoder &&
        cuflac_decoder_new(like->decoder->context, &lane->decoder) == CUFLAC_OK) {
        lane->decoder->settings = like->decoder->settings;
        lane->decoder->model = like->decoder->model;
    }
    return lane->encoder || lane->decoder;
}

static void free_handles(struct runner *runner)
{
    for (size_t i = 0; i < GROUP_CLIPS; i++) {
        cuflac_encoder_free(runner->lanes[i].encoder);
        cuflac_decoder_free(runner->lanes[i].decoder);
    }
}

/* Returns the lane after the last that was used. */
static struct lane *begin_group(struct runner *runner)
{
    struct run *run = runner->run;
    struct lane *lane = runner->lanes;
    for (size_t bytes = 0, i; bytes < GROUP_BYTES && equip(runner, lane, runner->lanes) &&
                              (i = run->next++) < run->count;
         lane++) {
        lane->clip = &run->clips[i];
        bytes += weigh(run, lane->clip);
        lane->begun = lane->encoder ? begin_encoding(run, lane->encoder, lane->clip)
                                    : begin_decoding(lane->decoder, lane->clip);
    }
    return lane;
}

/* The last of a group is ended first, so that its thread sleeps only once. */
static void *take_clips(void *user)
{
    struct runner *runner = user;
    for (struct lane *lane; (lane = begin_group(runner)) > runner->lanes;) {
        do {
            if ((--lane)->encoder)
                conclude(lane->clip, end_encoding(runner->run, lane),
                         cf_encoder_error(lane->encoder));
            else
                conclude(lane->clip, end_decoding(lane), &lane->decoder->error);
        } while (lane > runner->lanes);
    }
    free_handles(runner);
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
static cuflac_status count_runners(const struct run *run, cuflac_context *context,
                                   const struct span_shape *shape, uint64_t bytes, size_t *count,
                                   struct error *error)
{
    struct pipeline *pipeline;
    TRY(cf_context_pipeline(context, &pipeline, error));
    if (bytes > 0)
        cf_pipeline_expect(pipeline, shape, bytes);
    uint64_t weight = 0;
    for (size_t i = 0; i < run->count; i++)
        weight += weigh(run, &run->clips[i]);
    uint64_t groups = (weight + GROUP_BYTES - 1) / GROUP_BYTES;

    /* Long clips need a runner for each stream. Short ones need only keep the cores busy. */
    uint32_t threads = cf_context_options(context).threads;
    uint64_t streams = cf_pipeline_useful_streams(pipeline, shape);
    uint64_t useful = max_u32((uint32_t)(streams * groups / run->count), 2 * threads);
    uint64_t most = min_u64(MAX_RUNNERS, 1 + METADATA_BYTES / (run->metadata_bytes + 1));
    *count = threads == 1 ? 1 : (size_t)min_u64(min_u64(groups, useful), most);
    return CUFLAC_OK;
}

/* No clip may be left with the status that it came with, which may well be CUFLAC_OK. */
static cuflac_status fail_all(const struct run *run, const struct error *error)
{
    for (size_t i = 0; i < run->count; i++)
        conclude(&run->clips[i], error->status, error);
    return error->status;
}

/* Fewer runners than planned do the same work. */
static cuflac_status run_all(struct run *run, struct lane model, size_t count, struct error *error)
{
    struct runner *runners = calloc(count, sizeof *runners);
    if (!runners || !equip(runners, runners->lanes, &model)) {
        free(runners);
        (void)FAIL_MEMORY(error);
        return fail_all(run, error);
    }
    runners->run = run;
    runners->is_caller = true;
    struct runner *next = runners + 1;
    for (; next < runners + count && equip(next, next->lanes, &model); next++) {
        next->run = run;
        if (cf_thread_start(&next->thread, take_clips, next, &(struct error){0}) != CUFLAC_OK) {
            free_handles(next);
            break;
        }
    }
    take_clips(runners);
    while (--next > runners)
        cf_thread_join(&next->thread);
    free(runners);

    for (size_t i = 0; i < run->count; i++) {
        const cuflac_clip *clip = &run->clips[i];
        if (clip->status != CUFLAC_OK)
            return FAIL_BECAUSE(error, clip->status, clip->cause, "clip %zu: %s", i, clip->message);
    }
    return CUFLAC_OK;
}

static cuflac_status plan_encoding(struct run *run, size_t *runners, struct error *error)
{
    const cuflac_clip *clips = run->clips;
    uint64_t values = 0;
    for (size_t i = 0; i < run->count; i++) {
        run->total_samples += clips[i].samples;
        values += clips[i].capacity
                      ? clips[i].samples * min_u64((uint64_t)clips[i].channels, MAX_CHANNELS)
                      : 0;
    }
    run->metadata_bytes = cf_blocks_length(&cf_encoder_metadata(run->model)->blocks);

    /* The work is weighed as CD audio. Settings that do not suit that may still suit the clips. */
    struct stream_description usual = {.format = {2, 16, 44100}};
    struct encoding_options options = {
        .shape = cf_decoding_shape(&(struct stream_layout){.format = usual.format})};
    struct encoding_options asked;
    if (cf_encoder_stream_options(run->model, &usual, &asked, &(struct error){0}) == CUFLAC_OK)
        options = asked;
    cuflac_context *context = cf_encoder_context(run->model);
    TRY(await_gpu(run, context, error));
    TRY(count_runners(run, context, &options.shape, values * pcm_width(&usual.format), runners,
                      error));
    if (values == 0) /* finding the bounds takes less time than starting threads */
        *runners = 1;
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
    size_t runners;
    cuflac_status status = plan_encoding(&run, &runners, error) == CUFLAC_OK
                               ? run_all(&run, (struct lane){.encoder = encoder}, runners, error)
                               : fail_all(&run, error);
    if (cf_encoder_take_cancel(encoder) && status != CUFLAC_OK)
        return FAIL_CANCELLED(error);
    cf_encoder_report(encoder, run.samples, run.total_samples, run.bytes);
    return status;
}

static cuflac_status plan_decoding(const struct run *run, cuflac_decoder *model, size_t *runners)
{
    struct span_shape shape = cf_decoding_shape(&(struct stream_layout){.format = {2, 16, 44100}});
    TRY(await_gpu(run, model->context, &model->error));
    return count_runners(run, model->context, &shape, 0, runners, &model->error);
}

cuflac_status cuflac_decode_clips(cuflac_decoder *decoder, cuflac_clip *clips, size_t count,
                                  size_t clip_size)
{
    TRY(cf_decoder_check(decoder));
    struct error *error = &decoder->error;
    struct run run = {.clips = clips, .count = count};
    TRY(check_clips(&run, clip_size, error));
    if (count == 0)
        return CUFLAC_OK;
    size_t runners;
    cuflac_status status = plan_decoding(&run, decoder, &runners) == CUFLAC_OK
                               ? run_all(&run, (struct lane){.decoder = decoder}, runners, error)
                               : fail_all(&run, error);
    return atomic_exchange(&decoder->cancelled, false) && status != CUFLAC_OK
               ? FAIL_CANCELLED(error)
               : status;
}
