/* A stream's header. It is written before the audio and completed afterwards, at the same size. */
#ifndef CUFLAC_FLAC_WRITE_HEADER_H
#define CUFLAC_FLAC_WRITE_HEADER_H

#include "codec/decode/frames.h"
#include "flac/write/seek_table.h"

/* The smallest and the largest so far. Zeros until there is one. */
struct bounds {
    uint32_t min, max;
};

struct header {
    uint8_t *bytes; /* the marker and every block */
    size_t size;

    FLAC__StreamMetadata_StreamInfo info;
    struct seek_table table;
    struct blocks blocks; /* the Vorbis comment, then the rest */
    size_t padding_size;  /* with its block header; 0 for none */

    bool takes_late;     /* blocks can be added after the start: it is native, and is rewritten */
    bool open_cue_sheet; /* the cue sheet's lead-out waits for the length */
    bool blocks_changed; /* something behind the seek table needs to be written again */
    bool variable_blocks;
    struct warner warner;

    uint64_t samples, frame_bytes;
    struct bounds frame_sizes, block_sizes; /* the block sizes leave out the last block */
    uint32_t last_block;
};

/* Writes the content of a STREAMINFO block. */
void cf_serialise_stream_info(const FLAC__StreamMetadata_StreamInfo *info, uint8_t *to);

/* `header` starts as zeros, and is the caller's to clear also after a failure. */
cuflac_status cf_header_build(struct header *header, const struct muxer_options *options,
                              struct error *error);
void cf_header_clear(struct header *header);

void cf_header_add_frames(struct header *header, const struct frame_run *run);

/* Adds blocks by shrinking the padding. CUFLAC_ERROR_ARGUMENT, and no change, if it cannot. */
cuflac_status cf_header_add_blocks(struct header *header, const struct blocks *late,
                                   struct error *error);

/* Adds one tag in the same way. Tags of the same name stay. */
cuflac_status cf_header_add_tag(struct header *header, const char *name, const char *value,
                                struct error *error);

/* Updates the bytes. Returns how many from the start must be written again, in whole blocks. */
size_t cf_header_complete(struct header *header, const uint8_t md5[16]);

#endif
