/*
 * Holds the results of an album's files until its last has been measured. Then all are tagged, and
 * only then are their inputs deleted, so that a run that is killed can be repeated.
 */
#ifndef CUFLAC_BATCH_GAIN_ALBUMS_H
#define CUFLAC_BATCH_GAIN_ALBUMS_H

#include "batch/job/job.h"
#include "batch/list.h"

struct albums;

/* `report` gets each result once, on the thread that completes the album. */
cuflac_status cf_albums_new(const struct list *list,
                            void (*report)(void *user, const struct cuflac_result *result),
                            struct albums **albums, struct error *error);

/* From any thread, once for each entry, whatever its outcome. Takes the job's loudness. */
void cf_albums_add(struct albums *albums, struct job *job);

/* After a cancellation, when no job runs: reports the results that are still held. */
void cf_albums_abandon(struct albums *albums, struct driver *driver);

void cf_albums_free(struct albums *albums);

#endif
