/* Decides which of an image's tags and of its cue sheet's each track gets. */
#ifndef CUFLAC_BATCH_PLAN_TRACK_TAGS_H
#define CUFLAC_BATCH_PLAN_TRACK_TAGS_H

#include "batch/list.h"

/* Adds all the metadata of a track but padding. The first track warns of what none of them gets. */
cuflac_status cf_track_metadata(const struct track *track, const struct blocks *image,
                                const struct warner *warner, struct blocks *to,
                                struct error *error);

/* Adds what the tracks must have among them, so that nothing is lost with their image. */
cuflac_status cf_image_metadata_to_keep(const struct track *track, const struct blocks *image,
                                        struct blocks *kept, struct error *error);

#endif
