/* Parses the metadata blocks at the start of a FLAC stream. libFLAC never sees them. */
#ifndef CUFLAC_FLAC_READ_METADATA_H
#define CUFLAC_FLAC_READ_METADATA_H

#include "base/pcm.h"
#include "base/source.h"
#include "flac/metadata/blocks.h"
#include "flac/read/ogg.h"

/* A picture that is read when it is asked for. */
struct stored_picture {
    struct bookmark start; /* of its block's content */
    size_t size;
    const FLAC__StreamMetadata *block; /* among the metadata's blocks, or null until it is read */
};

/* All zero is empty. */
struct flac_metadata {
    FLAC__StreamMetadata_StreamInfo info;
    struct pcm_format format;
    struct blocks blocks; /* all but STREAMINFO and seek table; one of tags and one of padding */
    bool has_broken_tags; /* the block of tags has some that could not be read */

    uint8_t *seek_table; /* as the file has it */
    size_t seek_points;
    struct stored_picture *pictures; /* only if it was read for playing */
    size_t picture_count;
};

/*
 * Reads from the "fLaC" at the source's position up to the first frame, and leaves the position
 * there. Bytes that a block has to spare are ignored. The caller clears the metadata even if this
 * fails.
 *
 * `for_playing` keeps only the tags and the cue sheet among the blocks, and lists the pictures. If
 * the file can seek, they are not read.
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
