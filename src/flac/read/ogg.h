/*
 * Takes the FLAC stream out of an Ogg file. libFLAC can do that too, but it passes in silence over
 * lost pages, a missing end and every stream but the first.
 */
#ifndef CUFLAC_FLAC_READ_OGG_H
#define CUFLAC_FLAC_READ_OGG_H

#include "formats/reader.h"

struct ogg_reader;

cuflac_status cf_ogg_reader_new(struct input *input, struct ogg_reader **reader);
void cf_ogg_reader_free(struct ogg_reader *reader);

/* Gives the bytes of a native FLAC stream. A count of zero is the end. */
cuflac_status cf_ogg_reader_read(struct ogg_reader *reader, uint8_t *to, size_t size,
                                 size_t *count);

/* Whether there are no more bytes, once the rest of the file has been checked. */
cuflac_status cf_ogg_reader_ended(struct ogg_reader *reader, bool *ended);

#endif
