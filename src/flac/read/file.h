/* Reads a file of FLAC: a native stream, or one or a chain of them in Ogg. */
#ifndef CUFLAC_FLAC_READ_FILE_H
#define CUFLAC_FLAC_READ_FILE_H

#include "flac/read/ogg.h"
#include "flac/read/reader.h"

/* One stream of an Ogg file. */
struct chain_link {
    uint64_t offset; /* of its first page */
    uint64_t start;  /* the samples before it */
};

/* All zero is closed. An open one must not move. */
struct flac_file {
    struct flac_options options;
    const struct flac_metadata *metadata; /* of its first stream */
    struct flac_reader reader;            /* of the present stream */
    bool is_ogg;
    bool has_md5;       /* every stream so far states one */
    bool is_lost;       /* after a failure other than damage, until a seek succeeds */
    size_t link, links; /* the present stream's place, and how many have been reached */
    struct chain_link *chain;

    struct ogg_reader ogg;
    struct source ogg_stream;
    uint64_t audio_page; /* the offset of the present stream's first page of frames, or 0 */
};

/* "FLAC" or "Ogg" if a file that starts so is for this reader, and otherwise null. */
const char *cf_flac_probe(struct view start);

/*
 * Reads the metadata, which must outlast the file. Even if this fails, the caller closes the file
 * and clears the metadata.
 */
cuflac_status cf_flac_open(struct flac_file *file, const struct flac_options *options,
                           struct flac_metadata *metadata);
void cf_flac_close(struct flac_file *file);

/* The number of samples that the file promises, or 0. A chain promises none. */
uint64_t cf_flac_length(const struct flac_file *file);

/* The next sample to be read. */
uint64_t cf_flac_position(const struct flac_file *file);

/*
 * Says that the caller is going to read so many samples, or with UINT64_MAX all of them. Only what
 * is expected is read ahead. A seek may forget it.
 */
cuflac_status cf_flac_expect(struct flac_file *file, uint64_t samples);

/*
 * Reads up to `capacity` samples in the form of base/pcm.h, and waits for no input once it has
 * some. A count of zero is the end, and comes after the checks of the length and the MD5. Salvaging
 * gives every good frame, and silence for each hole that has a good frame behind it. With a null
 * `pcm`, the samples are only counted.
 */
cuflac_status cf_flac_read(struct flac_file *file, uint8_t *pcm, size_t capacity, size_t *samples);

/*
 * Sets the frames of the next `samples` on their way, and does not wait. If `pcm` has an address,
 * they go to their places there, and cf_flac_place counts more of them. A count of zero means that
 * the GPU can go no further, and that any rest is to be read.
 */
cuflac_status cf_flac_start(struct flac_file *file, uint64_t samples, struct gpu_pcm pcm);
cuflac_status cf_flac_place(struct flac_file *file, size_t *samples);

/*
 * Moves to a sample, or to the end if that comes first. A pipe can only go forward. The MD5 is no
 * longer checked if a frame was passed over. Damage fails it only if the sample is lost to that.
 */
cuflac_status cf_flac_seek(struct flac_file *file, uint64_t sample);

/* After damage has failed a call: moves to the next good frame, or to the end. */
cuflac_status cf_flac_pass_damage(struct flac_file *file);

#endif
