/*
 * Reads a FLAC file: a native stream, or one or a chain of them in Ogg. It gives the exact audio,
 * or says where the file is damaged. Samples are counted from the file's start, whatever numbers
 * its frames have.
 */
#ifndef CUFLAC_FLAC_READ_FILE_H
#define CUFLAC_FLAC_READ_FILE_H

#include "codec/frame/md5.h"
#include "flac/read/headers.h"
#include "flac/read/metadata.h"

struct flac_options {
    struct source *file; /* at "fLaC", or at Ogg's first page. Every failure goes to its error */
    bool takes_chain;    /* Ogg streams in a row are read as one */
    bool for_playing;    /* as for cf_flac_metadata_read */
    bool by_libflac;     /* the pipeline has libFLAC decode each span, in place of our decoder */
    bool is_as_stated;   /* the frames must suit STREAMINFO's block sizes, as libFLAC demands */
    bool is_local;       /* a file or memory, which is read in larger steps than a slow link */
    struct {
        bool salvages; /* damage is a warning, and lost audio becomes silence */
        struct warner warner;
    } damage;

    /* A stopped stream of the pipeline, which may be set up to the first read. */
    struct stream *stream; /* with none, libFLAC decodes every frame */
    uint64_t read_ahead;   /* the most samples that it decodes before they are expected */

    /* Whether a native file may end at `offset`, since all that follows is tags or padding. */
    cuflac_status (*ends_at)(void *user, uint64_t offset, bool *ends);
    void *user;
};

/* One stream of the file. A native file has only one. */
struct chain_link {
    uint64_t offset; /* of its first page */
    uint64_t start;  /* the samples before it */
};

/* All zero is closed. An open one must not move. */
struct flac_file {
    struct flac_options options;
    const struct flac_metadata *metadata; /* of the first stream */
    struct ogg_reader ogg;
    struct source *source;      /* of native FLAC: the file, or the stream within its Ogg pages */
    struct chain_link *chain;   /* the streams that have been reached */
    size_t links, link;         /* their count, and the index of the present one */
    struct frame_place *probes; /* headers that seeks have found, which serve as seek points */
    size_t probe_count;
    uint64_t damage_count;
    bool is_ogg;
    bool has_md5;        /* every stream so far states one */
    bool is_lost;        /* a failure other than damage has stopped it, until a seek succeeds */
    bool ignores_damage; /* for now, as on the way to a seek's sample */
    bool ended;

    /* The present stream. */
    bool is_inspected; /* `layout` and `first` have been completed from the first frames */
    bool checks_md5;
    FLAC__StreamMetadata_StreamInfo info;
    uint64_t start, end; /* its first sample, and its stated end or 0 */
    uint64_t audio_page; /* in Ogg, the offset of its first page of frames, or else of its header */
    int serial_number;   /* in Ogg. The reader of pages may be in the next stream already */
    struct stream_layout layout;
    struct frame_place first;
    struct md5 md5;

    /*
     * `pcm` has the last `samples` before `decoded`. A position before them lies in a hole, and
     * gives silence. After a seek, the position may lie in the frame that is still to be decoded.
     */
    uint64_t position, decoded;
    const uint8_t *pcm;
    size_t samples;
    uint64_t expected;    /* the sample up to which the caller is going to read */
    uint64_t next_frame;  /* the offset where the last good frame ended */
    uint64_t next_number; /* that the next frame should have */

    /* Who decodes: the pipeline or, if that is stopped, libFLAC. */
    bool uses_pipeline;
    bool is_placing;              /* the pipeline puts its samples in a GPU's memory */
    cuflac_status read_failure;   /* reported once the frames before it are used up */
    uint64_t pipeline_start;      /* the sample that it started with */
    uint64_t cursor;              /* the offset of the next byte that it reads */
    uint64_t retry_at, retry_gap; /* the sample where it may start again, and the wait for that */
    struct libflac *libflac;
};

/* "FLAC" or "Ogg" if a file with these first bytes is for this reader, and otherwise null. */
const char *cf_flac_probe(struct view start);

/*
 * Reads the metadata, which must outlast the file. Even if this fails, the caller closes the file
 * and clears the metadata.
 */
cuflac_status cf_flac_open(struct flac_file *file, const struct flac_options *options,
                           struct flac_metadata *metadata);
void cf_flac_close(struct flac_file *file);

/* The number of samples that the file promises, or 0. A chain promises none. */
static inline uint64_t cf_flac_length(const struct flac_file *file)
{
    return file->is_ogg && file->options.takes_chain ? 0 : file->metadata->info.total_samples;
}

/* The next sample to be read. */
static inline uint64_t cf_flac_position(const struct flac_file *file)
{
    return file->position;
}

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
 * Starts decoding the next `samples`, and does not wait. If `pcm` has an address, they go there,
 * and each call of cf_flac_place waits for more of them and counts those. A count of zero means
 * that the GPU can go no further, and that any rest has to be read.
 */
cuflac_status cf_flac_start(struct flac_file *file, uint64_t samples, struct gpu_pcm pcm);
cuflac_status cf_flac_place(struct flac_file *file, size_t *samples);

/*
 * Moves to a sample, or to the end if that comes first. A pipe can only go forward. The MD5 is no
 * longer checked if a frame was skipped. Damage is a failure only if it has destroyed that sample.
 */
cuflac_status cf_flac_seek(struct flac_file *file, uint64_t sample);

/* After damage has failed a call: moves to the next good frame, or to the end. */
cuflac_status cf_flac_pass_damage(struct flac_file *file);

/* ---- For seek.c ---- */

/* Completes `layout` and `first`, unless that has been done. */
cuflac_status cf_flac_inspect(struct flac_file *file);

/* Stops decoding and drops the samples at hand, so that the caller may use the source. */
void cf_flac_stop(struct flac_file *file);

/* Makes a frame of the present stream the next to be decoded. */
void cf_flac_go_to(struct flac_file *file, const struct frame_place *frame);

/* Opens the link of the chain that the Ogg reader is at. Its metadata is dropped. */
cuflac_status cf_flac_open_link(struct flac_file *file, size_t link);

/* Decodes some more samples, enters the next link, or sets `ended`. */
cuflac_status cf_flac_decode(struct flac_file *file);

/* Fails, unless damage is being salvaged or ignored. */
cuflac_status cf_flac_report(struct flac_file *file, const char *what, uint64_t sample);

#endif
