/*
 * Has libFLAC decode single frames, at offsets that the caller chooses. libFLAC's own ways around
 * damage are not used, because it fills only short holes and loses good frames next to them.
 */
#ifndef CUFLAC_FLAC_READ_LIBFLAC_H
#define CUFLAC_FLAC_READ_LIBFLAC_H

#include "base/source.h"
#include "codec/decode/frames.h"

struct libflac;

struct libflac_frame {
    const char *fault; /* why there is no good frame, or null */
    struct pcm_format format;
    uint64_t number; /* of its first sample, by its header */
    uint32_t samples;
    const uint8_t *pcm; /* until the next call, and only if the format is the stream's */
    uint64_t end;       /* the offset behind it */
};

/* Every failure goes to the source's error. The caller frees the decoder even if this fails. */
cuflac_status cf_libflac_new(struct source *source, const struct stream_layout *layout,
                             struct libflac **made);
void cf_libflac_free(struct libflac *libflac);

/* Decodes the frame at `offset`. Damage sets the frame's `fault`, and the call succeeds. */
cuflac_status cf_libflac_decode(struct libflac *libflac, uint64_t offset,
                                struct libflac_frame *frame);

#endif
