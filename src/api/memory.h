/*
 * One stream from memory to memory, in two steps, so that a thread can have several under way. The
 * second step always follows the first, and is given its status.
 */
#ifndef CUFLAC_API_MEMORY_H
#define CUFLAC_API_MEMORY_H

#include "cuflac.h"

/* The format is that of the encoder's settings. */
cuflac_status cf_begin_encoding(cuflac_encoder *encoder, cuflac_clip *clip);
cuflac_status cf_end_encoding(cuflac_encoder *encoder, cuflac_clip *clip, cuflac_status begun);

cuflac_status cf_begin_decoding(cuflac_decoder *decoder, cuflac_clip *clip);
cuflac_status cf_end_decoding(cuflac_decoder *decoder, cuflac_clip *clip, cuflac_status begun);

#endif
