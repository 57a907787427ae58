/* Decides which album gain is the right one. */
#include "batch/gain/album.h"

#include <stdlib.h>

bool cf_album_failed(const struct target *targets, size_t count)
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
 * A run that was killed while it deleted has left only the rest of the album to measure. So the
 * album gain that the outputs agree on stands, where they are kept or the inputs are deleted.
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

cuflac_status cf_measure_album(const struct file_settings *settings, struct target *targets,
                               size_t count, struct error *error)
{
    struct loudness **all = calloc(count, sizeof(struct loudness *));
    if (!all)
        return FAIL_MEMORY(error);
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
    bool is_new =
        !cf_album_failed(targets, count) && (settings->mirror || !old_gain_stands(targets, count));
    for (struct target *target = targets; target < targets + count; target++) {
        if (!is_track(target))
            continue;
        if (is_new || has_valid_tags(target))
            target->gain.album = is_new ? album : target->old_gain.album;
        target->is_album_measured = true;
    }
    return CUFLAC_OK;
}
