/* One stream from memory to memory, in steps, so that a thread can have several under way. */
#ifndef CUFLAC_API_MEMORY_H
#define CUFLAC_API_MEMORY_H

#include "cuflac.h"

#include <stdbool.h>

/* The format is that of the encoder's settings. Ending always follows, and is given the status. */
cuflac_status cf_begin_encoding(cuflac_encoder *encoder, cuflac_clip *clip);
cuflac_status cf_end_encoding(cuflac_encoder *encoder, cuflac_clip *clip, cuflac_status begun);

/*
 * Opens the clip, sets its format, and starts to decode. With CUFLAC_ERROR_NO_ROOM, `samples` is
 * the length that it needs room for. Otherwise the caller continues until the clip has ended or
 * failed. It closes the decoder in any case.
 */
cuflac_status cf_begin_decoding(cuflac_decoder *decoder, cuflac_clip *clip);
cuflac_status cf_continue_decoding(cuflac_decoder *decoder, cuflac_clip *clip, bool *has_ended);

/* Like memcpy, but faster if `to` has no pages yet. */
void cf_copy_to_new_memory(void *to, const void *from, size_t size);

#endif
