/* Reads an output, and compares it with the job's input. */
#include "batch/job/steps.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    TAIL_SAMPLES = 4096
};

static cuflac_status differs(struct job *job, const char *how)
{
    return FAIL(job->error, CUFLAC_ERROR_VERIFY, "%s", how);
}

/* The reader reports damage as bad input, but here it is the output that is damaged. */
static cuflac_status from_output(struct job *job, cuflac_status status)
{
    if (status == CUFLAC_ERROR_SYSTEM)
        return FAIL(job->error, status, "the output: %s", job->error->message);
    if (status != CUFLAC_ERROR_INPUT)
        return status;
    job->target->facts.output_is_damaged = true;
    return differs(job, job->error->message);
}

/* libFLAC is the judge wherever an input may go. Elsewhere the faster decoder will do. */
static bool is_judged_by_libflac(const struct job *job)
{
    return !job->settings->compare &&
           (job->settings->delete_input || job->target->facts.output_is_input);
}

static cuflac_status open_output(struct job *job, struct input_file *output)
{
    output->options = cf_output_options(job);
    output->options.pipeline = job->pipeline;
    output->options.by_libflac = is_judged_by_libflac(job);
    output->options.is_read_back =
        job->target->is_made && !job->target->is_retagged && !job->target->result.figures.copied;
    return from_output(job, cf_input_file_open(output, job->error));
}

cuflac_status cf_open_output(struct job *job, const char *path, struct input_file *output)
{
    *output = (struct input_file){.path = path, .origin.cancelled = job->runner->cancelled};
    return open_output(job, output);
}

cuflac_status cf_open_made_output(struct job *job, struct input_file *output)
{
    const struct output *made = job->target->output;
    *output = (struct input_file){.path = made->path, .origin.cancelled = job->runner->cancelled};
    TRY(from_output(job, cf_origin_open_handle(&output->origin, made->staged.file, job->error)));
    return open_output(job, output);
}

/* ---- Audio ---- */

/* Reads until `wanted` samples are there, or the end. */
static cuflac_status read_output(struct job *job, struct input_file *output, uint8_t *pcm,
                                 size_t wanted, size_t *samples)
{
    size_t stride = pcm_stride(&output->info->format), count = 1;
    for (*samples = 0; *samples < wanted && count > 0; *samples += count)
        TRY(from_output(job, cf_input_file_read(output, pcm + *samples * stride, wanted - *samples,
                                                &count, job->error)));
    return CUFLAC_OK;
}

static cuflac_status compare_formats(struct job *job, const struct input_info *output)
{
    if (is_flac(output) != cf_writes_flac(job->settings))
        return differs(job, "it is another kind of file");
    if (!same_format(&job->input.info->format, &output->format))
        return differs(job, "its format differs");
    return CUFLAC_OK;
}

static cuflac_status compare_samples(struct job *job, struct input_file *output, bool all)
{
    uint64_t total = input_file_samples(&job->input);
    if (!all && total > TAIL_SAMPLES) {
        TRY(from_output(job, cf_input_file_skip(output, total - TAIL_SAMPLES, job->error)));
        TRY(cf_input_file_skip(&job->input, total - TAIL_SAMPLES, job->error));
    }

    uint8_t expected[TRANSFER_BYTES / 2], found[TRANSFER_BYTES / 2];
    size_t stride = pcm_stride(&output->info->format), samples, count;
    do {
        TRY(cf_job_read(job, expected, sizeof expected / stride, &samples));
        TRY(read_output(job, output, found, samples > 0 ? samples : 1, &count));
        if (count != samples)
            return differs(job, "its length differs");
        if (memcmp(expected, found, samples * stride) != 0)
            return differs(job, "its samples differ");
    } while (samples > 0);
    return CUFLAC_OK;
}

static void note_output(struct job *job, const struct input_file *output, bool is_verified)
{
    struct cuflac_result *result = &job->target->result;
    result->figures.verified = is_verified;
    result->figures.verifier = is_judged_by_libflac(job) || !job->pipeline ? CUFLAC_VERIFIER_LIBFLAC
                                                                           : CUFLAC_VERIFIER_FAST;
    result->figures.output_bytes = output->origin.found.size;
    cf_result_set_md5(result, output->info->md5);
}

/* ---- An output that was there before ---- */

cuflac_status cf_note_difference(struct job *job, const char *start, const char *rest)
{
    struct target *target = job->target;
    cf_error_set(job->error, CUFLAC_OK, 0, "%s%s", start, rest);
    free(target->difference);
    target->difference = cf_text_copy(job->error->message, strlen(job->error->message));
    return target->difference ? CUFLAC_OK : FAIL_MEMORY(job->error);
}

static cuflac_status compare_encoded(struct job *job, struct input_file *output)
{
    struct target *target = job->target;
    bool all = target->decision.action == ACTION_COMPARE_ALL;
    char lacking[MAX_LOSSES_SIZE], own[MAX_LOSSES_SIZE];
    TRY(cf_open_output(job, target->output->path, output));
    TRY(compare_formats(job, output->info));
    TRY(compare_samples(job, output, all));
    TRY(cf_compare_metadata(job, output->info, lacking, own));
    if (job->runner->mirror)
        target->stamps.content = cf_digest_header(output->info);
    note_output(job, output, all);

    target->facts.match = all ? MATCH_ALL : MATCH_END;
    target->facts.lacks_metadata = *lacking;
    target->facts.has_own_metadata = *own;
    if (*own && (job->settings->mirror || !*lacking))
        return cf_note_difference(job, "it has metadata of its own: ", own);
    return cf_note_difference(job, "it lacks ", lacking);
}

static cuflac_status compare_copy(struct job *job)
{
    struct target *target = job->target;
    struct fingerprint output, input;
    TRY(cf_fingerprint_of(job, target->output->path, &output));
    TRY(cf_read_copy(job, NULL));
    target->facts.lacks_metadata = output.content != target->stamps.recipe;

    /* An earlier run may have copied a playlist without rewriting it. That is no edit. */
    input.content = target->stamps.recipe;
    if (job->entry->playlist.data)
        TRY(cf_read_bytes(job, &job->input, NULL, &input));
    if (target->facts.lacks_metadata && output.content != input.content)
        return differs(job, "its bytes differ");
    target->facts.match = MATCH_ALL;
    target->stamps.content = output.content;
    target->result.figures.output_bytes = target->found.size;
    target->result.figures.verified = true;
    target->result.figures.verifier = -1;
    return cf_note_difference(job, "it names the files of the source", "");
}

cuflac_status cf_compare_existing(struct job *job)
{
    struct target *target = job->target;
    enum action action = target->decision.action;
    if (action != ACTION_COMPARE_END && action != ACTION_COMPARE_ALL)
        return CUFLAC_OK;
    struct input_file output = {0};
    cuflac_status status = target->found.kind != FILE_REGULAR ? differs(job, "it is a broken link")
                           : job->entry->is_copy              ? compare_copy(job)
                                                              : compare_encoded(job, &output);
    cf_input_file_close(&output);
    if (status != CUFLAC_ERROR_VERIFY)
        return status;
    target->facts.match = MATCH_FAILED;
    return cf_note_difference(job, job->error->message, "");
}

/* ---- An output that is to be the only copy ---- */

static bool same_md5(const struct input_info *a, const struct input_info *b)
{
    return a->has_md5 && b->has_md5 && memcmp(a->md5, b->md5, sizeof a->md5) == 0;
}

/*
 * An input that has passed the check of its own MD5 need not be read again. A FLAC output is
 * checked against that same MD5, and a decoded one against a digest of the samples that passed.
 */
static cuflac_status prove_audio(struct job *job, struct input_file *output)
{
    const struct input_info *input = job->input.info;
    if (!input->has_md5 || input->samples == 0 || job->entry->track ||
        (is_flac(output->info) && !same_md5(input, output->info)))
        return compare_samples(job, output, true);
    output->is_digested = !is_flac(output->info);
    TRY(from_output(job, cf_input_file_finish(output, job->error)));
    if (output->is_digested && cf_input_file_digest(output, NULL) != job->target->stamps.audio)
        return differs(job, "its samples differ");
    return CUFLAC_OK;
}

static cuflac_status prove(struct job *job, struct input_file *output)
{
    char lacking[MAX_LOSSES_SIZE], own[MAX_LOSSES_SIZE];
    TRY(cf_open_made_output(job, output));
    TRY(compare_formats(job, output->info));
    TRY(prove_audio(job, output));
    TRY(cf_compare_metadata(job, output->info, lacking, own));
    if (*lacking && !job->settings->discard_metadata)
        return FAIL(job->error, CUFLAC_ERROR_VERIFY, "it lacks %s", lacking);
    note_output(job, output, true);
    return CUFLAC_OK;
}

cuflac_status cf_prove(struct job *job)
{
    if (!job->target->is_made || !job->target->is_proved_later)
        return CUFLAC_OK;
    struct input_file output;
    cuflac_status status = prove(job, &output);
    cf_input_file_close(&output);
    if (status != CUFLAC_ERROR_VERIFY)
        return status;
    return FAIL(job->error, status, "%s failed verification: %s", output.path, job->error->message);
}
