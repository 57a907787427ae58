/* Works out what a batch's entries come to, before the survey. Changes no file. */
#ifndef CUFLAC_BATCH_PLAN_PLAN_H
#define CUFLAC_BATCH_PLAN_PLAN_H

#include "batch/batch.h"

/*
 * Turns cue sheets and their images into tracks, and finds the folders' covers. For a mirror, finds
 * what is to be copied, and rewrites the playlists.
 */
cuflac_status cf_plan(cuflac_batch *batch);

#endif
