/* cuflac_encode_memory and cuflac_decode_memory for a clip, whose samples may be on the GPU. */
#ifndef CUFLAC_API_MEMORY_H
#define CUFLAC_API_MEMORY_H

#include "cuflac.h"

/* Sets `flac_size`. The format is the encoder's. */
cuflac_status cf_encode_clip(cuflac_encoder *encoder, cuflac_clip *clip);

/* Sets `samples`. */
cuflac_status cf_decode_clip(cuflac_decoder *decoder, cuflac_clip *clip);

#endif
