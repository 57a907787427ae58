/* Makes one new output: writes it out of sight, checks it, syncs it, and names it. */
#include "batch/job/steps.h"

#include "batch/place.h"
#include "os/attributes.h"
#include "os/folder.h"

static bool copies_mode(const struct job *job)
{
    return output_is_file(&job->output) && cf_input_file_is_named(&job->input) &&
           job->settings->preserve_time;
}

/*
 * Names can be one in ways that the survey does not know. So a file that has come or changed since
 * then is taken for the output of another input.
 */
static cuflac_status name_output(struct job *job)
{
    struct output *output = &job->output;
    bool replace = job->settings->replace || job->in_place;
    if (!replace || job->in_place || !job->entry->old_output || !output_is_file(output))
        return cf_output_publish(output, replace, job->error);

    struct file_info now;
    cf_link_info(output->path, &now);
    if (now.kind != FILE_MISSING && cf_stamp(&now) != job->entry->old_output)
        return FAIL(job->error, CUFLAC_ERROR_EXISTS,
                    "%s was written meanwhile, perhaps as the output of another input",
                    output->path);
    return cf_output_publish(output, now.kind != FILE_MISSING, job->error);
}

static cuflac_status publish(struct job *job)
{
    struct input_file *input = &job->input;
    struct output *output = &job->output;
    struct record *record = job->record;
    struct file_info source = input->found;
    if (job->settings->mirror)
        source.written = job->entry->time;

    if (job->in_place)
        TRY(cf_copy_all_attributes(input->file, &input->found, &output->staged, job->error));
    else if (copies_mode(job))
        TRY(cf_copy_time_and_mode(&source, output->staged.file, job->error));
    TRY(cf_output_seal(
        output, record->to_delete || output->kind == OUTPUT_EXISTING || output->has_recording,
        job->error));

    /* After the sync, which can take long. */
    TRY(check_cancelled(job->runner->cancelled, job->error));
    TRY(check_cancelled(&cf_job_request(job)->cancelled, job->error));
    TRY(cf_input_file_check_unchanged(input, &input->found, job->in_place, job->error));
    if (job->sequel.info)
        TRY(cf_input_file_check_unchanged(&job->sequel, &job->sequel.found, false, job->error));
    if (job->in_place)
        TRY(cf_check_in_place(job));
    if (record->result.outcome == CUFLAC_OUTCOME_SKIPPED)
        return CUFLAC_OK;
    if (job->in_place && !input->is_borrowed)
        file_let_go(&input->file);
    TRY(name_output(job));
    record->result.figures.output_bytes = output->size;
    if (record->to_delete)
        cf_file_info(output->staged.file, &record->output);
    return job->in_place ? cf_sync_name(output->path, false, job->error) : CUFLAC_OK;
}

/* A part is held against its share of the input. */
static cuflac_status check_smaller(struct job *job)
{
    const struct input_file *input = &job->input;
    if (!job->settings->require_smaller || !cf_writes_flac(job->settings) ||
        job->record->result.figures.copied)
        return CUFLAC_OK;
    bool knows_all = input->found.kind == FILE_REGULAR && input->info->samples > 0;
    double bytes = (double)(knows_all ? input->found.size : cf_input_position(input->input));
    double samples = (double)(knows_all ? input->info->samples : input->position);
    if ((double)job->output.size * samples < bytes * (double)(input->position - input->first))
        return CUFLAC_OK;
    return FAIL(job->error, CUFLAC_ERROR_INPUT, "the output is no smaller than the input");
}

/* In a mirror, a FLAC file that gains nothing by encoding is copied instead. */
static bool is_better_copied(const struct job *job)
{
    return job->settings->mirror && !job->entry->is_copy && !job->entry->part &&
           output_is_file(&job->output) &&
           job->input.info->container ==
               (job->settings->ogg ? CONTAINER_OGG_FLAC : CONTAINER_FLAC) &&
           !cf_is_improvement(job);
}

cuflac_status cf_write_output(struct job *job)
{
    bool encodes = cf_writes_flac(job->settings);
    enum output_mode mode = job->in_place || copies_mode(job) ? OUTPUT_PRIVATE : OUTPUT_USUAL;
    if (encodes && cf_input_file_is_recording(&job->input))
        mode = OUTPUT_RECORDING;
    TRY(cf_output_open(&job->output, mode, job->settings->make_folders || job->entry->part,
                       job->error));
    TRY(job->entry->is_copy ? cf_copy(job) : encodes ? cf_encode(job) : cf_decode(job));
    TRY(cf_output_flush(&job->output, job->error));
    job->loudness = NULL; /* what is read from now on is read again */
    if (is_better_copied(job))
        TRY(cf_copy(job));
    TRY(check_smaller(job));
    if (job->in_place)
        TRY(cf_prove_replacement(job));
    TRY(cf_job_check_strict(job));
    return job->record->result.outcome == CUFLAC_OUTCOME_SKIPPED ? CUFLAC_OK : publish(job);
}
