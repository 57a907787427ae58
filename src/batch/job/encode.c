/* Encodes a job's input, reading straight into the encoder's buffers. */
#include "batch/job/steps.h"

#include "api/pull.h"
#include "flac/metadata/image.h"

#include <stdlib.h>

static int32_t write_output(void *user, const uint8_t *data, size_t size, int32_t kind,
                            uint32_t samples)
{
    (void)samples;
    struct job *job = user;
    if (cf_output_write(&job->output, data, size, job->error) != CUFLAC_OK)
        job->write_failed = true;
    else if (kind == CUFLAC_DATA_FRAME)
        job->output.has_recording = cf_input_file_is_recording(&job->input);
    return job->write_failed;
}

static int32_t seek_output(void *user, uint64_t offset)
{
    ((struct job *)user)->output.position = offset;
    return 0;
}

/* Passes on the status of an encoder's call, with the cause moved to the job. */
static cuflac_status from_encoder(struct job *job, cuflac_status status)
{
    if (status == CUFLAC_OK)
        return status;
    if (!job->write_failed)
        *job->error = *cf_encoder_error(job->runner->encoder);
    return job->write_failed ? job->error->status : status;
}

/* ---- The stream's metadata ---- */

void cf_drop_positions(struct job *job, struct blocks *blocks)
{
    bool had_cue_sheet = cf_blocks_remove_tag(blocks, "CUESHEET");
    had_cue_sheet |= cf_blocks_remove(blocks, FLAC__METADATA_TYPE_CUESHEET);
    if (job->input.first > 0)
        cf_blocks_remove_tag(blocks, "TIME_REFERENCE");
    const struct part *part = job->entry->part;
    if (part && !cf_range_is_whole(&part->range) &&
        !cf_blocks_tag(&part->blocks, "REPLAYGAIN_TRACK_GAIN")) {
        cf_blocks_remove_tag(blocks, "REPLAYGAIN_TRACK_GAIN");
        cf_blocks_remove_tag(blocks, "REPLAYGAIN_TRACK_PEAK");
    }
    if (had_cue_sheet && !part)
        cf_warn(&job->warner, "the cue sheet is left out, since only a part of the audio is taken");
}

static bool is_cut(const struct job *job)
{
    return job->entry->part || !cf_range_is_whole(job->range);
}

static bool keeps_gain(const struct job *job)
{
    return job->record->track && *job->record->track->old.album.gain;
}

bool cf_wants_cover(const struct job *job)
{
    return job->entry->cover &&
           !cf_blocks_find(&job->input.info->blocks, FLAC__METADATA_TYPE_PICTURE);
}

cuflac_status cf_add_cover(struct blocks *blocks, const char *path, struct error *error)
{
    struct picture picture = {.type = FLAC__STREAM_METADATA_PICTURE_TYPE_FRONT_COVER};
    char *data;
    TRY(cf_check(error, cf_read_all(path, MAX_BLOCK_LENGTH, &data, &picture.size), "cannot read"));
    picture.data = (uint8_t *)data;
    cuflac_status status = cf_image_inspect(picture.data, picture.size).width > 0
                               ? cf_blocks_add_picture(blocks, &picture, error)
                               : FAIL(error, CUFLAC_ERROR_INPUT, "not a PNG, JPEG or GIF image");
    free(data);
    return status;
}

/* For an output whose metadata is not just the input's. */
static cuflac_status edit_blocks(struct job *job, struct blocks *blocks)
{
    const struct blocks *all = &job->input.info->blocks;
    const FLAC__StreamMetadata *padding = cf_blocks_find(all, FLAC__METADATA_TYPE_PADDING);
    if (job->entry->part)
        TRY(cf_blocks_merge(blocks, &job->entry->part->blocks, job->error));
    TRY(cf_blocks_merge(blocks, all, job->error));
    struct error problem;
    if (cf_wants_cover(job) && cf_add_cover(blocks, job->entry->cover, &problem) != CUFLAC_OK)
        cf_warn(&job->warner, "the cover is left out: %s: %s", job->entry->cover, problem.message);
    if (padding)
        TRY(cf_blocks_append(blocks, FLAC__metadata_object_clone(padding), job->error));
    if (is_cut(job))
        cf_drop_positions(job, blocks);
    return keeps_gain(job) ? cf_set_gain_tags(blocks, &job->record->track->old, job->error)
                           : CUFLAC_OK;
}

/* ---- The stream ---- */

/* Each file gets the next number, as in flac, which streams in one pipe need. */
static int64_t serial_number(const struct job *job)
{
    uint64_t index = job->record->result.index;
    int64_t first = cf_encoder_setting(job->runner->encoder, CUFLAC_OGG_SERIAL_NUMBER);
    if (first == CUFLAC_AUTO && (job->output.kind != OUTPUT_STANDARD || index == 0))
        return CUFLAC_AUTO;
    return (uint32_t)((uint64_t)first + index);
}

static struct stream_description describe_stream(const struct job *job)
{
    const struct input_info *info = job->input.info;
    uint64_t samples = cf_job_samples(job);
    bool is_recording = cf_input_file_is_recording(&job->input);
    return (struct stream_description){
        .format = info->format,
        .samples = is_recording ? 0 : samples,
        .expected_samples = samples ? samples : info->expected_samples,
        .ogg = job->settings->ogg || (job->in_place && info->container == CONTAINER_OGG_FLAC),
        .serial_number = serial_number(job),
        .must_verify = job->in_place || job->record->to_delete,
        .is_recording = is_recording,
        .blocks = &info->blocks,
        .foremost = &cf_job_request(job)->blocks,
        .expects_late_blocks = info->expects_late_blocks,
        .warner = job->warner,
    };
}

static cuflac_status read_input(void *job, uint8_t *pcm, size_t capacity, size_t *samples,
                                struct error *error)
{
    cuflac_status status = cf_job_read(job, pcm, capacity, samples);
    if (status != CUFLAC_OK)
        *error = *((struct job *)job)->error;
    return status;
}

static cuflac_status feed(struct job *job, struct stream_description stream)
{
    struct sink sink = {
        .write = write_output,
        .seek = job->output.seekable ? seek_output : NULL,
        .user = job,
        .takes_many = !stream.is_recording, /* a full disk costs one frame */
    };
    struct pcm_reader reader = {read_input, job, &job->input.pipe};
    struct blocks edited = {0};
    cuflac_status status = CUFLAC_OK;
    if (is_cut(job) || keeps_gain(job) || cf_wants_cover(job)) {
        status = edit_blocks(job, &edited);
        stream.blocks = &edited;
    }
    if (status == CUFLAC_OK)
        status = from_encoder(job, cf_encoder_pull(job->runner->encoder, &stream, &sink, &reader));
    cf_blocks_clear(&edited);
    return status;
}

static cuflac_status add_late_blocks(struct job *job)
{
    const struct blocks *late = &job->input.info->late_blocks;
    if (late->count == 0)
        return CUFLAC_OK;
    cuflac_status status = cf_encoder_add_late(job->runner->encoder, late);
    if (status != CUFLAC_ERROR_ARGUMENT)
        return from_encoder(job, status);
    cf_warn(&job->warner, "the metadata after the audio came too late to be kept; encode from a "
                          "file, or to a file with more padding");
    return CUFLAC_OK;
}

cuflac_status cf_encode(struct job *job)
{
    cuflac_encoder *encoder = job->runner->encoder;
    struct stream_description stream = describe_stream(job);

    /* However a recording ends, all that was read of it becomes a finished stream. */
    cuflac_status fed = feed(job, stream);
    if (fed == CUFLAC_OK)
        fed = add_late_blocks(job);
    if (fed != CUFLAC_OK && !stream.is_recording)
        cuflac_encoder_cancel(encoder);
    cuflac_status finished = cuflac_encoder_finish(encoder);
    if (fed != CUFLAC_OK && !job->write_failed)
        return fed;
    TRY(from_encoder(job, finished));

    struct figures *figures = &job->record->result.figures;
    result_set_md5(&job->record->result, cf_encoder_md5(encoder));
    figures->verified = job->settings->verify || stream.must_verify;
    if (!stream.must_verify)
        figures->verifier = (int32_t)cf_encoder_setting(encoder, CUFLAC_VERIFIER);
    figures->gpu_frames = (uint64_t)cf_encoder_setting(encoder, CUFLAC_GPU_FRAMES);
    figures->cpu_frames = (uint64_t)cf_encoder_setting(encoder, CUFLAC_CPU_FRAMES);
    return CUFLAC_OK;
}
