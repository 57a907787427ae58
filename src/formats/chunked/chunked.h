/*
 * The formats that hold their audio in one piece, behind a header or with none. A "dialect"
 * describes each kind of file, and one walk over the chunks serves them all.
 */
#ifndef CUFLAC_FORMATS_CHUNKED_CHUNKED_H
#define CUFLAC_FORMATS_CHUNKED_CHUNKED_H

#include "formats/reader.h"

enum {
    AIFF_PLACEHOLDER = 0x7F000000, /* the size of the audio that sox states on a pipe */
    MAX_MADE_HEADER = 128          /* Wave64 with an extensible format */
};

/* Sizes from here up are placeholders. Smaller ones can be added to offsets without overflow. */
#define HUGE_SIZE ((uint64_t)1 << 62)

/* Whatever lies at an offset. */
struct item {
    enum item_kind {
        ITEM_END,
        ITEM_CHUNK,
        ITEM_TAG,         /* a loose one */
        ITEM_HEADER_COPY, /* from a writer that tried to update its header on a pipe */
        ITEM_JUNK
    } kind;
    uint64_t offset, body, size;   /* the size is the body's, without padding */
    char id[5];                    /* a chunk's first four bytes, also where its id is a GUID */
    const struct chunk_rule *rule; /* null for an unknown id */
};

/* Where the audio really lies. The header may state that rightly, wrongly or not at all. */
struct extent {
    uint64_t start;          /* of the first sample */
    uint64_t end;            /* of the last whole sample; UNKNOWN_SIZE until a pipe shows it */
    uint64_t chunk_end;      /* of the audio chunk, which may hold padding behind that sample */
    bool ends_within_sample; /* a pipe still gives its whole samples before it fails */
    bool starts_as_noise;

    /* Only where the end has to be searched for. */
    bool tried_stated_end;
    uint64_t searched;                      /* all before this offset is audio */
    uint64_t as_first[256], as_second[256]; /* see add_to_search in extent.c */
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

    uint64_t format_offset; /* of the format chunk's body, or 0 until that is found */
    struct pcm_format format;
    struct storage storage;
    struct speakers speakers;
    uint32_t mask;
    bool has_mask;
    bool is_compressed;                    /* losslessly */
    bool is_from_ffmpeg, has_other_writer; /* judged by the chunks before the audio */

    /* What the header states of the audio. */
    uint64_t audio_chunk, audio_body; /* where that chunk's header and body start */
    uint64_t audio_start, audio_size;
    bool has_32_bit_size;
    uint64_t ds64_offset, ds64_audio_size; /* RF64's sizes; both 0 without them */
    uint32_t counted_samples;              /* AIFF states the length twice */
    uint32_t block_size;                   /* and may pad the audio to whole blocks of this size */
    uint32_t max_final_nulls; /* how many nulls the format itself may put behind the audio */
    uint64_t packet_count, packet_samples; /* of ALAC in CAF */
    uint64_t priming, valid; /* its audio is the valid samples, which follow the priming ones */

    struct extent extent;
    struct item chunk; /* whose body a rule is reading */
    size_t chunk_count, foreign_size;
    bool keeps_foreign;
    bool is_irregular; /* restoring the kept chunks would not give the same file */
    bool has_loose_tags, has_second_header, has_stray_data;
};

/* The bytes in which one sample of every channel is stored. */
static inline size_t file_stride(const struct chunked_file *file)
{
    return (size_t)file->storage.width * file->format.channels;
}

static inline bool is_aiff(enum container container)
{
    return container == CONTAINER_AIFF || container == CONTAINER_AIFC;
}

/* A chunk with neither function is lost unless foreign metadata is kept, or it is filler. */
struct chunk_rule {
    const char *id;
    cuflac_status (*read)(struct chunked_file *file, struct view body); /* describes the audio */
    void (*read_tags)(struct chunked_file *file, struct view body);     /* may get only the start */
    bool is_filler; /* padding, or data that can be computed from the audio */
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
    const struct chunk_rule *rules; /* start with the format chunk's, and end with a null id */

    /* May be null. */
    cuflac_status (*read_file_header)(struct chunked_file *file, const uint8_t *header);

    /* Null for a format that is only read. Writes into zeroed memory, and leaves the sizes zero. */
    uint8_t *(*make_header)(uint8_t *to, const struct new_header *wanted);
};

/* For make_header. Each of these returns the address behind what it has written. */

static inline uint8_t *put_bytes(uint8_t *to, const void *data, size_t size)
{
    return (uint8_t *)memcpy(to, data, size) + size;
}

static inline uint8_t *put_number(uint8_t *to, uint64_t value, size_t size, bool big_endian)
{
    for (size_t i = 0; i < size; i++)
        to[big_endian ? size - 1 - i : i] = (uint8_t)(value >> 8 * i);
    return to + size;
}

static inline uint8_t *put_le(uint8_t *to, uint64_t value, size_t size)
{
    return put_number(to, value, size, false);
}

static inline uint8_t *put_be(uint8_t *to, uint64_t value, size_t size)
{
    return put_number(to, value, size, true);
}

extern const struct dialect cf_wav_dialect, cf_rifx_dialect, cf_wave64_dialect, cf_aiff_dialect,
    cf_svx_dialect, cf_caf_dialect, cf_au_dialect, cf_rare_dialect;

/* How a file starts, as a pattern for view_matches. */
struct signature {
    const char *pattern, *name;
    enum container container;
    const struct dialect *dialect;
};

/* Ends with an entry that has no name and matches anything. */
extern const struct signature cf_signatures[];

/* Parses a whole header in memory, without its tags or the order of its channels. */
cuflac_status cf_chunked_parse(struct view bytes, struct chunked_file *file, struct error *error);

/* Reads the header and tags, and checks the sizes, for a file that the FFmpeg module decodes. */
cuflac_status cf_chunked_walk(struct input *input, struct chunked_file *file);

#endif
