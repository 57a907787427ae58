/*
 * Decides what may happen to one file, and does it in an order that loses nothing at any moment:
 * write, verify, sync, name the output, sync its folder, and only then delete the input.
 */
#include "batch/job/job.h"

#include "batch/job/transfer.h"
#include "os/attributes.h"
#include "os/path.h"
#include "os/wait.h"

#include <fcntl.h>
#include <unistd.h>

static void warn(void *user, const struct error *warning)
{
    struct job *job = user;
    job->warned = true;
    if (job->driver->warn)
        job->driver->warn(job->driver->user, job->result.input, warning);
}

static cuflac_status check_strict(struct job *job)
{
    if (job->warned && job->driver->settings->strict)
        return FAIL(&job->result.error, CUFLAC_ERROR_INPUT, "a warning is treated as an error");
    return CUFLAC_OK;
}

cuflac_status cf_job_read(struct job *job, uint8_t *pcm, size_t capacity, size_t *samples)
{
    struct driver *driver = job->driver;
    struct error *error = &job->result.error;
    TRY(cf_input_file_read(&job->source, pcm, capacity, samples, error));
    if (driver->advance)
        driver->advance(driver->user, cf_input_position(job->source.input));
    return job->loudness ? cf_loudness_add(job->loudness, pcm, *samples, error) : CUFLAC_OK;
}

/* ---- What is allowed ---- */

/* Why replacing the input would do harm, or null. */
static const char *reason_to_leave(const struct job *job)
{
    struct stat name;
    if (lstat(job->result.input, &name) == 0 && S_ISLNK(name.st_mode))
        return "it is a symbolic link; name the file that it leads to";
    if (job->source.stat.st_nlink > 1)
        return "it has other hard links, which would keep the old content";
    if (*job->source.info->lost_chunks && !job->driver->settings->replace)
        return "it has data outside the FLAC stream, such as an ID3 tag, which only -f drops";
    return NULL;
}

static bool skips_in_place(struct job *job)
{
    const char *reason = reason_to_leave(job);
    if (reason) {
        cf_warn(&job->warner, "not replaced: %s", reason);
        result_skip(&job->result, reason);
    }
    return reason != NULL;
}

static cuflac_status check_in_place(struct job *job)
{
    const struct file_settings *settings = job->driver->settings;
    struct error *error = &job->result.error;
    bool allowed = settings->operation == CUFLAC_OPERATION_RECOMPRESS ||
                   (settings->operation == CUFLAC_OPERATION_ENCODE && settings->replace &&
                    !settings->never_in_place);
    if (!cf_input_file_is_flac(&job->source) || !output_is_file(&job->output) || !allowed)
        return FAIL(error, CUFLAC_ERROR_ARGUMENT, "the output would be the input itself%s",
                    cf_input_file_is_flac(&job->source) && cf_writes_flac(settings)
                        ? "; use --recompress, or name another output"
                        : "");
    if (cf_why_partial(settings))
        return FAIL(error, CUFLAC_ERROR_ARGUMENT, "the input is not replaced, since %s",
                    cf_why_partial(settings));

    skips_in_place(job);
    return CUFLAC_OK;
}

static void decide_deletion(struct job *job)
{
    const struct file_settings *settings = job->driver->settings;
    if (!settings->delete_input || job->in_place || !cf_input_file_is_named(&job->source))
        return;
    const char *reason =
        output_is_file(&job->output) ? cf_why_partial(settings) : "the output is not a file";
    if (reason)
        cf_warn(&job->warner, "not deleted: %s", reason);
    job->to_delete = !reason;
}

static void warn_of_lost_chunks(struct job *job)
{
    const char *lost = job->source.info->lost_chunks;
    if (*lost && (job->to_delete || job->in_place))
        cf_warn(&job->warner, "these chunks are lost with the input: %s%s", lost,
                cf_input_file_is_flac(&job->source) ? "" : "; --keep-foreign-metadata saves them");
}

/* ---- The end of a job whose output is good ---- */

static cuflac_status sync_folders(struct job *job)
{
    struct driver *driver = job->driver;
    const char *output = job->result.output, *last = driver->last_synced;
    TRY(cf_path_sync_entry(job->output.path, &job->result.error));
    if (!job->to_delete || !driver->settings->make_folders)
        return CUFLAC_OK;

    size_t length = (size_t)(path_name(output) - output);
    if (!last || strncmp(last, output, length) != 0)
        TRY(cf_path_sync_ancestors(output, &job->result.error));
    driver->last_synced = output;
    return CUFLAC_OK;
}

/* `fd` is the output, which has its name, and is synced if the input is to go. */
static cuflac_status write_receipt(struct job *job, int fd)
{
    if (job->to_delete || job->in_place)
        TRY(sync_folders(job));
    if ((job->to_delete || job->loudness) && fstat(fd, &job->receipt.output) != 0)
        return FAIL_SYSTEM(&job->result.error, errno, "cannot examine the output");
    job->receipt.input = job->source.stat;
    job->receipt.deletable = job->to_delete;
    return CUFLAC_OK;
}

cuflac_status cf_delete_input(const char *input, const char *output, const struct receipt *receipt,
                              struct error *error)
{
    if (!receipt->deletable)
        return CUFLAC_OK;
    struct stat now;
    if (stat(output, &now) != 0 || !same_file(&now, &receipt->output) ||
        now.st_size != receipt->output.st_size)
        return FAIL(error, CUFLAC_ERROR_SYSTEM, "not deleted: someone else changed the output");
    TRY(cf_check_unchanged(input, &receipt->input, error));
    if (unlink(input) != 0)
        return FAIL_SYSTEM(error, errno, "the output is complete, but the input cannot be deleted");
    return CUFLAC_OK;
}

/* ---- An output that exists ---- */

static cuflac_status accept_existing(struct job *job, int fd)
{
    const struct file_settings *settings = job->driver->settings;
    struct error *error = &job->result.error;
    bool all = (job->to_delete && !settings->dry_run) || job->loudness;
    TRY(cf_compare(job, fd, all));
    job->result.figures.output_bytes = (uint64_t)job->output.found.st_size;
    result_skip(&job->result, SKIPPED_AS_COMPLETE);
    if (settings->dry_run)
        return CUFLAC_OK;

    warn_of_lost_chunks(job);
    TRY(check_strict(job));
    if (job->to_delete && fsync(fd) != 0)
        return FAIL_SYSTEM(error, errno, "cannot sync %.300s", job->output.path);
    return write_receipt(job, fd);
}

static cuflac_status start_loudness(struct job *job)
{
    const struct file_settings *settings = job->driver->settings;
    cf_loudness_free(job->loudness);
    job->loudness = NULL;
    if (!settings->replay_gain)
        return CUFLAC_OK;
    if (!output_is_file(&job->output) || job->in_place)
        return FAIL(&job->result.error, CUFLAC_ERROR_ARGUMENT,
                    "ReplayGain can be added only to a new file, not to a pipe or in place");
    if (settings->dry_run)
        return CUFLAC_OK;
    return cf_loudness_new(&job->source.info->format, &job->loudness, &job->result.error);
}

/* Skips the job if its output is complete. Otherwise fails, or gets ready to replace it. */
static cuflac_status resume(struct job *job)
{
    struct error *error = &job->result.error;
    int fd = open(job->output.path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return FAIL_SYSTEM(error, errno, "cannot read %.300s", job->output.path);
    cuflac_status status = accept_existing(job, fd);
    close(fd);
    if (status != CUFLAC_ERROR_VERIFY)
        return status;

    if (!job->driver->settings->replace || !S_ISREG(job->source.stat.st_mode))
        return FAIL(error, CUFLAC_ERROR_EXISTS,
                    "%.250s exists, but is not a complete copy of the input (%.200s)",
                    job->output.path, error->message);
    *error = (struct error){0};
    TRY(cf_input_file_rewind(&job->source, error));
    return start_loudness(job);
}

/* ---- A new output ---- */

static cuflac_status transfer(struct job *job)
{
    struct error *error = &job->result.error;
    bool encodes = cf_writes_flac(job->driver->settings);
    TRY(encodes ? cf_encode(job) : cf_decode(job));
    TRY(cf_output_flush(&job->output, error));
    if (encodes || !job->to_delete)
        return CUFLAC_OK;

    TRY(cf_input_file_rewind(&job->source, error));
    cuflac_status status = cf_compare(job, job->output.file.fd, true);
    if (status == CUFLAC_ERROR_VERIFY)
        return FAIL(error, status, "the output failed verification: %.450s", error->message);
    return status;
}

static bool copies_mode(const struct job *job)
{
    return output_is_file(&job->output) && cf_input_file_is_named(&job->source) &&
           job->driver->settings->preserve_time;
}

static cuflac_status publish(struct job *job)
{
    struct driver *driver = job->driver;
    struct input_file *source = &job->source;
    struct output *output = &job->output;
    struct error *error = &job->result.error;

    if (job->in_place)
        TRY(cf_copy_all_attributes(source->fd, &source->stat, output->file.fd, error));
    else if (copies_mode(job))
        TRY(cf_copy_time_and_mode(&source->stat, output->file.fd, error));
    TRY(cf_output_seal(output, job->to_delete || output->kind == OUTPUT_EXISTING, error));

    /* After the sync, which can take long. */
    TRY(check_cancelled(driver->cancelled, error));
    TRY(job->in_place ? cf_check_unchanged(output->path, &source->stat, error)
                      : cf_input_file_check_unchanged(source, error));
    TRY(cf_output_publish(output, driver->settings->replace || job->in_place,
                          job->in_place ? NULL : driver->claims, error));
    job->result.figures.output_bytes = output->size;
    return write_receipt(job, output->file.fd);
}

static cuflac_status write_output(struct job *job)
{
    const struct file_settings *settings = job->driver->settings;
    /* A private input stays private also while its output is written. */
    mode_t mode = job->in_place || copies_mode(job) ? S_IRUSR | S_IWUSR : DEFFILEMODE;
    TRY(cf_output_open(&job->output, mode, settings->make_folders, &job->result.error));
    TRY(transfer(job));

    if (job->in_place && job->output.size >= (uint64_t)job->source.stat.st_size) {
        /* Whoever asked for an encode may be counting on its tags or settings. */
        if (settings->operation == CUFLAC_OPERATION_ENCODE)
            cf_warn(&job->warner, "not replaced: the result is no smaller; name another output");
        result_skip(&job->result, "the result is no smaller");
        return CUFLAC_OK;
    }
    /* Again, since a tag behind the audio shows only now. */
    if (job->in_place && skips_in_place(job))
        return CUFLAC_OK;
    warn_of_lost_chunks(job);
    TRY(check_strict(job));
    return publish(job);
}

/* ---- The whole job ---- */

static cuflac_status prepare_output(struct job *job)
{
    const struct file_settings *settings = job->driver->settings;
    struct output *output = &job->output;
    struct error *error = &job->result.error;
    bool recompresses = settings->operation == CUFLAC_OPERATION_RECOMPRESS;
    if (recompresses && !cf_input_file_is_named(&job->source))
        return FAIL(error, CUFLAC_ERROR_ARGUMENT, "only a regular file can be recompressed");

    TRY(cf_output_examine(output, recompresses ? job->result.input : job->result.output,
                          job->driver->cancelled, error));
    if (output_is_file(output) && !settings->dry_run)
        cf_staged_sweep(output->path);
    job->in_place = recompresses || (S_ISREG(output->found.st_mode) &&
                                     same_file(&output->found, &job->source.stat));
    decide_deletion(job);
    TRY(start_loudness(job));

    if (job->in_place)
        return check_in_place(job);
    if (output->kind == OUTPUT_EXISTING && settings->skip_existing)
        return resume(job);
    if (output->kind == OUTPUT_EXISTING && !settings->replace)
        return FAIL(error, CUFLAC_ERROR_EXISTS, "%.300s already exists", output->path);
    return CUFLAC_OK;
}

static cuflac_status run(struct job *job)
{
    const struct file_settings *settings = job->driver->settings;
    struct cuflac_result *result = &job->result;
    TRY(cf_input_file_open(&job->source, &result->error));
    result->figures.rate = job->source.info->format.rate;
    if (settings->operation != CUFLAC_OPERATION_ENCODE && !cf_input_file_is_flac(&job->source))
        return FAIL(&result->error, CUFLAC_ERROR_INPUT, "not a FLAC file");

    bool tests = settings->operation == CUFLAC_OPERATION_TEST;
    if (!tests)
        TRY(prepare_output(job));
    if (result->outcome == CUFLAC_OUTCOME_SKIPPED)
        return CUFLAC_OK;
    if (settings->dry_run) {
        result->outcome = CUFLAC_OUTCOME_PLANNED;
        return CUFLAC_OK;
    }
    if (!tests)
        return write_output(job);
    TRY(cf_test(job));
    result->figures.verified = true;
    return CUFLAC_OK;
}

void cf_job_run(struct job *job)
{
    struct driver *driver = job->driver;
    struct cuflac_result *result = &job->result;
    job->warner = (struct warner){warn, job};
    job->output.file.fd = -1;
    job->source = (struct input_file){
        .path = result->input,
        .settings = driver->settings,
        .throttle = driver->throttle,
        .warner = job->warner,
        .cancelled = driver->cancelled,
    };

    cuflac_status status = run(job);
    if (status == CUFLAC_OK)
        status = check_strict(job);
    struct figures *figures = &result->figures;
    figures->input_bytes = cf_input_file_bytes(&job->source);
    figures->samples = job->source.samples ? job->source.samples : job->source.position;
    if (job->in_place && result->outcome == CUFLAC_OUTCOME_SKIPPED)
        figures->output_bytes = figures->input_bytes;

    cf_input_file_close(&job->source);
    status = cf_output_close(&job->output, status, &result->error);
    if (status != CUFLAC_OK) {
        figures->verified = false;
        job->receipt.deletable = false;
    }
    result_conclude(result, status);
}
