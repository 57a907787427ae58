/* All that is known about a stream before it is written. */
#ifndef CUFLAC_FLAC_WRITE_OPTIONS_H
#define CUFLAC_FLAC_WRITE_OPTIONS_H

#include "codec/plan/params.h"
#include "flac/metadata/metadata.h"

/* The caller's output. */
struct sink {
    cuflac_write_callback write;
    cuflac_seek_callback seek; /* may be null */
    cuflac_tell_callback tell; /* may be null */
    void *user;
    bool takes_many; /* one write may hold many blocks, or many frames */
};

/* What differs from one of an encoder's streams to the next. */
struct stream_description {
    struct pcm_format format;
    uint64_t samples;          /* the exact length, or 0 */
    uint64_t expected_samples; /* a guess at an unknown length, or 0 */
    uint32_t block_size;       /* in place of the setting, or 0 */
    bool ogg;
    int64_t serial_number;     /* or CUFLAC_AUTO */
    bool is_read_back;         /* libFLAC judges the finished file, so this does not verify */
    bool is_recording;         /* it cannot be read again, so it is finished even if cut short */
    bool is_awaited;           /* its thread has nothing else to do until it is finished */
    struct gpu_pcm gpu_pcm;    /* if it has the samples, they are committed with no buffer filled */
    struct loudness *loudness; /* a new meter that is to get all the audio, or null */

    /*
     * The input's metadata, which is added to the encoder's own. Where both have a tag of one name,
     * a cue sheet or a picture of one type, the encoder's is used. A padding block limits the
     * default padding.
     */
    const struct blocks *blocks;
    const struct blocks *overriding; /* these override the encoder's own; may be null */
    bool expects_late_blocks;        /* metadata may follow the audio, and need padding */
    struct warner warner;
};

/* A stream with the encoder's settings. What it points to is needed only to start the stream. */
struct muxer_options {
    const struct stream_description *stream;
    const struct search_params *params;
    const struct metadata *own;
    struct sink sink;
    int32_t padding; /* bytes, or CUFLAC_AUTO */
    bool seek_table, cued_seek_points;
    bool page_for_each_frame; /* in Ogg, so that no frame waits for a page to fill */
};

#endif
