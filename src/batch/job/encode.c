/* Encodes a job's input, reading straight into the encoder's buffers. */
#include "batch/job/steps.h"

#include "api/pull.h"

static int32_t write_output(void *user, const uint8_t *data, size_t size, int32_t kind,
                            uint32_t samples)
{
    (void)samples;
    struct job *job = user;
    struct output *output = job->target->output;
    if (cf_output_write(output, data, size, job->error) != CUFLAC_OK)
        job->write_failed = true;
    else if (kind == CUFLAC_DATA_FRAME)
        output->has_recording = cf_input_file_is_recording(&job->input);
    return job->write_failed;
}

static int32_t seek_output(void *user, uint64_t offset)
{
    ((struct job *)user)->target->output->position = offset;
    return 0;
}

static cuflac_status read_input(void *job, uint8_t *pcm, size_t capacity, size_t *samples,
                                struct error *error)
{
    cuflac_status status = cf_job_read(job, pcm, capacity, samples);
    if (status != CUFLAC_OK)
        *error = *((struct job *)job)->error;
    return status;
}

/* Passes on the status of an encoder's call, with the cause moved to the job. */
static cuflac_status from_encoder(struct job *job, cuflac_status status)
{
    if (status == CUFLAC_OK)
        return status;
    if (!job->write_failed)
        *job->error = job->runner->encoder->error;
    return job->write_failed ? job->error->status : status;
}

/* Each file gets the next number, as in flac. Ogg streams in one pipe need different ones. */
static int64_t serial_number(const struct job *job)
{
    uint64_t index = job->entry->index;
    int64_t first = cf_encoder_setting(job->runner->encoder, CUFLAC_OGG_SERIAL_NUMBER);
    if (first == CUFLAC_AUTO && (job->target->facts.output != OUTPUT_STANDARD || index == 0))
        return CUFLAC_AUTO;
    return (uint32_t)((uint64_t)first + index);
}

static struct stream_description describe_stream(const struct job *job)
{
    const struct input_info *info = job->input.info;
    const struct facts *facts = &job->target->facts;
    uint64_t samples = cf_job_samples(job);
    bool is_recording = cf_input_file_is_recording(&job->input);
    return (struct stream_description){
        .format = info->format,
        .samples = info->samples > 0 || job->input.raw_size > 0 || !is_recording ? samples : 0,
        .expected_samples = samples ? samples : info->expected_samples,
        .ogg = job->settings->ogg || (facts->output_is_input && facts->is_ogg),
        .serial_number = serial_number(job),
        .is_read_back = job->target->is_proved_later,
        .is_recording = is_recording,
        .is_awaited = true,
        .blocks = &info->blocks,
        .overriding = &cf_job_request(job)->blocks,
        .expects_late_blocks = info->expects_late_blocks,
        .warner = job->warner,
    };
}

static cuflac_status feed(struct job *job, struct stream_description stream)
{
    struct sink sink = {
        .write = write_output,
        .seek = job->target->output->seekable ? seek_output : NULL,
        .user = job,
        .takes_many = !stream.is_recording, /* so a full disk costs a recording only one frame */
    };
    job->target->output->may_be_from_file = stream.samples > 0;
    struct pcm_reader reader = {read_input, job, &job->input.origin.pipe};
    struct blocks edited = {0};
    cuflac_status status = CUFLAC_OK;
    /* Most outputs have just the input's blocks, which need no list of their own. */
    if (job->entry->track || !cf_range_is_whole(job->range) || cf_wants_cover(job)) {
        status = cf_inherited_blocks(job, job->input.info, &job->warner, &edited);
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

    /* The pipeline measures what it encodes, so the reading does not have to. */
    stream.loudness = job->target->is_measured ? NULL : job->target->loudness;
    job->target->is_measured = job->target->loudness;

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

    struct figures *figures = &job->target->result.figures;
    cf_result_set_md5(&job->target->result, encoder->md5);
    figures->verified = job->settings->verify && !stream.is_read_back;
    figures->verifier = (int32_t)cf_encoder_setting(encoder, CUFLAC_VERIFIER);
    figures->gpu_frames = (uint64_t)cf_encoder_setting(encoder, CUFLAC_GPU_FRAMES);
    figures->cpu_frames = (uint64_t)cf_encoder_setting(encoder, CUFLAC_CPU_FRAMES);
    return CUFLAC_OK;
}
