/* Decodes one native FLAC stream from a source: exactly, or with a verdict on its damage. */
#ifndef CUFLAC_FLAC_READ_READER_H
#define CUFLAC_FLAC_READ_READER_H

#include "base/pcm.h"
#include "base/source.h"
#include "flac/metadata/blocks.h"
#include "flac/read/damage.h"

struct flac_reader_options {
    struct source *source; /* at the stream's start. Every failure goes to its error */
    struct damage *damage;
    struct pipeline *pipeline; /* with none, libFLAC decodes every frame */
    uint32_t read_ahead;       /* the most samples that it holds, or 0 for what its memory allows */

    /* Whether the stream may end at `offset`, since all that follows is tags or padding. */
    cuflac_status (*ends_at)(void *user, uint64_t offset, bool *ends);
    void *user;
};

struct flac_metadata {
    FLAC__StreamMetadata_StreamInfo info;
    struct pcm_format format;
    struct blocks blocks; /* all but STREAMINFO and seek table; one of tags and one of padding */
    bool has_broken_tags; /* of which libFLAC has read only a part */
};

struct flac_reader;

/* Reads the metadata. Even if this fails, the caller closes the reader and clears the blocks. */
cuflac_status cf_flac_open(const struct flac_reader_options *options, struct flac_reader **opened,
                           struct flac_metadata *metadata);
void cf_flac_close(struct flac_reader *reader);

/*
 * Reads up to `capacity` samples in the form of base/pcm.h. A count of zero is the end, and comes
 * after the checks of the length and the MD5. Salvaging gives every good frame, and silence for
 * each hole that has a good frame behind it. With a null `pcm`, the samples are only counted.
 */
cuflac_status cf_flac_read(struct flac_reader *reader, uint8_t *pcm, size_t capacity,
                           size_t *samples);

/*
 * Before any read: starts to decode, and does not wait. If `pcm` has an address, the samples go to
 * their places there, which must hold the stated length, and cf_flac_place counts more of them. A
 * count of zero means that the GPU can go no further, and the rest is to be read.
 */
cuflac_status cf_flac_start(struct flac_reader *reader, const struct gpu_pcm *pcm);
cuflac_status cf_flac_place(struct flac_reader *reader, size_t *samples);

/* Passes over as many of the samples as it can without decoding them, and then checks no MD5. */
cuflac_status cf_flac_seek(struct flac_reader *reader, uint64_t samples, uint64_t *passed);

#endif
