/* Reads an output back, and compares it with the job's input. */
#include "batch/job/steps.h"

#include "formats/export.h"

enum {
    TAIL_SAMPLES = 4096
};

static cuflac_status differs(struct job *job, const char *how)
{
    return FAIL(job->error, CUFLAC_ERROR_VERIFY, "%s", how);
}

/* What is bad input to the reader is a bad output here. */
static cuflac_status from_output(struct job *job, cuflac_status status)
{
    if (status == CUFLAC_ERROR_SYSTEM)
        return FAIL(job->error, status, "the output: %s", job->error->message);
    return status == CUFLAC_ERROR_INPUT ? differs(job, job->error->message) : status;
}

static cuflac_status compare_headers(struct job *job, const struct input_info *output)
{
    const struct input_info *input = job->input.info;
    if (is_flac(output) != cf_writes_flac(job->settings))
        return differs(job, "it is another kind of file");
    if (!same_format(&input->format, &output->format))
        return differs(job, "its format differs");

    enum container kept;
    if (is_flac(output) && job->settings->foreign_metadata != CUFLAC_FOREIGN_DROP &&
        cf_export_foreign_container(&input->blocks, &kept) &&
        !cf_export_foreign_container(&output->blocks, &kept))
        return differs(job, "it lacks the foreign metadata");
    return CUFLAC_OK;
}

/* Reads until `wanted` samples are there, or the end. */
static cuflac_status read_output(struct job *job, struct input_file *output, uint8_t *pcm,
                                 size_t wanted, size_t *samples)
{
    size_t stride = pcm_stride(&output->info->format), count = 1;
    for (*samples = 0; *samples < wanted && count > 0; *samples += count)
        TRY(from_output(job, cf_input_file_read(output, pcm + *samples * stride, wanted - *samples,
                                                &count, job->error)));
    return CUFLAC_OK;
}

static cuflac_status compare_audio(struct job *job, struct input_file *output, bool all)
{
    uint64_t total = input_file_samples(&job->input);
    if (!all && total > TAIL_SAMPLES) {
        TRY(from_output(job, cf_input_file_skip(output, total - TAIL_SAMPLES, job->error)));
        TRY(cf_input_file_skip(&job->input, total - TAIL_SAMPLES, job->error));
    }

    uint8_t expected[TRANSFER_BYTES / 2], found[TRANSFER_BYTES / 2];
    size_t stride = pcm_stride(&output->info->format), samples, count;
    do {
        TRY(cf_job_read(job, expected, sizeof expected / stride, &samples));
        TRY(read_output(job, output, found, samples > 0 ? samples : 1, &count));
        if (count != samples)
            return differs(job, "its length differs");
        if (memcmp(expected, found, samples * stride) != 0)
            return differs(job, "its samples differ");
    } while (samples > 0);
    job->record->result.figures.verified = all;
    return CUFLAC_OK;
}

cuflac_status cf_compare(struct job *job, struct input_file *output, unsigned comparison)
{
    output->options = cf_output_options(job);
    output->options.no_tags = !(comparison & COMPARE_METADATA);
    output->cancelled = job->runner->cancelled;
    TRY(from_output(job, cf_input_file_open(output, job->error)));
    TRY(compare_headers(job, output->info));
    TRY(compare_audio(job, output, comparison & COMPARE_AUDIO));
    job->record->result.figures.output_bytes = output->found.size;
    result_set_md5(&job->record->result, output->info->md5);
    return comparison & COMPARE_METADATA ? cf_warn_of_losses(job, output->info) : CUFLAC_OK;
}
