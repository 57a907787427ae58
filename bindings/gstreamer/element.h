/* The state of a cuflacenc element, and the calls from element.c into stream.c. */
#ifndef CUFLAC_GSTREAMER_ELEMENT_H
#define CUFLAC_GSTREAMER_ELEMENT_H

#include <cuflac.h>
#include <gst/audio/audio.h>

enum {
    PROPERTY_LEVEL = 1,
    PROPERTY_BACKEND,
    PROPERTY_VERIFY,
    PROPERTY_BLOCKSIZE,
    PROPERTY_PADDING,
    PROPERTY_SEEKPOINTS,
    PROPERTY_MAX_LATENCY,
    PROPERTY_QUALITY, /* flacenc's name for the level, and stored as PROPERTY_LEVEL */
    PROPERTY_END
};

#define DEFAULT_SEEKPOINTS (-10)

G_DECLARE_FINAL_TYPE(GstCuflacEnc, gst_cuflac_enc, GST, CUFLAC_ENC, GstAudioEncoder)

struct _GstCuflacEnc {
    GstAudioEncoder parent;
    gint properties[PROPERTY_END]; /* atomic */
    gint needs_preroll;            /* atomic: a paused sink is waiting for a frame */
    cuflac_encoder *encoder;
    GstTagList *tags; /* from upstream */
    GstToc *toc;

    /* Of the running stream. */
    gboolean started;
    gboolean seekable;                /* whether downstream is */
    GstAudioChannelPosition order[8]; /* of the channels in the FLAC stream */
    GstTagList *header_tags;          /* those that were known at the start */
    GstBufferList *header;            /* collects the header while the stream starts */
    guint64 stated_length;            /* the length in a header that cannot be rewritten, or 0 */
    gsize samples_owed;               /* how many samples the base class expects frames for */
    GstFlowReturn flow;               /* why a callback failed */
};

static inline gint property(GstCuflacEnc *self, guint id)
{
    return g_atomic_int_get(&self->properties[id]);
}

/* The first buffer starts the stream, since tags come after the caps. */
GstFlowReturn stream_push(GstCuflacEnc *self, GstBuffer *buffer);

/* Sends every whole block downstream. The stream goes on. */
GstFlowReturn stream_flush(GstCuflacEnc *self);

GstFlowReturn stream_finish(GstCuflacEnc *self);

/* Ends any running stream, and sends nothing more. */
void stream_drop(GstCuflacEnc *self);

/* Posts a warning. The stream goes on without that metadata. */
void warn_of_metadata(GstCuflacEnc *self, const char *cause);

#endif
