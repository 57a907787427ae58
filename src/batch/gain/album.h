/* Works out the ReplayGain of an album's tracks. */
#ifndef CUFLAC_BATCH_GAIN_ALBUM_H
#define CUFLAC_BATCH_GAIN_ALBUM_H

#include "batch/job/job.h"

/* Whether a file that counts for the album has failed. */
bool cf_album_failed(const struct target *targets, size_t count);

/* Once all the album's inputs are read: sets the tags that each track is to have. */
cuflac_status cf_measure_album(const struct file_settings *settings, struct target *targets,
                               size_t count, struct error *error);

#endif
