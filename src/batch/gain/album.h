/* Gives the tracks of an album their ReplayGain. */
#ifndef CUFLAC_BATCH_GAIN_ALBUM_H
#define CUFLAC_BATCH_GAIN_ALBUM_H

#include "batch/job/job.h"

/* Once every job has ended or was dropped. Keeps all the inputs unless each track gets its tags. */
void cf_tag_album(struct runner *runner, struct record *records, size_t count);

#endif
