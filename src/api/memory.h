/* One stream from memory to memory, in steps, so that a thread can have several under way. */
#ifndef CUFLAC_API_MEMORY_H
#define CUFLAC_API_MEMORY_H

#include "cuflac.h"

#include <stdbool.h>

/* The format is that of the encoder's settings. Ending always follows, and is given the status. */
cuflac_status cf_begin_encoding(cuflac_encoder *encoder, cuflac_clip *clip);
cuflac_status cf_end_encoding(cuflac_encoder *encoder, cuflac_clip *clip, cuflac_status begun);

/*
 * Between those two: the bytes that ending will add to the stream, or 0 if only ending can tell.
 * The caller may then move the `flac_size` bytes so far to another `flac`.
 */
size_t cf_bytes_to_come(cuflac_encoder *encoder);

/*
 * Decoding takes three steps, after which the caller closes the decoder in any case. Opening sets
 * the clip's format and `samples`. If it `needs_room`, a clip with no capacity then fails with
 * CUFLAC_ERROR_NO_ROOM, but can still be given some and begun. Beginning fails in the same way if
 * the room is too small. The caller then continues until the clip has ended or failed.
 */
cuflac_status cf_open_clip(cuflac_decoder *decoder, cuflac_clip *clip, bool needs_room);
cuflac_status cf_begin_decoding(cuflac_decoder *decoder, cuflac_clip *clip);
cuflac_status cf_continue_decoding(cuflac_decoder *decoder, cuflac_clip *clip, bool *has_ended);

#endif
