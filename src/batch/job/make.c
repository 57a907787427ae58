/* Writes one output, out of sight. */
#include "batch/job/steps.h"

#include "batch/gain/retag.h"
#include "batch/place.h"
#include "os/attributes.h"

/* If only a part is taken, the output is compared with that part's share of the input's size. */
static cuflac_status check_smaller(struct job *job)
{
    const struct input_file *input = &job->input;
    bool knows_all = input->origin.found.kind == FILE_REGULAR && input->info->samples > 0;
    double bytes = (double)(knows_all ? input->origin.found.size : cf_input_position(input->input));
    double samples = (double)(knows_all ? input->info->samples : input->position);
    if ((double)job->target->output->size * samples <
        bytes * (double)(input->position - input->first))
        return CUFLAC_OK;
    return FAIL(job->error, CUFLAC_ERROR_INPUT, "the output is no smaller than the input");
}

static cuflac_status open_output(struct job *job)
{
    const struct file_settings *settings = job->settings;
    const struct target *target = job->target;
    enum output_mode mode = takes_attributes(job) ? OUTPUT_PRIVATE : OUTPUT_USUAL;
    if (cf_writes_flac(settings) && !job->entry->is_copy && cf_input_file_is_recording(&job->input))
        mode = OUTPUT_RECORDING;
    return cf_output_open(target->output, mode, makes_folders(job), job->error);
}

/* A FLAC file that encoding has not improved is copied over what was encoded. */
static cuflac_status copy(struct job *job)
{
    struct output *output = job->target->output;
    struct figures *figures = &job->target->result.figures;
    if (output->size > 0)
        TRY(cf_check(job->error, cf_file_truncate(output->staged.file, 0), "cannot write %s",
                     output->path));
    output->size = output->position = 0;
    figures->copied = true;
    figures->verified = false;
    figures->gpu_frames = figures->cpu_frames = 0;
    return job->entry->is_copy ? cf_read_copy(job, output)
                               : cf_read_bytes(job, &job->input, output, &(struct fingerprint){0});
}

cuflac_status cf_make(struct job *job)
{
    const struct file_settings *settings = job->settings;
    struct target *target = job->target;
    bool copies = target->decision.action == ACTION_COPY;
    bool is_done = target->is_made && (!copies || job->entry->is_copy);
    if (is_done || (!copies && target->decision.action != ACTION_MAKE))
        return CUFLAC_OK;
    if (!target->is_made)
        TRY(open_output(job));
    target->is_proved_later = target->decision.fate != INPUT_STAYS;
    TRY(copies ? copy(job) : cf_writes_flac(settings) ? cf_encode(job) : cf_decode(job));
    TRY(cf_output_flush(target->output, job->error));
    target->is_made = true;
    bool may_be_copied = settings->mirror && (copies || target->facts.is_flac);
    return settings->require_smaller && cf_writes_flac(settings) && !may_be_copied
               ? check_smaller(job)
               : CUFLAC_OK;
}

/* ---- ReplayGain ---- */

static cuflac_status write_gain(struct job *job)
{
    struct output *output = job->target->output;
    return cf_retag(output->staged.file, &output->size, &job->target->gain, job->error);
}

/* A header that is rewritten in place can be torn, so a file that has its name is replaced. */
static cuflac_status copy_with_gain(struct job *job, struct input_file *old)
{
    struct target *target = job->target;
    TRY(cf_output_examine(&target->output, old->path, job->runner->cancelled, job->error));
    struct output *output = target->output;
    TRY(cf_input_file_open_bytes(old, job->error));
    if (!same_version(&old->origin.found, &target->found))
        return FAIL(job->error, CUFLAC_ERROR_SYSTEM, "the output was changed by someone else");
    TRY(cf_output_open(output, OUTPUT_PRIVATE, false, job->error));
    TRY(cf_read_bytes(job, old, output, &(struct fingerprint){0}));
    TRY(cf_output_flush(output, job->error));
    target->is_made = target->is_retagged = true;
    target->is_proved_later = target->decision.fate != INPUT_STAYS;
    cf_result_set(&target->result, CUFLAC_OUTCOME_DONE, NULL);
    TRY(write_gain(job));
    return cf_copy_all_attributes(old->origin.file, &old->origin.found, &output->staged,
                                  job->error);
}

cuflac_status cf_add_gain(struct job *job)
{
    struct target *target = job->target;
    if (!target->loudness || !*target->gain.track.gain ||
        (!target->is_made && same_gain_tags(&target->gain, &target->old_gain)))
        return CUFLAC_OK;
    if (!*target->gain.album.gain && target->is_album_measured)
        cf_warn(&job->warner, "no album gain, since another file of the album failed");
    target->old_gain = target->gain;
    if (target->is_made)
        return write_gain(job);
    struct input_file old = {.path = output_path(job->entry)};
    cuflac_status status = copy_with_gain(job, &old);
    cf_input_file_close(&old);
    return status;
}

/* ---- A pipe that the reader has to copy before it can read it ---- */

cuflac_status cf_open_spool(void *user, const char *extension, file_handle *file,
                            struct error *error)
{
    struct job *job = user;
    struct target *target = job->target;
    TRY(cf_output_examine(&target->spool, output_path(job->entry), job->runner->cancelled, error));
    TRY(cf_output_open_spool(target->spool, extension, makes_folders(job), error));
    *file = target->spool->staged.file;
    return CUFLAC_OK;
}
