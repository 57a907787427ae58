/* Takes whole streams through a pipeline. */
#ifndef CUFLAC_TESTS_SUPPORT_STREAMS_H
#define CUFLAC_TESTS_SUPPORT_STREAMS_H

#include "pipeline/pipeline.h"

struct encoded {
    struct error error;
    uint8_t *data; /* to be freed */
    size_t size;
    uint8_t digests[2][16]; /* of the frames and of the audio */
    uint32_t device_frames;
    struct gain gain; /* if the shape has STAGE_LOUDNESS */
};

struct encoded encode_notes(struct pipeline *pipeline, const struct span_shape *shape,
                            uint32_t samples);

/* Whether the frames decode to their audio, by its MD5 as it comes and as the pipeline has it. */
bool decodes_whole(struct pipeline *pipeline, const struct stream_layout *layout,
                   const struct encoded *encoded, bool by_libflac);

#endif
