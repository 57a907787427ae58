/* The state of a cuflacenc element, and its stream's life. */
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
    PROPERTY_QUALITY, /* flacenc's name for the level, and kept as that */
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
    gboolean started, seekable;
    GstAudioChannelPosition order[8];
    GstBufferList *header; /* collects the header while the stream starts */
    guint64 stated_length; /* in a header that cannot be corrected, or 0 */
    gsize samples_owed;    /* those that the base class expects frames for */
    GstFlowReturn flow;    /* why a callback failed */
};

static inline gint property(GstCuflacEnc *self, guint id)
{
    return g_atomic_int_get(&self->properties[id]);
}

/* The first buffer starts the stream, since tags come after the caps. */
GstFlowReturn stream_push(GstCuflacEnc *self, GstBuffer *buffer);

/* Sends on all that can be sent without ending the stream. */
GstFlowReturn stream_flush(GstCuflacEnc *self);

GstFlowReturn stream_finish(GstCuflacEnc *self);
void stream_drop(GstCuflacEnc *self);

#endif
