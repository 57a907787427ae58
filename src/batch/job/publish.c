/* Gives a job's outputs their names, and checks that they are safe before the input is deleted. */
#include "batch/job/steps.h"

#include "batch/place.h"
#include "os/attributes.h"
#include "os/folder.h"

cuflac_status cf_check_input(struct job *job)
{
    struct input_file *input = &job->input;
    const struct target *first = job->targets, *last = first + job->count - 1;
    struct file_info continuation;
    if (first->input.kind != FILE_REGULAR)
        return CUFLAC_OK;
    if (first->facts.output_is_input && path_is_standard(input->path))
        input->path = first->entry->output;
    TRY(cf_input_file_open_bytes(input, job->error));
    if (last->continuation.kind == FILE_REGULAR &&
        (cf_path_info(last->entry->track->continuation, &continuation) ||
         !same_version(&continuation, &last->continuation)))
        return FAIL(job->error, CUFLAC_ERROR_INPUT, "%s changed while it was read",
                    last->entry->track->continuation);
    return cf_input_file_check_unchanged(input, &first->input, first->decision.fate != INPUT_STAYS,
                                         job->error);
}

static cuflac_status copy_attributes(struct job *job)
{
    const struct target *target = job->target;
    struct staged *staged = &target->output->staged;
    if (target->is_retagged || !takes_attributes(job))
        return CUFLAC_OK;
    if (!target->facts.output_is_input)
        return cf_copy_time_and_mode(&target->input, staged->file, job->error);
    TRY(cf_check_input(job));
    return cf_copy_all_attributes(job->input.origin.file, &target->input, staged, job->error);
}

static cuflac_status seal(struct job *job)
{
    struct target *target = job->target;
    struct output *output = target->output;
    if (!target->is_made)
        return CUFLAC_OK;
    TRY(copy_attributes(job));
    target->is_synced = target->decision.fate != INPUT_STAYS || output->kind == OUTPUT_EXISTING ||
                        output->has_recording || target->spool;
    return cf_output_seal(output, target->is_synced, job->error);
}

cuflac_status cf_seal_outputs(struct job *job)
{
    return cf_job_each(job, seal);
}

/* ---- Naming ---- */

/* The version of the one file that the output may replace, or 0 for any. */
static uint64_t replaceable(const struct job *job)
{
    const struct target *target = job->target;
    bool is_forced = job->settings->replace && !target->is_retagged;
    if (target->facts.output_is_input)
        return 0; /* cf_check_input has found it unchanged */
    return is_forced ? job->entry->old_output : cf_hash_version(&target->found);
}

/*
 * Two paths can lead to one file in ways that the survey cannot see. So a file that has appeared or
 * changed since the decision is taken for the output of another input, and is not replaced.
 */
static cuflac_status give_name(struct job *job)
{
    struct output *output = job->target->output;
    bool replaces = job->settings->replace || output->kind == OUTPUT_EXISTING;
    uint64_t version = replaceable(job);
    if (!replaces || !version || !is_file_output(output->kind))
        return cf_output_publish(output, replaces, job->error);

    struct file_info now;
    cf_link_info(output->path, &now);
    if (now.kind != FILE_MISSING && cf_hash_version(&now) != version)
        return FAIL(job->error, CUFLAC_ERROR_EXISTS,
                    "%s was written meanwhile, perhaps as the output of another input",
                    output->path);
    return cf_output_publish(output, now.kind != FILE_MISSING, job->error);
}

static cuflac_status name_output(struct job *job)
{
    struct target *target = job->target;
    if (!target->is_made)
        return CUFLAC_OK;
    cuflac_status status = give_name(job);
    target->has_new_name = status == CUFLAC_OK && target->output->kind == OUTPUT_NEW;

    /* Another run of the same mirror may have been faster. */
    if (status == CUFLAC_ERROR_EXISTS && job->runner->mirror && cf_mirror_has_output(job))
        return CUFLAC_OK;
    return status;
}

/* Notes how the file looks under its name, once it is closed. */
static cuflac_status finish_output(struct job *job)
{
    struct target *target = job->target;
    if (!target->is_made)
        return CUFLAC_OK;
    const char *path = output_path(job->entry);
    bool is_file = is_file_output(target->output->kind);
    if (target->facts.output_is_input || target->is_retagged || (target->spool && is_file))
        TRY(cf_sync_name(target->output->path, false, job->error));
    target->result.figures.output_bytes = target->output->size;
    target->is_published = true;
    TRY(cf_close_output(target, CUFLAC_OK, job->error));
    if (is_file && (job->settings->delete_input || job->runner->mirror || target->loudness))
        cf_path_info(path, &target->found);
    if (target->facts.output_is_input)
        target->input = target->found;
    return CUFLAC_OK;
}

cuflac_status cf_name_outputs(struct job *job)
{
    cf_job_close_input(job); /* Windows replaces no file that is open */
    cuflac_status status = cf_job_each(job, name_output);
    if (status == CUFLAC_OK)
        return cf_job_each(job, finish_output);
    for (struct target *target = job->targets; target < job->target; target++) {
        if (!target->is_made || !target->has_new_name)
            continue;
        cf_close_output(target, status, job->error);
        cf_path_delete(target->entry->output);
    }
    return status;
}

/* ---- Before a deletion ---- */

static cuflac_status sync_content(struct job *job, const char *path)
{
    file_handle file;
    int failure = cf_file_open(path, &file);
    failure = failure ? failure : cf_file_sync(file);
    cf_file_close(file);
    return cf_check(job->error, failure, "cannot sync %s", path);
}

static cuflac_status sync_names(struct job *job, const char *path)
{
    struct runner *runner = job->runner;
    char resolved[MAX_PATH_SIZE];
    struct file_info name;
    if (cf_link_info(path, &name) == 0 && name.kind == FILE_LINK &&
        cf_path_resolve(path, resolved) == 0)
        TRY(cf_sync_name(resolved, false, job->error));

    size_t length = (size_t)(path_name(path) - path);
    bool is_new_folder = makes_folders(job) &&
                         (!runner->last_synced || strncmp(runner->last_synced, path, length) != 0);
    TRY(cf_sync_name(path, is_new_folder, job->error));
    runner->last_synced = path;
    return CUFLAC_OK;
}

static cuflac_status secure(struct job *job)
{
    const struct target *target = job->target;
    const char *path = job->entry->output;
    if (cf_is_one_name(job->entry->input, path))
        return FAIL(job->error, CUFLAC_ERROR_ARGUMENT, "not deleted: %s is the input itself", path);
    if (!target->is_synced)
        TRY(sync_content(job, path));
    TRY(sync_names(job, path));

    /* The name must still lead to the very file that was proved. */
    struct file_info now;
    if (cf_path_info(path, &now) != 0 || !same_version(&now, &target->found) ||
        !same_time(now.changed, target->found.changed) ||
        now.size != target->result.figures.output_bytes)
        return FAIL(job->error, CUFLAC_ERROR_SYSTEM, "not deleted: someone else changed %s", path);
    return CUFLAC_OK;
}

cuflac_status cf_secure_outputs(struct job *job)
{
    return cf_job_each(job, secure);
}
