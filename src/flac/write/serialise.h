/* Writes libFLAC metadata objects as bytes, which libFLAC itself offers only from 1.4.3. */
#ifndef CUFLAC_FLAC_WRITE_SERIALISE_H
#define CUFLAC_FLAC_WRITE_SERIALISE_H

#include "flac/metadata/blocks.h"

/*
 * Writes a block with its header, and returns its size. With a null `to`, only measures it. The
 * size comes from the content: only padding and blocks of opaque data are asked for their length.
 */
size_t cf_serialise_block(const FLAC__StreamMetadata *block, bool is_last, uint8_t *to);

#endif
