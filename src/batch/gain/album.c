/* Decides which album gain is the right one, and which files need new tags. */
#include "batch/gain/album.h"

#include "batch/job/steps.h"

#include <stdlib.h>

static bool has_failed(const struct record *record)
{
    return record->result.outcome == CUFLAC_OUTCOME_FAILED;
}

/* An entry that repeats another has no track. */
static bool is_track(const struct record *record)
{
    return record->track && !has_failed(record);
}

static bool has_valid_tags(const struct track *track)
{
    return *track->old.album.gain && same_gain(&track->old.track, &track->measured);
}

/*
 * A run that was killed while it deleted has left only the rest of the album to measure. So the
 * album gain that the outputs agree on stands, where they were kept or the inputs are deleted.
 */
static bool old_gain_stands(const struct record *records, size_t count)
{
    const struct gain_text *gain = NULL;
    for (const struct record *record = records; record < records + count; record++) {
        if (!is_track(record))
            continue;
        gain = gain ? gain : &record->track->old.album;
        if (!has_valid_tags(record->track) || !same_gain(&record->track->old.album, gain) ||
            (record->result.outcome != CUFLAC_OUTCOME_SKIPPED && !record->to_delete))
            return false;
    }
    return true;
}

/* Measures each track, and all together. */
static cuflac_status measure(struct record *records, size_t count, struct gain_text *album,
                             struct error *error)
{
    struct loudness **all = calloc(count, sizeof(struct loudness *));
    cuflac_status status = all ? CUFLAC_OK : FAIL_MEMORY(error);
    struct gain gain = {0};
    size_t tracks = 0;
    for (size_t i = 0; i < count && status == CUFLAC_OK; i++) {
        if (!is_track(&records[i]))
            continue;
        all[tracks] = records[i].track->loudness;
        status = cf_loudness_gain(&all[tracks++], 1, &gain, error);
        records[i].track->measured = cf_gain_text(gain);
    }
    if (status == CUFLAC_OK && tracks > 1)
        status = cf_loudness_gain(all, tracks, &gain, error);
    *album = cf_gain_text(gain);
    free(all);
    return status;
}

static void fail_track(struct record *record, const struct error *cause)
{
    result_conclude(&record->result, FAIL(&record->result.error, cause->status,
                                          "encoded, but without ReplayGain: %s", cause->message));
}

/* With no album gain to give, one that the file has stays, if it is for the same audio. */
static void tag_track(struct runner *runner, struct record *record, const struct gain_text *album)
{
    struct cuflac_result *result = &record->result;
    const struct track *track = record->track;
    if (has_valid_tags(track) && (!album || same_gain(&track->old.album, album)))
        return;
    struct gain_tags tags = {track->measured, album ? *album : (struct gain_text){"", ""}};
    struct error error;
    if (cf_retag(result_path(result), &tags, &result->figures.output_bytes, runner->cancelled,
                 &error) != CUFLAC_OK) {
        fail_track(record, &error);
        return;
    }
    result->outcome = CUFLAC_OUTCOME_DONE;
    result->error = (struct error){0};
    if (!album)
        cf_warn_after_job(runner, record, "no album gain, since another file of the album failed");
}

static bool any_failed(const struct record *records, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (has_failed(&records[i]) && !records[i].is_aside)
            return true;
    return false;
}

void cf_tag_album(struct runner *runner, struct record *records, size_t count)
{
    struct gain_text album;
    struct error error;
    cuflac_status status = check_cancelled(runner->cancelled, &error);
    if (status == CUFLAC_OK)
        status = measure(records, count, &album, &error);
    bool is_new =
        status == CUFLAC_OK && !any_failed(records, count) && !old_gain_stands(records, count);
    for (size_t i = 0; i < count; i++) {
        if (is_track(&records[i]) && status == CUFLAC_OK)
            tag_track(runner, &records[i], is_new ? &album : NULL);
        else if (is_track(&records[i]))
            fail_track(&records[i], &error);
    }
    if (any_failed(records, count))
        for (size_t i = 0; i < count; i++)
            cf_keep_input(runner, &records[i], "it is needed to measure its album again");
}
