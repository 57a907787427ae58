/* What a file's header says of its audio, and the "dialect" that describes each kind of file. */
#ifndef CUFLAC_FORMATS_CHUNKED_FILE_H
#define CUFLAC_FORMATS_CHUNKED_FILE_H

#include "formats/reader.h"
#include "formats/speakers.h"

enum {
    AIFF_PLACEHOLDER = 0x7F000000, /* the size of the audio that sox states on a pipe */
    MAX_MADE_HEADER = 128          /* Wave64 with an extensible format */
};

/* Sizes from here up are placeholders. Smaller ones can be added to offsets without overflow. */
#define HUGE_SIZE ((uint64_t)1 << 62)

/* A chunk's id is its first four bytes, also where it is a GUID. */
struct chunk {
    char id[5];
    bool is_plausible;             /* the id looks like a chunk's, and not like audio or junk */
    const struct chunk_rule *rule; /* null for an unknown id */
    uint64_t offset, body, size;   /* the size is the body's, without padding */
};

/* From CAF's table of packets. All but the first are counts of samples. */
struct packet_table {
    uint64_t count, packet_samples;
    uint64_t priming, valid; /* the audio is the valid samples, which follow the priming ones */
};

/* Offsets are those of the source. */
struct chunked_file {
    struct input *input;
    struct source *source; /* the input's, like the tags */
    struct tags *tags;

    const struct dialect *dialect; /* null for raw PCM */
    enum container container;
    uint8_t first_bytes[16];
    uint64_t start, stated_end; /* of the whole container. The end is often wrong */

    uint64_t format_offset; /* of the format chunk's body */
    struct pcm_format format;
    struct storage storage;
    struct speakers speakers;
    uint32_t mask;
    bool has_format, has_mask;
    bool is_compressed; /* losslessly */
    struct packet_table packets;
    bool is_from_ffmpeg, has_other_writer; /* judged by the chunks before the audio */

    uint64_t audio_chunk, audio_body; /* where that chunk's header and body start */
    uint64_t audio_start, audio_size;
    uint64_t ds64_offset, ds64_audio_size; /* RF64's sizes; both 0 without them */
    uint32_t counted_samples;              /* AIFF states the length twice */
    uint32_t block_size;                   /* and may pad the audio to whole blocks of this size */
    uint32_t max_final_nulls; /* how many nulls the format itself may put behind the audio */
    bool has_32_bit_size;

    struct chunk chunk; /* whose body a rule is reading */
    size_t chunk_count, foreign_size;
    bool keeps_foreign;
    bool is_irregular; /* restoring the kept chunks would not give the same file */
    bool has_loose_tags, has_second_header, has_stray_data;
    bool starts_as_noise;
};

/* The bytes in which one sample of every channel is stored. */
static inline size_t file_stride(const struct chunked_file *file)
{
    return (size_t)file->storage.width * file->format.channels;
}

/* The cause to report for a wrong length. Only plain PCM can be salvaged by ignoring it. */
static inline cuflac_cause length_cause(const struct chunked_file *file)
{
    return file->is_compressed ? CUFLAC_CAUSE_OTHER : CUFLAC_CAUSE_WRONG_LENGTH;
}

static inline bool is_aiff(enum container container)
{
    return container == CONTAINER_AIFF || container == CONTAINER_AIFC;
}

static inline struct chunked_file raw_file(const struct pcm_format *format,
                                           const struct raw_layout *layout)
{
    return (struct chunked_file){.container = CONTAINER_RAW,
                                 .format = *format,
                                 .storage = {.width = pcm_width(format),
                                             .big_endian = layout->big_endian,
                                             .is_unsigned = layout->is_unsigned,
                                             .right_justified = true},
                                 .audio_size = HUGE_SIZE};
}

enum chunk_role {
    CHUNK_FORMAT,
    CHUNK_STRUCTURE, /* affects how the audio is read */
    CHUNK_INDEX,     /* the same, but of any length, and only its start is read */
    CHUNK_TAGS,
    CHUNK_CONTENT, /* lost, unless foreign metadata is kept */
    CHUNK_FILLER   /* padding, or data that can be computed from the audio */
};

struct chunk_rule {
    const char *id;
    enum chunk_role role;
    /* Null for the last two roles. It may be given only the start of an index or of tags. */
    cuflac_status (*read)(struct chunked_file *file, struct view body);
};

struct new_header {
    enum container container;
    enum export_variant variant;
    struct pcm_format format;
    uint32_t mask;
    bool has_usual_speakers; /* so that it needs no mask */
};

struct dialect {
    uint32_t file_header_size;   /* bytes before the first chunk */
    uint32_t id_size, size_size; /* both 0 without chunks */
    uint32_t alignment;
    bool big_endian, size_counts_header;
    const char *audio_id;
    uint32_t audio_prefix_size;     /* bytes of the audio chunk's body that describe it */
    const char *foreign_id;         /* of flac's application blocks, or null */
    const struct chunk_rule *rules; /* ends with a null id */

    /*
     * Either may be null. `read_audio` may correct the audio's start and size, which are already
     * set from its chunk.
     */
    cuflac_status (*read_file_header)(struct chunked_file *file, const uint8_t *header);
    cuflac_status (*read_audio)(struct chunked_file *file, const uint8_t *prefix);

    /*
     * Null for a format that is only read. Writes the header into zeroed memory, and leaves its
     * sizes zero.
     */
    uint8_t *(*make_header)(uint8_t *to, const struct new_header *wanted);
};

#define IFF_DIALECT                                                                                \
    .file_header_size = 12, .id_size = 4, .size_size = 4, .alignment = 2, .big_endian = true

extern const struct dialect cf_wav_dialect, cf_rifx_dialect, cf_wave64_dialect, cf_aiff_dialect,
    cf_svx_dialect, cf_caf_dialect, cf_au_dialect, cf_rare_dialect;

#endif
