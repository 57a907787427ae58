/* Parses the metadata blocks at the start of a FLAC stream. libFLAC never sees them. */
#ifndef CUFLAC_FLAC_READ_METADATA_H
#define CUFLAC_FLAC_READ_METADATA_H

#include "base/pcm.h"
#include "base/source.h"
#include "flac/metadata/cue_sheet.h"
#include "flac/read/ogg.h"

/* A picture that is read when it is asked for. */
struct stored_picture {
    struct bookmark start; /* of its block's content */
    size_t size;
    struct picture fields; /* their data is null until it has been read */
};

/* All zero is empty. */
struct flac_metadata {
    FLAC__StreamMetadata_StreamInfo info;
    struct pcm_format format;
    struct blocks front;   /* STREAMINFO and the seek table, which describe this one encoding */
    struct blocks blocks;  /* the others, with all tags in one block and all padding in one */
    struct block *padding; /* that block, or null */
    bool has_broken_tags;  /* some tags could not be read */

    /* Only if it was read for playing. */
    struct stored_picture *pictures;
    struct cue_point *cue_points;
    size_t picture_count, cue_point_count;
};

/*
 * Reads from the "fLaC" at the source's position up to the first frame, and leaves the position
 * there. Bytes that a block has to spare are ignored. The caller clears the metadata even if this
 * fails.
 *
 * `for_playing` keeps the tags, lists the cue points and the pictures, and skips other blocks. If
 * the file can seek, the pictures are not read yet.
 */
cuflac_status cf_flac_metadata_read(struct source *source, bool for_playing,
                                    struct flac_metadata *metadata);

/* Reads one of the listed pictures from the file. The position of `file` stays as it was. */
cuflac_status cf_flac_metadata_fetch(const struct source *file, struct flac_metadata *metadata,
                                     struct stored_picture *picture);

void cf_flac_metadata_clear(struct flac_metadata *metadata);

static inline bool states_md5(const FLAC__StreamMetadata_StreamInfo *info)
{
    return !view_is_null((struct view){info->md5sum, sizeof info->md5sum});
}

#endif
