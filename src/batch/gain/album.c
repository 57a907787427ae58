/* Works out the gain of an album's tracks once all are read, and publishes them with it. */
#include "batch/batch.h"

#include "batch/job/steps.h"

#include <stdlib.h>

static bool any_member_failed(const struct target *targets, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (has_failed(&targets[i]) && is_album_member(targets[i].entry))
            return true;
    return false;
}

static bool is_track(const struct target *target)
{
    return target->is_measured && !has_failed(target);
}

/* Whether the file that had the output's name has an album gain, and is tagged for this audio. */
static bool has_valid_tags(const struct target *target)
{
    return *target->old_gain.album.gain && same_gain(&target->old_gain.track, &target->gain.track);
}

/*
 * If a run was killed while it deleted inputs, the inputs that are left are not the whole album. So
 * a run that resumes or deletes keeps the album gain that the existing outputs agree on.
 */
static bool old_gain_stands(const struct target *targets, size_t count)
{
    const struct gain_text *gain = NULL;
    for (const struct target *target = targets; target < targets + count; target++) {
        if (!is_track(target))
            continue;
        gain = gain ? gain : &target->old_gain.album;
        if (!has_valid_tags(target) || !same_gain(&target->old_gain.album, gain) ||
            (target->decision.action != ACTION_KEEP && target->decision.fate != INPUT_DELETED))
            return false;
    }
    return true;
}

/* Sets the tags that each track is to have. False if memory runs out. */
static bool measure(const struct file_settings *settings, struct target *targets, size_t count)
{
    struct loudness **all = calloc(count, sizeof(struct loudness *));
    if (!all)
        return false;
    size_t tracks = 0;
    for (struct target *target = targets; target < targets + count; target++) {
        if (!is_track(target))
            continue;
        all[tracks++] = target->loudness;
        target->gain =
            (struct gain_tags){.track = cf_gain_text(cf_loudness_gain(&target->loudness, 1))};
    }
    struct gain_text album = cf_gain_text(cf_loudness_gain(all, tracks));
    free(all);

    /* A mirror deletes no input, so what is there is the whole album. */
    bool is_new = !any_member_failed(targets, count) &&
                  (settings->mirror || !old_gain_stands(targets, count));
    for (struct target *target = targets; target < targets + count; target++) {
        if (!is_track(target))
            continue;
        if (is_new || has_valid_tags(target))
            target->gain.album = is_new ? album : target->old_gain.album;
        target->is_album_measured = true;
    }
    return true;
}

static cuflac_status publish_unless_cancelled(struct job *job)
{
    /* After a cancellation, some of the album's jobs may not have run. */
    TRY(check_cancelled(job->runner->cancelled, job->error));
    return cf_publish(job);
}

static cuflac_status fail_for_memory(struct job *job)
{
    return FAIL_MEMORY(job->error);
}

void cf_finish_album(struct runner *runner, struct target *targets, size_t count)
{
    if (runner->mirror)
        cf_mirror_note_album(runner->settings, targets, count);
    if (runner->settings->dry_run)
        return;
    bool is_measured = measure(runner->settings, targets, count);
    for (struct target *first = targets; first < targets + count; first += first->job_size)
        if (first->loudness && !has_failed(first))
            cf_job_do(runner, first, is_measured ? publish_unless_cancelled : fail_for_memory);
    bool album_failed = any_member_failed(targets, count);
    for (size_t i = 0; i < count; i++)
        targets[i].facts.album_failed = album_failed;
}
