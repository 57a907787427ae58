/* The metadata that an encoder keeps from one stream to the next. */
#ifndef CUFLAC_FLAC_METADATA_METADATA_H
#define CUFLAC_FLAC_METADATA_METADATA_H

#include "flac/metadata/seek_points.h"

/* All zero is none. */
struct metadata {
    struct blocks blocks;
    char *cue_sheet; /* as text, since its block depends on each stream's rate and length */
    struct seek_requests seek_points;
};

/* `copy` starts empty, and is the caller's to clear also after a failure. */
cuflac_status cf_metadata_copy(struct metadata *copy, const struct metadata *model,
                               struct error *error);
void cf_metadata_clear(struct metadata *metadata);

/*
 * Appends copies of the extra blocks, but for what `blocks` has already: a tag of the same name, a
 * cue sheet, a picture of the same type. The blocks that describe one encoding (STREAMINFO, seek
 * table, padding) are left out. After a failure some may have been added.
 */
cuflac_status cf_blocks_merge(struct blocks *blocks, const struct blocks *extra,
                              struct error *error);

#endif
