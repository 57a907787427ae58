/* What all the steps of a job share: reading the input, and giving warnings. */
#include "batch/job/job.h"

#include "api/context.h"
#include "api/encoder.h"

#include <stdlib.h>

struct target cf_target(const struct entry *entry)
{
    return (struct target){
        .job_size = 1,
        .entry = entry,
        .facts = {.clash = entry->clash,
                  .is_current = entry->is_current,
                  .is_track = entry->track,
                  .is_copy = entry->is_copy},
    };
}

void cf_target_clear(struct target *target)
{
    cf_result_clear(&target->result);
    cf_loudness_free(target->loudness);
    free(target->difference);
}

cuflac_status cf_close_output(struct target *target, cuflac_status status, struct error *error)
{
    status = cf_output_close(target->output, status, error);
    status = cf_output_close(target->spool, status, error);
    target->output = target->spool = NULL;
    target->is_made = false;
    return status;
}

static void warn(void *user, const struct error *warning)
{
    struct job *job = user;
    job->warned = true;
    job->lost_warning |= !cf_result_add_warning(&job->target->result, warning);
}

const struct request *cf_job_request(const struct job *job)
{
    static const struct request none;
    return job->runner->requests ? &job->runner->requests[job->entry->index] : &none;
}

cuflac_status cf_job_may_go_on(struct job *job)
{
    TRY(check_cancelled(&cf_job_request(job)->cancelled, job->error));
    if (job->lost_warning)
        return FAIL_MEMORY(job->error);
    return job->warned && job->settings->strict
               ? FAIL(job->error, CUFLAC_ERROR_INPUT, "a warning is treated as an error")
               : CUFLAC_OK;
}

static void start(struct job *job, struct runner *runner, struct target *targets,
                  struct error *error)
{
    const struct entry *entry = targets->entry;
    *job = (struct job){
        .runner = runner,
        .settings = runner->settings,
        .targets = targets,
        .count = targets->job_size,
        .input = cf_entry_input(entry, runner->settings, runner->cancelled),
        .warner = {warn, job},
        .error = error,
    };
    cf_job_turn_to(job, targets);
    job->input.throttle = runner->throttle;
    job->input.options.warned_of_latin1 = runner->warned_of_latin1;
    if (targets->facts.has_looked)
        job->input.options.foreign = targets->foreign;
    else
        job->input.options.warner = job->warner;

    /* If a FLAC file is to be deleted, its output is compared with libFLAC's reading of it. */
    const struct file_settings *settings = runner->settings;
    bool deletes_flac = settings->delete_input && !settings->compare && !cf_writes_flac(settings);
    if (!settings->dry_run)
        cf_context_pipeline(runner->encoder->context, &job->pipeline, error);
    job->input.options.pipeline = job->pipeline;
    job->input.options.by_libflac = deletes_flac;
    job->input.is_digested = deletes_flac || runner->mirror;
}

void cf_job_close_input(struct job *job)
{
    cf_input_file_close(&job->continuation);
    cf_input_file_close(&job->input);
}

/* The advice that goes with some of a reader's causes works only for some operations. */
static bool has_useful_advice(cuflac_cause cause, int64_t operation)
{
    if (cause == CUFLAC_CAUSE_UNKNOWN_FORMAT || cause == CUFLAC_CAUSE_WRONG_LENGTH)
        return operation == CUFLAC_OPERATION_ENCODE;
    return cause != CUFLAC_CAUSE_DAMAGED_FLAC || operation == CUFLAC_OPERATION_ENCODE ||
           operation == CUFLAC_OPERATION_DECODE;
}

void cf_job_do(struct runner *runner, struct target *first, job_step *step)
{
    struct error error;
    struct job job;
    start(&job, runner, first, &error);
    cuflac_status status = step(&job);
    cf_job_close_input(&job); /* before the outputs, since the reader may be using the spool */
    if (status == CUFLAC_OK)
        return;

    if (!has_useful_advice(error.cause, job.settings->operation))
        error.cause = CUFLAC_CAUSE_OTHER;
    for (struct target *target = first; target < first + job.count; target++) {
        bool is_in_place =
            (target->decision.action == ACTION_KEEP || target->is_published) && !target->is_made;
        cf_close_output(target, error.status, &error);
        if (target == job.target || (!has_failed(target) && !is_in_place))
            cf_result_fail(&target->result, &error);
    }
}

void cf_job_turn_to(struct job *job, struct target *target)
{
    job->target = target;
    job->entry = target->entry;
    job->range = job->entry->track ? &job->entry->track->range : &job->settings->range;
}

cuflac_status cf_job_each(struct job *job, job_step *step)
{
    for (size_t i = 0; i < job->count; i++) {
        cf_job_turn_to(job, &job->targets[i]);
        TRY(step(job));
    }
    return CUFLAC_OK;
}

/* ---- Reading ---- */

cuflac_status cf_job_rewind(struct job *job)
{
    if (job->input.info && !job->has_read)
        return CUFLAC_OK;
    job->has_read = false;
    return cf_input_file_open(&job->input, job->error);
}

static cuflac_status open_continuation(struct job *job, const struct track *track)
{
    struct input_file *continuation = &job->continuation;
    *continuation = cf_entry_input(job->entry, job->settings, job->runner->cancelled);
    continuation->path = track->continuation;
    continuation->is_digested = job->input.is_digested;
    continuation->options.pipeline = job->input.options.pipeline;
    cuflac_status status = cf_input_file_open(continuation, job->error);
    if (status == CUFLAC_OK)
        status = cf_input_file_select(continuation, &track->continuation_range, job->error);
    if (status == CUFLAC_OK && !same_format(&continuation->info->format, &job->input.info->format))
        status = FAIL(job->error, CUFLAC_ERROR_INPUT, "its format differs");
    if (job->target->continuation.kind == FILE_MISSING)
        job->target->continuation = continuation->origin.found;
    return status == CUFLAC_OK ? status
                               : FAIL(job->error, status, "the track ends in %s: %s",
                                      track->continuation, job->error->message);
}

static cuflac_status enter_range(struct job *job, struct target *target)
{
    cf_job_turn_to(job, target);
    job->has_read = true;
    job->range_ended = false;
    cf_input_file_close(&job->continuation);
    if (job->entry->track && job->entry->track->continuation)
        TRY(open_continuation(job, job->entry->track));
    return cf_input_file_select(&job->input, job->range, job->error);
}

uint64_t cf_job_samples(const struct job *job)
{
    uint64_t first = input_file_samples(&job->input), more = input_file_samples(&job->continuation);
    return !job->continuation.info ? first : first > 0 && more > 0 ? first + more : 0;
}

void cf_job_advance(struct job *job, uint64_t bytes)
{
    /* The input may be read twice, but the progress does not go back. */
    if (bytes > job->targets->bytes_read)
        atomic_store_explicit(&job->targets->bytes_read, bytes, memory_order_relaxed);
    if (job->runner->on_progress)
        job->runner->on_progress(job->runner->user);
}

cuflac_status cf_job_read(struct job *job, uint8_t *pcm, size_t capacity, size_t *samples)
{
    struct target *target = job->target;
    TRY(check_cancelled(&cf_job_request(job)->cancelled, job->error));
    TRY(cf_input_file_read(&job->input, pcm, capacity, samples, job->error));
    if (*samples == 0 && job->continuation.info)
        TRY(cf_input_file_read(&job->continuation, pcm, capacity, samples, job->error));
    cf_job_advance(job, cf_input_position(job->input.input));
    job->range_ended = *samples == 0;
    if (!target->loudness || target->is_measured)
        return CUFLAC_OK;
    target->is_measured = job->range_ended;
    return cf_loudness_add(target->loudness, pcm, *samples, job->error);
}

void cf_job_note_input(struct job *job)
{
    const struct input_file *input = &job->input;
    struct cuflac_result *result = &job->target->result;
    struct figures *figures = &result->figures;
    if (input->origin.found.kind == FILE_REGULAR)
        figures->input_bytes = job->entry->continues_job ? 0 : input->origin.found.size;
    if (!input->info)
        return;
    if (input->origin.found.kind != FILE_REGULAR)
        figures->input_bytes = cf_input_position(input->input);
    figures->format = input->info->format;
    if (!cf_writes_flac(job->settings) && input->info->has_md5 && !cf_why_partial(job->settings) &&
        !job->settings->chained_streams)
        cf_result_set_md5(result, input->info->md5);
    figures->samples = cf_job_samples(job);
    if (figures->samples == 0 && input->position > input->first)
        figures->samples = input->position - input->first;
}

cuflac_status cf_job_visit_ranges(struct job *job, job_step *step)
{
    TRY(cf_job_rewind(job));
    job->input.never_seeks = false;
    for (size_t i = 0; i < job->count; i++) {
        TRY(enter_range(job, &job->targets[i]));
        TRY(step(job));
    }
    return CUFLAC_OK;
}

cuflac_status cf_job_drain(struct job *job, struct exporter *exporter)
{
    /* A test of FLAC has no use for the samples, and is faster if they are only counted. */
    bool counts = job->settings->operation == CUFLAC_OPERATION_TEST && is_flac(job->input.info);
    uint8_t pcm[TRANSFER_BYTES];
    size_t capacity = sizeof pcm / pcm_stride(&job->input.info->format), samples;
    while (!job->range_ended) {
        TRY(cf_job_read(job, counts ? NULL : pcm, capacity, &samples));
        if (exporter)
            TRY(cf_export_write(exporter, pcm, samples, job->error));
    }
    return CUFLAC_OK;
}

static uint64_t digest_of_audio(const struct job *job)
{
    return cf_input_file_digest(&job->input, job->continuation.info ? &job->continuation : NULL);
}

cuflac_status cf_job_read_all(struct job *job, job_step *step)
{
    struct input_file *input = &job->input;
    bool is_image = job->entry->track, has_gap = false;
    TRY(cf_job_rewind(job));
    input->never_seeks = is_image;
    for (size_t i = 0; i < job->count; i++) {
        uint64_t covered = input->position;
        TRY(enter_range(job, &job->targets[i]));
        has_gap |= input->first != covered;
        cuflac_status status = step ? step(job) : CUFLAC_OK;
        if (status == CUFLAC_OK)
            status = cf_job_drain(job, NULL);
        cf_job_note_input(job);
        TRY(status);
    }

    uint64_t covered = input->position;
    if (is_image)
        TRY(cf_input_file_finish(input, job->error));
    if (job->continuation.info)
        TRY(cf_input_file_finish(&job->continuation, job->error));
    for (size_t i = 0; i < job->count; i++) {
        job->targets[i].facts.loses_audio |= has_gap || input->position != covered;
        job->targets[i].stamps.audio = input->is_digested ? digest_of_audio(job) : 0;
    }
    return CUFLAC_OK;
}
