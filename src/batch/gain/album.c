/* Gathers the tracks of each album, and writes their ReplayGain. */
#include "batch/gain/album.h"

#include "batch/gain/retag.h"

#include <stdlib.h>

struct track {
    struct album *album;
    bool held, skipped;
    struct gain gain;
    struct figures figures;
    struct receipt receipt;
};

struct album {
    size_t first, count, pending;
    struct loudness *loudness;
    bool incomplete; /* a track failed, so the album's loudness is not known */
    bool changed;    /* a track was encoded, not skipped */
};

struct albums {
    const struct list *list;
    void (*report)(void *user, const struct cuflac_result *result);
    struct mutex lock;
    struct track *tracks;
    struct album *items;
    size_t count;
};

cuflac_status cf_albums_new(const struct list *list,
                            void (*report)(void *user, const struct cuflac_result *result),
                            struct albums **albums, struct error *error)
{
    struct albums *made = malloc(sizeof *made);
    if (!made)
        return FAIL_MEMORY(error);
    *made = (struct albums){
        .list = list,
        .report = report,
        .lock = MUTEX_INITIALIZER,
        .tracks = calloc(list->count, sizeof *made->tracks),
        .items = calloc(list->count, sizeof *made->items),
    };
    if (!made->tracks || !made->items) {
        cf_albums_free(made);
        return FAIL_MEMORY(error);
    }

    for (size_t i = 0; i < list->count; i++) {
        if (list->entries[i].starts_album)
            made->items[made->count++].first = i;
        struct album *album = &made->items[made->count - 1];
        album->pending = ++album->count;
        made->tracks[i].album = album;
    }
    *albums = made;
    return CUFLAC_OK;
}

void cf_albums_free(struct albums *albums)
{
    if (!albums)
        return;
    for (size_t i = 0; i < albums->count; i++)
        cf_loudness_free(albums->items[i].loudness);
    free(albums->tracks);
    free(albums->items);
    free(albums);
}

static void recall(const struct albums *albums, size_t index, struct cuflac_result *result)
{
    const struct track *track = &albums->tracks[index];
    cf_list_begin(albums->list, index, result);
    result->figures = track->figures;
    if (track->skipped)
        result_skip(result, SKIPPED_AS_COMPLETE);
}

static void release(struct albums *albums, struct driver *driver, struct cuflac_result *result,
                    cuflac_status status)
{
    albums->tracks[result->index].held = false;
    result_conclude(result, status);
    albums->report(driver->user, result);
}

/* Returns whether every track has its tags. One that fails is reported at once. */
static bool tag_tracks(struct albums *albums, const struct album *album, struct driver *driver)
{
    struct retag retag = {
        .album = cf_loudness_gain(album->loudness),
        .has_album = !album->incomplete,
        /* A run that was killed while deleting has left only a part of the album to measure. */
        .only_if_missing = !album->changed,
        .cancelled = driver->cancelled,
    };
    bool all = true;
    for (size_t i = album->first; i < album->first + album->count; i++) {
        struct track *track = &albums->tracks[i];
        struct cuflac_result result;
        if (!track->held)
            continue;
        recall(albums, i, &result);
        retag.track = track->gain;
        cuflac_status status =
            cf_retag(result.output, &retag, &track->receipt.output, &result.error);
        track->figures.output_bytes = (uint64_t)track->receipt.output.st_size;
        if (status != CUFLAC_OK) {
            release(albums, driver, &result, status);
            all = false;
        }
    }
    return all;
}

static void finish(struct albums *albums, struct album *album, struct driver *driver)
{
    if (!album->loudness)
        return;
    bool complete = tag_tracks(albums, album, driver) && !album->incomplete;
    cf_loudness_free(album->loudness);
    album->loudness = NULL;

    for (size_t i = album->first; i < album->first + album->count; i++) {
        const struct track *track = &albums->tracks[i];
        struct cuflac_result result;
        if (!track->held)
            continue;
        recall(albums, i, &result);
        if (album->incomplete)
            driver->warn(driver->user, result.input,
                         &(struct error){
                             .message = "no album gain, since another file of the album failed"});
        if (!complete && track->receipt.deletable)
            driver->warn(
                driver->user, result.input,
                &(struct error){.message = "not deleted: it is needed to measure its album again"});
        release(albums, driver, &result,
                complete
                    ? cf_delete_input(result.input, result.output, &track->receipt, &result.error)
                    : CUFLAC_OK);
    }
}

void cf_albums_add(struct albums *albums, struct job *job)
{
    const struct cuflac_result *result = &job->result;
    struct track *track = &albums->tracks[result->index];
    struct album *album = track->album;
    bool failed = result->outcome == CUFLAC_OUTCOME_FAILED;
    bool held = !failed && job->loudness;
    if (held)
        *track = (struct track){
            .album = album,
            .held = true,
            .skipped = result->outcome == CUFLAC_OUTCOME_SKIPPED,
            .gain = cf_loudness_gain(job->loudness),
            .figures = result->figures,
            .receipt = job->receipt,
        };
    else
        albums->report(job->driver->user, result);

    cf_mutex_lock(&albums->lock);
    if (held && album->loudness) {
        cf_loudness_merge(album->loudness, job->loudness);
    } else if (held) {
        album->loudness = job->loudness;
        job->loudness = NULL;
    }
    album->incomplete |= failed;
    album->changed |= result->outcome == CUFLAC_OUTCOME_DONE;
    bool last = --album->pending == 0;
    cf_mutex_unlock(&albums->lock);

    cf_loudness_free(job->loudness);
    if (last && !atomic_load(job->driver->cancelled))
        finish(albums, album, job->driver);
}

void cf_albums_abandon(struct albums *albums, struct driver *driver)
{
    for (size_t i = 0; i < albums->list->count; i++) {
        struct cuflac_result result;
        if (!albums->tracks[i].held)
            continue;
        recall(albums, i, &result);
        release(albums, driver, &result,
                FAIL(&result.error, CUFLAC_ERROR_CANCELLED,
                     "encoded, but cancelled before its "
                     "album's ReplayGain was known"));
    }
}
