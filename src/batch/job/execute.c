/* Takes a job through its steps, so that its outputs appear together or not at all. */
#include "batch/job/steps.h"

#include "formats/speakers.h"

static bool any_is_to(const struct job *job, enum action action)
{
    for (size_t i = 0; i < job->count; i++)
        if (job->targets[i].decision.action == action)
            return true;
    return false;
}

bool cf_job_deletes(const struct target *first)
{
    for (size_t i = 0; i < first->job_size; i++)
        if (has_failed(&first[i]) || first[i].decision.fate != INPUT_DELETED)
            return false;
    return true;
}

static bool any_failed(const struct job *job)
{
    for (size_t i = 0; i < job->count; i++)
        if (has_failed(&job->targets[i]))
            return true;
    return false;
}

/* A file that is left as it is has no more steps. */
static bool is_skipped(const struct job *job)
{
    return !job->targets->facts.has_looked ||
           (job->count == 1 && job->targets->decision.action == ACTION_SKIP);
}

/* ---- Look, decide and make ---- */

static cuflac_status start_measuring(struct job *job)
{
    if (!is_album_member(job->entry))
        return CUFLAC_OK;
    const struct input_info *info = job->input.info;
    uint32_t mask =
        info->channel_mask ? info->channel_mask : cf_speakers_default_mask(info->format.channels);
    /* An output that is published before its album is measured keeps its old gain meanwhile. */
    job->target->gain = job->target->old_gain;
    return cf_loudness_new(&info->format, mask, &job->target->loudness, job->error);
}

/* Takes a step that reads the input. A copy has no audio, and so no ranges. */
static cuflac_status read_input(struct job *job, job_step *step)
{
    return job->entry->is_copy ? step(job) : cf_job_read_all(job, step);
}

static cuflac_status look_and_decide(struct job *job)
{
    TRY(cf_job_decide(job));
    if (!any_is_to(job, ACTION_LOOK))
        return CUFLAC_OK;
    TRY(cf_job_may_go_on(job));
    TRY(cf_look(job));
    if (cf_adds_gain(job->settings))
        TRY(cf_job_each(job, start_measuring));
    if (job->runner->mirror && !job->settings->compare)
        TRY(cf_mirror_look(job));
    TRY(cf_job_decide(job));

    if (job->settings->compare && job->settings->dry_run)
        return CUFLAC_OK;
    if (any_is_to(job, ACTION_COMPARE_ALL))
        TRY(read_input(job, cf_compare_existing));
    else if (any_is_to(job, ACTION_COMPARE_END))
        TRY(cf_job_visit_ranges(job, cf_compare_existing));
    else
        return CUFLAC_OK;
    TRY(cf_look_again(job));
    return cf_job_decide(job);
}

/* Whether the input has still to be read, to make or to test an output, or to measure one. */
static bool has_work(const struct job *job)
{
    for (const struct target *target = job->targets; target < job->targets + job->count; target++) {
        enum action action = target->decision.action;
        if (action == ACTION_KEEP ? target->loudness && !target->is_measured
                                  : action != ACTION_SKIP)
            return true;
    }
    return false;
}

static cuflac_status make(struct job *job)
{
    TRY(look_and_decide(job));
    if (!job->target->facts.has_looked)
        return CUFLAC_OK;
    TRY(cf_job_may_go_on(job));
    if (job->settings->dry_run)
        return CUFLAC_OK;
    if (any_is_to(job, ACTION_MOVE)) {
        TRY(cf_job_each(job, cf_mirror_move));
        TRY(cf_job_decide(job));
    }
    if (!has_work(job))
        return CUFLAC_OK;
    if (any_is_to(job, ACTION_TEST)) {
        TRY(read_input(job, cf_test));
        return cf_job_may_go_on(job);
    }

    TRY(read_input(job, cf_make));
    TRY(cf_look_again(job));
    TRY(cf_job_decide(job));
    /* Only now may it have turned out that a FLAC file is better copied. */
    return any_is_to(job, ACTION_COPY) ? cf_job_each(job, cf_make) : CUFLAC_OK;
}

/* A message about a cue sheet belongs to no output. It is a warning, unless the sheet failed. */
static cuflac_status give_notice(struct job *job)
{
    const struct notice *notice = &job->entry->notice;
    if (!notice->message)
        return CUFLAC_OK;
    job->target->decision.action = ACTION_SKIP;
    if (notice->status != CUFLAC_OK)
        return FAIL_BECAUSE(job->error, notice->status, notice->cause, "%s", notice->message);
    cf_result_set(&job->target->result, CUFLAC_OUTCOME_SKIPPED, notice->message);
    job->target->result.cause = notice->cause;
    if (!job->entry->output && !job->entry->is_optional)
        cf_warn(&job->warner, "%s", notice->message);
    return cf_job_may_go_on(job);
}

static cuflac_status make_and_publish(struct job *job)
{
    TRY(cf_job_each(job, give_notice));
    if (!job->targets->entry->notice.message)
        TRY(make(job));
    for (struct target *target = job->targets; target < job->targets + job->count; target++)
        if (target->decision.action == ACTION_SKIP || !target->is_made)
            cf_close_output(target, CUFLAC_OK, job->error);
    bool waits = job->targets->waits_for_album && job->targets->loudness;
    return waits ? cf_job_may_go_on(job) : cf_publish(job);
}

void cf_run_job(struct runner *runner, struct target *first)
{
    const struct file_settings *settings = runner->settings;
    for (struct target *target = first; target < first + first->job_size; target++)
        target->result = (struct cuflac_result){.index = target->entry->index,
                                                .input = target->entry->input,
                                                .output = target->entry->output,
                                                .figures.copied = target->entry->is_copy};
    cf_job_do(runner, first, make_and_publish);

    bool finds_damage = settings->compare || settings->operation == CUFLAC_OPERATION_TEST;
    for (size_t i = 0; i < first->job_size && finds_damage && !settings->dry_run; i++)
        if (has_failed(&first[i]))
            cf_record_note_failed_check(output_path(first[i].entry));
}

/* ---- Prove and publish ---- */

static bool any_is_made(const struct job *job, bool unproved)
{
    for (size_t i = 0; i < job->count; i++)
        if (job->targets[i].is_made && (!unproved || job->targets[i].is_proved_later))
            return true;
    return false;
}

static cuflac_status prove(struct job *job)
{
    TRY(cf_check_input(job));
    job->input.options.by_libflac = true;
    job->has_read = true;
    return cf_job_visit_ranges(job, cf_prove);
}

cuflac_status cf_publish(struct job *job)
{
    if (!cf_writes_files(job->settings) || is_skipped(job) || any_failed(job))
        return CUFLAC_OK;
    TRY(cf_job_each(job, cf_add_gain));
    if (any_is_made(job, false)) {
        TRY(cf_seal_outputs(job));
        if (any_is_made(job, true))
            TRY(prove(job));

        /* Syncing and proving can take long. */
        TRY(cf_check_input(job));
        TRY(cf_look_for_other_users(job));
        TRY(cf_job_decide(job));
        TRY(check_cancelled(job->runner->cancelled, job->error));
        TRY(cf_job_may_go_on(job));
        if (is_skipped(job))
            return cf_close_output(job->target, CUFLAC_OK, job->error);
        if (job->runner->mirror)
            TRY(cf_mirror_note_made(job));
        TRY(cf_name_outputs(job));
    }
    return job->runner->mirror ? cf_mirror_note_published(job) : CUFLAC_OK;
}

/* ---- Delete ---- */

cuflac_status cf_delete_input(struct job *job)
{
    if (is_skipped(job) || any_failed(job))
        return CUFLAC_OK;
    bool deletes = cf_job_deletes(job->targets) && !job->settings->dry_run;
    if (deletes) {
        TRY(check_cancelled(job->runner->cancelled, job->error));
        TRY(cf_secure_outputs(job));
        TRY(cf_check_input(job));
        TRY(cf_look_for_other_users(job));
    }
    TRY(cf_job_decide(job));
    TRY(cf_job_each(job, cf_check_obstacle));
    TRY(cf_job_may_go_on(job));
    cf_job_close_input(job);
    if (!deletes || !cf_job_deletes(job->targets))
        return CUFLAC_OK;
    return cf_check(job->error, cf_path_delete(job->entry->input),
                    "the output is complete, but the input cannot be deleted");
}
