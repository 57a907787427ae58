/* The caller's write, seek and tell callbacks, with their failures as errors. */
#ifndef CUFLAC_FLAC_WRITE_SINK_H
#define CUFLAC_FLAC_WRITE_SINK_H

#include "base/error.h"

#include <stdbool.h>

struct sink {
    cuflac_write_callback write;
    cuflac_seek_callback seek; /* may be null */
    cuflac_tell_callback tell; /* may be null */
    void *user;
    bool takes_many; /* one write may hold many blocks, or many frames */

    uint64_t origin;         /* where the stream starts in the output */
    uint64_t position, size; /* from the origin */
};

static inline cuflac_status sink_open(struct sink *sink, struct error *error)
{
    if (sink->seek && sink->tell && sink->tell(sink->user, &sink->origin) != 0)
        return FAIL(error, CUFLAC_ERROR_CALLBACK, "the tell callback failed");
    return CUFLAC_OK;
}

static inline cuflac_status sink_write(struct sink *sink, const uint8_t *data, size_t size,
                                       int32_t kind, uint32_t samples, struct error *error)
{
    if (sink->write(sink->user, data, size, kind, samples) != 0)
        return FAIL(error, CUFLAC_ERROR_CALLBACK, "the write callback failed");
    sink->position += size;
    if (sink->position > sink->size)
        sink->size = sink->position;
    return CUFLAC_OK;
}

static inline cuflac_status sink_seek(struct sink *sink, uint64_t position, struct error *error)
{
    if (sink->seek(sink->user, sink->origin + position) != 0)
        return FAIL(error, CUFLAC_ERROR_CALLBACK, "the seek callback failed");
    sink->position = position;
    return CUFLAC_OK;
}

#endif
