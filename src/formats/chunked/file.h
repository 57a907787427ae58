/* What the header of a WAV, AIFF, CAF or AU file says, and the tables that describe each. */
#ifndef CUFLAC_FORMATS_CHUNKED_HEADER_H
#define CUFLAC_FORMATS_CHUNKED_HEADER_H

#include "formats/chunked/speakers.h"
#include "formats/input.h"

enum {
    WAVE_FORMAT_PCM = 1,
    WAVE_FORMAT_FLOAT = 3,
    WAVE_FORMAT_EXTENSIBLE = 0xFFFE,
    WAVE_PLAIN_SIZE = 16, /* of the format chunk */
    WAVE_EXTENSIBLE_SIZE = 40,
    AIFF_PLACEHOLDER = 0x7F000000 /* the size of the audio that sox states on a pipe */
};

/* Sizes from here up are placeholders. Smaller ones can be added to offsets without overflow. */
#define HUGE_SIZE ((uint64_t)1 << 62)

/* Offsets are those of the source. */
struct header {
    const struct dialect *dialect;
    enum container container;
    uint8_t magic[4];
    uint64_t start, stated_end; /* of the whole container. The end is often wrong */

    bool has_format;
    uint64_t format_offset; /* of the format chunk's body */
    struct pcm_format format;
    struct storage storage;
    bool is_compressed; /* losslessly, for libsndfile to decode */
    bool has_mask;
    uint32_t mask;
    struct speakers speakers;

    uint64_t audio_chunk, audio_body; /* where that chunk's header and body start */
    uint64_t audio_start, audio_size;
    bool has_32_bit_size;
    uint64_t ds64_offset, ds64_audio_size; /* RF64's sizes; both 0 without them */
    uint32_t counted_samples, block_size;  /* AIFF's second statement of length, and its slack */
};

static inline bool is_aiff(enum container container)
{
    return container == CONTAINER_AIFF || container == CONTAINER_AIFC;
}

/* What stands in for the header of raw PCM. It has no dialect. */
static inline struct header raw_header(const struct pcm_format *format,
                                       const struct raw_layout *layout)
{
    return (struct header){.container = CONTAINER_RAW,
                           .format = *format,
                           .storage = {.width = pcm_width(format),
                                       .big_endian = layout->big_endian,
                                       .is_unsigned = layout->is_unsigned,
                                       .right_justified = true},
                           .audio_size = HUGE_SIZE};
}

/* A chunk's id is its first four bytes, also where it is a GUID. */
struct chunk {
    char id[5];
    bool is_plausible;             /* as the id of a chunk, rather than audio or junk */
    const struct chunk_rule *rule; /* null for an unknown id */
    uint64_t offset, body, size;   /* the size is the body's, without padding */
};

enum chunk_role {
    CHUNK_FORMAT,
    CHUNK_STRUCTURE, /* says more on how to read the audio */
    CHUNK_TAGS,
    CHUNK_CONTENT, /* lost, unless foreign metadata is kept */
    CHUNK_FILLER   /* nothing, or only what follows from the audio */
};

struct chunk_rule {
    const char *id;
    enum chunk_role role;
    /* For the first three roles. Only a body of tags may be cut short. */
    cuflac_status (*read)(struct input *input, const struct chunk *chunk, struct view body);
};

struct dialect {
    uint32_t opening_size;       /* bytes before the first chunk */
    uint32_t id_size, size_size; /* both 0 without chunks */
    uint32_t alignment;
    bool big_endian, size_counts_header;
    const char *audio_id;
    uint32_t audio_prefix_size;     /* bytes of the audio chunk's body that describe it */
    const char *foreign_id;         /* of flac's application blocks, or null */
    const struct chunk_rule *rules; /* ends with a null id */

    /* Each may be null. `read_audio` finds the header already set as for a plain chunk. */
    cuflac_status (*read_opening)(struct input *input, const uint8_t *opening);
    cuflac_status (*read_audio)(struct input *input, const uint8_t *prefix);
};

extern const struct dialect cf_wav_dialect, cf_rifx_dialect, cf_wave64_dialect, cf_aiff_dialect,
    cf_caf_dialect, cf_au_dialect;

/* How a file starts, as a pattern for cf_view_matches. */
struct signature {
    const char *pattern, *name;
    enum container container;
    const struct dialect *dialect; /* null for FLAC */
};

/* Ends with an entry that has no name and matches anything. */
extern const struct signature cf_signatures[];

/* The last twelve bytes of Wave64's GUIDs, and fourteen of the GUID of a WAV format. */
extern const uint8_t cf_wave64_riff_tail[12], cf_wave64_chunk_tail[12], cf_wave_format_tail[14];

/* Parses a whole header in memory, without its tags or the order of its channels. */
cuflac_status cf_input_parse_header(struct view bytes, struct header *header, struct error *error);

#endif
