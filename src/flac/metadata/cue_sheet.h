/* Turns the text of a cue sheet into the CUESHEET block that flac makes of it. */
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
bool cf_cue_sheet_set_length(FLAC__StreamMetadata *block, uint64_t samples);

#endif
