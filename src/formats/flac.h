/* What the library's decoder shares with FLAC's row of the table of formats. */
#ifndef CUFLAC_FORMATS_FLAC_H
#define CUFLAC_FORMATS_FLAC_H

#include "flac/read/metadata.h"

/* Gives the speakers that the tags state, or else returns false and gives the usual ones. */
bool cf_flac_channel_mask(const struct flac_metadata *metadata, uint32_t *mask);

#endif
