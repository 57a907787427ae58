/* Encodes a job's source, reading straight into the encoder's buffers. */
#include "batch/job/transfer.h"

#include "api/encoder.h"

#include <stdlib.h>

static int32_t write_output(void *user, const uint8_t *data, size_t size, int32_t kind,
                            uint32_t samples)
{
    (void)kind;
    (void)samples;
    struct job *job = user;
    if (cf_output_write(&job->output, data, size, &job->result.error) != CUFLAC_OK)
        job->write_failed = true;
    return job->write_failed;
}

static int32_t seek_output(void *user, uint64_t offset)
{
    struct job *job = user;
    cf_output_seek(&job->output, offset);
    return 0;
}

static int32_t tell_output(void *user, uint64_t *offset)
{
    const struct job *job = user;
    *offset = job->output.position;
    return 0;
}

/* Passes on the status of an encoder's call, with the cause moved to the job. */
static cuflac_status from_encoder(struct job *job, cuflac_status status)
{
    if (status == CUFLAC_OK)
        return status;
    if (!job->write_failed)
        job->result.error = *cf_encoder_error(job->driver->encoder);
    return job->write_failed ? job->result.error.status : status;
}

struct override {
    int32_t setting;
    int64_t value;
};

enum {
    OVERRIDES = 8
};

/* Each file gets the next number, as in flac, which streams in one pipe need. */
static int64_t serial_number(const struct job *job)
{
    int64_t first = cf_encoder_setting(job->driver->encoder, CUFLAC_OGG_SERIAL_NUMBER);
    if (first == CUFLAC_AUTO && (job->output.kind != OUTPUT_STANDARD || job->result.index == 0))
        return CUFLAC_AUTO;
    return (uint32_t)((uint64_t)first + job->result.index);
}

static void list_overrides(const struct job *job, struct override overrides[OVERRIDES])
{
    const struct file_settings *settings = job->driver->settings;
    const struct input_file *source = &job->source;
    const struct input_info *info = source->info;

    /* A pipe may end before its promise is kept, and then a header in a pipe would be false. */
    bool sure = S_ISREG(source->stat.st_mode) || job->output.seekable;
    uint64_t expected = source->samples ? source->samples : info->expected_samples;
    bool ogg = settings->ogg || (job->in_place && info->container == CONTAINER_OGG_FLAC);

    overrides[0] = (struct override){CUFLAC_CHANNELS, info->format.channels};
    overrides[1] = (struct override){CUFLAC_BITS_PER_SAMPLE, info->format.depth};
    overrides[2] = (struct override){CUFLAC_SAMPLE_RATE, info->format.rate};
    overrides[3] = (struct override){CUFLAC_TOTAL_SAMPLES, sure ? (int64_t)source->samples : 0};
    overrides[4] = (struct override){CUFLAC_EXPECTED_SAMPLES, (int64_t)expected};
    overrides[5] = (struct override){CUFLAC_OGG, ogg};
    overrides[6] =
        (struct override){CUFLAC_VERIFY, settings->verify || job->in_place || job->to_delete};
    overrides[7] = (struct override){CUFLAC_OGG_SERIAL_NUMBER, serial_number(job)};
}

/* Sets each value, and leaves the one that it replaced in its place. */
static cuflac_status swap_settings(cuflac_encoder *encoder, struct override *overrides,
                                   size_t *count)
{
    for (size_t i = 0; i < *count; i++) {
        int64_t before = cf_encoder_setting(encoder, overrides[i].setting);
        cuflac_status status =
            cuflac_encoder_set(encoder, overrides[i].setting, overrides[i].value);
        if (status != CUFLAC_OK) {
            *count = i;
            return status;
        }
        overrides[i].value = before;
    }
    return CUFLAC_OK;
}

static cuflac_status start(struct job *job)
{
    /* A cue sheet describes the whole audio, so a part goes without. The blocks are borrowed. */
    const struct blocks *all = &job->source.info->blocks;
    struct blocks part = {0};
    bool cut = !cf_range_is_whole(&job->driver->settings->range) &&
               cf_blocks_find(all, FLAC__METADATA_TYPE_CUESHEET);
    if (cut) {
        part.items = calloc(all->count, sizeof(FLAC__StreamMetadata *));
        if (!part.items)
            return FAIL_MEMORY(&job->result.error);
        for (size_t i = 0; i < all->count; i++)
            if (all->items[i]->type != FLAC__METADATA_TYPE_CUESHEET)
                part.items[part.count++] = all->items[i];
        cf_warn(&job->warner, "the cue sheet is left out, since only a part of the audio is taken");
    }

    bool seekable = job->output.seekable;
    cuflac_status status =
        cf_encoder_start_file(job->driver->encoder, cut ? &part : all, &job->warner, write_output,
                              seekable ? seek_output : NULL, seekable ? tell_output : NULL, job);
    free(part.items);
    return from_encoder(job, status);
}

static cuflac_status add_late_blocks(struct job *job)
{
    const struct blocks *late = &job->source.info->late_blocks;
    if (late->count == 0)
        return CUFLAC_OK;
    cuflac_status status = job->output.seekable ? cf_encoder_add_late(job->driver->encoder, late)
                                                : CUFLAC_ERROR_ARGUMENT;
    if (status != CUFLAC_ERROR_ARGUMENT)
        return from_encoder(job, status);
    cf_warn(&job->warner, "the metadata after the audio came too late to be kept; encode from a "
                          "file, or to a file with more padding");
    return CUFLAC_OK;
}

static cuflac_status feed(struct job *job)
{
    cuflac_encoder *encoder = job->driver->encoder;
    for (;;) {
        uint8_t *pcm;
        size_t room, samples;
        TRY(from_encoder(job, cf_encoder_buffer(encoder, &pcm, &room)));
        TRY(cf_job_read(job, pcm, room, &samples));
        if (samples == 0)
            return add_late_blocks(job);
        TRY(from_encoder(job, cf_encoder_commit(encoder, samples)));
    }
}

static cuflac_status run_stream(struct job *job)
{
    cuflac_encoder *encoder = job->driver->encoder;
    TRY(start(job));
    cuflac_status status = feed(job);
    if (status != CUFLAC_OK) {
        cuflac_encoder_cancel(encoder);
        cuflac_encoder_finish(encoder);
        return status;
    }
    TRY(from_encoder(job, cuflac_encoder_finish(encoder)));

    struct figures *figures = &job->result.figures;
    figures->verified = cf_encoder_setting(encoder, CUFLAC_VERIFY);
    figures->gpu_frames = (uint64_t)cf_encoder_setting(encoder, CUFLAC_GPU_FRAMES);
    figures->cpu_frames = (uint64_t)cf_encoder_setting(encoder, CUFLAC_CPU_FRAMES);
    return CUFLAC_OK;
}

cuflac_status cf_encode(struct job *job)
{
    struct override overrides[OVERRIDES];
    size_t count = OVERRIDES;
    list_overrides(job, overrides);
    cuflac_status status =
        from_encoder(job, swap_settings(job->driver->encoder, overrides, &count));
    if (status == CUFLAC_OK)
        status = run_stream(job);
    swap_settings(job->driver->encoder, overrides, &count);
    return status;
}
