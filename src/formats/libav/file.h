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

enum {
    MAX_PARTS = 256
};

/* In seconds. Containers round their times, at worst to a few milliseconds. */
#define TIME_SLACK 0.01

/* Offsets are those of the source, which can seek. */
struct libav_file {
    struct input *input;
    struct source *source; /* the input's, like the tags */
    struct tags *tags;
    const struct family *family;
    uint64_t start, end; /* without the tags around it */

    /* Known only after the family's read_header. */
    const struct libav_module *module;
    struct libav_demuxer *demuxer;
    struct libav_stream stream;

    /* What a family may find. */
    struct speakers speakers;
    uint32_t truthful_ffmpeg; /* the first version of libavformat that states that layout truly */
    uint32_t depth, rate;     /* where the decoder would not know them, and else 0 */
    uint32_t stored_bits;     /* of a value of PCM, where libavformat may be wrong about it */
    bool hashes, has_md5;     /* of the audio as a WAV file holds it */
    uint8_t md5[16];
    uint64_t flac_header, flac_header_size; /* FLAC's own metadata, from "fLaC" on */
    bool hides_audio, is_fragmented;
    uint64_t edit_list, edit_list_size; /* the body of MP4's "elst" box */
    uint32_t movie_scale;               /* that box's ticks in a second, or 0 */

    /* The stretches of the stored samples that are the file's audio, in order. Usually it is all.
     */
    struct part {
        uint64_t start, end;
    } parts[MAX_PARTS];
    size_t part_count;

    uint64_t samples_read;    /* of those parts */
    uint64_t wavpack_samples; /* in the packets that have been read */
};

struct family {
    const char *pattern, *name, *demuxer;
    const char *extension; /* for the copy of a pipe */
    bool counts_samples;   /* the demuxer's length is exact */
    bool has_speakers;     /* the decoder reports the file's speakers, and not a guess */
    bool reads_last_tags;  /* read_header itself finds the ID3 and APE tags at the end */
    bool reads_chapters;   /* so libavformat's are not used */

    /* Either may be null. The second runs once all the audio is decoded. */
    cuflac_status (*read_header)(struct libav_file *file);
    cuflac_status (*check)(struct libav_file *file);
};

extern const struct family cf_mp4_family, cf_matroska_family, cf_asf_family, cf_wavpack_family,
    cf_ape_family, cf_tak_family, cf_tta_family, cf_shorten_family, cf_caf_family;

#define DAMAGED(file, what) REFUSE((file)->input, "the file is damaged: " what)
#define TRUNCATED(file) REFUSE((file)->input, "truncated: the file is shorter than its header says")
#define NO_AUDIO(file)                                                                             \
    REFUSE((file)->input, "there is no audio in the file: it is empty, truncated or damaged")

/* By how many samples a length that is not exact may be too long. */
static inline uint64_t length_slack(const struct libav_file *file)
{
    const uint64_t packet = 4096; /* some writers count ALAC's last packet as a full one */
    return packet + (uint64_t)(TIME_SLACK * file->input->info.format.rate);
}

static inline bool is_codec(const struct libav_file *file, const char *name)
{
    return strcmp(file->stream.codec, name) == 0;
}

/* Copies bytes that must be there. */
cuflac_status cf_libav_copy(struct libav_file *file, uint64_t offset, void *to, size_t size);

/* Shows a range that holds tags. If it is too large, it notes the loss and shows nothing. */
struct view cf_libav_peek_tags(struct libav_file *file, uint64_t from, uint64_t to);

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

/* ---- Particular to one family ---- */

/* Takes the first of MP4's boxes off a list. False if there is no whole one. */
bool cf_mp4_take_box(struct view *list, char type[5], struct view *body);

/* The body of the first box of a type, or nothing. */
struct view cf_mp4_find_box(struct view list, const char *wanted);

/* Reads the tags in a box, and in those within it. `parent` is empty at the top of the file. */
void cf_mp4_read_tags(struct tags *tags, const char *parent, const char *type, struct view body);

/* Sets the parts from the edit list. Call it once the format and the expected length are known. */
void cf_mp4_apply_edits(struct libav_file *file);

/* Notes, once, that some of the stored audio lies outside the parts. */
void cf_mp4_note_hidden_audio(struct libav_file *file);

/* Reads a packet of WavPack, in any container. Refuses all but lossless PCM, and notes the depth.
 */
cuflac_status cf_wavpack_read(struct libav_file *file, struct libav_packet *packet);

/* ---- spool.c: copies a pipe to a file, since these formats cannot be read in order ---- */

struct spool {
    file_handle file;
    bool owns_file;
    uint64_t origin; /* the pipe's offset at which the copy starts */
};

/* Copies the rest of the input's pipe, and makes its source read the copy. */
cuflac_status cf_spool_open(struct spool *spool, struct input *input, const char *extension);

/* ---- decoded.c: the audio of every codec but FLAC ---- */

struct decoded;

/* Decodes the first frame, and sets the input's format from it. Close it even if this fails. */
cuflac_status cf_decoded_open(struct libav_file *file, struct decoded **opened);
void cf_decoded_close(struct decoded *decoded);

/* As cf_input_read, for all the stored samples. The checks of the whole file are the caller's. */
cuflac_status cf_decoded_read(struct decoded *decoded, uint8_t *pcm, size_t capacity,
                              size_t *samples);
cuflac_status cf_decoded_check_md5(struct decoded *decoded);

#endif
