/*
 * A file whose audio the module decodes. Each kind of file has a "family", which reads and checks
 * what libavformat does not: libavformat keeps only one value of each tag, and checks few lengths
 * and checksums.
 */
#ifndef CUFLAC_FORMATS_LIBAV_FILE_H
#define CUFLAC_FORMATS_LIBAV_FILE_H

#include "codec/frame/md5.h"
#include "formats/libav/module.h"
#include "formats/reader.h"
#include "formats/speakers.h"

/* In seconds. Containers round their times, at worst to a few milliseconds. */
#define TIME_SLACK 0.01

/* Offsets are those of the source, which can seek. */
struct libav_file {
    struct input *input;
    struct source *source; /* the input's, like the tags */
    struct tags *tags;
    const struct family *family;
    const struct libav_module *module;
    struct libav_stream stream; /* known only after the family's read_header */
    uint64_t start, end;        /* without the tags around it */

    /* What a family may find. */
    struct speakers speakers;
    uint32_t
        truthful_ffmpeg;     /* the first version of libavformat that does not misuse that layout */
    uint32_t depth, rate;    /* where the decoder would not know them, and else 0 */
    uint32_t stored_bits;    /* of a value of PCM, where libavformat may be wrong about it */
    uint64_t priming, valid; /* the samples to drop at the start, and the most to take after them */
    bool hashes, has_md5;    /* of the audio as a WAV file holds it */
    uint8_t md5[16];
    uint64_t flac_header, flac_header_size; /* FLAC's own metadata, from "fLaC" on */
    double edited_seconds; /* what an edit list plays from the start. Negative for any other edit */

    uint64_t samples_read;
    uint64_t read_to;  /* the offset that the demuxer has reached */
    double first_time; /* of a packet, in seconds, or NaN */
};

struct family {
    const char *pattern, *name, *demuxer;
    bool counts_samples; /* the demuxer's length is exact */
    bool has_speakers;   /* the decoder reports the file's speakers, and not a guess */

    /* Either may be null. The second runs once all the audio is decoded. */
    cuflac_status (*read_header)(struct libav_file *file);
    cuflac_status (*check)(struct libav_file *file);
    bool reads_last_tags; /* read_header itself finds the ID3 and APE tags at the end */
};

extern const struct family cf_mp4_family, cf_matroska_family, cf_asf_family, cf_wavpack_family,
    cf_ape_family, cf_tak_family, cf_tta_family, cf_shorten_family, cf_caf_family;

#define DAMAGED(file, what) REFUSE((file)->input, "the file is damaged: " what)
#define TRUNCATED(file) REFUSE((file)->input, "truncated: the file is shorter than its header says")

static inline bool is_codec(const struct libav_file *file, const char *name)
{
    return strcmp(file->stream.codec, name) == 0;
}

/* Copies bytes that must be there. */
cuflac_status cf_libav_copy(struct libav_file *file, uint64_t offset, void *to, size_t size);

/* Shows a range that holds tags. If tags are not wanted, it notes the loss and shows nothing. */
cuflac_status cf_libav_view_tags(struct libav_file *file, uint64_t from, uint64_t to,
                                 struct view *view);

/* Adds a range of the file to the MD5 or to the CRC, whichever is not null. */
cuflac_status cf_libav_sum(struct libav_file *file, uint64_t from, uint64_t to, struct md5 *md5,
                           uint32_t *crc);

/* Refuses anything but padding from an offset on, since it may be more audio. */
cuflac_status cf_libav_check_end(struct libav_file *file, uint64_t offset);

/*
 * Detects joined files where no end is stated: refuses a copy of the file's first `size` bytes, at
 * most 8, anywhere from an offset on.
 */
cuflac_status cf_libav_check_one_file(struct libav_file *file, uint64_t offset, size_t size);

/*
 * Some codecs store the original WAV file's header and trailer. Given their sizes, notes a loss if
 * they hold more than a plain header.
 */
void cf_libav_note_wrapper(struct libav_file *file, uint64_t header, uint64_t trailer);

/* Reads the body of the "stsd" box of an MP4 file's audio. */
void cf_mp4_read_description(struct libav_file *file, struct view description);

/* Refuses a packet of WavPack, in any container, that is not lossless PCM. Notes its depth. */
cuflac_status cf_wavpack_inspect(struct libav_file *file, struct view packet, uint32_t *samples);

#endif
