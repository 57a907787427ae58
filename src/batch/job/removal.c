/*
 * The one rule by which an input is deleted or replaced: only when its outputs, read back, hold all
 * its audio, and nobody has changed it or is writing to it. Whatever else goes with it is named in
 * a warning first, at which a strict batch stops.
 */
#include "batch/job/steps.h"

#include "api/encoder.h"
#include "batch/place.h"
#include "os/folder.h"

#include <stdio.h>

static const char has_writer[] = "another program has it open for writing";

static cuflac_status check_holds_input(struct job *job, struct input_file *output, bool is_last)
{
    cuflac_status status =
        cf_compare(job, output, COMPARE_AUDIO | (is_last ? COMPARE_METADATA : 0));
    if (status == CUFLAC_ERROR_VERIFY)
        return FAIL(job->error, status, "%s failed verification: %s", output->path,
                    job->error->message);
    return status == CUFLAC_OK ? cf_job_check_strict(job) : status;
}

/* ---- Deleting ---- */

void cf_plan_deletion(struct job *job)
{
    if (!job->settings->delete_input || !cf_input_file_is_named(&job->input))
        return;
    const struct part *part = job->entry->part;
    const char *reason = part ? part->reason_to_keep : cf_why_partial(job->settings);
    if (!output_is_file(&job->output))
        reason = "the output is not a file";
    else if (cf_file_has_writer(job->input.file))
        reason = has_writer;
    if (reason && (!job->entry->same_input || job->record[-1].to_delete))
        cf_warn(&job->warner, "not deleted: %s", reason);
    job->record->to_delete = !reason;
}

void cf_keep_input(struct runner *runner, struct record *record, const char *reason)
{
    char message[128];
    snprintf(message, sizeof message, "not deleted: %s", reason);
    if (record->to_delete && record->result.outcome != CUFLAC_OUTCOME_FAILED &&
        !atomic_load(runner->cancelled))
        cf_warn_after_job(runner, record, message);
    record->to_delete = false;
}

/* An output of this run is synced already, but its name is not. */
static cuflac_status sync_output(struct job *job, const struct input_file *output)
{
    struct runner *runner = job->runner;
    if (job->record->result.outcome == CUFLAC_OUTCOME_SKIPPED)
        TRY(cf_check(job->error, cf_file_sync(output->file), "cannot sync %s", output->path));
    char resolved[MAX_PATH_SIZE];
    struct file_info name;
    if (cf_link_info(output->path, &name) == 0 && name.kind == FILE_LINK &&
        cf_path_resolve(output->path, resolved) == 0)
        TRY(cf_sync_name(resolved, false, job->error));

    size_t length = (size_t)(path_name(output->path) - output->path);
    bool is_new_folder =
        (job->settings->make_folders || job->entry->part) &&
        (!runner->last_synced || strncmp(runner->last_synced, output->path, length) != 0);
    TRY(cf_sync_name(output->path, is_new_folder, job->error));
    runner->last_synced = output->path;
    return CUFLAC_OK;
}

static cuflac_status check_output(struct job *job, struct input_file *output, bool is_last)
{
    const struct file_info *input = &job->input.found, *found = &output->found;
    cuflac_status status = check_holds_input(job, output, is_last);
    if (status == CUFLAC_ERROR_VERIFY && same_version(found, &job->record->output) &&
        cf_input_file_check_unchanged(&job->input, input, false, job->error) == CUFLAC_OK)
        cf_path_delete(output->path); /* ours, and damaged */
    TRY(status);

    if (cf_is_one_name(job->input.path, output->path))
        return FAIL(job->error, CUFLAC_ERROR_ARGUMENT, "not deleted: %s is the input itself",
                    output->path);
    TRY(sync_output(job, output));
    struct file_info now;
    if (cf_path_info(output->path, &now) != 0 || !same_version(&now, found))
        return FAIL(job->error, CUFLAC_ERROR_SYSTEM,
                    "not deleted: someone else changed the output");
    return CUFLAC_OK;
}

static cuflac_status check_outputs(struct job *job, const struct entry *entries,
                                   struct record *records, size_t count)
{
    static const char gap[] = "not deleted: its outputs leave out some of the audio";
    struct input_file *input = &job->input;
    for (size_t i = 0; i < count; i++) {
        uint64_t covered = input->position;
        cuflac_status status = cf_job_turn_to(job, &entries[i], &records[i]);
        TRY(cf_input_file_check_unchanged(input, &records[i].input, true, job->error));
        TRY(status);
        if (input->first != covered)
            return FAIL(job->error, CUFLAC_ERROR_ARGUMENT, gap);
        struct input_file output = {.path = entries[i].output};
        status = check_output(job, &output, i + 1 == count);
        cf_input_file_close(&output);
        TRY(status);
    }
    if (input->end != RANGE_END && input->end != input->info->samples)
        return FAIL(job->error, CUFLAC_ERROR_ARGUMENT, gap);
    return cf_input_file_check_unchanged(input, &input->found, true, job->error);
}

void cf_delete_input(struct runner *runner, const struct entry *entries, struct record *records,
                     size_t count)
{
    struct job job;
    struct record *last = &records[count - 1];
    cf_job_start(&job, runner, entries);
    job.input.options.warner = (struct warner){0}; /* the first reading gave its warnings */
    cuflac_status status = check_outputs(&job, entries, records, count);
    if (status == CUFLAC_OK && cf_file_has_writer(job.input.file))
        cf_keep_input(runner, last, has_writer);
    cf_input_file_close(&job.input);
    if (status == CUFLAC_OK && last->to_delete)
        status = cf_check(job.error, cf_path_delete(entries->input),
                          "the output is complete, but the input cannot be deleted");
    result_conclude(&job.record->result, status);
    last->to_delete = false;
}

/* ---- Replacing ---- */

/* Whether the settings ask for more than a smaller file. A mirror's copy can be given a gain. */
static bool asks_for_changes(const struct job *job)
{
    cuflac_encoder *encoder = job->runner->encoder;
    const struct metadata *own = cf_encoder_metadata(encoder);
    const struct input_info *info = job->input.info;
    const FLAC__StreamMetadata *padding =
        cf_blocks_find(&info->blocks, FLAC__METADATA_TYPE_PADDING);
    int64_t block_size = cf_encoder_setting(encoder, CUFLAC_BLOCK_SIZE);
    int64_t padding_size = cf_encoder_setting(encoder, CUFLAC_PADDING);
    bool is_fixed = info->min_block == info->max_block;

    return own->blocks.count > 0 || cf_job_request(job)->blocks.count > 0 || own->cue_sheet ||
           own->seek_points.count > 0 || (job->settings->replay_gain && job->in_place) ||
           cf_wants_cover(job) || info->lost_tags || info->lost_pictures ||
           (job->settings->ogg && info->container != CONTAINER_OGG_FLAC) ||
           (block_size != CUFLAC_AUTO && (!is_fixed || block_size != info->max_block)) ||
           (cf_encoder_setting(encoder, CUFLAC_BLOCKING) == CUFLAC_BLOCKING_FIXED && !is_fixed) ||
           (padding_size != CUFLAC_AUTO && padding_size != (padding ? padding->length : 0)) ||
           !cf_encoder_setting(encoder, CUFLAC_SEEK_TABLE) ||
           cf_encoder_setting(encoder, CUFLAC_LIMIT_MIN_BITRATE);
}

/* Whether the input lacks a length or an MD5 that the output has. */
static bool completes_header(const struct job *job)
{
    const struct input_info *info = job->input.info;
    uint64_t samples = job->input.position;
    return (!info->has_md5 && cf_encoder_setting(job->runner->encoder, CUFLAC_MD5)) ||
           (info->samples == 0 && samples > 0 && samples < UINT64_C(1) << 36);
}

bool cf_is_improvement(const struct job *job)
{
    return job->output.size < job->input.found.size || asks_for_changes(job) ||
           completes_header(job);
}

/* Why replacing the input would do harm, or null. */
static const char *reason_to_leave(const struct job *job, cuflac_cause *cause)
{
    struct file_info name;
    if (cf_link_info(job->input.path, &name) == 0 && name.kind == FILE_LINK)
        return "it is a symbolic link; name the file that it leads to";
    if (job->input.found.names > 1)
        return "it has other hard links, which would keep the old content";
    if (cf_file_has_writer(job->input.file))
        return has_writer;
    if (!*job->input.info->lost_chunks || job->settings->replace)
        return NULL;
    *cause = CUFLAC_CAUSE_EXTRA_DATA;
    return "it has data outside the FLAC stream, such as an ID3 tag";
}

cuflac_status cf_check_in_place(struct job *job)
{
    const struct file_settings *settings = job->settings;
    bool is_possible = !settings->mirror && !job->entry->part && is_flac(job->input.info) &&
                       cf_writes_flac(settings);
    bool is_allowed = settings->operation == CUFLAC_OPERATION_RECOMPRESS ||
                      (settings->replace && !settings->never_in_place);
    if (!is_possible || !is_allowed || !output_is_file(&job->output))
        return FAIL_BECAUSE(job->error, CUFLAC_ERROR_ARGUMENT,
                            is_possible ? CUFLAC_CAUSE_OUTPUT_IS_INPUT : CUFLAC_CAUSE_OTHER,
                            "the output would be the input itself");
    if (cf_why_partial(settings))
        return FAIL(job->error, CUFLAC_ERROR_ARGUMENT, "the input is not replaced, since %s",
                    cf_why_partial(settings));

    cuflac_cause cause = CUFLAC_CAUSE_OTHER;
    const char *reason = reason_to_leave(job, &cause);
    if (!reason)
        return CUFLAC_OK;
    if (asks_for_changes(job))
        return FAIL_BECAUSE(job->error, CUFLAC_ERROR_INPUT, cause, "not changed: %s", reason);
    cf_warn_because(&job->warner, cause, "not replaced: %s", reason);
    result_skip(&job->record->result, reason);
    return CUFLAC_OK;
}

cuflac_status cf_prove_replacement(struct job *job)
{
    struct cuflac_result *result = &job->record->result;
    if (!cf_is_improvement(job)) {
        /* Whoever asked for an encode may be counting on its level. */
        if (job->settings->operation == CUFLAC_OPERATION_ENCODE)
            cf_warn(&job->warner, "not replaced: the result is no smaller; name another output");
        result_skip(result, "the result is no smaller");
        return CUFLAC_OK;
    }
    /* Again, since a tag behind the audio shows only now. */
    TRY(cf_check_in_place(job));
    if (result->outcome == CUFLAC_OUTCOME_SKIPPED)
        return CUFLAC_OK;

    /* The name is still the input's, so this output is read back through its open file. */
    struct input_file output = {
        .path = job->output.path, .is_borrowed = true, .file = job->output.staged.file};
    TRY(cf_input_file_open(&job->input, job->error));
    TRY(cf_input_file_select(&job->input, job->range, job->error));
    cuflac_status status = check_holds_input(job, &output, true);
    cf_input_file_close(&output);
    return status;
}
