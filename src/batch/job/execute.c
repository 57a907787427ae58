/* Decides what happens to each output of a job: it is skipped, compared, refused or written. */
#include "batch/job/steps.h"

#include "batch/place.h"

static cuflac_status start_track(struct job *job, bool keeps_tags)
{
    if (!job->settings->replay_gain || job->entry->is_copy)
        return CUFLAC_OK;
    if (!output_is_file(&job->output) ||
        (job->in_place && job->input.info->container == CONTAINER_OGG_FLAC))
        return FAIL(job->error, CUFLAC_ERROR_ARGUMENT,
                    "ReplayGain cannot be added to a pipe, or to Ogg FLAC");
    if (job->settings->dry_run)
        return CUFLAC_OK;
    keeps_tags &= job->output.kind == OUTPUT_EXISTING;
    TRY(cf_track_start(&job->record->track, job->input.info, keeps_tags ? job->output.path : NULL,
                       job->error));
    job->loudness = job->record->track->loudness;
    return CUFLAC_OK;
}

/* An image's warnings come with its first track. A strict batch must fail each of the others too.
 */
static bool warns_of_input(const struct job *job)
{
    return !job->entry->same_input || job->settings->strict;
}

/* ---- An output that exists ---- */

/* Skips the entry if its output is complete. Otherwise fails, or gets ready to replace it. */
static cuflac_status resume(struct job *job)
{
    const struct file_settings *settings = job->settings;
    struct record *record = job->record;
    TRY(start_track(job, true));

    /* A deletion compares all the audio later on, but by then it is too late to replace. */
    unsigned comparison = COMPARE_END;
    if (record->to_delete && settings->dry_run)
        comparison = warns_of_input(job) ? COMPARE_METADATA : COMPARE_END;
    else if (record->track || (record->to_delete && settings->replace))
        comparison = COMPARE_AUDIO;
    struct input_file output = {.path = job->output.path};
    cuflac_status status = cf_compare(job, &output, comparison);
    cf_input_file_close(&output);
    if (status == CUFLAC_OK)
        result_skip(&record->result, "the output exists, and is complete");
    if (status != CUFLAC_ERROR_VERIFY)
        return status;

    if (!settings->replace || job->input.found.kind != FILE_REGULAR)
        return FAIL(job->error, CUFLAC_ERROR_EXISTS,
                    "%s exists, but is not a complete copy of the input (%s)", job->output.path,
                    job->error->message);
    *job->error = (struct error){0};
    TRY(cf_input_file_open(&job->input, job->error));
    return cf_job_turn_to(job, job->entry, record);
}

static cuflac_status compare_output(struct job *job)
{
    struct input_file output = {.path = job->entry->output};
    if (cf_path_info(output.path, &output.found) != 0 || output.found.kind != FILE_REGULAR)
        return FAIL(job->error, CUFLAC_ERROR_VERIFY, "its output, %s, is missing", output.path);
    /* A mirror is never its own, but its copies may have been made into links to save room. */
    if (!job->settings->mirror &&
        cf_is_one_file(job->input.path, &job->input.found, output.path, &output.found))
        return FAIL(job->error, CUFLAC_ERROR_ARGUMENT,
                    "its output is the input itself, so there is no second file to compare with");
    if (job->settings->dry_run) {
        job->record->result.outcome = CUFLAC_OUTCOME_PLANNED;
        return CUFLAC_OK;
    }
    cuflac_status status = job->entry->is_copy ? cf_compare_copy(job, &output)
                                               : cf_compare(job, &output, COMPARE_AUDIO);
    cf_input_file_close(&output);
    if (status == CUFLAC_ERROR_VERIFY)
        return FAIL(job->error, status, "%s does not match: %s", output.path, job->error->message);
    return status;
}

/* ---- The whole job ---- */

/* Our own outputs get their time last, so a write was never the last thing to happen to them. */
static bool is_edited(const struct job *job)
{
    const struct file_info *output = &job->output.found;
    return same_time(output->written, output->changed) &&
           is_later(output->written, job->input.found.changed);
}

static cuflac_status prepare_output(struct job *job)
{
    const struct file_settings *settings = job->settings;
    struct input_file *input = &job->input;
    struct output *output = &job->output;
    bool recompresses = settings->operation == CUFLAC_OPERATION_RECOMPRESS;
    if (recompresses && !cf_input_file_is_named(input))
        return FAIL(job->error, CUFLAC_ERROR_ARGUMENT, "only a regular file can be recompressed");

    TRY(cf_output_examine(output, result_path(&job->record->result), job->runner->cancelled,
                          job->error));
    if (output_is_file(output) && !settings->dry_run)
        cf_staged_sweep(output->path);
    job->in_place =
        recompresses || (output->found.kind == FILE_REGULAR && input->found.kind == FILE_REGULAR &&
                         cf_is_one_file(input->path, &input->found, output->path, &output->found));
    if (job->in_place) {
        /* One name for both: exfat-fuse crashes if a file is open under another spelling. */
        input->path = output->path = path_is_standard(input->path) ? output->path : input->path;
        return cf_check_in_place(job);
    }

    cf_plan_deletion(job);
    if (output->kind == OUTPUT_EXISTING &&
        (settings->skip_existing || job->entry->freshness == UNMEASURED))
        return resume(job);
    if (output->kind == OUTPUT_EXISTING && !settings->replace)
        return FAIL(job->error, CUFLAC_ERROR_EXISTS, "%s already exists", output->path);
    if (output->kind == OUTPUT_EXISTING && settings->mirror && !settings->redo_all &&
        is_edited(job))
        cf_warn(&job->warner, "replacing %s loses what another program has changed in it",
                output->path);
    return CUFLAC_OK;
}

/* A tag behind a FLAC stream shows only once the last frame is read, even in a dry run. */
static cuflac_status look_behind_audio(struct job *job)
{
    uint8_t pcm[TRANSFER_BYTES];
    size_t samples = 1;
    if (input_file_samples(&job->input) > 0)
        TRY(cf_input_file_skip(&job->input, input_file_samples(&job->input) - 1, job->error));
    while (samples > 0)
        TRY(cf_job_read(job, pcm, sizeof pcm / pcm_stride(&job->input.info->format), &samples));
    return job->in_place ? cf_check_in_place(job) : CUFLAC_OK;
}

static void warn_of_sheet(struct job *job)
{
    const struct part *part = job->entry->part;
    if (!part || !warns_of_input(job))
        return;
    if (part->guessed_text)
        cf_warn_because(&job->warner, CUFLAC_CAUSE_CHARSET,
                        "its cue sheet is not Unicode, and was read as Windows-1252");
    if (part->has_data)
        cf_warn(&job->warner, "the data track of its cue sheet is left out");
    if (job->settings->foreign_metadata == CUFLAC_FOREIGN_KEEP)
        cf_warn(&job->warner, "foreign metadata describes the whole audio, so no track keeps it");
}

static cuflac_status run_entry(struct job *job)
{
    const struct file_settings *settings = job->settings;
    struct cuflac_result *result = &job->record->result;
    if (settings->operation != CUFLAC_OPERATION_ENCODE && !is_flac(job->input.info))
        return FAIL(job->error, CUFLAC_ERROR_INPUT, "not a FLAC file");
    if (settings->compare)
        return compare_output(job);

    warn_of_sheet(job);
    bool tests = settings->operation == CUFLAC_OPERATION_TEST;
    if (!tests)
        TRY(prepare_output(job));
    bool input_goes = job->in_place || job->record->to_delete;
    if (input_goes && settings->dry_run && is_flac(job->input.info) &&
        result->outcome != CUFLAC_OUTCOME_SKIPPED)
        TRY(look_behind_audio(job));
    if (result->outcome == CUFLAC_OUTCOME_SKIPPED)
        return CUFLAC_OK;

    /* A strict batch fails before it writes. Any other names the losses when they happen. */
    if (input_goes && (settings->dry_run || settings->strict) && warns_of_input(job))
        TRY(cf_foretell_losses(job));
    TRY(start_track(job, input_goes));
    if (settings->dry_run) {
        result->outcome = CUFLAC_OUTCOME_PLANNED;
        return CUFLAC_OK;
    }
    if (input_goes)
        TRY(cf_job_check_strict(job));
    return tests ? cf_test(job) : cf_write_output(job);
}

static void note_figures(const struct job *job, struct cuflac_result *result)
{
    const struct input_file *input = &job->input;
    struct figures *figures = &result->figures;
    if (input->found.kind == FILE_REGULAR)
        figures->input_bytes = job->entry->same_input ? 0 : input->found.size;
    if (!input->info)
        return;
    if (input->found.kind != FILE_REGULAR)
        figures->input_bytes = cf_input_position(input->input);
    figures->format = input->info->format;
    if (!cf_writes_flac(job->settings) && input->info->has_md5 && !cf_why_partial(job->settings) &&
        !job->settings->chained_streams)
        result_set_md5(result, input->info->md5);
    figures->samples = cf_job_samples(job);
    if (figures->samples == 0 && input->position > input->first)
        figures->samples = input->position - input->first;
    if (job->in_place && result->outcome == CUFLAC_OUTCOME_SKIPPED) {
        figures->output_bytes = figures->input_bytes;
        result_set_md5(result, input->info->md5);
    }
}

/* Whether the remedy that a reader's cause stands for would work with this operation. */
static bool is_useful(cuflac_cause cause, const struct file_settings *settings)
{
    if (cause == CUFLAC_CAUSE_UNKNOWN_FORMAT || cause == CUFLAC_CAUSE_WRONG_LENGTH)
        return settings->operation == CUFLAC_OPERATION_ENCODE;
    return cause != CUFLAC_CAUSE_DAMAGED_FLAC || settings->operation == CUFLAC_OPERATION_ENCODE ||
           settings->operation == CUFLAC_OPERATION_DECODE;
}

static void do_entry(struct job *job, const struct entry *entry, struct record *record)
{
    struct error *error = &record->result.error;
    job->warned = job->in_place = job->write_failed = false;
    job->loudness = NULL;
    cuflac_status status = cf_job_turn_to(job, entry, record);
    if (status == CUFLAC_OK)
        status = run_entry(job);
    if (status == CUFLAC_OK)
        status = cf_job_check_strict(job);
    if (!is_useful(error->cause, job->settings))
        error->cause = CUFLAC_CAUSE_OTHER;
    note_figures(job, &record->result);
    record->input = job->input.found;
    cf_input_file_close(&job->sequel);
    result_conclude(&record->result, cf_output_close(&job->output, status, error));
}

static void report_clash(const struct entry *entry, struct cuflac_result *result)
{
    result->figures.input_bytes = entry->size;
    if (entry->clash == CLASH_REPEATED)
        result_skip(result, "it is named more than once");
    else
        result_conclude(result, FAIL(&result->error, CUFLAC_ERROR_ARGUMENT,
                                     entry->clash == CLASH_SHARED_OUTPUT
                                         ? "its output, %s, is also the output of %s"
                                         : "its output, %s, is the input %s",
                                     result_path(result), entry->other));
}

/* A word on a cue sheet has no output, and is a warning if it is no failure. */
static void report_verdict(struct runner *runner, const struct entry *entry, struct record *record)
{
    record->result.error = *entry->verdict;
    record->result.outcome = CUFLAC_OUTCOME_SKIPPED;
    result_conclude(&record->result, entry->verdict->status);
    if (!entry->output && entry->verdict->status == CUFLAC_OK)
        cf_warn_after_job(runner, record, entry->verdict->message);
}

void cf_job_run(struct runner *runner, const struct entry *entries, struct record *records,
                size_t count)
{
    struct job job;
    cf_job_start(&job, runner, entries);
    bool to_delete = true;
    for (size_t i = 0; i < count; i++) {
        struct cuflac_result *result = &records[i].result;
        result->input = entries[i].input;
        result->output = entries[i].output;
        result->figures.copied = entries[i].is_copy;
        records[i].is_aside = entries[i].is_copy || (entries[i].verdict && !entries[i].output);
        if (entries[i].verdict)
            report_verdict(runner, &entries[i], &records[i]);
        else if (entries[i].clash != CLASH_NONE)
            report_clash(&entries[i], result);
        else if (entries[i].freshness == CURRENT && !runner->settings->compare)
            result_skip(result, "it has not changed");
        else
            do_entry(&job, &entries[i], &records[i]);
        to_delete &= records[i].to_delete && result->outcome != CUFLAC_OUTCOME_FAILED;
        records[i].to_delete = to_delete;
    }
    cf_input_file_close(&job.input);
}
