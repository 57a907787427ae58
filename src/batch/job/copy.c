/* A mirror's files that are taken over byte for byte. */
#include "batch/job/steps.h"

static cuflac_status read_bytes(struct job *job, uint64_t offset, uint8_t *bytes, size_t *size)
{
    TRY(check_cancelled(job->runner->cancelled, job->error));
    job->runner->advance(job->runner->user, offset);
    return cf_check(job->error,
                    cf_file_read_at(job->input.file, offset, bytes, TRANSFER_BYTES, size),
                    "cannot read");
}

cuflac_status cf_copy(struct job *job)
{
    struct output *output = &job->output;
    uint8_t bytes[TRANSFER_BYTES];
    if (output->size > 0)
        TRY(cf_check(job->error, cf_file_truncate(output->staged.file, 0), "cannot write %s",
                     output->path));
    output->size = output->position = 0;
    for (size_t size = 1; size > 0;) {
        TRY(read_bytes(job, output->size, bytes, &size));
        TRY(cf_output_write(output, bytes, size, job->error));
    }

    struct figures *figures = &job->record->result.figures;
    figures->copied = true;
    figures->verified = false;
    figures->gpu_frames = figures->cpu_frames = 0;
    return cf_output_flush(output, job->error);
}

cuflac_status cf_compare_copy(struct job *job, struct input_file *output)
{
    struct figures *figures = &job->record->result.figures;
    uint8_t expected[TRANSFER_BYTES], found[TRANSFER_BYTES];
    TRY(cf_input_file_open_bytes(output, job->error));
    for (size_t size = 1, count; size > 0; figures->output_bytes += size) {
        TRY(read_bytes(job, figures->output_bytes, expected, &size));
        TRY(cf_check(
            job->error,
            cf_file_read_at(output->file, figures->output_bytes, found, sizeof found, &count),
            "cannot read the output"));
        if (count != size || memcmp(expected, found, size) != 0)
            return FAIL(job->error, CUFLAC_ERROR_VERIFY, "its bytes differ");
    }
    figures->verified = true;
    figures->verifier = -1;
    return CUFLAC_OK;
}
