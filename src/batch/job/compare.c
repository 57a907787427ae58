/* Reads an output back, and compares it with the job's source. */
#include "batch/job/transfer.h"

#include "formats/export.h"
#include "os/file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    TAIL_SAMPLES = 4096
};

static cuflac_status differs(struct job *job, const char *how)
{
    return FAIL(&job->result.error, CUFLAC_ERROR_VERIFY, "%s", how);
}

/* What is bad input to the reader is a bad output here. */
static cuflac_status from_reader(struct job *job, cuflac_status status)
{
    if (status != CUFLAC_ERROR_INPUT)
        return status;
    return differs(job, job->result.error.message);
}

static cuflac_status compare_headers(struct job *job, const struct input_info *output)
{
    const struct file_settings *settings = job->driver->settings;
    const struct input_info *source = job->source.info;
    bool is_flac = output->container == CONTAINER_FLAC || output->container == CONTAINER_OGG_FLAC;
    if (is_flac != cf_writes_flac(settings))
        return differs(job, "it is another kind of file");
    if (memcmp(&source->format, &output->format, sizeof output->format) != 0)
        return differs(job, "its format differs");

    enum container kept;
    if (is_flac && settings->foreign_metadata != CUFLAC_FOREIGN_DROP &&
        cf_export_foreign_container(&source->blocks, &kept) &&
        !cf_export_foreign_container(&output->blocks, &kept))
        return differs(job, "it lacks the foreign metadata");
    return CUFLAC_OK;
}

/* Reads until `wanted` samples are there, or the end. */
static cuflac_status read_output(struct job *job, struct input *output, uint8_t *pcm, size_t wanted,
                                 size_t *samples)
{
    size_t stride = pcm_stride(&job->source.info->format), count = 1;
    for (*samples = 0; *samples < wanted && count > 0; *samples += count)
        TRY(from_reader(job, cf_input_read(output, pcm + *samples * stride, wanted - *samples,
                                           &count, &job->result.error)));
    return CUFLAC_OK;
}

static cuflac_status compare_audio(struct job *job, struct input *output, bool all)
{
    struct error *error = &job->result.error;
    TRY(compare_headers(job, cf_input_info(output)));
    if (!all && job->source.samples > TAIL_SAMPLES) {
        uint64_t head = job->source.samples - TAIL_SAMPLES;
        TRY(from_reader(job, cf_input_skip(output, head, error)));
        TRY(cf_input_file_skip(&job->source, head, error));
    }

    uint8_t expected[TRANSFER_BYTES / 2], found[TRANSFER_BYTES / 2];
    size_t stride = pcm_stride(&job->source.info->format), samples, count;
    do {
        TRY(cf_job_read(job, expected, sizeof expected / stride, &samples));
        TRY(read_output(job, output, found, samples > 0 ? samples : 1, &count));
        if (count != samples)
            return differs(job, "its length differs");
        if (memcmp(expected, found, samples * stride) != 0)
            return differs(job, "its samples differ");
    } while (samples > 0);
    return CUFLAC_OK;
}

static cuflac_status read_back(void *fd, uint64_t offset, void *to, size_t size, size_t *count,
                               struct error *error)
{
    return cf_check(error, cf_file_read_at(*(int *)fd, offset, to, size, count), "cannot read");
}

cuflac_status cf_compare(struct job *job, int fd, bool all)
{
    const struct file_settings *settings = job->driver->settings;
    struct input_options options = {
        .raw = cf_decodes_to_raw(job),
        .raw_format = job->source.info->format,
        .raw_layout = {settings->raw_big_endian, settings->raw_unsigned},
        .no_tags = true,
    };
    struct input *output;
    off_t size = lseek(fd, 0, SEEK_END);
    if (size < 0)
        return FAIL_SYSTEM(&job->result.error, errno, "cannot read the output back");
    TRY(from_reader(job, cf_input_open(&(struct source_io){read_back, &fd, (uint64_t)size},
                                       &options, &output, &job->result.error)));
    cuflac_status status = compare_audio(job, output, all);
    cf_input_close(output);
    job->result.figures.verified = all && status == CUFLAC_OK;
    return status;
}
