/* Turns a cue sheet's text into the CUESHEET block that flac makes of it, and reads such blocks. */
#ifndef CUFLAC_FLAC_METADATA_CUE_SHEET_H
#define CUFLAC_FLAC_METADATA_CUE_SHEET_H

#include "base/pcm.h"
#include "flac/metadata/blocks.h"

/*
 * Converts a file's bytes to text for cf_cue_sheet_add, and checks all that does not depend on the
 * audio. `charset` is as for cf_text_load, or null. The caller frees the text.
 */
cuflac_status cf_cue_sheet_load(const void *data, size_t size, const char *charset, char **text,
                                struct error *error);

/* Appends the block. With `samples` unknown, pass 0 and call cf_cue_sheet_set_length later. */
cuflac_status cf_cue_sheet_add(struct blocks *blocks, const char *text,
                               const struct pcm_format *format, uint64_t samples,
                               struct error *error);

/* Places the lead-out. False if an index lies at it or beyond. */
bool cf_cue_sheet_set_length(struct block *block, uint64_t samples);

/* The bytes that a block's tracks and indexes take. More than it has, if it is malformed. */
size_t cf_cue_sheet_length(const struct block *block);

/* An index of a track. */
struct cue_point {
    uint32_t track, number;
    uint64_t sample;
    bool starts_track, is_audio, has_pre_emphasis;
    char isrc[13];
};

/* Gives the points of a well-formed block, from 0. False behind the last, or for a null block. */
bool cf_cue_point(const struct block *block, size_t place, struct cue_point *point);

#endif
