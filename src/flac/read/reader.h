/* Decodes the frames of one native FLAC stream in order: exactly, or with a verdict on damage. */
#ifndef CUFLAC_FLAC_READ_READER_H
#define CUFLAC_FLAC_READ_READER_H

#include "codec/frame/md5.h"
#include "flac/read/damage.h"
#include "flac/read/metadata.h"
#include "flac/read/search.h"

struct flac_options {
    struct source *file; /* at "fLaC", or at Ogg's first page. Every failure goes to its error */
    bool takes_chain;    /* Ogg streams in a row are read as one */
    bool for_playing;    /* as for cf_flac_metadata_read */
    bool by_libflac;     /* the pipeline has libFLAC decode each span, in place of our decoder */
    bool is_as_stated;   /* the frames must suit STREAMINFO's block sizes, as libFLAC demands */
    bool is_local;       /* a file or memory, which is read in larger steps than a slow link */
    struct damage damage;

    /* It may be set later, up to the first read. With none, libFLAC decodes every frame. */
    struct stream *stream; /* of the pipeline, and stopped */
    uint64_t read_ahead;   /* the most samples that it decodes before they are expected */

    /* Whether a native file may end at `offset`, since all that follows is tags or padding. */
    cuflac_status (*ends_at)(void *user, uint64_t offset, bool *ends);
    void *user;
};

/* Samples are counted from the stream's first, whatever number the first frame has. */
struct flac_reader {
    struct flac_options *options;
    struct source *source; /* the file, or the stream within its Ogg pages */
    FLAC__StreamMetadata_StreamInfo info;
    struct stream_layout layout;
    struct frame_place first;
    bool is_inspected; /* the last two have been completed from the first frames */
    struct libflac *libflac;

    /* While the pipeline decodes. */
    bool is_piped;
    bool is_placing;            /* its samples go to a GPU's memory */
    uint64_t piped_from;        /* the sample that it started with */
    uint64_t cursor;            /* the offset of the next byte that it reads */
    cuflac_status read_failure; /* reported once the frames before it are used up */

    uint64_t expected;  /* the sample up to which the caller is going to read */
    uint64_t retry_at;  /* the sample from which the pipeline may decode again */
    uint64_t retry_gap; /* how many samples were last left to libFLAC before that */
    struct md5 md5;
    bool checks_md5;

    bool ended;
    uint64_t next_frame;  /* the offset where the last good frame ended */
    uint64_t next_number; /* that the next frame should have */
    uint64_t decoded;     /* samples so far, silence included */
    uint64_t silence;     /* samples of a hole, still to be given before those in `pcm` */
    uint32_t unwanted;    /* samples of the next frame that a seek has passed over */
    const uint8_t *pcm;
    size_t samples, taken; /* in `pcm`, and those of them that are gone */
};

/* The source is at the first frame. */
void cf_reader_open(struct flac_reader *reader, struct flac_options *options, struct source *source,
                    const struct flac_metadata *metadata);

/* Completes `layout` and `first`, unless that has been done. Reading does this by itself. */
cuflac_status cf_reader_inspect(struct flac_reader *reader);

/* The next sample to be read. */
uint64_t cf_reader_position(const struct flac_reader *reader);

/*
 * Stops the pipeline and frees all that the reader holds. The caller may then use the source, and
 * can go on with cf_reader_go_to. An all-zero reader may be stopped.
 */
void cf_reader_stop(struct flac_reader *reader);

/* Goes on at a frame of the source: from `sample` if the frame holds that, or else its start. */
void cf_reader_go_to(struct flac_reader *reader, const struct frame_place *frame, uint64_t sample);

/* Moves to a sample among those that were decoded last. False if it is not there. */
bool cf_reader_move_within(struct flac_reader *reader, uint64_t sample);

/* Decodes more if nothing is at hand. Afterwards there is silence or PCM, or the end has come. */
cuflac_status cf_reader_fill(struct flac_reader *reader);

/* These four are for one stream what the calls of the same names in file.h are for a file. */
cuflac_status cf_reader_expect(struct flac_reader *reader, uint64_t samples);
cuflac_status cf_reader_read(struct flac_reader *reader, uint8_t *pcm, size_t capacity,
                             size_t *samples);
cuflac_status cf_reader_start(struct flac_reader *reader, uint64_t samples, struct gpu_pcm gpu_pcm);
cuflac_status cf_reader_place(struct flac_reader *reader, size_t *samples);

#endif
