/* What all the steps of a job share: reading, and warnings. */
#include "batch/job/job.h"

#include "api/context.h"
#include "api/encoder.h"
#include "base/array.h"
#include "base/text.h"

static const char strict_failure[] = "a warning is treated as an error";

/* With no memory to keep it in the result, the callback still gets it. */
static void give_warning(struct runner *runner, struct cuflac_result *result,
                         const struct error *warning)
{
    runner->warn(runner->user, result->input, warning);
    char *message = cf_text_copy(warning->message, strlen(warning->message));
    if (message && !APPEND(result->warnings, result->warning_count, message))
        free(message);
}

static void warn(void *user, const struct error *warning)
{
    struct job *job = user;
    job->warned = true;
    if (job->runner->warn)
        give_warning(job->runner, &job->record->result, warning);
}

cuflac_status cf_job_check_strict(struct job *job)
{
    return job->warned && job->settings->strict
               ? FAIL(job->error, CUFLAC_ERROR_INPUT, strict_failure)
               : CUFLAC_OK;
}

void cf_warn_after_job(struct runner *runner, struct record *record, const char *message)
{
    struct cuflac_result *result = &record->result;
    struct error warning;
    cf_error_set(&warning, CUFLAC_OK, 0, "%s", message);
    give_warning(runner, result, &warning);
    if (runner->settings->strict && result->outcome != CUFLAC_OUTCOME_FAILED)
        result_conclude(result, FAIL(&result->error, CUFLAC_ERROR_INPUT, strict_failure));
}

void cf_job_start(struct job *job, struct runner *runner, const struct entry *entry)
{
    *job = (struct job){
        .runner = runner,
        .settings = runner->settings,
        .input = cf_input_file(entry->input, runner->settings, runner->cancelled),
        .warner = {warn, job},
        .output.staged.file = NO_FILE,
    };
    job->input.throttle = runner->throttle;
    job->input.options.warner = job->warner;
    /* libFLAC reads an input that may be deleted, and any that there is no pipeline for. */
    if (!runner->settings->delete_input && !runner->settings->dry_run)
        cf_context_pipeline(cf_encoder_context(runner->encoder), &job->input.options.pipeline,
                            &(struct error){0});
    if (entry->part)
        job->input.options.foreign = FOREIGN_DROP;
}

static cuflac_status open_sequel(struct job *job, const struct part *part)
{
    struct input_file *sequel = &job->sequel;
    cf_input_file_close(sequel);
    *sequel = cf_input_file(part->sequel, job->settings, job->runner->cancelled);
    sequel->options.foreign = FOREIGN_DROP;
    cuflac_status status = cf_input_file_open(sequel, job->error);
    if (status == CUFLAC_OK)
        status = cf_input_file_select(sequel, &part->sequel_range, job->error);
    if (status == CUFLAC_OK && !same_format(&sequel->info->format, &job->input.info->format))
        status = FAIL(job->error, CUFLAC_ERROR_INPUT, "its format differs");
    return status == CUFLAC_OK ? status
                               : FAIL(job->error, status, "the track ends in %s: %s", part->sequel,
                                      job->error->message);
}

const struct request *cf_job_request(const struct job *job)
{
    static const struct request none;
    return job->runner->requests ? &job->runner->requests[job->entry->index] : &none;
}

cuflac_status cf_job_turn_to(struct job *job, const struct entry *entry, struct record *record)
{
    job->entry = entry;
    job->record = record;
    job->error = &record->result.error;
    job->range = entry->part ? &entry->part->range : &job->settings->range;
    TRY(check_cancelled(&cf_job_request(job)->cancelled, job->error));
    if (entry->is_copy)
        return cf_input_file_open_bytes(&job->input, job->error);
    if (!job->input.info)
        TRY(cf_input_file_open(&job->input, job->error));
    if (entry->part && entry->part->sequel)
        TRY(open_sequel(job, entry->part));
    return cf_input_file_select(&job->input, job->range, job->error);
}

uint64_t cf_job_samples(const struct job *job)
{
    uint64_t first = input_file_samples(&job->input), more = input_file_samples(&job->sequel);
    return !job->sequel.info ? first : first > 0 && more > 0 ? first + more : 0;
}

cuflac_status cf_job_read(struct job *job, uint8_t *pcm, size_t capacity, size_t *samples)
{
    struct runner *runner = job->runner;
    TRY(check_cancelled(&cf_job_request(job)->cancelled, job->error));
    TRY(cf_input_file_read(&job->input, pcm, capacity, samples, job->error));
    if (*samples == 0 && job->sequel.info)
        TRY(cf_input_file_read(&job->sequel, pcm, capacity, samples, job->error));
    if (runner->advance)
        runner->advance(runner->user, cf_input_position(job->input.input));
    return job->loudness ? cf_loudness_add(job->loudness, pcm, *samples, job->error) : CUFLAC_OK;
}
