/* GStreamer's tags, tables of contents and channel positions, as FLAC's metadata. */
#ifndef CUFLAC_GSTREAMER_METADATA_H
#define CUFLAC_GSTREAMER_METADATA_H

#include <cuflac.h>
#include <gst/audio/audio.h>

/* Each returns FALSE if FLAC cannot hold something. The encoder's message then says why. */
gboolean add_tags(cuflac_encoder *encoder, const GstTagList *tags);
gboolean add_cue_sheet(cuflac_encoder *encoder, const GstToc *toc, gint rate);

/* Adds the tag that names the speakers, and fills `order` with their positions in FLAC's order. */
void add_channel_mask(cuflac_encoder *encoder, const GstAudioInfo *info,
                      GstAudioChannelPosition *order);

/* The sample at which the last track ends, or 0. */
guint64 toc_length(const GstToc *toc, gint rate);

#endif
